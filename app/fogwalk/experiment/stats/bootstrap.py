"""The median and the interquartile mean of many tasks' runs, with a stratified bootstrap.

Every resample has the same number of runs of each task. A seed is drawn for all tasks and agents at
once, since its runs share a random stream, and perhaps a source task. Across stores, whole stores
are drawn too. These may differ in size, which `scipy.stats.bootstrap` cannot take, so a resample is
given as the number of times that each run is in it.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, stdtrit

from fogwalk.arrays import Floats, Ints
from fogwalk.experiment.plan.statistic import FEWEST_TO_RESAMPLE, Average
from fogwalk.experiment.stats.intervals import Estimate

_RESAMPLES = 2000
_BATCH = 200_000  # numbers, to stay in the processor's cache


class Bootstrap:
    """The draws are fixed, so the same results always get the same interval."""

    def __init__(self, average: Average, stores: Ints, seeds: int) -> None:
        count, self._average = int(stores.max()) + 1, average
        self._by_seed, self._by_task = _times_drawn(seeds, 0), _times_drawn(count, 1)[:, stores]
        self._units = min(seeds, count) if count > 1 else seeds

    def averages(self, samples: Floats) -> Floats:
        """From [task, seed]: the average of the runs as they are, and then of each resample."""
        order = samples.argsort(axis=None)
        values, (task, seed) = samples.ravel()[order], np.unravel_index(order, samples.shape)
        found, batch = [], max(1, _BATCH // len(values))
        for first in range(0, _RESAMPLES + 1, batch):
            rows = slice(first, first + batch)
            times = self._by_task[rows].take(task, axis=1) * self._by_seed[rows].take(seed, axis=1)
            found.append(trimmed_means(values, times, self._average))
        return np.concatenate(found)

    def interval(self, averages: Floats, tail: float) -> Estimate[float]:
        """Percentiles are too close with few runs, so they move out as Student's t does
        (Hesterberg's expansion), and at least as far as the standard error asks."""
        centre, units = float(averages[0]), self._units
        if units < FEWEST_TO_RESAMPLE or not np.isfinite(averages).all():
            return Estimate(centre, math.nan, math.nan)
        misses = averages[1:] - centre
        reach = stdtrit(units - 1, 1 - tail) * math.sqrt(units / (units - 1))
        low, high = np.quantile(misses, [ndtr(-reach), ndtr(reach)])
        margin = reach * misses.std()
        low, high = centre + min(low, -margin), centre + max(high, margin)
        return Estimate(centre, float(low), float(high))


@lru_cache(maxsize=4)
def _times_drawn(size: int, stream: int) -> Ints:
    """[resample, item]. The first row has each item once."""
    drawn = np.random.default_rng(stream).multinomial(size, np.full(size, 1 / size), _RESAMPLES)
    return np.vstack([np.ones(size, int), drawn]).astype(np.int32)


def trimmed_means(values: Floats, times: Ints, average: Average) -> Floats:
    """Of sorted `values`, taken as many `times` as each row says. A median trims all it can."""
    so_far = times.cumsum(axis=1, dtype=times.dtype)
    count = so_far[:, -1:].copy()
    cut = count // 4 if average == "iqm" else (count - 1) // 2
    kept = np.diff(so_far.clip(cut, count - cut), axis=1, prepend=cut)
    is_finite = np.isfinite(values)
    sums = kept @ np.where(is_finite, values, 0)
    if not is_finite.all():  # a run that diverged matters only where it is kept
        sums += np.where(kept[:, ~is_finite], values[~is_finite], 0).sum(axis=1)
    return np.asarray(sums / (count - 2 * cut)[:, 0])
