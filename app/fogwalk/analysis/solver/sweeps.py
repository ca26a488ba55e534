"""Iterating the first bounds to their limits, without crawling at a discount near 1."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fogwalk.analysis.solver.process import FORBIDDEN
from fogwalk.analysis.solver.tasks import Task
from fogwalk.arrays import Floats

Kernel = Callable[[Task, int], bool]
_SLICE = 300_000
_ROUNDING = 2e-15
_REST = 4  # times the work of a leap, before the next
_SHORT_OF_LIMIT = 0.9


@dataclass(frozen=True)
class Iteration:
    """Sweeps that move `values` only one way: up towards their limit, or down."""

    kernel: Kernel
    task: Task
    values: Floats
    direction: int

    def settle(self, tolerance: float, fading: float) -> Iterator[None]:
        tables = self.task.trial.upper.points.tables
        self.task.tolerance, leap_at = tolerance, 0
        while not self.kernel(self.task, _SLICE):
            if tables.work >= leap_at and fading < 1:
                began = tables.work
                self._leap(1 / (1 - fading))
                self.task.tolerance = tolerance
                leap_at = tables.work + _REST * (tables.work - began)
            yield

    def _leap(self, most_sweeps: float) -> None:
        """Where changes shrink by a steady ratio, go most of the way to where they would lead.

        That is a guess, but one sweep proves it: values that it moves onwards, all of them, have
        not passed the limit. Otherwise the leap is taken back.
        """
        self._sweep()  # the rest of the one under way
        earlier, later = self._sweep(), self._sweep()
        noise = _ROUNDING * np.abs(self.values[self.values > FORBIDDEN / 2]).max()
        moving = earlier > noise
        ratio = (later[moving] / earlier[moving]).min(initial=1 - 1 / most_sweeps)
        if ratio < 0.5:
            return
        safe = self.values.copy()
        self.values[:] += self.direction * _SHORT_OF_LIMIT * ratio / (1 - ratio) * later * moving
        if self._sweep().min() < -noise:
            self.values[:] = safe
            self._sweep()  # for what is worked out from them

    def _sweep(self) -> Floats:
        """How far each value moved onwards."""
        before, self.task.tolerance = self.values.copy(), math.inf
        self.kernel(self.task, 2**60)
        return self.direction * (self.values - before)
