"""The cells that the editor's tools cover. Each returns (x, y) pairs, which may be off the map."""

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.world.core.sparse import distinct

Cell = tuple[int, int]


def line(begin: Cell, end: Cell, thickness: int = 1) -> Ints:
    """Its cells share sides, so that a line of floor can be walked and one of wall is tight."""
    moves = np.subtract(end, begin)
    counts = np.abs(moves)
    due = np.concatenate([(np.arange(count) + 0.5) / count for count in counts])
    steps = np.repeat(np.diag(np.sign(moves)), counts, axis=0)[np.argsort(due, kind="stable")]
    centres = np.vstack([begin, steps]).cumsum(axis=0)
    low, high = -((thickness - 1) // 2), thickness // 2
    cells = (centres[:, None] + rectangle((low, low), (high, high), filled=True)).reshape(-1, 2)
    corner, size = cells.min(axis=0), np.ptp(cells, axis=0) + 1
    flat = distinct(np.ravel_multi_index(tuple((cells - corner).T), size))
    covered: Ints = np.column_stack(np.unravel_index(flat, size)) + corner
    return covered


def rectangle(corner: Cell, opposite: Cell, *, filled: bool) -> Ints:
    covered = np.ones(np.abs(np.subtract(corner, opposite)) + 1, bool)
    covered[1:-1, 1:-1] = filled
    cells: Ints = np.argwhere(covered) + np.minimum(corner, opposite)
    return cells


def flood(tiles: Ints, origin: Cell) -> Ints:
    """The side-connected cells that are the same as `origin`."""
    from scipy import ndimage

    x, y = origin
    regions, _ = ndimage.label(tiles == tiles[y, x])
    return np.argwhere(regions == regions[y, x])[:, ::-1]
