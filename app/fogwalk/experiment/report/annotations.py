"""The yardsticks' lines, and other notes, on a chart."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.optimize import isotonic_regression

from fogwalk.analysis.baselines import BEST_POSSIBLE, merged_lines
from fogwalk.analysis.metrics import measure_text
from fogwalk.arrays import Floats
from fogwalk.experiment.plan.figure_layout import Panel, Point, grouped
from fogwalk.experiment.report.axes import Span, span_of
from fogwalk.experiment.report.lettering import NOTE, inches, wrapped
from fogwalk.experiment.report.readings import Readings
from fogwalk.experiment.report.sheet import Sheet

LINE: dict[str, Any] = {"color": "#606060", "linewidth": 0.7, "linestyle": (0, (2, 2))}
NOTE_STYLE: dict[str, Any] = {"fontsize": NOTE, "color": "#555555"}
# Its edge keeps it in sight when the two bounds meet.
_BAND: dict[str, Any] = {"color": "#c9c9c9", "linewidth": 1.6, "zorder": 0.8}
_LABEL_GAP = 6  # points from the panel, for a leader to a label that has had to move
_LABEL_REACH = -4, 9  # points below and above it


@dataclass(frozen=True)
class Yardstick:
    label: str
    places: list[float]  # along a sweep, which may change its level
    bounds: Floats  # [place, lower | upper], which differ only for the best possible return
    is_band: bool

    @property
    def varies(self) -> bool:
        return not np.allclose(self.bounds, self.bounds[0], rtol=1e-6, atol=0)

    def level(self, low: float, high: float) -> float:
        """At the right edge: the middle of the part that is in sight."""
        return float(np.clip(self.bounds[-1].clip(low, high).mean(), *self.bounds[-1]))

    def number(self, measure: str, low: float, high: float) -> str:
        is_in_sight = (self.bounds[:, 1] >= low) & (self.bounds[:, 0] <= high)
        shown = self.bounds[-1:] if is_in_sight.any() else self.bounds
        ends = (measure_text(measure, end, 3) for end in (shown.min(), shown.max()))
        return " to ".join(dict.fromkeys(ends))


def yardsticks_of(
    sheet: Sheet, panel: Panel, along: dict[Point, float] | None = None
) -> list[Yardstick]:
    """Those that are the same for all that is drawn: at each place, if it is `along` a sweep."""
    if panel.baseline:
        return []
    place_of = (along := along or dict.fromkeys(panel.points, 0.0)).__getitem__
    points = sorted(along, key=place_of)
    found = [
        [_bounds(sheet.readings(panel, same[0])) for same in grouped(here, lambda p: p.tasks[0])]
        for here in grouped(points, place_of)
    ]
    bounds = {
        name: np.array([here[0][name] for here in found])
        for name in found[0][0]
        if all(name in each for here in found for each in here)
        if all(np.allclose(each[name], here[0][name], 1e-6, 0) for here in found for each in here)
    }
    places = sorted(set(along.values()))
    best, words = bounds.pop(BEST_POSSIBLE, None), sheet.words
    # Those that agree everywhere get one number, and so one line.
    lines = list(bounds.values())
    twins = {
        words.name(name): [np.allclose(own, each, 1e-6, 0) for each in lines].index(True) + 1.0
        for name, own in bounds.items()
    }
    marks = [
        Yardstick(label, places, lines[int(number) - 1], is_band=False)
        for label, number in merged_lines(twins, panel.measure).items()
    ]
    marks += [] if best is None else [Yardstick(words.name(BEST_POSSIBLE), places, best, True)]
    return sorted(marks, key=lambda mark: mark.bounds[-1].mean())


def _bounds(readings: Readings) -> dict[str, Span]:
    bounds = {name: (level, level) for name, level in readings.levels().items()}
    return bounds | ({BEST_POSSIBLE: best} if (best := readings.best_possible()) else {})


def annotate(
    axes: Axes, text: str, at: tuple[float, float], offset: tuple[float, float], **style: Any
) -> None:
    """`at` is a share of the panel's width and a value on its y axis. `offset` is in points."""
    axes.annotate(text, at, offset, ("axes fraction", "data"), "offset points", **style)


def draw_yardsticks(axes: Axes, marks: list[Yardstick], begin: float, *, apart: bool) -> None:
    """Lines across a plot, from the share `begin` of its width. Places `apart` are not joined."""
    for mark in marks:
        places, bounds = np.array(mark.places), mark.bounds
        if apart:
            places = np.add.outer(places, [-0.45, 0.45, np.nan]).ravel()
            bounds = np.where(np.isnan(places)[:, None], np.nan, bounds.repeat(3, axis=0))
        if mark.is_band and mark.varies:
            axes.fill_between(places, *bounds.T, **_BAND)
        elif mark.is_band:
            axes.axhspan(mark.bounds[0, 0], mark.bounds[0, 1], begin, **_BAND)
        elif mark.varies:
            axes.plot(places, bounds[:, 0], zorder=1, **LINE)
        else:
            axes.axhline(mark.bounds[0, 0], begin, zorder=1, **LINE)


