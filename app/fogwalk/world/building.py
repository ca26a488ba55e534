"""From a file's text to a world, or to a report of all that is wrong with it."""

import re
import tomllib
import unicodedata
from collections.abc import Callable
from functools import cached_property
from typing import Any

from fogwalk.world.from_graph import graph_world
from fogwalk.world.from_grid import grid_world
from fogwalk.world.map_text import split_rows
from fogwalk.world.moving_ai import read_map, with_default_ends
from fogwalk.world.names import parse_cell
from fogwalk.world.pomdp.importing import imported_world
from fogwalk.world.pomdp.tables import Tables, read_tables
from fogwalk.world.problems import MOST_PLACED, Finding, Findings, Problem, WorldError
from fogwalk.world.source import WorldSource
from fogwalk.world.spec import GraphSpec, GridSpec
from fogwalk.world.toml_places import TomlPlaces
from fogwalk.world.validation import validate
from fogwalk.world.world import World

_TOML_PLACE = re.compile(r"(.*) \(at (?:line (\d+), column (\d+)|end of document)\)", re.DOTALL)


def build_world(source: WorldSource, shown_as: str | None = None) -> World:
    """Touches no file. Errors call the file `shown_as`, or else by the source's name for it."""
    reading = _Reading(source)
    world = reading.build()
    if world is None or reading.problems:
        raise WorldError.about(shown_as or source.file_name, reading.text, reading.problems)
    return world


def tidy(text: str) -> str:
    """One form for line ends and accents, however the file was saved."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n"))


def options_of(source: WorldSource, *, on_grid: bool) -> dict[str, Any]:
    """The source's options, as the keys of a world file that they replace."""
    options: dict[str, Any] = {}
    for key in ("start", "goal", "step_limit", "ends"):
        value = getattr(source, key)
        if isinstance(value, str):
            value = (on_grid and parse_cell(value)) or tidy(value)
        if value not in (None, ()):
            options[key] = list(value) if isinstance(value, tuple) else value
    return options


class _Reading:
    def __init__(self, source: WorldSource) -> None:
        self._source = source
        self.text = tidy(source.text)
        self.problems: list[Problem] = []
        self._findings = Findings()
        self._options: dict[str, Any] = {}
        self._map = ""

    def build(self) -> World | None:
        readers: dict[str, Callable[[], World | None]] = {
            "toml": self._toml,
            "text": lambda: self._native({"map": self.text}),
            "map": self._moving_ai,
            "pomdp": self._pomdp,
        }
        world = readers[self._source.format]()
        self.problems += map(self._place, self._findings[:MOST_PLACED])
        return world

    def _toml(self) -> World | None:
        try:
            data = tomllib.loads(self.text)
        except (ValueError, RecursionError) as error:
            self.problems.append(syntax_problem(self.text, error))
            return None
        return self._native(data)

    def _native(self, data: dict[str, Any]) -> World | None:
        keys = {key.lower() for key in data}
        is_graph = "map" not in keys and bool(keys & {"states", "actions"})
        self._options = options_of(self._source, on_grid=not is_graph)
        if is_graph:
            graph = validate(GraphSpec, data | self._options, self._findings)
            return graph_world(graph, self._source, self._findings) if graph else None
        grid = validate(GridSpec, data | self._options, self._findings)
        if grid is None:
            return None
        if self._source.format == "map":
            grid = with_default_ends(grid)
        self._map = grid.map
        return grid_world(grid, self._source, self._findings)

    def _moving_ai(self) -> World | None:
        data = read_map(self.text)
        if isinstance(data, dict):
            return self._native(data)
        self.problems += data
        return None

    def _pomdp(self) -> World | None:
        tables = read_tables(self.text)
        if isinstance(tables, Tables):
            return imported_world(tables, self._source, self._findings)
        self.problems += tables
        return None

    @cached_property
    def _toml_places(self) -> TomlPlaces:
        return TomlPlaces(self.text)

    def _place(self, finding: Finding) -> Problem:
        is_imported = self._source.format in ("map", "pomdp")
        if is_imported or (finding.path and finding.path[0] in self._options):
            return Problem(finding.message)
        offset: int | None = None
        if self._source.format == "toml":
            offset = self._toml_places.offset(finding.path, finding.on_key)
        elif finding.path == ("map",):
            offset = 0
        if finding.cell:
            offset = self._cell_offset(offset or 0, *finding.cell)
        if offset is None:
            return Problem(finding.message)
        return Problem.at_offset(finding.message, self.text, offset)

    def _cell_offset(self, value_offset: int, x: int, y: int) -> int:
        """The map's own place will have to do when escapes make it differ from the file's text."""
        drawing = self._map.strip()
        begin = self.text.find(drawing, value_offset)
        if begin < 0:
            return value_offset
        lines = drawing.split("\n")
        indent = lines[y].find(split_rows(drawing)[y])
        return begin + sum(len(line) + 1 for line in lines[:y]) + indent + x


def syntax_problem(text: str, error: Exception) -> Problem:
    match = _TOML_PLACE.fullmatch(str(error))
    if match is None:
        return Problem("A number is too long or brackets are nested too deeply. Simplify them.")
    lines = text.rstrip().split("\n")
    number, column = (int(match[2]), int(match[3])) if match[2] else (len(lines), 1)
    line = lines[min(number, len(lines)) - 1]
    char = line[column - 1 : column]
    plain = {"“": '"', "”": '"', "‘": "'", "’": "'", "−": "-"}.get(
        char, unicodedata.normalize("NFKC", char)
    )
    if plain != char:
        wanted = plain.strip() or "space"
        remedy = f"Type a plain {wanted} in place of '{char}' (U+{ord(char):04X})."
    elif line.startswith("```"):
        remedy = "Delete the ``` lines that were copied with the text."
    elif "overwrite" in match[1] or "twice" in match[1]:
        remedy = "This key is already given above: remove one of them."
    elif not match[2]:
        remedy = "Close the quotes or bracket that were left open above."
    elif re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        remedy = "Write true and false in lower case."
    elif re.search(r"=\s*-?(\d+,\d|\.\d)", line):
        remedy = "Write numbers like 0.5, with a leading digit and a point."
    else:
        remedy = "Write key = value, with text in \"quotes\" and a map between lines of '''."
    return Problem(f"This is not valid TOML: {match[1]}. {remedy}", number, column)
