"""Names for a step function's states, which are the same in every Python process."""

import dataclasses
import re
import unicodedata
from collections.abc import Iterable
from enum import Enum

from fogwalk.world.formats.table_file import LONGEST_NAME

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def text_of(state: object) -> str:
    """(3, 4) is "3,4", as a map's cell is. A named tuple or a dataclass is "x=3,y=4"."""
    if type(state) is tuple:
        return ",".join([str(part) if type(part) is int else _part(part) for part in state]) or "()"
    if isinstance(state, Enum):
        return str(state.name)
    if isinstance(state, frozenset):  # its own order changes from one process to the next
        return "{" + ",".join(sorted(map(_part, state))) + "}"
    if fields := _fields(state):
        return ",".join(f"{field}={_part(getattr(state, field))}" for field in fields)
    return state if type(state) is str else _ADDRESS.sub("", str(state))


def distinct_names(texts: Iterable[str]) -> list[str]:
    """One short line each. Of those that read the same, such as 1 and "1", the later get a "#2"."""
    last_number: dict[str, int] = {}
    for text in texts:
        name = base = _one_line(text)
        while name in last_number:
            last_number[base] += 1
            name = f"{base}#{last_number[base]}"
        last_number[name] = 1
    return list(last_number)


def _part(part: object) -> str:
    is_group = (isinstance(part, tuple) and part) or _fields(part)
    return f"({text_of(part)})" if is_group else text_of(part)


def _fields(state: object) -> list[str]:
    if isinstance(state, tuple):
        return list(getattr(state, "_fields", ()))
    if dataclasses.is_dataclass(state) and not isinstance(state, type):
        return [field.name for field in dataclasses.fields(state) if field.compare]
    return []


def _one_line(text: str) -> str:
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    text, room = unicodedata.normalize("NFC", " ".join(text.split())), LONGEST_NAME - 10
    return f"{text[:room]}…" if len(text) > room else text or "''"
