import re

import pytest
from pytest import approx

from fogwalk import load_world
from fogwalk.analysis.baselines import yardsticks


@pytest.mark.parametrize(
    ("name", "uniform", "memoryless", "visible"),
    [
        ("parr-russell", 0.893032, 1.1163, 1.900),
        ("grid-4x3", 0.366736, 1.2629, 1.588),
        ("office", 0.0264849, 0.2143, 0.576),
    ],
)
def test_they_match_a_separate_implementation(name, uniform, memoryless, visible):
    found = yardsticks(load_world(name))
    assert found.uniform.value == approx(uniform, abs=5e-7)
    assert found.best_memoryless.value == approx(memoryless, abs=5e-5)
    assert found.state_visible.value == approx(visible, abs=5e-4)


def test_with_nothing_hidden_the_best_policy_walks_the_shortest_path():
    found = yardsticks(load_world("cliff"))
    assert found.lines("value")["best memoryless = state visible"] == approx(-13)
    assert found.lines("mean_steps")["shortest path"] == 13


def test_a_goal_too_far_for_its_value_to_show_is_still_walked_to(world_from):
    found = yardsticks(world_from("S" + "." * 999 + "G", "text"))
    assert found.state_visible.mean_steps == approx(1000)


def test_with_few_steps_left_the_optimum_takes_the_near_prize(world_from):
    world = world_from('map = "aS...G"\n[legend]\na = { reward = 0.1, ends = true }')
    assert yardsticks(world, horizon=3).state_visible.value == approx(0.1)
    assert yardsticks(world, horizon=4).state_visible.value == approx(0.95**3)


def test_a_discount_near_one_settles(world_from):
    text = 'discount = 0.99999\nmap = "S.a"\n[legend]\na = { reward = 1, restart = true }'
    expected = 0.99999 / (1 - 0.99999**2)
    assert yardsticks(world_from(text)).state_visible.value == approx(expected)


def test_an_optimum_that_does_not_exist_is_left_out(world_from):
    found = yardsticks(world_from('discount = 1\nstep_reward = 1\nmap = "S.G"'))
    assert found.state_visible is None
    assert "did not converge" in found.notes[0]


def test_a_large_aliased_world_skips_the_search(world_from):
    rows = "\n".join(["S" + "." * 49, *["." * 50] * 38, "." * 49 + "G"])
    found = yardsticks(world_from(f"map = '''\n{rows}\n'''\n[sensors]\nwalls = ['up', 'left']"))
    assert found.best_memoryless is None
    assert "not searched for" in found.notes[0]
    assert found.state_visible.mean_steps == approx(88)


def test_undiscounted_the_optimum_does_not_dawdle_on_its_way_to_a_prize(world_from):
    text = 'discount = 1\nmap = "X.S..G"\nlegend.X = { ends = true, reward = 3 }'
    best = yardsticks(world_from(text)).state_visible
    assert (best.value, best.mean_steps) == approx((3, 2))


def test_undiscounted_frozen_lake_is_won_14_times_in_17(world_from):
    text = re.sub("discount = .*", "discount = 1", load_world("frozen-lake").source.text)
    assert yardsticks(world_from(text)).state_visible.goal_rate == approx(14 / 17)


def test_with_a_short_horizon_the_best_memoryless_is_no_worse_than_chance(world_from):
    text = 'map = "XS.G"\ngoal_reward = 9\nlegend.X = { ends = true, reward = 1 }\n'
    found = yardsticks(world_from(text), horizon=1)
    assert found.best_memoryless.value >= found.uniform.value == approx(0.25)
