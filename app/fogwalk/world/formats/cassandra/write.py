"""Writing any world as a .pomdp file, with every digit of its numbers."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from fogwalk.config.diagnostics import ParseError
from fogwalk.world.core.model import Model, Sensor
from fogwalk.world.core.sparse import entries_of, firsts, owners
from fogwalk.world.formats.cassandra.tables import Tables, read_tables
from fogwalk.world.formats.cassandra.wildcard_table import ANY
from fogwalk.world.world import World

_KEYWORDS = frozenset(
    "discount values states actions observations T O R uniform identity reward cost "  # noqa: SIM905
    "start include exclude reset".split()
)
_LINES_AT_ONCE = 100_000


def pomdp_text(world: World) -> Iterator[str]:
    """The file, a piece at a time."""
    tables = _tables_of(world)
    states, actions = _legal(tables.states, "s"), _legal(tables.actions, "a")
    observations = _legal(tables.observations or tables.states, "o")
    yield f"# {' '.join(world.name.split())}, written by Fogwalk.\n"
    yield "# An episode's end is an absorbing state that pays 0. The format has no place for the\n"
    yield f"# step limit ({world.step_limit}), the first observation, or symbols.\n\n"
    yield f"discount: {tables.discount!r}\nvalues: reward\n"
    for key, names in (("states", states), ("actions", actions), ("observations", observations)):
        yield f"{key}: {len(names) if names[0] == '0' else ' '.join(names)}\n"
    starts = np.flatnonzero(tables.start)
    if np.ptp(tables.start[starts]) == 0:
        yield f"start include: {' '.join(states[start] for start in starts)}\n\n"
    else:
        yield f"start: {' '.join(map(repr, tables.start.tolist()))}\n\n"

    state, action, seen = (
        np.array(names, object) for names in (states, actions, [*observations, "*"])
    )
    yield from _lines(
        "T: {} : {} : {} {!r}\n",
        action[tables.action],
        state[tables.before],
        state[tables.after],
        tables.probability,
    )
    sensor = tables.sensor
    taken, entered = np.divmod(owners(sensor.first), len(states))
    columns: list[np.ndarray] = [entered, sensor.observation, sensor.probability]
    by_action = [np.array_split(column, len(actions)) for column in columns]
    after = action[taken]
    if all(np.array_equal(part, parts[0]) for parts in by_action for part in parts):
        columns = [parts[0] for parts in by_action]
        after = np.full(len(columns[0]), "*")
    entered, shown, chance = columns
    yield from _lines("O: {} : {} : {} {!r}\n", after, state[entered], seen[shown], chance)
    paid = tables.reward != 0
    cell = tables.reward_cell[paid]
    yield from _lines(
        "R: {} : {} : {} : {} {!r}\n",
        action[tables.action[cell]],
        state[tables.before[cell]],
        state[tables.after[cell]],
        seen[tables.reward_observation[paid]],
        tables.reward[paid],
    )


def _lines(form: str, *columns: np.ndarray) -> Iterator[str]:
    for begin in range(0, len(columns[0]), _LINES_AT_ONCE):
        yield "".join(
            map(form.format, *(c[begin : begin + _LINES_AT_ONCE].tolist() for c in columns))
        )
    yield "\n"


def _legal(names: Sequence[str], prefix: str) -> list[str]:
    """Names that the format allows, still unique; or the plain indices if that is all they are."""
    if all(name == str(index) for index, name in enumerate(names)):
        return list(names)
    legal: dict[str, None] = {}
    for index, name in enumerate(names):
        word = re.sub(r"[^A-Za-z0-9_-]+", "_", name.replace("+", "-and-")).strip("_")
        word = re.sub("-and-$", "-plus", word)
        if not word[:1].isalpha() or word in _KEYWORDS:
            word = prefix + (word or str(index))
        while word in legal:
            word += f"_{index}"
        legal[word] = None
    return list(legal)


def _tables_of(world: World) -> Tables:
    source = world.source
    if source.format == "pomdp" and not (source.goal or source.start or source.ends):
        # The file's own tables keep what a model folds away, such as rewards by observation.
        with suppress(ParseError):
            return read_tables(source.text)
    return _tables_from(world.model)


def _tables_from(model: Model) -> Tables:
    """An equivalent model in which only states end episodes, and O ignores the old state."""
    outcomes, actions = model.outcomes, model.actions
    names = list(model.state_names)
    row = owners(outcomes.first)
    after = outcomes.next_state.astype(np.int64)
    seen = outcomes.sensor_row
    first, probability, reward = outcomes.first, outcomes.probability, outcomes.reward
    if (stops := outcomes.ends & ~model.terminal[after]).any():
        after = np.append(np.where(stops, len(names), after), [len(names)] * actions)
        row = np.append(row, len(names) * actions + np.arange(actions))
        seen = np.append(seen, [seen[stops][0]] * actions)
        first = np.append(first, first[-1] + 1 + np.arange(actions))
        probability = np.append(probability, [1] * actions)
        reward = np.append(reward, [0] * actions)
        names.append("ended")

    # An arrival that looks unlike others by the same action goes to a copy of the state.
    action, originals = row % actions, len(names)
    looks = np.tile(np.resize(model.start_sensor_row, originals), (actions, 1))
    looks[action, after] = seen
    odd = looks[action, after] != seen
    copies, which = np.unique(np.column_stack([after[odd], seen[odd]]), axis=0, return_inverse=True)
    after[odd] = originals + which.ravel()
    looks = np.hstack([looks, np.tile(copies[:, 1], (actions, 1))])
    names += [names[original] for original in copies[:, 0]]
    acts_as = np.append(np.arange(originals), copies[:, 0])
    before, entry = entries_of(first[::actions], acts_as)

    # Outcomes that share a next state become one, with their mean reward.
    size = (len(names), actions, len(names))
    keys = np.ravel_multi_index((before, action[entry], after[entry]), size)
    cells, sample, cell = np.unique(keys, return_index=True, return_inverse=True)
    total = np.bincount(cell, probability[entry])
    usual = reward[entry][sample]
    mean = usual + np.bincount(cell, probability[entry] * (reward[entry] - usual[cell])) / total
    from_state, by_action, to_state = np.unravel_index(cells, size)
    counts = np.diff(model.sensor.first)[looks.ravel()]
    _, shown = entries_of(model.sensor.first, looks.ravel())
    return Tables(
        states=names,
        actions=model.action_names,
        observations=list(model.observation_names),
        discount=model.discount,
        start=np.append(model.start, np.zeros(len(names) - model.states)),
        action=by_action,
        before=from_state,
        after=to_state,
        probability=np.minimum(total, 1),
        sensor=Sensor(
            firsts(counts), model.sensor.observation[shown], model.sensor.probability[shown]
        ),
        reward_cell=np.arange(len(cells)),
        reward_observation=np.full(len(cells), ANY),
        reward_chance=np.ones(len(cells)),
        reward=mean,
    )
