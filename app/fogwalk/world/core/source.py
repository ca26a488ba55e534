"""Everything needed to build a world again, on any machine."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer

Format = Literal["toml", "text", "pomdp", "map"]
Place = str | tuple[int, int]


class WorldSource(BaseModel):
    """A world file's text, and the options that it was opened with."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    text: str
    format: Format = "toml"
    file_name: str = "world.toml"
    goal: Place | None = None
    start: Place | None = None
    step_limit: int | None = None
    ends: tuple[str, ...] = ()
    observe_start: bool = False

    @model_serializer(mode="wrap")
    def _written(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Format 1 has no `observe_start`, so it is written only where it is used."""
        return {k: v for k, v in write(self).items() if k != "observe_start" or v}
