"""Worlds in which the observation tells the state. They need no beliefs, and nothing compiled."""

import math
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from fogwalk.analysis.markov_chain import situations_of
from fogwalk.analysis.mdp_optimum import best_stationary
from fogwalk.analysis.solver.bounds import Interval
from fogwalk.analysis.solver.process import Process
from fogwalk.arrays import Floats, Ints
from fogwalk.errors import FogwalkError
from fogwalk.world import Model
from fogwalk.world.core.sparse import entries_of

_SLICE = 1_000_000
_SWEEP_OVERHEAD = 30_000
_known: WeakKeyDictionary[Model, bool] = WeakKeyDictionary()


def is_observed(model: Model) -> bool:
    """Whether each observation that an agent can act on is given by only one state."""
    if model not in _known:
        _known[model] = _shows_state(model)
    return _known[model]


def _shows_state(model: Model) -> bool:
    each, sensor, starts = model.outcomes, model.sensor, np.flatnonzero(model.start)
    state = np.append(each.next_state[~each.ends], starts)
    row = np.append(each.sensor_row[~each.ends], model.start_sensor_row[starts])
    state_of_row = np.full(len(sensor.first) - 1, -1)
    state_of_row[row] = state
    used = np.flatnonzero(state_of_row >= 0)
    which, entry = entries_of(sensor.first, used)
    shown, shown_by = sensor.observation[entry], state_of_row[used[which]]
    state_seen = np.zeros(model.observations, np.int64)
    state_seen[shown] = shown_by
    return bool((state_of_row[row] == state).all() and (state_seen[shown] == shown_by).all())


class ValueIteration:
    """The change in one sweep bounds all later changes, so every sweep gives two bounds."""

    rewards_tell = False

    def __init__(self, model: Model, process: Process, horizon: int | None) -> None:
        self._start, self._steps_left = model.start, horizon or math.inf
        # By action and then state, since a maximum over axis 0 is far quicker.
        by_action = np.arange(process.reward.size).reshape(process.reward.shape).T.ravel()
        self._moves, self._reward = process.matrix()[by_action], process.reward.T.copy()
        self._fading = float(process.going_on.min()), process.fading
        self._values = np.zeros(model.states)
        self.work, self.is_finished = 0, False
        self._sweep()

    def slices(self) -> Iterator[None]:
        while True:
            until = self.work + _SLICE
            while self.work < until and not self.is_finished:
                self._sweep()
            yield

    def _sweep(self) -> None:
        self._q = self._reward + (self._moves @ self._values).reshape(self._reward.shape)
        values = self._q.max(axis=0)
        change, self._values = values - self._values, values
        self._steps_left -= 1
        least, most = float(change.min()), float(change.max())
        self._below = least * self._later_steps(self._fading[least < 0])
        above = most * self._later_steps(self._fading[most > 0])
        value, extremes = float(self._start @ values), (float(values.min()), float(values.max()))
        self.interval = Interval(
            value + self._below, value + above, extremes[0] + self._below, extremes[1] + above
        )
        self.work += _SWEEP_OVERHEAD + self._moves.nnz + 4 * self._reward.size
        self.is_finished = above - self._below <= 1e-14 * max(map(abs, extremes))

    def _later_steps(self, fading: float) -> float:
        if fading >= 1:
            return self._steps_left
        return float(fading * (1 - fading**self._steps_left) / (1 - fading))

    def vectors(self) -> tuple[Floats, Ints]:
        """One for each action is enough, as every belief is sure of its state."""
        return self._q + self._below, np.arange(len(self._q))


class Undiscounted:
    """With neither a discount nor a horizon, only an exact solution bounds anything."""

    rewards_tell, is_finished, work = False, True, 0

    def __init__(self, model: Model) -> None:
        best = best_stationary(situations_of(model), 1, None)
        if best is None or not math.isfinite(best.value):
            raise FogwalkError(
                "With discount 1, the best return of episodes that are never cut is out of reach: "
                "the values do not settle. Give a horizon, or a discount below 1."
            )
        self.interval = Interval(best.value, best.value)

    def slices(self) -> Iterator[None]:
        return iter(())
