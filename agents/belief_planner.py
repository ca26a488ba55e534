"""Acting on the solver's plan, which knows what information is worth."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.errors import FogwalkError
from fogwalk.learning import (
    AgentParams,
    Equation,
    Family,
    Field,
    Task,
    Term,
    at_start,
    best,
    figure,
)
from fogwalk.learning.component import Scratch
from fogwalk.world import Model

from .qmdp import Qmdp, planning_discount, visible_values

CLOSE = 1e-6  # the solver stops early when its bounds differ by this share
ROW_OVERHEAD = 50  # multiplications that take as long as finding a row


class Plan(NamedTuple):
    vectors: Floats  # [state, vector]
    actions: Ints  # by vector
    worth: float  # the solver's lower bound


class BeliefPlanner(Qmdp):
    """Solves the POMDP before its first step, then tracks a belief and follows that plan."""

    title = "Belief planner"
    family = Family.HIDDEN_STATE

    class Params(AgentParams):
        work: int = Field(
            500_000,
            ge=1,
            le=10**8,
            description="The most work that the solver may do; a million takes about a second",
            json_schema_extra=at_start,
        )
        look_ahead: int = Field(
            50_000,
            ge=0,
            le=10**9,
            description="It looks one step ahead whenever that takes at most this much work",
        )

    def setup(self, task: Task) -> None:
        super().setup(task)
        model, each = task.model, task.model.outcomes
        rewards = np.add.reduceat(each.probability * each.reward, each.first[:-1])
        self._rewards = task.constant(rewards.reshape(model.states, model.actions))
        self._discount = planning_discount(task)
        self._scores = np.zeros(len(self._vector_action)).view(Scratch)
        self._looked_ahead = False
        # The work of looking ahead from one state: a row of vectors for all that can follow.
        branches = np.diff(model.sensor.first)[each.sensor_row].sum() / model.states
        self._work_by_state = branches * (len(self._scores) + ROW_OVERHEAD)

    def plan(self, task: Task) -> tuple[Floats, Ints]:
        vectors, actions, worth = solution(task.model, planning_discount(task), self.work)
        self._worth = task.constant([worth])  # like the vectors, it is made afresh for a save
        return vectors, actions

    def value_actions(self) -> None:
        """Either way, the best action's value is one that the agent is sure to earn on average."""
        self._looked_ahead = self.tracker.now.count * self._work_by_state <= self.look_ahead
        if self._looked_ahead:
            self.tracker.expect_into(self._values, self._rewards)
            for action in range(self.actions):
                self._values[action] += self._discount * self.value_after(action)
            return
        self.tracker.expect_into(self._scores, self._vectors)
        self._values[:] = -np.inf
        for vector in range(len(self._scores)):
            action = self._vector_action[vector]
            self._values[action] = max(self._values[action], self._scores[vector])

    def value_after(self, action: int) -> float:
        """Σ over the observations that may follow, of its probability × the best vector there."""
        self.tracker.foresee(action)
        total = 0.0
        for sight in range(self.tracker.sights.count):
            self.tracker.predict(action, self.tracker.sights.items[sight])
            self.tracker.after.product_into(self._scores, self._vectors)
            total += best(self._scores)
        return total

    def status(self) -> Mapping[str, str]:
        worth = f"at least {figure(self._worth[0])}"
        if self._discount != self.gamma:
            worth += f" at γ = {figure(self._discount)}"
        return {**super().status(), "Its plan earns": worth}

    def formulas(self, action: int) -> list[str | Equation]:
        name, belief = self.task.action_names[action], self.belief()
        if self._looked_ahead:
            return [
                Equation(
                    "value(a) = R(b, a) + γ × E[V(b′)]",
                    Term("R(b, a)", "expected reward", belief @ self._rewards[:, action]),
                    Term("γ", "discount", self._discount),
                    Term("E[V(b′)]", "expected value of the next belief", self.value_after(action)),
                    result=self._values[action],
                    name="the action's value",
                    at=name,
                )
            ]
        vectors = self._vectors[:, self._vector_action == action]
        if not vectors.size:
            return [f"None of its plans begins with {name}."]
        vector = vectors[:, np.argmax(belief @ vectors)]
        return [self.sum_formula(action, vector, "α(s)", "the action's best alpha vector")]


@lru_cache(maxsize=2)
def solution(model: Model, discount: float, work: int) -> Plan:
    """Every run in one world shares it."""
    from fogwalk.analysis.solver import Bounds, Solver  # here, since scipy takes a while
    from fogwalk.analysis.solver.observed import is_observed

    if is_observed(model):  # then there is no information to value, and QMDP's plan is the best
        q = visible_values(model, discount)
        return Plan(q, np.arange(model.actions), model.start @ q.max(axis=1))

    def have_met(bounds: Bounds) -> bool:
        return bounds.gap <= CLOSE * abs(bounds.lower)

    try:
        bounds = Solver(model, discount=discount).advance(gap=0, work=work, progress=have_met)
        vectors = np.ascontiguousarray(bounds.policy.vectors.T)
    except FogwalkError as error:
        raise FogwalkError(f"belief-planner cannot plan here. {error}") from None
    vectors.flags.writeable = False  # so that runs share it
    return Plan(vectors, bounds.policy.actions, bounds.lower)
