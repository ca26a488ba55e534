"""A run: one agent in one world, which can be advanced, rewound, questioned and saved."""

import io
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import NDArray

from fogwalk.analysis.policy import policy_in
from fogwalk.arguments import checked
from fogwalk.arrays import Floats, Ints
from fogwalk.engine.debug import queries
from fogwalk.engine.debug.breakpoints import BreakpointParser
from fogwalk.engine.debug.explanation import Explanation
from fogwalk.engine.debug.past import Past
from fogwalk.engine.evaluation.recall import Recall, recall
from fogwalk.engine.evaluation.scorer import Scorer
from fogwalk.engine.kernel_cache import kernel_for
from fogwalk.engine.replay import determinism
from fogwalk.engine.replay.interventions import (
    ChangeWorld,
    ForceAction,
    Intervention,
    SetParams,
    Teleport,
)
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.replay.replayer import Pace, Progress, Replayer, Watch
from fogwalk.engine.run_spec import RunSpec, whole_number
from fogwalk.engine.saves.destination import place_save
from fogwalk.engine.saves.read import Saved, read_save
from fogwalk.engine.saves.write import write_save
from fogwalk.engine.start import as_earlier, as_handover, start
from fogwalk.engine.state.curve import Curve
from fogwalk.engine.state.env_state import RECENT
from fogwalk.engine.step.loop import NEVER
from fogwalk.engine.step.watchpoints import Watchpoint
from fogwalk.engine.transfer import warm_start
from fogwalk.engine.transfer.handover import handover_of
from fogwalk.errors import FogwalkError
from fogwalk.learning import Agent, AgentBundle, AgentSpec, Handover, find_agent
from fogwalk.learning.payload import Payload
from fogwalk.world import World, load_world
from fogwalk.world.core.episode import Episode

if TYPE_CHECKING:
    from fogwalk.analysis.metrics import Score

AgentLike = str | Path | AgentSpec | type[Agent]
_Other = TypeVar("_Other")
_MOST_POINTS = 10_000_000
_SEARCH_LIMIT = 100_000_000
_INTERPRETED_SEARCH_LIMIT = 1_000_000


