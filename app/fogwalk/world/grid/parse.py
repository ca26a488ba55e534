"""From the rows of a map, as people type them, to a Grid."""

import unicodedata
from collections import Counter
from collections.abc import Mapping

import numpy as np

from fogwalk.arrays import Bools, Ints
from fogwalk.config.diagnostics import MOST_SHOWN, Findings
from fogwalk.errors import suggest
from fogwalk.world.core import limits
from fogwalk.world.core.spec import STANDARD_TILES, GridSpec, Tile
from fogwalk.world.grid.geometry import STEPS, Grid, moved
from fogwalk.world.grid.names import parse_cell
from fogwalk.world.grid.symbols import NOISE

_NO_SPACES = "A space is not a cell: use . for floor, and indent every row alike."
_ROWS = "Draw rows of # for walls and . for floor."
_MOST_STRANGERS = 8  # kinds of unknown character, in a text with uneven rows that is still a map


def split_rows(text: str) -> list[str]:
    """The rows, without the indentation, trailing spaces and blank lines around them."""
    return [row.strip() for row in text.strip().split("\n")]


def check_spaces(text: str, findings: Findings) -> bool:
    """Whether all the spaces are plainly around the map, so that none can be meant as a cell."""
    lines, rows = [line for line in text.split("\n") if line], split_rows(text)
    drawn = [line for line in lines if line.strip()]
    if drawn and len(drawn) < len(lines) and len(set(map(len, lines))) == 1:
        findings.add(f"A row of the map is all spaces. {_NO_SPACES}", "map")
        return False
    if not all(rows):
        return True  # an empty map, or a blank row, has its own message
    width, shifted = max(map(len, rows)), indented_rows(text)
    if len(set(map(len, rows))) == 1 and len(set(map(len, drawn))) > 1:
        return True  # only the rows without their spaces make a rectangle
    for y, (line, row) in enumerate(zip(drawn, rows, strict=True)):
        is_padded = len(row) < width and line.lstrip().startswith(row.ljust(width))
        if y in shifted or is_padded:
            cause = f"This row {'begins' if y in shifted else 'ends'} with a space"
            x = -1 if y in shifted else len(row)
            findings.add_at(f"{cause} where others have a cell. {_NO_SPACES}", x, y)
            return False
    return True


def indented_rows(text: str) -> list[int]:
    """The rows that begin with more spaces than some other row."""
    drawn = [line for line in text.split("\n") if line.strip()]
    indents = [line.removesuffix(line.lstrip()) for line in drawn]
    if len(drawn) > 1 and not indents[0] and len(drawn[0]) + 1 < len(drawn[1].rstrip()):
        indents[0] = indents[1]  # the first row follows the opening quotes
    least, has_tabs = min(indents, key=len), "\t" in "".join(indents)
    return [y for y, indent in enumerate(indents) if indent != least and not has_tabs]


def full_legend(spec: GridSpec) -> dict[str, Tile]:
    """The standard tiles and the file's own. An entry for a standard tile adds to its meaning."""
    legend = dict(STANDARD_TILES)
    for char, tile in spec.legend.items():
        is_adjusted = (
            char in STANDARD_TILES
            and not {"symbol", "wall", "ends", "restart", "once", "key", "door"}
            & tile.model_fields_set
        )
        changes = {key: getattr(tile, key) for key in tile.model_fields_set}
        legend[char] = legend[char].model_copy(update=changes) if is_adjusted else tile
    return legend


def read_tiles(text: str, legend: Mapping[str, Tile], findings: Findings) -> Ints | None:
    """A map of indices into `legend`. Whatever is missing or unknown is reported, and is floor."""
    rows = split_rows(text)
    width = Counter(len(row) for row in rows if row).most_common(1)[0][0] if rows[0] else 0
    if width == 0:
        findings.add(f"The map is empty. {_ROWS}", "map")
        return None
    if max(width, len(rows)) > limits.MAP_SIDE:
        most = f"{limits.MAP_SIDE}×{limits.MAP_SIDE}"
        findings.add(f"The map is {width}×{len(rows)}. Cut it down to {most} at most.", "map")
        return None
    uneven = [y for y, row in enumerate(rows) if len(row) != width]
    if uneven and len(set("".join(rows)) - legend.keys()) > _MOST_STRANGERS:
        findings.add(f"This does not look like a map. {_ROWS}", "map")
        return None
    for y in uneven[: MOST_SHOWN + 1]:
        length = len(rows[y])
        remedy = f"{'Add' if length < width else 'Remove'} {abs(width - length)}."
        message = f"This row has {length} characters, but the others have {width}. {remedy}"
        findings.add_at(
            message if length else "This row of the map is blank. Delete it.", min(length, width), y
        )

    codes = np.array([row[:width].ljust(width, ".") for row in rows]).view(np.uint32)
    known = {ord(char): index for index, char in enumerate(legend) if len(char) == 1}
    by_code = np.full(max(codes.max(), *known) + 1, -1, np.int32)
    by_code[list(known)] = list(known.values())
    tile_at = by_code[codes].reshape(len(rows), width)
    unknown = np.flatnonzero(tile_at < 0)
    strangers, firsts, counts = np.unique(codes[unknown], return_index=True, return_counts=True)
    for code, first, count in list(zip(strangers, firsts, counts, strict=True))[: MOST_SHOWN + 1]:
        y, x = divmod(unknown[first], width)
        findings.add_at(_unknown_character(chr(code), count, legend), x, y)
    return np.maximum(tile_at, 0)


