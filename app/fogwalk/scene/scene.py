"""One view of a world: the map or graph, a run's moment on it, overlays and their legend."""

import numpy as np
from pygame import Rect, Surface

from fogwalk.engine import Moment
from fogwalk.formatting import figure
from fogwalk.scene.draw.camera import Camera
from fogwalk.scene.draw.shapes import Point
from fogwalk.scene.draw.theme import Colour, Theme, symbol_colour
from fogwalk.scene.graph.layout import GraphLayout
from fogwalk.scene.graph.painter import GraphPainter
from fogwalk.scene.grid.layout import GridLayout
from fogwalk.scene.grid.painter import GridPainter
from fogwalk.scene.legend import Key, Legend, fill_keys, text_size
from fogwalk.scene.overlay.options import DrawContext, DrawOptions
from fogwalk.scene.overlay.places import Place, appearance
from fogwalk.scene.overlay.values import Arrows, Fill, resolve
from fogwalk.scene.painter import Painter
from fogwalk.world import World

__all__ = ["DrawOptions", "Scene"]

_PLAIN = DrawOptions()
_MARGIN = 14
_COLUMNS = (215, 290, 380)  # widths for a legend beside the map: the first that is not too tall


class Scene:
    def __init__(self, world: World, theme: Theme, scale: float = 1.0) -> None:
        self.theme = theme
        self.scale = scale
        self.camera = Camera((1, 1))
        self._area = self.camera.frame
        self.set_world(world)

    def set_world(self, world: World) -> None:
        """Show another world from where the camera is now."""
        self.world = world
        self._layout = GridLayout(world) if world.grid else GraphLayout(world)
        self.camera.extent = self._layout.extent
        self._cached_painter: tuple[object, Painter] | None = None
        self._resolved: tuple[object, Fill | None, Arrows | None] | None = None
        self._overlay: Surface | None = None

    @np.errstate(all="ignore")  # an agent that diverges must still be drawn
    def draw(
        self, surface: Surface, moment: Moment | None = None, options: DrawOptions = _PLAIN
    ) -> None:
        """Fill a 32-bit surface. Without a moment, draw the bare world."""
        area, legend, legend_area = self._arrange(surface.get_rect(), self._keys(moment, options))
        painter = self._painter(area)
        fill, arrows = self._resolve(moment, options)
        if self._overlay is None and (fill or arrows):
            self._overlay = painter.overlay(fill, arrows)
        painter.paint(surface.subsurface(area), moment, options, self._overlay)
        legend.draw(surface.subsurface(legend_area))

    def height_for(
        self, width: int, moment: Moment | None = None, options: DrawOptions = _PLAIN
    ) -> int:
        """The height at which a picture of this width has no room to spare."""
        margins = 2 * round(_MARGIN * self.scale)
        across, down = self._layout.extent
        unit = min((width - margins) / max(across, down / 1.5), self._largest_unit)
        legend = Legend(self._keys(moment, options), width, self.theme, self.scale)
        return round(unit * down) + margins + legend.height

    def pick(self, pixel: Point) -> Place | None:
        is_on_map = self._area.collidepoint(pixel)
        return self._layout.place(self.camera.to_world(pixel)) if is_on_map else None

    def position(self, state: int) -> tuple[float, float]:
        return self._layout.position(state)

    def symbol_colour(self, name: str) -> Colour:
        return symbol_colour(self.world, name, self.theme)

    def describe(
        self, place: Place, moment: Moment | None = None, options: DrawOptions = _PLAIN
    ) -> str:
        """A few lines about a place, with the numbers that the overlays show there."""
        model, grid = self.world.model, self.world.grid
        fill, arrows = self._resolve(moment, options)
        lines = [place.name]
        if grid and place.cell:
            x, y = place.cell
            lines[0] += "  " + ("goal" if grid.goal[y, x] else grid.tile_name(grid.tile_at[y, x]))
            if fill and fill.on_symbols and (instance := grid.instance_at[y, x]) >= 0:
                lines.append(f"{fill.title}: {figure(fill.values(np.array([instance]))[0, 0])}")
        for state in place.states:
            name = model.state_names[state]
            prefix = f"{name}  " if len(place.states) > 1 else ""
            seen, chance = appearance(self.world).seen_in(state)[0]
            if model.observation_names[seen] != name:
                often = "" if chance > 0.9995 else f" ({chance:.0%})"
                lines.append(f"{prefix}seen as {model.observation_names[seen]}{often}")
            rows = []
            if fill and not fill.on_symbols and fill.scale != "groups":
                rows.append((fill.title, fill.values(np.array([state]))[0], fill.by_action))
            if arrows and (chances := arrows.chances(np.array([state]))[0]).any():
                rows.append((arrows.title, chances, True))
            for title, values, by_action in rows:
                marks = [f"{mark} " for mark in model.action_marks] if by_action else [""]
                pairs = zip(marks, values, strict=True)
                if parts := [mark + figure(value) for mark, value in pairs if not np.isnan(value)]:
                    lines.append(f"{prefix}{title}: {'   '.join(parts[:8])}")
        return "\n".join(lines)

    @property
    def _largest_unit(self) -> float:
        return self._layout.largest_unit * self.scale

    def _arrange(self, whole: Rect, keys: list[list[Key]]) -> tuple[Rect, Legend, Rect]:
        """The map's area, the legend and its area: below or beside, whichever suits the map."""
        width, height = whole.size
        below = Legend(keys, width, self.theme, self.scale)
        for column in _COLUMNS:
            side = min(round(column * self.scale), width)
            beside = Legend(keys, side, self.theme, self.scale, is_column=True)
            if beside.height <= height:
                break
        across, down = self._layout.extent
        unit_below = min(width / across, (height - below.height) / down, self._largest_unit)
        unit_beside = min((width - side) / across, height / down, self._largest_unit)
        if beside.height <= height and unit_beside > 1.03 * unit_below and width > 2 * side:
            return Rect(0, 0, width - side, height), beside, Rect(width - side, 0, side, height)
        top = height - below.height if below.height < height / 2 else height
        return Rect(0, 0, width, top), below, Rect(0, top, width, height - top)

    def _painter(self, area: Rect) -> Painter:
        camera, self._area = self.camera, area
        margin = round(min(_MARGIN * self.scale, min(area.size) / 12))
        camera.frame = area.inflate(-2 * margin, -2 * margin)
        camera.largest_fit = self._largest_unit
        setting = area.size, camera.origin, camera.unit, self.theme, self.scale
        if self._cached_painter is None or self._cached_painter[0] != setting:
            context = DrawContext(area.size, camera, self.theme, self.scale)
            if isinstance(self._layout, GridLayout):
                self._cached_painter = setting, GridPainter(self._layout, context)
            else:
                self._cached_painter = setting, GraphPainter(self._layout, context)
            self._overlay = None
        return self._cached_painter[1]

    def _resolve(
        self, moment: Moment | None, options: DrawOptions
    ) -> tuple[Fill | None, Arrows | None]:
        subject = moment, options.overlays, options.episode and len(options.episode.actions)
        if self._resolved is None or self._resolved[0] != subject:
            self._resolved = subject, *resolve(self.world, moment, options)
            self._overlay = None
        return self._resolved[1:]

    def _keys(self, moment: Moment | None, options: DrawOptions) -> list[list[Key]]:
        theme, layout, size = self.theme, self._layout, text_size(self.scale)
        paragraphs = [[Key(None, options.caption, is_title=True)]] if options.caption else []
        if options.legend:
            fill, arrows = self._resolve(moment, options)
            if fill:
                paragraphs.append(fill_keys(fill, layout.fill_hint(fill), theme, self.scale))
            if arrows:
                title = Key(None, arrows.title, is_title=True)
                paragraphs.append([title, Key(None, arrows.note), *layout.arrow_keys(theme, size)])
            paragraphs.append(layout.keys(moment, options, theme, size))
        return paragraphs
