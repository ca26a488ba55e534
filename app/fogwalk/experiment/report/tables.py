"""An experiment's numbers as tables: the CSV files, and those shown in the report."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fogwalk.analysis.metrics import (
    CURVE_MEASURES,
    LOWER_IS_BETTER,
    TOTALS,
    Measure,
    Policy,
    measure_title,
)
from fogwalk.experiment.plan.model import Arm, Plan, PlannedTask, by_group
from fogwalk.experiment.plan.spec import FigureSpec
from fogwalk.experiment.stats.intervals import Estimate
from fogwalk.experiment.stats.results import Results
from fogwalk.formatting import spreadsheet_text

Files = dict[str, bytes]


@dataclass(frozen=True)
class ReportTable:
    """Means with intervals; `best` gives each row's winning column."""

    title: str
    measure: Measure
    columns: list[str]
    scorings: list[str]  # by column
    rows: dict[str, list[Estimate[float]]]
    best: dict[str, int]


def task_tables(results: Results, figure: FigureSpec) -> list[ReportTable]:
    """For each group and measure, a row for each task and a column for each agent."""
    plan = results.plan
    return [
        _task_table(results, tasks, figure, measure, policy)
        for tasks in by_group(plan.select(figure)).values()
        for measure in figure.measures or [tasks[0].measure]
        for policy in figure.policies or [tasks[0].schedule.main_policy]
    ]


def _task_table(
    results: Results, tasks: list[PlannedTask], figure: FigureSpec, measure: Measure, policy: Policy
) -> ReportTable:
    variants = results.plan.variants_on(tasks, figure.agents)
    agents = [variant.name for variant in variants]
    sets = {task.detail or task.group: [task] for task in tasks}
    if len(tasks) > 1:
        sets["Mean of all"] = tasks
    rows = {
        label: [results.estimate(among, agent, measure, policy) for agent in agents]
        for label, among in sets.items()
    }
    sign = -1 if measure in LOWER_IS_BETTER else 1
    best = {
        label: int(np.nanargmax(means))
        for label, row in rows.items()
        if not np.isnan(means := [sign * estimate.mean for estimate in row]).all()
    }
    scored = policy if measure in CURVE_MEASURES else "training"
    scorings = [results.scoring(tasks, agent, scored) for agent in agents]
    columns = [variant.label() for variant in variants]
    title = f"{tasks[0].group}: {measure_title(measure, policy)}"
    return ReportTable(title, measure, columns, scorings, rows, best)


def table_csv(results: Results, figure: FigureSpec) -> Files:
    rows = [
        [table.title, label, agent, estimate.mean, estimate.low, estimate.high, scoring]
        for table in task_tables(results, figure)
        for label, row in table.rows.items()
        for agent, scoring, estimate in zip(table.columns, table.scorings, row, strict=True)
    ]
    header = ["table", "task", "agent", "mean", "low_95", "high_95", "scoring"]
    return {f"{figure.name}.csv": _encoded([_lines([header, *rows])])}


def results_csv(results: Results) -> Files:
    """A row for each run, policy and point along the run."""
    plan = results.plan
    swept = _swept(plan)
    places = ["seed", "policy", "step", "episode"]
    parts = [_lines([[*_heading(swept), *places, *CURVE_MEASURES, "sampled_episodes"]])]
    for arm in plan.arms.values():
        names = _lines([_names(arm, swept)]).removesuffix("\n")
        counts, curves = results.counts(arm), results.all_curves(arm)
        pattern = "%d,%s,%d,%d" + ",%.8g" * len(CURVE_MEASURES) + ",%d\n"
        numbers = [
            pattern % (plan.seeds[run], policy, step, episode, *measures)
            for run in np.flatnonzero(results.measured[arm.index]).tolist()
            for policy, points in zip(arm.task.schedule.policies, curves[run].tolist(), strict=True)
            for step, episode, measures in zip(*counts[run].tolist(), points, strict=True)
            if measures[0] == measures[0]  # else there was nothing to measure
        ]
        parts.append("".join(f"{names},{line}" for line in numbers))
    return {"results.csv": _encoded(parts)}


def runs_csv(results: Results) -> Files:
    """A row for each run."""
    plan = results.plan
    swept = _swept(plan)
    finals = [f"final_training_{measure}" for measure in CURVE_MEASURES]
    rows: list[list[object]] = [[*_heading(swept), "seed", "run", *TOTALS, "error", *finals]]
    for arm in plan.arms.values():
        names = _names(arm, swept)
        totals = np.column_stack([results.final(arm, total) for total in TOTALS]).tolist()
        ends = np.column_stack([results.final(arm, name, "training") for name in CURVE_MEASURES])
        for seed, counts, end in zip(plan.seeds, totals, ends.tolist(), strict=True):
            error = results.failures.get((arm.index, seed), "")
            shown = [""] * len(counts) if error else map(int, counts)
            rows.append([*names, seed, arm.run_id(seed), *shown, error, *end])
    return {"runs.csv": _encoded([_lines(rows)])}


def _swept(plan: Plan) -> list[str]:
    return list(dict.fromkeys(key for variant in plan.variants for key in variant.swept))


def _heading(swept: Sequence[str]) -> list[str]:
    return ["task", "store", "goal", "agent", *(f"param_{key}" for key in swept)]


def _names(arm: Arm, swept: Sequence[str]) -> list[object]:
    task, variant = arm.task, arm.variant
    settings = {"memory": variant.memory} | variant.params
    return [task.group, task.store, task.goal, variant.name, *map(settings.get, swept)]


def _lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_field, row) for row in rows)
    return text.getvalue()


def _field(item: object) -> object:
    return spreadsheet_text(item) if isinstance(item, str) else "" if item != item else item


def _encoded(parts: Iterable[str]) -> bytes:
    # Without the byte-order mark, Excel garbles Japanese and accented names.
    return "".join(parts).encode("utf-8-sig")
