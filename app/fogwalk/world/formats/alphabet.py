"""The `legend` option, which says what the marks of someone else's map stand for."""

import shlex
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fogwalk.config.diagnostics import Diagnostic
from fogwalk.errors import FogwalkError, suggest
from fogwalk.world.core.source import KINDS, Kind, Legend
from fogwalk.world.core.spec import STANDARD_TILES
from fogwalk.world.grid.parse import unknown_marks

STANDARD: dict[str, Kind] = {".": "floor", " ": "floor", "#": "wall", "S": "start", "G": "goal"}
ENDING = {"name": "pit", "ends": True}
_CHARACTERS = {"floor": ".", "wall": "#", "start": "S", "goal": "G"}
_LONGEST_MARK = 60  # in a message; numpy writes a number with 25 characters
_SEPARATORS = {"\t": ("tabs", ".tsv"), ";": ("semicolons", ".csv"), ",": ("commas", ".csv")}


@dataclass(frozen=True)
class NeedsLegend(Diagnostic):
    """A problem that the `legend` option mends. It carries the map, for a form to show."""

    cells: Sequence[Sequence[str]] = ()
    known: Legend = ()

    def __hash__(self) -> int:
        return hash(self.message)


def checked_legend(legend: Any) -> Legend:
    """From a mapping, or from pairs. It is sorted, so that equal legends give equal sources."""
    try:
        kinds = dict(legend or ())
    except (TypeError, ValueError):
        kinds = {None: None}
    for mark, kind in kinds.items():
        if not (isinstance(mark, str) and isinstance(kind, str)):
            raise FogwalkError('Give legend as a dict of strings, such as {"%": "wall"}.')
        if kind not in KINDS:
            remedy = suggest(kind, KINDS)
            raise FogwalkError(f"The legend says that '{mark}' is '{kind}', not a kind. {remedy}")
    return tuple(sorted((unicodedata.normalize("NFC", m) or " ", k) for m, k in kinds.items()))


def parse_legend(options: Iterable[str]) -> dict[str, str]:
    """From the command line's CHAR=KIND."""
    kinds: dict[str, str] = {}
    for option in options:
        mark, equals, kind = option.rpartition("=")
        if not (equals and kind):
            raise FogwalkError(f"--legend {option}: write CHAR=KIND, such as --legend %=wall")
        if kinds.setdefault(mark, kind) != kind:
            raise FogwalkError(f"--legend makes '{mark}' both {kinds[mark]} and {kind}. Keep one.")
    return kinds


def spelling(
    legend: Legend, marks: Collection[str], taken: Collection[str] = ()
) -> tuple[dict[str, str], dict[str, Any]]:
    """Our character for each of a map's marks that the legend names, and the tiles they need."""
    kinds = {mark: kind for mark, kind in legend if mark in marks}
    own = (mark for mark, kind in kinds.items() if kind == "ends" and len(mark) == 1)
    pit = next((c for c in own if c.isalnum() and c not in STANDARD and c not in taken), "X")
    characters = {mark: _CHARACTERS.get(kind, pit) for mark, kind in kinds.items()}
    return characters, {pit: ENDING} if "ends" in kinds.values() else {}


def with_tiles(data: dict[str, Any], legend: Legend) -> dict[str, Any]:
    """A world file's keys, with the option's entries in place of those of its own [legend]."""
    own = data.get("legend", {})
    has_room = legend and "map" in data and isinstance(own, dict)
    return data | {"legend": own | tiles_of(legend)} if has_room else data


def tiles_of(legend: Legend) -> dict[str, dict[str, Any]]:
    """As entries of a world file's own [legend], each of which takes away any usual meaning."""
    tiles = {}
    for char, kind in legend:
        usual = {STANDARD[char]: False} if STANDARD.get(char, "floor") != "floor" else {}
        replaces = {"wall": False} if char in STANDARD_TILES else {}
        meaning = {"floor": {}, "ends": ENDING}.get(kind, {kind: True})
        tiles[char] = {"name": kind} | replaces | usual | meaning
    return tiles


def ask_for_legend(
    cells: Sequence[Sequence[str]],
    known: Mapping[str, Kind],
    place: Diagnostic,
    noun: str = "character",
) -> NeedsLegend:
    """One message for all the marks that are not `known`. `place` is that of the first."""
    marks = [m for m in dict.fromkeys(m for row in cells for m in row) if m not in known]
    options = " ".join(
        f"--legend {shlex.quote(f'{mark[:_LONGEST_MARK]}=KIND')}" for mark in marks[:2]
    )
    remedy = (
        f"Say what {'each' if marks[1:] else 'it'} stands for with {options}"
        f"{' and so on' * bool(marks[2:])}, where KIND is wall, floor, start, goal or ends."
    )
    for mark, (name, ending) in _SEPARATORS.items():
        if mark in marks and noun == "character":
            hint = f"If {name} part the cells, end the file's name in {ending}."
            remedy = hint if mark == "\t" else f"{hint} If not: {remedy[0].lower()}{remedy[1:]}"
            break
    message = f"{unknown_marks(marks, known, noun)} {remedy}"
    return NeedsLegend(message, place.line, place.column, cells, tuple(known.items()))
