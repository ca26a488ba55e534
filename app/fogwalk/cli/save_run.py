"""Saving from a command, whose run is gone once the command ends."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from fogwalk.cli.output import tell
from fogwalk.engine import AgentFault, Run
from fogwalk.engine.export import export_tables
from fogwalk.engine.saves import destination
from fogwalk.engine.saves.archive import CannotSave
from fogwalk.engine.state.mute import muted
from fogwalk.errors import FogwalkError

_TRIED_BEFORE_SAVING = 300


def check_place(run: Run, path: Path, force: bool) -> None:
    destination.check_place(path, run.write_to, force)


def check_saveable(run: Run) -> None:
    """An attribute that cannot be saved is better found before the training than after."""
    twin = run.copy()
    with muted(), suppress(AgentFault):
        twin.advance(steps=_TRIED_BEFORE_SAVING)
    twin.to_bytes()


def save_finished(run: Run, path: Path, force: bool) -> None:
    def place(to: Path) -> Path:
        tell(destination.place_save(to, run.write_to, force and to == path))
        return to

    if (saved := _insist(run, path, place)) != path:
        raise destination.SavedElsewhere(f"The run was saved to {saved} instead.")


def save_unfinished(run: Run, path: Path) -> Path:
    return _insist(run, path, lambda to: destination.place_unfinished(to, run.write_to))


def _insist(run: Run, path: Path, place: Callable[[Path], Path]) -> Path:
    """If no folder takes the run: wait for the user, or failing that keep what can be kept."""
    while True:
        try:
            return place(path)
        except destination.SavedElsewhere:
            raise
        except CannotSave as refusal:
            raise FogwalkError(f"{refusal} {_last_resort(run, path)}") from None
        except FogwalkError as error:
            problem = f"{error} No other folder would take the run either."
            if not (answer := _ask(problem, path)):
                raise FogwalkError(f"{problem} {_last_resort(run, path)}") from None
            path = answer


def _ask(problem: str, path: Path) -> Path | None:
    with suppress(EOFError, KeyboardInterrupt, OSError, RuntimeError):
        if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
            tell([problem, "Free some space and press Enter, or type a path. Ctrl-C gives up."])
            return Path(input().strip() or path).expanduser()
    return None


def _last_resort(run: Run, path: Path) -> str:
    for tables in destination.spare_places(f"{path.name}.npz", path.parent):
        with suppress(FogwalkError):
            export_tables(run, tables)
            return f"Its tables and curve are in {tables}"
    return (
        f"Once there is room, the same options make exactly this run again, at step {run.steps:,}."
    )
