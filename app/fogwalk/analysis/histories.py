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

from fogwalk.analysis.history_names import HistoryNames
from fogwalk.analysis.history_supports import Level, Supports, TooLarge
from fogwalk.arrays import Bools, Ints
from fogwalk.errors import FogwalkError
from fogwalk.world import World
from fogwalk.world.core.model import Model
from fogwalk.world.core.sparse import entries_of

MOST_ENTRIES = 8_000_000  # of a table by history and action


@dataclass(frozen=True, eq=False)
class Tree:
    """Histories in order. Context 0 is empty; history h and action a make 1 + h·actions + a."""

    observations: int
    actions: int
    keys: Ints  # by history: context·observations + observation, which ascends
    depths: Ints  # where the histories with 0, 1, 2, … actions begin, and then their number
    supports: Ints  # by context, the number of the set of situations that it may lead to

    def find(self, context: Ints, observation: Ints) -> Ints:
        """The histories with these parts. One that does not exist gives some other."""
        found = self.keys.searchsorted(context * self.observations + observation)
        return np.minimum(found, len(self.keys) - 1)

    def context_after(self, history: Ints, action: Ints) -> Ints:
        return 1 + history * self.actions + action

    def copies_of(self, other: "Tree", first_depth: int) -> Ints:
        """Each history of `other` as one of this tree, without its first `first_depth` actions."""
        found = np.zeros(len(other.keys), np.int64)
        for depth in range(first_depth, len(other.depths) - 1):
            level = slice(*other.depths[depth : depth + 2])
            context, observation = np.divmod(other.keys[level], self.observations)
            parent, action = np.divmod(context - 1, self.actions)
            after = self.context_after(found[parent], action) * (depth > first_depth)
            found[level] = self.find(after, observation)
        return found


class Histories:
    """`tree` also holds the beginnings of histories, which need not be rows themselves."""

    def __init__(self, model: Model, memory: int) -> None:
        self.memory = memory
        self.supports = supports = Supports(model)
        most = MOST_ENTRIES // model.actions
        anywhere, at_start = supports.levels(memory, most)
        self.tree = tree = _grow(model, anywhere)
        full = tree.depths[memory]
        is_row: Bools = np.arange(len(tree.keys)) >= full
        is_row[tree.copies_of(_grow(model, at_start), 0)] = True
        self.rows: Ints = np.flatnonzero(is_row)  # by row, its history in the tree
        # By history, what is still remembered of it after the next action.
        self.stem: Ints = np.concatenate([np.arange(full), tree.copies_of(tree, 1)[full:]])
        self.observation: Ints = tree.keys[self.rows] % model.observations  # by row
        # The rows with context c are `first[c]:first[c + 1]`, by ascending observation.
        contexts = np.arange(len(tree.supports) + 1)
        self.first: Ints = tree.keys[self.rows].searchsorted(contexts * model.observations)
        self.names = HistoryNames(self, model.observation_names, model.action_names)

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
        row = min(int(self.rows.searchsorted(history)), len(self.rows) - 1)
        return row if self.parts(row) == parts else None

    def rows_in(self, state: int) -> Ints:
        """The rows that the agent can have while it is in this state."""
        supports = self.supports
        situations = np.flatnonzero(supports.state == state)
        which, support = supports.sets[:, situations].T.nonzero()
        seen, observation = supports.sees[situations[which]].nonzero()
        count = self.tree.observations
        possible = support[seen].astype(np.int64) * count + observation
        own = self.tree.supports[self.tree.keys[self.rows] // count] * count + self.observation
        return np.flatnonzero(np.isin(own, possible))


_known: WeakKeyDictionary[Model, dict[int, Histories]] = WeakKeyDictionary()


def histories_of(world: World, memory: int) -> Histories:
    known = _known.setdefault(world.model, {})
    if memory not in known:
        try:
            known[memory] = Histories(world.model, memory)
        except TooLarge as excess:
            raise FogwalkError(_refusal(world, memory, excess)) from None
    return known[memory]


def _refusal(world: World, memory: int, excess: TooLarge) -> str:
    fits, most = excess.depth - 1, MOST_ENTRIES // world.model.actions
    cause = "the histories that can occur there are too many to list"
    if excess.rows:
        cause = f"it would need at least {excess.rows:,} rows, and the limit there is {most:,}"
    remedy = f"Use a memory of {fits} or less" if fits > 0 else "Use a smaller world"
    return (
        f"A memory of {memory} is too long for {world.name}: {cause}. "
        f"{remedy}, or an agent that learns what to remember."
    )


def _grow(model: Model, levels: list[Level]) -> Tree:
    keys, depths, contexts = [], [0], 0
    support = np.zeros(1, np.int64)  # of each context of this depth, among its level's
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
