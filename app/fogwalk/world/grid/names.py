"""Names for a million states, made only when asked for."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import numpy as np

from fogwalk.world.core.lazy_names import LazyNames
from fogwalk.world.grid.geometry import NO_HEADING, Grid
from fogwalk.world.grid.items import WITH

_HEADING_LETTERS = "NESW"
_CELL = re.compile(r"\s*[(\[]?\s*(-?\d{1,9})\s*,\s*(-?\d{1,9})\s*[)\]]?\s*")


def parse_cell(text: str) -> tuple[int, int] | None:
    """(12, 7) from "12,7", or from the other ways that people type it."""
    match = _CELL.fullmatch(unicodedata.normalize("NFKC", text))
    return (int(match[1]), int(match[2])) if match else None


class CellNames(LazyNames):
    """A grid's states: "12,7", or with a heading "12,7N", and with a key "12,7N +red".

    Without loads, they are only the least states, and their names leave out what is carried.
    """

    def __init__(self, grid: Grid, *, with_loads: bool = True) -> None:
        self._grid, self._with_loads = grid, with_loads and bool(grid.items)
        self._count = len(grid.state_cell) if with_loads else int(grid.state_count.sum())

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        grid, count = self._grid, self._count
        ys, xs = np.divmod(grid.state_cell[:count], grid.width)
        letters = [*_HEADING_LETTERS, ""]  # the last is for NO_HEADING
        loads = grid.state_load[:count] * self._with_loads
        suffixes = list(map(grid.items.suffix, range(grid.loads)))
        columns = xs, ys, grid.state_heading[:count], loads
        for x, y, heading, load in zip(*(each.tolist() for each in columns), strict=True):
            yield f"{x},{y}{letters[heading]}{suffixes[load]}"

    def __contains__(self, value: object) -> bool:
        index = self._guess(value) if isinstance(value, str) else -1
        return 0 <= index < len(self) and self._name(index) == value

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        if value not in self or self._guess(value) not in range(len(self))[start:stop]:
            raise ValueError(f"{value!r} is not among the names")
        return self._guess(value)

    def _name(self, index: int) -> str:
        x, y = self._grid.position(index)
        heading = self._grid.state_heading[index]
        name = f"{x},{y}{'' if heading == NO_HEADING else _HEADING_LETTERS[heading]}"
        if self._with_loads:
            name += self._grid.items.suffix(int(self._grid.state_load[index]))
        return name

    def _guess(self, name: str) -> int:
        """The only index that could have this name."""
        grid, pose = self._grid, name.partition(WITH)[0]
        cell = parse_cell(pose.rstrip(_HEADING_LETTERS))
        if cell is None or not (0 <= cell[0] < grid.width and 0 <= cell[1] < grid.height):
            return -1
        first = (
            grid.first_states[grid.items.load_of(name)] if self._with_loads else grid.first_state
        )
        return int(first[cell[::-1]]) + max(0, _HEADING_LETTERS.find(pose[-1]))
