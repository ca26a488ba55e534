"""However a run is started, the same description gives the same run."""

import json
import zipfile
from dataclasses import replace

import pytest

import fogwalk as fw
from fogwalk.cli.options import RunOptions
from fogwalk.engine import RunSpec
from fogwalk.experiment.plan.expand import plan_experiment
from fogwalk.experiment.plan.model import Shared
from fogwalk.learning import Handover, find_agent
from fogwalk.window.session.restart import spec_of, taught_in
from fogwalk.window.session.run_view import RunView

COLLECTOR = """
import numpy as np
from fogwalk.learning import Agent

class Collector(Agent):
    gives_handover = takes_handover = "goals tried"

    def setup(self, task):
        self.goals = task.handover.data["goals"] if task.handover else []
        self.goals.append(task.goal)

    def act(self, seen, rng):
        return 0

    def hand_over(self):
        return {"goals": self.goals, "worth": np.array([1.5, np.inf])}
"""
TRANSFER = """
episodes = {episodes}
source = {{ agent = "{giver}" }}
tasks = [{{ world = "store-b", source_world = "store-a" }}]
agents = [{{ agent = "{taker}", transfer = "{control}" }}]
"""


def arm_of(folder, giver, taker, control="learned", episodes=1):
    (path := folder / "trial.toml").write_text(TRANSFER.format(**locals()))
    (arm,) = plan_experiment(path).arms.values()
    return arm


@pytest.fixture
def collector(tmp_path):
    (path := tmp_path / "collector.py").write_text(COLLECTOR)
    return path


def test_tables_come_with_their_parameters_under_any_that_are_given(tmp_path):
    old = fw.Run("cliff", "q-learning", params={"alpha": 0.25})
    old.advance(steps=50)
    old.set_params(epsilon=0.3)
    old.save(save := tmp_path / "old.fogwalk")
    given = {"settings": ["initial=2"], "tables_from": save}
    runs = [
        fw.Run("cliff", "q-learning", params={"initial": 2}, tables_from=old),
        fw.Run("cliff", "q-learning", params={"initial": 2}, tables_from=save),
        RunOptions("cliff", **given).run(),
        RunOptions("cliff", agent="q-learning", **given).run(),
        fw.Run.from_spec(
            replace(spec := spec_of(RunView.of(old, 0)), params={**spec.params, "initial": 2}), old
        ),
    ]
    for run in runs:
        assert run.params == old.params | {"alpha": 0.25, "epsilon": 0.3, "initial": 2}
    assert len({run.digest() for run in runs}) == 1
    assert fw.Run("cliff", old.agent, 0, {"alpha": 1}, tables_from=old).params["alpha"] == 1


def test_every_way_to_transfer_learns_the_same_source_run(tmp_path):
    source = fw.Run("store-a", "symbol-importance", seed=1_000_007)
    source.advance(episodes=2000)
    source.save(save := tmp_path / "source.fogwalk")
    target = RunSpec(fw.load_world("store-b"), find_agent("symbol-transfer"), seed=7)
    runs = [
        fw.Run("store-b", "symbol-transfer", seed=7, transfer_from=source),
        RunOptions("store-b", seed=7, transfer_from=save).run(),
        arm_of(tmp_path, "symbol-importance", "symbol-transfer", episodes=2000).start(7),
        fw.Run.from_spec(taught_in(fw.load_world("store-a"), target)),
    ]
    assert len({run.digest() for run in runs}) == 1


def test_a_handover_follows_a_run_only_to_where_it_has_a_meaning():
    fish = Handover("meat", {"fish": 0.5})
    old = fw.Run("store-a", "symbol-transfer", transfer_from=fish)
    for goal, kept in (("meat", fish), ("fish", None)):
        world = fw.load_world("store-b", goal=goal)
        assert old.spec.in_world(world).handover == kept
        assert fw.Run(world, old.agent, tables_from=old).spec.handover == kept
    assert old.spec.with_agent(find_agent("symbol-planner")).handover == fish
    assert old.spec.with_agent(find_agent("sarsa")).handover is None


def test_a_description_is_checked_whenever_it_is_changed():
    spec = RunSpec(fw.load_world("cliff"), find_agent("q-learning"), 2**62)
    assert spec.as_source().seed == 1_000_000
    for change in ({"seed": 2**62 + 1}, {"seed": 0.5}, {"params": {"alpha": 7}}):
        with pytest.raises(fw.FogwalkError, match=r"seed|alpha"):
            replace(spec, **change)


def test_importances_are_saved_as_format_1_has_them(tmp_path):
    run = fw.Run("store-a", "symbol-transfer", transfer_from=Handover("meat", {"fish": 0.5}))
    run.save(save := tmp_path / "run.fogwalk")
    with zipfile.ZipFile(save) as archive:
        manifest = json.loads(archive.read("manifest.json"))
    assert manifest["handover"] == {"goal": "meat", "importance": {"fish": 0.5}}
    assert fw.Run.load(save).spec.handover.importance == {"fish": 0.5}


def test_an_agents_own_payload_grows_from_store_to_store_for_any_goal(collector, tmp_path):
    save = None
    for goal in ("meat", "fish", "produce"):
        run = fw.Run(fw.load_world("store-a", goal=goal), collector, transfer_from=save)
        run.save(save := tmp_path / f"{goal}.fogwalk")
    loaded = fw.Run.load(save, collector)
    assert loaded.spec.handover.data == {"goals": ["meat", "fish"], "worth": [1.5, float("inf")]}
    assert loaded.handover().data["goals"] == ["meat", "fish", "produce"]


def test_an_agents_own_payload_travels_in_an_experiment(collector, tmp_path):
    arm = arm_of(tmp_path, collector.name, collector.name)
    shared = Shared(0)
    for each in (shared, shared, None):  # a run must not change the payload that others share
        assert arm.start(0, each).handover().data["goals"] == ["meat", "meat"]


def test_a_payload_goes_only_to_an_agent_that_takes_its_kind(collector, tmp_path):
    with pytest.raises(fw.FogwalkError, match="symbol-transfer has no use for goals tried"):
        fw.Run("store-b", "symbol-transfer", transfer_from=fw.Run("store-a", collector))
    with pytest.raises(fw.FogwalkError, match="but collector takes goals tried"):
        arm_of(tmp_path, "symbol-importance", collector.name)
    with pytest.raises(fw.FogwalkError, match='no control "shuffled" for goals tried'):
        arm_of(tmp_path, collector.name, collector.name, "shuffled")


def test_a_payload_that_is_not_json_is_the_agents_mistake(collector):
    collector.write_text(COLLECTOR.replace('"goals": self.goals', '"goals": {1, 2}'))
    with pytest.raises(fw.FogwalkError, match=r"collector\.py.*a set cannot be handed over"):
        fw.Run("store-a", collector).handover()


def test_an_agent_may_have_nothing_to_hand_over_yet(collector):
    collector.write_text(COLLECTOR.replace("return {", "return None and {"))
    with pytest.raises(fw.FogwalkError, match=r"nothing to hand over\. Train it for longer"):
        fw.Run("store-a", collector).handover()
