"""A rectangle of a map that is moved or copied as one piece."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.world.core.spec import Tile
from fogwalk.world.edit.brushes import Cell
from fogwalk.world.edit.draft import Draft, Editing
from fogwalk.world.grid.names import parse_cell

_FLOOR = ord(".")
_Key = tuple[str] | tuple[str, int]  # one that names a cell: start, goal, or one of ends


@dataclass(frozen=True, eq=False)
class Clip:
    """Copied cells, with what they stand for, so that they can go into another map."""

    cells: Ints
    tiles: dict[str, Tile]


@dataclass(frozen=True, eq=False)
class _Lifted:
    """A region's cells and the map without them, so that it harms nothing that it passes over."""

    cells: Ints
    beneath: Ints
    places: dict[_Key, Cell] = field(default_factory=dict)  # from the region's corner
    shown_in: Draft | None = None  # after any other change, it has been put down


@dataclass(frozen=True, eq=False)
class Region:
    """It is always wholly on the map."""

    corner: Cell
    size: Cell
    _lifted: _Lifted | None = None

    @classmethod
    def between(cls, editing: Editing, one: Cell, other: Cell) -> "Region | None":
        """The part of the map between two corners, if there is any."""
        low = np.maximum(np.minimum(one, other), 0)
        size = np.minimum(np.maximum(one, other) + 1, editing.size) - low
        return cls(_cell(low), _cell(size)) if (size > 0).all() else None

    @classmethod
    def pasted(cls, editing: Editing, clip: Clip, corner: Cell) -> "Region":
        """As near to `corner` as it fits. What is larger than the whole map is cut off."""
        copied = clip.cells[: editing.size[1], : editing.size[0]]
        cells = copied.copy()
        for char in map(chr, np.unique(copied)):
            here = editing.adopt_tile(char, clip.tiles[char])
            cells[copied == ord(char)] = ord(here)
            editing.make_way_for(here)
        lifted = _Lifted(cells, editing.cells.copy())
        return cls(corner, _cell(np.array(cells.shape[::-1])))._put(editing, lifted, corner)

    def __contains__(self, cell: Cell) -> bool:
        return all(0 <= cell[axis] - self.corner[axis] < self.size[axis] for axis in (0, 1))

    def fits(self, editing: Editing) -> bool:
        return bool((np.add(self.corner, self.size) <= editing.size).all())

    def copy(self, editing: Editing) -> Clip:
        return Clip(editing.cells[self._slices].copy(), editing.legend)

    def erase(self, editing: Editing) -> None:
        """Leave floor, or what was there before the region was moved onto it."""
        editing.redraw(self._lift(editing).beneath)

    def moved(self, editing: Editing, corner: Cell, *, copying: bool = False) -> "Region":
        """Take its cells as near to `corner` as they fit. Floor is left, unless `copying`."""
        lifted = self._lift(editing)
        if copying:
            lifted = _Lifted(lifted.cells, editing.cells.copy())
        return self._put(editing, lifted, corner)

    @property
    def _slices(self) -> tuple[slice, slice]:
        (x, y), (width, height) = self.corner, self.size
        return slice(y, y + height), slice(x, x + width)

    def _lift(self, editing: Editing) -> _Lifted:
        if self._lifted and self._lifted.shown_in == editing.draft:
            return self._lifted
        beneath = editing.cells.copy()
        beneath[self._slices] = _FLOOR
        inside = ((key, cell) for key, cell in _places(editing) if cell in self)
        places = {key: _cell(np.subtract(cell, self.corner)) for key, cell in inside}
        return _Lifted(editing.cells[self._slices].copy(), beneath, places)

    def _put(self, editing: Editing, lifted: _Lifted, corner: Cell) -> "Region":
        put = Region(_cell(np.clip(corner, 0, np.subtract(editing.size, self.size))), self.size)
        cells = lifted.beneath.copy()
        cells[put._slices] = lifted.cells
        editing.redraw(cells)
        now = dict(_places(editing))
        for key, offset in lifted.places.items():
            if (cell := _cell(np.add(put.corner, offset))) != now[key]:
                _set_place(editing, key, cell)
        return replace(put, _lifted=replace(lifted, shown_in=editing.draft))


def _places(editing: Editing) -> Iterator[tuple[_Key, Cell]]:
    spec = editing.spec
    named: dict[_Key, str | list[int] | None] = {("start",): spec.start, ("goal",): spec.goal}
    named |= {("ends", index): place for index, place in enumerate(spec.ends)}
    symbols = {tile.symbol for tile in spec.legend.values()}
    for key, place in named.items():
        cell = parse_cell(place) if isinstance(place, str) else place
        if cell and str(place) not in symbols:
            yield key, (cell[0], cell[1])


def _set_place(editing: Editing, key: _Key, cell: Cell) -> None:
    x, y = cell
    if len(key) == 1:
        editing.set(key, [x, y])
    else:
        ends = list(editing.spec.ends)
        ends[key[1]] = f"{x},{y}"
        editing.set(("ends",), ends)


def _cell(pair: Ints) -> Cell:
    return int(pair[0]), int(pair[1])
