import random

import pytest

from fogwalk import Run
from tests.window.harness import Window
from tests.window.turns import Turns


@pytest.fixture
def open_app(monkeypatch, tmp_path):
    """Opens the window: paused on a new run, or with no arguments as `fogwalk` alone would."""
    monkeypatch.chdir(tmp_path)
    random.seed(0)  # for the editor's new stores
    windows, turns = [], Turns(monkeypatch)

    def open_app(world=None, agent="q-learning", *, steps=0, size=(1280, 720), **options):
        def make_run():
            run = Run(world, agent, **options)
            run.advance(steps=steps)
            return run

        for earlier in windows:
            earlier.close()
        window = Window(monkeypatch, turns, make_run if world else None, size)
        windows.append(window)
        window.settle()
        return window

    yield open_app
    for window in windows:
        window.close()
