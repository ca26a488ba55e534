"""Editing a world's or an agent's file while the window watches it."""

import numpy as np
import pytest

from fogwalk import Run
from fogwalk.scene.overlay.places import place_at
from fogwalk.window.session import driver
from fogwalk.window.storage import autosave

MAP = "map = '''\nS...\n.#..\n...G\n'''\n"
AGENT = """
from pathlib import Path
from threading import Event

from fogwalk.learning import Agent
from fogwalk.window.platform import clock


class Mine(Agent):
    def setup(self, task):
        self.counts = task.table("observation", "action")
        self.notes = {{}}  # it will hold text, so that it runs interpreted

    def act(self, seen, rng):
        self.notes[seen.obs] = repr(seen.obs)
        {act}

    def learn(self, step):
        self.counts[step.seen.obs, step.action] += 1
"""


@pytest.fixture
def room(tmp_path):
    (path := tmp_path / "room.toml").write_text(MAP)
    return path


def write_agent(folder, act):
    (path := folder / "mine.py").write_text(AGENT.format(act=act))
    return path


def value_at(moment, cell):
    return moment.tables["q"][moment.world.model.observation_names.index(cell)]


def test_an_edited_world_arrives_with_the_tables_carried_over(open_app, room):
    window = open_app(room, steps=2000)
    before = value_at(window.moment, "2,2")
    room.write_text(MAP.replace("S...", "S..#"))
    window.wait_for(lambda: window.moment.world.model.states == 10)
    np.testing.assert_array_equal(value_at(window.moment, "2,2"), before)


def test_a_broken_or_deleted_world_leaves_the_last_good_one_running(open_app, room):
    window = open_app(room, steps=10)
    room.write_text(MAP.replace("S...", "S.?."))
    window.wait_for(lambda: window.shows("room.toml:2:3"))
    window.press(".")
    assert window.moment.steps == 11
    room.unlink()
    window.wait_for(lambda: window.shows("no world or file"))
    window.press("n")
    window.press(".")
    room.write_text(MAP)
    window.wait_for(lambda: "world file" not in window.bench.messages.banners)
    assert window.moment.steps == 1


def test_the_world_of_the_last_run_still_reloads_at_the_next_start(open_app, room):
    open_app(room, steps=10)
    window = open_app()
    window.app.watch.poll()
    room.write_text(MAP.replace("S...", "S..#"))
    window.wait_for(lambda: window.moment.world.model.states == 10)


def test_an_agent_is_reloaded_and_its_mistakes_pause_the_run(open_app, room, tmp_path):
    window = open_app(room)
    window.drop(write_agent(tmp_path, "return 1"))
    window.wait_for(lambda: window.shows("interpreted"))
    window.press(".")
    write_agent(tmp_path, "return (")
    window.wait_for(lambda: window.shows("mine has a problem"))
    window.press(".")
    assert window.moment.steps == 2
    write_agent(tmp_path, "return 2 if seen.obs == 0 else 7")
    window.wait_for(lambda: window.moment.steps == 0)
    assert window.moment.tables["counts"].sum() == 2
    window.click("Play")
    window.wait_for(lambda: window.shows("mine.py") and "fault" in window.bench.messages.banners)
    assert (window.moment.steps, window.session.controls.playing) == (1, False)

    window = open_app()
    assert (window.moment.agent.name, window.moment.steps) == ("mine", 1)


def test_an_export_names_what_it_left_out(open_app, room, tmp_path):
    window = open_app(room, write_agent(tmp_path, "return 1"), steps=5)
    window.choose("Menu", "Export the tables (CSV, NPZ)…")
    window.click("Save")
    window.wait_for(lambda: window.shows("lacks self.notes"))


def test_a_save_that_needs_an_agent_asks_for_its_file(open_app, room, tmp_path):
    Run(room, write_agent(tmp_path, "return 1")).save(tmp_path / "theirs.fogwalk")
    window = open_app("maze")
    window.drop(tmp_path / "theirs.fogwalk")
    assert window.moment.agent.name == "q-learning"
    window.choose("Choose the agent's file…", "mine.py")
    window.click("Open")
    assert window.moment.agent.name == "mine"


