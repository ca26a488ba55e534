"""Breakpoints as the step loop checks them, and whatever else must see every step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fogwalk.arrays import Bools, Floats, Ints
from fogwalk.engine.state.env_state import EnvState
from fogwalk.engine.step.alias_sampler import index
from fogwalk.learning import Step
from fogwalk.learning.component import Component
from fogwalk.learning.tables import operate

# What a watchpoint looks at: first events in the world, then values in the run's memory.
ZONE, ORIGIN, ACTION, EXPLORED, OBSERVATION, HISTORY, GOAL, TIMEOUT, EPISODE, REWARD = range(10)
VALUE, GREEDY, BYTES = range(10, 13)

# A comparison is the set of orderings that satisfy it.
BELOW, EQUAL, ABOVE = 1, 2, 4
CHANGES = 0

_LARGE_PRIME = 2**52 - 47


class Watchpoint(NamedTuple):
    source: int
    test: int = CHANGES
    level: float = 0.0  # for EXPLORED, −1 if the table holds costs, and otherwise 1
    operations: Sequence[int] = ()  # between the operands of the value's formula
    addresses: Sequence[Sequence[int]] = ((),)  # a row for each value: its operands, or its bytes
    zone: Bools | None = None  # by state
    strides: Sequence[int] = ()  # how far each operand moves from one row of its table to the next
    also: Sequence["Watchpoint"] = ()  # which must hold at the same step


class Watchpoints(Component):
    """It can also count actions in the `tallied` zones, and keep the last `kept` steps: the
    outcome of each, and the `copied` words of memory. `kept` is a power of two."""

    def __init__(
        self,
        points: Sequence[Watchpoint],
        actions: int,
        stops: bool = True,
        tallied: Bools | None = None,
        kept: int = 0,
        copied: Sequence[int] | Ints = (),
    ) -> None:
        parts = [part for point in points for part in (*point.also, point)]
        self.count = len(parts)
        self.actions = actions
        self.stops = stops  # otherwise it runs on, and remembers the latest hit
        self.hit = self.hit_step = -1
        self.is_steered = False
        self.whole = np.array(  # the watchpoint that each part belongs to
            [at for at, point in enumerate(points) for _ in range(len(point.also) + 1)], np.int64
        )
        self.is_last = np.diff(self.whole, append=len(points)) > 0
        self.source = np.array([part.source for part in parts], np.int64)
        self.test = np.array([part.test for part in parts], np.int64)
        self.level = np.array([part.level for part in parts], float)
        self.previous = np.zeros(len(parts))
        self.is_worse = np.zeros((len(parts), actions), bool)  # than the best, for the next step
        self.length = np.array([len(part.addresses[0]) for part in parts], np.int64)
        self.operations = np.zeros((len(parts), self.length.max(initial=0)), np.int64)
        self.strides = np.zeros(self.operations.shape, np.int64)
        self.addresses = np.zeros((len(parts), actions, self.operations.shape[1]), np.int64)
        states = max((len(part.zone) for part in parts if part.zone is not None), default=0)
        self.zone = np.zeros((len(parts), states), bool)
        for at, part in enumerate(parts):
            self.operations[at, : len(part.operations)] = part.operations
            self.strides[at, : len(part.strides)] = part.strides
            self.addresses[at, : len(part.addresses), : self.length[at]] = part.addresses
            if part.zone is not None:
                self.zone[at] = part.zone

        self.tallied = np.zeros((0, 0), bool) if tallied is None else tallied  # by zone and state
        self.zones = len(self.tallied)
        self.tally = np.zeros((self.zones, actions), np.int64)

        self.kept, self.copied = kept, np.array(copied, np.uint64)
        self.outcomes = np.zeros(kept, np.uint32)
        self.copies = np.zeros((kept, len(self.copied)))
        self.takes_notes = bool(self.zones or kept)

    def arm(self, env: EnvState, is_steered: bool, memory: Floats) -> bool:
        """Note the present values. Returns whether there is anything to watch."""
        self.is_steered = is_steered
        for point in range(self.count):
            if self.source[point] >= VALUE:
                self.previous[point] = self._value(point, memory)
            elif self.source[point] == EXPLORED:
                self._rank(point, env.row(), memory)
        return self.count > 0 or self.takes_notes

    def refresh(self) -> None:
        """Interpreted runs replace this, to write the agent's attributes to memory."""

    def stops_at(
        self,
        step: Step,
        origin: int,
        outcome: int,
        target: int,
        observation: int,
        env: EnvState,
        memory: Floats,
    ) -> bool:
        if self.takes_notes:
            self._note(origin, step.action, outcome, env.steps, memory)
            if not self.count:
                return False
        self.refresh()
        began = step.terminated or step.truncated
        hit = failed = risen = -1  # the last two: the latest watchpoints that had such a part
        for point in range(self.count):
            source, level = self.source[point], self.level[point]
            held = False  # a comparison fires when it comes to hold, and not while it does
            if source >= VALUE:
                old, new = self.previous[point], self._value(point, memory)
                self.previous[point] = new
                if self.test[point] == CHANGES:
                    holds = new != old
                else:
                    holds, held = self._holds(point, new), self._holds(point, old)
            elif source == ZONE:
                holds = self.zone[point, target] and not self.zone[point, origin]
                holds = holds or (began and self.zone[point, env.state])
            elif source == ORIGIN:
                holds = self.zone[point, origin]
            elif source == ACTION:
                holds = step.action == level
            elif source == EXPLORED:
                holds = self.is_worse[point, step.action] and not self.is_steered
                self._rank(point, env.row(), memory)
            elif source == OBSERVATION:
                holds = observation == level or env.observation == level
            elif source == HISTORY:
                holds = step.next.obs == level or env.row() == level
            elif source == REWARD:
                holds = self._holds(point, step.reward)
            elif source == EPISODE:
                holds = began and env.episodes == level
            else:
                holds = step.reached_goal if source == GOAL else step.truncated
            if not holds:
                failed = int(self.whole[point])
            else:
                whole = int(self.whole[point])
                risen = risen if held else whole
                if self.is_last[point] and risen == whole and failed != whole and hit < 0:
                    hit = whole
        if hit >= 0:
            self.hit, self.hit_step = hit, env.steps
        return hit >= 0 and self.stops

    def _note(self, origin: int, action: int, outcome: int, steps: int, memory: Floats) -> None:
        for zone in range(self.zones):
            self.tally[zone, action] += int(self.tallied[zone, origin])
        if self.kept:
            slot = index((steps - 1) & (self.kept - 1))
            self.outcomes[slot] = outcome
            if len(self.copied):
                self.refresh()
                for place in range(len(self.copied)):
                    self.copies[slot, place] = memory[self.copied[place]]

    def _rank(self, point: int, row: int, memory: Floats) -> None:
        """Before the agent acts, since its learning then changes the values that it chose by."""
        sign, top = float(self.level[point]), -np.inf
        for action in range(self.actions):
            top = max(top, sign * self._entry(point, action, row, memory))
        for action in range(self.actions):
            self.is_worse[point, action] = sign * self._entry(point, action, row, memory) < top

    def _holds(self, point: int, value: float) -> bool:
        level = self.level[point]
        ordering = BELOW if value < level else ABOVE if value > level else EQUAL
        return int(self.test[point]) & ordering != 0

    def _value(self, point: int, memory: Floats) -> float:
        if self.source[point] == VALUE:
            return self._entry(point, 0, 0, memory)
        if self.source[point] == BYTES:  # an entry that is not a float64 is known by a hash
            mark = 0
            for place in range(self.length[point]):
                byte = memory.view(np.uint8)[self.addresses[point, 0, place]]
                mark = (mark * 257 + int(byte)) % _LARGE_PRIME
            return float(mark)
        top, best_actions = -np.inf, 0
        for action in range(self.actions):
            value = self._entry(point, action, 0, memory)
            if value > top:
                top, best_actions = value, 0
            best_actions = 2 * best_actions + int(value == top)
            if best_actions >= _LARGE_PRIME:
                best_actions -= _LARGE_PRIME
        return float(best_actions)

    def _entry(self, point: int, which: int, row: int, memory: Floats) -> float:
        value = self._operand(point, which, 0, row, memory)
        return self._combine(value, point, which, row, memory) if self.length[point] > 1 else value

    def _combine(self, value: float, point: int, which: int, row: int, memory: Floats) -> float:
        """With the formula's other operands. The compiler keeps this out of line."""
        for place in range(1, self.length[point]):
            operand = self._operand(point, which, place, row, memory)
            value = operate(self.operations[point, place - 1], value, operand)
        return value

    def _operand(self, point: int, which: int, place: int, row: int, memory: Floats) -> float:
        word = self.addresses[point, which, place] + row * self.strides[point, place]
        return float(memory[index(word)])
