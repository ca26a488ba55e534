"""Everything needed to build a world again, on any machine."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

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
