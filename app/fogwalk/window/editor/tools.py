"""The drawing tools, and the stroke that one of them is making."""

import math
from functools import partial

import numpy as np
from imgui_bundle import imgui

from fogwalk.arrays import Ints
from fogwalk.window.editor.selection import Selection
from fogwalk.window.ui import widgets
from fogwalk.window.ui.commands import Command, draw_row
from fogwalk.window.ui.keys import native
from fogwalk.window.ui.style import px
from fogwalk.world.edit import brushes
from fogwalk.world.edit.brushes import Cell
from fogwalk.world.edit.document import Document

FLOOR, WALL = ".", "#"
BRUSH, LINE, RECTANGLE, FILL = "Brush", "Line", "Rectangle", "Fill"
ERASE, PICK, SELECT, PAN = "Erase", "Pick a tile", "Select", "Pan"
_THICKEST = 32


class Tools:
    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.tool = BRUSH
        self.char = WALL
        self._thickness = 1
        self._is_filled = False
        self._stroke: tuple[Cell, Cell] | None = None  # where it began, and where it has got to
        self.commands = [
            Command(tool, symbol, keys, partial(self.choose, tool), native(f"{tool}: {tip}"))
            for tool, symbol, keys, tip in (
                (BRUSH, "paintbrush", "B", "draw. It moves the only start or goal; Shift adds one"),
                (LINE, "slash", "L", "drag from end to end"),
                (RECTANGLE, "vector-square", "R", "drag from corner to corner"),
                (FILL, "fill-drip", "G", "replace a connected patch of one tile"),
                (ERASE, "eraser", "E", "turn cells back into floor"),
                (PICK, "eye-dropper", "I", "draw next with the tile that you click"),
                (SELECT, "object-group", "S", "drag round a region, then drag it. Ctrl copies it"),
                (PAN, "hand", "H", "drag the map. The right button does this with any tool"),
            )
        ]

    @property
    def is_drawing(self) -> bool:
        return self._stroke is not None or self.selection.is_dragging

    @property
    def hint(self) -> str:
        return next(command.tip for command in self.commands if command.title == self.tool) + "."

    def choose(self, tool: str) -> None:
        self.tool = tool
        if tool not in (SELECT, PAN):
            self.selection.drop()

    def follow_selection(self) -> None:
        """A paste, or selecting all, takes up the tool that can move it."""
        if self.selection.region and self.tool != PAN:
            self.tool, self._stroke = SELECT, None

    def take_up(self, char: str) -> None:
        """Draw with this tile from now on."""
        self.char = char
        if self.tool in (ERASE, PICK, SELECT, PAN):
            self.choose(BRUSH)

    def draw_bar(self) -> None:
        draw_row(self.commands, [self.tool])
        widgets.same_line_if_room(px(96))
        if self.tool in (BRUSH, LINE, ERASE):
            imgui.set_next_item_width(px(96))
            flags = imgui.SliderFlags_.always_clamp | imgui.SliderFlags_.logarithmic
            with widgets.gauge(math.log(self._thickness, _THICKEST)):
                _, self._thickness = imgui.slider_int(
                    "##Width", self._thickness, 1, _THICKEST, "%d wide", flags
                )
            widgets.tooltip("The width of the stroke, in cells")
        elif self.tool == RECTANGLE:
            _, self._is_filled = imgui.checkbox("Filled", self._is_filled)
        elif self.tool == SELECT:
            draw_row(self.selection.buttons)
            imgui.dummy((0, 0))
        else:
            imgui.dummy((px(96), 0))

    def outline(self, cell: Cell) -> Ints:
        """The cells that a click here would begin with."""
        return brushes.line(cell, cell, self._thickness if self.tool in (BRUSH, LINE, ERASE) else 1)

    def press(self, document: Document, cell: Cell) -> None:
        x, y = cell
        is_on_map = 0 <= y < document.cells.shape[0] and 0 <= x < document.cells.shape[1]
        document.finish_step()
        if self.tool == SELECT:
            self.selection.press(cell)
        elif self.tool == PICK and is_on_map:
            self.take_up(chr(document.cells[y, x]))
        elif self.tool == FILL and is_on_map:
            document.paint(brushes.flood(document.cells, cell), self.char)
        elif self.tool in (BRUSH, LINE, RECTANGLE, ERASE):
            self._stroke = cell, cell
            self._extend(document, cell, cell, cell)

    def drag(self, document: Document, cell: Cell) -> None:
        self.selection.drag(cell)
        if self._stroke and cell != self._stroke[1]:
            self._extend(document, *self._stroke, cell)
            self._stroke = self._stroke[0], cell

    def release(self) -> None:
        self._stroke = None
        self.selection.release()

    def cancel(self, document: Document) -> None:
        if self.is_drawing:
            document.cancel_step()
        self.selection.cancel()
        self.release()

    def _extend(self, document: Document, first: Cell, last: Cell, cell: Cell) -> None:
        tile = document.legend[self.char]
        if self.tool == BRUSH and (tile.start or tile.goal) and not imgui.get_io().key_shift:
            document.cancel_step()
            document.place(cell, self.char)
        elif self.tool in (BRUSH, ERASE):
            char = self.char if self.tool == BRUSH else FLOOR
            document.paint(brushes.line(last, cell, self._thickness), char)
        elif self.tool == LINE:
            document.cancel_step()
            document.paint(brushes.line(first, cell, self._thickness), self.char)
        elif self.tool == RECTANGLE:
            document.cancel_step()
            # Far off the map, a corner would only make the array larger.
            (x, y), (far_x, far_y) = np.clip([first, cell], -1, document.cells.shape[::-1])
            document.paint(
                brushes.rectangle((x, y), (far_x, far_y), filled=self._is_filled), self.char
            )
