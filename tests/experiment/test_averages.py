"""Medians, interquartile means, and intervals across stores."""

from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from fogwalk.errors import FogwalkError
from fogwalk.experiment.execute.job import Finished
from fogwalk.experiment.plan.statistic import Statistic
from fogwalk.experiment.stats.averaging import Averaging
from fogwalk.experiment.stats.results import Results
from fogwalk.experiment.stats.verdicts import judge_claims, paired_effect
from tests.bench.intervals import TRUTHS, coverage

FILE = """
runs = 10
episodes = 1
measure = "total_steps"
tasks = [{ stores = [1, 2, 3, 4, 5, 6] }]
agents = [{ name = "A", agent = "random" }, { name = "B", agent = "random" }]
figures = [{ name = "table", kind = "table" }]
"""
ASKED = "total_steps", "training"


def in_stores(*stores):
    return [SimpleNamespace(store=store) for store in stores]


def final(samples, *, average="mean", across="seeds", stores=None, pool="mean"):
    tasks = in_stores(*(stores or range(len(samples))))
    band = Averaging(Statistic(average, across), tasks, pool).band(np.atleast_3d(samples))
    return band.mean.item(), band.low.item(), band.high.item()


@pytest.fixture
def invented(plan):
    """Results with these numbers by store and seed, and a claim for each set of keys."""

    def invented(a, b, *claims, top=""):
        text = "".join(f'[[claims]]\ntext = ""\nexpect = ["A > B"]\n{keys}\n' for keys in claims)
        results = Results(plan(f"{top}{FILE}{text}", runs=a.shape[1]))
        for (task, name), arm in results.plan.arms.items():
            for seed, value in enumerate((a if name == "A" else b)[task.store - 1]):
                results.add(Finished(arm.index, seed, np.full(arm.width, value)))
        return results

    return invented


@pytest.mark.parametrize("average", TRUTHS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (1, 7), (3, 6), (4, 5)])
@pytest.mark.parametrize("across", ["seeds", "stores"])
def test_averages_are_scipys_over_all_runs(average, shape, across):
    samples = np.random.default_rng(0).exponential(size=shape)
    found, _, _ = final(samples, average=average, across=across, stores=[1, 1, 2, 3][: shape[0]])
    assert found == approx(TRUTHS[average](samples.ravel()))


def test_a_sum_is_each_seeds_own():
    samples = np.array([[1, 2, 9], [9, 1, 2]])
    assert final(samples, average="median", pool="sum")[0] == 10
    assert final(samples, across="stores", pool="sum")[0] == approx(8)


def test_with_many_runs_the_interval_is_that_of_scipys_bootstrap():
    samples = np.random.default_rng(0).normal([[0], [1], [5]], size=(3, 300))

    def iqm(*tasks, axis):
        return stats.trim_mean(np.concatenate(tasks, axis), 0.25, axis)

    theirs = stats.bootstrap(
        samples, iqm, paired=True, method="percentile", n_resamples=2000, rng=0
    )
    assert final(samples, average="iqm")[1:] == approx(theirs.confidence_interval, abs=0.012)


def test_a_median_bears_a_run_that_diverged_or_is_missing():
    samples = np.array([[*range(20), np.inf, np.nan], [*range(20), 0, -1e9]])
    median, low, high = final(samples, average="median")
    assert low < median == 9.5 < high


def test_the_interval_across_stores_is_that_of_the_analysis_of_variance():
    # Mean squares: 32 between stores, 13.5 between seeds and 0.5 left over.
    samples = np.array([[1, 3], [4, 8], [8.5, 11.5]])
    for_stores, for_seeds = stats.t.ppf(0.975, [2, 1]) ** 2
    margin = ((for_stores * (32 - 0.5) + for_seeds * 13.5) / 6) ** 0.5
    assert final(samples, across="stores") == approx((6, 6 - margin, 6 + margin))


@pytest.mark.parametrize("average", TRUTHS)
@pytest.mark.parametrize(
    ("across", "source"), [("seeds", "seeds"), ("stores", "stores"), ("stores", "seeds")]
)
def test_intervals_cover_the_truth(average, across, source):
    repeats = 4000 if average == "mean" else 150
    assert coverage(average, across, "normal", source, 8, 5, repeats) > 0.935


def test_a_gain_in_one_store_says_little_of_other_stores(invented):
    b = np.random.default_rng(0).normal(100, 1, (6, 10))
    a = b[::-1] + np.array([30, 0, 0, 0, 0, 0])[:, None]
    here, anywhere = judge_claims(invented(a, b, "", 'across = "stores"'))
    assert (here.verdict, anywhere.verdict) == ("holds", "undecided")
    assert "across 6 stores and the seeds" in anywhere.basis
    assert judge_claims(invented(b[::-1] + 3, b, 'across = "stores"'))[0].verdict == "holds"


def test_a_few_wild_runs_decide_the_mean_but_not_the_robust_averages(invented):
    b = np.random.default_rng(0).normal(100, 5, (6, 10))
    a = b - 1 + 1000 * (np.arange(10) % 6 == np.arange(6)[:, None])
    results = invented(
        a - 9, b, "", 'average = "mean"', 'average = "median"', top='average = "iqm"'
    )
    iqm, mean, median = judge_claims(results)
    assert [iqm.verdict, mean.verdict, median.verdict] == [
        "does not hold",
        "holds",
        "does not hold",
    ]
    tasks, effect = results.plan.tasks, iqm.findings[0].effect
    assert effect.mean == approx(TRUTHS["iqm"](a.ravel() - 9) - TRUTHS["iqm"](b.ravel()))
    assert paired_effect(results, tasks, "A", "B", *ASKED) == effect
    assert results.estimate(tasks, "B", *ASKED).mean == approx(TRUTHS["iqm"](b.ravel()))


def test_resampled_runs_stay_paired_by_seed(invented):
    b = np.random.default_rng(0).normal(100, 20, (6, 10))
    results = invented(1.01 * b, b, 'average = "median"')
    assert judge_claims(results)[0].verdict == "holds"
    ratio = paired_effect(results, results.plan.tasks, "A", "B", *ASKED, "ratio", Statistic("iqm"))
    assert (ratio.low, ratio.high) == approx((1.01, 1.01))


def test_the_interval_of_a_share_stays_between_0_and_1(invented):
    results = invented(np.tile([0, 1.0], (6, 1)), np.zeros((6, 2)))
    rate = results.estimate(results.plan.tasks, "A", "goal_rate", "training")
    assert (rate.low, rate.mean, rate.high) == (0, 0.5, 1)


def test_too_few_runs_to_resample_decide_nothing(invented):
    (claim,) = judge_claims(invented(np.ones((6, 4)), np.zeros((6, 4)), 'average = "median"'))
    assert claim.verdict == "undecided"
    assert "needs at least 5" in claim.basis


def test_an_interval_across_stores_needs_stores(plan):
    text = FILE.replace("stores = [1, 2, 3, 4, 5, 6]", 'world = "tiger"')
    with pytest.raises(FogwalkError, match="two or more generated"):
        plan(text + 'claims = [{ text = "", expect = ["A > B"], across = "stores" }]')
    default = plan(text + 'across = "stores"')
    assert default.statistic.wording(default.tasks) == "mean, with a 95% interval across seeds"
