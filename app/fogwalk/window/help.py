"""The help overlay: a short tour, and every shortcut."""

from collections.abc import Mapping, Sequence

from imgui_bundle import imgui

from fogwalk.window import style, widgets
from fogwalk.window.commands import Command
from fogwalk.window.dialogs import Dialog
from fogwalk.window.style import px

_TOUR = {
    "Watch": "Choose a world and an agent on the left, or a ready scene in the Gallery, and play.",
    "Ask why": "Pause. The right panel explains the last step; click a place to see its values.",
    "Rewind": "Drag the timeline or click the curve. The agent forgets whatever came later.",
    "Interfere": "Steer, or change a parameter. That replaces the future; Undo brings it back.",
}
_MOUSE = {
    "Wheel": "Zoom the map",
    "Drag": "Pan the map",
    "Click": "Select a place",
    "Ctrl+click": "Type into a slider",
    "Drop a file": "Open a save, world or agent",
}


class Help(Dialog):
    title = "How to use Fogwalk"
    size = (1040, 0)

    def __init__(self, groups: Mapping[str, Sequence[Command]]) -> None:
        self._groups = {
            title: keys
            for title, commands in groups.items()
            if (keys := {command.keys: command.title for command in commands if command.keys})
        } | {"Mouse": _MOUSE}

    def draw(self) -> None:
        columns = max(1, min(4, int(imgui.get_content_region_avail().x / px(230))))
        imgui.push_style_var(imgui.StyleVar_.cell_padding, (px(8), px(2)))
        self._draw_table("tour", _TOUR, columns, keys=False)
        for title, keys in self._groups.items():
            imgui.separator()
            widgets.text(title.upper(), style.theme.muted, "bold", 12)
            self._draw_table(title, keys, columns, keys=True)
        imgui.pop_style_var()

    def _draw_table(self, name: str, cells: Mapping[str, str], columns: int, *, keys: bool) -> None:
        if not imgui.begin_table(name, columns, imgui.TableFlags_.sizing_stretch_same):
            return
        for lead, words in cells.items():
            imgui.table_next_column()
            left = imgui.get_cursor_pos_x()
            widgets.text(lead, style.theme.accent, "bold", style.SMALL if keys else style.BODY)
            if keys:
                imgui.same_line()
                imgui.set_cursor_pos_x(left + px(80))
            widgets.text(words, size=style.SMALL)
        imgui.end_table()
