"""Rewards that cancel add up to 0, and not to the 3e-18 that rounding leaves."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from fogwalk.analysis.metrics import Score
from fogwalk.arrays import Floats

if TYPE_CHECKING:
    from fogwalk.analysis.markov_chain import Chain

_RESIDUE = 1e-13  # of the sum of the terms' sizes


def cancelled(total: ArrayLike, size: ArrayLike) -> Floats:
    """`size` is the same sum with every term made positive. So a small true total is kept."""
    return np.where(np.abs(total) < _RESIDUE * np.nan_to_num(size, posinf=0), 0.0, total)


def cancelled_score(score: Score, sizes: Score) -> Score:
    totals = cancelled([score.value, score.total_reward], [sizes.value, sizes.total_reward])
    value, total = totals.tolist()
    rate = score.reward_per_step if total == score.total_reward or total else 0.0
    return replace(score, value=value, total_reward=total, reward_per_step=rate)


def scored(score_of: Callable[["Chain"], Score], chain: "Chain") -> Score:
    """The sizes take a second solution, so they are found only for a total that may be residue."""
    score, sizes = score_of(chain), np.abs(chain.yields)
    most = _RESIDUE * sizes.max(initial=0) * min(score.mean_steps, 1e6)
    if not any(0 < abs(total) < most for total in (score.value, score.total_reward)):
        return score
    return cancelled_score(score, score_of(replace(chain, yields=sizes)))
