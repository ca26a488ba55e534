"""Double Q-learning, from van Hasselt, as section 6.7 of Sutton and Barto gives it."""

from typing import ClassVar, Self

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


class DoubleQ(DecayingAgent):
    """Avoids maximisation bias: one table picks the next action, and the other values it."""

    title = "Double Q-learning"
    family = Family.LEARNING
    only_learns = True
    display_names: ClassVar = {"q1": "First table Q₁", "q2": "Second table Q₂"}

    class Params(AgentParams):
        alpha: float = Field(0.1, gt=0, le=1, description="Step size")
        epsilon: float = Field(0.1, ge=0, le=1, description="Chance of a random action")
        initial: float = Field(0.0, description="Starting value", json_schema_extra=at_start)
        alpha_half_life: HalfLife = 0.0
        epsilon_half_life: HalfLife = 0.0

    def setup(self, task: Task) -> None:
        self.q = task.table("observation", "action", fill=self.initial)  # the mean of the two
        self.q1 = task.table("observation", "action", fill=self.initial)
        self.q2 = task.table("observation", "action", fill=self.initial)
        self.td_error = 0.0

    def act(self, seen: Percept, rng: Rng) -> int:
        return EpsilonGreedy(self.epsilon).sample(self.q[seen.obs], rng)

    def learn(self, step: Step) -> None:
        if self.rng.random() < 0.5:
            name_terms(tables=(1, 2))
            self._update(self.q1, self.q2, step)
        else:
            name_terms(tables=(2, 1))
            self._update(self.q2, self.q1, step)
        obs, action = step.seen.obs, step.action
        self.q[obs, action] = (self.q1[obs, action] + self.q2[obs, action]) / 2

    def _update(self, own: Floats, other: Floats, step: Step) -> None:
        pick = EpsilonGreedy(0.0).sample(own[step.next.obs], self.rng)  # A* ← argmax Q₁(S′, ·)
        target = step.reward + step.discount * other[step.next.obs, pick]  # R + γ Q₂(S′, A*)
        self.td_error = target - own[step.seen.obs, step.action]
        own[step.seen.obs, step.action] += self.alpha * self.td_error
        name_terms(pick=pick)

    def policy(self) -> Floats:
        return EpsilonGreedy(self.epsilon).probabilities(self.q)

    def explain(self, step: Step, before: Self) -> list[Equation]:
        [((one, two),)], [(pick,)] = named_terms("tables"), named_terms("pick")
        own, other, pair = f"q{one}", f"q{two}", (step.seen.obs, step.action)
        mine, theirs = (f"Q{'₁₂'[number - 1]}" for number in (one, two))
        old, future = f"{mine}(S, A)", f"{theirs}(S′, argmax {mine}(S′, ·))"
        picked = f"the other table's value of {self.task.action_names[pick]}"
        entry = step.next.obs, pick
        return [
            Equation(
                f"{old} ← {old} + α × (R + γ × {future} − {old})",
                Term(old, "old value", getattr(before, own)[pair], (own, *pair)),
                Term("α", "step size", self.alpha),
                Term("R", "reward", step.reward),
                Term("γ", "discount", self.gamma),
                Term(future, "nothing follows", 0)
                if step.terminated
                else Term(future, picked, getattr(before, other)[entry], (other, *entry)),
                result=getattr(self, own)[pair],
                name="new value",
                at=self.task.pair(*pair),
            )
        ]
