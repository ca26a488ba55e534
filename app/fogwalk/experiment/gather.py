"""Filling in an experiment's results: from the cache, and then from the workers."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from fogwalk.analysis.baselines import Yardsticks, yardsticks
from fogwalk.analysis.best_possible import BRIEF_WORK, BestPossible
from fogwalk.errors import FogwalkError
from fogwalk.experiment.execute.job import Finished, Job
from fogwalk.experiment.execute.pool import Workers
from fogwalk.experiment.execute.provenance import disagreement
from fogwalk.experiment.execute.result_cache import ResultCache
from fogwalk.experiment.plan.model import Arm, PlannedTask
from fogwalk.experiment.plan.runs import WORLDS_KEPT
from fogwalk.experiment.stats.results import Results, YardstickKey
from fogwalk.world import World, WorldSource

_MOST_SOLVER_WORK = 8 * BRIEF_WORK  # for all tasks together
Progress = Callable[[str, int, int], None]  # the stage, how much of it is done, and out of what


class Gathered(NamedTuple):
    resumed: int  # runs that an earlier attempt had finished
    doubts: list[str]  # why any runs cannot be reused another time


def gather(
    results: Results,
    cache: ResultCache,
    workers: Workers,
    progress: Progress,
    with_yardsticks: bool = True,
) -> Gathered:
    losses = _recall(results, cache)
    resumed = results.done
    if with_yardsticks:
        _measure_yardsticks(results, workers, progress)
    doubts = _finish_runs(results, cache, workers, progress, losses)
    results.notices = sorted(losses)
    _search_best_possible(results, workers, progress)
    results.notices += results.doubts_about_regret()
    return Gathered(resumed, doubts)


def _losses(arm: Arm, finished: Finished) -> list[str]:
    return [f"{arm.variant.name} in {arm.task.family}. {line}" for line in finished.losses]


def _recall(results: Results, cache: ResultCache) -> set[str]:
    """Leave in `results` just the runs that hold now. Returns what their agents lost."""
    arms, seeds = list(results.plan.arms.values()), results.plan.seeds
    unconfirmed = results.measured.copy()
    losses: set[str] = set()
    for finished in cache.recall():
        results.add(finished)
        losses.update(_losses(arms[finished.arm], finished))
        unconfirmed[finished.arm, seeds.index(finished.seed)] = False
    for arm, run in np.argwhere(unconfirmed).tolist():
        results.add(Finished(arm, seeds[run], np.full(arms[arm].width, np.nan)))
    results.measured[unconfirmed] = False
    results.failures.clear()
    return losses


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


def _search_best_possible(results: Results, workers: Workers, progress: Progress) -> None:
    """After the runs, so that they need not wait for the solver."""
    tasks = results.plan.tasks
    missing: dict[int, dict[YardstickKey, Yardsticks]] = {}
    for (index, frozen, stage), known in results.yardsticks.items():
        if not known.best_possible and results.needs_best_possible(tasks[index], frozen, stage):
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
    results: Results, cache: ResultCache, workers: Workers, progress: Progress, losses: set[str]
) -> list[str]:
    """Returns why any runs cannot be reused another time."""
    plan, arms = results.plan, list(results.plan.arms.values())
    # Seed by seed, so that every curve gains its band at the same pace.
    jobs = [
        Job(missing, seed)
        for batch in _batches(arms)
        for run, seed in enumerate(plan.seeds)
        for together in batch
        if (missing := [arm for arm in together if not results.measured[arm.index, run]])
    ]
    done = results.done
    progress("Runs", done, plan.run_count)
    doubts = set()
    for recorded in workers.finish(jobs):
        results.add(recorded.finished)
        losses.update(_losses(arms[recorded.finished.arm], recorded.finished))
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


def _batches(arms: list[Arm]) -> Iterator[list[list[Arm]]]:
    """The arms that share runs go together, in batches whose worlds a worker can keep built."""
    sharing: dict[object, list[Arm]] = {}
    for arm in arms:
        first = arm.sequence[0]
        sharing.setdefault(first.source or first, []).append(arm)
    batch: list[list[Arm]] = []
    worlds: set[WorldSource] = set()
    for together in sharing.values():
        needed = {arm.task.world for arm in together}
        needed.update(world for arm in together if arm.source for world in arm.source.worlds)
        if batch and len(worlds | needed) > WORLDS_KEPT:
            yield batch
            batch, worlds = [], set()
        batch.append(together)
        worlds |= needed
    yield batch
