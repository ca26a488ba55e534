import numpy as np
import pytest
from pytest import approx
from scipy import stats

from fogwalk.experiment.execute.job import Finished
from fogwalk.experiment.stats import intervals
from fogwalk.experiment.stats.results import Results
from fogwalk.experiment.stats.verdicts import judge_claims

FILE = """
runs = 20
episodes = 1
measure = "total_steps"
tasks = [{ world = "store-a", goals = ["meat", "fish", "rice", "tofu"] }]
agents = [{ name = "A", agent = "random" }, { name = "B", agent = "random" }]
[[claims]]
text = "claim"
"""


@pytest.fixture
def judge(plan):
    """Judge a claim on invented results, given by goal for A; B always scores about 100."""

    def judge(claim, a, runs=None):
        results, rng = Results(plan(FILE + claim, runs=runs)), np.random.default_rng(0)
        for arm in results.plan.arms.values():
            level = np.broadcast_to(a, 4)[arm.index // 2] if arm.variant.name == "A" else 100
            for seed in results.plan.seeds:
                results.add(Finished(arm.index, seed, np.full(arm.width, rng.normal(level, 5))))
        return judge_claims(results)[0]

    return judge


@pytest.mark.parametrize(
    ("expect", "a", "verdict"),
    [
        ("A > B", 110, "holds"),
        ("A > B", 100, "undecided"),
        ("A > B", 90, "does not hold"),
        ("A < B < 120", 90, "holds"),
        ("A < B < 95", 90, "does not hold"),
        ("A ~ B", 104, "holds"),
        ("A ~ B", 110, "undecided"),
        ("A ~ B", 80, "does not hold"),
        ("A > 3 * B", 320, "holds"),
        ("A > 3 * B", 280, "does not hold"),
        ("2 * A < B", 45, "holds"),
    ],
)
def test_verdicts_follow_the_data(judge, expect, a, verdict):
    assert judge(f'expect = ["{expect}"]', a).verdict == verdict


def test_a_ratio_claim_reports_the_ratio(judge):
    (finding,) = judge('expect = ["A > 3 * B"]', 320).findings
    assert finding.kind == "ratio"
    assert finding.effect.low < 3.2 < finding.effect.high


def test_one_run_decides_nothing(judge):
    assert judge('expect = ["A > B"]', 500, runs=1).verdict == "undecided"


@pytest.mark.parametrize(
    ("a", "verdict"),
    [
        ([80, 80, 80, 120], "holds"),
        ([80, 80, 120, 120], "does not hold"),
        ([80, 80, 100, 120], "undecided"),
    ],
)
def test_a_share_of_tasks(judge, a, verdict):
    assert judge('expect = ["A < B"]\nshare_of_tasks = 0.75', a).verdict == verdict


@pytest.mark.parametrize(
    ("a", "verdict"), [(80, "holds"), (120, "does not hold"), (np.nan, "undecided")]
)
def test_a_share_of_runs(judge, a, verdict):
    assert judge('expect = ["A < B"]\ngoals = ["meat"]\nshare_of_runs = 0.5', a).verdict == verdict


def test_intervals_agree_with_scipy():
    samples = np.array([1.0, 4, 2, np.nan, 8])
    mean = intervals.mean_of(samples)
    expected = stats.ttest_1samp(samples, 0, nan_policy="omit").confidence_interval()
    assert (mean.low, mean.high) == approx(tuple(expected))
    share = intervals.share_of(3, 20)
    assert (share.low, share.high) == approx(tuple(stats.binomtest(3, 20).proportion_ci()))


def test_a_ratios_interval_covers_the_truth_95_times_in_100():
    rng = np.random.default_rng(0)
    ratios = [
        intervals.careful_mean(intervals.ratio_samples(*rng.normal([30, 10], [6, 2], (30, 2)).T))
        for _ in range(1000)
    ]
    assert np.mean([ratio.low < 3 < ratio.high for ratio in ratios]) == approx(0.95, abs=0.02)


def test_a_rounding_error_is_not_a_difference(plan):
    claims = (
        'expect = ["A > B"]\n[[claims]]\ntext = "most"\nexpect = ["A > B"]\nshare_of_tasks = 0.5'
    )
    results = Results(plan(FILE + claims))
    for arm in results.plan.arms.values():
        level = 0.1 + 0.2 if arm.variant.name == "A" else 0.3
        for seed in results.plan.seeds:
            results.add(Finished(arm.index, seed, np.full(arm.width, level)))
    assert [claim.verdict for claim in judge_claims(results)] == ["does not hold"] * 2
