"""The Markov chain that a policy by history makes of a world.

A node is a context together with a situation that it may lead to: the time just before the agent
observes.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from fogwalk.analysis.histories import Histories
from fogwalk.analysis.markov_chain import Chain, situations_of
from fogwalk.arrays import Floats, Ints
from fogwalk.world.core.model import Model
from fogwalk.world.core.sparse import distinct, entries_of, firsts


@dataclass(frozen=True)
class HistoryChain:
    """Laid out so that a policy's chain is a few sparse products away.

    A *sighting* is a node with an observation. A *choice* is a state with the next context, which
    ends in the action.
    """

    start: Floats  # by node
    first: Ints  # by node, its first sighting
    chance: Floats  # by sighting
    row: Ints  # by sighting
    choice: Ints  # [sighting, action]
    leads_to: csr_array  # choice → node, where the episode goes on
    yields: Floats  # by choice

    def chain(self, policy: Floats) -> Chain:
        weights = self.chance[:, None] * policy[self.row]
        parts = weights.ravel(), self.choice.ravel(), self.first * policy.shape[1]
        choose = csr_array(parts, shape=(len(self.start), len(self.yields)))
        return Chain(self.start, choose @ self.leads_to, np.asarray(choose @ self.yields))


_laid_out: WeakKeyDictionary[Histories, HistoryChain] = WeakKeyDictionary()


def history_chain(model: Model, histories: Histories) -> HistoryChain:
    if histories not in _laid_out:
        _laid_out[histories] = _lay_out(model, histories)
    return _laid_out[histories]


def move_count(model: Model, histories: Histories) -> float:
    """The most that a chain can have, found without laying it out."""
    supports = histories.supports
    outcomes = np.append(np.diff(model.outcomes.first[:: model.actions]), 0.0)
    by_situation = np.diff(supports.sees.indptr) * outcomes[supports.state]
    return float((supports.sets @ by_situation)[histories.support].sum())


def _lay_out(model: Model, histories: Histories) -> HistoryChain:
    supports, tree, outcomes = histories.supports, histories.tree, model.outcomes
    situations, sees = len(supports.state), supports.sees
    context, member = entries_of(supports.sets.indptr, histories.support)
    situation = supports.sets.indices[member]
    goes_on = supports.state[situation] != supports.ended
    nodes = distinct(context[goes_on].astype(np.int64) * situations + situation[goes_on])
    context, situation = np.divmod(nodes, situations)
    start = np.zeros(len(nodes))
    start[nodes.searchsorted(supports.starts)] = model.start[supports.state[supports.starts]]

    node, entry = entries_of(sees.indptr, situation)
    history = tree.find(context[node], sees.indices[entry])
    # A history that is no row belongs to a node that no episode reaches.
    row = histories.row[history]
    after = tree.context_after(histories.stem[history, None], np.arange(model.actions))
    pairs = after * model.states + supports.state[situation[node], None]
    choices, choice = np.unique(pairs, return_inverse=True)

    context, state = np.divmod(choices, model.states)
    model_row = state * model.actions + (context - 1) % model.actions
    which, outcome = entries_of(outcomes.first, model_row)
    which, outcome = which[~outcomes.ends[outcome]], outcome[~outcomes.ends[outcome]]
    target = nodes.searchsorted(context[which] * situations + supports.after[outcome])
    shape = len(choices), len(nodes)
    return HistoryChain(
        start,
        firsts(np.diff(sees.indptr)[situation]),
        sees.data[entry],
        row,
        choice.reshape(pairs.shape),
        csr_array((outcomes.probability[outcome], (which, target)), shape=shape),
        situations_of(model).yields[model_row],
    )
