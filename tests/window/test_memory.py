"""Giving an agent a memory in the window, and looking at its histories."""

import numpy as np

from fogwalk import Run
from fogwalk.scene.overlay.registry import list_overlays
from fogwalk.window.debugger.condition_form import KINDS
from tests.window.debugger.test_debugger import TABS, TALL, click_on_map
from tests.window.test_reloading import MAP


def history_now(moment):
    return moment.labels("observation")[moment.row]


def test_a_memory_is_chosen_and_stays_as_far_as_each_world_allows(open_app):
    window = open_app("grid-4x3", steps=50)
    window.choose("Memory", "last 3 steps")
    assert window.moment.memory == 3 and len(window.moment.tables["q"]) == 4283
    window.choose("Memory", "last 6 steps")
    assert window.shows("Use a memory of 5 or less") and window.moment.memory == 3
    window.bench.session.pause()
    window.drop(Run("office", "random").world.path)
    assert window.moment.world.name == "Office" and window.moment.memory == 2
    assert window.shows("so it is now 2")


def test_each_of_two_runs_has_its_own_memory(open_app):
    window = open_app("cheese-maze")
    window.choose("Compare with…", "q-learning")
    window.choose("Second memory", "last step")
    assert [view.moment.memory for view in window.session.views] == [0, 1]


def test_every_tab_overlay_and_kind_of_breakpoint_follows_the_histories(open_app):
    window = open_app("cheese-maze", steps=3000, size=TALL, memory=2)
    for overlay in list_overlays(window.moment):
        window.bench.overlays = (overlay.key,)
        window.frame(2)
    window.bench.overlays = ()
    for tab in TABS:
        window.click(tab)
    window.click("Breaks")
    for kind in ("history", "greedy", "entry", "observe"):
        window.choose("Kind", KINDS[kind])
        window.click("Add breakpoint")
    name, model = history_now(window.moment), window.moment.world.model
    assert list(window.session.controls.breakpoints) == [
        f"observe {name}",
        f"greedy {name} changes",
        f"q({name} up) changes",
        f"observe {model.observation_names[window.moment.observation]}",
    ]


def test_the_inspector_offers_the_histories_of_a_place(open_app):
    window = open_app("cheese-maze", steps=3000, size=TALL, memory=1)
    moment = window.moment
    names, state = moment.labels("observation"), int(moment.world.states_at("0,1")[0])
    latest, other = names[moment.latest_rows[state]], "(start) wall right+left"
    click_on_map(window, "0,1")
    assert latest != other and window.shows(f"q({latest} ")
    window.choose("Row", other)
    assert window.shows(f"q({other} ")
    window.click("Show the latest")
    assert window.shows(f"q({latest} ")


def test_an_edited_world_keeps_the_memory_and_the_rows(open_app, tmp_path):
    (room := tmp_path / "room.toml").write_text(MAP)
    window = open_app(room, steps=2000, memory=1)

    def row():
        names = window.moment.labels("observation")
        return window.moment.tables["q"][names.index("1,2 (right) 2,2")]

    before = row()
    room.write_text(MAP.replace("S...", "S..#"))
    window.wait_for(lambda: window.moment.world.model.states == 10)
    np.testing.assert_array_equal(row(), before)
    assert len(set(before)) > 1
