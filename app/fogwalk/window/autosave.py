"""Keeping every run on disk unasked, so that no crash, close or switch loses one."""

import re
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fogwalk import folders
from fogwalk.engine import Run
from fogwalk.window.saving import SavedView, save_runs

KEPT = 20  # of the newest, and as many again of the longest
EVERY = 20.0  # seconds
_NAME = re.compile(r"(.+) \((\d+) steps, [0-9a-f]+\)")


@dataclass(frozen=True)
class KeptRun:
    path: Path
    title: str
    steps: int
    saved_at: float


def folder() -> Path:
    return folders.user("saves") / "autosaved"


def kept_runs() -> list[KeptRun]:
    """Newest first. All that is shown of them is in their names, so that none need be opened."""
    found = []
    with suppress(OSError):
        for path in folder().glob("*.fogwalk"):
            with suppress(OSError):  # another window may just have replaced it
                if name := _NAME.fullmatch(path.stem):
                    found.append(KeptRun(path, name[1], int(name[2]), path.stat().st_mtime))
    return sorted(found, key=lambda kept: -kept.saved_at)


def title_of(agents: Sequence[str], world: str) -> str:
    """A name for runs that any file system takes."""
    return re.sub(r"[^\w ×-]+", "-", f"{' vs '.join(agents)[:40]} in {world[:24]}")


class Autosaver:
    """Used on the thread that owns the runs."""

    def __init__(self, view: Callable[[], SavedView]) -> None:
        self.due_at = time.monotonic() + EVERY
        self._view = view
        self._superseded: list[Path] = []
        self._last: tuple[list[Run], object, Path] | None = None

    def keep(self, runs: Sequence[Run], *, even_if_new: bool = False) -> Path | None:
        """The file that now holds `runs`; None if they have taken no step worth keeping."""
        steps = max((run.furthest for run in runs), default=0)
        if not runs or not (steps or even_if_new):
            return None
        view, began = self._view(), time.monotonic()
        state = view, [(run.steps, run.furthest, run.interventions) for run in runs]
        earlier = self._last if self._last and self._last[0] == list(runs) else None
        if earlier and earlier[1] == state and earlier[2].exists():
            return earlier[2]
        title = title_of([run.agent.name for run in runs], runs[0].world.name)
        path = folder() / f"{title} ({steps} steps, {secrets.token_hex(3)}).fogwalk"
        save_runs(path, runs, view)
        # An intervention in the past shortens a run; the long version is then kept as well.
        if earlier and (name := _NAME.fullmatch(earlier[2].stem)) and int(name[2]) <= steps:
            self._superseded.append(earlier[2])
        self._last = list(runs), state, path
        # Saving a huge run should not take more than a fiftieth of the time.
        self.due_at = time.monotonic() + max(EVERY, 50 * (time.monotonic() - began))
        return path

    def prune(self) -> None:
        """Call once the newest file has been noted as the last run."""
        with suppress(OSError):
            while self._superseded:
                self._superseded.pop().unlink(missing_ok=True)
            kept = kept_runs()
            longest = sorted(kept, key=lambda run: -run.steps)
            for surplus in set(kept[KEPT:]) & set(longest[KEPT:]):
                surplus.path.unlink(missing_ok=True)
