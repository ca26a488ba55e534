"""Which Python files an experiment or a lesson would run. Finding out runs none of them."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from fogwalk import paths
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.learning.agent_file import agent_file
from fogwalk.lesson.file import LessonFile
from fogwalk.window.ui import style, widgets


class NeedsConsent(Exception):
    def __init__(self, files: list[Path]) -> None:
        self.files = files


def python_files(agents: Iterable[str], beside: Callable[[str], Path]) -> list[Path]:
    named = (agent_file(str(beside(name))) for name in agents if ".py" in name.lower())
    return list(dict.fromkeys(file.path for file in named if file))


def check_consent(file: ExperimentFile | LessonFile, allowed: Collection[Path]) -> None:
    """Files in the user's agents folder need none: the window runs those at every start."""
    files = python_files(file.spec.agent_names, file.beside)
    installed = paths.user("agents").resolve()
    if unknown := [path for path in files if path not in allowed and path.parent != installed]:
        raise NeedsConsent(unknown)


def ask_consent(files: Iterable[Path], *, enabled: bool = True) -> bool:
    """Returns whether it was given. Only a click gives it, never a stray Enter."""
    widgets.text(
        "These files, and whatever they import, can do anything that you can do on this "
        "computer. Nothing has run yet. Go on only if you trust them."
    )
    for file in files:
        widgets.text(str(file), face="mono", size=style.SMALL)
    tip = "You are not asked about these files again until the window closes"
    return widgets.button("Run this code", tip, emphasis="primary", enabled=enabled)
