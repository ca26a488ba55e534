"""What stays the same throughout a run, and the state that it starts in."""

from collections.abc import Mapping
from functools import cache
from typing import Any, Generic
from weakref import WeakKeyDictionary

from fogwalk.engine.compiler import references
from fogwalk.engine.run_spec import RunSpec
from fogwalk.engine.state import number_types
from fogwalk.engine.state.aliasing import check_unshared
from fogwalk.engine.state.env_state import EnvState, RunState
from fogwalk.engine.state.faults import AgentFault, agent_errors
from fogwalk.engine.state.layout import Layout, Root
from fogwalk.engine.step.dynamics import Dynamics
from fogwalk.engine.step.remembering import HistoryDynamics, RememberingEnv
from fogwalk.engine.step.sightings import scatter_noise, sightings_for
from fogwalk.engine.step.watchpoints import Watchpoints
from fogwalk.learning import Agent, AgentSpec, Rng, Task
from fogwalk.learning.component import Constant, ConstantTable, Table
from fogwalk.learning.tables import is_table
from fogwalk.learning.tracebacks import point_to
from fogwalk.world import World

USE_THE_RUNS_STREAM = "so the run could not be rewound or repeated. Draw from `self.rng`."


class Block(Generic[Root]):
    """A component in memory of its own, for the loop to read."""

    def __init__(self, root: Root, writeable: bool = False) -> None:
        self.layout = Layout(root, writeable)
        self.memory, _ = self.layout.pack(root)
        self.root = self.layout.bind(self.memory)


_dynamics: WeakKeyDictionary[World, dict[int, Block[Dynamics]]] = WeakKeyDictionary()  # by memory


class Program:
    def __init__(self, spec: RunSpec) -> None:
        self.spec, self.seed, self.params = spec, spec.seed, dict(spec.params)
        self.world, self.agent = world, agent = spec.world, spec.agent
        self.histories = histories = spec.histories()
        if spec.memory not in (known := _dynamics.setdefault(world, {})):
            dynamics = HistoryDynamics(world, histories) if histories else Dynamics(world)
            known[spec.memory] = Block(dynamics)
        self.dynamics = known[spec.memory]
        rng = Rng(spec.seed)
        noise_cells = scatter_noise(world, rng)
        self.sightings = Block(sightings_for(world, noise_cells))
        self.task = Task(world, spec.handover, agent.cls.given_model)
        if histories:
            self.task.observations = len(histories.names)
            self.task.observation_names = histories.names
        env = (RememberingEnv if histories else EnvState)(rng, world.model.states, noise_cells)
        state = RunState(env, self._set_up(rng))
        with agent_errors(agent):
            check_unshared(state)
        self.layout = Layout(state)
        self.first_state = self.layout.pack(state)
        number_types.note(self.layout, state, *self.first_state)

    def _set_up(self, rng: Rng) -> Agent:
        cls = self.agent.cls
        if chance := (_chance_once if self.agent.folder else references.outside_chance)(cls):
            cause = f"`{chance.name}` differs from one replay to the next, {USE_THE_RUNS_STREAM}"
            raise AgentFault(point_to(chance.file, chance.line, chance.text, cause))
        if cls.__init__ is not Agent.__init__:
            cause = "an agent has no `__init__`. Rename it `setup(self, task)`."
            raise AgentFault(point_to(self.agent.path, None, None, cause))
        return set_up(self.agent, self.params, self.task, rng)


def set_up(spec: AgentSpec, params: Mapping[str, Any], task: Task, rng: Rng) -> Agent:
    """An agent as its `setup` leaves it, in plain objects."""
    with agent_errors(spec):
        agent = spec.cls()
        vars(agent).update(params, task=task, rng=rng, gamma=float(task.discount))
        agent.actions = Constant(task.actions)
        agent.setup(task)
    for name, array in vars(agent).items():
        # A plain array of the right shape is taken to be by observation and action.
        is_by_pair = is_table(array) and array.shape == (task.observations, task.actions)
        if is_by_pair and not isinstance(array, ConstantTable):
            vars(agent)[name] = table = array.view(Table)
            table.axes = getattr(array, "axes", ()) or ("observation", "action")
    return agent


_chance_once = cache(references.outside_chance)


@cache
def idle_watch() -> Block[Watchpoints]:
    return Block(Watchpoints([], 0), writeable=True)
