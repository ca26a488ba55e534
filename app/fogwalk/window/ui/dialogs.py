"""Modal dialogs. The newest one is shown, and the others wait under it."""

from collections.abc import Callable, Mapping

from imgui_bundle import imgui

from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.style import px


class Dialog:
    title = ""
    size = (440, 0)  # unscaled; a height of 0 fits the content
    is_open = True

    def draw(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        self.is_open = False

    def buttons(self, *labels: str, enabled: bool = True) -> str | None:
        """A row that ends with Cancel. The first is the default. Returns the one pressed."""
        imgui.dummy((0, px(2)))
        pressed = None
        for label in labels:
            emphasis: widgets.Emphasis = "primary" if label == labels[0] else "plain"
            if widgets.button(label, emphasis=emphasis, enabled=enabled):
                pressed = label
            widgets.same_line_if_room(px(110))
        if widgets.button("Cancel", keys="Esc"):
            self.close()
        entered = imgui.is_key_pressed(imgui.Key.enter, False) and not imgui.is_window_appearing()
        return labels[0] if entered and enabled else pressed


class Question(Dialog):
    """`answers` maps each button's label to what it does. There is always Cancel too."""

    def __init__(self, title: str, words: str, answers: Mapping[str, Callable[[], object]]) -> None:
        self.title, self._words, self._answers = title, words, answers

    def draw(self) -> None:
        widgets.text(self._words)
        if answer := self.buttons(*self._answers):
            self.close()
            self._answers[answer]()


class Dialogs:
    def __init__(self) -> None:
        self._stack: list[Dialog] = []

    @property
    def top(self) -> Dialog | None:
        return next((dialog for dialog in reversed(self._stack) if dialog.is_open), None)

    def show(self, dialog: Dialog) -> None:
        """Show `dialog`, in place of any with the same title."""
        others = [other for other in self._stack if other.is_open and other.title != dialog.title]
        self._stack = [*others, dialog]

    def draw(self) -> None:
        if not (dialog := self.top):
            return
        name = f"dialog {dialog.title}"
        if not imgui.is_popup_open(name):
            imgui.open_popup(name)
        screen = imgui.get_io().display_size
        width = min(px(dialog.size[0]), screen.x - px(16))
        tallest = min(px(dialog.size[1]) or screen.y, screen.y - px(16))
        imgui.set_next_window_pos((screen.x / 2, screen.y / 2), pivot=(0.5, 0.5))
        imgui.set_next_window_size_constraints(
            (width, tallest if dialog.size[1] else 0), (width, tallest)
        )
        flags = imgui.WindowFlags_.no_title_bar | imgui.WindowFlags_.no_move
        imgui.push_style_var(imgui.StyleVar_.window_padding, (px(20), px(16)))
        shown, _ = imgui.begin_popup_modal(
            name, None, flags | imgui.WindowFlags_.always_auto_resize
        )
        imgui.pop_style_var()
        if not shown:
            return
        imgui.align_text_to_frame_padding()
        with style.font("bold", style.LARGE):
            room = imgui.get_content_region_avail().x - px(40)
            imgui.text(widgets.shortened(dialog.title, room))
        widgets.align_right(imgui.get_frame_height() + px(4))
        crossed = widgets.button(
            "Close", symbol="xmark", keys="Esc", emphasis="quiet", compact=True
        )
        dialog.draw()
        if crossed or imgui.is_key_pressed(imgui.Key.escape, False):
            dialog.close()
        if self.top is not dialog:
            imgui.close_current_popup()
        imgui.end_popup()
