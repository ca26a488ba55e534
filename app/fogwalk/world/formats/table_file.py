"""The .tables file: a world that came from Python, as JSON that holds no code."""

import re
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, ValidationError
from pydantic_core import to_json

from fogwalk.arrays import Bools, Floats, Ints
from fogwalk.config.diagnostics import SUM_TOLERANCE, Diagnostic, Findings, ParseError
from fogwalk.config.validation import validate
from fogwalk.errors import FogwalkError
from fogwalk.world.core import limits
from fogwalk.world.core.model import Model, Outcomes, Sensor
from fogwalk.world.core.source import Place, WorldSource
from fogwalk.world.core.sparse import firsts, owners
from fogwalk.world.core.spec import Chance, Common, Reward
from fogwalk.world.placement import drawing_of
from fogwalk.world.world import World, assemble

VERSION = 1
LONGEST_NAME = 200
MOST_BYTES = 512 * 2**20  # the largest world that can be built fits in this
GOES_ON, ENDS, GOAL = range(3)

_Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$", max_length=LONGEST_NAME)]
_Names = Annotated[list[_Name], Field(min_length=1, max_length=limits.NAMED_THINGS)]
_Index = Annotated[int, Field(ge=0, le=limits.IMPORTED_ENTRIES)]
_Column = Annotated[list[_Index], Field(fail_fast=True, max_length=limits.IMPORTED_ENTRIES)]
_Likely = Annotated[Chance, Field(gt=0)]
_Chances = Annotated[list[tuple[_Index, _Likely]], Field(min_length=1)]


class TableFile(Common):
    """Outcomes run by state and then by action. Things that repeat are listed once."""

    fogwalk_tables: Literal[1]
    notes: list[str] = Field(default=[])
    start: Place | None = None  # like `goal` and `ends`, it is applied on top of the tables
    goal: Place | None = None
    actions: Annotated[_Names, Field(max_length=limits.ACTIONS)]
    states: _Names
    start_chances: _Chances
    places: list[tuple[Reward, Reward] | None] | None = None  # by state
    observations: _Names | None = None  # without them, the agent observes the state
    sensors: list[_Chances] = Field(default=[])
    sensor: _Column = Field(default=[])  # by state
    results: list[tuple[_Likely, Reward, Literal[0, 1, 2]]]  # the last is GOES_ON, ENDS or GOAL
    outcome_counts: _Column  # by state and action
    next_state: _Column  # by outcome
    result: _Column  # by outcome


def table_text(fields: dict[str, Any]) -> str:
    """One key to a line, so that the short ones can be read and edited."""
    fields = {"fogwalk_tables": VERSION} | fields
    keys = sorted(fields, key=lambda key: (key != "fogwalk_tables", _ORDER.index(key)))
    lines = [f'"{key}": {to_json(fields[key]).decode()}' for key in keys if fields[key] is not None]
    return "{\n" + ",\n".join(lines) + "\n}\n"


_ORDER = list(TableFile.model_fields)


def read_table_file(text: str) -> TableFile:
    try:
        return TableFile.model_validate_json(text)
    except ValidationError as invalid:
        errors = invalid.errors(include_input=False)
    if (version := re.search(r'"fogwalk_tables"\s*:\s*(\d{1,9})', text[:1000])) is None:
        raise ParseError(Diagnostic("This is not a file that `world.save` wrote. Write it again."))
    if int(version[1]) > VERSION:
        message = f"It has format {version[1]}, and this Fogwalk reads up to {VERSION}."
        raise ParseError(Diagnostic(f"{message} Upgrade Fogwalk."))
    where = errors[0]["loc"]
    key = re.search(rf'^"{re.escape(str(where[0]))}"', text, re.MULTILINE) if where else None
    message = _damaged((f"'{where[0]}': " if where else "") + errors[0]["msg"])
    raise ParseError(Diagnostic.at_offset(message, text, key.start() if key else None))


def table_world(file: TableFile, source: WorldSource, findings: Findings) -> World | None:
    """None if `findings` has been told why there is no world."""
    step_limit = file.step_limit if source.step_limit is None else source.step_limit
    settings = {"name": file.name, "description": file.description, "step_limit": step_limit}
    if (spec := validate(Common, settings, findings)) is None:
        return None
    model = _model(file)
    places = None
    if file.places:
        places = np.array([at or (np.nan, np.nan) for at in file.places], float)
        _need(len(places) == model.states, "'places' needs an entry for each state")
        _need(model.terminal[np.isnan(places[:, 0])].all(), "'places' leaves out a state")
    plain = World("", "", source, model, 1, graph=drawing_of(model, places)[0])
    goal, start = source.goal or file.goal, source.start or file.start
    try:
        model = _as_chosen(plain, start, goal, [*(source.ends or file.ends)])
    except FogwalkError as error:
        findings.add(str(error))
        return None
    graph, notes = drawing_of(model, places)
    goal = f"{goal[0]},{goal[1]}" if isinstance(goal, tuple) else goal
    notes = [*file.notes, *notes]
    return assemble(spec, source, model, findings, goal=goal, graph=graph, notes=notes)


