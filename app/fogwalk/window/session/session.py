"""The runs on show, as the drawing thread sees and commands them.

No Run is ever touched here. Work on one is passed to the worker's thread as a function, and its
result comes back to `then`, or its error to `failed`, before a later frame.
"""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

from fogwalk.engine import Explanation, Moment, Progress, Run
from fogwalk.engine.replay.interventions import CannotCarry
from fogwalk.engine.stops import Stops
from fogwalk.window.platform import clock
from fogwalk.window.session.driver import Controls, Driver, Host, Make
from fogwalk.window.session.run_view import RunView
from fogwalk.window.session.ui_queue import Failed, Then, UiQueue
from fogwalk.window.session.worker import WorkItem
from fogwalk.window.ui.commands import Command

T = TypeVar("T")
EXPLAINED_UP_TO = 12.0  # steps a second; nobody reads faster
_QUICK_REPLAY = 200_000  # steps


class Outdated(Exception):
    """The run that a job was meant for has been replaced. Nobody need be told."""


class Session:
    def __init__(self, ui_queue: UiQueue, host: Host) -> None:
        self.controls = Controls()
        self.views: tuple[RunView, ...] = ()  # one, or two side by side
        self.stepped_at = 0.0  # when the runs last went a few steps forward; 0 after a jump
        self._ui_queue, self._host = ui_queue, host
        self._driver = Driver(self.controls, self._ui_queue, self._host)
        self._replace_again: Callable[[], None] | None = None
        self._explanation: Query[Explanation | None] = Query(self)

    @property
    def view(self) -> RunView | None:
        """The run in focus."""
        return self.views[min(self.controls.focus, len(self.views) - 1)] if self.views else None

    @property
    def serials(self) -> list[object]:
        """They change only when other runs come on show."""
        return [view.serial for view in self.views]

    @property
    def moment(self) -> Moment | None:
        """A new object whenever the run in focus may have changed, and so a good cache key."""
        return self.view.moment if self.view else None

    @property
    def is_racing(self) -> bool:
        """Whether steps go by too fast to be worth explaining."""
        fast = self.controls.playing and self.controls.speed > EXPLAINED_UP_TO
        return fast or self.slow_job is not None

    @property
    def explanation(self) -> Explanation | None:
        """The last step's, perhaps a frame late. None at step 0, while racing, and where it
        would first take a long replay: see `rebuild_history`."""
        view = self.view
        if view is None or self.is_racing:
            self._explanation.answer = None
            return None
        return self._explanation.get(view.moment, _explain_if_quick)

    @property
    def slow_job(self) -> WorkItem | None:
        """The job in hand, if it has gone on long enough to deserve a word."""
        job = self._driver.worker.job
        slow = job and job.label and job.began and clock.now() - job.began > 0.25
        return job if slow else None

    @property
    def is_stoppable(self) -> bool:
        job = self.slow_job
        return bool(job and job.stoppable)

    @property
    def has_jobs(self) -> bool:
        return self._driver.worker.has_jobs

    @property
    def is_replacing(self) -> bool:
        """Whether new runs are being made or compiled."""
        return self._driver.is_replacing

    @property
    def is_stuck(self) -> bool:
        return self._driver.worker.is_stuck

    @property
    def stops(self) -> Stops:
        """For work on the worker's thread."""
        return self._driver.stops

    def play(self) -> None:
        self.controls.playing = True
        self._driver.worker.nudge()

    def pause(self) -> None:
        """Stop playing, and stop any long job that can be stopped."""
        self.controls.playing = False
        self._driver.worker.stop_jobs()

    def set_speed(self, steps_a_second: float) -> None:
        self.controls.speed = steps_a_second
        self._driver.worker.nudge()

    def set_watched(self, is_watched: bool) -> None:
        if is_watched != self.controls.is_watched:
            self.controls.is_watched = is_watched
            self._driver.worker.nudge()

    def ask(
        self,
        question: Callable[[Run, Progress], T],
        then: Then[T] = None,
        *,
        label: str = "",
        failed: Failed = None,
    ) -> None:
        """Read something from the run in focus, without pausing it."""
        driver = self._driver

        def work(job: WorkItem) -> T:
            return question(driver.lead, partial(driver.report, job))

        if self.view:
            self._submit(
                self._for_these_runs(work), then, failed, label=label, stoppable=bool(label)
            )

    def ask_all(
        self,
        question: Callable[[Sequence[Run]], T],
        then: Then[T] = None,
        *,
        label: str = "",
        failed: Failed = None,
    ) -> None:
        driver = self._driver
        self._submit(lambda _: question(driver.runs), then, failed, label=label)

    def act(
        self,
        action: Callable[[Run, Progress], T],
        then: Then[T] = None,
        *,
        label: str = "Running",
        slot: str = "",
        target: int | None = None,
        pause: bool = True,
        failed: Failed = None,
    ) -> None:
        """Move the run in focus through time. A compared run follows to the same step."""
        driver = self._driver
        if not self.view:
            return
        if pause:
            self.controls.playing = False

        def work(job: WorkItem) -> T:
            job.target = target
            return driver.change(action, job)

        self._submit(
            self._for_these_runs(work), then, failed, label=label, slot=slot, stoppable=True
        )

    def refresh(self) -> None:
        self.act(lambda run, progress: None, pause=False)

    def seek(self, step: int) -> None:
        def action(run: Run, progress: Progress) -> None:
            run.seek(max(step, run.earliest), progress)

        if self.moment and step < self.moment.steps:
            self.rewind(action, slot="seek")
        else:
            self.act(action, slot="seek", target=step)

    def seek_episode(self, episodes: int) -> None:
        go = self.rewind if self.moment and episodes <= self.moment.episodes else self.act
        go(lambda run, progress: run.seek_episode(episodes, progress), slot="seek")

    def rewind(self, action: Callable[[Run, Progress], object], *, slot: str = "") -> None:
        """`act`, backwards. That is quick, except the first time after a long run was loaded."""
        if view := self.view:
            target = view.moment.steps if view.needs_replay else None
            self.act(action, label="Replaying the past", slot=slot, target=target)

    def rebuild_history(self) -> None:
        """Replay a loaded run's past, if `view.needs_replay`, so that it can be explained."""
        self.rewind(Run.explain)

    def intervene(
        self,
        change: Callable[[Run], object],
        *,
        everywhere: bool = True,
        pause: bool = True,
        then: Then[None] = None,
        failed: Failed = None,
    ) -> None:
        """In a compared run too if `everywhere`, as one thing to undo."""
        driver = self._driver

        def action(lead: Run, _: Progress) -> None:
            changed: list[Run] = []
            try:
                for run in driver.runs if everywhere else [lead]:
                    before = run.interventions
                    change(run)
                    changed += [run] * (run.interventions is not before)
            except CannotCarry:
                for run in changed:
                    run.undo()
                changed.clear()
                raise
            finally:
                driver.undoable += [changed] * bool(changed)

        self.act(action, then, pause=pause, failed=failed)

    def undo(self) -> None:
        driver = self._driver

        def action(lead: Run, _: Progress) -> None:
            runs = driver.undoable.pop() if driver.undoable else [lead]
            for run in runs:
                run.undo()
            if lead not in runs:
                lead.seek(max(runs[0].steps, lead.earliest))

        self.act(action)

    def replace(
        self,
        make: Make,
        then: Callable[[], object] | None = None,
        *,
        label: str = "Loading",
        failed: Failed = None,
    ) -> None:
        """Show `make(the present runs)` instead. If it fails, the present ones carry on."""
        if self.is_stuck:
            self.abandon_step()
        driver = self._driver
        driver.worker.stop_jobs()

        def work(job: WorkItem) -> None:
            if self._replace_again is again:
                self._replace_again = None
            driver.replace(make, job, then)

        again = self._replace_again = partial(self.replace, make, then, label=label, failed=failed)
        self._submit(work, None, failed, label=label, replaces_runs=True)

    def retry_replacing(self) -> None:
        """Carry out a replacement that is waiting behind a step which has turned out stuck."""
        if self.is_stuck and (again := self._replace_again):
            again()

    def close(self) -> None:
        """Keep the runs, unless a replacement has only just kept them, and let go."""
        self.pause()
        self._keep_unless_stuck()
        if self.is_stuck and not self.is_replacing:
            self.abandon_step()
            self._keep_unless_stuck()
        self._driver.worker.retire()

    def abandon_step(self) -> None:
        """Leave a stuck thread to itself, and pause on another just before the step."""
        stuck, self.controls.playing = self._driver, False
        stuck.worker.retire()
        driver = self._driver = Driver(self.controls, self._ui_queue, self._host)
        self._submit(lambda _: driver.take_over(stuck), None, None, label="Recovering the run")

    def _keep_unless_stuck(self) -> None:
        driver, kept = self._driver, threading.Event()

        def keep(runs: Sequence[Run]) -> None:
            try:
                self._host.keep(runs, "closing")
            finally:
                kept.set()

        self.ask_all(keep)
        while not (clock.wait(kept, 0.02) or driver.is_replacing or self.is_stuck):
            driver.worker.stop_jobs()

    def _for_these_runs(self, work: Callable[[WorkItem], T]) -> Callable[[WorkItem], T]:
        driver, views = self._driver, self.views

        def checked(job: WorkItem) -> T:
            if not all(map(driver.holds, views)):
                raise Outdated
            return work(job)

        return checked

    def _submit(
        self,
        work: Callable[[WorkItem], T],
        then: Then[T],
        failed: Failed,
        *,
        label: str = "",
        slot: str = "",
        stoppable: bool = False,
        replaces_runs: bool = False,
    ) -> None:
        def attempt(job: WorkItem) -> None:
            self._ui_queue.attempt(lambda: work(job), then, failed)
            self._ui_queue.post(lambda: None)  # a frame, to take down the job's label

        self._driver.worker.submit(WorkItem(attempt, label, slot, stoppable, replaces_runs))

    def take(self, views: tuple[RunView, ...]) -> bool:
        """Take new views from the driver. Returns whether they are of other runs than before."""
        earlier, self.views = self.views, views
        before, now = earlier[0].moment if earlier else None, views[0].moment
        self.controls.focus = min(self.controls.focus, len(views) - 1)
        are_new = [view.serial for view in earlier] != [view.serial for view in views]
        if are_new or (before and before.world is not now.world):
            self.stepped_at, self._explanation = 0.0, Query(self)
        elif before and before.steps != now.steps:
            self.stepped_at = clock.now() if 0 < now.steps - before.steps < 4 else 0.0
        return are_new


