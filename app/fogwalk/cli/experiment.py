"""The `experiment` command."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from fogwalk.cli.options import Json
from fogwalk.cli.output import Force, print_json, print_rows, tell
from fogwalk.errors import FogwalkError

if TYPE_CHECKING:
    from fogwalk.experiment.plan.model import Plan
    from fogwalk.experiment.runner import Report


def experiment(
    source: Annotated[str, Argument(metavar="NAME|FILE", help="A name from `list`, or a file.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where results go. Finished runs there are reused.")
    ] = None,
    runs: Annotated[int | None, Option(help="Runs of each agent on each task.")] = None,
    jobs: Annotated[int | None, Option(help="Worker processes. By default, one a core.")] = None,
    scoring: Annotated[
        str | None, Option(metavar="exact|trials", help="How frozen policies are scored.")
    ] = None,
    guesses: Annotated[
        bool, Option("--guesses", help="Judge the claims again with other values for the guesses.")
    ] = False,
    redraw: Annotated[
        bool, Option("--redraw", help="Run nothing: draw the runs in --out again.")
    ] = False,
    run_id: Annotated[
        str | None, Option("--open", metavar="RUN", help="Open one run, by its id in the report.")
    ] = None,
    at: Annotated[
        int | None, Option(metavar="STEP", min=0, help="With --open: this step, not the last.")
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="With --open: write a save, with no window.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Run an experiment, and write its tables, figures and report."""
    if run_id is None and (at is not None or save):
        raise FogwalkError("--at and --save are about one run. Name it with --open RUN.")
    if (out is None) == (run_id is None):
        raise FogwalkError("Give either --out DIR, to run the experiment, or --open RUN.")
    if out is not None:
        from fogwalk.experiment.runner import plan_for

        plan = plan_for(source, out, runs, scoring, guesses=guesses, redraw=redraw)
        _print(_run(plan, out, jobs, force, redraw), as_json, redraw)
    elif guesses or redraw:
        raise FogwalkError("--guesses and --redraw are about a whole experiment. Give --out DIR.")
    elif run_id is not None:
        from fogwalk.experiment.plan.expand import plan_experiment

        _open(plan_experiment(source, runs=runs, scoring=scoring), run_id, at, save, force)


def _open(plan: "Plan", run_id: str, at: int | None, save: Path | None, force: bool) -> None:
    from fogwalk.cli import save_run
    from fogwalk.cli.interrupts import wait_for

    arm, seed = plan.find_run(run_id)
    replay = partial(arm.replay, seed, at)
    if save:
        save_run.check_place(wait_for(lambda _: arm.start(seed)), save, force)
        run = wait_for(lambda _: replay())
        tell(run.notices)
        save_run.save_finished(run, save, force)
        tell([f"Saved {arm.variant.name} on {arm.task.label}, step {run.steps:,}, in {save}."])
    else:
        from fogwalk.window import open_window

        open_window(replay)


def _run(plan: "Plan", out: Path, jobs: int | None, force: bool, redraw: bool) -> "Report":
    from fogwalk.cli.interrupts import Interrupted, wait_for
    from fogwalk.experiment.execute.pool import Workers
    from fogwalk.experiment.runner import carry_out, draw_again
    from fogwalk.experiment.stats.results import Results

    results = Results(plan)
    status: tuple[str, float | None] = ("Starting", None)

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal status
        status = f"{stage} {done:,} of {total:,}", done / total if stage == "Runs" else None

    def work(stop: Callable[[float], bool]) -> "Report":
        make = draw_again if redraw else carry_out
        return make(results, out, Workers(jobs, lambda: stop(0)), progress, force)

    try:
        return wait_for(work, lambda _: status)
    except Interrupted:
        kept = f"{results.measured.sum():,} of {plan.run_count:,} runs"
        tell([f"Stopped, with {kept} kept in {out}. The same command resumes."])
        raise Exit(130) from None


def _print(report: "Report", as_json: bool, redraw: bool) -> None:
    results, plan = report.results, report.results.plan
    summary: dict[str, Any] = {
        "runs": plan.run_count,
        "resumed": report.resumed,
        "failed": len(results.failures),
        "report": str(report.page),
    }
    tell(report.notices)
    if as_json:
        print_json(summary | {"claims": [asdict(claim) for claim in report.claims]})
    else:
        notes = (f" [{claim.firmness}]" * bool(claim.firmness) for claim in report.claims)
        print_rows([(claim.verdict, claim.text + next(notes)) for claim in report.claims])
        if plan.guesses and not all(claim.firmness for claim in report.claims):
            guesses = ", ".join(plan.guesses)
            print(f"These verdicts rest on guesses: {guesses}. --guesses tests which are firm.")
        resumed = f", {report.resumed:,} of them from before" if report.resumed else ""
        resumed = ", drawn again" if redraw else resumed
        print(f"{plan.run_count:,} runs{resumed}. The report is {report.page}")
    if failures := report.failures:
        raise FogwalkError(
            f"{len(failures):,} runs failed, and are left out; runs.csv lists them. "
            f"The first:\n{failures[0]}"
        )
