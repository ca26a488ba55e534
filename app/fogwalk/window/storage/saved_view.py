"""What the window puts in a save besides the run: the run beside it, and how they were shown."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from fogwalk.engine import MissingAgent, Run
from fogwalk.errors import FogwalkError

_VIEW, _BESIDE = "view.json", "beside.fogwalk"


class SavedView(BaseModel):
    overlays: tuple[str, ...] = Field(max_length=4)
    speed: float | None = Field(ge=1, le=1e6)  # None is flat out
    focus: int = Field(ge=0, le=1)


def save_runs(path: Path, runs: Sequence[Run], view: SavedView) -> None:
    attachments = {_VIEW: view.model_dump_json().encode()}
    if len(runs) > 1:
        attachments[_BESIDE] = runs[1].to_bytes()
    runs[0].save(path, attachments, force=True, rescue=False)  # the window has asked


def load_run(path: Path, agent_files: Iterable[str]) -> Run:
    """`agent_files` are the user's own, which they opened before. The save names none."""
    return _with_some_agent(partial(Run.load, path), agent_files)


def runs_saved_with(run: Run, agent_files: Iterable[str]) -> list[Run]:
    """A loaded run, and any that was being compared with it."""
    if _BESIDE not in run.attachments:
        return [run]
    load = partial(Run.from_bytes, run.attachments[_BESIDE])
    beside = _with_some_agent(load, [*agent_files, f"{run.agent.path}:{run.agent.name}"])
    if beside.spec.world.source != run.spec.world.source:
        raise FogwalkError("The two runs in this save are in different worlds. Use another copy.")
    return [run, beside]


def view_saved_with(run: Run) -> SavedView | None:
    try:
        return SavedView.model_validate_json(run.attachments[_VIEW])
    except (KeyError, ValidationError):
        return None


def _with_some_agent(load: Callable[[str | None], Run], agent_files: Iterable[str]) -> Run:
    try:
        return load(None)
    except MissingAgent:
        for file in agent_files:
            with suppress(FogwalkError):
                return load(file)
        raise
