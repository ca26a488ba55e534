"""The step loop with its actions supplied from outside, for other libraries' learners."""

from dataclasses import replace
from typing import Any

from fogwalk.engine.kernel_cache import kernel_for
from fogwalk.engine.program import Program
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.replay.replayer import begin
from fogwalk.engine.run_spec import RunSpec
from fogwalk.engine.simulator import Simulator, Snapshot
from fogwalk.engine.state.env_state import glance_at
from fogwalk.engine.step.loop import NEVER, StepOptions
from fogwalk.learning import Agent, AgentSpec, Percept, Rng
from fogwalk.world import World

_SENSED = ("state", "observation", "sight_key", "steps", "episode_steps")


class ExternalAgent(Agent):
    """Stands in for a learner that lives elsewhere."""

    def act(self, seen: Percept, rng: Rng) -> int:
        return 0


class SteppedEnv:
    def __init__(self, world: World, seed: int) -> None:
        program = Program(RunSpec(world, AgentSpec(ExternalAgent), seed))
        self._simulator = simulator = Simulator(program)
        self._outcomes, self._step_limit = world.model.outcomes, world.step_limit
        self._sightings = program.sightings.root
        self._replayer, kernel = begin(simulator), kernel_for(program)
        self._kernel = None if isinstance(kernel, str) else kernel
        self._env = simulator.view().env
        self._words = [program.layout.numbers[f"env.{at}"].word for at in _SENSED]

    def __reduce__(self) -> tuple[Any, ...]:
        program = self._simulator.program
        snapshot = replace(self._simulator.snapshot(), program=None)
        return SteppedEnv, (program.world, program.seed), snapshot

    def __setstate__(self, snapshot: Snapshot) -> None:
        self._simulator.restore(snapshot)

    def begin_episode(self) -> None:
        self._simulator.begin_episode()

    def step(self, action: int) -> tuple[float, bool, bool]:
        """The reward, and whether the episode terminated or was truncated."""
        steps, log = self._simulator.steps, self._replayer.history.timeline.log
        self._simulator.take_steps(
            StepOptions(steps + 1, NEVER, action, True), log, None, self._kernel
        )
        step = self._env.recorded(steps)
        terminated = self._outcomes.ends.item(step.outcome)
        truncated = not terminated and int(step.episode_step) >= self._step_limit
        return float(self._env.recorded_reward(steps, self._outcomes)), terminated, truncated

    def state_and_percept(self) -> tuple[int, Percept]:
        state, observation, *time = map(self._simulator.memory.item, self._words)
        return state, self._sightings.percept(state, observation, observation, glance_at(*time))

    def moment(self) -> Moment:
        return self._replayer.moment()
