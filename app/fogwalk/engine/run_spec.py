"""The one description of a run, whoever starts it and wherever it is kept."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from fogwalk.engine.step.loop import NEVER
from fogwalk.errors import FogwalkError
from fogwalk.learning import AgentSpec, list_agents
from fogwalk.learning.payload import Payload
from fogwalk.world import World

LARGEST = NEVER  # of seeds, steps and episodes
SOURCE_SEED_OFFSET = 1_000_000


@dataclass(frozen=True, eq=False)
class RunSpec:
    """All that decides how a run starts. Derive one from another with `replace` or the methods
    here, never field by field, so that no field is left behind."""

    world: World
    agent: AgentSpec
    seed: int = 0
    params: Mapping[str, Any] = field(default_factory=dict)  # defaults are filled in
    handover: Payload | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", whole_number("seed", self.seed))
        object.__setattr__(self, "params", self.agent.checked_params(self.params))

    def check_can_start(self) -> None:
        """Asked of new runs only: a save opens even if its agent now asks for something else."""
        if refusal := self.agent.refusal(self.world):
            raise FogwalkError(refusal)
        if self.handover and (kind := self.handover.kind) != self.agent.takes:
            takers = ", ".join(each.name for each in list_agents() if each.takes == kind)
            remedy = f"These do: {takers}." if takers else "Choose an agent that takes them."
            raise FogwalkError(f"{self.agent.name} has no use for {kind}. {remedy}")
        if self.handover and (refusal := self.handover.refusal(self.world)):
            raise FogwalkError(refusal)

    def offered(self, handover: Payload | None) -> "RunSpec":
        """With this handover if it suits the agent and the world, or else with none."""
        suits = handover and handover.kind == self.agent.takes and not handover.refusal(self.world)
        return replace(self, handover=handover if suits else None)

    def in_world(self, world: World) -> "RunSpec":
        return replace(self, world=world).offered(self.handover)

    def with_agent(self, agent: AgentSpec, params: Mapping[str, Any] | None = None) -> "RunSpec":
        return replace(self, agent=agent, params=params or {}).offered(self.handover)

    def as_source(self) -> "RunSpec":
        """To learn a handover for the run with this seed. It has a random stream of its own, so
        that its noise symbols do not lie where that run's do."""
        return replace(self, seed=(self.seed + SOURCE_SEED_OFFSET) % LARGEST)


def whole_number(name: str, value: Any) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not is_whole or not 0 <= value <= LARGEST:
        raise FogwalkError(f"{name} must be a whole number from 0 to 2**62, not {value!r}.")
    return int(value)
