"""Playing a history forwards in short chunks, from whichever checkpoint is nearest."""

from bdb import BdbQuit
from collections.abc import Callable, Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from fogwalk.arithmetic import arithmetic
from fogwalk.engine.kernel_cache import kernel_for
from fogwalk.engine.program import Block, Program
from fogwalk.engine.replay.history import Checkpoint, History, Timeline
from fogwalk.engine.replay.interventions import ChangeWorld, ForceAction, Intervention, SetParams
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.simulator import Kernel, Simulator
from fogwalk.engine.state.curve import BIN_FIELDS, new_log
from fogwalk.engine.state.faults import AgentFault, NotANumber
from fogwalk.engine.state.layout import read_number
from fogwalk.engine.state.mute import muted
from fogwalk.engine.step.loop import NEVER, UNSTEERED, StepOptions
from fogwalk.engine.step.watchpoints import Watchpoint, Watchpoints
from fogwalk.engine.transfer.world_change import Carrier
from fogwalk.world import World

Progress = Callable[[int], bool | None]  # told the step between chunks; returns True to stop
Points = Callable[["Replayer"], Sequence[Watchpoint]]  # for the world that it is in

_NOT_THE_AGENTS = (KeyboardInterrupt, BdbQuit, MemoryError)
_CHUNK_SECONDS = 0.005
_LONG_CHUNK_SECONDS = 0.02  # a step back replays about one chunk
_MOST_OVERHEAD = 0.08  # the share of time that checkpoints may take


def begin(simulator: Simulator) -> "Replayer":
    """A replayer at step 0 of a new history."""
    timeline = Timeline((), 0, new_log(), 0, np.zeros(5))
    return Replayer(simulator, History(checkpoint_of(simulator, 0), timeline))


def checkpoint_of(simulator: Simulator, applied: int) -> Checkpoint:
    return Checkpoint(simulator.steps, simulator.episodes, applied, simulator.snapshot())


class Pace:
    """Sizes chunks by how long they take. Results never depend on it."""

    def __init__(self) -> None:
        self.steps = 256
        self._overhead = 0.0

    def learn(self, steps: int, working: float, overhead: float) -> None:
        self._overhead += (overhead - self._overhead) / 4
        # A large state is slow to check and copy, so its chunks are longer.
        longer = min(self._overhead / _MOST_OVERHEAD, max(_LONG_CHUNK_SECONDS, 3 * self._overhead))
        seconds = max(_CHUNK_SECONDS, longer)
        if steps >= self.steps or working > seconds:
            self.steps = max(1, min(32 * steps, int(steps * seconds / max(working, 1e-6))))


class Watch:
    """Watchpoints hold places in memory, so they are made again when the world changes."""

    def __init__(self, points: Points, stops: bool = True) -> None:
        self.stops, self._points = stops, points
        self._made: tuple[Program, Block[Watchpoints]] | None = None
        self._earlier_hit = -1, -1

    def block(self, replayer: "Replayer") -> Block[Watchpoints]:
        program = replayer.simulator.program
        if not self._made or self._made[0] is not program:
            self._earlier_hit = self.latest_hit()
            points = Watchpoints(self._points(replayer), program.task.actions, self.stops)
            self._made = program, Block(points, writeable=True)
        return self._made[1]

    def latest_hit(self) -> tuple[int, int]:
        """Which watchpoint fired last and at what step, or (-1, -1)."""
        if self._made:
            memory, numbers = self._made[1].memory, self._made[1].layout.numbers
            if (hit := read_number(memory, numbers["hit"])) >= 0:
                return hit, read_number(memory, numbers["hit_step"])
        return self._earlier_hit


