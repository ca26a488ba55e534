"""Section 5.4 of Sutton and Barto, "Reinforcement Learning: An Introduction"."""

from typing import ClassVar, Self

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.learning import (
    AgentParams,
    DecayingAgent,
    EpsilonGreedy,
    Equation,
    Family,
    Field,
    HalfLife,
    Percept,
    Rng,
    Step,
    Task,
    Term,
    at_start,
    name_terms,
    named_terms,
)

UPDATES_SHOWN = 4


class MonteCarlo(DecayingAgent):
    """First-visit Monte Carlo control: when an episode ends, it averages the returns that followed.

    It lists only the episode's first visits, each with the rewards that came before the next one.
    So the list has a bound, however long the episode is.
    """

    title = "Monte Carlo control"
    family = Family.LEARNING
    only_learns = True
    display_names: ClassVar = {"returns": "Returns averaged N"}

    class Params(AgentParams):
        alpha: float = Field(
            0.0, ge=0, le=1, description="Step size; 0 takes the mean of all the returns"
        )
        epsilon: float = Field(0.1, ge=0, le=1, description="Chance of a random action")
        initial: float = Field(0.0, description="Starting value", json_schema_extra=at_start)
        epsilon_half_life: HalfLife = 0.0

    def setup(self, task: Task) -> None:
        self.q = task.table("observation", "action", fill=self.initial)
        self.returns = task.table("observation", "action", dtype=np.int64)
        self._episode = 1
        self._visited_in = task.table("observation", "action", dtype=np.int64)  # which episode
        pairs = task.observations * task.actions
        self._visits = 0
        self._pair = task.table(pairs, 2, dtype=np.int32)
        self._reward, self._discount = task.table(pairs), task.table(pairs)  # until the next visit

    def act(self, seen: Percept, rng: Rng) -> int:
        return EpsilonGreedy(self.epsilon).sample(self.q[seen.obs], rng)

    def learn(self, step: Step) -> None:
        if self._visited_in[step.seen.obs, step.action] != self._episode:
            self._visited_in[step.seen.obs, step.action] = self._episode
            self._pair[self._visits, 0], self._pair[self._visits, 1] = step.seen.obs, step.action
            self._discount[self._visits] = 1.0
            self._visits += 1
        self._reward[self._visits - 1] += self._discount[self._visits - 1] * step.reward
        self._discount[self._visits - 1] *= self.gamma
        if step.terminated or step.truncated:
            g = 0.0
            for visit in range(self._visits - 1, -1, -1):
                g = self._reward[visit] + self._discount[visit] * g  # G ← R + γ G
                self._update(int(self._pair[visit, 0]), int(self._pair[visit, 1]), g)
            self._forget_episode()

    def _update(self, obs: int, action: int, g: float) -> None:
        self.returns[obs, action] += 1
        old, size = self.q[obs, action], self.alpha if self.alpha else 1 / self.returns[obs, action]
        self.q[obs, action] += size * (g - old)  # Q(S, A) ← the average of its returns
        name_terms(update=(obs, action, old, g))

    def cut_short(self, seen: Percept) -> None:
        self._forget_episode()  # if the user moved the agent, the returns will never be known

    def _forget_episode(self) -> None:
        self._pair[: self._visits] = 0
        self._reward[: self._visits] = 0.0
        self._discount[: self._visits] = 0.0
        self._visits, self._episode = 0, self._episode + 1

    def policy(self) -> Floats:
        return EpsilonGreedy(self.epsilon).probabilities(self.q)

    def explain(self, step: Step, before: Self) -> list[str | Equation]:
        if not (step.terminated or step.truncated):
            return ["No value changes until the episode ends, when its returns are known."]
        updates = named_terms("update")
        lines: list[str | Equation] = [self._equation(*each) for (each,) in updates[:UPDATES_SHOWN]]
        if len(updates) > UPDATES_SHOWN:
            lines.append(f"And so on, back through all {len(updates):,} first visits.")
        return lines + ["The step limit cut these returns short."] * step.truncated

    def _equation(self, obs: int, action: int, old: float, g: float) -> Equation:
        rule, size = "α × (G − Q(S, A))", Term("α", "step size", self.alpha)
        if not self.alpha:
            count = Term("N", "returns so far", self.returns[obs, action])
            rule, size = "(G − Q(S, A)) / N", count
        return Equation(
            f"Q(S, A) ← Q(S, A) + {rule}",
            Term("Q(S, A)", "old value", old, ("q", obs, action)),
            Term("G", "return after the first visit", g),
            size,
            result=self.q[obs, action],
            name="new value",
            at=self.task.pair(obs, action),
        )
