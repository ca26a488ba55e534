"""An experiment's runs, made from plain data that can travel to another machine."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from typing import Any, Literal

from fogwalk.engine import Run, RunSpec
from fogwalk.experiment.plan.spec import Control
from fogwalk.learning import AgentBundle
from fogwalk.learning.payload import Payload
from fogwalk.world import World, WorldSource, build_world

Unit = Literal["steps", "episodes"]


@lru_cache(maxsize=256)
def world_of(source: WorldSource) -> World:
    return build_world(source)


def advance(run: Run, unit: Unit, until: int, stop: Callable[[int], bool] | None = None) -> None:
    if unit == "steps":
        run.advance(steps=until - run.steps, progress=stop)
    else:
        run.advance(episodes=until - run.episodes, progress=stop)


@dataclass(frozen=True, eq=False)
class SourceTask:
    """The task that a handover is learned in."""

    world: WorldSource
    agent: AgentBundle
    params: dict[str, Any]
    unit: Unit
    length: int

    def learn(self, seed: int) -> Payload:
        spec = RunSpec(world_of(self.world), self.agent.open(), seed, self.params)
        advance(run := Run.from_spec(spec.as_source()), self.unit, self.length)
        return run.handover()


def digest_of(
    world: WorldSource,
    agent: AgentBundle,
    params: dict[str, Any],
    source: SourceTask | None = None,
    control: Control | None = None,
    memory: int = 0,
) -> str:
    """Changes with anything but the seed that could change a run; not with where the files lie."""
    text = world.model_dump_json(exclude={"file_name"})
    before = None
    if source:
        before = digest_of(source.world, source.agent, source.params), source.unit, source.length
    parts = (text, agent.name, agent.digest, params, before, control, *([memory] if memory else []))
    return sha256(repr(parts).encode()).hexdigest()
