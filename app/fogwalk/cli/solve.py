"""The command that bounds the best return."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from fogwalk.cli.info import notes_on_changes
from fogwalk.cli.options import Json, WorldOptions, with_options
from fogwalk.cli.output import Force, print_json, print_rows, tell
from fogwalk.errors import FogwalkError
from fogwalk.formatting import figure, told_apart

if TYPE_CHECKING:
    from collections.abc import Callable

    from fogwalk.analysis.solver import Bounds
    from fogwalk.world import World


@with_options
def solve(
    options: WorldOptions,
    seconds: Annotated[float, Option(min=0, help="How long to search.")] = 10,
    gap: Annotated[float, Option(min=0, help="Stop when the bounds are this close.")] = 1e-3,
    horizon: Annotated[
        int | None, Option(min=1, help="Cut episodes after this many steps.")
    ] = None,
    discount: Annotated[float | None, Option(min=0, max=1, help="In place of the world's.")] = None,
    work: Annotated[
        int | None, Option(min=0, help="In place of --seconds, to get the same result every time.")
    ] = None,
    megabytes: Annotated[float, Option(min=1, help="The memory that the search may use.")] = 1000,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the policy as an .alpha file.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Bound the best return that an agent with memory can get. Ctrl-C gives the bounds so far."""
    from fogwalk.analysis.solver import Solver
    from fogwalk.cli.interrupts import Interrupted, wait_for

    world = options.world()
    solver = Solver(world, horizon=horizon, discount=discount, megabytes=megabytes)
    if out:
        solver.check_has_policy()
        _check_destination(out, world, force)
    tell([*world.notes, *notes_on_changes(world, 0)])
    latest: list[Bounds] = []

    def search(stop: "Callable[[float], bool]") -> None:
        def progress(bounds: "Bounds") -> bool:
            latest[:] = [bounds]
            return stop(bounds.work / work if work else bounds.seconds / (seconds or 1))

        solver.advance(seconds, gap, work=work, progress=progress)
        solver.keep()

    def status(share: float) -> tuple[str, float | None]:
        if not latest:
            return "Preparing the solver", None
        return "From {} to {}".format(*told_apart(latest[0].lower, latest[0].upper)), share

    is_interrupted = False
    try:
        wait_for(search, status)
    except Interrupted:
        if not latest:
            raise
        is_interrupted = True
        tell(["Stopped. These are the bounds so far."])
    _report(bounds := latest[0], as_json)
    if out:
        bounds.policy.save(out, force)
        tell([f"Wrote {len(bounds.policy.actions):,} alpha vectors to {out}."])
    if is_interrupted:
        raise Exit(130)


def _check_destination(out: Path, world: "World", force: bool) -> None:
    """Before the search, so that no time is spent on a file that cannot be written."""
    from fogwalk.analysis.solver.kept import digest_of
    from fogwalk.files import check_writable
    from fogwalk.overwrite_guard import Kept, check_not_input, objection

    if out.suffix.lower() != ".alpha":
        raise FogwalkError(f"Cannot write a policy to '{out.name}'. End the name in .alpha.")
    check_writable(out)
    if not force:
        check_not_input(out, world.path)
        if why := objection(out, digest_of(world.model)):
            raise Kept(out, why)


def _report(bounds: "Bounds", as_json: bool) -> None:
    tell(bounds.notes)
    if as_json:
        print_json(bounds.as_json())
        return
    lower, upper = told_apart(bounds.lower, bounds.upper, 6)
    cut = f"cut after {bounds.horizon:,} steps" if bounds.horizon else "never cut"
    rows = {"lower": lower, "upper": upper, "gap": figure(bounds.gap, 2)}
    print_rows([*rows.items(), ("seconds", figure(bounds.seconds, 2)), ("episodes", cut)])
