"""A world's model in the form that the step loop reads."""

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.engine.step.alias_sampler import Sampler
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
        self.draws_rewards: int = Constant(outcomes.reward_sd is not None)
        self.reward_sd = np.array([] if outcomes.reward_sd is None else outcomes.reward_sd, float)
        self.flags = (ENDS * outcomes.ends + REACHES_GOAL * outcomes.reaches_goal).astype(np.uint8)
        rows: Ints = np.arange(len(sensor.first) - 1)
        if len(sensor.observation) == len(rows):  # no noise, so a row can be its observation
            rows, each = sensor.observation, np.arange(model.observations + 1)
            sensor = Sensor(each, each[:-1], np.ones(model.observations))
        self.start_sensor_row = rows[model.start_sensor_row].astype(np.uint32)
        self.sensor_rows = self.outcomes.packed(rows[outcomes.sensor_row])
        self.sensor = Sampler(sensor.first, sensor.probability, sensor.observation)
