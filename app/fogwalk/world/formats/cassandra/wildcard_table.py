"""A table kept as the writes that made it, since it may be far too large to fill in."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.world.core.sparse import distinct

ANY = -1


class _Group(NamedTuple):
    """The surviving writes that have wildcards on the same axes, sorted by key."""

    wild: tuple[bool, ...]
    keys: Ints
    places: Ints
    values: Floats


class Rules:
    """Writes to cells, with ANY as a wildcard. The one latest in the file wins; others are 0."""

    def __init__(self, *shape: int) -> None:
        self.shape = shape
        self.writes = 0
        self._single: list[float] = []
        self._blocks: list[Floats] = []

    def write(self, index: Sequence[int], place: int, value: float) -> None:
        """`place` is the number of the token that says so."""
        self._single += (*index, place, value)
        self.writes += 1

    def write_many(self, *columns: Ints | Floats | float) -> None:
        """The index on each axis, then the place and the value; each an array or one for all."""
        self._blocks.append(np.column_stack(np.broadcast_arrays(*columns)).astype(np.float64))
        self.writes += len(self._blocks[-1])

    def depends_on(self, axis: int) -> bool:
        return any(not group.wild[axis] for group in self._groups)

    def look_up(self, *index: Ints) -> tuple[Floats, Ints]:
        """The cells' values, and the places of the writes that gave them (or -1)."""
        values, places = np.zeros(len(index[0])), np.full(len(index[0]), -1)
        for group in self._groups:
            keys = self._keys(index, group.wild)
            at = np.searchsorted(group.keys, keys).clip(max=len(group.keys) - 1)
            wins = (group.keys[at] == keys) & (group.places[at] > places)
            values[wins], places[wins] = group.values[at[wins]], group.places[at[wins]]
        return values, places

    def cells_covered(self) -> tuple[int, int]:
        """How many cells the non-zero writes cover, and the place of one that covers most."""
        sizes = [
            (len(keys) * self._reach(group), int(group.places[group.values != 0][0]))
            for group, keys in self._non_zero()
        ]
        return sum(size for size, _ in sizes), max(sizes, default=(0, 0))[1]

    def non_zero_cells(self) -> tuple[tuple[Ints, ...], Floats, Ints]:
        """Their indices, in order, their values and their places."""
        found: list[Ints] = [np.empty(0, np.int64)]
        for group, keys in self._non_zero():
            for axis in np.flatnonzero(group.wild):
                stride = prod(self.shape[axis + 1 :])
                keys = np.add.outer(keys, np.arange(self.shape[axis]) * stride).ravel()
            found.append(keys)
        index = np.unravel_index(distinct(np.concatenate(found)), self.shape)
        values, places = self.look_up(*index)
        kept = values != 0
        return tuple(axis[kept].astype(np.int32) for axis in index), values[kept], places[kept]

    def _non_zero(self) -> Iterator[tuple[_Group, Ints]]:
        return ((g, g.keys[g.values != 0]) for g in self._groups if g.values.any())

    def _reach(self, group: _Group) -> int:
        return prod(size for size, wild in zip(self.shape, group.wild, strict=True) if wild)

    def _keys(self, index: Sequence[Ints], wild: Sequence[bool]) -> Ints:
        keys = np.zeros(len(index[0]), np.int64)
        for axis, size, ignored in zip(index, self.shape, wild, strict=True):
            keys *= size
            keys += 0 if ignored else axis
        return keys

    @cached_property
    def _groups(self) -> list[_Group]:
        axes = len(self.shape)
        writes = np.concatenate([np.reshape(self._single, (-1, axes + 2)), *self._blocks])
        pattern = (writes[:, :axes] == ANY) @ 2 ** np.arange(axes)
        groups = []
        for bits in np.flatnonzero(np.bincount(pattern)):
            wild = tuple(bool(bits >> axis & 1) for axis in range(axes))
            chosen = writes[pattern == bits]
            keys = self._keys(list(chosen[:, :axes].T.astype(np.int64)), wild)
            order = np.lexsort((chosen[:, axes], keys))
            last = order[np.append(np.diff(keys[order]) != 0, True)]
            groups.append(
                _Group(wild, keys[last], chosen[last, axes].astype(int), chosen[last, -1])
            )
        return groups
