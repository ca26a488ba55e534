"""Choosing what an axis spans: the data first, and yardsticks only if they are near it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullFormatter

from fogwalk.arrays import Floats
from fogwalk.experiment.plan.figure_layout import grouped
from fogwalk.experiment.report.number_format import tick_labels
from fogwalk.experiment.report.sheet import Frame, Limits, Sheet

Span = tuple[float, float]

_LEAST_FILL = 1 / 2  # of an axis, by the data
_LEAST_SHARED_FILL = 1 / 3  # of a common axis, by what each world's own would span
_DWARFING = 5  # how many times the rest's height a curve's start must be, to be cut off
_MARGIN = 0.05
_FEWEST_DECADES = 0.7  # for ticks at 1, 2 and 5: a shorter log axis might have none
_TINIEST, _LARGEST = 1e-250, 1e250  # beyond these, matplotlib's own arithmetic fails
_TICK_PITCH = {"x": 0.55, "y": 0.27}  # inches


@dataclass
class Scale:
    """Panels that share an axis of results."""

    frames: list[Frame]
    log: bool

    @property
    def values(self) -> Floats:
        return np.hstack([[], *(each for frame in self.frames for each in frame.values)])

    def limits(self) -> Span:
        data = span_of(self.values, self.log)
        settled = np.hstack([[], *(each for frame in self.frames for each in frame.settled)])
        if data and not self.log and (rest := span_of(settled)):
            data = without_start(data, rest)
        return axis_limits(data, (at for frame in self.frames for at in frame.levels), self.log)


def shared_scales(sheet: Sheet, log: bool) -> list[Scale]:
    """A measure has one scale, unless that would flatten the results of one of its worlds."""

    def scale_of(frames: list[Frame]) -> Scale:
        return Scale(frames, log and not frames[0].panel.baseline and _suits_log(frames))

    def world_of(frame: Frame) -> object:
        return frame.panel.tasks[0].family, frame.panel.facet.get("world")

    scales, share = [], sheet.spec.share_scales
    for frames in grouped(sheet.frames, lambda at: (at.panel.measure, not at.panel.baseline)):
        whole = scale_of(frames)
        apart = [*map(scale_of, grouped(frames, lambda at: at if share is False else world_of(at)))]
        least = min(map(_length, apart)) / _LEAST_SHARED_FILL
        fits = _length(whole) <= least and all(part.log == whole.log for part in apart)
        scales += [whole] if (fits if share is None else share) else apart
    return scales


def _suits_log(frames: list[Frame]) -> bool:
    """A log axis would silently leave out negative means, and cannot be drawn with none above 0."""
    means = (np.hstack([[], *frame.means]) for frame in frames)
    return all((each > 0).any() and not (each < 0).any() for each in means)


def within(given: Limits, chosen: Span, log: bool = False) -> Span:
    """The user's limits where there are any. The other end keeps clear of a given one."""
    low, high = (end if end is None or end > 0 or not log else None for end in given)
    bottom, top = chosen[0] if low is None else low, chosen[1] if high is None else high
    if bottom < top:
        return bottom, top
    if low is None:
        return top / 10 if log else top - (abs(top) or 1), top
    return bottom, bottom + (abs(bottom) or 1)


class _OneFormat(Formatter):
    def __init__(self, log: bool, share: bool) -> None:
        self._log, self._share = log, share

    def __call__(self, x: float, pos: int | None = None) -> str:
        return tick_labels([float(x)], log=self._log, share=self._share)[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        assert self.axis
        low, high = sorted(self.axis.get_view_interval())
        slack = 1e-9 * (low if self._log else high - low)
        shown = [
            float(value)
            for value in values
            if low - slack <= value <= high * (1 + 1e-9 * self._log) + slack
        ]
        labels = dict(zip(shown, tick_labels(shown, log=self._log, share=self._share), strict=True))
        return [labels.get(value, "") for value in values]


def set_axis(
    axis: Axis,
    length: float,
    limits: Span,
    *,
    log: bool = False,
    share: bool = False,
    whole: bool = False,
) -> None:
    """Give an axis its scale, and as many ticks as suit its `length` in inches."""
    name = "y" if axis is axis.axes.yaxis else "x"
    if log:
        axis.axes.set(**{f"{name}scale": "log"})
    axis.axes.set(**{f"{name}lim": limits})
    most = int(np.clip(length / _TICK_PITCH[name] + 0.5, 3, 7))
    decades = np.ptp(np.log10(limits)) if log else 0
    if decades <= _FEWEST_DECADES:
        steps = [1, 2, 2.5, 5, 10]
        axis.set_major_locator(MaxNLocator(most, steps=steps, min_n_ticks=3, integer=whole))
    elif decades < 2 or 3 * decades <= most:
        subs = (1, 2, 5) if 3 * decades <= most + 1 else (1, 3)
        axis.set_major_locator(LogLocator(subs=subs, numticks=99))
    else:
        axis.set_major_locator(LogLocator(numticks=most + 3))
    axis.set_minor_formatter(NullFormatter())
    axis.set_major_formatter(_OneFormat(decades > _FEWEST_DECADES, share))


def span_of(values: Floats, log: bool = False) -> Span | None:
    """The least and greatest of the values that can be drawn."""
    values = values[np.isfinite(values) & ((values > 0) | (not log))]
    return (float(values.min()), float(values.max())) if len(values) else None


def without_start(whole: Span, rest: Span) -> Span:
    """Leaves out a start so bad that it would flatten everything after it."""
    room = max(rest[1] - rest[0], *(abs(end) / 4 for end in rest))
    if not room or whole[1] - whole[0] < _DWARFING * room:
        return whole
    return max(whole[0], rest[0] - room / 2), min(whole[1], rest[1] + room / 2)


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


def _length(scale: Scale) -> float:
    return float(np.ptp(np.log(scale.limits()) if scale.log else scale.limits()))
