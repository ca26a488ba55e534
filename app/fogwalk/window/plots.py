"""Axes for the window's plots."""

import math

from imgui_bundle import implot


def set_axis(axis: int, low: float, high: float, *, logarithmic: bool, margin: float) -> None:
    implot.setup_axis(axis, None, implot.AxisFlags_.lock | implot.AxisFlags_.no_highlight)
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


def brief(number: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:g}{letter}"
    return f"{number:g}"
