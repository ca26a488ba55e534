"""Means and 95% intervals across runs. NaN stands for a run that is missing."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from scipy.special import betaincinv, stdtrit

from fogwalk.arrays import Floats

_TAIL = 0.025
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
        margin = stdtrit(count - 1, 1 - _TAIL) * np.sqrt(variance / count)
    return Estimate(mean, mean - margin, mean + margin)


def mean_of(samples: Floats) -> Estimate[float]:
    estimate = band(samples)
    return Estimate(float(estimate.mean), float(estimate.low), float(estimate.high))


def ratio_of(above: Floats, below: Floats) -> Estimate[float]:
    """The ratio of two paired samples' means, by the delta method."""
    both = ~np.isnan(above + below)
    scale = mean_of(below[both]).mean
    if not scale:
        return Estimate(np.nan, np.nan, np.nan)
    ratio = mean_of(above[both]).mean / scale
    return mean_of(ratio + (above[both] - ratio * below[both]) / scale)


def share_of(successes: int, count: int) -> Estimate[float]:
    """Clopper and Pearson's exact interval."""
    if not count:
        return Estimate(np.nan, np.nan, np.nan)
    failures = count - successes
    low = betaincinv(successes, failures + 1, _TAIL) if successes else 0
    high = betaincinv(successes + 1, failures, 1 - _TAIL) if failures else 1
    return Estimate(successes / count, float(low), float(high))


def resampling_weights(runs: int) -> Floats:
    """[resample, run]: bootstrap weights that sum to 1. The same every time."""
    return np.random.default_rng(0).multinomial(runs, np.full(runs, 1 / runs), 1000) / runs


def percentile_interval(estimate: float, resampled: Floats) -> Estimate[float]:
    low, high = np.quantile(resampled, [_TAIL, 1 - _TAIL], method="inverted_cdf")
    return Estimate(estimate, float(low), float(high))
