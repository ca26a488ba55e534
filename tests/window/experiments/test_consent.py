"""No file that merely names Python code makes the window run it."""

import pytest

from fogwalk import Run
from fogwalk.window.experiments.consent import check_consent

AGENT = """
from pathlib import Path

from fogwalk.agents.{module} import {parent}

Path(__file__).with_suffix(".ran").touch()


class Guest({parent}):
    pass
"""
TRIAL = """
runs = 2
episodes = 5
tasks = [{{ world = "maze" }}]
agents = [{{ agent = "{}" }}]
"""
TRANSFER = """
runs = 2
episodes = 5
source = { agent = "teacher.py" }
tasks = [{ world = "store-b", source_world = "store-a" }]
agents = [{ agent = "symbol-transfer", transfer = "learned" }]
"""
QUESTION = "This experiment runs Python code"


@pytest.fixture
def guest(write):
    """Writes an agent, and gives the file that appears when it is run."""

    def guest(name="guest.py", module="q_learning", parent="QLearning"):
        return write(name, AGENT.format(module=module, parent=parent)).with_suffix(".ran")

    return guest


@pytest.mark.parametrize("route", ["drop", "open", "open file", "recent", "list"])
def test_every_way_of_opening_asks_first(open_app, write, guest, home, route):
    ran = guest()
    path = write(home / "experiments/trial.toml", TRIAL.format(ran.with_suffix(".py").as_posix()))
    window = open_app("maze")
    if route == "drop":
        window.drop(path)
    elif route == "recent":
        window.bench.settings.put_first("recent", path)
        window.click("Menu")
        window.choose("Open recent", path.name)
    elif route == "list":
        window.click("Experiments")
        window.choose("Experiment", "trial")
    else:
        window.click("Experiments")
        window.press("ctrl+o") if route == "open" else window.click("Open file")
        window.type(str(path))
        window.press("return")
    for keys in ("return", "ctrl+return", "space"):
        window.press(keys)
    assert window.shows(QUESTION) and window.shows("guest.py") and not ran.exists()
    window.click("Run this code")
    assert window.shows("2 runs in all") and ran.exists()


@pytest.mark.parametrize("noticed_by", ["watching", "start"])
def test_a_file_that_comes_to_name_other_code_asks_again(open_app, write, guest, noticed_by):
    guest()
    ran, window = guest("sub/other.PY"), open_app("maze")
    window.drop(write("trial.toml", TRIAL.format("guest.py")))
    window.click("Run this code")
    write("trial.toml", TRIAL.format("guest.py:guest").replace("runs = 2", "runs = 3"))
    window.wait_for(lambda: window.shows("3 runs in all"))
    write("trial.toml", TRIAL.format("sub/other.PY:guest"))
    if noticed_by == "start":
        window.bench.modes[-1].poll = lambda: False
        window.press("ctrl+return")
    window.wait_for(lambda: window.shows(QUESTION))
    assert window.shows("other.PY") and not window.shows("guest.py") and not ran.exists()


def test_the_agent_of_a_source_task_is_asked_about(open_app, write, guest):
    ran, window = guest("teacher.py", "symbol_transfer", "SymbolImportance"), open_app("maze")
    window.drop(write("trial.toml", TRANSFER))
    assert window.shows(QUESTION) and not ran.exists()
    window.click("Run this code")
    assert window.shows("2 runs in all") and ran.exists()


def test_a_save_does_not_run_the_agent_beside_it(open_app, guest, tmp_path):
    ran = guest()
    Run("maze", tmp_path / "guest.py").save(save := tmp_path / "theirs.fogwalk")
    (tmp_path / "guest.py").write_text((tmp_path / "guest.py").read_text() + "# not cached\n")
    ran.unlink()
    window = open_app("maze")
    window.drop(save)
    assert window.shows("not installed")
    window.close()
    window.bench.settings.change(last_run=save)
    assert open_app().shows("The last run could not be opened") and not ran.exists()


def test_the_text_that_was_checked_is_the_one_that_runs(open_app, write, guest, monkeypatch):
    def check_then_edit(file, allowed):
        check_consent(file, allowed)
        path.write_text(TRIAL.format("guest.py"))

    ran, path = guest(), write("trial.toml", TRIAL.format("random"))
    monkeypatch.setattr("fogwalk.window.experiments.mode.check_consent", check_then_edit)
    window = open_app("maze")
    window.drop(path)
    window.wait_for(lambda: ran.exists() or window.shows(QUESTION))
    assert not ran.exists()
