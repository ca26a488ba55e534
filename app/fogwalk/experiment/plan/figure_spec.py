"""What a [[figures]] entry may say."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from fogwalk.analysis.metrics import Policy
from fogwalk.errors import suggest
from fogwalk.experiment.plan.claim_parser import YARDSTICKS
from fogwalk.experiment.plan.measure_spec import MeasureName
from fogwalk.experiment.plan.statistic import StatisticKeys
from fogwalk.experiment.plan.values import Selection, Settings

Kind = Literal["curves", "bars", "sweep", "grid", "paired", "table", "maps", "heat"]

WIDTHS = {"one-column": 3.3, "two-column": 6.9}  # inches; they fit most two-column journals
_SMALLEST, _LARGEST = 1.5, 30


def _file_stem(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,60}", name):
        raise ValueError("It names a file, so keep to 60 letters, digits and hyphens")
    return name


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2


def _is_number(value: Any, least: float, most: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and least <= value <= most


def _limits(given: Any) -> tuple[float | None, float | None]:
    if not (_is_pair(given) and all(e == "auto" or _is_number(e, -1e100, 1e100) for e in given)):
        raise ValueError('Give the two ends of the axis, such as [-100, 0] or [0, "auto"]')
    low, high = (None if end == "auto" else float(end) for end in given)
    if low is not None and high is not None and low >= high:
        raise ValueError("Give the lower end first, and then a higher one")
    return low, high


def _size(given: Any) -> tuple[float, float | None]:
    if isinstance(given, str) and given in WIDTHS:
        return WIDTHS[given], None
    if not (_is_pair(given) and all(_is_number(side, _SMALLEST, _LARGEST) for side in given)):
        raise ValueError(
            'Give "one-column", "two-column", or [width, height] in inches, each from '
            f"{_SMALLEST} to {_LARGEST}"
        )
    return float(given[0]), float(given[1])


def _yardsticks(given: Any) -> tuple[str, ...]:
    if isinstance(given, bool):
        return tuple(YARDSTICKS) * given
    if not isinstance(given, list):
        raise ValueError('Give true, false, or a list such as ["shortest path"]')
    for name in map(str, given):
        if name not in YARDSTICKS:
            raise ValueError(f"There is no '{name}'. {suggest(name, YARDSTICKS).rstrip('.')}")
    return tuple(given)


def _labels(given: dict[str, Any]) -> dict[str, Any]:
    if not all(isinstance(words, str) for words in given.values()):
        raise ValueError('Give the words to show for each name, such as { sarsa = "Sarsa(0)" }')
    return given


Limits = Annotated[Any, AfterValidator(_limits)]


class FigureSpec(Selection, StatisticKeys):
    name: Annotated[str, AfterValidator(_file_stem)]
    kind: Kind = "curves"
    caption: str = ""
    main: bool = False  # the report opens with it

    # What it shows
    agents: list[str] = Field(default=[])
    measures: list[MeasureName] = Field(default=[])
    policies: list[Policy] = Field(default=[])
    pool: Literal["mean", "sum"] | None = None
    x: str | None = None
    y: str | None = None
    facet: list[str] | None = None
    baseline: str | None = None
    percent: bool | None = None
    table: str | None = None
    at_steps: list[Annotated[int, Field(ge=0, le=10**12)]] = Field(default=[], max_length=24)

    # How it looks
    size: Annotated[Any, AfterValidator(_size)] = (None, None)
    columns: int | None = Field(default=None, ge=1, le=12)
    title: str | None = None
    x_label: str | None = None
    y_label: str | None = None
    labels: Annotated[Settings, AfterValidator(_labels)] = Field(default={})
    x_limits: Limits = (None, None)
    y_limits: Limits = (None, None)
    colour_limits: Limits = (None, None)
    log_x: bool = False
    log_y: bool = False
    share_scales: bool | None = None
    smooth: int = Field(default=1, ge=1, le=1000)
    yardsticks: Annotated[Any, AfterValidator(_yardsticks)] = tuple(YARDSTICKS)

    @property
    def shows_results(self) -> bool:
        return self.kind not in ("maps", "heat")
