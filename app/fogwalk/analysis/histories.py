"""The histories that can occur in a world, which are the rows of an agent with `memory`.

A *history* is the present observation, after at most `memory` earlier observations and the action
taken on each. Its *context* is all of it but the present observation. Rows are numbered by length,
and then by their parts from the oldest on. Saves rely on that order. When the world changes, a
history keeps its row even if it can no longer occur, and new ones get the next rows.

Any action may be taken and any episode may start anywhere, since a user can steer the agent and
move it.
"""

from copy import copy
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
from fogwalk.world.core.sparse import distinct, entries_of


@dataclass(frozen=True, eq=False)
class Tree:
    """Histories in order. Context 0 is empty; history h and action a make 1 + h·actions + a."""

    observations: int
    actions: int
    keys: Ints  # by history: context·observations + observation, which ascends
    depths: Ints  # where the histories with 0, 1, 2, … actions begin, and then their number

    def find(self, context: Ints, observation: Ints) -> Ints:
        """The histories with these parts, or -1. No history has a part that is -1."""
        keys = context * self.observations + observation
        found = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where((self.keys[found] == keys) & (observation >= 0), found, -1)

    def context_after(self, history: Ints, action: Ints) -> Ints:
        return np.where((history >= 0) & (action >= 0), 1 + history * self.actions + action, -1)

    def history_with(self, parts: list[int]) -> int:
        """The one with this observation, action, observation, …, or -1."""
        numbers = np.array(parts)
        history = self.find(np.array(0), numbers[0])
        for action, observation in numbers[1:].reshape(-1, 2):
            history = self.find(self.context_after(history, action), observation)
        return int(history)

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

    def joined(self, other: "Tree") -> tuple["Tree", list[Ints]]:
        """The histories of both, which number their parts alike; and where each tree's went."""
        trees, observations = (self, other), max(self.observations, other.observations)
        places: list[Ints] = [np.full(len(tree.keys), -1) for tree in trees]
        keys, depths = [], [0]
        for depth in range(len(self.depths) - 1):
            levels, own = [slice(*tree.depths[depth : depth + 2]) for tree in trees], []
            for tree, level, place in zip(trees, levels, places, strict=True):
                context, observation = np.divmod(tree.keys[level], tree.observations)
                parent, action = np.divmod(context - 1, self.actions)
                after = self.context_after(place[parent], action) * (depth > 0)
                own.append(after * observations + observation)
            keys.append(distinct(np.concatenate(own)))
            for level, place, wanted in zip(levels, places, own, strict=True):
                place[level] = depths[-1] + keys[-1].searchsorted(wanted)
            depths.append(depths[-1] + len(keys[-1]))
        return Tree(observations, self.actions, np.concatenate(keys), np.array(depths)), places


