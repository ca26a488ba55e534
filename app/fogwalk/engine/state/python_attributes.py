"""An interpreted agent's attributes that are not numbers or tables, as JSON and back."""

import math
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from types import ModuleType
from typing import Any

import numpy as np

from fogwalk.learning import Percept, Step
from fogwalk.learning.component import Component
from fogwalk.learning.sorted_set import SortedSet

_PLAIN = {int, bool, str, type(None)}
_SEQUENCES: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, frozenset)}
_MAPPINGS: dict[str, Any] = {kind.__name__: kind for kind in (dict, OrderedDict, Counter)}
_FACTORIES: dict[str, Any] = {kind.__name__: kind for kind in (int, float, list, dict)}
_SEQUENCES["set"] = _FACTORIES["set"] = SortedSet


class Unsaveable(Exception):
    """The argument is the name of a type that has no safe form on disk."""


def is_code(value: Any) -> bool:
    """Functions and modules are not state: `setup` provides them again."""
    return isinstance(value, ModuleType) or (callable(value) and hasattr(value, "__name__"))


def encode(
    value: Any,
    classes: Mapping[str, type],
    is_attribute: bool = True,
    to_compare: bool = False,
    met: dict[int, tuple[Any, int, list[Any]]] | None = None,
) -> Any:
    """`classes` are the agent's own, whose instances are saved as their fields.

    `to_compare` leaves out the discount of a `Step` and the view of a `Percept`, as `==` does.
    Calls that share `met` write a container only once, however often it is held.
    """

    def each(items: Iterable[Any]) -> list[Any]:
        return [
            item
            if type(item) in _PLAIN or (type(item) is float and math.isfinite(item))
            else encode(item, classes, False, to_compare, met)
            for item in items
        ]

    if type(value) is tuple:
        return ["tuple", each(value)]
    if met is None or not isinstance(value, list | deque | dict | set):
        return _encoded(value, classes, is_attribute, to_compare, each)
    if id(value) not in met:
        encoded = _encoded(value, classes, is_attribute, to_compare, each)
        met[id(value)] = value, len(met), encoded
        return encoded
    _, number, first = met[id(value)]
    if first[0] != "shared":
        first[:] = "shared", number, first.copy()
    return ["same", number]


def _encoded(
    value: Any,
    classes: Mapping[str, type],
    is_attribute: bool,
    to_compare: bool,
    each: Callable[[Iterable[Any]], list[Any]],
) -> Any:
    kind, name = _kind_and_name(type(value))
    if name in classes and kind == classes[name]:
        if isinstance(value, Enum):
            return ["member", name, value.name]
        if kind is Step and not to_compare:
            return ["step", each(value), *each([vars(value).get("gamma")])]
        if kind is Percept and not to_compare:
            return ["percept", each(value), *each([value.further_senses()])]
        if isinstance(value, tuple):
            return ["record", name, each(value)]
        if kind.__base__ in (object, Component, *classes.values()) and hasattr(value, "__dict__"):
            return ["object", name, *each([vars(value)])]
    if isinstance(value, np.generic):
        return encode(value.item(), classes)
    if isinstance(value, float) and not math.isfinite(value):
        return ["float", repr(value)]
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiub":
        return ["array", value.dtype.name, list(value.shape), *each([value.ravel().tolist()])]
    if kind is deque:
        return [name, each(value), value.maxlen]
    if kind in _SEQUENCES.values():
        is_set = isinstance(value, set | frozenset)
        return [name, sorted(each(value), key=repr) if is_set else each(value)]
    if kind in _MAPPINGS.values():
        return [name, list(map(each, value.items()))]
    if kind is defaultdict:
        maker, called = _kind_and_name(value.default_factory)
        is_builtin = maker in _FACTORIES.values()
        if is_builtin or is_attribute:  # an attribute's factory is code that `setup` makes again
            factory = called if is_builtin else None
            return [name, list(map(each, value.items())), factory]
    raise Unsaveable(name)


def _kind_and_name(kind: Any) -> tuple[Any, str]:
    return (SortedSet, "set") if kind in (set, SortedSet) else (kind, getattr(kind, "__name__", ""))


def decode(
    data: Any, classes: Mapping[str, Any], fresh: Any = None, shared: dict[int, Any] | None = None
) -> Any:
    """`fresh` is the attribute as `setup` leaves it. No constructor is called."""

    def each(items: Iterable[Any]) -> list[Any]:
        return [
            decode(item, classes, None, shared) if isinstance(item, list | dict) else item
            for item in items
        ]

    match data:
        case [str(name), list(items)] if name in _SEQUENCES:
            return _SEQUENCES[name](each(items))
        case ["shared", int(number), container] if shared is not None:
            return shared.setdefault(number, decode(container, classes, fresh, shared))
        case ["same", int(number)] if shared and number in shared:
            return shared[number]
        case ["float", str(text)]:
            return float(text)
        case ["array", str(dtype), list(shape), items] if np.dtype(dtype).kind in "fiub":
            return np.array(decode(items, classes), dtype).reshape(shape)
        case ["deque", list(items), longest]:
            return deque(each(items), longest)
        case ["defaultdict", pairs, factory]:
            make = _FACTORIES[factory] if factory else fresh.default_factory
            return defaultdict(make, *each([["dict", pairs]]))
        case ["member", str(name), str(member)]:
            return classes[name].__members__[member]
        case ["step", list(items), int() | float() | None as gamma]:
            return Step(*each(items), gamma=gamma)
        case ["percept", list(items), senses]:
            seen = Percept(*each(items))
            vars(seen).update(decode(senses, classes))
            return seen
        case ["record", str(name), list(items)]:
            return tuple.__new__(classes[name], each(items))
        case ["object", str(name), fields]:
            instance = object.__new__(classes[name])
            vars(instance).update(*each([fields]))
            return instance
        case [str(name), list(pairs)] if name in _MAPPINGS:
            return _MAPPINGS[name](dict(map(tuple, map(each, pairs))))
        case bool() | int() | float() | str() | None:
            return data
    raise ValueError("an attribute has an unknown form")


def holds_nan(value: Any, depth: int = 0) -> bool:
    if isinstance(value, float):
        return value != value
    if isinstance(value, np.ndarray):
        return value.dtype.kind == "f" and value.size > 0 and math.isnan(value.min())
    if depth < 8 and isinstance(value, Mapping | list | tuple | deque):
        items = value.values() if isinstance(value, Mapping) else value
        return any(holds_nan(item, depth + 1) for item in items)
    return False


def is_close(one: Any, other: Any) -> bool:
    """Whether two values that a heap can hold are equal, but for the last digits of floats."""
    if isinstance(one, dict | list | tuple | deque | set):
        if type(one) is not type(other) or len(one) != len(other):
            return False
        if isinstance(one, dict) and isinstance(other, dict):
            return is_close(list(one.items()), list(other.items()))
        return (isinstance(one, set) and one == other) or all(map(is_close, one, other))
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return np.shape(one) == np.shape(other) and np.allclose(one, other, 1e-7, 1e-10)
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-7, abs_tol=1e-10)
    return bool(one == other)
