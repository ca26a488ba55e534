"""Good and bad look different, and keep their colours."""

import numpy as np
import pygame
import pytest

from fogwalk import Run
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.overlay.values import resolve
from tests.scene.test_scene import DARK, drawn, written

MAP = 'map = "XSG"\nlegend.X = {{ ends = true, reward = {} }}'
GRAPH = """
actions = ["leave", "win"]
start = "hall"
states.hall.on.leave = {{ to = "out", reward = {} }}
states.hall.on.win = {{ to = "home", reward = 1 }}
states.out.ends = true
states.home.goal = true
"""


@pytest.mark.parametrize("text", [MAP, GRAPH], ids=["map", "graph"])
@pytest.mark.parametrize("reward", [0.5, 0, -1])
def test_only_an_exit_that_pays_nothing_is_drawn_as_a_pit(tmp_path, text, reward):
    _, surface = drawn(written(tmp_path, text.format(reward)))
    is_orange = (pygame.surfarray.array3d(surface) == tuple(DARK.bad)).all(axis=2)
    assert is_orange.any() == (reward <= 0)


@pytest.mark.parametrize(("penalty", "is_signed"), [(-1, True), (-0.01, False), (0, False)])
def test_the_rewards_choose_the_palette_whatever_the_values(tmp_path, penalty, is_signed):
    world = written(tmp_path, MAP.format(penalty))
    for values in [0, 0, 0, 0], [-0.05, 0, 0, 1], [-0.5, 0, 0, 1]:
        moment = Run(world, "q-learning").moment()
        moment.learner.q[:] = values
        fill, _ = resolve(world, moment, DrawOptions(("wedges",)))
        assert fill.is_signed == is_signed
        if is_signed:
            assert fill.shares(np.zeros(1)) == 0.5
