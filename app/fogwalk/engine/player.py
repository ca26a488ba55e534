"""Playing a history forwards in short chunks, from whichever checkpoint is nearest."""

from bdb import BdbQuit
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from fogwalk.engine.blueprint import Block
from fogwalk.engine.curve import BIN_FIELDS, new_log
from fogwalk.engine.faults import AgentFault, NotANumber, TooLong
from fogwalk.engine.history import Checkpoint, History, Timeline
from fogwalk.engine.interventions import Intervention, Retune, Steer
from fogwalk.engine.layout import read_number
from fogwalk.engine.loop import NEVER, UNSTEERED, Orders
from fogwalk.engine.machine import Kernel, Machine
from fogwalk.engine.moment import Moment
from fogwalk.engine.rehearsing import rehearsal
from fogwalk.engine.watch import Watch

Progress = Callable[[int], bool | None]  # told the step between chunks; returns True to stop

_NOT_THE_AGENTS = (KeyboardInterrupt, BdbQuit, MemoryError, TooLong)
_CHUNK_SECONDS = 0.005
_LONG_CHUNK_SECONDS = 0.02  # a step back replays about one chunk
_MOST_OVERHEAD = 0.08  # the share of time that checkpoints may take


def begin(machine: Machine) -> "Player":
    """A player at step 0 of a new history."""
    timeline = Timeline((), 0, new_log(), 0, np.zeros(5))
    return Player(machine, History(checkpoint_of(machine, 0), timeline))


def checkpoint_of(machine: Machine, applied: int) -> Checkpoint:
    return Checkpoint(machine.steps, machine.episodes, applied, machine.snapshot())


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


