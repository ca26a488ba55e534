"""A figure of the kind "table": final results with a row for each task or swept setting."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fogwalk.analysis.metrics import CURVE_MEASURES, LOWER_IS_BETTER, TITLES, Measure, Policy
from fogwalk.experiment.plan.figure_layout import Layout, Point, grouped
from fogwalk.experiment.plan.figure_spec import FigureSpec
from fogwalk.experiment.plan.model import PlannedTask, Variant
from fogwalk.experiment.report.number_format import column_format
from fogwalk.experiment.report.readings import Readings
from fogwalk.experiment.report.tables import csv_bytes
from fogwalk.experiment.report.wording import Wording
from fogwalk.experiment.stats.intervals import Estimate
from fogwalk.experiment.stats.results import Results
from fogwalk.learning.registry import GIVEN_THE_MODEL

_NEARLY_EVEN = 0.1  # the most by which an interval's sides may differ, to be written with ±


@dataclass(frozen=True)
class Cell:
    estimate: Estimate[float]
    number: str
    interval: str  # "± 0.3", "[1.2, 1.9]" or nothing
    is_best: bool = False


@dataclass(frozen=True)
class ResultTable:
    title: str
    stub: list[str]  # the headings of the columns that name a row
    columns: list[str]
    scorings: list[str]  # by column
    rows: list[tuple[list[str], list[Cell]]]
    has_total: bool  # its last row is over all the others

    def row_name(self, labels: list[str]) -> str:
        pairs = zip(self.stub, labels, strict=True)
        return ", ".join(f"{key} = {label}" if key else label for key, label in pairs)


def cells_of(estimates: list[Estimate[float]], *, share: bool, signed: bool = False) -> list[Cell]:
    """In one format. An interval is written with ± only if all are about even."""
    mean, low, high = np.array([(each.mean, each.low, each.high) for each in estimates]).T
    with np.errstate(all="ignore"):
        margins = np.maximum(mean - low, high - mean)
        margins[margins < 1e-9 * abs(mean)] = 0  # rounding
        is_even = not ((abs(high + low - 2 * mean) > _NEARLY_EVEN * margins) & (margins > 0)).any()
    text = column_format(mean, margins, share=share, signed=signed)

    def interval(each: Estimate[float], margin: float) -> str:
        if not np.isfinite(margin):
            return ""
        ends = f"[{text(each.low)}, {text(each.high)}]".replace("%", "")
        return f"± {text(margin).lstrip('+')}" if is_even else ends

    pairs = zip(estimates, margins.tolist(), strict=True)
    return [Cell(each, text(each.mean), interval(each, margin)) for each, margin in pairs]


def result_tables(results: Results, spec: FigureSpec) -> list[ResultTable]:
    """Entries of one task each share a table, if they have the same agents and measure."""
    layout = Layout(results.plan, spec)

    def table_of(points: list[Point]) -> object:
        task = points[0].tasks[0]
        is_lone = len(points[0].tasks) == 1 and not task.swept
        kind = bool(spec.measures) or task.measure, task.schedule.policies
        return is_lone or spec.pool or task.family, *task.swept, *kind, *(p.variant for p in points)

    tables = []
    for rows in grouped(grouped(layout.points, lambda point: point.tasks[0]), table_of):
        task = rows[0][0].tasks[0]
        for measure in spec.measures or [task.measure]:
            asked = spec.policies if measure in CURVE_MEASURES else []
            for policy in asked or [task.schedule.main_policy]:
                tables.append(_table(results, layout, rows, measure, policy))
    return tables


def _table(
    results: Results, layout: Layout, rows: list[list[Point]], measure: Measure, policy: Policy
) -> ResultTable:
    spec, words = layout.spec, Wording(layout.plan, layout.spec)
    first = rows[0][0].tasks
    stub = [words.key(key) for key in first[0].swept] or [""]
    named = list(_named_rows(words, spec, rows))
    blocks = [layout.with_differences(points) for _, points in named]
    cells: list[list[Cell]] = [[] for _ in named]
    columns, scorings = [], []
    for block in zip(*blocks, strict=True):  # the agents' own results, and then their differences
        readings = [Readings.of(results, spec, row[0].tasks, measure, policy) for row in block]
        own = [[each.at(point) for point in row] for each, row in zip(readings, block, strict=True)]
        point, tasks = block[0][0], [task for row in rows for task in row[0].tasks]
        style = {"share": readings[0].is_in_percent(point), "signed": bool(point.baseline)}
        # Different worlds have results of different sizes, so each has a format of its own.
        is_one_world = len({task.family for task in tasks}) == 1
        parts = [[each for row in own for each in row]] if is_one_world else own
        written = iter([cell for part in parts for cell in cells_of(part, **style)])
        for row, estimates in zip(cells, own, strict=True):
            new = [next(written) for _ in estimates]
            row += new if point.baseline else _with_best(new, measure)
        for point in block[0]:
            name = _heading(words, point.variant)
            columns.append(f"{name} against {words.baseline(point)}" if point.baseline else name)
            scored = policy if measure in CURVE_MEASURES else "training"
            scorings.append(results.scoring(tasks, point.variant.name, scored))
    has_total = len(named) > len(rows)
    entry = words.tasks(first, {}) if first[0].swept else [words.name(first[0].family)] * has_total
    what = words.measure(measure) + f", {words.name(policy, TITLES[policy])}" * (
        measure in CURVE_MEASURES
    )
    title = ": ".join(filter(None, [", ".join(filter(None, entry)), what]))
    title = title if spec.title is None else spec.title
    body = [(labels, row) for (labels, _), row in zip(named, cells, strict=True)]
    return ResultTable(title, stub, columns, scorings, body, has_total)


def _named_rows(
    words: Wording, spec: FigureSpec, rows: list[list[Point]]
) -> Iterator[tuple[list[str], list[Point]]]:
    def detail(task: PlannedTask) -> str:
        return ", ".join(filter(None, words.tasks([task], {})[not spec.pool :]))

    for points in rows:
        tasks = points[0].tasks
        if tasks[0].swept:
            yield [words.value(*each) for each in tasks[0].swept.items()], points
        elif len(tasks) == 1:
            yield [", ".join(filter(None, words.tasks(tasks, {})))], points
        else:
            yield from (
                ([detail(task)], [replace(p, tasks=[task]) for p in points]) for task in tasks
            )
            total = "sum" if spec.pool == "sum" else words.statistic.title
            yield [f"{total.capitalize()} of all"], points


def _heading(words: Wording, variant: Variant) -> str:
    return words.agent(variant) + GIVEN_THE_MODEL * variant.given_model


def _with_best(row: list[Cell], measure: Measure) -> list[Cell]:
    """Results that are written alike are equally good. An agent's own number is not a score."""
    sign = -1 if measure in LOWER_IS_BETTER else 1
    means = np.array([sign * cell.estimate.mean for cell in row])
    if len(row) < 2 or np.isnan(means).all() or measure.startswith(("agent.", "action_share")):
        return row
    best = row[np.nanargmax(means)].number
    return [replace(cell, is_best=cell.number == best) for cell in row]


def table_csv(tables: list[ResultTable]) -> bytes:
    header = ["table", "task", "agent", "mean", "low_95", "high_95", "scoring"]
    rows = [
        [table.title, table.row_name(labels), agent, *vars(cell.estimate).values(), scoring]
        for table in tables
        for labels, row in table.rows
        for agent, scoring, cell in zip(table.columns, table.scorings, row, strict=True)
    ]
    return csv_bytes([header, *rows])
