"""What the scene's colours and marks mean."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pygame
from pygame import Rect, Surface

from fogwalk.formatting import figure, told_apart
from fogwalk.scene.draw.glyphs import swatch
from fogwalk.scene.draw.shapes import OVER, clear_surface, stamp, surface_of, unpack
from fogwalk.scene.draw.text import chip, lettering, shorten, wrapped
from fogwalk.scene.draw.theme import Theme
from fogwalk.scene.overlay.fill import Fill

Entry = list[Surface]
_MOST_GROUPS = 16
_COLUMNS = (215, 290, 380)  # widths for a legend beside the map: the first that is not too tall
_SHRINKS = (1.0, 0.85, 0.72, 0.6)  # of its lettering, where room is short
_LEAST_SCALE = 0.7
_FAIR_COST = 0.8  # of the map's size without a legend


@dataclass(frozen=True)
class Key:
    """A picture and its meaning. Either may be missing."""

    picture: Surface | None
    text: str = ""
    is_title: bool = False


Paragraphs = list[list[Key]]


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
        is_dense: bool = False,
    ) -> None:
        self._theme, self._size, self._is_column = theme, text_size(scale), is_column
        self._leading = 1.45 if is_dense else 1.65
        self._room = width - self._size
        self._lines: list[list[Entry]] = []
        for paragraph in filter(None, paragraphs):
            entries = [entry for key in paragraph for entry in self._entries(key)]
            if is_dense and self._lines and not is_column:
                # It follows on the same line, unless that would part it from its title.
                is_apart = self._width(self._lines[-1] + entries) > self._room
                self._lines += [[]] * (is_apart and paragraph[0].is_title)
            else:
                self._lines += [[], []] if is_column and self._lines and not is_dense else [[]]
            for entry in entries:
                if self._lines[-1] and self._width([*self._lines[-1], entry]) > self._room:
                    self._lines.append([])
                self._lines[-1].append(entry)

    @property
    def height(self) -> int:
        return sum(map(self._pitch, self._lines)) + self._size // 2 if self._lines else 0

    def draw(self, surface: Surface) -> None:
        if surface.height < self.height:  # in a tiny window: small, but whole
            whole = Surface((surface.width, self.height), 0, 32)
            self.draw(whole)
            small = pygame.transform.smoothscale_by(whole, surface.height / self.height)
            surface.fill(self._theme.background)
            surface.blit(small, small.get_rect(center=surface.get_rect().center))
            return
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
        return round(self._size * (self._leading if line else 0.7))

    def _width(self, line: Sequence[Entry]) -> int:
        parts = sum(part.width + self._size // 3 for entry in line for part in entry)
        return parts + self._size * (len(line) - 1)


def place_legend(
    whole: Rect,
    keys_at: Callable[[float], list[Paragraphs]],
    unit_in: Callable[[Rect], float],
    theme: Theme,
    scale: float,
    *,
    may_be_beside: bool = True,
) -> tuple[Rect, Legend, Rect]:
    """The room that is left, the first of the legends, and an area that would hold any of them.

    It goes below or beside, whichever leaves the map larger, and shrinks before the map does much.
    """
    width, height = whole.size
    wanted, ways = _FAIR_COST * unit_in(whole), []
    for shrink in _SHRINKS:
        if shrink < 1 and scale * shrink < _LEAST_SCALE:
            break
        legends, look = keys_at(scale * shrink), (theme, scale * shrink)
        below = [Legend(keys, width, *look, is_dense=shrink < 1) for keys in legends]
        needed = max(legend.height for legend in below)
        top = height - min(needed, height // 2)
        left = Rect(0, 0, width, top)
        unit = unit_in(left) * (1 if needed <= height // 2 else 1e-3 * (height // 2 / needed))
        best = unit, left, below[0], Rect(0, top, width, height - top)
        for column in _COLUMNS if may_be_beside else ():
            side = round(column * scale * shrink)
            left = Rect(0, 0, width - side, height)
            if width <= 2 * side or unit_in(left) <= 1.03 * unit:
                break
            beside = [Legend(k, side, *look, is_column=True, is_dense=shrink < 1) for k in legends]
            if max(legend.height for legend in beside) <= height:
                best = unit_in(left), left, beside[0], Rect(width - side, 0, side, height)
                break
        ways.append(best)
        if best[0] >= wanted:
            break
    largest = max(way[0] for way in ways)
    return next(way[1:] for way in ways if way[0] >= min(wanted, 0.93 * largest))


def text_size(scale: float) -> int:
    return max(6, round(13 * scale))


def fill_keys(fill: Fill, hint: str, theme: Theme, scale: float) -> list[Key]:
    title = Key(None, "Probability" if fill.beside else shorten(fill.title, 40), is_title=True)
    size = text_size(scale)
    if fill.is_blank and fill.scale != "probability":
        return [title, Key(None, fill.note)]
    if fill.scale == "loss":
        tied, wrong = (swatch(size, unpack(colour)) for colour in fill.palette(theme).tolist())
        return [title, Key(wrong, "wrong, by this much value"), Key(tied, "undecided")]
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
