"""One view of a world: the map or graph, a run's moment on it, overlays and their legend."""

from dataclasses import replace

import numpy as np
from pygame import Rect, Surface, Vector2

from fogwalk.engine import Moment
from fogwalk.scene.cards import Cards
from fogwalk.scene.charts import draw_chart
from fogwalk.scene.description import describe, is_known
from fogwalk.scene.draw.camera import Camera
from fogwalk.scene.draw.shapes import Point, stamp
from fogwalk.scene.draw.text import chip, fitted
from fogwalk.scene.draw.theme import Colour, Theme, symbol_colour
from fogwalk.scene.graph.layout import GraphLayout
from fogwalk.scene.graph.painter import GraphPainter
from fogwalk.scene.grid.known import known_keys
from fogwalk.scene.grid.layout import GridLayout
from fogwalk.scene.grid.painter import GridPainter
from fogwalk.scene.grid.placed_layout import PlacedLayout
from fogwalk.scene.grid.placed_painter import PlacedPainter
from fogwalk.scene.legend import Key, Legend, Paragraphs, fill_keys, place_legend, text_size
from fogwalk.scene.overlay.fill import Span
from fogwalk.scene.overlay.options import DrawContext, DrawOptions
from fogwalk.scene.overlay.places import Place
from fogwalk.scene.overlay.senses import as_alone, carried, last_move
from fogwalk.scene.overlay.subject import Subject, subject_of
from fogwalk.scene.painter import Layer, Painter
from fogwalk.scene.panes import Contents
from fogwalk.world import World
from fogwalk.world.placement import Placement

__all__ = ["DrawOptions", "Scene"]

_PLAIN = DrawOptions()
_MARGIN, _FOOTER = 14, 30
_CARDS = (7.0, 3.0)  # the room that cards would like, as a world's extent


