"""An agent's pictures that are not maps: a matrix, and alpha vectors."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pygame
from numpy.typing import ArrayLike
from pygame import Rect, Surface, Vector2

from fogwalk.arrays import Floats
from fogwalk.formatting import figure, told_apart
from fogwalk.learning import AlphaVectors, Matrix
from fogwalk.scene.draw import glyphs
from fogwalk.scene.draw.shapes import OVER, Canvas, stamp, surface_of, unpack, wash
from fogwalk.scene.draw.text import chip, fitted, lettering, shorten
from fogwalk.scene.draw.theme import Colour, Theme
from fogwalk.scene.legend import Key, Legend, fill_keys, text_size
from fogwalk.scene.overlay.fill import Fill, finite_range, has_both_signs

Chart = Matrix | AlphaVectors
_MOST_LINES = 60
_MOST_SHOWN = 400  # rows, and columns; more would be thinner than a pixel


@np.errstate(all="ignore")
def draw_chart(
    surface: Surface, title: str, chart: Chart, actions: Sequence[str], theme: Theme, scale: float
) -> None:
    """Fill a surface. Each of the world's `actions` has the colour that it has on a graph."""
    surface.fill(theme.background)
    size = text_size(scale)
    drawer = _drawer(chart, actions, theme, size)
    heading = Legend([[Key(None, title, is_title=True)]] * bool(title), surface.width, theme, scale)
    legend = Legend(drawer.keys(scale), surface.width, theme, scale)
    spare = surface.height - heading.height - legend.height
    if min(spare, surface.width / 2) < 5 * size:
        return
    height = min(spare, drawer.tallest(surface.width))
    top = (spare - height) // 2
    heading.draw(surface.subsurface(0, top, surface.width, heading.height))
    body = surface.subsurface(0, top + heading.height, surface.width, height)
    drawer.draw(body, body.get_rect().inflate(-2 * size, -size // 2))
    legend.draw(surface.subsurface(0, top + heading.height + height, surface.width, legend.height))


def chart_height(chart: Chart, width: int, theme: Theme, scale: float) -> int:
    """A good height for one without a title."""
    drawer = _drawer(chart, (), theme, text_size(scale))
    legend = Legend(drawer.keys(scale), width, theme, scale)
    return min(drawer.tallest(width), width) + legend.height


def _drawer(
    chart: Chart, actions: Sequence[str], theme: Theme, size: int
) -> "_MatrixDrawer | _AlphaDrawer":
    if isinstance(chart, Matrix):
        return _MatrixDrawer(chart, theme, size)
    return _AlphaDrawer(chart, actions, theme, size)


def _put(surface: Surface, words: Surface, **where: object) -> None:
    area = words.get_rect(**where).clamp(surface.get_rect())
    surface.blit(words, area, special_flags=OVER)


class _MatrixDrawer:
    def __init__(self, matrix: Matrix, theme: Theme, size: int) -> None:
        self._matrix, self._theme, self._size = matrix, theme, size
        span = finite_range(matrix.values)
        self._fill = Fill(
            "", matrix.note, matrix.values.__getitem__, *span, is_signed=has_both_signs(*span)
        )

    def keys(self, scale: float) -> list[list[Key]]:
        if np.isnan(self._matrix.values).all():
            return [[Key(None, "nothing yet"), Key(None, self._matrix.note)]]
        return [fill_keys(self._fill, "", self._theme, scale)]

    def tallest(self, width: int) -> int:
        return (6 + 2 * len(self._matrix.rows)) * self._size

    def draw(self, surface: Surface, room: Rect) -> None:
        matrix, theme, size = self._matrix, self._theme, self._size
        if not matrix.values.size:
            return
        rows, columns = matrix.values.shape
        line = round(size * 1.4)
        plot = room.copy()
        plot.top += line * bool(matrix.row_label)
        plot.height = max(1, room.bottom - plot.top - line * (1 + bool(matrix.column_label)))
        small = round(min(size, max(size * 0.75, plot.height / rows * 0.9)))
        names = {
            row: self._row_name(matrix.rows[row], small)
            for row in range(0, rows, math.ceil(small * rows / plot.height))
        }
        indent = min(max(name.width for name in names.values()) + size // 2, room.width // 2)
        plot.left, plot.width = room.left + indent, room.width - indent
        cell = Vector2(plot.width / columns, plot.height / rows)
        shown = matrix.values[:: -(-rows // _MOST_SHOWN), :: -(-columns // _MOST_SHOWN)]
        image = surface_of(self._fill.colours(shown, theme))
        surface.fill(theme.raised.mix(theme.background, 0.5), plot)
        surface.blit(pygame.transform.scale(image, plot.size), plot, special_flags=OVER)
        for row, name in names.items():
            top = plot.top + row * cell.y
            _put(surface, name, midright=(plot.left - size // 2, top + cell.y / 2))
            if cell.y > 6:
                surface.fill(theme.background, (plot.left, top, plot.width, 1))
        self._name_columns(surface, plot, small)
        if cell.x > 2.6 * small and cell.y > small:
            self._write_values(surface, plot, cell, small)
        _put(surface, lettering(matrix.row_label, size, theme.muted), topleft=room.topleft)
        label = lettering(matrix.column_label, size, theme.muted)
        _put(surface, label, midbottom=(plot.centerx, room.bottom))

    def _row_name(self, name: str, size: int) -> Surface:
        theme, marked = self._theme, self._matrix.marked
        if name in marked:
            return lettering(shorten(name, 18), size, theme.accent, True)
        return lettering(shorten(name, 18), size, theme.muted if marked else theme.text)

    def _name_columns(self, surface: Surface, plot: Rect, size: int) -> None:
        names = [shorten(name, 12) for name in self._matrix.columns]
        widest = lettering(max(names, key=len), size, self._theme.text).width + size // 2
        pitch = plot.width / len(names)
        # Names are cut short only if they are words; a row of numbers is thinned out instead.
        if pitch >= 2 * size and widest > pitch:
            names = [shorten(name, int(pitch / size * 1.8)) for name in names]
            widest = int(pitch)
        for column in range(0, len(names), math.ceil(widest / pitch)):
            words = lettering(names[column], size, self._theme.text)
            _put(surface, words, midtop=(plot.left + (column + 0.5) * pitch, plot.bottom + 2))

    def _write_values(self, surface: Surface, plot: Rect, cell: Vector2, size: int) -> None:
        values = self._matrix.values
        colours = self._fill.colours(values, self._theme)
        for row, column in np.argwhere(colours).tolist():
            ink = unpack(int(colours[row, column])).ink
            if words := fitted(figure(values[row, column], 2), cell * 0.9, size, ink, bold=False):
                middle = cell.elementwise() * Vector2(column + 0.5, row + 0.5)
                stamp(surface, words, middle + plot.topleft)


class _AlphaDrawer:
    """Each vector is a line over the belief. The highest is the value, and names the action."""

    def __init__(self, alpha: AlphaVectors, actions: Sequence[str], theme: Theme, size: int):
        self._alpha, self._theme, self._size = alpha, theme, size
        names = list(dict.fromkeys([*actions, *alpha.actions]))
        self._colours = dict(zip(names, theme.action_colours(len(names)), strict=True))

    def keys(self, scale: float) -> list[list[Key]]:
        used = [name for name in self._colours if name in self._alpha.actions][:8]
        swatches = [glyphs.swatch(self._size, self._colours[name]) for name in used]
        return [list(map(Key, swatches, used)), [Key(None, self._alpha.note)]]

    def tallest(self, width: int) -> int:
        return round(width * 0.9)

    def draw(self, surface: Surface, room: Rect) -> None:
        alpha, theme, size = self._alpha, self._theme, self._size
        beliefs = np.linspace(0, 1, max(2, room.width // 2))
        values = self._values(beliefs)
        best, top = values.argmax(axis=0), values.max(axis=0)
        # The scale follows the upper surface. Lines that plunge far below it are cut off.
        spread = float(np.ptp(top) or np.ptp(alpha.vectors) or 1)
        low, high = top.min() - 0.7 * spread, top.max() + 0.15 * spread
        levels = float(top.min()), float(top.max())
        ticks = [lettering(text, size, theme.muted) for text in told_apart(*levels, digits=3)]
        indent = max(tick.width for tick in ticks) + size // 2
        plot = Rect(room.left + indent, room.top + 2 * size, 0, 0)
        plot.size = max(1, room.right - plot.left), max(1, room.bottom - plot.top - 3 * size)

        def pixels(belief: ArrayLike, value: ArrayLike) -> list[Vector2]:
            x = plot.left + np.atleast_1d(belief) * plot.width
            y = plot.bottom - (np.atleast_1d(value) - low) / (high - low) * plot.height
            return list(map(Vector2, x.tolist(), np.nan_to_num(y).clip(-1e6, 1e6).tolist()))

        canvas, strokes = Canvas(plot), []
        for index, run in groupby(range(len(beliefs)), best.__getitem__):
            span = list(run)
            along = [span[0], min(span[-1] + 1, len(beliefs) - 1)]
            start, end = pixels(beliefs[along], top[along])
            band = Rect(start.x, plot.top, int(end.x) - int(start.x), plot.height)
            wash(surface, band, self._colour(index), 0.13)
            strokes.append(([start, end], self._colour(index)))
        for index in range(0, len(values), -(-len(values) // _MOST_LINES)):
            if line := plot.clipline(*pixels([0, 1], alpha.vectors[index])):
                canvas.line(list(map(Vector2, line)), size / 10, self._colour(index), 0.55)
        for stroke, colour in strokes:
            canvas.line(stroke, size / 3, colour)
        canvas.onto(surface)
        for tick, at in zip(ticks, pixels([0, 0], levels), strict=True):
            _put(surface, tick, midright=(plot.left - size // 2, at.y))
        self._name_beliefs(surface, plot)
        now = self._values(np.array([alpha.belief]))[:, 0]
        self._mark(surface, plot, pixels(alpha.belief, now.max())[0], int(now.argmax()), now.max())

    def _values(self, beliefs: Floats) -> Floats:
        return self._alpha.vectors @ np.array([1 - beliefs, beliefs])

    def _colour(self, vector: int) -> Colour:
        return self._colours[self._alpha.actions[vector]]

    def _name_beliefs(self, surface: Surface, plot: Rect) -> None:
        theme, size, below = self._theme, self._size, plot.bottom + 2
        pygame.draw.rect(surface, theme.border, plot, 1)
        _put(surface, lettering("0", size, theme.muted), topleft=(plot.left, below))
        _put(surface, lettering("0.5", size, theme.muted), midtop=(plot.centerx, below))
        _put(surface, lettering("1", size, theme.muted), topright=(plot.right, below))
        label = lettering(f"belief in {shorten(self._alpha.states[1], 24)}", size, theme.text)
        _put(surface, label, midtop=(plot.centerx, below + round(size * 1.3)))

    def _mark(self, surface: Surface, plot: Rect, at: Vector2, vector: int, value: float) -> None:
        alpha, theme, size = self._alpha, self._theme, self._size
        thickness = max(1, size // 8)
        surface.fill(theme.agent, (at.x - thickness // 2, plot.top, thickness, plot.height))
        stamp(surface, glyphs.agent(round(size * 0.5), theme), at)
        words = (
            f"{alpha.belief:.2f}: {shorten(alpha.actions[vector], 20)}, worth {figure(value, 3)}"
        )
        _put(surface, chip(words, size, self._colour(vector)), midbottom=(at.x, plot.top - 2))
