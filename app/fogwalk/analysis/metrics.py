"""The measures of how well an agent does: their names, their titles on screen, and `Score`."""

import math
from dataclasses import dataclass, replace
from typing import Literal, get_args

from fogwalk.arrays import Floats
from fogwalk.formatting import counted, figure, percent, tick

# Curves are measured at each point along a run; totals once, at its end.
CurveMeasure = Literal["value", "goal_rate", "mean_steps", "reward_per_step", "total_reward"]
Total = Literal["total_steps", "first_goal_steps", "episodes", "goals"]
Measure = Literal[CurveMeasure, Total]
# "training" is what the agent did as it learned; the others are its frozen policies.
Policy = Literal["training", "stochastic", "greedy"]

CURVE_MEASURES: tuple[CurveMeasure, ...] = get_args(CurveMeasure)
# What is recorded at a point: the measures, how many episodes were sampled (0 for an exact
# score), and the run's weight in a mean of `reward_per_step`.
COLUMNS = (*CURVE_MEASURES, "sampled", "weight")
TOTALS: tuple[Total, ...] = get_args(Total)
POLICIES: tuple[Policy, ...] = get_args(Policy)
LOWER_IS_BETTER = ("mean_steps", "total_steps", "first_goal_steps")

TITLES: dict[str, str] = {
    "value": "Discounted return",
    "goal_rate": "Goal rate",
    "mean_steps": "Steps per episode",
    "reward_per_step": "Reward per step",
    "total_reward": "Reward per episode",
    "total_steps": "Total steps",
    "first_goal_steps": "Steps to the first goal",
    "episodes": "Episodes finished",
    "goals": "Goals reached",
    "training": "while learning",
    "stochastic": "stochastic policy",
    "greedy": "greedy policy",
}


def measure_title(measure: Measure, policy: Policy) -> str:
    return f"{TITLES[measure]}, {TITLES[policy]}" if measure in CURVE_MEASURES else TITLES[measure]


def measure_text(measure: str, value: float, digits: int = 4) -> str:
    """A result as it is shown. A dash stands for none."""
    return (percent if measure == "goal_rate" else figure)(value, digits, nan="–")


def measure_tick(measure: str, value: float) -> str:
    """A round number on an axis of results."""
    return percent(value, 12) if measure == "goal_rate" else tick(value)


@dataclass(frozen=True)
class Score:
    """Expectations over one episode. `notes` explains any that is infinite or NaN."""

    value: float  # the discounted return
    goal_rate: float  # 0 to 1
    mean_steps: float  # however the episode ends; one that is cut off counts the horizon
    reward_per_step: float  # expected reward over expected steps, both undiscounted
    total_reward: float  # the undiscounted return
    notes: tuple[str, ...] = ()
    error: float = 0.0  # the standard error of `value`; 0 when exact, and NaN from one trial
    trials: int = 0  # the episodes played; 0 when exact
    cut_at: int | None = None  # the step at which trials had to be stopped, with no horizon given

    @property
    def is_exact(self) -> bool:
        return not self.trials

    @property
    def method(self) -> str:
        """How it was found, for a label: "exact" or "1,000 trials"."""
        return "exact" if self.is_exact else counted(self.trials, "trial")

    def as_json(self) -> dict[str, float | str | list[str] | None]:
        """JSON has no infinity or NaN, so those become null."""
        numbers = {name: number for name, number in vars(self).items() if name != "notes"}
        finite = {name: n if n is None or math.isfinite(n) else None for name, n in numbers.items()}
        return {
            **finite,
            "method": "exact" if self.is_exact else "trials",
            "notes": list(self.notes),
        }


def score_of(value: float, reward: float, goal: float, steps: float) -> Score:
    """A score from an episode's finite expected totals."""
    goal_rate = min(max(float(goal), 0.0), 1.0)
    return Score(float(value), goal_rate, float(steps), float(reward / steps), float(reward))


def score_of_trials(values: Floats, rewards: Floats, goals: Floats, steps: Floats) -> Score:
    """A score from each episode's totals."""
    trials = len(values)
    value, reward, goal, length = (each.sum() / trials for each in (values, rewards, goals, steps))
    misses = values - value
    if (values == values[0]).all():  # or rounding in the mean would count as spread
        misses[:] = 0
    error = math.sqrt((misses * misses).sum() / (trials - 1) / trials) if trials > 1 else math.nan
    return replace(score_of(value, reward, goal, length), error=error, trials=trials)
