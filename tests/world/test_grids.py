import numpy as np
import pytest

from fogwalk.errors import FogwalkError
from fogwalk.world import load_world
from tests.world.helpers import assert_sound, dense_sensor, grid_text, outcomes_of, world_of


def test_the_smallest_world_is_a_map():
    world = world_of(grid_text("S.G"))
    assert outcomes_of(world, "0,0", "up") == {("0,0", 0, False): 1}
    assert outcomes_of(world, "1,0", "right") == {("2,0", 1, True): 1}
    assert (world.shortest_path, world.step_limit, world.model.discount) == (2, 1000, 0.95)


def test_without_a_start_any_floor_cell_is_one():
    assert world_of(grid_text("..#", ".G#")).model.start.tolist() == [1 / 3] * 3 + [0]


def test_slips_go_sideways_and_are_named():
    world = world_of(grid_text("S.", ".G", tables="[motion]\nslip = 0.2"))
    expected = {("1,0", 0, False): 0.8, ("0,0", 0, False): 0.1, ("0,1", 0, False): 0.1}
    assert outcomes_of(world, "0,0", "right") == pytest.approx(expected)
    o = world.model.outcomes
    kinds = [o.kind_names[kind] for kind in o.kind[o.first[1] : o.first[2]]]
    assert kinds == ["as meant", "slipped left, blocked", "slipped right"]


def test_a_tile_pays_on_entering_and_not_for_a_bump():
    world = world_of(
        grid_text("S$G", keys="step_reward = -1", tables='[legend]\n"$" = { reward = 5 }')
    )
    assert outcomes_of(world, "0,0", "right") == {("1,0", 5, False): 1}
    assert outcomes_of(world, "1,0", "up") == {("1,0", -1, False): 1}


def test_a_restart_tile_shares_the_agent_among_the_starts():
    world = world_of(
        grid_text("SCS", "..G", tables="[legend]\nC = { restart = true, reward = -3 }")
    )
    assert_sound(world)
    assert outcomes_of(world, "1,1", "up") == {("0,0", -3, False): 0.5, ("2,0", -3, False): 0.5}


def test_a_legend_entry_adds_to_a_standard_tile():
    world = world_of(grid_text("SG", tables="[legend]\nG = { reward = 7 }"))
    assert outcomes_of(world, "0,0", "right") == {("1,0", 7, True): 1}
    assert world.shortest_path == 1


def test_headings_go_forward_or_turn_by_default():
    world = world_of(grid_text("S.G", tables="[motion]\nheadings = true"))
    assert outcomes_of(world, "0,0N", "turn right") == {("0,0E", 0, False): 1}
    assert outcomes_of(world, "1,0E", "forward") == {("2,0", 1, True): 1}
    assert world.states_at((1, 0)).tolist() == [4, 5, 6, 7]
    assert world.states_at("1,0S").tolist() == [6]


def test_wall_sensors_err_independently():
    sensors = '[sensors]\nwalls = ["left", "right"]\nmiss = 0.1\nfalse_alarm = 0.2'
    world = world_of(grid_text("S.G", tables=sensors))
    seen = dict(zip(world.model.observation_names, dense_sensor(world.model)[0], strict=True))
    assert seen == pytest.approx(
        {"no wall": 0.08, "wall right": 0.02, "wall left": 0.72, "wall left+right": 0.18, "goal": 0}
    )
    assert world.grid.readings(2) == (True, False) and world.grid.readings(4) is None


def test_a_faulty_position_sensor_reports_a_neighbour():
    world = world_of(grid_text("S..G", tables="[sensors]\nwrong_cell = 0.2"))
    expected = [[0.8, 0.2, 0, 0], [0.1, 0.8, 0.1, 0], [0, 0.2, 0.8, 0], [0, 0, 0, 1]]
    assert np.allclose(dense_sensor(world.model), expected)


def test_options_replace_the_files_start_and_goal():
    world = load_world("four-rooms", start=(2, 1), goal=(5, 1), step_limit=9, ends=["1,5"])
    assert (world.shortest_path, world.step_limit, world.goal) == (3, 9, "5,1")
    assert outcomes_of(world, "10,11", "right") == {("11,11", 0, False): 1}
    assert outcomes_of(world, "1,4", "down") == {("1,5", 0, True): 1}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"goal": "meet"}, "Did you mean 'meat'"),
        ({"start": (0, 0)}, "cannot stand"),
        ({"goal": (99, 0)}, "off the map"),
        ({"start": "door"}, "not a place"),
        ({"step_limit": 38}, "39 steps away"),
        ({"step_limit": 0}, "step_limit"),
        ({"goal": 3.5}, "`goal` must be text, a cell"),
    ],
)
def test_wrong_options_are_explained(options, words):
    with pytest.raises(FogwalkError, match=words):
        load_world("store-a", **options)


def test_state_names_are_found_without_listing_them():
    names = load_world("office").model.state_names
    assert [names.index(name) for name in names] == list(range(89))
    assert names[-1] == "5,4W" and names[:2] == ["1,0N", "1,0E"]
    assert not any(name in names for name in ("0,0N", "1,0", "6,3N", "9,9N", "", "N"))