def _explain_if_quick(run: Run, _: Progress) -> Explanation | None:
    return None if run.needs_replay and run.steps > _QUICK_REPLAY else run.explain()


class Query(Generic[T]):
    """An answer from the run in focus that a panel can ask for on every frame."""

    def __init__(self, session: Session, label: str = "") -> None:
        self.answer: T | None = None
        self.is_pending = False
        self._session, self._label = session, label
        self._key: object = self
        self._asked_of: Driver | None = None

    def get(self, key: object, question: Callable[[Run, Progress], T]) -> T | None:
        """The latest answer. `question` is put again, one at a time, whenever `key` changes."""
        driver = self._session._driver
        if (
            self._session.view
            and key != self._key
            and not (self.is_pending and driver is self._asked_of)
        ):
            self._key, self.is_pending, self._asked_of = key, True, driver
            self._session.ask(question, self._receive, label=self._label, failed=self._fail)
        return self.answer

    def _receive(self, answer: T | None) -> None:
        self.answer, self.is_pending = answer, False

    def _fail(self, error: Exception) -> None:
        self._receive(None)
        if isinstance(error, Outdated):
            self._key = self
        self._session._ui_queue.on_error(error)


def undo_command(session: Session) -> Command:
    def is_possible() -> bool:
        return any(view.can_undo for view in session.views)

    tip = "Undo your last intervention, and bring back the steps that it replaced"
    return Command("Undo", "rotate-left", "Ctrl+Z", session.undo, tip, is_possible)
