"""An experiment file, checked and spelt out: which agent runs on which task, and how."""

import math
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fogwalk.analysis.metrics import Measure, Policy, Tracked
from fogwalk.engine import AgentFault, Moment, Run, RunSpec
from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.agent_inputs import same_inputs
from fogwalk.experiment.plan.claim_parser import Comparison, Probe
from fogwalk.experiment.plan.figure_spec import FigureSpec
from fogwalk.experiment.plan.measure_spec import ClaimSpec
from fogwalk.experiment.plan.runs import SourceTask, advance, digest_of, world_of
from fogwalk.experiment.plan.schedule import ROW_FORMAT, Schedule
from fogwalk.experiment.plan.spec import Control
from fogwalk.experiment.plan.statistic import Statistic
from fogwalk.experiment.plan.values import Selection, setting_name, shown
from fogwalk.learning import AgentBundle
from fogwalk.learning.payload import Payload
from fogwalk.learning.registry import GIVEN_THE_MODEL
from fogwalk.world import World, WorldSource

_VERSION = version("fogwalk")
_PLAY_ON_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class PlannedTask:
    family: str  # the name of its entry in the file, which a sweep shares
    swept: dict[str, Any]  # its value of each key that the entry sweeps
    detail: str  # its store and goal, which tell it from the rest of the group
    store: int | None  # the seed of a generated store
    goal: str | None
    world: WorldSource
    source: SourceTask | None
    schedule: Schedule
    measure: Measure  # what its runs are ranked by

    @cached_property
    def group(self) -> str:
        """Shared by the entry's stores and goals at one setting of its sweep."""
        return setting_name(self.family, self.swept)

    def is_at(self, where: dict[str, Any]) -> bool:
        """Whether it has one of the given values of each key."""
        return all(
            key in self.swept and self.swept[key] in _choices(wanted)
            for key, wanted in where.items()
        )

    @property
    def label(self) -> str:
        return f"{self.group}, {self.detail}" if self.detail else self.group

    @property
    def changes(self) -> list[int]:
        """The steps at which its world changes, unless they come after the end of every run."""
        steps = [step for step, _ in world_of(self.world).changes]
        schedule = self.schedule
        return [step for step in steps if schedule.unit != "steps" or step <= schedule.marks[-1]]

    def world_after(self, changes: int) -> World:
        return world_of(self.world).at([0, *self.changes][changes])

    def horizon(self, policy: Policy) -> int:
        """The step at which this policy's episodes are cut, in the end."""
        return self.world_after(-1).step_limit if policy == "training" else self.schedule.horizon


@dataclass(frozen=True, eq=False)
class Variant:
    """An agent with one setting of its parameters."""

    name: str
    family: str  # the name of its entry in the file, which a sweep shares
    agent: AgentBundle
    params: dict[str, Any]
    swept: dict[str, Any]
    control: Control | None
    groups: tuple[str, ...]
    memory: int = 0
    stores_seen: int | None = None
    given_model: bool = False

    def label(self, name: str = "") -> str:
        """Its name, or another for it, as it is shown beside other agents."""
        return (name or self.name) + GIVEN_THE_MODEL * self.given_model

    def handover(self, learned: list[Payload], seed: int) -> Payload:
        """Its own, from those that the source task gave after each of its worlds."""
        payload, control = learned[(self.stores_seen or 0) - 1], self.control or "learned"
        return payload if control == "learned" else payload.controlled(control, seed)

    def spec(self, task: PlannedTask, seed: int = 0, handover: Payload | None = None) -> RunSpec:
        world, agent = world_of(task.world), self.agent.open()
        return RunSpec(world, agent, seed, self.params, handover, self.memory)

    def preview(self, task: PlannedTask) -> Moment:
        """The agent before its first step, to see which tables it has."""
        return Run.from_spec(self.spec(task)).moment()


