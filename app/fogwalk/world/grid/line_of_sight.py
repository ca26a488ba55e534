"""Lines of sight between the centres of cells."""

from functools import cache

import numpy as np

from fogwalk.arrays import Bools, Ints

_LOOKUPS_AT_ONCE = 2_000_000


class Sight:
    """Who sees what, within a radius.

    A line is blocked by a solid cell that it passes through, or by two that meet at a corner it
    crosses. Neither depends on which end looks, so sight is symmetric.
    """

    def __init__(self, solid: Bools, radius: float) -> None:
        self._height, self._width = solid.shape
        self._margin = int(radius)
        self._solid = np.pad(solid, self._margin, constant_values=True).ravel()
        self._stride = self._width + 2 * self._margin
        self._offsets, gates, self._is_gate = _lines(radius)
        self._gates = gates[..., 1] * self._stride + gates[..., 0]
        self.lines_per_cell = len(self._offsets)

    def pairs(self, cells: Ints) -> tuple[Ints, Ints]:
        """Every clear line from the flat `cells`, as (index into `cells`, flat far cell)."""
        batch = max(1, _LOOKUPS_AT_ONCE // self._gates.size)
        nears, fars = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for begin in range(0, len(cells), batch):
            y, x = np.divmod(np.asarray(cells[begin : begin + batch], np.int64), self._width)
            centre = (y + self._margin) * self._stride + x + self._margin
            posts = self._solid[centre[:, None, None, None] + self._gates]
            blocked = (posts[..., 0] & posts[..., 1] & self._is_gate).any(axis=-1)
            far_x, far_y = x[:, None] + self._offsets[:, 0], y[:, None] + self._offsets[:, 1]
            inside = (far_x >= 0) & (far_x < self._width) & (far_y >= 0) & (far_y < self._height)
            near, line = np.nonzero(inside & ~blocked)
            nears.append(near + begin)
            fars.append(far_y[near, line] * self._width + far_x[near, line])
        return np.concatenate(nears), np.concatenate(fars)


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
