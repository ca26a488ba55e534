"""What a save's `manifest.json` holds."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue
from pydantic_core import to_jsonable_python

from fogwalk.engine.replay.interventions import Intervention
from fogwalk.engine.run_spec import RunSpec
from fogwalk.learning import AgentSpec
from fogwalk.learning.handover import payload_from_json
from fogwalk.world import World, WorldSource, world_from_source

FORMAT = 2  # which added `memory` and changes of world. Other runs are still written in format 1


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, ser_json_inf_nan="constants")


class SavedAgent(_Part):
    name: str
    is_bundled: bool
    file_name: str | None  # only ever shown, never opened
    source_digest: str


class SavedState(_Part):
    """Its arrays are the archive's members `<first or present>/<path>.npy`."""

    applied: int = Field(ge=0)  # how many of the interventions are done
    numbers: dict[str, bool | int | float | str]
    extras: dict[str, Any]  # checked as they are decoded


class SavedSpec(_Part):
    """A `RunSpec` as plain data, which names its agent but holds no code."""

    world: WorldSource
    agent: SavedAgent
    seed: int = Field(ge=0)
    params: dict[str, JsonValue]
    handover: dict[str, JsonValue] | None
    memory: int = 0

    @classmethod
    def of(cls, spec: RunSpec) -> Self:
        agent = spec.agent
        return cls(
            world=spec.world.source,
            agent=SavedAgent(
                name=agent.name,
                is_bundled=agent.is_bundled,
                file_name=agent.path.name if agent.path else None,
                source_digest=agent.source_digest,
            ),
            seed=spec.seed,
            params=to_jsonable_python(spec.params),
            handover=spec.handover.as_json() if spec.handover else None,
            memory=spec.memory,
        )

    def spec_with(self, agent: AgentSpec) -> RunSpec:
        world = world_from_source(self.world, saved=True)
        handover = None if self.handover is None else payload_from_json(self.handover)
        params = agent.own_params(self.params)
        return RunSpec(world, agent, self.seed, params, handover, self.memory)


class Manifest(SavedSpec):
    format: int
    written_by: str
    hands_over: dict[str, JsonValue] | None  # so that transferring needs none of the agent's code
    interventions: list[Intervention]
    furthest: int = Field(ge=0)
    open_bin: list[float] = Field(min_length=5, max_length=5)
    first: SavedState
    present: SavedState


def fits_format_1(world: World) -> bool:
    options = world.source.model_dump().keys() - {"text", "format", "file_name", "observe_start"}
    is_old = world.source.format in ("toml", "text", "pomdp", "map") and not world.changes
    return is_old and options == {"goal", "start", "step_limit", "ends"}


def saved_name(path: str) -> str:
    """What the format calls a number or array of the state. Its word for `env` is "walk"."""
    return f"walk.{path.removeprefix('env.')}" if path.startswith("env.") else path
