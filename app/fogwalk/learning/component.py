"""The kinds of state that the engine can compile, snapshot and save."""

from typing import Any, ClassVar, Literal

import numpy as np

Axis = Literal["observation", "action", "symbol", "instance", "index"]
BARE: tuple[Axis] = ("index",)  # an axis whose positions have no names


class Component:
    """A plain object whose attributes are numbers, arrays and other components."""

    _unsigned: ClassVar[tuple[str, ...]] = ()  # the attributes that are raw 64-bit words


class Table(np.ndarray[Any, Any]):
    """An array that says what its axes mean. Once a run starts it is an ordinary array."""

    axes: tuple[Axis, ...] = ()


class Scratch(Table):
    """Working space that is written before it is read, and so is no part of a run's state."""


class ConstantTable(Table):
    """A read-only array that `setup` would make again, and so is no part of a run's state."""


class Constant(int):
    """Marks an attribute that never changes, so that the compiler may build it in."""
