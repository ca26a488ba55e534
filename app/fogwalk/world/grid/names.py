"""Names for a million states, made only when asked for."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, overload

from fogwalk.world.grid.geometry import NO_HEADING, Grid

_HEADING_LETTERS = "NESW"
_CELL = re.compile(r"\s*[(\[]?\s*(-?\d{1,9})\s*,\s*(-?\d{1,9})\s*[)\]]?\s*")


def parse_cell(text: str) -> tuple[int, int] | None:
    """(12, 7) from "12,7", or from the other ways that people type it."""
    match = _CELL.fullmatch(unicodedata.normalize("NFKC", text))
    return (int(match[1]), int(match[2])) if match else None


class CellNames(Sequence[str]):
    """A grid's states: "12,7", or with a heading "12,7N"."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid

    def __len__(self) -> int:
        return len(self._grid.state_cell)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        chosen = range(len(self))[index]
        return [self._name(i) for i in chosen] if isinstance(chosen, range) else self._name(chosen)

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
        return f"{x},{y}{'' if heading == NO_HEADING else _HEADING_LETTERS[heading]}"

    def _guess(self, name: str) -> int:
        """The only index that could have this name."""
        cell = parse_cell(name.rstrip(_HEADING_LETTERS))
        if cell is None or not (
            0 <= cell[0] < self._grid.width and 0 <= cell[1] < self._grid.height
        ):
            return -1
        return int(self._grid.first_state[cell[::-1]]) + max(0, _HEADING_LETTERS.find(name[-1]))
