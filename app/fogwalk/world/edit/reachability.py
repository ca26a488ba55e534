"""What can be walked on a map, told quickly enough to follow a brush."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from fogwalk.arrays import Bools, Ints
from fogwalk.world.core import limits
from fogwalk.world.grid.geometry import Grid
from fogwalk.world.grid.motion import action_table
from fogwalk.world.grid.transitions import arrivals
from fogwalk.world.shortest_paths import hub_graph, step_graph

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Survey:
    """In flat cells."""

    path: Ints  # a shortest one from a start tile to a goal, or empty
    cut_off: Ints  # floor that no start tile leads to; without any, floor that leads to no goal


def survey(grid: Grid) -> Survey:
    from scipy.sparse import csgraph

    has_start = bool(grid.start.any())
    marked = grid.start if has_start else grid.goal
    # Pick-ups open no way, and each would double the work.
    grid = replace(grid, tiles=tuple(t.model_copy(update={"once": False}) for t in grid.tiles))
    cells: Ints = np.arange(marked.size)
    if grid.is_plain:
        steps = step_graph(grid, marked, towards=not has_start)
    elif found := _state_graph(grid, marked, towards=not has_start):
        steps, cells = found
    else:
        return Survey(np.zeros(0, np.int64), np.zeros(0, np.int64))
    hub = len(cells)
    order, came_from = csgraph.breadth_first_order(steps, hub, return_predecessors=True)
    is_floor = ~grid.solid & ~grid.restart & ~grid.ends
    cut_off = is_floor.ravel() & (has_start or grid.goal.any())
    cut_off[cells[order[1:]]] = False

    path = []
    goals = order[1:][grid.goal.ravel()[cells[order[1:]]]]
    node = goals[0] if has_start and len(goals) else hub
    while node != hub:
        path.append(cells[node])
        node = came_from[node]
    return Survey(np.array(path[::-1], np.int64), np.flatnonzero(cut_off))


def _state_graph(grid: Grid, marked: Bools, *, towards: bool) -> tuple["csr_array", Ints] | None:
    """Like `step_graph` but between states, and each one's cell. None if there are too many."""
    table = action_table(grid.motion).values()
    moves = list({(m.way, m.turn): m for each in table for m in each if m.chance > 0}.values())
    size = grid.loads * grid.solid.size
    if not moves or size > limits.PLACES or grid.states * len(moves) > limits.OUTCOMES:
        return None
    cells, after = grid.state_cell, arrivals(grid, moves)[0]
    before = np.broadcast_to(np.arange(len(cells))[:, None], after.shape)
    acts = ~grid.ends.ravel()[cells, None]
    edges = [before[acts & (after >= 0)], after[acts & (after >= 0)]]
    # Being sent back with a key may be the only way on.
    starts = np.flatnonzero(grid.start.ravel()[cells] & (grid.state_load == 0))
    sent_back = before[acts & (after < 0)][: limits.OUTCOMES // max(len(starts), 1)]
    arrived = grid.carrying(
        np.tile(starts, len(sent_back)), grid.state_load[sent_back].repeat(len(starts))
    )
    edges = [np.append(edges[0], sent_back.repeat(len(starts))), np.append(edges[1], arrived)]
    edges = [each[edges[1] >= 0] for each in edges]
    sources = np.flatnonzero(marked.ravel()[cells] & (towards | (grid.state_load == 0)))
    tails, heads = edges[::-1] if towards else edges
    return hub_graph(tails, heads, sources, len(cells)), cells
