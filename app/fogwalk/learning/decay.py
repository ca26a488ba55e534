"""Making exploration and step sizes smaller as the episodes go by."""

from typing import Annotated, Any

from pydantic import Field

from fogwalk.learning.agent import Agent, Percept
from fogwalk.learning.portable import power

HalfLife = Annotated[float, Field(ge=0, description="Episodes until it has halved; 0 for no decay")]


class DecayingAgent(Agent):
    """Its `epsilon` and `alpha` decay as each episode starts, if they are given half-lives."""

    epsilon: float
    alpha: float
    epsilon_half_life = alpha_half_life = 0.0

    def begin(self, seen: Percept) -> None:
        if self.epsilon_half_life:
            self.epsilon = decayed(self.epsilon, self.epsilon_half_life)
        if self.alpha_half_life:
            self.alpha = decayed(self.alpha, self.alpha_half_life)


def decayed(value: float, half_life: float) -> Any:
    """The value one episode later. It drops to 0 before it turns subnormal, which is slow."""
    return value * power(0.5, 1 / half_life) if value > 1e-200 else 0.0
