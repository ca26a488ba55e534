"""The lines of a live learning curve, and the range of values that shows them best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.engine import Curve, Moment

_POINTS = 240
_SMOOTHING = 0.2  # the bold line is the mean of this last share of the episodes so far
_FEWEST_SMOOTHED = 10
_AFTER_A_CHANGE = (0, 1, 2, 4, 8, 16, 32)  # episodes that always get a point
_OPENING_SHARE = 0.2  # of a run's episodes: its first ones, which may go off the scale


class Line(NamedTuple):
    episodes: Floats
    means: Floats  # since the point before
    smoothed: Floats


@np.errstate(all="ignore")  # a total that overflows leaves a gap
def thinned(
    curve: Curve,
    column: str,
    *,
    logarithmic: bool,
    changes: Sequence[int] = (),
    within: Sequence[float] | None = None,
) -> Line:
    """At a few hundred episodes, which are `within` a span or just outside it.

    `changes` are the episodes finished at each change of world. No mean reaches back across one.
    """
    ends = np.concatenate([[0.0], curve.episode])
    totals = np.concatenate([[0.0], np.cumsum(getattr(curve, column) * np.diff(ends))])
    low, high = np.clip(within or (1, ends[-1]), 1, ends[-1])
    low, high = np.floor(low), np.ceil(high)
    spread = np.geomspace if logarithmic else np.linspace
    firsts = np.array([0, *changes])
    around = np.add.outer(firsts[1:], _AFTER_A_CHANGE).clip(low, high)
    episodes = np.union1d(spread(low, high, _POINTS).round(), around)
    first = firsts[np.searchsorted(firsts, episodes) - 1]

    def mean_since(starts: Floats) -> Floats:
        gained = np.interp(episodes, ends, totals) - np.interp(starts, ends, totals)
        return np.asarray(gained / (episodes - starts))

    previous = np.concatenate([[low - 1], episodes[:-1]])
    span = np.maximum(np.ceil((episodes - first) * _SMOOTHING), _FEWEST_SMOOTHED)
    return Line(episodes, mean_since(previous), mean_since(np.maximum(episodes - span, first)))


def episodes_at_changes(moment: Moment) -> list[int]:
    """How many had ended at each change of world, as nearly as the curve tells."""
    curve = moment.curve
    ended = np.searchsorted(curve.step, [step for step, _ in moment.changes], "right")
    return [int(count) for count in np.append(0, curve.episode)[ended]]


@np.errstate(all="ignore")
def worth_showing(
    lines: Sequence[Line],
    levels: Sequence[float],
    *,
    logarithmic: bool,
    changes: Sequence[int] = (),
) -> Floats:
    """The values that the vertical axis should span.

    The bold lines are whole after their opening episodes, or after the first of the `changes` of
    world. Other values, and the yardsticks' `levels`, count as far as they are near the level that
    the lines have come to.
    """
    data = _finite([values for line in lines for values in (line.means, line.smoothed)])
    late = _finite([_after(line.episodes[-1] / 2, line) for line in lines])
    marks = _finite([np.array(levels, float)])
    if not late.size:
        return np.concatenate([data, marks])
    if logarithmic and data.min() > 0:  # that axis has room for the first episodes
        ratio = max(data.max() / data.min(), 2)
        return np.append(data, marks[(marks >= data.min() / ratio) & (marks <= data.max() * ratio)])
    whole = _finite(
        [_after(min([_OPENING_SHARE * line.episodes[-1], *changes]), line) for line in lines]
    )
    reach = max(np.ptp(late), np.abs(late).max())
    low, high = min(whole.min(), late.min() - reach), max(whole.max(), late.max() + reach)
    shown = data.clip(low, high)
    slack = np.ptp(shown) / 2 if np.ptp(shown) else np.inf  # a flat line has no detail to lose
    near = (marks >= min(low, shown.min() - slack)) & (marks <= max(high, shown.max() + slack))
    return np.append(shown, marks[near])


def _after(episode: float, line: Line) -> Floats:
    return np.asarray(line.smoothed[line.episodes > episode])


def _finite(arrays: Sequence[Floats]) -> Floats:
    joined = np.concatenate([[], *arrays])
    return np.asarray(joined[np.isfinite(joined)])
