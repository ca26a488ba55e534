"""A world with some keys of its file replaced, as an experiment's sweep asks for."""

import re
import tomllib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import tomlkit

from fogwalk.config.diagnostics import KeyPath
from fogwalk.config.validation import TomlTable
from fogwalk.errors import FogwalkError, suggest
from fogwalk.world.build import tidy
from fogwalk.world.convert import toml_text
from fogwalk.world.core.source import WorldSource
from fogwalk.world.core.spec import GraphSpec, GridSpec, Motion, Sensors, SightSpec
from fogwalk.world.formats.toml_edit import with_value

_SECTIONS: dict[str, type[TomlTable]] = {"motion": Motion, "sensors": Sensors, "sight": SightSpec}
_IN_SECTIONS = [f"{name}.{key}" for name, kind in _SECTIONS.items() for key in kind.model_fields]
_AT_TOP = [*(GridSpec.model_fields | GraphSpec.model_fields)]
WORLD_KEYS = (*(key for key in _AT_TOP if key not in _SECTIONS), *_IN_SECTIONS)


def check_world_key(key: str, others: tuple[str, ...] = ()) -> None:
    """As far as it can be without a world. `others` are also known, and may have been meant."""
    parts = key.split(".")
    if ".".join(parts[: 2 if parts[0] in _SECTIONS else 1]) in WORLD_KEYS:
        return
    meant = [f"'{known}'" for known in _IN_SECTIONS if known.endswith(f".{parts[-1]}")]
    advice = f"Write {' or '.join(meant)}." if meant else suggest(key, (*WORLD_KEYS, *others))
    raise FogwalkError(f"A world has no key '{key}'. {advice}")


def with_keys(source: WorldSource, values: Mapping[str, Any]) -> WorldSource:
    """Keys are dotted, as "sight.radius", and the entries of a list are counted from 1.

    The text itself is changed, so a save or a worker needs nothing else to build the same world.
    `source` must be known to build.
    """
    if not values:
        return source
    if source.format in ("pomdp", "tables"):
        for key, value in values.items():
            if key != "discount":
                raise FogwalkError(
                    f"{source.file_name} is a table of chances, so it has no '{key}'. Only its "
                    "`discount` and `step_limit` can be changed."
                )
            if type(value) not in (int, float) or not 0 <= value <= 1:
                raise FogwalkError(f"The discount must be a number from 0 to 1, not {value!r}.")
        return source.model_copy(update={"discount": float(values["discount"])})
    if source.format != "toml":
        name = str(Path(source.file_name).with_suffix(".toml"))
        as_toml = {"text": toml_text(source), "format": "toml", "file_name": name, "legend": ()}
        source = source.model_copy(update=as_toml)
    text = tidy(source.text)
    for key, value in values.items():
        text = _with_key(text, key, tomlkit.dumps({"value": value}))
    return source.model_copy(update={"text": text})


@lru_cache(maxsize=256)  # each of a store's goals asks for the same
def _with_key(text: str, key: str, assignment: str) -> str:
    data, value = tomllib.loads(text), tomllib.loads(assignment)["value"]
    path = _put(data, key, value)
    try:
        if tomllib.loads(edited := with_value(text, path, value)) == data:
            return edited
    except (tomlkit.exceptions.TOMLKitError, tomllib.TOMLDecodeError):
        pass
    return tomlkit.dumps(data)  # tomlkit cannot edit every way of writing a table in place


def _put(data: dict[str, Any], key: str, value: Any) -> KeyPath:
    """Sets the key in `data`, and returns where that is."""
    parts = key.split(".")
    if tile := re.fullmatch(r"legend\.(.)(?:\.(.+))?", key):  # the character may be a full stop
        parts = ["legend", tile[1], *(tile[2].split(".") if tile[2] else ())]
        if not any(
            tile[1] in str(each.get("map", "")) for each in (data, *data.get("changes", ()))
        ):
            raise FogwalkError(f"The map has no '{tile[1]}', so '{key}' would change nothing.")
    elif parts[0] == "states" and parts[1:] and parts[1] not in (states := data.get("states", ())):
        raise FogwalkError(f"There is no state '{parts[1]}'. {suggest(parts[1], states)}")
    path: KeyPath = ()
    holder: Any = data
    for depth, part in enumerate(parts, 1):
        above = ".".join(parts[: depth - 1])
        if isinstance(holder, list):
            if part not in map(str, range(1, len(holder) + 1)):
                raise FogwalkError(
                    f"'{above}' is a list of {len(holder)}, counted from 1, so it has no '{part}'."
                )
        elif not isinstance(holder, dict):
            raise FogwalkError(f"'{above}' is a single value in this world, so it has no '{part}'.")
        path += (int(part) - 1 if isinstance(holder, list) else part,)
        if depth == len(parts):
            holder[path[-1]] = value
        elif isinstance(holder, list):
            holder = holder[int(part) - 1]
        else:
            holder = holder.setdefault(part, [] if path == ("changes",) else {})
    return path
