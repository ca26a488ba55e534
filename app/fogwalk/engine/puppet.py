"""The step loop with its actions supplied from outside, for other libraries' learners."""

from typing import Any

from fogwalk.engine.blueprint import Blueprint
from fogwalk.engine.dynamics import ENDS
from fogwalk.engine.kernels import kernel_for
from fogwalk.engine.loop import NEVER, Orders
from fogwalk.engine.machine import Machine, Snapshot
from fogwalk.engine.moment import Moment
from fogwalk.engine.player import begin
from fogwalk.engine.walk import RECENT
from fogwalk.learning import Agent, AgentSpec, Percept, Rng
from fogwalk.world import World


class Outsider(Agent):
    """Stands in for a learner that lives elsewhere."""

    def act(self, seen: Percept, rng: Rng) -> int:
        return 0


class Puppet:
    def __init__(self, world: World, seed: int) -> None:
        blueprint = Blueprint(world, AgentSpec(Outsider), seed, {}, None)
        self._machine = machine = Machine(blueprint)
        self._world, self._sightings = blueprint.dynamics.root, blueprint.sightings.root
        self._player, kernel = begin(machine), kernel_for(blueprint)
        self._kernel = None if isinstance(kernel, str) else kernel
        self._recent = machine.view().walk.recent

    def __reduce__(self) -> tuple[Any, ...]:
        blueprint = self._machine.blueprint
        return Puppet, (blueprint.world, blueprint.seed), self._machine.snapshot()

    def __setstate__(self, snapshot: Snapshot) -> None:
        self._machine.restore(snapshot)

    def begin_episode(self) -> None:
        self._machine.begin_episode()

    def step(self, action: int) -> tuple[float, bool, bool]:
        """The reward, and whether the episode terminated or was truncated."""
        steps, log = self._machine.steps, self._player.history.timeline.log
        self._machine.take_steps(Orders(steps + 1, NEVER, action, True), log, None, self._kernel)
        outcome, _, _, age = self._recent[4 * (steps % RECENT) :][:4].tolist()
        terminated = bool(self._world.flags[outcome] & ENDS)
        truncated = not terminated and age >= self._world.step_limit
        return float(self._world.reward[outcome]), terminated, truncated

    def percept(self) -> Percept:
        number = self._machine.number
        return self._sightings.percept(number("state"), number("observation"))

    def moment(self) -> Moment:
        return self._player.moment()
