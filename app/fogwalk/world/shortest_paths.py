"""Shortest paths, over a map's cells or through a model."""

from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from fogwalk.arrays import Bools, Ints
from fogwalk.world.core.model import Model
from fogwalk.world.core.sparse import owners
from fogwalk.world.grid.geometry import Grid
from fogwalk.world.grid.transitions import neighbours

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_Edges = tuple[Ints, Ints, int]  # tails, heads, and the number of nodes
_FEW_EDGES = 200_000  # Python searches these sooner than scipy is imported


def steps_to_goal(model: Model) -> Ints:
    outcomes = model.outcomes
    if not outcomes.reaches_goal.any():
        return np.full(model.states, -1, np.int32)
    goal = model.states  # one extra node, which every winning outcome leads to
    useful = outcomes.reaches_goal | ~outcomes.ends
    before = owners(outcomes.first[:: model.actions])[useful]
    after = np.where(outcomes.reaches_goal, goal, outcomes.next_state)[useful]
    return _hops_from_last(after, before, goal + 1)


def cell_distances(grid: Grid, marked: Bools, *, towards: bool = False) -> Ints:
    """A map of the fewest side steps from the marked cells (or towards them), or -1."""
    hops = _hops_from_last(*_steps(grid, marked, towards))
    return np.maximum(hops - 1, -1).reshape(marked.shape)


def step_graph(grid: Grid, marked: Bools, *, towards: bool) -> "csr_array":
    """Steps between flat cells, reversed if `towards`. One more node leads to the marked cells."""
    return _graph(*_steps(grid, marked, towards))


def _steps(grid: Grid, marked: Bools, towards: bool) -> _Edges:
    entered = neighbours(grid)
    entered[(grid.solid | grid.restart | grid.ends).ravel()] = -1
    is_step = np.flatnonzero(entered >= 0).astype(np.int32)
    edges: list[Ints] = [is_step // 4, entered.ravel()[is_step]]
    tails, heads = edges[::-1] if towards else edges
    return _with_hub(tails, heads, np.flatnonzero(marked).astype(np.int32), marked.size)


def hub_graph(tails: Ints, heads: Ints, sources: Ints, nodes: int) -> "csr_array":
    """These edges, and one more node that leads to each of `sources`."""
    return _graph(*_with_hub(tails, heads, sources, nodes))


def _with_hub(tails: Ints, heads: Ints, sources: Ints, nodes: int) -> _Edges:
    return np.append(tails, np.full_like(sources, nodes)), np.append(heads, sources), nodes + 1


def _graph(tails: Ints, heads: Ints, nodes: int) -> "csr_array":
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(tails)), (tails, heads)), shape=(nodes, nodes))


def _hops_from_last(tails: Ints, heads: Ints, nodes: int) -> Ints:
    """For each other node, the fewest edges from the last one, or -1."""
    if len(tails) > _FEW_EDGES:
        from scipy.sparse import csgraph

        found = csgraph.dijkstra(_graph(tails, heads, nodes), indices=[nodes - 1], unweighted=True)
        return np.where(np.isfinite(found), found, -1)[0, :-1].astype(np.int32)
    onward: defaultdict[int, list[int]] = defaultdict(list)
    for tail, head in zip(tails.tolist(), heads.tolist(), strict=True):
        onward[tail].append(head)
    hops, reached = [-1] * (nodes - 1) + [0], [nodes - 1]
    for tail in reached:
        for head in onward[tail]:
            if hops[head] < 0:
                hops[head] = hops[tail] + 1
                reached.append(head)
    return np.array(hops[:-1], np.int32)
