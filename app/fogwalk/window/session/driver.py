"""The owner of the runs. Everything here happens on the worker's thread."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, Protocol, TypeVar

from fogwalk.compiling import meanwhile
from fogwalk.engine import Moment, Progress, Run
from fogwalk.engine.stops import Stops
from fogwalk.window.platform import clock
from fogwalk.window.session.preview import Preview
from fogwalk.window.session.run_view import RunView
from fogwalk.window.session.ui_queue import UiQueue
from fogwalk.window.session.worker import STEP_PATIENCE, Worker, WorkItem

T = TypeVar("T")
Make = Callable[[Sequence[Run]], Sequence[Run]]
Occasion = Literal["routine", "replaced", "closing"]
FULL_SPEED = math.inf
_FRAME = 1 / 60
_STRETCH = 1 / 25  # seconds of computing between two views of a run
_SHOW_PROGRESS_AFTER = 0.3
_PREVIEW_REST = 3  # times as long as it worked, since it holds the GIL


@dataclass
class Controls:
    """What the user has asked of playback. The drawing thread sets these."""

    playing: bool = False
    is_watched: bool = True  # out of sight, only a run that is at full speed carries on
    speed: float = 50.0  # steps a second
    breakpoints: tuple[str, ...] = ()
    has_breakpoints: bool = False  # even ones that are still to be checked against new runs
    focus: int = 0  # the run that leads; one compared with it follows to the same step


class Host(Protocol):
    """Whom a driver works for."""

    def show(self, views: tuple[RunView, ...]) -> None:
        """Called on the drawing thread."""

    def on_break(self, condition: str, detail: str) -> None:
        """Called on the drawing thread."""

    def keep(self, runs: Sequence[Run], occasion: Occasion) -> None:
        """Called on the worker's, for autosaving."""

    def precompute(self, moment: Moment) -> None:
        """Called on the worker's, to work out whatever drawing the moment will need."""


class _Superseded(BaseException):
    """Other runs are wanted. A kernel's trial would take an Exception for the agent's."""


