import numpy as np
import pytest
from scipy.spatial.distance import pdist

from fogwalk.world import load_world
from tests.world.helpers import assert_sound, dense_sensor, error_of, outcomes_of, world_of

GRAPH = """
actions = ["go", "bet"]
start = { home = 0.75, road = 0.25 }
step_reward = -1
[states.home]
on."*" = ["home", "road"]
[states.road]
seen_as = { home = 0.4, road = 0.6 }
on.go = "town"
on.bet = [{ to = "home", chance = 0.9 }, { to = "home", chance = 0.1, reward = 9, ends = true }]
[states.town]
goal = true
reward = 3
"""


def test_short_and_long_forms_of_outcomes():
    world = world_of(GRAPH)
    assert_sound(world)
    assert outcomes_of(world, "home", "bet") == {("home", -1, False): 0.5, ("road", -1, False): 0.5}
    assert outcomes_of(world, "road", "go") == {("town", 3, True): 1}
    assert outcomes_of(world, "road", "bet") == {("home", -1, False): 0.9, ("home", 9, True): 0.1}
    assert world.model.start.tolist() == [0.75, 0.25, 0]


def test_an_observation_can_depend_on_the_action():
    model = load_world("tiger").model
    seen = dense_sensor(model)[model.outcomes.sensor_row[model.outcomes.first[:2]]]
    assert np.allclose(seen, [[0.85, 0.15, 0], [0, 0, 1]])


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ('on.go = "town"', 'on.go = "twon"', 9, "Did you mean 'town'"),
        ("on.go", "on.goo", 9, "no action 'goo'"),
        ('on.go = "town"', "", 7, "does not say where 'go' leads"),
        ("chance = 0.9", "chance = 0.7", 10, "sum to 0.8"),
        ("chance = 0.9", "chanse = 0.9", 10, "Did you mean 'chance'"),
        ("road = 0.6", "road = 0.7", 8, "sum to 1.1"),
        ("road = 0.25", "town = 0.25", 3, "ends the episode"),
        ('"go", "bet"', '"go", "bet", "go"', 2, "listed twice"),
        ('["home", "road"]', "{ home = 0.5, road = 'half' }", 6, "a number"),
    ],
)
def test_mistakes_are_placed(old, new, line, words):
    error = error_of(GRAPH.replace(old, new))
    assert any(found.line == line and words in found.message for found in error.problems), error


def test_an_automatic_layout_keeps_a_ring_round():
    states = "".join(f'[states.s{i}]\non.go = "s{(i + 1) % 12}"\n' for i in range(12))
    positions = world_of(f'actions = ["go"]\n{states}').graph.positions
    sides = np.linalg.norm(positions - np.roll(positions, 1, axis=0), axis=1)
    assert sides.max() < 1.1 * pdist(positions).min()
