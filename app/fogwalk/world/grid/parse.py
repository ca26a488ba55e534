"""From the rows of a map, as people type them, to a Grid."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from fogwalk.arrays import Bools, Ints
from fogwalk.config.diagnostics import MOST_SHOWN, Findings
from fogwalk.errors import suggest
from fogwalk.world.core import limits
from fogwalk.world.core.spec import STANDARD_TILES, GridSpec, Tile
from fogwalk.world.grid.geometry import STEPS, Grid, moved
from fogwalk.world.grid.names import parse_cell
from fogwalk.world.grid.rows import SPACE, read_drawing, size_fault, split_rows
from fogwalk.world.grid.symbols import NOISE

_ROWS = "Draw rows of # for walls and . for floor."
NOT_A_MAP = f"This does not look like a map. {_ROWS}"
_MOST_STRANGERS = 8  # kinds of unknown mark, in a text with uneven rows that is still a map
_MOST_LISTED = 12


def check_spaces(spec: GridSpec, findings: Findings) -> bool:
    """Whether the map's spaces can be read in only one way."""
    if doubt := read_drawing(spec.map, spec.legend).doubt:
        findings.append(doubt)
    return doubt is None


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
    if (space := legend.get(SPACE)) and not (space.name or space.symbol):  # or it would look blank
        name = "space" if space.model_fields_set else "floor"
        legend[SPACE] = space.model_copy(update={"name": name})
    return legend


def read_tiles(text: str, legend: Mapping[str, Tile], findings: Findings) -> Ints | None:
    """A map of indices into `legend`. Whatever is missing or unknown is reported, and is floor."""
    rows = split_rows(text, legend)
    width = Counter(len(row) for row in rows if row).most_common(1)[0][0] if rows[0] else 0
    if width == 0:
        findings.add(f"The map is empty. {_ROWS}", "map")
        return None
    if fault := size_fault(width, len(rows)):
        findings.add(fault, "map")
        return None
    marks = dict.fromkeys("".join(row[:width] for row in rows))
    strangers = [char for char in marks if char not in legend]
    if is_no_map(strangers, text.strip().split("\n")):
        findings.add(NOT_A_MAP, "map")
        return None
    uneven = [y for y, row in enumerate(rows) if len(row) != width]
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
    if strangers:
        y, x = divmod(int(tile_at.argmin()), width)
        known_here = " ".join(char for char in list(legend)[:40] if char != SPACE)
        remedy = f"Use {known_here} or add to the file's [legend]."
        findings.add_at(f"{unknown_marks(strangers, legend)} {remedy}", x, y)
    return np.maximum(tile_at, 0)


def unknown_marks(marks: Sequence[str], known: Collection[str], noun: str = "character") -> str:
    """The first sentence of a message on a map's unknown marks, and any likely slip."""
    listed = " ".join(map(shown, marks[:_MOST_LISTED]))
    if len(marks) > _MOST_LISTED:
        listed += f" and {len(marks) - _MOST_LISTED} more"
    words = f"The map {noun}s {listed} are unknown."
    if len(marks) == 1:
        words = f"The map {noun} {listed} is unknown."
    for mark in marks:
        plain = unicodedata.normalize("NFKC", mark)
        if plain in known or plain == " ":
            is_wide = unicodedata.east_asian_width(mark[0]) == "F"
            form = f"a {'full-width' if is_wide else 'look-alike'} character"
            subject = "It" if len(marks) == 1 else shown(mark)
            return f"{words} {subject} is {form}: type the plain '{plain}'."
        if plain.swapcase() in known and len(marks) == 1:
            return f"{words} Did you mean '{plain.swapcase()}'?"
    return words


def shown(mark: str) -> str:
    if len(mark) > 1:
        return f"'{mark[:20]}'"
    if mark.isascii() and mark.isprintable():
        return f"'{mark}'"
    return "tab" if mark == "\t" else f"'{mark}' (U+{ord(mark):04X})"


def is_no_map(strangers: Collection[str], lines: Iterable[str]) -> bool:
    """Prose has many kinds of character, in lines of many lengths."""
    return len(strangers) > _MOST_STRANGERS and len({len(line.strip()) for line in lines}) > 1


def check_legend(spec: GridSpec, findings: Findings) -> None:
    if len(spec.legend) > limits.TILES:
        findings.add(f"The legend is too long. Keep it to {limits.TILES} entries.", "legend")
    for char, tile in full_legend(spec).items():
        holds = [key for key in ("key", "once", "door", "wind") if getattr(tile, key)]
        acts = [key for key in ("start", "goal", "ends", "restart") if getattr(tile, key)]
        fault = None
        if len(char) != 1 or (char.isspace() and char != SPACE):
            fault = f"A legend key must be one visible character, or a space. Change '{char}'."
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
