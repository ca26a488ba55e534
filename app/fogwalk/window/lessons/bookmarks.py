"""Named steps of the run on show. Saves and lessons keep them."""

from functools import partial

from imgui_bundle import imgui

from fogwalk.lesson.view import MOST_LISTED
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command
from fogwalk.window.ui.dialogs import Dialog
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import WATCH, Workbench

_LONGEST_NAME = 60


def bookmark_commands(bench: Workbench) -> tuple[Command, ...]:
    def is_watching() -> bool:
        return bench.mode == WATCH and bool(bench.session.moment)

    def show() -> None:
        bench.session.pause()
        bench.dialogs.show(_Bookmarks(bench))

    def beyond(way: int) -> list[int]:
        """The marked steps in this direction, the nearest first."""
        now = bench.session.moment.steps if bench.session.moment else 0
        steps = sorted(bench.bookmarks.values())[::way] * is_watching()
        return [step for step in steps if (step - now) * way > 0]

    def go(way: int) -> None:
        bench.session.seek(beyond(way)[0])

    tip = "Give this step a name, or go to a step that has one"
    return (
        Command("Bookmarks…", "bookmark", "Ctrl+B", show, tip, is_watching),
        Command("Next bookmark", "", "Ctrl+.", partial(go, 1), "", partial(beyond, 1)),
        Command("Previous bookmark", "", "Ctrl+,", partial(go, -1), "", partial(beyond, -1)),
    )


class _Bookmarks(Dialog):
    """It replaces `bench.bookmarks` whole, because autosave reads that on another thread."""

    title = "Bookmarks"

    def __init__(self, bench: Workbench) -> None:
        self._bench, self._name = bench, ""

    def draw(self) -> None:
        bench = self._bench
        for name, step in sorted(bench.bookmarks.items(), key=lambda mark: mark[1]):
            self._draw_row(name, step)
        step = bench.session.moment.steps if bench.session.moment else 0
        usual = f"Step {step:,}"
        widgets.field("Name", f"A name for step {step:,}")
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        _, self._name = imgui.input_text_with_hint("##Bookmark name", usual, self._name)
        name = " ".join(self._name.split())[:_LONGEST_NAME] or usual
        is_taken = bench.bookmarks.get(name, step) != step
        if is_taken:
            widgets.note("Another step has this name.", style.theme.warning)
        has_room = len(bench.bookmarks) < MOST_LISTED
        if self.buttons("Mark this step", enabled=has_room and not is_taken):
            marks = sorted((bench.bookmarks | {name: step}).items(), key=lambda mark: mark[1])
            bench.bookmarks = dict(marks)
            self.close()

    def _draw_row(self, name: str, step: int) -> None:
        bench, side = self._bench, imgui.get_frame_height() + px(4)
        imgui.push_id(widgets.literal(name))
        room = imgui.get_content_region_avail().x - side - px(8)
        label = widgets.shortened(f"{name}  ·  step {step:,}", room - px(24))
        if widgets.button(label, "Go to this step", width=room):
            bench.session.seek(step)
            self.close()
        imgui.same_line()
        if widgets.button("Remove", symbol="xmark", emphasis="quiet", compact=True):
            bench.bookmarks = {other: at for other, at in bench.bookmarks.items() if other != name}
        imgui.pop_id()
