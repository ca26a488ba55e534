"""Judging an experiment's claims by its results.

A comparison holds if its whole 95% interval is on the claimed side, does not hold if the whole
interval is on the other, and is undecided otherwise. Runs are paired by seed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fogwalk.analysis.baselines import BEST_POSSIBLE
from fogwalk.analysis.metrics import CURVE_MEASURES, Measure, Policy, measure_title
from fogwalk.arrays import Bools, Floats
from fogwalk.experiment.plan.claim_parser import Comparison, Term
from fogwalk.experiment.plan.measure_spec import ClaimSpec
from fogwalk.experiment.plan.model import Claim, PlannedTask
from fogwalk.experiment.plan.statistic import FEWEST_TO_RESAMPLE, Statistic
from fogwalk.experiment.stats import intervals
from fogwalk.experiment.stats.averaging import Averaging
from fogwalk.experiment.stats.intervals import TAIL, Estimate
from fogwalk.experiment.stats.results import Results
from fogwalk.experiment.stats.sides import Sides
from fogwalk.formatting import figure, percent, signed

Verdict = Literal["holds", "does not hold", "undecided"]
_ROUNDING = 1e-9


@dataclass(frozen=True)
class ComparisonResult:
    expected: str
    verdict: Verdict
    kind: str  # what the effect is: a difference, a ratio or a share
    effect: Estimate[float]
    seen: str  # the averages that were compared
    runs: int


@dataclass(frozen=True)
class Retrial:
    """A claim's verdict with another value for one guess."""

    guess: str
    value: str
    verdict: Verdict
    seen: str


@dataclass(frozen=True)
class Judgement:
    text: str
    verdict: Verdict
    basis: str
    findings: tuple[ComparisonResult, ...]
    firmness: str = ""  # if guesses were tried: "firm", or those that the verdict depends on
    retrials: tuple[Retrial, ...] = ()  # for each value that changes what the claim is about


def judge_claims(results: Results) -> list[Judgement]:
    plan = results.plan
    with np.errstate(all="ignore"):  # a table that has diverged leaves its claim undecided
        return [_judgement(results, claim, plan.select(claim.spec)) for claim in plan.claims]


def paired_effect(
    results: Results,
    tasks: Sequence[PlannedTask],
    first: str,
    second: str,
    measure: Measure,
    policy: Policy,
    kind: Literal["difference", "ratio"] = "difference",
    statistic: Statistic | None = None,
) -> Estimate[float]:
    """The first agent's final result against the second's, as a claim would find it."""
    relation = "~" if kind == "ratio" else ">"
    link = Comparison(Term(first, 1, first), relation, Term(second, 1, second))
    keys = vars(statistic or results.plan.statistic)
    spec = ClaimSpec(text="", expect=[str(link)], measure=measure, policy=policy, **keys)
    with np.errstate(all="ignore"):
        return _judgement(results, Claim(spec, (link,)), list(tasks)).findings[0].effect


def _judgement(results: Results, claim: Claim, tasks: list[PlannedTask]) -> Judgement:
    """The best possible return is a band, so a verdict must be the same at both its bounds."""
    sides = Sides(results, claim, tasks)
    at_lower = _Judge(sides).judgement()
    if sides.measure != "regret" and all(term.who != BEST_POSSIBLE for term in sides.terms):
        return at_lower
    at_upper = _Judge(Sides(results, claim, tasks, bound=1)).judgement()
    findings = list(map(_either, at_lower.findings, at_upper.findings))
    return replace(at_lower, verdict=_weakest(findings), findings=tuple(findings))


def _either(first: ComparisonResult, second: ComparisonResult) -> ComparisonResult:
    one, other = first.effect, second.effect
    low, high = min(one.low, other.low), max(one.high, other.high)
    return replace(
        first,
        verdict=first.verdict if first.verdict == second.verdict else "undecided",
        effect=Estimate((one.mean + other.mean) / 2, low, high),
        seen=", or ".join(dict.fromkeys([first.seen, second.seen])),
    )


def _gap(left: Floats, right: Floats) -> Floats:
    """The same rounding error in every run would otherwise pass for a sure difference."""
    return np.where(np.isclose(left, right, rtol=_ROUNDING, atol=0), 0.0, left - right)


def _between(effect: Estimate[float], least: float, most: float) -> Verdict:
    if least < effect.low and effect.high < most:
        return "holds"
    return "does not hold" if effect.high <= least or effect.low >= most else "undecided"


