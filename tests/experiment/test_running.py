import csv
import html
import re
import shlex
from contextlib import contextmanager

import joblib
import numpy as np
import pytest
from pytest import approx
from typer.testing import CliRunner

from fogwalk import FogwalkError, Run, evaluate, load_world
from fogwalk.cli.app import app
from fogwalk.learning import Handover

# The dictionary keeps it from being compiled, which these short runs would not repay.
OWN_AGENT = """
import os
from fogwalk.learning import Agent

MOVES = {"usual": 1}

class Mine(Agent):
    def setup(self, task):
        self.is_doomed = self.rng.random() < 0.5

    def act(self, seen, rng):
        if self.is_doomed:
            TROUBLE
        return MOVES["usual"]
"""
WITH_OWN_AGENT = """
runs = 4
steps = 30
points = 1
tasks = [{ map = "S..G" }]
agents = [{ agent = "mine.py" }]
figures = [{ name = "table", kind = "table" }]
"""
TRANSFER = """
runs = 3
episodes = 30
points = 3
measure = "total_steps"
source = { agent = "symbol-importance", episodes = 100 }
tasks = [{ world = "store-b", source_world = "store-a", goals = ["fish"] }]
agents = [{ agent = "symbol-transfer", transfer = "shuffled" }]
figures = [{ name = "table", kind = "table" }]
"""


def rows(report, name):
    with (report.folder / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_rows_are_those_of_a_run_made_by_hand(run, small):
    mine = [r for r in rows(run(small), "results.csv") if (r["agent"], r["seed"]) == ("Q", "3")]
    by_point = {(row["policy"], int(row["step"])): row for row in mine}
    world = load_world("grid-4x3")
    by_hand = Run(world, "q-learning", seed=3, params={"alpha": 0.1})
    by_hand.advance(steps=2000)
    score = evaluate(world, by_hand.policy(greedy=True), horizon=50)
    assert float(by_point["greedy", 2000]["value"]) == approx(score.value)
    assert int(by_point["greedy", 2000]["episode"]) == by_hand.episodes
    assert float(by_point["stochastic", 0]["value"]) == approx(evaluate(world, None, 50).value)
    assert ("training", 0) not in by_point


def test_the_training_curve_averages_the_episodes_between_points(run):
    report = run(TRANSFER.replace(', transfer = "shuffled"', ""))
    by_hand = Run(load_world("store-b", goal="fish"), "symbol-transfer", seed=0)
    by_hand.advance(episodes=30)
    measured = [float(row["mean_steps"]) for row in rows(report, "results.csv")[:3]]
    assert measured == approx(by_hand.curve.steps.reshape(3, 10).mean(axis=1))


def test_sampled_trials_do_not_disturb_training(run, small):
    exact, sampled = (rows(run(small, s, scoring=s), "results.csv") for s in ("exact", "trials"))
    for one, other in zip(exact, sampled, strict=True):
        assert one == other or one["policy"] != "training"
    assert exact != sampled


def test_results_do_not_depend_on_the_workers(run, small):
    one, two = (run(small, f"with {jobs}", jobs).folder / "results.csv" for jobs in (1, 2))
    assert one.read_bytes() == two.read_bytes()


@pytest.fixture
def cluster():
    distributed, dask = pytest.importorskip("distributed"), pytest.importorskip("dask")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
    }

    @contextmanager
    def started(**more):
        with (
            dask.config.set({"distributed.scheduler.allowed-failures": 0}),  # to be quick
            distributed.LocalCluster(threads_per_worker=1, **options, **more) as cluster,
            distributed.Client(cluster) as client,
            joblib.parallel_config(backend="dask"),
        ):
            yield client

    return started


def test_a_cluster_needs_none_of_the_files(run, write, small, cluster, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "unused")  # so that the agent's change is undone
    text = small.replace("[[figures]]", '[[agents]]\nagent = "mine.py"\n[[figures]]')
    text = text.replace("[score]\nhorizon = 50", "").replace("2000", "300")
    late = "from lib import late; import far; return late.ACTION + far.ACTION"
    top = "import sys\nsys.path.insert(0, __file__.replace('mine.py', 'elsewhere'))"
    (tmp_path / "lib").mkdir(), (tmp_path / "elsewhere").mkdir()
    files = [write("ACTION = 1", name) for name in ("lib/late.py", "elsewhere/far.py")]
    files.append(write(top + OWN_AGENT.replace("TROUBLE", late), "mine.py"))
    here = run(text, "here")
    with cluster(n_workers=2) as client:
        there = run(text, "there", None, progress=lambda *_: [f.unlink(True) for f in files])
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) > 0
    assert not there.results.failures
    assert rows(there, "results.csv") == rows(here, "results.csv")


def test_a_run_that_kills_its_cluster_worker_is_listed_and_the_rest_go_on(run, write, cluster):
    write(OWN_AGENT.replace("TROUBLE", "1 / 0"), "mine.py")
    doomed = run(WITH_OWN_AGENT, "here", runs=3).results.failures.keys()
    write(OWN_AGENT.replace("TROUBLE", "os._exit(1)"), "mine.py")
    with cluster(n_workers=1):
        report = run(WITH_OWN_AGENT, jobs=None, runs=3)
    assert 0 < len(doomed) < 3
    assert report.results.failures.keys() == doomed
    assert sum("died" in row["error"] for row in rows(report, "runs.csv")) == len(doomed)


