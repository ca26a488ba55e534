"""The map under the mouse, and the line below it that says how the world stands."""

import math

from imgui_bundle import imgui

from fogwalk.scene.scene import Look
from fogwalk.window import style, widgets
from fogwalk.window.canvas import SceneView
from fogwalk.window.display import Screen
from fogwalk.window.editor.sketch import Sketch
from fogwalk.window.editor.tools import PAN, Tools
from fogwalk.window.style import px
from fogwalk.world.drawing import Cell

_MOST_PROBLEMS = 3


class Board:
    def __init__(self, screen: Screen, sketch: Sketch, tools: Tools) -> None:
        self.canvas = SceneView(screen, sketch.world)
        self.shows_sight = sketch.world.symbols is not None
        self._sketch, self._tools = sketch, tools

    def draw(self) -> None:
        canvas, sketch, tools = self.canvas, self._sketch, self._tools
        room, corner = imgui.get_content_region_avail(), imgui.get_cursor_screen_pos()
        height = room.y - imgui.get_frame_height() - px(4)
        canvas.place("Map", (room.x, height), left_pans=tools.tool == PAN)
        cell = None
        if canvas.mouse:
            x, y = canvas.scene.camera.to_world(canvas.mouse)
            cell = math.floor(x), math.floor(y)
            if imgui.is_item_clicked():
                tools.press(sketch.document, cell)
            tools.drag(sketch.document, cell)
        if not imgui.is_mouse_down(0):
            tools.release()
        sketch.refresh(is_at_rest=not imgui.is_any_item_active())
        if cell and not (0 <= cell[0] < sketch.grid.width and 0 <= cell[1] < sketch.grid.height):
            cell = None
        canvas.set_world(sketch.world)
        self._paint(cell)
        widgets.divide("below")
        with widgets.panel("status", padding=(12, 6), scrolls=False), style.font(size=style.SMALL):
            self._draw_status(cell)
        self._draw_problems(corner, room.x)

    def _paint(self, cell: Cell | None) -> None:
        grid, survey, tools = self._sketch.grid, self._sketch.survey, self._tools
        outline = tools.outline(cell) if cell and tools.tool != PAN else ()
        can_see = self.shows_sight and cell and not grid.solid[cell[1], cell[0]]
        look = Look(
            view_from=cell if can_see else None,
            path=survey.path if survey else (),
            flagged=survey.cut_off if survey else (),
            preview=outline,
            legend=False,  # it would grow and shrink, and move the map under the brush
        )
        self.canvas.paint(None, look, look_key=(cell, look.view_from, survey, len(outline)))

    def _draw_status(self, cell: Cell | None) -> None:
        grid, survey, theme = self._sketch.grid, self._sketch.survey, style.theme
        parts = []
        if survey and len(survey.path):
            parts.append(("route", theme.trail, f"Shortest path: {len(survey.path) - 1:,} moves"))
        elif not grid.start.any():
            parts.append(("shuffle", theme.muted, "Starts on any floor cell"))
        if survey and (count := len(survey.cut_off)):
            words = f"{count:,} {'cell is' if count == 1 else 'cells are'} cut off (hatched)"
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
        widgets.align_right(imgui.calc_text_size(words).x)
        imgui.text_disabled(words)

    def _draw_problems(self, corner: imgui.ImVec2, width: float) -> None:
        """Over the map and deaf to the mouse, so that their coming and going disturbs nothing."""
        if not (problems := self._sketch.problems[:_MOST_PROBLEMS]):
            return
        theme, pad = style.theme, px(8)
        imgui.set_next_window_pos((corner.x + width / 2, corner.y + pad), pivot=(0.5, 0))
        imgui.set_cursor_screen_pos(corner)
        flags = (
            imgui.ChildFlags_.auto_resize_y
            | imgui.ChildFlags_.always_use_window_padding
            | imgui.ChildFlags_.borders
        )
        with style.colours(child_bg=theme.panel.mix(theme.bad, 0.16), border=theme.bad):
            imgui.begin_child(
                "problems", (min(width - 2 * pad, px(620)), 0), flags, imgui.WindowFlags_.no_inputs
            )
        for problem in problems:
            imgui.text_colored(style.rgba(theme.bad), widgets.icon("circle-exclamation"))
            imgui.same_line()
            widgets.text(problem)
        imgui.end_child()
