"""The geometry of a world that is drawn as a map."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fogwalk.arrays import Bools, Ints
from fogwalk.world.core.spec import AROUND, COMPASS, Motion, Tile
from fogwalk.world.grid.groups import numbered_groups
from fogwalk.world.grid.items import Items
from fogwalk.world.grid.line_of_sight import ALL_ROUND, FLOOR, UNSEEN, WALL, Sight
from fogwalk.world.grid.motion import goes_by_sides

EIGHT_STEPS = ((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))
STEPS = EIGHT_STEPS[::2]  # (dx, dy) by direction: up, right, down, left
NO_HEADING = -1


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells, and how states and observations relate to them.

    Maps are indexed [y, x] from the upper left, and a flat cell is y·width + x. States run in row
    order. A cell that ends the episode has one state; a solid or restart cell has none.

    With items there is a copy of the map for each load, and a *place* is load·cells + flat cell.
    The states above are then each cell's *least* ones, in which the agent carries only what it must
    to stand there. All the others follow, in the order of their places.
    """

    chars: tuple[str, ...]  # by tile
    tiles: tuple[Tile, ...]
    tile_at: Ints
    # These masks allow for the chosen start, goal and ends, which the tiles' own flags do not.
    solid: Bools  # for good, so not the doors that have a key
    start: Bools  # all false when any floor cell may be the start
    goal: Bools
    ends: Bools  # includes the goals
    restart: Bools
    water: Bools
    has_headings: bool
    sensed_walls: tuple[str, ...] | None  # None when the agent has no wall sensors
    sight_radius: float
    sight_angle: float = ALL_ROUND
    sight_is_set: bool = False  # the file has a key under [sight]
    observes_view: bool = False
    observes_load: bool = True
    motion: Motion = field(default_factory=Motion)

    @property
    def width(self) -> int:
        return int(self.tile_at.shape[1])

    @property
    def height(self) -> int:
        return int(self.tile_at.shape[0])

    @property
    def has_sight(self) -> bool:
        return self.sight_is_set or self.observes_view or bool(self.symbol_names)

    @property
    def tells_cell(self) -> bool:
        """Whether the observation is a state: with `wrong_cell`, not always the true one."""
        return self.sensed_walls is None and not self.observes_view

    @cached_property
    def items(self) -> Items:
        return Items(self.tiles, self.tile_at, self.ends)

    @property
    def loads(self) -> int:
        return 1 << len(self.items)

    @cached_property
    def has_wind(self) -> bool:
        return any(any(self.tiles[index].wind or ()) for index in self.tiles_used)

    @cached_property
    def is_plain(self) -> bool:
        """Whether the walls alone settle which cells lead to which."""
        return not (self.has_wind or self.items) and goes_by_sides(self.motion)

    @cached_property
    def walls(self) -> Bools:
        """[load, y, x]: what blocks moves and sight."""
        if not self.items:
            return self.solid[None]
        return self.solid | self.items.shut(np.arange(self.loads))

    @cached_property
    def states(self) -> int:
        """Counted without making any."""
        items, counts = self.items, self.state_count * ~self.ends
        given = (items.item_at >= 0) + 1 * ((items.door_at >= 0) & (items.door_at != items.item_at))
        acting = sum(int(counts[given == bits].sum()) * self.loads >> bits for bits in range(3))
        return acting + int(self.state_count[self.ends].sum())

    @cached_property
    def state_count(self) -> Ints:
        """How many least states each cell has, as a map: 0, 1 or 4."""
        counts = np.where(self.ends, 1, 4 if self.has_headings else 1).astype(np.int32)
        counts[self.solid | self.restart] = 0
        return counts

    @cached_property
    def first_state(self) -> Ints:
        """Each cell's first state, as a map, or -1. Its other headings follow."""
        counts = self.state_count
        before = counts.cumsum(dtype=np.int32).reshape(counts.shape) - counts
        return np.where(counts > 0, before, -1)

    @cached_property
    def first_states(self) -> Ints:
        """[load, y, x]: each place's first state, or -1. All loads share a cell that ends."""
        if not self.items:
            return self.first_state[None]
        counts = self._further_counts
        before = counts.cumsum(dtype=np.int32).reshape(counts.shape) - counts
        least = np.where(self._can_stand, self.first_state, -1)
        return np.where(counts > 0, before + self.state_count.sum(dtype=np.int32), least)

    @cached_property
    def _can_stand(self) -> Bools:
        loads = np.arange(self.loads, dtype=np.int32)[:, None, None]
        can_stand: Bools = self.items.least_load & ~loads == 0
        return can_stand

    @cached_property
    def _further_counts(self) -> Ints:
        is_more = np.arange(self.loads)[:, None, None] != self.items.least_load
        return np.where(self._can_stand & is_more & ~self.ends, self.state_count, 0)

    @cached_property
    def state_place(self) -> Ints:
        cells = np.repeat(np.arange(self.tile_at.size, dtype=np.int32), self.state_count.ravel())
        if not self.items:
            return cells
        least = cells + self.items.least_load.ravel()[cells] * self.tile_at.size
        counts = self._further_counts.ravel()
        return np.append(least, np.repeat(np.arange(len(counts), dtype=np.int32), counts))

    @cached_property
    def state_cell(self) -> Ints:
        """By state, its flat cell."""
        return self.state_place % self.tile_at.size if self.items else self.state_place

    @cached_property
    def state_load(self) -> Ints:
        return self.state_place // self.tile_at.size

    @cached_property
    def state_heading(self) -> Ints:
        """By state, an index into STEPS, or NO_HEADING."""
        place = self.state_place
        heading = np.arange(len(place), dtype=np.int32) - self.first_states.ravel()[place]
        return np.where(self.state_count.ravel()[self.state_cell] > 1, heading, NO_HEADING)

    def carrying(self, states: Ints, loads: Ints | int) -> Ints:
        """The states with the same cell and heading but another load, or -1 where there is none."""
        first = self.first_states.ravel()[self.state_cell[states] + loads * self.tile_at.size]
        return np.where(first < 0, -1, first + self.state_facing[states])

    def least(self, states: Ints) -> Ints:
        """The least states with the same cell and heading."""
        least: Ints = self.first_state.ravel()[self.state_cell[states]] + self.state_facing[states]
        return least

    @cached_property
    def state_facing(self) -> Ints:
        """By state, the way that its view and its sensors face: up, if it has no heading."""
        return np.maximum(self.state_heading, 0)

    @cached_property
    def tiles_used(self) -> list[int]:
        """The indices of the tiles that are on the map."""
        return [int(index) for index in np.flatnonzero(np.bincount(self.tile_at.ravel()))]

    @cached_property
    def symbol_names(self) -> tuple[str, ...]:
        """The symbols on the map, in the legend's order."""
        symbols = (self.tiles[index].symbol for index in self.tiles_used)
        return tuple(dict.fromkeys(symbol for symbol in symbols if symbol))

    @cached_property
    def symbol_at(self) -> Ints:
        """A map of indices into `symbol_names`, or -1."""
        index = {name: i for i, name in enumerate(self.symbol_names)}
        by_tile = np.array([index.get(tile.symbol or "", -1) for tile in self.tiles], np.int32)
        return by_tile[self.tile_at]

    @cached_property
    def instance_at(self) -> Ints:
        """A map of instances, or -1. An instance is a side-connected group of one symbol."""
        return numbered_groups(self.symbol_at)

    @cached_property
    def sight(self) -> Sight:
        """Between places."""
        return Sight(self.walls, self.sight_radius, self.sight_angle)

    def field_of_view(self, cell: int) -> Ints:
        """The flat cells seen by turning round on a flat cell, while all the doors are shut."""
        return self._first_sight.pairs(np.array([cell]))[1]

    @cached_property
    def _first_sight(self) -> Sight:
        return Sight(self.solid | self.items.shut(0), self.sight_radius)

    def seen_from(self, state: int) -> Ints:
        """The flat cells in a state's view: its own, floor, and the walls that end the view."""
        place = self.state_place[state : state + 1]
        places = self.sight.pairs(place)[1]
        return places[self.sight.faces(place, self.state_facing[state], places)] % self.tile_at.size

    def things(self, noise_cells: Ints, loads: Ints | int | None = None) -> Ints:
        """A map of what there is to see: FLOOR, WALL or an instance, with the noise ones last.

        There is one for each of `loads`, which by default are all.
        """
        loads = np.arange(self.loads) if loads is None else loads
        bare = np.where(self.solid, WALL, FLOOR).astype(np.int32)
        bare.flat[noise_cells] = self.instance_at.max() + 1 + np.arange(len(noise_cells))
        is_shown = (self.instance_at >= 0) & ~self.items.gone(loads)
        return np.where(is_shown, self.instance_at, np.where(self.items.shut(loads), WALL, bare))

    def view_on_map(self, state: int, view: Ints) -> tuple[Ints, Ints]:
        """A view from a state, laid on the map: the flat cells seen, and what it shows in each."""
        x, y = self.position(state)
        upright = np.rot90(view, -int(self.state_facing[state]))
        rows, columns = np.nonzero(upright != UNSEEN)
        xs, ys = x + columns - len(view) // 2, y + rows - len(view) // 2
        inside = (xs >= 0) & (xs < self.width) & (ys >= 0) & (ys < self.height)
        return (ys * self.width + xs)[inside], upright[rows, columns][inside]

    def position(self, state: int) -> tuple[int, int]:
        """The (x, y) of a state."""
        y, x = divmod(int(self.state_cell[state]), self.width)
        return x, y

    def cell_fault(self, x: int, y: int) -> str | None:
        """Why the agent cannot be at a cell, if it cannot."""
        if not (0 <= x < self.width and 0 <= y < self.height):
            corner = f"{self.width - 1},{self.height - 1}"
            return f"Cell {x},{y} is off the map. Choose one from 0,0 (upper left) to {corner}."
        if self.solid[y, x] or self.restart[y, x]:
            tile = self.tile_name(self.tile_at[y, x])
            return f"The agent cannot stand on cell {x},{y} ({tile}). Choose a floor cell."
        return None

    def tile_name(self, index: int) -> str:
        tile = self.tiles[index]
        kinds = {
            "goal": tile.goal,
            f"{tile.door} door": tile.door,
            f"{tile.key} key": tile.key,
            "pick-up": tile.once,
            "wind": tile.wind,
        }
        return tile.name or tile.symbol or next(filter(kinds.get, kinds), self.chars[index])

    def tile_effects(self, index: int) -> list[str]:
        """What a legend says of a tile, besides its name."""
        tile = self.tiles[index]
        x, y = tile.wind or (0, 0)
        pushes = [(x, "right"), (-x, "left"), (y, "down"), (-y, "up")]
        effects = {
            tile.reward_text: tile.reward_text,
            "once": tile.once and not tile.key,
            "pushes " + " and ".join(f"{far} {way}" for far, way in pushes if far > 0): x or y,
            "back to the start": tile.restart,
        }
        return [words for words, is_so in effects.items() if is_so]

    def readings(self, observation: int) -> tuple[bool, ...] | None:
        """Whether each of `sensed_walls` reported a wall. None if that is not what was observed."""
        sides = self.sensed_walls
        observation >>= len(self.items) * self.observes_load
        if sides is None or observation >= 2 ** len(sides):
            return None
        return tuple(bool(observation >> bit & 1) for bit in reversed(range(len(sides))))

    def sensor_directions(self, states: Ints) -> Ints:
        """[state, sensor]: the index into STEPS that each of `sensed_walls` points along."""
        words = AROUND if self.has_headings else COMPASS
        sides = np.array([words.index(side) for side in self.sensed_walls or ()], np.int32)
        directions: Ints = (self.state_facing[states][:, None] + sides) % 4
        return directions

    def true_walls(self, states: Ints) -> Bools:
        """[state, sensor]: what faultless sensors would report."""
        return self._wall_towards[self.sensor_directions(states), self.state_place[states][:, None]]

    @cached_property
    def _wall_towards(self) -> Bools:
        return np.stack([moved(self.walls, *step, edge=True).ravel() for step in STEPS])


def moved(mask: Bools, dx: int, dy: int, *, edge: bool) -> Bools:
    """For every cell of one map or several, the mask's value at a neighbour."""
    height, width = mask.shape[-2:]
    padded = np.pad(mask, [(0, 0)] * (mask.ndim - 2) + [(1, 1)] * 2, constant_values=edge)
    return padded[..., 1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width]
