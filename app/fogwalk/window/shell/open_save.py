"""Opening and saving: runs, lessons, worlds and agents."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from fogwalk import paths
from fogwalk.engine import MissingAgent, Run
from fogwalk.engine.saves.destination import SUFFIX
from fogwalk.files import Stamp, stamp_of
from fogwalk.lesson import saved_view
from fogwalk.lesson.find import is_lesson, list_lessons
from fogwalk.lesson.view import View
from fogwalk.window.legend_form import open_world
from fogwalk.window.lessons.menu import LessonMenu
from fogwalk.window.lessons.player import Player
from fogwalk.window.lessons.whole_view import apply_view, capture_view
from fogwalk.window.session.restart import open_agent
from fogwalk.window.shell.export_menu import Exports
from fogwalk.window.storage import autosave
from fogwalk.window.ui import widgets
from fogwalk.window.ui.commands import Command
from fogwalk.window.ui.dialogs import Question
from fogwalk.window.ui.file_dialog import FileDialog
from fogwalk.window.ui.notifications import Message
from fogwalk.window.watch import WatchMode
from fogwalk.window.workbench import LONG_RUN, WATCH, Workbench
from fogwalk.world.formats.endings import FORMATS
from fogwalk.world.load import is_bundled


class Files:
    def __init__(self, bench: Workbench, watch: WatchMode) -> None:
        self._bench, self._watch, self._session = bench, watch, bench.session
        self.player = Player(bench, watch)
        self._lessons = LessonMenu(bench, watch, self.player)
        bench.autosaver.view = partial(capture_view, bench, watch)
        self._home: tuple[list[object], Path] | None = None  # runs, and the file they are saved in
        self._stamps: dict[Path, Stamp] = {}  # as last read or written, on the worker's thread
        self._exports = Exports(bench)
        has_run = partial(getattr, bench.session, "views")
        self.open_command = Command(
            "Open…", "folder-open", "Ctrl+O", self._choose, "Open a save, lesson, world or agent"
        )
        tip = "Save this moment, with its history, in one file"
        self.save_command = Command(
            "Save the run", "floppy-disk", "Ctrl+S", self._save, tip, has_run
        )
        self._save_as = Command(
            "Save the run as…", "", "Ctrl+Shift+S", self._choose_to_save, tip, has_run
        )
        self.commands = (
            self.open_command,
            self.save_command,
            self._save_as,
            self._exports.picture,
            *self._lessons.commands,
        )

    @property
    def window_title(self) -> str:
        if not self._session.views:
            return "Fogwalk"
        return f"{self._path.name if self._path else self._bench.run_title} – Fogwalk"

    def before_closing(self, proceed: Callable[[], None]) -> None:
        """Where autosave does not work, a long run is not let go without a question."""
        moment = self._session.moment
        if self._bench.can_autosave or not moment or moment.furthest < LONG_RUN:
            proceed()
            return
        words = "It could not be saved automatically, so whatever you have not saved will be lost."
        answers = {"Save as…": self._choose_to_save, "Close anyway": proceed}
        self._bench.dialogs.show(Question("Save this run first?", words, answers))

    def draw_menu(self) -> None:
        self.open_command.menu_item()
        if imgui.begin_menu("Open recent", bool(self._bench.settings.recent)):
            for path in self._bench.settings.recent:
                imgui.push_id(str(path))
                if widgets.option(path.name, tip=str(path)):
                    self.open(path)
                imgui.pop_id()
            imgui.end_menu()
        self.save_command.menu_item()
        self._save_as.menu_item()
        imgui.separator()
        for command in self._lessons.items:
            command.menu_item()
        imgui.separator()
        for command in self._exports.commands:
            command.menu_item()

    def open(self, path: Path) -> None:
        """Open any file that Fogwalk knows, by its ending."""
        bench, path = self._bench, path.absolute()
        if is_lesson(path):
            self.player.open(path, then=partial(self._remember, path))
        elif any(mode.open_file(path) for mode in bench.modes):
            return
        elif path.suffix.lower() == SUFFIX:
            self._open_save(path)
        elif path.suffix.lower() == ".py":
            open_agent(bench, path)
        else:
            open_world(bench, path, partial(self._remember, path))

    def start_with(self, make_run: Callable[[], Run] | Path, *, play: bool) -> None:
        """The run or file that the command line asked for."""
        if isinstance(make_run, Path):
            self._bench.mode = self._bench.modes[0].title  # where a refusal leaves the user
            self.open(make_run)
            return

        def begin() -> None:
            if moment := self._session.moment:
                self._bench.remember_agent(moment.agent)
                if moment.world.path and not is_bundled(moment.world.path):
                    self._remember(moment.world.path)
                if play:
                    self._session.play()

        def fail(error: Exception) -> None:
            self._bench.report_file_error(error)
            self._bench.mode = self._bench.modes[0].title

        self._show(make_run, begin, fail)

    def reopen_last(self, otherwise: Callable[[], None]) -> bool:
        bench, words = self._bench, "The last run could not be opened"
        if not (path := bench.settings.last_run):
            return False
        last = bench.settings.last_scene
        scene = last if last and stamp_of(last.lesson) else None

        def opened() -> None:
            bench.messages.toast("Your last run is open again. Press Space to continue.")
            if scene:
                self.player.resume(scene)

        def fail(error: Exception, *, may_retry: bool = False) -> None:
            if not isinstance(error, MissingAgent):
                bench.messages.toast(f"{words}. {error}", "warning")
                otherwise()
                return
            bench.mode = bench.modes[0].title
            self._ask_for_agent(path, error, title=words)
            if scene and may_retry:  # with the lesson's agents, if the user agrees to them
                self.player.read(scene.lesson, lambda _: self._show(path, opened, fail))

        self._show(path, opened, partial(fail, may_retry=True))
        return True

    @property
    def _path(self) -> Path | None:
        return self._home[1] if self._home and self._home[0] == self._session.serials else None

    def _open_save(self, path: Path, chosen: Sequence[Path] = (), lacked: str = "") -> None:
        """`chosen` are the agents' files that the user named, and `lacked` is the last refusal."""
        bench = self._bench

        def opened() -> None:
            for view in self._session.views:
                # Consent to a lesson's code ends when the window closes.
                if view.moment.agent.path not in self.player.allowed:
                    bench.remember_agent(view.moment.agent)
            # Save must not write over an example, nor over an autosave that may be pruned.
            if path.parent not in (autosave.folder(), paths.bundled("saves")):
                self._home = self._session.serials, path
                self._remember(path)

        def fail(error: Exception) -> None:
            if not isinstance(error, MissingAgent):
                bench.report_file_error(error)
            elif str(error) == lacked:
                self._ask_for_agent(path, error, chosen[1:], f"{chosen[0].name} does not fit")
            else:
                self._ask_for_agent(path, error, chosen)

        self._show(path, opened, fail, chosen)

    def _ask_for_agent(
        self,
        path: Path,
        error: MissingAgent,
        chosen: Sequence[Path] = (),
        title: str = "Not opened",
    ) -> None:
        def retry(file: Path) -> None:
            self._open_save(path, [file, *chosen], str(error))

        words = error.in_window.replace(str(path), f"“{path.name}”", 1)
        dialog = FileDialog("The agent's file", [".py"], retry, folder=path.parent)
        offer = "Choose the agent's file…", partial(self._bench.dialogs.show, dialog)
        self._bench.messages.banners["file"] = Message(words, "bad", title, offer)

    def _show(
        self,
        source: Path | Callable[[], Run],
        then: Callable[[], object],
        failed: Callable[[Exception], None],
        chosen: Sequence[Path] = (),
    ) -> None:
        bench = self._bench
        agents = [*map(str, chosen), *bench.settings.agent_files]
        agents += sorted(self.player.agent_files)  # so that work on a scene opens again

        def make(_: Sequence[Run]) -> list[Run]:
            if isinstance(source, Path):
                stamp = stamp_of(source)
            first = saved_view.load_run(source, agents) if isinstance(source, Path) else source()
            runs = saved_view.runs_saved_with(first, agents)
            if isinstance(source, Path):
                self._stamps[source] = stamp
                bench.autosaver.adopt(runs, source)
            found.append(saved_view.view_saved_with(runs[0]))
            return runs

        def begin() -> None:
            bench.mode = WATCH
            if found[0]:
                apply_view(bench, self._watch, found[0])
            then()

        found: list[View | None] = []
        self._session.pause()
        self._session.replace(make, begin, label="Opening", failed=failed)

    def _choose(self) -> None:
        self._bench.choose_file(
            "Open a save, lesson, world or agent", [SUFFIX, *FORMATS, ".py"], self.open
        )

    def _save(self) -> None:
        if self._path:
            self._save_to(self._path, replace=False)
        else:
            self._choose_to_save()

    def _choose_to_save(self) -> None:
        self._session.pause()  # so that the moment on show is the one saved
        name = self._path.name if self._path else self._bench.run_title + SUFFIX
        folder = self._path and self._path.parent
        self._bench.choose_file(
            "Save the run", [SUFFIX], self._save_to, name, kind="save", folder=folder
        )

    def _save_to(self, path: Path, *, replace: bool = True) -> None:
        """Only `replace`, which the user has agreed to, overwrites what came from elsewhere."""
        view, serials = capture_view(self._bench, self._watch), self._session.serials

        def save(runs: Sequence[Run]) -> bool:
            if not replace and stamp_of(path) not in (None, self._stamps.get(path)):
                return False
            saved_view.save_runs(path, runs, view)
            self._stamps[path] = stamp_of(path)
            return True

        def saved(was_written: bool) -> None:
            if not was_written:
                words = f"{path} has changed on disk since you opened or saved it."
                answers: dict[str, Callable[[], None]] = {
                    "Save as…": self._choose_to_save,
                    "Replace": partial(self._save_to, path),
                }
                self._bench.dialogs.show(Question("The file was changed elsewhere", words, answers))
                return
            self._home = serials, path
            self._remember(path)
            self._bench.messages.banners.pop("save", None)
            self._bench.messages.toast(f"Saved {path}", "good")

        def fail(error: Exception) -> None:
            self._bench.messages.banners["save"] = Message(str(error), "bad", "Not saved")

        self._session.ask_all(save, saved, label="Saving", failed=fail)

    def _remember(self, path: Path) -> None:
        if path not in list_lessons().values():  # the Gallery has those anyway
            self._bench.settings.put_first("recent", path)
