"""Sharing jobs among the workers of joblib, and surviving a crash or a cancellation."""

import secrets
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from typing import Any, TypeVar

from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor
from joblib.parallel import LokyBackend, get_active_backend

from fogwalk.errors import FogwalkError
from fogwalk.experiment.execute import cluster
from fogwalk.experiment.execute.job import Job
from fogwalk.experiment.execute.provenance import RecordedRun, WatchedJob

Answer = TypeVar("Answer")
_CRASH = "The worker process died during this run: it crashed, or ran out of memory."
_WATCH_SECONDS = 0.1

# Compiling several agents can grow a worker enough for joblib to replace it, which loses nothing.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")


class Cancelled(Exception):
    """The experiment was stopped on request. What had finished is kept."""


class Workers:
    """By default every core, or whatever an enclosing `joblib.parallel_config` provides.

    `stop` is asked now and then, from another thread, whether to cancel.
    """

    def __init__(self, jobs: int | None = None, stop: Callable[[], bool] = lambda: False) -> None:
        if jobs is not None and not (isinstance(jobs, int) and (jobs == -1 or 1 <= jobs <= 1024)):
            raise FogwalkError(f"The number of jobs must be from 1 to 1,024, not {jobs!r}.")
        backend, configured = get_active_backend()
        self._jobs, self._stop = jobs or configured or -1, stop
        self._are_local_processes = isinstance(backend, LokyBackend) and self._jobs != 1
        is_dask = type(backend).__name__ == "DaskDistributedBackend"
        self._dask = backend if is_dask and self._jobs != 1 else None
        self._generation = ""

    def start_afresh(self) -> None:
        """Let no worker keep a module, a file's contents or an environment from earlier work."""
        self._generation = secrets.token_hex(8)

    def each(
        self, calls: Iterable[Callable[[], Answer]], batched: bool = False
    ) -> Iterator[Answer]:
        """The calls' answers, as they come."""
        self._stop_if_asked()
        if self._dask:
            yield from cluster.answers_from(self._dask, list(calls), batched, self._stop_if_asked)
            return
        options: dict[str, Any] = {}
        over = threading.Event()
        if self._are_local_processes:
            # joblib keeps its processes only for as long as these stay the same.
            options = {"max_nbytes": None, "initializer": _start, "initargs": (self._generation,)}
        parallel = Parallel(
            self._jobs,
            return_as="generator_unordered",
            batch_size="auto" if batched else 1,
            **options,
        )
        answers = parallel(delayed(call)() for call in calls)
        if self._are_local_processes:
            threading.Thread(target=self._kill_when_asked, args=[over], daemon=True).start()
        try:
            for answer in answers:
                yield answer
                self._stop_if_asked()
        except Exception:
            self._stop_if_asked()
            raise
        finally:
            over.set()
            with warnings.catch_warnings(action="ignore"):  # joblib's, about unused answers
                answers.close()

    def each_surely(self, calls: Iterable[Callable[[], Answer]]) -> Iterator[Answer]:
        """For calls that the experiment cannot do without."""
        try:
            yield from self.each(calls)
        except BrokenExecutor as error:
            raise FogwalkError(
                "A worker process died: it crashed, or ran out of memory. Finished runs are kept, "
                "so run the experiment again."
            ) from error

    def finish(self, jobs: Sequence[Job]) -> Iterator[RecordedRun]:
        left = {(job.arms[0].index, job.seed): job for job in jobs}
        try:
            for batch in self.each(
                (WatchedJob(job, self._generation) for job in jobs), batched=True
            ):
                del left[batch[0].finished.arm, batch[0].finished.seed]
                yield from batch
        except BrokenExecutor:
            # There is no telling which run killed its worker, so go on with one at a time.
            for job in left.values():
                for arm in job.arms:
                    yield from self._finish_alone(replace(job, arms=[arm]))

    def dismiss(self) -> None:
        """End this machine's worker processes, which otherwise linger for minutes."""
        get_reusable_executor(reuse=True).shutdown(kill_workers=True)

    def _finish_alone(self, job: Job) -> list[RecordedRun]:
        watched = WatchedJob(job, self._generation)
        try:
            if self._dask and not self._dask.submit_kwargs:  # those may say where it must run
                return cluster.answer_alone(self._dask, watched, self._stop_if_asked)
            (batch,) = self.each([watched])
        except BrokenExecutor:
            return [RecordedRun(each) for each in job.failed(_CRASH)]
        return batch

    def _stop_if_asked(self) -> None:
        if self._stop():
            raise Cancelled

    def _kill_when_asked(self, over: threading.Event) -> None:
        """So that cancelling need not wait for a long run, or an agent stuck in a loop."""
        while not over.wait(_WATCH_SECONDS):
            if self._stop() and not over.wait(3 * _WATCH_SECONDS):
                self.dismiss()
                return


def _start(generation: str) -> None:
    # A terminal sends Ctrl-C to every worker too, and each would print a traceback.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
