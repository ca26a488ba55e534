"""Your own agent. Watch it with `fogwalk open cliff --agent THIS_FILE`, and edit as it runs."""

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
    epsilon_greedy,
    epsilon_greedy_mean,
    epsilon_greedy_policy,
    figure,
)


class MyAgent(Agent):
    """Expected Sarsa: learns the value of the ε-greedy policy that it follows."""

    class Params(AgentParams):  # each becomes self.<name>, a slider and a --set key
        alpha: float = Field(0.2, gt=0, le=1, description="Step size")
        epsilon: float = Field(0.1, ge=0, le=1, description="Chance of a random action")

    def setup(self, task: Task) -> None:
        # Whatever you create here is drawn, saved and rewound for you.
        self.q = task.table("observation", "action")
        self.target = 0.0
        self.td_error = 0.0

    def act(self, seen: Percept, rng: Rng) -> int:
        return epsilon_greedy(self.q[seen.obs], self.epsilon, rng)

    def learn(self, step: Step) -> None:
        self.target = step.reward
        if not step.terminated:
            self.target += self.gamma * epsilon_greedy_mean(self.q[step.next.obs], self.epsilon)
        self.td_error = self.target - self.q[step.seen.obs, step.action]
        self.q[step.seen.obs, step.action] += self.alpha * self.td_error

    # The rest is optional, and is never compiled.

    def policy(self) -> Floats:
        return epsilon_greedy_policy(self.q, self.epsilon)

    def explain(self, step: Step, before: Self) -> list[str]:
        pair = step.seen.obs, step.action
        old, new = figure(before.q[pair]), figure(self.q[pair])
        change = f"{figure(self.alpha)} × ({figure(self.target)} − {old})"
        return [f"Q({self.task.pair(*pair)}) = {old} + {change} = {new}"]
