"""Final results over two swept keys, as heat maps with a number in each cell."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, TwoSlopeNorm
from matplotlib.patches import Rectangle

from fogwalk.analysis.metrics import LOWER_IS_BETTER
from fogwalk.arrays import Floats
from fogwalk.experiment.plan.figure_layout import values_of
from fogwalk.experiment.report.axes import (
    Scale,
    axis_limits,
    set_axis,
    shared_scales,
    span_of,
    within,
)
from fogwalk.experiment.report.charts import ends_of, set_categories
from fogwalk.experiment.report.lettering import NOTE, TICK, inches, wrapped
from fogwalk.experiment.report.number_format import Format, column_format
from fogwalk.experiment.report.sheet import Frame, Sheet

_SMALLEST_TEXT = 5.5  # points
_LEVELS = ListedColormap(colormaps["Purples"](np.linspace(0.12, 0.9, 200)))  # none is white
_HATCH_NOTE = "Hatched: the 95% interval includes 0"


@dataclass(frozen=True)
class _Cells:
    """The size of each, in inches."""

    width: float
    height: float


def draw_grid(sheet: Sheet) -> None:
    x_key, y_key = sheet.layout.axes
    xs, ys = (values_of(key, sheet.layout.points) for key in (x_key, y_key))
    width = (sheet.width - 0.55) / sheet.columns - 0.12
    height = float(np.clip(len(ys) * min(width / len(xs), 0.42), 0.9, 1.2 * width))
    frames = sheet.arrange(height + 0.1)
    cells = _Cells(width / len(xs), min(height, sheet.plot_height) / len(ys))
    ends = {}
    for frame in frames:
        axes, panel = frame.axes, frame.panel
        ends[frame] = np.full((3, len(ys), len(xs)), np.nan)
        for point in panel.points:
            final = ends_of([sheet.readings(panel, point).at(point)])
            here = [[point.is_at({x_key: x, y_key: y}) for x in xs] for y in ys]
            ends[frame][:, here] = final
        frame.values.append(ends[frame][0].ravel())
        set_categories(axes, [sheet.words.value(x_key, x) for x in xs], width)
        pitch = int(0.11 / cells.height) + 1
        axes.set_yticks(
            range(0, len(ys), pitch), [sheet.words.value(y_key, y) for y in ys[::pitch]]
        )
        axes.tick_params(length=0, labelleft=not frame.column)
        axes.spines[:].set_visible(False)
        if not frame.column:
            sheet.label_y_axis(frame, sheet.words.key(y_key))
    sheet.label_x_axes([sheet.words.key(x_key)] * len(frames))
    scales = shared_scales(sheet, log=False)
    is_tidy = all(map(_is_block, scales))
    for scale in scales:
        _colour(sheet, scale, ends, cells, is_tidy)
    bars = len({each.frames[-1].row for each in scales}) if is_tidy else sheet.rows
    sheet.grow(0.55 * bars)


def _is_block(scale: Scale) -> bool:
    """Whether its panels fill whole rows or a rectangle, so that one colour bar can go below."""
    rows, columns = np.ptp([(frame.row, frame.column) for frame in scale.frames], axis=0) + 1
    return bool(rows * columns == len(scale.frames))


def _colour(
    sheet: Sheet, scale: Scale, ends: dict[Frame, Floats], cells: _Cells, one_bar: bool
) -> None:
    panel = scale.frames[0].panel
    share, signed = sheet.is_in_percent(panel), bool(panel.baseline)
    low, high = span_of(scale.values) or (0.0, 0.0)
    if signed:
        high = max(abs(low), abs(high))
        low = -high
    chosen = (low, high) if 1e-200 < high - low < 1e200 else axis_limits((low, high), (), False)
    limits = within(sheet.limits_for(panel, sheet.spec.colour_limits), chosen)
    # In a difference, blue is better and red is worse.
    better = colormaps["RdBu_r" if panel.measure in LOWER_IS_BETTER else "RdBu"]
    colours = ScalarMappable(Normalize(*limits), better if signed else _LEVELS)
    if signed and limits[0] < 0 < limits[1]:
        colours.set_norm(TwoSlopeNorm(0, *limits))
    means, lows, highs = np.hstack([ends[frame].reshape(3, -1) for frame in scale.frames])
    text = column_format(means, highs - means, share=share, signed=signed, digits=3)
    if max(inches(text(mean), NOTE) for mean in means) > 0.92 * cells.width:
        text = column_format(means, share=share, signed=signed, digits=3, plain_below=1e4)
    for frame in scale.frames:
        _paint(frame, ends[frame], colours, text, cells)
    title = sheet.results_title(panel)
    is_hatched = signed and bool(((lows <= 0) & (highs >= 0)).any())
    for frames in [scale.frames] if one_bar else [[frame] for frame in scale.frames]:
        length = len({frame.column for frame in frames}) * cells.width * ends[frames[0]].shape[2]
        style: dict[str, Any] = {"location": "bottom", "aspect": length / 0.08, "pad": 0.03}
        bar = sheet.fig.colorbar(colours, ax=[frame.axes for frame in frames], **style)
        bar.outline.set_visible(False)
        bar.ax.set_xscale("linear")
        set_axis(bar.ax.xaxis, length, limits, share=share)
        lines = [title, *[_HATCH_NOTE] * is_hatched]
        bar.set_label("\n".join(wrapped(line, length, TICK) for line in lines), fontsize=TICK)


def _paint(
    frame: Frame, ends: Floats, colours: ScalarMappable, text: Format, cells: _Cells
) -> None:
    axes, (means, lows, highs) = frame.axes, ends
    rows, columns = means.shape
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    shown = np.ma.masked_invalid(means)
    axes.pcolormesh(*edges, shown, cmap=colours.cmap, ec="white", lw=0.5).set_norm(colours.norm)
    intervals = {
        cell: f"{text(lows[cell])} to {text(highs[cell])}".replace("%", "")
        for cell in np.ndindex(rows, columns)
        if frame.panel.baseline and not np.isnan(lows[cell])
    }
    widest = max(inches(text(mean), TICK) for mean in means.ravel())
    size = TICK * min(1, 0.84 * cells.width / widest, cells.height / 0.12)
    has_room = cells.height > 0.27 and all(
        inches(words, _SMALLEST_TEXT) < 0.96 * cells.width for words in intervals.values()
    )
    for y, x in np.ndindex(rows, columns):
        fill = colours.to_rgba(means[y, x]) if np.isfinite(means[y, x]) else (1, 1, 1, 1)
        ink = "black" if np.dot(fill[:3], (0.3, 0.59, 0.11)) > 0.5 else "white"
        style: dict[str, Any] = {"ha": "center", "va": "center_baseline", "color": ink}
        if (y, x) in intervals and lows[y, x] <= 0 <= highs[y, x]:
            hatch: dict[str, Any] = {"hatch": "////", "ec": (ink, 0.2 if ink == "black" else 0.35)}
            axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, lw=0, **hatch))
        below = intervals.get((y, x)) if has_room else None
        if size >= _SMALLEST_TEXT:
            style |= {"xy": (x, y), "textcoords": "offset points", "in_layout": False}
            axes.annotate(text(means[y, x]), xytext=(0, 3.5 * bool(below)), fontsize=size, **style)
            if below:
                axes.annotate(below, xytext=(0, -4.5), fontsize=_SMALLEST_TEXT, **style)
