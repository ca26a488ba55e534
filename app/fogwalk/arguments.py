"""Checks on what a caller hands to the public API, worded alike."""

import os
import reprlib
from collections.abc import Callable, Mapping, Sequence
from functools import cache, wraps
from inspect import isfunction, signature
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, BinaryIO, Literal, NoReturn, TypeVar, Union, get_args, get_origin

import numpy as np

from fogwalk.errors import FogwalkError, suggest

Public = TypeVar("Public", bound=Callable[..., Any])

_WORDS = {
    NoneType: "None",
    bool: "True or False",
    bytes: "bytes",
    float: "a number",
    int: "a whole number",
    str: "text",
    BinaryIO: "an open binary file",
    Callable: "a function",
    Mapping: "a dict",
    Path: "a path",
    Sequence: "a list",
}
# These are checked where they are used, with advice that a type cannot give.
_LEFT_ALONE = {"world", "agent", "policy", "horizon", "trials", "seed", "memory", "jobs", "runs"}

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80


class WrongCall(FogwalkError, TypeError):
    """An argument is missing, or is one that the function does not have."""


def checked(public: Public) -> Public:
    """Makes a function, or a class's public methods, refuse what their annotations rule out."""
    if not isinstance(public, type):
        return _checking(public)  # type: ignore[return-value]
    for name, member in list(vars(public).items()):
        if name == "__init__" or not name.startswith("_"):
            if isinstance(member, classmethod):
                setattr(public, name, classmethod(_checking(member.__func__)))
            elif isfunction(member):
                setattr(public, name, _checking(member))
    return public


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


def as_path(name: str, given: object, wanted: str = "the path of a file") -> Path:
    text = os.fspath(given) if isinstance(given, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        refuse(name, wanted, given)
    return Path(os.path.expanduser(text))  # noqa: PTH111  Path's can raise


def _checking(function: Callable[..., Any]) -> Callable[..., Any]:
    form, code = signature(function), function.__code__
    in_order, title = code.co_varnames[: code.co_argcount], function.__qualname__

    @cache
    def kinds_of(name: str) -> tuple[Any, ...]:
        hint = Any if name in _LEFT_ALONE else function.__annotations__.get(name, Any)
        # One in quotes names a class that did not yet exist when the function was defined.
        hint = eval(hint, function.__globals__) if isinstance(hint, str) else hint
        return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)

    @wraps(function)
    def checking(*args: Any, **kwargs: Any) -> Any:
        for name, given in (*zip(in_order, args, strict=False), *kwargs.items()):
            if not any(_fits(given, kind) for kind in kinds_of(name)):
                *others, last = map(_words, kinds_of(name))
                refuse(name, f"{', '.join(others)} or {last}" if others else last, given)
        try:
            return function(*args, **kwargs)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # it came from further in
                raise
            known = [name for name in form.parameters if name not in ("self", "cls")]
            for name in kwargs.keys() - form.parameters.keys():
                raise WrongCall(
                    f"{title} has no argument '{name}'. {suggest(name, known)}"
                ) from None
            raise WrongCall(f"{error}. Its arguments are: {', '.join(known) or 'none'}.") from None

    return checking


def _fits(given: Any, kind: Any) -> bool:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if kind is Any or type(given) is kind:
        return kind is not str or "\0" not in given
    if kind is bool:
        return isinstance(given, Integral | np.bool_) and given in (0, 1)
    if kind in (int, float):  # people write 1e6 for a million
        return (
            isinstance(given, Real)
            and not isinstance(given, bool)
            and (kind is float or given % 1 == 0)
        )
    if kind is Path:
        return isinstance(given, os.PathLike) and isinstance(os.fspath(given), str)
    if kind is BinaryIO:
        return hasattr(given, "write")
    if origin is Literal:
        return isinstance(given, str) and given in parts
    if origin is tuple:
        is_row = isinstance(given, tuple | list) and (... in parts or len(given) == len(parts))
        return is_row and all(map(is_whole, given))
    if origin is Mapping and isinstance(given, Mapping):
        return all(_fits(key, parts[0]) and _fits(item, parts[1]) for key, item in given.items())
    return isinstance(given, origin)


def _words(kind: Any) -> str:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin is Literal:
        return " or ".join(map(repr, parts))
    if origin is tuple:
        return "a tuple of whole numbers" if ... in parts else "a cell (x, y)"
    if origin is Mapping and parts[0] is str:
        return "a dict by name" if parts[1] is Any else f"a dict of {_words(parts[1])} by name"
    return _WORDS.get(origin) or f"a {origin.__name__}"
