"""Exact values by state, against cases worked by hand and against every policy in turn."""

import itertools

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.analysis.state_values import optimal_action_values, policy_values


def model_of(moves, discount):
    """`moves[state][action]` lists (chance, next state, reward, ends)."""
    start = dict.fromkeys(moves, 1 / len(moves))
    world = fw.build_world(start, ["a", "b"], lambda s, a: moves[s][a == "b"], discount=discount)
    return world.model, [list(world.model.state_names).index(state) for state in moves]


def test_on_the_cliff_a_value_is_minus_the_steps_that_are_left():
    model = fw.load_world("cliff").model
    optimum, names = optimal_action_values(model), list(model.state_names)
    for x, y in itertools.product(range(12), range(3)):
        assert optimum[names.index(f"{x},{y}")].max() == pytest.approx(-(11 - x) - (3 - y))
    assert optimum[names.index("0,3")] == pytest.approx([-13, -113, -14, -14])


def test_the_random_walk_is_worth_sixths():
    model = fw.load_world("random-walk").model
    values = policy_values(model, np.full((model.states, model.actions), 1 / model.actions))
    assert values[~model.terminal] == pytest.approx(np.arange(1, 6) / 6)


@pytest.mark.parametrize("discount", [0.5, 0.999])
def test_the_optimum_is_the_best_of_all_policies_in_every_state(discount):
    random, states = np.random.default_rng(0), "wxyz"
    for _ in range(5):
        chances, rewards = random.dirichlet(np.ones(4), (4, 2)), random.normal(size=(4, 2))
        moves = {
            state: [
                [(p, to, rewards[s, a], False) for p, to in zip(chances[s, a], states, strict=True)]
                for a in range(2)
            ]
            for s, state in enumerate(states)
        }
        each = [
            np.linalg.solve(np.eye(4) - discount * chances[range(4), pick], rewards[range(4), pick])
            for pick in itertools.product(range(2), repeat=4)
        ]
        model, order = model_of(moves, discount)
        assert optimal_action_values(model)[order].max(axis=1) == pytest.approx(np.max(each, 0))


def test_without_a_discount_a_pit_costs_for_ever_and_so_does_the_risk_of_it():
    pit = [(1, "pit", -1, False)]
    risk = [(0.99, "safe", 5, True), (0.01, "pit", 0, False)]
    moves = {
        "safe": [[(1, "safe", -2, True)], [(1, "brink", 0, False)]],
        "brink": [risk, risk],
        "pit": [pit, pit],
        "idle": [[(1, "idle", 0, False)], [(1, "safe", 0, False)]],
    }
    model, order = model_of(moves, 1)
    lost = [-np.inf, -np.inf]
    assert optimal_action_values(model)[order].tolist() == [[-2, -np.inf], lost, lost, [0, -2]]
    always_a = np.eye(2)[[0] * model.states]
    assert policy_values(model, always_a)[order].tolist() == [-2, -np.inf, -np.inf, 0]


def test_a_reward_without_end_has_no_optimum_and_a_swinging_one_no_value():
    moves = {
        "up": [[(1, "down", 1, False)], [(1, "up", 1, False)]],
        "down": [[(1, "up", -1, False)], [(1, "down", 0, True)]],
    }
    model, order = model_of(moves, 1)
    assert optimal_action_values(model) is None
    always_a, always_b = (np.eye(2)[[action] * model.states] for action in range(2))
    assert np.isnan(policy_values(model, always_a)[order]).all()
    assert policy_values(model, always_b)[order].tolist() == [np.inf, 0]
