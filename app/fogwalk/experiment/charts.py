"""Learning curves, bars and sweeps, with 95% intervals and the yardsticks."""

import math
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from scipy.optimize import isotonic_regression

from fogwalk.arrays import Floats
from fogwalk.experiment.measures import TITLES, worded
from fogwalk.experiment.panels import Panel, panel_rows
from fogwalk.experiment.plan import Entrant
from fogwalk.experiment.results import Results
from fogwalk.experiment.spec import FigureSpec
from fogwalk.experiment.statistics import band, mean_of
from fogwalk.scene.theme import load_theme

PAGE_WIDTH = 7.2  # inches: two columns of a journal
_MOST_COLUMNS = 3
_MOST_VALUES_TICKED = 5
# For print without colour, and so that lines which coincide all show.
_DASHES = ("-", (0, (5, 1.2)), (0, (1.2, 1)), (0, (5, 1, 1.2, 1)), (0, (2.6, 2.2)))
_YARDSTICK: dict[str, Any] = {"color": "#606060", "linewidth": 0.7, "linestyle": (0, (2, 2))}
_LABEL_SIZE = 6.5
_TITLE_LETTERS = 42


def draw_curves(figure: Figure, results: Results, spec: FigureSpec) -> None:
    handles, log_y = {}, spec.log_y and _suits_log(results, spec)
    for axes, panel in _lay_out(figure, results, spec, height=2.3):
        schedule = panel.tasks[0].schedule
        shown = slice(int(spec.log_x and schedule.marks[0] == 0), None)
        marks = schedule.marks[shown]
        for entrant in panel.entrants:
            look, curve = _look(results, entrant), band(panel.curves(entrant)[:, shown])
            (handles[entrant.name],) = axes.plot(marks, curve.mean, marker=_dot(curve.mean), **look)
            axes.fill_between(
                marks, curve.low, curve.high, color=look["color"], alpha=0.2, linewidth=0
            )
        axes.set_xlabel(f"Training {schedule.unit}")
        if len(marks) > 1:
            axes.set_xlim(marks[0], marks[-1])
        _scale(axes, "x", spec.log_x and len(marks) > 1)
        _finish_plot(axes, panel, log_y)
    _legend(figure, handles)


def draw_sweep(figure: Figure, results: Results, spec: FigureSpec) -> None:
    """The final result against the first swept parameter; the others make separate lines."""
    handles, log_y = {}, spec.log_y and _suits_log(results, spec)
    for axes, panel in _lay_out(figure, results, spec, height=2.3):
        lines: dict[str, list[tuple[Any, Entrant]]] = {}
        for entrant in filter(lambda entrant: entrant.swept, panel.entrants):
            (_, value), *others = entrant.swept.items()
            label = " ".join([entrant.family, *(f"{key}={each}" for key, each in others)])
            lines.setdefault(label, []).append((value, entrant))
        values = [value for points in lines.values() for value, _ in points]
        numeric = not any(isinstance(value, str | bool) for value in values)
        for label, points in lines.items():
            points = sorted(points, key=lambda point: point[0]) if numeric else points
            final = band(np.column_stack([panel.final(entrant) for _, entrant in points]))
            x = [value if numeric else str(value) for value, _ in points]
            look, margin = _look(results, points[0][1]), final.high - final.mean
            handles[label] = axes.errorbar(x, final.mean, margin, fmt="o", ms=3, capsize=2, **look)
        keys = dict.fromkeys(next(iter(points[0][1].swept)) for points in lines.values())
        axes.set_xlabel(" or ".join(keys))
        if numeric and values:
            is_log = min(values) > 0 and (spec.log_x or 20 * min(values) <= max(values))
            _scale(axes, "x", is_log)
        _finish_plot(axes, panel, log_y)
        if numeric and len(set(values)) <= _MOST_VALUES_TICKED:
            axes.set_xticks(sorted(set(values)))
    _legend(figure, handles)


