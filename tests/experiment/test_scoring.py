"""Experiments score what an agent does, and say how."""

import csv

import pytest
from pytest import approx

from fogwalk import FogwalkError, evaluate
from fogwalk.experiment.plan.runs import world_of

FORK = """
actions = ["left", "right"]
start = ["told_left", "told_right"]
step_limit = 10
[states]
told_left = { seen_as = "go left", on = { "*" = "fork_left" } }
told_right = { seen_as = "go right", on = { "*" = "fork_right" } }
fork_left = { seen_as = "fork", on = { left = "home", right = "lost" } }
fork_right = { seen_as = "fork", on = { left = "lost", right = "home" } }
home = { goal = true, reward = 1 }
lost = { ends = true }
"""
# It has no policy(), and no table could say what it does.
LISTENER = """
from fogwalk.learning import Agent

class Listener(Agent):
    def setup(self, task):
        self.told = 0

    def begin(self, seen):
        self.told = seen.obs

    def act(self, seen, rng):
        return self.told
"""
FILE = """
runs = 3
steps = 40
points = 1
measure = "goal_rate"
score = { trials = 41 }
tasks = [{ world = "fork.toml" }]
agents = [{ name = "Listener", agent = "listener.py" }, { name = "Dice", agent = "random" }]
figures = [{ name = "table", kind = "table", policies = ["stochastic", "greedy"] }]
claims = [{ text = "Memory helps", expect = ["Listener > 0.9 > best memoryless"] }]
"""


@pytest.fixture(autouse=True)
def files(write):
    write(FORK, "fork.toml")
    write(LISTENER, "listener.py")


def test_an_agent_with_memory_is_played_and_the_report_says_so(run):
    report = run(FILE)
    assert report.claims[0].verdict == "holds"
    assert "Listener: 41 trials" in report.claims[0].basis
    with (report.folder / "table.csv").open(encoding="utf-8-sig") as file:
        found = [(row["mean"], row["scoring"]) for row in csv.DictReader(file)]
    assert found[:3] == [("1.0", "41 trials"), ("0.5", "exact"), ("", "not scored")]
    assert "Listener <small>41 trials" in report.page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("right", "wrong"), [('["Listener', '["greedy Listener'), ("41", '41, policies = ["greedy"]')]
)
def test_a_greedy_policy_that_does_not_exist_is_refused(plan, right, wrong):
    with pytest.raises(FogwalkError, match=r"trial.toml:\d+.*no greedy policy"):
        plan(FILE.replace(right, wrong, 1))


def test_a_ratio_from_few_trials_is_not_biased(run):
    report = run("""
    runs = 400
    steps = 1
    points = 1
    score = { method = "trials", trials = 10, policies = ["stochastic"] }
    tasks = [{ map = "S.G" }]
    agents = [{ agent = "random" }]
    figures = [{ name = "table", kind = "table" }]
    """)
    (arm,) = report.results.plan.arms.values()
    truth = evaluate(world_of(arm.task.world), None, 1000).reward_per_step
    # The plain ratio is about 5% too high.
    assert report.results.curves(arm, "reward_per_step", "stochastic").mean() == approx(
        truth, rel=0.035
    )
