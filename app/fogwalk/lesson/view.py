"""How runs are shown. A lesson's scene and a save both hold one of these."""

from typing import Annotated

from pydantic import Field

from fogwalk.config.validation import TomlTable

_Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]


class MapSettings(TomlTable):
    trail: bool = True
    fog: bool = True
    follow: bool = False
    zoom: float | None = Field(None, ge=0.01, le=1e6)  # 1 fits the whole map, in any window
    centre: Annotated[list[_Coordinate], Field(min_length=2, max_length=2)] | None = None
