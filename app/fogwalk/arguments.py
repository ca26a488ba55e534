"""Checks on what a caller hands to the public API, worded alike."""

import os
import reprlib
from collections.abc import Callable
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from fogwalk.errors import FogwalkError

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80


def shown(value: object) -> str:
    """A value of any size, short enough for a message."""
    try:
        return _brief.repr(value)
    except ValueError:  # Python will not print a very long integer
        return f"a very large {type(value).__name__}"


def refuse(name: str, wanted: str, given: object) -> NoReturn:
    raise FogwalkError(f"`{name}` must be {wanted}, not {shown(given)}.")


def is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def check_number(name: str, given: Any, wanted: str, is_right: Callable[[Any], bool]) -> None:
    if isinstance(given, bool) or not isinstance(given, Real) or not is_right(given):
        refuse(name, wanted, given)


def check_flags(**flags: object) -> None:
    """Any text is true to Python, so `force="no"` would replace a file."""
    for name, given in flags.items():
        if not isinstance(given, Integral | np.bool_) or given not in (0, 1):
            refuse(name, "True or False", given)


def check_functions(**optional: object) -> None:
    for name, given in optional.items():
        if given is not None and not callable(given):
            refuse(name, "a function", given)


def as_path(name: str, given: object, wanted: str = "the path of a file") -> Path:
    text = os.fspath(given) if isinstance(given, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        refuse(name, wanted, given)
    return Path(os.path.expanduser(text))  # noqa: PTH111  Path's can raise
