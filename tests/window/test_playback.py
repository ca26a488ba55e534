"""Playing, stepping and rewinding, through real input events."""

import numpy as np
import pygame
import pytest

from fogwalk import Run
from fogwalk.engine import Curve
from fogwalk.window.session.driver import FULL_SPEED
from fogwalk.window.watch.learning_curve import thinned


def straight(world, steps):
    run = Run(world, "q-learning")
    run.advance(steps=steps)
    return run


def test_keys_and_buttons_step_both_ways(open_app):
    window = open_app("maze")
    window.press(".")
    window.click("Step")
    window.press(".")
    assert window.moment.steps == 3
    window.press(",")
    window.click("Step back")
    assert (window.moment.steps, window.moment.furthest) == (1, 3)
    window.press("end")
    assert window.moment.steps == 3
    window.press("home")
    window.press(",")
    assert window.moment.steps == 0


def test_moving_by_episodes(open_app):
    window = open_app("maze")
    window.fill("Episodes", "7")
    window.press("page down")
    assert (window.moment.episodes, window.moment.episode_steps) == (8, 0)
    window.press(".")
    window.press("page up")
    assert (window.moment.episodes, window.moment.episode_steps) == (8, 0)
    window.press("page up")
    assert (window.moment.episodes, window.moment.episode_steps) == (7, 0)


def test_a_typed_step_is_reached_or_refused(open_app):
    window = open_app("maze")
    for typed, step in (("12,345", 12_345), ("1e3", 1000)):
        window.fill("Steps", typed)
        assert window.moment.steps == step
    for typed in ("-1", "soon", "nan", "2.5"):
        window.fill("Steps", typed)
        assert window.moment.steps == 1000
        assert window.shows(f"“{typed}” is not a count")


def test_the_timeline_and_the_curve_rewind(open_app):
    window = open_app("maze", steps=10_000)
    window.drag(window.point("Timeline", 0.9), window.point("Timeline", 0.5))
    assert window.moment.steps == pytest.approx(5000, abs=60)
    last = window.moment.curve.episode[-1]
    window.click("Curve", across=0.5)
    assert window.moment.episodes == pytest.approx(last**0.5, abs=1.5)  # the axis is logarithmic
    assert window.moment.episode_steps == 0


def test_watching_changes_nothing(open_app):
    window = open_app("maze")
    window.press("space")
    window.wait_for(lambda: window.moment.steps > 3)
    for key in "opo":
        window.press(key)
    window.click("Scene 1")
    window.click("Speed", across=0.99)
    assert window.session.controls.speed == FULL_SPEED
    window.wait_for(lambda: window.moment.steps > 100_000)
    window.click("Pause")
    window.click("Timeline", across=0.3)
    window.press(".")
    steps, digest = window.ask(lambda run: (run.steps, run.digest()))
    assert digest == straight("maze", steps).digest()


def test_a_far_target_can_be_given_up(open_app):
    window = open_app("maze")
    window.session.seek(10**14)
    window.wait_for(lambda: "Stop" in window.items)
    window.click("Stop")
    assert 0 < window.moment.steps < 10**14


def test_a_modifier_released_within_a_frame_still_counts(open_app):
    window = open_app("maze")
    ctrl = {"key": pygame.K_LCTRL}
    window.post(pygame.KEYDOWN, **ctrl, mod=pygame.KMOD_LCTRL)
    window.frame()
    window.post(pygame.KEYDOWN, key=pygame.K_t, mod=pygame.KMOD_LCTRL)
    window.post(pygame.KEYUP, **ctrl, mod=0)
    window.post(pygame.KEYUP, key=pygame.K_t, mod=0)
    window.frame(3)
    assert window.bench.settings.theme == "light"


def test_tooltips_give_the_shortcut(open_app):
    window = open_app("maze")
    window.move("Step back")
    window.frame(4, seconds=0.3)
    assert "," in window.texts


def test_thinning_the_curve_weights_bins_by_their_episodes():
    # Ten episodes of 8 steps, then a bin of ninety with a mean of 2.
    episode, steps = np.array([*range(1, 11), 100]), np.array([8.0] * 10 + [2.0])
    curve = Curve(episode, episode, steps, steps, steps, steps)
    episodes, means, smoothed = thinned(curve, "steps", logarithmic=False)
    assert episodes.tolist() == list(range(1, 101))
    assert means == pytest.approx([8] * 10 + [2] * 90)
    assert smoothed[[0, 14, 99]] == pytest.approx([8, (5 * 8 + 5 * 2) / 10, 2])
