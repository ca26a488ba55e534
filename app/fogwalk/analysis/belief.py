"""Where an ideal observer would believe the agent is."""

from collections.abc import Callable

import numpy as np

from fogwalk.arrays import Bools, Floats, Ints
from fogwalk.world import World
from fogwalk.world.core.episode import Episode
from fogwalk.world.core.model import Model, Outcomes
from fogwalk.world.core.sparse import entries_of

Belief = tuple[Ints, Floats]  # the states that are possible, ascending, and their probabilities
_KEPT_EVERY = 128  # steps, so that going back does not start the episode again


class BeliefFilter:
    """Bayes's rule over an episode's actions, observations, rewards and symbols in view.

    The observer knows the world, this run's noise symbols included, and that the episode has not
    ended. It knows when the agent was put down by hand, but not where.

    It keeps earlier answers, so following an episode costs only the new steps, and those only in
    proportion to the states still possible.
    """

    def __init__(self, world: World) -> None:
        self._model = world.model
        self._symbols = None if world.views else world.symbols  # else the observation has them
        self._seen_from = world.model.sensor_matrix().tocsc()
        self._seen_from.sum_duplicates()
        self._sightings: tuple[Ints, Ints] | None = None
        self._noticed: Callable[[int], Ints] | None = None
        self._setting: tuple[bool, bytes] | None = None
        self._first_glance = 0
        self._history: Floats = np.zeros((0, 4))
        self._kept: dict[int, Belief] = {}  # by step
        self.needs_whole_episode = not _shows_its_state(world)

    def after(self, episode: Episode) -> Belief | None:
        """None if the belief depends on steps that `episode` lacks."""
        if not self.needs_whole_episode:
            return episode.observations[-1:], np.ones(1)
        if not episode.is_whole:
            return None
        step = self._resume(episode)
        belief = self._kept.pop(step) if step % _KEPT_EVERY else self._kept[step]
        for action, reward, observation, _ in self._history[step + 1 :].tolist():
            step += 1
            belief = self._follow(belief, int(action), reward, int(observation), step)
            if step % _KEPT_EVERY == 0:
                self._kept[step] = belief
        self._kept[step] = belief
        return belief

    def _resume(self, episode: Episode) -> int:
        """Take up an episode. Returns the latest of its steps whose belief is known."""
        moves = np.append(0, episode.actions), np.append(0, episode.rewards)
        history = np.column_stack([*moves, episode.observations, episode.states])
        setting = episode.began_by_hand, episode.noise_cells.tobytes()
        if setting != self._setting:
            self._setting, self._kept = setting, {}
            if self._symbols:
                self._sightings = self._symbols.sightings(episode.noise_cells)
        if episode.first_glance != self._first_glance:
            self._first_glance, self._kept = episode.first_glance, {}
        self._noticed = episode.noticed
        shared = min(len(history), len(self._history))
        differs = (history[:shared] != self._history[:shared]).any(axis=1)
        shared = int(differs.argmax()) if differs.any() else shared
        self._history = history
        self._kept = {step: belief for step, belief in self._kept.items() if step < shared}
        if not self._kept:
            model = self._model
            prior = (~model.terminal).astype(np.float64) if episode.began_by_hand else model.start
            states = np.flatnonzero(prior)
            rows = model.start_sensor_row[states]
            weights = self._sensed(states, prior[states], rows, int(episode.observations[0]), 0)
            self._kept[0] = _summed(states, weights)
        return max(self._kept)

    def _follow(
        self, belief: Belief, action: int, reward: float, observation: int, step: int
    ) -> Belief:
        outcomes, (states, probabilities) = self._model.outcomes, belief
        origin, each = entries_of(outcomes.first, states * self._model.actions + action)
        weights = probabilities[origin] * outcomes.probability[each]
        weights[outcomes.ends[each]] = 0
        after = outcomes.next_state[each]
        weights = self._sensed(after, weights, outcomes.sensor_row[each], observation, step)
        return _summed(after, weights * _chance_of_reward(outcomes, each, reward, weights > 0))

    def _sensed(
        self, states: Ints, weights: Floats, sensor_rows: Ints, observation: int, step: int
    ) -> Floats:
        column = slice(*self._seen_from.indptr[observation : observation + 2])
        shown_by, chance = self._seen_from.indices[column], self._seen_from.data[column]
        at = np.minimum(shown_by.searchsorted(sensor_rows), len(shown_by) - 1)
        observed: Floats = weights * chance[at] * (shown_by[at] == sensor_rows)
        return observed * self._chance_of_sighting(states, step)

    def _chance_of_sighting(self, states: Ints, step: int) -> Floats | float:
        """In proportion, the chance that from each state it notices just the instances it did."""
        if not (self._symbols and self._sightings):
            return 1.0
        (first, instances), truly = self._sightings, int(self._history[step, 3])
        noticed = self._noticed(step) if self._noticed else instances[slice(*first[truly:][:2])]
        which, entry = entries_of(first, states)
        found = np.bincount(which[np.isin(instances[entry], noticed)], minlength=len(states))
        missed = first[states + 1] - first[states] - found
        return np.where(found == len(noticed), float(self._symbols.miss) ** missed, 0.0)


def _summed(states: Ints, weights: Floats) -> Belief:
    fits = weights > 0
    possible, which = np.unique(states[fits], return_inverse=True)
    summed = np.bincount(which, weights[fits])
    return possible.astype(np.int64), summed / summed.sum()


def _chance_of_reward(outcomes: Outcomes, each: Ints, reward: float, possible: Bools) -> Floats:
    """In proportion. A draw never hits a fixed reward exactly, so one that fits rules draws out."""
    off = reward - outcomes.reward[each]
    sd = np.zeros(len(each)) if outcomes.reward_sd is None else outcomes.reward_sd[each]
    is_exact, is_drawn = possible & (sd == 0) & (off == 0), possible & (sd > 0)
    if is_exact.any() or not is_drawn.any():
        return np.where(is_exact, 1.0, 0.0)
    logs = np.full(len(each), -np.inf)
    logs[is_drawn] = -((off[is_drawn] / sd[is_drawn]) ** 2) / 2 - np.log(sd[is_drawn])
    chances: Floats = np.exp(logs - logs.max())
    return chances


def bayes_terms(
    model: Model, belief: Floats, action: int, observation: int
) -> tuple[Floats, Floats]:
    """By state, the chance that the episode goes on there, and that it does with `observation`."""
    outcomes, sensor, states = model.outcomes, model.sensor, np.flatnonzero(belief)
    origin, each = entries_of(outcomes.first, states * model.actions + action)
    weights = belief[states[origin]] * outcomes.probability[each] * ~outcomes.ends[each]
    outcome, entry = entries_of(sensor.first, outcomes.sensor_row[each])
    fits = sensor.probability[entry] * (sensor.observation[entry] == observation)
    predicted, joint = (
        np.bincount(outcomes.next_state[each], amounts, model.states).astype(np.float64)
        for amounts in (weights, weights * np.bincount(outcome, fits, len(each)))
    )
    return predicted, joint


def _shows_its_state(world: World) -> bool:
    """Whether the observation is always the number of the state."""
    model, shown = world.model, world.model.sensor.observation
    return (
        len(shown) == len(model.sensor.first) - 1
        and np.array_equal(shown[model.start_sensor_row], np.arange(model.states))
        and np.array_equal(shown[model.outcomes.sensor_row], model.outcomes.next_state)
    )
