"""An axis that can hold any numbers: where each one lies along it, and its ticks."""

import math
from decimal import Decimal
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from fogwalk.analysis.metrics import measure_text, measure_tick
from fogwalk.arrays import Floats

_FINEST = 1e-12  # relative differences below this are rounding, and are not magnified
_FARTHEST = 100  # lengths of the axis; pixels much farther out would not fit in 32 bits


class Axis:
    """It spans the finite `values`, and is `logarithmic` only if all of those are above 0."""

    def __init__(
        self,
        values: ArrayLike,
        *,
        margin: float,
        logarithmic: bool = False,
        counts: bool = False,
        label: str | None = None,
        measure: str = "",
    ) -> None:
        """`margin` is the share added at each end. An axis that `counts` has whole ticks."""
        self.label, self._counts, self._measure = label, counts, measure
        finite = np.asarray(values, np.float64)
        finite = finite[np.isfinite(finite)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
        self.is_logarithmic = logarithmic and low > 0
        # In units of a power of two, no difference overflows or underflows.
        self._exponent = math.frexp(max(-low, high))[1]
        low, high = self._scaled([low, high]).tolist()
        if high - low <= _FINEST * max(-low, high, 1):
            low, high = (low - 0.5, high + 0.5) if self.is_logarithmic else _with_zero(low)
        self._start, self._length = low - margin * (high - low), (1 + 2 * margin) * (high - low)

    def shares(self, values: ArrayLike) -> Floats:
        """How far along the axis each value is, from 0 to 1. NaN for one that has no place."""
        with np.errstate(all="ignore"):
            shares = (self._scaled(values) - self._start) / self._length
        return np.where(np.isfinite(values), np.clip(shares, -_FARTHEST, _FARTHEST), np.nan)

    def value_at(self, share: float) -> float:
        """Always finite."""
        scaled = self._start + share * self._length
        with np.errstate(all="ignore"):
            value = (
                np.power(10, scaled) if self.is_logarithmic else np.ldexp(scaled, self._exponent)
            )
        return float(np.nan_to_num(value))

    def zoomed(self, share: float, factor: float, shift: float = 0) -> list[float]:
        """Its ends, magnified by `factor` about the place at `share`, and moved on by `shift`."""
        return [self.value_at(share + (end - share) / factor + shift) for end in (0, 1)]

    def text(self, value: float) -> str:
        return measure_text(self._measure, value, 3)

    def ticks(self, most: int) -> dict[str, float]:
        """Up to about `most` round numbers in words, each with its share."""
        low, high = self.value_at(0), self.value_at(1)
        ticks = _round_numbers(low, high, max(most, 3), self.is_logarithmic, self._counts)
        words = [measure_tick(self._measure, each) for each in ticks]
        return dict(zip(words, self.shares(ticks).tolist(), strict=True))

    def _scaled(self, values: ArrayLike) -> Floats:
        numbers = np.asarray(values, np.float64)
        return np.log10(numbers) if self.is_logarithmic else np.ldexp(numbers, -self._exponent)


def _with_zero(level: float) -> tuple[float, float]:
    return (min(level, 0), max(level, 0)) if level else (0, 1)


@lru_cache(maxsize=16)
def _round_numbers(
    low: float, high: float, most: int, logarithmic: bool, whole: bool
) -> list[float]:
    first, last = Decimal(max(low, math.ulp(0)) if logarithmic else low), Decimal(high)
    if logarithmic and last > 10 * first:
        decades = float((last / first).log10())
        factors = next((some for some in ((1, 2, 5), (1, 3)) if len(some) * decades <= most), (1,))
        powers = range(first.adjusted(), last.adjusted() + 1)
        powers = powers[:: math.ceil(decades / most)]
        ticks = [Decimal(factor).scaleb(power) for power in powers for factor in factors]
    else:
        least = max((last - first) / most, Decimal(1 if whole else math.ulp(0)))
        steps = (Decimal(factor).scaleb(least.adjusted()) for factor in (1, 2, 5, 10))
        step = next(step for step in steps if step >= least)
        ticks = [(math.ceil(first / step) + count) * step for count in range(most + 1)]
    return [float(each) for each in ticks if first <= each <= last]
