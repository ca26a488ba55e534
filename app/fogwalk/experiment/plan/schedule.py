"""When a task's runs are measured, and the row of numbers that each gives."""

import math
from collections.abc import Iterable, Sized
from dataclasses import dataclass

import numpy as np

from fogwalk.analysis.metrics import COLUMNS, CURVE_MEASURES, TOTALS, Measure, Policy, Tracked
from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.measure_spec import Measuring, TaskMeasuring
from fogwalk.experiment.plan.runs import Unit

ROW_FORMAT = 2  # raised whenever the numbers in a row change their meaning


@dataclass(frozen=True)
class Schedule:
    """When and how a run is measured.

    A run's results are one row of numbers: the step and episode at each mark, then the points by
    policy, mark and column, then the totals, then the probes, then each tracked measure by
    mark and column. After the marks always comes one more point, the final result.
    """

    unit: Unit
    marks: tuple[int, ...]  # the points to plot; the last is the run's length
    final_from: int  # where the stretch begins that final results while learning come from
    policies: tuple[Policy, ...]  # "training", then the frozen ones
    horizon: int
    trials: int  # for a score that is not exact
    sampled: bool  # play trials even where an exact score is known

    @property
    def main_policy(self) -> Policy:
        return self.policies[min(1, len(self.policies) - 1)]

    @property
    def points_shape(self) -> tuple[int, int, int]:
        return len(self.policies), len(self.marks) + 1, len(COLUMNS)

    def row_width(self, probes: Sized, tracked: Iterable[Tracked] = (), changes: int = 0) -> int:
        marks, columns = len(self.marks), sum(each.columns(changes) for each in tracked)
        at_end = len(TOTALS) + len(probes)
        return 2 * marks + math.prod(self.points_shape) + at_end + (marks + 1) * columns

    def has_level(self, yardstick: str, measure: Measure) -> bool:
        if measure == "total_steps":
            return self.unit == "episodes"
        return measure in (("mean_steps",) if yardstick == "shortest path" else CURVE_MEASURES)


def plan_schedule(
    spec: Measuring,
    entry: TaskMeasuring,
    unit: Unit,
    length: int,
    scoring: str | None,
    step_limit: int,
) -> Schedule:
    score = spec.score if entry.scored else None
    if spec.spacing == "log":
        first = 1 if unit == "episodes" else max(1, length // 1000)
        marks = np.geomspace(length, first, spec.points)
    else:
        marks = np.linspace(0, length, spec.points + 1)  # at 0 there is a policy, but no episode
    whole = tuple(mark for mark in np.unique(marks.round().astype(int)).tolist() if mark or score)
    final_from = length - max(1, round(spec.final_share * length))
    if score is None:
        if entry.horizon or entry.trials:
            raise FogwalkError("`horizon` and `trials` are for scoring. Add a [score] section.")
        return Schedule(unit, whole, final_from, ("training",), step_limit, 0, sampled=False)
    trials = entry.trials or score.trials
    sampled = (scoring or score.method) == "trials"
    horizon = entry.horizon or score.horizon or step_limit
    frozen = dict.fromkeys(score.policies)
    return Schedule(unit, whole, final_from, ("training", *frozen), horizon, trials, sampled)
