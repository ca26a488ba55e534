"""The numbers that a figure or table shows for one set of tasks."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fogwalk.analysis.baselines import BEST_POSSIBLE, Band, band_to_draw, merged_lines
from fogwalk.analysis.metrics import CURVE_MEASURES, Measure, Policy, is_share
from fogwalk.arrays import Floats
from fogwalk.experiment.plan.claim_parser import YARDSTICKS
from fogwalk.experiment.plan.figure_layout import Point
from fogwalk.experiment.plan.figure_spec import FigureSpec
from fogwalk.experiment.plan.model import PlannedTask, Variant
from fogwalk.experiment.plan.statistic import Statistic
from fogwalk.experiment.stats.intervals import Estimate
from fogwalk.experiment.stats.results import Pool, Results, is_never_negative
from fogwalk.experiment.stats.verdicts import paired_effect

_STEPS = ("mean_steps", "total_steps", "first_goal_steps")  # whose differences suit percentages


@dataclass(frozen=True)
class Readings:
    results: Results
    tasks: list[PlannedTask]
    measure: Measure
    policy: Policy
    pool: Pool = "mean"
    statistic: Statistic | None = None
    yardsticks: Collection[str] = tuple(YARDSTICKS)
    percent: bool = False  # differences are shares of the baseline's result

    @classmethod
    def of(
        cls,
        results: Results,
        spec: FigureSpec,
        tasks: list[PlannedTask],
        measure: Measure,
        policy: Policy,
    ) -> "Readings":
        statistic = results.plan.statistic.chosen_by(spec)
        percent = measure in _STEPS if spec.percent is None else spec.percent
        pool = spec.pool or "mean"
        return cls(results, tasks, measure, policy, pool, statistic, spec.yardsticks, percent)

    def curve(self, variant: Variant, smooth: int = 1) -> Estimate[Floats]:
        """Each run is smoothed before the interval is found."""
        asked = self.tasks, variant.name, self.measure, self.policy, self.pool, self.statistic
        return self.results.summary(*asked, partial(_smoothed_curves, points=smooth))

    def final(self, variant: Variant) -> Estimate[float]:
        asked = self.tasks, variant.name, self.measure, self.policy, self.pool, self.statistic
        return self.results.estimate(*asked)

    def at(self, point: Point) -> Estimate[float]:
        """Its final result, or the difference from its baseline as a claim would have it."""
        if point.baseline is None:
            return self.final(point.variant)
        pair = self.tasks, point.variant.name, point.baseline.name, self.measure, self.policy
        if not self.percent:
            gap = paired_effect(self.results, *pair, "difference", self.statistic)
            times = len(self.tasks) if self.pool == "sum" else 1
            return Estimate(times * gap.mean, times * gap.low, times * gap.high)
        ratio = paired_effect(self.results, *pair, "ratio", self.statistic)
        if self.final(point.baseline).mean < 0:  # so that the sign is still the difference's
            return Estimate(1 - ratio.mean, 1 - ratio.high, 1 - ratio.low)
        low = 0 if ratio.low < 0 and is_never_negative(self.measure) else ratio.low
        return Estimate(ratio.mean - 1, low - 1, ratio.high - 1)

    def by_seed(self, point: Point) -> Floats:
        """What `at` is the average of."""
        if point.baseline is None:
            return self._runs(point.variant)
        size = abs(self.final(point.baseline).mean) or math.nan if self.percent else 1
        return (self._runs(point.variant) - self._runs(point.baseline)) / size

    def is_in_percent(self, point: Point) -> bool:
        return is_share(self.measure) or (self.percent and point.baseline is not None)

    def scoring(self, variant: Variant) -> str:
        policy = self.policy if self.measure in CURVE_MEASURES else "training"
        return self.results.scoring(self.tasks, variant.name, policy)

    @cached_property
    def changes(self) -> list[float]:
        """Where along a curve the world changes."""
        return self.results.places_of_changes(self.tasks)

    def levels(self, stage: int | None = None) -> dict[str, float]:
        """For the world that the runs end in, or else as it is after `stage` of its changes."""
        asked = self.tasks, self.measure, self.policy, self.pool, stage, self.statistic
        levels = self.results.pooled_levels(*asked)
        if self.measure == "total_steps" and len(self.yardsticks) == len(YARDSTICKS):
            levels.pop("uniform policy", None)  # it would dwarf every bar beside it
        return {name: level for name, level in levels.items() if name in self.yardsticks}

    def lines(self, stage: int | None = None) -> dict[str, float]:
        return merged_lines(self.levels(stage), self.measure)

    def best_possible(self) -> Band | None:
        if BEST_POSSIBLE not in self.yardsticks:
            return None
        asked = self.tasks, self.measure, self.policy, self.pool, self.statistic
        return band_to_draw(self.results.best_possible(*asked), self.levels())

    def marked(self) -> list[float]:
        """The height of every yardstick."""
        stages = [None, *range(len(self.changes))]
        levels = (level for stage in stages for level in self.lines(stage).values())
        return [*levels, *(self.best_possible() or ())]

    def _runs(self, variant: Variant) -> Floats:
        arms = (self.results.plan.arms[task, variant.name] for task in self.tasks)
        runs = [self.results.final(arm, self.measure, self.policy) for arm in arms]
        return np.asarray((np.sum if self.pool == "sum" else np.mean)(runs, axis=0))


def _smoothed_curves(samples: Floats, points: int) -> Floats:
    """A moving mean, which narrows at the start so that the steep part keeps its place."""
    curves, reach = samples[:, :-1], points // 2
    if not reach:
        return curves
    smooth = np.empty_like(curves)
    for mark in range(curves.shape[1]):
        window = curves[:, mark - min(reach, mark) : mark + min(reach, mark) + 1]
        smooth[:, mark] = np.nansum(window, axis=1) / (~np.isnan(window)).sum(axis=1)
    return np.where(np.isnan(curves), np.nan, smooth)
