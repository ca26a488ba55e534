"""The experiment that repeats a comparison has the very runs that are on show."""

import pytest

import fogwalk as fw
from fogwalk.experiment.plan.expand import plan_experiment
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.learning import Handover
from fogwalk.learning.starter import starter_agent
from fogwalk.window.experiments.background_run import BackgroundRun
from fogwalk.window.experiments.repeat import write_experiment
from fogwalk.world.settings import with_settings
from tests.runs import shop_run, world_from


def written(*runs):
    return write_experiment([run.spec for run in runs], ["Ours", "Ours"], "value", runs)


@pytest.mark.parametrize(
    "world",
    [
        lambda: with_settings(fw.load_world("maze"), {"slip": 0.3, "step_reward": -0.5}),
        lambda: fw.load_world("four-rooms", start=(2, 2), goal=(3, 1), step_limit=33),
        lambda: with_settings(fw.load_world("tiger"), {"discount": 0.5}),
        lambda: fw.load_world("store-a", goal="fish"),
        lambda: world_from("S..\n.#G"),
    ],
)
def test_its_seed_gives_the_same_runs(world):
    world = world()
    runs = [
        fw.Run(world, "q-learning", 7, {"alpha": 0.25}).copy(interpreted=True),
        fw.Run(world, "sarsa", 7, {"traces": "replacing"}, memory=1).copy(interpreted=True),
    ]
    plan = plan_experiment(ExperimentFile(written(*runs)))
    assert len(plan.seeds) == 30
    for run, arm in zip(runs, plan.arms.values(), strict=True):
        again = arm.start(7).copy(interpreted=True)
        run.advance(steps=300), again.advance(steps=300)
        assert again.digest() == run.digest()


def test_a_file_that_was_edited_is_kept():
    runs = shop_run("q-learning"), shop_run("sarsa")
    path = written(*runs)
    assert written(*runs) == path
    path.write_text("# mine")
    assert written(*runs) != path and path.read_text() == "# mine"


def test_what_other_seeds_would_not_have_is_refused():
    (trained := shop_run("q-learning")).advance(steps=50)
    with pytest.raises(fw.FogwalkError, match="tables of an earlier run"):
        written(trained, fw.Run(trained.world, "q-learning", tables_from=trained))
    taught = fw.Run(trained.world, "symbol-transfer", transfer_from=Handover("meat", {"fish": 1}))
    with pytest.raises(fw.FogwalkError, match="source run"):
        written(trained, taught)


def test_one_click_starts_it_with_an_agent_that_is_already_running(open_app, write, monkeypatch):
    started = []
    monkeypatch.setattr(BackgroundRun, "start", lambda self: started.append(self.results.plan))
    window = open_app("cliff", size=(1280, 1000))
    mine = fw.Run("cliff", write("mine.py", starter_agent("mine"))).copy(interpreted=True)
    window.session.replace(lambda runs: [*runs, mine])
    window.wait_for(lambda: "Repeat over 30 seeds" in window.items)
    window.click("Repeat over 30 seeds")
    window.wait_for(lambda: started)
    assert window.bench.mode == "Experiments"
    assert [arm.variant.agent.name for arm in started[0].arms.values()] == ["q-learning", "mine"]
