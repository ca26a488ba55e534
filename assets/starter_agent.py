"""Your own agent. Watch it with `fogwalk open cliff --agent THIS_FILE`, and edit as it runs."""

from typing import Self

from fogwalk.arrays import Floats
from fogwalk.learning import (
    Agent,
    AgentParams,
    EpsilonGreedy,
    Equation,
    Field,
    Percept,
    Rng,
    Step,
    Task,
    Term,
    name_terms,
    named_terms,
)


class MyAgent(Agent):
    """Expected Sarsa: learns the value of the ε-greedy policy that it follows."""

    class Params(AgentParams):  # each becomes self.<name>, a slider and a --set key
        alpha: float = Field(0.2, gt=0, le=1, description="Step size")
        epsilon: float = Field(0.1, ge=0, le=1, description="Chance of a random action")

    def setup(self, task: Task) -> None:
        # Whatever you create here is drawn, saved and rewound for you.
        self.q = task.table("observation", "action")
        self.td_error = 0.0

    @property
    def exploration_rule(self) -> EpsilonGreedy:
        return EpsilonGreedy(self.epsilon)

    def act(self, seen: Percept, rng: Rng) -> int:
        return self.exploration_rule.sample(self.q[seen.obs], rng)

    def learn(self, step: Step) -> None:
        future = self.exploration_rule.expected_value(self.q[step.next.obs])
        target = step.reward + step.discount * future  # the discount is 0 if nothing follows
        self.td_error = target - self.q[step.seen.obs, step.action]
        self.q[step.seen.obs, step.action] += self.alpha * self.td_error
        name_terms(future=future)  # for `explain`; it costs no time

    # The rest is optional, and is never compiled.

    def policy(self) -> Floats:
        return self.exploration_rule.probabilities(self.q)

    def explain(self, step: Step, before: Self) -> list[Equation]:
        pair = step.seen.obs, step.action
        return [
            Equation(
                "Q(S, A) ← Q(S, A) + α × (R + γ × E[Q(S′, ·)] − Q(S, A))",
                Term("Q(S, A)", "old value", before.q[pair], ("q", *pair)),
                Term("α", "step size", self.alpha),
                Term("R", "reward", step.reward),
                Term("γ", "discount", step.discount),
                Term("E[Q(S′, ·)]", "expected next value", future),
                result=self.q[pair],
                at=self.task.pair(*pair),
            )
            for (future,) in named_terms("future")
        ]
