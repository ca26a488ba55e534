"""What an experiment file may say."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from fogwalk.analysis.metrics import Measure, Policy
from fogwalk.config.validation import TomlTable
from fogwalk.engine.run_spec import LONGEST_MEMORY
from fogwalk.world.core.source import Kind
from fogwalk.world.core.spec import Name

MOST_RUNS = 10_000

Length = Annotated[int, Field(ge=1, le=10**12)]
Seed = Annotated[int, Field(ge=0, le=2**31)]
Control = Literal["learned", "goal-only", "shuffled", "reversed"]
Scoring = Literal["exact", "trials"]


def _file_stem(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,60}", name):
        raise ValueError("It names a file, so keep to 60 letters, digits and hyphens")
    return name


def _single_value(value: Any) -> Any:
    if not isinstance(value, bool | int | float | str):
        raise ValueError("Give one number, text, true or false. To try several, use `sweep`")
    return value


Value = Annotated[Any, AfterValidator(_single_value)]


class Duration(TomlTable):
    steps: Length | None = None
    episodes: Length | None = None


class SourceSpec(Duration):
    """The agent that learns in each task's source world, and hands over what it found."""

    agent: str
    params: dict[str, Value] = Field(default={})


class TaskSpec(Duration):
    """A world to learn in. With several goals or stores, it stands for one task for each."""

    name: Name | None = None
    world: str | None = None
    map: str | None = None
    stores: Annotated[list[Seed], Field(max_length=1000)] = Field(default=[])
    store_size: Annotated[list[int], Field(min_length=2, max_length=2)] | None = None
    source: SourceSpec | None = None  # in place of [source]
    source_tour: Annotated[list[Seed], Field(max_length=1000)] = Field(default=[])
    source_world: str | None = None
    source_stores: Annotated[list[Seed], Field(max_length=1000)] = Field(default=[])
    goals: list[str] | Literal["all"] = Field(default=[])
    start: str | None = None
    ends: list[str] = Field(default=[])
    step_limit: Length | None = None
    observe_start: bool = False
    legend: dict[str, Kind] = Field(default={})
    scored: bool = True  # by the [score] section, if there is one
    horizon: Length | None = None
    trials: int | None = Field(None, ge=1, le=1_000_000)
    measure: Measure | None = None


class AgentEntry(TomlTable):
    agent: str
    name: Name | None = None
    params: dict[str, Value] = Field(default={})
    sweep: dict[str, Annotated[list[Value], Field(min_length=1)]] = Field(default={})
    memory: int = Field(0, ge=0, le=LONGEST_MEMORY)
    transfer: Control | None = None
    stores_seen: int | None = Field(None, ge=1)  # of the source tour; by default, all of it
    tasks: list[str] = Field(default=[])


class ScoreSpec(TomlTable):
    """How frozen policies are scored at each point along a run."""

    method: Scoring = "exact"
    policies: list[Literal["stochastic", "greedy"]] = Field(["stochastic", "greedy"], min_length=1)
    horizon: Length | None = None
    trials: int = Field(100, ge=1, le=1_000_000)


class Selection(TomlTable):
    """Narrows a figure or claim to some of the tasks. Empty means all."""

    tasks: list[str] = Field(default=[])
    goals: list[str] = Field(default=[])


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


class ClaimSpec(Selection):
    text: str
    expect: list[str] = Field(min_length=1)
    measure: Measure | None = None
    policy: Policy | None = None
    within: float = Field(0.1, gt=0, lt=1)
    share_of_tasks: float | None = Field(None, gt=0, le=1)
    share_of_runs: float | None = Field(None, gt=0, lt=1)


class ExperimentSpec(Duration):
    name: Name | None = None
    description: str = ""
    runs: int = Field(30, ge=1, le=MOST_RUNS)
    first_seed: Seed = 0
    points: int = Field(20, ge=1, le=1000)
    spacing: Literal["even", "log"] = "even"
    final_share: float = Field(0.25, gt=0, le=1)  # of a run, for final results while learning
    measure: Measure = "value"
    score: ScoreSpec | None = None
    source: SourceSpec | None = None
    tasks: list[TaskSpec] = Field(min_length=1, max_length=1000)
    agents: list[AgentEntry] = Field(min_length=1, max_length=100)
    figures: list[FigureSpec] = Field(default=[], max_length=100)
    claims: list[ClaimSpec] = Field(default=[], max_length=200)

    @property
    def agent_names(self) -> list[str]:
        """Of every agent that the file would run."""
        entries = (*self.agents, self.source, *(task.source for task in self.tasks))
        return [entry.agent for entry in entries if entry]
