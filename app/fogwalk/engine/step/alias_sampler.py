"""Drawing from many discrete distributions in constant time, by Walker's alias method."""

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.learning import Rng
from fogwalk.learning.component import Component
from fogwalk.world.core.sparse import firsts, spread

_FULL = 1 << 31  # the weight that fills one bucket
_MOST_PADDING = 4
_SMALL = 1 << 16


class Sampler(Component):
    """Row r gives `values[k]` with `probability[k]`, for k in `first[r]:first[r + 1]`."""

    def __init__(self, first: Ints, probability: Floats, values: Ints) -> None:
        lengths = np.diff(first).astype(np.int64)
        rows, longest = len(lengths), int(lengths.max())
        # Rows of one width need no look-up to find, so pad them where that is cheap.
        is_even = rows * longest <= max(_MOST_PADDING * len(values), _SMALL)
        self.width = longest if is_even else 0
        widths = np.full(rows, longest) if is_even else lengths
        starts = firsts(widths)
        self.first = starts[: 0 if is_even else None].astype(np.uint32)
        self.is_identity = int(np.array_equal(values, np.arange(rows)))  # saves a look-up
        if longest == 1:
            self.values, self.threshold = values.astype(np.int64), np.zeros(0, np.uint32)
            return

        _, bucket = spread(starts[:-1], lengths)
        own = np.zeros(starts[-1], np.int64)
        own[bucket] = values
        weight = np.zeros(starts[-1], np.int64)
        weight[bucket] = _whole_weights(first, probability, widths * _FULL)
        threshold, alias = _alias_table(weight)
        # A bucket's two values share a word, so that one load fetches whichever is needed.
        self.values, self.threshold = own | own[alias] << 32, threshold.astype(np.uint32)

    def packed(self, by_value: Ints) -> Ints:
        """Whole numbers below 2³², one for each value, laid out as `values` is."""
        entries = by_value.astype(np.int64)
        if self.width == 1:
            return entries[self.values]
        return np.asarray(entries[self.values & 0xFFFFFFFF] | entries[self.values >> 32] << 32)

    def draw(self, row: int, rng: Rng) -> int:
        return self.draw_with(row, rng, self.values)[0]

    def draw_with(self, row: int, rng: Rng, packed: Ints) -> tuple[int, int]:
        """A value, and its entry in a `packed` table. The two are fetched at the same time."""
        if self.width == 1:
            value = row if self.is_identity else self.values[index(row)]
            return index(value), index(packed[index(row)])
        start, width = row * self.width, self.width
        if width == 0:
            start = int(self.first[row])
            width = int(self.first[row + 1]) - start
        bits = rng.bits()
        bucket = index(start + ((int(bits >> 32) * width) >> 32))
        shift = 32 * int(int(bits & 0x7FFFFFFF) >= self.threshold[bucket])
        return index(int(self.values[bucket]) >> shift), index(int(packed[bucket]) >> shift)


def index(number: int) -> int:
    """The same number, in a form that the compiler can see is not a negative index."""
    return int(number) & 0xFFFFFFFF


def _whole_weights(first: Ints, probability: Floats, totals: Ints) -> Ints:
    """Integers in proportion to the probabilities, each row's summing exactly to its total."""
    lengths, starts = np.diff(first), first[:-1]
    scale = totals / np.add.reduceat(probability, starts)
    weight = np.rint(probability * np.repeat(scale, lengths)).astype(np.int64)
    largest = np.flatnonzero(weight == np.repeat(np.maximum.reduceat(weight, starts), lengths))
    weight[largest[np.searchsorted(largest, starts)]] += totals - np.add.reduceat(weight, starts)
    return weight


def _alias_table(weight: Ints) -> tuple[Ints, Ints]:
    """Each bucket's own share, and the bucket whose value fills the rest.

    Heavy buckets fill light ones in order; one that gives too much is filled by the next. Every
    row balances exactly, so one running sum serves all rows at once.
    """
    threshold, alias = weight.copy(), np.arange(len(weight))
    light, heavy = np.flatnonzero(weight < _FULL), np.flatnonzero(weight > _FULL)
    if len(heavy):
        lack = _FULL - weight[light]
        lacked, spare = np.cumsum(lack), np.cumsum(weight[heavy] - _FULL)
        alias[light] = heavy[np.searchsorted(spare, lacked - lack, side="right")]
        threshold[heavy] = _FULL - (lacked[np.searchsorted(lacked, spare)] - spare)
        alias[heavy[:-1]] = heavy[1:]
    return threshold, alias
