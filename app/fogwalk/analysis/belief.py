"""Where an ideal observer would believe the agent is."""

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.world import World
from fogwalk.world.sparse import entries_of

Belief = tuple[Ints, Floats]  # the states that are possible, ascending, and their probabilities


class BeliefFilter:
    """Bayes's rule over an episode's actions and observations.

    It keeps its last answer, so following an episode costs only the new steps, and those only
    in proportion to the states still possible.
    """

    def __init__(self, world: World) -> None:
        self._model = world.model
        self._seen_from = world.model.sensor_matrix().tocsc()
        self._seen_from.sum_duplicates()
        self._history: Ints = np.zeros(0, dtype=np.int64)
        self._belief: Belief = (self._history, np.zeros(0))

    def after(self, first_observation: int, actions: Ints, observations: Ints) -> Belief:
        """The belief after an unfinished episode, as `Run.episode_so_far` gives it."""
        history = np.append(first_observation, np.column_stack([actions, observations]))
        history = history.astype(np.int64)
        known = len(self._history)
        if known and np.array_equal(history[:known], self._history):
            belief = self._follow(self._belief, history[known:])
        else:
            belief = self._replay(self._model.start, history)
        if not len(belief[0]):
            # No start explains what was seen, so the agent was put somewhere by hand.
            belief = self._replay((~self._model.terminal).astype(np.float64), history)
        self._history, self._belief = history, belief
        return belief

    def _replay(self, prior: Floats, history: Ints) -> Belief:
        states = np.flatnonzero(prior)
        rows = self._model.start_sensor_row[states]
        return self._follow(self._weigh(states, prior[states], rows, history[0]), history[1:])

    def _follow(self, belief: Belief, history: Ints) -> Belief:
        outcomes = self._model.outcomes
        for action, observation in history.reshape(-1, 2).tolist():
            states, probabilities = belief
            origin, each = entries_of(outcomes.first, states * self._model.actions + action)
            weights = probabilities[origin] * outcomes.probability[each]
            weights[outcomes.ends[each]] = 0
            belief = self._weigh(
                outcomes.next_state[each], weights, outcomes.sensor_row[each], observation
            )
        return belief

    def _weigh(self, states: Ints, weights: Floats, sensor_rows: Ints, observation: int) -> Belief:
        column = slice(*self._seen_from.indptr[observation : observation + 2])
        shown_by, chance = self._seen_from.indices[column], self._seen_from.data[column]
        if not len(shown_by):
            return states[:0], weights[:0]
        at = np.minimum(shown_by.searchsorted(sensor_rows), len(shown_by) - 1)
        weights = weights * chance[at] * (shown_by[at] == sensor_rows)
        possible, which = np.unique(states[weights > 0], return_inverse=True)
        summed = np.bincount(which, weights[weights > 0])
        return possible.astype(np.int64), summed / summed.sum()
