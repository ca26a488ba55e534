"""A run at one step, frozen: safe to read on any thread, and reading it changes nothing."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from fogwalk.arrays import Floats, Ints
from fogwalk.engine.behaviour import Behaviour, behaviour_of
from fogwalk.engine.replay.history import Timeline
from fogwalk.engine.replay.interventions import Teleport, world_changes
from fogwalk.engine.simulator import Simulator
from fogwalk.engine.state.curve import Curve
from fogwalk.engine.state.env_state import RECENT, glance_at
from fogwalk.engine.state.faults import AgentFault, agent_errors
from fogwalk.engine.step.remembering import RememberingEnv
from fogwalk.errors import FogwalkError, suggest
from fogwalk.learning import Agent, Percept, Picture, Step, epsilon_greedy_policy
from fogwalk.learning.component import Axis
from fogwalk.learning.tables import TableView, views_of
from fogwalk.world import World
from fogwalk.world.core.episode import Episode

_BY_PAIR: tuple[Axis, ...] = ("observation", "action")
_Shown = TypeVar("_Shown")


class Transition(NamedTuple):
    step: int
    episode_step: int  # 1 for the first step of an episode
    state: int
    observation: int
    action: int
    next_state: int
    next_observation: int
    reward: float
    kind: int  # index into the model's `outcomes.kind_names`
    terminated: bool
    truncated: bool
    reached_goal: bool
    row: int  # of the agent's tables: its observation, or with a `memory` its history
    next_row: int


class Moment:
    """When a step ends an episode, the next has already begun: `state` is its start."""

    def __init__(self, simulator: Simulator, timeline: Timeline, params: Mapping[str, Any]) -> None:
        """`simulator` becomes the moment's own."""
        program, state = simulator.program, simulator.view()
        self.world, self.agent, self.seed = program.world, program.agent, program.seed
        self.params = params
        self.learner: Agent = state.agent  # a copy of the agent itself
        self.problems: list[str] = []  # mistakes in the agent's display methods
        self._env = env = state.env
        self.program, self._timeline = program, timeline
        self.steps, self.episodes, self.goals = env.steps, env.episodes, env.goals
        self.furthest = timeline.furthest
        self.episode_steps, self.episode_return = env.episode_steps, env.episode_return
        self.steps_here = min(env.episode_steps, env.steps - program.began)  # in this world
        self.state, self.observation = env.state, env.observation
        self.memory, self.row = program.spec.memory, env.row()
        self.noise_cells: Ints = env.noise_cells
        self.visits: Ints = env.visits
        self._policies: dict[bool, Floats | None] = {}

    @cached_property
    def in_view(self) -> Ints:
        """The instances within sight, though the agent may miss them."""
        return self.program.sightings.root.within_sight(self.state)

    @cached_property
    def seen(self) -> Percept:
        """What the agent will act on next."""
        sightings = self.program.sightings.root
        return sightings.percept(self.state, self.row, self.observation, self._env.glance())

    def percepts(self, move: Transition) -> tuple[Percept, Percept]:
        """What the agent sensed before and after any earlier move of this run."""
        percept, key = self.program.sightings.root.percept, self._env.sight_key
        before, after = (glance_at(key, move.step - ago, move.episode_step - ago) for ago in (1, 0))
        return (
            percept(move.state, move.row, move.observation, before),
            percept(move.next_state, move.next_row, move.next_observation, after),
        )

    def view_at(self, state: int, observation: int, step: int, episode_step: int) -> Ints:
        """`seen.view` as it was after any step of this run, with its errors."""
        glance = glance_at(self._env.sight_key, step, episode_step)
        return self.program.sightings.root.view(state, observation, glance)

    def last_step(self) -> Step:
        return self.step_of(self.last(1)[0])

    def step_of(self, move: Transition) -> Step:
        """As the agent's `learn` was given it."""
        seen, after = self.percepts(move)
        return Step(
            seen=seen,
            action=move.action,
            reward=move.reward,
            next=after,
            terminated=move.terminated,
            truncated=move.truncated,
            reached_goal=move.reached_goal,
            gamma=self.program.dynamics.root.discount,
        )

    @property
    def latest_rows(self) -> Ints | None:
        """With a `memory`: by state, the history that the agent last had there, or -1."""
        return self._env.latest_rows if isinstance(self._env, RememberingEnv) else None

    @cached_property
    def recent(self) -> list[Transition]:
        """The last steps in this world, oldest first."""
        return self.last(RECENT)

    def last(self, count: int) -> list[Transition]:
        model, outcomes = self.world.model, self.world.model.outcomes
        steps = np.arange(max(self.steps - min(count, RECENT), self.program.began), self.steps)
        outcome, seen, next_seen, age = self._env.recorded(steps)
        rows = np.searchsorted(outcomes.first, outcome.astype(outcomes.first.dtype), "right") - 1
        state, action = np.divmod(rows, model.actions)
        ends = outcomes.ends[outcome]
        columns = (
            *(steps + 1, age, state, seen, action, outcomes.next_state[outcome], next_seen),
            *(self._env.recorded_reward(steps, outcomes), outcomes.kind[outcome], ends),
            *(~ends & (age >= self.world.step_limit), outcomes.reaches_goal[outcome]),
            *self._env.recorded_rows(steps),
        )
        return list(map(Transition._make, zip(*(each.tolist() for each in columns), strict=True)))

    def episode(self, moves: Sequence[Transition] | None = None) -> Episode:
        """The episode under way, from these last moves of it, or else from those at hand.

        If the world changed in the course of it, it is as if it had been begun there by hand.
        """
        moves = self.last(self.episode_steps) if moves is None else moves
        began = self.steps - self.steps_here
        age = self.episode_steps - self.steps_here
        is_after_change = bool(self.program.earlier) and began == self.program.began
        by_hand = (each for each in self._timeline.interventions if isinstance(each, Teleport))
        errs = bool(self.program.sightings.root.errs)

        def noticed(step: int) -> Ints:
            return (self.percepts(moves[step])[0] if step < len(moves) else self.seen).instances

        return Episode(
            actions=np.array([move.action for move in moves], np.int64),
            rewards=np.array([move.reward for move in moves], float),
            observations=np.array([*(move.observation for move in moves), self.observation]),
            states=np.array([*(move.state for move in moves), self.state]),
            noise_cells=self.noise_cells,
            began_by_hand=is_after_change or any(move.step == began for move in by_hand),
            is_whole=len(moves) == self.steps_here,
            noticed=noticed if errs else None,
            first_glance=glance_at(self._env.sight_key, began, age) if errs else 0,
        )

    @cached_property
    def changes(self) -> list[tuple[int, World]]:
        """The steps at which the world changes, up to the furthest reached, and to what."""
        first, interventions = self.program.spec.world, self._timeline.interventions
        return list(world_changes(first, interventions, self.furthest))

    @property
    def last_world(self) -> World:
        """The latest that the run has had, which lies ahead if it was rewound past a change."""
        return self.changes[-1][1] if self.changes else self.world

    def world_at(self, step: int) -> World:
        """The one that the next step was taken in. Its observations may be numbered otherwise."""
        earlier = [world for when, world in self.changes if when <= step]
        return earlier[-1] if earlier else self.program.spec.world

    @cached_property
    def curve(self) -> Curve:
        """Up to the furthest step reached, which may lie ahead."""
        return self._timeline.curve()

    @cached_property
    def sources(self) -> dict[str, tuple[str, TableView]]:
        """For each of `tables`, the agent's attribute that holds it, and how it is read."""
        arrays = self.program.layout.arrays
        return {
            name + suffix: (name, view)
            for name, value in self._public.items()
            for suffix, view in views_of(value, arrays.get(f"agent.{name}")).items()
            if not suffix or name + suffix not in self._public
        }

    @cached_property
    def axes(self) -> dict[str, tuple[Axis, ...]]:
        """What the axes of each of `tables` mean."""
        return {name: view.axes for name, (_, view) in self.sources.items()}

    @cached_property
    def tables(self) -> dict[str, NDArray[Any]]:
        """A traced table `q` also gives `q_trace`."""
        return {name: self.table(name) for name in self.axes}

    def table(self, name: str) -> NDArray[Any]:
        return self.sources[name][1].values()

    def check_entry(self, table: str, index: tuple[int, ...] = ()) -> None:
        if table not in self.axes:
            raise FogwalkError(f"The agent has no table '{table}'. {suggest(table, self.axes)}")
        try:
            self.table(table)[index]
        except IndexError:
            shape = self.table(table).shape
            raise FogwalkError(f"'{table}' has shape {shape}, so no entry {index}.") from None

    def labels(self, axis: Axis) -> Sequence[str]:
        if axis == "observation":
            return self.program.task.observation_names
        return _axis_labels(self.world, axis)

    def entry_name(self, table: str, index: tuple[int, ...]) -> str:
        """An entry as a breakpoint names it: `q(12,7 right)`."""
        places = zip(self.axes[table], index, strict=True)
        parts = [str(at) if axis == "index" else self.labels(axis)[at] for axis, at in places]
        return f"{table}({' '.join(parts)})"

    @cached_property
    def numbers(self) -> dict[str, float | int | bool]:
        fixed = {"gamma", "actions"}
        return {
            name: value
            for name, value in self._public.items()
            if isinstance(value, int | float) and name not in fixed
            if self.params.get(name) != value  # a parameter shows only if the agent changes it
        }

    @cached_property
    def collections(self) -> dict[str, Any]:
        """The agent's dicts and lists. They may hold what it learned, but they are not tables."""
        return {
            name: value
            for name, value in self._public.items()
            if isinstance(value, dict | list) and value and name not in self.params
        }

    @cached_property
    def main_table(self) -> str | None:
        """The table that `greedy` refers to."""
        by_pair = [name for name, axes in self.axes.items() if axes == _BY_PAIR]
        declared = self.learner.main_table
        return declared if declared in by_pair else next(iter(by_pair), None)

    @cached_property
    def acted_on(self) -> str | None:
        """The table that the last action was read from."""
        name = self._shown(self.learner.acted_on, None)
        name = name if name and self.axes.get(name) == _BY_PAIR else self.main_table
        return None if name in self.behaviour.ignores else name

    @cached_property
    def status(self) -> list[tuple[str, str]]:
        return self._shown(lambda: [(str(k), str(v)) for k, v in self.learner.status().items()], [])

    @cached_property
    def views(self) -> dict[str, Floats]:
        def checked() -> dict[str, Floats]:
            views = self.learner.views(self.steps)
            return {name: self._by_pair(view, "views") for name, view in views.items()}

        return self._shown(checked, {})

    @cached_property
    def pictures(self) -> dict[str, Picture]:
        def checked() -> dict[str, Picture]:
            pictures = {str(title): each for title, each in self.learner.pictures().items()}
            for title, each in pictures.items():
                if not isinstance(each, Picture):
                    raise TypeError(
                        f"`pictures` gave a {type(each).__name__} for '{title}', where a CellMap, "
                        "a Matrix or AlphaVectors is needed"
                    )
            return pictures

        return self._shown(checked, {})

    @cached_property
    def own_belief(self) -> Floats | None:
        def checked() -> Floats | None:
            if (given := self.learner.belief()) is None:
                return None
            belief, states = np.array(given, float), self.world.model.states
            if belief.shape != (states,) or not (belief.min() >= 0 and belief.sum() < 1.001):
                raise ValueError(f"`belief` must give a probability for each of {states:,} states")
            return belief

        return self._shown(checked, None)

    @cached_property
    def memory_state(self) -> Floats | None:
        def flat() -> Floats | None:
            memory = self.learner.memory_state()
            return None if memory is None else np.array(memory, float).ravel()

        return self._shown(flat, None)

    @cached_property
    def behaviour(self) -> Behaviour:
        return behaviour_of(self.learner, self.program)

    @property
    def policy_is_behaviour(self) -> bool:
        """Whether `policy()` is known to give the chances of the agent's next action. Cheap."""
        return self.behaviour.follows_policy

    @property
    def can_be_scored_exactly(self) -> bool:
        return self.behaviour.follows_policy and self.behaviour.is_memoryless

    @property
    def policy_is_frozen_view(self) -> bool:
        """Whether `policy()` may change within an episode for other reasons than learning."""
        return not self.behaviour.is_memoryless

    @property
    def greedy_refusal(self) -> str | None:
        """Why `run.score(greedy=True)` would be refused, if it would."""
        if self.main_table in self.behaviour.acts_on:
            return None
        if self.can_be_scored_exactly and not self.main_table:
            return None
        table = f"its table '{self.main_table}'" if self.main_table else "a table"
        return (
            f"{self.agent.name} has no greedy policy to score: it may have memory, or choose by "
            f"more than {table}. Score it as it acts. You can turn its exploration off first."
        )

    def policy(self, greedy: bool = False) -> Floats | None:
        """Probabilities by observation and action. Greedy splits exact ties evenly."""
        if greedy not in self._policies:
            self._policies[greedy] = self._shown(lambda: self._policy(greedy), None)
        return self._policies[greedy]

    @cached_property
    def minimises(self) -> bool:
        """Whether the main table holds costs: its policy always prefers a row's lowest entry."""
        if not self.main_table or self.agent.is_bundled or (policy := self.policy()) is None:
            return False
        table, rows, top = self.table(self.main_table), np.arange(len(policy)), policy.max(1)
        prefers_lowest = (policy[rows, table.argmin(1)] == top).all()
        return bool(prefers_lowest and (policy[rows, table.argmax(1)] < top).any())

    def _policy(self, greedy: bool) -> Floats | None:
        if greedy and self.main_table:
            table = self.table(self.main_table)
            return epsilon_greedy_policy(-1.0 * table if self.minimises else table, 0.0)
        policy = None if self._has_outgrown_policy() else self.learner.policy()
        if policy is None:
            return None
        policy = self._by_pair(policy, "policy")
        if not (policy.min() >= 0 and np.abs(np.einsum("oa->o", policy) - 1).max() < 1e-6):
            raise ValueError("each row of `policy` must be probabilities that sum to 1")
        return epsilon_greedy_policy(policy, 0.0) if greedy else policy

    def _has_outgrown_policy(self) -> bool:
        """Whether `policy` was written for a parent's `act`, and is not known to fit this one."""
        family = map(vars, type(self.learner).__mro__)
        nearest = next(members for members in family if "act" in members or "policy" in members)
        return "policy" not in nearest and not self.policy_is_behaviour

    def _by_pair(self, table: Any, method: str) -> Floats:
        shape = self.program.task.observations, self.program.task.actions
        if np.shape(table) != shape:
            raise ValueError(f"`{method}` gave shape {np.shape(table)}, where {shape} is needed")
        return np.array(table, float)

    def _shown(self, compute: Callable[[], _Shown], otherwise: _Shown) -> _Shown:
        """A mistake in how an agent shows itself must not stop whoever is looking."""
        try:
            with agent_errors(self.agent), np.errstate(all="ignore"):
                return compute()
        except AgentFault as fault:
            self.problems.append(str(fault))
            return otherwise

    @cached_property
    def _public(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self.learner).items() if name[0] != "_"}


def _axis_labels(world: World, axis: Axis) -> Sequence[str]:
    symbols = world.symbols
    if axis == "action":
        return world.model.action_names
    if symbols and axis == "symbol":
        return symbols.names
    if symbols and axis == "instance":
        return [f"{symbols.names[kind]}#{at}" for at, kind in enumerate(symbols.instance_symbol)]
    return ()
