"""An experiment's numbers as tables: the CSV files, and those shown in the report."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fogwalk.experiment.measures import (
    CURVE_MEASURES,
    LOWER_IS_BETTER,
    TOTALS,
    Measure,
    Policy,
    measure_title,
)
from fogwalk.experiment.plan import Cell, Plan, Task, by_group
from fogwalk.experiment.results import Results
from fogwalk.experiment.spec import FigureSpec
from fogwalk.experiment.statistics import Estimate, mean_of
from fogwalk.writing import spreadsheet_text

Files = dict[str, bytes]


@dataclass(frozen=True)
class Table:
    """Means with intervals; `best` gives each row's winning column."""

    title: str
    columns: list[str]
    rows: dict[str, list[Estimate[float]]]
    best: dict[str, int]


def task_tables(results: Results, figure: FigureSpec) -> list[Table]:
    """For each group and measure, a row for each task and a column for each agent."""
    plan = results.plan
    return [
        _task_table(results, tasks, figure, measure, policy)
        for tasks in by_group(plan.select(figure)).values()
        for measure in figure.measures or [tasks[0].measure]
        for policy in figure.policies or [tasks[0].schedule.main_policy]
    ]


def _task_table(
    results: Results, tasks: list[Task], figure: FigureSpec, measure: Measure, policy: Policy
) -> Table:
    agents = [entrant.name for entrant in results.plan.entrants_on(tasks, figure.agents)]
    sets = {task.variant or task.group: [task] for task in tasks}
    if len(tasks) > 1:
        sets["Mean of all"] = tasks
    rows = {
        label: [mean_of(results.pooled_final(among, agent, measure, policy)) for agent in agents]
        for label, among in sets.items()
    }
    sign = -1 if measure in LOWER_IS_BETTER else 1
    best = {
        label: int(np.nanargmax(means))
        for label, row in rows.items()
        if not np.isnan(means := [sign * estimate.mean for estimate in row]).all()
    }
    return Table(f"{tasks[0].group}: {measure_title(measure, policy)}", agents, rows, best)


def table_csv(results: Results, figure: FigureSpec) -> Files:
    rows = [
        [table.title, label, agent, estimate.mean, estimate.low, estimate.high]
        for table in task_tables(results, figure)
        for label, row in table.rows.items()
        for agent, estimate in zip(table.columns, row, strict=True)
    ]
    header = ["table", "task", "agent", "mean", "low_95", "high_95"]
    return {f"{figure.name}.csv": _encoded([_lines([header, *rows])])}


def results_csv(results: Results) -> Files:
    """A row for each run, policy and point along the run."""
    plan = results.plan
    swept = _swept(plan)
    parts = [_lines([[*_heading(swept), "seed", "policy", "step", "episode", *CURVE_MEASURES]])]
    for cell in plan.cells.values():
        names = _lines([_names(cell, swept)]).removesuffix("\n")
        counts, curves = results.counts(cell), results.all_curves(cell)
        pattern = "%d,%s,%d,%d" + ",%.8g" * len(CURVE_MEASURES) + "\n"
        numbers = [
            pattern % (plan.seeds[run], policy, step, episode, *measures)
            for run in np.flatnonzero(results.measured[cell.index]).tolist()
            for policy, points in zip(
                cell.task.schedule.policies, curves[run].tolist(), strict=True
            )
            for step, episode, measures in zip(*counts[run].tolist(), points, strict=True)
            if measures[0] == measures[0]  # no episode ended since the last point
        ]
        parts.append("".join(f"{names},{line}" for line in numbers))
    return {"results.csv": _encoded(parts)}


def runs_csv(results: Results) -> Files:
    """A row for each run."""
    plan = results.plan
    swept = _swept(plan)
    rows: list[list[object]] = [[*_heading(swept), "seed", "run", *TOTALS, "error"]]
    for cell in plan.cells.values():
        names = _names(cell, swept)
        totals = np.column_stack([results.final(cell, total) for total in TOTALS]).tolist()
        for seed, counts in zip(plan.seeds, totals, strict=True):
            error = results.failures.get((cell.index, seed), "")
            shown = [""] * len(counts) if error else map(int, counts)
            rows.append([*names, seed, cell.recipe.run_id(seed), *shown, error])
    return {"runs.csv": _encoded([_lines(rows)])}


def _swept(plan: Plan) -> list[str]:
    return list(dict.fromkeys(key for entrant in plan.entrants for key in entrant.swept))


def _heading(swept: Sequence[str]) -> list[str]:
    return ["task", "store", "goal", "agent", *(f"param_{key}" for key in swept)]


def _names(cell: Cell, swept: Sequence[str]) -> list[object]:
    task, entrant = cell.task, cell.entrant
    return [task.group, task.store, task.goal, entrant.name, *map(entrant.params.get, swept)]


def _lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_field, row) for row in rows)
    return text.getvalue()


def _field(item: object) -> object:
    return spreadsheet_text(item) if isinstance(item, str) else "" if item != item else item


def _encoded(parts: Iterable[str]) -> bytes:
    # Without the byte-order mark, Excel garbles Japanese and accented names.
    return "".join(parts).encode("utf-8-sig")
