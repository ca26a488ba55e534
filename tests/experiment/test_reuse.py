"""A finished run is reused only if all that went into it is known to be unchanged."""

import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from fogwalk import FogwalkError, Run, run_experiment
from fogwalk.experiment.execute.pool import Workers
from fogwalk.experiment.plan.expand import plan_experiment
from fogwalk.experiment.runner import carry_out
from fogwalk.experiment.stats.results import Results
from fogwalk.learning import find_agent
from fogwalk.learning.starter import starter_agent

# It always takes the action that SETUP or ACT names: 1 reaches the goal in three steps, 3 never.
AGENT = """
import functools, os, sys, types
from pathlib import Path
import numpy as np
from fogwalk.learning import Agent
HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "common"))
{top}
class Mine(Agent):
    def setup(self, task):
        self.plain = {{}}  # not worth compiling
        action = 0
        {setup}
        self.action = action

    def act(self, seen, rng):
        action = self.action
        {act}
        return action
"""
EXPERIMENT = """
runs = 2
steps = 30
points = 1
tasks = [{ map = "S..G" }]
agents = [{ agent = "agents/mine.py" }]
figures = [{ name = "table", kind = "table" }]
"""
READ = "int((HERE / 'action.txt').read_text())"
WATCHED = {
    "a file at import": {"top": f"C = types.SimpleNamespace(a={READ})", "setup": "action = C.a"},
    "a file in setup": {"setup": f"action = {READ}"},
    "a file in act": {"act": f"action = {READ}"},
    "a file read once": {"top": f"f = functools.cache(lambda: {READ})", "setup": "action = f()"},
    "a file through numpy": {"setup": "action = int(np.loadtxt(HERE / 'action.txt'))"},
    "a variable at import": {"top": "A = {os.environ['ACTION']}", "setup": "action = int(*A)"},
    "a variable in setup": {"setup": "action = int(os.getenv('ACTION'))"},
    "a module elsewhere": {"top": "import far", "setup": "action = far.ACTION"},
    "its import in setup": {"setup": "from far import ACTION as action"},
    "its own import": {"top": "import pack.outer", "setup": "action = pack.outer.get()"},
    "a neighbour in act": {"act": "from near import ACTION as action"},
}
DOUBTFUL = {
    "a listing": {"setup": "action = int(*os.listdir(HERE / 'flags'))"},
    "a test for a file": {"setup": "action = 1 if (HERE / 'flags/1').exists() else 3"},
    "a computed import": {
        "top": "import importlib",
        "setup": "action = importlib.import_module('far').ACTION",
    },
    "another program": {"setup": "action = int(os.popen('echo $ACTION').read())"},
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    class Project:
        folder = tmp_path / "project"

        def write(self, name, text):
            (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            return path

        def create(self, top="", setup="", act=""):
            self.write("trial.toml", EXPERIMENT)
            self.write("common/pack/__init__.py", "")
            self.write("common/pack/outer.py", "def get():\n from . import inner\n return inner.A")
            self.choose(1)
            return self.write("agents/mine.py", AGENT.format(top=top, setup=setup, act=act))

        def choose(self, action):
            monkeypatch.setenv("ACTION", str(action))
            shutil.rmtree(self.folder / "agents/flags", ignore_errors=True)
            self.write(f"agents/flags/{action}", "")
            self.write("agents/action.txt", str(action))
            self.write("common/pack/inner.py", f"A = {action}")
            for name in ("agents/near.py", "common/far.py"):
                self.write(name, f"ACTION = {action}")

        def run(self, out="out", jobs=1, **options):
            path = self.folder / "trial.toml"
            return run_experiment(path, self.folder / out, jobs=jobs, **options)

        def outcome(self, **options):
            """The goals in each run, and how many runs were reused."""
            report = self.run(**options)
            assert not report.results.failures
            (arm,) = report.results.plan.arms.values()
            return report.results.final(arm, "goals").tolist(), report.resumed

    return Project()


@pytest.mark.parametrize("way", WATCHED)
def test_runs_and_loaded_agents_are_reused_until_an_input_changes(project, way):
    def goals_here():
        run = Run(project.write("w.txt", "S..G"), path).copy(interpreted=True)
        run.advance(steps=30)
        return run.goals

    first = find_agent(path := project.create(**WATCHED[way]))
    assert (goals_here(), first.is_stale(), find_agent(path)) == (10, False, first)
    assert project.outcome() == ([10, 10], 0)
    assert project.outcome() == ([10, 10], 2)
    project.choose(3)
    assert (first.is_stale(), goals_here()) == (True, 0)
    assert project.outcome() == ([0, 0], 0)


@pytest.mark.parametrize("way", DOUBTFUL)
def test_what_cannot_be_watched_is_run_again(project, way):
    if way == "another program" and sys.platform == "win32":
        pytest.skip("needs a POSIX shell")
    project.create(**DOUBTFUL[way])
    assert "will not be reused" in project.run().notices[0]
    assert project.outcome() == ([10, 10], 0)
    project.choose(3)
    assert project.outcome() == ([0, 0], 0)


def test_workers_that_linger_keep_nothing(project):
    project.create(**WATCHED["a variable at import"])
    assert project.outcome(jobs=2) == ([10, 10], 0)
    project.choose(3)
    assert project.outcome(jobs=2) == ([0, 0], 0)
    assert project.outcome() == ([0, 0], 2)


def test_the_starter_agent_has_no_inputs_and_raises_no_doubt(project):
    inputs = find_agent(project.write("mine.py", starter_agent("mine"))).folder.inputs
    assert (inputs.files, inputs.variables, inputs.doubt) == ({}, {}, None)


def test_other_software_reuses_nothing(project, monkeypatch):
    project.create(setup="action = 1")
    project.run()
    monkeypatch.setattr("fogwalk.experiment.execute.provenance.SOFTWARE", "upgraded")
    assert project.outcome() == ([10, 10], 0)


def test_a_copied_project_reads_its_own_data(project, tmp_path):
    project.create(**WATCHED["a file in setup"])
    project.run()
    project.folder = shutil.copytree(project.folder, tmp_path / "copy")
    project.choose(3)
    assert project.outcome() == ([0, 0], 0)


def test_runs_on_different_data_are_never_reported_together(project):
    def edit(stage, done, total):
        if (stage, done) == ("Runs", 1):
            project.choose(3)

    project.create(**WATCHED["a file in act"])
    with pytest.raises(FogwalkError, match=r"action\.txt was not the same for all runs"):
        project.run(progress=edit)
    assert project.outcome() == ([0, 0], 1)


def test_a_plan_that_was_left_open_runs_nothing_stale(project):
    def carry_on():
        return carry_out(results, project.folder / "out", Workers(1), lambda *_: None)

    project.create(**WATCHED["a file in act"])
    results = Results(plan_experiment(project.folder / "trial.toml"))
    carry_on()
    project.choose(3)
    assert carry_on().resumed == 0
    project.create(setup="action = 1")
    with pytest.raises(FogwalkError, match="Open the experiment again"):
        carry_on()


def contents(folder):
    return {p.name: p.read_bytes() for p in folder.iterdir() if p.suffix in (".csv", ".html")}


def test_a_namesake_never_deletes_the_first_experiments_results(project, tmp_path):
    project.create(setup="action = 1")
    out = project.run(tmp_path / "out").folder
    first = contents(out)
    other = EXPERIMENT.replace("agents/mine.py", "random").replace('name = "table"', 'name = "t"')
    namesake = project.write("other/trial.toml", other)
    with pytest.raises(FogwalkError, match="holds the results of"):
        run_experiment(namesake, out, jobs=1)
    assert contents(out) == first
    (project.folder / "trial.toml").unlink()  # now there is no telling it from a move
    assert "Moved to" in run_experiment(namesake, out, jobs=1).notices[0]
    assert contents(out / "kept") == first


@pytest.mark.parametrize("results_move_too", [True, False])
def test_a_moved_and_edited_experiment_resumes(project, tmp_path, results_move_too):
    out = "out" if results_move_too else tmp_path / "out"
    project.create(setup="action = 1")
    project.run(out)
    project.folder = project.folder.rename(tmp_path / "moved")
    project.write("trial.toml", EXPERIMENT.replace("runs = 2", "runs = 3"))
    report = project.run(out)
    assert report.resumed == 2
    assert not (results_move_too and report.notices)


def test_a_retouched_file_stays_while_it_is_right_and_is_then_set_aside(project):
    project.create(**WATCHED["a file in setup"])
    table = project.run().folder / "runs.csv"
    table.write_text("retouched")
    assert (project.run().notices, table.read_text()) == ([], "retouched")
    project.choose(3)
    assert project.run().notices[0].endswith(": runs.csv")
    assert (table.parent / "kept/runs.csv").read_text() == "retouched" != table.read_text()

    project.write("out/table.csv", "retouched")
    project.write("trial.toml", EXPERIMENT.replace('name = "table"', 'name = "other"'))
    project.run()
    assert (table.parent / "kept-2/table.csv").read_text() == "retouched"


def test_force_takes_a_folder_over(project):
    project.create(setup="action = 1")
    theirs = project.write("out/runs.csv", "theirs")
    project.run(force=True)
    assert "seed" in theirs.read_text("utf-8")


def test_a_folder_of_the_first_release_still_works(project):
    project.create(setup="action = 1")
    out = project.write("out/table.csv", "perhaps retouched").parent
    with closing(sqlite3.connect(out / "finished-runs.sqlite")) as database:
        database.executescript("""
            CREATE TABLE runs (key TEXT, seed INTEGER, row BLOB, PRIMARY KEY (key, seed));
            CREATE TABLE experiment (name TEXT PRIMARY KEY);
            CREATE TABLE written (file TEXT PRIMARY KEY);
            INSERT INTO experiment VALUES ('trial');
            INSERT INTO written VALUES ('table.csv');
        """)
    assert [project.outcome(), project.outcome()] == [([10, 10], 0), ([10, 10], 2)]
    assert contents(out / "kept") == {"table.csv": b"perhaps retouched"}


@pytest.mark.parametrize("way", [way for way in WATCHED if way != "a file in act"])
def test_an_id_never_opens_a_run_on_other_data(project, way):
    project.create(**WATCHED[way])
    path = project.folder / "trial.toml"
    (arm,) = plan_experiment(path).arms.values()
    run = plan_experiment(path).find_run(run_id := arm.run_id(1))[0].replay(1)
    assert run.goals == 10
    assert not any("same run" in notice for notice in run.notices)
    project.choose(3)
    with pytest.raises(FogwalkError, match="has no run"):
        plan_experiment(path).find_run(run_id)
    project.choose(1)
    assert plan_experiment(path).find_run(run_id)[1] == 1


def test_an_id_covers_the_data_of_every_task_and_of_the_source(project):
    agent = project.create(setup="(HERE / f'{task.step_limit}.txt').read_text()")
    more = "    takes_importance = True\n    def importances(self): return {}\n"
    project.write("agents/mine.py", agent.read_text() + more)
    project.write("agents/teacher.py", agent.read_text().replace(".txt", ".csv") + more)
    path = project.write(
        "trial.toml",
        """steps = 30
        source = { agent = "agents/teacher.py" }
        agents = [{ agent = "agents/mine.py", transfer = "learned" }]
        tasks = [
            { name = "a", world = "store-a", source_world = "store-b", step_limit = 500 },
            { name = "b", world = "store-a", source_world = "store-b", step_limit = 600 },
        ]""",
    )
    ids = set()
    for name in ("500.txt", "600.txt", "500.csv", "600.csv"):
        project.write(f"agents/{name}", "data")
        ids.add(tuple(arm.run_id(0) for arm in plan_experiment(path).arms.values()))
    assert len(ids) == 4


def test_an_open_plan_refuses_to_replay_on_other_data(project):
    project.create(**WATCHED["a file in setup"])
    plan = plan_experiment(project.folder / "trial.toml")
    (arm,) = plan.arms.values()
    project.choose(3)
    with pytest.raises(FogwalkError, match=r"action\.txt has changed"):
        arm.replay(0)
    with pytest.raises(FogwalkError, match="Open the experiment again"):
        carry_out(Results(plan), project.folder / "out", Workers(1), lambda *_: None)


@pytest.mark.parametrize("code", [WATCHED["a file in act"], DOUBTFUL["a listing"]])
def test_a_replay_names_what_its_id_cannot_check(project, code):
    project.create(**code)
    (arm,) = plan_experiment(project.folder / "trial.toml").arms.values()
    assert "not the same run" in arm.replay(0).notices[-1]
