"""The one description of a run, whoever starts it and wherever it is kept."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

from fogwalk.engine.step.loop import NEVER
from fogwalk.errors import FogwalkError
from fogwalk.learning import AgentSpec, list_agents
from fogwalk.learning.payload import Payload
from fogwalk.world import World

if TYPE_CHECKING:
    from fogwalk.analysis.histories import Histories

LARGEST = NEVER  # of seeds, steps and episodes
SOURCE_SEED_OFFSET = 1_000_000
LONGEST_MEMORY = 32


@dataclass(frozen=True, eq=False)
class RunSpec:
    """All that decides how a run starts. Derive one from another with `replace` or the methods
    here, never field by field, so that no field is left behind."""

    world: World
    agent: AgentSpec
    seed: int = 0
    params: Mapping[str, Any] = field(default_factory=dict)  # defaults are filled in
    handover: Payload | None = None
    memory: int = 0  # how many earlier observations and actions `seen.obs` also stands for

    def __post_init__(self) -> None:
        object.__setattr__(self, "world", self.world.at(0))
        object.__setattr__(self, "seed", whole_number("seed", self.seed))
        object.__setattr__(self, "params", self.agent.checked_params(self.params))
        object.__setattr__(self, "memory", whole_number("memory", self.memory, LONGEST_MEMORY))

    @property
    def title(self) -> str:
        return f"{self.agent.name} with memory {self.memory}" if self.memory else self.agent.name

    def histories(self, world: World | None = None) -> "Histories | None":
        """The rows of the agent's tables, unless those are the world's observations.

        They are as at step 0, or as they would be in `world` alone.
        """
        if not self.memory:
            return None
        from fogwalk.analysis import histories  # here, since scipy takes a while

        if self.agent.cls.given_model:
            raise FogwalkError(
                f"{self.agent.name} is given the model, which speaks of single observations, so "
                "it cannot be given a memory too. Leave the memory at 0."
            )
        if world:
            return histories.histories_of(world, self.memory)
        return histories.planned_histories(self.world, self.memory)

    def check_can_start(self) -> None:
        """Asked of new runs only: a save opens even if its agent now asks for something else."""
        self.check_can_run_in(self.world)
        self.histories()
        if self.handover and (kind := self.handover.kind) != self.agent.takes:
            takers = ", ".join(each.name for each in list_agents() if each.takes == kind)
            remedy = f"These do: {takers}." if takers else "Choose an agent that takes them."
            raise FogwalkError(f"{self.agent.name} has no use for {kind}. {remedy}")
        if self.handover and (refusal := self.handover.refusal(self.world)):
            raise FogwalkError(refusal)

    def check_can_run_in(self, world: World) -> None:
        """And in all that its `[[changes]]` will make of it."""
        for each in (world, *(later for _, later in world.changes)):
            if refusal := self.agent.refusal(each):
                raise FogwalkError(refusal)
            self.histories(each)

    def offered(self, handover: Payload | None) -> "RunSpec":
        """With this handover if it suits the agent and the world, or else with none."""
        suits = handover and handover.kind == self.agent.takes and not handover.refusal(self.world)
        return replace(self, handover=handover if suits else None)

    def in_world(self, world: World) -> "RunSpec":
        return replace(self, world=world).offered(self.handover)

    def with_agent(self, agent: AgentSpec, params: Mapping[str, Any] | None = None) -> "RunSpec":
        memory = 0 if agent.cls.given_model else self.memory
        return replace(self, agent=agent, params=params or {}, memory=memory).offered(self.handover)

    def as_source(self) -> "RunSpec":
        """To learn a handover for the run with this seed. It has a random stream of its own, so
        that its noise symbols do not lie where that run's do."""
        return replace(self, seed=(self.seed + SOURCE_SEED_OFFSET) % LARGEST)


def whole_number(name: str, value: Any, most: int = LARGEST) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not is_whole or not 0 <= value <= most:
        limit = "2**62" if most == LARGEST else most
        raise FogwalkError(f"{name} must be a whole number from 0 to {limit}, not {value!r}.")
    return int(value)
