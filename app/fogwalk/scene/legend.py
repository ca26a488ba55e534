"""What the scene's colours and marks mean."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pygame
from pygame import Surface

from fogwalk.formatting import figure, told_apart
from fogwalk.scene.draw.glyphs import swatch
from fogwalk.scene.draw.shapes import OVER, clear_surface, stamp, surface_of, unpack
from fogwalk.scene.draw.text import chip, lettering, shorten, wrapped
from fogwalk.scene.draw.theme import Theme
from fogwalk.scene.overlay.fill import Fill

Entry = list[Surface]
_MOST_GROUPS = 16


@dataclass(frozen=True)
class Key:
    """A picture and its meaning. Either may be missing."""

    picture: Surface | None
    text: str = ""
    is_title: bool = False


class Legend:
    """Paragraphs of keys, wrapped to a width: centred under the map, or in a column beside it."""

    def __init__(
        self,
        paragraphs: Sequence[Sequence[Key]],
        width: int,
        theme: Theme,
        scale: float,
        *,
        is_column: bool = False,
    ) -> None:
        self._theme, self._size, self._is_column = theme, text_size(scale), is_column
        self._room = width - self._size
        self._lines: list[list[Entry]] = []
        for paragraph in filter(None, paragraphs):
            self._lines += [[], []] if is_column and self._lines else [[]]
            for entry in (entry for key in paragraph for entry in self._entries(key)):
                if self._lines[-1] and self._width([*self._lines[-1], entry]) > self._room:
                    self._lines.append([])
                self._lines[-1].append(entry)

    @property
    def height(self) -> int:
        return sum(map(self._pitch, self._lines)) + self._size // 2 if self._lines else 0

    def draw(self, surface: Surface) -> None:
        surface.fill(self._theme.background)
        top = (surface.height - self.height) // 2
        for line in self._lines:
            x = 0 if self._is_column else max(0, (surface.width - self._width(line)) // 2)
            middle = top + self._pitch(line) // 2
            for entry in line:
                for part in entry:
                    surface.blit(part, (x, middle - part.height // 2), special_flags=OVER)
                    x += part.width + self._size // 3
                x += self._size
            top += self._pitch(line)

    def _entries(self, key: Key) -> list[Entry]:
        """One entry, or one for each line of a text that is too long."""
        colour = self._theme.text if key.is_title else self._theme.muted
        room = self._room - (key.picture.width + self._size if key.picture else 0)
        lines = wrapped(key.text, self._size, room, key.is_title)
        entries = [[lettering(line, self._size, colour, key.is_title)] for line in lines] or [[]]
        if key.picture:
            entries[0].insert(0, key.picture)
        return entries

    def _pitch(self, line: Sequence[Entry]) -> int:
        return round(self._size * (1.65 if line else 0.7))

    def _width(self, line: Sequence[Entry]) -> int:
        parts = sum(part.width + self._size // 3 for entry in line for part in entry)
        return parts + self._size * (len(line) - 1)


def text_size(scale: float) -> int:
    return max(6, round(13 * scale))


def fill_keys(fill: Fill, hint: str, theme: Theme, scale: float) -> list[Key]:
    title = Key(None, "Probability" if fill.beside else shorten(fill.title, 40), is_title=True)
    size = text_size(scale)
    if fill.scale != "groups":
        notes = [Key(None, note) for note in (fill.note, hint) if note]
        if fill.low == fill.high:
            colour = unpack(int(fill.colours(np.array([fill.low]), theme)[0]))
            return [title, Key(swatch(size, colour), f"{figure(fill.low)} everywhere"), *notes]
        return [title, Key(_colour_bar(fill, theme, size)), *notes]
    groups = [
        Key(chip(str(index + 1), round(size * 0.85), theme.department(index)), shorten(name, 28))
        for index, name in enumerate(fill.groups[:_MOST_GROUPS])
    ]
    more = [Key(None, "and more")] if len(fill.groups) > _MOST_GROUPS else []
    return [title, Key(None, fill.note), *groups, *more]


def _colour_bar(fill: Fill, theme: Theme, size: int) -> Surface:
    """The ends' numbers have fixed room, so that the legend keeps still as they change."""
    room, length, height = size * 3, round(size * 8.3), round(size * 0.8)
    height = size if fill.scale == "probability" else height
    ends = told_apart(*fill.ends, digits=3)
    low, high = (
        lettering(sign * is_passed + end, size, theme.text)
        for sign, is_passed, end in zip(("≤ ", "≥ "), fill.beyond, ends, strict=True)
    )
    # Long numbers take their room from the bar, so that it still fits in a column.
    needed = max(room, low.width, high.width)
    length, room = max(size * 3, length - 2 * (needed - room)), needed + size // 2
    bar = clear_surface((length + 2 * room, low.height))
    palette = fill.palette(theme)
    shades = palette[np.linspace(0, len(palette) - 1, length).astype(int)]
    area = bar.blit(surface_of(np.tile(shades, (height, 1))), (room, (low.height - height) // 2))
    pygame.draw.rect(bar, theme.border, area, 1)
    for mark in (0.1, 0.5) if fill.scale == "probability" else ():  # its scale is not even
        share = float(fill.shares(np.array(mark)))
        ink = unpack(int(palette[int(share * len(palette))])).ink
        at = area.left + share * length, area.centery
        stamp(bar, lettering(figure(mark), round(size * 0.85), ink, True), at)
    bar.blit(low, (area.left - low.width - size // 2, 0), special_flags=OVER)
    bar.blit(high, (area.right + size // 2, 0), special_flags=OVER)
    return bar
