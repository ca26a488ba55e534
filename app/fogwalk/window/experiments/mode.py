"""The Experiments mode: choosing a file. What is shown of it is in `experiment_view`."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from imgui_bundle import imgui

from fogwalk import paths
from fogwalk.errors import FogwalkError
from fogwalk.experiment import list_experiments, starter_text
from fogwalk.experiment.plan.find import find_experiment
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.spec import MOST_RUNS
from fogwalk.files import Stamp, replacing, stamp_of
from fogwalk.window.experiments.consent import NeedsConsent, ask_consent, check_consent
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command
from fogwalk.window.ui.dialogs import Question
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Mode, Workbench
from fogwalk.world.load import read_text

if TYPE_CHECKING:
    from fogwalk.window.experiments.experiment_view import ExperimentView

_LISTS_AGENTS = re.compile(r"^\s*(\[\[\s*(agents|tasks)\s*\]\]|(agents|tasks)\s*=\s*\[)", re.M)


class Experiments(Mode):
    title = "Experiments"
    symbol = "flask"
    tip = "Many seeds, with intervals, figures and a report"

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.view: ExperimentView | None = None
        self._path: Path | None = None
        self._stamp: Stamp = None  # of the file, as read
        self._runs: int | None = None  # in place of the file's
        self._problem: Exception | None = None
        self._allowed: set[Path] = set()  # Python files that the user has agreed to run
        self._reading: object = None
        tip = "Run the experiment on every core. Runs that finished earlier are reused"
        start = partial(self._read, start=True)
        self._start = Command("Start", "play", "Ctrl+Enter", start, tip, self._can_start)
        tip = "Stop now. Finished runs are kept, and Start continues from them"
        self._cancel = Command("Cancel", "stop", "Esc", self._stop, tip, lambda: self._is_running)
        tip = "Open an experiment file"
        self._open = Command("Open file", "folder-open", "", self._choose_file, tip, self._is_free)
        tip = "Write a starter file to edit"
        self._new = Command("New", "plus", "", self._name_new_file, tip, self._is_free)

    @property
    def _is_running(self) -> bool:
        return bool(self.view and self.view.background.is_running)

    @property
    def _is_busy(self) -> bool:
        return self._is_running or self._reading is not None

    def _is_free(self) -> bool:
        return not self._is_running

    def _can_start(self) -> bool:
        return bool(self.view) and not self._is_busy

    def _stop(self) -> None:
        if self.view:
            self.view.background.cancel()

    def commands(self) -> Sequence[Command]:
        return self._start, self._cancel

    def open_file(self, path: Path) -> bool:
        if path.suffix.lower() != ".toml" or not _LISTS_AGENTS.search(read_text(path)):
            return False
        self._switch_to(path)
        return True

    def poll(self) -> bool:
        if self._path and not self._is_busy and self._stamp != stamp_of(self._path):
            self._read()
        return self._is_running and self._bench.mode == self.title

    def before_closing(self, proceed: Callable[[], None]) -> None:
        if self._is_running:
            words = "Its finished runs are kept, so you can continue it later."
            self._bench.dialogs.show(Question("An experiment is running", words, {"Quit": proceed}))
        else:
            proceed()

    def close(self) -> None:
        self._reading = None
        if self.view:
            self.view.close()

    def draw(self) -> None:
        if self._path is None:
            self._switch_to(list_experiments()["profit-sharing"])
        width = min(px(320), 0.36 * imgui.get_content_region_avail().x)
        with widgets.panel("experiment", (width, 0), padding=(14, 12)):
            self._draw_choice()
            if self.view:
                if self.view.plan.description:
                    widgets.note(self.view.plan.description)
                self._draw_controls(self.view)
                self.view.draw_outcome()
        widgets.divide("right")
        if self.view:
            self.view.draw()
            return
        with widgets.panel("nothing", padding=(20, 16)):
            if isinstance(self._problem, NeedsConsent):
                self._ask_consent(self._problem.files)
            elif self._problem:
                widgets.text("This file has a mistake", style.theme.bad, "bold", style.LARGE)
                widgets.note("Correct it in your text editor and save it. It is then read again.")
                widgets.text(str(self._problem), face="mono", size=style.SMALL)
            else:
                widgets.placeholder("flask", "Reading the experiment…")

    def _ask_consent(self, files: list[Path]) -> None:
        """Not a dialog, which a stray Enter would answer."""
        widgets.text("This experiment runs Python code", style.theme.warning, "bold", style.LARGE)
        if ask_consent(files, enabled=not self._is_busy):
            self._allowed.update(files)
            self._read()

    def _draw_choice(self) -> None:
        widgets.heading("Experiment")
        imgui.begin_disabled(self._is_running)
        imgui.set_next_item_width(-imgui.FLT_MIN)
        chosen = None
        shown = self._path.stem if self._path else ""
        with widgets.dropdown("Experiment", shown, str(self._path)) as is_open:
            for name, path in list_experiments().items() if is_open else ():
                if widgets.option(name, path == self._path):
                    chosen = path
        imgui.end_disabled()
        if chosen:
            self._switch_to(chosen)
        self._open.button("quiet")
        widgets.same_line_if_room(widgets.button_width("New", "plus"))
        self._new.button("quiet")

    def _draw_controls(self, view: "ExperimentView") -> None:
        imgui.begin_disabled(self._is_running)
        widgets.field("Runs", "Seeds for each agent on each task")
        edited, runs = imgui.input_int("##Runs", self._runs or len(view.plan.seeds), 0)
        imgui.end_disabled()
        if edited:
            self._runs = min(max(runs, 1), MOST_RUNS)
        if imgui.is_item_deactivated_after_edit():
            self._read()
        if self._is_running:
            self._cancel.button(width=-imgui.FLT_MIN)
        else:
            self._start.button("primary", width=-imgui.FLT_MIN)

    def _choose_file(self) -> None:
        self._bench.choose_file("Open an experiment", [".toml"], self._switch_to, kind="experiment")

    def _name_new_file(self) -> None:
        def write(path: Path) -> None:
            with replacing(path) as file:
                file.write(starter_text().encode())
            self._switch_to(path)
            self._bench.messages.toast(f"Edit {path} in any editor. Saving it updates this screen.")

        folder = paths.user("experiments")
        with suppress(OSError):  # the dialog then says that it cannot be opened
            folder.mkdir(parents=True, exist_ok=True)
        name, folder = "my-experiment.toml", self._bench.settings.folder_for("experiment") or folder
        self._bench.choose_file(
            "New experiment", [".toml"], write, name, kind="experiment", folder=folder
        )

    def start(self, path: Path, allowed: Iterable[Path]) -> None:
        """Open a file that Fogwalk wrote, and run it. The `allowed` code is already running."""
        self._allowed.update(file.resolve() for file in allowed)
        self._switch_to(path, start=True)

    def _switch_to(self, path: Path, start: bool = False) -> None:
        if self._is_running:
            raise FogwalkError("An experiment is running. Cancel it before opening another.")
        self._bench.mode = self.title
        self._path, self._runs, self._problem = path, None, None
        self._show(None)
        self._read(start)

    def _read(self, start: bool = False) -> None:
        """Afresh before every start, since its worlds and agents may have been edited too."""
        path, runs = self._path, self._runs
        assert path
        self._reading = reading = object()
        self._stamp = stamp_of(path)

        def load() -> "ExperimentView":
            # Imported here, off the drawing thread, because scipy and joblib take a while.
            from fogwalk.window.experiments.experiment_view import ExperimentView

            check_consent(file := ExperimentFile(find_experiment(path)), self._allowed)
            return ExperimentView(self._bench, file, runs)

        def arrive(view: "ExperimentView | None", problem: Exception | None = None) -> None:
            if self._reading is reading:
                self._reading, self._problem = None, problem
                drawn = self.view.plan.text if self.view and self.view.background.report else None
                self._show(view)
                if view and start:
                    view.background.start()
                elif view and drawn and drawn != view.plan.text and view.background.can_redraw:
                    view.background.start(redrawing=True)  # only its figures or claims were edited

        self._bench.ui_queue.background(load, arrive, partial(arrive, None))

    def _show(self, view: "ExperimentView | None") -> None:
        if self.view:
            if view:
                view.take_view_from(self.view)
            self.view.close()
        self.view = view
