"""The baseline that learns nothing."""

from fogwalk.arrays import Floats
from fogwalk.learning import Agent, Family, Percept, Rng


class Random(Agent):
    """Takes every action equally often."""

    title = "Random actions"
    family = Family.BASELINES

    def act(self, seen: Percept, rng: Rng) -> int:
        return rng.below(self.actions)

    def policy(self) -> Floats:
        return self.task.table("observation", "action", fill=1 / self.actions)