@pytest.mark.parametrize("way_out", ["mend", "mend at once", "close"])
def test_an_agent_stuck_in_a_loop(open_app, room, tmp_path, monkeypatch, way_out):
    monkeypatch.setattr(driver, "STEP_PATIENCE", 0.6)
    trap = tmp_path / "trap"
    loop = f"while Path({str(trap)!r}).exists(): clock.wait(Event(), 0.01)"
    window = open_app(room, write_agent(tmp_path, f"{loop}\n        return 1"))
    trap.touch()
    try:
        window.press(".", settle=False)
        if way_out != "mend at once":
            window.wait_for(lambda: window.shows("has not finished its step"))
        if way_out != "close":
            write_agent(tmp_path, "return 2")
            window.wait_for(lambda: window.shows("Reloaded"))
            window.press(".")
            assert window.moment.recent[-1].action == 2
        else:
            began = window.turns.now
            window.close()
            assert trap.exists() and window.turns.now - began < 2
    finally:
        trap.unlink()


@pytest.mark.parametrize("way_out", ["abandon", "replace", "close"])
def test_a_stuck_run_is_kept_up_to_its_stuck_step(open_app, room, tmp_path, monkeypatch, way_out):
    monkeypatch.setattr(driver, "STEP_PATIENCE", 0.6)
    trap = tmp_path / "trap"
    is_due = f"self.counts.sum() == 50 and Path({str(trap)!r}).exists()"
    loop = f"while {is_due}: clock.wait(Event(), 0.01)"
    agent = write_agent(tmp_path, f"{loop}\n        return 1")
    window = open_app(room, agent, steps=40)
    trap.touch()
    try:
        window.session.seek(80)
        window.wait_for(lambda: window.shows("has not finished its step"))
        if way_out == "abandon":
            window.click("Abandon the step")
            window.frame()
            assert 39 <= window.moment.steps <= 50 and not window.shows("has not finished")
        elif way_out == "replace":
            (tmp_path / "sound").mkdir()
            window.drop(write_agent(tmp_path / "sound", "return 2"))
            assert window.moment.steps == 0
        else:
            window.close()
        (kept,) = autosave.kept_runs()
        run = Run.load(kept.path, agent)
        assert 39 <= run.steps <= 50 and run.moment().tables["counts"].sum() == run.steps
    finally:
        trap.unlink()


def test_saving_the_map_keeps_the_run_and_can_be_rewound_and_undone(open_app, room):
    window = open_app(room, steps=2000)
    episodes = window.moment.episodes
    room.write_text(MAP.replace(".#..", "...."))
    window.wait_for(lambda: window.moment.world.model.states == 12)
    assert (window.moment.steps, len(window.moment.curve)) == (2000, episodes)
    window.press(",")
    window.frame(60)  # in which the file is looked at again
    assert (window.moment.world.model.states, window.moment.furthest) == (11, 2000)
    window.press("ctrl+z")
    window.frame(60)
    assert (window.moment.world.model.states, window.moment.changes) == (11, [])


def test_an_edit_that_changes_the_actions_starts_afresh_and_says_so(open_app, room):
    window = open_app(room, steps=100)
    room.write_text(MAP + "[motion]\nheadings = true\n")
    window.wait_for(lambda: window.moment.world.model.actions == 3)
    assert window.moment.steps == 0
    assert any("cannot go on" in toast.words for toast in window.bench.messages.toasts)


def test_a_slider_changes_the_world_of_both_runs_and_outlives_an_edit(open_app, room):
    window = open_app(room, steps=100, size=(1600, 1200))
    window.click("Rules of the world")
    window.click("world slip")
    slip = window.moment.world.source.slip
    assert 0.4 < slip < 0.6 and window.moment.steps == 100
    window.choose("Compare with…", "sarsa")
    window.click("world discount")
    room.write_text(MAP.replace(".#..", "...."))
    window.wait_for(lambda: window.moment.world.model.states == 12)
    for view in window.session.views:
        source = view.moment.world.source
        assert (source.slip, view.moment.steps, len(view.moment.changes)) == (slip, 100, 3)
        assert view.moment.learner.gamma == source.discount < 0.6
    window.press("ctrl+r")
    assert (window.moment.steps, window.moment.world.source.slip) == (0, slip)


def test_the_debugger_follows_a_change_that_removes_the_selected_cell(open_app, room):
    window = open_app(room, steps=500)
    window.bench.selected = place_at(window.moment.world, 3, 1)
    room.write_text("map = '''\nS.G\n...\n'''\n")
    for tab in "234561":
        window.press(f"alt+{tab}")
        window.wait_for(lambda: window.moment.world.model.states == 6)
    assert window.bench.selected is None and window.shows("Step 500")
