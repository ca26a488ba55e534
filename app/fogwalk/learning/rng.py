"""A run's one random stream, with the method names of numpy's `Generator`."""

import math
from hashlib import blake2b
from typing import Any

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.learning.component import Component
from fogwalk.learning.portable import cos, log

Size = int | tuple[int, ...] | None
_WORD = 0xFFFFFFFFFFFFFFFF
_LARGEST = 2**63 - 1
_TOO_FEW = "there are too few to choose from without replacement"
_FEW = 1 << 16  # among this many, `below` favours none by more than one part in 65,536


class Rng(Component):
    """SplitMix64 (Steele, Lea and Flood): its whole state is one word, so it rewinds for free.

    The compiler settles `size is None` and `np.isscalar`, so each call has one type of result.
    """

    _unsigned = ("state",)

    def __init__(self, seed: int) -> None:
        # Hashed, so that neighbouring seeds start far apart on the generator's cycle.
        self.state = int.from_bytes(blake2b(str(seed).encode(), digest_size=8).digest())

    def bits(self) -> int:
        """64 random bits."""
        self.state = word = (self.state + 0x9E3779B97F4A7C15) & _WORD
        word = ((word ^ (word >> 30)) * 0xBF58476D1CE4E5B9) & _WORD
        word = ((word ^ (word >> 27)) * 0x94D049BB133111EB) & _WORD
        return word ^ (word >> 31)

    def below(self, count: int) -> int:
        """One of 0 … count − 1. It is the quickest way, for counts up to 2³¹."""
        if not 0 <= count <= 2**31:
            raise ValueError("`below` takes a count up to 2**31; `integers` takes any")
        return (int(self.bits() >> 32) * int(count)) >> 32

    def random(self, size: Size = None) -> Any:
        """A number from 0 up to, but not including, 1."""
        if size is None:
            return self._fraction()
        numbers = np.empty(size)
        for place in range(numbers.size):
            numbers.flat[place] = self._fraction()
        return numbers

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Size = None) -> Any:
        return low + (high - low) * self.random(_size_of(low + high, size))

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None) -> Any:
        if np.min(scale) < 0:
            raise ValueError("scale < 0")
        return loc + scale * self.standard_normal(_size_of(loc + scale, size))

    def standard_normal(self, size: Size = None) -> Any:
        if size is None:
            return self._bell()
        numbers = np.empty(size)
        for place in range(numbers.size):
            numbers.flat[place] = self._bell()
        return numbers

    def integers(
        self, low: int, high: int | None = None, size: Size = None, endpoint: bool = False
    ) -> Any:
        """From `low` up to, but not including, `high`; or with one number, from 0 up to that."""
        first, stop = (0, int(low)) if high is None else (int(low), int(high))
        count = stop - first + int(endpoint)
        if count <= 0:
            raise ValueError("low >= high")
        if size is None:
            return first + self._among(count)
        numbers = np.empty(size, np.int64)
        for place in range(numbers.size):
            numbers.flat[place] = first + self._among(count)
        return numbers

    def choice(self, a: Any, size: Size = None, replace: bool = True, p: Any = None) -> Any:
        """Items of `a`, or of `range(a)`: evenly, or with the probabilities `p`."""
        if np.isscalar(a):
            return self._positions(int(a), size, replace, p)  # type: ignore[arg-type]
        if size is None:
            return a[self._positions(len(a), size, replace, p)]
        return np.asarray(a)[self._positions(len(a), size, replace, p)]

    def shuffle(self, x: Any) -> None:
        before = x.copy()
        for place, source in enumerate(self._order(len(x))):
            x[place] = before[source]

    def permutation(self, x: Any) -> Any:
        if np.isscalar(x):
            return self._order(int(x))  # type: ignore[arg-type]
        return np.asarray(x)[self._order(len(x))]

    def _fraction(self) -> float:
        return int(self.bits() >> 11) * 2.0**-53

    def _bell(self) -> float:
        """By Box and Muller's method."""
        radius = math.sqrt(-2 * log(1 - self._fraction()))
        return radius * float(cos(2 * math.pi * self._fraction()))

    def _among(self, count: int) -> int:
        if count <= _FEW:
            return self.below(count)
        while True:
            drawn = int(self.bits() >> 1)
            if drawn - drawn % count <= _LARGEST - (count - 1):  # not in the last, incomplete round
                return drawn % count

    def _order(self, count: int) -> Ints:
        order = np.arange(count)
        for place in range(count - 1, 0, -1):
            other = self._among(place + 1)
            order[place], order[other] = order[other], order[place]
        return order

    def _positions(self, count: int, size: Size, replace: bool, p: Any) -> Any:
        if count <= 0:
            raise ValueError("there is nothing to choose from")
        if p is None:
            return self._evenly(count, size, replace)
        weights = _weights(count, p)
        if size is None:
            return self._weighted(weights)
        positions = np.empty(size, np.int64)
        if not replace and positions.size > np.count_nonzero(weights):
            raise ValueError(_TOO_FEW)
        for place in range(positions.size):
            positions.flat[place] = drawn = self._weighted(weights)
            if not replace:
                weights[drawn] = 0.0
        return positions

    def _evenly(self, count: int, size: Size, replace: bool) -> Any:
        """The time does not grow with `count`, which may be the length of a replay buffer."""
        if size is None:
            return self._among(count)
        if replace:
            return self.integers(count, None, size)
        positions = np.empty(size, np.int64)
        if positions.size > count:
            raise ValueError(_TOO_FEW)
        taken = np.empty(positions.size, np.int64)  # in rising order
        for place in range(positions.size):
            drawn = int(self._fraction() * (count - place))  # among those that are left
            passed = np.count_nonzero(taken[:place] - np.arange(place) <= drawn)
            taken[passed + 1 : place + 1] = taken[passed:place].copy()
            positions.flat[place] = taken[passed] = drawn + passed
        return positions

    def _weighted(self, weights: Floats) -> int:
        passed = np.cumsum(weights)
        return int(np.searchsorted(passed, self._fraction() * passed[-1], "right"))


def _size_of(parameters: Any, size: Size) -> Any:
    """Given arrays of parameters and no size, numpy draws one number for each entry."""
    if size is not None:
        return size
    if np.isscalar(parameters):
        return None
    return parameters.shape


def _weights(count: int, p: Any) -> Floats:
    weights = np.asarray(p).astype(np.float64)
    if len(weights) != count:
        raise ValueError("`p` must have one probability for each item")
    if not (weights.min() >= 0 and abs(weights.sum() - 1) < 1e-6):
        raise ValueError("`p` must be probabilities that sum to 1")
    return weights
