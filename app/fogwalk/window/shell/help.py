"""The help overlay: a short tour, and every shortcut."""

from collections.abc import Callable, Mapping, Sequence

from imgui_bundle import imgui

from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command
from fogwalk.window.ui.dialogs import Dialog
from fogwalk.window.ui.keys import native
from fogwalk.window.ui.style import px

_TOUR = {
    "Watch": "Choose a world and an agent on the left, or a lesson in the Gallery, and play.",
    "Ask why": "Pause. The right panel explains the last step; click a place to see its values.",
    "Rewind": "Drag the timeline or click the curve. The agent forgets whatever came later.",
    "Intervene": "Steer, or change a parameter. Later steps are replaced; Undo brings them back.",
}
_MOUSE = {
    "Drag, wheel": "Pan and zoom the map",
    "Wheel": "Zoom the curve",
    "Click": "Select a place",
    "Ctrl+click": "Type into a slider",
    "Drop a file": "Open it",
}


class Help(Dialog):
    title = "How to use Fogwalk"
    size = (1040, 0)

    def __init__(self, groups: Mapping[str, Sequence[Command]]) -> None:
        self._groups = {
            title: keys
            for title, commands in groups.items()
            if (keys := {_keys_of(command): command.title for command in commands if command.keys})
        } | {"Mouse": _MOUSE}

    def draw(self) -> None:
        columns = max(1, min(4, int(imgui.get_content_region_avail().x / px(230))))
        imgui.push_style_var(imgui.StyleVar_.cell_padding, (px(8), px(3)))
        _draw_table("tour", list(_TOUR.items()), columns, _draw_stop)
        for title, keys in self._groups.items():
            imgui.separator()
            widgets.text(title.upper(), style.theme.muted, "bold", 12)
            _draw_table(title, list(keys.items()), columns, _draw_key)
        imgui.pop_style_var()


def _keys_of(command: Command) -> str:
    return "  ".join([command.keys, *(keys for keys in command.also if command.keys not in keys)])


def _draw_table(
    name: str, cells: Sequence[tuple[str, str]], columns: int, draw: Callable[[str, str], None]
) -> None:
    """The cells read down each column, so that related ones stay together."""
    if not imgui.begin_table(name, columns, imgui.TableFlags_.sizing_stretch_same):
        return
    rows = -(-len(cells) // columns)
    for row in range(rows):
        imgui.table_next_row()
        for cell in cells[row::rows]:
            imgui.table_next_column()
            draw(*cell)
    imgui.end_table()


def _draw_stop(title: str, words: str) -> None:
    widgets.text(title, style.theme.accent, "bold")
    widgets.text(words, size=style.SMALL)


def _draw_key(keys: str, words: str) -> None:
    keys = native(keys)
    corner, left = imgui.get_cursor_screen_pos(), imgui.get_cursor_pos_x()
    with style.font("bold", style.SMALL):
        size, draw = imgui.calc_text_size(keys), imgui.get_window_draw_list()
        width = max(size.x + px(10), px(20))
        end = (corner.x + width, corner.y + size.y + px(2))
        draw.add_rect_filled(
            (corner.x, corner.y - px(2)), end, style.packed(style.theme.hover), px(4)
        )
        at = (round(corner.x + (width - size.x) / 2), corner.y)
        draw.add_text(at, style.packed(style.theme.text), keys)
    imgui.set_cursor_pos_x(left + max(px(72), width + px(6)))
    widgets.text(words, size=style.SMALL)
