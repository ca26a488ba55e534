"""What the window puts in a save besides the run: the run beside it, and how they were shown."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from fogwalk.engine import MissingAgent, Run
from fogwalk.errors import FogwalkError
from fogwalk.learning import AgentSpec
from fogwalk.lesson.view import FULL, View

_VIEW, _BESIDE = "view.json", "beside.fogwalk"


def save_runs(path: Path, runs: Sequence[Run], view: View) -> None:
    attachments = {_VIEW: view.model_dump_json().encode()}
    if len(runs) > 1:
        attachments[_BESIDE] = runs[1].to_bytes()
    runs[0].save(path, attachments, force=True, rescue=False)  # the window has asked


def load_run(path: Path, agent_files: Iterable[str]) -> Run:
    """`agent_files` are the user's own, which they opened before. The save names none."""
    return _with_some_agent(partial(Run.load, path), agent_files)


def runs_saved_with(
    run: Run, agent_files: Iterable[str] = (), agent: AgentSpec | None = None
) -> list[Run]:
    """A loaded run, and any that was being compared with it, whose `agent` may be known."""
    if _BESIDE not in run.attachments:
        return [run]
    load = partial(Run.from_bytes, run.attachments[_BESIDE])
    known = [*agent_files, f"{run.agent.path}:{run.agent.name}"]
    beside = load(agent) if agent else _with_some_agent(load, known)
    if beside.spec.world.source != run.spec.world.source:
        raise FogwalkError("The two runs in this save are in different worlds. Use another copy.")
    return [run, beside]


def view_saved_with(run: Run) -> View | None:
    """Without any part that this version does not understand."""
    try:
        fields = json.loads(run.attachments[_VIEW])
        fields["speed"] = fields.get("speed") or FULL  # older saves have null for it
    except (KeyError, ValueError, AttributeError, RecursionError):
        return None
    try:
        return View.model_validate(fields)
    except ValidationError as invalid:
        unfit = {error["loc"][0] for error in invalid.errors() if error["loc"]}
    kept = {key: value for key, value in fields.items() if key not in unfit}
    return View.model_validate(kept) if unfit else None


def _with_some_agent(load: Callable[[str | None], Run], agent_files: Iterable[str]) -> Run:
    """Of several versions of the agent, the one that made the save, or else the first."""
    try:
        return load(None)
    except MissingAgent:
        edited = None
        for file in agent_files:
            with suppress(FogwalkError):
                if not (run := load(file)).notices:
                    return run
                edited = edited or run
        if edited:
            return edited
        raise
