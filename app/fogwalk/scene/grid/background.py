"""The parts of a map that never move: floor, walls, shelves, and the signs on them."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np
import pygame
from pygame import Rect, Surface, Vector2

from fogwalk.arrays import Ints
from fogwalk.scene.draw import glyphs
from fogwalk.scene.draw.shapes import OVER, Canvas, clear_surface, pack, stamp, surface_of, wash
from fogwalk.scene.draw.text import chip, fitted, shorten
from fogwalk.scene.draw.theme import Colour, Theme
from fogwalk.scene.draw.tiles import Coat
from fogwalk.scene.grid.cell_plan import has_room
from fogwalk.scene.grid.layout import GridLayout, Shelf
from fogwalk.scene.grid.viewport import GridViewport
from fogwalk.scene.overlay.options import DrawContext

_TINT = 0.3
_LEAST_LABEL = 10
_MOST_PINNED = 12  # more starts or goals than this are shown as a region, without a mark each


class Background:
    def __init__(self, layout: GridLayout, context: DrawContext, viewport: GridViewport) -> None:
        self._layout, self._context, self._viewport = layout, context, viewport
        self._theme, self._unit = context.theme, viewport.unit
        self.fog_alpha = 0.26
        self.line_width = max(1.5 * context.scale, min(viewport.unit * 0.05, 3 * context.scale))

    @cached_property
    def ground(self) -> Surface:
        viewport, theme, layout = self._viewport, self._theme, self._layout
        ground = Surface(self._context.size, 0, 32)
        ground.fill(theme.background)
        self._frame(ground, theme.wall)
        if not viewport.visible:
            return ground
        ground.fill(theme.floor, viewport.area(viewport.visible).clip(ground.get_rect()))
        if viewport.is_detailed:
            self.rule(ground, theme.floor_line)
            coats = [self._tile_coat(index) for index in range(len(layout.grid.tiles))]
            painted = np.array([i if coat else -1 for i, coat in enumerate(coats)])
            regions = painted[viewport.rimmed(layout.grid.tile_at)]
            viewport.paint_regions(ground, regions, [coat or Coat(theme.floor) for coat in coats])
        else:
            viewport.stretch(
                ground, _overview(layout, theme).subsurface(viewport.visible), viewport.visible
            )
        self.paint_shelves(ground, layout.shelf_colours(theme))
        return ground

    @cached_property
    def fogged(self) -> Surface:
        fogged, area = self.ground.copy(), self._viewport.area(self._viewport.whole)
        self._frame(fogged, self._theme.wall.mix(self._theme.fog, self.fog_alpha))
        fogged.blit(self.ground, inside := area.clip(fogged.get_rect()), inside)
        wash(fogged, area, self._theme.fog, self.fog_alpha)
        return fogged

    @cached_property
    def signs(self) -> Surface:
        """What stays on top of the overlays: goals, endings and starts."""
        layout, viewport, theme, unit = self._layout, self._viewport, self._theme, self._unit
        signs = clear_surface(self._context.size)
        least = round(6 * self._context.scale)
        for cells, colour, mark in [
            (layout.dead_ends, theme.bad, glyphs.ending),
            (layout.paying_exits, theme.good, glyphs.paying_exit),
            (layout.goals, theme.goal, glyphs.goal),
        ]:
            coat = Coat(colour, 0.22, unit * 0.05, unit * 0.16, self.line_width * 0.8)
            viewport.paint_cells(signs, cells, coat)
            if viewport.is_detailed or len(cells) <= _MOST_PINNED:
                sprite = mark(max(round(unit * 0.24), least * (len(cells) <= _MOST_PINNED)), theme)
                shown = viewport.on_screen(cells)
                centres = viewport.centres(shown)
                centres[np.isin(shown, list(self._rewards)), 1] -= unit * 0.13  # above its reward
                for centre in centres.tolist():
                    stamp(signs, sprite, centre)
        self.uncover_labels(signs)
        self._mark_winds(signs)
        self._mark_starts(signs, least)
        for label, area in self._reward_labels:
            signs.blit(label, area, special_flags=OVER)
        return signs

    def paint_shelves(self, surface: Surface, colours: Sequence[Colour]) -> None:
        """Paint and label the departments, with a colour for each instance."""
        viewport, unit = self._viewport, self._unit
        if not colours or not viewport.visible:
            return
        coats = [Coat(colour, 1, max(1, round(unit * 0.07)), unit * 0.2) for colour in colours]
        viewport.paint_regions(surface, viewport.rimmed(self._layout.shelf_at), coats)
        for label, area in self._labels(colours):
            surface.blit(label, area, special_flags=OVER)

    def uncover_labels(self, layer: Surface) -> None:
        """Cut holes in a layer where it would hide a name that bulges out of its shelf."""
        for area in self.label_areas:
            pygame.draw.rect(layer, (0, 0, 0, 0), area, border_radius=min(area.size) // 2)

    @cached_property
    def label_areas(self) -> list[Rect]:
        return [area for _, area in self._labels(self._layout.shelf_colours(self._theme))]

    def _labels(self, colours: Sequence[Colour]) -> Iterator[tuple[Surface, Rect]]:
        near = Rect((0, 0), self._context.size).inflate(400, 400)
        for shelf in self._layout.shelves if self._unit >= 4 * self._context.scale else ():
            if self._layout.shelf_at[int(shelf.centre[1]), int(shelf.centre[0])] < 0:
                continue
            if near.collidepoint(centre := self._viewport.pixel(shelf.centre)) and (
                label := self._label(shelf, colours[shelf.instance])
            ):
                yield label, label.get_rect(center=centre)

    def _label(self, shelf: Shelf, colour: Colour) -> Surface | None:
        """The name along the shelf, or across it if that is as large. It may bulge out sideways."""
        name, scale, ink = shorten(shelf.name, 30), self._context.scale, colour.ink
        size = max(min(self._unit * 0.95, 15 * scale), self._unit * 0.5)
        wide, tall = (Vector2(shelf.size) - Vector2(0.24)) * self._unit
        length, depth = max(wide, tall), min(wide, tall)
        least = round(_LEAST_LABEL * scale)
        label = fitted(name, (length, depth), max(size, least), ink)
        across = fitted(name, (wide, tall), max(size, least), ink)
        if across and label and across.height >= label.height >= least * 1.25:
            return across
        if label is None or label.height < least * 1.25:
            tag = chip(name, least, colour)
            label = tag if tag.width <= length + 2 * self._unit else label
        if label is None:
            return fitted(name[0].upper(), (wide, tall), size, ink)
        return pygame.transform.rotate(label, 90) if tall > wide else label

    def _tile_coat(self, index: int) -> Coat | None:
        tile, colour = (
            self._layout.grid.tiles[index],
            self._layout.ground_colour(index, self._theme),
        )
        if colour is None:
            return None
        if tile.solid:
            return Coat(colour, rounding=min(self._unit * 0.2, 4 * self._context.scale))
        alpha = 0.6 if tile.restart else _TINT
        if push := self._layout.wind_of(index):
            alpha = min(alpha, 0.04 + 0.09 * max(map(abs, push)))
        return Coat(colour, alpha, self._unit * 0.04, self._unit * 0.12, hatched=tile.restart)

    def _frame(self, surface: Surface, colour: Colour) -> None:
        """The map's edge is a wall, so it is drawn as one."""
        width = round(min(max(2, self._unit * 0.12), 7 * self._context.scale))
        area = self._viewport.area(self._viewport.whole)
        for wider in area.inflate(2 * width, 0), area.inflate(0, 2 * width):
            surface.fill(colour, wider.clip(surface.get_rect()))
        corner = Canvas.centred(width)
        corner.disc(glyphs.ORIGIN, width, colour)
        sprite = corner.sprite()
        for centre in area.topleft, area.topright, area.bottomleft, area.bottomright:
            stamp(surface, sprite, centre)

    def rule(self, surface: Surface, colour: tuple[int, ...]) -> None:
        """Draw the lines between cells."""
        area, unit = self._viewport.area(self._viewport.visible), int(self._unit)
        width = max(1, round(self._context.scale * 0.7))
        lines = [Rect(x, area.top, width, area.height) for x in range(area.left, area.right, unit)]
        lines += [Rect(area.left, y, area.width, width) for y in range(area.top, area.bottom, unit)]
        for line in lines:
            surface.fill(colour, line.clip(surface.get_rect()))

    def _mark_winds(self, signs: Surface) -> None:
        """In a large cell the mark moves to a corner, to leave room for arrows."""
        grid, viewport, unit = self._layout.grid, self._viewport, self._unit
        is_roomy = has_room(unit, self._context.scale)
        colour = self._theme.accent.mix(self._theme.text, 0.35)
        for index in grid.tiles_used if viewport.is_detailed else ():
            if push := self._layout.wind_of(index):
                sprite = glyphs.wind(round(unit * (0.12 if is_roomy else 0.26)), push, colour)
                cells = viewport.on_screen(np.flatnonzero(grid.tile_at == index))
                for x, y in viewport.centres(cells).tolist():
                    stamp(signs, sprite, (x + unit * 0.31 * is_roomy, y - unit * 0.31 * is_roomy))

    def _mark_starts(self, signs: Surface, least: int) -> None:
        viewport, theme, unit, starts = self._viewport, self._theme, self._unit, self._layout.starts
        is_roomy = has_room(unit, self._context.scale)
        inset = 0 if is_roomy else unit * 0.05  # clear of any numbers
        coat = Coat(theme.good, 0.1, inset, unit * 0.16, self.line_width * 0.8)
        viewport.paint_cells(signs, starts, coat)
        if len(starts) > _MOST_PINNED:
            return
        # In a large cell the mark moves to a corner, to leave room for arrows.
        radius = max(round(least * 0.7), round(unit * 0.11)) if is_roomy else round(unit * 0.38)
        sprite = glyphs.start(radius if is_roomy else max(least, radius), theme)
        for x, y in viewport.centres(starts).tolist():
            stamp(signs, sprite, Vector2(x, y) - Vector2(unit * 0.35 * is_roomy))
        if self._layout.world.symbols and len(starts) and viewport.is_detailed and not is_roomy:
            size = round(max(9, min(unit * 0.55, 12 * self._context.scale)))
            label = chip("entrance", size, theme.good)
            x, y = viewport.centres(starts).mean(axis=0)
            is_low = y > viewport.area(viewport.whole).centery
            stamp(signs, label, (x, y + (unit + label.height + 2) / 2 * (1 if is_low else -1)))

    @cached_property
    def reward_areas(self) -> Ints:
        return np.array([area for _, area in self._reward_labels], np.int64).reshape(-1, 4)

    @cached_property
    def _rewards(self) -> dict[int, str]:
        """By flat cell on screen, what entering it pays, if there is room to say so."""
        if not has_room(self._unit, self._context.scale):
            return {}
        cells, texts = self._layout.rewards
        shown = np.flatnonzero(np.isin(cells, self._viewport.on_screen(cells)))
        return {int(cells[index]): str(texts[index]) for index in shown}

    @cached_property
    def _reward_labels(self) -> list[tuple[Surface, Rect]]:
        """Large where the agent never stands, and elsewhere in a corner, clear of its values."""
        grid, theme, unit, labels = self._layout.grid, self._theme, self._unit, []
        scale, cells = self._context.scale, np.array(list(self._rewards), np.int64)
        centres = self._viewport.centres(cells).tolist()
        for (cell, text), (x, y) in zip(self._rewards.items(), centres, strict=True):
            if grid.ends.flat[cell] or grid.restart.flat[cell]:
                size = min(unit * (0.27 if grid.ends.flat[cell] else 0.34), 36 * scale)
                if label := fitted(text, (unit * 0.82, unit), max(size, 10), theme.text):
                    drop = unit * 0.28 * grid.ends.flat[cell]
                    labels.append((label, label.get_rect(center=(x, y + drop))))
            elif unit >= 34 * scale:
                size = min(max(unit * 0.14, 8 * scale), 18 * scale)
                label = chip(text, round(size), theme.raised, theme.text)
                corner = x - unit * 0.48, y + unit * 0.48
                labels += [(label, label.get_rect(bottomleft=corner))] * (label.width < unit)
        return labels


@lru_cache(maxsize=2)
def _overview(layout: GridLayout, theme: Theme) -> Surface:
    """The map's tiles at one pixel to a cell."""
    colours = []
    for index, tile in enumerate(layout.grid.tiles):
        colour = layout.ground_colour(index, theme) or theme.floor
        colours.append(colour if tile.solid else theme.floor.mix(colour, _TINT))
    return surface_of(pack(colours)[layout.grid.tile_at])
