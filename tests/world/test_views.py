"""Cones of sight, and the view as the observation."""

import numpy as np
import pytest

from fogwalk.world import InvalidFile, WorldSource, load_world, world_from_source

OPEN = "map = '''\n.....\n.....\n..S..\n.....\n....G\n'''\n[motion]\nheadings = true\n"
SIGNS = """
map = '''
MF#
S.G
'''
[legend]
M = { symbol = "meat" }
F = { symbol = "fish" }
"""
VIEW = "[sensors]\nview = true\n"


def world(text):
    return world_from_source(WorldSource(text=text))


def observed(shop, place):
    sensor, state = shop.model.sensor, shop.states_at(place)[0]
    row = slice(sensor.first[state], sensor.first[state + 1])
    names = [shop.model.observation_names[each] for each in sensor.observation[row]]
    return dict(zip(names, sensor.probability[row], strict=True))


@pytest.mark.parametrize(
    ("angle", "state", "cells"),
    [
        (90, "2,2N", {(2, 2), (1, 1), (2, 1), (3, 1), (2, 0)}),
        (90, "2,2E", {(2, 2), (3, 1), (3, 2), (3, 3), (4, 2)}),
        (89, "2,2S", {(2, 2), (2, 3), (2, 4)}),
        (180, "0,0W", {(0, 0), (0, 1), (0, 2)}),
    ],
)
def test_a_cone_holds_the_cells_within_half_its_angle(angle, state, cells):
    room = world(f"{OPEN}[sight]\nradius = 2\nangle = {angle}")
    seen = room.grid.seen_from(room.states_at(state)[0])
    assert {(cell % 5, cell // 5) for cell in seen} == cells


def test_the_aisles_of_the_corner_shop_look_alike():
    shop = load_world("corner-shop")
    for x in (1, 4, 7, 10):
        assert observed(shop, (x, 8)) == {"#.#/#@#/#.#": 1}
    assert observed(shop, (4, 10)) == observed(shop, (7, 10))
    assert observed(shop, (7, 7)) == {"#.T/#@#/#.#": 1}


def test_errors_of_sight_multiply_over_the_instances_in_view():
    shop = world(f"{SIGNS}{VIEW}[sight]\nradius = 1.5\nmiss = 0.1\nmistake = 0.2")
    meat, fish = {"M": 0.7, "F": 0.2, "#": 0.1}, {"F": 0.7, "M": 0.2, "#": 0.1}
    expected = {f"?{m}{f}/#@./?##": meat[m] * fish[f] for m in meat for f in fish}
    assert observed(shop, (0, 1)) == pytest.approx(expected)


def test_symbols_drawn_with_a_mark_of_the_names_get_another():
    legend = "".join(f'"{c}" = {{ symbol = "s{i}" }}\n' for i, c in enumerate("?/*@"))
    text = f"map = '''\n#?/*@#\nS....G\n'''\n[legend]\n{legend}{VIEW}"
    shop = world(f"{text}[sight]\nradius = 1\nnoise_symbols = 2\nmistake = 0.5")
    names = shop.model.observation_names
    assert len(set(names)) == len(names) == len(np.unique(shop.views.views, axis=0))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{SIGNS}[sight]\nangle = 90", "headings = true"),
        (f"{SIGNS}[sight]\nmiss = 0.6\nmistake = 0.6", "sum to more than 1"),
        (f"{OPEN}[sight]\nmiss = 0.1", "needs a symbol"),
        (f"{OPEN}[sight]\nnoise_symbols = 1\nmistake = 0.1", "two different symbols"),
        (f'{SIGNS}{VIEW}walls = ["up"]', "either its view or the walls"),
        (f"{SIGNS}{VIEW}miss = 0.1", r"under \[sight\]"),
        (f"{SIGNS}{VIEW}[sight]\nnoise_symbols = 9", "9 noise symbols"),
        (f"{OPEN}{VIEW}[sight]\nnoise_symbols = 24\nmiss = 0.1", "the limit is"),
    ],
)
def test_sight_that_cannot_be_built_is_refused_once(text, message):
    with pytest.raises(InvalidFile, match=message) as refusal:
        world(text)
    assert len(refusal.value.problems) == 1
