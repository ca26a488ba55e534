"""The parts of a map that come and go with what the agent carries: keys, doors and pick-ups."""

import numpy as np
from pygame import Surface, Vector2

from fogwalk.arrays import Ints
from fogwalk.scene.draw import glyphs
from fogwalk.scene.draw.shapes import stamp
from fogwalk.scene.draw.text import chip, shorten
from fogwalk.scene.draw.theme import key_colour
from fogwalk.scene.draw.tiles import Coat
from fogwalk.scene.grid.layout import GridLayout
from fogwalk.scene.grid.viewport import GridViewport
from fogwalk.scene.overlay.options import DrawContext

_MOST_PINNED = 40  # on a map of tiny cells, more items than this are only coloured


class Things:
    def __init__(self, layout: GridLayout, context: DrawContext, viewport: GridViewport) -> None:
        self._layout, self._viewport, self._theme = layout, viewport, context.theme
        self._grid, self._unit, self._scale = layout.grid, viewport.unit, context.scale
        grid = layout.grid
        self._cells = {
            index: viewport.on_screen(np.flatnonzero(grid.tile_at == index))
            for index in grid.tiles_used
            if grid.tiles[index].is_item or grid.tiles[index].door
        }

    def paint(self, surface: Surface, load: int) -> None:
        """An open door keeps its frame, and an item that was taken leaves a faint ring."""
        grid, viewport, unit = self._grid, self._viewport, self._unit
        for index, cells in self._cells.items():
            tile, item = grid.tiles[index], grid.items.item_at.ravel()[cells]
            if tile.door:
                colour, key = key_colour(self._grid, tile.door, self._theme), tile.door
                is_open = key in grid.items.keys and bool(load >> grid.items.keys.index(key) & 1)
                frame = max(1.5, unit * 0.045) * is_open
                coat = Coat(colour, 0.92 * (not is_open), unit * 0.04, unit * 0.14, frame)
                viewport.paint_cells(surface, cells, coat)
                if viewport.is_detailed and not is_open:
                    self._stamp(surface, glyphs.keyhole(round(unit * 0.2), colour.ink), cells)
                    self._label(surface, index, cells)
                    continue
            cells, is_taken = cells[item >= 0], np.int64(load) >> item[item >= 0] & 1 > 0
            colour = self._layout.tile_colour(index, self._theme) or self._theme.goal
            if viewport.is_detailed or len(cells) <= _MOST_PINNED:
                radius = round(max(unit * 0.3, 6 * self._scale))
                sprite = self._layout.item_glyph(index, radius, self._theme)
                self._stamp(surface, sprite, cells[~is_taken])
                self._label(surface, index, cells[~is_taken])
            else:
                viewport.paint_cells(surface, cells[~is_taken], Coat(colour))
            if viewport.is_detailed:
                ring = glyphs.halo(round(unit * 0.07) + 1, max(1, unit * 0.025), colour)
                self._stamp(surface, ring, cells[is_taken], (unit * 0.32, -unit * 0.32))

    def paint_held(self, surface: Surface, load: int, at: Vector2, radius: float) -> None:
        """The keys in hand, round the agent's shoulder."""
        held = [key for bit, key in enumerate(self._grid.items.keys) if load >> bit & 1]
        size = round(max(radius * 0.8, 6 * self._scale))
        for place, key in enumerate(held):
            sprite = glyphs.key(size, key_colour(self._grid, key, self._theme), self._theme)
            stamp(surface, sprite, at + glyphs.towards(0.55 + place * 0.6) * (radius + size * 0.9))

    def _label(self, surface: Surface, index: int, cells: Ints) -> None:
        """Colour alone must not be what tells one key from another."""
        if self._unit < 44 * self._scale:
            return
        tile, theme = self._grid.tiles[index], self._theme
        words = tile.door or tile.key or tile.reward_text
        size = round(max(9 * self._scale, min(self._unit * 0.15, 15 * self._scale)))
        label = chip(shorten(words, 10), size, theme.raised, theme.text)
        self._stamp(surface, label, cells, (0, self._unit * 0.45 - label.height / 2))

    def _stamp(
        self, surface: Surface, sprite: Surface, cells: Ints, by: tuple[float, float] = (0, 0)
    ) -> None:
        for centre in (self._viewport.centres(cells) + by).tolist():
            stamp(surface, sprite, centre)