class Driver:
    def __init__(self, controls: Controls, ui_queue: UiQueue, host: Host) -> None:
        self.runs: list[Run] = []
        self.stops = Stops(self.runs)
        self.undoable: list[list[Run]] = []  # for each intervention, the runs it was made in
        self.is_replacing = False
        self._controls, self._ui_queue, self._host = controls, ui_queue, host
        self._serials: list[object] = []
        self._preview: Preview | None = None
        self._owed = 1.0  # steps due but not yet taken
        self._paced_at = 0.0
        self._stride = 1  # about as many steps as take one stretch
        self._next_publish = 0.0
        self._publish_cost = 0.0
        self.worker = Worker(self._between_jobs)

    @property
    def lead(self) -> Run:
        return self.runs[min(self._controls.focus, len(self.runs) - 1)]

    def holds(self, view: RunView) -> bool:
        """Whether the run in `view` is still here, so that work meant for it applies."""
        return view.serial in self._serials

    def replace(self, make: Make, job: WorkItem, then: Callable[[], object] | None) -> None:
        """Show `make(the runs)`, post `then`, and only after that wait for the compiler."""
        self._host.keep(self.runs, "replaced")
        self.is_replacing = True
        try:
            self._install(make(self.runs))
            if then:
                self._ui_queue.post(then)
            step = self._compile(job)
        except _Superseded:
            return
        finally:
            self.is_replacing = False
        job.label, job.stoppable, job.target = "Bringing the runs to the same step", True, step
        self.change(lambda run, progress: run.seek(step) if step > run.steps else None, job)

    def take_over(self, stuck: "Driver") -> None:
        """Carry on with twins of another driver's runs, from before the step that is stuck."""
        with self.worker.watched(STEP_PATIENCE):  # the replay may hang as well
            twins = [run.rescued() for run in stuck.runs]
            for twin in twins:
                twin.seek(max(min(other.steps for other in twins), twin.earliest))
        self.runs, self._serials = twins, stuck._serials
        self.stops = Stops(twins)
        if twins:
            self.publish()

    def change(self, action: Callable[[Run, Progress], T], job: WorkItem) -> T:
        """Apply `action` to the leading run, bring any other to the same step, and show both."""
        lead = self.lead
        progress = partial(self.report, job, shown=True)
        try:
            with self.worker.watched(STEP_PATIENCE):
                result = action(lead, progress)
                self._follow(lead, progress)
                return result
        finally:
            self.publish()

    def report(self, job: WorkItem, step: int, *, shown: bool = False) -> bool:
        """Note a job's progress. Returns whether it should stop."""
        self.worker.beat()
        job.step = step
        if job.target:
            job.share = min(1.0, step / job.target)
        now = clock.now()
        if shown and now - job.began > _SHOW_PROGRESS_AFTER and now > self._next_publish:
            self.publish()
            self._host.keep(self.runs, "routine")
        return job.stopped

    def publish(self) -> None:
        began = clock.cpu_time()
        runs = self._preview.runs if self._preview else self.runs
        views = tuple(map(RunView.of, runs, self._serials))
        for view in views:
            self._host.precompute(view.moment)
        self._publish_cost = clock.cpu_time() - began
        self._next_publish = clock.now() + self._stretch
        if not self.worker.retired:
            self._ui_queue.post(partial(self._host.show, views))

    @property
    def _stretch(self) -> float:
        # Big tables take a while to copy, so they are published less often.
        return max(_STRETCH, 10 * self._publish_cost)

    def _install(self, runs: Sequence[Run]) -> None:
        known = dict(zip(map(id, self.runs), self._serials, strict=True))
        self._serials = [known.get(id(run)) or object() for run in runs]
        self.runs, self.undoable, self._stride = list(runs), [], 1
        self.stops = Stops(self.runs)
        self._controls.breakpoints = ()  # until they have been checked against the new runs
        self.publish()

    def _compile(self, job: WorkItem) -> int:
        """Returns the step that playback has got to meanwhile."""
        try:
            with meanwhile(self._while_compiling):
                for run in self.runs:
                    job.label = f"Compiling {run.agent.title}; next time this is quick"
                    run.prepare()
            return (self._preview or self.lead).steps
        except BaseException:
            self._preview = None
            self.publish()
            raise
        finally:
            self._preview = None

    def _while_compiling(self) -> float:
        self.worker.beat()
        waiting, controls, began = self.worker.waiting, self._controls, clock.now()
        if self.worker.retired or any(job.replaces_runs for job in waiting):
            raise _Superseded
        # A job with a label is a command of the user's, and is meant for the step on show.
        is_free = not (controls.has_breakpoints or any(job.label for job in waiting))
        if not (is_free and controls.playing and len({run.steps for run in self.runs}) == 1):
            self._paced_at = math.inf
            return _FRAME
        self._preview = self._preview or Preview(self.runs)
        rest = None if self._preview.has_ended else self._between_jobs()
        return max(min(rest or _FRAME, _STRETCH), _PREVIEW_REST * (clock.now() - began))

    def _follow(self, lead: Run, progress: Progress) -> None:
        for run in self.runs:
            if run is not lead and run.steps != lead.steps:
                run.seek(max(lead.steps, run.earliest), progress=progress)
                if run.steps < lead.steps:  # stopped on the way
                    lead.seek(max(run.steps, lead.earliest))

    def _between_jobs(self) -> float | None:
        speed, now = self._controls.speed, clock.now()
        is_wanted = self._controls.playing and (self._controls.is_watched or speed == FULL_SPEED)
        if not (is_wanted and self.runs) or self.worker.retired:
            self._owed, self._paced_at = 1.0, math.inf
            return None
        if speed != FULL_SPEED and self._ui_queue.arrived.is_set():
            return _FRAME / 4  # the last view has not been drawn yet, so another would be wasted
        if speed == FULL_SPEED:
            self._owed = self._stride
        else:
            earned = max(0.0, now - self._paced_at) * speed
            self._owed = min(self._owed + earned, 1 + speed / 10)
        self._paced_at = now
        count = min(int(self._owed), self._stride)
        if count:
            self._owed -= count
            self._ui_queue.attempt(partial(self._play, count))
        if speed == FULL_SPEED or self._owed >= self._stride:
            return 0
        gap = max(_FRAME, 4 * self._publish_cost) - (clock.now() - now)
        return max(gap, (1 - self._owed) / speed)

    def _play(self, count: int) -> None:
        def beat(_: int) -> bool:
            self.worker.beat()
            return False

        def interrupted(step: int) -> bool:
            return beat(step) or not self._controls.playing

        lead, began, hit = self.lead, clock.now(), None
        try:
            with self.worker.watched(STEP_PATIENCE):
                if self._preview:
                    self._preview.advance(count)
                    return
                if breakpoints := self._controls.breakpoints:
                    hit = self.stops.until(lead, breakpoints, interrupted, limit=count)
                else:
                    lead.advance(steps=count, progress=interrupted)
                self._follow(lead, beat)
        except Exception:
            self._controls.playing = False
            raise
        finally:
            affordable = count * self._stretch / max(clock.now() - began, 1e-6)
            self._stride = max(1, int(min(affordable, 4 * self._stride)))
            self.publish()
        if hit:
            self._controls.playing = False
            detail = self.stops.describe(hit)
            self._ui_queue.post(partial(self._host.on_break, hit, detail))
