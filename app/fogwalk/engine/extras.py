"""An interpreted agent's attributes that are not numbers or tables, as JSON and back."""

import math
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

_SEQUENCES: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_MAPPINGS: dict[str, Any] = {kind.__name__: kind for kind in (dict, OrderedDict, Counter)}
_FACTORIES: dict[str, Any] = {kind.__name__: kind for kind in (int, float, list, dict, set)}


class Unsaveable(Exception):
    """The argument is the name of a type that has no safe form on disk."""


def is_code(value: Any) -> bool:
    """Functions and modules are not state: `setup` provides them again."""
    return isinstance(value, ModuleType) or (callable(value) and hasattr(value, "__name__"))


def encode(value: Any, depth: int = 0) -> Any:
    kind, name = type(value), type(value).__name__
    if isinstance(value, np.generic):
        return encode(value.item())
    if isinstance(value, float) and not math.isfinite(value):
        return ["float", repr(value)]
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiub":
        return ["array", value.dtype.name, list(value.shape), encode(value.ravel().tolist())]
    if kind in _SEQUENCES.values() or kind is deque:
        items = [encode(item, depth + 1) for item in value]
        items = sorted(items, key=repr) if isinstance(value, set | frozenset) else items
        return [name, items, value.maxlen] if kind is deque else [name, items]
    if kind in _MAPPINGS.values() or kind is defaultdict:
        pairs = [[encode(key, depth + 1), encode(item, depth + 1)] for key, item in value.items()]
        if kind is not defaultdict:
            return [name, pairs]
        if value.default_factory in _FACTORIES.values():
            return [name, pairs, value.default_factory.__name__]
        if depth == 0:  # its factory is code, which `setup` makes again
            return [name, pairs, None]
    raise Unsaveable(name)


def decode(data: Any, fresh: Any = None) -> Any:
    """`fresh` is the attribute as `setup` leaves it."""
    match data:
        case ["float", str(text)]:
            return float(text)
        case ["array", str(dtype), list(shape), items] if np.dtype(dtype).kind in "fiub":
            return np.array(decode(items), dtype).reshape(shape)
        case ["deque", list(items), longest]:
            return deque(map(decode, items), longest)
        case ["defaultdict", pairs, factory]:
            make = _FACTORIES[factory] if factory else fresh.default_factory
            return defaultdict(make, decode(["dict", pairs]))
        case [str(name), list(items)] if name in _SEQUENCES:
            return _SEQUENCES[name](map(decode, items))
        case [str(name), list(pairs)] if name in _MAPPINGS:
            return _MAPPINGS[name]({decode(key): decode(item) for key, item in pairs})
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
