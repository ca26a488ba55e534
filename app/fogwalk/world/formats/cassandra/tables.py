"""A model in the format's own terms: sparse tables T, O and R."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.config.diagnostics import MOST_SHOWN, SUM_TOLERANCE, ParseError
from fogwalk.world.core import limits
from fogwalk.world.core.model import Sensor
from fogwalk.world.core.sparse import entries_of, firsts
from fogwalk.world.formats.cassandra.lexer import MistakeError, Tokens
from fogwalk.world.formats.cassandra.parser import Parser, too_many
from fogwalk.world.formats.cassandra.wildcard_table import ANY, Rules


@dataclass(frozen=True, eq=False)
class Tables:
    states: Sequence[str]
    actions: Sequence[str]
    observations: Sequence[str] | None  # None in an MDP, whose O shows the state
    discount: float
    start: Floats
    # T, as a list of its cells.
    action: Ints
    before: Ints
    after: Ints
    probability: Floats
    # O, with row = action·states + the new state.
    sensor: Sensor
    # R, for each cell of T: once with observation ANY, or once for each possible observation.
    reward_cell: Ints
    reward_observation: Ints
    reward_chance: Floats  # of that observation
    reward: Floats
    notes: Sequence[str] = ()


def read_tables(text: str, *, refuses_doubt: bool = False) -> Tables:
    """Rows that are within the tolerance are scaled to sum to exactly 1."""
    tokens = Tokens(text)
    try:
        parser = Parser(tokens)
        mistakes = parser.read_entries()
        if refuses_doubt:
            mistakes = parser.doubts() or mistakes
        if not mistakes and (tables := _resolve(parser, mistakes)):
            return tables
    except MistakeError as mistake:
        mistakes = [mistake]
    raise ParseError(*tokens.problems(mistakes))


def _resolve(parser: Parser, mistakes: list[MistakeError]) -> Tables | None:
    states, actions = len(parser.states), len(parser.actions)
    for rules in (parser.transitions, parser.emissions):
        cells, place = rules.cells_covered()
        if cells > limits.IMPORTED_ENTRIES:
            raise too_many(cells, place)
    (action, before, after), probability = _distributions("T", parser.transitions, parser, mistakes)
    if parser.observations:
        (seen_after, seen_in, seen), chance = _distributions(
            "O", parser.emissions, parser, mistakes
        )
        counts = np.bincount(seen_after * states + seen_in, minlength=actions * states)
        sensor = Sensor(firsts(counts), seen, chance)
    else:
        rows = np.arange(actions * states + 1)
        sensor = Sensor(rows, (rows[:-1] % states).astype(np.int32), np.ones(actions * states))
    if mistakes:
        return None

    cell: Ints = np.arange(len(action))
    observation, chance = np.full(len(cell), ANY), np.ones(len(cell))
    if parser.rewards.depends_on(3):
        row = action * states + after
        counts = np.diff(sensor.first)[row]
        if counts.sum() > limits.IMPORTED_ENTRIES:
            raise too_many(counts.sum(), None)
        cell, entry = entries_of(sensor.first, row)
        observation, chance = sensor.observation[entry], sensor.probability[entry]
    reward, _ = parser.rewards.look_up(action[cell], before[cell], after[cell], observation)

    # Where the observation makes no difference after all, one entry will do.
    begins = np.flatnonzero(np.diff(cell, prepend=-1))
    varies = (np.minimum.reduceat(reward, begins) < np.maximum.reduceat(reward, begins))[cell]
    kept = varies | (np.diff(cell, prepend=-1) > 0)
    return Tables(
        states=parser.states.names,
        actions=parser.actions.names,
        observations=parser.observations.names if parser.observations else None,
        discount=parser.discount,
        start=parser.start,
        action=action,
        before=before,
        after=after,
        probability=probability,
        sensor=sensor,
        reward_cell=cell[kept],
        reward_observation=np.where(varies, observation, ANY)[kept],
        reward_chance=np.where(varies, chance, 1)[kept],
        reward=reward[kept] * parser.reward_sign + 0.0,  # adding 0 turns a cost's -0 into 0
        notes=parser.notes,
    )


def _distributions(
    letter: str, rules: Rules, parser: Parser, mistakes: list[MistakeError]
) -> tuple[tuple[Ints, ...], Floats]:
    index, values, places = rules.non_zero_cells()
    actions, states, _ = rules.shape
    row = index[0] * states + index[1]
    sums = np.bincount(row, values, minlength=actions * states)
    for wrong in np.flatnonzero(np.abs(sums - 1) > SUM_TOLERANCE)[: MOST_SHOWN + 1]:
        action, state = divmod(wrong, states)
        name = f"{letter}: {parser.actions.names[action]} : {parser.states.names[state]}"
        written = places[slice(*np.searchsorted(row, [wrong, wrong + 1]))]
        remedy = "Give the missing probabilities."
        if sums[wrong] > 1:
            remedy = "Lower them; a single entry does not clear the rest of its row."
        message = f"The row '{name}' sums to {sums[wrong]:.7g}, not 1. {remedy}"
        mistakes.append(MistakeError(message, int(written.max()) if len(written) else None))
    return index, values / sums[row]