@checked
class Run:
    """A pure function of its world, agent, parameters, seed and the user's interventions.

    One thread at a time may use a run; `moment` gives others a frozen copy. Methods that can take
    long accept `progress`, which is told the step now and then, and returns True to stop early.
    """

    def __init__(
        self,
        world: World | str | Path,
        agent: AgentLike,
        seed: int = 0,
        params: Mapping[str, Any] | None = None,
        transfer_from: "Run | Payload | Mapping[str, Any] | str | Path | None" = None,
        tables_from: "Run | Moment | str | Path | None" = None,
        memory: int | None = None,
    ) -> None:
        """With `memory`, the agent also sees that many of its last observations and actions. It
        is 0 unless given, or else that of `tables_from`."""
        world = world if isinstance(world, World) else load_world(world)
        if isinstance(transfer_from, Mapping):
            transfer_from = Handover.by_hand(transfer_from, world)
        handover = as_handover(_opened(transfer_from))
        spec = RunSpec(world, find_agent(agent), seed, params or {}, handover)
        if earlier := as_earlier(_opened(tables_from), spec.agent):
            spec = warm_start.continuing(spec, earlier.moment, params or {})
        if memory is None:
            memory = earlier.moment.memory if earlier else 0
        spec = replace(spec, memory=memory)
        self._adopt(start(spec, earlier, params or ()))

    @classmethod
    def from_spec(cls, spec: RunSpec, tables_from: "Run | Moment | None" = None) -> "Run":
        return object.__new__(cls)._adopt(start(spec, as_earlier(_opened(tables_from), spec.agent)))

    def _adopt(self, saved: Saved) -> "Run":
        self._saved, self._replayer = saved, saved.replayer
        self._simulator, self._history = saved.replayer.simulator, saved.replayer.history
        self._past = Past(saved.replayer, saved.notices)
        self._scorer = Scorer(saved.replayer)
        self._is_prepared = False
        self.spec = spec = self._simulator.program.spec  # as at step 0
        self.agent, self.seed = spec.agent, spec.seed
        self.memory = spec.memory
        self._notices = saved.notices
        self._said: set[str] = set()
        self._losses: list[str] = []  # among the notices; rewinding takes them back
        self.attachments = saved.attachments
        self._uncompiled_because: str | None = None
        return self

    def __repr__(self) -> str:
        return f"<Run of {self.spec.title} in {self.world.name}, at step {self.steps:,}>"

    def _repr_png_(self) -> bytes | None:
        """For Jupyter. This is the engine's one use of the scene, which lies above it."""
        from fogwalk.scene.export import picture

        return picture(self)._repr_png_()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled as its save, so that a run can come back from another process."""
        return _unpickle, (self.to_bytes(), self.agent.bundle() if self.agent.path else self.agent)

    @property
    def world(self) -> World:
        """As it is at this step. Its observations are numbered as the agent's tables are."""
        return self._simulator.program.world

    @property
    def interpreted_because(self) -> str | None:
        """Why the agent runs interpreted at this step, if it does. Known after `prepare`."""
        if self._replayer.compiles and isinstance(why := kernel_for(self._simulator.program), str):
            return why  # only in the world that it has changed to
        return self._uncompiled_because or self._simulator.why_interpreted

    @property
    def notices(self) -> list[str]:
        """Things that the user should be told, oldest first."""
        if (why := self.interpreted_because) and why not in self._said:
            self._said.add(why)
            self._notices.append(why)
        if (losses := self._simulator.program.losses()) != self._losses:
            self._notices[:] = [line for line in self._notices if line not in self._losses] + losses
            self._losses = losses
        return self._notices

    @property
    def steps(self) -> int:
        return self._simulator.steps

    @property
    def episodes(self) -> int:
        return self._simulator.episodes

    @property
    def goals(self) -> int:
        return int(self._simulator.number("goals"))

    @property
    def first_goal_step(self) -> int | None:
        return int(self._simulator.number("first_goal_step")) or None

    @property
    def earliest(self) -> int:
        return self._history.origin.step

    @property
    def furthest(self) -> int:
        return max(self._history.timeline.furthest, self.steps)

    @property
    def needs_replay(self) -> bool:
        """Whether a look at the step before this one would first replay a loaded run's past."""
        return self._past.is_unchecked(self.steps - 1)

    @property
    def search_limit(self) -> int:
        """The steps after which `until` gives up, unless it is given a `limit`."""
        return _SEARCH_LIMIT if self._kernel() else _INTERPRETED_SEARCH_LIMIT

    @property
    def params(self) -> dict[str, Any]:
        return self._replayer.params

    @property
    def interventions(self) -> tuple[Intervention, ...]:
        return self._history.timeline.interventions

    @property
    def can_undo(self) -> bool:
        return self._history.can_undo

    @property
    def tables(self) -> dict[str, NDArray[Any]]:
        """Copies of the agent's tables, by name."""
        return self.moment().tables

    @property
    def curve(self) -> Curve:
        return self._replayer.present().curve()

    def moment(self) -> Moment:
        return self._replayer.moment()

    def policy(self, greedy: bool = False) -> Floats:
        """Probabilities by observation and action, or with a `memory` by history and action."""
        moment = self.moment()
        if (policy := moment.policy(greedy)) is None:
            missing = f"{self.agent.name} does not say what its policy is. Give it `policy(self)`."
            raise FogwalkError("\n".join(moment.problems) or missing)
        return policy if self.memory else policy_in(self.world, policy)

    def score(
        self,
        trials: int = 1000,
        horizon: int | None = None,
        greedy: bool = False,
        progress: Progress | None = None,
        *,
        sampled: bool = False,
        stream: int = 0,
    ) -> "Score | None":
        """What the agent does now: exact where that is known, or else from `trials` episodes.

        `sampled` plays them in any case, and each `stream` gives different episodes. `progress`
        is told how many have finished; if it stops them, the result is None. `greedy` is refused
        for an agent with memory, which `moment().greedy_refusal` tells beforehand.
        """
        return self._scorer.score(trials, horizon, greedy, progress, sampled, stream, self._kernel)

    def recall(self, progress: Progress | None = None) -> Recall | None:
        """Where a copy of the agent is whenever it holds each `memory_state`, if it gives one."""
        return recall(self._simulator, self._kernel(), self.moment(), progress)

    def handover(self) -> Payload:
        """What `transfer_from` would take from this run."""
        return handover_of(self.moment())

    def digest(self) -> str:
        return self._simulator.digest()

    def prepare(self) -> None:
        """Compile the agent, or load it compiled. Anything that takes steps does this first."""
        if self._is_prepared:
            return
        kernel = kernel_for(self._simulator.program)
        if isinstance(kernel, str):
            determinism.check_repeatable(self._replayer)
            self._uncompiled_because = kernel
        else:
            self._replayer.compiles = True
        self._is_prepared = True

    def advance(
        self,
        steps: int | None = None,
        episodes: int | None = None,
        progress: Progress | None = None,
        *,
        watch: Watch | None = None,
    ) -> None:
        """This many more steps or episodes; given both, whichever comes first."""
        if steps is None and episodes is None:
            raise FogwalkError("Say how far to advance: steps=N or episodes=N.")
        step = NEVER if steps is None else self.steps + whole_number("steps", steps)
        episode = NEVER if episodes is None else self.episodes + whole_number("episodes", episodes)
        if step > self.steps and episode > self.episodes:
            self.prepare()
            if watch:
                self._replayer.play(step, episode, watch, progress)
            else:
                self._replayer.go(step, episode, progress)

    def seek(self, step: int, progress: Progress | None = None) -> None:
        """Go to any step, past or future."""
        step = whole_number("step", step)
        if self._reach_back(step, progress):
            self._replayer.go(step, NEVER, progress)

    def seek_episode(self, episodes: int, progress: Progress | None = None) -> None:
        """Go to the step at which this many episodes have finished."""
        known = self._history.unchecked or self._history.origin
        is_earlier = whole_number("episode", episodes) <= known.episodes
        if self._reach_back(0 if is_earlier else known.step, progress):
            self._replayer.go(NEVER, episodes, progress)

    def check_condition(self, condition: str) -> None:
        BreakpointParser(self.moment()).parse(condition)

    def until(
        self,
        *conditions: str,
        backwards: bool = False,
        limit: int | None = None,
        progress: Progress | None = None,
    ) -> str | None:
        """Go to the next step that meets a condition, or the previous. Returns the one it met.

        If none is met within `limit` steps, it has gone that far forwards, or nowhere backwards.
        """
        if not conditions or not all(isinstance(each, str) for each in conditions):
            raise FogwalkError("Give `until` one or more conditions as text, such as 'goal'.")
        program = self._simulator.program
        present = list(map(BreakpointParser(self.moment()).parse, conditions))

        def probes(replayer: Replayer) -> list[Watchpoint]:
            if replayer.simulator.program is program:
                return present
            return list(map(BreakpointParser(replayer.moment()).parse_if_possible, conditions))

        self.prepare()
        if backwards:
            if not self._reach_back(self.earliest, progress, or_later=True):
                return None
            floor = 0 if limit is None else self.steps - whole_number("limit", limit) - 1
            floor = max(floor, self.earliest)
            with self._past.replayer() as replayer:
                hit = queries.last_hit_before(replayer, self.steps, floor, probes, progress)
            if hit:
                self._replayer.go(hit[1])
            return conditions[hit[0]] if hit else None
        limit = self.search_limit if limit is None else limit
        watch = Watch(probes)
        self._replayer.play(self.steps + whole_number("limit", limit), NEVER, watch, progress)
        probe, _ = watch.latest_hit()
        return conditions[probe] if probe >= 0 else None

    def explain(self, progress: Progress | None = None, *, entry: str = "") -> Explanation | None:
        """The last step, if there is one that can be replayed.

        Where a step updates many entries, `entry` names the one to work out, such as `v(3,2)`.
        """
        reached = self.steps and self._reach_back(self.steps - 1, progress, or_later=True)
        if not reached or self.steps <= self.earliest:
            return None
        with self._past.replayer() as replayer:
            return queries.explain_step(replayer, self.steps, entry)

    def episode_so_far(self) -> Episode:
        """The episode under way, replayed if it is longer than a moment remembers."""
        now = self.moment()
        if now.steps_here <= RECENT:
            return now.episode()
        first = now.steps - now.steps_here
        self._reach_back(first + RECENT, None)
        with self._past.replayer() as replayer:
            return now.episode(queries.transitions(replayer, first, now.steps))

    def track(
        self,
        table: str,
        index: tuple[int, ...] | int,
        points: int = 200,
        progress: Progress | None = None,
    ) -> tuple[Ints, Floats]:
        """One entry over the whole run: some steps, and its value at each."""
        index = tuple(map(int, np.ravel(index)))
        points = max(1, whole_number("points", points, _MOST_POINTS))
        (now := self.moment()).check_entry(table, index)
        if not self._reach_back(self.earliest, progress, or_later=True):
            return np.zeros(0, np.int64), np.zeros(0)
        with self._past.replayer() as replayer:
            return queries.track(replayer, now, table, index, points, progress)

    def steer(self, action: int | str) -> None:
        """Take one step with this action. The agent learns from it as from its own."""
        self.prepare()
        self._intervene(ForceAction.checked(self.steps, self.world, action))

    def move(self, place: int | str | tuple[int, int]) -> None:
        """Cut the episode short, and start the next at a cell, a state's name or its index."""
        place = tuple(place) if isinstance(place, list) else place
        self._intervene(Teleport.checked(self.steps, self.world, place))

    def set_params(self, **changes: Any) -> None:
        """Change parameters from this step on."""
        self._intervene(SetParams.checked(self.steps, self.agent, self.params, changes))

    def change_world(self, world: World | str | Path) -> None:
        """Go on in another world, with the same agent and curve. `notices` says if any was lost."""
        world = world if isinstance(world, World) else load_world(world)
        change = ChangeWorld.checked(self.steps, self.spec, world)
        self.prepare()
        self._intervene(change)

    def expect_changes_of(self, other: "Run") -> None:
        """For a new run in the same world: it will meet the same changes at the same steps."""
        changes = tuple(each for each in other.interventions if isinstance(each, ChangeWorld))
        for change in changes:
            self.spec.check_can_run_in(change.world)
        self._history.timeline = replace(self._history.timeline, interventions=changes)
        self._replayer.settle()

    def undo(self) -> bool:
        """Take back the last intervention, and bring back the future that it replaced."""
        if not self.can_undo:
            return False
        step = self._history.undo()
        self._past.forget()
        self.prepare()
        self._replayer.return_to(step)
        return True

    def copy(self, interpreted: bool = False) -> "Run":
        """An independent twin. In an interpreted one, `breakpoint()` in the agent's code works."""
        replayer = self._replayer.fork(self._history.copy())
        if interpreted:
            replayer.compiles, replayer.pace = False, Pace()
            replayer.history.offer(self.steps, 1, replayer.checkpoint)
        twin = object.__new__(Run)._adopt(Saved(replayer, [], {}, self._saved.is_edited))
        twin._is_prepared = self._is_prepared or interpreted
        twin._uncompiled_because, twin._said = self._uncompiled_because, set(self._said)
        return twin

    def replayer_from_start(self, progress: Progress | None = None) -> Replayer | None:
        """One at step 0 that cannot disturb this run. None if `progress` stopped it."""
        if not self._reach_back(0, progress):
            return None
        replayer = self._replayer.fork(self._history.copy())
        replayer.restore(replayer.history.origin)
        return replayer

    def rescued(self) -> "Run":
        """A twin just before the present step, for when another thread is stuck inside that."""
        twin = self.copy()
        twin._replayer.return_to(max(self.steps - 1, self.earliest))
        return twin

    def save(
        self,
        path: str | Path,
        attachments: Mapping[str, bytes] | None = None,
        *,
        force: bool = False,
        rescue: bool = True,
    ) -> None:
        """Unless given others, it keeps the attachments that it was loaded with.

        A file that holds something else is replaced only with `force`. With `rescue`, a run that
        cannot go to `path` is saved elsewhere, and the error says where.
        """
        write = partial(self.write_to, attachments=attachments)
        self._notices += place_save(Path(path), write, force, rescue)

    def write_to(self, file: BinaryIO, attachments: Mapping[str, bytes] | None = None) -> None:
        write_save(file, self._replayer, self.attachments if attachments is None else attachments)

    def to_bytes(self) -> bytes:
        """The contents of a save."""
        self.write_to(file := io.BytesIO(), {})
        return file.getvalue()

    @classmethod
    def load(cls, path: str | Path, agent: AgentLike | None = None) -> "Run":
        """`agent` supplies a user's own agent that is not in their agents folder."""
        spec = None if agent is None else find_agent(agent)
        return object.__new__(cls)._adopt(read_save(Path(path), str(path), spec))

    @classmethod
    def from_bytes(cls, data: bytes, agent: AgentLike | None = None) -> "Run":
        spec = None if agent is None else find_agent(agent)
        return object.__new__(cls)._adopt(read_save(io.BytesIO(data), "The save", spec))

    def _intervene(self, intervention: Intervention) -> None:
        self._past.forget()
        try:
            self._replayer.intervene(intervention)
        except FogwalkError:
            self.undo()
            raise

    def _kernel(self) -> Any:
        """The compiled step loop, unless the agent runs interpreted."""
        self.prepare()
        return None if self.interpreted_because else self._replayer.kernel

    def _reach_back(self, step: int, progress: Progress | None, or_later: bool = False) -> bool:
        self.prepare()
        return self._past.reach(step, progress, or_later)


def _opened(source: "Run | _Other") -> "Saved | _Other":
    return source._saved if isinstance(source, Run) else source


def _unpickle(data: bytes, agent: AgentBundle | AgentSpec) -> Run:
    return Run.from_bytes(data, agent.open() if isinstance(agent, AgentBundle) else agent)
