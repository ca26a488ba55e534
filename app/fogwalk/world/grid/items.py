"""Keys and pick-ups: what an agent can carry, and the doors that it opens."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fogwalk.arrays import Bools, Ints
from fogwalk.world.core.spec import Tile

NO_ITEM = -1
WITH = " +"  # stands before each item in the name of a state or an observation


class Items:
    """A *load* is a set of items, as a number with one bit for each.

    All the keys of one name are one item, and each pick-up is another. Keys come first, by name,
    and then pick-ups in row order, so an edit elsewhere on the map leaves a load's name as it was.
    """

    def __init__(self, tiles: Sequence[Tile], tile_at: Ints, ends: Bools) -> None:
        self._tiles, self._tile_at = tiles, tile_at
        # Nothing is carried out of a cell that ends the episode.
        cells = np.flatnonzero(np.array([tile.is_item for tile in tiles])[tile_at] & ~ends)
        kinds = tile_at.ravel()[cells]
        self.keys = sorted({key for kind in set(kinds.tolist()) if (key := tiles[kind].key)})
        number = {key: index for index, key in enumerate(self.keys)}
        items = np.array([number.get(tile.key or "", NO_ITEM) for tile in tiles])[kinds]
        self._pick_ups = cells[items == NO_ITEM]
        items[items == NO_ITEM] = len(self.keys) + np.arange(len(self._pick_ups))
        self.item_at: Ints = np.full(tile_at.shape, NO_ITEM, np.int32)
        self.item_at.flat[cells] = items
        doors = np.array([number.get(tile.door or "", NO_ITEM) for tile in tiles], np.int32)
        self.door_at: Ints = doors[tile_at]  # the key that opens it

    def __len__(self) -> int:
        return len(self.keys) + len(self._pick_ups)

    @cached_property
    def names(self) -> list[str]:
        """Such as "red" and "flag@3,1"."""
        names = list(self.keys)
        for cell in self._pick_ups.tolist():
            (y, x), kind = divmod(cell, self._tile_at.shape[1]), self._tile_at.flat[cell]
            names.append(f"{self._label(kind).replace(WITH, ' ')}@{x},{y}")
        return names

    def suffix(self, load: int) -> str:
        """What a load adds to a name, such as " +red +flag@3,1"."""
        return "".join(WITH + name for bit, name in enumerate(self.names) if load >> bit & 1)

    def load_of(self, name: str) -> int:
        """The items that a state's name lists."""
        listed = name.split(WITH)[1:]
        return sum(1 << bit for bit, item in enumerate(self.names) if item in listed)

    def in_words(self, load: int) -> str:
        """Such as "the red key and the flag at 3,1", or "nothing"."""
        held = [bit for bit in range(len(self)) if load >> bit & 1]
        words = [f"the {self.keys[bit]} key" for bit in held if bit < len(self.keys)]
        taken = [self.names[bit].rpartition("@") for bit in held[len(words) :]]
        if len(taken) > 2:
            words.append(f"{len(taken)} pick-ups")
        else:
            words += [f"the {label} at {cell}" for label, _, cell in taken]
        return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or "nothing"

    def shut(self, loads: Ints | int) -> Bools:
        """For each load, a map of the doors that it does not open."""
        return _lacking(loads, self.door_at)

    def left(self, loads: Ints | int) -> Bools:
        """For each load, a map of the items that are still to be picked up."""
        return _lacking(loads, self.item_at)

    def gone(self, loads: Ints | int) -> Bools:
        """For each load, a map of the doors and items that have become bare floor."""
        return self.changeable & ~self.shut(loads) & ~self.left(loads)

    @cached_property
    def changeable(self) -> Bools:
        return np.maximum(self.item_at, self.door_at) > NO_ITEM

    @cached_property
    def least_load(self) -> Ints:
        """A map of what an agent must be carrying if it stands there."""
        return bits_of(self.item_at) | bits_of(self.door_at)

    def _label(self, kind: int) -> str:
        return self._tiles[kind].name or self._tiles[kind].symbol or "pick-up"


def bits_of(items: Ints) -> Ints:
    """For each item, the load that is only that."""
    return np.where(items == NO_ITEM, 0, 1 << np.maximum(items, 0)).astype(np.int32)


def _lacking(loads: Ints | int, item_at: Ints) -> Bools:
    is_held = np.asarray(loads, np.int32)[..., None, None] >> np.maximum(item_at, 0) & 1
    lacking: Bools = (item_at != NO_ITEM) & (is_held == 0)
    return lacking
