"""The things that an experiment measures, and what to call them."""

from typing import Literal, get_args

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
