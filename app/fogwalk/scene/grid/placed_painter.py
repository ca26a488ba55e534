"""A moment in a world that has places but no map."""

from dataclasses import dataclass, replace

import numpy as np
from pygame import Rect, Surface, Vector2

from fogwalk.arrays import Floats, Ints
from fogwalk.engine import Moment
from fogwalk.learning import CellMap
from fogwalk.scene.draw import glyphs
from fogwalk.scene.draw.shapes import OVER, clear_surface, stamp
from fogwalk.scene.draw.text import chip, shorten
from fogwalk.scene.draw.tiles import Coat
from fogwalk.scene.grid.painter import GridPainter
from fogwalk.scene.grid.placed_layout import STAYS, PlacedLayout
from fogwalk.scene.overlay.fill import Arrows, Fill
from fogwalk.scene.overlay.options import DrawContext, DrawOptions
from fogwalk.scene.overlay.places import Place, changed_entries
from fogwalk.scene.painter import Layer, eased, step_under_way, trail_steps
from fogwalk.world.placement import NOWHERE

_TRAIL = 24
_LONGEST_GLIDE = 3.2  # cells; anything longer is a jump, as back to the start
_SMALLEST_WORDS = 40


@dataclass(frozen=True)
class _Wanted(Layer):
    """Which states the cells show depends on the agent's, so the drawing waits for a moment."""

    arrows: Arrows | None = None


