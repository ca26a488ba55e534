"""Keeping every run on disk unasked, so that no crash, close or switch loses one."""

import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fogwalk import paths
from fogwalk.engine import Run
from fogwalk.files import check_writable
from fogwalk.lesson.saved_view import save_runs
from fogwalk.lesson.view import View
from fogwalk.window.platform import clock
from fogwalk.window.session.driver import Occasion
from fogwalk.window.storage.settings import LastScene, Settings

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
    return paths.user("saves") / "autosaved"


def check_folder() -> None:
    check_writable(folder() / "run.fogwalk")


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


class _Scene(NamedTuple):
    marks: object
    furthest: int


class Autosaver:
    """Used on the thread that owns the runs."""

    def __init__(self, settings: Settings) -> None:
        self.due_at = clock.now() + EVERY
        self.view: Callable[[], View] = View  # how the runs are shown
        self.last_scene: LastScene | None = None  # of the open lesson
        self.has_passed_over = False  # the runs that it was last asked to keep
        self._settings = settings
        self._scene: _Scene | None = None
        self._runs: list[Run] = []
        self._state: object = None
        self._file: Path | None = None

    def adopt(self, runs: Sequence[Run], path: Path) -> None:
        """These runs were just loaded from `path`. If that is an autosave, it is theirs."""
        if path.parent == folder():
            self._runs, self._state, self._file = list(runs), None, path

    def pass_over(self, runs: Sequence[Run], bookmarks: Mapping[str, int], furthest: int) -> None:
        """A lesson can give these runs again, so they must not crowd out the user's own. They are
        kept only once the user has changed them, marked them or run them beyond `furthest`."""
        self._scene = _Scene(_marks(runs, bookmarks), furthest)

    def keep(self, runs: Sequence[Run], occasion: Occasion) -> bool:
        """Save the runs if there is cause to. Returns whether there was."""
        began = clock.now()
        if occasion == "routine" and began < self.due_at:
            return False
        self.due_at = began + EVERY
        steps = max((run.furthest for run in runs), default=0)
        histories = [(run.steps, run.furthest, run.interventions) for run in runs]
        state = self.view(), histories, self.last_scene
        earlier = self._file if self._runs == list(runs) else None
        scene = self._scene if occasion != "closing" and not earlier else None
        is_as_written = scene and scene.marks == _marks(runs, state[0].bookmarks)
        self.has_passed_over = bool(scene and is_as_written and steps <= scene.furthest)
        if self.has_passed_over:
            return False
        is_kept = earlier and state == self._state and earlier.exists()
        if is_kept or not runs or not (steps or occasion == "closing"):
            return False
        title = title_of([run.agent.name for run in runs], runs[0].world.name)
        path = folder() / f"{title} ({steps} steps, {secrets.token_hex(3)}).fogwalk"
        save_runs(path, runs, state[0])
        self._runs, self._state, self._file = list(runs), state, path
        self._settings.remember_run(path, state[2])
        _prune(earlier, steps)
        # Saving a huge run should take no more than a fiftieth of the time.
        self.due_at = began + max(EVERY, 50 * (clock.now() - began))
        return True


def _marks(runs: Sequence[Run], bookmarks: Mapping[str, int]) -> object:
    return [(run, run.interventions) for run in runs], dict(bookmarks)


def _prune(earlier: Path | None, steps: int) -> None:
    kept = kept_runs()
    longest = sorted(kept, key=lambda run: -run.steps)
    surplus = set(kept[KEPT:]) & set(longest[KEPT:])
    # An intervention in the past shortens a run, and then its long version stays as well.
    surplus |= {run for run in kept if run.path == earlier and run.steps <= steps}
    for run in surplus:
        with suppress(OSError):
            run.path.unlink()
