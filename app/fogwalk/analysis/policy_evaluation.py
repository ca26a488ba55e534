"""Scoring a memoryless policy exactly."""

from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fogwalk.analysis.infinite_horizon import score_unending
from fogwalk.analysis.markov_chain import GOAL, REWARD, Chain, situations_of
from fogwalk.analysis.metrics import Score, score_of
from fogwalk.analysis.policy import Policy, lined_up
from fogwalk.arguments import checked
from fogwalk.arrays import Floats
from fogwalk.errors import FogwalkError
from fogwalk.world import Model, World, load_world

_NEGLIGIBLE = 1e-18  # a chance of still going that no longer shows in a float
_VANISHING = 1e-200  # a chance on its way to the denormal floats, which are many times slower
_CHECK_EVERY = 8  # steps
_MOST_NODES_SQUARED = 3000
_MOST_WORK = 2e10  # multiplications; about a minute
_STEP_OVERHEAD = 10_000  # what a turn of the loop costs, in multiplications


@checked
def evaluate(
    world: World | str | PathLike[str], policy: ArrayLike | None = None, horizon: int | None = None
) -> Score:
    """Score `policy`, given as probabilities by observation and action, on the world's model.

    The rows of `run.policy()` are matched by name, and those of a plain array are taken in order.
    Without a policy, every action is equally likely. Episodes are cut after `horizon` steps;
    without one they are never cut, whatever the world's step limit.
    """
    world = world if isinstance(world, World) else load_world(world)
    policy = lined_up(policy, world) if isinstance(policy, Policy) else policy
    model, situations = world.model, situations_of(world.model)
    chain = situations.chain(situations.sees @ checked_policy(model, policy))
    return score_chain(chain, model.discount, horizon)


def score_chain(chain: Chain, discount: float, horizon: int | None) -> Score:
    if horizon is None:
        return score_unending(chain, discount)
    check_horizon(horizon)
    return _score_within(chain, discount, int(horizon))


def check_horizon(horizon: object) -> None:
    if not isinstance(horizon, Integral) or not 1 <= int(horizon) <= 10**12:
        raise FogwalkError(
            f"The horizon must be a whole number of steps from 1 to 10¹², not {horizon!r}. "
            "Leave it out for episodes that are never cut."
        )


def checked_policy(model: Model, policy: ArrayLike | None) -> Floats:
    shape = (model.observations, model.actions)
    if policy is None:
        return np.full(shape, 1 / model.actions)
    wanted = f"A policy for this world is {shape[0]} observations × {shape[1]} actions"
    try:
        table = np.asarray(policy, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise FogwalkError(f"{wanted} of probabilities, such as run.policy().") from error
    if table.shape != shape:
        raise FogwalkError(f"{wanted}, but this one has shape {table.shape}.")
    sums = table.sum(axis=1)
    sound = (np.abs(sums - 1) < 1e-5) & (table >= 0).all(axis=1)
    if not sound.all():
        row = int(np.argmin(sound))
        raise FogwalkError(
            f"The policy's row for observation '{model.observation_names[row]}' is "
            f"{table[row].tolist()}. Give probabilities of 0 or more that sum to 1."
        )
    return np.asarray(table / sums[:, None])


def _score_within(chain: Chain, discount: float, horizon: int) -> Score:
    """Carry the start distribution forward in strides, which double where that is cheaper."""
    if len(chain.start) > _MOST_NODES_SQUARED:
        chain = chain.reachable(horizon)
    nodes = len(chain.start)
    stepping_cost = horizon * (chain.moves.nnz + _STEP_OVERHEAD)
    squaring_cost = horizon.bit_length() * nodes**3 / 20  # dense products are that much quicker
    doubles = nodes <= _MOST_NODES_SQUARED and squaring_cost < stepping_cost
    stride: Any = chain.moves.toarray() if doubles else chain.moves
    onward = stride.T if doubles else stride.T.tocsr()
    # What one stride earns from each node, and what it leaves of later earnings' worth.
    earns = np.column_stack([chain.yields[:, [REWARD, REWARD, GOAL]], np.ones(nodes)])
    fades = np.array([discount, 1, 1, 1])

    where, totals, worth, strides_left = chain.start, np.zeros(4), np.ones(4), horizon
    work = 0
    while strides_left:
        if doubles and strides_left % 2 == 0:
            earns = earns + fades * (stride @ earns)
            stride, fades, strides_left = stride @ stride, fades**2, strides_left // 2
            onward = stride.T
            continue
        totals += worth * (where @ earns)
        where, worth, strides_left = onward @ where, worth * fades, strides_left - 1
        if doubles or strides_left % _CHECK_EVERY == 0:
            where[where < _VANISHING] = 0
            if where.sum() < _NEGLIGIBLE:
                break
        work += chain.moves.nnz + _STEP_OVERHEAD
        if stepping_cost > _MOST_WORK and work > _MOST_WORK / 10:  # the episodes did not die out
            raise FogwalkError(
                f"A horizon of {horizon:,} steps is too long to work through on a world this "
                "large. Give a shorter one, or none: uncut episodes are solved directly."
            )
    return score_of(*totals)