def _unknown_character(char: str, count: int, legend: Mapping[str, Tile]) -> str:
    times = f" ({count} times)" if count > 1 else ""
    if char.isspace():
        return f"The map has a space or tab inside a row{times}. Use . for floor, with no gaps."
    shown = (
        f"'{char}'" if char.isascii() and char.isprintable() else f"'{char}' (U+{ord(char):04X})"
    )
    plain = unicodedata.normalize("NFKC", char)
    if plain in legend:
        form = "full-width" if unicodedata.east_asian_width(char) == "F" else "look-alike"
        remedy = f"It is a {form} character: type the plain '{plain}'."
    elif plain.swapcase() in legend:
        remedy = f"Did you mean '{plain.swapcase()}'?"
    else:
        known = " ".join(list(legend)[:40])
        remedy = f"Use one of {known} or give it a meaning under [legend] in a .toml file."
    return f"The map character {shown} is unknown{times}. {remedy}"


def check_legend(spec: GridSpec, findings: Findings) -> None:
    if len(spec.legend) > limits.TILES:
        findings.add(f"The legend is too long. Keep it to {limits.TILES} entries.", "legend")
    for char, tile in full_legend(spec).items():
        holds = [key for key in ("key", "once", "door", "wind") if getattr(tile, key)]
        acts = [key for key in ("start", "goal", "ends", "restart") if getattr(tile, key)]
        fault = None
        if len(char) != 1 or char.isspace():
            fault = f"A legend key must be one visible character. Change '{char}'."
        elif tile.solid and holds:
            fault = f"'{char}' cannot have both wall and {holds[0]}. Remove 'wall'."
        elif acts and (tile.is_item or (tile.door and tile.start)):
            fault = f"'{char}' cannot have both {acts[0]} and {holds[0]}. Remove one."
        elif tile.once and tile.reward is None and not tile.key:
            fault = f"'{char}' is taken once, but pays nothing. Give it a reward."
        elif tile.solid and (acts or tile.water or tile.seen_as or tile.reward is not None):
            fault = f"'{char}' is solid, so the agent never enters it. Give it wall = false."
        elif len(acts) > 1 and acts != ["goal", "ends"]:
            fault = f"'{char}' cannot have both {acts[0]} and {acts[-1]}. Remove one."
        elif tile.symbol == NOISE:
            fault = f"The symbol name '{NOISE}' belongs to noise symbols. Choose another."
        if fault:
            findings.add(fault, "legend", char, on_key=True)


def lay_out(spec: GridSpec, legend: Mapping[str, Tile], tile_at: Ints, findings: Findings) -> Grid:
    tiles = tuple(legend.values())

    def mask(flag: str) -> Bools:
        return np.array([getattr(tile, flag) for tile in tiles], bool)[tile_at]

    walls = spec.sensors.walls
    grid = Grid(
        chars=tuple(legend),
        tiles=tiles,
        tile_at=tile_at,
        solid=mask("solid"),
        start=mask("start"),
        goal=mask("goal"),
        ends=mask("ends"),
        restart=mask("restart"),
        water=mask("water"),
        has_headings=spec.motion.headings,
        sensed_walls=None if walls is None else tuple(walls),
        sight_radius=spec.sight.radius,
        sight_angle=spec.sight.angle,
        observes_view=spec.sensors.view,
        observes_load=spec.sensors.carried,
        motion=spec.motion,
        sight_is_set=bool(spec.sight.model_fields_set),
    )
    # The masks are settled here, before anything is derived from them.
    if spec.start is not None:
        grid.start[:] = _cell_mask(grid, spec.start, findings, "start")
    if isinstance(spec.goal, str) and (spec.goal in grid.symbol_names or not parse_cell(spec.goal)):
        grid.goal[:] = _at_symbol(grid, spec.goal, findings)
    elif spec.goal is not None:
        grid.goal[:] = _cell_mask(grid, spec.goal, findings, "goal")
    for index, place in enumerate(spec.ends):
        grid.ends[_cell_mask(grid, place, findings, "ends", index)] = True
    grid.ends[grid.goal] = True
    if any(tile.door for tile in tiles):  # one whose key is not on the map never opens
        grid.solid[np.array([bool(t.door) for t in tiles])[tile_at] & (grid.items.door_at < 0)] = (
            True
        )
    return grid


def _cell_mask(grid: Grid, place: str | list[int], findings: Findings, *path: str | int) -> Bools:
    mask = np.zeros_like(grid.solid)
    cell = parse_cell(place) if isinstance(place, str) else place
    if cell is None:
        findings.add(f"'{place}' is not a place. Write a cell's column and row, as in 3,4.", *path)
    elif fault := grid.cell_fault(*cell):
        findings.add(fault, *path)
    else:
        mask[cell[1], cell[0]] = True
    return mask


def _at_symbol(grid: Grid, name: str, findings: Findings) -> Bools:
    """The floor beside a symbol's shelves, or under it if it is not solid."""
    if name not in grid.symbol_names:
        drawn_as = [
            c for c, tile in zip(grid.chars, grid.tiles, strict=True) if tile.symbol == name
        ]
        remedy = (
            suggest(name, grid.symbol_names) if grid.symbol_names else "Name a cell, such as 3,4."
        )
        if drawn_as:
            remedy = f"Draw it with '{drawn_as[0]}', or name another goal."
        findings.add(f"The goal '{name}' is not on the map. {remedy}", "goal")
        return np.zeros_like(grid.solid)
    reached: Bools = grid.symbol_at == grid.symbol_names.index(name)
    shelves = reached & grid.solid
    for step in STEPS:
        reached |= moved(shelves, *step, edge=False)
    reached &= ~grid.solid & ~grid.restart
    if not reached.any():
        findings.add(f"The goal '{name}' cannot be reached. Put floor beside its shelves.", "goal")
    return reached
