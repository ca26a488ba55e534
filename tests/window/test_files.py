"""Saving, opening, exporting, and not losing runs."""

import csv

import pygame
import pytest
from PIL import Image

from fogwalk import Run, paths
from fogwalk.window.storage import autosave
from fogwalk.window.storage.settings import Settings


def name_file(window, name):
    window.type(name)
    window.press("return")


def test_the_teach_journey(open_app, tmp_path):
    window = open_app("maze", "onps")
    for _ in range(3):
        window.press("ctrl+=")
    assert window.bench.settings.scale == 1.5
    window.choose("World", "4×3 grid")
    for key in ("up", "up", "right"):
        window.press(key)
    window.press("f3")  # at this size there is room for one side panel
    window.wait_for(lambda: window.shows("Step 3"))
    assert window.session.explanation.manner == "steered"
    window.press(",")
    window.press("f2")
    window.choose("Compare with…", "sarsa")
    window.press("o")
    overlays = window.bench.overlays
    window.press("ctrl+s")
    name_file(window, "lecture")

    window = open_app("maze")
    window.drop(tmp_path / "lecture.fogwalk")
    shown = [(view.moment.agent.name, view.moment.steps) for view in window.session.views]
    assert shown == [("onps", 2), ("sarsa", 2)]
    assert window.bench.overlays == overlays
    window.press(".")
    assert window.session.views[0].moment.recent[-1].action == 1  # the future came along


def test_save_goes_to_the_same_file_until_the_run_is_another(open_app, tmp_path):
    window = open_app("maze", steps=10)
    window.press("ctrl+s")
    name_file(window, "迷路 ## 100%")
    path = tmp_path / "迷路 ## 100%.fogwalk"
    window.press(".")
    window.press("ctrl+s")
    assert Run.load(path).steps == 11
    window.press("ctrl+r")
    window.press("ctrl+s")
    name_file(window, path.name)
    assert window.shows("already exists") and Run.load(path).steps == 11
    window.press("escape")
    window.click("Menu")
    window.choose("Open recent", path.name)
    assert window.moment.steps == 11


@pytest.mark.parametrize("was_opened", [False, True])
def test_save_asks_before_replacing_what_another_program_wrote(open_app, tmp_path, was_opened):
    window, path = open_app("maze", steps=10), tmp_path / "shared.fogwalk"
    window.press("ctrl+s")
    name_file(window, path.name)
    if was_opened:
        window = open_app("maze")
        window.drop(path)
        window.press("ctrl+s")
        assert not window.bench.dialogs.top
    Run("cliff", "q-learning").save(theirs := tmp_path / "theirs.fogwalk")
    theirs.replace(path)
    window.press("ctrl+s")
    assert window.shows("has changed on disk") and Run.load(path).steps == 0
    window.click("Replace")
    assert Run.load(path).steps == 10


def test_an_export_asks_before_replacing_a_file(open_app, tmp_path):
    window = open_app("grid-4x3", steps=500)
    for item, name in (
        ("the picture (PNG)", "a.png"),
        ("this episode (GIF)", "a.gif"),
        ("the curve (CSV, NPZ)", "a.csv"),
    ):
        (tmp_path / name).write_text("mine")
        window.choose("Menu", f"Export {item}…")
        name_file(window, "a")  # the ending is added for it
        assert window.shows("already exists") and (tmp_path / name).read_text() == "mine"
        window.click("Replace")
        assert (tmp_path / name).read_bytes() != b"mine"


def test_the_last_run_is_back_and_a_replaced_one_is_in_the_gallery(open_app):
    window = open_app("maze", steps=200_000)
    digest = window.ask(Run.digest)
    window.choose("World", "Four rooms")
    window.fill("Steps", "77")

    window = open_app()
    assert (window.moment.world.name, window.moment.steps) == ("Four rooms", 77)
    window.press("ctrl+1")
    window.click("q-learning in Maze")
    assert window.ask(Run.digest) == digest
    window.close()
    assert sorted(run.steps for run in autosave.kept_runs()) == [77, 200_000]


def test_a_crash_loses_little_even_in_the_middle_of_a_long_job(open_app, monkeypatch):
    monkeypatch.setattr(autosave, "EVERY", 0.05)
    window = open_app("maze")
    window.session.seek(10**14)
    window.wait_for(lambda: (last := Settings.load().last_run) and "(0 " not in last.name)
    assert window.session.has_jobs
    window.press("escape")
    window.close()
    kept = Run.load(Settings.load().last_run)
    assert kept.steps > 0 and len(autosave.kept_runs()) == 1


