"""Sarsa(λ), as in Sutton and Barto, "Reinforcement Learning: An Introduction"."""

from typing import Literal, Self

from fogwalk.arrays import Floats
from fogwalk.learning import (
    Agent,
    AgentParams,
    Field,
    Percept,
    Rng,
    Step,
    Task,
    TracedTable,
    epsilon_greedy,
    epsilon_greedy_mean,
    epsilon_greedy_policy,
    figure,
    softmax,
    softmax_mean,
    softmax_policy,
)


class Sarsa(Agent):
    """Sarsa(λ): learns the value of the policy it follows, spreading each error along a trace.

    A move's update needs the action that follows it, so it is made one step late.
    """

    class Params(AgentParams):
        alpha: float = Field(0.01, gt=0, le=1, description="Step size")
        trace_decay: float = Field(0.9, ge=0, le=1, description="λ: how far back an error reaches")
        traces: Literal["clearing", "replacing", "accumulating"] = Field(
            "clearing", description="What a visit does to the observation's traces"
        )
        exploration: Literal["softmax", "epsilon"] = Field(
            "softmax", description="How an action is drawn from the values"
        )
        temperature: float = Field(0.2, gt=0, le=100, description="Softmax: lower is greedier")
        epsilon: float = Field(0.1, ge=0, le=1, description="Epsilon: chance of a random action")

    def setup(self, task: Task) -> None:
        self.q = TracedTable(task)
        self.td_error = 0.0
        self._waiting = False  # whether a move is waiting for the next action
        self._obs, self._action, self._reward = 0, 0, 0.0
        self._terms = task.table(2, 3)  # for `explain`: a step can finish two moves

    def begin(self, seen: Percept) -> None:
        self.q.clear_traces()

    def act(self, seen: Percept, rng: Rng) -> int:
        if self.exploration == "softmax":
            return softmax(self.q[seen.obs], self.temperature, rng)
        return epsilon_greedy(self.q[seen.obs], self.epsilon, rng)

    def learn(self, step: Step) -> None:
        obs, action = step.seen.obs, step.action
        if self._waiting:
            self._finish_move(self.q[obs, action], 0)
        if self.traces == "clearing":
            self.q.replace_row(obs, action)
        elif self.traces == "replacing":
            self.q.replace_trace(obs, action)
        else:
            self.q.add_trace(obs, action, 1.0)
        self._waiting, self._obs, self._action, self._reward = True, obs, action, step.reward
        if step.terminated:
            self._finish_move(0.0, 1)

    def cut_short(self, seen: Percept) -> None:
        # No action follows, so the policy's expected value stands in for its value.
        if self.exploration == "softmax":
            self._finish_move(softmax_mean(self.q[seen.obs], self.temperature), 1)
        else:
            self._finish_move(epsilon_greedy_mean(self.q[seen.obs], self.epsilon), 1)

    def _finish_move(self, future: float, turn: int) -> None:
        estimate = self.q[self._obs, self._action]
        self.td_error = self._reward + self.gamma * future - estimate
        self.q.reinforce(self.alpha * self.td_error)
        self.q.decay(self.gamma * self.trace_decay)
        self._waiting = False
        terms = self._terms[turn]
        terms[0], terms[1], terms[2] = future, estimate, self.td_error

    def policy(self) -> Floats:
        if self.exploration == "softmax":
            return softmax_policy(self.q.values(), self.temperature)
        return epsilon_greedy_policy(self.q.values(), self.epsilon)

    def explain(self, step: Step, before: Self) -> list[str]:
        lines = self._formula(before, self._terms[0]) if before._waiting else []
        if self._waiting:
            pair = self.task.pair(self._obs, self._action)
            return [*lines, f"Q({pair}) waits for the next action."]
        return [*lines, *self._formula(self, self._terms[1])]

    def _formula(self, holder: Self, terms: Floats) -> list[str]:
        future, estimate, error = map(figure, terms)
        return [
            f"δ({self.task.pair(holder._obs, holder._action)}) = {figure(holder._reward)}"
            f" + {figure(self.gamma)} × {future} − {estimate} = {error}",
            f"Every Q += {figure(self.alpha)} × {error} × its trace",
        ]
