"""Unbiased results "while learning", from the episodes of a stretch of a run.

A stretch of steps cuts episodes at both edges, and long ones more often than short ones. So a
stretch takes the episodes that begin in it. Their mean leaves out a last one that runs past the
edge, but always includes the first, which makes it exactly unbiased for an agent that does not
change: given their number, the episodes that fit are interchangeable with the first.
"""

import numpy as np
from numpy.typing import ArrayLike

from fogwalk.analysis.metrics import COLUMNS
from fogwalk.arrays import Floats
from fogwalk.engine import Curve, Run
from fogwalk.experiment.plan.runs import Unit


def play_on(run: Run, curve: Curve, begin: int, end: int) -> Curve:
    """Finish the episodes of a run's last stretch of steps, taking at most `end` more steps."""
    while run.steps < 2 * end:
        before_last, last = np.append([-1, 0], curve.step[-2:])[-2:]
        if before_last >= begin and last >= end:
            break
        run.advance(steps=2 * end - run.steps, episodes=1)
        curve = run.curve
    return curve


def stretch_results(curve: Curve, unit: Unit, begins: ArrayLike, ends: ArrayLike) -> Floats:
    """[stretch, column]. NaN for an empty stretch, and where an episode is unfinished."""
    episode = np.concatenate([[0.0], curve.episode])
    if unit == "episodes":
        bounds = np.array([begins, ends, ends], dtype=np.float64)
    else:
        step = np.concatenate([[0], curve.step])
        first = step.searchsorted(begins)
        lasts = np.maximum(
            [step.searchsorted(ends, "right") - 1, step.searchsorted(ends)], first + 1
        )
        bounds = np.append(episode, np.nan).take([first, *lasts], mode="clip")
    # The episode counts at the first one's start, after those that fit, and after all that began.
    bounds[:, np.equal(begins, ends)] = np.nan
    so_far, widths = np.zeros(len(episode)), episode[1:] - episode[:-1]

    def totals(by_bin: Floats) -> Floats:
        np.cumsum(by_bin * widths, out=so_far[1:])
        at_bounds = np.interp(bounds, episode, so_far)
        return np.where(np.isnan(bounds[1:]), np.nan, at_bounds[1:] - at_bounds[0])

    episodes, steps, rewards = bounds[1] - bounds[0], totals(curve.steps), totals(curve.returns)
    columns = {
        "value": totals(curve.discounted)[0] / episodes,
        "goal_rate": totals(curve.goal_rate)[0] / episodes,
        "mean_steps": steps[0] / episodes,
        "total_reward": rewards[0] / episodes,
        # Sums, unlike means, are unbiased only with the last episode in (Wald's identity).
        "reward_per_step": rewards[1] / steps[1],
        "sampled": episodes,
        "weight": steps[1],
    }
    return np.array([columns[name] for name in COLUMNS]).T


def counts_at(curve: Curve, unit: Unit, marks: ArrayLike) -> list[Floats]:
    """The step at each mark, and the episodes finished by then."""
    marks = np.asarray(marks, dtype=np.float64)
    episode, step = np.append(0, curve.episode), np.append(0, curve.step)
    if unit == "steps":
        return [marks, np.floor(np.interp(marks, step, episode))]
    return [np.interp(marks, episode, step).round(), marks]
