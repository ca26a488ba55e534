"""A key for all the code and constants that can go into a kernel.

Only kinds of value that can be described completely are accepted. Code that can reach anything
else gets no key, and so is never compiled, kept or reused.
"""

import sys
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache
from hashlib import sha256
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from fogwalk.engine.compiler.references import (
    Reference,
    inner_code,
    is_built_in,
    is_library,
    is_namespace,
    is_toolkit,
    lookup,
    makes_containers,
    members,
    own_function,
    references,
)
from fogwalk.learning import portable
from fogwalk.learning.component import Component

# What the step loop calls, and what Python calls by itself.
_ENTRY_POINTS = {"begin", "act", "learn", "cut_short", "__getitem__", "__setitem__"}
_REDEFINING = {"__getattribute__", "__setattr__"}
_PLAIN = (bool, int, float, complex, str, bytes, type(None), type(...))
_IGNORED_MEMBERS = ("_tuplegetter", "member_descriptor")  # a class's fields, which are named apart


class Fingerprint(NamedTuple):
    key: str
    names: frozenset[str]  # every attribute that the code may read
    makes_containers: bool  # see `references.makes_containers`


class Indescribable(Exception):
    def __init__(self, cause: str, file: str | None, line: int | None) -> None:
        self.cause, self.file, self.line = cause, file, line


def fingerprint(roots: Iterable[Any]) -> Fingerprint:
    """Changes whenever anything that compiled code can reach from `roots` does."""
    survey = _Survey()
    parts = [survey.describe(root, "the agent") for root in roots]
    key = sha256(repr((parts, survey.finish())).encode()).hexdigest()[:32]
    return Fingerprint(key, frozenset(survey.names), survey.makes_containers)


class _Survey:
    """A class or module can be passed around, so each of its members that any code names counts."""

    def __init__(self) -> None:
        self.names: dict[str, tuple[str | None, int | None]] = dict.fromkeys(
            _ENTRY_POINTS, (None, None)
        )
        self.makes_containers = False
        self._numbers: dict[int, int] = {}  # functions, classes and modules, in the order met
        self._functions: list[FunctionType] = []
        self._namespaces: list[tuple[int, Any]] = []
        self._outlines: list[Any] = []
        self._place: tuple[str | None, int | None] = None, None

    def finish(self) -> list[Any]:
        parts: list[Any] = []
        done: set[tuple[int, str]] = set()
        while True:
            while self._functions:
                parts.append(self._function(self._functions.pop()))
            count = len(parts)
            for number, namespace in self._namespaces:
                for name, member in vars(namespace).items():
                    if name in self.names and (number, name) not in done:
                        done.add((number, name))
                        self._place = self.names[name]
                        parts.append((number, name, self._member(namespace, name, member)))
            if len(parts) == count:
                return [parts, self._outlines]

    def describe(self, value: Any, name: str) -> Any:
        kind = type(value)
        if kind in _PLAIN or isinstance(value, np.number | np.bool_ | np.dtype):
            return kind.__name__, repr(value)
        if is_built_in(value):
            return value.__name__
        if own_function(value) or is_namespace(value):
            return kind.__name__, self._number(own_function(value) or value)
        if isinstance(value, Enum):
            return self.describe(kind, name), value.name, self.describe(value.value, name)
        if isinstance(value, tuple):
            return self.describe(kind, name), [self.describe(item, name) for item in value]
        if kind is np.ndarray and value.dtype.kind in "fiub":
            return value.dtype.str, value.shape, value.strides, sha256(value.tobytes()).hexdigest()
        if home := _home_in_library(value):
            return home
        cause = f"`{name}` is a {kind.__name__}, which compiled code cannot read"
        if kind in (list, dict, set):
            cause += "; use a tuple or an array"
        raise Indescribable(cause, *self._place)

    def _number(self, value: Any) -> int:
        if id(value) not in self._numbers:
            number = self._numbers[id(value)] = len(self._numbers)
            if isinstance(value, FunctionType):
                self._functions.append(value)
            else:
                self._namespaces.append((number, value))
                if isinstance(value, type):
                    self._outlines.append((number, self._outline(value)))
        return self._numbers[id(value)]

    def _outline(self, cls: type) -> Any:
        """What a class is, besides its members."""
        for name, member in members(cls):
            if name in _REDEFINING and issubclass(cls, Component):
                code = getattr(member, "__code__", None)
                place = (code.co_filename, code.co_firstlineno) if code else self._place
                raise Indescribable(f"compiled code would not call `{name}`", *place)
        parents = [self.describe(parent, cls.__name__) for parent in cls.__mro__[1:]]
        contents: tuple[Any, ...] = tuple(cls) if issubclass(cls, Enum) else ()
        if fields := getattr(cls, "_fields", None):
            contents = fields, cls.__new__.__defaults__
        return cls.__qualname__, parents, self.describe(contents, cls.__name__)

    def _member(self, namespace: Any, name: str, member: Any) -> Any:
        if type(member).__name__ in _IGNORED_MEMBERS:
            return None
        return self.describe(member, f"{namespace.__name__.rpartition('.')[2]}.{name}")

    def _function(self, function: FunctionType) -> Any:
        code = function.__code__
        self._place = place = code.co_filename, code.co_firstlineno
        digest, names = _describe_code(code, code.co_filename)
        for name in names:
            self.names.setdefault(name, place)
        self.makes_containers |= not is_toolkit(function) and makes_containers(code)
        defaults = function.__defaults__, tuple((function.__kwdefaults__ or {}).items())
        parts = [self._numbers[id(function)], digest, self.describe(defaults, "a default argument")]
        for reference in references(code):
            self._place = code.co_filename, reference.line
            parts.append(self._reference(function, reference))
        return parts

    def _reference(self, function: FunctionType, reference: Reference) -> Any:
        name, *attributes = reference.names
        if reference.is_import:
            raise Indescribable(f"`import {name}` belongs at the top of the file", *self._place)
        value = lookup(function, name)
        while attributes and (value is portable or _is_library_module(value)):
            name += f".{attributes[0]}"
            value = getattr(value, attributes.pop(0), None)
        return self.describe(value, name)


def _is_library_module(value: Any) -> bool:
    return isinstance(value, ModuleType) and is_library(value.__name__)


def _home_in_library(value: Any) -> tuple[str, str] | None:
    """Where a library's own function or class is found by name."""
    module = "numpy" if isinstance(value, np.ufunc) else getattr(value, "__module__", None)
    name = getattr(value, "__name__", None)
    if not (callable(value) and isinstance(module, str) and isinstance(name, str)):
        return None
    is_home = is_library(module) and getattr(sys.modules.get(module), name, None) is value
    return (module, name) if is_home else None


@lru_cache(maxsize=4096)
def _describe_code(code: CodeType, file: str) -> tuple[str, tuple[str, ...]]:
    """A digest, and the names that it uses. Lines count, since a kernel's messages give them."""
    inner = [_describe_code(each, file) for each in inner_code(code)]
    constants = [
        sorted(map(repr, each)) if isinstance(each, frozenset) else each
        for each in code.co_consts
        if not isinstance(each, CodeType)
    ]
    parts = (
        *(code.co_code, code.co_exceptiontable, constants, inner, code.co_flags),
        *(code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars),
        *(code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount),
        *(PurePath(file).name, list(code.co_lines())),
    )
    names = (*code.co_names, *(name for _, used in inner for name in used))
    return sha256(repr(parts).encode()).hexdigest(), names
