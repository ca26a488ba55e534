"""Changing one thing in a world file, and leaving its comments and order alone."""

from collections.abc import Iterable
from typing import Any

import tomlkit

from fogwalk.world.problems import KeyPath
from fogwalk.world.toml_places import TomlPlaces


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
    document = tomlkit.parse(text)
    table: Any = document
    for key in path[:-1]:
        if isinstance(key, str) and key not in table:
            if value is None:
                return swap_map(text, drawing)[0]
            table[key] = tomlkit.table() if table is document else tomlkit.inline_table()
        table = table[key]
    if isinstance(value, dict):
        entries, value = value, tomlkit.inline_table()
        value.update(entries)
        value = tomlkit.value(f"{{ {value.as_string()[1:-1]} }}")
    if value is not None:
        table[path[-1]] = value
    elif path[-1] in table:
        del table[path[-1]]
    return swap_map(tomlkit.dumps(document), drawing)[0]
