"""Running an experiment from start to report."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fogwalk.analysis import Yardsticks, yardsticks
from fogwalk.errors import FogwalkError
from fogwalk.experiment import tables
from fogwalk.experiment.drawing import FORMATS, draw_figure
from fogwalk.experiment.measuring import Job
from fogwalk.experiment.plan import Cell, Plan, Task
from fogwalk.experiment.planning import plan_experiment
from fogwalk.experiment.recipes import world_of
from fogwalk.experiment.report import report_html
from fogwalk.experiment.results import Results
from fogwalk.experiment.spec import Scoring
from fogwalk.experiment.store import Store, opened_store
from fogwalk.experiment.verdicts import Judgement, judge_claims
from fogwalk.experiment.workers import Workers
from fogwalk.writing import replacing

REPORT = "report.html"
Progress = Callable[[str, int, int], None]  # the stage, how much of it is done, and out of what


@dataclass(frozen=True)
class Report:
    """A finished experiment."""

    folder: Path
    results: Results
    claims: list[Judgement]
    resumed: int  # runs that an earlier attempt had finished

    @property
    def page(self) -> Path:
        return self.folder / REPORT


def run_experiment(
    experiment: str | Path,
    out: str | Path,
    *,
    runs: int | None = None,
    jobs: int | None = None,
    scoring: Scoring | None = None,
    progress: Progress | None = None,
) -> Report:
    """Run an experiment, given by name or path, and write its tables, figures and report to `out`.

    `runs` and `scoring` replace what the file says. Runs already finished in `out` are reused.
    """
    workers = Workers(jobs)
    results = Results(plan_experiment(experiment, runs=runs, scoring=scoring))
    return carry_out(results, Path(out).expanduser(), workers, progress or (lambda *_: None))


def carry_out(results: Results, folder: Path, workers: Workers, progress: Progress) -> Report:
    """Fills in `results` as it goes, so another thread can watch."""
    plan = results.plan
    with opened_store(plan, folder) as store:
        names = _file_names(plan)
        store.claim_files(names)
        for finished in store.recall():
            results.add(finished)
        resumed = results.done
        _measure_yardsticks(results, workers, progress)
        _finish_runs(results, store, workers, progress)
        claims = judge_claims(results)
        _write(results, claims, folder, workers, progress)
        store.remove_files_except(names)
    return Report(folder, results, claims, resumed)


def _file_names(plan: Plan) -> list[str]:
    names = [REPORT, "results.csv", "runs.csv"]
    for figure in plan.figures:
        endings = ("csv",) if figure.kind == "table" else FORMATS
        names += [f"{figure.name}.{ending}" for ending in endings]
    return names


def _measure_yardsticks(results: Results, workers: Workers, progress: Progress) -> None:
    tasks = results.plan.tasks
    progress("Yardsticks", 0, len(tasks))
    calls = (partial(_yardsticks_of, index, task) for index, task in enumerate(tasks))
    for done, found in enumerate(workers.each(calls), 1):
        results.yardsticks.update(found)
        progress("Yardsticks", done, len(tasks))


def _yardsticks_of(index: int, task: Task) -> dict[tuple[int, bool], Yardsticks]:
    world = world_of(task.world)
    horizons = {False: world.step_limit, True: task.schedule.horizon}
    found = {}
    for frozen, horizon in horizons.items():
        with suppress(FogwalkError):  # too much work on a vast world; the report says so
            found[index, frozen] = yardsticks(world, horizon)
    return found


def _finish_runs(results: Results, store: Store, workers: Workers, progress: Progress) -> None:
    plan = results.plan
    together: dict[object, list[Cell]] = {}
    for cell in plan.cells.values():
        together.setdefault(cell.recipe.source or cell, []).append(cell)
    # Seed by seed, so that every curve gains its band at the same pace.
    jobs = [
        Job(missing, seed)
        for run, seed in enumerate(plan.seeds)
        for cells in together.values()
        if (missing := [cell for cell in cells if not results.measured[cell.index, run]])
    ]
    done = results.done
    progress("Runs", done, plan.run_count)
    for finished in workers.finish(jobs):
        results.add(finished)
        store.keep(finished)
        done += 1
        progress("Runs", done, plan.run_count)
    store.commit()


def _write(
    results: Results, claims: list[Judgement], folder: Path, workers: Workers, progress: Progress
) -> None:
    calls = [partial(tables.results_csv, results), partial(tables.runs_csv, results)]
    for figure in results.plan.figures:
        make = tables.table_csv if figure.kind == "table" else draw_figure
        calls.append(partial(make, results, figure))
    progress("Figures", 0, len(calls))
    drawings = {}
    for done, files in enumerate(workers.each(calls), 1):
        for name, content in files.items():
            with replacing(folder / name) as file:
                file.write(content)
            if name.endswith(".svg"):
                drawings[name] = content
        progress("Figures", done, len(calls))
    with replacing(folder / REPORT) as file:
        file.write(report_html(results, claims, drawings).encode())
