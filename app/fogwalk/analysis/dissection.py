"""Solving a large map's linear system directly, without holding its factors.

This is nested dissection with dense fronts (George; Duff and Reid). A wall of nodes cuts the map in
two, each half is reduced to its effect on the walls around it, and so on down. Only the outermost
walls keep their equations. Once those are solved, each room between them is a small system.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from fogwalk.arrays import Floats, Ints
from fogwalk.world.core.sparse import distinct, firsts

Solve = Callable[[csr_array, Floats], Floats]  # a linear system and its right-hand side

_LANDMARKS = 4
_SMALLEST_PART = 128  # nodes, which are treated as dense
_LARGEST_ROOM = 40_000
_WIDEST_FRONT = 4000


class NoNarrowCut(Exception):
    """The system is not like a map."""


@dataclass
class _Part:
    """In the order of elimination, its halves take up `first:cut`, and its own nodes `cut:end`."""

    first: int
    cut: int
    end: int
    halves: list["_Part"]
    equations: tuple[Ints, Floats] | None = None  # its own nodes, in terms of those around it


def solve_by_dissection(system: csr_array, known: Floats, solve_room: Solve) -> Floats:
    order = np.arange(len(known), dtype=np.int32)
    whole = _dissected(_distances(system), order, 0, len(order))
    _Fronts(system, known, order).eliminate(whole)
    solution = np.zeros(len(known))
    waiting = [whole]
    while waiting:
        part = waiting.pop()
        if part.equations:
            around, terms = part.equations
            own = order[part.cut : part.end]
            solution[own] = terms[:, -1] - terms[:, :-1] @ solution[order[around]]
            waiting += part.halves
        else:
            room = order[part.first : part.end]
            rows = system[room]
            solution[room] = solve_room(rows[:, room], known[room] - rows @ solution)
    return solution


def _distances(system: csr_array) -> Ints:
    """[landmark, node]. No move skips a distance, so the nodes at one distance make a wall."""
    links = csr_array((np.ones(system.nnz), system.indices, system.indptr), system.shape)
    count, island = connected_components(links, connection="weak")
    distances = np.empty((_LANDMARKS + 1, len(island)), np.int32)
    remoteness, farthest = np.zeros(len(island), np.int32), np.empty(count, np.int32)
    for landmark, row in enumerate(distances):
        by_remoteness = np.argsort(remoteness, kind="stable")
        farthest[island[by_remoteness]] = by_remoteness
        row[:] = dijkstra(links, directed=False, indices=farthest, min_only=True)
        remoteness = distances[min(landmark, 1) : landmark + 1].min(axis=0)
    return distances[1:]  # the first landmark only finds an edge of the map


def _dissected(distances: Ints, order: Ints, first: int, end: int) -> _Part:
    """Rearranges `order[first:end]`."""
    if end - first <= _SMALLEST_PART:
        return _Part(first, first, end, [])
    nodes = order[first:end]
    here, middle = distances[:, nodes], len(nodes) // 2
    beyond = here - np.partition(here, middle)[:, middle, None]
    side = beyond[np.count_nonzero(beyond, axis=1).argmax()]
    near, far, wall = nodes[side < 0], nodes[side > 0], nodes[side == 0]
    nodes[:] = np.concatenate([near, far, wall])
    between, cut = first + len(near), end - len(wall)
    spans = [(a, b) for a, b in ((first, between), (between, cut)) if a < b]
    return _Part(first, cut, end, [_dissected(distances, order, *span) for span in spans])


class _Fronts:
    def __init__(self, system: csr_array, known: Floats, order: Ints) -> None:
        self._system, self._known = system.tocoo(copy=False), known[order]
        self._turn = np.empty_like(order)  # by node
        self._turn[order] = np.arange(len(order))
        self._place = np.empty_like(order)  # by turn, in the present front
        # An entry is used when the first of its two nodes is eliminated.
        used_at = np.minimum(*(self._turn[each] for each in self._system.coords))
        self._begins = firsts(np.bincount(used_at, minlength=len(order)))
        self._entries = np.argsort(used_at).astype(np.int32)

    def eliminate(self, part: _Part) -> tuple[Ints, Floats]:
        """The nodes around the part, and what it adds to their equations and right-hand sides."""
        handed_up = [self.eliminate(half) for half in part.halves]
        entries = self._entries[self._begins[part.cut] : self._begins[part.end]]
        rows, columns = (self._turn[each[entries]] for each in self._system.coords)
        touched = np.concatenate([rows, columns, *(nodes for nodes, _ in handed_up)])
        around = distinct(touched[touched >= part.end])
        own, place = part.end - part.cut, self._place
        if (size := own + len(around)) > _WIDEST_FRONT:
            raise NoNarrowCut
        place[part.cut : part.end], place[around] = np.arange(own), np.arange(own, size)
        front = np.zeros((size, size + 1))
        front[place[rows], place[columns]] = self._system.data[entries]
        front[:own, -1] = self._known[part.cut : part.end]
        while handed_up:
            nodes, addition = handed_up.pop()
            front[place[nodes, None], np.append(place[nodes], size)] += addition
        terms = np.asarray(np.linalg.solve(front[:own, :own], front[:own, own:]), np.float64)
        if part.end - part.first > _LARGEST_ROOM:
            part.equations = around, terms
        return around, front[own:, own:] - front[own:, :own] @ terms
