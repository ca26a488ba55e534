"""Breakpoints as the step loop checks them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fogwalk.arrays import Bools, Floats
from fogwalk.engine.state.env_state import EnvState
from fogwalk.learning import Step
from fogwalk.learning.component import Component

# What a probe looks at: first events in the world, then values in the run's memory.
ZONE, OBSERVATION, GOAL, TIMEOUT, EPISODE, REWARD = range(6)
PLAIN, TRACED, TRACE, PACKED, GREEDY_PLAIN, GREEDY_TRACED = range(6, 12)

# A comparison is the set of orderings that satisfy it.
BELOW, EQUAL, ABOVE = 1, 2, 4
CHANGES = 0

_LARGE_PRIME = 2**52 - 47


class Watchpoint(NamedTuple):
    source: int
    test: int = CHANGES
    level: float = 0.0
    words: tuple[int, ...] = ()  # where in memory the value's parts lie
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
        self.words = np.zeros((len(probes), 4), np.uint32)
        states = max((len(probe.zone) for probe in probes if probe.zone is not None), default=0)
        self.zone = np.zeros((len(probes), states), bool)
        for index, probe in enumerate(probes):
            self.words[index, : len(probe.words)] = probe.words
            if probe.zone is not None:
                self.zone[index] = probe.zone

    def arm(self, memory: Floats) -> bool:
        """Note the present values. Returns whether there is anything to watch."""
        for probe in range(self.count):
            if self.source[probe] >= PLAIN:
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
            if source >= PLAIN:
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
        source, words = self.source[probe], self.words[probe]
        if source == TRACE:
            return float(memory[words[0]] * memory[words[1]])
        if source == PACKED:  # an entry that is not a float64: a fingerprint of its bytes
            mark = 0
            for byte in range(words[2]):
                mark = mark * 257 + int(memory.view(np.uint8)[8 * int(words[0]) + words[1] + byte])
                mark %= _LARGE_PRIME
            return float(mark)
        if source < GREEDY_PLAIN:
            return self._entry(probe, 0, memory)
        top, best_actions = -np.inf, 0
        for action in range(self.actions):
            value = self._entry(probe, action, memory)
            if value > top:
                top, best_actions = value, 0
            best_actions = (2 * best_actions + int(value == top)) % _LARGE_PRIME
        return float(best_actions)

    def _entry(self, probe: int, offset: int, memory: Floats) -> float:
        source, words = self.source[probe], self.words[probe]
        value = float(memory[words[0] + offset])
        if source in (TRACED, GREEDY_TRACED):
            value += memory[words[1] + offset] * (memory[words[2]] - memory[words[3]])
        return value
