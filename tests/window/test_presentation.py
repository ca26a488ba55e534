"""Presenting from a clicker, and a window in which the subject comes before the controls."""

from dataclasses import replace
from unittest.mock import Mock

import pytest

from fogwalk import Run
from fogwalk.engine.debug import explanation
from fogwalk.learning import list_agents
from fogwalk.window.storage.settings import Settings
from fogwalk.window.ui import style
from fogwalk.window.ui.equation import draw_equation
from fogwalk.window.watch import big_equation
from fogwalk.window.watch.captions import run_names

LESSON = """
title = "Mazes"

[[scenes]]
title = "First steps"
caption = "It knows nothing yet."
world = "maze"
runs = [{ agent = "q-learning" }]
bookmarks = { "Soon" = 5, "Later" = 40 }

[[scenes]]
title = "Much later"
caption = "Now it knows the way."
world = "maze"
runs = [{ agent = "q-learning" }]
step = 3000
"""


def area(window):
    left, top, right, bottom = window.items["Scene 1"]
    return (right - left) * (bottom - top)


def test_a_clicker_steps_through_a_run_and_never_steers_it(open_app):
    window = open_app("maze", steps=10)
    before = area(window)
    window.press("f5")
    assert window.bench.screen.is_fullscreen and area(window) > before
    assert not {"Agent", "Timeline", "Menu", "Why", "Colour"} & set(window.items)
    for key, step in [("page down", 11), ("right", 12), ("down", 13), ("left", 12), ("up", 11)]:
        window.press(key)
        assert window.moment.steps == step
    window.press("page up")
    assert (window.moment.steps, window.session.view.interventions) == (10, ())
    window.press("shift+left")
    assert len(window.session.view.interventions) == 1
    window.press("shift+f5")
    window.press("escape")
    assert "Agent" in window.items and not window.bench.screen.is_fullscreen


def test_it_shows_the_equation_or_while_that_is_too_fast_to_read_the_curve(open_app, monkeypatch):
    monkeypatch.setattr(big_equation, "draw_equation", drawn := Mock(wraps=draw_equation))
    window = open_app("maze", steps=10, size=(1920, 1080))
    window.press("f5")
    equation, size = drawn.call_args.args
    assert equation == window.ask(Run.explain).equations[0]
    assert style.scale == 2 and size >= style.BODY and "Curve" not in window.items
    window.press("space")
    assert "Curve" in window.items
    window.press("space")
    assert "Curve" not in window.items
    with_equation = area(window)
    window.press("f3")
    assert area(window) > with_equation
    window.press("f4")
    assert "Curve" in window.items
    window.press("ctrl+1")
    assert style.scale == 1 and not window.bench.is_presenting


@pytest.mark.parametrize(("blank", "wake"), [("b", "b"), (".", "page down"), ("b", "escape")])
def test_a_blank_screen_holds_the_run_until_a_key_wakes_it(open_app, blank, wake):
    window = open_app("maze")
    window.press("f5")
    window.press("space")
    window.press(blank)
    held = window.moment.steps
    window.frame(20)
    assert "Scene 1" not in window.items and window.moment.steps == held
    window.press(wake)
    window.wait_for(lambda: window.moment.steps > held + 3)
    assert "Scene 1" in window.items and window.bench.is_presenting


def test_a_screen_that_was_full_before_stays_full(open_app):
    window = open_app("maze")
    for key in ("f11", "f5", "escape"):
        window.press(key)
    assert window.bench.screen.is_fullscreen and not window.bench.is_presenting


def test_a_clicker_goes_through_the_bookmarks_and_scenes_of_a_lesson(open_app, write):
    window = open_app("maze")
    window.drop(write("mazes.toml", LESSON))
    window.press("f5")
    window.wait_for(lambda: window.shows("It knows nothing yet."))
    window.press("page down")
    assert window.moment.steps == 5 and window.shows("First steps  ·  Soon")
    window.press("page down")
    window.press("page up")
    assert window.moment.steps == 5
    window.press("right")
    window.press("right")
    window.wait_for(lambda: window.shows("Now it knows the way."))
    window.press("right")
    assert window.moment.steps == 3000 and window.shows("2 / 2")
    window.press("left")
    window.wait_for(lambda: window.shows("It knows nothing yet."))


