"""Sarsa(λ), as in Sutton and Barto, "Reinforcement Learning: An Introduction"."""

from typing import Literal, Self

from fogwalk.arrays import Floats
from fogwalk.learning import (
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
    Softmax,
    Step,
    Task,
    Term,
    TracedTable,
    name_terms,
    named_terms,
)


class Sarsa(DecayingAgent):
    """Sarsa(λ): learns the value of the policy it follows, spreading each error along a trace.

    The update for S, A, R needs the next action A′. The user may steer that action, so the update
    waits until A′ has really been taken.
    """

    title = "Sarsa(λ)"
    family = Family.LEARNING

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
        alpha_half_life: HalfLife = 0.0
        epsilon_half_life: HalfLife = 0.0

    def setup(self, task: Task) -> None:
        self.q = TracedTable(task)  # Q, with its traces z
        self.td_error = 0.0
        self._obs, self._action, self._reward = 0, 0, 0.0  # S, A, R
        self._waiting = False  # for A′

    @property
    def exploration_rule(self) -> ExplorationRule:
        if self.exploration == "softmax":
            return Softmax(self.temperature)
        return EpsilonGreedy(self.epsilon)

    def begin(self, seen: Percept) -> None:
        super().begin(seen)
        self.q.clear_traces()  # z ← 0

    def act(self, seen: Percept, rng: Rng) -> int:
        return self.exploration_rule.sample(self.q[seen.obs], rng)

    def learn(self, step: Step) -> None:
        obs, action = step.seen.obs, step.action
        if self._waiting:
            self._update(self.q[obs, action])  # Q(S′, A′)
        self._obs, self._action, self._reward = obs, action, step.reward  # S ← S′; A ← A′
        self._waiting = True
        if self.traces == "clearing":
            self.q.replace_row(obs, action)  # z(S, ·) ← 0; z(S, A) ← 1
        elif self.traces == "replacing":
            self.q.replace_trace(obs, action)  # z(S, A) ← 1
        else:
            self.q.add_trace(obs, action, 1.0)  # z(S, A) ← z(S, A) + 1
        if step.terminated:
            self._update(0.0)  # Q(terminal, ·) = 0

    def cut_short(self, seen: Percept) -> None:
        self._update(self.exploration_rule.expected_value(self.q[seen.obs]))  # there is no A′

    def _update(self, future: float) -> None:
        old = self.q[self._obs, self._action]
        self.td_error = self._reward + self.gamma * future - old  # δ ← R + γ Q(S′, A′) − Q(S, A)
        self.q.reinforce(self.alpha * self.td_error)  # Q ← Q + α δ z
        self.q.decay(self.gamma * self.trace_decay)  # z ← γ λ z
        self._waiting = False
        name_terms(pair=(self._obs, self._action), sarsa=(self._reward, future, old, self.td_error))

    def policy(self) -> Floats:
        return self.exploration_rule.probabilities(self.q.values())

    def explain(self, step: Step, before: Self) -> list[str | Equation]:
        lines: list[str | Equation] = []
        taken = ("q", step.seen.obs, step.action)
        for done, (pair, (reward, future, old, error)) in enumerate(named_terms("pair", "sarsa")):
            following = Term("Q(S′, A′)", "next value", future, taken)
            if done or not before._waiting:  # this step's own update, which has no A′
                name = "nothing follows" if step.terminated else "expected next value"
                following = Term("Q(S′, A′)", name, future)
            lines += [
                Equation(
                    "δ = R + γ × Q(S′, A′) − Q(S, A)",
                    Term("R", "reward", reward),
                    Term("γ", "discount", self.gamma),
                    following,
                    Term("Q(S, A)", "old value", old, ("q", *pair)),
                    result=error,
                    name="TD error",
                    at=self.task.pair(*pair),
                ),
                Equation(
                    "Q(s, a) += α × δ × z(s, a)",
                    Term("α", "step size", self.alpha),
                    Term("δ", "TD error", error),
                    Term("z(s, a)", "its trace"),
                    name="every value",
                ),
            ]
        if self._waiting:
            lines.append(f"Q({self.task.pair(self._obs, self._action)}) waits for the next action.")
        return lines
