"""What stays the same throughout a run, and the state that it starts in."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Generic
from weakref import WeakKeyDictionary

from fogwalk.engine import references
from fogwalk.engine.dynamics import Dynamics, Sightings, scatter_noise
from fogwalk.engine.faults import AgentFault, blaming
from fogwalk.engine.layout import Layout, Root, Shape, is_table
from fogwalk.engine.sharing import check_unshared
from fogwalk.engine.walk import State, Walk
from fogwalk.engine.watch import Watch
from fogwalk.learning import Agent, AgentSpec, Handover, Rng, Task
from fogwalk.learning.component import Constant, Table
from fogwalk.learning.loading import point_to
from fogwalk.world import World

USE_THE_RUNS_STREAM = "so the run could not be rewound or repeated. Draw from `self.rng`."


class Block(Generic[Root]):
    """A component in memory of its own, for the loop to read."""

    def __init__(self, root: Root, writeable: bool = False) -> None:
        self.layout = Layout(root, writeable)
        self.memory, _ = self.layout.pack(root)
        self.root = self.layout.bind(self.memory)


_dynamics: WeakKeyDictionary[World, Block[Dynamics]] = WeakKeyDictionary()
_kernels: dict[tuple[Any, ...], Callable[..., None] | str] = {}


class Blueprint:
    def __init__(
        self,
        world: World,
        agent: AgentSpec,
        seed: int,
        params: Mapping[str, Any],
        handover: Handover | None,
    ) -> None:
        self.world, self.agent, self.seed = world, agent, seed
        self.params, self.handover = dict(params), handover
        if world not in _dynamics:
            _dynamics[world] = Block(Dynamics(world))
        self.dynamics = _dynamics[world]
        rng = Rng(seed)
        noise_cells = scatter_noise(world, rng)
        self.sightings = Block(Sightings(world, noise_cells))
        self.task = Task(world, handover)
        state = State(Walk(rng, world.model.states, noise_cells), self._set_up(rng))
        with blaming(agent):
            check_unshared(state)
        self.layout = Layout(state)
        self.first_state = self.layout.pack(state)

    def kernel(self) -> Callable[..., None] | str:
        """The compiled step loop, or a line saying why there is none."""
        blocks = self.dynamics, self.sightings, idle_watch()
        shapes = (self.layout.shape, *(block.layout.shape for block in blocks))
        key = shapes, self._inspect_code()[0]
        if key not in _kernels:
            _kernels[key] = self._compile(shapes)
        return _kernels[key]

    def _inspect_code(self) -> tuple[str, references.Chance | None]:
        # A class that was not loaded by us may live among globals that change between runs.
        return (_inspect_once if self.agent.folder else _inspect)(self.agent.cls)

    def _compile(self, shapes: tuple[Shape, ...]) -> Callable[..., None] | str:
        from fogwalk.engine.compiler.kernel import build_kernel
        from fogwalk.engine.compiler.obstacles import Uncompilable

        try:
            return build_kernel(shapes)
        except Uncompilable as obstacle:
            if mistake := obstacle.mistake(self.agent):
                raise AgentFault(mistake) from None
            return obstacle.describe(self.agent, self.first_state[1])

    def _set_up(self, rng: Rng) -> Agent:
        cls = self.agent.cls
        if chance := self._inspect_code()[1]:
            cause = f"`{chance.name}` differs from one replay to the next, {USE_THE_RUNS_STREAM}"
            raise AgentFault(point_to(chance.file, chance.line, chance.text, cause))
        if cls.__init__ is not Agent.__init__:
            raise self._fault("an agent has no `__init__`. Rename it `setup(self, task)`.")
        return set_up(self.agent, self.params, self.task, rng)

    def _fault(self, cause: str) -> AgentFault:
        return AgentFault(point_to(self.agent.path, None, None, cause))


def set_up(spec: AgentSpec, params: Mapping[str, Any], task: Task, rng: Rng) -> Agent:
    """An agent as its `setup` leaves it, in plain objects."""
    with blaming(spec):
        agent = spec.cls()
        vars(agent).update(params, task=task, rng=rng, gamma=float(task.discount))
        agent.actions = Constant(task.actions)
        agent.setup(task)
    for name, array in vars(agent).items():
        # A plain array of the right shape is taken to be by observation and action.
        if is_table(array) and array.shape == (task.observations, task.actions):
            vars(agent)[name] = table = array.view(Table)
            table.axes = getattr(array, "axes", ()) or ("observation", "action")
    return agent


def _inspect(cls: type) -> tuple[str, references.Chance | None]:
    return references.fingerprint(cls), references.outside_chance(cls)


_inspect_once = cache(_inspect)


@cache
def idle_watch() -> Block[Watch]:
    return Block(Watch([], 0), writeable=True)
