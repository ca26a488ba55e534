"""Following what a function refers to, without running it.

This gives the compile cache a key that covers everything that can go into a kernel, and finds
randomness that a replay could not repeat.
"""

import dis
import sys
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from hashlib import sha256
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from fogwalk.learning.component import Component
from fogwalk.learning.loading import source_line

_LIBRARIES = sys.stdlib_module_names | {"numpy", "scipy", "numba", "pydantic"}
_UNREPEATABLE = ("random", "numpy.random", "secrets", "uuid", "os.urandom")


class Reference(NamedTuple):
    names: tuple[str, ...]  # ("np", "random", "rand")
    line: int
    is_import: bool = False


class Chance(NamedTuple):
    """A use of randomness from outside the run."""

    file: str
    line: int
    text: str | None
    name: str


def is_library(module: str | None) -> bool:
    """Whether numba either knows this module's functions or never will."""
    return module is not None and module != "__main__" and module.split(".")[0] in _LIBRARIES


def own_function(value: Any) -> FunctionType | None:
    """The plain function behind `value`, if it is one for us to compile."""
    if isinstance(value, staticmethod | property):
        value = value.__func__ if isinstance(value, staticmethod) else value.fget
    if type(value).__name__ == "CPUDispatcher":  # a user's own @njit helper
        value = value.py_func
    is_ours = isinstance(value, FunctionType) and not is_library(value.__module__)
    return value if is_ours else None


def is_component(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Component)


def fingerprint(*roots: Any) -> str:
    """Changes whenever any code or constant that can be reached from `roots` does."""
    return sha256(repr([_describe(item) for item in _reachable(roots)]).encode()).hexdigest()[:24]


def outside_chance(cls: type) -> Chance | None:
    for item in _reachable([cls]):
        if isinstance(item, FunctionType):
            for reference in references(item.__code__):
                origin = _origin(item, reference)
                if any(f"{origin}.".startswith(f"{name}.") for name in _UNREPEATABLE):
                    text = source_line(item.__globals__, reference.line)
                    name = ".".join(reference.names)
                    return Chance(item.__code__.co_filename, reference.line, text, name)
    return None


@lru_cache(maxsize=4096)
def references(code: CodeType) -> tuple[Reference, ...]:
    found: list[Reference] = []
    in_chain = False
    for instruction in dis.get_instructions(code):
        line = (instruction.positions and instruction.positions.lineno) or code.co_firstlineno
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "IMPORT_NAME"):
            is_import = instruction.opname == "IMPORT_NAME"
            found.append(Reference((instruction.argval,), line, is_import))
            in_chain = True
        elif in_chain and instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            found[-1] = found[-1]._replace(names=(*found[-1].names, instruction.argval))
        elif instruction.opname != "EXTENDED_ARG":
            in_chain = False
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return (*found, *(reference for each in inner for reference in references(each)))


def _resolve(function: FunctionType, reference: Reference) -> Any:
    name, *attributes = reference.names
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    value = cells[name].cell_contents if name in cells else function.__globals__.get(name)
    for attribute in attributes:
        is_ours = isinstance(value, ModuleType) and not is_library(value.__name__)
        if is_ours or (isinstance(value, type) and not is_library(value.__module__)):
            value = getattr(value, attribute, None)
        else:
            break
    return value


def _origin(function: FunctionType, reference: Reference) -> str:
    """The dotted name of what is referred to, whatever it was imported as."""
    if reference.is_import:
        return reference.names[0]
    value = _resolve(function, reference)
    if isinstance(value, ModuleType):
        return ".".join([value.__name__, *reference.names[1:]])
    owner = getattr(value, "__self__", value) if callable(value) else value
    return str(getattr(owner, "__module__", None) or type(owner).__module__)


def _reachable(roots: Iterable[Any]) -> Iterator[Any]:
    seen: set[int] = set()
    waiting = list(roots)
    for item in waiting:
        item = own_function(item) or item
        if isinstance(item, FunctionType | type) and id(item) in seen:
            continue
        seen.add(id(item))
        yield item
        if own_function(item):
            waiting += [_resolve(item, reference) for reference in references(item.__code__)]
            waiting += [item.__defaults__, item.__kwdefaults__]
        elif isinstance(item, type) and is_component(item):
            waiting += item.__bases__
            waiting += [value for _, value in _members(item)]


def _members(cls: type) -> list[tuple[str, Any]]:
    return [
        (name, value)
        for name, value in vars(cls).items()
        if not name.startswith("__") or name.endswith("item__")
    ]


def _describe(value: Any) -> Any:
    if own_function(value):
        return _describe_code(value.__code__)
    if isinstance(value, type):
        members = [name for name, _ in _members(value)] if is_component(value) else None
        enumerated = [
            (each.name, each.value) for each in getattr(value, "__members__", {}).values()
        ]
        return value.__qualname__, members, getattr(value, "_fields", None), enumerated
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, sha256(value.tobytes()).hexdigest()
    if isinstance(value, tuple):
        return getattr(value, "_fields", None), [
            fingerprint(item) if own_function(item) else _describe(item) for item in value
        ]
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, CodeType):
        return _describe_code(value)
    if isinstance(value, int | float | complex | str | bytes | np.generic | None):
        return repr(value)
    return type(value).__qualname__, getattr(value, "__module__", None), _name(value)


def _name(value: Any) -> str | None:
    name = getattr(value, "__name__", None)
    return name if isinstance(name, str) and not name.startswith("_fogwalk") else None


@cache
def _describe_code(code: CodeType) -> str:
    parts = code.co_code, code.co_names, code.co_varnames, code.co_argcount, code.co_exceptiontable
    return sha256(repr((parts, _describe(code.co_consts))).encode()).hexdigest()
