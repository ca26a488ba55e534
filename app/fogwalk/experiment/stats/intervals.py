"""Means and 95% intervals across runs. NaN stands for a run that is missing."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from scipy.special import betaincinv, stdtrit

from fogwalk.arrays import Bools, Floats

TAIL = 0.025
Level = TypeVar("Level", float, Floats)


@dataclass(frozen=True)
class Estimate(Generic[Level]):
    """`mean` is whichever average was asked for. The interval is NaN with too few runs."""

    mean: Level
    low: Level
    high: Level


def band(samples: Floats) -> Estimate[Floats]:
    """Student's t interval of the mean along the first axis."""
    present = ~np.isnan(samples)
    count = present.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean: Any = np.sum(samples, axis=0, where=present) / count
        variance = np.sum((samples - mean) ** 2, axis=0, where=present) / (count - 1)
        margin = stdtrit(count - 1, 1 - TAIL) * np.sqrt(variance / count)
    return Estimate(mean, mean - margin, mean + margin)


def mean_of(samples: Floats) -> Estimate[float]:
    estimate = band(samples)
    return Estimate(float(estimate.mean), float(estimate.low), float(estimate.high))


def crossed_band(samples: Floats) -> Estimate[Floats]:
    """`band` for [store, seed, ...], where both were drawn by chance. One store is a given."""
    if len(samples) == 1:
        return band(samples[0])
    stores = band(_over_seeds(samples))
    margin = np.hypot(stores.high - stores.mean, _seeds_margin(samples, TAIL))
    return Estimate(stores.mean, stores.mean - margin, stores.mean + margin)


def crossed_mean(samples: Floats, tail: float, unseen: Floats) -> Estimate[float]:
    """`careful_mean` for [store, seed], as in `crossed_band`."""
    if len(samples) == 1:
        return careful_mean(samples[0], tail, unseen)
    return careful_mean(_over_seeds(samples), tail, np.hypot(unseen, _seeds_margin(samples, tail)))


def _over_seeds(samples: Floats) -> Floats:
    return band(samples.swapaxes(0, 1)).mean


def _seeds_margin(samples: Floats, tail: float) -> Floats:
    """The error that the stores' means cannot show: the luck of a seed that all stores share.

    In a two-way analysis of variance, it is the margin of the seeds' means, less the noise that
    the stores' margin already counts. That is taken at the smaller of their two values of t.
    """
    stores, seeds = len(samples), (~np.isnan(samples[0])).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        within = samples - _over_seeds(samples)[:, None]
        shared = within.mean(axis=0)
        noise = np.nansum((within - shared) ** 2, axis=(0, 1)) / (stores - 1) / stores
        squares = stdtrit(seeds - 1, 1 - tail) ** 2 * np.nansum(shared**2, axis=0)
        squares -= stdtrit(np.maximum(stores, seeds) - 1, 1 - tail) ** 2 * noise
        return np.asarray(np.sqrt(np.maximum(squares, 0) / (seeds - 1) / seeds))


def weighted(values: Floats, weights: Floats, present: Bools) -> Floats:
    """Samples whose plain mean and its error are those of the weighted mean: the delta method."""
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = weights / weights[present].mean(axis=0)
    mean = (values * shares)[present].mean(axis=0)
    return np.asarray(values + (shares - 1) * (values - mean))


def careful_mean(
    samples: Floats, tail: float = TAIL, unseen: Floats | tuple[float, float] = (0, 0)
) -> Estimate[float]:
    """Student's interval, lengthened on the side of any skew, and by `unseen` below and above."""
    samples = samples[~np.isnan(samples)]
    count, mean = len(samples), mean_of(samples).mean
    if count < 2 or not np.isfinite(samples).all():
        return Estimate(mean, np.nan, np.nan)
    deviation, reach = samples.std(ddof=1), np.full(2, stdtrit(count - 1, 1 - tail))
    if count > 2 and deviation:
        skew = count / (count - 1) / (count - 2) * np.sum(((samples - mean) / deviation) ** 3)
        if (bend := abs(skew) / (3 * np.sqrt(count))) > 1e-9:
            # The inverse of Hall's cubic, which takes the skew out of the t statistic.
            longer = (1 - np.cbrt(1 - 3 * bend * (reach[0] + bend / 2))) / bend
            reach[int(skew > 0)] = max(longer, reach[0])
    below, above = np.hypot(reach * deviation / np.sqrt(count), unseen).tolist()
    return Estimate(mean, mean - below, mean + above)


def ratio_samples(above: Floats, below: Floats) -> Floats:
    """Samples whose mean and its error are those of the ratio of two means: the delta method."""
    scale = mean_of(below.ravel()).mean or np.nan
    ratio = mean_of(above.ravel()).mean / scale
    return ratio + (above - ratio * below) / scale


def share_of(successes: int, count: int) -> Estimate[float]:
    """Clopper and Pearson's exact interval."""
    if not count:
        return Estimate(np.nan, np.nan, np.nan)
    failures = count - successes
    low = betaincinv(successes, failures + 1, TAIL) if successes else 0
    high = betaincinv(successes + 1, failures, 1 - TAIL) if failures else 1
    return Estimate(successes / count, float(low), float(high))
