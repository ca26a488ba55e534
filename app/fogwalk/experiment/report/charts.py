"""Learning curves, bars and sweeps, with 95% intervals and the yardsticks."""

import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from scipy.optimize import isotonic_regression

from fogwalk.analysis.metrics import TITLES
from fogwalk.arrays import Floats
from fogwalk.experiment.plan.model import Variant
from fogwalk.experiment.plan.spec import FigureSpec
from fogwalk.experiment.report.axis_limits import Span, axis_limits, span_of, without_start
from fogwalk.experiment.report.panels import Panel, panel_rows
from fogwalk.experiment.stats.intervals import band, mean_of
from fogwalk.experiment.stats.results import Results
from fogwalk.formatting import figure, percent, tick
from fogwalk.scene.draw.theme import load_theme

PAGE_WIDTH = 7.2  # inches: two columns of a journal
_MOST_COLUMNS = 3
_MOST_VALUES_TICKED = 5
# For print without colour, and so that lines which coincide all show.
_DASHES = ("-", (0, (5, 1.2)), (0, (1.2, 1)), (0, (5, 1, 1.2, 1)), (0, (2.6, 2.2)))
_YARDSTICK: dict[str, Any] = {"color": "#606060", "linewidth": 0.7, "linestyle": (0, (2, 2))}
_LABEL_SIZE = 6.5
_NOTE_LIFT = 9  # points above the panel, so that a note is not taken for the label of a line
_TITLE_LETTERS = 42
_FEWEST_DECADES = 0.7  # for ticks at 1, 2 and 5: a shorter log axis might have none
_START = 0.1  # the part of a curve's width that may be left off the axis
_WILDEST_SETTING = 1e100  # swept values beyond this, or its inverse, are spaced evenly


@dataclass
class _Scale:
    """Panels that share an axis of results, and what is drawn against it."""

    panels: list[tuple[Axes, Panel]] = field(default_factory=list)
    values: list[Floats] = field(default_factory=list)
    settled: list[Floats] = field(default_factory=list)  # those after the start of a curve

    def limits(self, log: bool) -> Span:
        values = np.hstack([[], *self.values])
        is_share = self.panels[0][1].measure == "goal_rate" and self.panels[0][1].pool == "mean"
        data = span_of(values.clip(0, 1) if is_share else values, log)
        if data and not log and (rest := span_of(np.hstack([[], *self.settled]))):
            data = without_start(data, rest)
        levels = [level for _, panel in self.panels for level in panel.lines().values()]
        return axis_limits(data, levels, log)


Scales = dict[object, _Scale]


def draw_curves(fig: Figure, results: Results, spec: FigureSpec) -> None:
    handles, log_y = {}, spec.log_y and _suits_log(results, spec)
    scales: Scales = {}
    for axes, panel, scale in _lay_out(fig, results, spec, scales, height=2.3):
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
        _scale(axes, "x", spec.log_x and len(marks) > 1)
    _finish_plots(scales, log_y, curves=True)
    _legend(fig, handles)


def draw_sweep(fig: Figure, results: Results, spec: FigureSpec) -> None:
    """The final result against the first swept parameter; the others make separate lines."""
    handles, log_y = {}, spec.log_y and _suits_log(results, spec)
    scales: Scales = {}
    for axes, panel, scale in _lay_out(fig, results, spec, scales, height=2.3):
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
            _scale(axes, "x", is_log)
        if numeric and len(set(values)) <= _MOST_VALUES_TICKED:
            axes.set_xticks(sorted(map(float, set(values))))
    _finish_plots(scales, log_y)
    _legend(fig, handles)


