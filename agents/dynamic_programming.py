"""Chapter 4 of Sutton and Barto, "Reinforcement Learning: An Introduction"."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.learning import (
    EpsilonGreedy,
    Equation,
    Family,
    Field,
    Percept,
    Rng,
    Roulette,
    Task,
    Term,
    best,
    figure,
)
from fogwalk.learning.component import Axis
from fogwalk.learning.tables import copy_renumbered

from ._sweeps import BELLMAN_SUM, Sweeper


class ValueIteration(Sweeper):
    """Sweeps the states, and gives each the value of its best action, until nothing changes."""

    title = "Value iteration"
    family = Family.PLANNING
    only_learns = True

    def back_up(self, s: int) -> None:
        self.set_value(s, best(self.q[s]))  # V(s) ← max Q(s, a)

    def act(self, seen: Percept, rng: Rng) -> int:
        return EpsilonGreedy(0.0).sample(self.q[seen.obs], rng)

    def policy(self) -> Floats:
        return EpsilonGreedy(0.0).probabilities(self.q)

    def backup(self, s: int) -> Equation:
        sums = Term(BELLMAN_SUM, "value of each action", _listed(self.q[s]))
        at = self.task.observation_names[s]
        return Equation(f"V(s) ← max {BELLMAN_SUM}", sums, result=self.v[s], name="value", at=at)


class PolicyIteration(Sweeper):
    """Evaluates its policy, makes it greedy in those values, and repeats until it is stable."""

    title = "Policy iteration"
    family = Family.PLANNING
    only_learns = True
    main_table = "q"

    class Params(Sweeper.Params):
        evaluation_sweeps: int = Field(
            50, ge=1, description="The most sweeps that one policy is evaluated for"
        )

    def setup(self, task: Task) -> None:
        super().setup(task)
        self.pi = task.table("observation", "action", fill=1 / task.actions)
        self.improvements = 0
        self._evaluated = 0  # sweeps, for this policy
        self._is_improving = self._is_stable = False

    def begin_sweep(self) -> None:
        has_converged = self._evaluated > 0 and self.delta <= self.theta
        self._is_improving = has_converged or self._evaluated >= self.evaluation_sweeps
        self._is_stable = self._is_improving  # until a state's policy changes
        if not self._is_improving:
            self.delta = 0.0

    def back_up(self, s: int) -> None:
        q, pi = self.q[s], self.pi[s]
        top, ties, value = best(q), 0, 0.0
        for action in range(self.actions):
            ties += int(q[action] == top)
            value += pi[action] * q[action]
        if not self._is_improving:
            self.set_value(s, value)  # V(s) ← Σ π(a | s) Q(s, a)
            return
        for action in range(self.actions):  # π(s) ← argmax Q(s, a), with ties shared evenly
            share = 1 / ties if q[action] == top else 0.0
            self._is_stable = self._is_stable and bool(share == pi[action])
            pi[action] = share

    def end_sweep(self) -> None:
        self._evaluated = 0 if self._is_improving else self._evaluated + 1
        self.improvements += int(self._is_improving)

    def start_planning(self) -> None:
        super().start_planning()
        self._evaluated = 0

    def forget(self, s: int) -> None:
        super().forget(s)
        self.pi[s] = 1 / self.actions

    def has_settled(self) -> bool:
        return self._is_stable and super().has_settled()

    def act(self, seen: Percept, rng: Rng) -> int:
        return Roulette().sample(self.pi[seen.obs], rng)

    def policy(self) -> Floats:
        return Roulette().probabilities(self.pi)

    def carry(self, earlier: Self, numbers: Mapping[Axis, Ints]) -> bool:
        copy_renumbered(self.pi, earlier.pi, ("observation", "action"), numbers)
        return super().carry(earlier, numbers)

    def status(self) -> Mapping[str, str]:
        phase = "improvement" if self._is_improving else "evaluation"
        return {**super().status(), "Phase": "done" if self.has_settled() else phase}

    def changes(self, before: Self) -> Floats:
        moved: Floats = np.abs(self.pi - before.pi).sum(axis=1)
        return moved if self._is_improving else super().changes(before)

    def backup(self, s: int) -> Equation:
        at, q, pi = self.task.observation_names[s], self.q[s], self.pi[s]
        if self._is_improving:
            chosen = " or ".join(self.task.action_names[action] for action in np.flatnonzero(pi))
            sums = Term(BELLMAN_SUM, "value of each action", f"{_listed(q)} = {chosen}")
            return Equation(f"π(s) ← argmax {BELLMAN_SUM}", sums, name="new policy", at=at)
        rule = f"Σ π(a | s) × {BELLMAN_SUM}"
        mean = " + ".join(f"{figure(pi[a])} × {figure(q[a])}" for a in np.flatnonzero(pi))
        sums = Term(rule, "mean of the action values under the policy", mean)
        return Equation(f"V(s) ← {rule}", sums, result=self.v[s], name="value", at=at)


def _listed(values: Floats) -> str:
    return f"({', '.join(map(figure, values))})"
