"""Lines of sight between the centres of cells."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fogwalk.arrays import Bools, Ints

# What a view holds where it holds no symbol.
FLOOR, WALL, UNSEEN = -1, -2, -3
ALL_ROUND = 360.0
_LOOKUPS_AT_ONCE = 2_000_000


class Sight:
    """Who sees what, within a radius.

    A line is blocked by a solid cell that it passes through, or by two that meet at a corner it
    crosses. Neither depends on which end looks, so sight is symmetric.

    A view is a square with the agent in the middle, facing up. It holds the cells whose centres
    are within `angle` / 2 degrees of straight ahead. Beyond the map's edge there is wall.

    `solid` may be a stack of maps. Flat cells then run on through them, and each sees only its own.
    """

    def __init__(self, solid: Bools, radius: float, angle: float = ALL_ROUND) -> None:
        self._height, self._width = solid.shape[-2:]
        self.reach = int(radius)
        self.side = 2 * self.reach + 1
        self.solid: Bools = self.padded(solid, True)
        self._stride = self._width + 2 * self.reach
        self._offsets, gates, self.is_gate = _lines(radius)
        # By line, as steps across the padded map.
        self.far: Ints = self._offsets[:, 1] * self._stride + self._offsets[:, 0]
        self.gates: Ints = gates[..., 1] * self._stride + gates[..., 0]
        self.lines_per_cell = len(self._offsets)
        self._angle = angle
        x, y = self._offsets.T
        turned = (x, y), (y, -x), (-x, -y), (-y, x)
        # [heading, line]: its far end's place in the flattened view, or -1 outside the cone.
        self.places: Ints = np.stack([self._place(*offsets) for offsets in turned])

    def padded(self, things: NDArray[Any], wall: int = WALL) -> NDArray[Any]:
        """Maps with wall round each as far as sight reaches, flattened."""
        widths = [(0, 0)] * (things.ndim - 2) + [(self.reach, self.reach)] * 2
        return np.pad(things, widths, constant_values=wall).ravel()

    def centres(self, cells: Ints) -> Ints:
        """Where flat cells lie on the padded map."""
        y, x = np.divmod(np.asarray(cells, np.int64), self._width)
        y += y // self._height * 2 * self.reach
        centres: Ints = (y + self.reach) * self._stride + x + self.reach
        return centres

    def pairs(self, cells: Ints) -> tuple[Ints, Ints]:
        """Every clear line from the flat `cells`, as (index into `cells`, flat far cell)."""
        nears, fars = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for begin, is_clear in self._clear_lines(cells):
            y, x = np.divmod(np.asarray(cells[begin:][: len(is_clear)], np.int64), self._width)
            far_x, far_y = x[:, None] + self._offsets[:, 0], y[:, None] + self._offsets[:, 1]
            inside = (far_x >= 0) & (far_x < self._width)
            inside &= far_y // self._height == y[:, None] // self._height
            near, line = np.nonzero(inside & is_clear)
            nears.append(near + begin)
            fars.append(far_y[near, line] * self._width + far_x[near, line])
        return np.concatenate(nears), np.concatenate(fars)

    def faces(self, cells: Ints | int, headings: Ints | int, targets: Ints) -> Bools:
        """Whether flat `targets` lie in the cones from flat `cells`."""
        x, y = (
            targets % self._width - cells % self._width,
            targets // self._width - cells // self._width,
        )
        return self._is_ahead(
            np.choose(headings, (x, y, -x, -y)), np.choose(headings, (y, -x, -y, x))
        )

    def views(self, cells: Ints, headings: Ints, things: Ints) -> Ints:
        """[cell, place]: the flattened views of the map `things`."""
        views = np.full((len(cells), self.side**2), UNSEEN, things.dtype)
        things, centres = self.padded(things), self.centres(cells)
        for begin, is_clear in self._clear_lines(cells):
            places = self.places[headings[begin:][: len(is_clear)]]
            near, line = np.nonzero(is_clear & (places >= 0))
            views[begin + near, places[near, line]] = things[centres[begin + near] + self.far[line]]
        return views

    def _clear_lines(self, cells: Ints) -> Iterator[tuple[int, Bools]]:
        """In batches: the first one's index in `cells`, and [cell, line]."""
        batch = max(1, _LOOKUPS_AT_ONCE // self.gates.size)
        for begin in range(0, len(cells), batch):
            centres = self.centres(cells[begin : begin + batch])
            posts = self.solid[centres[:, None, None, None] + self.gates]
            yield begin, ~(posts[..., 0] & posts[..., 1] & self.is_gate).any(axis=-1)

    def _place(self, x: Ints, y: Ints) -> Ints:
        return np.where(self._is_ahead(x, y), (y + self.reach) * self.side + x + self.reach, -1)

    def _is_ahead(self, x: Ints, y: Ints) -> Bools:
        """For an agent that faces up. Its own cell always is."""
        return np.abs(np.degrees(np.arctan2(x, -y))) <= self._angle / 2 + 1e-9


@cache
def _lines(radius: float) -> tuple[Ints, Ints, Bools]:
    """Offsets within the radius, the gates on the way to each, and which gates are not padding."""
    span = range(-int(radius), int(radius) + 1)
    offsets = [(x, y) for y in span for x in span if x * x + y * y <= radius * radius]
    on_the_way = [_gates_towards(x, y) for x, y in offsets]
    longest = max(1, *map(len, on_the_way))
    gates = np.zeros((len(offsets), longest, 2, 2), np.int64)
    is_gate = np.zeros((len(offsets), longest), bool)
    for line, found in enumerate(on_the_way):
        if found:
            gates[line, : len(found)] = found
            is_gate[line, : len(found)] = True
    return np.array(offsets), gates, is_gate


def _gates_towards(far_x: int, far_y: int) -> list[list[tuple[int, int]]]:
    """Pairs of cells that block the line when both are solid; a crossed cell pairs with itself."""
    step_x, step_y = (1 if far_x > 0 else -1), (1 if far_y > 0 else -1)
    x = y = 0
    gates = []
    while (x, y) != (far_x, far_y):
        # Which cell border the line meets next, compared in whole numbers.
        lead = (2 * abs(x) + 1) * abs(far_y) - (2 * abs(y) + 1) * abs(far_x)
        if lead == 0:
            gates.append([(x + step_x, y), (x, y + step_y)])
        x += step_x * (lead <= 0)
        y += step_y * (lead >= 0)
        gates.append([(x, y), (x, y)])
    return gates[:-1]
