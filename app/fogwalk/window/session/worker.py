"""A thread that does jobs in order, and something else between them."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fogwalk.compiling import compile_lock, meanwhile
from fogwalk.window.platform import clock

# Seconds without a sign of life, after which the thread counts as stuck.
STEP_PATIENCE = 4.0
_JOB_PATIENCE = 30.0  # loading and saving give none


@dataclass
class WorkItem:
    work: Callable[["WorkItem"], object]
    label: str = ""  # what to tell the user if it takes a while
    slot: str = ""  # a newer job in the same slot replaces one that is still waiting
    stoppable: bool = False
    replaces_runs: bool = False
    stopped: bool = False
    began: float = 0.0
    step: int | None = None  # how far it has got
    target: int | None = None  # the step it is going to, where that is known
    share: float | None = None  # of the work, that is done


class Worker:
    """It is a daemon, so that an agent stuck in a loop cannot keep the window from closing."""

    def __init__(self, between_jobs: Callable[[], float | None]) -> None:
        """`between_jobs` returns the seconds until it wants calling again, or None for never."""
        self.job: WorkItem | None = None
        self.retired = False
        self._between_jobs = between_jobs
        self._waiting: deque[WorkItem] = deque()
        self._lock = threading.Lock()
        self._woken = threading.Event()
        self._heard_at = 0.0
        self._patience = math.inf
        clock.start(self._serve, "worker")

    @property
    def has_jobs(self) -> bool:
        with self._lock:
            return bool(self.job or self._waiting)

    @property
    def waiting(self) -> list[WorkItem]:
        with self._lock:
            return list(self._waiting)

    @property
    def is_stuck(self) -> bool:
        if compile_lock.locked():  # it may take minutes on a slow computer, but it always ends
            self.beat()
        return clock.now() - self._heard_at > self._patience

    def submit(self, job: WorkItem) -> None:
        with self._lock:
            if job.slot:
                self._waiting = deque(other for other in self._waiting if other.slot != job.slot)
            self._waiting.append(job)
            self._woken.set()

    def nudge(self) -> None:
        """Have `between_jobs` called soon."""
        self._woken.set()

    def stop_jobs(self) -> None:
        with self._lock:
            for job in (self.job, *self._waiting):
                if job and job.stoppable:
                    job.stopped = True

    def retire(self) -> None:
        self.retired = True
        self.nudge()

    def beat(self) -> None:
        """A sign of life."""
        self._heard_at = clock.now()

    @contextmanager
    def watched(self, patience: float) -> Iterator[None]:
        """Work that counts as stuck unless it keeps beating."""
        self.beat()
        earlier, self._patience = self._patience, patience
        try:
            yield
        finally:
            self._patience = earlier

    def _serve(self) -> None:
        with meanwhile(self._stay_alive):
            self._take_jobs()

    def _stay_alive(self) -> float:
        self.beat()
        return STEP_PATIENCE / 4

    def _take_jobs(self) -> None:
        rest: float | None = None
        while not self.retired:
            clock.wait(self._woken, rest)
            with self._lock:
                job = self.job = self._waiting.popleft() if self._waiting else None
                if not self._waiting:
                    self._woken.clear()
            if job:
                job.began = clock.now()
                with self.watched(_JOB_PATIENCE):
                    job.work(job)
                self.job = None
            rest = 0 if self._waiting else self._between_jobs()
