"""What a save's `manifest.json` holds."""

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from fogwalk.engine.replay.interventions import Intervention
from fogwalk.world import WorldSource

FORMAT = 1


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, ser_json_inf_nan="constants")


class SavedAgent(_Part):
    name: str
    is_bundled: bool
    file_name: str | None  # only ever shown, never opened
    source_digest: str


class SavedHandover(_Part):
    goal: str | None
    importance: dict[str, float]


class SavedState(_Part):
    """Its arrays are the archive's members `<first or present>/<path>.npy`."""

    applied: int = Field(ge=0)  # how many of the interventions are done
    numbers: dict[str, bool | int | float | str]
    extras: dict[str, JsonValue]


class Manifest(_Part):
    format: int
    written_by: str
    world: WorldSource
    agent: SavedAgent
    seed: int = Field(ge=0)
    params: dict[str, JsonValue]
    handover: SavedHandover | None
    hands_over: SavedHandover | None  # so that transferring needs none of the agent's code
    interventions: list[Intervention]
    furthest: int = Field(ge=0)
    open_bin: list[float] = Field(min_length=5, max_length=5)
    first: SavedState
    present: SavedState


def saved_name(path: str) -> str:
    """What the format calls a number or array of the state. Its word for `env` is "walk"."""
    return f"walk.{path.removeprefix('env.')}" if path.startswith("env.") else path
