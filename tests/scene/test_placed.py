"""Worlds that have places but no map."""

import gymnasium
import numpy as np
import pytest

import fogwalk as fw
from fogwalk.scene.grid.placed_layout import PlacedLayout
from fogwalk.scene.overlay.registry import list_overlays
from fogwalk.world.placement import Placement
from tests.scene.test_scene import DARK, colour_at, drawn, pixels, trained
from tests.world.test_step_functions import once, windy


def layout_of(name):
    return PlacedLayout(fw.load_world(gymnasium.make(name)))


def shuttle():
    """It faces left or right on cells -1 to 1, and leaves by the right end."""

    def step(state, action):
        x, facing = state
        if action == "turn":
            return [(1, (x, -facing), 0, False)]
        if x + facing == 2:
            return [(1, None, 1, "goal")]
        return [(1, (max(x + facing, -1), facing), 0, False)]

    start = {(-1, 1): 0.5, (-1, -1): 0.5}
    return fw.build_world(
        start, ["on", "turn"], step, lambda _: "dark", lambda state: state and (state[0], 5)
    )


def test_arrows_point_where_actions_lead_despite_wind_and_ice():
    assert PlacedLayout(windy()).bearings == [0, 2, 4, 6]
    assert layout_of("FrozenLake-v1").bearings == [6, 4, 2, 0]
    assert layout_of("Taxi-v4").bearings == [4, 0, 2, 6, None, None]
    assert PlacedLayout(shuttle()).bearings == [None, None]


def test_taxis_walls_and_destination_are_found_from_its_table():
    layout = layout_of("Taxi-v4")
    assert [side.tolist() for side in layout.fences] == [[1, 6, 15, 17, 20, 22], []]
    names = layout.world.model.state_names
    layout.follow(names.index("2,2,taxi,G"))
    assert {names[state][4:] for state in layout.shown} == {"taxi,G"}
    assert layout.goals_ahead.tolist() == [4]
    assert layout.place((0.5, 4.5)).name == "0,4,taxi,G"
    assert not any(map(len, PlacedLayout(windy()).fences))


def test_endings_and_cells_that_are_never_entered():
    lake, cliff = layout_of("FrozenLake-v1"), layout_of("CliffWalking-v1")
    assert (lake.goals.tolist(), lake.dead_ends.tolist()) == ([15], [5, 7, 11, 12])
    assert np.flatnonzero(cliff.grid.tile_at == 2).tolist() == list(range(37, 47))
    assert cliff.goals.tolist() == [47]


def test_the_agent_is_drawn_in_its_cell():
    run = fw.Run(windy(), "q-learning")
    run.move((8, 1))
    scene, surface = drawn(run.world, run.moment())
    assert colour_at(scene, surface, 8.5, 1.5) == tuple(DARK.accent)
    assert scene.pick(scene.camera.to_pixels((2.5, 6.5))).name == "2,6"


@pytest.mark.parametrize("size", [(640, 480), (60, 40)])
def test_every_overlay_draws_at_every_step(size):
    run = trained(shuttle(), steps=40)
    for _ in range(6):
        run.advance(1)
        moment = run.moment()
        keys = [overlay.key for overlay in list_overlays(moment)]
        pictures = {
            pixels(drawn(run.world, moment, size, overlays=(key,), progress=0.6)[1]) for key in keys
        }
        assert len(pictures) > 3


def test_places_that_fit_no_grid_are_drawn_as_a_graph():
    for scale, said in (0.5, "whole numbers"), (5000, "span more"):
        world = once((1, 1, 0, False), place=lambda state, scale=scale: (state * scale, 0))
        assert not isinstance(world.graph, Placement)
        assert said in world.notes[0]
        assert world.graph.positions.tolist() == [[0, 0], [1, 0]]
