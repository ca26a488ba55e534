"""The yardstick "best possible": the solver's bounds, which are kept from one use to the next."""

import math
from dataclasses import replace

from fogwalk.analysis.baselines import Band, Yardsticks
from fogwalk.analysis.solver import Bounds, Solver, kept_bounds
from fogwalk.errors import FogwalkError
from fogwalk.world import World

BRIEF_WORK = 250_000  # about a quarter of a second
_MOST_STATES = 30_000  # beyond this, even setting the search up is not brief
_CLOSE = 1e-4  # a smaller share of a return is not seen in four digits


class BestPossible:
    """`yardsticks` gains the band that was kept earlier. Each `search` makes it narrower."""

    def __init__(self, world: World, horizon: int | None, others: Yardsticks) -> None:
        self._world, self._horizon, self._others = world, horizon, others
        self._solver: Solver | None = None
        self._searched = 0
        self._bounds: Bounds | None = None
        self._refusal = ""
        if not others.best_possible:
            self._bounds = kept_bounds(world, horizon)
            if world.model.states > _MOST_STATES:
                self._refusal = (
                    f"This world has over {_MOST_STATES:,} states. Run `fogwalk solve` to find it."
                )

    @property
    def yardsticks(self) -> Yardsticks:
        others, bounds = self._others, self._bounds
        if not bounds:
            missing = (f"The best possible return is not shown. {self._refusal}",)
            return replace(others, notes=others.notes + missing) if self._refusal else others
        lower = max(bounds.lower, (others.best_memoryless or others.uniform).value)
        band = Band(lower, max(lower, bounds.upper))
        return replace(others, best_possible=band, notes=others.notes + bounds.notes)

    def needs(self, work: int) -> bool:
        """Whether a search of this much work in all could still improve the band."""
        if self._others.best_possible or self._refusal:
            return False
        bounds = self._bounds
        return not bounds or (max(bounds.work, self._searched) < work and not _have_met(bounds))

    def search(self, work: int = BRIEF_WORK) -> Yardsticks:
        """Go on until this much work has been done in all."""
        if not self.needs(work):
            return self.yardsticks
        try:
            self._solver = self._solver or Solver(self._world, horizon=self._horizon)
            found = self._solver.advance(gap=0, work=work - self._searched, progress=_have_met)
        except FogwalkError as error:
            self._refusal = str(error)
        else:
            self._solver.keep()
            self._searched, self._bounds = work, kept_bounds(self._world, self._horizon) or found
        return self.yardsticks


def _have_met(bounds: Bounds) -> bool:
    return bounds.gap <= _CLOSE * min(abs(bounds.lower), abs(bounds.upper)) < math.inf
