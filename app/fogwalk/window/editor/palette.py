"""The tiles that can be drawn, and the making of new ones."""

from collections.abc import Callable
from functools import partial
from itertools import chain, count
from typing import Any

from imgui_bundle import imgui

from fogwalk.errors import FogwalkError
from fogwalk.scene.draw.theme import Colour, symbol_colour
from fogwalk.scene.grid.layout import GridLayout
from fogwalk.window.editor.fields import Fields, parse_number
from fogwalk.window.editor.preview import Preview
from fogwalk.window.editor.tools import WALL, Tools
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.dialogs import Dialog
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Workbench
from fogwalk.world.core import limits
from fogwalk.world.core.spec import STANDARD_TILES, WAYS, Tile, mean_and_sd
from fogwalk.world.edit.document import Document
from fogwalk.world.grid.geometry import EIGHT_STEPS

_DEPARTMENT, _REWARD, _KEY, _WIND = "Department", "Reward", "Key and door", "Wind"
_KEY_NAMES = ("red", "blue", "gold", "green", "purple", "orange", "pink", "silver")
# What each kind does, its keys, and the reward that it starts with if it pays one.
_KINDS: dict[str, tuple[str, dict[str, Any], str | None]] = {
    _DEPARTMENT: ("A shelf that the agent sees from nearby. It can be the goal.", {}, None),
    _REWARD: ("Floor with a reward each time it is entered. The reward may be negative.", {}, "1"),
    "Pick-up": ("Pays once in an episode. Each one drawn doubles the states.", {"once": True}, "1"),
    _KEY: ("Two tiles: a key, and a door that is a wall until that key is held.", {}, None),
    _WIND: ("A step from here is then pushed on, cell by cell, up to a wall.", {}, None),
    "Exit": ("Pays, and ends the episode. It does not count as the goal.", {"ends": True}, "0.5"),
    "Pit": ("Ends the episode without reaching the goal.", {"ends": True}, "0"),
    "Cliff": ("Sends the agent back to the start, in the same episode.", {"restart": True}, "-1"),
    "Goal": ("A goal with a reward of its own.", {"goal": True}, "2"),
    "Wall": ("A wall that can have a colour of its own.", {"wall": True}, None),
}
_SD_TIP = "Above 0, the reward is drawn from a normal distribution with this standard deviation"


def _label(words: str, tip: str = "") -> None:
    widgets.field(words, tip, 72)


def _payment(mean: object, sd: object) -> Any:
    return {"mean": mean, "sd": sd} if sd else mean


