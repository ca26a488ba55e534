"""Unbiased results "while learning", from the episodes of a stretch of a run.

A stretch of steps cuts episodes at both edges, and long ones more often than short ones. So a
stretch takes the episodes that begin in it. Their mean leaves out a last one that runs past the
edge, but always includes the first, which makes it exactly unbiased for an agent that does not
change: given their number, the episodes that fit are interchangeable with the first.
"""

import numpy as np
from numpy.typing import ArrayLike

from fogwalk.arrays import Floats
from fogwalk.engine import Curve, Run
from fogwalk.experiment.measures import COLUMNS
from fogwalk.experiment.recipes import Unit


def play_on(run: Run, begin: int, end: int) -> None:
    """Finish the episodes of a run's last stretch of steps, taking at most `end` more steps."""
    while run.steps < 2 * end:
        before_last, last = np.append([-1, 0], run.curve.step)[-2:]
        if before_last >= begin and last >= end:
            return
        run.advance(steps=2 * end - run.steps, episodes=1)


def stretch_results(curve: Curve, unit: Unit, edges: ArrayLike) -> Floats:
    """[stretch, column], between each edge and the next. NaN where an episode is unfinished."""
    edges = np.asarray(edges, dtype=np.float64)
    episode = np.append(0.0, curve.episode)
    if unit == "episodes":
        first, fitting, begun = edges[:-1], edges[1:], edges[1:]
    else:
        step, counts = np.append(0, curve.step), np.append(episode, np.nan)
        after, before = step.searchsorted(edges), step.searchsorted(edges, "right") - 1
        first = counts[after[:-1]]
        fitting = counts.take(np.maximum(before[1:], after[:-1] + 1), mode="clip")
        begun = counts.take(np.maximum(after[1:], after[:-1] + 1), mode="clip")
    widths = np.diff(episode)

    def total(by_bin: Floats, last: Floats) -> Floats:
        so_far = np.append(0, np.cumsum(by_bin * widths))
        return np.asarray(np.interp(last, episode, so_far) - np.interp(first, episode, so_far))

    episodes = np.where(np.diff(edges) > 0, fitting - first, np.nan)
    # Sums, unlike means, are unbiased only with the last episode in (Wald's identity).
    steps = np.where(np.isnan(episodes + begun), np.nan, total(curve.steps, begun))
    columns = {
        "value": total(curve.discounted, fitting) / episodes,
        "goal_rate": total(curve.goal_rate, fitting) / episodes,
        "mean_steps": total(curve.steps, fitting) / episodes,
        "total_reward": total(curve.returns, fitting) / episodes,
        "reward_per_step": total(curve.returns, begun) / steps,
        "weight": steps,
        "sampled": episodes,
    }
    return np.column_stack([columns[name] for name in COLUMNS])


def counts_at(curve: Curve, unit: Unit, marks: ArrayLike) -> list[Floats]:
    """The step at each mark, and the episodes finished by then."""
    marks = np.asarray(marks, dtype=np.float64)
    episode, step = np.append(0, curve.episode), np.append(0, curve.step)
    if unit == "steps":
        return [marks, np.floor(np.interp(marks, step, episode))]
    return [np.interp(marks, episode, step).round(), marks]
