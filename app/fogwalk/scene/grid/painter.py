"""A moment on a map: the light, the agent with its trail and sensors, and what is picked out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pygame
from pygame import Rect, Surface, Vector2

from fogwalk.arrays import Floats
from fogwalk.engine import Moment, Transition
from fogwalk.learning import CellMap
from fogwalk.scene.draw import glyphs
from fogwalk.scene.draw.shapes import OVER, Canvas, sparing, stamp, unpack
from fogwalk.scene.draw.tiles import Coat
from fogwalk.scene.grid.background import Background
from fogwalk.scene.grid.known import KnownCells
from fogwalk.scene.grid.layout import GridLayout
from fogwalk.scene.grid.light import Light
from fogwalk.scene.grid.overlay import SMALLEST_SPLIT, GridOverlay
from fogwalk.scene.grid.things import Things
from fogwalk.scene.grid.viewport import GridViewport
from fogwalk.scene.overlay.fill import Arrows, Fill
from fogwalk.scene.overlay.options import DrawContext, DrawOptions
from fogwalk.scene.overlay.places import NO_ACTION, changed_entries, changed_instances
from fogwalk.scene.overlay.senses import as_alone
from fogwalk.scene.painter import Layer, Painter, eased, step_under_way, trail_steps
from fogwalk.scene.probabilities import print_probabilities
from fogwalk.world.grid.geometry import NO_HEADING
from fogwalk.world.grid.transitions import is_blown

_TRAIL = 48
_MOST_NOTCHES = 300


class GridPainter(Painter):
    def __init__(self, layout: GridLayout, context: DrawContext) -> None:
        self._layout, self._grid, self._context, self._theme = (
            layout,
            layout.grid,
            context,
            context.theme,
        )
        self._viewport = GridViewport(layout.grid, context)
        self._unit = self._viewport.unit
        self._background = Background(layout, context, self._viewport)
        self._light = Light(layout, context.theme, self._viewport, self._background)
        self._things = Things(layout, context, self._viewport)
        self._fit_round(Layer(None))
        self._largest_label = 20 * context.scale
        self._agent_at: Vector2 | None = None
        self._known_labels: list[Rect] = []  # on the agent's own map

    def layer(self, fill: Fill | None, arrows: Arrows | None, known: CellMap | None) -> Layer:
        drawer = GridOverlay(self._layout, self._context, self._viewport, self._background)
        layer = drawer.layer(fill, arrows, on_truth=not known) if fill or arrows else Layer(None)
        if known:
            return replace(layer, surface=self._known_map(known, layer.surface), hides_truth=True)
        return replace(layer, marks=np.vstack([layer.marks, self._background.reward_areas]))

    def paint(
        self, surface: Surface, moment: Moment | None, options: DrawOptions, layer: Layer
    ) -> None:
        self._fit_round(layer)
        if layer.hides_truth and layer.surface and moment:
            self._paint_known(surface, moment, options, layer.surface)
        else:
            self._paint_truth(surface, moment, options, layer)
        if layer.fill and layer.chances and moment:
            self._print_chances(surface, layer, layer.fill, *layer.chances)

    def _fit_round(self, layer: Layer) -> None:
        """Where numbers fill the cells, the agent is small and walks from corner to corner."""
        scale, unit = self._context.scale, self._unit
        self._marks, self._has_numbers = layer.marks, layer.has_numbers
        is_aside = layer.has_numbers and not self._grid.has_headings
        self._aside = Vector2(0.35 * unit * is_aside)
        share = 0.125 if layer.has_numbers else 0.19 if unit >= 44 * scale else 0.42
        self._radius = max(2, min(8 * scale, max(self._context.size) / 70), unit * share)
        if layer.has_numbers:
            self._radius = min(self._radius, unit * 0.17)

    def _paint_truth(
        self, surface: Surface, moment: Moment | None, options: DrawOptions, layer: Layer
    ) -> None:
        views = self._light.views(moment, options)
        if views:
            self._light.paint(surface, views)
        else:
            surface.blit(self._background.ground)
        if layer.surface:
            surface.blit(layer.surface, special_flags=OVER)
        self._things.paint(surface, self._load(moment, options))
        surface.blit(self._background.signs, special_flags=OVER)
        if views:
            self._light.outline(surface, views)
        if moment:
            self._noise(surface, moment, layer.fill)
            self._changes(surface, moment, options)
        self._pointers(surface, options)
        if moment:
            self._agent(surface, moment, options, as_told=False)

    def _load(self, moment: Moment | None, options: DrawOptions) -> int:
        """What the agent carries. It has an item once it has arrived there."""
        if not (moment and self._grid.items):
            return 0
        step = step_under_way(moment, options)
        return int(self._grid.state_load[step.state if step else moment.state])

    def _paint_known(
        self, surface: Surface, moment: Moment, options: DrawOptions, known: Surface
    ) -> None:
        surface.blit(known)
        self._agent_at = None
        if self._grid.tells_cell:
            with sparing(surface, self._known_labels, surface.get_rect()):
                self._light.outline_as_told(surface, moment, options)
            self._pointers(surface, options)
            options = replace(options, trail=options.trail and "senses" not in options.overlays)
            self._agent(surface, moment, options, as_told=True)

    def _known_map(self, picture: CellMap, overlay: Surface | None) -> Surface:
        viewport, theme, box = self._viewport, self._theme, self._viewport.visible
        surface = Surface(self._context.size, 0, 32)
        surface.fill(theme.background)
        area = viewport.area(viewport.whole).inflate(self._unit / 2, self._unit / 2)
        surface.fill(theme.border, area.inflate(2, 2).clip(surface.get_rect()))
        surface.fill(theme.unseen, area.clip(surface.get_rect()))
        if box:
            known = KnownCells(picture, box, self._layout.world, theme)
            for regions, coats in known.coats(self._unit):
                viewport.paint_regions(surface, regions, coats)
            if overlay:
                surface.blit(overlay, special_flags=OVER)
            size = round(min(max(self._unit * 0.7, 11 * self._context.scale), self._largest_label))
            self._known_labels = known.mark(surface, viewport.area(box).topleft, self._unit, size)
        return surface

    def _print_chances(
        self, surface: Surface, layer: Layer, fill: Fill, chances: Floats, spots: Floats
    ) -> None:
        """In the middle of a place, but clear of the agent and any arrows."""
        is_split = self._grid.has_headings and self._unit >= SMALLEST_SPLIT * self._context.scale
        size = self._unit * (0.14 if is_split else 0.2 if layer.has_arrows else 0.27)
        size = min(max(size, 11 * self._context.scale), 1.3 * self._largest_label)
        if self._agent_at is not None and is_split:
            away = spots - tuple(self._agent_at)
            clear = self._radius + size * np.array([1.3, 0.7])
            is_covered = np.hypot(*away.T)[:, None] < self._unit / 2
            spots = np.where(
                is_covered, np.sign(away.round()) * clear + tuple(self._agent_at), spots
            )
        elif self._agent_at is not None:
            is_covered = np.hypot(*(spots - tuple(self._agent_at)).T) < self._unit / 2
            lift = np.where(
                is_covered, self._radius + size * 0.7, 0.3 * self._unit * layer.has_arrows
            )
            lift[is_covered & (spots[:, 1] - lift < size * 0.7)] *= -1  # no room above
            spots = spots - np.outer(lift, (0, 1))
        print_probabilities(surface, fill, chances, spots, round(size), self._theme)

    def _noise(self, surface: Surface, moment: Moment, fill: Fill | None) -> None:
        first = len(self._layout.shelves)
        instances = first + np.arange(len(moment.noise_cells))
        colours = [self._theme.noise] * len(instances)
        if fill and fill.on_symbols:
            packed = fill.colours(fill.values(instances)[:, 0], self._theme)
            colours = list(map(unpack, packed.tolist()))
        radius = max(2, round(self._unit * (0.1 if self._has_numbers else 0.22)))
        centres = (self._viewport.centres(moment.noise_cells) - tuple(self._aside)).tolist()
        seen = np.isin(instances, moment.in_view).tolist()
        for centre, colour, in_view in zip(centres, colours, seen, strict=True):
            stamp(surface, glyphs.noise(radius, colour, self._theme, in_view), centre)

    def _changes(self, surface: Surface, moment: Moment, options: DrawOptions) -> None:
        if not options.changes:
            return
        grid, viewport, unit, colour = self._grid, self._viewport, self._unit, self._theme.changed
        load = self._load(moment, options)
        states, _ = changed_entries(moment, options.changes)
        states = states[grid.state_load[states] == load]  # the others are not on show
        instances, first = changed_instances(moment, options.changes), len(self._layout.shelves)
        noise = moment.noise_cells[[index - first for index in instances if index >= first]]
        shelves = self._layout.cells_of([index for index in instances if index < first])
        width = self._background.line_width
        cells = np.concatenate([grid.state_cell[states], shelves, noise])
        viewport.paint_cells(surface, cells, Coat(colour, 0, 0, unit * 0.12, width * 0.8))
        if not viewport.is_detailed:
            return
        states, actions = changed_entries(moment, options.changes[:1])
        shown = np.flatnonzero(grid.state_load[states] == load)[:_MOST_NOTCHES]
        states, actions = states[shown], actions[shown]
        # The largest change gets a notch on the side of its action, or of the heading.
        ways = [NO_ACTION if way is None else way / 2 for way in self._layout.bearings]
        sides = np.array([*ways, NO_ACTION])[actions]
        sides = grid.state_heading[states] if grid.has_headings else sides
        centres = viewport.centres(grid.state_cell[states]).tolist()
        size = round(min(max(unit * 0.2, 3), 9 * self._context.scale))
        for centre, side in zip(centres, sides.tolist(), strict=True):
            if side not in (NO_ACTION, NO_HEADING):
                out = glyphs.towards(side)
                if self._has_numbers:  # a notch would pass for one of the arrowheads
                    middle, along = out / max(map(abs, out)) * unit / 2 + centre, out.rotate(90)
                    ends = [middle + along * unit * reach for reach in (-0.2, 0.2)]
                    bar = Canvas.around(ends, size, surface)
                    bar.line(ends, min(size, unit * 0.05), colour)
                    bar.onto(surface)
                else:
                    at = out * (unit - size) / 2 + centre
                    stamp(surface, glyphs.notch(size, side, colour), at)

    def _pointers(self, surface: Surface, options: DrawOptions) -> None:
        viewport, theme, unit = self._viewport, self._theme, self._unit
        width, rounding = self._background.line_width, unit * 0.16
        viewport.paint_cells(
            surface, viewport.flat(options.flagged), Coat(theme.warning, 0.6, hatched=True)
        )
        if len(path := viewport.centres(viewport.flat(options.path))) > 1:
            self._path(surface, path)
        coat = Coat(theme.accent, 0.3, 0, rounding, width)
        viewport.paint_cells(surface, viewport.flat(options.preview), coat)
        for place, colour, boldness in (
            (options.hovered, theme.text, 0.7),
            (options.selected, theme.accent, 1.6),
        ):
            if place and place.cell:
                centre = viewport.pixel(Vector2(place.cell) + Vector2(0.5))
                side = max(unit, 10 * self._context.scale) + width
                canvas = Canvas.around([centre], side / 2 + 2, surface)
                outer = side + 2
                canvas.box(
                    centre, (outer, outer), rounding, theme.background, 1, width * boldness + 2
                )
                canvas.box(centre, (side, side), rounding, colour, 1, width * boldness)
                canvas.onto(surface)

    def _path(self, surface: Surface, path: Floats) -> None:
        if not self._viewport.is_detailed:
            pygame.draw.lines(surface, self._theme.trail, False, path.tolist(), 2)
            return
        dot = glyphs.halo(round(max(2, self._unit * 0.11)), 0, self._theme.trail)
        for centre in path[((path >= 0) & (path < surface.size)).all(axis=1)].tolist():
            stamp(surface, dot, centre)

    def _agent(
        self, surface: Surface, moment: Moment, options: DrawOptions, *, as_told: bool
    ) -> None:
        """`as_told` puts it in the cells that it observed, which may be the wrong ones."""
        grid, unit, theme = self._grid, self._unit, self._theme

        def shown(step: Transition) -> Transition:
            if not as_told:
                return step
            before, after = as_alone(moment.world, [step.observation, step.next_observation])
            return step._replace(state=before, next_state=after)

        def is_walked(step: Transition) -> bool:
            """And not a jump, as when it is sent back to the start."""
            kind = moment.world.model.outcomes.kind_names[step.kind]
            is_near = self._at(step.state).distance_to(self._at(step.next_state)) < 1.5 * unit
            return is_near or is_blown(kind)

        steps = trail_steps(moment, options, _TRAIL)
        if as_told and not (moment.episode_steps or options.progress < 1):
            steps = ()  # they led through what it saw in another episode
        state = as_alone(moment.world, moment.observation) if as_told else moment.state
        walked = filter(is_walked, map(shown, steps))
        legs = [[self._at(step.state), self._at(step.next_state)] for step in walked]
        at, heading = self._at(state), float(grid.state_heading[state])
        if step := step_under_way(moment, options):
            step = shown(step)
            share, before = eased(options.progress), self._at(step.state)
            at, heading = self._at(step.next_state), float(grid.state_heading[step.state])
            if is_walked(step):
                at = before.lerp(at, share)
                legs += [[before, at]] * options.trail
            way = self._layout.bearings[step.action]
            if (after := int(grid.state_heading[step.next_state])) != NO_HEADING:
                heading += round(((after - heading + 1) % 4 - 1) * share, 1)
            elif step.state == step.next_state and not grid.has_headings and way is not None:
                at += glyphs.towards(way / 2) * unit * 0.5 * share * (1 - share)  # a bump
        self._trail(surface, legs)
        if unit < 30 * self._context.scale and not self._has_numbers:
            rings = glyphs.beacon(round(self._radius * 2.2), theme)
            labels = self._known_labels if as_told else self._background.label_areas
            with sparing(surface, labels, rings.get_rect(center=at)):
                stamp(surface, rings, at)
        facing, self._agent_at = heading if grid.has_headings else None, at
        stamp(surface, glyphs.agent(round(self._radius), theme, facing), at)
        if grid.observes_load or not as_told:
            self._things.paint_held(surface, self._load(moment, options), at, self._radius)
        if step is None:
            self._sensors(surface, moment.state, moment.observation, at)
        elif options.progress < 0.5:
            self._sensors(surface, step.state, step.observation, at)
        else:
            self._sensors(surface, step.next_state, step.next_observation, at)

    def _trail(self, surface: Surface, legs: Sequence[Sequence[Vector2]]) -> None:
        scale, share = self._context.scale, 0.06 if self._has_numbers else 0.2
        width = min(max(2 * scale, self._unit * share), 7 * scale)
        legs = [leg for leg in legs if leg[0] != leg[1]]
        glyphs.trail(surface, legs, width, self._theme.trail, behind=self._marks)

    def _sensors(self, surface: Surface, state: int, observation: int, at: Vector2) -> None:
        grid = self._grid
        readings = grid.readings(as_alone(self._layout.world, observation))
        if readings is None or not self._viewport.is_detailed:
            return
        states = np.array([state])
        directions, truths = grid.sensor_directions(states)[0], grid.true_walls(states)[0]
        for direction, wall, truth in zip(directions.tolist(), readings, truths, strict=True):
            sprite = glyphs.sensor(
                round(self._unit * 0.48), direction, wall, wall != truth, self._theme
            )
            reach = self._unit * (0.51 if self._has_numbers else 0.43)
            stamp(surface, sprite, at - self._aside + glyphs.towards(direction) * reach)

    def _at(self, state: int) -> Vector2:
        return self._viewport.pixel(self._layout.position(state)) + self._aside
