"""The step loop's parts for a run with `memory`. A run without it compiles none of this."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.engine.state.env_state import RECENT, EnvState
from fogwalk.engine.step.alias_sampler import index
from fogwalk.engine.step.dynamics import Dynamics
from fogwalk.learning import Rng
from fogwalk.world import World

if TYPE_CHECKING:
    from fogwalk.analysis.histories import Histories

UNVISITED = -1


class HistoryDynamics(Dynamics):
    """A world's model, and how one history follows another."""

    def __init__(self, world: World, histories: "Histories") -> None:
        super().__init__(world)
        tree, possible = histories.tree, histories.possible
        keys, rows = tree.keys[possible], histories.row[possible]
        self.next_context = np.zeros(len(histories.rows), np.uint32)  # by row, for action 0
        self.next_context[rows] = tree.context_after(histories.stem[possible], np.array(0))
        # Context c has the branches `first_branch[c]:first_branch[c + 1]`, by rising observation.
        contexts = np.arange(len(histories.support) + 1)
        self.first_branch = keys.searchsorted(contexts * tree.observations).astype(np.uint32)
        self.branch_observation = (keys % tree.observations).astype(np.uint32)
        self.branch_row = rows.astype(np.uint32)

    def row_for(self, context: int, observation: int) -> int:
        """By bisection. It gives some row even after a trial has forced an impossible state."""
        branch = index(self.first_branch[context])
        count = int(self.first_branch[context + 1]) - branch
        while count > 1:
            half = count >> 1
            branch += half * int(self.branch_observation[index(branch + half)] <= observation)
            count -= half
        return index(self.branch_row[index(min(branch, len(self.branch_row) - 1))])


class RememberingEnv(EnvState):
    def __init__(self, rng: Rng, states: int, noise_cells: Ints) -> None:
        super().__init__(rng, states, noise_cells)
        self.history = 0
        self.recent_rows = np.zeros(2 * RECENT, np.int64)  # before and after each recent step
        self.latest_rows = np.full(states, UNVISITED, np.int32)  # by state

    def row(self) -> int:
        return index(self.history)

    def forget(self, world: HistoryDynamics) -> int:
        self.history = row = world.row_for(0, self.observation)
        self.latest_rows[self.state] = row
        return row

    def remember(self, world: HistoryDynamics, action: int, observation: int) -> int:
        before, slot = self.row(), 2 * ((self.steps - 1) & (RECENT - 1))
        self.history = row = world.row_for(index(world.next_context[before]) + action, observation)
        self.recent_rows[slot] = before
        self.recent_rows[slot + 1] = row
        self.latest_rows[self.state] = row
        return row

    def recorded_rows(self, steps: int | Ints) -> tuple[Any, Any]:
        slot = 2 * (steps & (RECENT - 1))
        return self.recent_rows[slot], self.recent_rows[slot + 1]
