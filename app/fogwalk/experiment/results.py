"""An experiment's numbers, as far as it has got."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from fogwalk.analysis import Yardsticks
from fogwalk.arrays import Floats
from fogwalk.experiment.expectations import Probe
from fogwalk.experiment.measures import CURVE_MEASURES, LOWER_IS_BETTER, TOTALS, Measure, Policy
from fogwalk.experiment.measuring import Finished
from fogwalk.experiment.plan import Cell, Plan, Task

Pool = Literal["mean", "sum"]


class Results:
    """Arrays are by seed first, with NaN for runs that failed or are still to come."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        cells = plan.cells.values()
        self._rows: list[Floats] = [
            np.full((len(plan.seeds), cell.width), np.nan) for cell in cells
        ]
        self.measured = np.zeros((len(cells), len(plan.seeds)), dtype=bool)
        self.failures: dict[tuple[int, int], str] = {}  # by cell's index and seed
        self.yardsticks: dict[tuple[int, bool], Yardsticks] = {}  # by task's index, and if frozen

    @property
    def done(self) -> int:
        return int(self.measured.sum()) + len(self.failures)

    def add(self, finished: Finished) -> None:
        if isinstance(finished.outcome, str):
            self.failures[finished.cell, finished.seed] = finished.outcome
        else:
            run = self.plan.seeds.index(finished.seed)
            self._rows[finished.cell][run] = finished.outcome
            self.measured[finished.cell, run] = True

    def counts(self, cell: Cell) -> Floats:
        """[seed, steps | episodes, mark]"""
        marks = len(cell.task.schedule.marks)
        return self._rows[cell.index][:, : 2 * marks].reshape(-1, 2, marks)

    def all_curves(self, cell: Cell) -> Floats:
        """[seed, policy, mark, measure]"""
        first, after = 2 * len(cell.task.schedule.marks), len(TOTALS) + len(cell.probes)
        return self._rows[cell.index][:, first:-after].reshape(-1, *cell.curves_shape)

    def curves(self, cell: Cell, measure: Measure, policy: Policy) -> Floats:
        """[seed, mark]"""
        which = cell.task.schedule.policies.index(policy)
        return self.all_curves(cell)[:, which, :, CURVE_MEASURES.index(measure)]

    def final(self, cell: Cell, measure: Measure | Probe, policy: Policy | None = None) -> Floats:
        """By seed: a total, a probe, or a curve's last point."""
        if measure in CURVE_MEASURES:
            return self.curves(cell, measure, policy or cell.task.schedule.main_policy)[:, -1]
        closing: list[Measure | Probe] = [*TOTALS, *cell.probes]
        return self._rows[cell.index][:, closing.index(measure) - len(closing)]

    def pooled_curves(
        self, tasks: Sequence[Task], agent: str, measure: Measure, policy: Policy, pool: Pool
    ) -> Floats:
        cells = self.plan.cells
        return _pooled([self.curves(cells[task, agent], measure, policy) for task in tasks], pool)

    def pooled_final(
        self,
        tasks: Sequence[Task],
        agent: str,
        measure: Measure,
        policy: Policy | None,
        pool: Pool = "mean",
    ) -> Floats:
        cells = self.plan.cells
        return _pooled([self.final(cells[task, agent], measure, policy) for task in tasks], pool)

    def ranked_seeds(self, cell: Cell, measure: Measure, policy: Policy | None = None) -> list[int]:
        """The seeds that have a result, worst first."""
        final = self.final(cell, measure, policy)
        order = np.argsort(-final if measure in LOWER_IS_BETTER else final, kind="stable")
        return [self.plan.seeds[run] for run in order.tolist() if not np.isnan(final[run])]

    def levels(self, task: Task, measure: Measure, policy: Policy | None) -> dict[str, float]:
        """The yardsticks that apply to a measure, by name."""
        frozen = measure in CURVE_MEASURES and (policy or task.schedule.main_policy) != "training"
        known = self.yardsticks.get((self.plan.tasks.index(task), frozen))
        if known and measure in CURVE_MEASURES:
            return known.levels(measure)
        if known and measure == "total_steps" and task.schedule.unit == "episodes":
            episodes = task.schedule.marks[-1]
            return {name: episodes * steps for name, steps in known.levels("mean_steps").items()}
        return {}

    def pooled_levels(
        self, tasks: Sequence[Task], measure: Measure, policy: Policy | None, pool: Pool = "mean"
    ) -> dict[str, float]:
        each = [self.levels(task, measure, policy) for task in tasks]
        shared = [name for name in each[0] if all(name in levels for levels in each)]
        return {name: float(_pooled([levels[name] for levels in each], pool)) for name in shared}


def _pooled(each: Sequence[Floats] | Sequence[float], pool: Pool) -> Floats:
    # A seed that is missing from any task is left out, or its mean would be over easier tasks.
    total: Floats = np.sum(each, axis=0)
    return total if pool == "sum" else total / len(each)