def _beyond(effect: Estimate[float], relation: str, level: float) -> Verdict:
    return _between(effect, *((level, math.inf) if relation == ">" else (-math.inf, level)))


def _weakest(findings: list[ComparisonResult]) -> Verdict:
    order: tuple[Verdict, ...] = ("does not hold", "undecided", "holds")
    return min((finding.verdict for finding in findings), key=order.index)


class _Judge:
    def __init__(self, sides: Sides) -> None:
        self.sides, self.results, self.claim = sides, sides.results, sides.claim
        self.spec, self.terms, self.tasks = sides.claim.spec, sides.terms, sides.tasks
        self.measure, self.statistic = sides.measure, sides.statistic

    def judgement(self) -> Judgement:
        if self.spec.share_of_tasks:
            findings = [self._share_of_tasks(self.spec.share_of_tasks)]
        elif self.spec.share_of_runs:
            findings = [self._share_of_runs(self.spec.share_of_runs)]
        else:
            findings = [self._compare(each, self.tasks) for each in self.claim.comparisons]
        verdict = _weakest(findings)
        return Judgement(self.spec.text, verdict, self._basis(), tuple(findings))

    def _basis(self) -> str:
        where = self.tasks[0].label if len(self.tasks) == 1 else f"{len(self.tasks)} tasks"
        if len(self.tasks) == 1 and any(term.at for term in self.terms):
            where = self.tasks[0].family
        where += self._how_averaged()
        if any(term.probe for term in self.terms):
            return f"The agent's tables; {where}"
        unless = " unless named" if any(term.policy for term in self.terms) else ""
        return "; ".join(
            [measure_title(self.measure, self.sides.policy) + unless, where, *self._played()]
        )

    def _how_averaged(self) -> str:
        """Nothing, for the usual mean across seeds."""
        tasks = self.tasks[:1] if self.spec.share_of_tasks else self.tasks
        stores, seeds = max(self.statistic.stores(tasks)) + 1, len(self.results.plan.seeds)
        is_mean = self.statistic.average == "mean"
        if self.spec.share_of_runs or (is_mean and stores == 1):
            return ""
        too_few = not is_mean and (seeds < FEWEST_TO_RESAMPLE or 1 < stores < FEWEST_TO_RESAMPLE)
        needs = f", which needs at least {FEWEST_TO_RESAMPLE} of {'each' if stores > 1 else 'them'}"
        return f"; {self.statistic.wording(tasks)}{needs * too_few}"

    def _played(self) -> list[str]:
        """The frozen policies whose scores are not exact."""
        scorings = {
            term.who: self.sides.scoring(term)
            for term in self.terms
            if term.is_agent and self.measure in CURVE_MEASURES
        }
        plain = ("exact", "while learning")
        return [f"{who}: {how}" for who, how in scorings.items() if how not in plain]

    def _compare(
        self, comparison: Comparison, tasks: list[PlannedTask], tail: float = TAIL
    ) -> ComparisonResult:
        left, right, relation = comparison.left, comparison.right, comparison.relation
        averaging, sides = Averaging(self.statistic, tasks), self.sides.of(comparison, tasks)
        both = ~np.isnan(sides.sum(axis=(0, 1)))
        sides = sides[:, :, both]
        means = [averaging.of(each) for each in sides]
        shown = [
            averaging.of(self.sides.samples(term, tasks)[:, both]) if term.who else term.factor
            for term in (left, right)
        ]
        # Each side is samples by store and seed for a mean, and otherwise its resampled averages.
        bootstrap = None
        if averaging.average != "mean" and both.any():
            bootstrap = averaging.bootstrap(int(both.sum()))
        above, below = map(bootstrap.averages if bootstrap else averaging.by_store, sides)
        scaled = left.factor * above, right.factor * below

        def estimate(samples: Floats, left_slope: float, right_slope: float) -> Estimate[float]:
            if bootstrap:
                return bootstrap.interval(samples, tail)
            unseen = np.hypot(
                self.sides.unseen(left, tasks, left_slope, tail),
                self.sides.unseen(right, tasks, right_slope, tail),
            )
            return intervals.crossed_mean(samples, tail, unseen)

        def ratio(times: float) -> Estimate[float]:
            scale = means[1] or math.nan
            samples = above / below if bootstrap else intervals.ratio_samples(above, below)
            return estimate(times * samples, times / scale, -times * means[0] / scale / scale)

        if relation == "~":
            kind, effect = "ratio", ratio(left.factor / right.factor)
            verdict = _between(effect, 1 - self.spec.within, 1 + self.spec.within)
        elif left.who and right.who and left.factor != right.factor and min(means) > 0:
            kind, effect, level = "ratio", ratio(1), right.factor / left.factor
            is_level = not _gap(*scaled).any() and math.isclose(effect.low, effect.high)
            verdict = "does not hold" if is_level else _beyond(effect, relation, level)
        else:
            kind, effect = "difference", estimate(_gap(*scaled), left.factor, -right.factor)
            verdict = _beyond(effect, relation, 0)
        seen = " against ".join(figure(mean, nan="no result") for mean in shown)
        if kind == "difference" and min(shown) > 0:
            times = round(shown[0] / shown[1], 9)
            seen += (
                f" (×{figure(times, 3)})"
                if times > 2
                else f" ({signed(round(100 * times - 100, 1))}%)"
            )
        return ComparisonResult(
            self._wording(comparison), verdict, kind, effect, seen, int(both.sum())
        )

    def _wording(self, comparison: Comparison) -> str:
        within = f" within {percent(self.spec.within)}" if comparison.relation == "~" else ""
        return f"{comparison}{within}"

    def _all_true(self, values: Floats) -> Bools:
        """From [comparison, left | right, ...]."""
        truths = []
        for comparison, sides in zip(self.claim.comparisons, values, strict=True):
            left, right = comparison.left.factor * sides[0], comparison.right.factor * sides[1]
            alike = np.abs(left - right) < self.spec.within * np.abs(right)
            gap = _gap(left, right)
            truths.append({"<": gap < 0, ">": gap > 0, "~": alike}[comparison.relation])
        return np.asarray(np.all(truths, axis=0))

    def _share_of_tasks(self, share: float) -> ComparisonResult:
        samples = np.array([self.sides.of(each, self.tasks) for each in self.claim.comparisons])
        whole = ~np.isnan(samples.sum(axis=(0, 1, 2)))
        runs, count = int(whole.sum()), len(self.tasks)
        effect, wins = Estimate(math.nan, math.nan, math.nan), 0
        if runs:
            average = Averaging(self.statistic, self.tasks[:1]).of
            means = np.apply_along_axis(average, -1, samples[..., whole])
            wins = int(self._all_true(means).sum())
            won, lost = self._surely("holds"), self._surely("does not hold")
            effect = Estimate(wins / count, won / count, 1 - lost / count)
        return self._share(share, "tasks", effect, f"{wins} of {count} tasks", runs)

    def _surely(self, verdict: Verdict) -> int:
        """How many tasks have this verdict, by Holm's method: a lucky win is not counted."""
        comparisons, rest = self.claim.comparisons, self.tasks
        while rest:
            tail = TAIL / len(rest)
            unsure = [
                task
                for task in rest
                if _weakest([self._compare(each, [task], tail) for each in comparisons]) != verdict
            ]
            if len(unsure) == len(rest):
                break
            rest = unsure
        return len(self.tasks) - len(rest)

    def _share_of_runs(self, share: float) -> ComparisonResult:
        """A run whose table never showed something counts against the claim."""
        arms = [arm.index for term in self.terms for arm in self.sides.arms(term, self.tasks)]
        measured = self.results.measured[arms].all(axis=0)
        sides = [self.sides.of(each, self.tasks, singly=True) for each in self.claim.comparisons]
        values = np.array(sides)[..., measured]
        by_term = zip(self.terms, (side for pair in values for side in pair), strict=True)
        if any(np.isnan(each).any() for term, each in by_term if not term.probe):
            values = values[..., :0]
        truths = self._all_true(values)
        wins = int(truths.sum())
        effect = intervals.share_of(wins, truths.size)
        return self._share(share, "runs", effect, f"{wins} of {truths.size} runs", truths.size)

    def _share(
        self, share: float, of: str, effect: Estimate[float], seen: str, runs: int
    ) -> ComparisonResult:
        expected = " and ".join(map(self._wording, self.claim.comparisons))
        verdict = _beyond(effect, ">", share - 1e-9)
        wording = f"{expected}, in at least {percent(share)} of {of}"
        return ComparisonResult(wording, verdict, "share", effect, seen, runs)
