"""Searching for the best policy that acts on the present observation alone.

The problem is NP-hard and has local optima, so the result is the best found: a lower bound.
"""

from typing import Any

import numpy as np
from scipy.sparse import eye_array
from scipy.sparse.linalg import splu
from scipy.special import softmax

from fogwalk.analysis.markov_chain import REWARD, Situations
from fogwalk.arrays import Floats

MOST_SITUATIONS = 1500
_MOST_STARTS = 12
_MOST_CLIMBS = 120
_WORK = 4e11  # cubed situations, summed over all solves; a few seconds


def best_memoryless_policy(situations: Situations, discount: float) -> Floats:
    """Probabilities by observation and action, for a discount below 1. The search is seeded."""
    shape = (situations.sees.shape[1], situations.rows.shape[1])
    starts = int(np.clip(_WORK / (_MOST_CLIMBS * 20 * len(situations.start) ** 3), 1, _MOST_STARTS))
    rng = np.random.default_rng(0)
    logits = [np.zeros(shape), *(rng.normal(size=shape) for _ in range(starts - 1))]
    summits = [_climb(situations, discount, start) for start in logits]
    return max(summits, key=lambda summit: summit[0])[1]


def _climb(situations: Situations, discount: float, logits: Floats) -> tuple[float, Floats]:
    """Natural policy gradient, with a stride that grows while it helps and shrinks when not."""
    value, advantage = _value_and_advantage(situations, discount, softmax(logits, axis=1))
    stride = 1 / max(np.abs(advantage).max(), 1e-300)
    for _ in range(_MOST_CLIMBS):
        # The floor lets an action that was dropped early come back.
        tried = logits + stride * advantage
        tried = np.maximum(tried - tried.max(axis=1, keepdims=True), -20)
        new_value, new_advantage = _value_and_advantage(
            situations, discount, softmax(tried, axis=1)
        )
        if new_value < value:
            stride /= 3
            continue
        gain = new_value - value
        logits, value, advantage, stride = tried, new_value, new_advantage, stride * 1.5
        if gain <= 1e-10 * abs(value):
            break
    return value, softmax(logits, axis=1)


def _value_and_advantage(
    situations: Situations, discount: float, policy: Floats
) -> tuple[float, Floats]:
    """A policy's return, and how much better each action is where each observation is seen."""
    chain = situations.chain(situations.sees @ policy)
    # Untyped, because the stubs leave out the `trans` argument of `solve`.
    factors: Any = splu((eye_array(len(chain.start)) - discount * chain.moves).tocsc())
    values = factors.solve(chain.yields[:, REWARD])
    visits = np.maximum(factors.solve(chain.start, trans="T"), 0)
    by_row = situations.yields[:, REWARD] + discount * (situations.leads_to @ values)
    seen_in = situations.sees.T
    worth = seen_in @ (visits[:, None] * by_row[situations.rows])
    worth /= np.maximum(seen_in @ visits, 1e-300)[:, None]
    return float(chain.start @ values), worth - (policy * worth).sum(axis=1, keepdims=True)
