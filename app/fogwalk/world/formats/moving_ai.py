"""Moving AI's .map format, read into the keys of a world file."""

import re
from typing import Any

import numpy as np

from fogwalk.config.diagnostics import MOST_SHOWN, Diagnostic, Findings, ParseError
from fogwalk.world.core import limits
from fogwalk.world.core.source import Kind, Legend
from fogwalk.world.core.spec import GridSpec
from fogwalk.world.formats.alphabet import ask_for_legend, spelling
from fogwalk.world.grid.parse import full_legend, lay_out, read_tiles
from fogwalk.world.shortest_paths import cell_distances
from fogwalk.world.world import World

# There, G is ground and S is swamp: neither is a goal or a start. Warehouse maps add E, an emitter.
_OUR_CHARACTERS = dict(zip(".GE@OSTW", "...##~TW", strict=True))
_KINDS: dict[str, Kind] = {mark: "wall" if mark in "@OT" else "floor" for mark in _OUR_CHARACTERS}
_LEGEND: dict[str, dict[str, Any]] = {
    "T": {"name": "trees", "wall": True, "colour": "#4f7d52"},
    "~": {"name": "swamp", "colour": "#8a8a52"},
    "W": {"name": "water", "water": True, "colour": "#4a86b8"},
}
_HEADER = re.compile(r"\s*(type|height|width)[ \t]+(\S+)[ \t]*\n", re.IGNORECASE)
_MAP_LINE = re.compile(r"\s*map[ \t]*(\n|$)", re.IGNORECASE)


def read_map(text: str, legend: Legend = ()) -> dict[str, Any]:
    """The keys `map` and `legend`."""
    header, at = {}, 0
    while match := _HEADER.match(text, at):
        header[match[1].lower()], at = match, match.end()
    opening = _MAP_LINE.match(text, at)
    if opening is None or not {"height", "width"} <= header.keys():
        message = (
            "The header is wrong. Write the lines 'type octile', 'height H', 'width W', 'map'."
        )
        raise ParseError(Diagnostic.at_offset(message, text, at))
    problems = [
        Diagnostic.at_offset(
            f"The {key} must be a number from 1 to {limits.MAP_SIDE}.", text, header[key].start(2)
        )
        for key in ("height", "width")
        if not re.fullmatch("[0-9]{1,9}", header[key][2])
        or not 1 <= int(header[key][2]) <= limits.MAP_SIDE
    ]
    if problems:
        raise ParseError(*problems)

    height, width = int(header["height"][2]), int(header["width"][2])
    lines = enumerate(text[opening.end() :].split("\n"), text.count("\n", 0, opening.end()) + 1)
    rows = {number: line for number, line in lines if line.strip()}
    if len(rows) != height:
        message = f"The height is {height}, but there are {len(rows)} rows. Make them agree."
        problems.append(Diagnostic.at_offset(message, text, header["height"].start(2)))
    for number, line in rows.items():
        if len(problems) > MOST_SHOWN:
            break
        row = line.strip()
        if len(row) != width:
            message = (
                f"This row has {len(row)} characters, but the width is {width}. Make them agree."
            )
            problems.append(Diagnostic(message, number, line.find(row) + min(len(row), width) + 1))
    cells, known = [line.strip() for line in rows.values()], _KINDS | dict(legend)
    for (number, line), row in zip(rows.items(), cells, strict=True):
        if strangers := set(row) - known.keys():
            column = line.find(row) + min(map(row.find, strangers)) + 1
            problems.append(ask_for_legend(cells, known, Diagnostic("", number, column)))
            break
    if problems:
        raise ParseError(*problems)
    given, tiles = spelling(legend, set().union(*cells), taken=_LEGEND)
    drawing = "\n".join(cells).translate(str.maketrans(_OUR_CHARACTERS | given))
    return {"map": drawing, "legend": {c: t for c, t in _LEGEND.items() if c in drawing} | tiles}


def notes_on(world: World) -> list[str]:
    """What a reader of the file could not tell from it."""
    source = world.source
    start = world.model.state_names[int(world.model.start.argmax())]
    drawn = [world.grid.chars[index] for index in world.grid.tiles_used] if world.grid else []
    chosen = {"start": start} if source.start is None and "S" not in drawn else {}
    chosen |= {"goal": str(world.goal)} if source.goal is None and "G" not in drawn else {}
    if not chosen:
        return []
    has_marks = re.search(r"^[ \t]*[.@OTWE]*[SG][.G@OTSWE]*[ \t\r]*$", source.text, re.MULTILINE)
    marks = (
        " S and G are terrain here, swamp and ground." if has_marks and not source.legend else ""
    )
    places = " and ".join(f"the {key} at {cell}" for key, cell in chosen.items())
    options = " and ".join(f"--{key}" for key in chosen)
    return [
        f"A .map file has no start or goal.{marks} Fogwalk put {places}. Choose with {options}."
    ]


def with_default_ends(spec: GridSpec) -> GridSpec:
    """Start at the first cell of the largest region, and aim for the cell farthest from there."""
    from scipy import ndimage

    legend, ignored = full_legend(spec), Findings()  # building the world will find them again
    tile_at = read_tiles(spec.map, legend, ignored)
    if tile_at is None:
        return spec
    grid = lay_out(spec, legend, tile_at, ignored)
    ground = ~grid.solid & ~grid.water & ~(grid.ends & ~grid.goal)
    if ignored or not ground.any():
        return spec

    def place(cell: np.intp) -> list[int]:
        return [int(cell) % grid.width, int(cell) // grid.width]

    start, goal = spec.start, spec.goal
    has_start, has_goal = grid.start.any(), grid.goal.any()
    if has_goal and not has_start:
        start = place(np.argmax(cell_distances(grid, grid.goal, towards=True) > 0))
    elif not has_start:
        regions, _ = ndimage.label(ground)
        start = place(np.argmax(regions == np.bincount(regions[ground]).argmax()))
    if not has_goal:
        origin = lay_out(spec.model_copy(update={"start": start}), legend, tile_at, ignored).start
        distances = np.where(grid.ends, -1, cell_distances(grid, origin))
        farthest = np.argwhere(np.transpose(distances) == distances.max())
        goal = farthest[-1].tolist()  # the rightmost of a tie
    return spec.model_copy(update={"start": start, "goal": goal})
