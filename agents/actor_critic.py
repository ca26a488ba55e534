"""Actor–critic with eligibility traces, on observations instead of states."""

from typing import ClassVar, Self

from fogwalk.arrays import Floats
from fogwalk.learning import (
    Agent,
    AgentParams,
    Equation,
    Family,
    Field,
    Percept,
    Rng,
    Step,
    Task,
    Term,
    TracedTable,
    TracedValues,
    name_terms,
    named_terms,
    portable,
    softmax_keeping,
    softmax_policy,
)

SCALE_MEMORY = 0.9999  # a step


class ActorCritic(Agent):
    """Climbs the gradient of the return, so it can settle on a policy that is rightly random.

    Like profit sharing it has no memory; unlike it, it takes negative rewards.
    """

    title = "Actor-critic"
    family = Family.LEARNING
    display_names: ClassVar = {
        "logit": "Preferences θ",
        "step_size": "Present step size α",
        "scale": "Size of errors m",
    }

    class Params(AgentParams):
        alpha: float = Field(
            0.3, gt=0, le=10, title="Actor's step size α", description="The actor's first step size"
        )
        alpha_halves_at: float = Field(20_000, gt=0, description="Episodes until it has halved")
        beta: float = Field(
            0.002, gt=0, le=1, title="Critic's step size β", description="The critic's step size"
        )
        trace_decay: float = Field(0.95, ge=0, le=1, description="λ: how far back an error reaches")
        doubt: float = Field(0.01, ge=0, le=1, description="Early pull towards even odds")
        doubt_lasts: float = Field(40_000, gt=0, description="Steps until the pull is 1/e of that")

    def setup(self, task: Task) -> None:
        self.logit = TracedTable(task)
        self.value = TracedValues(task)
        self.td_error = 0.0
        self.step_size = self.alpha
        self._odds = task.table("action")  # the policy at the present observation
        self._steps = self._episodes = 0.0
        self.scale = 1.0  # how large errors have lately been, summed along a trace
        self._summed_error = 0.0

    def begin(self, seen: Percept) -> None:
        self.logit.clear_traces()
        self.value.clear_traces()
        self._summed_error = 0.0
        self._episodes += 1

    def act(self, seen: Percept, rng: Rng) -> int:
        return softmax_keeping(self._odds, self.logit[seen.obs], 1.0, rng)

    def learn(self, step: Step) -> None:
        obs = step.seen.obs
        self._steps += 1
        self.step_size = self.alpha / (1 + self._episodes / self.alpha_halves_at)
        pull = self.step_size * self.doubt * portable.exp(-self._steps / self.doubt_lasts)
        future = 0.0 if step.terminated else self.value[step.next.obs]
        self.td_error = step.reward + self.gamma * future - self.value[obs]
        name_terms(future=future, old=self.value[obs], pull=pull)

        self.value.add_trace(obs, 1.0)
        self.value.reinforce(self.beta * self.td_error)
        self.value.decay(self.gamma * self.trace_decay)

        # Large rewards would otherwise throw the policy into a corner that it cannot leave.
        self._summed_error = self.gamma * self.trace_decay * self._summed_error + self.td_error
        push = self.step_size * self.td_error
        if self.scale > 1 or abs(self._summed_error) > 1:  # or else the scale stays 1
            self.scale = max(1.0, self.scale * SCALE_MEMORY, abs(self._summed_error))
            push /= self.scale

        self.logit.add_softmax_trace(obs, step.action, self._odds)  # z ← z + ∇ ln π
        logits = self.logit.writable_row(obs)
        for action in range(self.actions):
            logits[action] += pull * (1 / self.actions - self._odds[action])
        self.logit.reinforce(push)
        self.logit.decay(self.gamma * self.trace_decay)

    def policy(self) -> Floats:
        return softmax_policy(self.logit.values(), 1.0)

    def explain(self, step: Step, before: Self) -> list[str | Equation]:
        if not (terms := named_terms("future", "old", "pull")):
            return []
        (future, old, pull), error = terms[-1], Term("δ", "TD error", self.td_error)
        following = Term("V(S′)", "next value", future, ("value", step.next.obs))
        return [
            Equation(
                "δ = R + γ × V(S′) − V(S)",
                Term("R", "reward", step.reward),
                Term("γ", "discount", self.gamma),
                Term("V(S′)", "nothing follows", future) if step.terminated else following,
                Term("V(S)", "old value", old, ("value", step.seen.obs)),
                result=self.td_error,
                name="TD error",
            ),
            Equation(
                "V(s) += β × δ × z(s)",
                Term("β", "critic's step size", self.beta),
                error,
                Term("z(s)", "its trace"),
                name="every value",
            ),
            Equation(
                "θ(s, a) += α × δ / m × z(s, a)",
                Term("α", "actor's step size", self.step_size),
                error,
                Term("m", "size of recent errors", self.scale),
                Term("z(s, a)", "its trace"),
                name="every preference",
            ),
            Equation(
                "θ(S, a) += d × (1 / n − π(a | S))",
                Term("d", "pull to even odds", pull),
                Term("n", "actions", self.actions),
                Term("π(a | S)", "its probability"),
                name="each preference here",
            ),
        ]
