"""An experiment's numbers, as far as it has got."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from fogwalk.analysis.baselines import Band, Yardsticks
from fogwalk.analysis.metrics import (
    COLUMNS,
    CURVE_MEASURES,
    LOWER_IS_BETTER,
    TOTALS,
    Measure,
    Policy,
)
from fogwalk.arrays import Floats
from fogwalk.experiment.execute.job import Finished
from fogwalk.experiment.plan.claim_parser import Probe
from fogwalk.experiment.plan.model import Arm, Plan, PlannedTask
from fogwalk.experiment.stats.intervals import Estimate, mean_of, weighted
from fogwalk.formatting import counted

Pool = Literal["mean", "sum"]


YardstickKey = tuple[int, bool, int]  # the task's index, if frozen, and its world's changes so far


class Results:
    """Arrays are by seed first, with NaN for runs that failed or are still to come."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        arms = plan.arms.values()
        self._rows: list[Floats] = [np.full((len(plan.seeds), arm.width), np.nan) for arm in arms]
        self.measured = np.zeros((len(arms), len(plan.seeds)), dtype=bool)
        self.failures: dict[tuple[int, int], str] = {}  # by arm's index and seed
        self.yardsticks: dict[YardstickKey, Yardsticks] = {}
        self.notices: list[str] = []  # of what agents lost when their worlds changed

    @property
    def done(self) -> int:
        return int(self.measured.sum()) + len(self.failures)

    def add(self, finished: Finished) -> None:
        if isinstance(finished.outcome, str):
            self.failures[finished.arm, finished.seed] = finished.outcome
        else:
            run = self.plan.seeds.index(finished.seed)
            self._rows[finished.arm][run] = finished.outcome
            self.measured[finished.arm, run] = True

    def counts(self, arm: Arm) -> Floats:
        """[seed, steps | episodes, mark]"""
        marks = len(arm.task.schedule.marks)
        return self._rows[arm.index][:, : 2 * marks].reshape(-1, 2, marks)

    def all_curves(self, arm: Arm) -> Floats:
        """[seed, policy, mark, each measure and then the episodes sampled]"""
        return self._points(arm)[:, :, :-1, : COLUMNS.index("weight")]

    def curves(self, arm: Arm, measure: Measure, policy: Policy) -> Floats:
        """[seed, mark]"""
        return self._column(arm, measure, policy)[:, :-1]

    def final(self, arm: Arm, measure: Measure | Probe, policy: Policy | None = None) -> Floats:
        """By seed: a total, a probe, a frozen policy's last score or the final stretch's result."""
        if measure in CURVE_MEASURES:
            return self._column(arm, measure, policy)[:, -1]
        closing: list[Measure | Probe] = [*TOTALS, *arm.probes]
        return self._rows[arm.index][:, closing.index(measure) - len(closing)]

    def sampled(self, arm: Arm, policy: Policy) -> Floats:
        """By seed, how many episodes its final result is the mean of; 0 for an exact score."""
        return self._column(arm, "sampled", policy)[:, -1]

    def scoring(self, tasks: Sequence[PlannedTask], agent: str, policy: Policy) -> str:
        """How the agent's final results were found, in a word or two."""
        if policy == "training":
            return "while learning"
        counts = np.hstack([self.sampled(self.plan.arms[task, agent], policy) for task in tasks])
        kinds = np.unique(counts[~np.isnan(counts)]).tolist()
        words = [counted(count, "trial") if count else "exact" for count in kinds]
        return " or ".join(words) or "not scored"

    def samples(self, arm: Arm, measure: Measure | Probe, policy: Policy | None) -> Floats:
        """[seed, mark]: the runs' results, in the form to average. The last mark is the final one.

        Where a finished run has no result, none has: the others would be the lucky ones.
        """
        if measure in CURVE_MEASURES:
            values = self._column(arm, measure, policy)
        else:
            values = self.final(arm, measure)[:, None]
        finished = self.measured[arm.index]
        if measure == "reward_per_step" and finished.any():
            values = weighted(values, self._column(arm, "weight", policy), finished)
        return np.where(np.isnan(values[finished]).any(axis=0), np.nan, values)

    def pooled(
        self, tasks: Sequence[PlannedTask], agent: str, measure: Measure, policy: Policy, pool: Pool
    ) -> Floats:
        """`samples`, for an agent's mean or sum over tasks."""
        arms = [self.plan.arms[task, agent] for task in tasks]
        return _pooled([self.samples(arm, measure, policy) for arm in arms], pool)

    def estimate(
        self, tasks: Sequence[PlannedTask], agent: str, measure: Measure, policy: Policy
    ) -> Estimate[float]:
        """An agent's final result, as a mean over tasks and runs."""
        return mean_of(self.pooled(tasks, agent, measure, policy, "mean")[:, -1])

    def ranked_seeds(self, arm: Arm, measure: Measure, policy: Policy | None = None) -> list[int]:
        """The seeds that have a result, worst first."""
        final = self.final(arm, measure, policy)
        order = np.argsort(-final if measure in LOWER_IS_BETTER else final, kind="stable")
        return [self.plan.seeds[run] for run in order.tolist() if not np.isnan(final[run])]

    def changes_met(self, task: PlannedTask) -> int | None:
        """How many changes of world its runs have met by their end. None if that varies."""
        if task.schedule.unit == "steps" or not task.changes:
            return len(task.changes)
        steps = self._counts_of(task)[:, 0, -1]
        met = set(np.searchsorted(task.changes, steps, "right").tolist())
        return met.pop() if len(met) == 1 else None

    def places_of_changes(self, tasks: Sequence[PlannedTask]) -> list[float]:
        """Along a curve, where the tasks' worlds change: the step, or else the mean episode."""
        changes = tasks[0].changes
        if not changes or any(task.changes != changes for task in tasks):
            return []
        if tasks[0].schedule.unit == "steps":
            return list(changes)
        runs = np.concatenate([self._counts_of(task) for task in tasks])
        episodes = [np.interp(changes, np.append(0, at), np.append(0, n)) for at, n in runs]
        met = np.searchsorted(changes, runs[:, 0, -1].max(initial=0), "right")
        return [float(mean) for mean in np.mean(episodes, axis=0)[:met]] if episodes else []

    def levels(
        self, task: PlannedTask, measure: Measure, policy: Policy | None, stage: int | None = None
    ) -> dict[str, float]:
        """The yardsticks that apply to a measure, by name: in the end, or after `stage` changes."""
        frozen = _is_frozen(task, measure, policy)
        known = self._yardsticks_of(task, frozen, stage)
        is_total = measure == "total_steps" and task.schedule.unit == "episodes"
        is_total = is_total and not self.changes_met(task)  # or it is a sum over several worlds
        if not known or not (is_total or measure in CURVE_MEASURES):
            return {}
        levels = known.levels("mean_steps" if is_total else measure)
        if "shortest path" in levels:  # it is cut off like any other episode
            horizon = task.schedule.horizon if frozen else task.horizon("training")
            levels["shortest path"] = min(levels["shortest path"], horizon)
        times = task.schedule.marks[-1] if is_total else 1
        return {name: times * level for name, level in levels.items()}

    def pooled_levels(
        self,
        tasks: Sequence[PlannedTask],
        measure: Measure,
        policy: Policy | None,
        pool: Pool = "mean",
        stage: int | None = None,
    ) -> dict[str, float]:
        each = [self.levels(task, measure, policy, stage) for task in tasks]
        shared = [name for name in each[0] if all(name in levels for levels in each)]
        return {name: float(_pooled([levels[name] for levels in each], pool)) for name in shared}

    def best_possible(
        self,
        tasks: Sequence[PlannedTask],
        measure: Measure,
        policy: Policy | None,
        pool: Pool = "mean",
    ) -> Band | None:
        bands = []
        for task in tasks:
            known = self._yardsticks_of(task, _is_frozen(task, measure, policy), None)
            if not known or not (band := known.band(measure)):
                return None
            bands.append(np.array(band))
        return Band(*_pooled(bands, pool).tolist())

    def _yardsticks_of(
        self, task: PlannedTask, frozen: bool, stage: int | None
    ) -> Yardsticks | None:
        stage = self.changes_met(task) if stage is None else stage
        return (
            None
            if stage is None
            else self.yardsticks.get((self.plan.tasks.index(task), frozen, stage))
        )

    def _counts_of(self, task: PlannedTask) -> Floats:
        """`counts`, for all of the task's runs that have finished."""
        arms = (arm for arm in self.plan.arms.values() if arm.task is task)
        return np.concatenate([self.counts(arm)[self.measured[arm.index]] for arm in arms])

    def _points(self, arm: Arm) -> Floats:
        first, after = 2 * len(arm.task.schedule.marks), len(TOTALS) + len(arm.probes)
        return self._rows[arm.index][:, first:-after].reshape(-1, *arm.points_shape)

    def _column(self, arm: Arm, name: str, policy: Policy | None) -> Floats:
        schedule = arm.task.schedule
        which = schedule.policies.index(policy or schedule.main_policy)
        return self._points(arm)[:, which, :, COLUMNS.index(name)]


def _is_frozen(task: PlannedTask, measure: Measure, policy: Policy | None) -> bool:
    return measure in CURVE_MEASURES and (policy or task.schedule.main_policy) != "training"


def _pooled(each: Sequence[Floats] | Sequence[float], pool: Pool) -> Floats:
    # A seed that is missing from any task is left out, or its mean would be over easier tasks.
    total: Floats = np.sum(each, axis=0)
    return total if pool == "sum" else total / len(each)
