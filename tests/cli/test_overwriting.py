"""No command loses a file, or the work that it was asked to save."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import fogwalk as fw
from fogwalk import paths
from fogwalk.cli import save_run
from fogwalk.files import replacing

# The dictionary keeps it from being compiled, which these short runs would not repay.
AGENT = """
import os, pathlib
from fogwalk.learning import Agent

class Mine(Agent):
    def setup(self, task):
        self.seen = {{"steps": 0}}

    def act(self, seen, rng):
        self.seen["steps"] += 1
        if self.seen["steps"] == {at}:
            {trouble}
        return 0
"""
TRAIN = "train cliff --agent mine.py --save a.fogwalk --steps"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs locks and limits")


def agent(trouble="pass", at=3):
    Path("mine.py").write_text(AGENT.format(trouble=trouble, at=at))


def steps_in(path):
    return fw.Run.load(path, "mine.py").steps


@pytest.fixture(autouse=True)
def no_records(tmp_path_factory, monkeypatch):
    """Gives a way to empty the record of what was written, as deleting the cache does."""

    def forget():
        folder = tmp_path_factory.mktemp("records")
        monkeypatch.setattr("fogwalk.overwrite_guard._record_of", lambda path: folder / path.name)

    forget()
    return forget


@pytest.mark.parametrize(
    "line",
    [
        "new world a.toml",
        "new agent a.py",
        "convert office --out a.toml",
        "convert tiger --out a.pomdp",
        "export s.fogwalk --out a.csv",
        "export s.fogwalk --out a.npz",
        "render s.fogwalk --width 200 --out a.png",
        "render s.fogwalk --width 200 --out a.gif",
    ],
)
def test_a_command_can_be_repeated_but_keeps_an_edited_file(fogwalk, no_records, line):
    fogwalk("train grid-4x3 --steps 500 --save s.fogwalk")
    fogwalk(line)
    fogwalk(line)
    no_records()
    fogwalk(line)
    path = Path(line.split()[-1])
    written = path.read_bytes()
    path.write_bytes(written + b"# mine")
    assert "--force" in fogwalk(line, fails=True)
    assert path.read_bytes() == written + b"# mine"
    fogwalk(line, "--force")
    assert path.read_bytes() == written
    assert sorted(os.listdir()) == [path.name, "s.fogwalk"]  # noqa: PTH208


def test_an_export_follows_its_own_run_and_no_other(fogwalk):
    contents = set()
    for source in ("cliff", "s.fogwalk"):
        fogwalk(f"train {source} --steps 50 --save s.fogwalk")
        fogwalk("export s.fogwalk --out a.csv")
        contents.add(Path("a.csv").read_bytes())
    assert len(contents) == 2
    assert "something else" in fogwalk("export s.fogwalk --curve --out a.csv", fails=True)


def test_a_picture_refused_only_once_it_is_drawn_is_left_beside(fogwalk, no_records):
    fogwalk("render cliff --width 200 --out a.png")
    earlier = Path("a.png").read_bytes()
    no_records()
    assert "a-2.png" not in fogwalk("render maze --width 300 --out a.png", fails=True)
    assert "a-2.png" in fogwalk("render maze --width 200 --out a.png", fails=True)
    assert Path("a.png").read_bytes() == earlier != Path("a-2.png").read_bytes()


def test_a_save_replaces_no_other_file_and_says_so_before_training(fogwalk):
    with zipfile.ZipFile("book.xlsx", "w") as book:
        book.writestr("manifest.json", "{}")
    Path("notes.fogwalk").write_text("mine")
    fogwalk("train cliff --steps 9 --save a.fogwalk")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for more, words in [
        ("cliff --save book.xlsx", "not a save"),
        ("cliff --save notes.fogwalk", "not a save"),
        ("maze --save a.fogwalk", "its world"),
        ("cliff --start 3,2 --save a.fogwalk", "its world"),
        ("cliff --seed 1 --save a.fogwalk", "its seed"),
        ("cliff --agent sarsa --save a.fogwalk", "its agent"),
        ("cliff --set alpha=0.01 --save a.fogwalk", "its parameters"),
        ("cliff --tables-from a.fogwalk --save a.fogwalk", "also reads it"),
    ]:
        assert words in fogwalk(f"train --steps {10**15} {more}", fails=True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    fogwalk("train maze --steps 5 --save book.xlsx --force")
    assert fw.Run.load("book.xlsx").steps == 5


def test_repeating_a_training_keeps_a_copy_of_what_it_would_lose(fogwalk):
    copies = paths.user("saves") / "replaced"
    agent()
    for line in (f"{TRAIN} 10", f"{TRAIN} 10", f"{TRAIN} 10".replace("cliff", "a.fogwalk")):
        fogwalk(line)
    assert (steps_in("a.fogwalk"), copies.exists()) == (20, False)
    fogwalk(f"{TRAIN} 10")
    agent("return 1")
    fogwalk(f"{TRAIN} 30")
    assert (steps_in("a.fogwalk"), sorted(map(steps_in, copies.iterdir()))) == (30, [10, 20])


def test_the_same_code_on_other_data_is_another_run(fogwalk):
    Path("w.txt").write_text("S..G")
    agent("pass\n        return int(pathlib.Path('action').read_text())")
    for action in "13":
        Path("action").write_text(action)
        fogwalk(f"{TRAIN} 30".replace("cliff", "w.txt"))
    (copy,) = (paths.user("saves") / "replaced").iterdir()
    assert [fw.Run.load(path, "mine.py").goals for path in (copy, "a.fogwalk")] == [10, 0]


@pytest.mark.parametrize("force", ["", "--force"])
def test_a_crashed_run_never_replaces_a_good_save(fogwalk, force):
    agent()
    fogwalk(f"{TRAIN} 50")
    good = Path("a.fogwalk").read_bytes()
    agent("1 / 0")
    assert "a-unfinished.fogwalk" in fogwalk(f"{TRAIN} 100 {force}", fails=True)
    assert Path("a.fogwalk").read_bytes() == good
    assert steps_in("a-unfinished.fogwalk") == 2


def test_a_crash_further_on_in_the_same_run_is_saved_in_place(fogwalk):
    agent("1 / 0", at=500)
    fogwalk(f"{TRAIN} 50")
    fogwalk(f"{TRAIN} 1000".replace("cliff", "a.fogwalk"), fails=True)
    assert steps_in("a.fogwalk") == 499


@pytest.mark.parametrize("trouble", ["mkdir(exist_ok=True)", "write_text('mine')"])
def test_a_save_that_fails_at_the_end_goes_elsewhere(fogwalk, trouble):
    agent(f"pathlib.Path('a.fogwalk').{trouble}", at=900)
    message = fogwalk(f"{TRAIN} 1000", fails=True)
    assert str(spare := paths.user("saves") / "a.fogwalk") in message
    assert steps_in(spare) == 1000
    assert Path("a.fogwalk").is_dir() or Path("a.fogwalk").read_text() == "mine"


def test_when_no_folder_takes_the_save_the_user_is_asked(fogwalk, monkeypatch):
    agent("pathlib.Path('a.fogwalk').mkdir(exist_ok=True)", at=900)
    monkeypatch.setattr("fogwalk.engine.saves.destination.spare_places", lambda *_: [])
    answers = [Path("b.fogwalk"), Path("a.fogwalk")]
    monkeypatch.setattr(save_run, "_ask", lambda *_: answers.pop())
    assert "saved to b.fogwalk" in fogwalk(f"{TRAIN} 1000", fails=True)
    assert steps_in("b.fogwalk") == 1000


@posix_only
def test_training_does_not_start_if_there_is_room_nowhere(tmp_path):
    import resource

    trained = subprocess.run(
        [sys.executable, "-m", "fogwalk", *f"train store-a --steps {10**15} --save s".split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=60,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
    )
    assert "no folder has room" in trained.stderr
    assert not list(tmp_path.iterdir())


@posix_only
def test_a_dead_writers_draft_is_cleared_and_a_live_ones_is_not(tmp_path):
    def write():
        with replacing(tmp_path / "other") as file:
            file.write(b"other")
        return set(tmp_path.glob(".*.part"))

    script = """
import pathlib, fogwalk.files
with fogwalk.files.replacing(pathlib.Path("slow")) as file:
    file.write(b"half"), file.flush(), print(flush=True), input()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as writer:
        writer.stdout.readline()
        (draft,) = write()
        os.utime(draft, (0, 0))
        assert write() == {draft}
        os.utime(draft)
        writer.kill()
    assert not write()

    (foreign := tmp_path / ".fogwalk-0123456789ab.part").write_text("from another machine")
    (users := tmp_path / ".film.part").write_text("not ours")
    assert write() == {foreign, users}
    os.utime(foreign, (0, 0)), os.utime(users, (0, 0))
    assert write() == {users}
