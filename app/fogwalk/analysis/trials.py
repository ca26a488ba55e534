"""Scoring a policy by playing it, as papers usually do."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from fogwalk.analysis.evaluation import check_horizon, checked_policy
from fogwalk.analysis.score import Score, score_of
from fogwalk.arrays import Bools, Floats, Ints
from fogwalk.world import World


def sample_trials(
    world: World, policy: ArrayLike | None, trials: int, horizon: int, rng: np.random.Generator
) -> Score:
    """The means of `trials` episodes, each cut after `horizon` steps."""
    check_horizon(horizon)
    model, outcomes = world.model, world.model.outcomes
    starts = rng.choice(model.states, trials, p=model.start)
    totals = _compiled_play()(
        starts,
        model.start_sensor_row[starts],
        # The observation only serves to pick the action, so one draw does for both.
        model.sensor_matrix() @ checked_policy(model, policy),
        (outcomes.first, outcomes.probability, outcomes.next_state, outcomes.sensor_row),
        (outcomes.reward, outcomes.reaches_goal, outcomes.ends),
        float(model.discount),
        int(horizon),
        rng,
    )
    return score_of(*(total / trials for total in totals))


@cache
def _compiled_play() -> Callable[..., tuple[float, float, int, int]]:
    import numba

    compiled: Callable[..., tuple[float, float, int, int]] = numba.njit(_play, nogil=True)
    return compiled


def _play(
    starts: Ints,
    first_sensor_rows: Ints,
    choices: Floats,
    moves: tuple[Ints, Floats, Ints, Ints],
    yields: tuple[Floats, Bools, Bools],
    discount: float,
    horizon: int,
    rng: np.random.Generator,
) -> tuple[float, float, int, int]:
    """The sums of the discounted return, the reward, the goals and the steps."""
    first, probability, next_state, next_sensor_row = moves
    reward, reaches_goal, ends = yields
    chances, actions = choices.ravel(), choices.shape[1]

    def draw(among: Floats, begin: int, end: int) -> int:
        left = rng.random()
        for entry in range(begin, end - 1):
            left -= among[entry]
            if left < 0:
                return entry
        return end - 1

    value, total, goals, steps = 0.0, 0.0, 0, 0
    for trial in range(len(starts)):
        state, sensor_row, worth = starts[trial], first_sensor_rows[trial], 1.0
        for _ in range(horizon):
            begin = sensor_row * actions
            row = state * actions + draw(chances, begin, begin + actions) - begin
            outcome = draw(probability, first[row], first[row + 1])
            value += worth * reward[outcome]
            total += reward[outcome]
            goals += reaches_goal[outcome]
            steps += 1
            if ends[outcome]:
                break
            state, sensor_row = next_state[outcome], next_sensor_row[outcome]
            worth *= discount
    return value, total, goals, steps
