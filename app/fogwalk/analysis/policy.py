"""A run's policy, which knows the observation that each of its rows is for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.errors import FogwalkError
from fogwalk.world import World
from fogwalk.world.numbering import numbers_among, senses_of


class _Rows(NamedTuple):
    names: Sequence[str]
    senses: object
    is_renumbered: bool


class Policy(np.ndarray):
    """Copies and arithmetic keep the names. Picking rows drops them, as that may reorder."""

    rows: _Rows | None = None

    def __array_finalize__(self, source: Any) -> None:
        if isinstance(source, Policy) and source.shape == self.shape:
            self.rows = source.rows

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array.shape == self.shape:
            return super().__array_wrap__(array, context, return_scalar)
        return np.asarray(array) if array.ndim else array[()]

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index]

    def take(self, *args: Any, **kwargs: Any) -> Any:
        return np.asarray(self).take(*args, **kwargs)

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __reduce__(self) -> tuple[Any, ...]:
        rows = self.rows and self.rows._replace(names=list(self.rows.names))
        return _named, (np.asarray(self), rows)


def policy_in(world: World, table: Floats) -> Floats:
    """`table` has a row for each of the world's observations."""
    names = world.model.observation_names
    return _named(table, _Rows(names, senses_of(world), world.renumbered is not None))


def lined_up(policy: Policy, world: World) -> Floats:
    """With its rows in the order of this world's observations."""
    table, rows, model = np.asarray(policy), policy.rows, world.model
    if rows is None or rows.names is model.observation_names:
        return table
    found = numbers_among(model.observation_names, rows.names)
    if rows.senses != senses_of(world) or (found < 0).all():
        if not rows.is_renumbered:
            return table  # as in the same world written to a file that names things differently
        cause = f"This policy's observations are not those of {world.name}."
    elif len(missing := np.intersect1d(np.flatnonzero(found < 0), model.sensor.observation)):
        name = model.observation_names[missing[0]]
        cause = f"This policy has no row for '{name}', which can be observed in {world.name}."
    else:
        return table[found]  # any row will do for what cannot be observed
    raise FogwalkError(
        f"{cause} Score it in `run.world`, or call `run.change_world` before `run.policy`."
    )


def _named(table: Floats, rows: _Rows | None) -> Policy:
    policy = table.view(Policy)
    policy.rows = rows
    return policy
