"""A world with no map, whose states were each given a cell to be drawn in."""

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.world.core import limits
from fogwalk.world.core.model import Model
from fogwalk.world.graph_layout import Graph

NOWHERE = -1


class Placement(Graph):
    """States may share a cell, and one that only ends the episode may have none."""

    def __init__(self, model: Model, places: Floats) -> None:
        """`places` is [state, (x, y)], in whole numbers or NaN."""
        super().__init__(model, np.nan_to_num(places))
        corner = np.nanmin(places, axis=0)
        self.left, self.top = map(int, corner)
        self.width, self.height = map(int, np.nanmax(places, axis=0) - corner + 1)
        flat = (places - corner) @ (1, self.width)
        self.state_cell: Ints = np.nan_to_num(flat, nan=NOWHERE).astype(np.int32)

    def states_in(self, x: int, y: int) -> Ints:
        column, row = x - self.left, y - self.top
        if not (0 <= column < self.width and 0 <= row < self.height):
            return self.state_cell[:0]
        return np.flatnonzero(self.state_cell == row * self.width + column)


def drawing_of(model: Model, places: Floats | None) -> tuple[Graph, list[str]]:
    """Cells where the places allow it. Otherwise a graph, and a note that says why."""
    if places is None or not len(known := places[~np.isnan(places).any(axis=1)]):
        return Graph(model), []
    if (known % 1).any():
        why = "are not all whole numbers"
    elif np.ptp(known, axis=0).max() >= limits.MAP_SIDE:
        why = f"span more than {limits.MAP_SIDE} cells"
    else:
        return Placement(model, places), []
    beside = np.add(known.max(axis=0), (np.ptp(known) / 10, 0))
    graph = Graph(model, np.where(np.isnan(places), beside, places))
    return graph, [f"The places {why}, so the world is drawn as a graph and not as a grid."]
