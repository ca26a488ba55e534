"""Scoring a Q table, an action for each observation, or a plan."""

import gymnasium
import numpy as np
import pytest
from pytest import approx

import fogwalk as fw


def flip(state, action):
    """Going on works half of the time. Stopping in state n pays n."""
    if action == "stop" or state == 2:
        return [(1, "end", state, True)]
    return [(0.5, state + 1, 0, False), (0.5, state, 0, False)]


@pytest.fixture(scope="module")
def world():
    return fw.build_world(0, ["go", "stop"], flip, discount=0.5)


def test_actions_may_be_names_or_numbers_in_a_list_or_a_dict(world):
    chosen = {"0": "go", "1": "stop", "2": "stop"}
    numbers = [int(name != "0") for name in world.model.observation_names]
    for actions in (chosen, numbers, np.array(numbers, float), dict(enumerate(numbers))):
        score = fw.evaluate(world, actions=actions)
        assert (score.value, score.mean_steps) == approx((1 / 3, 3))  # V = (V / 2 + 1 / 2) / 2


def test_a_q_table_is_followed_greedily_and_ties_share(world):
    q = {"0": [-1, -np.inf], "1": [7, 7], "2": [0, 1]}
    names = world.model.observation_names
    policy = [{"0": [1, 0], "1": [0.5, 0.5]}.get(name, [0, 1]) for name in names]
    assert fw.evaluate(world, q=q, horizon=9) == fw.evaluate(world, policy, horizon=9)


def test_a_plan_is_followed_blindly_until_it_or_the_episode_ends(world):
    score = fw.evaluate(world, plan=["go", "go", "stop", "go"])
    assert (score.total_reward, score.value, score.mean_steps) == approx((1, 0.25, 3))
    assert fw.evaluate(world, plan=["go", "go", "stop"], horizon=2).mean_steps == 2


def test_the_best_policy_of_the_frozen_lake_wins_14_times_in_17():
    lake = fw.load_world(gymnasium.make("FrozenLake-v1"))
    best = [0, 3, 3, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0]
    assert fw.evaluate(lake, actions=best).goal_rate == approx(14 / 17)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"actions": ["go"]}, "use `plan=`"),
        ({"actions": {"0": "go"}}, "nothing for the observation '1' and 1 more"),
        ({"actions": {"9": "go"}}, "no observation '9'"),
        ({"plan": ["og"]}, "no action 'og'"),
        ({"plan": [2]}, "from 0 to 1"),
        ({"plan": [[0]]}, "no action"),
        ({"plan": "go"}, "must be a list of actions"),
        ({"plan": []}, "must be a list of actions"),
        ({"q": np.zeros((2, 2))}, "observations × 2 actions, but"),
        ({"q": np.full((4, 2), np.nan)}, "holds NaN"),
        ({"policy": np.full((4, 2), 3)}, "as `q=`"),
        ({"policy": [0, 1, 1, 1]}, "as `actions=`"),
        ({"q": [], "plan": []}, "only one"),
    ],
)
def test_mistakes_are_explained(world, given, message):
    with pytest.raises(fw.FogwalkError, match=message):
        fw.evaluate(world, **given)