def draw_bars(figure: Figure, results: Results, spec: FigureSpec) -> None:
    figure.set_layout_engine("constrained", wspace=0.08)
    log_x = spec.log_x and _suits_log(results, spec)
    most = max(len(panel.entrants) for row in panel_rows(results, spec) for panel in row)
    for axes, panel in _lay_out(figure, results, spec, height=min(0.95 + 0.24 * most, 30)):
        for place, entrant in enumerate(panel.entrants):
            final = mean_of(panel.final(entrant))
            colour, margin = _look(results, entrant)["color"], final.high - final.mean
            axes.barh(place, final.mean, 0.68, color=colour, alpha=0.85)
            axes.errorbar(final.mean, place, xerr=margin, color="black", capsize=2, linewidth=0.8)
            axes.annotate(
                worded(final.mean),
                (1, place),
                (4, 0),
                xycoords=("axes fraction", "data"),
                textcoords="offset points",
                va="center",
                fontsize=7,
            )
        axes.set_yticks(range(len(panel.entrants)), [entrant.name for entrant in panel.entrants])
        axes.set_ylim(len(panel.entrants) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.set_xlabel(TITLES[panel.measure])
        lines = sorted(panel.lines().items(), key=lambda line: line[1])
        lines = [line for line in lines if line[1] > 0 or not log_x]
        for rank, (_, level) in enumerate(lines):
            axes.plot([level, level], [len(panel.entrants), -0.95 - 0.5 * rank], **_YARDSTICK)
        low, high = axes.get_xlim()
        for rank, (label, level) in enumerate(lines):
            axes.annotate(
                label,
                (level, -0.5 - 0.5 * rank),
                (-2 if (on_right := level > low + 0.3 * (high - low)) else 2, 0),
                textcoords="offset points",
                ha="right" if on_right else "left",
                va="bottom",
                bbox={"color": "white", "pad": 0},
                fontsize=_LABEL_SIZE,
                color="#555555",
            )
        axes.set_ylim(top=-0.5 - 0.5 * len(lines))
        axes.grid(axis="x")
        _scale(axes, "x", log_x, percent=panel.measure == "goal_rate")


def spread_yardstick_labels(figure: Figure) -> None:
    """Once the panels have their sizes, move apart the labels of lines that lie close together."""
    for axes in figure.axes:
        labels = sorted((text for text in axes.texts if text.get_gid() == "yardstick"), key=_level)
        if not labels:
            continue
        places = axes.transData.transform([(1, _level(label)) for label in labels])
        wanted = places[:, 1] * 72 / figure.dpi
        heights = np.array(
            [1.2 * _LABEL_SIZE * len(label.get_text().splitlines()) for label in labels]
        )
        stacked = heights.cumsum() - heights / 2
        # The least movement that keeps them in order and clear of each other.
        lifts = isotonic_regression(wanted - stacked).x + stacked - wanted
        for label, lift in zip(labels, lifts, strict=True):
            assert isinstance(label, Annotation)
            label.xyann = (3, lift)


def _level(label: Any) -> float:
    return float(label.xy[1])


def _lay_out(
    figure: Figure, results: Results, spec: FigureSpec, height: float
) -> Iterator[tuple[Axes, Panel]]:
    by_measure = panel_rows(results, spec)
    panels = [panel for row in by_measure for panel in row]
    columns = len(by_measure[0]) if len(by_measure[0]) > 1 else len(panels)
    if columns > _MOST_COLUMNS or spec.kind == "bars":
        columns = min(columns, 2)
    rows = math.ceil(len(panels) / columns)
    width = PAGE_WIDTH * max(0.7, columns / 2)
    figure.set_size_inches(width, min(rows * height + 0.3, 60))
    first_of: dict[object, Axes] = {}
    for number, panel in enumerate(panels, 1):
        # A task's policies share a scale, so that they can be compared by eye.
        twin = first_of.get(key := (panel.tasks[0], panel.measure))
        shared = {"sharex" if spec.kind == "bars" else "sharey": twin}
        axes = figure.add_subplot(rows, columns, number, **shared)
        first_of.setdefault(key, axes)
        axes.set_title(textwrap.fill(panel.title, _TITLE_LETTERS))
        yield axes, panel


def _look(results: Results, entrant: Entrant) -> dict[str, Any]:
    """The same in every figure of the experiment."""
    number, series = results.plan.entrants.index(entrant), load_theme("light").series
    dashes = _DASHES[number % len(_DASHES)]
    return {"color": series[number % len(series)].hex, "linestyle": dashes}


def _finish_plot(axes: Axes, panel: Panel, log_y: bool) -> None:
    axes.set_ylabel(TITLES[panel.measure])
    axes.grid(axis="y")
    for label, level in panel.lines().items():
        if level > 0 or not log_y:
            axes.axhline(level, zorder=1, **_YARDSTICK)
            axes.annotate(
                label.replace(" = ", " =\n").replace(" (", "\n("),
                (1, level),
                (3, 0),
                xycoords=("axes fraction", "data"),
                textcoords="offset points",
                va="center",
                fontsize=_LABEL_SIZE,
                color="#555555",
                gid="yardstick",
            )
    _scale(axes, "y", log_y, percent=panel.measure == "goal_rate")


def _dot(means: Floats) -> str:
    """A line through one point would show nothing."""
    return "o" if np.count_nonzero(~np.isnan(means)) == 1 else ""


def _suits_log(results: Results, spec: FigureSpec) -> bool:
    """A log axis would silently leave out negative means, and cannot be drawn with none above 0."""
    read = Panel.curves if spec.kind == "curves" else Panel.final
    means = [
        np.hstack([band(read(panel, entrant)).mean for entrant in panel.entrants])
        for row in panel_rows(results, spec)
        for panel in row
    ]
    return all((each > 0).any() and not (each < 0).any() for each in means)


def _scale(axes: Axes, which: str, log: bool, percent: bool = False) -> None:
    axis: Axis = getattr(axes, f"{which}axis")
    if log:
        axes.set(**{f"{which}scale": "log"})
        span: Floats = np.log10(axis.get_view_interval())
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if np.ptp(span) < 2.5 else (1,)))
        axis.set_minor_formatter(NullFormatter())
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    # Matplotlib's own labels need mathtext, which is off.
    axis.set_major_formatter(FuncFormatter(_percent if percent else _tick))


def _percent(number: float, _: object) -> str:
    return f"{100 * number:g}%"


def _tick(number: float, _: object) -> str:
    size, suffix = (
        (1e6, "M") if abs(number) >= 1e6 else (1e3, "k") if abs(number) >= 1e4 else (1, "")
    )
    return f"{round(number / size, 12):,g}{suffix}".replace("-", "−")


def _legend(figure: Figure, handles: dict[str, Any]) -> None:
    widths = [0.65 + 0.065 * len(label) for label in handles]  # roughly, in inches
    room = figure.get_figwidth()
    fits = len(widths) if sum(widths) < room else max(1, int(room / max(widths)))
    rows = math.ceil(len(handles) / fits)
    figure.set_figheight(figure.get_figheight() + 0.17 * (rows - 1))
    figure.legend(
        handles.values(),
        handles,
        loc="outside lower center",
        ncols=math.ceil(len(handles) / rows),
        handlelength=2.8,
    )
