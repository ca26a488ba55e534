"""What can be walked on a map, told quickly enough to follow a brush."""

from dataclasses import dataclass

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.world.grid.geometry import Grid
from fogwalk.world.shortest_paths import step_graph


@dataclass(frozen=True, eq=False)
class Survey:
    """In flat cells."""

    path: Ints  # a shortest one from a start tile to a goal, or empty
    cut_off: Ints  # floor that no start tile leads to; without any, floor that leads to no goal


def survey(grid: Grid) -> Survey:
    from scipy.sparse import csgraph

    has_start, hub = bool(grid.start.any()), grid.solid.size
    steps = step_graph(grid, grid.start if has_start else grid.goal, towards=not has_start)
    order, came_from = csgraph.breadth_first_order(steps, hub, return_predecessors=True)
    cut_off = (~grid.solid & ~grid.restart & ~grid.ends).ravel() & (has_start or grid.goal.any())
    cut_off[order[1:]] = False

    path = []
    goals = order[1:][grid.goal.ravel()[order[1:]]]
    cell = goals[0] if has_start and len(goals) else hub
    while cell != hub:
        path.append(cell)
        cell = came_from[cell]
    return Survey(np.array(path[::-1], np.int64), np.flatnonzero(cut_off))
