"""The world's side of a run: where the agent is, and the running counts."""

from typing import Any, NamedTuple

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.engine.state import curve
from fogwalk.learning import Agent, Rng
from fogwalk.learning.component import Component
from fogwalk.world.core.model import Outcomes

RECENT = 256  # steps remembered for the trail and the log; a power of two
DEVIATE_UNIT = 2.0**-27  # a drawn reward lies a whole number of these deviations from its mean


class Recorded(NamedTuple):
    """What is kept of a recent step: numbers for one step, or arrays for several."""

    outcome: Any
    observation: Any
    next_observation: Any
    episode_step: Any


def glance_at(sight_key: int, steps: int, episode_steps: int) -> int:
    """The step that ends an episode has two percepts: its own, and the next one's first."""
    return sight_key + 2 * steps + (episode_steps == 0)


class EnvState(Component):
    def __init__(self, rng: Rng, states: int, noise_cells: Ints) -> None:
        self.rng = rng
        self.noise_cells = noise_cells
        self.state = self.observation = 0
        self.chosen = 0  # what `act` last returned, whether or not it was overridden
        self.steps = self.episodes = self.goals = self.first_goal_step = 0
        self.episode_steps = 0
        self.episode_return = self.episode_discounted = 0.0
        self.weight = 1.0  # of the next reward in the discounted return
        self.visits = np.zeros(states, np.int64)
        self.recent = np.zeros(4 * RECENT, np.int64)  # a ring of `Recorded`
        self.bins = 0
        self.bin_end = 1
        self.bin_steps = 0  # `steps` when the last episode ended
        self.bin_returns = self.bin_discounted = 0.0
        self.sight_key = 0  # drawn only where sight errs

    def place(self, state: int, observation: int) -> None:
        """Start an episode here."""
        self.state, self.observation = state, observation
        self.visits[state] += 1
        self.episode_steps = 0
        self.episode_return = self.episode_discounted = 0.0
        self.weight = 1.0

    def move(
        self, outcome: int, state: int, observation: int, reward: float, discount: float
    ) -> None:
        self.episode_steps += 1
        slot = 4 * (self.steps & (RECENT - 1))
        self.recent[slot] = outcome
        self.recent[slot + 1] = self.observation
        self.recent[slot + 2] = observation
        self.recent[slot + 3] = self.episode_steps
        self.steps += 1
        self.state, self.observation = state, observation
        self.visits[state] += 1
        self.episode_return += reward
        self.episode_discounted += self.weight * reward
        # Dropped before it turns subnormal, which is slow on some processors.
        self.weight = self.weight * discount if self.weight > 1e-200 else 0.0

    def record_deviate(self, deviate: int) -> None:
        """After `move`. It shares a word with the episode's step, which needs only half of it."""
        self.recent[4 * ((self.steps - 1) & (RECENT - 1)) + 3] += deviate * 2**32

    def glance(self) -> int:
        """The number that settles the present errors of sight."""
        return glance_at(self.sight_key, self.steps, self.episode_steps)

    # A row of the agent's tables is its observation, unless the run has a `memory`.

    def row(self) -> int:
        return self.observation

    def forget(self, world: Any) -> int:
        """After `place`: the episode's first row."""
        return self.observation

    def remember(self, world: Any, action: int, observation: int) -> int:
        """After `move`: the next row."""
        return observation

    def recorded_rows(self, steps: int | Ints) -> tuple[Any, Any]:
        """The rows before and after the step that `recorded` gives."""
        return self.recorded(steps)[1:3]

    def recorded(self, steps: int | Ints) -> Recorded:
        """The step that was taken after `steps` others. It must be among the last `RECENT`."""
        recent, slot = self.recent, 4 * (steps & (RECENT - 1))
        return Recorded(recent[slot], recent[slot + 1], recent[slot + 2], recent[slot + 3] % 2**32)

    def recorded_reward(self, steps: int | Ints, outcomes: Outcomes) -> Any:
        """What the step that `recorded` gives was paid."""
        slot = 4 * (steps & (RECENT - 1))
        outcome = self.recent[slot]
        if outcomes.reward_sd is None:
            return outcomes.reward[outcome]
        deviate = self.recent[slot + 3] >> 32
        return outcomes.reward[outcome] + outcomes.reward_sd[outcome] * (deviate * DEVIATE_UNIT)

    def end_episode(self, reached_goal: bool, log: Floats) -> None:
        self.episodes += 1
        self.goals += int(reached_goal)
        if reached_goal and self.goals == 1:
            self.first_goal_step = self.steps
        self.bin_steps = self.steps
        self.bin_returns += self.episode_return
        self.bin_discounted += self.episode_discounted
        if self.episodes == self.bin_end:
            row = log[self.bins]
            row[curve.EPISODES] = self.episodes
            row[curve.STEPS] = self.bin_steps
            row[curve.GOALS] = self.goals
            row[curve.RETURNS] = self.bin_returns
            row[curve.DISCOUNTED] = self.bin_discounted
            self.bins += 1
            self.bin_returns = self.bin_discounted = 0.0
            is_single = self.episodes < curve.SINGLE_EPISODES
            self.bin_end += 1 if is_single else self.episodes >> curve.BIN_SHIFT


class RunState(Component):
    """Everything that changes as a run goes on."""

    def __init__(self, env: EnvState, agent: Agent) -> None:
        self.env = env
        self.agent = agent
