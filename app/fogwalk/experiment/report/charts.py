"""Learning curves, sweeps and paired runs: the charts whose results go up the page."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Transform, offset_copy

from fogwalk.arrays import Floats
from fogwalk.experiment.plan.figure_layout import Point, is_name
from fogwalk.experiment.report import annotations
from fogwalk.experiment.report.annotations import Yardstick, yardsticks_of
from fogwalk.experiment.report.axes import axis_limits, set_axis, shared_scales, span_of, within
from fogwalk.experiment.report.lettering import NOTE, TICK, inches, wrapped
from fogwalk.experiment.report.number_format import column_format
from fogwalk.experiment.report.sheet import Frame, Sheet
from fogwalk.experiment.stats.intervals import Estimate

_START = 0.1  # the part of a curve's width that may be left off the axis
_WILDEST_SETTING = 1e100  # swept values beyond this, or its inverse, are spaced evenly
_DODGE = 2.2  # points between the agents at one swept value, so that no interval hides another
_GOLDEN = (5**0.5 - 1) / 2  # its multiples scatter dots evenly, and the same way each time


def draw_curves(sheet: Sheet) -> None:
    spec, handles, titles = sheet.spec, {}, []
    for frame in sheet.arrange(_row_height(sheet)):
        axes, panel = frame.axes, frame.panel
        schedule = panel.tasks[0].schedule
        marks = np.array(schedule.marks, dtype=float)
        log_x = spec.log_x and (marks > 0).sum() > 1
        shown = marks > 0 if log_x else marks >= 0
        ends = (marks[shown][0] if log_x else 0, marks[-1] * (1 if len(marks) > 1 else 2))
        left, right = within(spec.x_limits, ends, log_x)
        set_axis(axes.xaxis, sheet.plot_width, (left, right), log=log_x, whole=True)
        in_sight = (left <= marks) & (marks <= right)
        start = left * (right / left) ** _START if log_x else left + _START * (right - left)
        for series in panel.series:
            curve = sheet.readings(panel, series.points[0]).curve(series.variant, spec.smooth)
            style, x = sheet.style(series), marks[shown]
            dot = "o" if np.count_nonzero(~np.isnan(curve.mean[shown])) == 1 else ""
            (line,) = axes.plot(x, curve.mean[shown], marker=dot, ms=3.5, **style)
            if not np.isnan(curve.mean).all():
                handles[sheet.label(series)] = line
            edges = curve.low[shown], curve.high[shown]
            axes.fill_between(x, *edges, color=style["color"], alpha=0.2, linewidth=0)
            if dot:  # a band needs two points
                axes.vlines(x, *edges, style["color"], linewidth=0.9)
            for each in (curve.mean, curve.low, curve.high):
                frame.values.append(each[in_sight])
                frame.settled.append(each[in_sight & (marks >= start)])
            frame.means.append(curve.mean[in_sight])
        titles.append(f"Training {schedule.unit}")
    sheet.label_x_axes(titles)
    _finish(sheet, {frame: yardsticks_of(sheet, frame.panel) for frame in sheet.frames})
    for frame in sheet.frames:
        if spec.y_limits == (None, None) and frame.axes.get_yscale() == "linear":
            means = np.hstack(frame.means)
            annotations.note_cut_start(frame.axes, frame.panel.measure, means, _START)
    sheet.legend(handles)


def draw_sweep(sheet: Sheet) -> None:
    """The final result against one swept key. An agent that lacks the key is a level line."""
    handles: dict[str, Any] = {}
    titles, marks = [], {}
    for frame in sheet.arrange(_row_height(sheet)):
        axes, panel = frame.axes, frame.panel
        places, frame.has_names = _set_swept_axis(sheet, frame)
        lines = [series for series in panel.series if series.points[0] in places]
        for series in panel.series:
            points = sorted(series.points, key=lambda point: places.get(point, 0))
            finals = [sheet.readings(panel, point).at(point) for point in points]
            style = sheet.style(series)
            if series in lines:
                aside = (lines.index(series) - (len(lines) - 1) / 2) * min(_DODGE, 9 / len(lines))
                moved = offset_copy(axes.transData, sheet.fig, aside, units="points")
                style |= {"marker": sheet.marker(series)}
                style |= {"linestyle": "none"} if frame.has_names else {}
                handle = _draw_estimates(
                    axes, [places[at] for at in points], finals, moved, **style
                )
            else:
                handle = axes.axhline(finals[0].mean, **style)
                axes.axhspan(finals[0].low, finals[0].high, color=style["color"], alpha=0.2, lw=0)
            frame.values.append(ends_of(finals).ravel())
            frame.means.append(ends_of(finals)[0])
            if not np.isnan(ends_of(finals)[0]).all():
                handles[sheet.label(series)] = handle
        keys = dict.fromkeys(filter(None, map(sheet.layout.axis_key, panel.points)))
        titles.append(" or ".join(map(sheet.words.key, keys)))
        marks[frame] = yardsticks_of(sheet, panel, places)
    sheet.label_x_axes(titles)
    _finish(sheet, marks)
    sheet.legend(handles)


def draw_paired(sheet: Sheet) -> None:
    """A dot for each seed, joined to the same seed's others, beside the average and interval."""
    for frame in sheet.arrange(max(_row_height(sheet), 1.7)):
        axes, panel = frame.axes, frame.panel
        baselines = {point.baseline for each in sheet.panels for point in each.points}
        in_order = sorted(panel.series, key=lambda series: series.variant not in baselines)
        runs = np.array([sheet.readings(panel, s.points[0]).by_seed(s.points[0]) for s in in_order])
        finals = [sheet.readings(panel, each.points[0]).at(each.points[0]) for each in in_order]
        scatter = np.arange(runs.shape[1]) * _GOLDEN % 1 - 0.5
        x = np.arange(len(runs))[:, None] + scatter * (0.3 if panel.baseline else 0.12)
        faint = min(0.7, 4 / np.sqrt(runs.shape[1]))
        if not panel.baseline:
            axes.plot(x, runs, color="#8a8a8a", alpha=0.7 * faint, linewidth=0.4, zorder=1)
        for place, series in enumerate(in_order):
            colour = sheet.style(series)["color"]
            axes.scatter(x[place], runs[place], 7, colour, alpha=faint, linewidths=0, zorder=2)
            aside = 0.27 if panel.baseline else 0.2 if place else -0.2
            _draw_estimates(
                axes, [place + aside], [finals[place]], axes.transData, marker="o", color="black"
            )
        labels = [sheet.label(series) for series in in_order]
        set_categories(axes, labels, sheet.plot_width)
        frame.values += [runs.ravel(), ends_of(finals).ravel()]
        if panel.baseline:
            _write_differences(sheet, frame, finals)
        frame.means.append(runs.ravel())
    sheet.label_x_axes([""] * len(sheet.frames))
    marks = {frame: yardsticks_of(sheet, frame.panel) for frame in sheet.frames}
    _finish(sheet, marks)


