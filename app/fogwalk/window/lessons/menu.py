"""The commands for lessons and bookmarks, and the lesson that moments are being added to."""

from pathlib import Path

from fogwalk.lesson.file import LessonFile
from fogwalk.lesson.find import list_lessons
from fogwalk.window.experiments.consent import python_files
from fogwalk.window.lessons.bar import step_commands
from fogwalk.window.lessons.bookmarks import bookmark_commands
from fogwalk.window.lessons.moment_form import MomentForm
from fogwalk.window.lessons.player import Player
from fogwalk.window.lessons.whole_view import capture_view
from fogwalk.window.ui.commands import Command
from fogwalk.window.watch import WatchMode
from fogwalk.window.workbench import Workbench


class LessonMenu:
    def __init__(self, bench: Workbench, watch: WatchMode, player: Player) -> None:
        self._bench, self._watch, self._player = bench, watch, player
        self._added_to: Path | None = None
        add = Command(
            "Add this moment to a lesson…",
            "chalkboard-user",
            "Ctrl+L",
            self._add,
            "Write these runs, and how they are shown, as a scene",
            lambda: bench.session.views,
        )
        bookmarks, *jumps = bookmark_commands(bench)
        self.items = (add, bookmarks)
        self.commands = (*step_commands(bench), *self.items, *jumps)

    def _add(self) -> None:
        bench, file = self._bench, self._player.file
        bench.session.pause()
        own = file.path if file and file.path not in list_lessons().values() else None
        view = capture_view(bench, self._watch)
        bench.dialogs.show(MomentForm(bench, view, own or self._added_to, self._added))

    def _added(self, lesson: LessonFile) -> None:
        self._added_to, scenes = lesson.path, lesson.spec.scenes
        # The newest scene's files are copies of code that is running already.
        names = [run.agent for run in scenes[-1].runs]
        self._player.allowed.update(python_files(names, lesson.beside))
        self._bench.settings.put_first("recent", lesson.path)
        words = f"Added scene {len(scenes)} to {lesson.path.name}."
        if name := scenes[-1].save or next((name for name in names if "/" in name), None):
            words += f" Hand out the folder {name.partition('/')[0]} with it."
        self._bench.messages.toast(words, "good")