def test_pruning_spares_the_newest_and_the_longest(open_app, monkeypatch):
    monkeypatch.setattr(autosave, "KEPT", 2)
    window = open_app("maze")
    for steps in (900, 10, 800, 20, 30, 40):
        window.fill("Steps", str(steps))
        window.press("ctrl+r")
    assert sorted(run.steps for run in autosave.kept_runs()) == [30, 40, 800, 900]


@pytest.mark.parametrize("name", ["damaged.fogwalk", "damaged.toml", "damaged.py", "absent.png"])
def test_a_bad_file_is_explained_and_the_run_goes_on(open_app, tmp_path, name):
    window = open_app("maze", steps=5)
    if name.startswith("damaged"):
        (tmp_path / name).write_text("this = is not [ right")
    window.drop(tmp_path / name)
    assert name in window.bench.messages.banners["file"].words
    assert window.moment.steps == 5


def test_exports(open_app, tmp_path):
    window = open_app("grid-4x3", steps=500)
    digest = window.ask(Run.digest)
    for item, name in (
        ("the picture (PNG)", "a"),
        ("this episode (GIF)", "a"),
        ("the tables (CSV, NPZ)", "tables"),
        ("the curve (CSV, NPZ)", "curve"),
    ):
        window.choose("Menu", f"Export {item}…")
        name_file(window, name)
    assert Image.open(tmp_path / "a.png").width == 3000
    assert Image.open(tmp_path / "a.gif").n_frames > 1
    with (tmp_path / "curve.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == window.moment.episodes
    assert (tmp_path / "tables.csv").read_text("utf-8-sig").startswith("table,")
    assert window.ask(Run.digest) == digest


def test_where_nothing_can_be_written_a_long_run_is_still_not_lost(open_app, home):
    for name in ("saves", "settings"):
        (home / name).write_text("a file in a folder's place stops even root")
    window = open_app("maze", steps=200_000)
    window.wait_for(lambda: window.shows("not being saved automatically"))
    window.press("ctrl+t")
    assert window.bench.settings.theme == "light"
    window.choose("World", "Four rooms")
    window.click("Bring back the last run")
    assert window.moment.steps == 200_000
    window.post(pygame.QUIT)
    window.settle()
    assert not window.app.is_closing
    window.click("Close anyway")
    assert window.app.is_closing


@pytest.mark.parametrize(
    "stored", [b"", b"\xff\x00{", b"[1]", b'{"scale": 1e9}', b'{"last_run": "gone.fogwalk"}']
)
def test_corrupt_settings_give_a_first_start(open_app, home, stored):
    (home / "settings").mkdir()
    (home / "settings" / "window.json").write_bytes(stored)
    window = open_app()
    window.wait_for(lambda: window.moment)
    assert (window.moment.world.name, window.bench.settings.scale) == ("Store A", 1)


def test_two_copies_keep_each_others_settings_and_runs(tmp_path):
    one, other = Settings.load(), Settings.load()
    one.change(theme="light")
    one.put_first("recent", tmp_path / "a")
    other.change(scale=2.0)
    other.put_first("recent", tmp_path / "b")
    stored = Settings.load()
    assert (stored.theme, stored.scale) == ("light", 2)
    assert [path.name for path in stored.recent] == ["b", "a"]
    for settings in (one, other):
        run = Run("maze", "q-learning")
        run.advance(steps=5)
        autosave.Autosaver(settings).keep([run], "closing")
    assert len(autosave.kept_runs()) == 2


def test_an_example_opens_from_the_gallery_and_is_never_saved_over(open_app, tmp_path, monkeypatch):
    (examples := tmp_path / "examples").mkdir()
    run = Run("maze", "q-learning")
    run.advance(steps=300_000)
    run.save(examples / "a-long-walk.fogwalk")
    bundled = paths.bundled
    monkeypatch.setattr(
        paths, "bundled", lambda kind: examples if kind == "saves" else bundled(kind)
    )
    window = open_app("four-rooms")
    window.choose("Gallery", "a-long-walk")
    assert window.session.view.needs_replay  # opening did not replay it
    window.press(",")
    run.seek(299_999)
    assert window.ask(Run.digest) == run.digest()
    window.press("ctrl+s")
    assert window.bench.dialogs.top.title == "Save the run"
