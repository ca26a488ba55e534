import csv
import json
import math
from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx

from fogwalk import FogwalkError, evaluate, load_world
from fogwalk.analysis import infinite_horizon
from fogwalk.analysis.baselines import yardsticks

FORK = """
discount = {discount}
actions = ["go"]
start = "fork"
[states.fork]
on.go = {{ goal = 0.5, pit = 0.2, high = 0.3 }}
[states.goal]
goal = true
reward = 1
[states.pit]
ends = true
[states.high]
reward = {high}
on.go = "low"
[states.low]
reward = {low}
on.go = "high"
"""

# Both ways lead to one state, but what is seen there tells which way it was.
ECHO = """
discount = 0.5
actions = ["left", "right"]
observations = ["start", "came left", "came right", "end"]
start = "a"
[states.a]
seen_as = "start"
on.left = { to = "b", seen_as = "came left" }
on.right = { to = "b", seen_as = "came right" }
[states.b]
seen_as = "came left"
on.left = { to = "end", reward = 8 }
on.right = { to = "end", reward = 2 }
[states.end]
goal = true
reward = 0
"""


def stepped(world, policy, horizon):
    """The same totals by plain loops over outcomes, sharing nothing with the evaluator."""
    model, outcomes, sensor = world.model, world.model.outcomes, world.model.sensor
    where = {(s, model.start_sensor_row[s]): p for s, p in enumerate(model.start) if p}
    value = goals = steps = 0
    for step in range(horizon):
        after = {}
        for (state, row), here in where.items():
            steps += here
            seen = slice(sensor.first[row], sensor.first[row + 1])
            for action, chosen in enumerate(
                sensor.probability[seen] @ policy[sensor.observation[seen]]
            ):
                at = state * model.actions + action
                for o in range(outcomes.first[at], outcomes.first[at + 1]):
                    chance = here * chosen * outcomes.probability[o]
                    value += chance * outcomes.reward[o] * model.discount**step
                    goals += chance * outcomes.reaches_goal[o]
                    if not outcomes.ends[o]:
                        key = outcomes.next_state[o], outcomes.sensor_row[o]
                        after[key] = after.get(key, 0) + chance
        where = after
    return value, goals, steps


@pytest.mark.parametrize("name", ["parr-russell", "grid-4x3", "office", "tiger", "store-a"])
@pytest.mark.parametrize("horizon", [1, 6, 13])
def test_a_horizon_agrees_with_plain_loops(name, horizon, random_policy):
    world = load_world(name, **{"goal": "produce"} if name == "store-a" else {})
    policy = random_policy(world)
    score = evaluate(world, policy, horizon)
    assert (score.value, score.goal_rate, score.mean_steps) == approx(
        stepped(world, policy, horizon)
    )


@pytest.mark.parametrize("name", ["parr-russell", "office", "cliff", "frozen-lake"])
def test_no_horizon_is_the_limit_of_long_ones(name, random_policy):
    world = load_world(name)
    policy = random_policy(world)
    uncut, long = (astuple(evaluate(world, policy, horizon))[:5] for horizon in (None, 10**11))
    assert uncut == approx(long)


def test_the_observation_can_depend_on_how_a_state_was_reached(world_from):
    policy = [[0.25, 0.75], [1, 0], [0, 1], [1, 0]]
    assert evaluate(world_from(ECHO), policy).value == approx(0.5 * (0.25 * 8 + 0.75 * 2))


def test_episodes_that_may_never_end(world_from):
    world = world_from(FORK.format(discount=0.5, high=3, low=1))
    score = evaluate(world)
    assert score.value == approx(0.5 + 0.3 * (3 + 0.5 * 1) / (1 - 0.25))
    assert (score.goal_rate, score.mean_steps, score.reward_per_step) == approx((0.5, math.inf, 2))
    assert score.reward_per_step == approx(evaluate(world, horizon=10**9).reward_per_step)
    assert "30% of episodes never end" in score.notes[0]
    assert json.loads(json.dumps(score.as_json(), allow_nan=False))["mean_steps"] is None


@pytest.mark.parametrize(
    ("high", "low", "value"), [(0, 0, 0.5), (3, 1, math.inf), (1, -3, -math.inf), (1, -1, math.nan)]
)
def test_discount_one_gives_a_value_only_where_there_is_one(world_from, high, low, value):
    score = evaluate(world_from(FORK.format(discount=1, high=high, low=low)))
    assert score.value == approx(value, nan_ok=True)
    assert any("no finite sum" in note for note in score.notes) == (not math.isfinite(value))


def test_a_policy_that_walks_into_a_wall_never_ends():
    world = load_world("maze")
    score = evaluate(world, np.tile([0, 0, 0, 1], (world.model.observations, 1)))
    assert (score.value, score.goal_rate, score.mean_steps) == (0, 0, math.inf)


def test_a_way_out_too_small_for_floats_is_admitted(world_from):
    world = world_from("S..G", "text")
    policy = [[0, 1, 0, 0], [0, 1e-30, 0, 1], [0, 1, 0, 0], [0, 1, 0, 0]]
    score = evaluate(world, policy)
    assert math.isnan(score.mean_steps)
    assert "Give a horizon" in score.notes[0]


def test_iterating_agrees_with_solving(monkeypatch, random_policy):
    world = load_world("office")
    solved = evaluate(world, random_policy(world)).value
    monkeypatch.setattr(infinite_horizon, "_ITERATE_ABOVE", 0)
    assert evaluate(world, random_policy(world)).value == approx(
        solved, abs=infinite_horizon.TOLERANCE
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"policy": np.ones((2, 2))}, "has shape"),
        ({"policy": "greedy"}, "run.policy"),
        ({"policy": np.ones((6, 3))}, "sum to 1"),
        ({"policy": np.full((6, 3), np.nan)}, "sum to 1"),
        ({"horizon": 0}, "horizon"),
        ({"horizon": 2.5}, "horizon"),
    ],
)
def test_mistakes_are_explained(options, words):
    with pytest.raises(FogwalkError, match=words):
        evaluate(load_world("parr-russell"), **options)


@pytest.mark.parametrize(
    "file", ["1d.POMDP", "4x3.95.POMDP", "cheese.pobax.POMDP", "web-ad.POMDP", "hallway.POMDP"]
)
def test_public_files_match_other_solvers(public_data, file):
    with (public_data / "pomdp" / "expected.tsv").open() as table:
        expected = next(row for row in csv.DictReader(table, delimiter="\t") if row["file"] == file)
    found = yardsticks(load_world(public_data / "pomdp" / file))
    assert found.uniform.value == approx(float(expected["random_value_renormalised"]), rel=1e-6)
    assert found.state_visible.value == approx(float(expected["mdp_optimal_value"]), rel=1e-4)
    assert found.uniform.value <= found.best_memoryless.value <= found.state_visible.value + 1e-9


@pytest.mark.parametrize(("horizon", "goal_rate"), [(2, 0), (3, 1 / 64)])
def test_a_large_map_is_cut_down_to_what_the_horizon_can_reach(world_from, horizon, goal_rate):
    world = world_from("\n".join(["S..G" + "." * 60] + ["." * 64] * 63), "text")
    score = evaluate(world, horizon=horizon)
    assert (score.goal_rate, score.mean_steps) == approx((goal_rate, horizon))


def test_a_world_may_be_given_by_name():
    assert evaluate("parr-russell").value == approx(0.893032, abs=5e-7)