class Player:
    """A position in a history. Several can share one: the run's own, and its scouts."""

    def __init__(self, machine: Machine, history: History, applied: int = 0) -> None:
        self.machine, self.history, self.applied = machine, history, applied
        self.kernel: Kernel | None = None  # None: interpreted
        self.pace = Pace()
        self._returning_to = NEVER

    def fork(self, history: History | None = None) -> "Player":
        twin = Player(self.machine.copy(), history or self.history, self.applied)
        twin.kernel, twin.pace = self.kernel, self.pace
        return twin

    def checkpoint(self) -> Checkpoint:
        return checkpoint_of(self.machine, self.applied)

    def alone(self, start: Checkpoint) -> "Player":
        """A player at `start` whose replay cannot disturb this history."""
        timeline = replace(self.history.timeline, log=new_log())
        twin = self.fork(History(start, timeline))
        twin.restore(start)
        return twin

    def restore(self, checkpoint: Checkpoint) -> None:
        self.machine.restore(checkpoint.snapshot)
        self.applied = checkpoint.applied

    @property
    def params(self) -> dict[str, Any]:
        params = dict(self.machine.blueprint.params)
        for intervention in self.history.timeline.interventions[: self.applied]:
            if isinstance(intervention, Retune):
                params.update(intervention.params)
        return params

    def moment(self, machine: Machine | None = None) -> Moment:
        return Moment(machine or self.machine.copy(), self.history.timeline, self.params)

    def present(self) -> Timeline:
        """The timeline as it would be with no future."""
        timeline, machine = self.history.timeline, self.machine
        open_bin = np.array([machine.number(name) for name in BIN_FIELDS], float)
        done = timeline.interventions[: self.applied]
        return Timeline(done, machine.steps, timeline.log, machine.number("bins"), open_bin)

    def go(self, step: int = NEVER, episode: int = NEVER, progress: Progress | None = None) -> bool:
        """To `step`, or to the end of `episode` if sooner. False if `progress` stopped it."""
        start, machine = self.history.nearest(step, episode), self.machine
        if not start.step <= machine.steps <= step or machine.episodes >= episode:
            self.restore(start)
        margin = self.pace.steps // 16
        if step != NEVER and step - machine.steps > 2 * margin > 0:
            # A checkpoint just short of the target, since a look one step back often follows.
            if not self.play(step - margin, episode, None, progress):
                return False
            self.history.offer(machine.steps, margin, self.checkpoint)
        return self.play(step, episode, None, progress)

    def play(
        self, step: int, episode: int, watch: Block[Watch] | None, progress: Progress | None
    ) -> bool:
        """Like `go`, but through every step, and only as far as `watch` allows."""
        machine = self.machine
        self.settle()
        while machine.steps < step and machine.episodes < episode:
            began, start = perf_counter(), machine.steps
            orders = self.next_orders(min(step, start + self.pace.steps), episode)
            self._take(orders, watch)
            worked = perf_counter() - machine.seconds_checking
            self.settle()
            self.history.offer(machine.steps, max(self.pace.steps // 2, 64), self.checkpoint)
            self.pace.learn(machine.steps - start, worked - began, perf_counter() - worked)
            if watch and has_stopped(watch):
                break
            if progress and progress(machine.steps):
                return machine.steps >= step or machine.episodes >= episode
        return True

    def intervene(self, intervention: Intervention) -> None:
        """Do it now, in place of whatever future there was."""
        step, timeline = self.machine.steps, self.history.timeline
        last = timeline.interventions[-1] if timeline.interventions else None
        # Dragging a slider is one change, not one for each value on the way.
        amend = (
            isinstance(last, Retune)
            and isinstance(intervention, Retune)
            and last.params.keys() == intervention.params.keys()
            and (step, self.applied) == (timeline.furthest, len(timeline.interventions))
            and self.history.just_forked_at(step, self.applied - 1)
        )
        self.applied -= amend
        present = self.present()
        present = present.with_interventions((*present.interventions, intervention))
        self.history.branch(step, self.applied, present, amend)
        self.play(step + isinstance(intervention, Steer), NEVER, None, None)

    def next_orders(self, step: int, episode: int = NEVER) -> Orders:
        """Orders that stop short of the next intervention, or carry out a steered step."""
        due = self._next_intervention()
        if isinstance(due, Steer) and due.step == self.machine.steps:
            return Orders(due.step + 1, episode, due.action)
        return Orders(min(step, due.step) if due else step, episode)

    def settle(self) -> None:
        """Do the interventions that belong to this moment, and note how far the run has got."""
        history, steps = self.history, self.machine.steps
        while (due := self._next_intervention()) and due.step == steps:
            if isinstance(due, Steer):
                break
            due.apply(self.machine, history.timeline.log)
            self.applied += 1
        if steps >= history.timeline.furthest:
            history.timeline = self.present().with_interventions(history.timeline.interventions)

    def _next_intervention(self) -> Intervention | None:
        interventions = self.history.timeline.interventions
        return interventions[self.applied] if self.applied < len(interventions) else None

    def _take(self, orders: Orders, watch: Block[Watch] | None) -> None:
        start = self.machine.steps
        try:
            self.machine.take_steps(orders, self.history.timeline.log, watch, self.kernel)
            self.applied += orders.steered != UNSTEERED
        except BaseException as error:
            if isinstance(error, NotANumber):
                orders = orders._replace(until_step=self.machine.steps)
            with rehearsal():
                self.return_to(start)
                if isinstance(error, _NOT_THE_AGENTS):
                    raise
                last, symptom = self._stop_before_failure(orders, error)
            self._take_in_python(last, watch, symptom)

    def return_to(self, step: int) -> None:
        """Rebuild a spoilt state by replaying to it."""
        if step >= self._returning_to:
            raise AgentFault(
                f"{self.machine.blueprint.agent.name} behaved differently in a replay."
            )
        outer, self._returning_to = self._returning_to, step
        try:
            self.restore(self.history.nearest(step, NEVER))
            self.play(step, NEVER, None, None)
        finally:
            self._returning_to = outer

    def _stop_before_failure(
        self, orders: Orders, symptom: BaseException
    ) -> tuple[Orders, BaseException]:
        """Find the step that fails by bisection. Returns its orders, and what it raised."""
        machine, failing, log = self.machine, orders.until_step, self.history.timeline.log
        while failing - machine.steps > 1:
            middle, good = (machine.steps + failing) // 2, machine.snapshot()
            try:
                machine.take_steps(Orders(middle), log, None, self.kernel)
            except (Exception, SystemExit) as error:
                machine.restore(good)
                failing, symptom = middle, error
        self.settle()
        return Orders(failing, NEVER, orders.steered), symptom

    def _take_in_python(
        self, orders: Orders, watch: Block[Watch] | None, symptom: BaseException
    ) -> None:
        """Python has the last word on a step that failed: either it fails too, or takes over."""
        machine = self.machine
        if self.kernel and not machine.why_interpreted:
            good = machine.snapshot()
            machine.leave_kernel(symptom)
            try:
                machine.take_steps(orders, self.history.timeline.log, watch, None)
                self.applied += orders.steered != UNSTEERED
                return
            except BaseException as error:
                machine.restore(good)
                if isinstance(error, _NOT_THE_AGENTS):
                    raise
                symptom = error
        with rehearsal():
            cause = machine.copy().diagnose(orders, new_log(), symptom)
        name = machine.blueprint.agent.name
        raise AgentFault(f"{name} failed at step {orders.until_step:,}. {cause}") from symptom


def has_stopped(watch: Block[Watch]) -> bool:
    return watch.root.stops and latest_hit(watch)[0] >= 0


def latest_hit(watch: Block[Watch]) -> tuple[int, int]:
    """Which probe fired last and at what step, or (-1, -1)."""
    numbers = watch.layout.numbers
    return read_number(watch.memory, numbers["hit"]), read_number(watch.memory, numbers["hit_step"])
