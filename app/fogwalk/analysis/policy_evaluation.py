"""Scoring a memoryless policy exactly."""

from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fogwalk.analysis.cancellation import scored
from fogwalk.analysis.given_policy import (
    action_numbers,
    checked_policy,
    fixed_policy,
    greedy_policy,
)
from fogwalk.analysis.infinite_horizon import score_unending
from fogwalk.analysis.markov_chain import GOAL, REWARD, Chain, situations_of
from fogwalk.analysis.metrics import Score, score_of
from fogwalk.analysis.policy import Policy, lined_up
from fogwalk.arguments import checked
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
    world: World | str | PathLike[str],
    policy: ArrayLike | None = None,
    horizon: int | None = None,
    *,
    q: Any = None,
    actions: Any = None,
    plan: Any = None,
) -> Score:
    """Score `policy`, given as probabilities by observation and action, on the world's model.

    The rows of `run.policy()` are matched by name, and those of a plain array are taken in order.
    In its place, give `q`, a table to act greedily on; `actions`, one for each observation; or
    `plan`, actions to take one after another. With none, every action is equally likely. Episodes
    are cut after `horizon` steps; without one they are never cut, whatever the world's step limit.
    """
    if sum(each is not None for each in (policy, q, actions, plan)) > 1:
        raise FogwalkError("Give only one of `policy`, `q`, `actions` and `plan`.")
    world = world if isinstance(world, World) else load_world(world)
    model, situations = world.model, situations_of(world.model)
    if plan is not None:
        if horizon is not None:
            check_horizon(horizon)
        return _score_plan(model, action_numbers(model, plan, "plan")[:horizon])
    if q is not None:
        table = greedy_policy(model, q)
    elif actions is not None:
        table = fixed_policy(model, actions)
    else:
        policy = lined_up(policy, world) if isinstance(policy, Policy) else policy
        table = checked_policy(model, policy)
    return score_chain(situations.chain(situations.sees @ table), model.discount, horizon)


def score_chain(chain: Chain, discount: float, horizon: int | None) -> Score:
    if horizon is None:
        return scored(lambda each: score_unending(each, discount), chain)
    check_horizon(horizon)
    return scored(lambda each: _score_within(each, discount, int(horizon)), chain)


def check_horizon(horizon: object) -> None:
    if not isinstance(horizon, Integral) or not 1 <= int(horizon) <= 10**12:
        raise FogwalkError(
            f"The horizon must be a whole number of steps from 1 to 10¹², not {horizon!r}. "
            "Leave it out for episodes that are never cut."
        )


def _score_plan(model: Model, plan: list[int]) -> Score:
    """The episode is cut when the actions run out."""
    situations = situations_of(model)
    moves = {action: situations.rows[:, action] for action in set(plan)}
    onward = {action: situations.leads_to[rows].T.tocsr() for action, rows in moves.items()}
    where, totals = situations.start, np.zeros(4)
    for step, action in enumerate(plan):
        reward, goal = (where @ situations.yields[moves[action]])[[REWARD, GOAL]]
        totals += model.discount**step * reward, reward, goal, where.sum()
        where = onward[action] @ where
    return score_of(*totals)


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
