"""Pickling an agent's code for another process, so that none of it runs there.

Importing its file again would repeat whatever that does, and would miss what `setup` has changed.
So functions and classes go by value, with only what `fingerprint` says that a kernel can reach.
The other process takes the fingerprint again, and so knows whether the copy is faithful.
"""

import io
import marshal
import pickle
from collections import namedtuple
from collections.abc import Collection
from enum import Enum
from importlib import import_module
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple

from fogwalk.engine.compiler.references import (
    is_library,
    lookup,
    own_function,
    references,
    source_of,
)

_Reduction = tuple[Any, ...]


def packed(value: Any, names: Collection[str]) -> bytes:
    """`names` are the attributes that the code may read. Raises if it cannot be done."""
    _Packer(file := io.BytesIO(), names).dump(value)
    return file.getvalue()


class _Unread(NamedTuple):
    """A method that is never compiled. Its size still counts in deciding what to inline."""

    function: FunctionType


class _Packer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, names: Collection[str]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._names = names

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind is _Unread:
            return _function, _bare(value.function)
        if kind is ModuleType:
            if _is_installed(value.__name__):
                return import_module, (value.__name__,)
            return _filled(ModuleType, (value.__name__,), self._members(value), _set_members)
        if isinstance(value, type):
            return NotImplemented if _is_installed(value.__module__) else self._class(value)
        if function := own_function(value):
            if kind is not FunctionType:
                return kind if kind in (staticmethod, property) else _jitted, (function,)
            is_ours = _is_installed(function.__globals__.get("__name__"))
            return NotImplemented if is_ours else _whole_function(function)
        if _is_installed(kind.__module__):
            return NotImplemented
        if isinstance(value, Enum):
            return kind, (value.value,)
        if isinstance(value, tuple):
            return tuple.__new__, (kind, tuple(value))
        raise pickle.PicklingError(f"Unpickling a {kind.__name__} would run its code.")

    def _class(self, cls: type) -> _Reduction:
        members, own = self._members(cls), vars(cls)
        members |= {"__module__": cls.__module__, "__qualname__": cls.__qualname__}
        methods = {name: found for name, each in own.items() if (found := own_function(each))}
        if not issubclass(cls, tuple | Enum | BaseException):
            unread = {name: _Unread(each) for name, each in methods.items() if name not in members}
            return _filled(type, (cls.__name__, cls.__bases__, {}), members | unread, _set_members)
        # These have instances over there, whose special methods Python would call by itself.
        written = [name for name, each in methods.items() if each.__code__.co_filename[0] != "<"]
        if any(name.startswith("__") for name in written):
            raise pickle.PicklingError(f"{cls.__name__} has special methods.")
        make: Any
        if issubclass(cls, Enum):
            given: Any = {name: each.value for name, each in cls.__members__.items()}
            make, arguments = _enum, (cls.__name__, cls.__bases__, given)
        elif "_fields" in own:
            given = own["_fields"]
            make, arguments = _named_tuple, (cls.__name__, given, cls.__new__.__defaults__)
        else:
            make, arguments, given = type, (cls.__name__, cls.__bases__, {}), ()
        others = {name: each for name, each in members.items() if name not in given}
        return _filled(make, arguments, others, _set_members)

    def _members(self, namespace: Any) -> dict[str, Any]:
        return {name: each for name, each in vars(namespace).items() if name in self._names}


def _is_installed(module: str | None) -> bool:
    return is_library(module) or str(module).partition(".")[0] == "fogwalk"


def _filled(make: Any, arguments: tuple[Any, ...], contents: Any, fill: Any) -> _Reduction:
    """Made empty and filled afterwards, since its contents may refer to it."""
    return make, arguments, contents, None, None, fill


def _bare(function: FunctionType) -> tuple[Any, ...]:
    names = function.__name__, function.__qualname__, function.__module__
    return marshal.dumps(function.__code__), function.__globals__.get("__name__"), *names


def _whole_function(function: FunctionType) -> _Reduction:
    code, everything = function.__code__, function.__globals__
    used = {each.names[0] for each in references(code)} & everything.keys()
    namespace = {name: everything[name] for name in used}
    namespace["__source__"] = source_of(function)  # `super` and containers are rewritten from it
    enclosed = [lookup(function, name) for name in code.co_freevars]
    contents = namespace, enclosed, function.__defaults__, function.__kwdefaults__
    return _filled(_function, _bare(function), contents, _fill_function)


def _function(marshalled: bytes, home: str, name: str, qualname: str, module: str) -> FunctionType:
    code = marshal.loads(marshalled)
    closure = tuple(CellType() for _ in code.co_freevars)
    function = FunctionType(code, {"__name__": home}, name, None, closure)
    function.__qualname__, function.__module__ = qualname, module
    return function


def _fill_function(function: FunctionType, contents: tuple[Any, ...]) -> None:
    namespace, enclosed, function.__defaults__, function.__kwdefaults__ = contents
    function.__globals__.update(namespace)
    for cell, value in zip(function.__closure__ or (), enclosed, strict=True):
        cell.cell_contents = value


def _jitted(function: FunctionType) -> Any:
    import numba

    return numba.njit(function)


def _enum(name: str, bases: tuple[Any, ...], values: dict[str, Any]) -> Any:
    return bases[-1](name, values, type=bases[0] if len(bases) > 1 else None)


def _named_tuple(name: str, fields: tuple[str, ...], defaults: tuple[Any, ...] | None) -> Any:
    cls = namedtuple(name, fields)  # type: ignore[misc]
    cls.__new__.__defaults__ = defaults
    return cls


def _set_members(namespace: Any, members: dict[str, Any]) -> None:
    for name, member in members.items():
        setattr(namespace, name, member)
