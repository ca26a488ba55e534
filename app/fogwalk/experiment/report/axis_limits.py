"""Choosing what an axis spans: the data first, and yardsticks only if they are near it."""

import math
from collections.abc import Iterable

import numpy as np

from fogwalk.arrays import Floats

Span = tuple[float, float]

_LEAST_FILL = 1 / 3  # of an axis, by the data
_DWARFING = 5  # how many times the rest's height a curve's start must be, to be cut off
_MARGIN = 0.05
_TINIEST, _LARGEST = 1e-250, 1e250  # beyond these, matplotlib's own arithmetic fails


def span_of(values: Floats, log: bool = False) -> Span | None:
    """The least and greatest of the values that can be drawn."""
    values = values[np.isfinite(values) & ((values > 0) | (not log))]
    return (float(values.min()), float(values.max())) if len(values) else None


def without_start(whole: Span, rest: Span) -> Span:
    """Leaves out a start so bad that it would flatten everything after it."""
    room = max(rest[1] - rest[0], *(abs(end) / 2 for end in rest))
    if not room or whole[1] - whole[0] < _DWARFING * room:
        return whole
    return max(whole[0], rest[0] - room), min(whole[1], rest[1] + room)


def axis_limits(data: Span | None, levels: Iterable[float], log: bool) -> Span:
    near = [level for level in levels if level > 0 or not log]
    data = data or span_of(np.array(near)) or (1.0, 1.0)
    ends = np.clip([*data, *near], _TINIEST if log else -_LARGEST, _LARGEST)
    low, high, *near = (np.log10(ends) if log else ends).tolist()
    size = 1 if log else max(abs(low), abs(high))
    # Level data has no detail to lose, so it shares its axis with every yardstick.
    most = math.inf if _is_level(low, high) else max(high - low, size / 10) / _LEAST_FILL
    for level in sorted(near, key=lambda level: max(low - level, level - high)):
        if max(high, level) - min(low, level) <= most:
            low, high = min(low, level), max(high, level)
    size = size if size > _TINIEST else 1
    margin = _MARGIN * (size if _is_level(low, high) else high - low)
    low, high = low - margin, high + margin
    return (math.pow(10, low), math.pow(10, high)) if log else (low, high)


def _is_level(low: float, high: float) -> bool:
    return math.isclose(low, high, abs_tol=_TINIEST)
