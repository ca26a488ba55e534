import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

import fogwalk as fw
from fogwalk import paths
from fogwalk.learning.starter import starter_agent

FOGWALK = [sys.executable, "-m", "fogwalk"]


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"numpy", "pydantic"}),
        ("check store-a", {"numba", "scipy", "pygame", "matplotlib"}),
        ("train store-a --steps 1", {"pygame", "matplotlib"}),
    ],
)
def test_commands_import_only_what_they_need(line, unwanted):
    command = [sys.executable, "-X", "importtime", *FOGWALK[1:], *line.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {row.rpartition("|")[2].strip() for row in log.splitlines()}
    assert "typer" in imported
    assert not unwanted & imported


def test_list_and_check(fogwalk):
    listed = fogwalk("list --json")
    assert {"office", "store-a", "tiger"} <= listed["worlds"].keys()
    assert listed["params"]["sarsa"]["temperature"] == 0.2
    assert list(listed["folders"]) == ["worlds", "agents", "experiments", "saves"]
    assert "Last-visit" in fogwalk("list")
    facts = {"states": 89, "actions": 5, "observations": 17, "discount": 0.95}
    assert facts.items() <= fogwalk("check office --json").items()
    assert fogwalk("check cliff --start 10,2 --json")["shortest_path"] == 2


def test_training_resumes_exactly_and_agrees_with_python(fogwalk):
    options = "store-a --goal fish --agent sarsa --seed 4 --set alpha=0.1 --set traces=replacing"
    fogwalk(f"train {options} --steps 1234 --save a.fogwalk")
    resumed = fogwalk("train a.fogwalk --steps 766 --json")
    world = fw.load_world("store-a", goal="fish")
    run = fw.Run(world, "sarsa", 4, {"alpha": 0.1, "traces": "replacing"})
    run.advance(steps=2000)
    assert (resumed["steps"], resumed["digest"]) == (2000, run.digest())
    assert fw.Run.load("a.fogwalk").steps == 1234


def test_importances_and_tables_travel(fogwalk):
    fogwalk("train store-a --episodes 300 --save a.fogwalk")
    target = fogwalk("train store-b --transfer-from a.fogwalk --episodes 5 --json")
    assert (target["agent"], target["episodes"]) == ("symbol-transfer", 5)
    fresh, carried = (
        fogwalk(f"train store-a {more} --episodes 5 --json")["steps"]
        for more in ("", "--tables-from a.fogwalk")
    )
    assert carried < fresh / 5


def test_evaluate(fogwalk):
    uniform = fogwalk("evaluate grid-4x3 --json")
    assert uniform["value"] == pytest.approx(0.366736, abs=1e-6)
    assert uniform["yardsticks"]["state_visible"]["value"] == pytest.approx(1.588, abs=1e-3)
    assert "best possible: a discounted return of 19.37" in fogwalk("evaluate tiger")
    fogwalk("train cliff --episodes 2000 --save c.fogwalk")
    assert fogwalk("evaluate c.fogwalk --greedy --horizon 99 --json")["value"] == -13
    assert "q-learning, as it acts" in fogwalk("evaluate c.fogwalk")


def test_an_example_save_opens_by_its_name(fogwalk):
    assert "sarsa, as it acts" in fogwalk("evaluate sarsa-changes-its-mind")
    fogwalk("train store-b --episodes 1 --transfer-from store-a-learned.fogwalk")


def test_trace(fogwalk):
    assert len(fogwalk("trace store-a --steps 7").splitlines()) == 7
    rows = fogwalk("trace cliff --at 100 --until goal --json")
    assert [row["step"] for row in rows] == list(range(101, 101 + len(rows)))
    assert [row["ending"] for row in rows].index("goal") == len(rows) - 1
    text = fogwalk("trace cliff --steps 1 --full --interpreted --at", "episode 1")
    assert text.startswith(f"step {rows[-1]['step']:,}, episode 1")


def test_render_export_and_convert(fogwalk):
    fogwalk("train grid-4x3 --agent onps --steps 5000 --save g.fogwalk")
    fogwalk("render g.fogwalk --out g.png --overlay wedges --overlay policy --width 400")
    fogwalk("render g.fogwalk --out g.gif --width 200 --theme dark")
    fogwalk("render tiger --out t.png --width 300")
    assert (Image.open("g.png").width, Image.open("t.png").width) == (400, 300)
    assert Image.open("g.gif").n_frames > 1
    fogwalk("export g.fogwalk --out g.npz")
    assert np.load("g.npz")["table_preference"].shape == (6, 4)
    fogwalk("convert tiger --out t.pomdp")
    assert fogwalk("evaluate t.pomdp --json")["value"] == pytest.approx(-606.66667)


def test_new_files_work(fogwalk):
    for line in ("new world w.toml", "new store s --seed 3", "new agent my_agent.py"):
        fogwalk(line)
    for world in ("w.toml", "s.toml"):
        assert fogwalk(f"train {world} --agent my_agent.py --episodes 300 --json")["goals"] > 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check offce", "Did you mean 'office'"),
        ("open offce", "Did you mean 'office'"),
        ("open office --at nonsense", "looks like one of these"),
        ("train office", "--steps N or --episodes N"),
        ("train office --steps 1 --agent sars", "Did you mean 'sarsa'"),
        ("train office --steps 1 --agent absent.py", "Cannot read"),
        ("train office --steps 1 --set alpha", "KEY=VALUE"),
        ("train office --steps 1 --set alpha=nan", "finite"),
        ("train office --steps 1 --seed -1", "whole number"),
        ("train cliff --steps 1 --agent onps", "rewards of 0 or more"),
        ("train absent.fogwalk --steps 1", "No such file"),
        ("train absent.fogwalk --steps 1 --goal fish", "--tables-from"),
        ("train office --steps 99999999999999 --save .", "Cannot write"),
        ("render office --out x.jpg", ".png or .gif"),
        ("render office --out x.png --overlay heet", "heat"),
    ],
)
def test_a_mistake_is_one_message(fogwalk, line, message):
    assert message in fogwalk(line, fails=True)


