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
    """The interval is NaN with fewer than two runs."""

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
    scale = mean_of(below).mean or np.nan
    ratio = mean_of(above).mean / scale
    return ratio + (above - ratio * below) / scale


def share_of(successes: int, count: int) -> Estimate[float]:
    """Clopper and Pearson's exact interval."""
    if not count:
        return Estimate(np.nan, np.nan, np.nan)
    failures = count - successes
    low = betaincinv(successes, failures + 1, TAIL) if successes else 0
    high = betaincinv(successes + 1, failures, 1 - TAIL) if failures else 1
    return Estimate(successes / count, float(low), float(high))
