"""How runs are shown. A lesson's scene and a save both hold one of these."""

import math
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from fogwalk.analysis.curve_settings import CurveSettings
from fogwalk.config.validation import TomlTable
from fogwalk.world.core.spec import Name

FULL = "full"
MOST_LISTED = 1000
_FASTEST = 1_000_000


def _speed(value: Any) -> Any:
    if value != FULL and not (type(value) in (int, float) and 1 <= value <= _FASTEST):
        raise ValueError(f'Write the steps a second, from 1 to {_FASTEST:_}, or "{FULL}"')
    return value


Speed = Annotated[Any, AfterValidator(_speed)]
Step = Annotated[int, Field(ge=0, le=10**15)]
Tab = Literal["Why", "Inspect", "Tables", "Log", "Breaks", "Changes", "Mind"]
Panel = Literal["setup", "debugger"]
_Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]


def steps_a_second(speed: Speed) -> float:
    return math.inf if speed == FULL else float(speed)


class MapSettings(TomlTable):
    trail: bool = True
    fog: bool = True
    follow: bool = False
    zoom: float | None = Field(default=None, ge=0.01, le=1e6)  # 1 fits the whole map, in any window
    centre: Annotated[list[_Coordinate], Field(min_length=2, max_length=2)] | None = None


class View(MapSettings):
    overlays: list[str] | None = Field(
        default=None, max_length=20
    )  # None gives the run's usual ones
    selected: str | None = None  # a cell or a state
    focus: int = Field(default=0, ge=0, le=1)
    speed: Speed = 5
    panels: list[Panel] | None = Field(default=None, max_length=2)  # None leaves them as they are
    tab: Tab = "Why"
    curve: CurveSettings = CurveSettings()
    breakpoints: list[str] = Field(default=[], max_length=MOST_LISTED)
    breakpoints_off: list[str] = Field(default=[], max_length=MOST_LISTED)
    bookmarks: dict[Name, Step] = Field(default={}, max_length=MOST_LISTED)
