"""How the map shares its room with one panel, below it or beside it."""

from collections.abc import Callable
from typing import NamedTuple

from imgui_bundle import imgui

from fogwalk.window.ui import widgets

Size = tuple[float, float]
_WORTH_THE_NARROWNESS = 1.15  # a curve reads better in a wide panel


class Share(NamedTuple):
    """The map gives up a `width` on its right, or a `height` below it, or neither."""

    width: float = 0
    height: float = 0

    def left_of(self, room: imgui.ImVec2) -> Size:
        return max(1.0, room.x - self.width), max(1.0, room.y - self.height)

    def draw(self, draw_map: Callable[[], None], draw_panel: Callable[[], None]) -> None:
        with widgets.panel("map", (-self.width, -self.height), padding=(0, 0), scrolls=False):
            draw_map()
        if any(self):
            widgets.divide("right" if self.width else "below")
            with widgets.panel("with the map", padding=(0, 0), scrolls=False):
                draw_panel()


def best_share(
    room: imgui.ImVec2, width: float, height: float, cell_size: Callable[[Size], float]
) -> Share:
    """`cell_size` gives the size of the map's cells in a room."""
    beside, below = Share(width=round(width)), Share(height=round(height))
    is_better = cell_size(beside.left_of(room)) > _WORTH_THE_NARROWNESS * cell_size(
        below.left_of(room)
    )
    return beside if is_better else below
