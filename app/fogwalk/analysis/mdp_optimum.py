"""The best that an agent could do if it saw the state."""

import math

import numpy as np
from scipy.sparse import csr_array

from fogwalk.analysis.infinite_horizon import TOLERANCE, discounted_values
from fogwalk.analysis.markov_chain import ENDS, GOAL, REWARD, Chain, Situations, steps_from
from fogwalk.analysis.metrics import Score, score_of
from fogwalk.analysis.policy_evaluation import score_chain
from fogwalk.arrays import Bools, Floats, Ints
from fogwalk.world.core.sparse import owners

_MOST_SWEEPS = 5000
_MOST_WORK = 2e9  # multiplications in sweeps; a few seconds
_MOST_IMPROVEMENTS = 50


def best_against_clock(
    situations: Situations, discount: float, horizon: int | None
) -> Score | None:
    """The optimum for cut episodes; None if the cut makes no difference, or is too far off."""
    if horizon and discount**horizon > TOLERANCE and horizon <= _affordable_sweeps(situations):
        return _plan_backwards(situations, discount, horizon)
    return None


def best_stationary(situations: Situations, discount: float, horizon: int | None) -> Score | None:
    """The score of the policy that is optimal for uncut episodes, and so ignores the clock."""
    actions = optimal_actions(situations, discount)
    if actions is None:
        return None
    return score_chain(_following(situations, actions), discount, horizon)


def _following(situations: Situations, actions: Ints) -> Chain:
    return situations.chain(np.eye(situations.rows.shape[1])[actions])


def _attains(situations: Situations, actions: Ints, values: Floats) -> bool:
    """Undiscounted, value iteration can count a reward and put off its price for ever."""
    earned = score_chain(_following(situations, actions), 1, None).value
    slack = 1e-6 * np.abs(values).max()
    return math.isclose(earned, situations.start @ values, abs_tol=slack)


def optimal_actions(situations: Situations, discount: float) -> Ints | None:
    """An optimal action for each situation. Of equally good ones, that which nears the goal."""
    reward = situations.yields[:, REWARD].copy()
    by_action = np.ascontiguousarray(situations.rows.T)  # a maximum over axis 0 is far quicker
    close = TOLERANCE * np.abs(reward).max()

    def action_values(values: Floats) -> Floats:
        result: Floats = (reward + discount * (situations.leads_to @ values))[by_action]
        return result

    def best_of(worth: Floats) -> Bools:
        return np.asarray(worth >= worth.max(axis=0) - 100 * close - 1e-14 * np.abs(worth))

    def greedy(values: Floats) -> Ints:
        return _most_direct(situations, best_of(action_values(values)).T)

    values = np.zeros(len(situations.start))
    for _ in range(_affordable_sweeps(situations)):
        values, before = action_values(values).max(axis=0), values
        if np.abs(values - before).max() <= close:
            actions = greedy(values)
            return actions if discount < 1 or _attains(situations, actions, values) else None
    if discount == 1:
        return None

    # Value iteration crawls at a discount near 1; policy iteration finishes from where it got to.
    for _ in range(_MOST_IMPROVEMENTS):
        actions = greedy(values)
        chain = _following(situations, actions)
        values = discounted_values(chain.moves, chain.yields[:, REWARD], discount)
        gain = (action_values(values).max(axis=0) - values).max()
        if not np.isfinite(gain):
            break
        if gain <= 1000 * close / (1 - discount):
            return actions
    return None


def _affordable_sweeps(situations: Situations) -> int:
    sweep = situations.leads_to.nnz + situations.rows.size
    return min(_MOST_SWEEPS, int(_MOST_WORK / sweep))


def _most_direct(situations: Situations, allowed: Bools) -> Ints:
    """Of the [situation, action] allowed, those that near the goal, or failing that an ending."""
    # An ending short of the goal counts as farther off than any goal, and no ending farther still.
    astray = len(allowed) + 1
    steps = _steps_to_finish(situations, allowed, astray)
    cost = np.full(allowed.shape, np.inf)
    for action, rows in enumerate(situations.rows.T):  # one at a time, to spare memory
        leads_to, (_, goal, ends) = situations.leads_to[rows], situations.yields[rows].T
        expected = leads_to @ steps + astray * (ends - goal)
        nearest = np.where(goal > 0, 0.0, np.where(ends > 0, astray, np.inf))
        np.minimum.at(nearest, owners(leads_to.indptr), steps[leads_to.indices])
        # Waiting can look better on average than a risky step, but it never arrives.
        waits = nearest >= steps
        np.copyto(cost[:, action], expected + 3 * astray * waits, where=allowed[:, action])
    return np.asarray(cost.argmin(axis=1))


def _steps_to_finish(situations: Situations, allowed: Bools, astray: int) -> Floats:
    wandering = situations.chain(allowed.astype(float))
    backwards, arrives = csr_array(wandering.moves.T), wandering.yields > 0
    del wandering

    def steps_to(aim: int) -> Floats:
        if not arrives[:, aim].any():
            return np.full(len(allowed), np.inf)
        return 1 + steps_from(backwards, arrives[:, aim])

    steps = steps_to(GOAL)
    if np.isinf(steps).any():
        steps = np.minimum(steps, astray + np.minimum(steps_to(ENDS), astray))
    return steps


def _plan_backwards(situations: Situations, discount: float, horizon: int) -> Score:
    """With few steps left the best action can change, so plan from the last step to the first."""
    yields, rows = situations.yields, situations.rows
    earns = np.column_stack([yields[:, [REWARD, REWARD, GOAL]], np.ones(len(yields))])
    fades, everywhere = np.array([discount, 1, 1, 1]), np.arange(len(rows))
    totals = np.zeros((len(rows), 4))
    for _ in range(horizon):
        by_row = earns + fades * (situations.leads_to @ totals)
        value, steps = by_row[rows, 0], by_row[rows, 3]
        is_best = value >= value.max(axis=1, keepdims=True) - TOLERANCE * np.abs(value)
        totals = by_row[rows[everywhere, np.where(is_best, steps, np.inf).argmin(axis=1)]]
    return score_of(*(situations.start @ totals))
