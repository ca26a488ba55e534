"""QMDP, from Littman, Cassandra and Kaelbling, "Learning Policies for Partially Observable
Environments: Scaling Up"."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Self

import numpy as np

from fogwalk.arithmetic import multiplier
from fogwalk.arrays import Floats, Ints
from fogwalk.errors import FogwalkError
from fogwalk.formatting import percent
from fogwalk.learning import (
    Agent,
    AlphaVectors,
    Belief,
    Equation,
    Family,
    Percept,
    Rng,
    Step,
    Task,
    Term,
    epsilon_greedy,
    epsilon_greedy_policy,
    figure,
    portable,
)
from fogwalk.world import Model

PRECISION = 1e-12
MOST_WORK = 2 * 10**9  # multiplications in value iteration; a few seconds
STATES_IN_FORMULA = 3


class Qmdp(Agent):
    """Tracks a belief, and acts as if it would see the state from the next step on."""

    title = "QMDP"
    family = Family.HIDDEN_STATE
    given_model = True
    has_memory = True

    def setup(self, task: Task) -> None:
        self.tracker = Belief(task)
        vectors, actions = self.plan(task)
        self._vectors = task.constant(vectors)  # [state, vector]
        self._vector_action = task.constant(actions, np.int64)
        self._values = np.zeros(task.actions)  # of each action, when it last chose
        self.certainty = 0.0  # the probability of the likeliest state

    def plan(self, task: Task) -> tuple[Floats, Ints]:
        """Alpha vectors as columns, and the action of each. Here they are the MDP's Q values."""
        return visible_values(task.model, planning_discount(task)), np.arange(task.actions)

    def begin(self, seen: Percept) -> None:
        self.tracker.begin(seen)
        self.certainty = self.tracker.certainty()

    def act(self, seen: Percept, rng: Rng) -> int:
        self.value_actions()
        return epsilon_greedy(self._values, 0.0, rng)

    def learn(self, step: Step) -> None:
        self.tracker.update(step)
        self.certainty = self.tracker.certainty()

    def value_actions(self) -> None:
        self.tracker.expect_into(self._values, self._vectors)

    def action_values(self, seen: Percept) -> Floats:
        self.value_actions()
        return self._values

    def action_probabilities(self, seen: Percept) -> Floats:
        return epsilon_greedy_policy(self.action_values(seen)[None], 0.0)[0, :]

    def belief(self) -> Floats:
        return self.tracker.probabilities()

    def status(self) -> Mapping[str, str]:
        tied, share = np.isclose(self.belief(), self.certainty).sum(), percent(self.certainty, 2)
        if tied > 1:
            return {"Likeliest": f"{tied:,} states ({share} each)"}
        return {"Likeliest": f"{self.task.model.state_names[self.tracker.likeliest()]} ({share})"}

    def pictures(self) -> Mapping[str, AlphaVectors]:
        model = self.task.model
        if len(pair := np.flatnonzero(~model.terminal)) != 2:
            return {}
        actions = [model.action_names[action] for action in self._vector_action]
        states = [model.state_names[state] for state in pair.tolist()]
        note = (
            "Each line is the value of one plan. The highest line at the belief gives the action."
        )
        picture = AlphaVectors(self._vectors[pair].T, actions, states, self.belief()[pair[1]], note)
        return {"Alpha vectors": picture}

    def explain(self, step: Step, before: Self) -> list[str | Equation]:
        before.value_actions()
        lines = before.formulas(step.action)
        if self.tracker.restarts > before.tracker.restarts:
            lines.append("Its belief ruled out what it saw, so it started again from “anywhere”.")
        return lines

    def formulas(self, action: int) -> list[str | Equation]:
        worth = "value if the state were seen"
        return [self.sum_formula(action, self._vectors[:, action], "Q(s, a)", worth)]

    def sum_formula(self, action: int, vector: Floats, symbol: str, name: str) -> Equation:
        """The action's value as a sum over the states, the likeliest first."""
        belief = self.belief()
        states = np.argsort(-belief, kind="stable")[: np.count_nonzero(belief)]
        terms = [f"{figure(belief[s])} × {figure(vector[s])}" for s in states[:STATES_IN_FORMULA]]
        total = " + ".join(terms + ["…"] * (len(states) > len(terms)))
        return Equation(
            f"value(a) = Σ b(s) × {symbol}",
            Term(f"Σ b(s) × {symbol}", f"belief in each state × {name}", total),
            result=self._values[action],
            name="the action's value",
            at=self.task.action_names[action],
        )


def planning_discount(task: Task) -> float:
    """A plan needs a discount below 1. In place of 1, it looks about one episode ahead."""
    return task.discount if task.discount < 1 else min(1 - 1 / (1 + task.step_limit), 0.9999)


@lru_cache(maxsize=2)
def visible_values(model: Model, discount: float) -> Floats:
    """Q(s, a) for an agent that sees the state, by value iteration."""
    from fogwalk.analysis.solver.process import Process  # here, since scipy takes a while

    process = Process.of(model, discount)
    rewards, moves = process.reward, process.matrix()  # the moves' weights include the discount
    # By then a reward has reached the farthest state, and whatever comes later has faded.
    enough = model.states + (portable.log(PRECISION) / portable.log(discount) if discount else 0)
    values, expected = np.zeros(model.states), multiplier(moves)
    for sweep in range(MOST_WORK // (moves.nnz + 10_000)):
        q: Floats = rewards + expected(values).reshape(rewards.shape)
        values, before = np.maximum.reduce(list(q.T)), values
        if sweep >= enough or (abs(values - before) <= PRECISION * abs(values)).all():
            q.flags.writeable = False  # so that runs share it
            return q
    raise FogwalkError(
        f"No plan can be made here: with {model.states:,} states and a discount of {discount:g}, "
        "value iteration does not settle within its budget. Use a smaller world or discount."
    )
