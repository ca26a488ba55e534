"""A map being edited: its text, the changes that can be made to it, and their history."""

import string
import tomllib
import zlib
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.config.diagnostics import Findings, KeyPath
from fogwalk.config.validation import validate
from fogwalk.errors import FogwalkError
from fogwalk.world.core import limits
from fogwalk.world.core.spec import STANDARD_TILES, GridSpec, Tile
from fogwalk.world.formats.toml_edit import map_literal, swap_map, with_value
from fogwalk.world.grid.geometry import Grid
from fogwalk.world.grid.parse import check_legend, full_legend, lay_out
from fogwalk.world.grid.rows import SPACE, floor_of, read_drawing, reads_back, split_rows

_NO_MAP = "''"


@dataclass(frozen=True)
class Draft:
    """One version of the world. Compressed, so that a long history of a large map is small."""

    settings: str  # the file's text, without the map
    shape: tuple[int, ...]
    packed: bytes

    def with_cells(self, cells: Ints) -> "Draft":
        # With the rows as UTF-8, most maps take a byte a cell.
        text = cells.astype("<u4", copy=False).tobytes().decode("utf-32-le")
        return replace(self, shape=cells.shape, packed=zlib.compress(text.encode(), 1))

    def cells(self) -> Ints:
        """A new map of the characters' code points."""
        return np.array([self._characters()]).view(np.uint32).reshape(self.shape)

    def rows(self) -> list[str]:
        text, width = self._characters(), self.shape[1]
        return [text[at : at + width] for at in range(0, len(text), width)]

    def _characters(self) -> str:
        return zlib.decompress(self.packed).decode()

    @cached_property
    def spec(self) -> GridSpec:
        return checked_spec(self.settings)


@lru_cache(maxsize=8)
def checked_spec(settings: str) -> GridSpec:
    findings = Findings()
    spec = validate(GridSpec, tomllib.loads(settings), findings)
    if spec:
        check_legend(spec, findings)
    if spec is None or findings:
        raise FogwalkError(findings[0].message)
    return spec


def _free_character(wishes: str, legend: Container[str]) -> str:
    wishes += string.ascii_letters + string.digits + "".join(map(chr, range(0xC0, 0x500)))
    return next(c for c in wishes if c.isalnum() and c not in legend and c not in STANDARD_TILES)


def _keys_of(tile: Tile) -> dict[str, Any]:
    return tile.model_dump(exclude_unset=True)


