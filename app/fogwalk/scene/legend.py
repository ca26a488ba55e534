"""The strip under the scene that says what its colours and marks mean."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pygame
from pygame import Surface

from fogwalk.scene.canvas import OVER, clear_surface, surface_of
from fogwalk.scene.fills import Fill
from fogwalk.scene.text import chip, lettering, number, shorten
from fogwalk.scene.theme import Theme

_MOST_GROUPS = 16


@dataclass(frozen=True)
class Key:
    """A picture and its meaning. Either may be missing."""

    picture: Surface | None
    text: str = ""
    is_title: bool = False


class Legend:
    """Paragraphs of keys, each wrapped to the width and centred."""

    def __init__(
        self, paragraphs: Sequence[Sequence[Key]], width: int, theme: Theme, scale: float
    ) -> None:
        self._theme, self._size = theme, text_size(scale)
        self._gap, self._pitch = self._size, round(self._size * 1.75)
        self._lines: list[list[list[Surface]]] = []
        for paragraph in paragraphs:
            room = 0
            for entry in map(self._entry, paragraph):
                if self._width([entry]) > room:
                    self._lines.append([])
                    room = width - 2 * self._gap
                self._lines[-1].append(entry)
                room -= self._width([entry]) + self._gap

    @property
    def height(self) -> int:
        return len(self._lines) * self._pitch + self._size if self._lines else 0

    def draw(self, surface: Surface) -> None:
        top = surface.height - self.height
        surface.fill(self._theme.background, (0, top, surface.width, self.height))
        for row, line in enumerate(self._lines):
            x = max(0, (surface.width - self._width(line)) // 2)
            middle = top + self._size // 3 + round((row + 0.5) * self._pitch)
            for entry in line:
                for part in entry:
                    surface.blit(part, (x, middle - part.height // 2), special_flags=OVER)
                    x += part.width + self._gap // 3
                x += self._gap

    def _entry(self, key: Key) -> list[Surface]:
        colour = self._theme.text if key.is_title else self._theme.muted
        words = [lettering(key.text, self._size, colour, key.is_title)] if key.text else []
        return [key.picture, *words] if key.picture else words

    def _width(self, entries: Sequence[Sequence[Surface]]) -> int:
        parts = sum(part.width + self._gap // 3 for entry in entries for part in entry)
        return parts + self._gap * (len(entries) - 1)


def text_size(scale: float) -> int:
    return max(6, round(13 * scale))


def fill_keys(fill: Fill, hint: str, theme: Theme, scale: float) -> list[Key]:
    title = Key(None, shorten(fill.title, 40), is_title=True)
    size = text_size(scale)
    if fill.scale != "groups":
        notes = [Key(None, note) for note in (fill.note, hint) if note]
        return [title, Key(_colour_bar(fill, theme, size)), *notes]
    groups = [
        Key(chip(str(index + 1), round(size * 0.85), theme.department(index)), shorten(name, 28))
        for index, name in enumerate(fill.groups[:_MOST_GROUPS])
    ]
    more = [Key(None, "and more")] if len(fill.groups) > _MOST_GROUPS else []
    return [title, Key(None, fill.note), *groups, *more]


def _colour_bar(fill: Fill, theme: Theme, size: int) -> Surface:
    """The ends' numbers have fixed room, so that the legend keeps still as they change."""
    room, length, height = size * 3, size * 10, round(size * 0.8)
    digits = next((d for d in range(3, 7) if len({number(end, d) for end in fill.ends}) > 1), 3)
    low, high = (lettering(number(end, digits), size, theme.text) for end in fill.ends)
    room = max(room, low.width, high.width) + size // 2
    bar = clear_surface((length + 2 * room, low.height))
    palette = fill.palette(theme)
    shades = palette[np.linspace(0, len(palette) - 1, length).astype(int)]
    area = bar.blit(surface_of(np.tile(shades, (height, 1))), (room, (low.height - height) // 2))
    pygame.draw.rect(bar, theme.border, area, 1)
    bar.blit(low, (area.left - low.width - size // 2, 0), special_flags=OVER)
    bar.blit(high, (area.right + size // 2, 0), special_flags=OVER)
    return bar
