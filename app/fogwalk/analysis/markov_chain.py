"""The Markov chain that a memoryless policy makes of a world.

What the agent observes can depend on how it got to a state, so the chain's nodes are not states
but *situations*: a state together with the sensor row that the observation is drawn from.
"""

import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from fogwalk.analysis.cancellation import cancelled
from fogwalk.arrays import Bools, Floats, Ints
from fogwalk.world.core.model import Model
from fogwalk.world.core.sparse import distinct, firsts, owners

REWARD, GOAL, ENDS = range(3)  # the columns of `yields`


@dataclass(frozen=True)
class Chain:
    start: Floats
    moves: csr_array  # node → node; a row falls short of 1 by the chance that the episode ends
    yields: Floats  # [node, REWARD | GOAL | ENDS], expected of the next step

    def reachable(self, within: float = math.inf) -> "Chain":
        """Only the nodes that an episode can be at after this many moves or fewer."""
        steps = steps_from(self.moves, self.start > 0)
        kept = np.isfinite(steps) & (steps <= within)
        if kept.all():
            return self
        return Chain(self.start[kept], among(self.moves, kept), self.yields[kept])


def steps_from(moves: csr_array, sources: Bools) -> Floats:
    """The fewest moves from any source to each node; infinite where there is no way."""
    return dijkstra(moves > 0, indices=np.flatnonzero(sources), unweighted=True, min_only=True)


def among(moves: csr_array, nodes: Bools) -> csr_array:
    return moves if nodes.all() else moves[nodes][:, nodes]


@dataclass(frozen=True)
class Situations:
    """A model laid out so that a policy's chain is two sparse products away."""

    state: Ints
    start: Floats
    sees: csr_array  # situation → observation
    rows: Ints  # [situation, action] → the model's row for that state and action
    leads_to: csr_array  # row → situation, where the episode goes on
    yields: Floats  # [row, REWARD | GOAL | ENDS]

    def chain(self, choices: Floats) -> Chain:
        """`choices` gives probabilities by situation and action."""
        count, actions = self.rows.shape
        first = np.arange(0, count * actions + 1, actions, dtype=np.int32)
        choose = csr_array(
            (choices.ravel(), self.rows.ravel(), first), shape=(count, len(self.yields))
        )
        yields = np.column_stack([choose @ column for column in self.yields.T])
        if _may_cancel(rewards := self.yields[:, REWARD]):
            yields[:, REWARD] = cancelled(yields[:, REWARD], choose @ np.abs(rewards))
        return Chain(self.start, choose @ self.leads_to, yields)


_laid_out: WeakKeyDictionary[Model, Situations] = WeakKeyDictionary()


def situations_of(model: Model) -> Situations:
    if model not in _laid_out:
        _laid_out[model] = _lay_out(model)
    return _laid_out[model]


def _lay_out(model: Model) -> Situations:
    """Indices are kept to 32 bits, since a large map has millions of them."""
    outcomes, sensor = model.outcomes, model.sensor_matrix()
    sensor_rows, goes_on, starts = sensor.shape[0], ~outcomes.ends, np.flatnonzero(model.start)

    begins = starts * sensor_rows + model.start_sensor_row[starts]
    arrives = outcomes.next_state[goes_on] * np.int64(sensor_rows) + outcomes.sensor_row[goes_on]
    keys = distinct(np.append(distinct(arrives), begins))
    arrives = np.searchsorted(keys, arrives).astype(np.int32)
    state, sensor_row = np.divmod(keys, sensor_rows)

    start = np.zeros(len(keys))
    start[np.searchsorted(keys, begins)] = model.start[starts]
    first = firsts(goes_on.view(np.int8))[outcomes.first].astype(np.int32)
    leads_to = csr_array(
        (outcomes.probability[goes_on], arrives, first), shape=(len(first) - 1, len(keys))
    )
    leads_to.sum_duplicates()
    rows = (state[:, None] * model.actions + np.arange(model.actions)).astype(np.int32)
    return Situations(state, start, sensor[sensor_row], rows, leads_to, yields_of(model))


def yields_of(model: Model) -> Floats:
    """[row, REWARD | GOAL | ENDS]."""
    outcomes, row = model.outcomes, owners(model.outcomes.first)
    # By column, and written only where it is not 0: the system provides no pages for the rest.
    yields = np.zeros((len(outcomes.first) - 1, 3), order="F")
    for column, amount in enumerate((outcomes.reward, outcomes.reaches_goal, outcomes.ends)):
        expected = np.bincount(row, np.multiply(outcomes.probability, amount))
        np.copyto(yields[:, column], expected, where=expected != 0)
    if _may_cancel(outcomes.reward):
        sizes = np.bincount(row, outcomes.probability * np.abs(outcomes.reward))
        yields[:, REWARD] = cancelled(yields[:, REWARD], sizes)
    return yields


def _may_cancel(rewards: Floats) -> bool:
    return bool(rewards.min(initial=0) < 0 < rewards.max(initial=0))
