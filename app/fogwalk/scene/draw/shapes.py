"""Antialiased shapes: drawn oversized, then shrunk.

Every see-through surface in the scene holds premultiplied alpha, which shrinks without fringes.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import pygame
from numpy.typing import NDArray
from pygame import Rect, Surface, Vector2

from fogwalk.arrays import Bools, Floats, Ints
from fogwalk.scene.draw.theme import Colour

Point = tuple[float, float] | Vector2
Pixels = NDArray[np.uint32]
NO_BOXES: Ints = np.zeros((0, 4), np.int64)
OVER = pygame.BLEND_PREMULTIPLIED


def clear_surface(size: tuple[int, int]) -> Surface:
    return Surface(size, pygame.SRCALPHA, 32)


def translucent(colour: Colour, alpha: float) -> tuple[int, int, int, int]:
    red, green, blue = (round(part * alpha) for part in colour)
    return red, green, blue, round(255 * alpha)


def pack(colours: Iterable[Colour]) -> Pixels:
    return np.array([0xFF000000 | r << 16 | g << 8 | b for r, g, b in colours], np.uint32)


def unpack(packed: int) -> Colour:
    return Colour(packed >> 16 & 255, packed >> 8 & 255, packed & 255)


def is_bright(colours: Pixels) -> Bools:
    shades, which = np.unique(colours, return_inverse=True)
    by_shade = np.array([unpack(shade).is_bright for shade in shades.tolist()], bool)
    return by_shade[which.reshape(colours.shape)]


def surface_of(pixels: Pixels) -> Surface:
    """A picture of packed colours by row and column, in which 0 is clear."""
    return pygame.image.frombuffer(np.ascontiguousarray(pixels).data, pixels.shape[::-1], "BGRA")


def each_pixel(pairs: Floats | Ints) -> Iterator[tuple[int, int]]:
    """Whole pixels one at a time. A list of thousands would set off the garbage collector."""
    xs, ys = pairs.astype(np.int64).T.tolist()
    return zip(xs, ys, strict=True)


def stamp(surface: Surface, sprite: Surface, centre: Point) -> None:
    corner = round(centre[0] - sprite.width / 2), round(centre[1] - sprite.height / 2)
    surface.blit(sprite, corner, special_flags=OVER)


def scatter(surface: Surface, sprites: Sequence[Surface], which: Ints, centres: Floats) -> Ints:
    """Stamp `sprites[which]` at each centre. Returns the rectangles that they cover."""
    sizes = np.array([sprite.size for sprite in sprites], np.int64).reshape(-1, 2)[which]
    corners = (centres - sizes / 2).round().astype(np.int64)
    chosen = map(sprites.__getitem__, which.tolist())
    surface.fblits(zip(chosen, each_pixel(corners), strict=True), OVER)
    return np.hstack([corners, sizes])


def touching(boxes: Ints, areas: Sequence[Rect]) -> Ints:
    """Those of many rectangles that overlap any of a few."""
    for edges in [areas[0].unionall(areas)], areas:  # the first pass leaves few for the second
        left, top, width, height = np.array([tuple(area) for area in edges]).T[:, :, None]
        x, y, across, down = boxes.T
        meets = (x < left + width) & (x + across > left) & (y < top + height) & (y + down > top)
        boxes = boxes[meets.any(axis=0)]
    return boxes


def wash(surface: Surface, area: Rect, colour: Colour, alpha: float) -> None:
    """Lay a thin coat of colour over an area."""
    coat = clear_surface((area := area.clip(surface.get_rect())).size)
    coat.fill(translucent(colour, alpha))
    surface.blit(coat, area, special_flags=OVER)


@contextmanager
def sparing(surface: Surface, labels: list[Rect], near: Rect) -> Iterator[None]:
    """Whatever is drawn meanwhile, within `near`, passes behind the labels."""
    areas = [area.clip(surface.get_rect()) for area in near.collideobjectsall(labels)]
    kept = [(surface.subsurface(area).copy(), area) for area in areas if area]
    yield
    surface.blits(kept, False)


class Canvas:
    """A clear layer over `area`. A shape replaces what is under it on the layer."""

    def __init__(self, area: Rect) -> None:
        self.area = area
        pixels = area.width * area.height
        self._zoom = 4 if pixels < 30_000 else 3 if pixels < 120_000 else 2
        self._layer = clear_surface((area.width * self._zoom, area.height * self._zoom))

    @staticmethod
    def centred(reach: float) -> "Canvas":
        """A canvas for a sprite, with the origin in its middle."""
        half = math.ceil(reach) + 1
        return Canvas(Rect(-half, -half, 2 * half, 2 * half))

    @staticmethod
    def around(points: Sequence[Point], margin: float, surface: Surface) -> "Canvas":
        """A canvas no larger than the part of `surface` near `points`."""
        xs, ys = [point[0] for point in points], [point[1] for point in points]
        area = Rect(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
        return Canvas(area.inflate(2 * margin + 6, 2 * margin + 6).clip(surface.get_rect()))

    def disc(self, centre: Point, radius: float, colour: Colour, alpha: float = 1) -> None:
        self.ring(centre, radius, 0, colour, alpha)

    def ring(
        self, centre: Point, radius: float, width: float, colour: Colour, alpha: float = 1
    ) -> None:
        ink, zoom = translucent(colour, alpha), self._zoom
        pygame.draw.circle(
            self._layer, ink, self._at(centre), round(radius * zoom), math.ceil(width * zoom)
        )

    def polygon(self, corners: Iterable[Point], colour: Colour, alpha: float = 1) -> None:
        pygame.draw.polygon(self._layer, translucent(colour, alpha), list(map(self._at, corners)))

    def box(
        self,
        centre: Point,
        size: Point,
        rounding: float,
        colour: Colour,
        alpha: float = 1,
        outline: float = 0,
    ) -> None:
        zoom = self._zoom
        corner = self._at(Vector2(centre) - Vector2(size) / 2)
        area = Rect(corner, (round(size[0] * zoom), round(size[1] * zoom)))
        ink = translucent(colour, alpha)
        pygame.draw.rect(self._layer, ink, area, math.ceil(outline * zoom), round(rounding * zoom))

    def line(self, points: Sequence[Point], width: float, colour: Colour, alpha: float = 1) -> None:
        """A stroke with round ends and joints."""
        for start, end in pairwise(map(Vector2, points)):
            if (along := end - start).length_squared() > 1e-6:
                side = along.rotate(90) * (width / 2 / along.length())
                self.polygon([start + side, end + side, end - side, start - side], colour, alpha)
        for point in points:
            self.disc(point, width / 2, colour, alpha)

    def arrow(
        self, points: Sequence[Point], width: float, head: float, colour: Colour, alpha: float = 1
    ) -> None:
        """A stroke whose tip is the last of `points`."""
        tip = Vector2(points[-1])
        shaft = [point for point in points[:-1] if tip.distance_to(point) > head] or [points[0]]
        if (back := Vector2(shaft[-1]) - tip).length_squared() < 1e-6:
            return
        back.scale_to_length(head)
        side = back.rotate(90) * 0.55
        self.line([*shaft, tip + back * 0.8], width, colour, alpha)
        self.polygon([tip, tip + back + side, tip + back * 0.85, tip + back - side], colour, alpha)

    def star(self, centre: Point, radius: float, colour: Colour) -> None:
        spokes = (
            Vector2(0, -radius * (0.46 if turn % 2 else 1)).rotate(turn * 36) for turn in range(10)
        )
        self.polygon([spoke + centre for spoke in spokes], colour)

    def cross(self, centre: Point, reach: float, width: float, colour: Colour) -> None:
        for arm in Vector2(reach, reach), Vector2(reach, -reach):
            self.line([centre - arm, centre + arm], width, colour)

    def erase(self, boxes: Ints, margin: float) -> None:
        """Clear round these rectangles, which are rows of left, top, width and height."""
        corners, sizes = boxes[:, :2] - self.area.topleft - margin, boxes[:, 2:] + 2 * margin
        for box in (np.hstack([corners, sizes]) * self._zoom).round().tolist():
            self._layer.fill((0, 0, 0, 0), Rect(box).clip(self._layer.get_rect()))

    def sprite(self) -> Surface:
        return pygame.transform.smoothscale(self._layer, self.area.size)

    def onto(self, surface: Surface) -> None:
        if self.area.width and self.area.height:
            surface.blit(self.sprite(), self.area, special_flags=OVER)

    def _at(self, point: Point) -> tuple[int, int]:
        zoom = self._zoom
        return round((point[0] - self.area.x) * zoom), round((point[1] - self.area.y) * zoom)
