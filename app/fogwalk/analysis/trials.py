"""Scoring a policy by playing it, as papers usually do."""

import numpy as np
from numpy.typing import ArrayLike

from fogwalk.analysis.evaluation import check_horizon, checked_policy
from fogwalk.analysis.score import Score, score_of
from fogwalk.arrays import Floats, Ints
from fogwalk.world import World


class _Rows:
    """Many distributions laid end to end, to draw from all at once."""

    def __init__(self, first: ArrayLike, probability: Floats) -> None:
        self.first = np.asarray(first)
        self.edges = np.concatenate([[0], np.cumsum(probability)])

    def draw(self, rows: Ints, rng: np.random.Generator) -> Ints:
        point = self.edges[self.first[rows]] + rng.random(len(rows))
        entry = self.edges.searchsorted(point, side="right") - 1
        return np.asarray(np.minimum(entry, self.first[rows + 1] - 1))


def sample_trials(
    world: World, policy: ArrayLike | None, trials: int, horizon: int, rng: np.random.Generator
) -> Score:
    """The means of `trials` episodes, each cut after `horizon` steps."""
    check_horizon(horizon)
    model, outcomes = world.model, world.model.outcomes
    table = checked_policy(model, policy)
    choose = _Rows(np.arange(0, table.size + 1, model.actions), table.ravel())
    sense = _Rows(model.sensor.first, model.sensor.probability)
    move = _Rows(outcomes.first, outcomes.probability)

    state: Ints = rng.choice(model.states, trials, p=model.start)
    sensor_row = model.start_sensor_row[state]
    totals = np.zeros(4)
    for step in range(horizon):
        observation = model.sensor.observation[sense.draw(sensor_row, rng)]
        action = choose.draw(observation, rng) % model.actions
        outcome = move.draw(state * model.actions + action, rng)
        reward, goals = outcomes.reward[outcome].sum(), outcomes.reaches_goal[outcome].sum()
        totals += (model.discount**step * reward, reward, goals, len(outcome))
        outcome = outcome[~outcomes.ends[outcome]]
        if not len(outcome):
            break
        state, sensor_row = outcomes.next_state[outcome], outcomes.sensor_row[outcome]
    return score_of(*(totals / trials))
