"""Making and measuring runs. This is the part that runs in the workers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fogwalk.analysis.metrics import COLUMNS, CURVE_MEASURES, TOTALS, Score
from fogwalk.arrays import Floats
from fogwalk.engine import Curve, Run
from fogwalk.errors import FogwalkError
from fogwalk.experiment.execute.tracking import Tracker
from fogwalk.experiment.execute.training_means import counts_at, play_on, stretch_results
from fogwalk.experiment.plan.model import Arm, Shared
from fogwalk.experiment.plan.schedule import Schedule
from fogwalk.experiment.plan.table_probes import read_probes


@dataclass(frozen=True)
class Finished:
    arm: int
    seed: int
    outcome: Floats | str  # the row of results, or why there is none
    losses: tuple[str, ...] = ()  # what the agent could not keep in a new or changed world


@dataclass(frozen=True, eq=False)  # the Dask backend hashes it
class Job:
    """Runs with one seed. If there are several, they share a source run or a sequence."""

    arms: Sequence[Arm]
    seed: int

    def __call__(self) -> list[Finished]:
        shared = Shared(self.seed)
        return [self._try(arm, shared) for arm in self.arms]

    def failed(self, why: str) -> list[Finished]:
        return [Finished(arm.index, self.seed, why) for arm in self.arms]

    def _try(self, arm: Arm, shared: Shared) -> Finished:
        try:
            run = arm.start(self.seed, shared)
            losses = list(run.notices) if arm.before else []
            row = measure(run, arm) if arm.variant.trains else _measure_untrained(run, arm)
            if arm.task.changes:
                arm.go_to_end(run)
                losses += run.moment().program.losses()
            return Finished(arm.index, self.seed, row, tuple(losses))
        except Exception as error:  # a user's agent can raise anything, and the rest must go on
            return Finished(arm.index, self.seed, _describe(error))


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, FogwalkError) else f"{type(error).__name__}: {error}"


def measure(run: Run, arm: Arm) -> Floats:
    """Take a new run to its end. `Arm` describes the row that comes back."""
    schedule, tracker = arm.task.schedule, Tracker(run, arm)
    points = np.empty(arm.points_shape)
    if len(schedule.policies) > 1:
        points[1:, :-1] = _score_along_the_way(run, schedule, tracker)
        points[1:, -1] = points[1:, -2]
    else:
        tracker.advance(schedule.marks[-1])
    curve = run.curve
    counts = counts_at(curve, schedule.unit, schedule.marks)
    # Never reaching the goal counts the longest that a run can be, or dying early would look quick.
    longest = run.steps if schedule.unit == "steps" else run.episodes * run.world.step_limit
    totals = [run.steps, run.first_goal_step or float(longest), run.episodes, run.goals]
    probes, tracked = read_probes(run, arm.probes), tracker.recorded()
    points[0] = _while_learning(run, curve, schedule)
    return np.concatenate([*counts, points.ravel(), totals, probes, *tracked])


def _measure_untrained(run: Run, arm: Arm) -> Floats:
    """Its one score stands at every mark. It has no result of any other kind."""
    schedule = arm.task.schedule
    points = np.full(arm.points_shape, np.nan)
    for which, name in enumerate(schedule.policies[1:], 1):
        if name != "greedy" or not run.moment().greedy_refusal:
            score = _score(run, schedule, greedy=name == "greedy") | {"weight": 1}
            points[which] = [score[column] for column in COLUMNS]
    counts = np.outer([schedule.unit == "steps", schedule.unit == "episodes"], schedule.marks)
    known = np.concatenate([counts.ravel(), points.ravel(), np.full(len(TOTALS), np.nan)])
    known = np.append(known, read_probes(run, arm.probes))
    return np.pad(known, (0, arm.width - len(known)), constant_values=np.nan)


def _while_learning(run: Run, curve: Curve, schedule: Schedule) -> Floats:
    """The stretch up to each mark, and then the final one."""
    ends = [*schedule.marks, schedule.marks[-1]]
    begins = [0, *schedule.marks[:-1], schedule.final_from]
    if schedule.unit == "episodes":
        return stretch_results(curve, "episodes", begins, ends)
    # The final result comes first, so that it cannot depend on how far the plot has to play on.
    curve = play_on(run, curve, begins[-1], ends[-1])
    final = stretch_results(curve, "steps", begins[-1:], ends[-1:])
    curve = play_on(run, curve, begins[-2], ends[-2])
    return np.vstack([stretch_results(curve, "steps", begins[:-1], ends[:-1]), final])


def _score_along_the_way(run: Run, schedule: Schedule, tracker: Tracker) -> Floats:
    frozen = schedule.policies[1:]
    scores = np.full((len(frozen), len(schedule.marks), len(COLUMNS)), np.nan)
    has_greedy = "greedy" in frozen and not run.moment().greedy_refusal
    scored_greedy, world = None, run.world
    for point, mark in enumerate(schedule.marks):
        tracker.advance(mark)
        if run.world is not world:
            scored_greedy, world = None, run.world
        for which, name in enumerate(frozen):
            if name == "greedy" and not has_greedy:
                continue
            if name == "greedy" and not schedule.sampled:  # it settles early, and so does its score
                before, scored_greedy = scored_greedy, run.policy(greedy=True)
                if before is not None and np.array_equal(before, scored_greedy):
                    scores[which, point] = scores[which, point - 1]
                    continue
            score = _score(run, schedule, greedy=name == "greedy") | {"weight": 1}
            scores[which, point] = [score[column] for column in COLUMNS]
    return scores


def _score(run: Run, schedule: Schedule, greedy: bool) -> dict[str, float]:
    """Trials are played in two halves, so that the jackknife can take the bias out of a ratio."""

    def score(trials: int, stream: int = 0) -> Score:
        found = run.score(trials, schedule.horizon, greedy, sampled=schedule.sampled, stream=stream)
        assert found  # nothing stops it early
        return found

    halves = [score((schedule.trials + 1) // 2)]
    if not halves[0].trials or schedule.trials == 1:
        return vars(halves[0]) | {"sampled": halves[0].trials}
    halves.append(score(schedule.trials // 2, stream=1))
    means = {
        name: sum(getattr(half, name) * half.trials for half in halves) / schedule.trials
        for name in CURVE_MEASURES
    }
    ratio = 2 * means["total_reward"] / means["mean_steps"] - means["reward_per_step"]
    return means | {"reward_per_step": ratio, "sampled": schedule.trials}