class Replayer:
    """A position in a history. Several can share one: the run's own, and one for questions."""

    def __init__(self, simulator: Simulator, history: History, applied: int = 0) -> None:
        self.simulator, self.history, self.applied = simulator, history, applied
        self.compiles = False
        self.pace = Pace()
        self._returning_to = NEVER

    def fork(self, history: History | None = None) -> "Replayer":
        other = Replayer(self.simulator.copy(), history or self.history, self.applied)
        other.compiles, other.pace = self.compiles, self.pace
        return other

    @property
    def kernel(self) -> Kernel | None:
        """None if it interprets."""
        return self._kernel_of(self.simulator.program)

    def checkpoint(self) -> Checkpoint:
        return checkpoint_of(self.simulator, self.applied)

    def alone(self, start: Checkpoint) -> "Replayer":
        """A replayer at `start` whose replay cannot disturb this history."""
        timeline = replace(self.history.timeline, log=new_log())
        other = self.fork(History(start, timeline))
        other.restore(start)
        return other

    def restore(self, checkpoint: Checkpoint) -> None:
        self.simulator.restore(checkpoint.snapshot)
        self.applied = checkpoint.applied
        self._expect_planning()

    def _expect_planning(self) -> None:
        """A planner that had settled may have work again, and its steps then take far longer."""
        if self.simulator.program.agent.cls.given_model:
            self.pace = Pace()

    @property
    def params(self) -> dict[str, Any]:
        params = dict(self.simulator.program.params)
        for intervention in self.history.timeline.interventions[: self.applied]:
            if isinstance(intervention, SetParams):
                params.update(intervention.params)
        return params

    def moment(self, simulator: Simulator | None = None) -> Moment:
        return Moment(simulator or self.simulator.copy(), self.history.timeline, self.params)

    def present(self) -> Timeline:
        """The timeline as it would be with no future."""
        timeline, simulator = self.history.timeline, self.simulator
        open_bin = np.array([simulator.number(name) for name in BIN_FIELDS], float)
        done = timeline.interventions[: self.applied]
        return Timeline(done, simulator.steps, timeline.log, simulator.number("bins"), open_bin)

    def go(self, step: int = NEVER, episode: int = NEVER, progress: Progress | None = None) -> bool:
        """To `step`, or to the end of `episode` if sooner. False if `progress` stopped it."""
        start, simulator = self.history.nearest(step, episode), self.simulator
        if not start.step <= simulator.steps <= step or simulator.episodes >= episode:
            self.restore(start)
        margin = self.pace.steps // 16
        if step != NEVER and step - simulator.steps > 2 * margin > 0:
            # A checkpoint just short of the target, since a look one step back often follows.
            if not self.play(step - margin, episode, None, progress):
                return False
            self.history.offer(simulator.steps, margin, self.checkpoint)
        return self.play(step, episode, None, progress)

    def play(self, step: int, episode: int, watch: Watch | None, progress: Progress | None) -> bool:
        """Like `go`, but through every step, and only as far as `watch` allows."""
        simulator = self.simulator
        self.settle()
        while simulator.steps < step and simulator.episodes < episode:
            began, start = perf_counter(), simulator.steps
            if start >= self.history.timeline.furthest:  # a replay gets as far as the run did
                simulator.check_room()
            options = self.next_options(min(step, start + self.pace.steps), episode)
            self._take(options, watch.block(self) if watch else None)
            worked = perf_counter() - simulator.seconds_checking
            self.settle()
            self.history.offer(simulator.steps, max(self.pace.steps // 2, 64), self.checkpoint)
            self.pace.learn(simulator.steps - start, worked - began, perf_counter() - worked)
            if watch and watch.stops and watch.latest_hit()[0] >= 0:
                break
            if progress and progress(simulator.steps):
                return simulator.steps >= step or simulator.episodes >= episode
        return True

    def intervene(self, intervention: Intervention) -> None:
        """Do it now, in place of whatever future there was."""
        step, timeline = self.simulator.steps, self.history.timeline
        last = timeline.interventions[-1] if timeline.interventions else None
        # Dragging a slider is one change, not one for each value on the way.
        amend = (
            isinstance(last, SetParams)
            and isinstance(intervention, SetParams)
            and last.params.keys() == intervention.params.keys()
            and (step, self.applied) == (timeline.furthest, len(timeline.interventions))
            and self.history.just_forked_at(step, self.applied - 1)
        )
        self.applied -= amend
        present = self.present()
        present = replace(present, interventions=(*present.interventions, intervention))
        self.history.branch(step, self.applied, present, amend)
        self.play(step + isinstance(intervention, ForceAction), NEVER, None, None)

    def next_options(self, step: int, episode: int = NEVER) -> StepOptions:
        """Options that stop short of the next intervention or change, or steer a step."""
        due, step = self._next_intervention(), min(step, self._next_change())
        if isinstance(due, ForceAction) and due.step == self.simulator.steps:
            return StepOptions(due.step + 1, episode, due.action)
        return StepOptions(min(step, due.step) if due else step, episode)

    def settle(self) -> None:
        """Do the interventions that belong to this moment, and note how far the run has got."""
        history, steps = self.history, self.simulator.steps
        if self._next_change() == steps:
            self._enter(self.simulator.program.world.at(steps))
        while (due := self._next_intervention()) and due.step == steps:
            if isinstance(due, ForceAction):
                break
            if isinstance(due, ChangeWorld):
                self._enter(due.world)
            else:
                due.apply(self.simulator, history.timeline.log)
            self.applied += 1
        if steps >= history.timeline.furthest:
            history.timeline = replace(self.present(), interventions=history.timeline.interventions)

    def _enter(self, world: World) -> None:
        carrier = Carrier(
            lambda simulator: self.moment(simulator.copy()),
            self._kernel_of,
            self.history.timeline.log,
        )
        with arithmetic(self.simulator.program.is_native):
            self.simulator.restore(carrier.carry(self.simulator, world).snapshot())
        self._expect_planning()

    def _kernel_of(self, program: Program) -> Kernel | None:
        kernel = kernel_for(program) if self.compiles else None
        return None if isinstance(kernel, str) else kernel

    def _next_change(self) -> int:
        """The step of the next change that the world's file makes."""
        changes = self.simulator.program.world.changes
        return changes[0][0] if changes else NEVER

    def _next_intervention(self) -> Intervention | None:
        interventions = self.history.timeline.interventions
        return interventions[self.applied] if self.applied < len(interventions) else None

    def _take(self, options: StepOptions, watch: Block[Watchpoints] | None) -> None:
        start = self.simulator.steps
        try:
            self.simulator.take_steps(options, self.history.timeline.log, watch, self.kernel)
            self.applied += options.steered != UNSTEERED
        except BaseException as error:
            if isinstance(error, NotANumber):
                options = options._replace(until_step=self.simulator.steps)
            with muted():
                self.return_to(start)
                if isinstance(error, _NOT_THE_AGENTS):
                    raise
                last, symptom = self._stop_before_failure(options, error)
            self._take_in_python(last, watch, symptom)

    def return_to(self, step: int) -> None:
        """Rebuild a damaged state by replaying to it."""
        if step >= self._returning_to:
            raise AgentFault(
                f"{self.simulator.program.agent.name} behaved differently in a replay."
            )
        outer, self._returning_to = self._returning_to, step
        try:
            self.restore(self.history.nearest(step, NEVER))
            self.play(step, NEVER, None, None)
        finally:
            self._returning_to = outer

    def _stop_before_failure(
        self, options: StepOptions, symptom: BaseException
    ) -> tuple[StepOptions, BaseException]:
        """Find the step that fails by bisection. Returns its options, and what it raised."""
        simulator, failing, log = self.simulator, options.until_step, self.history.timeline.log
        while failing - simulator.steps > 1:
            middle, good = (simulator.steps + failing) // 2, simulator.snapshot()
            try:
                simulator.take_steps(StepOptions(middle), log, None, self.kernel)
            except (Exception, SystemExit) as error:
                simulator.restore(good)
                failing, symptom = middle, error
        self.settle()
        return StepOptions(failing, NEVER, options.steered), symptom

    def _take_in_python(
        self, options: StepOptions, watch: Block[Watchpoints] | None, symptom: BaseException
    ) -> None:
        """Python has the last word on a step that failed: either it fails too, or takes over."""
        simulator = self.simulator
        if self.kernel and not simulator.why_interpreted:
            good = simulator.snapshot()
            simulator.leave_kernel(symptom)
            try:
                simulator.take_steps(options, self.history.timeline.log, watch, None)
                self.applied += options.steered != UNSTEERED
                return
            except BaseException as error:
                simulator.restore(good)
                if isinstance(error, _NOT_THE_AGENTS):
                    raise
                symptom = error
        with muted():
            cause = simulator.copy().diagnose(options, new_log(), symptom)
        name = simulator.program.agent.name
        raise AgentFault(f"{name} failed at step {options.until_step:,}. {cause}") from symptom
