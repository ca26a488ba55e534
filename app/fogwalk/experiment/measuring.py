"""Making and measuring runs. This is the part that runs in the workers."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fogwalk.analysis import evaluate, sample_trials
from fogwalk.arrays import Floats
from fogwalk.engine import Curve, Run
from fogwalk.errors import FogwalkError
from fogwalk.experiment.measures import CURVE_MEASURES
from fogwalk.experiment.plan import Cell, Schedule
from fogwalk.experiment.probes import read_probes
from fogwalk.experiment.recipes import advance
from fogwalk.learning import Handover


@dataclass(frozen=True)
class Finished:
    cell: int
    seed: int
    outcome: Floats | str  # the row of results, or why there is none


@dataclass(frozen=True, eq=False)  # the Dask backend hashes it
class Job:
    """Runs with one seed. If there are several, they share a source run."""

    cells: Sequence[Cell]
    seed: int

    def __call__(self) -> list[Finished]:
        source = self.cells[0].recipe.source
        try:
            learned = source.learn(self.seed) if source else None
        except Exception as error:
            return self.failed(f"In the source task: {_describe(error)}")
        return [Finished(cell.index, self.seed, self._try(cell, learned)) for cell in self.cells]

    def failed(self, why: str) -> list[Finished]:
        return [Finished(cell.index, self.seed, why) for cell in self.cells]

    def _try(self, cell: Cell, learned: Handover | None) -> Floats | str:
        try:
            return measure(cell.recipe.start(self.seed, learned), cell)
        except Exception as error:  # a user's agent can raise anything, and the rest must go on
            return _describe(error)


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, FogwalkError) else f"{type(error).__name__}: {error}"


def measure(run: Run, cell: Cell) -> Floats:
    """Take a new run to its end. `Cell` describes the row that comes back."""
    schedule = cell.task.schedule
    curves = np.empty(cell.curves_shape)
    if len(schedule.policies) > 1:
        curves[1:] = _score_along_the_way(run, schedule)
    else:
        advance(run, schedule.unit, schedule.marks[-1])
    steps, episodes, curves[0] = _training_curve(run.curve, schedule)
    # A run that never reaches its goal counts all its steps: the least it could have needed.
    totals = [run.steps, run.first_goal_step or run.steps, run.episodes, run.goals]
    return np.concatenate([steps, episodes, curves.ravel(), totals, read_probes(run, cell.probes)])


def _score_along_the_way(run: Run, schedule: Schedule) -> Floats:
    world, frozen = run.world, schedule.policies[1:]
    scores = np.empty((len(frozen), len(schedule.marks), len(CURVE_MEASURES)))
    for point, mark in enumerate(schedule.marks):
        advance(run, schedule.unit, mark)
        for which, name in enumerate(frozen):
            policy = run.policy(greedy=name == "greedy")
            if schedule.trials:
                rng = np.random.default_rng([run.seed, mark, zlib.crc32(name.encode())])
                score = sample_trials(world, policy, schedule.trials, schedule.horizon, rng)
            else:
                score = evaluate(world, policy, schedule.horizon)
            scores[which, point] = [getattr(score, measure) for measure in CURVE_MEASURES]
    return scores


def _training_curve(curve: Curve, schedule: Schedule) -> tuple[Floats, Floats, Floats]:
    """The step and episode at each mark, and the means of the episodes since the mark before."""
    marks = np.array(schedule.marks, dtype=np.float64)
    episode, step = np.append(0, curve.episode), np.append(0, curve.step)
    if schedule.unit == "steps":
        steps, episodes = marks, np.interp(marks, step, episode)
    else:
        steps, episodes = np.interp(marks, episode, step).round(), marks
    counts = np.diff(episodes, prepend=0)
    counts[counts == 0] = math.nan
    widths = np.diff(episode)

    def mean(by_bin: Floats) -> Floats:
        so_far = np.interp(episodes, episode, np.append(0, np.cumsum(by_bin * widths)))
        return np.asarray(np.diff(so_far, prepend=0) / counts)

    means = {
        "value": mean(curve.discounted),
        "goal_rate": mean(curve.goal_rate),
        "mean_steps": mean(curve.steps),
        "total_reward": mean(curve.returns),
    }
    means["reward_per_step"] = means["total_reward"] / means["mean_steps"]
    return steps, np.floor(episodes), np.column_stack([means[name] for name in CURVE_MEASURES])