def _draw_estimates(
    axes: Axes, x: list[float], finals: list[Estimate[float]], place: Transform, **style: Any
) -> Any:
    mean, low, high = ends_of(finals)
    axes.vlines(x, low, high, style["color"], linewidth=0.9, zorder=3, transform=place)
    return axes.plot(x, mean, markersize=3.2, zorder=3, transform=place, **style)[0]


def ends_of(finals: list[Estimate[float]]) -> Floats:
    """[mean | low | high, estimate]"""
    return np.array([(final.mean, final.low, final.high) for final in finals]).T


def set_categories(axes: Axes, labels: list[str], width: float) -> None:
    """Evenly spaced along the x axis, and slanted if their words are too long."""
    room = width / len(labels)
    longest = max(inches(word, TICK) for label in labels for word in label.split() or [""])
    if longest < room:
        axes.set_xticks(range(len(labels)), [wrapped(label, room, TICK) for label in labels])
    else:
        pitch = int(0.13 / room) + 1
        places = range(0, len(labels), pitch)
        axes.set_xticks(places, labels[::pitch], rotation=45, ha="right", rotation_mode="anchor")
    axes.set_xlim(-0.5, len(labels) - 0.5)


def _row_height(sheet: Sheet) -> float:
    return float(np.clip(0.62 * sheet.plot_width, 1.25, 2.1)) + 0.2