def test_a_clicker_visits_the_bookmarks_of_a_scene_with_no_caption(open_app, write):
    window = open_app("maze")
    window.drop(write("mazes.toml", LESSON.replace("It knows nothing yet.", "")))
    window.press("f5")
    window.wait_for(lambda: window.bench.lesson.is_on_show)
    window.press("page down")
    assert window.moment.steps == 5


def test_a_pointer_that_is_left_on_the_map_does_not_cover_the_next_step(open_app):
    window = open_app("maze", steps=10)
    window.press("f5")

    def has_tooltip():
        window.frame(5, seconds=0.3)
        return window.shows("wall")

    window.move("Scene 1", 0.3)
    assert has_tooltip()
    window.press("page down")
    assert not has_tooltip()
    window.press("page up")
    assert not has_tooltip()
    window.move("Scene 1", 0.301, 0.51)
    assert has_tooltip()


def test_without_a_rule_it_shows_what_the_step_changed(open_app, monkeypatch):
    monkeypatch.setattr(explanation, "has_outgrown_explain", lambda _: True)
    window = open_app("cliff", steps=1, params={"initial": 0})
    window.press("f5")
    assert window.shows("): 0 to −")


@pytest.mark.parametrize("menu", ["Agent", "Compare with…"])
def test_every_agent_is_on_show_in_the_menu_of_a_small_window(open_app, menu):
    window = open_app("maze")
    window.bench.settings.scale = 1.5
    window.click(menu)
    window.point("sarsa")
    for agent in list_agents():
        left, top, right, bottom = window.items[agent.labelled(agent.title)]
        assert 0 <= left < right <= 1280 and 0 <= top < bottom <= 720
        assert window.shows(agent.family.upper())


def test_parameters_are_folded_until_wanted_and_then_named_in_words(open_app):
    window = open_app("maze")
    assert not window.shows("Step size α")
    window.click("Parameters")
    assert window.shows("Step size α") and "alpha" not in window.texts
    assert open_app("maze").shows("Step size α")


def test_twins_are_told_apart_in_words(open_app):
    window = open_app("maze")
    window.session.replace(
        lambda runs: [*runs, Run.from_spec(replace(runs[0].spec, params={"alpha": 0.1}))]
    )
    window.settle()
    assert run_names(window.session.views) == [
        "Q-learning, Step size α = 0.5",
        "Q-learning, Step size α = 0.1",
    ]


def test_file_dialogs_remember_a_folder_for_each_kind(open_app, tmp_path):
    window, chosen = open_app("maze"), []

    def choose(kind, name):
        window.bench.choose_file("Choose", [".toml"], chosen.append, "new.toml", kind=kind)
        window.fill("File name", name)
        return chosen[-1].parent

    for kind in ("world", "lesson"):
        (tmp_path / kind).mkdir()
        choose(kind, str(tmp_path / kind / "first.toml"))
    assert [choose(kind, "second").name for kind in ("world", "lesson")] == ["world", "lesson"]
    assert Settings.load().folder_for("world") == tmp_path / "world"
    (tmp_path / "world").rmdir()
    assert choose("world", "third") == tmp_path


@pytest.mark.parametrize(("size", "scale"), [((320, 240), 3.0), ((400, 900), 1.0)])
def test_the_presentation_and_the_curve_can_be_drawn_in_any_window(open_app, write, size, scale):
    window = open_app("maze", size=size)
    window.bench.settings.scale = scale
    window.drop(write("mazes.toml", LESSON.replace("nothing yet.", "nothing. " * 25)))
    for key in ("f4", "f5", "page down", "f4", "space", "f3", "escape"):
        window.press(key)  # which fails if anything cannot be drawn
    assert window.moment.steps >= 5


def test_no_equation_gives_away_a_hidden_state_or_takes_room_for_an_agent_with_no_rule(open_app):
    window = open_app("grid-4x3", steps=5)
    window.press("f5")
    assert window.shows("Step 5: at")
    window.press("e")
    assert not window.shows("Step 5")
    window = open_app("maze", "random", steps=5)
    window.press("f5")
    assert window.items["Scene 1"][3] == 720
