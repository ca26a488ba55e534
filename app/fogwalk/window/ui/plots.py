"""The window's plots. This is the only code that hands numbers to ImPlot.

ImPlot finds ticks by adding a step until it passes the end of the axis, which never happens where
the range overflows or the step is lost in rounding. So its axes are locked from 0 to 1, and it
sees only shares of an `Axis`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui, implot
from numpy.typing import ArrayLike

from fogwalk.scene.draw.theme import Colour
from fogwalk.window.ui import style
from fogwalk.window.ui.axes import Axis
from fogwalk.window.ui.levels import Levels, draw_labels, margin_width
from fogwalk.window.ui.style import px

_NO_LEVELS = Levels()
_ZOOM_A_NOTCH = 1.25


class Zoom(NamedTuple):
    """The new ends of each axis that the user has zoomed or moved."""

    x: list[float] | None = None
    y: list[float] | None = None


@contextmanager
def plot(
    name: str,
    x: Axis,
    y: Axis,
    levels: Levels = _NO_LEVELS,
    *,
    height: float = -1,
    has_legend: bool = False,
) -> Iterator["Plot | None"]:
    """As wide as the room, less a margin that names the `levels`. None if out of sight."""
    room, labels = imgui.get_content_region_avail(), levels.labels(y)
    margin, line = margin_width(labels, room.x), imgui.get_font_size()
    flags = implot.Flags_.canvas_only & ~(implot.Flags_.no_legend if has_legend else 0)
    if not implot.begin_plot(f"##{name}", (-1 - margin, height), flags):
        yield None
        return
    try:
        _set_axis(implot.ImAxis_.x1, x, (room.x - margin) / (4.5 * line))
        _set_axis(implot.ImAxis_.y1, y, (height if height > 0 else room.y) / (2.2 * line))
        beneath = implot.LegendFlags_.outside | implot.LegendFlags_.horizontal
        implot.setup_legend(implot.Location_.south, beneath | implot.LegendFlags_.no_buttons)
        implot.push_plot_clip_rect()
        try:
            yield (chart := Plot(x, y, levels))
        finally:
            implot.pop_plot_clip_rect()
    finally:
        implot.end_plot()
    right, bottom = chart.bottom_right.x, chart.bottom_right.y
    draw_labels(labels, imgui.ImVec2(right, chart.top_left.y), imgui.ImVec2(right + margin, bottom))


def _set_axis(which: int, axis: Axis, most_ticks: float) -> None:
    implot.setup_axis(which, axis.label, implot.AxisFlags_.lock | implot.AxisFlags_.no_highlight)
    implot.setup_axis_limits(which, 0, 1, implot.Cond_.always)
    ticks = axis.ticks(min(int(most_ticks), 10)) or {"": 0.0}  # or ImPlot would number the shares
    implot.setup_axis_ticks(which, list(ticks.values()), list(ticks))


class Plot:
    def __init__(self, x: Axis, y: Axis, levels: Levels) -> None:
        self._x, self._y, self._levels = x, y, levels
        self.draw = implot.get_plot_draw_list()
        self.top_left = implot.get_plot_pos()
        self.bottom_right = self.top_left + implot.get_plot_size()

    @property
    def mouse(self) -> tuple[float, float] | None:
        """The values under the mouse, if it is over the plot."""
        if not implot.is_plot_hovered():
            return None
        at = implot.get_plot_mouse_pos()
        return self._x.value_at(at.x), self._y.value_at(at.y)

    def zoom(self) -> Zoom:
        """The wheel zooms about the mouse, and the right button drags. Over an axis, only that."""
        io, at, size = imgui.get_io(), implot.get_plot_mouse_pos(), implot.get_plot_size()
        moved = io.mouse_delta if imgui.is_mouse_down(1) else imgui.ImVec2()
        if not (io.mouse_wheel or moved.x or moved.y) or min(size.x, size.y) <= 0:
            return Zoom()
        factor, is_inside = (
            _ZOOM_A_NOTCH ** min(max(io.mouse_wheel, -10), 10),
            implot.is_plot_hovered(),
        )
        across = is_inside or implot.is_axis_hovered(implot.ImAxis_.x1)
        up = is_inside or implot.is_axis_hovered(implot.ImAxis_.y1)
        return Zoom(
            self._x.zoomed(at.x, factor, -moved.x / size.x) if across else None,
            self._y.zoomed(at.y, factor, moved.y / size.y) if up else None,
        )

    def pixel(self, x: float = np.nan, y: float = np.nan) -> imgui.ImVec2:
        """A value that is left out, or has no place, counts as the start of its axis."""
        return implot.plot_to_pixels(*np.nan_to_num([self._x.shares(x), self._y.shares(y)]))

    def line(
        self,
        label: str,
        x: ArrayLike,
        y: ArrayLike,
        colour: Colour,
        *,
        alpha: float = 1,
        weight: float = 1,
    ) -> None:
        """It has a gap wherever a value is not finite."""
        across, up = self._x.shares(x), self._y.shares(y)
        spec = implot.Spec(line_color=style.rgba(colour, alpha), line_weight=weight)
        if np.isfinite(up).sum() < 3:
            spec.marker, spec.marker_size = implot.Marker_.circle, px(2.5)
        implot.plot_line(label, across, up, spec)

    def band(self, label: str, x: ArrayLike, low: ArrayLike, high: ArrayLike, fill: Colour) -> None:
        shares = np.array([self._x.shares(x), self._y.shares(low), self._y.shares(high)])
        across, lower, upper = np.ascontiguousarray(shares[:, np.isfinite(shares).all(axis=0)])
        spec = implot.Spec(fill_color=style.rgba(fill, 0.2))
        implot.plot_shaded(label, across, lower, upper, spec)

    def changes(self, places: Sequence[float], done: int) -> tuple[float, float]:
        """Mark changes of world. Returns the pixels between `done` of them and the rest."""
        low, high, colour = self.top_left, self.bottom_right, style.packed(style.theme.warning)
        marks = [min(max(self.pixel(x=place).x, low.x), high.x - 1) for place in places]
        for place, x in zip(places, marks, strict=True):
            if not 0 <= self._x.shares(max(place, 1)) <= 1:
                continue
            self.draw.add_line((x, low.y), (x, high.y), colour, 1)
            corners = (x - px(4), low.y), (x + px(4), low.y), (x, low.y + px(8))
            self.draw.add_triangle_filled(*corners, colour)
        return [low.x, *marks][done], [*marks, high.x][done]

    def draw_levels(self, holds: tuple[float, float] | None = None) -> None:
        """Dashed lines, and the band of the best possible.

        Outside the pixels between which a level `holds`, the lines are faint.
        """
        draw, low, high = self.draw, self.top_left, self.bottom_right
        muted, faint = style.packed(style.theme.muted), style.packed(style.theme.muted, 0.25)
        dash, (begin, end) = px(5), holds or (low.x, high.x)
        for level in self._levels.lines.values():
            if not 0 <= self._y.shares(level) <= 1:
                continue
            y = round(self.pixel(y=level).y)
            for x in range(int(low.x), int(high.x), int(2 * dash)):
                colour = muted if begin <= x <= end else faint
                draw.add_rect_filled((x, y), (x + dash, y + px(1)), colour)
        if best := self._levels.best:
            bottom, top = (self.pixel(y=bound).y for bound in best)
            shade = style.packed(style.theme.text, 0.16 if bottom - top > px(4) else 0.4)
            draw.add_rect_filled((begin, top - px(1)), (end, bottom + px(1)), shade)
