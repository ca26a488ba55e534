"""Recording a run's tracked measures at each mark.

`action_share` records the steps with its action and all the steps, over the stretch since the mark
before. `regret` records the sum of discounted returns so far, and how many of those episodes were
played in each of the run's worlds: the best possible returns are not known until later.
"""

import numpy as np

from fogwalk.analysis.metrics import Tracked
from fogwalk.arrays import Floats, Ints
from fogwalk.engine import Run
from fogwalk.engine.replay.tally import ActionTally
from fogwalk.experiment.plan.model import Arm
from fogwalk.experiment.plan.table_probes import read_agent


class Tracker:
    """Takes a new run forwards, and stops at the marks if there is anything to record."""

    def __init__(self, run: Run, arm: Arm) -> None:
        self._run, self._task, self._measures = run, arm.task, list(arm.tracked.values())
        self._schedule = schedule = arm.task.schedule
        self._places = [each.place for each in self._measures if each.kind == "action_share"]
        self._tally = ActionTally(self._places, run.world.model.actions) if self._places else None
        self._stops = sorted({0, *schedule.marks, schedule.final_from}) if self._measures else []
        self._readings: dict[int, list[list[float]]] = {}  # by stop and measure

    def advance(self, until: int) -> None:
        while len(self._readings) < len(self._stops):
            if (stop := self._stops[len(self._readings)]) > until:
                break
            self._go(stop)
            self._readings[stop] = [self._read(each) for each in self._measures]
        self._go(until)

    def recorded(self) -> list[Floats]:
        """For a run at its end, where it is left: each measure's [mark, column], flattened."""
        marks, found = self._schedule.marks, []
        ends, begins = [*marks, marks[-1]], [0, *marks[:-1], self._schedule.final_from]
        for number, measure in enumerate(self._measures):
            points = np.array([self._readings[stop][number] for stop in ends])
            if measure.kind == "action_share":
                points -= [self._readings[stop][number] for stop in begins]
            elif measure.kind == "regret":
                points = _by_world(self._run, self._task.changes, np.array(ends), points[:, 0])
            found.append(points.ravel())
        return found

    def _go(self, until: int) -> None:
        run = self._run
        if self._schedule.unit == "steps":
            run.advance(steps=until - run.steps, watch=self._tally)
        else:
            run.advance(episodes=until - run.episodes, watch=self._tally)

    def _read(self, measure: Tracked) -> list[float]:
        run = self._run
        if measure.kind == "agent":
            return [read_agent(run.moment(), measure.name, measure.labels)]
        if measure.kind == "regret":
            return [_discounted_so_far(run)]
        if measure.kind == "cumulative_reward":
            curve, is_between_episodes = run.curve, self._schedule.unit == "episodes"
            under_way = 0 if is_between_episodes else run.moment().episode_return
            return [_total(curve.returns, curve.episode) + under_way]
        assert self._tally
        counts = self._tally.counts[self._places.index(measure.place)]
        return [counts[run.world.model.action_names.index(measure.action)], counts.sum()]


def _total(means: Floats, episode: Ints) -> float:
    return float(means @ np.diff(episode, prepend=0))


def _discounted_so_far(run: Run) -> float:
    curve = run.curve
    return _total(curve.discounted, curve.episode)


def _by_world(run: Run, changes: list[int], marks: Ints, returns: Floats) -> Floats:
    """The episode in which the world changes belongs to neither world, and is left out."""
    end, left_out = run.steps, {}
    firsts, lasts = [0], []  # for each world, the episodes finished when its own begin and end
    for step in changes:
        run.seek(min(step - 1, end))
        lasts.append(episode := run.episodes)
        firsts.append(episode + 1)
        if step <= end:
            before = _discounted_so_far(run)
            run.seek_episode(episode + 1)
            left_out[episode + 1] = _discounted_so_far(run) - before
    run.seek(end)
    for episode, lost in left_out.items():
        returns = returns - lost * (marks >= episode)
    episodes = np.minimum(marks[:, None], [*lasts, run.episodes]) - firsts
    return np.column_stack([returns, np.maximum(episodes, 0)])
