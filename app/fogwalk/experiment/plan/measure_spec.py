"""What an experiment file may say about measuring its runs, and in its [[claims]]."""

from typing import Literal

from pydantic import Field

from fogwalk.analysis.metrics import Measure, Policy
from fogwalk.config.validation import TomlTable
from fogwalk.experiment.plan.values import Length, Selection

Scoring = Literal["exact", "trials"]


class ScoreSpec(TomlTable):
    """How frozen policies are scored at each point along a run."""

    method: Scoring = "exact"
    policies: list[Literal["stochastic", "greedy"]] = Field(["stochastic", "greedy"], min_length=1)
    horizon: Length | None = None
    trials: int = Field(100, ge=1, le=1_000_000)


class Measuring(TomlTable):
    """Keys at the top of the file."""

    points: int = Field(20, ge=1, le=1000)
    spacing: Literal["even", "log"] = "even"
    final_share: float = Field(0.25, gt=0, le=1)  # of a run, for final results while learning
    measure: Measure = "value"
    score: ScoreSpec | None = None


class TaskMeasuring(TomlTable):
    """Keys of a [[tasks]] entry."""

    scored: bool = True  # by the [score] section, if there is one
    horizon: Length | None = None
    trials: int | None = Field(None, ge=1, le=1_000_000)
    measure: Measure | None = None


class ClaimSpec(Selection):
    text: str
    expect: list[str] = Field(min_length=1)
    measure: Measure | None = None
    policy: Policy | None = None
    within: float = Field(0.1, gt=0, lt=1)
    share_of_tasks: float | None = Field(None, gt=0, le=1)
    share_of_runs: float | None = Field(None, gt=0, lt=1)
