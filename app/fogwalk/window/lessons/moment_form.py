"""The dialog of "Add this moment to a lesson"."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from fogwalk.errors import FogwalkError
from fogwalk.lesson.add_moment import add_moment
from fogwalk.lesson.file import LessonFile
from fogwalk.lesson.spec import LONGEST_CAPTION
from fogwalk.lesson.view import View
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.dialogs import Dialog
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Workbench

_LONGEST_TITLE = 200


class MomentForm(Dialog):
    """It stays until the scene is written, so that a refusal loses nothing that was typed."""

    title = "Add this moment to a lesson"
    size = (560, 0)

    def __init__(
        self, bench: Workbench, view: View, path: Path | None, then: Callable[[LessonFile], None]
    ) -> None:
        self._bench, self._view, self._path, self._then = bench, view, path, then
        self._scene_title = self._caption = self._problem = ""
        self._is_writing = False

    def draw(self) -> None:
        moment = self._bench.session.moment
        usual = f"{moment.world.name}, step {moment.steps:,}" if moment else "A scene"
        widgets.field("Title", width=70)
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        _, self._scene_title = imgui.input_text_with_hint("##Title", usual, self._scene_title)
        widgets.field("Caption", "What the class should look at", width=70)
        flags = imgui.InputTextFlags_.word_wrap | imgui.InputTextFlags_.ctrl_enter_for_new_line
        size = (-imgui.FLT_MIN, px(84))
        _, self._caption = imgui.input_text_multiline("##Caption", self._caption, size, flags)
        widgets.field("Lesson", "The scene goes at the end of this file", width=70)
        tip = str(self._path or "Choose a lesson, or type the name of a new one")
        if widgets.button("Choose…", tip, symbol="folder-open"):
            self._choose()
        imgui.same_line()
        name = self._path.name if self._path else "None chosen yet"
        imgui.text(widgets.shortened(name, imgui.get_content_region_avail().x))
        caption = self._caption.strip()
        if (excess := len(caption) - LONGEST_CAPTION) > 0:
            widgets.note(f"Shorten the caption by {excess:,} characters.", style.theme.warning)
        elif self._problem:
            widgets.text(self._problem, style.theme.bad, "mono", style.SMALL)
        if self.buttons("Add the scene", enabled=excess <= 0 and not self._is_writing):
            title = (" ".join(self._scene_title.split()) or usual)[:_LONGEST_TITLE]
            write = partial(self._write, title, caption)
            write() if self._path else self._choose(write)

    def _choose(self, then: Callable[[], None] = lambda: None) -> None:
        def chosen(path: Path) -> None:
            self._path, self._problem = path, ""
            then()

        name, folder = (self._path.name, self._path.parent) if self._path else ("lesson.toml", None)
        self._bench.choose_file(
            "Choose a lesson", [".toml"], chosen, name, kind="lesson", folder=folder, appends=True
        )

    def _write(self, title: str, caption: str) -> None:
        def written(lesson: LessonFile) -> None:
            self.close()
            self._then(lesson)

        def failed(error: Exception) -> None:
            self._is_writing, self._problem = False, str(error)
            if not (isinstance(error, FogwalkError) and self.is_open):
                self._bench.report(error)

        assert self._path
        self._is_writing = True
        add = partial(add_moment, self._path, view=self._view, title=title, caption=caption)
        self._bench.session.ask_all(add, written, label="Adding the scene", failed=failed)