def _choose_wind(push: list[int], label: Callable[[str], None]) -> list[int]:
    """A wind that is not along one of the eight ways is left as it is, until a way is chosen."""
    strength = max(map(abs, push))
    ways = {
        name: [x * max(strength, 1), y * max(strength, 1)]
        for name, (x, y) in zip(WAYS, EIGHT_STEPS, strict=True)
    }
    present = next((name for name in ways if ways[name] == push), str(push))
    label("Blows")
    push = ways.get(widgets.choice("Blows", present, ways), push)
    if present in ways:
        label("Cells")
        edited, chosen = imgui.input_int("##Cells", strength)
        if edited:
            push = [part // strength * min(max(chosen, 1), limits.WIND) for part in push]
    return push


class NewTile(Dialog):
    title = "New tile"

    def __init__(self, document: Document, kind: str, then: Callable[[str], None]) -> None:
        self._document, self._kind, self._then = document, kind, then
        self._name = self._problem = ""
        self._reward, self._sd, self._push = _KINDS[kind][2], "", [0, -1]

    def draw(self) -> None:
        _label("Kind")
        if (kind := widgets.choice("Kind", self._kind, _KINDS)) != self._kind:
            self._kind, self._reward = kind, _KINDS[kind][2]
        widgets.note(_KINDS[kind][0])
        _label("Name")
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        hint = "such as cheese" if kind == _DEPARTMENT else self._usual_name()
        _, self._name = imgui.input_text_with_hint("##New name", hint, self._name)
        if self._reward is not None:
            _label("Reward")
            _, self._reward = imgui.input_text("##New reward", self._reward)
            _label("Deviation", _SD_TIP)
            _, self._sd = imgui.input_text_with_hint("##New deviation", "0", self._sd)
        if kind == _WIND:
            self._push = _choose_wind(self._push, _label)
        if self._problem:
            widgets.text(self._problem, style.theme.bad)
        if self.buttons("Add", enabled=kind != _DEPARTMENT or bool(self._name.strip())):
            self._add()

    def _usual_name(self) -> str:
        if self._kind != _KEY:
            return self._kind.lower()
        taken = {tile.key for tile in self._document.legend.values()}
        names = chain(_KEY_NAMES, map(str, count(1)))
        return next(name for name in names if name not in taken)

    def _add(self) -> None:
        name = self._name.strip() or self._usual_name()
        label = {_DEPARTMENT: "symbol", _KEY: "key"}.get(self._kind, "name")
        keys: dict[str, Any] = {label: name}
        if self._reward is not None:
            keys["reward"] = _payment(
                parse_number(self._reward), parse_number(self._sd.strip() or "0")
            )
        if self._kind == _WIND:
            keys["wind"] = self._push
        try:
            char = self._document.add_tile(**keys, **_KINDS[self._kind][1])
            if self._kind == _KEY:
                self._document.add_tile(door=name)
            self._then(char)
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
        self._draw_adder(_REWARD, "Add a reward, pick-up, exit, pit, cliff or goal")
        for kind, tip in (_KEY, "Add a key and its door"), (_WIND, "Add a wind"):
            widgets.same_line_if_room(widgets.button_width(kind, "plus"))
            self._draw_adder(kind, tip)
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
        note = tile.reward_text or ("{}, {}".format(*tile.wind) if tile.wind else note)
        spare = width - imgui.calc_text_size(note).x
        shown = widgets.shortened(name, spare - side - px(16))
        draw.add_text((at.x + side + px(10), at.y), style.packed(theme.text), shown)
        draw.add_text((at.x + spare, at.y), style.packed(theme.muted), note)

    def _colour(self, index: int) -> Colour:
        world, tile, theme = self._preview.world, self._preview.grid.tiles[index], style.theme
        if tile.symbol and not (tile.key or tile.door):
            return symbol_colour(world, tile.symbol, theme)
        ending = theme.good if tile.pays > 0 else theme.bad
        marked = ((tile.start, theme.good), (tile.goal, theme.goal), (tile.ends, ending))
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
        for kind, key in ("key", tile.key), ("door", tile.door):
            if key:
                self._draw_key(char, kind, key)
        if tile.wind and (push := _choose_wind(tile.wind, fields.label)) != tile.wind:
            fields.set(("legend", char, "wind"), push)
        if not tile.solid:
            self._draw_reward(char, tile)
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

    def _draw_key(self, char: str, kind: str, key: str) -> None:
        fields, legend = self._fields, self._preview.document.legend
        if kind == "door":
            fields.label("Opened by")
            keys = dict.fromkeys(tile.key for tile in legend.values() if tile.key)
            if (chosen := widgets.choice("Opened by", key, keys)) != key:
                fields.set(("legend", char, "door"), chosen)
        elif name := fields.entry("Key", key, "Its doors follow the new name"):
            with self._bench.reporting():
                for other, tile in legend.items():
                    for role in ("key", "door"):
                        if getattr(tile, role) == key:
                            self._preview.document.set(("legend", other, role), name)

    def _draw_reward(self, char: str, tile: Tile) -> None:
        fields, path = self._fields, ("legend", char, "reward")
        mean, sd = mean_and_sd(tile.reward)
        shown = None if tile.reward is None else mean
        if (
            typed := fields.entry("Reward", shown, "The reward for entering this tile")
        ) is not None:
            fields.set(path, _payment(parse_number(typed), sd) if typed else None)
        if tile.reward is None:
            return
        if (typed := fields.entry("Deviation", sd or None, _SD_TIP, "0")) is not None:
            fields.set(path, _payment(mean, parse_number(typed)))
        can_be_taken = not (tile.goal or tile.ends or tile.restart or tile.start or tile.key)
        if can_be_taken and imgui.checkbox("Once in an episode", tile.once)[0]:
            fields.set(("legend", char, "once"), None if tile.once else True)


def _describe(tile: Tile) -> str:
    effects = {
        "Seen as a symbol.": tile.symbol,
        "Blocks moves and sight.": tile.solid,
        "Episodes start here.": tile.start,
        "Entering it reaches the goal.": tile.goal,
        "Entering it ends the episode.": tile.ends and not tile.goal,
        "Sends the agent back to the start.": tile.restart,
        "It can be entered only from other water.": tile.water,
        f"Entering it picks up the {tile.key} key.": tile.key,
        f"A wall until the {tile.door} key is held.": tile.door,
        "It pays once in an episode.": tile.once,
        "A step from here is then pushed by the wind.": tile.wind,
    }
    return " ".join(words for words, is_so in effects.items() if is_so) or "Can be walked on."
