"""A world's model in the form that the step loop reads."""

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.engine.step.alias_sampler import Sampler
from fogwalk.learning import Percept, Rng
from fogwalk.learning.component import Component, Constant
from fogwalk.world import World
from fogwalk.world.core.model import Sensor

ENDS, REACHES_GOAL = 1, 2


class Dynamics(Component):
    """Shared by every run on the world."""

    def __init__(self, world: World) -> None:
        model, outcomes, sensor = world.model, world.model.outcomes, world.model.sensor
        self.actions: int = Constant(model.actions)
        self.discount = float(model.discount)
        self.step_limit = world.step_limit
        starts = np.flatnonzero(model.start)
        self.starts = Sampler(np.array([0, len(starts)]), model.start[starts], starts)
        self.outcomes = Sampler(
            outcomes.first, outcomes.probability, np.arange(len(outcomes.probability))
        )
        self.next_state = outcomes.next_state.astype(np.uint32)
        self.reward = outcomes.reward.astype(float)
        self.flags = (ENDS * outcomes.ends + REACHES_GOAL * outcomes.reaches_goal).astype(np.uint8)
        rows: Ints = np.arange(len(sensor.first) - 1)
        if len(sensor.observation) == len(rows):  # no noise, so a row can be its observation
            rows, each = sensor.observation, np.arange(model.observations + 1)
            sensor = Sensor(each, each[:-1], np.ones(model.observations))
        self.start_sensor_row = rows[model.start_sensor_row].astype(np.uint32)
        self.sensor_row = rows[outcomes.sensor_row].astype(np.uint32)
        self.sensor = Sampler(sensor.first, sensor.probability, sensor.observation)


class Sightings(Component):
    """What each state has in view. It belongs to a run, since the noise symbols do."""

    def __init__(self, world: World, noise_cells: Ints) -> None:
        first: Ints = np.zeros(world.model.states + 1, np.uint32)
        instances = symbols = first[:0]
        if world.symbols:
            first, instances = world.symbols.sightings(noise_cells)
            symbols = world.symbols.instance_symbol[instances]
        self.first = first.astype(np.uint32)
        self.instances = instances.astype(np.int32)
        self.symbols = symbols.astype(np.int32)

    def percept(self, state: int, observation: int) -> Percept:
        start, stop = int(self.first[state]), int(self.first[state + 1])
        return Percept(observation, self.instances[start:stop], self.symbols[start:stop])


def scatter_noise(world: World, rng: Rng) -> Ints:
    """Distinct floor cells for the noise symbols, by a partial Fisher–Yates shuffle."""
    if not world.symbols:
        return np.zeros(0, np.int64)
    floor = world.symbols.noise_floor.astype(np.int64)
    for place in range(world.symbols.noise_count):
        other = place + rng.below(len(floor) - place)
        floor[place], floor[other] = floor[other], floor[place]
    return floor[: world.symbols.noise_count].copy()
