"""The tiles that can be drawn, and the making of new ones."""

from collections.abc import Callable
from functools import partial
from typing import Any

from imgui_bundle import imgui

from fogwalk.errors import FogwalkError
from fogwalk.formatting import signed
from fogwalk.scene.draw.theme import Colour, symbol_colour
from fogwalk.scene.grid.layout import GridLayout
from fogwalk.window.editor.fields import Fields, parse_number
from fogwalk.window.editor.preview import Preview
from fogwalk.window.editor.tools import WALL, Tools
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.dialogs import Dialog
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Workbench
from fogwalk.world.core.spec import STANDARD_TILES, Tile
from fogwalk.world.edit.document import Document

_DEPARTMENT, _REWARD = "Department", "Reward"
# What each kind does, its keys, and the reward that it starts with if it pays one.
_KINDS: dict[str, tuple[str, dict[str, bool], str | None]] = {
    _DEPARTMENT: ("A shelf that the agent sees from nearby. It can be the goal.", {}, None),
    _REWARD: ("Floor with a reward each time it is entered. The reward may be negative.", {}, "1"),
    "Pit": ("Ends the episode without reaching the goal.", {"ends": True}, "0"),
    "Cliff": ("Sends the agent back to the start, in the same episode.", {"restart": True}, "-1"),
    "Goal": ("A goal with a reward of its own.", {"goal": True}, "2"),
    "Wall": ("A wall that can have a colour of its own.", {"wall": True}, None),
}


class NewTile(Dialog):
    title = "New tile"

    def __init__(self, document: Document, kind: str, then: Callable[[str], None]) -> None:
        self._document, self._kind, self._then = document, kind, then
        self._name = self._problem = ""
        self._reward = _KINDS[kind][2]

    def draw(self) -> None:
        widgets.field("Kind")
        if (kind := widgets.choice("Kind", self._kind, _KINDS)) != self._kind:
            self._kind, self._reward = kind, _KINDS[kind][2]
        widgets.note(_KINDS[kind][0])
        widgets.field("Name")
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        hint = "such as cheese" if kind == _DEPARTMENT else kind.lower()
        _, self._name = imgui.input_text_with_hint("##New name", hint, self._name)
        if self._reward is not None:
            widgets.field("Reward")
            _, self._reward = imgui.input_text("##New reward", self._reward)
        if self._problem:
            widgets.text(self._problem, style.theme.bad)
        if self.buttons("Add", enabled=kind != _DEPARTMENT or bool(self._name.strip())):
            self._add()

    def _add(self) -> None:
        name = self._name.strip() or self._kind.lower()
        keys: dict[str, Any] = {"symbol" if self._kind == _DEPARTMENT else "name": name}
        if self._reward is not None:
            keys["reward"] = parse_number(self._reward)
        try:
            self._then(self._document.add_tile(**keys, **_KINDS[self._kind][1]))
        except FogwalkError as error:
            self._problem = str(error)
        else:
            self.close()