class Histories:
    """`tree` holds those that can occur in the world, and `listed` all that have a row.

    Both also hold the beginnings of histories, which need not be rows themselves.
    """

    def __init__(self, world: World, memory: int) -> None:
        self.memory, model = memory, world.model
        self._limits = Limits(world.name, memory, model.actions)
        self.supports = supports = Supports(model, self._limits)
        anywhere, at_start = supports.levels(memory)
        # By context, the number of the set of situations that it may lead to.
        tree, self.support = _grow(model, anywhere)
        self.tree = tree
        full = tree.depths[memory]
        is_row: Bools = np.arange(len(tree.keys)) >= full
        is_row[tree.counterparts(_grow(model, at_start)[0])] = True
        self.possible: Ints = np.flatnonzero(is_row)  # those in `tree` that the agent can have
        # By history, what is still remembered of it after the next action.
        self.stem: Ints = np.concatenate([np.arange(full), tree.counterparts(tree, 1)[full:]])
        self._part_names = model.observation_names, model.action_names
        self._number(tree, self.possible, self.possible)

    def _number(self, listed: Tree, rows: Ints, possible: Ints) -> None:
        """`rows` and `possible` are histories in `listed`."""
        self.listed, self.rows = listed, rows
        # By history of each tree, its row or -1. In both, -1 also gives -1.
        self._listed_row: Ints = np.full(len(listed.keys) + 1, -1)
        self._listed_row[rows] = np.arange(len(rows))
        self.row: Ints = np.full(len(self.tree.keys) + 1, -1)
        self.row[self.possible] = self._listed_row[possible]
        self.names = HistoryNames(self, *self._part_names)
        self._asked: tuple[int, Ints] = -1, rows  # the window asks again for every frame

    def after(self, earlier: "Histories") -> "Histories":
        """With the rows of `earlier`, which numbers observations alike, and then its own."""
        listed, (theirs, own) = earlier.listed.joined(self.tree)
        kept, possible = theirs[earlier.rows], own[self.possible]
        rows = np.append(kept, possible[~np.isin(possible, kept)])
        self._limits.check_rows(len(rows), self.memory)
        histories = copy(self)
        histories._number(listed, rows, possible)
        return histories

    def parts(self, row: int) -> list[int]:
        """Observation, action, observation, …, the oldest first."""
        tree, history, parts = self.listed, int(self.rows[row]), []
        while True:
            context, observation = divmod(int(tree.keys[history]), tree.observations)
            parts.append(observation)
            if not context:
                return parts[::-1]
            history, action = divmod(context - 1, tree.actions)
            parts.append(action)

    def row_of(self, parts: list[int]) -> int | None:
        """None if that history has no row."""
        history = self.listed.history_with(parts)
        return None if (row := int(self._listed_row[history])) < 0 else row

    def renumbered(self, other: "Histories", observations: Ints, actions: Ints) -> Ints:
        """By row of `other`, the same history here or -1, given the same for its parts."""
        found = self.listed.counterparts(other.listed, numbers=(observations, actions))
        return self._listed_row[found[other.rows]]

    def rows_in(self, state: int) -> Ints:
        """The rows that the agent can have while it is in this state."""
        if state != self._asked[0]:
            supports = self.supports
            here = supports.state == state
            shown = csr_array(supports.sets[:, here] @ supports.sees[here])
            context, entry = entries_of(shown.indptr, self.support)
            keys = context.astype(np.int64), shown.indices[entry]
            rows = np.sort(self.row[self.tree.find(*keys)])
            self._asked = state, rows[rows >= 0]
        return self._asked[1]

    def states_with(self, row: int) -> Ints:
        """The states in which the agent can have this row. Endings are left out."""
        supports, tree = self.supports, self.tree
        if (history := tree.history_with(self.parts(row))) < 0 or self.row[history] < 0:
            return np.zeros(0, np.int64)
        context, observation = divmod(tree.keys[history], tree.observations)
        situations = supports.sets[[self.support[context]]].indices
        shows = supports.sees[situations][:, [observation]].nonzero()[0]
        return np.setdiff1d(supports.state[situations[shows]], [supports.ended])


_known: WeakKeyDictionary[Model, dict[int, Histories]] = WeakKeyDictionary()
_planned: WeakKeyDictionary[World, dict[int, Histories]] = WeakKeyDictionary()


def histories_of(world: World, memory: int) -> Histories:
    known = _known.setdefault(world.model, {})
    if memory not in known:
        known[memory] = Histories(world, memory)
    return known[memory]


def planned_histories(world: World, memory: int) -> Histories:
    """With rows for all that its `[[changes]]` will bring, so that no table will need to grow."""
    known = _planned.setdefault(world, {})
    if memory not in known:
        first = last = histories_of(world, memory)
        for _, later in world.changes:
            last = histories_of(later, memory).after(last)
        known[memory] = first.after(last) if len(last.rows) > len(first.rows) else first
    return known[memory]


def _grow(model: Model, levels: list[Level]) -> tuple[Tree, Ints]:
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
    tree = Tree(model.observations, model.actions, np.concatenate(keys), np.array(depths))
    return tree, np.concatenate(supports)
