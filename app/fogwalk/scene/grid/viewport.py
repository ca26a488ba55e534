"""The part of a map that is on screen, and ways to paint its cells."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pygame
from numpy.typing import NDArray
from pygame import Rect, Surface, Vector2

from fogwalk.arrays import Floats, Ints
from fogwalk.scene.draw.camera import DETAILED
from fogwalk.scene.draw.shapes import OVER, Pixels, Point, surface_of, translucent
from fogwalk.scene.draw.tiles import Coat, paint_regions
from fogwalk.scene.overlay.options import Cells, DrawContext
from fogwalk.world.grid.geometry import Grid


class GridViewport:
    def __init__(self, grid: Grid, context: DrawContext) -> None:
        self.grid = grid
        self.unit = context.camera.unit
        self.is_detailed = self.unit >= DETAILED
        self._origin = Vector2(context.camera.origin)
        left, top = map(math.floor, context.camera.to_world((0, 0)))
        right, bottom = map(math.ceil, context.camera.to_world(context.size))
        self.whole = Rect(0, 0, grid.width, grid.height)
        self.visible = Rect(left, top, right - left, bottom - top).clip(self.whole)

    def pixel(self, point: Point) -> Vector2:
        return self._origin + Vector2(point) * self.unit

    def centres(self, cells: Ints) -> Floats:
        """The pixel in the middle of each flat cell."""
        y, x = np.divmod(cells, self.grid.width)
        return np.asarray((np.column_stack([x, y]) + 0.5) * self.unit + tuple(self._origin))

    def area(self, cells: Rect) -> Rect:
        (left, top), (right, bottom) = (
            map(round, self.pixel(corner)) for corner in (cells.topleft, cells.bottomright)
        )
        return Rect(left, top, max(1, right - left), max(1, bottom - top))

    def flat(self, cells: Cells) -> Ints:
        given = np.asarray(cells, np.int64)
        if given.ndim == 1:
            return given
        x, y = given[((given >= 0) & (given < self.whole.size)).all(axis=1)].T
        flat: Ints = y * self.grid.width + x
        return flat

    def on_screen(self, cells: Ints) -> Ints:
        y, x = np.divmod(cells, self.grid.width)
        seen = self.visible
        return cells[(x >= seen.left) & (x < seen.right) & (y >= seen.top) & (y < seen.bottom)]

    def bounds(self, cells: Ints) -> Rect:
        """The visible part of the smallest box round some flat cells."""
        if not len(cells):
            return Rect(0, 0, 0, 0)
        y, x = np.divmod(cells, self.grid.width)
        box = Rect(int(x.min()), int(y.min()), int(np.ptp(x)) + 1, int(np.ptp(y)) + 1)
        return box.clip(self.visible)

    def rimmed(self, by_cell: NDArray[Any], box: Rect | None = None) -> NDArray[Any]:
        """A map's values in a box and one cell beyond. Past the map's edge they repeat."""
        box = self.visible if box is None else box
        wider = box.inflate(2, 2)
        held = wider.clip(self.whole)
        down = held.top - wider.top, wider.bottom - held.bottom
        across = held.left - wider.left, wider.right - held.right
        return np.pad(crop(by_cell, held), (down, across), mode="edge")

    def paint_regions(
        self, surface: Surface, regions: Ints, coats: Sequence[Coat], box: Rect | None = None
    ) -> None:
        """Paint a rimmed map of indices into `coats`, as plain squares if cells are tiny."""
        box = self.visible if box is None else box
        if self.is_detailed:
            paint_regions(surface, regions, self.area(box).topleft, int(self.unit), coats)
        elif regions.max() >= 0:
            inks = [translucent(c.colour, max(c.alpha, 0.7 * bool(c.outline))) for c in coats]
            packed = [a << 24 | r << 16 | g << 8 | b for r, g, b, a in inks]
            self.paint_image(surface, np.array([*packed, 0], np.uint32)[regions[1:-1, 1:-1]], box)

    def paint_cells(self, surface: Surface, cells: Ints, coat: Coat) -> None:
        """Paint some flat cells as one region."""
        if not (box := self.bounds(cells)):
            return
        y, x = np.divmod(cells, self.grid.width)
        y, x = y - box.top + 1, x - box.left + 1
        near = (x >= 0) & (x < box.width + 2) & (y >= 0) & (y < box.height + 2)
        regions = np.full((box.height + 2, box.width + 2), -1, np.int8)
        regions[y[near], x[near]] = 0
        self.paint_regions(surface, regions, [coat], box)

    def paint_image(self, surface: Surface, pixels: Pixels, box: Rect) -> None:
        """Stretch a picture of cells over their box."""
        if self.is_detailed:  # pygame's scaling would drift by a pixel or two across the screen
            image = surface_of(pixels.repeat(int(self.unit), 1).repeat(int(self.unit), 0))
            surface.blit(image, self.area(box), special_flags=OVER)
        else:
            self.stretch(surface, surface_of(pixels), box)

    def stretch(self, surface: Surface, image: Surface, box: Rect) -> None:
        area = self.area(box)
        if self.unit < 3:  # so few pixels to a cell that rounding would make walls uneven
            if image.width < area.width:
                whole = math.ceil(area.width / image.width)
                image = pygame.transform.scale_by(image, whole)
            image = pygame.transform.smoothscale(image, area.size)
        else:
            image = pygame.transform.scale(image, area.size)
        surface.blit(image, area, special_flags=OVER)


def crop(by_cell: NDArray[Any], box: Rect) -> NDArray[Any]:
    return by_cell[box.top : box.bottom, box.left : box.right]
