"""How the room above the legend is shared: the map, a second copy of it, and a chart."""

from dataclasses import dataclass

from pygame import Rect

_CHART_WIDTH, _CHART_HEIGHT = 0.38, 0.45  # shares of the room, beside the map or below it
_FLATTEST_CHART = 0.36  # of the whole width


@dataclass(frozen=True)
class Panes:
    maps: list[Rect]  # all of one size, and the first at the top left
    chart: Rect | None
    unit: float  # pixels to a world unit, when the whole world is in view


@dataclass(frozen=True)
class Contents:
    extent: tuple[float, float]
    copies: int
    footer: int  # pixels under each map, for a line of words
    has_chart: bool

    def share(self, room: Rect) -> Panes:
        """Whichever way of cutting it up makes the map largest."""
        cuts: list[tuple[Rect, Rect | None]] = [(room, None)]
        if self.has_chart:
            left, top = round(room.w * (1 - _CHART_WIDTH)), round(room.h * (1 - _CHART_HEIGHT))
            cuts = [(Rect(0, 0, left, room.h), Rect(left, 0, room.w - left, room.h))]
            if room.h > 0.8 * room.w:  # or else the chart would be too flat
                cuts.append((Rect(0, 0, room.w, top), Rect(0, top, room.w, room.h - top)))
        ways = (self._cut(*cut, is_row) for cut in cuts for is_row in (True, False))
        return max(ways, key=lambda panes: panes.unit)

    def height_for(self, width: int, margins: int, largest_unit: float) -> int:
        across, down = self.extent
        room = width * (1 - _CHART_WIDTH * self.has_chart)
        rows = self.copies if across > 2.5 * down else 1
        unit = min((room * rows / self.copies - margins) / max(across, down / 1.5), largest_unit)
        height = rows * (round(unit * down) + margins + self.footer)
        return max(height, round(width * _FLATTEST_CHART * self.has_chart))

    def _cut(self, room: Rect, chart: Rect | None, is_row: bool) -> Panes:
        width, height = room.size
        width, height = (width // self.copies, height) if is_row else (width, height // self.copies)
        size = width, max(height - self.footer, min(height, 1))
        step = (width, 0) if is_row else (0, height)
        maps = [Rect((index * step[0], index * step[1]), size) for index in range(self.copies)]
        return Panes(maps, chart, min(size[0] / self.extent[0], size[1] / self.extent[1]))
