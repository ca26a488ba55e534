"""What stays the same in a run until its world changes, and the state that `setup` gives."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Generic
from weakref import WeakKeyDictionary

import numpy as np

from fogwalk.arithmetic import arithmetic, is_native
from fogwalk.arrays import Ints
from fogwalk.engine.compiler import references
from fogwalk.engine.compiler.fingerprint import Indescribable, fingerprint
from fogwalk.engine.run_spec import RunSpec
from fogwalk.engine.state import number_types
from fogwalk.engine.state.aliasing import check_unshared
from fogwalk.engine.state.env_state import EnvState, RunState
from fogwalk.engine.state.faults import AgentFault, agent_errors
from fogwalk.engine.state.heap import HeapSlot, may_be_held, slot_for
from fogwalk.engine.state.layout import Layout, Root
from fogwalk.engine.step.dynamics import Dynamics
from fogwalk.engine.step.remembering import HistoryDynamics, RememberingEnv
from fogwalk.engine.step.sightings import Sightings, scatter_noise, sightings_for
from fogwalk.engine.step.watchpoints import Watchpoints
from fogwalk.learning import Agent, AgentSpec, Rng, Task
from fogwalk.learning.component import Constant, ConstantTable, Table
from fogwalk.learning.tables import is_table
from fogwalk.learning.tracebacks import point_to
from fogwalk.world import World
from fogwalk.world.numbering import keeps_numbers, numbered_like

if TYPE_CHECKING:
    from fogwalk.analysis.histories import Histories

USE_THE_RUNS_STREAM = "so the run could not be rewound or repeated. Draw from `self.rng`."


class Block(Generic[Root]):
    """A component in memory of its own, for the loop to read."""

    def __init__(self, root: Root, writeable: bool = False) -> None:
        self.layout = Layout(root, writeable)
        self.memory, _ = self.layout.pack(root)
        self.root = self.layout.bind(self.memory)


# By world, and then by what gives the rows: its histories, or the world itself.
_dynamics: WeakKeyDictionary[World, WeakKeyDictionary[object, Block[Dynamics]]] = (
    WeakKeyDictionary()
)
# The latest for each world, since an experiment runs every agent with one seed before the next.
_sightings: WeakKeyDictionary[World, tuple[bytes, Block[Sightings]]] = WeakKeyDictionary()


def _sightings_in(world: World, noise_cells: Ints) -> Block[Sightings]:
    known, key = _sightings.get(world), noise_cells.tobytes()
    if not known or known[0] != key:
        known = _sightings[world] = key, Block(sightings_for(world, noise_cells))
    return known[1]


class Program:
    def __init__(
        self,
        spec: RunSpec,
        world: World | None = None,
        earlier: "Program | None" = None,
        rows_of: "Program | None" = None,
    ) -> None:
        """`spec` is as at step 0, and `world` is what a change has made of that of `earlier`.

        Histories keep the rows that they have in `rows_of`, or else in `earlier`.
        """
        self.earlier, self.began = earlier, 0  # the step at which its world came
        self.is_native: bool = earlier.is_native if earlier else is_native()  # its arithmetic
        self.notices: list[str] = []  # what the agent lost at that change
        self._next: tuple[World, Program] | None = None
        histories = spec.histories(world)
        self.spec, self.seed, self.params = spec, spec.seed, dict(spec.params)
        self.world, self.agent = world, agent = world or spec.world, spec.agent
        like = rows_of or earlier
        if histories and like and like.histories and keeps_numbers(world, like.world):
            histories = histories.after(like.histories)
        self.histories: Histories | None = histories
        known, rows = _dynamics.setdefault(world, WeakKeyDictionary()), histories or world
        if rows not in known:
            dynamics = HistoryDynamics(world, histories) if histories else Dynamics(world)
            known[rows] = Block(dynamics)
        self.dynamics = known[rows]
        rng = Rng(spec.seed)
        noise_cells = scatter_noise(world, rng)
        if earlier:
            noise_cells = _kept_noise(earlier, world, noise_cells)
            rng.state = earlier._stream
        self._noise_cells: Ints = noise_cells
        self._stream: int = rng.state  # as `setup` finds it
        self.sightings = _sightings_in(world, noise_cells)
        self.task = Task(world, spec.handover, agent.cls.given_model)
        if histories:
            self.task.observations = len(histories.names)
            self.task.observation_names = histories.names
        env = (RememberingEnv if histories else EnvState)(rng, world.model.states, noise_cells)
        state = RunState(env, self._set_up(rng))
        self.is_set_up_by_chance = rng.state != self._stream
        with agent_errors(agent):
            check_unshared(state)
        self.layout = Layout(state, heap=_heap_for(state.agent, agent))
        self.first_state = self.layout.pack(state)
        number_types.note(self.layout, state, *self.first_state)

    def followed_by(self, world: World, step: int) -> "Program":
        """For the rest of the run, if it changes to this world at this step."""
        known = self._next
        if not (known and known[0] is world and known[1].began == step):
            program = Program(self.spec, numbered_like(world, self.world), self)
            program.began = step
            known = self._next = world, program
        return known[1]

    def losses(self) -> list[str]:
        """What the agent has lost at changes of world: each thing once, with the latest step."""
        steps = {line: each.began for each in self._lineage() for line in each.notices}
        return [f"After the change at step {step:,}: {line}" for line, step in steps.items()]

    def _lineage(self) -> list["Program"]:
        """All that the run has had, from the first to this."""
        programs = [self]
        while earlier := programs[-1].earlier:
            programs.append(earlier)
        return programs[::-1]

    def _set_up(self, rng: Rng) -> Agent:
        cls = self.agent.cls
        if chance := (_chance_once if self.agent.folder else references.outside_chance)(cls):
            cause = f"`{chance.name}` differs from one replay to the next, {USE_THE_RUNS_STREAM}"
            raise AgentFault(point_to(chance.file, chance.line, chance.text, cause))
        if cls.__init__ is not Agent.__init__:
            cause = "an agent has no `__init__`. Rename it `setup(self, task)`."
            raise AgentFault(point_to(self.agent.path, None, None, cause))
        with arithmetic(self.is_native):
            return set_up(self.agent, self.params, self.task, rng)


def _heap_for(agent: Agent, spec: AgentSpec) -> HeapSlot | None:
    """For the containers that the agent's compiled code would use, if there are any."""
    held = {name: value for name, value in vars(agent).items() if may_be_held(value)}
    if spec.is_bundled and not held:
        return None
    try:
        code = fingerprint([spec.cls])
    except Indescribable:
        return None
    slot = slot_for({name: held[name] for name in held if name in code.names}, spec.classes)
    return slot if slot and (slot.names or code.makes_containers) else None


def _kept_noise(earlier: Program, world: World, scattered: Ints) -> Ints:
    """Each noise symbol stays where it lay, unless that is no longer floor."""
    old, grid, symbols = earlier.world.grid, world.grid, world.symbols
    if not (old and grid and symbols) or symbols.fixed_noise is not None:
        return scattered
    y, x = np.divmod(earlier._noise_cells[: len(scattered)], old.width)
    cells = np.full(len(scattered), -1)
    cells[: len(x)] = np.where(x < grid.width, y * grid.width + x, -1)
    is_lost = ~np.isin(cells, symbols.noise_floor)
    cells[is_lost] = scattered[~np.isin(scattered, cells)][: is_lost.sum()]
    return cells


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
