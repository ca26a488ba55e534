"""Building a world from the tables of a .pomdp or .mdp file."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fogwalk.arrays import Bools, Floats, Ints
from fogwalk.config.diagnostics import Findings
from fogwalk.config.validation import validate
from fogwalk.world.core.model import Model, Outcomes, Sensor
from fogwalk.world.core.source import WorldSource
from fogwalk.world.core.sparse import firsts
from fogwalk.world.core.spec import Common
from fogwalk.world.formats.cassandra.tables import Tables
from fogwalk.world.formats.cassandra.wildcard_table import ANY
from fogwalk.world.formats.state_graph import named_states
from fogwalk.world.graph_layout import Graph
from fogwalk.world.world import World, assemble

_MOST_NAMED = 8


def imported_world(tables: Tables, source: WorldSource, findings: Findings) -> World | None:
    """None if `findings` has been told why there is no world."""

    def mask(option: str, places: Sequence[Any]) -> Bools:
        chosen = np.zeros(len(tables.states), bool)
        for place in places:
            if isinstance(place, tuple):  # "68,69" may have been taken for a cell
                place = ",".join(map(str, place))
            for name in named_states(place, tables.states, findings, option) if place else ():
                chosen[tables.states.index(name)] = True
        return chosen

    goals, starts = mask("goal", [source.goal]), mask("start", [source.start])
    named = goals | mask("ends", source.ends)
    spec = validate(Common, {"step_limit": source.step_limit}, findings)
    notes = list(tables.notes)
    on_leaving = _pays_on_leaving(tables, named)
    for state in np.flatnonzero(on_leaving).tolist():
        name = tables.states[state]
        notes.append(
            f"State '{name}' gives a reward on leaving, so the episode ends on the step out of it."
        )
    start = (starts if starts.any() else tables.start) * ~(named & ~on_leaving)
    if not start.any():
        findings.add("Every start would end the episode at once. Name other states.", "ends")
    shows = np.zeros(len(start), bool)
    if source.observe_start and tables.observations:
        shows = _looks_the_same_after_any_action(tables)
        for state in np.flatnonzero((start > 0) & ~shows)[:1]:
            findings.add(
                f"What O shows in the start '{tables.states[state]}' depends on the action, and "
                "none has been taken yet. Make those rows equal, or leave out --observe-start."
            )
    if findings or spec is None:
        return None

    model = _model(tables, start / start.sum(), goals, named, on_leaving, shows)
    notes += _paying_for_ever(tables, ~named & ~model.terminal)
    goal = ",".join(tables.states[state] for state in np.flatnonzero(goals).tolist()) or None
    return assemble(spec, source, model, findings, goal=goal, graph=Graph(model), notes=notes)


def _pays_on_leaving(tables: Tables, named: Bools) -> Bools:
    """The named states with an unusual reward on the way out, and none on the way in."""
    before, after = tables.before[tables.reward_cell], tables.after[tables.reward_cell]
    unusual = ~np.isin(tables.reward, np.append(tables.reward[~named[before] & ~named[after]], 0))
    leaving, entering = np.zeros_like(named), np.zeros_like(named)
    leaving[before[unusual]] = True
    entering[after[unusual & ~named[before]]] = True
    return named & leaving & ~entering


def _paying_for_ever(tables: Tables, unended: Bools) -> list[str]:
    """A note on absorbing states with rewards, where many simulators would end the episode."""
    stuck = unended.copy()
    stuck[tables.before[tables.before != tables.after]] = False
    if not stuck.any() or stuck.all():
        return []
    names = [tables.states[state] for state in np.flatnonzero(stuck).tolist()]
    listed = ",".join(names[:_MOST_NAMED]) + (",…" if len(names) > _MOST_NAMED else "")
    pays = (tables.reward[stuck[tables.before[tables.reward_cell]]] >= 0).all()
    return [
        f"Nothing leads out of '{listed}', and its rewards go on until the step limit. If the "
        f"episode should end there, add --{'goal' if pays else 'ends'} {listed}"
    ]


def _looks_the_same_after_any_action(tables: Tables) -> Bools:
    """By state."""
    from scipy.sparse import csr_array

    sensor, states = tables.sensor, len(tables.states)
    rows = csr_array((sensor.probability, sensor.observation, sensor.first))
    gaps = abs(rows - rows[np.arange(len(sensor.first) - 1) % states]).sum(axis=1)
    same: Bools = gaps.reshape(-1, states).max(axis=0) < 1e-12
    return same


def _model(
    tables: Tables, start: Floats, goals: Bools, named: Bools, on_leaving: Bools, shows: Bools
) -> Model:
    """`shows` marks the states in which an episode's first observation is drawn from O."""
    states, actions, cell = len(tables.states), len(tables.actions), tables.reward_cell
    action, before, after = tables.action[cell], tables.before[cell], tables.after[cell]
    lively = np.zeros(states, bool)
    lively[before[(before != after) | (tables.reward != 0)]] = True
    terminal = ~lively | (named & ~on_leaving)

    # After the rows of O come rows that are sure of one observation each.
    observations = _observation_names(tables)
    sure = actions * states
    seen = np.where(
        tables.reward_observation == ANY, action * states + after, sure + tables.reward_observation
    )
    sensor = Sensor(
        np.append(tables.sensor.first, tables.sensor.first[-1] + 1 + np.arange(len(observations))),
        np.append(tables.sensor.observation, np.arange(len(observations), dtype=np.int32)),
        np.append(tables.sensor.probability, np.ones(len(observations))),
    )
    first_seen = (
        np.full(states, len(observations) - 1) if tables.observations else np.arange(states)
    )

    acting = ~terminal[before]
    resting, rest_action = np.nonzero(np.repeat(terminal[:, None], actions, axis=1))
    row = np.append((before * actions + action)[acting], resting * actions + rest_action)
    order = np.argsort(row, kind="stable")

    def column(of_acting: np.ndarray, of_resting: Ints | float) -> np.ndarray:
        rest = np.broadcast_to(of_resting, len(resting)).astype(of_acting.dtype)
        return np.append(of_acting[acting], rest)[order]

    leaves = on_leaving[before]
    return Model(
        state_names=tables.states,
        action_names=tuple(tables.actions),
        action_marks=tuple(tables.actions),
        observation_names=observations,
        discount=tables.discount,
        start=start,
        start_sensor_row=np.where(shows, np.arange(states), sure + first_seen).astype(np.int32),
        terminal=terminal,
        outcomes=Outcomes(
            first=firsts(np.bincount(row)),
            probability=column(tables.probability[cell] * tables.reward_chance, 1),
            next_state=column(after, resting),
            reward=column(tables.reward, 0),
            ends=column(leaves | terminal[after], True),
            reaches_goal=column(np.where(leaves, goals[before], (goals & terminal)[after]), False),
            sensor_row=column(seen.astype(np.int32), rest_action * states + resting),
            kind=np.zeros(len(row), np.int16),
            kind_names=("as meant",),
        ),
        sensor=sensor,
    )


def _observation_names(tables: Tables) -> Sequence[str]:
    """O needs an action to have been taken, so an episode begins with an observation of its own."""
    if tables.observations is None:
        return tables.states
    return [*tables.observations, "(start)" if "start" in tables.observations else "start"]
