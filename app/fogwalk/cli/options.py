"""The options that say which world or run is meant, shared by every command."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from fogwalk.errors import FogwalkError

if TYPE_CHECKING:
    from fogwalk.engine import Run
    from fogwalk.world import World

Json = Annotated[bool, Option("--json", help="Print JSON.")]
AgentName = Annotated[
    str | None, Option("--agent", metavar="AGENT", help="A name, or the path of a Python file.")
]
Memory = Annotated[
    int | None, Option(metavar="N", help="The agent also sees its last N observations and actions.")
]


@dataclass(frozen=True)
class WorldOptions:
    source: Annotated[str, Argument(metavar="WORLD", help="A name from `list`, or a file.")]
    goal: Annotated[str | None, Option(help="A symbol, a cell such as 12,7, or a state.")] = None
    start: Annotated[str | None, Option(help="A cell or a state.")] = None
    ends: Annotated[
        list[str] | None, Option(help="A cell or state that ends an episode. Repeatable.")
    ] = None
    step_limit: Annotated[int | None, Option(help="Steps after which an episode is cut.")] = None
    observe_start: Annotated[
        bool, Option("--observe-start", help="Draw a .pomdp's first observation from O.")
    ] = False
    legend: Annotated[
        list[str] | None,
        Option(
            metavar="CHAR=KIND",
            help="What a map's character is: wall, floor, start, goal or ends. Repeatable.",
        ),
    ] = None

    @property
    def is_save(self) -> bool:
        """By its ending, or else by its being a zip, which no world file is."""
        from zipfile import is_zipfile

        from fogwalk.paths import save_or_example
        from fogwalk.world import list_worlds

        found = self.source if self.source in list_worlds() else save_or_example(Path(self.source))
        return self.source.lower().endswith(".fogwalk") or is_zipfile(found)

    def world(self) -> "World":
        from fogwalk.lesson.find import find_lesson
        from fogwalk.world import load_world
        from fogwalk.world.formats.alphabet import parse_legend

        if self.is_save or find_lesson(self.source):
            kind = "save" if self.is_save else "lesson"
            raise FogwalkError(f"{self.source} is a {kind}, and this command needs a world.")
        return load_world(
            self.source,
            goal=self.goal,
            start=self.start,
            step_limit=self.step_limit,
            ends=self.ends or (),
            observe_start=self.observe_start,
            legend=parse_legend(self.legend or ()),
        )


@dataclass(frozen=True)
class RunOptions(WorldOptions):
    source: Annotated[
        str, Argument(metavar="WORLD|SAVE", help="A name from `list`, a world file or a save.")
    ]
    agent: AgentName = None
    memory: Memory = None
    seed: Annotated[int | None, Option(help="0 unless given.")] = None
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A parameter. Repeatable.")
    ] = None
    transfer_from: Annotated[
        Path | None, Option(metavar="SAVE", help="Start with what this run hands over.")
    ] = None
    tables_from: Annotated[
        Path | None, Option(metavar="SAVE", help="Start with this run's tables and parameters.")
    ] = None
    at: Annotated[
        str | None,
        Option(metavar="STEP|CONDITION", help="First go to a step, or run to a breakpoint."),
    ] = None

    @property
    def names_a_run(self) -> bool:
        """Whether more than a bare world is meant."""
        given = self.agent, self.settings, self.transfer_from, self.tables_from, self.at
        return self.is_save or any(given) or self.seed is not None or self.memory is not None

    def run(self) -> "Run":
        """The run, before it has gone to `at`."""
        return self._resumed() if self.is_save else self._started()

    def arrive(self, run: "Run", progress: Callable[[int], bool] | None = None) -> "Run":
        if self.at_step is not None:
            run.seek(self.at_step, progress)
        elif self.at and not run.until(self.at, progress=progress):
            raise FogwalkError(f"'{self.at}' had not happened by step {run.steps:,}.")
        if self.is_save and self.settings:
            run.set_params(**self._params())
        return run

    @property
    def at_step(self) -> int | None:
        digits = (self.at or "").replace(",", "").replace("_", "")
        return int(digits) if digits.isdecimal() and len(digits) < 30 else None

    def _started(self) -> "Run":
        from fogwalk.engine import Run
        from fogwalk.learning import suggested_agent

        world, params = self.world(), self._params()
        tables: Run | Path | None = self.tables_from
        agent: Any = self.agent or suggested_agent(world, transferring=bool(self.transfer_from))
        if self.tables_from and not self.agent:
            tables = Run.load(self.tables_from)
            agent = tables.agent
        return Run(world, agent, self.seed or 0, params, self.transfer_from, tables, self.memory)

    def _resumed(self) -> "Run":
        of_world = [field.name for field in fields(WorldOptions)[1:]]
        for name in (*of_world, "seed", "transfer_from", "tables_from"):
            if (given := getattr(self, name)) not in (None, []) and given is not False:
                raise FogwalkError(
                    f"A save resumes as it was, so --{name.replace('_', '-')} cannot apply. For a "
                    f"new run with its tables, name a world and add --tables-from {self.source}"
                )
        return resumed(self.source, self.agent, self.memory)

    def _params(self) -> dict[str, Any]:
        params = {}
        for setting in self.settings or ():
            key, equals, value = setting.partition("=")
            if not equals:
                raise FogwalkError(f"--set {setting}: write KEY=VALUE, such as --set alpha=0.1")
            params[key.strip()] = value.strip()
        return params


def resumed(save: str | Path, agent: str | None, memory: int | None) -> "Run":
    """`agent` and `memory`, if given, must be those of the save."""
    from fogwalk.engine import Run

    run = Run.load(save, agent)
    if memory not in (None, run.memory):
        raise FogwalkError(
            f"{save} has a memory of {run.memory}, and a save resumes as it was. Leave out "
            "--memory, or name a world to start a new run."
        )
    return run


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Spread the command's first parameter, a class of options, into one parameter each."""
    first, *own = inspect.signature(command).parameters.values()
    group = first.annotation
    shared = list(inspect.signature(group).parameters.values())

    @wraps(command)
    def spread(**given: Any) -> None:
        command(group(**{field.name: given.pop(field.name) for field in fields(group)}), **given)

    every = [each.replace(kind=each.KEYWORD_ONLY) for each in (shared[0], *own, *shared[1:])]
    vars(spread)["__signature__"] = inspect.Signature(every)
    spread.__annotations__ = {each.name: each.annotation for each in every}
    return spread
