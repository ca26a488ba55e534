"""An experiment running behind the window."""

import threading
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from joblib import cpu_count

from fogwalk import paths
from fogwalk.errors import FogwalkError
from fogwalk.experiment.execute.pool import Cancelled, Workers
from fogwalk.experiment.execute.result_cache import opened_cache
from fogwalk.experiment.plan.model import Plan
from fogwalk.experiment.report.record import StoredResults
from fogwalk.experiment.runner import Report, carry_out, draw_again
from fogwalk.experiment.stats.results import Results
from fogwalk.window.platform import clock
from fogwalk.window.workbench import Workbench

_PATIENCE = 3.0  # seconds that closing waits for finished runs to be stored


class BackgroundRun:
    def __init__(self, bench: Workbench, plan: Plan) -> None:
        self._bench = bench
        self.results = Results(plan)
        self.folder = _results_folder(plan)
        self.report: Report | None = None
        self.is_running = self.can_redraw = self._is_redrawing = False
        self.stage, self.done, self.total = "", 0, 1
        self._pace_from: tuple[float, int] | None = None
        self._stop = threading.Event()
        self._over = threading.Event()
        self._recall()

    @property
    def was_cancelled(self) -> bool:
        return self._stop.is_set() and not self.report

    @property
    def seconds_left(self) -> float | None:
        if self.stage != "Runs" or self._pace_from is None or self.done <= self._pace_from[1]:
            return None
        since, done_then = self._pace_from
        return (clock.now() - since) * (self.total - self.done) / (self.done - done_then)

    def start(self, *, redrawing: bool = False) -> None:
        self.is_running, self.stage, self._is_redrawing = True, "Starting", redrawing
        self._stop.clear()
        self._over.clear()
        self._bench.ui_queue.background(self._work, self._finish, self._fail)

    def cancel(self) -> None:
        self._stop.set()

    def close(self) -> None:
        if self.is_running:
            self.cancel()
            clock.wait(self._over, _PATIENCE)

    def _recall(self) -> None:
        """Runs that finished another day are on show at once. Any trouble can wait for Start."""
        if self.folder.is_dir():
            with suppress(FogwalkError), opened_cache(self.results.plan, self.folder) as cache:
                for finished in cache.recall():
                    self.results.add(finished)
            with suppress(FogwalkError):
                StoredResults(self.folder).check(self.results.plan)
                self.can_redraw = True

    def _work(self) -> Report:
        # Always other processes, even on one core: they can be killed, and leave us the GIL.
        workers = Workers(max(2, cpu_count()), self._stop.is_set)
        try:
            work = draw_again if self._is_redrawing else carry_out
            return work(self.results, self.folder, workers, self._progress)
        finally:
            workers.dismiss()
            self._over.set()

    def _progress(self, stage: str, done: int, total: int) -> None:
        if stage == self.stage == "Runs" and self._pace_from is None:
            self._pace_from = clock.now(), done  # from the first run, after any compiling
        self.stage, self.done, self.total = stage, done, total

    def _finish(self, report: Report) -> None:
        self.is_running, self.report = False, report
        if not self._is_redrawing:
            self._bench.messages.toast(f"“{self.results.plan.name}” has finished.", "good")

    def _fail(self, error: Exception) -> None:
        self.is_running, self.stage = False, ""
        if not isinstance(error, Cancelled):
            self._bench.report(error)


def _results_folder(plan: Plan) -> Path:
    """Files of one name in different folders keep their results apart."""
    place = sha256(str(plan.path).encode(errors="replace")).hexdigest()[:6]
    name = plan.path.stem if plan.called == plan.path.stem else f"{plan.path.stem}-{place}"
    return paths.user("experiments") / "results" / name
