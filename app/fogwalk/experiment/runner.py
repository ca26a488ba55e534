"""Running an experiment from start to report."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from fogwalk.analysis.baselines import Yardsticks, yardsticks
from fogwalk.analysis.best_possible import BRIEF_WORK, BestPossible
from fogwalk.arguments import checked
from fogwalk.errors import FogwalkError
from fogwalk.experiment.execute.job import Finished, Job
from fogwalk.experiment.execute.output_folder import OutputFolder
from fogwalk.experiment.execute.pool import Workers
from fogwalk.experiment.execute.provenance import disagreement, own_agents, stale_agent
from fogwalk.experiment.execute.result_cache import ResultCache, opened_cache
from fogwalk.experiment.plan.expand import plan_experiment
from fogwalk.experiment.plan.measure_spec import Scoring
from fogwalk.experiment.plan.model import Arm, Plan, PlannedTask
from fogwalk.experiment.report import tables
from fogwalk.experiment.report.figures import FORMATS, draw_figure
from fogwalk.experiment.report.html import report_html
from fogwalk.experiment.stats.results import Results, YardstickKey
from fogwalk.experiment.stats.verdicts import Judgement, judge_claims
from fogwalk.world import World

REPORT = "report.html"
_MOST_SOLVER_WORK = 8 * BRIEF_WORK  # for all tasks together
Progress = Callable[[str, int, int], None]  # the stage, how much of it is done, and out of what


@dataclass(frozen=True)
class Report:
    """A finished experiment."""

    folder: Path
    results: Results
    claims: list[Judgement]
    resumed: int  # runs that an earlier attempt had finished
    notices: list[str]  # things the user should be told

    @property
    def page(self) -> Path:
        return self.folder / REPORT


@checked
def run_experiment(
    experiment: str | Path,
    out: str | Path,
    *,
    runs: int | None = None,
    jobs: int | None = None,
    scoring: Scoring | None = None,
    progress: Progress | None = None,
    force: bool = False,
) -> Report:
    """Run an experiment, given by name or path, and write its tables, figures and report to `out`.

    `runs` and `scoring` replace what the file says. Runs already finished in `out` are reused.
    `force` replaces files in `out` that would otherwise be kept.
    """
    workers = Workers(jobs)
    results = Results(plan_experiment(experiment, runs=runs, scoring=scoring))
    folder = Path(out).expanduser()
    return carry_out(results, folder, workers, progress or (lambda *_: None), force)


def carry_out(
    results: Results, folder: Path, workers: Workers, progress: Progress, force: bool = False
) -> Report:
    """Fills in `results` as it goes, so another thread can watch."""
    plan = results.plan
    if stale := stale_agent(plan):
        raise FogwalkError(
            f"{stale.path}, or something that it reads, has changed since {plan.path.name} was "
            "opened. Open the experiment again."
        )
    if own_agents(plan.arms.values()):
        workers.start_afresh()
    with opened_cache(plan, folder) as cache:
        names = _file_names(plan)
        cache.files.claim(names, force)
        _recall(results, cache)
        resumed = results.done
        _measure_yardsticks(results, workers, progress)
        notices = _finish_runs(results, cache, workers, progress)
        _ask_what_was_lost(results, workers)
        _search_best_possible(results, workers, progress)
        claims = judge_claims(results)
        _write(results, claims, cache.files, workers, progress)
        cache.files.remove_all_except(names)
    return Report(folder, results, claims, resumed, notices + results.notices + cache.files.notices)


def _recall(results: Results, cache: ResultCache) -> None:
    """Leave in `results` just the runs that hold now, whatever it held before."""
    arms, seeds = list(results.plan.arms.values()), results.plan.seeds
    unconfirmed = results.measured.copy()
    for finished in cache.recall():
        results.add(finished)
        unconfirmed[finished.arm, seeds.index(finished.seed)] = False
    for arm, run in np.argwhere(unconfirmed).tolist():
        results.add(Finished(arm, seeds[run], np.full(arms[arm].width, np.nan)))
    results.measured[unconfirmed] = False
    results.failures.clear()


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
    for done, found in enumerate(workers.each_surely(calls), 1):
        results.yardsticks.update(found)
        progress("Yardsticks", done, len(tasks))


def _yardsticks_of(index: int, task: PlannedTask) -> dict[YardstickKey, Yardsticks]:
    found = {}
    for frozen, stage in product((False, True), range(len(task.changes) + 1)):
        with suppress(FogwalkError):  # too much work on a vast world; the report says so
            found[index, frozen, stage] = yardsticks(*_world_and_horizon(task, frozen, stage))
    return found


def _world_and_horizon(task: PlannedTask, frozen: bool, stage: int) -> tuple[World, int]:
    world = task.world_after(stage)
    return world, task.schedule.horizon if frozen else world.step_limit


def _ask_what_was_lost(results: Results, workers: Workers) -> None:
    """One run of each arm tells whether its agent comes through the changes of world whole."""
    arms = [arm for arm in results.plan.arms.values() if arm.task.changes]
    calls = (
        partial(_lost_in, arm, results.plan.seeds[results.measured[arm.index].argmax()])
        for arm in arms
        if results.measured[arm.index].any()
    )
    results.notices = sorted({line for lines in workers.each_surely(calls) for line in lines})


def _lost_in(arm: Arm, seed: int) -> list[str]:
    run, schedule = arm.start(seed), arm.task.schedule
    run.advance(arm.task.changes[-1], schedule.marks[-1] if schedule.unit == "episodes" else None)
    lost = run.moment().program.losses()
    return [f"{arm.variant.name} in {arm.task.group}. {line}" for line in lost]


def _search_best_possible(results: Results, workers: Workers, progress: Progress) -> None:
    """After the runs, so that they need not wait for the solver."""
    tasks = results.plan.tasks
    missing: dict[int, dict[YardstickKey, Yardsticks]] = {}
    for (index, frozen, stage), known in results.yardsticks.items():
        if not known.best_possible and stage == results.changes_met(tasks[index]):
            missing.setdefault(index, {})[index, frozen, stage] = known
    work = min(BRIEF_WORK, _MOST_SOLVER_WORK // max(len(missing), 1))
    calls = (partial(_with_bands, tasks[at], known, work) for at, known in missing.items())
    for done, found in enumerate(workers.each_surely(calls), 1):
        results.yardsticks.update(found)
        progress("Best possible", done, len(missing))


def _with_bands(
    task: PlannedTask, known: dict[YardstickKey, Yardsticks], work: int
) -> dict[YardstickKey, Yardsticks]:
    return {
        key: BestPossible(*_world_and_horizon(task, *key[1:]), others).search(work)
        for key, others in known.items()
    }


def _finish_runs(
    results: Results, cache: ResultCache, workers: Workers, progress: Progress
) -> list[str]:
    """Returns why any runs cannot be reused another time."""
    plan = results.plan
    together: dict[object, list[Arm]] = {}
    for arm in plan.arms.values():
        together.setdefault(arm.source or arm, []).append(arm)
    # Seed by seed, so that every curve gains its band at the same pace.
    jobs = [
        Job(missing, seed)
        for run, seed in enumerate(plan.seeds)
        for arms in together.values()
        if (missing := [arm for arm in arms if not results.measured[arm.index, run]])
    ]
    done = results.done
    progress("Runs", done, plan.run_count)
    doubts = set()
    for recorded in workers.finish(jobs):
        results.add(recorded.finished)
        cache.keep(recorded)
        doubts.add(recorded.doubt)
        done += 1
        progress("Runs", done, plan.run_count)
    cache.commit()
    if changed := disagreement(cache.evidence):
        raise FogwalkError(
            f"{changed} was not the same for all runs, so they cannot be compared. Run the "
            "experiment again."
        )
    return [f"These runs will not be reused: {doubt}." for doubt in sorted(filter(None, doubts))]


def _write(
    results: Results,
    claims: list[Judgement],
    out: OutputFolder,
    workers: Workers,
    progress: Progress,
) -> None:
    calls = [partial(tables.results_csv, results), partial(tables.runs_csv, results)]
    for figure in results.plan.figures:
        make = tables.table_csv if figure.kind == "table" else draw_figure
        calls.append(partial(make, results, figure))
    progress("Figures", 0, len(calls))
    drawings = {}
    for done, files in enumerate(workers.each_surely(calls), 1):
        for name, content in files.items():
            out.write(name, content)
            if name.endswith(".svg"):
                drawings[name] = content
        progress("Figures", done, len(calls))
    out.write(REPORT, report_html(results, claims, drawings).encode())
