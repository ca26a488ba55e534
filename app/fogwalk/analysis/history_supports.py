"""Where the agent may be after each history, which settles how that history can go on.

A *situation* is a state, or the end of the episode, with the sensor row that is read there. A
*support* is a set of situations. Most histories share their support with many others, so working
on supports counts the histories before any is listed.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack

from fogwalk.analysis.history_limits import Limits
from fogwalk.arrays import Floats, Ints
from fogwalk.world.core.model import Model
from fogwalk.world.core.sparse import entries_of, owners


@dataclass
class Level:
    """The supports after some number of actions. Each has a branch for each observation."""

    sets: csr_array  # support → situation
    offset: int  # the number of its first support among those of all levels
    first: Ints  # by support, its first branch
    observation: Ints  # by branch
    onward: Ints  # [branch, action] → a support of the next level


class Supports:
    sets: csr_array  # support → situation, for every level

    def __init__(self, model: Model, limits: Limits) -> None:
        self._limits = limits
        outcomes, self._actions = model.outcomes, model.actions
        sensor, self.ended = model.sensor_matrix(), model.states
        starts = np.flatnonzero(~model.terminal | (model.start > 0))
        state = np.append(starts, np.where(outcomes.ends, self.ended, outcomes.next_state))
        sensor_row = np.append(model.start_sensor_row[starts], outcomes.sensor_row)
        keys, situation = np.unique(state * sensor.shape[0] + sensor_row, return_inverse=True)
        self.state, sensor_row = np.divmod(keys, sensor.shape[0])  # by situation
        self.sees: csr_array = sensor[sensor_row]  # situation → observation
        self.starts: Ints = situation[: len(starts)]
        self.after: Ints = situation[len(starts) :]  # by outcome
        row = owners(outcomes.first)
        column = (row % model.actions).astype(np.int64) * len(keys) + self.after
        shape = model.states + 1, model.actions * len(keys)
        self._leads_to = _sets(row // model.actions, column, shape)

    def levels(self, memory: int) -> tuple[list[Level], list[Level]]:
        """For full histories, which begin anywhere; and for those that begin with an episode."""
        anywhere = [self._level(self._set(np.flatnonzero(self.state != self.ended)), 0, 0)]
        at_start = [self._level(self._set(self.starts), 0, 0)]
        ways: Floats = np.ones(1)  # by support, how many contexts have it
        start_ways, short = ways, 0
        for depth in range(1, memory + 1):
            if depth > 1:
                start_ways = self._deepen(at_start, start_ways, depth)
            short += _count(at_start[-1], start_ways)
            ways = self._deepen(anywhere, ways, depth)
            self._limits.check_rows(short + _count(anywhere[-1], ways), depth)
        self.sets = csr_array(vstack([level.sets for level in anywhere]))
        return anywhere, at_start

    def _set(self, situations: Ints) -> csr_array:
        return _sets(np.zeros_like(situations), situations, (1, len(self.state)))

    def _level(self, sets: csr_array, offset: int, depth: int) -> Level:
        self._limits.check_work(_work(sets, self.sees), depth)
        shown = csr_array(sets @ self.sees)
        shown.sort_indices()
        return Level(sets, offset, shown.indptr, shown.indices, np.zeros(0, np.int64))

    def _deepen(self, levels: list[Level], ways: Floats, depth: int) -> Floats:
        """Add a level, and return how many contexts have each of its supports."""
        last, observations = levels[-1], self.sees.shape[1]
        member, entry = entries_of(self.sees.indptr, last.sets.indices)
        support_of_branch = owners(last.first).astype(np.int64)
        seen = owners(last.sets.indptr)[member].astype(np.int64) * observations
        seen += self.sees.indices[entry]
        branch = (support_of_branch * observations + last.observation).searchsorted(seen)
        shape = len(last.observation), self.ended + 1
        states = _sets(branch, self.state[last.sets.indices[member]], shape)
        self._limits.check_work(_work(states, self._leads_to), depth)
        onward = csr_array((states @ self._leads_to).reshape(-1, len(self.state)))
        sets, which = _distinct_rows(onward)
        last.onward = which.reshape(-1, self._actions)
        levels.append(self._level(sets, last.offset + last.sets.shape[0], depth))
        arriving = np.repeat(ways[support_of_branch], self._actions)
        return np.asarray(np.bincount(which, arriving), float)


def _sets(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


def _count(level: Level, ways: Floats) -> int:
    return int(ways @ np.diff(level.first))


def _work(left: csr_array, right: csr_array) -> int:
    """The multiplications in their product."""
    return int(np.diff(right.indptr)[left.indices].sum(dtype=np.int64))


def _distinct_rows(sets: csr_array) -> tuple[csr_array, Ints]:
    """Each set once, and by row which of those it is."""
    sets.sort_indices()
    members, size = sets.indices.tobytes(), sets.indices.itemsize
    known: dict[bytes, int] = {}
    which = np.array(
        [
            known.setdefault(members[start * size : stop * size], len(known))
            for start, stop in pairwise(sets.indptr.tolist())
        ]
    )
    distinct = sets[np.unique(which, return_index=True)[1]]
    distinct.data[:] = 1
    return distinct, which
