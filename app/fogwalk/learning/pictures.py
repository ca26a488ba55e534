"""What `Agent.pictures` returns. Each kind is only data, which the scene knows how to draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fogwalk.arrays import Floats


@dataclass(eq=False)
class CellMap:
    """A number for each cell of the map, as `values[y, x]`. NaN leaves a cell bare.

    With `names`, each number is an index into them, and says what stands in the cell.
    """

    values: Floats
    names: Sequence[str] = ()  # "floor", "wall" and the symbols' names get the map's own colours
    origin: tuple[int, int] = (0, 0)  # the cell (x, y) of values[0, 0]; it may be off the map
    note: str = ""

    def __post_init__(self) -> None:
        self.values = _table(self.values, "A CellMap's values", "[y, x]")
        self.names = _names(self.names)
        x, y = self.origin
        self.origin = int(x), int(y)
        known = self.values[~np.isnan(self.values)]
        if self.names and not np.isin(known, np.arange(len(self.names))).all():
            raise ValueError(
                f"A CellMap with {len(self.names)} names needs whole numbers from 0 to "
                f"{len(self.names) - 1}, and NaN in cells that it knows nothing of."
            )


@dataclass(eq=False)
class Matrix:
    """A table of numbers, drawn as colours. NaN leaves an entry bare."""

    values: Floats
    rows: Sequence[str]
    columns: Sequence[str]
    row_label: str = ""
    column_label: str = ""
    marked: Sequence[str] = ()  # the names of rows to pick out
    note: str = ""

    def __post_init__(self) -> None:
        self.values = _table(self.values, "A Matrix's values", "[row, column]")
        self.rows, self.columns, self.marked = map(_names, (self.rows, self.columns, self.marked))
        if self.values.shape != (named := (len(self.rows), len(self.columns))):
            raise ValueError(
                f"A Matrix has values of shape {self.values.shape}, but names for {named}. "
                "Give one name for each row and each column."
            )


@dataclass(eq=False)
class AlphaVectors:
    """Values that are linear in the belief over two states, and the belief now."""

    vectors: Floats  # [vector, state]
    actions: Sequence[str]  # the name of each vector's action
    states: Sequence[str]
    belief: float  # the probability of the second state
    note: str = ""

    def __post_init__(self) -> None:
        self.vectors = _table(self.vectors, "Alpha vectors", "[vector, state]")
        self.actions, self.states = _names(self.actions), _names(self.states)
        self.belief = float(self.belief)
        if len(self.states) != 2 or self.vectors.shape != (len(self.actions), 2):
            raise ValueError("AlphaVectors needs two states, and an action's name for each vector.")
        if not (self.actions and np.isfinite(self.vectors).all()):
            raise ValueError("AlphaVectors needs at least one vector, and only finite values.")
        if not -1e-6 <= self.belief <= 1 + 1e-6:
            raise ValueError(f"A belief is a probability, so it cannot be {self.belief}.")


Picture = CellMap | Matrix | AlphaVectors


def _table(values: ArrayLike, subject: str, axes: str) -> Floats:
    """A copy, so that the picture stays as it is when the agent goes on."""
    table = np.array(values, np.float64)
    if table.ndim != 2:
        raise ValueError(f"{subject} must be indexed {axes}, but have the shape {table.shape}.")
    return table


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(str, names))
