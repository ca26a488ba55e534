"""Many small shapes at once: rounded regions of cells, and cells or discs cut into wedges."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pygame
from pygame import Surface

from fogwalk.arrays import Floats, Ints
from fogwalk.scene.draw.shapes import OVER, Pixels, each_pixel, pack, surface_of
from fogwalk.scene.draw.theme import Colour

# Each neighbour's bit in a cell's shape, as (dx, dy).
_NEIGHBOURS = [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dx or dy]


@dataclass(frozen=True)
class Coat:
    """How a region of cells is painted. Lengths are in pixels."""

    colour: Colour
    alpha: float = 1.0
    inset: float = 0.0
    rounding: float = 0.0
    outline: float = 0.0  # above 0, only an edge this wide is solid, and `alpha` is for the inside
    hatched: bool = False


def paint_regions(
    surface: Surface, regions: Ints, corner: tuple[int, int], unit: int, coats: Sequence[Coat]
) -> None:
    """Paint a map of indices into `coats` (or -1), joining neighbours with the same index.

    The map's outermost cells are not painted: they only say where a region goes on. `corner` is the
    pixel at which the first painted cell begins.
    """
    inner = regions[1:-1, 1:-1]
    rows, columns = np.nonzero(inner >= 0)
    own = inner[rows, columns].astype(np.int64)
    kinds = own << 8
    for bit, (dx, dy) in enumerate(_NEIGHBOURS):
        kinds |= (regions[rows + 1 + dy, columns + 1 + dx] == own) << bit
    sprites = {kind: _piece(kind & 255, unit, coats[kind >> 8]) for kind in set(kinds.tolist())}
    places = each_pixel(np.column_stack([columns, rows]) * unit + corner)
    surface.fblits(zip(map(sprites.__getitem__, kinds.tolist()), places, strict=True), OVER)


@lru_cache(maxsize=600)
def _piece(shape: int, unit: int, coat: Coat) -> Surface:
    """One cell of a region, shaded by each pixel's distance from the region's edge."""
    joined = np.ones((3, 3), bool)
    for bit, (dx, dy) in enumerate(_NEIGHBOURS):
        joined[1 + dy, 1 + dx] = shape >> bit & 1
    along = np.arange(unit, dtype=np.float32) + 0.5
    side = np.where(along < unit / 2, 0, 2)
    to_side = np.minimum(along, unit - along)
    across = np.where(joined[1, side], np.inf, to_side)[None, :]
    down = np.where(joined[side, 1], np.inf, to_side)[:, None]
    radius = min(coat.rounding + coat.inset, unit / 2)
    corner = radius - np.hypot(np.maximum(radius - across, 0), np.maximum(radius - down, 0))
    depth = np.where((across < radius) & (down < radius), corner, np.minimum(across, down))
    notch = np.where(joined[np.ix_(side, side)], np.inf, np.hypot(to_side, to_side[:, None]))
    depth = np.minimum(depth, notch) - coat.inset
    inside = np.full(depth.shape, coat.alpha)
    if coat.hatched:
        stripe = unit / max(2, round(unit / 16))
        inside *= np.clip(abs((along + along[:, None]) % stripe - stripe / 2) - stripe / 4, 0.35, 1)
    edge = np.clip(coat.outline - depth + 0.5, 0, 1) if coat.outline else 0
    return _tinted(np.clip(depth + 0.5, 0, 1) * np.maximum(inside, edge), coat.colour)


def _tinted(cover: Floats, colour: Colour) -> Surface:
    alpha = (cover * 255).round().astype(np.uint32) << 24
    return surface_of((alpha | pack([colour]) & 0xFFFFFF).astype(np.uint32)).premul_alpha()


@dataclass(frozen=True, eq=False)
class Wedges:
    """A square or disc cut into wedges, clockwise, with the first centred on the top."""

    wedge: Ints  # by pixel
    cover: Surface

    def paint(self, surface: Surface, colours: Pixels, centres: Floats) -> None:
        """Paint one at each centre, with a row of `colours`."""
        shown = colours.any(axis=1)
        if not shown.any():
            return
        size = len(self.wedge)
        strip = surface_of(colours[shown].take(self.wedge.ravel(), axis=1).reshape(-1, size))
        tops = range(0, strip.height, size)
        strip.fblits(((self.cover, (0, top)) for top in tops), pygame.BLEND_RGBA_MULT)
        corners = each_pixel(np.floor(centres[shown] - size / 2 + 0.5))
        pieces = zip(corners, tops, strict=True)
        surface.blits(((strip, at, (0, top, size, size), OVER) for at, top in pieces), False)


@lru_cache(maxsize=32)
def wedges(
    size: int, count: int, *, round_: bool, gap: float, hole: float = 0, hub: float = 0
) -> Wedges:
    """A `hub` of this radius is one more piece, the last."""
    along = np.arange(size) + 0.5 - size / 2
    x, y = along[None, :], along[:, None]
    radius = np.hypot(x, y)
    turns = np.arctan2(x, -y) / (2 * np.pi) * count + 0.5
    out = radius if round_ else np.maximum(abs(x), abs(y))
    cover = np.clip(size / 2 - out + 0.5, 0, 1)
    if not round_:
        cover[:1] = cover[:, :1] = 0.4  # lets the line between cells show
    if hole:
        cover *= np.clip(out - hole + 0.5, 0, 1)
    if gap and count > 1:
        to_cut = radius * np.sin(abs(turns - turns.round()) * 2 * np.pi / count)
        cover *= np.where(out < hub, 1, np.clip(to_cut - gap / 2 + 0.5, 0.25, 1))
    piece = np.where(out < hub, count, np.floor(turns).astype(np.intp) % count)
    return Wedges(piece, _tinted(cover, Colour(255, 255, 255)))
