"""The memory that the search may grow into."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from fogwalk.analysis.solver.structs import DTYPES, Struct
from fogwalk.errors import FogwalkError
from fogwalk.formatting import figure

_FIRST_BYTES = 2**17  # of spare room in each pool


class Pool(Struct):
    """How many rows of some arrays are in use. Compiled code never allocates: it takes rows."""

    used: int
    room: int


def fits(pool: Pool, rows: int) -> bool:
    return pool.used + rows <= pool.room


def take(pool: Pool, rows: int) -> int:
    pool.used += rows
    return pool.used - rows


class TooLarge(FogwalkError):
    """A search cannot even begin within the memory that it may use."""


class Memory:
    """Enlarges pools between slices of work, as long as the total stays under a cap."""

    def __init__(self, cap: float) -> None:
        self.cap, self.used, self.is_full = cap, 0, False
        self._pools: list[tuple[Pool, Struct, int, dict[str, int]]] = []

    def check(self, size: int) -> None:
        if self.used + size > self.cap:
            raise TooLarge(
                f"This search needs at least {figure((self.used + size) / 1e6, 2)} MB, and may use "
                f"{figure(self.cap / 1e6)}. Allow the solver more megabytes, or give it a smaller "
                "world or horizon."
            )

    def claim(self, size: int) -> None:
        self.check(size)
        self.used += size

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        used, pools = self.used, len(self._pools)
        try:
            yield
        except BaseException:
            self.used, self._pools = used, self._pools[:pools]
            raise

    def pool(self, owner: Struct, used: int, largest: int, **widths: int) -> Pool:
        """`widths` gives each array's numbers per row; `largest`, the most rows taken at once."""
        pool = Pool(used=used)
        self._pools.append((pool, owner, largest, widths))
        self._resize(
            pool, owner, used + 4 * largest + _FIRST_BYTES // _row_size(owner, widths), widths
        )
        return pool

    def grow(self) -> None:
        for pool, owner, largest, widths in self._pools:
            if pool.used + 2 * largest > 0.7 * pool.room:
                # The old arrays and the new are both alive during the copy.
                room = int(min(2 * pool.room, (self.cap - self.used) / _row_size(owner, widths)))
                if room > 1.1 * pool.room:
                    self._resize(pool, owner, room, widths)
                elif not fits(pool, largest):
                    self.is_full = True

    def _resize(self, pool: Pool, owner: Struct, room: int, widths: dict[str, int]) -> None:
        self.claim((room - pool.room) * _row_size(owner, widths))
        for name, width in widths.items():
            array = np.zeros(room * width, DTYPES[owner.FIELDS[name][1]])
            kept = getattr(owner, name, array[:0])[: pool.used * width]
            array[: len(kept)] = kept
            setattr(owner, name, array)
        pool.room = room


def _row_size(owner: Struct, widths: dict[str, int]) -> int:
    dtypes = {name: np.dtype(DTYPES[owner.FIELDS[name][1]]) for name in widths}
    return sum(width * dtypes[name].itemsize for name, width in widths.items())
