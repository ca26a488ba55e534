"""What the agent senses besides its observation: symbols, its view and its cell."""

from typing import Any, Self

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.learning import Percept, Rng
from fogwalk.learning.component import Component, Constant
from fogwalk.world import World
from fogwalk.world.grid.line_of_sight import FLOOR, UNSEEN, WALL, Sight

MISSED = -1
_HALF_WORD = 0xFFFFFFFF


class Eyes(Component):
    """The map and the lines of sight. Its size is the map's, whatever the radius."""

    def __init__(self, world: World, noise_cells: Ints) -> None:
        grid = world.grid if world.grid and world.grid.has_sight else None
        sight = grid.sight if grid else Sight(np.zeros((1, 1), bool), 0)
        none = np.zeros(0, np.int32)
        self.side = sight.side
        self.solid = sight.solid.astype(np.uint8)
        self.things = sight.padded(grid.things(noise_cells)) if grid else none
        self.centre = sight.centres(grid.state_place).astype(np.int32) if grid else none
        self.facing = grid.state_facing.astype(np.int8) if grid else none.astype(np.int8)
        self.far = sight.far[: None if grid else 0].astype(np.int32)
        self.place = sight.places.astype(np.int32)
        self.first_gate = np.append(0, sight.is_gate.sum(axis=1).cumsum()).astype(np.int32)
        self.gates = sight.gates[sight.is_gate].astype(np.int32)

    def is_clear(self, centre: int, line: int) -> bool:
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
        self.errs: int = Constant(0)  # whether `glance` matters
        self.poses = _poses(world)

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
        eyes = self.eyes
        view = np.full(eyes.side * eyes.side, UNSEEN, np.int64)
        for line in range(len(eyes.far)):
            centre, place = int(eyes.centre[state]), int(eyes.place[eyes.facing[state], line])
            if place >= 0 and eyes.is_clear(centre, line):
                cell = centre + int(eyes.far[line])
                thing = int(eyes.things[cell])
                symbol = self.seen_as(thing, glance) if thing >= 0 else MISSED
                view[place] = symbol if symbol != MISSED else WALL if eyes.solid[cell] else FLOOR
        return view.reshape(eyes.side, eyes.side)

    def seen_as(self, instance: int, glance: int) -> int:
        """A symbol, or MISSED."""
        return int(self.instance_symbol[instance])

    def pose(self, observation: int) -> tuple[int, int, int]:
        if len(self.poses) == 0:
            return -1, -1, -1
        poses = self.poses
        return int(poses[observation, 0]), int(poses[observation, 1]), int(poses[observation, 2])


class ErringSightings(Sightings):
    """Each instance in view may be missed or mistaken, afresh at every glance."""

    def __init__(self, world: World, noise_cells: Ints) -> None:
        super().__init__(world, noise_cells)
        assert world.symbols
        self.errs, self.kinds = Constant(1), len(world.symbols.names)
        self.missed_below = round(world.symbols.miss * 2**32)
        self.wrong_below = round((world.symbols.miss + world.symbols.mistake) * 2**32)

    def percept(self, state: int, row: int, observation: int, glance: int) -> Percept:
        within = self.within_sight(state)
        instances, symbols = np.empty(len(within), np.int32), np.empty(len(within), np.int32)
        found = 0
        for instance in within:
            instances[found], symbols[found] = instance, self.seen_as(int(instance), glance)
            found += int(symbols[found] != MISSED)
        seen = Percept(row, instances[:found], symbols[:found])
        return seen.sensed_by(self, state, observation, glance)

    def seen_as(self, instance: int, glance: int) -> int:
        # A hash and not a draw, so that looking again, or not at all, changes nothing.
        chance = _hashed(_hashed(_hashed(glance >> 32) ^ glance) + instance)
        symbol = int(self.instance_symbol[instance])
        if chance >= self.wrong_below:
            return symbol
        if chance < self.missed_below:
            return MISSED
        return (symbol + 1 + ((_hashed(chance) * (self.kinds - 1)) >> 32)) % self.kinds


class ObservedSightings(Sightings):
    """The view is the observation, and a percept must tell no more than that.

    So it cannot tell instances apart: each symbol in view is given as its first instance.
    """

    def __init__(self, world: World, noise_cells: Ints) -> None:
        super().__init__(world, noise_cells)
        assert world.views
        self.views = world.views.views
        self.first_shown = world.views.first.astype(np.uint32)
        self.symbols_shown = world.views.symbols.astype(np.int32)
        firsts = np.searchsorted(self.instance_symbol, self.symbols_shown)
        self.instances_shown = firsts.astype(np.int32)

    def percept(self, state: int, row: int, observation: int, glance: int) -> Percept:
        start, stop = int(self.first_shown[observation]), int(self.first_shown[observation + 1])
        seen = Percept(row, self.instances_shown[start:stop], self.symbols_shown[start:stop])
        return seen.sensed_by(self, state, observation, glance)

    def view(self, state: int, observation: int, glance: int) -> Ints:
        view: Ints = self.views[observation].astype(np.int64)
        return view.reshape(self.eyes.side, self.eyes.side)


def sightings_for(world: World, noise_cells: Ints) -> Sightings:
    if world.views:
        return ObservedSightings(world, noise_cells)
    errs = world.symbols and world.symbols.errs
    return (ErringSightings if errs else Sightings)(world, noise_cells)


def _hashed(number: int) -> int:
    """32 well mixed bits from the lowest 32. No product leaves 63 bits."""
    number &= _HALF_WORD
    number = ((number ^ (number >> 16)) * 0x21F0AAAD) & _HALF_WORD
    number = ((number ^ (number >> 15)) * 0x735A2D97) & _HALF_WORD
    return number ^ (number >> 15)


def _poses(world: World) -> Ints:
    """By observation: x, y and heading. Empty unless the observation is a cell."""
    if not ((grid := world.grid) and grid.tells_cell):
        return np.zeros((0, 3), np.int16)
    told = slice(None if grid.observes_load else grid.state_count.sum())
    y, x = np.divmod(grid.state_cell[told], grid.width)
    poses = np.zeros((world.model.observations, 3), np.int16)
    numbers = slice(None) if world.renumbered is None else world.renumbered
    poses[numbers] = np.stack([x, y, grid.state_facing[told]], axis=1)
    return poses


def scatter_noise(world: World, rng: Rng) -> Ints:
    """Distinct floor cells for the noise symbols, by a partial Fisher–Yates shuffle."""
    if not world.symbols:
        return np.zeros(0, np.int64)
    if world.symbols.fixed_noise is not None:
        return world.symbols.fixed_noise.astype(np.int64)
    floor = world.symbols.noise_floor.astype(np.int64)
    for place in range(world.symbols.noise_count):
        other = place + rng.below(len(floor) - place)
        floor[place], floor[other] = floor[other], floor[place]
    return floor[: world.symbols.noise_count].copy()
