"""The sparse tabular model that every kind of world becomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fogwalk.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Everything that can follow an action.

    Those of (state, action) are `first[row]:first[row + 1]`, with row = state·actions + action.
    No row is empty, each sums to 1, and every probability is above 0. Two outcomes of a row may
    share a next state.
    """

    first: Ints
    probability: Floats
    next_state: Ints
    reward: Floats
    ends: Bools
    reaches_goal: Bools  # implies `ends`
    sensor_row: Ints  # the row of `Sensor` that the next observation is drawn from
    kind: Ints  # index into `kind_names`
    kind_names: tuple[str, ...]  # "as meant" first; then "slipped left", "blocked" and the like
    reward_sd: Floats | None = None  # where above 0, the reward is normal, with the mean `reward`


@dataclass(frozen=True, eq=False)
class Sensor:
    """Distributions over observations; row r is `first[r]:first[r + 1]` and sums to 1."""

    first: Ints
    observation: Ints
    probability: Floats


@dataclass(frozen=True, eq=False)
class Model:
    """A partially observable Markov decision process with episodes.

    Names are unique, and on a grid they survive edits elsewhere on the map ("12,7").
    """

    state_names: Sequence[str]
    action_names: tuple[str, ...]
    action_marks: tuple[str, ...]  # for formulas: an arrow where there is one, else the name
    observation_names: Sequence[str]
    discount: float
    start: Floats  # by state
    start_sensor_row: Ints  # by state: the sensor row when an episode begins there
    terminal: Bools  # by state: never acted in; its rows stay put, pay 0 and end
    outcomes: Outcomes
    sensor: Sensor

    @property
    def states(self) -> int:
        return len(self.start)

    @property
    def actions(self) -> int:
        return len(self.action_names)

    @property
    def observations(self) -> int:
        return len(self.observation_names)

    @cached_property
    def own_observations(self) -> Ints | None:
        """By state, its observation. None unless each state that can be acted in always gives
        one, which no other such state gives."""
        first, outcomes, acts = self.sensor.first, self.outcomes, ~self.terminal
        sure = np.where(np.diff(first) == 1, self.sensor.observation[first[:-1]], -1)  # by row
        own: Ints = sure[self.start_sensor_row]
        if (own[acts] < 0).any() or np.bincount(own[acts], minlength=1).max() > 1:
            return None
        agrees = outcomes.ends | (sure[outcomes.sensor_row] == own[outcomes.next_state])
        return own if agrees.all() else None

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        """The least and the largest mean reward of any outcome."""
        return float(self.outcomes.reward.min()), float(self.outcomes.reward.max())

    def sensor_matrix(self) -> "csr_array":
        """Sensor row → observation."""
        from scipy.sparse import csr_array

        sensor = self.sensor
        shape = (len(sensor.first) - 1, self.observations)
        return csr_array((sensor.probability, sensor.observation, sensor.first), shape, copy=True)
