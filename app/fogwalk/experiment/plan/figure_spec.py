"""What a [[figures]] entry may say."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from fogwalk.analysis.metrics import Measure, Policy
from fogwalk.experiment.plan.values import Selection


def _file_stem(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,60}", name):
        raise ValueError("It names a file, so keep to 60 letters, digits and hyphens")
    return name


class FigureSpec(Selection):
    name: Annotated[str, AfterValidator(_file_stem)]
    kind: Literal["curves", "bars", "sweep", "table", "maps", "heat"] = "curves"
    caption: str = ""
    agents: list[str] = Field(default=[])
    measures: list[Measure] = Field(default=[])
    policies: list[Policy] = Field(default=[])
    pool: Literal["mean", "sum"] | None = None
    log_x: bool = False
    log_y: bool = False
    table: str | None = None
    at_steps: list[Annotated[int, Field(ge=0, le=10**12)]] = Field(default=[], max_length=24)
