"""Places that can be pointed at, what is observed in them, and which table entries are theirs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from fogwalk.arrays import Bools, Floats, Ints
from fogwalk.engine import Change, Moment
from fogwalk.world import World
from fogwalk.world.core.sparse import owners

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NO_ACTION = -1


@dataclass(frozen=True)
class Place:
    """A cell, with a least state for each heading and none if it is solid, or a graph's node."""

    name: str
    states: tuple[int, ...]
    cell: tuple[int, int] | None = None


def place_at(world: World, x: int, y: int) -> Place | None:
    grid = world.grid
    if grid is None or not (0 <= x < grid.width and 0 <= y < grid.height):
        return None
    first = int(grid.first_state[y, x])
    return Place(f"{x},{y}", tuple(range(first, first + grid.state_count[y, x])), (x, y))


def place_of(world: World, state: int) -> Place:
    cell = world.grid and place_at(world, *world.grid.position(state))
    return cell or Place(world.model.state_names[state], (int(state),))


def load_of(world: World, state: int) -> int:
    return int(world.grid.state_load[state]) if world.grid and world.grid.items else 0


def carrying(world: World, states: Sequence[int], load: int) -> list[int]:
    """A cell's states with this load, and with whatever else it takes to stand there."""
    at: Ints = np.array(states, np.int64)
    grid = world.grid
    if grid and grid.items:
        at = grid.carrying(at, load | grid.items.least_load.ravel()[grid.state_cell[at]])
    return list(map(int, at))


class Appearance:
    """How likely each observation is in each state, which puts observations' tables on the map."""

    def __init__(self, world: World) -> None:
        self._world = world

    @cached_property
    def chances(self) -> "csr_array":
        """[state, observation]."""
        from scipy.sparse import csr_array

        model = self._world.model
        by_row, outcomes = model.sensor_matrix(), model.outcomes
        if self._world.grid:
            return csr_array(by_row[model.start_sensor_row])
        # In a graph, what is seen may depend on the way in, so average over the ways in.
        acted = ~model.terminal[owners(outcomes.first[:: model.actions])]
        weight = np.append(outcomes.probability * acted, model.start + 1e-300)
        state = np.append(outcomes.next_state, np.arange(model.states))
        row = np.append(outcomes.sensor_row, model.start_sensor_row)
        weight /= np.bincount(state, weight)[state]
        weight[weight < 1e-12] = 0
        mixed = csr_array(
            csr_array((weight, (state, row)), shape=(model.states, by_row.shape[0])) @ by_row
        )
        mixed.eliminate_zeros()
        return mixed

    @cached_property
    def acted_on(self) -> Bools:
        """By observation, whether it can be seen anywhere but at an ending."""
        seen: Floats = ~self._world.model.terminal @ self.chances
        return seen > 0

    @cached_property
    def likeliest(self) -> Ints:
        """By state, its most likely observation."""
        chances = self.chances
        order = np.lexsort((-chances.data, owners(chances.indptr)))
        likeliest: Ints = chances.indices[order[chances.indptr[:-1]]]
        return likeliest

    @cached_property
    def lookalikes(self) -> tuple[Ints, Ints]:
        """The observations that are likeliest in several states, and each state's among them."""
        live = ~self._world.model.terminal
        sharing = np.bincount(self.likeliest[live], minlength=self._world.model.observations)
        shared = sharing > 1
        group = np.where(shared, shared.cumsum() - 1, -1)[self.likeliest]
        return np.flatnonzero(shared), np.where(live, group, -1)

    @property
    def note(self) -> str:
        """For the legend: how a table's rows became a place's value."""
        is_noisy = self.chances.nnz > self._world.model.states
        return "averaged over the observations" if is_noisy else ""

    def average(self, by_observation: Floats, states: Ints) -> Floats:
        """[state, column]: the average over what is seen in each state. NaN at endings."""
        values: Floats = self.chances[states] @ by_observation.reshape(len(by_observation), -1)
        values[self._world.model.terminal[states]] = np.nan
        return values

    def seen_in(self, state: int) -> list[tuple[int, float]]:
        """(observation, chance), the likeliest first."""
        row = slice(*self.chances.indptr[state : state + 2])
        pairs = zip(
            self.chances.indices[row].tolist(), self.chances.data[row].tolist(), strict=True
        )
        return sorted(pairs, key=lambda pair: -pair[1])

    def states_showing(self, observation: int) -> Ints:
        """The states in which an observation is at least half as likely as it is anywhere."""
        row = slice(*self._by_observation.indptr[observation : observation + 2])
        chances = self._by_observation.data[row]
        states: Ints = self._by_observation.indices[row][chances >= chances.max(initial=0) / 2]
        return states

    @cached_property
    def _by_observation(self) -> "csr_array":
        return self.chances.T.tocsr()


@lru_cache(maxsize=2)
def appearance(world: World) -> Appearance:
    return Appearance(world)


class LatestHistories:
    """Puts the tables of a run with `memory` on the map: a state shows the row last used there."""

    note = "for the history that it last had in each place"

    def __init__(self, moment: Moment, latest: Ints) -> None:
        self._moment = moment
        self._latest = np.where(moment.world.model.terminal, -1, latest)

    @cached_property
    def acted_on(self) -> Bools:
        """By row, whether some state shows it."""
        shown = np.zeros(len(self._moment.labels("observation")), bool)
        shown[self._latest[self._latest >= 0]] = True
        return shown

    def average(self, by_row: Floats, states: Ints) -> Floats:
        """[state, column]. NaN at endings, and where the agent has never been."""
        rows = self._latest[states]
        return np.where(rows[:, None] >= 0, by_row.reshape(len(by_row), -1)[rows], np.nan)

    def states_showing(self, row: int) -> Ints:
        return np.flatnonzero(self._latest == row)


def rows_on_map(moment: Moment) -> Appearance | LatestHistories:
    """Which rows of the agent's tables each state shows."""
    latest = moment.latest_rows
    return appearance(moment.world) if latest is None else LatestHistories(moment, latest)


def row_at(moment: Moment, state: int) -> int:
    """The row that stands for a state: its likeliest observation, or its latest history."""
    histories, latest = moment.program.histories, moment.latest_rows
    if histories is None or latest is None:
        return appearance(moment.world).seen_in(state)[0][0]
    return int(latest[state] if latest[state] >= 0 else histories.rows_in(state)[0])


def changed_entries(moment: Moment, changes: Sequence[Change]) -> tuple[Ints, Ints]:
    """(state, action) for each change to a table by observation."""
    seen = rows_on_map(moment)
    entries = {
        (change.index[0], change.index[1] if axes[1:2] == ("action",) else NO_ACTION)
        for change in changes
        if (axes := tuple(moment.axes.get(change.table, ())))[:1] == ("observation",)
    }
    showing = [seen.states_showing(observation) for observation, _ in entries]
    actions = np.array([action for _, action in entries], np.int64)
    states = np.concatenate([np.zeros(0, np.int64), *showing])
    return states, np.repeat(actions, [len(some) for some in showing])


def changed_instances(moment: Moment, changes: Sequence[Change]) -> list[int]:
    instances: list[int] = []
    if symbols := moment.world.symbols:
        for change in changes:
            axis = tuple(moment.axes.get(change.table, ()))[:1]
            if axis == ("instance",):
                instances.append(change.index[0])
            elif axis == ("symbol",):
                instances += np.flatnonzero(symbols.instance_symbol == change.index[0]).tolist()
    return instances