class Editing:
    """Changes join one undo step until `finish_step`."""

    def __init__(self, text: str, name: str) -> None:
        settings, self._first_literal = swap_map(text, _NO_MAP)
        if not self._first_literal:
            raise FogwalkError(f"{name} has no map to draw on. Use a text editor.")
        drawing = tomllib.loads(f"map = {self._first_literal}")["map"]
        own = tomllib.loads(settings).get("legend", ())
        rows = split_rows(drawing, own)
        self._indent = drawing[: read_drawing(drawing, own).offsets[0]].rpartition("\n")[2]
        self._floor = floor_of(drawing, own)
        self.cells: Ints = np.array(rows).view(np.uint32).reshape(len(rows), -1)
        self.draft = Draft(settings, (), b"").with_cells(self.cells)
        self._first = self._finished = self.draft
        self._undone: list[Draft] = []
        self._earlier: list[Draft] = []

    @property
    def spec(self) -> GridSpec:
        """Everything but the map."""
        return self.draft.spec

    @property
    def legend(self) -> dict[str, Tile]:
        return full_legend(self.spec)

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height."""
        return self.cells.shape[1], self.cells.shape[0]

    def grid(self) -> Grid:
        """The geometry, whether or not it makes a sound world yet."""
        legend = self.legend
        codes = [ord(char) for char in legend]
        tile_by_code = np.zeros(max(codes) + 1, np.int32)
        tile_by_code[codes] = np.arange(len(codes))
        return lay_out(self.spec, legend, tile_by_code[self.cells], Findings())

    def text(self, draft: Draft | None = None) -> str:
        """The world file for a draft, by default the present one. Safe on any thread."""
        draft = draft or self.draft
        is_redrawn = (draft.shape, draft.packed) != (self._first.shape, self._first.packed)
        if not is_redrawn:
            return swap_map(draft.settings, self._first_literal)[0]
        settings, rows, own = draft.settings, self._typed(draft), draft.spec.legend
        if SPACE in own and not reads_back(rows, own):  # so its tile gets a character that shows
            char = _free_character("", own)
            settings = with_value(settings, ("legend", char), _keys_of(own[SPACE]))
            rows = [row.replace(SPACE, char) for row in rows]
        return swap_map(settings, map_literal(rows, self._indent))[0]

    def _typed(self, draft: Draft) -> list[str]:
        """Its rows, with spaces for floor if the file had them and they cannot be misread."""
        rows = draft.rows()
        spaced = [row.replace(".", self._floor) for row in rows]
        return spaced if self._floor == SPACE and reads_back(spaced) else rows

    # Changes

    def paint(self, cells: Ints, char: str) -> None:
        """Draw on the (x, y) `cells` that are on the map."""
        x, y = cells[((cells >= 0) & (cells < self.cells.shape[::-1])).all(axis=1)].T
        if len(x):
            self.make_way_for(char)
        if (self.cells[y, x] != ord(char)).any():
            self.cells[y, x] = ord(char)
            self.draft = self.draft.with_cells(self.cells)

    def make_way_for(self, char: str) -> None:
        """Remove a `start` or `goal` key that would overrule this tile."""
        for key in ("start", "goal"):
            if getattr(self.legend[char], key) and getattr(self.spec, key) is not None:
                self.set((key,), None)

    def redraw(self, cells: Ints) -> None:
        self.cells = np.array(cells, order="C")
        self.draft = self.draft.with_cells(self.cells)

    def place(self, cell: tuple[int, int], char: str) -> None:
        """Draw one cell. If the map has just one such tile, it moves there."""
        x, y = cell
        if 0 <= x < self.cells.shape[1] and 0 <= y < self.cells.shape[0]:
            if len(earlier := self._cells_of(char)) == 1:
                self.paint(earlier, ".")
            self.paint(np.array([cell]), char)

    def resize(self, width: int, height: int) -> None:
        """Cut or add floor at the right and the bottom. A wall along either edge moves with it."""
        if not (1 <= width <= limits.MAP_SIDE and 1 <= height <= limits.MAP_SIDE):
            raise FogwalkError(f"Each side of a map is from 1 to {limits.MAP_SIDE} cells.")
        cells = self.cells
        for size in (height, width):
            walled = len(cells) > 1 and size > 1 and (cells[-1] == ord("#")).all()
            inner, edge = np.split(cells, [len(cells) - walled])
            added = np.full((max(0, size - len(cells)), cells.shape[1]), ord("."), np.uint32)
            for side in (0, -1):
                if cells.shape[1] > 2 and (cells[:, side] == ord("#")).all():
                    added[:, side] = ord("#")
            cells = np.vstack([inner[: size - walled], added, edge]).T
        self.redraw(cells)

    def set(self, path: KeyPath, value: Any) -> None:
        """Set a key of the file, or remove it with None. A refused value changes nothing."""
        settings = with_value(self.draft.settings, path, value)
        checked_spec(settings)
        self.draft = replace(self.draft, settings=settings)

    def add_tile(self, **keys: Any) -> str:
        """Add to the legend, under a free character taken from its name if possible."""
        names = (keys.get(key) for key in ("key", "door", "symbol", "name"))
        name = str(next(filter(None, names), "wind" if keys.get("wind") else ""))
        first, second = (name.lower(), name.upper())[:: 1 if keys.get("key") else -1]
        char = _free_character(first + second, self.legend)
        self.set(("legend", char), keys)
        return char

    def adopt_tile(self, char: str, tile: Tile) -> str:
        """The character here for what `char` is in another map. If there is none, it is added."""
        legend = self.legend
        if same := [here for here in legend if legend[here].model_dump() == tile.model_dump()]:
            return char if char in same else same[0]
        if char in legend or char == SPACE:
            return self.add_tile(**_keys_of(tile))
        self.set(("legend", char), _keys_of(tile))
        return char

    def remove_tile(self, char: str) -> None:
        """Take one of the file's own tiles off the map and out of the legend."""
        self.paint(self._cells_of(char), ".")
        self.set(("legend", char), None)

    def _cells_of(self, char: str) -> Ints:
        return np.argwhere(self.cells == ord(char))[:, ::-1]

    # History

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier) or self.draft != self._finished

    @property
    def can_redo(self) -> bool:
        return bool(self._undone) and self.draft == self._finished

    def finish_step(self) -> None:
        if self.draft != self._finished:
            self._earlier.append(self._finished)
            self._undone.clear()
            self._finished = self.draft

    def cancel_step(self) -> None:
        self.draft, self.cells = self._finished, self._finished.cells()

    def undo(self) -> None:
        self._travel(self._earlier, self._undone)

    def redo(self) -> None:
        self._travel(self._undone, self._earlier)

    def _travel(self, ahead: list[Draft], behind: list[Draft]) -> None:
        self.finish_step()
        if ahead:
            behind.append(self._finished)
            self._finished = ahead.pop()
            self.cancel_step()
