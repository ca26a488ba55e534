"""Final results as bars, with their intervals and values."""

import numpy as np

from fogwalk.analysis.metrics import measure_text
from fogwalk.arrays import Floats
from fogwalk.experiment.report.annotations import annotate, mark_bar_yardsticks, yardsticks_of
from fogwalk.experiment.report.axes import Scale, set_axis, shared_scales, within
from fogwalk.experiment.report.charts import ends_of
from fogwalk.experiment.report.lettering import TICK, inches, wrapped
from fogwalk.experiment.report.number_format import Format, column_format
from fogwalk.experiment.report.sheet import Frame, Sheet

_BAR_PITCH = 0.24  # inches


def draw_bars(sheet: Sheet) -> None:
    spec = sheet.spec
    sheet.fig.set_layout_engine("constrained", wspace=0.05)
    marks = {panel: yardsticks_of(sheet, panel) for panel in sheet.panels}
    mark_rows = max(map(len, marks.values()))
    most = max(len(panel.series) for panel in sheet.panels)
    room = max(0.3 * sheet.width / sheet.columns, 0.9)
    labels = {
        panel: [wrapped(sheet.label(s, scoring=False), room, TICK) for s in panel.series]
        for panel in sheet.panels
    }
    names = [label for each in labels.values() for label in each]
    pitch = max(_BAR_PITCH, 0.12 * max(len(name.splitlines()) for name in names))
    frames = sheet.arrange(min(0.25 + pitch * (most + mark_rows / 2), 30))
    width = sheet.width / sheet.columns - max(inches(name, TICK) for name in names) - 0.6
    ends = {
        frame: ends_of([sheet.readings(frame.panel, at).at(at) for at in frame.panel.points])
        for frame in frames
    }
    named_columns = {
        frame.column
        for frame in frames
        if not (left := sheet.beside(frame, right=-1)) or labels[left.panel] != labels[frame.panel]
    }
    for frame in frames:
        axes, panel = frame.axes, frame.panel
        frame.means.append(ends[frame][0])
        frame.values += [np.zeros(1), ends[frame].ravel()]
        frame.levels += [level for mark in marks[panel] for level in mark.bounds[0].tolist()]
        axes.set_yticks(range(len(panel.series)), labels[panel])
        axes.set_ylim(max(len(f.panel.series) for f in frames if f.row == frame.row) - 0.5, -0.5)
        axes.tick_params("y", length=0, labelleft=frame.column in named_columns)
        if not frame.column:
            sheet.label_y_axis(frame, "")
    for scale in shared_scales(sheet, spec.log_x):
        text = _format(sheet, scale, np.hstack([ends[frame] for frame in scale.frames]))
        low, high = scale.limits()
        drawn = np.hstack([scale.values, *(frame.levels for frame in scale.frames)])
        drawn = drawn[(low <= drawn) & (drawn <= high)]
        if scale.log:
            low /= 2  # or the shortest bar would have no length
        elif not (drawn < 0).any():
            low = 0
        elif not (drawn > 0).any():
            high = 0
        limits = within(
            sheet.limits_for(scale.frames[0].panel, spec.x_limits), (low, high), scale.log
        )
        for frame in scale.frames:
            axes, panel = frame.axes, frame.panel
            _draw_bars(sheet, frame, ends[frame], text)
            if frame is not scale.frames[0]:
                axes.sharex(scale.frames[0].axes)
            set_axis(axes.xaxis, width, limits, log=scale.log, share=sheet.is_in_percent(panel))
            axes.xaxis.grid(True)
            mark_bar_yardsticks(axes, marks[panel], panel.measure, mark_rows, width)
    sheet.label_x_axes([sheet.results_title(frame.panel) for frame in frames])


def _format(sheet: Sheet, scale: Scale, ends: Floats) -> Format:
    panel, (means, lows, highs) = scale.frames[0].panel, ends
    if scale.log:
        return lambda mean: measure_text(panel.measure, mean, 3)
    share, signed = sheet.is_in_percent(panel), bool(panel.baseline)
    return column_format(means, np.maximum(means - lows, highs - means), share=share, signed=signed)


def _draw_bars(sheet: Sheet, frame: Frame, ends: Floats, text: Format) -> None:
    axes, panel, (means, lows, highs) = frame.axes, frame.panel, ends
    places = np.arange(len(means))
    colours = [sheet.style(series)["color"] for series in panel.series]
    axes.barh(places, means, 0.68, color=colours, alpha=0.85)
    reach = np.maximum([means - lows, highs - means], 0)
    axes.errorbar(means, places, xerr=reach, fmt="none", color="black", capsize=2, linewidth=0.8)
    for place, (point, mean) in enumerate(zip(panel.points, means.tolist(), strict=True)):
        scoring = sheet.readings(panel, point).scoring(point.variant)
        if is_noted := scoring not in ("exact", "while learning"):
            annotate(axes, scoring, (1, place), (4, -4.5), va="center", fontsize=5.5)
        annotate(axes, text(mean), (1, place), (4, 2.5 * is_noted), va="center", fontsize=TICK)
