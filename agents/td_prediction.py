"""Section 6.1 of Sutton and Barto, "Reinforcement Learning: An Introduction"."""

from typing import Self

from fogwalk.arrays import Floats
from fogwalk.learning import (
    Agent,
    AgentParams,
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
    decayed,
)


class TdPrediction(Agent):
    """TD(0): learns the state values of a fixed policy, which by default is the uniform one."""

    title = "TD(0) prediction"
    family = Family.LEARNING

    class Params(AgentParams):
        alpha: float = Field(0.1, gt=0, le=1, description="Step size")
        epsilon: float = Field(
            1.0, ge=0, le=1, description="Chance of a random action, in place of the favourite"
        )
        favourite: int = Field(
            0,
            ge=0,
            title="Favourite action",
            description="The number of the action that it takes when not random, counted from 0",
            json_schema_extra=at_start,
        )
        initial: float = Field(0.0, description="Starting value", json_schema_extra=at_start)
        alpha_half_life: HalfLife = 0.0

    def setup(self, task: Task) -> None:
        self.v = task.table("observation", fill=self.initial)
        self.td_error = 0.0
        self._preference = self.preferences(task)

    def preferences(self, task: Task) -> Floats:
        """The policy is ε-greedy in this table. To evaluate another policy, override it."""
        if self.favourite >= task.actions:
            choices = ", ".join(f"{at} is {name}" for at, name in enumerate(task.action_names))
            raise ValueError(f"favourite = {self.favourite} is no action here: {choices}")
        table = task.table("observation", "action")
        table[:, self.favourite] = 1.0
        return table

    def begin(self, seen: Percept) -> None:
        if self.alpha_half_life:
            self.alpha: float = decayed(self.alpha, self.alpha_half_life)

    def act(self, seen: Percept, rng: Rng) -> int:
        return EpsilonGreedy(self.epsilon).sample(self._preference[seen.obs], rng)

    def learn(self, step: Step) -> None:
        self.td_error = step.reward + step.discount * self.v[step.next.obs] - self.v[step.seen.obs]
        self.v[step.seen.obs] += self.alpha * self.td_error

    def policy(self) -> Floats:
        return EpsilonGreedy(self.epsilon).probabilities(self._preference)

    def explain(self, step: Step, before: Self) -> list[Equation]:
        obs, after = step.seen.obs, step.next.obs
        future = Term("V(S′)", "next value", before.v[after], ("v", after))
        return [
            Equation(
                "V(S) ← V(S) + α × (R + γ × V(S′) − V(S))",
                Term("V(S)", "old value", before.v[obs], ("v", obs)),
                Term("α", "step size", self.alpha),
                Term("R", "reward", step.reward),
                Term("γ", "discount", self.gamma),
                Term("V(S′)", "nothing follows", 0) if step.terminated else future,
                result=self.v[obs],
                name="new value",
                at=self.task.observation_names[obs],
            )
        ]
