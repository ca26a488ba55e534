"""The measures of how well an agent does: their names, their titles on screen, and `Score`."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

from fogwalk.arrays import Floats
from fogwalk.formatting import counted, figure, percent, tick
from fogwalk.learning import Agent
from fogwalk.learning.display_names import display_name

# Curves are measured at each point along a run; totals once, at its end.
CurveMeasure = Literal["value", "goal_rate", "mean_steps", "reward_per_step", "total_reward"]
Total = Literal["total_steps", "first_goal_steps", "episodes", "goals"]
Measure = str  # one of those, or a name that `tracked` understands
# "training" is what the agent did as it learned; the others are its frozen policies.
Policy = Literal["training", "stochastic", "greedy"]

CURVE_MEASURES: tuple[CurveMeasure, ...] = get_args(CurveMeasure)
# What is recorded at a point: the measures, how many episodes were sampled (0 for an exact
# score), and the run's weight in a mean of `reward_per_step`.
COLUMNS = (*CURVE_MEASURES, "sampled", "weight")
TOTALS: tuple[Total, ...] = get_args(Total)
POLICIES: tuple[Policy, ...] = get_args(Policy)
LOWER_IS_BETTER = ("mean_steps", "total_steps", "first_goal_steps", "regret")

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
    "cumulative_reward": "Cumulative reward",
    "regret": "Cumulative regret",
    "training": "while learning",
    "stochastic": "stochastic policy",
    "greedy": "greedy policy",
}


class Tracked(NamedTuple):
    """A measure of the run as it learns, which is recorded only where it is asked for."""

    kind: str  # "cumulative_reward", "regret", "action_share" or "agent"
    name: str = ""  # of the agent's number or table
    labels: tuple[str, ...] = ()  # the table's entry; or the place, if any, and the action

    @property
    def place(self) -> str:
        return ", ".join(self.labels[:-1])

    @property
    def action(self) -> str:
        return self.labels[-1]

    def columns(self, changes: int) -> int:
        """How many numbers are recorded at a point, in a world with this many changes."""
        return {"action_share": 2, "regret": 2 + changes}.get(self.kind, 1)


_TRACKED = re.compile(
    r"(cumulative_reward|regret)|(action_share)\[(.+)\]|(agent)\.(\w+)(?:\[(.+)\])?"
)


def tracked(measure: Measure) -> Tracked | None:
    if not (match := _TRACKED.fullmatch(measure)):
        return None
    inside = match[3] or match[6]
    labels = split_labels(inside) if inside else ()
    return Tracked(match[1] or match[2] or match[4], match[5] or "", labels)


def split_labels(text: str) -> tuple[str, ...]:
    """A comma alone may be part of a cell's name, as in "12,7, right"."""
    return tuple(label.strip() for label in re.split(r",\s+|(?<!\d),|,(?!\d)", text))


def has_curve(measure: Measure) -> bool:
    return measure not in TOTALS


def is_share(measure: Measure) -> bool:
    return measure == "goal_rate" or measure.startswith("action_share[")


def title_of(measure: Measure, agent: type[Agent] | None = None) -> str:
    """`agent` may have words of its own for its numbers."""
    match tracked(measure):
        case Tracked("action_share") as share:
            return f"Share of action {share.action}" + f" in {share.place}" * bool(share.place)
        case Tracked("agent", name, labels):
            return display_name(name, agent) + (f" ({', '.join(labels)})" if labels else "")
    return TITLES[measure]


def measure_title(measure: Measure, policy: Policy) -> str:
    return title_of(measure) + (f", {TITLES[policy]}" if measure in CURVE_MEASURES else "")


def measure_text(measure: Measure, value: float, digits: int = 4) -> str:
    """A result as it is shown. A dash stands for none."""
    return (percent if is_share(measure) else figure)(value, digits, nan="–")


def measure_tick(measure: Measure, value: float) -> str:
    """A round number on an axis of results."""
    return percent(value, 12) if is_share(measure) else tick(value)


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