def _set_swept_axis(sheet: Sheet, frame: Frame) -> tuple[dict[Point, float], bool]:
    """Returns the place of each point that has one, and whether the axis is of names."""
    axes, layout, spec = frame.axes, sheet.layout, sheet.spec
    keys = {at: key for at in frame.panel.points if (key := layout.axis_key(at))}
    swept = {at: at.setting[key] for at, key in keys.items()}
    texts = {swept[at]: sheet.words.value(key, swept[at]) for at, key in keys.items()}
    values = list(texts)
    if not (values and all(_has_place(key, swept[at]) for at, key in keys.items())):
        set_categories(axes, [*texts.values()] or [""], sheet.plot_width)
        return {point: values.index(value) for point, value in swept.items()}, True
    values.sort()
    log = values[0] > 0 and (spec.log_x or 20 * values[0] <= values[-1])
    limits = within(spec.x_limits, axis_limits(span_of(np.array(values, float)), (), log), log)
    set_axis(axes.xaxis, sheet.plot_width, limits, log=log)
    along = np.log if log else np.array
    labels = [texts[value] for value in values]
    gaps = np.diff(along(values)) / np.ptp(along(limits)) * sheet.plot_width
    widths = np.array([inches(label, TICK) for label in labels])
    if (gaps > (widths[1:] + widths[:-1]) / 2 + 0.03).all():
        axes.set_xticks(values, labels if log else None)
        axes.set_xticks([], minor=True)
        axes.set_xlim(limits)
    return {point: float(value) for point, value in swept.items()}, False


def _has_place(key: str, value: Any) -> bool:
    """Whether a swept value can be placed on an axis of numbers."""
    if is_name(key, value) or isinstance(value, bool):
        return False
    return not value or 1 / _WILDEST_SETTING < abs(value) < _WILDEST_SETTING


def _write_differences(sheet: Sheet, frame: Frame, finals: list[Estimate[float]]) -> None:
    ends, share = ends_of(finals), sheet.is_in_percent(frame.panel)
    text = column_format(ends[0], ends[2] - ends[0], share=share, signed=True, digits=3)
    room = sheet.plot_width / len(finals)
    for place, final in enumerate(finals):
        interval = f"{text(final.low)} to {text(final.high)}" if final.low == final.low else ""
        words = "\n".join(filter(None, [text(final.mean), wrapped(interval, room, NOTE)]))
        at = (place, 1), (0, 0), ("data", "axes fraction"), "offset points"
        frame.axes.annotate(words, *at, ha="center", va="top", fontsize=NOTE)
    low, high = span_of(np.hstack([0, *frame.values])) or (0, 0)
    frame.values.append(np.array([high + 0.2 * (high - low)]))  # room for the words


def _finish(sheet: Sheet, marks: dict[Frame, list[Yardstick]]) -> None:
    """Scale each axis of results, and mark its yardsticks. Neighbours do not repeat each other."""
    for frame in sheet.frames:
        frame.levels += [level for mark in marks[frame] for level in mark.bounds.ravel().tolist()]
        if sheet.spec.kind == "curves":
            frame.levels += sheet.readings(frame.panel).marked() if _has_one_world(frame) else []
        if frame.panel.baseline:
            frame.values.append(np.zeros(1))
            frame.axes.axhline(0, color="#444444", linewidth=0.6, zorder=1)
    room = 0.85 if sheet.plot_width > 2.4 else 0.55
    for scale in shared_scales(sheet, sheet.spec.log_y):
        first = scale.frames[0]
        given = sheet.limits_for(first.panel, sheet.spec.y_limits)
        limits = within(given, scale.limits(), scale.log)
        labels = {
            frame: annotations.yardstick_labels(marks[frame], frame.panel.measure, limits, room)
            for frame in scale.frames
        }
        for frame in scale.frames:
            axes, panel, share = frame.axes, frame.panel, sheet.is_in_percent(frame.panel)
            if frame is not first:
                axes.sharey(first.axes)
            set_axis(axes.yaxis, sheet.plot_height, limits, log=scale.log, share=share)
            axes.yaxis.grid(True)
            if sheet.beside(frame, right=-1) in labels:
                axes.tick_params(labelleft=False)
            else:
                sheet.label_y_axis(frame, sheet.results_title(panel))
            has_changes = sheet.spec.kind == "curves" and _has_one_world(frame)
            begin = annotations.mark_changes(axes, sheet.readings(panel)) if has_changes else 0
            annotations.draw_yardsticks(axes, marks[frame], begin, apart=frame.has_names)
            following = sheet.beside(frame, right=1)
            if not (following in labels and list(labels[following]) == list(labels[frame])):
                annotations.label_yardsticks(axes, labels[frame])


def _has_one_world(frame: Frame) -> bool:
    return all(point.tasks == frame.panel.tasks for point in frame.panel.points)
