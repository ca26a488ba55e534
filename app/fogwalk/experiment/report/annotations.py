"""The yardsticks' lines, and other notes, on a chart."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.optimize import isotonic_regression

from fogwalk.analysis.baselines import BEST_POSSIBLE
from fogwalk.analysis.metrics import measure_text
from fogwalk.experiment.report.axes import span_of
from fogwalk.experiment.report.panels import Panel

_LINE: dict[str, Any] = {"color": "#606060", "linewidth": 0.7, "linestyle": (0, (2, 2))}
# Its edge keeps it in sight when the two bounds meet.
_BAND: dict[str, Any] = {"color": "#c9c9c9", "linewidth": 1.6, "zorder": 0.8}
_LABEL_SIZE = 6.5
_NOTE: dict[str, Any] = {"fontsize": _LABEL_SIZE, "color": "#555555"}
_NOTE_LIFT = 9  # points above the panel, so that a note is not taken for the label of a line


def annotate(
    axes: Axes, text: str, at: tuple[float, float], offset: tuple[float, float], **style: Any
) -> None:
    """`at` is a share of the panel's width and a value on its y axis. `offset` is in points."""
    axes.annotate(text, at, offset, ("axes fraction", "data"), "offset points", **style)


def mark_yardsticks(axes: Axes, panel: Panel, low: float, high: float, curves: bool) -> None:
    """Lines across a plot, labelled on its right."""
    begin = _mark_changes(axes, panel) if curves else 0.0
    if best := panel.best_possible():
        axes.axhspan(*best, begin, **_BAND)
    for label, level, number in _marks(panel, low, high):
        text = label.replace(" = ", " =\n").replace(" (", "\n(")
        if not low <= level <= high:
            text += f"\n{'↓' if level < low else '↑'} {number}"
        elif label != BEST_POSSIBLE:
            axes.axhline(level, begin, zorder=1, **_LINE)
        at, offset = (1, min(max(level, low), high)), (3, _NOTE_LIFT * (level > high))
        annotate(
            axes, text, at, offset, va="center", annotation_clip=False, gid="yardstick", **_NOTE
        )


def _mark_changes(axes: Axes, panel: Panel) -> float:
    """And each earlier world's yardsticks. Returns the share of the width at the last change."""
    begin, to_share = 0.0, axes.transScale + axes.transLimits
    for stage, place in enumerate(panel.changes):
        end = float(np.clip(to_share.transform((place, 1))[0], 0, 1))
        axes.axvline(place, zorder=1, color=_LINE["color"], linewidth=0.5)
        for level in panel.lines(stage).values():
            axes.axhline(level, begin, end, zorder=1, **_LINE)
        begin = end
    if panel.changes:
        words = "the world changes" + " (on average)" * (panel.tasks[0].schedule.unit != "steps")
        side, shift = ("right", -2) if begin > 0.5 else ("left", 2)
        place_at = (begin, 1), (shift, -2), "axes fraction", "offset points"
        axes.annotate(words, *place_at, ha=side, va="top", **_NOTE)
    return begin


def mark_bar_yardsticks(axes: Axes, panel: Panel, low: float, high: float) -> None:
    """Lines down a bar chart, labelled above it."""
    lines = _marks(panel, low, high)
    for rank, (label, level, number) in enumerate(lines):
        text = f"{label}: {number}"
        if level < low:
            text, place = f"← {text}", 0.0
        elif level > high:
            text, place = f"{text} →", 1.0
        else:
            reach = [len(panel.variants), -0.95 - 0.5 * rank]
            if label == BEST_POSSIBLE and (best := panel.best_possible()):
                axes.fill_betweenx(reach, *best, **_BAND)
                level = max(best.lower, low)
            else:
                axes.plot([level, level], reach, **_LINE)
            text, place = label, (axes.transScale + axes.transLimits).transform((level, 0))[0]
        side, shift = ("right", -2) if place > 0.3 else ("left", 2)
        style = _NOTE | {"ha": side, "va": "bottom", "bbox": {"color": "white", "pad": 0}}
        annotate(axes, text, (place, -0.5 - 0.5 * rank), (shift, 0), **style)
    axes.set_ylim(top=-0.5 - 0.5 * len(lines))


def _marks(panel: Panel, low: float, high: float) -> list[tuple[str, float, str]]:
    """Each yardstick's label, level and number, from the lowest to the highest."""
    marks = [(label, at, measure_text(panel.measure, at)) for label, at in panel.lines().items()]
    if best := panel.best_possible():
        middle = np.clip(np.clip(best, low, high).mean(), *best)  # of the part that is in sight
        marks.append((BEST_POSSIBLE, float(middle), str(best)))
    return sorted(marks, key=lambda mark: mark[1])


def note_cut_start(axes: Axes, panel: Panel, low: float, high: float, left: float) -> None:
    """Say how far a curve's start reaches beyond the axis."""
    drawn = span_of(np.hstack([[], *(line.get_ydata() for line in axes.lines)])) or (low, high)
    for end, is_cut, arrow, place, side in (
        (drawn[0], drawn[0] < low, "↓", 0.02, "bottom"),
        (drawn[1], drawn[1] > high, "↑", 0.98, "top"),
    ):
        if is_cut:
            text = f"{arrow} the start reaches {measure_text(panel.measure, end)}"
            axes.text(left, place, text, transform=axes.transAxes, va=side, **_NOTE)


def spread_yardstick_labels(fig: Figure) -> None:
    """Once the panels have their sizes, move apart the labels of lines that lie close together."""
    for axes in fig.axes:
        labels: list[Any] = [text for text in axes.texts if text.get_gid() == "yardstick"]
        labels.sort(key=lambda label: label.xy[1])
        if not labels:
            continue
        places = axes.transData.transform([(1, label.xy[1]) for label in labels])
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
            label.xyann = (3, lift)
