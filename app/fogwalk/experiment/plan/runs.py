"""An experiment's runs, made from plain data that can travel to another machine."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import Any, Literal

import numpy as np

from fogwalk.engine import Run, RunSpec
from fogwalk.experiment.plan.spec import Control
from fogwalk.learning import AgentBundle
from fogwalk.learning.payload import Payload
from fogwalk.world import World, WorldSource, world_from_source

Unit = Literal["steps", "episodes"]
WORLDS_KEPT = 512


@lru_cache(maxsize=WORLDS_KEPT)
def world_of(source: WorldSource) -> World:
    return world_from_source(source)


def advance(run: Run, unit: Unit, until: int, stop: Callable[[int], bool] | None = None) -> None:
    if unit == "steps":
        run.advance(steps=until - run.steps, progress=stop)
    else:
        run.advance(episodes=until - run.episodes, progress=stop)


@dataclass(frozen=True, eq=False)
class SourceTask:
    """Where a handover is learned: one world, or a tour that passes it from each to the next."""

    worlds: tuple[WorldSource, ...]
    agent: AgentBundle
    params: dict[str, Any]
    unit: Unit
    length: int

    @property
    def world(self) -> WorldSource:
        return self.worlds[0]

    @cached_property
    def digest(self) -> str:
        return "".join(digest_of(world, self.agent, self.params) for world in self.worlds)

    def learn(self, seed: int) -> list[Payload]:
        """The handover after each world. The seed orders them, so no one world is always first."""
        learned: list[Payload] = []
        for index in np.random.default_rng(seed).permutation(len(self.worlds)):
            world, earlier = world_of(self.worlds[index]), learned[-1] if learned else None
            spec = RunSpec(world, self.agent.open(), seed, self.params, earlier)
            advance(run := Run.from_spec(spec.as_source()), self.unit, self.length)
            learned.append(run.handover())
        return learned


def digest_of(
    world: WorldSource,
    agent: AgentBundle,
    params: dict[str, Any],
    source: SourceTask | None = None,
    control: Control | None = None,
    memory: int = 0,
    stores_seen: int | None = None,
) -> str:
    """Changes with anything but the seed that could change a run; not with where the files lie."""
    text = world.model_dump_json(exclude={"file_name"})
    before = None
    if source:
        before = source.digest, source.unit, source.length
    rare = (memory, stores_seen) if stores_seen else (memory,) * bool(memory)
    parts = (text, agent.name, agent.digest, params, before, control, *rare)
    return sha256(repr(parts).encode()).hexdigest()
