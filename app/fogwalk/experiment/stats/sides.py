"""The numbers that stand on each side of a claim's comparisons."""

import math

import numpy as np

from fogwalk.analysis.baselines import BEST_POSSIBLE
from fogwalk.analysis.metrics import Measure
from fogwalk.arrays import Floats
from fogwalk.experiment.plan.claim_parser import YARDSTICKS, Comparison, Term
from fogwalk.experiment.plan.model import Arm, Claim, PlannedTask
from fogwalk.experiment.plan.term_settings import compared_tasks
from fogwalk.experiment.stats.rare_events import unseen_shifts
from fogwalk.experiment.stats.results import Results


class Sides:
    """`tasks` are the first term's. Each stands for those that other terms have in its place."""

    def __init__(
        self, results: Results, claim: Claim, tasks: list[PlannedTask], bound: int = 0
    ) -> None:
        """`bound` is the end of a `Band` that stands for it."""
        self.results, self.claim, self._bound = results, claim, bound
        self.terms = [term for each in claim.comparisons for term in (each.left, each.right)]
        tasks_of = compared_tasks(self.terms, tasks)
        self.tasks = tasks = tasks_of[self.terms[0]]
        self._own = {term: dict(zip(tasks, own, strict=True)) for term, own in tasks_of.items()}
        self.statistic = results.plan.statistic.chosen_by(claim.spec)
        self.measure: Measure = claim.spec.measure or tasks[0].measure
        self.policy = claim.spec.policy or tasks[0].schedule.main_policy

    def arms(self, term: Term, tasks: list[PlannedTask]) -> list[Arm]:
        """None for a yardstick or a number."""
        agents = [term.who] if term.who and term.is_agent else []
        return [self.results.plan.arms[self._own[term][at], who] for who in agents for at in tasks]

    def scoring(self, term: Term) -> str:
        assert term.who
        tasks = list(self._own[term].values())
        return self.results.scoring(tasks, term.who, term.policy or self.policy)

    def samples(self, term: Term, tasks: list[PlannedTask], *, singly: bool = False) -> Floats:
        """[task, seed], before the term's factor: to average, or else to look at `singly`."""
        results, policy = self.results, term.policy or self.policy
        samples = np.ones((len(tasks), len(results.plan.seeds)))
        for row, task in zip(samples, map(self._own[term].__getitem__, tasks), strict=True):
            if term.who == BEST_POSSIBLE:
                band = results.best_possible([task], self.measure, policy)
                row[:] = band[self._bound] if band else math.nan
            elif term.who in YARDSTICKS:
                row[:] = results.levels(task, self.measure, policy).get(term.who, math.nan)
            elif term.who:
                asked = results.plan.arms[task, term.who], term.probe or self.measure, policy
                if singly:
                    row[:] = results.final(*asked)
                else:
                    row[:] = results.samples(*asked, self.statistic.average)[:, -1]
        return samples

    def of(self, link: Comparison, tasks: list[PlannedTask], *, singly: bool = False) -> Floats:
        """[left | right, task, seed]: the `samples` of both terms, at this bound."""
        terms = link.left, link.right
        sides = np.array([self.samples(term, tasks, singly=singly) for term in terms])
        for at, task in enumerate(tasks if self.measure == "regret" else []):
            sides[:, at] += (1 if self._bound else -1) * self._in_favour_of_left(link, task)
        return sides

    def unseen(self, term: Term, tasks: list[PlannedTask], slope: float, tail: float) -> Floats:
        """How far down and up rare episodes could move an effect with this slope in the term."""
        if not term.is_agent or term.probe:
            return np.zeros(2)
        arms, policy = self.arms(term, tasks), term.policy or self.policy
        shifts = unseen_shifts(self.results, arms, self.measure, policy, tail)
        return abs(slope) * (shifts if slope > 0 else shifts[::-1])

    def _in_favour_of_left(self, link: Comparison, task: PlannedTask) -> Floats:
        """[left | right, seed]: how the regrets move when each world's best return is at the
        bound that most raises the left one above the right. In a world they share, both move."""
        terms, results = (link.left, link.right), self.results
        arms = [[] if term.probe else self.arms(term, [task]) for term in terms]
        nothing = np.zeros((len(results.plan.seeds), 1))
        left, right = (results.regret_doubt(*arm)[:, -1] if arm else nothing for arm in arms)
        if not all(arms) or arms[0][0].task is not arms[1][0].task:
            return np.array([left.sum(axis=1), -right.sum(axis=1)])
        leads = np.nansum(link.left.factor * left - link.right.factor * right, axis=0)
        return np.asarray(np.array([left, right]) @ np.where(leads < 0, -1, 1))
