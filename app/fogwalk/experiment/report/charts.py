"""Learning curves, bars and sweeps, with 95% intervals and the yardsticks."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fogwalk.analysis.metrics import measure_text
from fogwalk.arrays import Floats
from fogwalk.experiment.plan.model import Variant
from fogwalk.experiment.plan.spec import FigureSpec
from fogwalk.experiment.report.annotations import (
    annotate,
    mark_bar_yardsticks,
    mark_yardsticks,
    note_cut_start,
)
from fogwalk.experiment.report.axes import SharedAxis, set_axis
from fogwalk.experiment.report.panels import Panel, panel_rows
from fogwalk.experiment.stats.intervals import band, mean_of
from fogwalk.experiment.stats.results import Results
from fogwalk.learning.registry import GIVEN_THE_MODEL
from fogwalk.scene.draw.theme import load_theme

PAGE_WIDTH = 7.2  # inches: two columns of a journal
_MOST_COLUMNS = 3
_MOST_VALUES_TICKED = 5
# For print without colour, and so that lines which coincide all show.
_DASHES = ("-", (0, (5, 1.2)), (0, (1.2, 1)), (0, (5, 1, 1.2, 1)), (0, (2.6, 2.2)))
_BENEATH = f"\n{GIVEN_THE_MODEL.strip()}"  # which leaves the width to the bars
_NIL = 1e-5  # of the largest yardstick
_TITLE_LETTERS = 42
_START = 0.1  # the part of a curve's width that may be left off the axis
_WILDEST_SETTING = 1e100  # swept values beyond this, or its inverse, are spaced evenly


def draw_curves(fig: Figure, results: Results, spec: FigureSpec) -> None:
    handles, log_y = {}, spec.log_y and _suits_log(results, spec)
    scales = _lay_out(fig, results, spec, height=2.3)
    for axes, panel, scale in _each_panel(scales):
        schedule = panel.tasks[0].schedule
        shown = slice(int(spec.log_x and schedule.marks[0] == 0), None)
        marks = schedule.marks[shown]
        along = np.log(marks) if spec.log_x else np.array(marks)
        is_settled = along >= along[0] + _START * np.ptp(along)
        for variant in panel.variants:
            style, curve = _style(results, variant), panel.band(variant)
            mean, low, high = curve.mean[shown], curve.low[shown], curve.high[shown]
            (line,) = axes.plot(marks, mean, marker=_dot(mean), **style)
            if not np.isnan(mean).all():
                handles[panel.label(variant)] = line
            axes.fill_between(marks, low, high, color=style["color"], alpha=0.2, linewidth=0)
            scale.values += [mean, low, high]
            scale.settled += [each[is_settled] for each in (mean, low, high)]
        axes.set_xlabel(f"Training {schedule.unit}")
        if len(marks) > 1:
            axes.set_xlim(marks[0], marks[-1])
        set_axis(axes.xaxis, spec.log_x and len(marks) > 1)
    _finish_plots(scales, log_y, curves=True)
    _legend(fig, handles)


def draw_sweep(fig: Figure, results: Results, spec: FigureSpec) -> None:
    """The final result against the first swept parameter; the others make separate lines."""
    handles, log_y = {}, spec.log_y and _suits_log(results, spec)
    scales = _lay_out(fig, results, spec, height=2.3)
    for axes, panel, scale in _each_panel(scales):
        lines: dict[str, list[tuple[Any, Variant]]] = {}
        for variant in filter(lambda variant: variant.swept, panel.variants):
            (_, value), *others = variant.swept.items()
            label = " ".join([variant.family, *(f"{key}={each}" for key, each in others)])
            lines.setdefault(label, []).append((value, variant))
        values = [value for points in lines.values() for value, _ in points]
        numeric = all(map(_has_place, values))
        for label, points in lines.items():
            points = sorted(points, key=lambda point: point[0]) if numeric else points
            final = band(np.column_stack([panel.final(variant) for _, variant in points]))
            x = [float(value) if numeric else str(value) for value, _ in points]
            style, margin = _style(results, points[0][1]), final.high - final.mean
            dots = axes.errorbar(x, final.mean, margin, fmt="o", ms=3, capsize=2, **style)
            if not np.isnan(final.mean).all():
                handles[panel.label(points[0][1], label)] = dots
            scale.values += [final.mean, final.low, final.high]
        keys = dict.fromkeys(next(iter(points[0][1].swept)) for points in lines.values())
        axes.set_xlabel(" or ".join(keys))
        if numeric and values:
            is_log = min(values) > 0 and (spec.log_x or 20 * min(values) <= max(values))
            set_axis(axes.xaxis, is_log)
        if numeric and len(set(values)) <= _MOST_VALUES_TICKED:
            axes.set_xticks(sorted(map(float, set(values))))
    _finish_plots(scales, log_y)
    _legend(fig, handles)


def draw_bars(fig: Figure, results: Results, spec: FigureSpec) -> None:
    fig.set_layout_engine("constrained", wspace=0.08)
    log_x = spec.log_x and _suits_log(results, spec)
    most = max(len(panel.variants) for row in panel_rows(results, spec) for panel in row)
    height = min(0.95 + 0.27 * most, 30)
    scales = _lay_out(fig, results, spec, height)
    for axes, panel, scale in _each_panel(scales):
        for place, variant in enumerate(panel.variants):
            final = mean_of(panel.final(variant))
            colour, margin = _style(results, variant)["color"], final.high - final.mean
            axes.barh(place, final.mean, 0.68, color=colour, alpha=0.85)
            axes.errorbar(final.mean, place, xerr=margin, color="black", capsize=2, linewidth=0.8)
            scale.values.append(np.array([0, final.mean, final.low, final.high]))
            is_nil = not log_x and 0 < abs(final.mean) < _NIL * max(map(abs, [0, *panel.marked()]))
            text = "≈ 0" if is_nil else measure_text(panel.measure, final.mean)
            lift = 0.0
            if scoring := panel.scoring(variant):
                lift = 2.5
                annotate(axes, scoring, (1, place), (4, -4.5), va="center", fontsize=5.5)
            annotate(axes, text, (1, place), (4, lift), va="center", fontsize=7)
        labels = [each.label().replace(GIVEN_THE_MODEL, _BENEATH) for each in panel.variants]
        axes.set_yticks(range(len(labels)), labels)
        axes.set_ylim(len(panel.variants) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
    for scale in scales:
        low, high = scale.limits(log_x)
        drawn = np.hstack([*scale.values, *(p.marked() for _, p in scale.panels)])
        if log_x:
            low /= 2  # or the shortest bar would have no length
        elif not (drawn < 0).any():
            low = 0
        elif not (drawn > 0).any():
            high = 0
        for axes, panel in scale.panels:
            set_axis(axes.xaxis, log_x, (low, high), panel.measure)
            mark_bar_yardsticks(axes, panel, low, high)


def _lay_out(fig: Figure, results: Results, spec: FigureSpec, height: float) -> list[SharedAxis]:
    by_measure = panel_rows(results, spec)
    panels = [panel for row in by_measure for panel in row]
    columns = len(by_measure[0]) if len(by_measure[0]) > 1 else len(panels)
    if columns > _MOST_COLUMNS or spec.kind == "bars":
        columns = min(columns, 2)
    rows = math.ceil(len(panels) / columns)
    width = PAGE_WIDTH * max(0.7, columns / 2)
    fig.set_size_inches(width, min(rows * height + 0.3, 60))
    scales: dict[object, SharedAxis] = {}
    for number, panel in enumerate(panels, 1):
        # A task's policies share a scale, so that they can be compared by eye.
        scale = scales.setdefault((panel.tasks[0], panel.measure), SharedAxis())
        twin = scale.panels[0][0] if scale.panels else None
        shared = {"sharex" if spec.kind == "bars" else "sharey": twin}
        axes = fig.add_subplot(rows, columns, number, **shared)
        scale.panels.append((axes, panel))
        axes.set_title(textwrap.fill(panel.title, _TITLE_LETTERS))
    return list(scales.values())


def _each_panel(scales: list[SharedAxis]) -> list[tuple[Axes, Panel, SharedAxis]]:
    return [(axes, panel, scale) for scale in scales for axes, panel in scale.panels]


def _style(results: Results, variant: Variant) -> dict[str, Any]:
    """The same in every figure of the experiment."""
    number, series = results.plan.variants.index(variant), load_theme("light").series
    dashes = _DASHES[number % len(_DASHES)]
    return {"color": series[number % len(series)].hex, "linestyle": dashes}


def _finish_plots(scales: list[SharedAxis], log_y: bool, curves: bool = False) -> None:
    for scale in scales:
        low, high = scale.limits(log_y)
        for axes, panel in scale.panels:
            set_axis(axes.yaxis, log_y, (low, high), panel.measure)
            if curves and not log_y:
                note_cut_start(axes, panel, low, high, _START)
            mark_yardsticks(axes, panel, low, high, curves)


def _has_place(value: Any) -> bool:
    """Whether a swept value can be placed on an axis of numbers."""
    if isinstance(value, str | bool):
        return False
    return not value or 1 / _WILDEST_SETTING < abs(value) < _WILDEST_SETTING


def _dot(means: Floats) -> str:
    """A line through one point would show nothing."""
    return "o" if np.count_nonzero(~np.isnan(means)) == 1 else ""


def _suits_log(results: Results, spec: FigureSpec) -> bool:
    """A log axis would silently leave out negative means, and cannot be drawn with none above 0."""

    def mean(panel: Panel, variant: Variant) -> Floats:
        return (panel.band(variant) if spec.kind == "curves" else band(panel.final(variant))).mean

    means = [
        np.hstack([mean(panel, variant) for variant in panel.variants])
        for row in panel_rows(results, spec)
        for panel in row
    ]
    return all((each > 0).any() and not (each < 0).any() for each in means)


def _legend(fig: Figure, handles: dict[str, Any]) -> None:
    if not handles:
        return
    widths = [0.65 + 0.065 * len(label) for label in handles]  # roughly, in inches
    room = fig.get_figwidth()
    fits = len(widths) if sum(widths) < room else max(1, int(room / max(widths)))
    rows = math.ceil(len(handles) / fits)
    fig.set_figheight(fig.get_figheight() + 0.17 * (rows - 1))
    fig.legend(
        handles.values(),
        handles,
        loc="outside lower center",
        ncols=math.ceil(len(handles) / rows),
        handlelength=2.8,
    )
