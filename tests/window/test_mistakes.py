"""Whatever the user does, nothing is raised and the run stays sound."""

import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pygame
import pytest
from imgui_bundle import imgui

import fogwalk.window
from fogwalk.window.ui.file_dialog import FileDialog

KEYS = [
    *"abcefnoptvz0123.,-=[]",
    *["space", "escape", "return", "tab", "backspace", "delete", "home", "end"],
    *["up", "down", "left", "right", "page up", "page down", "f1", "f2", "f3", "f8", "f9"],
    *(f"ctrl+{key}" for key in "aeorstvyz01234=-"),
    *(f"alt+{key}" for key in "1234567"),
    "shift+e",
]
TEXTS = ["7", "-1", "1e400", "0,0", "%s%n##", "goal", "肉", " ", "9" * 40]
SIZES = [(1280, 720), (1000, 640), (640, 480), (320, 240)]
PATIENCE = 6  # inputs in one pop-up; they swallow shortcuts, and chance is slow to leave them
# These cost seconds of compiling or computing each, and have tests of their own.
SLOW = ("Agent", "Second agent", "Compare with…", "Transfer to…", "Gallery", "Experiments")


def blunder(window, dice, slow=SLOW):
    width, height = window.size
    anywhere = dice.randrange(width), dice.randrange(height)
    roll = dice.random()
    if roll < 0.55:
        labels = sorted(label for label in window.items if label not in slow)
        left, top, right, bottom = window.items[dice.choice(labels)]
        at = int(dice.uniform(left, right)), int(dice.uniform(top, bottom))
        at, button = (at, 1) if roll < 0.45 else (anywhere, dice.choice([1, 2, 3]))
        window.post(pygame.MOUSEMOTION, pos=at)
        window.frame()
        window.post(pygame.MOUSEBUTTONDOWN, pos=at, button=button)
        window.frame()
        window.post(pygame.MOUSEBUTTONUP, pos=anywhere if roll < 0.05 else at, button=button)
    elif roll < 0.9:
        window.press(dice.choice(KEYS), settle=False)
    elif roll < 0.94:
        window.post(pygame.TEXTINPUT, text=dice.choice(TEXTS))
    elif roll < 0.985:
        window.post(pygame.MOUSEWHEEL, precise_x=0.0, precise_y=dice.uniform(-9, 9))
    else:
        window.size = dice.choice(SIZES)
    window.frame()


@pytest.fixture
def blundered(open_app, tmp_path, monkeypatch):
    """Opens a window and gives it random input, while its other threads are late at random."""
    # The file dialog stays in the test's own folder, whatever else is on this machine.
    checked, visit = FileDialog._checked, FileDialog._visit
    monkeypatch.setattr(FileDialog, "_visit", lambda self, _: visit(self, tmp_path))
    monkeypatch.setattr(
        FileDialog, "_checked", lambda self, path: checked(self, tmp_path / path.name)
    )

    def blundered(inputs):
        window, lateness = open_app("grid-4x3", steps=500), random.Random(0)
        window.turns.is_late = lambda: lateness.random() < 0.5
        story, in_popup = [], 0
        for count in range(inputs):
            if window.bench.mode in SLOW or count % 200 == 0:
                window.bench.mode = "Watch"
            # Dice of its own, so that a new widget cannot shift all the later inputs.
            blunder(window, random.Random(count))
            story.append((window.bench.mode, window.moment.steps, sorted(window.items)))
            in_popup = (in_popup + 1) * imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
            if in_popup > PATIENCE:
                window.press("escape", settle=False)
        window.turns.is_late = lambda: False
        return window, story

    return blundered


def test_only_the_clock_and_the_main_loop_tell_the_time_or_start_threads():
    files = Path(fogwalk.window.__file__).parent.rglob("*.py")
    uses = re.compile(
        r"time\.(mono|perf|thread|sleep|time\b)|from time |Thread\(|(?<!clock)\.wait\("
    )
    users = {file.name for file in files if uses.search(file.read_text("utf-8"))}
    assert users == {"clock.py", "main_loop.py"}


def test_a_thousand_random_clicks_and_keys(blundered):
    window, story = blundered(1000)
    window.session.pause()
    window.settle()
    window.session.pause()
    assert len({mode for mode, _, _ in story}) > 1

    def replays_exactly(run):
        twin = run.copy()
        twin.seek(max(twin.earliest, run.steps - 1000))
        twin.seek(run.steps)
        return twin.digest() == run.digest()

    assert window.ask(replays_exactly)


@pytest.mark.parametrize("scale", [1.0, 3.0])
@pytest.mark.parametrize("size", [(320, 240), (1, 1)])
def test_every_mode_and_panel_survives_a_tiny_window(open_app, size, scale):
    window = open_app("maze", steps=500, size=size)
    window.bench.settings.change(scale=scale)
    for keys in ("f2", "f3", "f1", "escape", "ctrl+o", "escape", "ctrl+1", "ctrl+3", "ctrl+2"):
        window.press(keys)
    window.press(".")
    assert window.moment.steps == 501


def test_a_tiny_window_keeps_its_controls_within_reach(open_app):
    window = open_app("maze", size=(320, 240))
    window.click("Step")
    window.click("Setup panel")
    window.fill("Seed", "3")
    assert window.moment.seed == 3
    for label in ("Play", "Speed", "Timeline", "Menu"):
        assert window.items[label][2] <= 320 and window.items[label][3] <= 240


def test_an_idle_window_stops_drawing(open_app):
    window = open_app("maze", steps=50)
    window.wait_for(lambda: window.app.watch.curve.yardsticks and not window.app.update())
    uploads = window.bench.screen.uploads
    window.frame(5)
    assert window.bench.screen.uploads == uploads


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
@pytest.mark.parametrize("driver", [None, "dummy"])
def test_without_a_display_or_opengl_it_names_the_commands_that_need_neither(driver):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER")
    environment = {key: value for key, value in os.environ.items() if key not in hidden}
    environment |= {"SDL_VIDEODRIVER": driver} if driver else {}
    command = [sys.executable, "-c", "from fogwalk.cli import main; main()"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode and "Traceback" not in done.stderr
    assert "needs a display" in done.stderr and "train" in done.stderr
