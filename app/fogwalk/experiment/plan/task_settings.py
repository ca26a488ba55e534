"""What `set` and `sweep` make of a [[tasks]] entry: one setting for each combination of values."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from fogwalk.config.diagnostics import Findings
from fogwalk.config.validation import TomlTable, validate
from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.spec import SourceSpec, TaskSpec
from fogwalk.experiment.plan.values import shown
from fogwalk.world.with_keys import check_world_key

MOST_SETTINGS = 1000  # of one sweep
SOURCE, PARAMS = "source.", "params."

_UNDER_AGENTS = "belongs to an agent. Put it in the `sweep` of an [[agents]] entry."
_FIXED = "is the same for the whole entry. Add another [[tasks]] entry."
_REFUSED = {
    "goal": "is chosen with `goals`, which takes a list.",
    "source": 'needs a key after it, as in "source.episodes".',
    **dict.fromkeys(("memory", "stores_seen", "transfer", "params"), _UNDER_AGENTS),
    **dict.fromkeys(("name", "map", "set", "sweep", "after", "in_sequence", "scored"), _FIXED),
}
# A legend in an entry is the command's option; a key inside one is the world file's.
_OF_ENTRY = tuple(key for key in TaskSpec.model_fields if key not in (*_REFUSED, "legend"))
_OF_SOURCE = ("agent", "steps", "episodes")
_ALTERNATIVES = (
    {"world", "map", "stores"},
    {"source_world", "source_stores", "source_tour"},
    {"steps", "episodes"},
)
Table = TypeVar("Table", bound=TomlTable)


@dataclass(frozen=True)
class Setting:
    entry: TaskSpec  # with its own keys and its source's replaced
    swept: dict[str, Any]
    world_keys: dict[str, Any]
    source_world_keys: dict[str, Any]


def check_key(key: str) -> None:
    """One that `set` or `sweep` may have."""
    if key in _OF_ENTRY or key.startswith(SOURCE + PARAMS):
        return
    if refusal := _REFUSED.get("params" if key.startswith(PARAMS) else key):
        raise FogwalkError(f"'{key}' {refusal}")
    if not key.startswith(SOURCE):
        check_world_key(key, _OF_ENTRY)
    elif (inner := key.removeprefix(SOURCE)) not in _OF_SOURCE:
        try:
            check_world_key(inner, _OF_SOURCE)
        except FogwalkError as error:
            also = f"A parameter of the source's agent is written '{SOURCE}{PARAMS}{inner}'."
            raise FogwalkError(f"{error} {also}") from None
        if inner in _OF_ENTRY or inner in _REFUSED:
            raise FogwalkError(f"'{inner}' cannot be set for the source alone.")


def check_values(listed: list[Any]) -> None:
    if len({shown(value) for value in listed}) < len(listed):
        raise FogwalkError("A value is listed twice. Remove one.")


def check_settings(file: ExperimentFile, number: int, entry: TaskSpec) -> None:
    for section, keys in (("set", entry.set), ("sweep", entry.sweep)):
        for key in keys:
            with file.checking("tasks", number, section, key):
                check_key(key)
                if key.startswith(SOURCE) and not entry.has_source:
                    raise FogwalkError("This task has no source task. Give it a `source_world`.")
                if section == "sweep" and key == "measure":
                    raise FogwalkError("Every measure is recorded. Choose in a figure or a claim.")
                if section == "sweep":
                    check_values(entry.sweep[key])
                    if key in entry.set or key in entry.model_fields_set:
                        raise FogwalkError(f"'{key}' is swept, so do not also give it one value.")
    if math.prod(map(len, entry.sweep.values())) > MOST_SETTINGS:
        message = f"A sweep may have {MOST_SETTINGS:,} settings at most. Use fewer."
        file.mistake(message, "tasks", number, "sweep")


def settings_of(entry: TaskSpec, usual_source: SourceSpec | None) -> Iterator[Setting]:
    for values in itertools.product(*entry.sweep.values()):
        swept = dict(zip(entry.sweep, values, strict=True))
        given = entry.set | swept
        own = {key: given.pop(key) for key in _OF_ENTRY if key in given}
        of_source = _take(given, SOURCE)
        source, params = entry.source or usual_source, _take(of_source, PARAMS)
        changes = {key: of_source.pop(key) for key in _OF_SOURCE if key in of_source}
        if source and (changes or params):
            source = _replaced(source, changes | {"params": source.params | params})
        changed = _replaced(entry, own).model_copy(update={"source": source})
        names = {key: shown(value) for key, value in swept.items()}
        yield Setting(changed, names, given, given | of_source)


def _take(given: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {key.removeprefix(prefix): given.pop(key) for key in [*given] if key.startswith(prefix)}


def _replaced(table: Table, changes: Mapping[str, Any]) -> Table:
    """Checked as if the file said so. A new `world` also takes the place of `stores`, and so on."""
    gone = {key for keys in _ALTERNATIVES if keys & changes.keys() for key in keys}
    kept = {key: getattr(table, key) for key in table.model_fields_set - gone}
    changed = validate(type(table), kept | dict(changes), findings := Findings())
    if findings or not changed:
        raise FogwalkError(findings[0].message)
    return changed
