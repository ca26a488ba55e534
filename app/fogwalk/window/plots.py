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


def draw_levels(levels: Mapping[str, float]) -> None:
    """Dashed lines across the present plot, with labels that keep out of each other's way."""
    draw, line, low = implot.get_plot_draw_list(), imgui.get_font_size(), implot.get_plot_pos()
    high = low + implot.get_plot_size()
    muted, veil = style.packed(style.theme.muted), style.packed(style.theme.panel, 0.85)
    heights = {label: round(implot.plot_to_pixels(1, level).y) for label, level in levels.items()}
    for y in heights.values():
        for x in range(int(low.x), int(high.x), int(px(10))):
            draw.add_rect_filled((x, y), (x + px(5), y + 1), muted)
    taken: list[tuple[float, float]] = []  # each label's top and right
    for label, y in sorted(heights.items(), key=lambda item: item[1]):
        top = min(max(low.y, y - line / 2), high.y - line)
        width = imgui.calc_text_size(label).x
        # A curve starts at one yardstick and ends near the others: labels go in between.
        start = low.x + (high.x - low.x) * 0.2
        left = max([start, *(right for other, right in taken if abs(other - top) < line)]) + px(14)
        taken.append((top, left + width))
        draw.add_rect_filled((left - px(3), top), (left + width + px(3), top + line), veil)
        draw.add_text((left, top), muted, label)


def brief(number: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:g}{letter}"
    return f"{number:g}"
