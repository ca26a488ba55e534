"""A file that holds only a map, as rows of characters or as a spreadsheet saves it."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from fogwalk.config.diagnostics import Diagnostic, ParseError
from fogwalk.world.core.source import Legend, WorldSource
from fogwalk.world.formats.alphabet import STANDARD, ask_for_legend, spelling
from fogwalk.world.grid.parse import NOT_A_MAP, is_no_map
from fogwalk.world.grid.rows import SPACE, read_drawing, size_fault

_SEPARATOR_LINE = re.compile(r"sep=(.)\n")  # which Excel obeys
_QUOTED = re.compile(r'"[^"\n]*"')
_MOST_WORDS = 24  # kinds of unknown value, in a sheet that is still a map


@dataclass(frozen=True)
class PlainMap:
    cells: Sequence[Sequence[str]]  # the marks, as the file has them
    place: Callable[[str, int, int], Diagnostic]  # of a message about the cell x, y
    legend: Legend
    notes: tuple[str, ...] = ()
    doubt: Diagnostic | None = None

    def keys(self) -> dict[str, Any]:
        """`map` and `legend`, in the standard characters."""
        characters, tiles = spelling(self.legend, set().union(*self.cells))
        spell = ({mark: mark for mark in STANDARD} | {SPACE: "."} | characters).__getitem__
        return {"map": "\n".join("".join(map(spell, row)) for row in self.cells), "legend": tiles}


def read_plain(source: WorldSource, text: str) -> PlainMap:
    """Every mark of the result is standard, or is in the source's legend."""
    is_sheet = source.format == "csv"
    plain = (_read_sheet if is_sheet else _read_rows)(text, source.legend)
    known = STANDARD | dict(source.legend)
    for mark in known if not is_sheet else ():
        if len(mark) > 1:
            words = f"The legend names '{mark}', but a cell of this map is one character."
            raise ParseError(Diagnostic(f"{words} Give each character an entry of its own."))
    if strangers := set().union(*plain.cells) - known.keys():
        if (
            len(strangers) > _MOST_WORDS
            if is_sheet
            else is_no_map(strangers, text.strip().split("\n"))
        ):
            raise ParseError(Diagnostic(NOT_A_MAP))
        if plain.doubt:
            raise ParseError(plain.doubt)
        if fault := size_fault(max(map(len, plain.cells)), len(plain.cells)):
            raise ParseError(Diagnostic(fault))
        y, row = next((y, row) for y, row in enumerate(plain.cells) if strangers & set(row))
        first = plain.place("", next(x for x, mark in enumerate(row) if mark in strangers), y)
        noun = "value" if is_sheet else "character"
        raise ParseError(ask_for_legend(plain.cells, known, first, noun))
    return plain


def _read_rows(text: str, legend: Legend) -> PlainMap:
    # Whatever the legend takes . for, the spaces stay floor.
    drawing = read_drawing(text, dict(legend).keys() & {SPACE})

    def place(message: str, x: int, y: int) -> Diagnostic:
        return Diagnostic.at_offset(message, text, drawing.offsets[y] + x)

    found = drawing.doubt
    doubt = place(found.message, *found.cell) if found and found.cell else None
    return PlainMap(drawing.rows, place, legend, drawing.notes, doubt)


def _read_sheet(text: str, legend: Legend) -> PlainMap:
    lines = text.split("\n")
    declared = _SEPARATOR_LINE.match(text)
    unquoted = _QUOTED.sub("", text)
    separator = declared[1] if declared else next((c for c in "\t;," if c in unquoted), SPACE)
    numbers, cells = [], []
    for number, line in list(enumerate(lines, 1))[bool(declared) :]:
        if line.strip() or separator in line.strip(SPACE):
            numbers.append(number)
            cells.append([cell.strip() or SPACE for cell in _split(line, separator, number)])
    if not cells:
        raise ParseError(Diagnostic("The map is empty. Put one mark in each cell of the sheet."))
    width = max(map(len, cells))
    if fault := size_fault(width, len(cells)):
        raise ParseError(Diagnostic(fault))

    kinds = STANDARD | dict(legend)
    marks = set().union(*cells) - {SPACE}
    # Where floor has a mark of its own, an empty cell at an edge is only the rest of the sheet.
    blank_is_cell = SPACE in dict(legend) or all(kinds.get(mark) != "floor" for mark in marks)
    left, top, right, bottom = _used_range(cells)
    box = [row[left:right] for row in cells[top:bottom]]
    edge = {*box[0], *box[-1], *(mark for row in box for mark in row[:1] + row[-1:])}
    notes = []
    if not blank_is_cell or all(kinds.get(mark) == "wall" for mark in edge):
        cells, numbers = box, numbers[top:bottom]
    else:
        if short := [n for n, row in zip(numbers, cells, strict=True) if len(row) < width]:
            notes.append(f"Short rows, such as line {short[0]}, are ended with empty cells.")
        if (left, top, right, bottom) != (0, 0, width, len(cells)):
            notes.append(
                "The empty rows and columns at the edge of the sheet are part of the map. "
                "Delete any that are not meant to be."
            )
        left, cells = 0, [row + [SPACE] * (width - len(row)) for row in cells]

    def place(message: str, x: int, y: int) -> Diagnostic:
        line, gap = lines[numbers[y] - 1], " +" if separator == SPACE else re.escape(separator)
        masked = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), line)
        indent = len(line) - len(line.lstrip(SPACE))
        starts = [indent, *(found.end() for found in re.compile(gap).finditer(masked, indent))]
        return Diagnostic(message, numbers[y], [*starts, len(line)][min(left + x, len(starts))] + 1)

    return PlainMap(cells, place, legend, tuple(notes))


def _split(line: str, separator: str, number: int) -> list[str]:
    try:
        return next(csv.reader([line.strip(SPACE)], delimiter=separator, skipinitialspace=True))
    except (csv.Error, ValueError):
        raise ParseError(Diagnostic(NOT_A_MAP, number)) from None


def _used_range(cells: list[list[str]]) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of the cells that are not empty."""
    spans = {}
    for y, row in enumerate(cells):
        if filled := [x for x, mark in enumerate(row) if mark != SPACE]:
            spans[y] = filled[0], filled[-1] + 1
    if not spans:
        return 0, 0, max(map(len, cells)), len(cells)
    lefts, rights = zip(*spans.values(), strict=True)
    return min(lefts), min(spans), max(rights), max(spans) + 1
