"""Axes and yardstick lines for the window's plots."""

import math
from collections.abc import Mapping

from imgui_bundle import imgui, implot

from fogwalk.window import style
from fogwalk.window.style import px


def set_axis(
    axis: int,
    low: float,
    high: float,
    *,
    logarithmic: bool,
    margin: float,
    label: str | None = None,
) -> None:
    implot.setup_axis(axis, label, implot.AxisFlags_.lock | implot.AxisFlags_.no_highlight)
    if logarithmic:
        low, high = math.log10(low), math.log10(high)
    pad = (high - low) * margin or 0.5
    low, high = low - pad, high + pad
    if logarithmic:
        implot.setup_axis_scale(axis, implot.Scale_.log10)
        factors = (1, 2, 5) if high - low < 1.5 else (1, 3) if high - low < 2.5 else (1,)
        ticks = [f * 10.0**p for p in range(math.floor(low), math.ceil(high) + 1) for f in factors]
        low, high = 10**low, 10**high
        implot.setup_axis_ticks(axis, ticks, [brief(tick) for tick in ticks])
    implot.setup_axis_limits(axis, low, high, implot.Cond_.always)


def draw_levels(levels: Mapping[str, float], ends: tuple[float, float] | None = None) -> None:
    """Dashed lines across the present plot, with labels that keep out of each other's way.

    Given a curve's first and last values, each label goes to the end where the curve is farther.
    """
    draw, line, low = implot.get_plot_draw_list(), imgui.get_font_size(), implot.get_plot_pos()
    high = low + implot.get_plot_size()
    muted, veil = style.packed(style.theme.muted), style.packed(style.theme.panel, 0.85)
    heights = {label: round(implot.plot_to_pixels(1, level).y) for label, level in levels.items()}
    for y in heights.values():
        for x in range(int(low.x), int(high.x), int(px(10))):
            draw.add_rect_filled((x, y), (x + px(5), y + 1), muted)
    first, last = (implot.plot_to_pixels(1, end).y for end in ends) if ends else (0, 0)
    taken: list[tuple[bool, float, float]] = []  # each label's side, top and reach from that side
    for label, y in sorted(heights.items(), key=lambda item: item[1]):
        top, on_right = min(max(low.y, y - line / 2), high.y - line), abs(last - y) > abs(first - y)
        width = imgui.calc_text_size(label).x
        near = (
            reach for side, other, reach in taken if side == on_right and abs(other - top) < line
        )
        inset = max(near, default=0) + px(14)
        taken.append((on_right, top, inset + width))
        left = high.x - inset - width if on_right else low.x + inset
        draw.add_rect_filled((left - px(3), top), (left + width + px(3), top + line), veil)
        draw.add_text((left, top), muted, label)


def brief(number: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:g}{letter}"
    return f"{number:g}"
