"""Changing one thing in a world file, and leaving its comments and order alone."""

from collections.abc import Iterable
from itertools import takewhile
from typing import Any

import tomlkit
from tomlkit.items import InlineTable, Item

from fogwalk.config.diagnostics import KeyPath
from fogwalk.config.toml_spans import TomlPlaces


def map_literal(rows: Iterable[str], indent: str = "") -> str:
    drawing = "".join(f"{indent}{row}\n" for row in rows)
    if "'''" in drawing:
        return tomlkit.string(f"\n{drawing}", multiline=True).as_string()
    return f"'''\n{drawing}'''"


def swap_map(text: str, literal: str) -> tuple[str, str]:
    """The text with another value for `map`, and the value that it had."""
    span = TomlPlaces(text).span(("map",))
    if span is None:
        return text, ""
    return text[: span.start] + literal + text[span.stop :], text[span]


def with_value(text: str, path: KeyPath, value: Any) -> str:
    """The text with a key set, or removed if `value` is None."""
    text, drawing = swap_map(text, "''")  # tomlkit would take seconds over a large map
    return swap_map(_edited(text, path, value), drawing)[0]


def _edited(text: str, path: KeyPath, value: Any) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    for key in path[:-1]:
        if isinstance(key, str) and key not in table:
            if value is None:
                return text
            table[key] = tomlkit.table() if table is document else tomlkit.inline_table()
        table = table[key]
    key = path[-1]
    if value is None:
        table.pop(key, None)
    elif key not in table and table is document:
        at = _place_for_new_key(text, list(document))
        return text[:at] + tomlkit.dumps({str(key): value}) + text[at:]
    elif key not in table and isinstance(table, InlineTable) and len(path) == 3:
        return _edited(text, path[:-1], {**table.unwrap(), key: value})  # for even spacing
    else:
        table[key] = _inline(value) if isinstance(value, dict) else value
    return tomlkit.dumps(document)


def _place_for_new_key(text: str, keys: list[str]) -> int:
    """With the plain keys at the top. tomlkit would part the first section from its comment."""
    places = TomlPlaces(text)
    spans = [places.span((key,)) for key in takewhile(lambda key: key != "map", keys)]
    if ends := [span.stop for span in spans if span]:
        return text.find("\n", ends[-1]) + 1
    return text.rfind("\n", 0, places.offset((keys[0],), on_key=True)) + 1


def _inline(entries: dict[str, Any]) -> Item:
    inner = {
        key: _inline(each) if isinstance(each, dict) else each for key, each in entries.items()
    }
    pairs = (tomlkit.dumps({key: value}).strip() for key, value in inner.items())
    return tomlkit.value(f"{{ {', '.join(pairs)} }}")
