"""Allowing for a kind of episode so rare that no run has played it.

Fifty successes in fifty episodes have no spread, yet do not show that the rate is above 0.99.
"""

from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from fogwalk.analysis.metrics import CURVE_MEASURES, Measure, Policy, is_share
from fogwalk.arrays import Floats
from fogwalk.experiment.plan.model import Arm
from fogwalk.experiment.stats.intervals import mean_of
from fogwalk.experiment.stats.results import Results
from fogwalk.world import World


def unseen_shifts(
    results: Results, arms: list[Arm], measure: Measure, policy: Policy, tail: float
) -> Floats:
    """How far down and up such episodes could move the mean over these arms; 0 if it is exact."""
    shifts, influence, runs = np.zeros(2), 0.0, 0
    for arm in arms:
        if weight := _weight(results, arm, measure, policy):
            shifts += weight * _reach(results, arm, measure, policy)
        influence, runs = influence + weight, runs + int(results.measured[arm.index].sum())
    if not influence:
        return shifts
    # The highest chance at which that many equally weighted episodes might well all miss it.
    chance = 1 - tail ** (influence / runs**2)
    return np.asarray(chance * shifts / influence)


def _weight(results: Results, arm: Arm, measure: Measure, policy: Policy) -> float:
    """The sum over runs of how much one episode, or for a share one step, counts in a result."""
    finished = results.measured[arm.index]
    if measure in CURVE_MEASURES:
        episodes = results.sampled(arm, policy)
        return float(np.sum(1 / episodes[episodes > 0]))
    if (by_mark := results.weights(arm, measure, policy)) is not None:
        steps = by_mark[finished, -1]
        # If some runs never came to the place, the spread of the few that did cannot be trusted.
        tries = steps.sum() if steps.all() else np.count_nonzero(steps)
        return float(len(steps) ** 2 / tries) if tries else 0
    return float(finished.sum()) if measure in ("cumulative_reward", "regret") else 0


def _reach(results: Results, arm: Arm, measure: Measure, policy: Policy) -> Floats:
    """How far below and above the mean one such episode is taken to lie."""
    if measure == "cumulative_reward":
        return _reach(results, arm, "total_reward", "training")
    if measure == "regret":
        return _reach(results, arm, "value", "training")[::-1]
    mean = np.nan_to_num(mean_of(results.samples(arm, measure, policy)[:, -1]).mean)
    if is_share(measure):
        return np.array([mean, 1 - mean])
    if measure == "mean_steps":
        return np.array([mean - 1, min(mean, arm.task.horizon(policy) - mean)])
    # It loses all that the usual episode gains and meets the worst reward, or the reverse.
    worlds = map(arm.task.world_after, range(len(arm.task.changes) + 1))
    rewards = np.max([_largest_rewards(each, measure == "value") for each in worlds], axis=0)
    if measure == "reward_per_step":
        rewards = rewards / mean_of(results.final(arm, "mean_steps", policy)).mean
    return np.asarray(rewards + np.maximum([mean, -mean], 0))


@lru_cache(maxsize=256)
def _largest_rewards(world: World, discounted: bool) -> Floats:
    """The most that one step can cost and pay, when taken as early as possible."""
    model = world.model
    outcomes, onward = model.outcomes, ~model.outcomes.ends
    state = np.repeat(np.arange(model.states), np.diff(outcomes.first[:: model.actions]))
    moves = (np.ones(onward.sum()), (state[onward], outcomes.next_state[onward]))
    graph = csr_array(moves, shape=(model.states, model.states))
    soonest = dijkstra(graph, indices=np.flatnonzero(model.start), unweighted=True, min_only=True)
    worth = np.isfinite(soonest) * (model.discount if discounted else 1.0) ** soonest
    rewards = outcomes.reward * worth[state]
    return np.array([-rewards.min(initial=0), rewards.max(initial=0)])
