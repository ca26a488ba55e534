from pytest import approx

from fogwalk import evaluate
from tests.runs import world_from

PIT = """
map = "SP"
[legend]
P = { ends = true, reward = { mean = -1, sd = 0.5 } }
[motion]
noise = { stay = 0.5 }
[[changes]]
at_step = 10
legend.P.reward.mean = 2
motion.noise.back = 0.25
"""


def test_a_change_keeps_the_keys_of_a_tile_and_of_the_noise_that_it_leaves_out():
    world = world_from(PIT).at(10)
    outcomes = world.model.outcomes
    assert set(outcomes.reward_sd[outcomes.reward == 2]) == {0.5}
    # Moving right ends the episode a quarter of the time, and otherwise stays in place.
    always_right = [[0, 1, 0, 0]] * world.model.observations
    assert evaluate(world, always_right).value == approx(0.25 * 2 / (1 - 0.75 * 0.95))
