"""What the agent senses besides its observation: symbols, its view and its cell."""

from typing import Any, Self

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.learning import Percept, Rng
from fogwalk.learning.component import Component
from fogwalk.world import World
from fogwalk.world.grid.geometry import Grid
from fogwalk.world.grid.line_of_sight import UNSEEN, Sight


class Eyes(Component):
    """Follows the lines of sight from one state. Its size is the map's, whatever the radius."""

    def __init__(self, world: World, noise_cells: Ints) -> None:
        grid = world.grid if world.grid and world.grid.has_sight else None
        sight = grid.sight if grid else Sight(np.zeros((1, 1), bool), 0)
        none = np.zeros(0, np.int32)
        self.side = sight.side
        self.solid = sight.solid.astype(np.uint8)
        self.things = sight.padded(grid.things(noise_cells)) if grid else none
        self.centre = sight.centres(grid.state_cell).astype(np.int32) if grid else none
        self.facing = grid.state_facing.astype(np.int8) if grid else none.astype(np.int8)
        self.far = sight.far[: None if grid else 0].astype(np.int32)
        self.place = sight.places.astype(np.int32)
        self.first_gate = np.append(0, sight.is_gate.sum(axis=1).cumsum()).astype(np.int32)
        self.gates = sight.gates[sight.is_gate].astype(np.int32)

    def look(self, state: int) -> Ints:
        """As a view, but with instances in place of symbols."""
        view = np.full(self.side * self.side, UNSEEN, np.int64)
        for line in range(len(self.far)):
            centre, place = int(self.centre[state]), int(self.place[self.facing[state], line])
            if place >= 0 and self._is_clear(centre, line):
                view[place] = self.things[centre + self.far[line]]
        return view

    def _is_clear(self, centre: int, line: int) -> bool:
        solid, gates = self.solid, self.gates
        for gate in range(self.first_gate[line], self.first_gate[line + 1]):
            if solid[centre + gates[gate, 0]] and solid[centre + gates[gate, 1]]:
                return False
        return True


class Sightings(Component):
    """What each state has in view. It belongs to a run, since the noise symbols do."""

    def __init__(self, world: World, noise_cells: Ints) -> None:
        first: Ints = np.zeros(world.model.states + 1, np.uint32)
        instances = instance_symbol = first[:0]
        if world.symbols:
            first, instances = world.symbols.sightings(noise_cells)
            instance_symbol = world.symbols.instance_symbol
        self.first = first.astype(np.uint32)
        self.instances = instances.astype(np.int32)
        self.instance_symbol = instance_symbol.astype(np.int32)
        self.symbols = self.instance_symbol[instances]
        self.eyes = Eyes(world, noise_cells)
        self.errs = 0
        self.poses = _poses(world.grid)

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # an agent may keep percepts, which all refer to this

    def percept(self, state: int, row: int, observation: int, glance: int) -> Percept:
        """`row` becomes `obs`, and `glance` settles the errors of sight."""
        start, stop = int(self.first[state]), int(self.first[state + 1])
        seen = Percept(row, self.instances[start:stop], self.symbols[start:stop])
        return seen.sensed_by(self, state, observation, glance)

    def within_sight(self, state: int) -> Ints:
        return self.instances[self.first[state] : self.first[state + 1]]

    def view(self, state: int, observation: int, glance: int) -> Ints:
        view = self.eyes.look(state)
        for place in range(len(view)):
            if view[place] >= 0:
                view[place] = self.instance_symbol[view[place]]
        return view.reshape(self.eyes.side, self.eyes.side)

    def pose(self, observation: int) -> tuple[int, int, int]:
        if len(self.poses) == 0:
            return -1, -1, -1
        poses = self.poses
        return int(poses[observation, 0]), int(poses[observation, 1]), int(poses[observation, 2])


def _poses(grid: Grid | None) -> Ints:
    """By observation: x, y and heading. Empty unless the observation is a cell."""
    if not (grid and grid.tells_cell):
        return np.zeros((0, 3), np.int16)
    y, x = np.divmod(grid.state_cell, grid.width)
    return np.stack([x, y, grid.state_facing], axis=1, dtype=np.int16)


def scatter_noise(world: World, rng: Rng) -> Ints:
    """Distinct floor cells for the noise symbols, by a partial Fisher–Yates shuffle."""
    if not world.symbols:
        return np.zeros(0, np.int64)
    floor = world.symbols.noise_floor.astype(np.int64)
    for place in range(world.symbols.noise_count):
        other = place + rng.below(len(floor) - place)
        floor[place], floor[other] = floor[other], floor[place]
    return floor[: world.symbols.noise_count].copy()
