import subprocess
import sys

from fogwalk import window


def test_a_new_lesson_is_checked_and_opened(fogwalk, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr(window, "open_window", opened.append)
    fogwalk("new lesson mine")
    assert fogwalk("check mine.toml --json")["checked_in_part"] == [2]
    fogwalk("open mine.toml")
    fogwalk("open two-papers")
    assert [path.name for path in opened] == ["mine.toml", "4-two-papers.toml"]
    assert "--seed cannot apply" in fogwalk("open mine.toml --seed 0", fails=True)
    assert "is a lesson" in fogwalk("train mine.toml --steps 1", fails=True)
    lesson = tmp_path / "mine.toml"
    lesson.write_text(lesson.read_text().replace("overlays", "overlay"))
    assert "Did you mean 'overlays'" in fogwalk("open mine.toml", fails=True)
    assert len(opened) == 2


def test_only_a_new_run_with_no_step_to_show_plays_at_once(fogwalk, monkeypatch):
    plays = []
    monkeypatch.setattr(window, "open_window", lambda _, play: plays.append(play))
    fogwalk("train maze --steps 0 --save new.fogwalk")
    for what in ("maze", "maze --at 0", "maze --at goal", "new.fogwalk"):
        fogwalk(f"open {what}")
    assert plays == [True, False, False, False]


def test_checking_a_lesson_with_planners_does_not_import_numba():
    code = """
import atexit, sys
atexit.register(lambda: print("numba" in sys.modules))
from fogwalk.cli import main
main()
"""
    command = [sys.executable, "-c", code, "check", "hidden-state"]
    assert subprocess.check_output(command, text=True).endswith("False\n")
