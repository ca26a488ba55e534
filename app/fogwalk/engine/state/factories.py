"""Showing that a defaultdict's factory always gives the same, so that a copy can stand for it."""

import builtins
import dis
from collections import Counter, defaultdict, deque
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from fogwalk.learning.sorted_set import SortedSet

BUILT_IN: tuple[Any, ...] = (int, float, bool, list, dict, set, SortedSet, Counter, deque)
_MAKERS = (*BUILT_IN, defaultdict, tuple, range, len, np.zeros, np.ones, np.full, np.array)
_MAKERS += (np.float64, np.int64)
_NAMING = ("LOAD_GLOBAL", "LOAD_DEREF")
_REACHING = ("LOAD_ATTR", "LOAD_METHOD")
_CHANGING = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR", "IMPORT_NAME")


def is_constant(factory: Any) -> bool:
    if not isinstance(factory, FunctionType):
        return any(factory is each for each in BUILT_IN)
    cells = (cell.cell_contents for cell in factory.__closure__ or ())
    names = vars(builtins) | factory.__globals__
    names |= zip(factory.__code__.co_freevars, cells, strict=True)
    defaults = *(factory.__defaults__ or ()), *(factory.__kwdefaults__ or {}).values()
    return all(map(_is_fixed, (*defaults, *_mentioned(factory.__code__, names))))


def _mentioned(code: CodeType, names: dict[str, Any]) -> list[Any]:
    """What each dotted name stands for. `...` is anything that cannot be told."""
    found: list[Any] = []
    in_chain = False
    for instruction in dis.get_instructions(code):
        name = instruction.argval
        if instruction.opname in _NAMING:
            found.append(names.get(name, ...))
        elif instruction.opname in _REACHING and in_chain:
            found[-1] = getattr(found[-1], "__dict__", {}).get(name, ...)
        elif instruction.opname in (*_REACHING, *_CHANGING):
            found.append(...)
        in_chain = instruction.opname in (*_NAMING, *_REACHING)
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return found + [value for each in inner for value in _mentioned(each, names)]


def _is_fixed(value: Any) -> bool:
    """The `self` of a factory is the agent as `setup` left it, so its numbers never change."""
    return isinstance(value, int | float | np.number) or any(value is each for each in _MAKERS)
