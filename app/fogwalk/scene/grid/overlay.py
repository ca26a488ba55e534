"""Heat, wedges and arrows on a map, worked out only for the cells on screen."""

import math
from itertools import repeat

import numpy as np
from pygame import Surface

from fogwalk.arrays import Floats, Ints
from fogwalk.learning import CellMap
from fogwalk.scene.draw import glyphs
from fogwalk.scene.draw.shapes import (
    NO_BOXES,
    OVER,
    clear_surface,
    each_pixel,
    is_bright,
    scatter,
    stamp,
    unpack,
)
from fogwalk.scene.draw.text import chip, lettering
from fogwalk.scene.draw.tiles import wedges
from fogwalk.scene.grid.background import Background
from fogwalk.scene.grid.cell_plan import CellPlan, plan_cell
from fogwalk.scene.grid.known import within
from fogwalk.scene.grid.layout import GridLayout
from fogwalk.scene.grid.viewport import GridViewport, crop
from fogwalk.scene.numerals import Numerals
from fogwalk.scene.overlay.fill import Arrows, Fill, best_of
from fogwalk.scene.overlay.options import DrawContext
from fogwalk.scene.painter import Layer
from fogwalk.world.grid.geometry import STEPS

_MOST_SAMPLED = 140_000  # entries coloured in one frame, however many cells are on screen
_SMALLEST_ARROWS = 9
_SMALLEST_WITH_HEADINGS = 30
_SMALLEST_POINTER = 8  # pixels; with headings, numbers give way to arrows that would be smaller
SMALLEST_SPLIT = 80  # for a number to each heading


