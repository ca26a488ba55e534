"""What an experiment file may say."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from fogwalk.config.validation import TomlTable
from fogwalk.engine.run_spec import LONGEST_MEMORY
from fogwalk.experiment.plan.figure_spec import FigureSpec
from fogwalk.experiment.plan.measure_spec import ClaimSpec, Measuring, TaskMeasuring
from fogwalk.experiment.plan.values import Length, Settings, Sweep, Value
from fogwalk.world.core.source import Kind
from fogwalk.world.core.spec import Name

MOST_RUNS = 10_000

Seed = Annotated[int, Field(ge=0, le=2**31)]
Carry = Literal["tables", "handover"]
Control = Literal["learned", "goal-only", "shuffled", "reversed"]


class Duration(TomlTable):
    steps: Length | None = None
    episodes: Length | None = None


class SourceSpec(Duration):
    """The agent that learns in each task's source world, and hands over what it found."""

    agent: str
    params: dict[str, Value] = Field(default={})

    @model_validator(mode="before")
    @classmethod
    def _has_no_sweep(cls, data: Any) -> Any:
        if isinstance(data, dict) and "sweep" in data:
            raise ValueError('Sweep it under [[tasks]], with keys such as "source.params.decay"')
        return data


class TaskSpec(Duration, TaskMeasuring):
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
    set: Settings = Field(default={})
    sweep: Sweep = Field(default={})
    after: str | None = None  # the entry whose runs an agent with `carry` continues from
    in_sequence: bool = False  # each of its stores and goals comes after the one before

    @property
    def has_source(self) -> bool:
        keys = ("source_world", "source_stores", "source_tour")
        return any(getattr(self, key) or key in self.set | self.sweep for key in keys)


class AgentEntry(TomlTable):
    agent: str
    name: Name | None = None
    params: dict[str, Value] = Field(default={})
    sweep: dict[str, Annotated[list[Value], Field(min_length=1)]] = Field(default={})
    memory: int = Field(0, ge=0, le=LONGEST_MEMORY)
    transfer: Control | None = None
    stores_seen: int | None = Field(None, ge=1)  # of the source tour; by default, all of it
    carry: Carry | None = None  # from each task of a sequence to the next
    train: bool = True
    tasks: list[str] = Field(default=[])


class GuessSpec(TomlTable):
    """Other values for something that had to be guessed. Entries of one name change together."""

    name: Name
    values: Annotated[Sweep, Field(min_length=1)]  # the lists are read side by side
    labels: list[Name] = Field(default=[])
    tasks: list[str] = Field(default=[])
    agents: list[str] = Field(default=[])


class ExperimentSpec(Duration, Measuring):
    name: Name | None = None
    description: str = ""
    folder: str = "."  # that paths are relative to
    runs: int = Field(30, ge=1, le=MOST_RUNS)
    first_seed: Seed = 0
    source: SourceSpec | None = None
    tasks: list[TaskSpec] = Field(min_length=1, max_length=1000)
    agents: list[AgentEntry] = Field(min_length=1, max_length=100)
    figures: list[FigureSpec] = Field(default=[], max_length=100)
    claims: list[ClaimSpec] = Field(default=[], max_length=200)
    guesses: list[GuessSpec] = Field(default=[], max_length=100)

    @property
    def agent_names(self) -> list[str]:
        """Of every agent that the file would run."""
        entries = (*self.agents, self.source, *(task.source for task in self.tasks))
        lists = (*(task.sweep for task in self.tasks), *(guess.values for guess in self.guesses))
        others = [name for each in lists for name in each.get("source.agent", ())]
        others += [task.set["source.agent"] for task in self.tasks if "source.agent" in task.set]
        return [*(entry.agent for entry in entries if entry), *map(str, others)]
