"""A solver that can be stopped and resumed."""

import time
from collections.abc import Callable
from os import PathLike

import numpy as np
from scipy.sparse import csr_array

from fogwalk.analysis.infinite_horizon import discounted_values
from fogwalk.analysis.solver.bounds import Bounds, Policy
from fogwalk.errors import FogwalkError
from fogwalk.world import Model, World, load_world

Source = World | Model | str | PathLike[str]
Progress = Callable[[Bounds], bool | None]


class Solver:
    def __init__(
        self, world: Source, *, horizon: int | None = None, discount: float | None = None
    ) -> None:
        world = world if isinstance(world, World | Model) else load_world(world)
        self._model = world if isinstance(world, Model) else world.model
        self._discount = self._model.discount if discount is None else discount
        self._horizon = horizon
        if self._discount == 1:
            raise FogwalkError("With discount 1 the best return is out of the solver's reach.")

    def advance(
        self,
        seconds: float = 1.0,
        gap: float = 1e-3,
        *,
        work: int | None = None,
        progress: Progress | None = None,
    ) -> Bounds:
        began, model, discount = time.perf_counter(), self._model, self._discount
        each, count = model.outcomes, model.actions
        moves = csr_array(
            (each.probability * ~each.ends, each.next_state, each.first),
            (model.states * count, model.states),
        )
        reward = np.add.reduceat(each.probability * each.reward, each.first[:-1])
        blind = np.array(
            [discounted_values(moves[a::count], reward[a::count], discount) for a in range(count)]
        )
        above = np.full(model.states, max(reward.max(), 0) / (1 - discount))
        for _ in range(200):
            above = (reward + discount * (moves @ above)).reshape(-1, count).max(axis=1)
        tail = discount**self._horizon * abs(reward).max() / (1 - discount) if self._horizon else 0
        lower, upper = float((blind @ model.start).max()), float(above @ model.start)
        policy = Policy(blind, np.arange(count))
        return Bounds(lower - tail, upper + tail, time.perf_counter() - began, (), policy)


def solve(
    world: Source,
    seconds: float = 1.0,
    gap: float = 1e-3,
    *,
    horizon: int | None = None,
    discount: float | None = None,
    work: int | None = None,
    progress: Progress | None = None,
) -> Bounds:
    solver = Solver(world, horizon=horizon, discount=discount)
    return solver.advance(seconds, gap, work=work, progress=progress)