def write_counting_agent(folder, learn):
    """The starter agent, which also counts its steps in `self.n` and then runs `learn`."""
    text = starter_agent("mine")
    for line, more in (
        ("self.td_error = 0.0", "self.n = 0"),
        ("name_terms(future=future)", f"self.n += 1\n        {learn}"),
    ):
        assert line in text
        text = text.replace(line, f"{line}\n        {more}")
    (folder / "mine.py").write_text(text, "utf-8")


def test_what_cannot_be_saved_is_found_early_or_leaves_its_tables(fogwalk, tmp_path):
    for step, leaves_tables in ((5, False), (900, True)):
        write_counting_agent(tmp_path, f"self.odd = range(3) if self.n > {step} else 0")
        line = "train cliff --agent mine.py --steps 1000 --save a.fogwalk"
        assert "self.odd" in fogwalk(line, fails=True)
        assert (tmp_path / "a.fogwalk.npz").exists() == leaves_tables


def interrupted(tmp_path, learn, how=signal.SIGINT):
    """Trains an agent that reports in from its 1000th step, and then presses Ctrl-C."""
    write_counting_agent(tmp_path, learn)
    command = [sys.executable, "-u", *FOGWALK[1:], "train", "cliff", "--agent", "mine.py"]
    with subprocess.Popen(
        [*command, "--steps", str(10**15)],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(how, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == "here\n"
        time.sleep(0.05)
        process.send_signal(how)
        assert process.wait(30) == 130
        return process.stderr.read()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_ctrl_c_or_a_closed_terminal_saves(tmp_path, name):
    message = interrupted(tmp_path, "if self.n == 1000: print('here')", getattr(signal, name))
    (save,) = paths.user("saves").iterdir()
    assert str(save) in message
    assert fw.Run.load(save, tmp_path / "mine.py").steps >= 1000


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_ends_an_agent_stuck_in_a_loop(tmp_path):
    stuck = "if self.n == 1000: print('here')\n        while self.n == 1000: self.q[0, 0] += 1"
    assert "near step 1,000.\nStopped at step 999, and saved" in interrupted(tmp_path, stuck)