class Palette:
    def __init__(self, bench: Workbench, preview: Preview, tools: Tools) -> None:
        self._bench, self._preview, self._tools = bench, preview, tools
        self._fields = Fields(bench, preview.document)

    def draw(self) -> None:
        grid, tools = self._preview.grid, self._tools
        widgets.heading("Tiles")
        self._draw_adder(_DEPARTMENT, "Add a department")
        widgets.same_line_if_room(widgets.button_width(_REWARD, "plus"))
        self._draw_adder(_REWARD, "Add a reward, pit, cliff or goal")
        imgui.dummy((0, 0))
        for index in range(len(grid.chars)):
            self._draw_row(index)
        if tools.char in grid.chars and tools.char not in STANDARD_TILES:
            self._draw_details(grid.chars.index(tools.char))

    def _draw_adder(self, kind: str, tip: str) -> None:
        if widgets.button(kind, tip, symbol="plus"):
            self._bench.dialogs.show(NewTile(self._preview.document, kind, self._tools.take_up))

    def _draw_row(self, index: int) -> None:
        grid, tools, theme = self._preview.grid, self._tools, style.theme
        char, tile, name = grid.chars[index], grid.tiles[index], grid.tile_name(index)
        at, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
        if imgui.selectable(f"##tile {index}", char == tools.char)[0]:
            tools.take_up(char)
        tip = f"{_describe(tile)} Written “{char}” in the file."
        widgets.tooltip(tip, str(index + 1) * (index < 9))
        draw, side = imgui.get_window_draw_list(), imgui.get_text_line_height()
        colour = self._colour(index)
        low, high = (at.x, at.y - px(1)), (at.x + side + px(2), at.y + side + px(1))
        draw.add_rect_filled(low, high, style.packed(colour), px(4))
        draw.add_rect(low, high, style.packed(theme.border), px(4))
        with style.font("mono", style.SMALL):
            corner = (imgui.ImVec2(*low) + imgui.ImVec2(*high) - imgui.calc_text_size(char)) * 0.5
            draw.add_text(corner, style.packed(colour.ink), char)
        note = "goal" if tile.symbol and tile.symbol == self._preview.world.goal else ""
        if tile.reward:
            note = signed(tile.reward)
        spare = width - imgui.calc_text_size(note).x
        shown = widgets.shortened(name, spare - side - px(16))
        draw.add_text((at.x + side + px(10), at.y), style.packed(theme.text), shown)
        draw.add_text((at.x + spare, at.y), style.packed(theme.muted), note)

    def _colour(self, index: int) -> Colour:
        world, tile, theme = self._preview.world, self._preview.grid.tiles[index], style.theme
        if tile.symbol:
            return symbol_colour(world, tile.symbol, theme)
        marked = ((tile.start, theme.good), (tile.goal, theme.goal), (tile.ends, theme.bad))
        plain = next((colour for is_so, colour in marked if is_so), theme.floor)
        return GridLayout(world).tile_colour(index, theme) or plain

    def _draw_details(self, index: int) -> None:
        document, grid, fields = self._preview.document, self._preview.grid, self._fields
        char, tile = grid.chars[index], grid.tiles[index]
        widgets.heading("This tile")
        imgui.push_id(index)
        if name := fields.entry("Tile name", tile.symbol or tile.name):
            fields.set(("legend", char, "symbol" if tile.symbol else "name"), name)
            if tile.symbol and document.spec.goal == tile.symbol:
                fields.set(("goal",), document.legend[char].symbol)
        if not tile.solid:
            fields.number(
                "Reward",
                ("legend", char, "reward"),
                tile.reward,
                "The reward for entering this tile",
            )
        fields.label("Colour")
        flags = imgui.ColorEditFlags_.no_inputs | imgui.ColorEditFlags_.no_options
        edited, parts = imgui.color_edit3("##Colour", list(self._colour(index).floats()[:3]), flags)
        if edited:
            fields.set(("legend", char, "colour"), Colour(*(round(255 * p) for p in parts[:3])).hex)
        if widgets.button(
            "Remove", "Take it off the map and out of the legend", symbol="trash", emphasis="quiet"
        ):
            self._bench.ui_queue.post(partial(document.remove_tile, char))
            self._tools.char = WALL
        imgui.pop_id()


def _describe(tile: Tile) -> str:
    effects = {
        "Seen as a symbol.": tile.symbol,
        "Blocks moves and sight.": tile.solid,
        "Episodes start here.": tile.start,
        "Entering it reaches the goal.": tile.goal,
        "Entering it ends the episode.": tile.ends and not tile.goal,
        "Sends the agent back to the start.": tile.restart,
        "It can be entered only from other water.": tile.water,
    }
    return " ".join(words for words, is_so in effects.items() if is_so) or "Can be walked on."
