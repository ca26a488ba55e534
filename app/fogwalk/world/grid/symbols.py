"""Symbols, their instances, and which of them each state has in view."""

from functools import cached_property

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.world.core.sparse import distinct, firsts, spread
from fogwalk.world.grid.geometry import Grid
from fogwalk.world.grid.line_of_sight import ALL_ROUND

NOISE = "noise"


class Symbols:
    """The map's instances come first, then the noise ones, whose cells belong to a run."""

    def __init__(self, grid: Grid, noise_count: int, miss: float = 0, mistake: float = 0) -> None:
        self._grid = grid
        self.noise_count, self.miss, self.mistake = noise_count, miss, mistake
        self.errs = miss + mistake > 0
        self.names: tuple[str, ...] = grid.symbol_names + ((NOISE,) if noise_count else ())
        self.noise_floor: Ints = np.flatnonzero(
            ~grid.solid & ~grid.restart & ~grid.items.changeable
        )

        self._cells = np.flatnonzero(grid.instance_at >= 0)
        self._cell_instance = grid.instance_at.ravel()[self._cells]
        self._fixed_count = int(grid.instance_at.max()) + 1
        symbol = np.full(self._fixed_count + noise_count, len(self.names) - 1, np.int32)
        symbol[self._cell_instance] = grid.symbol_at.ravel()[self._cells]
        self.instance_symbol: Ints = symbol

    @cached_property
    def fixed_noise(self) -> Ints | None:
        """The noise cells, if they are part of the observation and so the same in every run."""
        if not self._grid.observes_view:
            return None
        # numpy promises never to change this generator's numbers.
        return np.random.RandomState(0).permutation(self.noise_floor)[: self.noise_count]

    def sightings(self, noise_cells: Ints) -> tuple[Ints, Ints]:
        """State s has `instance[first[s]:first[s + 1]]` in view. Returns (first, instance)."""
        noise = self._sighted(noise_cells, self._fixed_count + np.arange(len(noise_cells)))
        merged = np.sort(np.concatenate([self._fixed_sightings, noise]), kind="stable")
        state, instance = np.divmod(merged, len(self.instance_symbol))
        counts = np.bincount(state, minlength=len(self._grid.state_cell))
        return firsts(counts), instance.astype(np.int32)

    @cached_property
    def _fixed_sightings(self) -> Ints:
        return self._sighted(self._cells, self._cell_instance)

    def _sighted(self, cells: Ints, instances: Ints) -> Ints:
        """Sorted state·instances + instance. Sight is symmetric, so look out from the symbols."""
        grid = self._grid
        if grid.items:  # in each copy of the map, but for those that are gone from it
            gone = grid.items.gone(np.arange(grid.loads)).reshape(grid.loads, -1)
            load, which = np.nonzero(~gone[:, cells])
            cells, instances = load * grid.solid.size + cells[which], instances[which]
        near, far = grid.sight.pairs(cells)
        counts = np.bincount(grid.state_place, minlength=grid.walls.size)
        line, state = spread(grid.first_states.ravel()[far], counts[far])
        keys = state * len(self.instance_symbol) + instances[near[line]]
        if grid.sight_angle < ALL_ROUND:
            keys = keys[grid.sight.faces(far[line], grid.state_facing[state], cells[near[line]])]
        return distinct(keys)