@dataclass(frozen=True, eq=False)
class Arm:
    """One variant on one task: a run for each seed."""

    index: int
    task: PlannedTask
    variant: Variant
    probes: tuple[Probe, ...]
    tracked: dict[Measure, Tracked] = field(default_factory=dict)

    @property
    def source(self) -> SourceTask | None:
        return self.task.source if self.variant.control else None

    @property
    def own_agents(self) -> list[AgentBundle]:
        """Those that are not part of Fogwalk, the source task's included."""
        agents = [each.agent for each in (self.variant, self.source) if each]
        return [agent for agent in agents if not agent.is_bundled]

    @cached_property
    def digest(self) -> str:
        variant = self.variant
        extras = self.source, variant.control, variant.memory, variant.stores_seen
        return digest_of(self.task.world, variant.agent, variant.params, *extras)

    def run_id(self, seed: int) -> str:
        return f"{self.digest[:10]}-{seed}"

    @cached_property
    def key(self) -> str:
        """Results may be reused only under the same key."""
        parts = (_VERSION, ROW_FORMAT, self.digest, self.task.schedule, self.probes, *self.tracked)
        return sha256(repr(parts).encode()).hexdigest()[:32]

    @property
    def points_shape(self) -> tuple[int, int, int]:
        return self.task.schedule.points_shape

    @cached_property
    def width(self) -> int:
        changes = len(self.task.changes) if self.tracked else 0
        return self.task.schedule.row_width(self.probes, self.tracked.values(), changes)

    def start(self, seed: int, handover: Payload | None = None) -> Run:
        """One of its runs, at step 0. Giving its `handover` saves running the source task again."""
        if self.source and not handover:
            handover = self.variant.handover(self.source.learn(seed), seed)
        return Run.from_spec(self.variant.spec(self.task, seed, handover))

    def replay(self, seed: int, step: int | None = None) -> Run:
        """One of its runs, at `step` or else its end."""
        with same_inputs(self.own_agents) as notices:
            run = self._replay(seed, step)
        run.notices.extend(notices)
        return run

    def _replay(self, seed: int, step: int | None) -> Run:
        run, schedule = self.start(seed), self.task.schedule
        run.prepare()
        # Playing on past the step puts the rest on the timeline, which is worth a short wait.
        deadline = math.inf if step is None else time.monotonic() + _PLAY_ON_SECONDS
        with suppress(AgentFault):  # a run that failed opens at the step before its fault
            advance(run, schedule.unit, schedule.marks[-1], lambda _: time.monotonic() > deadline)
        if step is not None:
            run.seek(step)
        return run


@dataclass(frozen=True)
class Claim:
    spec: ClaimSpec
    comparisons: tuple[Comparison, ...]


@dataclass(eq=False)
class Plan:
    name: str
    description: str
    path: Path
    called: str  # how the command line names it
    text: str
    seeds: range
    tasks: list[PlannedTask]
    variants: list[Variant]
    statistic: Statistic = field(default_factory=Statistic)
    figures: list[FigureSpec] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    arms: dict[tuple[PlannedTask, str], Arm] = field(default_factory=dict)  # by task and name

    @property
    def run_count(self) -> int:
        return len(self.arms) * len(self.seeds)

    @property
    def swept_keys(self) -> list[str]:
        """Those of its tasks, in the file's order."""
        return list(dict.fromkeys(key for task in self.tasks for key in task.swept))

    def select(self, selection: Selection) -> list[PlannedTask]:
        return [
            task
            for task in self.tasks
            if not selection.tasks or {task.group, task.family} & set(selection.tasks)
            if task.is_at(selection.where)
            if not selection.goals or task.goal in selection.goals
        ]

    def variants_on(self, tasks: list[PlannedTask], named: Iterable[str] = ()) -> list[Variant]:
        """Those that run on every one of the tasks; if any are named, only those."""
        names = set(named)
        return [
            variant
            for variant in self.variants
            if not names or names & {variant.name, variant.family}
            if all(task.group in variant.groups for task in tasks)
        ]

    def find_run(self, run_id: str) -> tuple[Arm, int]:
        """The arm and seed of the run that the report or runs.csv gives this id to."""
        _, _, seed = run_id.partition("-")
        if seed.isdecimal() and len(seed) < 12:
            for arm in self.arms.values():
                if arm.run_id(int(seed)) == run_id:
                    return arm, int(seed)
        raise FogwalkError(
            f"{self.called} has no run '{run_id}'. Copy an id from the report or runs.csv. If this "
            "is one, its world, agent, parameters or a file that the agent reads have changed "
            "since: run the experiment again."
        )


def by_group(tasks: Iterable[PlannedTask]) -> dict[str, list[PlannedTask]]:
    groups: dict[str, list[PlannedTask]] = {}
    for task in tasks:
        groups.setdefault(task.group, []).append(task)
    return groups


def _choices(wanted: Any) -> list[Any]:
    """A list is one value, such as a size, or else several."""
    return [shown(wanted), *map(shown, wanted if isinstance(wanted, list) else ())]
