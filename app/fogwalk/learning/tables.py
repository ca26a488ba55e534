"""All that the engine knows of an agent's tables, whether they are arrays or are computed."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from fogwalk.arrays import Floats, Ints
from fogwalk.learning.component import BARE, Axis, Component, ConstantTable, Scratch, Table

PLUS, MINUS, TIMES = range(3)


def operate(operation: int, left: float, right: float) -> float:
    if operation == TIMES:
        return left * right
    return left + right if operation == PLUS else left - right


class TableView(NamedTuple):
    axes: tuple[Axis, ...]
    values: Callable[[], NDArray[Any]]
    # The formula of an entry, by which a breakpoint reads it at every step. An operand names an
    # attribute: a float, or an array along the table's first axes. "" is a plain array itself.
    operands: tuple[str, ...] = ()
    operations: tuple[int, ...] = ()  # between the operands, done from left to right


class ComputedTable(Component):
    """A table whose entries are worked out from its attributes."""

    def views(self) -> dict[str, TableView]:
        """What it shows, by the suffix that is added to its name. Its own values have none."""
        raise NotImplementedError

    def assign(self, values: Floats) -> None:
        """Start again from these values."""
        raise NotImplementedError


class ComputedRows(ComputedTable):
    """One that is read as `table[obs]` or `table[obs, action]`, through `row` and `entry`."""

    row: Callable[..., Floats]
    entry: Callable[..., float]

    @overload
    def __getitem__(self, index: int) -> Floats: ...
    @overload
    def __getitem__(self, index: tuple[int, int]) -> float: ...
    def __getitem__(self, index: int | tuple[int, int]) -> Floats | float:
        if isinstance(index, tuple):
            return self.entry(*index)
        row = self.row(index)
        row.flags.writeable = False  # a write to it would be lost
        return row


def is_table(value: Any) -> bool:
    """A masked array or a matrix is not one: memory would keep only its numbers."""
    is_plain = type(value) in (np.ndarray, Table, Scratch, ConstantTable, np.memmap)
    return is_plain and value.ndim > 0 and value.dtype.kind in "fiub"


def copy_renumbered(
    target: NDArray[Any], table: NDArray[Any], axes: Sequence[Axis], numbers: Mapping[Axis, Ints]
) -> None:
    """Put each entry of `table` at its thing's new number, as `Agent.carry` is given them."""
    places = [numbers.get(axis, np.arange(n)) for axis, n in zip(axes, table.shape, strict=True)]
    kept = table[np.ix_(*(each >= 0 for each in places))]
    target[np.ix_(*(each[each >= 0] for each in places))] = kept


def views_of(value: Any, as_made: Any) -> dict[str, TableView]:
    """The tables in an attribute. `as_made` has the `shape` and `axes` that `setup` gave it."""
    if isinstance(value, ComputedTable):
        return value.views()
    if not is_table(value):
        return {}
    view = TableView(BARE * value.ndim, partial(np.asarray, value))
    if getattr(as_made, "shape", None) == value.shape:
        view = TableView(getattr(as_made, "axes", ()) or view.axes, view.values, ("",))
    return {"": view}
