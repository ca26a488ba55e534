"""The payload that says how symbols lie relative to each other, summed over many maps."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fogwalk.arithmetic import is_native, product
from fogwalk.arrays import Floats, Ints
from fogwalk.errors import FogwalkError
from fogwalk.learning.payload import Payload
from fogwalk.learning.portable import exp, logs_of_positives
from fogwalk.world import World

# Distances along each axis are counted in bands, which begin at these numbers of cells.
BAND_STARTS = (0, 3, 6, 9, 12, 16, 20, 24, 29, 35, 44, 64)
BANDS, FARTHEST = len(BAND_STARTS), BAND_STARTS[-1]
BAND_OF: Ints = np.searchsorted(BAND_STARTS, np.arange(FARTHEST + 1), "right") - 1
MOST_SYMBOLS = 64
_PARTS = 10_000  # what one map adds to each pair's counts
_MOST_PAIRS = 40_000  # of cells, for one count; larger sets are thinned
_BLUR = 1.1  # in bands
_DOUBT = 0.7  # the weight, in maps, of believing that two symbols are unrelated
_FLOOR = 2.0  # in parts: where almost no cell lay, nothing is known


class Relations(Payload):
    """How far each symbol lay from each other one, along both axes of the map.

    `found[k, g, dy, dx]` counts pairs of a cell of k and a cell of g, by their bands of distance.
    `chance` holds the same counts if g's cells had been anywhere on the map. Distances have no
    sign, so a mirrored map gives the same relations. The entrance comes after the named symbols.
    """

    kind = "symbol relations"

    def __init__(self, names: Sequence[str], maps: int, area: int, found: Any, chance: Any) -> None:
        self.names, self.maps = tuple(map(str, names)), int(maps)
        self.area = int(area)  # the cells that were seen, in all the maps
        if min(self.maps, self.area) < 1:
            raise ValueError(f"{self.kind} need at least one map, and one cell")
        self.found: Ints = np.array(found, np.int64)
        self.chance: Ints = np.array(chance, np.int64)
        shape = (len(self.names) + 1,) * 2 + (BANDS, BANDS)
        if any(each.shape != shape or each.min() < 0 for each in (self.found, self.chance)):
            raise ValueError(f"{self.kind} need two tables of counts with the shape {shape}")
        self.found.flags.writeable = self.chance.flags.writeable = False
        self._log_odds: dict[bool, Floats] = {}  # by whether the arithmetic is native

    @classmethod
    def of_map(cls, cells: Mapping[str, Ints], entrance: Ints, everywhere: Ints) -> "Relations":
        """From the cells of each symbol, and all the cells that were seen, as rows of (x, y)."""
        _check_count(len(cells))
        groups = [*cells.values(), entrance]
        found = [[_count(one, other) for other in groups] for one in groups]
        chance = [[_count(one, everywhere)] * len(groups) for one in groups]
        return cls(list(cells), 1, len(everywhere), found, chance)

    def __add__(self, other: "Relations") -> "Relations":
        names = list(dict.fromkeys(self.names + other.names))
        _check_count(len(names))
        found, chance = np.zeros((2, len(names) + 1, len(names) + 1, BANDS, BANDS), np.int64)
        for part in (self, other):
            rows = [*map(names.index, part.names), len(names)]
            found[np.ix_(rows, rows)] += part.found
            chance[np.ix_(rows, rows)] += part.chance
        return Relations(names, self.maps + other.maps, self.area + other.area, found, chance)

    def __repr__(self) -> str:
        return f"<Relations of {len(self.names)} symbols, from {self.maps} maps>"

    @property
    def data(self) -> dict[str, Any]:
        counts = {"found": self.found.tolist(), "chance": self.chance.tolist()}
        return {"names": list(self.names), "maps": self.maps, "area": self.area, **counts}

    @property
    def log_odds(self) -> Floats:
        """[k, g, dy, dx]: the log of how many times likelier than usual g is, so far from k."""
        if (native := is_native()) in self._log_odds:
            return self._log_odds[native]
        bands = np.arange(BANDS)
        bell = (np.exp if native else exp)(-0.5 * ((bands[:, None] - bands) / _BLUR) ** 2)
        blur = bell / (_BLUR * np.sqrt(2 * np.pi))
        found, chance = (product(product(blur, each), blur) for each in (self.found, self.chance))
        maps = np.maximum(self.chance.sum(axis=(2, 3), keepdims=True) / _PARTS, 1)
        prior = _DOUBT * chance / maps + _FLOOR
        odds = self._log_odds[native] = logs_of_positives((found + prior) / (chance + prior))
        odds.flags.writeable = False
        return odds

    def refusal(self, world: World) -> str | None:
        if not (world.symbols and set(world.symbols.names) & set(self.names)):
            return f"{world.name} has none of the source's symbols, so nothing transfers."
        return None

    def controlled(self, control: str, seed: int) -> "Relations":
        count = len(self.names)
        rows = np.arange(count + 1)
        columns = np.tile(rows, (count + 1, 1))
        if control == "goal-only":
            return Relations(self.names, self.maps, self.area, self.chance, self.chance)
        if control == "shuffled":
            rows[:count] = np.random.default_rng(seed).permutation(count)
            columns[:] = rows
        elif control == "reversed":
            distance = np.hypot.outer(BAND_STARTS, BAND_STARTS)
            means = (self.found * distance).sum((2, 3)) / np.maximum(self.found.sum((2, 3)), 1)
            for row in rows:
                order = [each for each in means[row, :count].argsort(kind="stable") if each != row]
                columns[row, order] = order[::-1]
        pairs = rows[:, None], columns
        return Relations(self.names, self.maps, self.area, self.found[pairs], self.chance[pairs])


def _check_count(symbols: int) -> None:
    if symbols > MOST_SYMBOLS:
        raise FogwalkError(
            f"Relations can hold {MOST_SYMBOLS} symbols, and these maps have {symbols}. "
            "Give several tiles the same symbol."
        )


def _count(cells: Ints, others: Ints) -> Ints:
    """[dy, dx]: how `_PARTS` pairs, of one cell from each, fall into the bands."""
    stride = int(np.ceil(np.sqrt(len(cells) * len(others) / _MOST_PAIRS)))
    cells, others = cells[::stride], others[::stride]
    bands = BAND_OF[np.minimum(abs(cells[:, None] - others), FARTHEST)].reshape(-1, 2)
    counts = np.bincount(bands[:, 1] * BANDS + bands[:, 0], minlength=BANDS**2)
    return np.rint(counts * _PARTS / len(bands)).astype(np.int64).reshape(BANDS, BANDS)