class Scene:
    def __init__(self, world: World, theme: Theme, scale: float = 1.0) -> None:
        self.theme = theme
        self.scale = scale
        self.camera = Camera((1, 1))
        self._maps = [self.camera.frame]
        self.set_world(world)

    def set_world(self, world: World) -> None:
        """Show another world from where the camera is now."""
        self.world = world
        mapless = PlacedLayout if isinstance(world.graph, Placement) else GraphLayout
        self._layout: GridLayout | GraphLayout = GridLayout(world) if world.grid else mapless(world)
        self.camera.extent = self._layout.extent
        self._cached_painter: tuple[object, Painter] | None = None
        self._subject = Subject()
        self._tells_load = False
        self._subject_key: object = None
        self._span: Span | None = None
        self._layers: list[Layer] = []
        self._chart: tuple[object, Surface] | None = None

    @np.errstate(all="ignore")  # an agent that diverges must still be drawn
    def draw(
        self, surface: Surface, moment: Moment | None = None, options: DrawOptions = _PLAIN
    ) -> None:
        """Fill a 32-bit surface. Without a moment, draw the bare world."""
        subject = self.subject(moment, options)
        if options.span != self._span:
            self._span, self._layers = options.span, []
        room, legend, legend_area = self._place_legend(surface.get_rect(), moment, options)
        panes = self._contents.share(room)
        self._maps = panes.maps
        if self._contents.footer:
            surface.fill(self.theme.background)
        if subject.has_map:
            self._draw_maps(surface, moment, options)
        elif moment and subject.sensed:
            cards = Cards(moment, subject.sensed, self.theme, self.scale)
            cards.draw(surface.subsurface(panes.maps[0]), only_now=subject.eyes == "senses")
        self._draw_footers(surface, moment)
        if moment and subject.sensed and subject.known:
            self._draw_last_move(surface, moment, int(subject.sensed.observations[-1]))
        if panes.chart:
            self._draw_chart(surface, panes.chart)
        legend.draw(surface.subsurface(legend_area))

    def height_for(
        self, width: int, moment: Moment | None = None, options: DrawOptions = _PLAIN
    ) -> int:
        """The height at which a picture of this width has no room to spare."""
        keys = self._keys(moment, options, self.subject(moment, options), self.scale)
        legend = Legend(keys, width, self.theme, self.scale)
        margins = 2 * round(_MARGIN * self.scale)
        return self._contents.height_for(width, margins, self._largest_unit) + legend.height

    def unit_in(self, size: tuple[int, int], moment: Moment | None, options: DrawOptions) -> float:
        """The pixels to a cell if the whole world had this room, and no legend."""
        self.subject(moment, options)
        frame = self._frame(self._contents.share(Rect((0, 0), size)).maps[0])
        across, down = self._contents.extent
        return min(frame.width / across, frame.height / down, self._largest_unit)

    @np.errstate(all="ignore")
    def legend(self, moment: Moment | None, options: DrawOptions, scale: float) -> Paragraphs:
        """For the colours, for the arrows and for the world's own marks. Each may be empty."""
        return self._meanings(moment, options, self.subject(moment, options), scale)

    def on_map(self, pixel: Point) -> Point | None:
        """The camera's pixel under one of the surface's, on whichever copy of the map that is."""
        area = next((area for area in self._maps if area.collidepoint(pixel)), None)
        return None if area is None else Vector2(pixel) - area.topleft

    def pick(self, pixel: Point) -> Place | None:
        """While the truth is hidden, only a place that the agent knows of."""
        at = self.on_map(pixel)
        place = None if at is None else self._layout.place(self.camera.to_world(at))
        return place if place and is_known(place, self.world, self._subject) else None

    def position(self, state: int) -> tuple[float, float]:
        return self._layout.position(state)

    def symbol_colour(self, name: str) -> Colour:
        return symbol_colour(self.world, name, self.theme)

    def describe(
        self, place: Place, moment: Moment | None = None, options: DrawOptions = _PLAIN
    ) -> str:
        """A few lines about a place, with the numbers that the overlays show there."""
        return describe(place, self.world, self.subject(moment, options))

    @property
    def _largest_unit(self) -> float:
        return (self._layout.largest_unit if self._subject.has_map else np.inf) * self.scale

    @property
    def _contents(self) -> Contents:
        subject, copies = self._subject, len(self._subject.fills)
        has_footer = copies > 1 or not subject.has_map or self._tells_load
        footer = round(_FOOTER * self.scale) * has_footer
        extent = self._layout.extent if subject.has_map else _CARDS
        return Contents(extent, copies, footer, subject.chart is not None)

    def _place_legend(
        self, whole: Rect, moment: Moment | None, options: DrawOptions
    ) -> tuple[Rect, Legend, Rect]:
        # A map that is hidden or revealed stays where it is, so the true one's legend counts too.
        subjects = [self._subject] + [replace(self._subject, eyes="")] * bool(self._subject.known)
        return place_legend(
            whole,
            lambda scale: [self._keys(moment, options, subject, scale) for subject in subjects],
            lambda room: self.unit_in(room.size, moment, options),
            self.theme,
            self.scale,
            may_be_beside=self._subject.chart is None,
        )

    def _draw_maps(self, surface: Surface, moment: Moment | None, options: DrawOptions) -> None:
        painter, subject = self._painter(self._maps[0]), self._subject.spanning(options.span)
        self._layers = self._layers or [
            painter.layer(fill, subject.arrows, subject.known) for fill in subject.fills
        ]
        for area, layer in zip(self._maps, self._layers, strict=True):
            painter.paint(surface.subsurface(area), moment, options, layer)

    def _draw_footers(self, surface: Surface, moment: Moment | None) -> None:
        subject, room = self._subject, self._contents.footer
        if len(subject.fills) > 1:
            lines = [fill.title if fill else "" for fill in subject.fills]
        elif moment and not (subject.sensed and subject.known):
            lines = [self._news(moment, with_move=not subject.has_map)]
        else:
            lines = []
        for area, line in zip(self._maps, filter(None, lines), strict=False):
            bottom: float = area.bottom
            if subject.has_map:  # close under a map that does not fill its pane
                edge = self.camera.to_pixels(self._layout.extent)[1] + _MARGIN * self.scale / 2
                bottom = min(bottom, area.top + max(edge, area.height / 2))
            if words := fitted(line, (area.width * 0.96, room), room * 0.56, self.theme.text):
                stamp(surface, words, (area.centerx, bottom + room * 0.45))

    def _news(self, moment: Moment, *, with_move: bool) -> str:
        held = carried(moment, self._subject.load, hides_truth=bool(self._subject.eyes))
        return f"{last_move(moment) * with_move} {held}".strip()

    def _draw_last_move(self, surface: Surface, moment: Moment, told: int) -> None:
        """Under the map, or if that leaves no room, over the edge that is far from the agent."""
        area, theme = self._maps[0], self.theme
        words = chip(
            self._news(moment, with_move=True), round(16 * self.scale), theme.raised, theme.text
        )
        y = self.camera.to_pixels(self._layout.extent)[1] + words.height
        if y > area.bottom - words.height / 2:
            is_low = (
                self.camera.to_pixels(self.position(as_alone(self.world, told)))[1] > area.h * 0.3
            )
            y = words.height * 0.7 if is_low else area.bottom - words.height * 0.7
        stamp(surface.subsurface(area), words, (area.centerx, y))

    def _draw_chart(self, surface: Surface, area: Rect) -> None:
        assert self._subject.chart is not None
        setting = self._subject.chart, area.size, self.theme, self.scale
        if self._chart is None or self._chart[0] != setting:
            self._chart = setting, Surface(area.size, 0, 32)
            actions = self.world.model.action_names
            draw_chart(self._chart[1], *self._subject.chart, actions, self.theme, self.scale)
        surface.blit(self._chart[1], area)

    def _frame(self, area: Rect) -> Rect:
        margin = round(min(_MARGIN * self.scale, min(area.size) / 20))
        return area.inflate(-2 * margin, -2 * margin)

    def _painter(self, area: Rect) -> Painter:
        camera = self.camera
        camera.frame = self._frame(area)
        camera.largest_fit = self._largest_unit
        setting = area.size, camera.origin, camera.unit, self.theme, self.scale
        if self._cached_painter is None or self._cached_painter[0] != setting:
            context = DrawContext(area.size, camera, self.theme, self.scale)
            if isinstance(self._layout, PlacedLayout):
                self._cached_painter = setting, PlacedPainter(self._layout, context)
            elif isinstance(self._layout, GridLayout):
                self._cached_painter = setting, GridPainter(self._layout, context)
            else:
                self._cached_painter = setting, GraphPainter(self._layout, context)
            self._layers = []
        return self._cached_painter[1]

    @np.errstate(all="ignore")
    def subject(self, moment: Moment | None, options: DrawOptions) -> Subject:
        is_ending = options.progress < 1 and moment and not moment.episode_steps
        inputs = id(options.episode), options.recall, options.truth
        key = moment, options.overlays, inputs, is_ending
        if key != self._subject_key:
            self._subject, self._subject_key = subject_of(self.world, moment, options), key
            self._tells_load = bool(moment and self.world.grid and self.world.grid.items)
            self._layers = []
        return self._subject

    def _keys(
        self, moment: Moment | None, options: DrawOptions, subject: Subject, scale: float
    ) -> Paragraphs:
        caption = [[Key(None, options.caption, is_title=True)]] if options.caption else []
        return caption + (self._meanings(moment, options, subject, scale) if options.legend else [])

    def _meanings(
        self, moment: Moment | None, options: DrawOptions, subject: Subject, scale: float
    ) -> Paragraphs:
        theme, layout, size = self.theme, self._layout, text_size(scale)
        fill, arrows = subject.spanning(options.span).fills[0], subject.arrows
        colours = fill_keys(fill, layout.fill_hint(fill), theme, scale) if fill else []
        pointers = []
        if arrows:
            title = Key(None, arrows.title, is_title=True)
            sizes = [] if arrows.is_blank else layout.arrow_keys(theme, size)
            pointers = [title, Key(None, arrows.note), *sizes]
        if subject.eyes:
            return [colours, pointers, known_keys(self.world, subject, theme, size)]
        return [colours, pointers, layout.keys(moment, options, theme, size)]
