"""Q-learning, from Watkins, "Learning from Delayed Rewards"."""

from typing import Self

from fogwalk.arrays import Floats
from fogwalk.learning import (
    Agent,
    AgentParams,
    Field,
    Percept,
    Rng,
    Step,
    Task,
    at_start,
    best,
    epsilon_greedy,
    epsilon_greedy_policy,
    figure,
)


class QLearning(Agent):
    """Watkins's Q-learning with ε-greedy exploration and optimistic starting values."""

    suggested = True

    class Params(AgentParams):
        alpha: float = Field(0.5, gt=0, le=1, description="Step size")
        epsilon: float = Field(0.1, ge=0, le=1, description="Chance of a random action")
        initial: float = Field(
            1.0,
            description="Starting value; a high one drives exploration",
            json_schema_extra=at_start,
        )

    def setup(self, task: Task) -> None:
        self.q = task.table("observation", "action", fill=self.initial)
        self.td_error = 0.0
        self._future = 0.0

    def act(self, seen: Percept, rng: Rng) -> int:
        return epsilon_greedy(self.q[seen.obs], self.epsilon, rng)

    def learn(self, step: Step) -> None:
        self.td_error, self._future = q_update(self.q, step, step.reward, self.alpha, self.gamma)

    def policy(self) -> Floats:
        return epsilon_greedy_policy(self.q, self.epsilon)

    def explain(self, step: Step, before: Self) -> list[str]:
        return [q_formula(self, "Q", before.q, self.q, step, step.reward, self._future)]


def q_update(
    q: Floats, step: Step, reward: float, alpha: float, gamma: float
) -> tuple[float, float]:
    """Move one entry towards its target. Returns the error and the next observation's value."""
    future = 0.0 if step.terminated else best(q[step.next.obs])
    td_error = reward + gamma * future - q[step.seen.obs, step.action]
    q[step.seen.obs, step.action] += alpha * td_error
    return td_error, future


def q_formula(
    agent: Agent, name: str, before: Floats, after: Floats, step: Step, reward: float, future: float
) -> str:
    pair = step.seen.obs, step.action
    old = figure(before[pair])
    return (
        f"{name}({agent.task.pair(*pair)}) = {old} + {figure(agent.alpha)} × ({figure(reward)}"
        f" + {figure(agent.gamma)} × {figure(future)} − {old}) = {figure(after[pair])}"
    )
