"""How well a policy does."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Score:
    """Expectations over one episode. `notes` explains any that is infinite or NaN."""

    value: float  # the discounted return
    goal_rate: float  # 0 to 1
    mean_steps: float  # however the episode ends; one that is cut off counts the horizon
    reward_per_step: float  # expected reward over expected steps, both undiscounted
    total_reward: float  # the undiscounted return
    notes: tuple[str, ...] = ()

    def as_json(self) -> dict[str, float | list[str] | None]:
        """JSON has no infinity or NaN, so those become null."""
        numbers = {name: number for name, number in vars(self).items() if name != "notes"}
        finite = {name: n if math.isfinite(n) else None for name, n in numbers.items()}
        return {**finite, "notes": list(self.notes)}


def score_of(value: float, reward: float, goal: float, steps: float) -> Score:
    """A score from an episode's finite expected totals."""
    goal_rate = min(max(float(goal), 0.0), 1.0)
    return Score(float(value), goal_rate, float(steps), float(reward / steps), float(reward))
