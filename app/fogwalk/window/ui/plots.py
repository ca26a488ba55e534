"""The window's plots. This is the only code that hands numbers to ImPlot.

ImPlot finds ticks by adding a step until it passes the end of the axis, which never happens where
the range overflows or the step is lost in rounding. So its axes are locked from 0 to 1, and it
sees only shares of an `Axis`.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
from imgui_bundle import imgui, implot
from numpy.typing import ArrayLike

from fogwalk.scene.draw.theme import Colour
from fogwalk.window.ui import style
from fogwalk.window.ui.axes import Axis
from fogwalk.window.ui.style import px

if TYPE_CHECKING:
    from fogwalk.analysis.baselines import Band


@contextmanager
def plot(
    name: str, x: Axis, y: Axis, *, height: float = -1, has_legend: bool = False
) -> Iterator["Plot | None"]:
    """As wide as the room. Yields None if it is out of sight."""
    room = imgui.get_content_region_avail()
    flags = implot.Flags_.canvas_only & ~(implot.Flags_.no_legend if has_legend else 0)
    if not implot.begin_plot(f"##{name}", (-1, height), flags):
        yield None
        return
    try:
        _set_axis(implot.ImAxis_.x1, x, room.x / px(70))
        _set_axis(implot.ImAxis_.y1, y, (height if height > 0 else room.y) / px(32))
        beneath = implot.LegendFlags_.outside | implot.LegendFlags_.horizontal
        implot.setup_legend(implot.Location_.south, beneath | implot.LegendFlags_.no_buttons)
        implot.push_plot_clip_rect()
        try:
            yield Plot(x, y)
        finally:
            implot.pop_plot_clip_rect()
    finally:
        implot.end_plot()


def _set_axis(which: int, axis: Axis, most_ticks: float) -> None:
    implot.setup_axis(which, axis.label, implot.AxisFlags_.lock | implot.AxisFlags_.no_highlight)
    implot.setup_axis_limits(which, 0, 1, implot.Cond_.always)
    ticks = axis.ticks(min(int(most_ticks), 10)) or {"": 0.0}  # or ImPlot would number the shares
    implot.setup_axis_ticks(which, list(ticks.values()), list(ticks))


class Plot:
    def __init__(self, x: Axis, y: Axis) -> None:
        self._x, self._y = x, y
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
        for x in marks:
            self.draw.add_line((x, low.y), (x, high.y), colour, 1)
            corners = (x - px(4), low.y), (x + px(4), low.y), (x, low.y + px(8))
            self.draw.add_triangle_filled(*corners, colour)
        return [low.x, *marks][done], [*marks, high.x][done]

    def levels(
        self,
        levels: Mapping[str, float],
        best: "Band | None" = None,
        ends: tuple[float, float] | None = None,
        holds: tuple[float, float] | None = None,
    ) -> None:
        """Dashed lines and the band of the `best` possible, with labels that keep apart.

        Given a curve's first and last values, each label goes to the end where it is farther.
        Outside the pixels between which a level `holds`, the lines are faint.
        """
        draw, line, low, high = self.draw, imgui.get_font_size(), self.top_left, self.bottom_right
        muted, veil = style.packed(style.theme.muted), style.packed(style.theme.panel, 0.85)
        heights = {label: round(self.pixel(y=y).y) for label, y in levels.items() if np.isfinite(y)}
        dash, (begin, end) = px(5), holds or (low.x, high.x)
        faint = style.packed(style.theme.muted, 0.25)
        for y in heights.values():
            for x in range(int(low.x), int(high.x), int(2 * dash)):
                draw.add_rect_filled(
                    (x, y), (x + dash, y + 1), muted if begin <= x <= end else faint
                )
        if best:
            bottom, top = (self.pixel(y=bound).y for bound in best)
            shade = style.packed(style.theme.text, 0.16 if bottom - top > px(4) else 0.4)
            draw.add_rect_filled((begin, top - px(1)), (end, bottom + px(1)), shade)
            heights[f"best possible {best}"] = round((top + bottom) / 2)
        first, last = (self.pixel(y=end).y for end in ends) if ends else (0, 0)
        taken: list[tuple[bool, float, float]] = []  # each label's side, top and reach from there
        for label, y in sorted(heights.items(), key=lambda item: item[1]):
            on_right, width = abs(last - y) > abs(first - y), imgui.calc_text_size(label).x
            is_on_curve = ends and abs((last if on_right else first) - y) < line / 2
            top = y - line / 2
            if is_on_curve:
                top = y - line - px(2) if y - line > low.y else y + px(2)
            top = min(max(low.y, top), high.y - line)
            near = (far for side, at, far in taken if side == on_right and abs(at - top) < line)
            inset = max(near, default=0) + px(14)
            taken.append((on_right, top, inset + width))
            left = high.x - inset - width if on_right else low.x + inset
            draw.add_rect_filled((left - px(3), top), (left + width + px(3), top + line), veil)
            draw.add_text((left, top), muted, label)
