"""The commands that take steps: open, train and trace."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from fogwalk.cli.lesson import lesson_named
from fogwalk.cli.options import Json, RunOptions, with_options
from fogwalk.cli.output import Force, print_json, print_result, tell
from fogwalk.errors import FogwalkError

if TYPE_CHECKING:
    from fogwalk.engine import Run

Steps = Annotated[int | None, Option(min=0, help="How many more steps.")]
Episodes = Annotated[int | None, Option(min=0, help="How many more episodes.")]
_TRACED_BY_DEFAULT = 20
_INTERRUPTED = 130


def arrived(options: RunOptions, run: "Run | None" = None) -> "Run":
    """The run that the options mean, at the step that they ask for."""
    from fogwalk.cli.interrupts import wait_for

    run = run or options.run()
    wait_for(lambda stop: options.arrive(run, stop), lambda _: (f"step {run.steps:,}", None))
    report_notices(run)
    return run


def report_notices(run: "Run") -> None:
    tell(run.notices)
    run.notices.clear()


@with_options
def open_run(options: RunOptions) -> None:
    """Open a world, a save or a lesson in the window."""
    from fogwalk.window import open_window

    if lesson := lesson_named(options):
        open_window(lesson.path)
        return
    run = options.run()  # here, so that a mistake is reported before any window opens
    if options.at and options.at_step is None:
        run.check_condition(options.at)
    open_window(lambda: options.arrive(run), play=not (options.is_save or options.at))


@with_options
def train(
    options: RunOptions,
    steps: Steps = None,
    episodes: Episodes = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the run here.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Train without the window. Ctrl-C saves the run so far."""
    from fogwalk import paths
    from fogwalk.cli import save_run
    from fogwalk.cli.interrupts import Interrupted, wait_for
    from fogwalk.hang_up import on_hang_up
    from fogwalk.overwrite_guard import check_not_input

    if (steps is None) == (episodes is None):
        raise FogwalkError("Say how long to train, with either --steps N or --episodes N.")
    if save and not force:
        check_not_input(save, options.tables_from, options.transfer_from)
    run = options.run()
    if save:
        save_run.check_place(run, save, force)
    first_step = run.steps
    began: list[int] = []  # the steps or episodes at which training proper began

    def count() -> int:
        return run.episodes if steps is None else run.steps

    def work(stop: Callable[[int], bool]) -> None:
        run.prepare()
        report_notices(run)
        if save and run.interpreted_because:
            save_run.check_saveable(run)
        options.arrive(run, stop)
        began.append(count())
        if not stop(run.steps):
            run.advance(steps, episodes, stop)

    def status(_: float) -> tuple[str, float | None]:
        if run.steps == first_step:
            return f"Compiling {run.agent.name}", None
        share = (count() - began[0]) / (steps or episodes or 1) if began else None
        return f"{run.steps:,} steps, {run.episodes:,} episodes", share

    with on_hang_up(lambda: None):  # only training is interrupted, never saving
        try:
            wait_for(work, status)
        except Interrupted as interruption:
            if run.steps > first_step:
                if not interruption.is_at_rest:
                    tell(
                        [f"{run.agent.name} is stuck, probably in a loop, near step {run.steps:,}."]
                    )
                    run = run.rescued()
                name = time.strftime(f"{run.agent.name}-interrupted-%Y%m%d-%H%M%S.fogwalk")
                save = save_run.save_unfinished(run, save or paths.user("saves") / name)
                tell([f"Stopped at step {run.steps:,}, and saved to {save}"])
            raise Exit(_INTERRUPTED) from None
        except FogwalkError as failure:
            if save and run.steps > first_step:
                try:
                    save = save_run.save_unfinished(run, save)
                except FogwalkError as error:
                    raise FogwalkError(f"{failure}\n{error}") from None
                tell([f"Saved the run to {save}, as it was just before the failure."])
            raise
        report_notices(run)
        counts = {"steps": run.steps, "episodes": run.episodes, "goals": run.goals}
        names = {"world": run.world.name, "agent": run.agent.name, "seed": run.seed}
        try:
            if save:
                save_run.save_finished(run, save, force)
        finally:
            print_result(names | counts | {"digest": run.digest()}, as_json)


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
    from fogwalk.cli.interrupts import wait_for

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
