"""An experiment's numbers, as far as it has got."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from fogwalk.analysis.baselines import Band, Yardsticks
from fogwalk.analysis.metrics import (
    COLUMNS,
    CURVE_MEASURES,
    LOWER_IS_BETTER,
    TOTALS,
    Measure,
    Policy,
    is_share,
    tracked,
)
from fogwalk.arrays import Floats
from fogwalk.errors import FogwalkError
from fogwalk.experiment.execute.job import Finished
from fogwalk.experiment.plan.claim_parser import Probe
from fogwalk.experiment.plan.model import Arm, Plan, PlannedTask
from fogwalk.experiment.plan.statistic import Average, Statistic
from fogwalk.experiment.stats.averaging import Averaging, Pool
from fogwalk.experiment.stats.intervals import Estimate, weighted
from fogwalk.formatting import counted

__all__ = ["Pool", "Results", "YardstickKey", "is_never_negative"]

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

    def rows(self, arm: Arm) -> Floats:
        """[seed, all that a run yields]"""
        return self._rows[arm.index]

    def counts(self, arm: Arm) -> Floats:
        """[seed, steps | episodes, mark]"""
        marks = len(arm.task.schedule.marks)
        return self._rows[arm.index][:, : 2 * marks].reshape(-1, 2, marks)

    def all_curves(self, arm: Arm) -> Floats:
        """[seed, policy, mark, each measure and then the episodes sampled]"""
        return self._points(arm)[:, :, :-1, : COLUMNS.index("weight")]

    def curves(self, arm: Arm, measure: Measure, policy: Policy) -> Floats:
        """[seed, mark]"""
        return self._values(arm, measure, policy)[:, :-1]

    def final(self, arm: Arm, measure: Measure | Probe, policy: Policy | None = None) -> Floats:
        """By seed: a total, a probe, a frozen policy's last score or the final stretch's result."""
        return self._values(arm, measure, policy)[:, -1]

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

    def samples(
        self, arm: Arm, measure: Measure | Probe, policy: Policy | None, average: Average = "mean"
    ) -> Floats:
        """[seed, mark]: the runs' results, in the form to average. The last mark is the final one.

        Where a finished run has no result, none has: the others would be the lucky ones.
        """
        values, finished = self._values(arm, measure, policy), self.measured[arm.index]
        weights = self.weights(arm, measure, policy) if average == "mean" else None
        if weights is not None and finished.any():
            values = weighted(np.where(weights == 0, 0, values), weights, finished)
        return np.where(np.isnan(values[finished]).any(axis=0), np.nan, values)

    def weights(self, arm: Arm, measure: Measure | Probe, policy: Policy | None) -> Floats | None:
        """The steps that each value is over, for a measure whose mean is over all runs' steps."""
        if measure == "reward_per_step":
            return self._column(arm, "weight", policy)
        if isinstance(measure, str) and (kind := tracked(measure)) and kind.kind == "action_share":
            return self._tracked(arm, measure)[:, :, 1]
        return None

    def summary(
        self,
        tasks: Sequence[PlannedTask],
        agent: str,
        measure: Measure,
        policy: Policy,
        pool: Pool = "mean",
        statistic: Statistic | None = None,
        transform: Callable[[Floats], Floats] | None = None,
    ) -> Estimate[Floats]:
        """An agent's average at each mark and in the end. `transform` is given each `samples`."""
        averaging = Averaging(statistic or self.plan.statistic, tasks, pool)
        arms = [self.plan.arms[task, agent] for task in tasks]
        samples = [self.samples(arm, measure, policy, averaging.average) for arm in arms]

        def band(each: Iterable[Floats]) -> Estimate[Floats]:
            with np.errstate(all="ignore"):  # a table may have diverged
                return averaging.band(np.array([*map(transform or np.asarray, each)]))

        middle = band(samples)
        if is_never_negative(measure):
            most = 1 if is_share(measure) and pool == "mean" else None
            return Estimate(middle.mean, middle.low.clip(min=0), middle.high.clip(0, most))
        doubts = [self.regret_doubt(arm).sum(axis=2) for arm in arms if measure == "regret"]
        if not any((doubt > 0).any() for doubt in doubts):
            return middle
        low, high = band(map(np.subtract, samples, doubts)), band(map(np.add, samples, doubts))
        return Estimate(middle.mean, low.low, high.high)

    def estimate(
        self,
        tasks: Sequence[PlannedTask],
        agent: str,
        measure: Measure,
        policy: Policy,
        pool: Pool = "mean",
        statistic: Statistic | None = None,
    ) -> Estimate[float]:
        """An agent's final result, as an average over tasks and runs."""
        end = self.summary(tasks, agent, measure, policy, pool, statistic, lambda at: at[:, -1:])
        return Estimate(end.mean.item(), end.low.item(), end.high.item())

    def regret_doubt(self, arm: Arm) -> Floats:
        """[seed, mark, world]: how far the regret may be out, as the best return is a band."""
        half_widths = np.ptp(self._best_returns(arm.task), axis=1) / 2
        return _times(self._tracked(arm, "regret")[:, :, 1:], half_widths)

    def needs_best_possible(self, task: PlannedTask, frozen: bool, stage: int) -> bool:
        """Plots show it for the world that runs end in, but regret needs it for every world."""
        arms = (arm for arm in self.plan.arms.values() if arm.task is task)
        for_regret = not frozen and any("regret" in arm.tracked for arm in arms)
        return for_regret or stage == self.changes_met(task)

    def doubts_about_regret(self) -> list[str]:
        lines = {}
        for task in (arm.task for arm in self.plan.arms.values() if "regret" in arm.tracked):
            bounds = self._best_returns(task)
            if np.isnan(bounds).any():
                fault = "is missing, because the best possible return is not known"
            elif not np.allclose(bounds[:, 0], bounds[:, 1], rtol=1e-3, atol=1e-9):
                fault = "is uncertain, because only bounds on the best possible return are known"
            else:
                continue
            lines[f"The regret in {task.family} {fault}. `fogwalk solve` searches for longer."] = 1
        return list(lines)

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
        statistic: Statistic | None = None,
    ) -> dict[str, float]:
        each = [self.levels(task, measure, policy, stage) for task in tasks]
        return {
            name: self._average([levels[name] for levels in each], tasks, pool, statistic)
            for name in each[0]
            if all(name in levels for levels in each)
        }

    def best_possible(
        self,
        tasks: Sequence[PlannedTask],
        measure: Measure,
        policy: Policy | None,
        pool: Pool = "mean",
        statistic: Statistic | None = None,
    ) -> Band | None:
        bands = []
        for task in tasks:
            known = self._yardsticks_of(task, _is_frozen(task, measure, policy), None)
            if not known or not (band := known.band(measure)):
                return None
            bands.append(band)
        return Band(*(self._average(each, tasks, pool, statistic) for each in np.transpose(bands)))

    def _average(
        self,
        levels: ArrayLike,
        tasks: Sequence[PlannedTask],
        pool: Pool,
        statistic: Statistic | None,
    ) -> float:
        """What an agent would get whose every run was at its task's level."""
        runs = np.repeat(np.reshape(levels, (-1, 1)), len(self.plan.seeds), axis=1)
        return Averaging(statistic or self.plan.statistic, tasks, pool).of(runs)

    def _best_returns(self, task: PlannedTask) -> Floats:
        """[world, lower | upper], for the episodes that it plays while learning."""
        known = (self._yardsticks_of(task, False, stage) for stage in range(len(task.changes) + 1))
        return np.array([(each and each.best_possible) or (np.nan, np.nan) for each in known])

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

    def _values(self, arm: Arm, measure: Measure | Probe, policy: Policy | None) -> Floats:
        """[seed, mark]. The last mark is the final result, and for some measures the only one."""
        if measure in CURVE_MEASURES:
            return self._column(arm, measure, policy)
        if isinstance(measure, Probe) or measure in TOTALS:
            closing: list[Measure | Probe] = [*TOTALS, *arm.probes]
            at = arm.task.schedule.row_width(()) - len(TOTALS) + closing.index(measure)
            return self._rows[arm.index][:, at : at + 1]
        recorded = self._tracked(arm, measure)
        values, others = recorded[:, :, 0], recorded[:, :, 1:]
        if measure == "regret":
            return np.asarray(_times(others, self._best_returns(arm.task).mean(1)).sum(2) - values)
        if (steps := self.weights(arm, measure, policy)) is not None:
            return np.asarray(values / np.where(steps > 0, steps, np.nan))
        return values

    def _tracked(self, arm: Arm, measure: Measure) -> Floats:
        """[seed, mark, column], as `Tracker` recorded it."""
        if measure not in arm.tracked:
            raise FogwalkError(
                f"'{measure}' was not recorded for {arm.variant.name} in {arm.task.label}. Add it "
                "to `record` at the top of the experiment, and run that again."
            )
        schedule, kinds = arm.task.schedule, list(arm.tracked.values())
        at, changes = list(arm.tracked).index(measure), len(arm.task.changes)
        first, last = (schedule.row_width(arm.probes, kinds[:n], changes) for n in (at, at + 1))
        rows = self._rows[arm.index]
        return rows[:, first:last].reshape(len(rows), len(schedule.marks) + 1, -1)

    def _points(self, arm: Arm) -> Floats:
        first, shape = 2 * len(arm.task.schedule.marks), arm.points_shape
        return self._rows[arm.index][:, first : first + math.prod(shape)].reshape(-1, *shape)

    def _column(self, arm: Arm, name: str, policy: Policy | None) -> Floats:
        schedule = arm.task.schedule
        which = schedule.policies.index(policy or schedule.main_policy)
        return self._points(arm)[:, which, :, COLUMNS.index(name)]


def is_never_negative(measure: Measure) -> bool:
    return is_share(measure) or measure in ("mean_steps", *TOTALS)


def _is_frozen(task: PlannedTask, measure: Measure, policy: Policy | None) -> bool:
    return measure in CURVE_MEASURES and (policy or task.schedule.main_policy) != "training"


def _times(episodes: Floats, by_world: Floats) -> Floats:
    """Nothing need be known of a world in which no episode was played."""
    return np.where(episodes == 0, 0, episodes * by_world)
