"""The commands that take steps: open, train and trace."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from fogwalk.cli.options import Json, RunOptions, with_options
from fogwalk.cli.output import print_json, print_result, tell
from fogwalk.errors import FogwalkError

if TYPE_CHECKING:
    from fogwalk.engine import Run

Steps = Annotated[int | None, Option(min=0, help="How many more steps.")]
Episodes = Annotated[int | None, Option(min=0, help="How many more episodes.")]
_TRACED_BY_DEFAULT = 20
_TRIED_BEFORE_SAVING = 300
_INTERRUPTED = 130


def arrived(options: RunOptions) -> "Run":
    """The run that the options mean, at the step that they ask for."""
    from fogwalk.cli.waiting import wait_for

    run = options.run()
    wait_for(lambda stop: options.arrive(run, stop), lambda: (f"step {run.steps:,}", None))
    report_notices(run)
    return run


def report_notices(run: "Run") -> None:
    tell(run.notices)
    run.notices.clear()


@with_options
def open_run(options: RunOptions) -> None:
    """Open a world or a save in the window."""
    from fogwalk.window import open_window

    run = options.run()  # here, so that a mistake is reported before any window opens
    if options.at and options.at_step is None:
        run.check_condition(options.at)
    open_window(lambda: options.arrive(run))


@with_options
def train(
    options: RunOptions,
    steps: Steps = None,
    episodes: Episodes = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the run here.")] = None,
    as_json: Json = False,
) -> None:
    """Train without the window. Ctrl-C saves the run so far."""
    from fogwalk import folders
    from fogwalk.cli.waiting import Interrupted, wait_for
    from fogwalk.engine import AgentFault
    from fogwalk.writing import check_writable

    if (steps is None) == (episodes is None):
        raise FogwalkError("Say how long to train, with either --steps N or --episodes N.")
    if save:
        check_may_replace(save)
        check_writable(save)
    run = options.run()
    first_step = run.steps
    began: list[int] = []  # the steps or episodes at which training proper began

    def count() -> int:
        return run.episodes if steps is None else run.steps

    def work(stop: Callable[[int], bool]) -> None:
        run.prepare()
        report_notices(run)
        if save and run.interpreted_because:
            _check_saveable(run)
        options.arrive(run, stop)
        began.append(count())
        if not stop(run.steps):
            run.advance(steps, episodes, stop)

    def status() -> tuple[str, float | None]:
        if run.steps == first_step:
            return f"Compiling {run.agent.name}", None
        share = (count() - began[0]) / (steps or episodes or 1) if began else None
        return f"{run.steps:,} steps, {run.episodes:,} episodes", share

    try:
        wait_for(work, status)
    except Interrupted as interruption:
        if run.steps > first_step:
            if not interruption.is_at_rest:
                tell([f"{run.agent.name} is stuck, probably in a loop, near step {run.steps:,}."])
                run = run.rescued()
            name = time.strftime(f"{run.agent.name}-interrupted-%Y%m%d-%H%M%S.fogwalk")
            _keep(run, save := save or folders.user("saves") / name)
            tell([f"Stopped at step {run.steps:,}, and saved to {save}"])
        raise Exit(_INTERRUPTED) from None
    except AgentFault:
        if save and run.steps > first_step:
            _keep(run, save)
            tell([f"Saved the run to {save}, as it was just before the failure."])
        raise
    if save:
        _keep(run, save)
    report_notices(run)
    counts = {"steps": run.steps, "episodes": run.episodes, "goals": run.goals}
    names = {"world": run.world.name, "agent": run.agent.name, "seed": run.seed}
    print_result(names | counts | {"digest": run.digest()}, as_json)


def _check_saveable(run: "Run") -> None:
    """An attribute that cannot be saved is better found before the training than after."""
    from fogwalk.engine import AgentFault
    from fogwalk.engine.rehearsing import rehearsal

    twin = run.copy()
    with rehearsal(), suppress(AgentFault):
        twin.advance(steps=_TRIED_BEFORE_SAVING)
    twin.to_bytes()


def _keep(run: "Run", path: Path) -> None:
    """Save the run, or failing that its tables."""
    from fogwalk.engine.export import export_tables
    from fogwalk.engine.saves import CannotSave

    try:
        run.save(path)
    except CannotSave as refusal:
        export_tables(run, tables := path.with_name(f"{path.name}.npz"))
        raise FogwalkError(f"{refusal} Its tables and curve are in {tables}") from None


def check_may_replace(save: Path) -> None:
    from zipfile import is_zipfile

    is_other_file = save.is_file() and save.stat().st_size and not is_zipfile(save)
    if is_other_file and save.suffix != ".fogwalk":
        raise FogwalkError(f"{save} exists and is not a save. Choose a name ending in .fogwalk.")


@with_options
def trace(
    options: RunOptions,
    steps: Steps = None,
    episodes: Episodes = None,
    until: Annotated[
        list[str] | None, Option(metavar="CONDITION", help="Stop at a breakpoint. Repeatable.")
    ] = None,
    full: Annotated[bool, Option("--full", help="Several lines a step.")] = False,
    interpreted: Annotated[
        bool, Option("--interpreted", help="From --at on, so that breakpoint() works.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """Explain each step, one line for each."""
    from fogwalk.cli.waiting import wait_for

    run = arrived(options)
    for condition in until or ():
        run.check_condition(condition)
    if options.at and options.at_step is None:
        run.seek(run.steps - 1)  # so that the step that met the condition comes first
    if interpreted:
        run = run.copy(interpreted=True)
    if steps is None and episodes is None and not until:
        steps = _TRACED_BY_DEFAULT
    last_step = float("inf") if steps is None else run.steps + steps
    last_episode = float("inf") if episodes is None else run.episodes + episodes

    def work(stop: Callable[[int], bool]) -> None:
        run.prepare()
        report_notices(run)
        met = None
        while run.steps < last_step and run.episodes < last_episode and not (met or stop(0)):
            if until:
                met = run.until(*until, limit=1)
            else:
                run.advance(steps=1)
            explanation = run.explain()
            assert explanation
            if as_json:
                print_json(explanation.as_json())
            else:
                print(
                    explanation if full else " | ".join([explanation.headline(), *explanation.rule])
                )

    if interpreted:
        work(lambda _: False)  # the debugger needs the main thread
    else:
        wait_for(work)
