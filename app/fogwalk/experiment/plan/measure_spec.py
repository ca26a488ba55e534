"""What an experiment file may say about measuring its runs, and in its [[claims]]."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field
from pydantic_core import PydanticKnownError

from fogwalk.analysis.metrics import CURVE_MEASURES, TOTALS, Policy, tracked
from fogwalk.config.validation import TomlTable
from fogwalk.experiment.plan.statistic import StatisticKeys
from fogwalk.experiment.plan.values import Length, Selection

Scoring = Literal["exact", "trials"]

_TRACKED_FORMS = (
    "cumulative_reward",
    "regret",
    "action_share[ACTION]",
    "action_share[PLACE, ACTION]",
    "agent.NUMBER",
    "agent.TABLE[ENTRY]",
)


def _known_measure(name: str) -> str:
    plain = (*CURVE_MEASURES, *TOTALS)
    if name not in plain and not tracked(name):
        expected = ", ".join(map(repr, (*plain, *_TRACKED_FORMS)))
        raise PydanticKnownError("literal_error", {"expected": expected})
    return name


MeasureName = Annotated[str, AfterValidator(_known_measure)]


class ScoreSpec(TomlTable):
    """How frozen policies are scored at each point along a run."""

    method: Scoring = "exact"
    policies: list[Literal["stochastic", "greedy"]] = Field(["stochastic", "greedy"], min_length=1)
    horizon: Length | None = None
    trials: int = Field(100, ge=1, le=1_000_000)


class Measuring(StatisticKeys):
    """Keys at the top of the file."""

    points: int = Field(20, ge=1, le=1000)
    spacing: Literal["even", "log"] = "even"
    final_share: float = Field(0.25, gt=0, le=1)  # of a run, for final results while learning
    measure: MeasureName = "value"
    record: list[MeasureName] = Field(default=[], max_length=100)
    score: ScoreSpec | None = None


class TaskMeasuring(TomlTable):
    """Keys of a [[tasks]] entry."""

    scored: bool = True  # by the [score] section, if there is one
    horizon: Length | None = None
    trials: int | None = Field(None, ge=1, le=1_000_000)
    measure: MeasureName | None = None


class ClaimSpec(Selection, StatisticKeys):
    text: str
    expect: list[str] = Field(min_length=1)
    measure: MeasureName | None = None
    policy: Policy | None = None
    within: float = Field(0.1, gt=0, lt=1)
    share_of_tasks: float | None = Field(None, gt=0, le=1)
    share_of_runs: float | None = Field(None, gt=0, lt=1)
