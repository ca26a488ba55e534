"""Breakpoints as the step loop checks them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fogwalk.arrays import Bools, Floats
from fogwalk.engine.state.env_state import EnvState
from fogwalk.learning import Step
from fogwalk.learning.component import Component
from fogwalk.learning.tables import operate

# What a watchpoint looks at: first events in the world, then values in the run's memory.
ZONE, OBSERVATION, HISTORY, GOAL, TIMEOUT, EPISODE, REWARD = range(7)
VALUE, GREEDY, BYTES = range(7, 10)

# A comparison is the set of orderings that satisfy it.
BELOW, EQUAL, ABOVE = 1, 2, 4
CHANGES = 0

_LARGE_PRIME = 2**52 - 47


class Watchpoint(NamedTuple):
    source: int
    test: int = CHANGES
    level: float = 0.0
    operations: Sequence[int] = ()  # between the operands of the value's formula
    addresses: Sequence[Sequence[int]] = ((),)  # a row for each value: its operands, or its bytes
    zone: Bools | None = None  # by state


class Watchpoints(Component):
    def __init__(self, points: Sequence[Watchpoint], actions: int, stops: bool = True) -> None:
        self.count = len(points)
        self.actions = actions
        self.stops = stops  # otherwise it runs on, and remembers the latest hit
        self.hit = self.hit_step = -1
        self.source = np.array([point.source for point in points], np.int64)
        self.test = np.array([point.test for point in points], np.int64)
        self.level = np.array([point.level for point in points], float)
        self.previous = np.zeros(len(points))
        self.length = np.array([len(point.addresses[0]) for point in points], np.int64)
        self.operations = np.zeros((len(points), self.length.max(initial=0)), np.int64)
        self.addresses = np.zeros((len(points), actions, self.operations.shape[1]), np.uint64)
        states = max((len(point.zone) for point in points if point.zone is not None), default=0)
        self.zone = np.zeros((len(points), states), bool)
        for index, point in enumerate(points):
            self.operations[index, : len(point.operations)] = point.operations
            self.addresses[index, : len(point.addresses), : self.length[index]] = point.addresses
            if point.zone is not None:
                self.zone[index] = point.zone

    def arm(self, memory: Floats) -> bool:
        """Note the present values. Returns whether there is anything to watch."""
        for point in range(self.count):
            if self.source[point] >= VALUE:
                self.previous[point] = self._value(point, memory)
        return self.count > 0

    def refresh(self) -> None:
        """Interpreted runs replace this, to write the agent's attributes to memory."""

    def stops_at(
        self, step: Step, origin: int, target: int, observation: int, env: EnvState, memory: Floats
    ) -> bool:
        self.refresh()
        began = step.terminated or step.truncated
        hit = -1
        for point in range(self.count):
            source, level = self.source[point], self.level[point]
            if source >= VALUE:
                old, new = self.previous[point], self._value(point, memory)
                self.previous[point] = new
                if self.test[point] == CHANGES:
                    fires = new != old
                else:
                    fires = self._holds(point, new) and not self._holds(point, old)
            elif source == ZONE:
                fires = self.zone[point, target] and not self.zone[point, origin]
                fires = fires or (began and self.zone[point, env.state])
            elif source == OBSERVATION:
                fires = observation == level or env.observation == level
            elif source == HISTORY:
                fires = step.next.obs == level or env.row() == level
            elif source == REWARD:
                fires = self._holds(point, step.reward)
            elif source == EPISODE:
                fires = began and env.episodes == level
            else:
                fires = step.reached_goal if source == GOAL else step.truncated
            if fires and hit < 0:
                hit = point
        if hit >= 0:
            self.hit, self.hit_step = hit, env.steps
        return hit >= 0 and self.stops

    def _holds(self, point: int, value: float) -> bool:
        level = self.level[point]
        ordering = BELOW if value < level else ABOVE if value > level else EQUAL
        return int(self.test[point]) & ordering != 0

    def _value(self, point: int, memory: Floats) -> float:
        if self.source[point] == VALUE:
            return self._entry(point, 0, memory)
        if self.source[point] == BYTES:  # an entry that is not a float64 is known by a hash
            mark = 0
            for place in range(self.length[point]):
                byte = memory.view(np.uint8)[self.addresses[point, 0, place]]
                mark = (mark * 257 + int(byte)) % _LARGE_PRIME
            return float(mark)
        top, best_actions = -np.inf, 0
        for action in range(self.actions):
            value = self._entry(point, action, memory)
            if value > top:
                top, best_actions = value, 0
            best_actions = 2 * best_actions + int(value == top)
            if best_actions >= _LARGE_PRIME:
                best_actions -= _LARGE_PRIME
        return float(best_actions)

    def _entry(self, point: int, row: int, memory: Floats) -> float:
        value = float(memory[self.addresses[point, row, 0]])
        for place in range(1, self.length[point]):
            operand = memory[self.addresses[point, row, place]]
            value = operate(self.operations[point, place - 1], value, operand)
        return value
