"""A model as the solver sees it: only the episodes that go on, with the discount folded in."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from fogwalk.arrays import Floats, Ints
from fogwalk.world.core.model import Model, Sensor
from fogwalk.world.core.sparse import entries_of, firsts, owners

NEGLIGIBLE = 1e-100  # a chance; products of two of them must not round to 0
FORBIDDEN = -1e100  # the reward of the root's spare actions


@dataclass(frozen=True, eq=False)
class Process:
    """The moves of (state, action) are `first[row]:first[row + 1]`, row = state·actions + action.

    A move's `weight` is its probability times the discount, and moves that end the episode are
    left out. So the search needs no discount: a value is a reward plus a weighted sum of values.
    """

    reward: Floats  # [state, action]
    first: Ints
    weight: Floats
    next_state: Ints
    sensor_row: Ints
    paid: Floats  # by move, a number that is the same where the rewards are drawn alike
    origin: Ints  # by state, the model's state that it stands for
    sensor: Sensor

    @classmethod
    def of(cls, model: Model, discount: float) -> "Process":
        each = model.outcomes
        weight = discount * each.probability
        goes_on = ~each.ends & (weight > NEGLIGIBLE)
        reward = np.add.reduceat(each.probability * each.reward, each.first[:-1])
        paid = each.reward if each.reward_sd is None else _kinds(each.reward, each.reward_sd)
        return cls(
            reward.reshape(-1, model.actions),
            firsts(goes_on.view(np.int8))[each.first],
            weight[goes_on],
            each.next_state[goes_on],
            each.sensor_row[goes_on],
            paid[goes_on],
            np.arange(model.states),
            model.sensor,
        )

    @property
    def states(self) -> int:
        return len(self.reward)

    @property
    def actions(self) -> int:
        return int(self.reward.shape[1])

    @cached_property
    def going_on(self) -> Floats:
        """[state, action]: the sum of the moves' weights."""
        total = np.bincount(owners(self.first), self.weight, self.reward.size)
        return total.astype(float, copy=False).reshape(self.reward.shape)

    @property
    def fading(self) -> float:
        """The most that the next step can be worth. It is 1 if it is that within rounding."""
        most = float(self.going_on.max())
        return most if most < 1 - 1e-12 else 1.0

    def matrix(self) -> csr_array:
        """Row → next state."""
        return csr_array(
            (self.weight, self.next_state, self.first), (self.reward.size, self.states)
        )

    def graph(self) -> csr_array:
        """State → next state."""
        links = self.weight, self.next_state, self.first[:: self.actions]
        return csr_array(links, (self.states, self.states), copy=True)

    def copies_of(self, states: Ints) -> "Process":
        """These states in this order. Their moves still lead to the old numbers."""
        _, moves = entries_of(self.first[:: self.actions], states)
        return Process(
            self.reward[states],
            firsts(np.diff(self.first).reshape(self.reward.shape)[states].ravel()),
            self.weight[moves],
            self.next_state[moves],
            self.sensor_row[moves],
            self.paid[moves],
            self.origin[states],
            self.sensor,
        )

    def only(self, states: Ints) -> "Process":
        """These states, numbered afresh. No move may lead out of them."""
        number = np.zeros(self.states, np.int32)
        number[states] = np.arange(len(states))
        kept = self.copies_of(states)
        return replace(kept, next_state=number[kept.next_state])

    def unrolled(self, horizon: int) -> "Process":
        """With the step as part of the state, so that episodes end after `horizon` steps."""
        tiled = self.copies_of(np.tile(np.arange(self.states), horizon))
        moves = len(self.weight) * (horizon - 1)
        step = owners(np.arange(horizon) * len(self.weight))
        return Process(
            tiled.reward,
            np.minimum(tiled.first, moves),
            tiled.weight[:moves],
            tiled.next_state[:moves] + (step + 1) * self.states,
            tiled.sensor_row[:moves],
            tiled.paid[:moves],
            tiled.origin,
            self.sensor,
        )

    def rooted(self, model: Model) -> "Process":
        """With a last state, the root, whose first action draws the start and its observation.

        It leads to copies of the starts, or a wide start would put all states in one class.
        """
        starts = np.flatnonzero(model.start > NEGLIGIBLE)
        rest = self.copies_of(np.append(np.arange(self.states), starts))
        return Process(
            np.vstack([rest.reward, np.where(np.arange(self.actions), FORBIDDEN, 0)]),
            np.append(rest.first, np.full(self.actions, rest.first[-1] + len(starts))),
            np.append(rest.weight, model.start[starts]),
            np.append(rest.next_state, self.states + np.arange(len(starts))),
            np.append(rest.sensor_row, model.start_sensor_row[starts]),
            np.append(rest.paid, np.zeros(len(starts))),
            np.append(rest.origin, -1),
            self.sensor,
        )


def _kinds(means: Floats, sds: Floats) -> Floats:
    return np.unique(means + 1j * sds, return_inverse=True)[1].astype(np.float64)
