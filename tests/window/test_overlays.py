"""Choosing overlays, and what the window works out for them."""

import threading

import numpy as np
import pytest

from fogwalk.analysis import state_values
from fogwalk.lesson.view import MapSettings


def test_the_truth_is_solved_once_and_not_while_drawing(open_app, monkeypatch):
    threads, solve = [], state_values.optimal_action_values

    def noting(model):
        threads.append(threading.current_thread())
        return solve(model)

    monkeypatch.setattr(state_values, "optimal_action_values", noting)
    window = open_app("cliff")
    window.choose("Colour", "Learned minus true")
    window.press(".")
    options = window.bench.overlay_inputs.options(window.session.view, window.bench.overlays)
    fill = window.app.watch.viewport.scene.subject(window.moment, options).fills[0]
    assert fill.values(np.array([0]))[0, 0] == 1 + 14
    assert len(threads) == 1 and threads[0] is not threading.current_thread()


def test_the_maps_settings_can_be_put_back(open_app):
    window = open_app("store-a")
    viewport, settings = window.app.watch.viewport, MapSettings(fog=False, zoom=2, centre=[9, 8])
    fitted = viewport.scene.camera.unit
    viewport.settings = settings
    window.frame(2)
    assert viewport.settings == settings
    assert 2 * fitted <= viewport.scene.camera.unit <= 2 * fitted + 1


def test_the_truth_follows_the_world_when_it_changes_in_play(open_app):
    window = open_app("blocking-maze", steps=998)
    window.bench.overlays = ("optimal",)

    def value_at_start():
        window.settle()
        options = window.bench.overlay_inputs.options(window.session.view, ("optimal",))
        fill = window.app.watch.viewport.scene.subject(window.moment, options).fills[0]
        return fill.values(np.flatnonzero(window.moment.world.model.start))[0, 0]

    assert value_at_start() == pytest.approx(0.95**9)  # 10 steps, and then 16
    window.session.play()
    window.wait_for(lambda: window.moment.steps > 1001)
    assert value_at_start() == pytest.approx(0.95**15)
