"""Which characters of a map's text are its cells: a space may be floor, or only a margin."""

from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import accumulate, compress

from fogwalk.config.diagnostics import Finding
from fogwalk.world.core import limits

SPACE = " "
_SAY_FLOOR = 'If they are floor, write . for them, or give --legend " =floor".'


@dataclass(frozen=True)
class Drawing:
    rows: list[str]  # any space in them is a cell
    offsets: list[int]  # where each row begins in the text
    doubt: Finding | None = None  # why the text could also be read in another way
    notes: tuple[str, ...] = ()


def split_rows(text: str, legend: Container[str] = ()) -> list[str]:
    """A character for each cell. A space is `.`, unless the legend has an entry for it."""
    rows = read_drawing(text, legend).rows
    return rows if SPACE in legend else [row.replace(SPACE, ".") for row in rows]


def read_drawing(text: str, legend: Container[str] = ()) -> Drawing:
    """Spaces are cells if the legend names them, or if the rows make no sense without them."""
    lines = text.split("\n")
    offsets = list(accumulate((len(line) + 1 for line in lines), initial=0))
    drawn = [y for y, line in enumerate(lines) if line.strip()]
    if not drawn:
        return Drawing([""], [0])
    top, bottom = drawn[0], drawn[-1] + 1
    bare, indents = [line.strip() for line in lines[top:bottom]], _indents(lines[top:bottom])
    is_even, is_block = _is_even(bare), _is_even([line for line in lines if line])
    margins = {indents[y - top] for y in drawn}
    is_staggered = len(margins) > 1 and len({margin.count("\t") for margin in margins}) == 1
    needs_spaces = is_block or (is_staggered and "." not in text)
    if SPACE in legend or any(SPACE in row for row in bare) or (needs_spaces and not is_even):
        if is_block:  # so a row of spaces was typed with care
            top, bottom = _span([bool(line) for line in lines])
        return _with_spaces(lines[top:bottom], offsets[top:bottom], legend)

    starts = [offsets[y] + lines[y].find(row) for y, row in enumerate(bare, top)]
    drawing, least = Drawing(bare, starts), min(indents, key=len)
    shifted = [y for y, indent in enumerate(indents) if is_staggered and indent != least]
    if is_block and sum(map(bool, lines)) > len(drawn):
        return _doubted(drawing, f"A row of spaces lies beside the map. {_SAY_FLOOR}", 0, 0)
    if shifted and is_even and _is_even(lines[top:bottom]):
        cause = "This row begins with spaces where others have a cell."
        return _doubted(drawing, f"{cause} {_SAY_FLOOR} If not, remove them.", -1, shifted[0])
    words = "The spaces before row {} of the map are ignored. Use . for floor."
    return replace(drawing, notes=tuple(words.format(y + 1) for y in shifted[:1]))


def floor_of(text: str, legend: Container[str] = ()) -> str:
    """The character that a map's author writes for floor."""
    is_spaced = any(SPACE in row for row in read_drawing(text, legend).rows)
    return SPACE if is_spaced and "." not in text and SPACE not in legend else "."


def reads_back(rows: list[str], legend: Container[str] = ()) -> bool:
    """Whether a file with these rows would be read as them. A blank edge might not be."""
    drawing = read_drawing("\n".join(rows), legend)
    return drawing.rows == rows and not drawing.doubt


def size_fault(width: int, height: int) -> str | None:
    most = f"{limits.MAP_SIDE}×{limits.MAP_SIDE}"
    is_too_large = max(width, height) > limits.MAP_SIDE
    return f"The map is {width}×{height}. Cut it down to {most} at most." if is_too_large else None


def _with_spaces(lines: list[str], offsets: list[int], legend: Container[str]) -> Drawing:
    """Each cell is in the column where it is seen. Columns that are all blank are margins."""
    indents = _indents(lines)
    margin = min(map(len, compress(indents, map(str.strip, lines))))
    cuts = [margin if line.startswith(i) else 0 for i, line in zip(indents, lines, strict=True)]
    cut = [line[at:] for at, line in zip(cuts, lines, strict=True)]
    width = max(len(line.rstrip()) for line in cut)
    rows = [line[:width] for line in cut]
    short = [y for y, row in enumerate(rows) if 0 < len(row) < width]
    notes = []
    # Many editors remove the spaces at the end of a line.
    if short and _may_be_padded(rows, width, legend):
        rows = [row and row.ljust(width) for row in rows]
        notes.append(f"Short rows of the map, such as row {short[0] + 1}, are ended with spaces.")
    for side, has_margin, x in (("left", margin == 1, 0), ("right", len(cut[0]) > width, -1)):
        if has_margin and _is_even(lines) and any(row and row[x] == SPACE for row in rows):
            notes.append(
                f"The blank column at the {side} is not part of the map. "
                "If it is floor, write a . in it."
            )
    starts = [at + more for at, more in zip(offsets, cuts, strict=True)]
    drawing = Drawing(rows, starts, notes=tuple(notes))
    y = next((y for y, row in enumerate(rows) if SPACE in row), None)
    if SPACE in legend or y is None:
        return drawing
    if all(SPACE not in row.rstrip()[::2] and not row[1::2].strip() for row in rows):
        message = (
            "Every second character is a space. If spaces only part the cells, remove them or "
            f"end the file's name in .csv. {_SAY_FLOOR}"
        )
        return _doubted(drawing, message, rows[y].find(SPACE), y)
    if "." in legend:
        message = (
            'The legend gives . a meaning of its own, so it must say what a space is. Add " " = {}'
            " for plain floor."
        )
        return _doubted(drawing, message, rows[y].find(SPACE), y)
    return drawing


def _may_be_padded(rows: list[str], width: int, legend: Container[str]) -> bool:
    """Not where a mistake is as likely: among dots, or where a straight edge is out by one."""
    drawn = [row for row in rows if row]
    has_dots = SPACE not in legend and any("." in row for row in drawn)
    is_walled = len({row[-1] for row in drawn}) == 1 and min(map(len, drawn)) == width - 1
    return not (has_dots or is_walled) and not size_fault(width, len(rows))


def _indents(lines: list[str]) -> list[str]:
    indents = [line.removesuffix(line.lstrip()) for line in lines]
    is_aligned = len(set(indents[1:])) == 1 and _is_even([line.strip() for line in lines])
    is_plain = len(lines) > 2 or "." in "".join(lines)  # and not just two marks, far apart
    if is_aligned and is_plain and not indents[0] and len(lines[0]) + 1 < len(lines[1].rstrip()):
        indents[0] = indents[1]  # the first row follows the opening quotes
    return indents


def _is_even(rows: list[str]) -> bool:
    return len(set(map(len, rows))) == 1


def _span(flags: list[bool]) -> tuple[int, int]:
    return flags.index(True), len(flags) - flags[::-1].index(True)


def _doubted(drawing: Drawing, message: str, x: int, y: int) -> Drawing:
    return replace(drawing, doubt=Finding(message, ("map",), cell=(x, y)))
