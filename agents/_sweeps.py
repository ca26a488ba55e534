"""What value iteration and policy iteration share: the model, and the order of the backups."""

import zlib
from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal, Self

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.learning import (
    Agent,
    AgentParams,
    Equation,
    Field,
    Step,
    Task,
    Term,
    best,
    figure,
)
from fogwalk.learning.component import Axis
from fogwalk.learning.tables import copy_renumbered

MOST_OUTCOMES = 200_000  # in one step, which then takes about a millisecond
ROUNDING = 1e-12  # action values that differ by a smaller share than this are a tie
SUBSCRIPTS = "₁₂₃₄"  # for the outcomes that a formula shows
BELLMAN_SUM = "Σ p(s′, r | s, a) × (r + γ × V(s′))"


class Sweeper(Agent):
    """Each step of the run is one move in the world, and then one sweep or one backup.

    A subclass writes `back_up`. Its `s` is the observation that the state gives.
    """

    given_model = True
    needs_state = True
    display_names: ClassVar = {
        "delta": "Largest change Δ",
        "sweeps": "Sweeps k",
        "pi": "Policy π",
    }

    class Params(AgentParams):
        step_by: Literal["sweep", "backup"] = Field(
            "sweep", description="What one step plans: every state, or the next state"
        )
        in_place: bool = Field(
            False, description="Use each new value at once, and not only in the next sweep"
        )
        theta: float = Field(
            0.0,
            ge=0,
            le=1,
            title="Threshold θ",
            description="The values have settled when a sweep changes none by more than this",
        )

    def setup(self, task: Task) -> None:
        self.v = task.table("observation")
        self.q = task.table("observation", "action")  # as each state's last backup found it
        self.sweeps = 0
        self.delta = 0.0
        self._last_v = task.table("observation")  # as the sweep began
        self._start = self._stop = 0  # the last step backed up `_order[_start:_stop]`
        self._planned_for = -1

        model, outcomes, constant = task.model, task.model.outcomes, task.constant
        shown = model.own_observations
        assert shown is not None
        self._states = constant(np.flatnonzero(~model.terminal), np.int32)
        self._order = constant(shown[self._states], np.int32)
        place = np.full(task.observations, -1)  # in that order, for those that are planned for
        place[self._order] = np.arange(len(self._order))
        self._place = constant(place, np.int32)
        self._first = constant(outcomes.first, np.int64)
        self._p, self._r = constant(outcomes.probability), constant(outcomes.reward)
        self._next = constant(np.where(outcomes.ends, -1, shown[outcomes.next_state]), np.int32)
        self._most_backups = max(1, MOST_OUTCOMES * model.states // len(self._p))
        # A constant follows a change of world, so this tells the planner of one.
        parts = self._order, self._first, self._p, self._r, self._next, np.array([self.gamma])
        self._rules = constant([zlib.crc32(np.array([zlib.crc32(p.data) for p in parts]).data)])

    def learn(self, step: Step) -> None:
        if self._planned_for != self._rules[0]:
            self.start_planning()
        if self.has_settled():
            self._start = self._stop
            return
        self._start = self._stop % len(self._order)
        if self._start == 0:
            self._last_v[:] = self.v
            self.begin_sweep()
        backups = 1 if self.step_by == "backup" else self._most_backups
        self._stop = min(self._start + backups, len(self._order))
        for place in range(self._start, self._stop):
            s = int(self._order[place])
            self._look_ahead(int(self._states[place]), self.q[s])
            self.back_up(s)
        if self._stop == len(self._order):
            self.sweeps += 1
            self.end_sweep()

    def _look_ahead(self, state: int, q: Floats) -> None:
        """Q(s, a) = Σ p(s′, r | s, a) [r + γ V(s′)], for each action."""
        for action in range(self.actions):
            row, total = state * self.actions + action, 0.0
            for at in range(self._first[row], self._first[row + 1]):
                after, future = self._next[at], 0.0
                if after >= 0:
                    future = self.v[after] if self.in_place else self._last_v[after]
                total += self._p[at] * (self._r[at] + self.gamma * future)
            q[action] = total
        top = best(q)
        for action in range(self.actions):
            if top - q[action] <= ROUNDING * abs(top):
                q[action] = top

    def back_up(self, s: int) -> None:
        """`self.q[s]` has just been brought up to date."""
        raise NotImplementedError

    def set_value(self, s: int, value: float) -> None:
        self.delta = max(self.delta, abs(value - self.v[s]))
        self.v[s] = value

    def start_planning(self) -> None:
        """The rules are new. Old values are a good first guess, but only if a discount makes them
        fade: without one, a loop that pays nothing would keep a value that is no longer true."""
        self._planned_for, self._stop, self.sweeps = int(self._rules[0]), 0, 0
        for s in range(len(self.v)):
            if self.gamma == 1 or self._place[s] < 0:
                self.forget(s)

    def forget(self, s: int) -> None:
        self.v[s] = 0.0
        self.q[s] = 0.0

    def begin_sweep(self) -> None:
        self.delta = 0.0

    def end_sweep(self) -> None:
        pass

    def has_settled(self) -> bool:
        is_swept = self._planned_for == self._rules[0] and self._stop == len(self._order)
        return bool(is_swept and self.delta <= self.theta)

    def carry(self, earlier: Self, numbers: Mapping[Axis, Ints]) -> bool:
        if "observation" in numbers and (numbers["observation"] < 0).all():
            return False  # so that the user is told
        copy_renumbered(self.v, earlier.v, ("observation",), numbers)
        copy_renumbered(self.q, earlier.q, ("observation", "action"), numbers)
        self._planned_for, self.sweeps = earlier._planned_for, earlier.sweeps
        return True

    def status(self) -> Mapping[str, str]:
        if 0 < self._stop < len(self._order):
            return {"Sweep": f"{self.sweeps + 1:,}, state {self._stop:,} of {len(self._order):,}"}
        return {"Sweep": f"{self.sweeps:,}" + ", settled" * self.has_settled()}

    def explain(self, step: Step, before: Self) -> Sequence[str | Equation]:
        """The backup that changed most, with its sums; then that of the agent's own state."""
        done, here = self._order[self._start : self._stop], step.seen.obs
        if not len(done):
            rested = f"The values have settled, with Δ = {figure(self.delta)}. It plans no more."
            return [self.backup(here), *self._sums(here, before), rested]
        s = int(done[np.argmax(self.changes(before)[done])])
        lines = [self.backup(s), *self._sums(s, before)]
        if len(done) > 1:
            lines.append(f"Of the {len(done):,} backups in this step, none changed more.")
        if here != s and here in done:
            lines += ["Where the agent stood:", self.backup(here)]
        return lines

    def explain_entry(
        self, table: str, index: tuple[int, ...], before: Self
    ) -> Sequence[str | Equation]:
        s = index[0]
        is_done = table in ("v", "q", "pi") and self._start <= self._place[s] < self._stop
        return [self.backup(s), *self._sums(s, before)] if is_done else []

    def changes(self, before: Self) -> Floats:
        moved: Floats = np.abs(self.v - before.v)
        return moved

    def backup(self, s: int) -> Equation:
        raise NotImplementedError

    def _sums(self, s: int, before: Self) -> list[str | Equation]:
        """Each action's Bellman sum. The best action's has terms that lead to their backups."""
        place, names = self._place[s], self.task.observation_names
        first = self._first[self._states[place] * self.actions :]
        # In place, the states before this one already had their new values.
        v, renewed = self._last_v.copy(), self._order[: place * self.in_place]
        v[renewed] = self.v[renewed]
        lines: list[str | Equation] = []
        for action in range(self.actions):
            outcomes = range(first[action], first[action + 1])
            parts, terms = [], [Term("γ", "discount", self.gamma)]
            for n, at in zip(SUBSCRIPTS, outcomes, strict=False):
                future = Term(f"V(s{n})", "nothing follows", 0)
                if (after := int(self._next[at])) >= 0:
                    entry = ("v", after) if v[after] == before.v[after] else ()
                    future = Term(future.symbol, f"value of {names[after]}", v[after], entry)
                parts.append(f"p{n} × (r{n} + γ × V(s{n}))")
                terms += [
                    Term(f"p{n}", "probability" * (at == outcomes[0]), self._p[at]),
                    Term(f"r{n}", "reward" * (at == outcomes[0]), self._r[at]),
                    future,
                ]
            rule = "Q(s, a) = " + " + ".join(parts + ["…"] * (len(outcomes) > len(parts)))
            pair, result = self.task.pair(s, action), self.q[s, action]
            line = Equation(rule, *terms, result=result, name="action value", at=pair)
            lines = [line, *lines] if action == np.argmax(self.q[s]) else [*lines, str(line)]
        return lines
