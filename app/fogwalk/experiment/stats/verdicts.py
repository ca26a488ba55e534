"""Judging an experiment's claims by its results.

A comparison holds if its whole 95% interval is on the claimed side, does not hold if the whole
interval is on the other, and is undecided otherwise. Runs are paired by seed.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fogwalk.analysis.baselines import BEST_POSSIBLE
from fogwalk.analysis.metrics import CURVE_MEASURES, Measure, measure_title
from fogwalk.arrays import Bools, Floats
from fogwalk.experiment.plan.claim_parser import YARDSTICKS, Comparison, Term
from fogwalk.experiment.plan.model import Claim, PlannedTask
from fogwalk.experiment.stats import intervals
from fogwalk.experiment.stats.intervals import TAIL, Estimate
from fogwalk.experiment.stats.rare_events import unseen_shifts
from fogwalk.experiment.stats.results import Results
from fogwalk.formatting import figure, percent, signed

Verdict = Literal["holds", "does not hold", "undecided"]
_ROUNDING = 1e-9


@dataclass(frozen=True)
class ComparisonResult:
    expected: str
    verdict: Verdict
    kind: str  # what the effect is: a difference, a ratio or a share
    effect: Estimate[float]
    seen: str  # the means that were compared
    runs: int


@dataclass(frozen=True)
class Judgement:
    text: str
    verdict: Verdict
    basis: str
    findings: tuple[ComparisonResult, ...]


def judge_claims(results: Results) -> list[Judgement]:
    with np.errstate(all="ignore"):  # a table that has diverged leaves its claim undecided
        return [_judgement(results, claim) for claim in results.plan.claims]


def _judgement(results: Results, claim: Claim) -> Judgement:
    """The best possible return is a band, so a verdict must be the same at both its bounds."""
    judge = _Judge(results, claim)
    at_lower = judge.judgement()
    if all(term.who != BEST_POSSIBLE for term in judge.terms):
        return at_lower
    at_upper = _Judge(results, claim, bound=1).judgement()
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
    def __init__(self, results: Results, claim: Claim, bound: int = 0) -> None:
        self.bound = bound  # which end of a `Band` stands for it
        self.results, self.claim, self.spec = results, claim, claim.spec
        self.tasks = results.plan.select(claim.spec)
        self.measure: Measure = claim.spec.measure or self.tasks[0].measure
        self.policy = claim.spec.policy or self.tasks[0].schedule.main_policy
        self.terms = [term for each in claim.comparisons for term in (each.left, each.right)]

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
        if any(term.probe for term in self.terms):
            return f"The agent's tables; {where}"
        unless = " unless named" if any(term.policy for term in self.terms) else ""
        return "; ".join(
            [measure_title(self.measure, self.policy) + unless, where, *self._played()]
        )

    def _played(self) -> list[str]:
        """The frozen policies whose scores are not exact."""
        scorings = {
            term.who: self.results.scoring(self.tasks, term.who, term.policy or self.policy)
            for term in self.terms
            if term.who and term.who not in YARDSTICKS and self.measure in CURVE_MEASURES
        }
        plain = ("exact", "while learning")
        return [f"{who}: {how}" for who, how in scorings.items() if how not in plain]

    def _samples(self, term: Term, tasks: list[PlannedTask], *, singly: bool = False) -> Floats:
        """[task, seed], before the term's factor: to average, or else to look at `singly`."""
        results, policy = self.results, term.policy or self.policy
        samples = np.ones((len(tasks), len(results.plan.seeds)))
        for row, task in zip(samples, tasks, strict=True):
            if term.who == BEST_POSSIBLE:
                band = results.best_possible([task], self.measure, policy)
                row[:] = band[self.bound] if band else math.nan
            elif term.who in YARDSTICKS:
                row[:] = results.levels(task, self.measure, policy).get(term.who, math.nan)
            elif term.who:
                asked = results.plan.arms[task, term.who], term.probe or self.measure, policy
                row[:] = results.final(*asked) if singly else results.samples(*asked)[:, -1]
        return samples

    def _unseen(self, term: Term, tasks: list[PlannedTask], slope: float, tail: float) -> Floats:
        """How far down and up rare episodes could move an effect with this slope in the term."""
        if not term.who or term.who in YARDSTICKS or term.probe:
            return np.zeros(2)
        arms = [self.results.plan.arms[task, term.who] for task in tasks]
        shifts = unseen_shifts(self.results, arms, self.measure, term.policy or self.policy, tail)
        return abs(slope) * (shifts if slope > 0 else shifts[::-1])

    def _compare(
        self, comparison: Comparison, tasks: list[PlannedTask], tail: float = TAIL
    ) -> ComparisonResult:
        left, right, relation = comparison.left, comparison.right, comparison.relation
        above, below = (self._samples(term, tasks).mean(axis=0) for term in (left, right))
        both = ~np.isnan(above + below)
        above, below = above[both], below[both]
        scaled = left.factor * above, right.factor * below
        means = [intervals.mean_of(each).mean for each in (above, below)]
        shown = [
            mean if term.who else term.factor
            for term, mean in zip((left, right), means, strict=True)
        ]

        def estimate(samples: Floats, left_slope: float, right_slope: float) -> Estimate[float]:
            unseen = np.hypot(
                self._unseen(left, tasks, left_slope, tail),
                self._unseen(right, tasks, right_slope, tail),
            )
            return intervals.careful_mean(samples, tail, unseen)

        def ratio(times: float) -> Estimate[float]:
            scale = means[1] or math.nan
            samples = times * intervals.ratio_samples(above, below)
            return estimate(samples, times / scale, -times * means[0] / scale / scale)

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

    def _all_true(self, values: dict[Term, Floats]) -> Bools:
        truths = []
        for comparison in self.claim.comparisons:
            left, right = (t.factor * values[t] for t in (comparison.left, comparison.right))
            alike = np.abs(left - right) < self.spec.within * np.abs(right)
            gap = _gap(left, right)
            truths.append({"<": gap < 0, ">": gap > 0, "~": alike}[comparison.relation])
        return np.asarray(np.all(truths, axis=0))

    def _share_of_tasks(self, share: float) -> ComparisonResult:
        samples = {term: self._samples(term, self.tasks) for term in self.terms}
        whole = ~np.isnan(np.sum(list(samples.values()), axis=(0, 1)))
        runs, count = int(whole.sum()), len(self.tasks)
        effect, wins = Estimate(math.nan, math.nan, math.nan), 0
        if runs:
            means = {term: each[:, whole].mean(axis=1) for term, each in samples.items()}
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
        plan = self.results.plan
        agents = {term.who for term in self.terms if term.who and term.who not in YARDSTICKS}
        arms = [plan.arms[task, agent].index for task in self.tasks for agent in agents]
        measured = self.results.measured[arms].all(axis=0)
        values = {t: self._samples(t, self.tasks, singly=True)[:, measured] for t in self.terms}
        if any(np.isnan(each).any() for term, each in values.items() if not term.probe):
            values = {term: each[:, :0] for term, each in values.items()}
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
