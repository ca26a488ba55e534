"""A graph world as nodes and arrows, with a moment on it."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import repeat

import numpy as np
import pygame
from pygame import Rect, Surface, Vector2

from fogwalk.arrays import Floats, Ints
from fogwalk.engine import Moment
from fogwalk.learning import CellMap
from fogwalk.scene.draw import glyphs
from fogwalk.scene.draw.shapes import (
    NO_BOXES,
    OVER,
    Canvas,
    clear_surface,
    pack,
    sparing,
    stamp,
    unpack,
)
from fogwalk.scene.draw.text import chip, elide, fitted, shorten
from fogwalk.scene.draw.theme import Colour
from fogwalk.scene.draw.tiles import wedges
from fogwalk.scene.graph.layout import GraphLayout, Link
from fogwalk.scene.numerals import Numerals
from fogwalk.scene.overlay.fill import Arrows, Fill, best_of
from fogwalk.scene.overlay.options import DrawContext, DrawOptions
from fogwalk.scene.overlay.places import appearance, changed_entries
from fogwalk.scene.painter import Layer, Painter, eased, step_under_way, trail_steps
from fogwalk.scene.probabilities import print_probabilities

_TRAIL = 4
_RING_SLOTS = 120
_RING = 1.24  # of a node's radius: the outside of its policy ring, where arrows stop


class GraphPainter(Painter):
    def __init__(self, layout: GraphLayout, context: DrawContext) -> None:
        self._layout, self._context, self._theme, self._scale = (
            layout,
            context,
            context.theme,
            context.scale,
        )
        self._unit = context.camera.unit
        self._radius = max(2, round(layout.radius * self._unit))
        self._pixels = context.camera.to_pixels(layout.places).round()
        reach = 2 * self._radius
        near = (self._pixels > -reach) & (self._pixels < np.array(context.size) + reach)
        self._visible = np.flatnonzero(near.all(axis=1))
        self._size = round(min(max(self._unit * 0.08, 11 * self._scale), 14 * self._scale))
        self._arrow = 1.5 * self._scale, min(11 * self._scale, max(5, self._radius * 0.7))
        self._routes: dict[tuple[int, int], list[Vector2]] = {}
        self._link_labels: list[pygame.Rect] = []  # where those on show are
        self._focus: tuple[int, Surface] | None = None

    def layer(self, fill: Fill | None, arrows: Arrows | None, known: CellMap | None) -> Layer:
        if not (fill or arrows):
            return Layer(None)
        layer, radius, theme = clear_surface(self._context.size), self._radius, self._theme
        states = self._visible[~self._layout.model.terminal[self._visible]]
        centres, numerals, marks = self._pixels[states], None, NO_BOXES
        if fill:
            values = fill.values(states)[:, self._layout.wedge_order if fill.by_action else [0]]
            room = radius * min(1.15, 2.8 / values.shape[1])
            numerals = Numerals.fitting(fill, room, self._scale)
            if radius < 7:
                values = best_of(values, np.fmax)[:, None]
            colours = fill.colours(values, theme)
            blank = np.where(colours.any(axis=1), pack([theme.raised]), np.uint32(0))[:, None]
            wedges(2 * radius - 2, 1, round_=True, gap=0).paint(layer, blank, centres)
            shape = wedges(2 * radius, colours.shape[1], round_=True, gap=1.5 * self._scale)
            shape.paint(layer, colours, centres)
            if fill.by_action and radius >= 18:
                hub = wedges(2 * round(radius * 0.56), 1, round_=True, gap=0)
                hub.paint(layer, blank, centres)
                self._name(layer, states[blank[:, 0] > 0], repeat(theme.text), 0.6)
            elif not fill.by_action:
                shades = colours[:, 0][coloured := colours[:, 0] > 0].tolist()
                self._name(layer, states[coloured], [unpack(c).ink for c in shades])
        if arrows and self._layout.bearings:
            is_crowded = bool(numerals and fill and fill.by_action)
            self._point(layer, arrows.chances(states), centres, is_brief=is_crowded)
        elif arrows:
            chances = arrows.chances(states)
            slots = (np.arange(_RING_SLOTS) + 0.5) / _RING_SLOTS
            action = (chances.cumsum(axis=1)[:, :, None] < slots).sum(axis=1)
            colours = np.append(pack(self._layout.action_colours(theme)), np.uint32(0))[action]
            outer = max(radius + 2, round(radius * _RING))
            ring = wedges(2 * outer, _RING_SLOTS, round_=True, gap=0, hole=radius * 1.06)
            ring.paint(layer, colours, centres)
            if self._layout.is_small:
                self._thicken(layer, dict(zip(states.tolist(), chances, strict=True)))
        if fill and numerals:
            numerals = replace(numerals, largest=min(numerals.largest, max(radius * 0.4, 11)))
            spots = (centres[:, None] + self._value_spots(values.shape[1])).reshape(-1, 2)
            marks = numerals.paint(layer, fill, values.ravel(), spots, theme, on_chips=True)
        return Layer(layer, fill, bool(arrows), marks=marks)

    def _value_spots(self, count: int) -> Floats:
        """On the node's rim, since its name is inside: one on each wedge, or one below."""
        turns = np.arange(count) * 4 / count if count > 1 else [1.5 if self._layout.bearings else 2]
        across = 0.78 if self._layout.bearings and count > 1 else 1.0  # clear of the arrowheads
        spots: Floats = np.array([glyphs.towards(turn) for turn in turns]) * (across, 0.9)
        return spots * self._radius

    def _point(self, layer: Surface, chances: Floats, centres: Floats, *, is_brief: bool) -> None:
        """Arrows from each node's rim. An action with no direction is a dot under its name."""
        sizes = np.round(glyphs.ARROW_SIZES * np.sqrt(np.nan_to_num(chances).clip(0, 1)))
        reach, ink = max(6, round(self._radius * 0.95)), self._theme.text
        for way, column in zip(self._layout.bearings, sizes.T, strict=True):
            shift = self._radius * (Vector2(0, 0.7) if way is None else glyphs.towards(way) * 0.7)
            is_seen = column * reach > 4 * glyphs.ARROW_SIZES  # four pixels long
            for size in np.unique(column[is_seen]).astype(int).tolist():
                sprite = glyphs.policy_arrow(reach, way, size, ink)
                if is_brief and way is not None:  # only its head, beyond the number
                    sprite = glyphs.pointer(round(reach * 0.3), round(reach * 0.75), way, size, ink)
                for centre in centres[column == size].tolist():
                    stamp(layer, sprite, shift + centre)

    def paint(
        self, surface: Surface, moment: Moment | None, options: DrawOptions, layer: Layer
    ) -> None:
        theme = self._theme
        surface.blit(self._ground)
        if moment:
            steps = trail_steps(moment, options, _TRAIL)
            legs = [self._route(step.state, step.next_state) for step in steps]
            width = min(16 * self._scale, self._radius * 0.7)
            under = self._arrow if self._layout.is_small else None
            glyphs.trail(surface, legs, width, theme.goal, strength=0.3, under_arrows=under)
        if layer.surface:
            surface.blit(layer.surface, special_flags=OVER)
        surface.blit(self._signs, special_flags=OVER)
        pointed = options.hovered or options.selected
        if not self._layout.labels_all and (pointed or moment):
            focus = pointed.states[0] if pointed else moment.state if moment else 0
            surface.blit(self._arrows_from(focus), special_flags=OVER)
        changes = changed_entries(moment, options.changes)[0] if moment and options.changes else ()
        is_ringed = len(changes) or options.hovered or options.selected
        numbers = list(map(Rect, layer.marks.tolist())) if is_ringed else []
        with sparing(surface, numbers, surface.get_rect()):
            self._circle(surface, map(int, changes), theme.changed)
            for place, colour in (options.hovered, theme.text), (options.selected, theme.accent):
                self._circle(surface, place.states if place else (), colour, 4 * self._scale)
        if layer.fill and layer.fill.scale == "probability":
            size = round(min(max(self._radius * 0.5, 11 * self._scale), 26 * self._scale))
            spots = self._pixels[self._visible] + (0, self._radius + size * 0.2)
            chances = layer.fill.values(self._visible)[:, 0]
            print_probabilities(surface, layer.fill, chances, spots, size, theme)
        if moment:
            self._agent(surface, moment, options)

    @cached_property
    def _ground(self) -> Surface:
        layout, theme, radius = self._layout, self._theme, self._radius
        ground = Surface(self._context.size, 0, 32)
        ground.fill(theme.background)
        if layout.is_small:
            self._draw_links(ground, self._layout.all_links, theme.muted.mix(theme.background, 0.3))
        else:
            colour, area = theme.wall.mix(theme.background, 0.45), ground.get_rect()
            for ends in np.hstack([self._pixels[nodes] for nodes in layout.lines]).tolist():
                if clipped := area.clipline(ends):
                    pygame.draw.aaline(ground, colour, *clipped)
        states = self._visible
        kind = self._kinds(states)
        rims = [theme.muted, theme.bad, theme.goal, theme.good]
        insides = [theme.raised, *(theme.background.mix(rim, 0.25) for rim in rims[1:])]
        for colours, size in (rims, radius), (insides, radius - max(1, round(radius * 0.05))):
            disc = wedges(2 * size, 1, round_=True, gap=0)
            disc.paint(ground, pack(colours)[kind, None], self._pixels[states])
        self._name(ground, states, repeat(theme.text))
        return ground

    def _kinds(self, states: Ints) -> Ints:
        """0 for an ordinary state, 1 for a dead end, 2 for a goal and 3 for an exit that pays."""
        layout = self._layout
        return np.select(
            [layout.paying_exits[states], layout.goals[states], layout.model.terminal[states]],
            [3, 2, 1],
        )

    @cached_property
    def _signs(self) -> Surface:
        layout, theme = self._layout, self._theme
        signs = clear_surface(self._context.size)
        if layout.labels_all:
            self._label_links(signs, self._layout.all_links)
        size = max(round(self._radius * 0.3), round(4 * self._scale))
        endings = self._visible[layout.model.terminal[self._visible]]
        marks = {1: glyphs.ending, 2: glyphs.goal, 3: glyphs.paying_exit}
        kinds = self._kinds(endings).tolist()
        badges = [(s, marks[kind]) for s, kind in zip(endings.tolist(), kinds, strict=True)]
        badges += [(state, glyphs.start) for state in layout.starts.tolist()]
        for state, mark in badges if self._radius >= 6 or len(badges) < 20 else ():
            at = self._at(state) + Vector2(-0.8, -0.8) * self._radius
            stamp(signs, glyphs.halo(round(size * 1.2), 0, theme.background), at)
            stamp(signs, mark(size, theme), at)
        return signs

    def _arrows_from(self, state: int) -> Surface:
        if self._focus is None or self._focus[0] != state:
            layer, links = clear_surface(self._context.size), self._layout.links(state)
            self._draw_links(layer, links, self._theme.text)
            if self._unit >= 50 * self._scale:
                self._label_links(layer, [link for link in links if link.chances.max() > 0.1])
            self._focus = state, layer
        return self._focus[1]

    def _draw_links(self, surface: Surface, links: list[Link], colour: Colour) -> None:
        if not links:
            return
        routes = [self._route(link.tail, link.head) for link in links]
        canvas = Canvas.around([p for route in routes for p in route], 10 * self._scale, surface)
        for link, route in zip(links, routes, strict=True):
            alpha = 1 if self._layout.is_small else 0.3 + 0.7 * math.sqrt(link.chances.max())
            canvas.arrow(route, *self._arrow, colour, min(alpha, 1))
        canvas.onto(surface)

    def _thicken(self, layer: Surface, policy: dict[int, Floats]) -> None:
        """Widen each arrow by how often it is taken, in the colour of the action most to thank."""
        canvas, colours = Canvas(layer.get_rect()), self._layout.action_colours(self._theme)
        for link in self._layout.all_links:
            flows = link.chances * policy.get(link.tail, 0)
            if flows.sum() > 0.02:
                width = (1.2 + 6 * flows.sum()) * self._scale
                is_shared = flows.max() < 0.9 * flows.sum()
                colour = self._theme.muted if is_shared else colours[flows.argmax()]
                canvas.arrow(
                    self._route(link.tail, link.head), width, 9 * self._scale + 1.8 * width, colour
                )
        canvas.onto(layer)

    def _label_links(self, surface: Surface, links: list[Link]) -> None:
        """Put each label at the first spot along its arrow where it covers nothing."""
        theme, side = self._theme, 2 * self._radius
        taken = [
            pygame.Rect(0, 0, side, side).move_to(center=self._at(s))
            for s in self._visible.tolist()
        ]
        pitch = round(self._size * 1.3)
        for link in links:
            route, texts = self._route(link.tail, link.head), link.label.split("\n")
            lines = [chip(text, self._size, theme.background, theme.text) for text in texts]
            box = pygame.Rect(0, 0, max(line.width for line in lines), pitch * len(lines))
            shares = (0.38, 0.25, 0.55, 0.7)
            spots = [box.move_to(center=route[round(s * (len(route) - 1))]) for s in shares]
            if len(lines) > 1 or link.tail == link.head:
                # A label that would hide its arrow goes beside it, on the outside of the curve.
                middle = route[len(route) // 2]
                out = middle - (route[0] + route[-1]) / 2
                out = out.normalize() if out.length() > 1 else Vector2(0, -1)
                clearance = Vector2(box.size) / 2 + Vector2(self._size / 2)
                spots = [box.move_to(center=middle + out.elementwise() * clearance)]
            taken.append(spot := min(spots, key=lambda spot: len(spot.collidelistall(taken))))
            for row, line in enumerate(lines):
                stamp(surface, line, (spot.centerx, spot.top + (row + 0.5) * pitch))
        self._link_labels = taken[len(self._visible) :]

    def _name(
        self, surface: Surface, states: Ints, inks: Iterable[Colour], share: float = 1
    ) -> None:
        """Write states' names in their nodes, and what they look like if that is different."""
        model, room = self._layout.model, self._radius * share
        for state, ink in zip(states.tolist(), inks, strict=False) if room >= 7 else ():
            name, at = model.state_names[state], self._at(state)
            words = fitted(name, (room * 1.7, room), max(room * 0.62, 9), ink)
            words = words or fitted(elide(name, int(room / 3)), (room * 1.8, room), 9, ink)
            seen_as = self._seen_as(state) if room >= 22 * self._scale else ""
            if seen_as and (
                note := fitted(seen_as, (room * 1.6, room), room * 0.34, ink, bold=False)
            ):
                stamp(surface, note, at + Vector2(0, room * 0.4))
                at.y -= room * 0.18
            if words:
                stamp(surface, words, at)

    def _seen_as(self, state: int) -> str:
        model = self._layout.model
        observation, chance = appearance(self._layout.world).seen_in(state)[0]
        seen = model.observation_names[observation]
        return f"seen as {seen}" if chance > 0.999 and seen != model.state_names[state] else ""

    def _circle(
        self, surface: Surface, states: Iterable[int], colour: Colour, extra: float = 0
    ) -> None:
        width = min(2.5 * self._scale, max(1.2, self._radius / 6))
        ring = glyphs.halo(round(self._radius * _RING + 2 * width + extra), width, colour)
        for state in set(states):
            stamp(surface, ring, self._at(state))

    def _agent(self, surface: Surface, moment: Moment, options: DrawOptions) -> None:
        """The agent rests on the rim of its node, so that the node's name stays readable."""
        perch = Vector2(0.8, -0.8) * self._radius
        at, state, observation = self._at(moment.state) + perch, moment.state, moment.observation
        if step := step_under_way(moment, options):
            way = self._route(step.state, step.next_state)
            way = [self._at(step.state) + perch, *way[2:-2], self._at(step.next_state) + perch]
            whole, part = divmod(eased(options.progress) * (len(way) - 1), 1)
            at = way[int(whole)].lerp(way[min(int(whole) + 1, len(way) - 1)], part)
            state, observation = step.state, step.observation
            if options.progress >= 0.5:
                state, observation = step.next_state, step.next_observation
        radius = round(max(6 * self._scale, self._radius * 0.3))
        stamp(surface, glyphs.agent(radius, self._theme), at)
        model = self._layout.model
        if (name := model.observation_names[observation]) == model.state_names[state]:
            return
        label = chip(f"sees {shorten(name, 24)}", self._size, self._theme.agent)
        # It stays above the node, since on the agent's way it would cover the numbers.
        box = label.get_rect(bottomleft=self._at(state) + perch + Vector2(0.9, -0.9) * radius)
        if surface.get_rect().collidepoint(at):
            room = surface.get_rect().inflate(-self._size, 0)
            spots = [box.move(-share * box.width, 0).clamp(room) for share in (0, 0.5, 1)]
            spot = min(spots, key=lambda spot: len(spot.collidelistall(self._link_labels)))
            surface.blit(label, spot, special_flags=OVER)

    def _route(self, tail: int, head: int) -> list[Vector2]:
        """The curve from rim to rim. It bends, so that the way back takes another line."""
        if (tail, head) not in self._routes:
            start, end, rim = self._at(tail), self._at(head), self._radius * _RING + 2
            if tail == head:
                out = self._free_side(tail)
                middle = start + out * rim * 1.15
                curve = [middle - out.rotate(turn) * rim * 0.5 for turn in range(0, 360, 6)]
            else:
                bend = (start + end) / 2 + (end - start).rotate(-90) * self._bend(tail, head)
                shares = np.linspace(0, 1, 61).tolist()
                curve = [start.lerp(bend, t).lerp(bend.lerp(end, t), t) for t in shares]
            clear = [p for p in curve if min(p.distance_to(start), p.distance_to(end)) >= rim]
            self._routes[tail, head] = clear if len(clear) > 1 else [start, end]
        return self._routes[tail, head]

    def _bend(self, tail: int, head: int) -> float:
        """The least bend that keeps clear of the other nodes and of the way back."""
        layout = self._layout
        if not layout.is_small:
            return 0.1
        start, end = layout.places[tail], layout.places[head]
        others = np.delete(layout.places, [tail, head], axis=0)
        t = np.linspace(0, 1, 21)[:, None]
        side = np.array([1, -1]) * (end - start)[::-1]
        returns = any(link.head == tail for link in layout.links(head))
        bends = (0.2, 0.3, 0.45, 0.6) if returns else (0, 0.2, -0.2, 0.35, -0.35, 0.5, -0.5)

        def room(bend: float) -> float:
            curve = start + t * (end - start) + 2 * t * (1 - t) * side * bend
            nearest = np.linalg.norm(curve[:, None] - others, axis=2).min(initial=np.inf)
            return min(float(nearest), layout.radius * 1.8)

        return max(bends, key=room)

    def _free_side(self, state: int) -> Vector2:
        """Where a loop goes: above or below, where a wide label has room, and on the outside."""
        is_high = self._layout.position(state)[1] < self._layout.extent[1] / 2 - 0.1
        return Vector2(0, -1 if is_high else 1)

    def _at(self, state: int) -> Vector2:
        return Vector2(self._pixels[state].tolist())
