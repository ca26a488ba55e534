"""Claims with no true effect are decided no more often than a 95% interval allows."""

import numpy as np
import pytest
from scipy import stats

from fogwalk.analysis.baselines import yardsticks
from fogwalk.analysis.metrics import CURVE_MEASURES
from fogwalk.experiment.execute.job import Finished, Job
from fogwalk.experiment.plan.runs import world_of
from fogwalk.experiment.stats.intervals import careful_mean
from fogwalk.experiment.stats.results import Results
from fogwalk.experiment.stats.verdicts import judge_claims

FILE = """
points = 1
agents = [{ name = "A", agent = "random" }, { name = "B", agent = "random" }]
"""
NULL_CLAIMS = "".join(
    f'[[claims]]\ntext = "{measure} {rival}"\nmeasure = "{measure}"\nexpect = ["A < {rival}"]\n'
    for measure in CURVE_MEASURES
    for rival in ("uniform policy", "B")
)


def decided_shares(plan, repeats, pool):
    """How often each claim is decided, when each experiment draws its runs from `pool` real ones.

    The random agent is the uniform policy, and B is A with other luck.
    """
    (task,), arms = plan.tasks, list(plan.arms.values())
    rows = [Job(arms[:1], seed)()[0].outcome for seed in range(pool)]
    world, rng = world_of(task.world), np.random.default_rng(0)
    levels = {
        (0, each != "training", 0): yardsticks(world, task.horizon(each))
        for each in task.schedule.policies
    }
    decided = np.zeros(len(plan.claims))
    for _ in range(repeats):
        results = Results(plan)
        results.yardsticks = levels
        for arm in arms:
            for seed, pick in zip(plan.seeds, rng.choice(pool, len(plan.seeds)), strict=True):
                results.add(Finished(arm.index, seed, rows[pick]))
        decided += [claim.verdict != "undecided" for claim in judge_claims(results)]
    return {claim.spec.text: n / repeats for claim, n in zip(plan.claims, decided, strict=True)}


@pytest.mark.parametrize(
    ("length", "task", "runs"),
    [
        ("steps = 120", 'map = "S....G", step_limit = 50', 40),  # about one episode to a stretch
        ("episodes = 8", 'map = "S....G", step_limit = 50', 40),
        ("episodes = 20", 'map = "S.G", step_limit = 50', 3),  # it nearly always wins
        ("episodes = 20", 'map = "S.......G", step_limit = 25', 5),  # and here hardly ever
    ],
)
def test_null_claims_are_rarely_decided(plan, length, task, runs):
    text = f"{length}\ntasks = [{{ {task} }}]{FILE}{NULL_CLAIMS}"
    shares = decided_shares(plan(text, runs=runs), repeats=100, pool=800)
    assert max(shares.values()) <= stats.binom.ppf(0.999, 100, 0.05) / 100, shares
    assert np.mean(list(shares.values())) < 0.06, shares


@pytest.mark.parametrize(
    ("draw", "truth", "runs"), [("normal", 0, 3), ("normal", 0, 30), ("exponential", 1, 10)]
)
def test_an_interval_misses_about_one_time_in_twenty(draw, truth, runs):
    samples = getattr(np.random.default_rng(0), draw)(size=(3000, runs))
    missed = [not each.low < truth < each.high for each in map(careful_mean, samples)]
    assert 0.025 < np.mean(missed) < 0.065


def test_lucky_wins_do_not_make_a_share_of_tasks(plan):
    tasks = 'episodes = 1\ntasks = [{ world = "store-a", goals = "all" }]'
    claim = 'text = "t"\nmeasure = "total_steps"\nexpect = ["A < B"]\nshare_of_tasks = 0.1'
    planned, rng = plan(f"{tasks}{FILE}[[claims]]\n{claim}", runs=8), np.random.default_rng(0)
    verdicts = []
    for _ in range(30):
        results = Results(planned)
        for arm in planned.arms.values():
            for seed in planned.seeds:
                results.add(Finished(arm.index, seed, np.full(arm.width, rng.normal(100, 5))))
        verdicts.append(judge_claims(results)[0].verdict)
    assert verdicts.count("undecided") >= 28
