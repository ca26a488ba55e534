"""The map under the mouse, and the lines below it that say how the world stands."""

import math

import numpy as np
from imgui_bundle import imgui

from fogwalk.formatting import counted
from fogwalk.scene.scene import DrawOptions
from fogwalk.window.editor.preview import Preview
from fogwalk.window.editor.tools import PAN, Tools
from fogwalk.window.platform.display import Screen
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.style import px
from fogwalk.window.ui.texture import SceneView
from fogwalk.world.edit.brushes import Cell
from fogwalk.world.edit.region import Region

_MOST_PROBLEMS = 5


class MapView:
    def __init__(self, screen: Screen, preview: Preview, tools: Tools) -> None:
        self.canvas = SceneView(screen, preview.world)
        self.shows_sight = preview.grid.has_sight
        self._screen, self._preview, self._tools = screen, preview, tools
        self._view_from: Cell | None = None

    def draw(self) -> None:
        canvas, preview, tools = self.canvas, self._preview, self._tools
        room = imgui.get_content_region_avail()
        height = room.y - px(54)
        canvas.place("Map", (room.x, height), left_pans=tools.tool == PAN)
        cell = None
        if canvas.mouse:
            x, y = canvas.scene.camera.to_world(canvas.mouse)
            cell = math.floor(x), math.floor(y)
            if imgui.is_item_clicked():
                tools.press(preview.document, cell)
            tools.drag(preview.document, cell)
        if not imgui.is_mouse_down(0):
            tools.release()
        preview.refresh(is_at_rest=not imgui.is_any_item_active())
        if cell and not (0 <= cell[0] < preview.grid.width and 0 <= cell[1] < preview.grid.height):
            cell = None
        canvas.set_world(preview.world)
        self._paint(cell)
        tools.selection.hovered = cell
        if region := tools.selection.region:
            self._outline(region)
        widgets.divide("below")
        with widgets.panel("status", padding=(12, 6), scrolls=False), style.font(size=style.SMALL):
            self._draw_status(cell)
            self._draw_advice()

    def _paint(self, cell: Cell | None) -> None:
        grid, survey, tools = self._preview.grid, self._preview.survey, self._tools
        outline = self._preview.undrawn_cells()
        region = tools.selection.region
        is_grabbing = tools.selection.is_dragging or (cell and region and cell in region)
        if cell and tools.tool != PAN and not is_grabbing:
            outline = np.vstack([outline, tools.outline(cell)])
        # Over a wall the last view stays, or the fog would flash on and off as the cursor moves.
        if cell is None or tools.is_drawing or not grid.solid[cell[1], cell[0]]:
            self._view_from = cell
        options = DrawOptions(
            view_from=self._view_from if self.shows_sight else None,
            path=survey.path[1:-1] if survey else (),
            flagged=survey.cut_off if survey else (),
            preview=outline,
            legend=False,  # it would grow and shrink, and move the map under the brush
        )
        self.canvas.paint(
            None, options, options_key=(cell, options.view_from, survey, len(outline))
        )

    def _outline(self, region: Region) -> None:
        """Over the picture, so that selecting redraws no map."""
        low, high, draw = (
            imgui.get_item_rect_min(),
            imgui.get_item_rect_max(),
            imgui.get_window_draw_list(),
        )
        corners = self.canvas.scene.camera.to_pixels(np.cumsum([region.corner, region.size], 0))
        first, last = (low + imgui.ImVec2(*corner / self._screen.density) for corner in corners)
        draw.push_clip_rect(low, high, True)
        draw.add_rect_filled(first, last, style.packed(style.theme.accent, 0.16))
        draw.add_rect(first, last, style.packed(style.theme.background), thickness=px(4))
        draw.add_rect(first, last, style.packed(style.theme.accent), thickness=px(2))
        draw.pop_clip_rect()

    def _draw_status(self, cell: Cell | None) -> None:
        grid, survey, theme = self._preview.grid, self._preview.survey, style.theme
        parts = []
        if survey and len(survey.path):
            parts.append(("route", theme.trail, f"Shortest path: {len(survey.path) - 1:,} moves"))
        elif not grid.start.any():
            parts.append(("shuffle", theme.muted, "Starts on any floor cell"))
        if survey and (count := len(survey.cut_off)):
            words = f"{counted(count, 'cell')} cannot be reached"
            parts.append(("triangle-exclamation", theme.warning, words))
        for symbol, colour, words in parts:
            imgui.text_colored(style.rgba(colour), widgets.icon(symbol))
            imgui.same_line(0, px(6))
            imgui.text(words)
            imgui.same_line(0, px(18))
        imgui.dummy((0, 0))
        words = f"{grid.width} × {grid.height}"
        if cell:
            words = f"{cell[0]},{cell[1]}  {grid.tile_name(grid.tile_at[cell[1], cell[0]])}"
        if region := self._tools.selection.region:
            words = "{} × {} selected at {},{}".format(*region.size, *region.corner)
        widgets.align_right(imgui.calc_text_size(words).x)
        imgui.text_disabled(words)

    def _draw_advice(self) -> None:
        """One line, always there, so that the map does not move when a problem comes or goes."""
        problems, room = self._preview.problems, imgui.get_content_region_avail().x
        if not problems:
            imgui.text_disabled(widgets.shortened(self._tools.hint, room))
            return
        more = f"{len(problems)} problems. " * (len(problems) > 1)
        words = f"{widgets.icon('circle-exclamation')}  {more}{problems[0]}"
        imgui.text_colored(style.rgba(style.theme.bad), widgets.shortened(words, room))
        widgets.tooltip("\n\n".join(problems[:_MOST_PROBLEMS]))
