"""The rows of an agent with a memory, against plain searches over small random worlds."""

from collections import defaultdict

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.analysis import history_limits
from fogwalk.analysis.histories import Histories, histories_of
from fogwalk.analysis.history_chain import history_chain
from fogwalk.analysis.policy_evaluation import score_chain
from tests.world.helpers import world_of


def random_world(seed):
    """Sparse, with a sensor that depends on the action, and for odd seeds an ending."""
    dice = np.random.default_rng(seed)

    def chances(count):
        weights = np.zeros(count)
        weights[dice.integers(count, size=2)] = dice.integers(1, 4, 2)
        return " ".join(map(repr, (weights / weights.sum()).tolist()))

    lines = ["discount: 0.9", "values: reward", "states: 5", "actions: 2", "observations: 4"]
    lines.append(f"start: {chances(4)} 0")
    for action, state in np.ndindex(2, 5):
        lines += [f"T: {action} : {state}", chances(5), f"O: {action} : {state}", chances(4)]
        lines.append(f"R: {action} : {state} : * : * {dice.integers(-2, 3)}")
    return world_of("\n".join(lines), "pomdp", ends=("4",) * (seed % 2))


def sensed(model, row):
    entries = slice(*model.sensor.first[row : row + 2])
    return zip(model.sensor.observation[entries], model.sensor.probability[entries], strict=True)


def moves(model, state, history, action, memory):
    """(outcome, the history after it, their chance)"""
    outcomes, row = model.outcomes, state * model.actions + action
    for outcome in range(*outcomes.first[row : row + 2]):
        for seen, chance in sensed(model, outcomes.sensor_row[outcome]):
            after = (*history, action, seen)[-2 * memory - 1 :]
            yield outcome, after, outcomes.probability[outcome] * chance


def searched(model, memory):
    """Every (state, history) of an episode that may start anywhere. An ending has no state."""
    starts = np.flatnonzero(~model.terminal)
    found = {(s, (seen,)) for s in starts for seen, _ in sensed(model, model.start_sensor_row[s])}
    waiting = list(found)
    while waiting:
        state, history = waiting.pop()
        for action in range(model.actions) if state is not None else ():
            for outcome, after, _ in moves(model, state, history, action, memory):
                there = None if model.outcomes.ends[outcome] else model.outcomes.next_state[outcome]
                if (there, after) not in found:
                    found.add((there, after))
                    waiting.append((there, after))
    return found


WORLDS = [*map(random_world, range(8)), *map(fw.load_world, ("tiger", "parr-russell", "t-maze-2"))]


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("memory", [1, 2, 3])
def test_the_rows_are_just_the_histories_that_can_occur(world, memory):
    histories, found = histories_of(world, memory), searched(world.model, memory)
    listed = [tuple(histories.parts(row)) for row in range(len(histories.rows))]
    assert listed == sorted({history for _, history in found}, key=lambda each: (len(each), each))
    names = histories.names
    assert list(names) == names[:]
    for row in range(0, len(listed), 7):
        assert names.index(names[row]) == row
        states = {state for state, history in found if history == listed[row]} - {None}
        assert states <= set(histories.states_with(row))
        assert len(listed[row]) <= 2 * memory or states == set(histories.states_with(row))
    for state in np.flatnonzero(~world.model.terminal):
        here = {history for at, history in found if at == state}
        assert {listed[row] for row in histories.rows_in(state)} == here


@pytest.mark.parametrize("world", WORLDS)
def test_the_chain_gives_what_following_every_episode_gives(world):
    model, histories = world.model, histories_of(world, 2)
    policy = np.random.default_rng(0).dirichlet(np.ones(model.actions), len(histories.rows))
    rows = {tuple(histories.parts(row)): row for row in range(len(policy))}
    now, value = {}, 0.0
    for state in np.flatnonzero(model.start):
        for seen, chance in sensed(model, model.start_sensor_row[state]):
            now[state, (seen,)] = model.start[state] * chance
    for step in range(6):
        then = defaultdict(float)
        for (state, history), share in now.items():
            for action, chosen in enumerate(policy[rows[history]]):
                for outcome, after, chance in moves(model, state, history, action, 2):
                    weight = share * chosen * chance
                    value += model.discount**step * weight * model.outcomes.reward[outcome]
                    if not model.outcomes.ends[outcome]:
                        then[model.outcomes.next_state[outcome], after] += weight
        now = then
    chain = history_chain(model, histories).chain(policy)
    assert score_chain(chain, model.discount, 6).value == pytest.approx(value)


def test_a_history_is_named_by_its_parts_and_says_if_it_began_the_episode():
    names = histories_of(fw.load_world("tiger"), 1).names
    assert names[0] == "(start) silence" and len(names) == 1 + 3 * 4
    assert "hear-left (listen) hear-right" in names
    for wrong in ("silence", "silence (listen) silence", "(start) silence (listen) hear-left", 3):
        assert wrong not in names


def test_a_memory_that_is_too_long_is_refused_with_the_longest_that_fits(monkeypatch):
    office = fw.load_world("office")
    with pytest.raises(fw.FogwalkError, match=r"even 3 needs 8,\d+,\d+ rows.*of 2 or less"):
        histories_of(office, 32)
    tiger = fw.load_world("tiger")
    monkeypatch.setattr(history_limits, "MOST_ENTRIES", 3 * 53)
    assert len(Histories(tiger, 2).rows) == 53
    monkeypatch.setattr(history_limits, "MOST_ENTRIES", 3 * 52)
    with pytest.raises(fw.FogwalkError, match="it needs 53 rows, and the limit there is 52"):
        Histories(tiger, 2)
