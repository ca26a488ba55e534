"""How the window shows a learning curve. Lessons and saves hold this too."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from fogwalk.config.validation import TomlTable

LiveMeasure = Literal["mean_steps", "total_reward", "value", "goal_rate"]


def _rising(ends: list[float]) -> list[float]:
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise ValueError("Write two numbers, the lower one first, such as [0, 500]")
    return ends


Span = Annotated[list[float], AfterValidator(_rising)]


class CurveSettings(TomlTable):
    """Whatever is None is chosen to suit the world, the data and the room."""

    shown: bool | None = Field(default=None, description="Whether the curve is on show")
    measure: LiveMeasure | None = Field(default=None, description="What it measures")
    log_x: bool | None = Field(
        default=None, description="Whether the axis of episodes is logarithmic"
    )
    log_y: bool | None = Field(default=None, description="Whether the vertical axis is logarithmic")
    yardsticks: bool = Field(default=True, description="Whether the dashed lines are drawn")
    x: Span | None = Field(default=None, description="The first and last episode in view")
    y: Span | None = Field(default=None, description="The lowest and highest value in view")
