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
from fogwalk.engine.run_spec import SOURCE_SEED_OFFSET
from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.agent_inputs import same_inputs
from fogwalk.experiment.plan.claim_parser import Comparison, Probe
from fogwalk.experiment.plan.figure_spec import FigureSpec
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.measure_spec import ClaimSpec
from fogwalk.experiment.plan.runs import SourceTask, advance, digest_of, world_of
from fogwalk.experiment.plan.schedule import ROW_FORMAT, Schedule
from fogwalk.experiment.plan.spec import Carry, Control
from fogwalk.experiment.plan.statistic import Statistic
from fogwalk.experiment.plan.values import Selection, setting_name, shown
from fogwalk.learning import AgentBundle
from fogwalk.learning.payload import Payload
from fogwalk.learning.registry import GIVEN_THE_MODEL
from fogwalk.world import World, WorldSource

_VERSION = version("fogwalk")
_PLAY_ON_SECONDS = 1.0
_SEEDS_APART = 2 * SOURCE_SEED_OFFSET  # or each task of a sequence would draw the same numbers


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
    alias: str | None = None  # its world as the file names it, if the entry has no name
    before: "PlannedTask | None" = None  # in its sequence

    @cached_property
    def place(self) -> int:
        """How many tasks come before it."""
        return self.before.place + 1 if self.before else 0

    @property
    def names(self) -> tuple[str, ...]:
        """Any of which chooses it in a list of `tasks`."""
        return self.family, self.group, self.alias or self.family

    @cached_property
    def group(self) -> str:
        """Shared by the entry's stores and goals at one setting of its sweep."""
        return setting_name(self.family, self.swept)

    def is_at(self, where: dict[str, Any]) -> bool:
        """Whether it has one of the given values of each key."""
        return all(
            key in self.swept and self.swept[key] in choices(wanted)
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
    carry: Carry | None = None
    trains: bool = True
    entry: int = 0  # its place among the [[agents]]

    def label(self, name: str = "") -> str:
        """Its name, or another for it, as it is shown beside other agents."""
        return (name or self.name) + GIVEN_THE_MODEL * self.given_model

    def handover(self, learned: list[Payload], seed: int) -> Payload:
        """Its own, from those that the source task gave after each of its worlds."""
        payload, control = learned[(self.stores_seen or 0) - 1], self.control or "learned"
        return payload if control == "learned" else payload.controlled(control, seed)

    def spec(self, task: PlannedTask, seed: int = 0, handover: Payload | None = None) -> RunSpec:
        world, agent = world_of(task.world), self.agent.open()
        seed += task.place * _SEEDS_APART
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
    before: "Arm | None" = None  # whose runs it carries on from

    @property
    def source(self) -> SourceTask | None:
        is_handed_on = self.before and self.variant.carry == "handover"
        return self.task.source if self.variant.control and not is_handed_on else None

    @cached_property
    def sequence(self) -> "list[Arm]":
        """From the first that it carries on from, to itself."""
        arms = [self]
        while earlier := arms[-1].before:
            arms.append(earlier)
        return arms[::-1]

    @property
    def own_agents(self) -> list[AgentBundle]:
        """Those that are not part of Fogwalk, the source tasks' included."""
        parts = (self.variant, *(arm.source for arm in self.sequence))
        return list(
            dict.fromkeys(each.agent for each in parts if each and not each.agent.is_bundled)
        )

    @cached_property
    def digest(self) -> str:
        variant, task = self.variant, self.task
        extras = self.source, variant.control, variant.memory, variant.stores_seen
        digest = digest_of(task.world, variant.agent, variant.params, *extras)
        if variant.trains and not task.place:
            return digest
        carried = None
        if before := self.before:
            schedule = before.task.schedule
            carried = before.digest, schedule.unit, schedule.marks[-1], variant.carry
        return sha256(repr((digest, variant.trains, task.place, carried)).encode()).hexdigest()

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

    def start(self, seed: int, shared: "Shared | None" = None) -> Run:
        """One of its runs, at step 0. What `shared` already holds is not run again."""
        shared, arms = shared or Shared(seed), self.sequence
        latest, run = shared.latest.get(self.variant, (None, None))
        first = arms.index(latest) + 1 if latest in arms[:-1] else 0
        for arm in arms[first:]:
            if arm.before and run:
                try:
                    arm.before.go_to_end(run)
                except FogwalkError as error:
                    raise FogwalkError(f"In {arm.before.task.label}: {error}") from error
            run = arm._start_after(run if arm.before else None, shared)
        assert run
        if self.variant.carry:
            shared.latest[self.variant] = self, run
        return run

    def _start_after(self, earlier: Run | None, shared: "Shared") -> Run:
        handover = shared.handover(self.source, self.variant) if self.source else None
        if earlier and self.variant.carry == "handover":
            handover, earlier = earlier.handover(), None
        spec = self.variant.spec(self.task, shared.seed, handover)
        if earlier and not handover:
            spec = spec.offered(earlier.spec.handover)
        return Run.from_spec(spec, earlier)

    def go_to_end(self, run: Run) -> None:
        """Measuring may have left it before or after its end."""
        schedule = self.task.schedule
        (run.seek if schedule.unit == "steps" else run.seek_episode)(schedule.marks[-1])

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
        length = schedule.marks[-1] if self.variant.trains else 0
        with suppress(AgentFault):  # a run that failed opens at the step before its fault
            advance(run, schedule.unit, length, lambda _: time.monotonic() > deadline)
        if step is not None:
            run.seek(step)
        return run


class Shared:
    """What the runs with one seed need from other runs, so that each of those is made once."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.latest: dict[Variant, tuple[Arm, Run]] = {}
        self._learned: dict[SourceTask, list[Payload] | FogwalkError] = {}
        self._handovers: dict[tuple[SourceTask, Variant], Payload] = {}

    def handover(self, source: SourceTask, variant: Variant) -> Payload:
        if source not in self._learned:
            try:
                self._learned[source] = source.learn(self.seed)
            except FogwalkError as error:
                self._learned[source] = FogwalkError(f"In the source task: {error}")
        if isinstance(learned := self._learned[source], FogwalkError):
            raise learned
        if (source, variant) not in self._handovers:
            self._handovers[source, variant] = variant.handover(learned, self.seed)
        return self._handovers[source, variant]


@dataclass(frozen=True)
class Claim:
    spec: ClaimSpec
    comparisons: tuple[Comparison, ...]


@dataclass(eq=False)
class Plan:
    name: str
    description: str
    file: ExperimentFile
    called: str  # how the command line names it
    seeds: range
    tasks: list[PlannedTask]
    variants: list[Variant]
    statistic: Statistic = field(default_factory=Statistic)
    figures: list[FigureSpec] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    arms: dict[tuple[PlannedTask, str], Arm] = field(default_factory=dict)  # by task and name
    scoring: str | None = None  # in place of the file's
    tries_guesses: bool = False

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def text(self) -> str:
        return self.file.text

    @property
    def guesses(self) -> list[str]:
        """The names of those in the file, whether or not they are tried."""
        return list(dict.fromkeys(guess.name for guess in self.file.spec.guesses))

    @property
    def run_count(self) -> int:
        return len(self.arms) * len(self.seeds)

    @property
    def swept_keys(self) -> list[str]:
        """Those of its tasks, in the file's order."""
        return list(dict.fromkeys(key for task in self.tasks for key in task.swept))

    def select(self, selection: Selection) -> list[PlannedTask]:
        """The keys of `where` that only agents sweep leave out no task."""
        keys = self.swept_keys if selection.where else ()
        where = {key: wanted for key, wanted in selection.where.items() if key in keys}
        return [
            task
            for task in self.tasks
            if not selection.tasks or set(task.names) & set(selection.tasks)
            if task.is_at(where)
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


def task_names(tasks: Iterable[PlannedTask]) -> list[str]:
    return list(dict.fromkeys(name for task in tasks for name in task.names))


def choices(wanted: Any) -> list[Any]:
    """A list is one value, such as a size, or else several."""
    return [shown(wanted), *map(shown, wanted if isinstance(wanted, list) else ())]
