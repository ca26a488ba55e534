"""What a map is made of, worked out once for each world."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pygame import Surface

from fogwalk.arrays import Bools, Ints
from fogwalk.engine import Moment
from fogwalk.formatting import percent, signed
from fogwalk.scene.draw import glyphs
from fogwalk.scene.draw.shapes import Point
from fogwalk.scene.draw.text import shorten
from fogwalk.scene.draw.theme import Colour, Theme, key_colour, symbol_colour
from fogwalk.scene.legend import Key
from fogwalk.scene.overlay.fill import Fill
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.overlay.places import Place, place_at
from fogwalk.scene.painter import WorldLayout, clockwise, paid_on_ending
from fogwalk.world import World
from fogwalk.world.core.sparse import firsts
from fogwalk.world.grid.geometry import Grid
from fogwalk.world.grid.motion import action_table


@dataclass(frozen=True)
class Shelf:
    """The stretch of a department's instance that carries its name."""

    instance: int
    name: str
    centre: tuple[float, float]
    size: tuple[int, int]


class GridLayout(WorldLayout):
    largest_unit = 170

    def __init__(self, world: World) -> None:
        assert world.grid is not None
        self.world = world
        self.grid: Grid = world.grid
        self.extent = self.grid.width, self.grid.height

    def position(self, state: int) -> tuple[float, float]:
        x, y = self.grid.position(state)
        return x + 0.5, y + 0.5

    def place(self, point: Point) -> Place | None:
        return place_at(self.world, math.floor(point[0]), math.floor(point[1]))

    def tile_colour(self, index: int, theme: Theme) -> Colour | None:
        """None for bare floor, and for symbols, which are drawn as shelves."""
        tile = self.grid.tiles[index]
        if key := tile.key or tile.door:
            return key_colour(self.grid, key, theme)
        if tile.symbol:
            return symbol_colour(self.world, tile.symbol, theme) if tile.once else None
        if tile.colour:
            return Colour.from_hex(tile.colour)
        if tile.solid:
            return theme.wall
        if tile.water:
            return theme.accent
        if tile.restart or (tile.reward_text and not (tile.goal or tile.ends)):
            return theme.good if tile.pays > 0 else theme.bad
        return theme.accent if self.wind_of(index) else None

    def ground_colour(self, index: int, theme: Theme) -> Colour | None:
        """Doors and items come and go, so they are no part of the ground."""
        tile = self.grid.tiles[index]
        return None if tile.is_item or tile.door else self.tile_colour(index, theme)

    def item_glyph(self, index: int, radius: int, theme: Theme) -> Surface:
        glyph = glyphs.key if self.grid.tiles[index].key else glyphs.coin
        return glyph(radius, self.tile_colour(index, theme) or theme.goal, theme)

    def wind_of(self, index: int) -> tuple[int, int] | None:
        x, y = self.grid.tiles[index].wind or (0, 0)
        return (x, y) if x or y else None

    @cached_property
    def shelf_at(self) -> Ints:
        """A map of the instances that never go away, or -1."""
        comes_and_goes = np.array([bool(tile.is_item or tile.door) for tile in self.grid.tiles])
        return np.where(comes_and_goes[self.grid.tile_at], -1, self.grid.instance_at)

    def shelf_colours(self, theme: Theme) -> list[Colour]:
        """By instance, for those that are part of the map."""
        if (symbols := self.world.symbols) is None:
            return []
        colours = [symbol_colour(self.world, name, theme) for name in self.grid.symbol_names]
        return [colours[index] for index in symbols.instance_symbol[: len(self.shelves)].tolist()]

    @cached_property
    def shelves(self) -> list[Shelf]:
        grid = self.grid
        if not grid.symbol_names:
            return []
        from scipy import ndimage

        found = []
        for instance, box in enumerate(ndimage.find_objects(grid.instance_at + 1)):
            assert box is not None
            own = grid.instance_at[box] == instance
            x, y, width, height = _largest_stretch(own)
            x, y = x + box[1].start, y + box[0].start
            name = grid.symbol_names[grid.symbol_at[y, x]]
            found.append(Shelf(instance, name, (x + width / 2, y + height / 2), (width, height)))
        return found

    def cells_of(self, instances: list[int]) -> Ints:
        """The flat cells of some of the map's instances."""
        cells, first = self._shelf_cells
        return np.concatenate([cells[:0], *(cells[first[i] : first[i + 1]] for i in instances)])

    @cached_property
    def _shelf_cells(self) -> tuple[Ints, Ints]:
        cells = np.flatnonzero(self.grid.instance_at >= 0)
        instance = self.grid.instance_at.ravel()[cells]
        return cells[np.argsort(instance)], firsts(np.bincount(instance))

    @cached_property
    def starts(self) -> Ints:
        return np.flatnonzero(self.grid.start)

    @cached_property
    def goals(self) -> Ints:
        return np.flatnonzero(self.grid.goal)

    @cached_property
    def dead_ends(self) -> Ints:
        return np.setdiff1d(np.flatnonzero(self.grid.ends & ~self.grid.goal), self.paying_exits)

    @cached_property
    def paying_exits(self) -> Ints:
        """The endings that are not goals, but have a reward above 0."""
        grid = self.grid
        pays = np.array([tile.pays > 0 for tile in grid.tiles])[grid.tile_at]
        return np.flatnonzero(grid.ends & ~grid.goal & pays)

    @property
    def state_cell(self) -> Ints:
        return self.grid.state_cell

    @cached_property
    def rewards(self) -> tuple[Ints, NDArray[np.str_]]:
        """The flat cells that pay something of their own on entering, and that amount in words."""
        grid, model = self.grid, self.world.model
        # A goal that another has replaced pays nothing, and doors and items have their own labels.
        own = [t.reward_text * (not (t.is_item or t.door or t.solid)) for t in grid.tiles]
        was_goal = np.array([tile.goal for tile in grid.tiles])[grid.tile_at] & ~grid.goal
        texts = np.array(own, object)[grid.tile_at.ravel()]
        texts[was_goal.ravel()] = ""
        # What an ending pays may come from elsewhere in the file, so it is read from the model.
        if model.outcomes.reward[model.outcomes.ends].any():
            low, high = paid_on_ending(model, self.state_cell, len(texts))
            is_sure = grid.ends.ravel() & (low == high) & (low != 0) & (texts == "")
            for amount in np.unique(low[is_sure]).tolist():
                texts[is_sure & (low == amount)] = signed(amount)
        cells = np.flatnonzero(texts != "")
        return cells, texts[cells].astype(str)

    @cached_property
    def bearings(self) -> list[int | None]:
        """By action, the eighths of a turn from the heading to where it moves or turns."""
        meant = (moves[0] for moves in action_table(self.grid.motion).values())
        return [(2 * move.turn or None) if move.way is None else move.way for move in meant]

    @cached_property
    def sectors(self) -> list[int | None] | None:
        """The action for each side of a cell, clockwise, and last for its middle.

        None if two actions go the same way.
        """
        action_by_way = {way: action for action, way in enumerate(self.bearings)}
        if len(action_by_way) < len(self.bearings):
            return None
        ways = range(0, 8, 1 if any(way and way % 2 for way in self.bearings) else 2)
        return [action_by_way.get(way) for way in (*ways, None)]

    def fill_hint(self, fill: Fill) -> str:
        if fill.on_symbols or fill.cells or fill.scale == "probability":
            return ""
        if not self.grid.has_headings:
            names = self.world.model.action_names
            if not (fill.by_action and self.sectors):
                return clockwise(names) * fill.by_action
            middle = self.sectors[-1]
            return f"the middle shows {'their mean' if middle is None else names[middle]}"
        if fill.by_action:
            return f"one disc for each heading, {clockwise(self.world.model.action_names)}"
        return "a triangle for each heading"

    def arrow_keys(self, theme: Theme, size: int) -> list[Key]:
        def arrow(direction: int | None, chance: float) -> Surface:
            length = round(glyphs.ARROW_SIZES * chance**0.5)
            return glyphs.policy_arrow(size, direction, length, theme.text)

        keys = [Key(arrow(1, chance), percent(chance)) for chance in (0.25, 0.5, 1)]
        if self.grid.has_headings:
            keys.append(Key(None, "one set for each heading"))
        if None in self.bearings:
            keys.append(Key(arrow(None, 1), "stays"))
        return keys

    def keys(
        self, moment: Moment | None, options: DrawOptions, theme: Theme, size: int
    ) -> list[Key]:
        grid, symbols, radius = self.grid, self.world.symbols, size // 2
        keys = []
        if moment:
            keys.append(Key(glyphs.agent(radius, theme, 1 if grid.has_headings else None), "agent"))
        if len(self.starts):
            keys.append(Key(glyphs.start(radius + 1, theme), "entrance" if symbols else "start"))
        if len(self.goals):
            named = f": {shorten(goal, 30)}" if (goal := self.world.goal) else ""
            keys.append(Key(glyphs.goal(radius + 1, theme), f"goal{named}"))
        if len(self.paying_exits):
            keys.append(Key(glyphs.paying_exit(radius, theme), "pays and ends the episode"))
        if len(self.dead_ends):
            keys.append(Key(glyphs.ending(radius, theme), "ends the episode"))
        for index in grid.tiles_used:
            if picture := self._tile_picture(index, theme, size):
                notes = grid.tile_effects(index)
                name = shorten(grid.tile_name(index), 30) + (f" ({', '.join(notes)})" * bool(notes))
                keys.append(Key(picture, name))
        if grid.has_sight and moment:
            keys.append(Key(glyphs.swatch(size, theme.light, 0.3, True), "in view"))
            if symbols and symbols.errs:
                keys.append(Key(glyphs.swatch(size, theme.bad, 0, True), "missed or mistaken"))
            if symbols and symbols.noise_count:
                keys.append(Key(glyphs.noise(size // 3, theme.noise, theme, True), "noise symbol"))
        if moment and grid.sensed_walls:
            for wall, is_false, text in [
                (True, False, "senses a wall"),
                (False, False, "senses none"),
                (True, True, "false reading"),
            ]:
                keys.append(Key(glyphs.sensor(round(size * 1.5), 0, wall, is_false, theme), text))
        if options.changes is not None and moment and moment.axes:
            keys.append(Key(glyphs.swatch(size, theme.changed, 0, True), "just learned"))
        if len(options.flagged):
            keys.append(Key(glyphs.swatch(size, theme.warning, 0.3, True), "cannot be reached"))
        return keys

    def _tile_picture(self, index: int, theme: Theme, size: int) -> Surface | None:
        tile, colour = self.grid.tiles[index], self.tile_colour(index, theme)
        if tile.door:
            return glyphs.door(size, key_colour(self.grid, tile.door, theme))
        if tile.is_item:
            return self.item_glyph(index, round(size * 0.65), theme)
        if push := self.wind_of(index):
            return glyphs.wind(round(size * 0.55), push, theme.accent)
        if colour and colour != theme.wall:
            return glyphs.swatch(size, colour, 1 if tile.solid else 0.4, True)
        return None


def _largest_stretch(own: Bools) -> tuple[int, int, int, int]:
    """(x, y, width, height) of a rectangle inside a shape, grown from its longest straight run."""
    if own.all():
        return 0, 0, own.shape[1], own.shape[0]
    y, x, width, height = _longest_band(own)
    left, top, tall, wide = _longest_band(own.T)
    return (x, y, width, height) if width >= tall else (left, top, wide, tall)


def _longest_band(own: Bools) -> tuple[int, int, int, int]:
    """(row, column, length, rows) of the longest run along a row, and the like rows below it."""
    edges = np.diff(np.pad(own, ((0, 0), (1, 1))).astype(np.int8))
    (rows, begins), (_, ends) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    best = (ends - begins).argmax()
    row, begin, end = int(rows[best]), int(begins[best]), int(ends[best])
    return row, begin, end - begin, int(own[row:, begin:end].all(axis=1).cumprod().sum())
