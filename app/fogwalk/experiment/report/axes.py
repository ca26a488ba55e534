"""Choosing what an axis spans: the data first, and yardsticks only if they are near it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from fogwalk.analysis.metrics import TITLES, measure_tick
from fogwalk.arrays import Floats
from fogwalk.experiment.report.panels import Panel

Span = tuple[float, float]

_LEAST_FILL = 1 / 3  # of an axis, by the data
_DWARFING = 5  # how many times the rest's height a curve's start must be, to be cut off
_MARGIN = 0.05
_FEWEST_DECADES = 0.7  # for ticks at 1, 2 and 5: a shorter log axis might have none
_TINIEST, _LARGEST = 1e-250, 1e250  # beyond these, matplotlib's own arithmetic fails


@dataclass
class SharedAxis:
    """Panels that share an axis of results, and what is drawn against it."""

    panels: list[tuple[Axes, Panel]] = field(default_factory=list)
    values: list[Floats] = field(default_factory=list)
    settled: list[Floats] = field(default_factory=list)  # those after the start of a curve

    def limits(self, log: bool) -> Span:
        values = np.hstack([[], *self.values])
        is_share = self.panels[0][1].measure == "goal_rate" and self.panels[0][1].pool == "mean"
        data = span_of(values.clip(0, 1) if is_share else values, log)
        if data and not log and (rest := span_of(np.hstack([[], *self.settled]))):
            data = without_start(data, rest)
        levels = [level for _, panel in self.panels for level in panel.marked()]
        return axis_limits(data, levels, log)


def set_axis(axis: Axis, log: bool, limits: Span | None = None, measure: str = "") -> None:
    """Give an axis its scale, its ticks, and the title of the `measure` that it shows."""
    name = "y" if axis is axis.axes.yaxis else "x"
    if log:
        axis.axes.set(**{f"{name}scale": "log"})
    if limits:
        axis.axes.set(**{f"{name}lim": limits})
    if measure:
        axis.set_label_text(TITLES[measure])
        axis.grid(True)
    decades = np.ptp(np.log10(axis.get_view_interval())) if log else 0
    if decades > _FEWEST_DECADES:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2.5 else (1,)))
    else:
        axis.set_major_locator(MaxNLocator(6 if name == "y" else 5, steps=[1, 2, 2.5, 5, 10]))
    axis.set_minor_formatter(NullFormatter())
    # Matplotlib's own labels need mathtext, which is off.
    axis.set_major_formatter(lambda at, _: measure_tick(measure, at))


def span_of(values: Floats, log: bool = False) -> Span | None:
    """The least and greatest of the values that can be drawn."""
    values = values[np.isfinite(values) & ((values > 0) | (not log))]
    return (float(values.min()), float(values.max())) if len(values) else None


def without_start(whole: Span, rest: Span) -> Span:
    """Leaves out a start so bad that it would flatten everything after it."""
    room = max(rest[1] - rest[0], *(abs(end) / 2 for end in rest))
    if not room or whole[1] - whole[0] < _DWARFING * room:
        return whole
    return max(whole[0], rest[0] - room), min(whole[1], rest[1] + room)


def axis_limits(data: Span | None, levels: Iterable[float], log: bool) -> Span:
    near = [level for level in levels if level > 0 or not log]
    data = data or span_of(np.array(near)) or (1.0, 1.0)
    ends = np.clip([*data, *near], _TINIEST if log else -_LARGEST, _LARGEST)
    low, high, *near = (np.log10(ends) if log else ends).tolist()
    size = 1 if log else max(abs(low), abs(high))
    # Level data has no detail to lose, so it shares its axis with every yardstick.
    most = math.inf if _is_level(low, high) else max(high - low, size / 10) / _LEAST_FILL
    for level in sorted(near, key=lambda level: max(low - level, level - high)):
        if max(high, level) - min(low, level) <= most:
            low, high = min(low, level), max(high, level)
    size = size if size > _TINIEST else 1
    margin = _MARGIN * (size if _is_level(low, high) else high - low)
    low, high = low - margin, high + margin
    return (math.pow(10, low), math.pow(10, high)) if log else (low, high)


def _is_level(low: float, high: float) -> bool:
    return math.isclose(low, high, abs_tol=_TINIEST)
