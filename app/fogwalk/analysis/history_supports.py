"""Where the agent may be after each history, which settles how that history can go on.

A *situation* is a state, or the end of the episode, with the sensor row that is read there. A
*support* is a set of situations. Most histories share their support with many others, so working
on supports counts the histories before any is listed.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack

from fogwalk.arrays import Ints
from fogwalk.world.core.model import Model
from fogwalk.world.core.sparse import entries_of, owners

_MOST_WORK = 40_000_000  # entries handled at one depth; a few seconds


class TooLarge(Exception):
    def __init__(self, depth: int, rows: int = 0) -> None:
        self.depth, self.rows = depth, rows  # 0 rows if they could not even be counted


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

    def __init__(self, model: Model) -> None:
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

    def levels(self, memory: int, most_rows: int) -> tuple[list[Level], list[Level]]:
        """For full histories, which begin anywhere; and for those that begin with an episode."""
        anywhere = [self._level(self._set(np.flatnonzero(self.state != self.ended)), 0, 0)]
        at_start = [self._level(self._set(self.starts), 0, 0)]
        ways = start_ways = np.ones(1)  # by support, how many contexts have it
        short = 0
        for depth in range(1, memory + 1):
            if depth > 1:
                start_ways = self._deepen(at_start, start_ways, depth)
            short += _count(at_start[-1], start_ways)
            ways = self._deepen(anywhere, ways, depth)
            if (rows := short + _count(anywhere[-1], ways)) > most_rows:
                raise TooLarge(depth, rows)
        self.sets = csr_array(vstack([level.sets for level in anywhere]))
        return anywhere, at_start

    def _set(self, situations: Ints) -> csr_array:
        return _sets(np.zeros_like(situations), situations, (1, len(self.state)))

    def _level(self, sets: csr_array, offset: int, depth: int) -> Level:
        _check_work(np.diff(self.sees.indptr)[sets.indices], depth)
        shown = csr_array(sets @ self.sees)
        shown.sort_indices()
        return Level(sets, offset, shown.indptr, shown.indices, np.zeros(0, np.int64))

    def _deepen(self, levels: list[Level], ways: np.ndarray, depth: int) -> np.ndarray:
        """Add a level, and return how many contexts have each of its supports."""
        last, observations = levels[-1], self.sees.shape[1]
        member, entry = entries_of(self.sees.indptr, last.sets.indices)
        support_of_branch = owners(last.first).astype(np.int64)
        seen = owners(last.sets.indptr)[member].astype(np.int64) * observations
        seen += self.sees.indices[entry]
        branch = (support_of_branch * observations + last.observation).searchsorted(seen)
        shape = len(last.observation), self.ended + 1
        states = _sets(branch, self.state[last.sets.indices[member]], shape)
        _check_work(np.diff(self._leads_to.indptr)[states.indices], depth)
        onward = csr_array((states @ self._leads_to).reshape(-1, len(self.state)))
        sets, which = _distinct_rows(onward)
        last.onward = which.reshape(-1, self._actions)
        levels.append(self._level(sets, last.offset + last.sets.shape[0], depth))
        return np.bincount(which, np.repeat(ways[support_of_branch], self._actions))


def _sets(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


def _count(level: Level, ways: np.ndarray) -> int:
    return int(ways @ np.diff(level.first))


def _check_work(amounts: Ints, depth: int) -> None:
    if amounts.sum(dtype=np.int64) > _MOST_WORK:
        raise TooLarge(depth)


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
