"""Q-learning, from Watkins, "Learning from Delayed Rewards"."""

from itertools import cycle
from typing import Self

from fogwalk.arrays import Floats
from fogwalk.learning import (
    Agent,
    AgentParams,
    DecayingAgent,
    EpsilonGreedy,
    Equation,
    ExplorationRule,
    Family,
    Field,
    HalfLife,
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


class QLearning(DecayingAgent):
    """Watkins's Q-learning with ε-greedy exploration and optimistic starting values."""

    title = "Q-learning"
    family = Family.LEARNING
    suggested = True

    class Params(AgentParams):
        alpha: float = Field(0.5, gt=0, le=1, description="Step size")
        epsilon: float = Field(0.1, ge=0, le=1, description="Chance of a random action")
        initial: float = Field(
            1.0,
            description="Starting value; a high one drives exploration",
            json_schema_extra=at_start,
        )
        alpha_half_life: HalfLife = 0.0
        epsilon_half_life: HalfLife = 0.0

    def setup(self, task: Task) -> None:
        self.q = task.table("observation", "action", fill=self.initial)
        self.td_error = 0.0

    @property
    def exploration_rule(self) -> ExplorationRule:
        return EpsilonGreedy(self.epsilon)

    def act(self, seen: Percept, rng: Rng) -> int:
        return self.exploration_rule.sample(self.q[seen.obs], rng)

    def learn(self, step: Step) -> None:
        self.td_error = q_update(self.q, step, step.reward, self.alpha, self.gamma)

    def policy(self) -> Floats:
        return self.exploration_rule.probabilities(self.q)

    def explain(self, step: Step, before: Self) -> list[str | Equation]:
        return [*q_formulas(self, "Q")]


def q_update(q: Floats, step: Step, reward: float, alpha: float, gamma: float) -> float:
    """Q(S, A) ← Q(S, A) + α [R + γ max Q(S′, ·) − Q(S, A)]. Returns the error in brackets."""
    obs, action = step.seen.obs, step.action
    future = 0.0 if step.terminated else best(q[step.next.obs])
    old: float = q[obs, action]
    td_error = reward + gamma * future - old
    name_terms(next_obs=step.next.obs, next_values=q[step.next.obs], ended=step.terminated)
    q[obs, action] += alpha * td_error
    name_terms(pair=(obs, action), q_update=(old, alpha, reward, gamma, future, q[obs, action]))
    return td_error


def q_formulas(agent: Agent, *symbols: str, tables: tuple[str, ...] = ("q",)) -> list[Equation]:
    """The step's first calls of `q_update`, which were made on `tables`, with a symbol for each."""
    equations = []
    calls = named_terms("pair", "q_update"), named_terms("next_obs", "next_values", "ended")
    for q, table, (pair, terms), (after, values, ended) in zip(symbols, cycle(tables), *calls):
        old, alpha, reward, gamma, future, new = terms
        source = () if ended else (table, after, values.argmax())
        equations.append(
            Equation(
                f"{q}(S, A) ← {q}(S, A) + α × (R + γ × max {q}(S′, ·) − {q}(S, A))",
                Term(f"{q}(S, A)", "old value", old, (table, *pair)),
                Term("α", "step size", alpha),
                Term("R", "reward", reward),
                Term("γ", "discount", gamma),
                Term(
                    f"max {q}(S′, ·)",
                    "nothing follows" if ended else "best next value",
                    future,
                    source,
                ),
                result=new,
                name="new value",
                at=agent.task.pair(*pair),
            )
        )
    return equations
