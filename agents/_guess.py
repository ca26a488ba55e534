"""The shopper's guess at where the goal is, from the relations and the symbols it has located."""

import math
from typing import Any

import numpy as np

from fogwalk.learning import Component, Task, portable
from fogwalk.learning.relations import BAND_OF, BANDS, FARTHEST

from ._store_map import MARGIN, StoreMap

# Odds against "the relations do not hold here", before any symbol is seen.
ODDS_AS_LEARNED, ODDS_TURNED = 1.6, 0.32
EVIDENCE_WEIGHT = 6.0
KEPT_SIDE = 32  # weights are kept for blocks of 2×2 cells, in a square of this many that wraps
PATIENCE = 0.35  # having seen this share of a usual store in vain, it heeds the relations by half
LEAST_HEED = 0.1  # a fainter guess would only break ties, which are better broken by going straight
UNRELATED = np.zeros((1, 1, BANDS, BANDS))
UNRELATED.flags.writeable = False


class Guess(Component):
    """A *landmark* is the entrance, or a located symbol that the relations know.

    The landmarks also test the relations: they may hold as they were learned, or with the store
    turned by a quarter, or not at all. A long search without the goal makes it heed them less,
    since the store may be on another scale.
    """

    def __init__(self, task: Task) -> None:
        names = task.handover.names if task.handover else ()
        self.log_odds = task.constant(task.handover.log_odds if task.handover else UNRELATED)
        rows = [names.index(name) if name in names else -1 for name in task.symbol_names]
        self.row_of = np.array(rows, np.int64)
        self.goal_row = names.index(task.goal) if task.goal in names else -1
        self.located_from = task.table("symbol", dtype=np.int64)  # this many cells
        self.landmark = task.table(len(names) + 1, 3, dtype=np.int64)  # its row, x and y
        self.landmarks = 0
        self.entrance_x = self.entrance_y = -1
        self.as_learned = self.turned = 0.0  # the probabilities that the relations hold so
        self.usual_area = task.handover.area / task.handover.maps if task.handover else 1.0
        self.cells_seen = 0  # when it last located its landmarks
        self.heed = 1.0
        self.version = 0
        self.kept = task.table(KEPT_SIDE, KEPT_SIDE)
        self.kept_for = task.table(KEPT_SIDE, KEPT_SIDE, fill=-1, dtype=np.int64)

    def enter(self, x: int, y: int, store: StoreMap) -> None:
        if self.entrance_x < 0:
            self.entrance_x, self.entrance_y = x, y
            self._locate(store)

    def revise(self, store: StoreMap) -> bool:
        """Locate again when the map has grown, or a symbol's known cells have doubled or halved."""
        is_due = store.cells_seen > self.cells_seen + self.usual_area / 10
        for symbol in range(len(self.row_of)):
            cells, before = int(store.cells_of[symbol]), int(self.located_from[symbol])
            is_due |= cells != before and (cells >= 2 * before or 2 * cells <= before)
        if is_due:
            self._locate(store)
        return is_due and self.goal_row >= 0

    def _locate(self, store: StoreMap) -> None:
        self.landmarks = 0
        self._add_landmark(len(self.landmark) - 1, self.entrance_x, self.entrance_y)
        for symbol in range(len(self.row_of)):
            self.located_from[symbol] = cells = int(store.cells_of[symbol])
            if cells > 0 and self.row_of[symbol] >= 0:
                x, y = round(store.sum_x[symbol] / cells), round(store.sum_y[symbol] / cells)
                self._add_landmark(int(self.row_of[symbol]), x, y)
        self._test_relations()
        self.cells_seen = store.cells_seen
        self.heed = 1 / (1 + portable.power(self.cells_seen / (PATIENCE * self.usual_area), 4))
        self.version += 1

    def _add_landmark(self, row: int, x: int, y: int) -> None:
        entry = self.landmark[self.landmarks]
        entry[0], entry[1], entry[2] = row, x, y
        self.landmarks += 1

    def _test_relations(self) -> None:
        """Weigh how well each landmark was foretold by the others."""
        as_learned = turned = 0.0
        for one in range(self.landmarks):
            row, x, y = self.landmark[one, 0], self.landmark[one, 1], self.landmark[one, 2]
            for other in range(one):
                straight, sideways = self._foretold(other, row, x, y)
                as_learned, turned = as_learned + straight, turned + sideways
        as_learned *= EVIDENCE_WEIGHT / self.landmarks
        turned *= EVIDENCE_WEIGHT / self.landmarks
        top = max(as_learned, turned, 0.0)
        as_learned = ODDS_AS_LEARNED * portable.exp(as_learned - top)
        turned = ODDS_TURNED * portable.exp(turned - top)
        total = as_learned + turned + portable.exp(-top)
        self.as_learned, self.turned = as_learned / total, turned / total

    def _foretold(self, landmark: int, row: int, x: Any, y: Any) -> tuple[Any, Any]:
        """The log odds that one landmark gives to a symbol at (x, y): as learned, and turned."""
        known = self.landmark[landmark, 0]
        across = BAND_OF[np.minimum(abs(x - self.landmark[landmark, 1]), FARTHEST)]
        down = BAND_OF[np.minimum(abs(y - self.landmark[landmark, 2]), FARTHEST)]
        return self.log_odds[known, row, down, across], self.log_odds[known, row, across, down]

    def is_heeded(self) -> bool:
        return self.goal_row >= 0 and self.heed * (self.as_learned + self.turned) > LEAST_HEED

    def log_weight(self, x: Any, y: Any, trust: float) -> Any:
        """For the goal's being at (x, y), which may be arrays.

        Landmarks repeat much of each other's news, so n of them count as only √n.
        """
        total = 0.0 * (x + y)
        if self.is_heeded():
            for landmark in range(self.landmarks):
                straight, sideways = self._foretold(landmark, self.goal_row, x | 1, y | 1)
                total = total + self.as_learned * straight + self.turned * sideways
        return total * trust * self.heed / math.sqrt(max(self.landmarks, 1))

    def weight(self, x: int, y: int, trust: float) -> float:
        across, down = (x + MARGIN) >> 1, (y + MARGIN) >> 1
        key = self.version << 20 | across << 10 | down
        row, column = down & (KEPT_SIDE - 1), across & (KEPT_SIDE - 1)
        if self.kept_for[row, column] != key:
            self.kept_for[row, column] = key
            self.kept[row, column] = portable.exp(self.log_weight(x, y, trust))
        return float(self.kept[row, column])
