"""The histories that can occur in a world, which are the rows of an agent with `memory`.

A *history* is the present observation, after at most `memory` earlier observations and the action
taken on each. Its *context* is all of it but the present observation. Rows are numbered by length,
and then by their parts from the oldest on. Saves rely on that order.

Any action may be taken and any episode may start anywhere, since a user can steer the agent and
move it.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from fogwalk.analysis.history_limits import Limits
from fogwalk.analysis.history_names import HistoryNames
from fogwalk.analysis.history_supports import Level, Supports
from fogwalk.arrays import Bools, Ints
from fogwalk.world import World
from fogwalk.world.core.model import Model
from fogwalk.world.core.sparse import entries_of


@dataclass(frozen=True, eq=False)
class Tree:
    """Histories in order. Context 0 is empty; history h and action a make 1 + h·actions + a."""

    observations: int
    actions: int
    keys: Ints  # by history: context·observations + observation, which ascends
    depths: Ints  # where the histories with 0, 1, 2, … actions begin, and then their number
    supports: Ints  # by context, the number of the set of situations that it may lead to

    def find(self, context: Ints, observation: Ints) -> Ints:
        """The histories with these parts, or -1. No history has a part that is -1."""
        keys = context * self.observations + observation
        found = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where((self.keys[found] == keys) & (observation >= 0), found, -1)

    def context_after(self, history: Ints, action: Ints) -> Ints:
        return np.where((history >= 0) & (action >= 0), 1 + history * self.actions + action, -1)

    def counterparts(
        self, other: "Tree", dropped: int = 0, numbers: tuple[Ints, Ints] | None = None
    ) -> Ints:
        """Each history of `other`, less its `dropped` oldest steps, as one of this tree or -1.

        `numbers` gives this tree's number for each of the other's observations, and actions.
        """
        observations, actions = numbers or map(np.arange, (self.observations, self.actions))
        found = np.full(len(other.keys), -1)
        for depth in range(dropped, len(other.depths) - 1):
            level = slice(*other.depths[depth : depth + 2])
            context, observation = np.divmod(other.keys[level], other.observations)
            parent, action = np.divmod(context - 1, other.actions)
            after = self.context_after(found[parent], actions[action]) * (depth > dropped)
            found[level] = self.find(after, observations[observation])
        return found


class Histories:
    """`tree` also holds the beginnings of histories, which need not be rows themselves."""

    def __init__(self, world: World, memory: int) -> None:
        self.memory, model = memory, world.model
        self.supports = supports = Supports(model, Limits(world.name, memory, model.actions))
        anywhere, at_start = supports.levels(memory)
        self.tree = tree = _grow(model, anywhere)
        full = tree.depths[memory]
        is_row: Bools = np.arange(len(tree.keys)) >= full
        is_row[tree.counterparts(_grow(model, at_start))] = True
        self.rows: Ints = np.flatnonzero(is_row)  # by row, its history in the tree
        self.row: Ints = np.full(len(is_row) + 1, -1)  # the reverse, in which -1 also gives -1
        self.row[self.rows] = np.arange(len(self.rows))
        # By history, what is still remembered of it after the next action.
        self.stem: Ints = np.concatenate([np.arange(full), tree.counterparts(tree, 1)[full:]])
        self.observation: Ints = tree.keys[self.rows] % model.observations  # by row
        # The rows with context c are `first[c]:first[c + 1]`, by ascending observation.
        contexts = np.arange(len(tree.supports) + 1)
        self.first: Ints = tree.keys[self.rows].searchsorted(contexts * model.observations)
        self.names = HistoryNames(self, model.observation_names, model.action_names)
        self._asked: tuple[int, Ints] = -1, self.rows  # the window asks again for every frame

    def parts(self, row: int) -> list[int]:
        """Observation, action, observation, …, the oldest first."""
        tree, history, parts = self.tree, int(self.rows[row]), []
        while True:
            context, observation = divmod(int(tree.keys[history]), tree.observations)
            parts.append(observation)
            if not context:
                return parts[::-1]
            history, action = divmod(context - 1, tree.actions)
            parts.append(action)

    def row_of(self, parts: list[int]) -> int | None:
        """None if that history cannot occur."""
        tree, numbers = self.tree, np.array(parts)
        history = tree.find(np.array(0), numbers[0])
        for action, observation in numbers[1:].reshape(-1, 2):
            history = tree.find(tree.context_after(history, action), observation)
        return None if (row := int(self.row[history])) < 0 else row

    def renumbered(self, other: "Histories", observations: Ints, actions: Ints) -> Ints:
        """By row of `other`, the same history here or -1, given the same for its parts."""
        found = self.tree.counterparts(other.tree, numbers=(observations, actions))
        return self.row[found[other.rows]]

    def rows_in(self, state: int) -> Ints:
        """The rows that the agent can have while it is in this state."""
        if state != self._asked[0]:
            supports = self.supports
            here = supports.state == state
            shown = csr_array(supports.sets[:, here] @ supports.sees[here])
            context, entry = entries_of(shown.indptr, self.tree.supports)
            keys = context.astype(np.int64), shown.indices[entry]
            rows = np.sort(self.row[self.tree.find(*keys)])
            self._asked = state, rows[rows >= 0]
        return self._asked[1]

    def states_with(self, row: int) -> Ints:
        """The states in which the agent can have this row. Endings are left out."""
        supports, tree = self.supports, self.tree
        context, observation = divmod(tree.keys[self.rows[row]], tree.observations)
        situations = supports.sets[[tree.supports[context]]].indices
        shows = supports.sees[situations][:, [observation]].nonzero()[0]
        return np.setdiff1d(supports.state[situations[shows]], [supports.ended])


_known: WeakKeyDictionary[Model, dict[int, Histories]] = WeakKeyDictionary()


def histories_of(world: World, memory: int) -> Histories:
    known = _known.setdefault(world.model, {})
    if memory not in known:
        known[memory] = Histories(world, memory)
    return known[memory]


def _grow(model: Model, levels: list[Level]) -> Tree:
    keys, depths, contexts = [], [0], 0
    support: Ints = np.zeros(1, np.int64)  # of each context of this depth, among its level's
    supports = []
    for level in levels:
        supports.append(level.offset + support)
        context, branch = entries_of(level.first, support)
        context = contexts + context.astype(np.int64)
        keys.append(context * model.observations + level.observation[branch])
        depths.append(depths[-1] + len(branch))
        contexts += len(support)
        if level is not levels[-1]:
            support = level.onward[branch].ravel()
    joined = np.concatenate(keys), np.array(depths), np.concatenate(supports)
    return Tree(model.observations, model.actions, *joined)
