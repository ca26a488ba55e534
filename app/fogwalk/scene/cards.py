"""The senses of an agent that is not told where it is: a card for each step, and no map."""

import math

import pygame
from pygame import Rect, Surface, Vector2

from fogwalk.engine import Moment
from fogwalk.formatting import counted, signed
from fogwalk.learning import CellMap
from fogwalk.scene.draw import glyphs
from fogwalk.scene.draw.shapes import stamp
from fogwalk.scene.draw.text import fitted, lettering, shorten, wrapped
from fogwalk.scene.draw.theme import Colour, Theme
from fogwalk.scene.draw.tiles import paint_regions
from fogwalk.scene.grid.known import KnownCells
from fogwalk.scene.overlay.senses import Sensed, surroundings, wall_readings

_SMALLEST_CARD, _LARGEST_CARD, _LARGEST_PRESENT = 76, 150, 560
_MOST_CARDS = 40
_TALLER = 1.28  # a card with the line under it


class Cards:
    def __init__(self, moment: Moment, sensed: Sensed, theme: Theme, scale: float) -> None:
        self._moment, self._world, self._sensed = moment, moment.world, sensed
        self._theme, self._scale = theme, scale

    def draw(self, surface: Surface, *, only_now: bool) -> None:
        surface.fill(self._theme.background)
        room = surface.get_rect().inflate(-20 * self._scale, -20 * self._scale)
        if min(room.size) < 40 * self._scale:
            return
        if only_now:
            self._draw_present(surface, room)
            return
        present, past = room.copy(), room.copy()
        if room.width >= room.height:
            present.width = round(min(room.width * 0.42, room.height))
            past.width -= present.width + round(16 * self._scale)
        else:
            present.height = round(min(room.height * 0.5, room.width))
            past.height -= present.height
        past.bottomright = room.bottomright
        self._draw_present(surface, present)
        self._draw_past(surface, past)

    def _draw_present(self, surface: Surface, room: Rect) -> None:
        line, now = round(30 * self._scale), len(self._sensed.actions)
        side = min(room.width, room.height - line, round(_LARGEST_PRESENT * self._scale))
        card = Rect(0, 0, side, side).move_to(center=(room.centerx, room.centery - line // 2))
        (around,) = surroundings(self._moment, self._sensed, [now])
        self._draw_card(surface, card, now, around, self._theme.accent)
        is_named = around and self._world.grid and not self._world.grid.observes_view
        words = f"Now: {self._name(now)}" if is_named else "Now"
        if label := fitted(words, (room.width, line), 18 * self._scale, self._theme.text):
            stamp(surface, label, (card.centerx, card.bottom + line * 0.6))

    def _draw_past(self, surface: Surface, room: Rect) -> None:
        """The earlier steps in reading order, each above the action that was then taken."""
        sensed, theme, size = self._sensed, self._theme, round(13 * self._scale)
        count, line = len(sensed.actions), 2 * size
        if not count:
            words = fitted("Earlier steps will be here", room.size, size, theme.muted, bold=False)
            if words:
                stamp(surface, words, room.center)
            return
        for pitch in range(round(_LARGEST_CARD * self._scale), 0, -2):
            across, down = room.width // pitch, int((room.height - line) / (pitch * _TALLER))
            if across * down >= min(count, _MOST_CARDS) or pitch <= _SMALLEST_CARD * self._scale:
                break
        if across < 1 or down < 1:
            return
        # Whole rows go, so that a card keeps its column while it is on show.
        first = max(0, math.ceil(count / across) - down) * across
        height = math.ceil((count - first) / across) * pitch * _TALLER + line
        corner = Vector2(room.centerx - across * pitch / 2, room.centery - height / 2 + line)
        left_out = first + sensed.missing
        title = f"Before, after {counted(left_out, 'earlier step')}" if left_out else "Before"
        words = lettering(title, size, theme.muted, True)
        stamp(surface, words, corner + Vector2(words.width / 2, -size))
        shown = range(first, count)
        for index, around in zip(shown, surroundings(self._moment, sensed, shown), strict=True):
            row, column = divmod(index - first, across)
            card = Rect(corner + Vector2(column, row * _TALLER) * pitch, (pitch * 0.92,) * 2)
            self._draw_card(surface, card, index, around, theme.border)
            action = shorten(self._world.model.action_names[sensed.actions[index]], 14)
            action += f" {signed(reward)}" if (reward := sensed.rewards[index]) else ""
            if label := fitted(action, (pitch * 0.96, pitch * 0.22), size * 1.2, theme.text, False):
                stamp(surface, label, (card.centerx, card.bottom + pitch * 0.14))

    def _draw_card(
        self, surface: Surface, card: Rect, index: int, around: CellMap | None, edge: Colour
    ) -> None:
        theme, rounding = self._theme, card.width // 16
        pygame.draw.rect(surface, theme.unseen if around else theme.raised, card, 0, rounding)
        if around:
            self._draw_cells(surface, card.inflate(-rounding, -rounding), around, index)
        else:
            self._draw_name(surface, card, self._name(index))
        pygame.draw.rect(surface, edge, card, max(1, card.width // 120), rounding)

    def _draw_cells(self, surface: Surface, card: Rect, around: CellMap, index: int) -> None:
        theme, grid, side = self._theme, self._world.grid, len(around.values)
        assert grid is not None
        unit = max(1, card.width // side)
        corner = card.centerx - unit * side // 2, card.centery - unit * side // 2
        known = KnownCells(around, Rect(around.origin, (side, side)), self._world, theme)
        for regions, coats in known.coats(unit):
            paint_regions(surface, regions, corner, unit, coats)
        is_large = card.width > _LARGEST_CARD * self._scale
        known.mark(surface, corner, unit, round(card.width / 22) * is_large)
        facing = 0.0 if grid.has_headings else None
        stamp(surface, glyphs.agent(max(2, round(unit * 0.27)), theme, facing), card.center)
        readings = wall_readings(self._world, int(self._sensed.observations[index]))
        for way, is_wall in readings.items() if grid.has_sight else ():
            sprite = glyphs.sensor(round(unit * 0.6), way, is_wall, False, theme)
            stamp(surface, sprite, glyphs.towards(way) * unit * 0.45 + card.center)

    def _draw_name(self, surface: Surface, card: Rect, name: str) -> None:
        size, width = max(1, round(card.width / 5)), round(card.width * 0.88)
        lines = wrapped(name, size, width, True)[:3]
        for row, line in enumerate(lines):
            line = (
                line if fitted(line, (width, size), size, self._theme.text) else shorten(line, 12)
            )
            if words := fitted(line, (width, size), size, self._theme.text):
                down = (row - (len(lines) - 1) / 2) * size * 1.25
                stamp(surface, words, (card.centerx, card.centery + down))

    def _name(self, index: int) -> str:
        return shorten(self._world.model.observation_names[self._sensed.observations[index]], 60)