def yardstick_labels(
    marks: list[Yardstick], measure: str, limits: Span, room: float
) -> dict[str, float]:
    """Each with its level. A yardstick beyond the axis has an arrow and its value."""
    labels, (low, high) = {}, limits
    for mark in marks:
        lines = mark.label.replace(" = ", "\n=\xa0").replace(" (", "\n(").splitlines()
        if not low <= (level := mark.level(low, high)) <= high:
            lines.append(f"{'↓' if level < low else '↑'}\xa0{mark.number(measure, low, high)}")
        labels["\n".join(wrapped(line, room, NOTE) for line in lines)] = level
    return labels


def label_yardsticks(axes: Axes, labels: dict[str, float]) -> None:
    low, high = axes.get_ylim()
    for text, level in labels.items():
        at, offset = (1, min(max(level, low), high)), (_LABEL_GAP, 0)
        style = NOTE_STYLE | {"va": "center", "linespacing": 1.05, "annotation_clip": False}
        slant = "normal" if low <= level <= high else "italic"  # a note, with no line to name
        annotate(axes, text, at, offset, gid="yardstick", fontstyle=slant, **style)


def mark_changes(axes: Axes, readings: Readings) -> float:
    """And each earlier world's yardsticks. Returns the share of the width at the last change."""
    begin, to_share = 0.0, axes.transScale + axes.transLimits
    for stage, place in enumerate(readings.changes):
        end = float(np.clip(to_share.transform((place, 1))[0], 0, 1))
        axes.axvline(place, zorder=1, color=LINE["color"], linewidth=0.5)
        for level in readings.lines(stage).values():
            axes.axhline(level, begin, end, zorder=1, **LINE)
        begin = end
    if 0 < begin < 1:
        is_mean = readings.tasks[0].schedule.unit != "steps"
        side, shift = ("right", -2) if begin > 0.5 else ("left", 2)
        place_at = (begin, 1), (shift, -2), "axes fraction", "offset points"
        words = "the world changes" + " (on average)" * is_mean
        axes.annotate(words, *place_at, ha=side, va="top", **NOTE_STYLE)
    return begin


def mark_bar_yardsticks(
    axes: Axes, marks: list[Yardstick], measure: str, rows: int, width: float
) -> None:
    """Lines down a bar chart that is `width` inches wide, labelled in `rows` above it."""
    (low, high), bottom = axes.get_xlim(), axes.get_ylim()[0]
    for rank, mark in enumerate(marks):
        level, text = mark.level(low, high), f"{mark.label}: {mark.number(measure, low, high)}"
        if level < low:
            text, place = f"← {text}", 0.0
        elif level > high:
            text, place = f"{text} →", 1.0
        else:
            reach = [bottom, -0.95 - 0.5 * rank]
            if mark.is_band:
                axes.fill_betweenx(reach, *mark.bounds[0], **_BAND)
                level = max(mark.bounds[0, 0], low)
            else:
                axes.plot([level, level], reach, **LINE)
            text, place = mark.label, (axes.transScale + axes.transLimits).transform((level, 0))[0]
        needed = np.clip((inches(text, NOTE) + 0.03) / max(width, 0.5), 0.3, 0.5)
        side, shift = ("right", -2) if place > needed else ("left", 2)
        style = NOTE_STYLE | {"ha": side, "va": "bottom", "bbox": {"color": "white", "pad": 0}}
        annotate(axes, text, (place, -0.5 - 0.5 * rank), (shift, 0), in_layout=False, **style)
    axes.set_ylim(top=-0.5 - 0.5 * rows)


def note_cut_start(axes: Axes, measure: str, means: Floats, left: float) -> None:
    """Say how far a curve's start reaches beyond the axis."""
    low, high = axes.get_ylim()
    drawn = span_of(means) or (low, high)
    for end, is_cut, arrow, place, side in (
        (drawn[0], drawn[0] < low, "↓", 0.02, "bottom"),
        (drawn[1], drawn[1] > high, "↑", 0.98, "top"),
    ):
        if is_cut:
            text = f"{arrow} the start reaches {measure_text(measure, end, 3)}"
            axes.text(
                left, place, text, transform=axes.transAxes, va=side, in_layout=False, **NOTE_STYLE
            )


def spread_yardstick_labels(fig: Figure) -> None:
    """Once the panels have their sizes, move apart the labels of lines that lie close together."""
    for axes in fig.axes:
        labels: list[Any] = [text for text in axes.texts if text.get_gid() == "yardstick"]
        labels.sort(key=lambda label: label.xy[1])
        if not labels:
            continue
        places = axes.transData.transform([(1, label.xy[1]) for label in labels])
        wanted = places[:, 1] * 72 / fig.dpi
        heights = np.array([1.1 * NOTE * len(each.get_text().splitlines()) + 2 for each in labels])
        stacked = heights.cumsum() - heights / 2
        # The least movement that keeps them in order, clear of each other and beside the panel.
        bottom, top = axes.bbox.intervaly * 72 / fig.dpi + _LABEL_REACH
        floors = isotonic_regression(wanted - stacked).x
        lifts = np.maximum(np.minimum(floors, top - heights.sum()), bottom) + stacked - wanted
        for label, lift in zip(labels, lifts, strict=True):
            label.xyann = (_LABEL_GAP, lift)
            if abs(lift) > 2 and label.get_fontstyle() == "normal":
                leader = {"arrowstyle": "-", "color": LINE["color"], "lw": 0.4}
                leader |= {"shrinkA": 0, "shrinkB": 0}
                annotate(axes, "", label.xy, (_LABEL_GAP - 1, lift), arrowprops=leader)
