"""Sections 8.2 and 8.3 of Sutton and Barto, "Reinforcement Learning: An Introduction"."""

import math
from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.learning import (
    Agent,
    AgentParams,
    EpsilonGreedy,
    Equation,
    Family,
    Field,
    Percept,
    Rng,
    Step,
    Task,
    Term,
    at_start,
    best,
    name_terms,
    named_terms,
)
from fogwalk.learning.component import Axis
from fogwalk.learning.tables import copy_renumbered

UNTRIED, ENDS = -1, -2  # in place of the next observation
UPDATES_SHOWN = 3


class DynaQ(Agent):
    """Q-learning that also replays moves from a model it learns. With κ above 0, it is Dyna-Q+."""

    title = "Dyna-Q"
    family = Family.LEARNING
    only_learns = True
    display_names: ClassVar = {"tried_at": "Step of the last try", "time": "Real steps t"}

    class Params(AgentParams):
        alpha: float = Field(0.1, gt=0, le=1, description="Step size")
        epsilon: float = Field(0.1, ge=0, le=1, description="Chance of a random action")
        planning_steps: int = Field(
            5, ge=0, le=10_000, title="Planning steps n", description="Replayed moves in each step"
        )
        kappa: float = Field(
            0.0,
            ge=0,
            title="Exploration bonus κ",
            description="A move that was last tried τ steps ago earns κ√τ more when it is replayed",
        )
        initial: float = Field(0.0, description="Starting value", json_schema_extra=at_start)

    def setup(self, task: Task) -> None:
        self.q = task.table("observation", "action", fill=self.initial)
        self.tried_at = task.table("observation", "action", dtype=np.int64)
        self.time = 0
        self._reward = task.table("observation", "action")  # the model: what happened last time
        self._next = task.table("observation", "action", fill=UNTRIED, dtype=np.int32)
        self._known = 0  # the observations that it has acted on are `_visited[:_known]`
        self._visited = task.table(task.observations, dtype=np.int32)

    def act(self, seen: Percept, rng: Rng) -> int:
        return EpsilonGreedy(self.epsilon).sample(self.q[seen.obs], rng)

    def learn(self, step: Step) -> None:
        obs, action, after = step.seen.obs, step.action, ENDS if step.terminated else step.next.obs
        self._update(obs, action, step.reward, 0.0, after)
        if not best(self.tried_at[obs]):
            self._visited[self._known] = obs
            self._known += 1
        self.time += 1
        self._reward[obs, action] = step.reward  # Model(S, A) ← R, S′
        self._next[obs, action] = after
        self.tried_at[obs, action] = self.time
        for _ in range(self.planning_steps):
            self._replay(int(self._visited[self.rng.below(self._known)]))

    def _replay(self, obs: int) -> None:
        action = self.rng.below(self.actions)
        while self._next[obs, action] == UNTRIED and not self.kappa:
            action = self.rng.below(self.actions)
        # Dyna-Q+ also replays untried actions, as if they led nowhere and paid nothing.
        after = obs if self._next[obs, action] == UNTRIED else int(self._next[obs, action])
        bonus = (
            self.kappa * math.sqrt(self.time - self.tried_at[obs, action]) if self.kappa else 0.0
        )
        self._update(obs, action, self._reward[obs, action], bonus, after)

    def _update(self, obs: int, action: int, reward: float, bonus: float, after: int) -> None:
        old, future = self.q[obs, action], 0.0 if after == ENDS else best(self.q[after])
        self.q[obs, action] += self.alpha * (reward + bonus + self.gamma * future - old)
        name_terms(update=(obs, action, after, reward, future, old, self.q[obs, action]))

    def policy(self) -> Floats:
        return EpsilonGreedy(self.epsilon).probabilities(self.q)

    def carry(self, earlier: Self, numbers: Mapping[Axis, Ints]) -> bool:
        """It forgets only the moves that led to an observation that is gone."""
        rows = numbers.get("observation", np.arange(earlier.task.observations))
        if type(self).setup is not DynaQ.setup or (rows < 0).all():
            return False  # a subclass has more to carry
        after = np.where(earlier._next < 0, earlier._next, rows[earlier._next.clip(0)])
        is_kept = after != UNTRIED
        for table, old in (
            (self.q, earlier.q),
            (self._next, after),
            (self._reward, earlier._reward * is_kept),
            (self.tried_at, earlier.tried_at * is_kept),
        ):
            copy_renumbered(table, old, ("observation", "action"), numbers)
        visited = np.flatnonzero(self.tried_at.any(axis=1))
        self._visited[: len(visited)], self._known, self.time = visited, len(visited), earlier.time
        return True

    def explain(self, step: Step, before: Self) -> list[str | Equation]:
        real, *replayed = (update for (update,) in named_terms("update"))
        lines: list[str | Equation] = [self._equation(before, False, *real)]
        useful = sorted((u for u in replayed if u[-1] != u[-2]), key=lambda u: -abs(u[-1] - u[-2]))
        if replayed:
            lines.append(f"Replayed moves that changed a value: {len(useful)} of {len(replayed)}.")
        has_bonus = self.kappa > 0
        return lines + [self._equation(before, has_bonus, *each) for each in useful[:UPDATES_SHOWN]]

    def _equation(
        self, before: Self, has_bonus: bool, obs: int, action: int, after: int, *terms: float
    ) -> Equation:
        reward, future, old, new = terms
        top = int(np.argmax(before.q[after]))
        # A value that was written within this very step has no earlier step to lead to.
        own = ("q", obs, action) if before.q[obs, action] == old else ()
        ahead = ("q", after, top) if after != ENDS and before.q[after, top] == future else ()
        future_name = "nothing follows" if after == ENDS else "best next value"
        bonus = [
            Term("κ", "bonus weight", self.kappa),
            Term("τ", "steps since it was tried", self.time - self.tried_at[obs, action]),
        ]
        return Equation(
            f"Q(S, A) ← Q(S, A) + α × (R{' + κ × √τ' * has_bonus} + γ × max Q(S′, ·) − Q(S, A))",
            Term("Q(S, A)", "old value", old, own),
            Term("α", "step size", self.alpha),
            Term("R", "reward", reward),
            *bonus * has_bonus,
            Term("γ", "discount", self.gamma),
            Term("max Q(S′, ·)", future_name, future, ahead),
            result=new,
            name="new value",
            at=self.task.pair(obs, action),
        )
