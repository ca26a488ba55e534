"""One average and its interval from the runs of several tasks, as a `Statistic` asks."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.experiment.plan.statistic import InStore, Statistic
from fogwalk.experiment.stats import intervals
from fogwalk.experiment.stats.bootstrap import Bootstrap, trimmed_means
from fogwalk.experiment.stats.intervals import TAIL, Estimate

Pool = Literal["mean", "sum"]


class Averaging:
    """Samples are by task and seed. A seed that is missing from any task is left out, or its
    average would be over easier tasks."""

    def __init__(self, statistic: Statistic, tasks: Sequence[InStore], pool: Pool = "mean") -> None:
        self.average, self._pool = statistic.average, pool
        self._stores = np.array(statistic.stores(tasks))
        self._sizes = np.bincount(self._stores)

    def of(self, samples: Floats) -> float:
        """For samples with none missing."""
        values = np.sort(self._pooled(samples), axis=None)
        if not values.size or np.isnan(values[-1]):
            return math.nan
        if self.average == "mean":
            return float(values.mean())
        return float(trimmed_means(values, np.ones((1, len(values)), np.int64), self.average)[0])

    def band(self, samples: Floats) -> Estimate[Floats]:
        """From [task, seed, mark]."""
        missing = np.asarray(np.isnan(samples).any(axis=0))
        if self.average == "mean":
            scale = len(self._stores) if self._pool == "sum" else 1
            return intervals.crossed_band(scale * self.by_store(np.where(missing, np.nan, samples)))
        samples, found = self._pooled(samples), np.full((samples.shape[2], 3), np.nan)
        bootstraps: dict[int, Bootstrap] = {}
        for mark in np.flatnonzero(~missing.all(axis=0)):
            whole = samples[:, ~missing[:, mark], mark]
            if (seeds := whole.shape[1]) not in bootstraps:
                bootstraps[seeds] = self.bootstrap(seeds)
            each = bootstraps[seeds].interval(bootstraps[seeds].averages(whole), TAIL)
            found[mark] = each.mean, each.low, each.high
        return Estimate(*found.T)

    def bootstrap(self, seeds: int) -> Bootstrap:
        stores = np.arange(len(self._sizes)) if self._pool == "sum" else self._stores
        return Bootstrap(self.average, stores, seeds)

    def by_store(self, samples: Floats) -> Floats:
        """Samples by store whose plain mean, and its error, are those of the mean over tasks."""
        means = np.array([each.mean(axis=0) for each in self._split(samples)])
        if np.ptp(self._sizes) == 0:
            return means
        shares = np.expand_dims(self._sizes / self._sizes.mean(), tuple(range(1, means.ndim)))
        return np.asarray(means + (shares - 1) * (means - samples.mean(axis=0)))

    def _pooled(self, samples: Floats) -> Floats:
        """A sum is each seed's own. Across stores, one store's sum stands for them all."""
        if self._pool == "mean":
            return samples
        return np.array([len(self._sizes) * each.sum(axis=0) for each in self._split(samples)])

    def _split(self, samples: Floats) -> list[Floats]:
        return [samples[self._stores == store] for store in range(len(self._sizes))]