def test_a_cluster_with_no_workers_left_ends_the_wait(run, small, cluster, monkeypatch):
    monkeypatch.setattr("fogwalk.experiment.execute.cluster._RESTART_SECONDS", 0)
    with (
        cluster(n_workers=0),
        joblib.parallel_config(backend="dask", wait_for_workers_timeout=0.01),
        pytest.raises(FogwalkError, match="no workers left"),
    ):
        run(small, jobs=None)


def test_an_interrupted_experiment_resumes(run, small):
    def interrupt(stage, done, total):
        if (stage, done) == ("Runs", 5):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(small, progress=interrupt)
    resumed = run(small)
    assert resumed.resumed == 5
    assert rows(resumed, "results.csv") == rows(run(small, "straight"), "results.csv")


def test_only_runs_that_a_change_cannot_affect_are_reused(run, small):
    run(small)
    assert run(small.replace('"OnPS"', '"Renamed"'), runs=6).resumed == 8
    assert run(small.replace("alpha = 0.1", "alpha = 0.2")).resumed == 4
    assert run(small.replace("horizon = 50", "horizon = 51")).resumed == 0
    assert run(small.replace('"grid-4x3"', '"grid-4x3"\nstep_limit = 50')).resumed == 0


def test_an_edited_agent_runs_again(run, write):
    write(OWN_AGENT.replace("TROUBLE", "pass"), "mine.py")
    assert {row["goals"] for row in rows(run(WITH_OWN_AGENT), "runs.csv")} == {"10"}
    write(OWN_AGENT.replace("TROUBLE", "pass").replace(": 1}", ": 3}"), "mine.py")
    assert {row["goals"] for row in rows(run(WITH_OWN_AGENT), "runs.csv")} == {"0"}


@pytest.mark.parametrize(
    ("trouble", "jobs", "words"), [("1 / 0", 1, "ZeroDivisionError"), ("os._exit(1)", 2, "died")]
)
def test_a_failing_run_does_not_lose_the_rest(run, write, trouble, jobs, words):
    write(OWN_AGENT.replace("TROUBLE", trouble), "mine.py")
    report = run(WITH_OWN_AGENT, jobs=jobs, runs=3)
    failed = [row for row in rows(report, "runs.csv") if row["error"]]
    assert 0 < len(failed) < 3
    assert all(words in row["error"] for row in failed)
    assert [words in error for error in report.failures] == [True] * len(failed)
    assert len(rows(report, "results.csv")) == 3 - len(failed)
    assert f"{len(failed)} of 3 runs failed" in report.page.read_text(encoding="utf-8")


def test_other_peoples_files_are_not_replaced(run, write, small, tmp_path):
    write("mine", "results.csv")
    with pytest.raises(FogwalkError, match="not written by this experiment"):
        run(small, ".")
    assert (tmp_path / "results.csv").read_text() == "mine"
    run(small)
    result = CliRunner().invoke(
        app, ["experiment", str(write(small, "b.toml")), "--out", str(tmp_path / "out")]
    )
    assert "holds the results of the experiment 'trial'" in str(result.exception)


def test_a_figure_taken_out_of_the_file_leaves_the_folder(run, small):
    run(small)
    folder = run(small.replace('name = "table"', 'name = "other"')).folder
    assert sorted(path.stem for path in folder.glob("*.csv")) == ["other", "results", "runs"]


def test_the_reports_command_opens_exactly_that_run(run, write, tmp_path):
    report = run(TRANSFER)
    page = report.page.read_text(encoding="utf-8")
    command = shlex.split(html.unescape(re.search(r"worst</td>.*?<code>(.*?)</code>", page)[1]))
    worst = max(rows(report, "runs.csv"), key=lambda row: int(row["total_steps"]))
    save = ["--save", str(tmp_path / "worst.fogwalk")]
    assert CliRunner().invoke(app, [*command[1:], *save]).exit_code == 0
    opened = Run.load(save[1])
    assert (opened.seed, opened.steps) == (int(worst["seed"]), int(worst["total_steps"]))
    assert opened.first_goal_step == int(worst["first_goal_steps"])

    write(TRANSFER.replace("shuffled", "reversed"))
    assert "have changed since" in str(CliRunner().invoke(app, [*command[1:], *save]).exception)


def test_the_controls():
    learned = Handover("meat", {"fish": 0.2, "meat": 0.6, "rice": 0.1, "noise": 0.0})
    assert learned.controlled("learned", 0) == learned
    assert list(learned.controlled("goal-only", 0).importance.values()) == [0, 0.6, 0, 0]
    assert list(learned.controlled("reversed", 0).importance.values()) == [0.1, 0, 0.2, 0.6]
    shuffles = np.array(
        [[*learned.controlled("shuffled", s).importance.values()] for s in range(40)]
    )
    assert (shuffles[:, 1] == 0.6).all()
    assert len(np.unique(shuffles, axis=0)) == 6


def test_yardsticks_that_are_too_much_work_do_not_stop_the_runs(run, monkeypatch):
    monkeypatch.setattr("fogwalk.analysis.policy_evaluation._MOST_WORK", 1e5)
    rows = "\\n".join(["S" + "." * 63] + ["." * 64] * 62 + ["." * 63 + "G"])
    report = run(f"""
        runs = 1
        steps = 10
        tasks = [{{ map = "{rows}" }}]
        agents = [{{ agent = "q-learning" }}]
        figures = [{{ name = "table", kind = "table" }}]
    """)
    assert report.results.measured.all()
    assert "Some are missing" in report.page.read_text(encoding="utf-8")