def _model(file: TableFile) -> Model:
    states, actions = len(file.states), len(file.actions)
    observations = file.observations or file.states
    for key, names in (
        ("states", file.states),
        ("actions", file.actions),
        ("observations", observations),
    ):
        _need(len(set(names)) == len(names), f"'{key}' has a name twice")
    _need(not file.step_reward, "'step_reward' has no meaning here")
    counts = np.array(file.outcome_counts, np.int64)
    _need(len(counts) == states * actions and counts.all(), "'outcome_counts' leaves out an action")
    first = firsts(counts)
    after = _indices("next_state", file.next_state, first[-1], states)
    result = _indices("result", file.result, first[-1], len(file.results))
    chance, reward, ending = (column[result] for column in np.array(file.results, float).T)

    starts = _distributions("start_chances", [file.start_chances], states)
    start = np.zeros(states)
    start[starts.observation] = starts.probability
    if file.observations:
        sensor = _distributions("sensors", file.sensors, len(observations))
        seen = _indices("sensor", file.sensor, states, len(file.sensors))
    else:
        seen = np.arange(states, dtype=np.int32)
        sensor = Sensor(np.arange(states + 1), seen.copy(), np.ones(states))

    # A state is terminal if nothing happens in it, and no episode can go on there.
    before, ends = owners(first[::actions]), ending != GOES_ON
    terminal = start == 0
    terminal[before[(after != before) | (reward != 0) | (ending != ENDS)]] = False
    terminal[after[~ends]] = False
    return Model(
        state_names=file.states,
        action_names=tuple(file.actions),
        action_marks=tuple(file.actions),
        observation_names=observations,
        discount=file.discount,
        start=start,
        start_sensor_row=seen,
        terminal=terminal,
        outcomes=Outcomes(
            first=first,
            probability=_normalised("results", chance, first),
            next_state=after,
            reward=reward,
            ends=ends,
            reaches_goal=ending == GOAL,
            sensor_row=seen[after],
            kind=np.zeros(len(after), np.int16),
            kind_names=("as meant",),
        ),
        sensor=sensor,
    )


def _as_chosen(world: World, start: Place | None, goal: Place | None, ends: list[Place]) -> Model:
    """The model with another start, another goal or more endings."""
    model = world.model

    def marked(places: list[Place]) -> Bools:
        chosen = np.zeros(model.states, bool)
        for place in places:
            chosen[world.states_at(place)] = True
        return chosen

    if not (start or goal or ends):
        return model
    goals = marked([goal] if goal else [])
    terminal = model.terminal | goals | marked(ends)
    chances = (marked([start]) if start else model.start) * ~terminal
    if not chances.any():
        raise FogwalkError("Every start would end the episode at once. Name other states.")
    if start and chances.sum() > 1:
        example = model.state_names[int(chances.argmax())]
        raise FogwalkError(f"Several states share the start's cell. Name one, such as '{example}'.")

    old = model.outcomes
    row = owners(old.first)
    kept = ~terminal[row // model.actions] | (old.first[row] == np.arange(len(row)))
    before = row[kept] // model.actions
    rests = terminal[before]
    after = np.where(rests, before, old.next_state[kept])
    outcomes = replace(
        old,
        first=firsts(np.bincount(row[kept])),
        probability=np.where(rests, 1, old.probability[kept]),
        next_state=after,
        reward=np.where(rests, 0, old.reward[kept]),
        ends=old.ends[kept] | terminal[after],
        reaches_goal=(goals[after] if goal else old.reaches_goal[kept]) & ~rests,
        sensor_row=model.start_sensor_row[after],
        kind=old.kind[kept],
    )
    return replace(model, start=chances / chances.sum(), terminal=terminal, outcomes=outcomes)


def _distributions(key: str, rows: list[list[tuple[int, float]]], choices: int) -> Sensor:
    _need(all(len(dict(row)) == len(row) for row in rows), f"'{key}' lists something twice")
    first = firsts(np.array([len(row) for row in rows], np.int64))
    pairs = [pair for row in rows for pair in sorted(row)]
    chosen = _indices(key, [index for index, _ in pairs], len(pairs), choices)
    return Sensor(first, chosen, _normalised(key, np.array([p for _, p in pairs]), first))


def _indices(key: str, listed: list[int], length: int, choices: int) -> Ints:
    indices = np.array(listed, np.int32)
    _need(len(indices) == length > 0, f"'{key}' has {len(indices):,} entries, not {length:,}")
    _need(indices.max() < choices, f"'{key}' has a number above {choices - 1}")
    return indices


def _normalised(key: str, chances: Floats, first: Ints) -> Floats:
    totals: Floats = np.add.reduceat(chances, first[:-1])
    _need((abs(totals - 1) <= SUM_TOLERANCE).all(), f"some chances in '{key}' do not sum to 1")
    return chances / totals.repeat(np.diff(first))


def _need(holds: object, otherwise: str) -> None:
    if not holds:
        raise ParseError(Diagnostic(_damaged(otherwise)))


def _damaged(cause: str) -> str:
    return f"These tables are damaged ({cause}). Write them again with `world.save`."
