from fractions import Fraction

import numpy as np
import pytest

from fogwalk.world import load_world
from fogwalk.world.grid.line_of_sight import Sight
from tests.world.helpers import grid_text, world_of


def crossed_cells(near, far):
    """The cells that points along the segment fall strictly inside."""
    points = (
        np.array(near) + Fraction(i, 97) * np.subtract(far, near).astype(object) for i in range(98)
    )
    inside = (p for p in points if all((axis + Fraction(1, 2)).denominator > 1 for axis in p))
    return {(round(x), round(y)) for x, y in inside} - {near, far}


@pytest.mark.parametrize("seed", range(3))
def test_sight_is_symmetric_and_never_passes_through_a_wall(seed):
    solid = np.random.default_rng(seed).random((6, 7)) < 0.3
    near, far = Sight(solid, 4.5).pairs(np.arange(solid.size))
    pairs = set(zip(near.tolist(), far.tolist(), strict=True))
    assert pairs == {(b, a) for a, b in pairs}
    for a, b in pairs:
        if a < b:
            assert not any(solid[y, x] for x, y in crossed_cells((a % 7, a // 7), (b % 7, b // 7)))


def test_open_floor_is_seen_to_the_euclidean_radius():
    assert len(Sight(np.zeros((9, 9), bool), 3).pairs(np.array([40]))[1]) == 29


def test_there_is_no_seeing_between_walls_that_touch_at_a_corner():
    def sees_diagonal(solid):
        return 3 in Sight(np.array(solid, bool), 2).pairs(np.array([0]))[1]

    assert sees_diagonal([[0, 1], [0, 0]]) and not sees_diagonal([[0, 1], [1, 0]])


def test_instances_are_side_connected_and_the_goal_is_beside_them():
    legend = '[legend]\nM = { symbol = "meat" }\nF = { symbol = "fish" }'
    world = world_of(grid_text("MM.F.", "..M..", "....S", keys='goal = "fish"', tables=legend))
    assert world.symbols.instance_symbol.tolist() == [0, 0, 1]
    assert np.argwhere(world.grid.goal).tolist() == [[0, 2], [0, 4], [1, 3]]


def test_sightings_agree_with_each_cells_own_view():
    world = load_world("store-b")
    grid, symbols = world.grid, world.symbols
    noise = np.random.default_rng(0).choice(symbols.noise_floor, 10, replace=False)
    instance_at = grid.instance_at.ravel().copy()
    instance_at[noise] = len(symbols.instance_symbol) - 10 + np.arange(10)
    first, instance = symbols.sightings(noise)
    for state, cell in enumerate(grid.state_cell):
        in_view = set(instance_at[grid.field_of_view(cell)]) - {-1}
        assert instance[first[state] : first[state + 1]].tolist() == sorted(in_view)
    assert {symbols.names[i] for i in symbols.instance_symbol[-10:]} == {"noise"}
