"""Breakpoints as the step loop checks them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fogwalk.arrays import Bools, Floats
from fogwalk.engine.state.env_state import EnvState
from fogwalk.learning import Step
from fogwalk.learning.component import Component
from fogwalk.learning.tables import operate

# What a probe looks at: first events in the world, then values in the run's memory.
ZONE, OBSERVATION, GOAL, TIMEOUT, EPISODE, REWARD = range(6)
VALUE, GREEDY, BYTES = range(6, 9)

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
    def __init__(self, probes: Sequence[Watchpoint], actions: int, stops: bool = True) -> None:
        self.count = len(probes)
        self.actions = actions
        self.stops = stops  # otherwise it runs on, and remembers the latest hit
        self.hit = self.hit_step = -1
        self.source = np.array([probe.source for probe in probes], np.int64)
        self.test = np.array([probe.test for probe in probes], np.int64)
        self.level = np.array([probe.level for probe in probes], float)
        self.previous = np.zeros(len(probes))
        self.length = np.array([len(probe.addresses[0]) for probe in probes], np.int64)
        self.operations = np.zeros((len(probes), self.length.max(initial=0)), np.int64)
        self.addresses = np.zeros((len(probes), actions, self.operations.shape[1]), np.uint64)
        states = max((len(probe.zone) for probe in probes if probe.zone is not None), default=0)
        self.zone = np.zeros((len(probes), states), bool)
        for index, probe in enumerate(probes):
            self.operations[index, : len(probe.operations)] = probe.operations
            self.addresses[index, : len(probe.addresses), : self.length[index]] = probe.addresses
            if probe.zone is not None:
                self.zone[index] = probe.zone

    def arm(self, memory: Floats) -> bool:
        """Note the present values. Returns whether there is anything to watch."""
        for probe in range(self.count):
            if self.source[probe] >= VALUE:
                self.previous[probe] = self._value(probe, memory)
        return self.count > 0

    def refresh(self) -> None:
        """Interpreted runs replace this, to write the agent's attributes to memory."""

    def stops_at(self, step: Step, origin: int, target: int, env: EnvState, memory: Floats) -> bool:
        self.refresh()
        began = step.terminated or step.truncated
        hit = -1
        for probe in range(self.count):
            source, level = self.source[probe], self.level[probe]
            if source >= VALUE:
                old, new = self.previous[probe], self._value(probe, memory)
                self.previous[probe] = new
                if self.test[probe] == CHANGES:
                    fires = new != old
                else:
                    fires = self._holds(probe, new) and not self._holds(probe, old)
            elif source == ZONE:
                fires = self.zone[probe, target] and not self.zone[probe, origin]
                fires = fires or (began and self.zone[probe, env.state])
            elif source == OBSERVATION:
                fires = step.next.obs == level or env.observation == level
            elif source == REWARD:
                fires = self._holds(probe, step.reward)
            elif source == EPISODE:
                fires = began and env.episodes == level
            else:
                fires = step.reached_goal if source == GOAL else step.truncated
            if fires and hit < 0:
                hit = probe
        if hit >= 0:
            self.hit, self.hit_step = hit, env.steps
        return hit >= 0 and self.stops

    def _holds(self, probe: int, value: float) -> bool:
        level = self.level[probe]
        ordering = BELOW if value < level else ABOVE if value > level else EQUAL
        return int(self.test[probe]) & ordering != 0

    def _value(self, probe: int, memory: Floats) -> float:
        if self.source[probe] == VALUE:
            return self._entry(probe, 0, memory)
        if self.source[probe] == BYTES:  # an entry that is not a float64 is known by a hash
            mark = 0
            for place in range(self.length[probe]):
                byte = memory.view(np.uint8)[self.addresses[probe, 0, place]]
                mark = (mark * 257 + int(byte)) % _LARGE_PRIME
            return float(mark)
        top, best_actions = -np.inf, 0
        for action in range(self.actions):
            value = self._entry(probe, action, memory)
            if value > top:
                top, best_actions = value, 0
            best_actions = 2 * best_actions + int(value == top)
            if best_actions >= _LARGE_PRIME:
                best_actions -= _LARGE_PRIME
        return float(best_actions)

    def _entry(self, probe: int, row: int, memory: Floats) -> float:
        value = float(memory[self.addresses[probe, row, 0]])
        for place in range(1, self.length[probe]):
            operand = memory[self.addresses[probe, row, place]]
            value = operate(self.operations[probe, place - 1], value, operand)
        return value
