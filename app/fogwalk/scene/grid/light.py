"""The field of view on a map: lit in the fog, and outlined."""

from typing import NamedTuple

import numpy as np
from pygame import Surface

from fogwalk.arrays import Floats, Ints
from fogwalk.engine import Moment
from fogwalk.learning import FLOOR
from fogwalk.scene.draw.shapes import sparing
from fogwalk.scene.draw.theme import Colour, Theme
from fogwalk.scene.draw.tiles import Coat
from fogwalk.scene.grid.background import Background
from fogwalk.scene.grid.layout import GridLayout
from fogwalk.scene.grid.viewport import GridViewport, crop
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.overlay.places import load_of
from fogwalk.scene.overlay.senses import as_alone
from fogwalk.scene.painter import eased, step_under_way


class View(NamedTuple):
    cell: int  # that the light falls from
    field: Ints
    brightness: float = 1
    misread: Ints = np.zeros(0, np.int64)  # cells of the field whose symbol was missed or mistaken
    load: int = 0


class Light:
    def __init__(
        self, layout: GridLayout, theme: Theme, viewport: GridViewport, background: Background
    ) -> None:
        self._layout, self._grid, self._theme = layout, layout.grid, theme
        self._viewport, self._background = viewport, background

    def views(self, moment: Moment | None, options: DrawOptions) -> list[View]:
        """One, or while a step is being walked, the two that it fades between."""
        grid = self._grid
        if options.view_from:
            cells = self._viewport.flat([options.view_from]).tolist()
            return [View(cell, grid.field_of_view(cell)) for cell in cells]
        if not (moment and options.fog and grid.has_sight):
            return []
        looks = [(moment.state, moment.seen, 1.0)]
        if step := step_under_way(moment, options):
            share, (before, after) = eased(options.progress), moment.percepts(step)
            looks = [(step.state, before, 1 - share), (step.next_state, after, share)]
        views = []
        for state, seen, share in looks:
            load = load_of(moment.world, state)
            view = View(int(grid.state_cell[state]), grid.seen_from(state), share, load=load)
            if moment.world.symbols and moment.world.symbols.errs:
                cells, reported = grid.view_on_map(state, seen.view)
                view = view._replace(misread=cells[reported != grid.symbol_at.ravel()[cells]])
            views.append(view)
        return views

    def paint(self, surface: Surface, views: list[View]) -> None:
        """Fog everywhere, but for the field of view and the whole of each instance in it."""
        grid, viewport, theme, background = (
            self._grid,
            self._viewport,
            self._theme,
            self._background,
        )
        surface.blit(background.fogged)
        clears = [
            np.union1d(self._floor_of(view.field), self._instance_cells(view.field, view.load))
            for view in views
        ]
        if not (box := viewport.bounds(np.concatenate(clears))):
            return
        rows, columns = np.mgrid[box.top : box.bottom, box.left : box.right]
        cells = rows * grid.width + columns
        fog, glow = np.ones(cells.shape), np.zeros(cells.shape)
        for (cell, field, share, *_), clear in zip(views, clears, strict=True):
            away = np.hypot(rows - cell // grid.width, columns - cell % grid.width)
            fog -= share * np.isin(cells, clear)
            glow += share * np.isin(cells, field) * (1 - 0.6 * away / (grid.sight_radius + 1))
        glow *= ~crop(grid.solid, box) * 0.44
        parts = _ink(theme.fog, fog.clip(0, 1) * background.fog_alpha) + _ink(theme.light, glow)
        area = viewport.area(box).clip(surface.get_rect())
        surface.blit(background.ground, area, area)
        viewport.paint_image(surface, parts.round().astype(np.uint8).view(np.uint32)[..., 0], box)

    def _floor_of(self, field: Ints) -> Ints:
        return field[~self._grid.solid.ravel()[field]]

    def _instance_cells(self, field: Ints, load: int) -> Ints:
        seen = np.unique(self._grid.instance_at.ravel()[field])
        cells = self._layout.cells_of(seen[seen >= 0].tolist())
        return cells[~self._grid.items.gone(load).ravel()[cells]] if load else cells

    def outline(self, surface: Surface, views: list[View]) -> None:
        view = max(views, key=lambda view: view.brightness)
        unit, width = self._viewport.unit, self._background.line_width
        shelves = self._instance_cells(view.field, view.load)
        near = self._viewport.area(self._viewport.bounds(np.append(view.field, shelves)))
        with sparing(surface, self._background.label_areas, near):
            self._outline_floor(surface, self._floor_of(view.field))
            misread = self._instance_cells(view.misread, view.load)
            for cells, colour in (shelves, self._theme.agent), (misread, self._theme.bad):
                if self._viewport.is_detailed:
                    coat = Coat(colour, 0, 0, unit * 0.27, width * 1.2)
                    self._viewport.paint_cells(surface, cells, coat)

    def outline_as_told(self, surface: Surface, moment: Moment, options: DrawOptions) -> None:
        """The view as the agent got it, round the cell that it observed."""
        told, seen = moment.observation, moment.seen
        if step := step_under_way(moment, options):
            is_late = options.progress >= 0.5
            told = step.next_observation if is_late else step.observation
            seen = moment.percepts(step)[is_late]
        if options.fog and self._grid.has_sight:
            cells, things = self._grid.view_on_map(as_alone(moment.world, told), seen.view)
            is_floor = (things == FLOOR) | (things >= len(self._grid.symbol_names))  # or noise
            self._outline_floor(surface, cells[is_floor], glow=0.16)

    def _outline_floor(self, surface: Surface, cells: Ints, glow: float = 0) -> None:
        theme, viewport = self._theme, self._viewport
        edge = theme.light if theme.is_dark else theme.warning
        if viewport.is_detailed:
            coat = Coat(edge, glow, 0, viewport.unit * 0.2, self._background.line_width * 0.6)
            viewport.paint_cells(surface, cells, coat)


def _ink(colour: Colour, alpha: Floats) -> Floats:
    """Premultiplied blue, green, red and alpha for each cell."""
    return np.multiply.outer(alpha, [*colour[::-1], 255])