class GridOverlay:
    def __init__(
        self,
        layout: GridLayout,
        context: DrawContext,
        viewport: GridViewport,
        background: Background,
    ) -> None:
        self._layout, self._context, self._viewport, self._background = (
            layout,
            context,
            viewport,
            background,
        )
        self._grid, self._theme, self._unit = layout.grid, context.theme, viewport.unit
        self._smallest = _SMALLEST_WITH_HEADINGS if layout.grid.has_headings else _SMALLEST_ARROWS

    def layer(self, fill: Fill | None, arrows: Arrows | None, *, on_truth: bool) -> Layer:
        layer = clear_surface(self._context.size)
        if not self._viewport.visible:
            return Layer(layer, fill)
        is_roomy, marks = self._unit >= self._smallest, [NO_BOXES]
        numerals, plan = self._numerals(fill, has_arrows=bool(arrows))
        if fill and fill.cells:
            self._cells(layer, fill, fill.cells, spares_shelves=on_truth)
        elif fill and fill.on_symbols:
            self._shelves(layer, fill)
        elif fill and is_roomy and (fill.by_action or self._splits_cells(fill)):
            self._wedges(layer, fill, plan.hub if plan else 0.22)
        elif fill:
            self._heat(layer, fill)
        if fill and fill.groups and self._unit >= max(24, 1.5 * self._smallest):
            marks.append(self._number_groups(layer, fill))
        if arrows and is_roomy:
            marks += self._arrows(layer, arrows, fill, plan)
        if fill and numerals and plan:
            states = self._states()
            spots = (self._spots(states)[:, None] + plan.spots * self._unit).reshape(-1, 2)
            values = fill.values(states).ravel()
            marks.append(numerals.paint(layer, fill, values, spots, self._theme))
        if on_truth and not (fill and fill.on_symbols):
            self._background.uncover_labels(layer)
        if not is_roomy and (arrows or (fill and fill.by_action)):
            size = round(12 * self._context.scale)
            note = chip("Zoom in to see each action", size, self._theme.raised, self._theme.text)
            stamp(layer, note, (layer.width / 2, note.height))
        chances = self._chances(fill) if fill and fill.scale == "probability" else None
        return Layer(
            layer, fill, bool(arrows), chances, has_numbers=bool(plan), marks=np.vstack(marks)
        )

    def _numerals(
        self, fill: Fill | None, *, has_arrows: bool
    ) -> tuple[Numerals, CellPlan] | tuple[None, None]:
        if fill and not (fill.cells or fill.is_blank):
            plan = plan_cell(self._layout, by_action=fill.by_action, has_arrows=has_arrows)
            numerals = Numerals.fitting(fill, plan.room * self._unit, self._context.scale)
            least = _SMALLEST_POINTER * self._context.scale * self._grid.has_headings
            if numerals and not (has_arrows and plan.pointer * self._unit < least):
                return numerals, plan
        return None, None

    def _chances(self, fill: Fill) -> tuple[Floats, Floats]:
        """A probability for each state on screen and its pixel, or for each cell if it is small."""
        states = self._states()
        chances = np.nan_to_num(fill.values(states)[:, 0])
        if self._grid.has_headings and not self._splits_cells(fill):
            states, chances = states[::4], chances.reshape(-1, 4).sum(axis=1)
            return chances, self._viewport.centres(self._grid.state_cell[states])
        return chances, self._spots(states)

    def _splits_cells(self, fill: Fill) -> bool:
        least = SMALLEST_SPLIT * self._context.scale if fill.scale == "probability" else 0
        return self._grid.has_headings and self._unit >= least

    def _cells(self, layer: Surface, fill: Fill, picture: CellMap, *, spares_shelves: bool) -> None:
        """A glow that lets the map show through, the more so where the value is low."""
        values = within(picture, self._viewport.visible)
        if spares_shelves:  # their own colours tell the departments apart
            is_shelf = crop(self._layout.shelf_at, self._viewport.visible) >= 0
            values = np.where(is_shelf, np.nan, values)
        shares = abs(2 * fill.shares(values) - 1) if fill.is_signed else fill.shares(values)
        alpha = np.nan_to_num(0.12 + 0.78 * np.sqrt(shares))
        parts = fill.colours(values, self._theme)[..., None].view(np.uint8) * alpha[..., None]
        pixels = parts.round().astype(np.uint8).view(np.uint32)[..., 0]
        self._viewport.paint_image(layer, pixels, self._viewport.visible)

    def _shelves(self, layer: Surface, fill: Fill) -> None:
        values = fill.values(np.arange(len(self._layout.shelves)))
        colours = fill.colours(values[:, 0], self._theme).tolist()
        self._background.paint_shelves(layer, list(map(unpack, colours)))

    def _heat(self, layer: Surface, fill: Fill) -> None:
        viewport, grid = self._viewport, self._grid
        box = viewport.visible
        entries = (
            box.width * box.height * (self._layout.world.model.actions if fill.by_action else 1)
        )
        stride = math.ceil(math.sqrt(entries / _MOST_SAMPLED))
        first = crop(grid.first_state, box)[::stride, ::stride]
        counts = crop(grid.state_count, box)[::stride, ::stride]
        is_floor = counts > 0
        states, counts = first[is_floor], counts[is_floor]
        headings = range(4 if grid.has_headings and fill.scale != "groups" else 1)
        each = [best_of(fill.values(states + heading % counts), np.fmax) for heading in headings]
        pixels = np.zeros(first.shape, np.uint32)
        merged = _mean_of_known(each)
        if fill.scale == "probability":  # a cell's is the sum over its headings
            merged = merged * (~np.isnan(each)).sum(axis=0)
        pixels[is_floor] = fill.colours(merged, self._theme)
        if stride > 1:  # the colours may be coarse, but the walls must stay where they are
            pixels = pixels.repeat(stride, 1).repeat(stride, 0)[: box.height, : box.width]
            pixels = pixels * ~crop(grid.solid, box)
        viewport.paint_image(layer, pixels, box)
        if self._unit >= 24:
            self._background.rule(layer, (0, 0, 0, 0))

    def _wedges(self, layer: Surface, fill: Fill, hub: float) -> None:
        states, unit = self._states(), int(self._unit)
        values = fill.values(states)
        colours = fill.colours(values, self._theme)
        gap = 0.8 if unit < 40 else 1.2 * self._context.scale
        if fill.by_action and self._grid.has_headings:
            shape = wedges(round(unit * 0.38), colours.shape[1], round_=True, gap=gap)
            shape.paint(layer, colours, self._spots(states))
        elif self._grid.has_headings:
            centres = self._viewport.centres(self._grid.state_cell[states[::4]])
            wedges(unit, 4, round_=False, gap=gap).paint(layer, colours.reshape(-1, 4), centres)
        elif sectors := self._layout.sectors:
            # Whole triangles would read as arrows that point the opposite way.
            hubs = fill.colours(values.mean(axis=1, keepdims=True), self._theme)
            pieces = np.hstack([colours, np.zeros_like(hubs), hubs])
            order = [-2 if action is None else action for action in sectors[:-1]]
            order.append(-1 if sectors[-1] is None else sectors[-1])
            shape = wedges(unit, len(sectors) - 1, round_=False, gap=gap, hub=unit * hub)
            shape.paint(layer, pieces[:, order], self._spots(states))
        else:
            shape = wedges(round(unit * 0.9), colours.shape[1], round_=True, gap=gap)
            shape.paint(layer, colours, self._spots(states))

    def _number_groups(self, layer: Surface, fill: Fill) -> Ints:
        states = self._states()
        size = round(self._unit * (0.16 if self._grid.has_headings else 0.2)) + 2
        # Without headings the number keeps to a corner, clear of the arrows and the agent.
        spots = self._spots(states) + (0 if self._grid.has_headings else self._unit * 0.32)
        groups = fill.values(states)[:, 0]
        shown, which = np.unique(groups[~np.isnan(groups)].astype(int), return_inverse=True)
        sprites = [
            lettering(str(group + 1), size, self._theme.department(group).ink, True)
            for group in shown.tolist()
        ]
        return scatter(layer, sprites, which, spots[~np.isnan(groups)])

    def _arrows(
        self, layer: Surface, arrows: Arrows, fill: Fill | None, plan: CellPlan | None
    ) -> list[Ints]:
        """Returns the rectangles that they cover."""
        states, theme = self._states(), self._theme
        sizes = (np.sqrt(arrows.chances(states)) * glyphs.ARROW_SIZES).round().astype(np.intp)
        reach = round(self._unit * (0.22 if self._grid.has_headings else 0.46))
        headings = np.maximum(self._grid.state_heading[states], 0)
        on_bright = np.full(sizes.shape, not theme.is_dark)
        if fill and not fill.on_symbols:
            values = fill.values(states)
            if self._grid.has_headings:  # elsewhere each arrow lies on its own action's wedge
                values = _mean_of_known(list(values.T))[:, None]
            elif plan and plan.hub:  # or on the hub
                stays = (self._layout.sectors or [None])[-1]
                values = values.mean(axis=1)[:, None] if stays is None else values[:, stays, None]
            under = fill.colours(values, theme)
            on_bright = np.where(under > 0, is_bright(under), on_bright)
        inks = [theme.floor.ink if theme.is_dark else theme.agent_edge, theme.goal.ink]
        spots = self._spots(states) - (0, plan.lift * self._unit if plan else 0)
        boxes: list[Ints] = []
        for action, bearing in enumerate(self._layout.bearings):
            kinds = (sizes[:, action] * 8 + (2 * headings + (bearing or 0)) % 8) * 2
            kinds += on_bright[:, action]
            for kind in np.unique(kinds[sizes[:, action] * reach > 15]).tolist():
                look = None if bearing is None else kind // 2 % 8 / 2, kind // 16, inks[kind % 2]
                if plan:
                    length, ring = round(plan.pointer * self._unit), round(plan.ring * self._unit)
                    sprite = glyphs.pointer(length, ring, *look)
                else:
                    sprite = glyphs.policy_arrow(reach, *look)
                corners = (spots[kinds == kind] - sprite.width / 2).round()
                layer.fblits(zip(repeat(sprite), each_pixel(corners)), OVER)
                boxes.append(box := np.empty((len(corners), 4), np.int64))
                box[:] = tuple(glyphs.inked(sprite))
                box[:, :2] += corners.astype(np.int64)
        return boxes

    def _states(self) -> Ints:
        """The states on screen in which the agent acts."""
        box = self._viewport.visible
        first = crop(self._grid.first_state, box)
        first = first[(first >= 0) & ~crop(self._grid.ends, box)]
        states: Ints = (first[:, None] + np.arange(4 if self._grid.has_headings else 1)).ravel()
        return states

    def _spots(self, states: Ints) -> Floats:
        """Each state's pixel: the middle of its cell, or towards the side that it faces."""
        sides = np.array([*STEPS, (0, 0)])[self._grid.state_heading[states]]
        spots: Floats = self._viewport.centres(self._grid.state_cell[states])
        spots += sides * (self._unit * 0.28)
        return spots


def _mean_of_known(columns: list[Floats]) -> Floats:
    if len(columns) == 1:
        return columns[0]
    known = (~np.isnan(columns)).sum(axis=0)
    mean: Floats = np.nansum(columns, axis=0) / np.where(known > 0, known, np.nan)
    return mean