class PlacedPainter(GridPainter):
    def __init__(self, layout: PlacedLayout, context: DrawContext) -> None:
        super().__init__(layout, context)
        self._placed, self._cell = layout, layout.placement.state_cell
        self._size = round(min(max(self._unit * 0.14, 11 * context.scale), 15 * context.scale))
        self._drawn: list[tuple[Layer, Layer]] = []  # for each copy of the map

    def layer(self, fill: Fill | None, arrows: Arrows | None, known: CellMap | None) -> Layer:
        return _Wanted(None, fill, arrows=arrows)

    def paint(
        self, surface: Surface, moment: Moment | None, options: DrawOptions, layer: Layer
    ) -> None:
        assert isinstance(layer, _Wanted)
        self._placed.follow(
            moment.state if moment else int(self._placed.world.model.start.argmax())
        )
        if (drawn := next((new for old, new in self._drawn if old is layer), None)) is None:
            drawn = self._overlays(layer.fill, layer.arrows)
            self._drawn = [*self._drawn[-1:], (layer, drawn)]
        hovered, selected = map(self._with_cell, (options.hovered, options.selected))
        super().paint(surface, None, replace(options, hovered=hovered, selected=selected), drawn)
        if moment and options.changes:
            cells = self._cell[changed_entries(moment, options.changes)[0]]
            width = self._background.line_width * 0.8
            coat = Coat(self._theme.changed, 0, 0, self._unit * 0.12, width)
            self._viewport.paint_cells(surface, cells[cells != NOWHERE], coat)
        if moment:
            self._walker(surface, moment, options)
        if drawn.fill and drawn.chances:
            self._print_chances(surface, drawn, drawn.fill, *drawn.chances)

    def _overlays(self, fill: Fill | None, arrows: Arrows | None) -> Layer:
        has_bearing = np.array([way is not None for way in self._placed.bearings])
        if arrows:
            arrows = replace(arrows, chances=self._placed.on_cells(arrows.chances, 0))
        layer = super().layer(
            fill and self._by_cell(fill),
            arrows and replace(arrows, chances=lambda at: arrows.chances(at) * has_bearing),
            None,
        )
        surface = layer.surface or clear_surface(self._context.size)
        if self._viewport.is_detailed:
            self._fences(surface)
        star = glyphs.goal(
            max(round(self._unit * 0.12), round(5 * self._context.scale)), self._theme
        )
        for centre in self._on_screen(self._placed.goals_ahead).tolist():
            stamp(surface, star, Vector2(centre) + Vector2(0.31, -0.31) * self._unit)
        if arrows and not has_bearing.all() and self._unit >= 16 * self._context.scale:
            marks = self._other_actions(surface, arrows, is_brief=layer.has_numbers)
            layer = replace(layer, marks=np.array([*layer.marks, *marks]).reshape(-1, 4))
        return replace(layer, surface=surface)

    def _by_cell(self, fill: Fill) -> Fill:
        if fill.scale != "probability":
            return replace(fill, values=self._placed.on_cells(fill.values, np.nan))
        placed = np.flatnonzero(self._cell != NOWHERE)
        chances = np.nan_to_num(fill.values(placed)[:, 0])
        sums = np.bincount(self._cell[placed], chances)[self._placed.cells]
        return replace(fill, values=lambda at: np.where(sums[at] > 0, sums[at], np.nan)[:, None])

    def _fences(self, surface: Surface) -> None:
        width = round(min(max(2, self._unit * 0.1), 6 * self._context.scale))
        length, half = self._unit + width, self._unit / 2
        right, below = self._placed.fences
        for cells, size, shift in (
            (right, (width, length), (half, 0)),
            (below, (length, width), (0, half)),
        ):
            for centre in (self._on_screen(cells) + shift).tolist():
                bar = Rect((0, 0), size).move_to(center=centre)
                surface.fill(self._theme.wall, bar.clip(surface.get_rect()))

    def _other_actions(self, surface: Surface, arrows: Arrows, *, is_brief: bool) -> list[Rect]:
        """Where the likeliest action has no arrow of its own: its name, and where it leads here."""
        layout, theme, marks = self._placed, self._theme, []
        cells = self._viewport.on_screen(layout.cells)
        spots = self._grid.first_state.flat[cells]
        states, chances = layout.shown[spots], np.nan_to_num(arrows.chances(spots))
        is_clear = (chances > chances.max(axis=1, keepdims=True) - 1e-9).sum(axis=1) == 1
        centres = self._viewport.centres(cells[is_clear]).tolist()
        for state, row, centre in zip(states[is_clear], chances[is_clear], centres, strict=True):
            if layout.bearings[action := int(row.argmax())] is not None:
                continue
            way, size = (
                int(layout.ways[state, action]),
                round(glyphs.ARROW_SIZES * row.max() ** 0.5),
            )
            direction = None if way == STAYS else way / 2
            coats = (2, theme.agent_edge), (0, theme.agent)
            for grow, ink in () if is_brief else coats:  # it would cover the number
                reach = round(self._unit * (0.3 if way == STAYS else 0.42)) + grow
                sprite = glyphs.policy_arrow(reach, direction, size, ink)
                stamp(surface, sprite, centre)
                marks.append(glyphs.inked(sprite).move(sprite.get_rect(center=centre).topleft))
            if is_brief or self._unit >= _SMALLEST_WORDS * self._context.scale:
                name = shorten(
                    layout.world.model.action_names[action], int(self._unit / self._size * 1.7)
                )
                words = chip(name, self._size, theme.raised, theme.text)
                at = centre[0], centre[1] + self._unit * (-0.33 if is_brief else 0.3)
                stamp(surface, words, at)
                marks.append(words.get_rect(center=at))
        return marks

    def _walker(self, surface: Surface, moment: Moment, options: DrawOptions) -> None:
        theme, scale, model = self._theme, self._context.scale, moment.world.model
        legs = [self._leg(s.state, s.next_state) for s in trail_steps(moment, options, _TRAIL)]
        at, state, observation = self._at(moment.state), moment.state, moment.observation
        if step := step_under_way(moment, options):
            before, after = self._leg(step.state, step.next_state)
            at = before.lerp(after, eased(options.progress))
            legs += [(before, at)] * options.trail
            state, observation = step.state, step.observation
            if options.progress >= 0.5:
                state, observation = step.next_state, step.next_observation
        self._trail(surface, legs)
        if self._unit < 30 * scale and not self._has_numbers:
            stamp(surface, glyphs.beacon(round(self._radius * 2.2), theme), at)
        stamp(surface, glyphs.agent(round(self._radius), theme), at)
        self._agent_at = at
        name, seen = model.state_names[state], model.observation_names[observation]
        words = [shorten(name, 40)] * self._placed.shares_cells
        words += [f"sees {shorten(seen, 24)}"] * (seen != name)
        if words and surface.get_rect().collidepoint(at):
            label = chip(" · ".join(words), self._size, theme.agent)
            box = label.get_rect(midtop=at + Vector2(0, self._radius * 1.3))
            surface.blit(label, box.clamp(surface.get_rect()), special_flags=OVER)

    def _leg(self, state: int, next_state: int) -> tuple[Vector2, Vector2]:
        before = self._at(state)
        after = before if self._cell[next_state] == NOWHERE else self._at(next_state)
        return before if before.distance_to(after) < _LONGEST_GLIDE * self._unit else after, after

    def _with_cell(self, place: Place | None) -> Place | None:
        if not (place and place.states) or (cell := self._cell[place.states[0]]) == NOWHERE:
            return None
        y, x = divmod(int(cell), self._grid.width)
        return replace(place, cell=(x, y))

    def _on_screen(self, cells: Ints) -> Floats:
        return self._viewport.centres(self._viewport.on_screen(cells))
