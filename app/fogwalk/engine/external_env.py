"""The step loop with its actions supplied from outside, for other libraries' learners."""

from dataclasses import replace
from typing import Any

from fogwalk.engine.program import Program
from fogwalk.engine.replay.interventions import world_changes
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.replay.replayer import begin
from fogwalk.engine.run_spec import RunSpec
from fogwalk.engine.simulator import Simulator, Snapshot
from fogwalk.engine.state.env_state import glance_at
from fogwalk.engine.state.layout import write_number
from fogwalk.engine.step.loop import NEVER, StepOptions
from fogwalk.engine.transfer.world_change import place_in
from fogwalk.learning import Agent, AgentSpec, Percept, Rng
from fogwalk.world import World

_SENSED = ("state", "observation", "sight_key", "steps", "episode_steps")


class ExternalAgent(Agent):
    """Stands in for a learner that lives elsewhere."""

    def act(self, seen: Percept, rng: Rng) -> int:
        return 0


class SteppedEnv:
    """It follows the world's `[[changes]]`, counting its steps over all episodes."""

    def __init__(self, world: World, seed: int) -> None:
        self._simulator = Simulator(Program(RunSpec(world, AgentSpec(ExternalAgent), seed)))
        self._replayer = begin(self._simulator)
        self._replayer.compiles = True
        self._follow()

    def _follow(self) -> None:
        """Look up, once for each world, what every step needs."""
        program = self._simulator.program
        self.world = world = program.world
        self._outcomes, self._step_limit = world.model.outcomes, world.step_limit
        self._next_change = world.changes[0][0] if world.changes else NEVER
        self._sightings, self._kernel = program.sightings.root, self._replayer.kernel
        self._env = self._simulator.view().env
        self._words = [program.layout.numbers[f"env.{at}"].word for at in _SENSED]

    def __reduce__(self) -> tuple[Any, ...]:
        program = self._simulator.program
        state = replace(self._simulator.snapshot(), program=None), program.began
        return SteppedEnv, (program.spec.world, program.seed), state

    def __setstate__(self, state: tuple[Snapshot, int]) -> None:
        (snapshot, began), program = state, self._simulator.program
        for step, world in world_changes(program.world, (), began):
            program = program.followed_by(world, step)
        self._simulator.restore(replace(snapshot, program=program))
        self._follow()

    def begin_episode(self) -> None:
        self._simulator.begin_episode()
        if self._simulator.steps == self._next_change:
            self._change()

    def reseed(self, seed: int) -> None:
        """Go on from here with other random numbers."""
        stream = self._simulator.layout.numbers["env.rng.state"]
        write_number(self._simulator.memory, stream, Rng(seed).state)

    def step(self, action: int) -> tuple[float, bool, bool]:
        """The reward, and whether the episode terminated or was truncated."""
        steps, log = self._simulator.steps, self._replayer.history.timeline.log
        if steps == self._next_change:  # only if the last episode's end was ignored
            self._change()
        self._simulator.take_steps(
            StepOptions(steps + 1, NEVER, action, True), log, None, self._kernel
        )
        step = self._env.recorded(steps)
        reward = float(self._env.recorded_reward(steps, self._outcomes))
        terminated = self._outcomes.ends.item(step.outcome)
        truncated = not terminated and int(step.episode_step) >= self._step_limit
        if steps + 1 == self._next_change and not (terminated or truncated):
            truncated = place_in(self.world.at(steps + 1), self._simulator) is None
            if not truncated:
                self._change()
        return reward, terminated, truncated

    def _change(self) -> None:
        self._replayer.settle()
        self._follow()

    def state_and_percept(self) -> tuple[int, Percept]:
        state, observation, *time = map(self._simulator.memory.item, self._words)
        return state, self._sightings.percept(state, observation, observation, glance_at(*time))

    def moment(self) -> Moment:
        return self._replayer.moment()
