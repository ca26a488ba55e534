"""A map as the agent knows it: fog, but for the cells that it has a name for."""

from collections.abc import Sequence

import numpy as np
from pygame import Rect, Surface

from fogwalk.arrays import Floats, Ints
from fogwalk.learning import CellMap
from fogwalk.scene.draw import glyphs
from fogwalk.scene.draw.shapes import OVER, stamp
from fogwalk.scene.draw.text import chip, shorten
from fogwalk.scene.draw.theme import Colour, Theme, symbol_colour
from fogwalk.scene.draw.tiles import Coat
from fogwalk.scene.legend import Key
from fogwalk.scene.overlay.senses import FLOOR, WALL, noise_names
from fogwalk.scene.overlay.subject import Subject
from fogwalk.world import World

_MOST_LABELS = 80


def within(picture: CellMap, box: Rect) -> Floats:
    """A picture's values in a box of cells, with NaN where it does not reach."""
    values = np.full((box.height, box.width), np.nan)
    left, top = picture.origin
    height, width = picture.values.shape
    rows = range(max(top, box.top), min(top + height, box.bottom))
    columns = range(max(left, box.left), min(left + width, box.right))
    if rows and columns:
        part = picture.values[rows.start - top : rows.stop - top]
        values[rows.start - box.top : rows.stop - box.top][
            :, columns.start - box.left : columns.stop - box.left
        ] = part[:, columns.start - left : columns.stop - left]
    return values


class KnownCells:
    """The named cells of a picture, in one box."""

    def __init__(self, picture: CellMap, box: Rect, world: World, theme: Theme) -> None:
        self._names, self._theme = picture.names, theme
        self.rimmed: Ints = np.nan_to_num(within(picture, box.inflate(2, 2)), nan=-1).astype(int)
        self.kinds = self.rimmed[1:-1, 1:-1]
        noise = noise_names(world)
        self._is_noise = np.array([*(name in noise for name in self._names), False])
        is_plain = np.array([*(name in (FLOOR, WALL) for name in self._names), True])
        self._is_named = ~is_plain & ~self._is_noise
        self._colours = [
            _colour(name, index, world, theme) if name not in noise else theme.floor
            for index, name in enumerate(self._names)
        ]

    def coats(self, unit: float) -> list[tuple[Ints, Sequence[Coat]]]:
        """Rimmed regions and their coats: the ground, and then what stands on it."""
        stands = np.array([*(colour != self._theme.floor for colour in self._colours), False])
        ground = [Coat(_ground(self._theme))]
        solids = [Coat(colour, rounding=unit * 0.16) for colour in self._colours]
        return [
            (np.where(self.rimmed >= 0, 0, -1), ground),
            (np.where(stands[self.rimmed], self.rimmed, -1), solids),
        ]

    def mark(self, surface: Surface, corner: Sequence[float], unit: float, size: int) -> list[Rect]:
        """Draw the noise symbols, and name the rest unless `size` is 0. `corner` is in pixels.

        Returns where the names are.
        """
        diamond = glyphs.noise(max(2, round(unit * 0.22)), self._theme.noise, self._theme, True)
        for cell in np.argwhere(self._is_noise[self.kinds]):
            stamp(surface, diamond, ((cell[::-1] + 0.5) * unit + corner).tolist())
        taken: list[Rect] = []
        named: dict[int, list[Rect]] = {}
        for kind, cells in self._stretches() if size else ():
            label = chip(shorten(self._names[kind], 20), size, self._colours[kind])
            middle = cells.mean(axis=0)
            nearest = cells[np.abs(cells - middle).sum(axis=1).argmin()]
            middle = middle if np.abs(nearest - middle).max() <= 0.5 else nearest
            area = label.get_rect(center=((middle[::-1] + 0.5) * unit + corner).tolist())
            near = area.inflate(8 * unit, 8 * unit)
            if area.collidelist(taken) < 0 and near.collidelist(named.setdefault(kind, [])) < 0:
                taken.append(area)
                named[kind].append(area)
                surface.blit(label, area.clamp(surface.get_rect()), special_flags=OVER)
        return taken

    def _stretches(self) -> list[tuple[int, Ints]]:
        """(kind, its cells as [y, x]) for each group of touching cells, the largest first."""
        from scipy import ndimage

        is_named = self._is_named[self.kinds]
        if not is_named.any():
            return []
        groups = ndimage.label(is_named, np.ones((3, 3)))[0][is_named].astype(np.int64)
        keys, cells = groups * len(self._names) + self.kinds[is_named], np.argwhere(is_named)
        found, sizes = np.unique(keys, return_counts=True)
        largest = found[np.argsort(-sizes, kind="stable")][:_MOST_LABELS].tolist()
        return [(key % len(self._names), cells[keys == key]) for key in largest]


def known_keys(world: World, subject: Subject, theme: Theme, size: int) -> list[Key]:
    """The legend while the truth is hidden."""
    titles = {"senses": "Sensed now", "seen": "Sensed in this episode"}
    title = titles.get(subject.eyes) or subject.eyes.partition(":")[2]
    if subject.eyes == "seen" and subject.known and subject.sensed and subject.sensed.missing:
        title = f"Sensed in the last {len(subject.sensed.actions):,} steps"
    keys = [Key(None, shorten(title, 50), is_title=True)]
    keys += [Key(None, subject.known.note)] if subject.known else []
    if grid := world.grid:
        keys += [Key(glyphs.rimmed_swatch(size, _ground(theme), theme), FLOOR)]
        if grid.has_sight or grid.sensed_walls or not subject.sensed:
            keys.append(Key(glyphs.swatch(size, theme.wall), WALL))
        keys.append(Key(glyphs.rimmed_swatch(size, theme.unseen, theme), "unknown"))
        if noise_names(world):
            keys.append(Key(glyphs.noise(size // 3, theme.noise, theme, True), "noise symbol"))
        keys += [Key(None, f"goal: {shorten(world.goal, 30)}")] if world.goal else []
    return keys


def _ground(theme: Theme) -> Colour:
    """Floor that is known, which must stand out from the dark."""
    return theme.floor.mix(theme.wall, 0.15 * theme.is_dark)


def _colour(name: str, index: int, world: World, theme: Theme) -> Colour:
    if name in (FLOOR, WALL):
        return theme.floor if name == FLOOR else theme.wall
    if world.grid and name in world.grid.symbol_names:
        return symbol_colour(world, name, theme)
    return theme.department(index)
