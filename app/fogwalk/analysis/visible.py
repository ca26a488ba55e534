"""The best that an agent could do if it saw the state."""

import numpy as np
from scipy.sparse import csr_array

from fogwalk.analysis.chain import ENDS, GOAL, REWARD, Situations
from fogwalk.analysis.evaluation import score_chain
from fogwalk.analysis.score import Score, score_of
from fogwalk.analysis.unending import TOLERANCE, discounted_values, steps_from
from fogwalk.arrays import Floats, Ints

_MOST_SWEEPS = 5000
_MOST_WORK = 2e9  # multiplications in sweeps; a few seconds
_MOST_IMPROVEMENTS = 50


def best_with_state_visible(
    situations: Situations, discount: float, horizon: int | None
) -> Score | None:
    """The score of the policy with the highest discounted return; None if it cannot be found."""
    cut_matters = horizon is not None and discount**horizon > TOLERANCE
    if horizon and cut_matters and horizon <= _affordable_sweeps(situations):
        return _plan_backwards(situations, discount, horizon)
    return best_stationary(situations, discount, horizon)


def best_stationary(situations: Situations, discount: float, horizon: int | None) -> Score | None:
    """The score of the policy that is optimal for uncut episodes, and so ignores the clock."""
    actions = _optimal_actions(situations, discount)
    if actions is None:
        return None
    choices = np.eye(situations.rows.shape[1])[actions]
    return score_chain(situations.chain(choices), discount, horizon)


def _optimal_actions(situations: Situations, discount: float) -> Ints | None:
    """An optimal action for each situation. Of equally good ones, that which nears the goal."""
    reward = situations.yields[:, REWARD].copy()
    by_action = np.ascontiguousarray(situations.rows.T)  # a maximum over axis 0 is far quicker
    close = TOLERANCE * np.abs(reward).max()

    def action_values(values: Floats) -> Floats:
        result: Floats = (reward + discount * (situations.leads_to @ values))[by_action]
        return result

    def greedy(values: Floats) -> Ints:
        worth = action_values(values)
        is_best = worth >= worth.max(axis=0) - 100 * close - 1e-14 * np.abs(worth)
        result: Ints = np.where(is_best, distance, np.inf).argmin(axis=0)
        return result

    distance = _distance_to_go(situations)[by_action]
    values = np.zeros(len(situations.start))
    for _ in range(_affordable_sweeps(situations)):
        values, before = action_values(values).max(axis=0), values
        if np.abs(values - before).max() <= close:
            return greedy(values)
    if discount == 1:
        return None

    # Value iteration crawls at a discount near 1; policy iteration finishes from where it got to.
    for _ in range(_MOST_IMPROVEMENTS):
        actions = greedy(values)
        chain = situations.chain(np.eye(len(by_action))[actions])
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


def _distance_to_go(situations: Situations) -> Floats:
    """By row: how far from the goal, or failing that any ending, the action is expected to lead."""
    count, actions = situations.rows.shape
    anything = situations.chain(np.full((count, actions), 1 / actions))
    aim = GOAL if anything.yields[:, GOAL].any() else ENDS
    if not anything.yields[:, aim].any():
        return np.zeros(len(situations.yields))
    steps = 1 + steps_from(csr_array(anything.moves.T), anything.yields[:, aim] > 0)
    hopeless = count + 1
    misses = situations.yields[:, ENDS] - situations.yields[:, aim]
    return np.asarray(situations.leads_to @ np.minimum(steps, hopeless) + hopeless * misses)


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