def draw_bars(fig: Figure, results: Results, spec: FigureSpec) -> None:
    fig.set_layout_engine("constrained", wspace=0.08)
    log_x = spec.log_x and _suits_log(results, spec)
    most = max(len(panel.variants) for row in panel_rows(results, spec) for panel in row)
    scales: Scales = {}
    height = min(0.95 + 0.24 * most, 30)
    for axes, panel, scale in _lay_out(fig, results, spec, scales, height):
        for place, variant in enumerate(panel.variants):
            final = mean_of(panel.final(variant))
            colour, margin = _style(results, variant)["color"], final.high - final.mean
            axes.barh(place, final.mean, 0.68, color=colour, alpha=0.85)
            axes.errorbar(final.mean, place, xerr=margin, color="black", capsize=2, linewidth=0.8)
            scale.values.append(np.array([0, final.mean, final.low, final.high]))
            axes.annotate(
                figure(final.mean, nan="–"),
                (1, place),
                (4, 0),
                xycoords=("axes fraction", "data"),
                textcoords="offset points",
                va="center",
                fontsize=7,
            )
        axes.set_yticks(range(len(panel.variants)), list(map(panel.label, panel.variants)))
        axes.set_ylim(len(panel.variants) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.set_xlabel(TITLES[panel.measure])
        axes.grid(axis="x")
    for scale in scales.values():
        low, high = scale.limits(log_x)
        drawn = np.hstack([*scale.values, *(list(p.lines().values()) for _, p in scale.panels)])
        if log_x:
            low /= 2  # or the shortest bar would have no length
        elif not (drawn < 0).any():
            low = 0
        elif not (drawn > 0).any():
            high = 0
        for axes, panel in scale.panels:
            _scale(axes, "x", log_x, (low, high), is_share=panel.measure == "goal_rate")
            _mark_bar_yardsticks(axes, panel, low, high)


def _mark_bar_yardsticks(axes: Axes, panel: Panel, low: float, high: float) -> None:
    lines = sorted(panel.lines().items(), key=lambda line: line[1])
    for rank, (label, level) in enumerate(lines):
        if level < low:
            text, place = f"← {label}: {_shown(panel, level)}", 0.0
        elif level > high:
            text, place = f"{label}: {_shown(panel, level)} →", 1.0
        else:
            axes.plot([level, level], [len(panel.variants), -0.95 - 0.5 * rank], **_YARDSTICK)
            text, place = label, (axes.transScale + axes.transLimits).transform((level, 0))[0]
        axes.annotate(
            text,
            (place, -0.5 - 0.5 * rank),
            (-2 if (on_right := place > 0.3) else 2, 0),
            xycoords=("axes fraction", "data"),
            textcoords="offset points",
            ha="right" if on_right else "left",
            va="bottom",
            bbox={"color": "white", "pad": 0},
            fontsize=_LABEL_SIZE,
            color="#555555",
        )
    axes.set_ylim(top=-0.5 - 0.5 * len(lines))


def spread_yardstick_labels(fig: Figure) -> None:
    """Once the panels have their sizes, move apart the labels of lines that lie close together."""
    for axes in fig.axes:
        labels = sorted((text for text in axes.texts if text.get_gid() == "yardstick"), key=_level)
        if not labels:
            continue
        places = axes.transData.transform([(1, _level(label)) for label in labels])
        wanted = places[:, 1] * 72 / fig.dpi
        heights = np.array(
            [1.2 * _LABEL_SIZE * len(label.get_text().splitlines()) for label in labels]
        )
        stacked = heights.cumsum() - heights / 2
        # The least movement that keeps them in order, clear of each other and of the ticks below.
        lifted = wanted + [_NOTE_LIFT * ("↑" in label.get_text()) for label in labels]
        floors = isotonic_regression(lifted - stacked).x.clip(axes.bbox.y0 * 72 / fig.dpi - 4)
        lifts = floors + stacked - wanted
        for label, lift in zip(labels, lifts, strict=True):
            assert isinstance(label, Annotation)
            label.xyann = (3, lift)


def _level(label: Any) -> float:
    return float(label.xy[1])


def _lay_out(
    fig: Figure, results: Results, spec: FigureSpec, scales: Scales, height: float
) -> Iterator[tuple[Axes, Panel, _Scale]]:
    by_measure = panel_rows(results, spec)
    panels = [panel for row in by_measure for panel in row]
    columns = len(by_measure[0]) if len(by_measure[0]) > 1 else len(panels)
    if columns > _MOST_COLUMNS or spec.kind == "bars":
        columns = min(columns, 2)
    rows = math.ceil(len(panels) / columns)
    width = PAGE_WIDTH * max(0.7, columns / 2)
    fig.set_size_inches(width, min(rows * height + 0.3, 60))
    for number, panel in enumerate(panels, 1):
        # A task's policies share a scale, so that they can be compared by eye.
        scale = scales.setdefault((panel.tasks[0], panel.measure), _Scale())
        twin = scale.panels[0][0] if scale.panels else None
        shared = {"sharex" if spec.kind == "bars" else "sharey": twin}
        axes = fig.add_subplot(rows, columns, number, **shared)
        scale.panels.append((axes, panel))
        axes.set_title(textwrap.fill(panel.title, _TITLE_LETTERS))
        yield axes, panel, scale


def _style(results: Results, variant: Variant) -> dict[str, Any]:
    """The same in every figure of the experiment."""
    number, series = results.plan.variants.index(variant), load_theme("light").series
    dashes = _DASHES[number % len(_DASHES)]
    return {"color": series[number % len(series)].hex, "linestyle": dashes}


def _finish_plots(scales: Scales, log_y: bool, curves: bool = False) -> None:
    for scale in scales.values():
        low, high = limits = scale.limits(log_y)
        for axes, panel in scale.panels:
            axes.set_ylabel(TITLES[panel.measure])
            axes.grid(axis="y")
            _scale(axes, "y", log_y, limits, is_share=panel.measure == "goal_rate")
            if curves and not log_y:
                _note_cut_start(axes, panel, low, high)
            for label, level in sorted(panel.lines().items(), key=lambda line: line[1]):
                text = label.replace(" = ", " =\n").replace(" (", "\n(")
                if low <= level <= high:
                    axes.axhline(level, zorder=1, **_YARDSTICK)
                else:
                    text += f"\n{'↓' if level < low else '↑'} {_shown(panel, level)}"
                axes.annotate(
                    text,
                    (1, min(max(level, low), high)),
                    (3, _NOTE_LIFT * (level > high)),
                    xycoords=("axes fraction", "data"),
                    textcoords="offset points",
                    va="center",
                    annotation_clip=False,
                    fontsize=_LABEL_SIZE,
                    color="#555555",
                    gid="yardstick",
                )


def _note_cut_start(axes: Axes, panel: Panel, low: float, high: float) -> None:
    drawn = span_of(np.hstack([[], *(line.get_ydata() for line in axes.lines)])) or (low, high)
    for end, is_cut, arrow, place, side in (
        (drawn[0], drawn[0] < low, "↓", 0.02, "bottom"),
        (drawn[1], drawn[1] > high, "↑", 0.98, "top"),
    ):
        if is_cut:
            text = f"{arrow} the start reaches {_shown(panel, end)}"
            style: dict[str, Any] = {"va": side, "fontsize": _LABEL_SIZE, "color": "#555555"}
            axes.text(_START, place, text, transform=axes.transAxes, **style)


def _shown(panel: Panel, level: float) -> str:
    return percent(level) if panel.measure == "goal_rate" else figure(level)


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


def _scale(
    axes: Axes, which: str, log: bool, limits: Span | None = None, is_share: bool = False
) -> None:
    axis: Axis = getattr(axes, f"{which}axis")
    if log:
        axes.set(**{f"{which}scale": "log"})
    if limits:
        axes.set(**{f"{which}lim": limits})
    decades = np.ptp(np.log10(axis.get_view_interval())) if log else 0
    if decades > _FEWEST_DECADES:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2.5 else (1,)))
    else:
        axis.set_major_locator(MaxNLocator(6 if which == "y" else 5, steps=[1, 2, 2.5, 5, 10]))
    axis.set_minor_formatter(NullFormatter())
    # Matplotlib's own labels need mathtext, which is off.
    axis.set_major_formatter(lambda value, _: percent(value, 12) if is_share else tick(value))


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
