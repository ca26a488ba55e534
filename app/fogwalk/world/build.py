"""From a file's text to a world, or to a report of all that is wrong with it."""

import unicodedata
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from fogwalk.config.diagnostics import MOST_PLACED, Diagnostic, Finding, Findings, InvalidFile
from fogwalk.config.toml_parse import parse_toml
from fogwalk.config.toml_spans import TomlPlaces
from fogwalk.config.validation import validate
from fogwalk.world.core.source import WorldSource
from fogwalk.world.core.spec import GraphSpec, GridSpec
from fogwalk.world.formats.cassandra.read import imported_world
from fogwalk.world.formats.cassandra.tables import Tables, read_tables
from fogwalk.world.formats.endings import wrong_ending
from fogwalk.world.formats.gridworld import grid_world
from fogwalk.world.formats.moving_ai import notes_on, read_map, with_default_ends
from fogwalk.world.formats.state_graph import graph_world
from fogwalk.world.grid.names import parse_cell
from fogwalk.world.grid.parse import check_spaces, split_rows
from fogwalk.world.world import World


def build_world(source: WorldSource, shown_as: str | None = None, *, saved: bool = False) -> World:
    """Touches no file. Errors call the file `shown_as`, or else by the source's name for it.

    A text that can be read in two ways is refused, unless a run was `saved` in it: that run
    needs the world that it had.
    """
    reading = _Reading(source, refuses_doubt=not saved)
    world = reading.build()
    if world is None or reading.problems:
        raise InvalidFile.about(shown_as or source.file_name, reading.text, reading.problems)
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
    def __init__(self, source: WorldSource, *, refuses_doubt: bool) -> None:
        self._source, self._refuses_doubt = source, refuses_doubt
        self.text = tidy(source.text)
        self.problems: list[Diagnostic] = []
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
        if self.problems and (cause := wrong_ending(self.text, self._source.format)):
            self.problems = [Diagnostic(cause)]
        return world

    def _toml(self) -> World | None:
        data = parse_toml(self.text)
        if isinstance(data, Diagnostic):
            self.problems.append(data)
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
        if self._refuses_doubt and not check_spaces(grid.map, self._findings):
            return None
        return grid_world(grid, self._source, self._findings)

    def _moving_ai(self) -> World | None:
        data = read_map(self.text)
        if not isinstance(data, dict):
            self.problems += data
            return None
        world = self._native(data)
        return world and replace(world, notes=[*notes_on(world), *world.notes])

    def _pomdp(self) -> World | None:
        tables = read_tables(self.text, refuses_doubt=self._refuses_doubt)
        if isinstance(tables, Tables):
            return imported_world(tables, self._source, self._findings)
        self.problems += tables
        return None

    @cached_property
    def _toml_places(self) -> TomlPlaces:
        return TomlPlaces(self.text)

    def _place(self, finding: Finding) -> Diagnostic:
        is_imported = self._source.format in ("map", "pomdp")
        if is_imported or (finding.path and finding.path[0] in self._options):
            return Diagnostic(finding.message)
        offset: int | None = None
        if self._source.format == "toml":
            offset = self._toml_places.offset(finding.path, finding.on_key)
        elif finding.path == ("map",):
            offset = 0
        if finding.cell:
            offset = self._cell_offset(offset or 0, *finding.cell)
        return Diagnostic.at_offset(finding.message, self.text, offset)

    def _cell_offset(self, value_offset: int, x: int, y: int) -> int:
        """The map's own place will have to do when escapes make it differ from the file's text."""
        drawing = self._map.strip()
        begin = self.text.find(drawing, value_offset)
        if begin < 0:
            return value_offset
        lines = drawing.split("\n")
        indent = lines[y].find(split_rows(drawing)[y])
        return begin + sum(len(line) + 1 for line in lines[:y]) + indent + x
