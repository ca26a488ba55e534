"""Everything needed to build a world again, on any machine."""

from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer

from fogwalk.world.core import limits

Format = Literal["toml", "text", "csv", "pomdp", "map", "tables"]
Kind = Literal["wall", "floor", "start", "goal", "ends"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Legend = tuple[tuple[str, Kind], ...]  # what the marks of a map stand for
Place = str | tuple[int, int]
SETTINGS = ("discount", "slip", "step_reward")
_FORMAT_1 = ("text", "format", "file_name", "goal", "start", "step_limit", "ends")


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
    legend: Legend = ()
    discount: float | None = Field(default=None, ge=0, le=1)
    slip: float | None = Field(default=None, ge=0, le=1)
    step_reward: float | None = Field(default=None, ge=-limits.REWARD, le=limits.REWARD)

    @property
    def settings(self) -> dict[str, float]:
        """Those that replace the file's own, as the window's sliders do."""
        return {name: value for name in SETTINGS if (value := getattr(self, name)) is not None}

    @model_serializer(mode="wrap")
    def _written(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """An option that format 1 lacks is written only where it is used."""
        fields = type(self).model_fields
        return {k: v for k, v in write(self).items() if k in _FORMAT_1 or v != fields[k].default}
