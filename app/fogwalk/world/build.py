"""From a file's text to a world, or to a report of all that is wrong with it."""

import unicodedata
from collections.abc import Callable, Container
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from fogwalk.config.diagnostics import (
    MOST_PLACED,
    Diagnostic,
    Finding,
    Findings,
    InvalidFile,
    KeyPath,
    ParseError,
)
from fogwalk.config.toml_parse import parse_toml
from fogwalk.config.toml_spans import TomlPlaces
from fogwalk.config.validation import validate
from fogwalk.world.changes import with_changes
from fogwalk.world.core.source import WorldSource
from fogwalk.world.core.spec import GraphSpec, GridSpec
from fogwalk.world.formats.alphabet import with_tiles
from fogwalk.world.formats.cassandra.read import imported_world
from fogwalk.world.formats.cassandra.tables import read_tables
from fogwalk.world.formats.endings import wrong_ending
from fogwalk.world.formats.gridworld import grid_world
from fogwalk.world.formats.moving_ai import notes_on, read_map, with_default_ends
from fogwalk.world.formats.plain_map import PlainMap, read_plain
from fogwalk.world.formats.state_graph import graph_world
from fogwalk.world.formats.table_file import read_table_file, table_world
from fogwalk.world.grid.names import parse_cell
from fogwalk.world.grid.parse import check_spaces
from fogwalk.world.grid.rows import read_drawing
from fogwalk.world.world import World

_Spec = TypeVar("_Spec", GridSpec, GraphSpec)


def world_from_source(
    source: WorldSource, shown_as: str | None = None, *, saved: bool = False
) -> World:
    """Touches no file. Errors call the file `shown_as`, or else by the source's name for it.

    A text that can be read in two ways is refused, unless a run was `saved` in it: that run
    needs the world that it had.
    """
    text = tidy(source.text)
    try:
        return _Reading(source, text, refuses_doubt=not saved).build()
    except ParseError as error:
        cause = wrong_ending(text, source.format)
        problems = [Diagnostic(cause)] if cause else error.args
    raise InvalidFile.about(shown_as or source.file_name, text, problems)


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
    def __init__(self, source: WorldSource, text: str, *, refuses_doubt: bool) -> None:
        self._source, self._text, self._refuses_doubt = source, text, refuses_doubt
        self._findings = Findings()
        self._options: dict[str, Any] = {}
        self._maps: dict[KeyPath, str] = {}
        self._legend: Container[str] = ()
        self._plain: PlainMap | None = None

    def build(self) -> World:
        world = self._read()
        if world is None or self._findings:
            raise ParseError(*map(self._place, self._findings[:MOST_PLACED]))
        if self._source.legend and world.grid is None:
            raise ParseError(Diagnostic("This world has no map, so leave out --legend."))
        if not world.settings:  # it was read as tables, in which only the discount stands apart
            own, given = world.model.discount, self._source.discount
            model = world.model if given is None else replace(world.model, discount=given)
            return replace(world, model=model, settings={"discount": own})
        return world

    def _read(self) -> World | None:
        legend = self._source.legend
        match self._source.format:
            case "toml":
                if isinstance(data := parse_toml(self._text), Diagnostic):
                    raise ParseError(data)
                return self._native(with_tiles(data, legend))
            case "text" | "csv":
                self._plain = plain = read_plain(self._source, self._text)
                if plain.doubt and self._refuses_doubt:
                    raise ParseError(plain.doubt)
                world = self._native(plain.keys())
                return world and replace(world, notes=[*world.notes, *plain.notes])
            case "map":
                world = self._native(read_map(self._text, legend))
                return world and replace(world, notes=[*notes_on(world), *world.notes])
            case "tables":
                return table_world(read_table_file(self._text), self._source, self._findings)
            case "pomdp":
                tables = read_tables(self._text, refuses_doubt=self._refuses_doubt)
                return imported_world(tables, self._source, self._findings)

    def _native(self, data: dict[str, Any]) -> World | None:
        world = self._stage(data, self._findings)
        if world is None or self._findings or not data.get("changes"):
            return world
        for index, change in enumerate(data["changes"]):
            self._maps["changes", index, "map"] = change.get("map", "")
        return with_changes(world, data, self._stage, self._findings)

    def _stage(self, data: dict[str, Any], findings: Findings) -> World | None:
        """The world as it is between two of its changes."""
        keys = {key.lower() for key in data}
        is_graph = "map" not in keys and bool(keys & {"states", "actions"})
        self._options = options_of(self._source, on_grid=not is_graph)
        if is_graph:
            graph = validate(GraphSpec, data | self._options, findings)
            return self._with_settings(graph, graph_world, findings) if graph else None
        grid = validate(GridSpec, data | self._options, findings)
        if grid is None:
            return None
        if self._source.format == "map":
            grid = with_default_ends(grid)
        self._maps.setdefault(("map",), grid.map)
        self._legend = grid.legend
        if self._refuses_doubt and not check_spaces(grid, findings):
            return None
        return self._with_settings(grid, grid_world, findings)

    def _with_settings(
        self,
        spec: _Spec,
        build: Callable[[_Spec, WorldSource, Findings], World | None],
        findings: Findings,
    ) -> World | None:
        own = {"discount": spec.discount, "step_reward": spec.step_reward}
        given: dict[str, Any] = {k: v for k, v in self._source.settings.items() if k in own}
        if isinstance(spec, GridSpec) and not (spec.motion.actions or spec.motion.noise):
            own["slip"] = spec.motion.slip
            if self._source.slip is not None:
                given["motion"] = spec.motion.model_copy(update={"slip": self._source.slip})
        world = build(spec.model_copy(update=given), self._source, findings)
        return world and replace(world, settings=own)

    @cached_property
    def _toml_places(self) -> TomlPlaces:
        return TomlPlaces(self._text)

    def _place(self, finding: Finding) -> Diagnostic:
        is_imported = self._source.format in ("map", "pomdp", "tables")
        if is_imported or (finding.path and finding.path[0] in self._options):
            return Diagnostic(finding.message)
        if self._plain and finding.cell:
            return self._plain.place(finding.message, *finding.cell)
        offset: int | None = None
        if self._source.format == "toml":
            offset = self._toml_places.offset(finding.path, finding.on_key)
        elif finding.path == ("map",):
            offset = 0
        if finding.cell:
            offset = self._cell_offset(self._maps[finding.path], offset or 0, *finding.cell)
        return Diagnostic.at_offset(finding.message, self._text, offset)

    def _cell_offset(self, text: str, value_offset: int, x: int, y: int) -> int:
        """The map's own place will have to do when escapes make it differ from the file's text."""
        drawing = text.strip()
        begin = self._text.find(drawing, value_offset)
        if begin < 0:
            return value_offset
        return begin - text.find(drawing) + read_drawing(text, self._legend).offsets[y] + x
