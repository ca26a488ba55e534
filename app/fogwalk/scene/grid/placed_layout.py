"""A world that has places but no map, laid out as one. All of it is read from the model."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fogwalk.arrays import Bools, Floats, Ints
from fogwalk.engine import Moment
from fogwalk.scene.draw import glyphs
from fogwalk.scene.draw.shapes import Point
from fogwalk.scene.draw.text import shorten
from fogwalk.scene.draw.theme import Theme
from fogwalk.scene.grid.layout import GridLayout
from fogwalk.scene.legend import Key
from fogwalk.scene.overlay.fill import Fill
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.overlay.places import Place
from fogwalk.world import Grid, World
from fogwalk.world.core.spec import STANDARD_TILES, Tile
from fogwalk.world.placement import NOWHERE, Placement

if TYPE_CHECKING:
    from scipy.sparse import csr_array

STAYS = -1
_TILES = (STANDARD_TILES["."], STANDARD_TILES["#"], Tile(name="never entered", colour="#8b949e"))
_NEAREST = "each cell shows the state that the agent could reach there first"


class PlacedLayout(GridLayout):
    """`grid` is only a backdrop. Its own states are the cells in use, and `shown` gives the
    world's state for each."""

    def __init__(self, world: World) -> None:
        assert isinstance(world.graph, Placement)
        self.world, self.placement = world, world.graph
        self.extent = world.graph.width, world.graph.height
        cell = world.graph.state_cell
        placed = np.flatnonzero(cell != NOWHERE)
        self.cells, first = np.unique(cell[placed], return_index=True)
        self.shown: Ints = placed[first]
        self.shares_cells = len(self.cells) < len(placed)
        self.goals_ahead = self.cells[:0]  # those that are goals only in some of their states
        self._first_states, self._followed = self.shown, NOWHERE
        self.grid = self._backdrop()

    @property
    def state_cell(self) -> Ints:
        return self.placement.state_cell

    def follow(self, state: int) -> None:
        """Show the world as it is from this state."""
        if not self.shares_cells or state == self._followed:
            return
        from scipy.sparse.csgraph import breadth_first_order

        order = breadth_first_order(self._moves, state, return_predecessors=False)[::-1]
        nearest = np.full(self.grid.solid.size, NOWHERE)
        nearest[self.cells] = self._first_states
        nearest[self.placement.state_cell[order]] = order  # of repeats, numpy keeps the last
        self.shown, self._followed = nearest[self.cells], state
        before, cells = self._wins
        self.goals_ahead = np.setdiff1d(cells[np.isin(before, order)], self.goals)

    def on_cells(
        self, by_state: Callable[[Ints], Floats], blank: float
    ) -> Callable[[Ints], Floats]:
        """`by_state` for the backdrop's states, blank where the agent never acts."""
        shown, is_idle = self.shown, ((self.grid.tile_at > 0) | self.grid.ends).flat[self.cells]
        return lambda at: np.where(is_idle[at, None], blank, by_state(shown[at]))

    def position(self, state: int) -> tuple[float, float]:
        y, x = divmod(max(int(self.placement.state_cell[state]), 0), self.grid.width)
        return x + 0.5, y + 0.5

    def place(self, point: Point) -> Place | None:
        x, y = math.floor(point[0]), math.floor(point[1])
        if self.grid.cell_fault(x, y):
            return None
        state = int(self.shown[self.grid.first_state[y, x]])
        return Place(self.world.model.state_names[state], (state,), (x, y))

    @cached_property
    def ways(self) -> Ints:
        """[state, action]: the eighths of a turn from up in which it moves on average, or STAYS."""
        eighths = np.round(np.angle(self._mean_moves * 1j) / (np.pi / 4)).astype(np.int32) % 8
        return np.where(abs(self._mean_moves) > 1e-9, eighths, STAYS)

    @cached_property
    def bearings(self) -> list[int | None]:
        """Walls and wind bend moves, so they are read where the actions differ most and move least.

        An action has none if it stays, or if it often goes the other way, as "forward" does.
        """
        ways = self.ways
        directions = sum((ways == way).any(axis=1).astype(int) for way in range(8))
        clearest = np.flatnonzero(directions == np.max(directions))
        typical = ways[clearest[abs(self._mean_moves[clearest]).sum(axis=1).argmin()]]
        bearings: list[int | None] = []
        for way, taken in zip(typical.tolist(), ways.T, strict=True):
            turns = (taken[taken != STAYS] - way) % 8
            is_steady = way != STAYS and np.isin(turns, (7, 0, 1)).mean() > 0.6
            bearings.append(way if is_steady else None)
        return bearings

    @cached_property
    def fences(self) -> tuple[Ints, Ints]:
        """The cells that no step links with the cell to their right, and with the cell below."""
        grid, (tails, heads) = self.grid, self._cell_steps
        low, span = np.minimum(tails, heads), abs(tails - heads)
        is_floor = (grid.tile_at == 0) & ~grid.ends
        pairs = np.zeros((2, *is_floor.shape), bool)
        pairs[0, :, :-1] = is_floor[:, :-1] & is_floor[:, 1:]
        pairs[1, :-1] = is_floor[:-1] & is_floor[1:]
        unlinked = pairs.reshape(2, -1).copy()
        unlinked[0, low[span == 1]] = unlinked[1, low[span == grid.width]] = False
        # Where steps jump, as a knight's or the wind's do, a missing link is no wall.
        rows, columns = np.divmod([tails, heads], grid.width)
        jumps = np.maximum(abs(rows[0] - rows[1]), abs(columns[0] - columns[1])) > 1
        is_walked = jumps.sum() <= 0.05 * len(jumps) and unlinked.sum() <= 0.6 * pairs.sum()
        right, below = map(np.flatnonzero, unlinked & is_walked)
        return right, below

    def fill_hint(self, fill: Fill) -> str:
        merged = "summed over each cell's states" if fill.scale == "probability" else _NEAREST
        return "; ".join(filter(None, (super().fill_hint(fill), merged * self.shares_cells)))

    def arrow_keys(self, theme: Theme, size: int) -> list[Key]:
        def arrow(way: int) -> Key:
            names = [name for name, its in named if its == way]
            sprite = glyphs.policy_arrow(size, way / 2, glyphs.ARROW_SIZES, theme.text)
            return Key(sprite, shorten(", ".join(names), 24))

        named = list(zip(self.world.model.action_names, self.bearings, strict=True))
        ways = dict.fromkeys(way for way in self.bearings if way is not None)
        others = Key(None, f"{'any other' if ways else 'an'} action is named where it is likeliest")
        return [*map(arrow, ways), *[others] * (None in self.bearings)]

    def keys(
        self, moment: Moment | None, options: DrawOptions, theme: Theme, size: int
    ) -> list[Key]:
        keys = super().keys(moment, options, theme, size)
        if self.shares_cells and not len(self.goals) and len(self._wins[0]):
            keys.append(Key(glyphs.goal(size // 2 + 1, theme), "a goal can be reached here"))
        return keys

    def _backdrop(self) -> Grid:
        from scipy.sparse.csgraph import dijkstra

        model, outcomes, before = self.world.model, self.world.model.outcomes, self._before
        starts = np.flatnonzero(model.start)
        acted = np.isfinite(dijkstra(self._moves, indices=starts, unweighted=True, min_only=True))
        entered = acted.copy()
        entered[outcomes.next_state[acted[before]]] = True
        goes_on = np.bincount(before, ~outcomes.ends) > 0
        floor, used = self._holding(entered), self._holding(np.ones(model.states, bool))
        ends = floor & ~self._holding(acted & goes_on | (model.start > 0))
        goal = np.zeros_like(ends)
        goal.flat[self._wins[1]] = True
        start, nothing = self._holding(model.start > 0), np.zeros_like(ends)
        return Grid(
            chars=(".", "#", "-"),
            tiles=_TILES,
            tile_at=np.where(floor, 0, 1 + used),
            solid=~used,
            start=start if start.sum() <= max(4, floor.sum() // 2) else nothing,
            goal=goal & ends,
            ends=ends,
            restart=nothing,
            water=nothing,
            has_headings=False,
            sensed_walls=None,
            sight_radius=0,
        )

    def _holding(self, states: Bools) -> Bools:
        """A map of the cells that hold any of these."""
        cell = self.placement.state_cell
        held = np.zeros((self.placement.height, self.placement.width), bool)
        held.flat[cell[states & (cell != NOWHERE)]] = True
        return held

    @cached_property
    def _before(self) -> Ints:
        """By outcome, the state that it follows."""
        model = self.world.model
        return np.arange(model.states).repeat(np.diff(model.outcomes.first[:: model.actions]))

    @cached_property
    def _cell_steps(self) -> tuple[Ints, Ints]:
        """By outcome, the cell left and the cell entered. A step to nowhere stays in its cell."""
        cell = self.placement.state_cell
        tails, heads = cell[self._before], cell[self.world.model.outcomes.next_state]
        return tails, np.where(heads == NOWHERE, tails, heads)

    @cached_property
    def _wins(self) -> tuple[Ints, Ints]:
        """For each outcome that reaches a goal, the state before it and the cell after it."""
        wins = self.world.model.outcomes.reaches_goal
        return self._before[wins], self._cell_steps[1][wins]

    @cached_property
    def _moves(self) -> "csr_array":
        """State → state, by the steps after which an episode goes on."""
        from scipy.sparse import csr_array

        model = self.world.model
        on = ~model.outcomes.ends
        links = np.ones(on.sum()), (self._before[on], model.outcomes.next_state[on])
        return csr_array(links, shape=(model.states, model.states))

    @cached_property
    def _mean_moves(self) -> Floats:
        """[state, action], as dx + dy·i."""
        model = self.world.model
        (top, bottom), (left, right) = np.divmod(self._cell_steps, self.placement.width)
        moves = model.outcomes.probability * (right - left + 1j * (bottom - top))
        means: Floats = np.add.reduceat(moves, model.outcomes.first[:-1])
        return means.reshape(model.states, model.actions)
