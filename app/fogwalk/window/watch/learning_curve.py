"""The live learning curve, with its yardsticks."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from imgui_bundle import imgui

from fogwalk.analysis.curve_settings import LiveMeasure
from fogwalk.analysis.metrics import TITLES, measure_text
from fogwalk.engine import Moment
from fogwalk.window.session.run_view import RunView
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.axes import Axis
from fogwalk.window.ui.commands import Command
from fogwalk.window.ui.levels import Levels
from fogwalk.window.ui.plots import Plot, Zoom, plot
from fogwalk.window.ui.style import px
from fogwalk.window.watch.captions import run_names
from fogwalk.window.watch.curve_lines import Line, episodes_at_changes, thinned, worth_showing
from fogwalk.window.watch.score import ScoreLine
from fogwalk.window.watch.yardsticks import LiveYardsticks
from fogwalk.window.workbench import Workbench
from fogwalk.world import World

if TYPE_CHECKING:
    from fogwalk.analysis.baselines import Yardsticks

_FEWEST_IN_VIEW = 4  # episodes
_FINEST_VIEW = 1e-9  # of the values in view
# The measures that can be plotted, and the column of a `Curve` that holds each.
MEASURES: dict[LiveMeasure, str] = {
    "mean_steps": "steps",
    "total_reward": "returns",
    "value": "discounted",
    "goal_rate": "goal_rate",
}


def usual_measure(world: World) -> LiveMeasure:
    """Steps tell the story only where the cell is known, and nothing but the goal pays or ends."""
    if (grid := world.grid) and grid.tells_cell and grid.goal.any():
        pays = np.array([tile.reward is not None for tile in grid.tiles])[grid.tile_at]
        if not ((grid.ends | pays) & ~grid.goal).any():
            return "mean_steps"
        if world.model.discount == 1:
            return "total_reward"
    return "value"


class CurvePanel:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.score = ScoreLine(bench)
        self.fit = Command(
            "Fit the curve",
            "expand",
            "Shift+F",
            partial(bench.change_curve, x=None, y=None),
            "Undo the zoom, and scale the curve to its data",
            lambda: bench.curve.x or bench.curve.y,
        )
        self._world: World | None = None
        self._usual: LiveMeasure = "value"
        self._measured = LiveYardsticks(bench)

    @property
    def yardsticks(self) -> "Yardsticks | None":
        found = self._measured.of(self._world)
        return None if isinstance(found, str) else found

    def draw(self, view: RunView) -> None:
        if (world := view.moment.world) is not self._world:
            self._world, self._usual = world, usual_measure(world)
        # Not while compiling: taking turns with the compiler would delay the first step.
        if not self._bench.session.is_replacing:
            self._measured.want(world)
        with style.font(size=style.SMALL):
            if self._bench.is_presenting:
                with style.font("bold"):
                    imgui.text(TITLES[self.measure])
                    self._draw_legend()
            else:
                imgui.push_style_var(imgui.StyleVar_.frame_padding, (px(8), px(4)))
                self._draw_bar()
                imgui.pop_style_var()
                self.score.draw(view)
            self._draw_plot(view.moment)

    @property
    def measure(self) -> LiveMeasure:
        return self._bench.curve.measure or self._usual

    @property
    def log_x(self) -> bool:
        """The first sums of rewards are mostly off the scale, so they get no extra room."""
        chosen = self._bench.curve.log_x
        return self.measure != "total_reward" if chosen is None else chosen

    @property
    def log_y(self) -> bool:
        chosen = self._bench.curve.log_y
        return self.measure == "mean_steps" if chosen is None else chosen

    def _draw_bar(self) -> None:
        bench, right = self._bench, imgui.get_cursor_pos_x() + imgui.get_content_region_avail().x
        imgui.set_next_item_width(px(150))
        measure = widgets.choice("Measure", self.measure, MEASURES, TITLES, "What the curve shows")
        if measure != self.measure:
            bench.change_curve(measure=measure, log_y=None, y=None)
        self._draw_legend()
        is_on = {"log_x": self.log_x, "log_y": self.log_y, "yardsticks": bench.curve.yardsticks}
        switches = (
            ("log x", "log_x", "A logarithmic axis of episodes, which spreads out the early ones"),
            ("log y", "log_y", "A logarithmic vertical axis, where all values are above 0"),
            ("yardsticks", "yardsticks", self._about_yardsticks()),
        )
        width = sum(widgets.button_width(label) + px(2) for label, _, _ in switches)
        width += imgui.get_frame_height() + px(4)
        widgets.same_line_if_room(width)
        imgui.set_cursor_pos_x(max(imgui.get_cursor_pos_x(), right - width))
        for label, name, tip in switches:
            if widgets.button(label, tip, emphasis="chosen" if is_on[name] else "plain"):
                bench.change_curve(**{name: not is_on[name]})
            imgui.same_line(0, px(2))
        self.fit.button(compact=True)

    def _draw_legend(self) -> None:
        """What the axis and the colours stand for. It takes another line if it must."""
        views, theme = self._bench.session.views, style.theme
        names = [f"● {name}" for name in run_names(views)] if len(views) > 1 else []
        for words, colour in [("by episode", theme.muted), *zip(names, theme.series, strict=False)]:
            widgets.same_line_if_room(imgui.calc_text_size(words).x)
            shown = widgets.shortened(words, imgui.get_content_region_avail().x)
            imgui.text_colored(style.rgba(colour), shown)

    def _about_yardsticks(self) -> str:
        words = "The exact scores of a random policy and of the best policies in the present world."
        if not (known := self.yardsticks):
            return f"{words}\n{self._measured.of(self._world) or 'They are being computed.'}"
        if known.best_possible:
            words += f"\nThe best possible discounted return is {known.best_possible}."
        return "\n".join([words, *known.notes])

    def _draw_plot(self, focused: Moment) -> None:
        views, settings = self._bench.session.views, self._bench.curve
        curves = {
            at: view.moment for at, view in enumerate(views) if len(view.moment.curve.episode)
        }
        episodes = [1, max([10, *(moment.curve.episode[-1] for moment in curves.values())])]
        x = Axis(
            settings.x or episodes,
            margin=0 if settings.x else 0.005,
            logarithmic=self.log_x,
            counts=True,
        )
        lines = {
            index: thinned(
                moment.curve,
                MEASURES[self.measure],
                logarithmic=x.is_logarithmic,
                changes=episodes_at_changes(moment),
                within=settings.x,
            )
            for index, moment in curves.items()
        }
        levels = Levels()
        if settings.yardsticks and (known := self.yardsticks):
            levels = Levels(known.lines(self.measure), known.band_to_draw(self.measure))
        changes = episodes_at_changes(focused)
        heights = worth_showing(
            list(lines.values()), levels.values, logarithmic=self.log_y, changes=changes
        )
        if not heights.size:
            heights = np.array([1.0, focused.world.step_limit if self.log_y else 0])
        y = Axis(
            settings.y or heights,
            margin=0 if settings.y else 0.06,
            logarithmic=self.log_y,
            measure=self.measure,
        )
        with plot("Curve", x, y, levels) as chart:
            if chart is None:
                return
            done = sum(step <= focused.steps for step, _ in focused.changes)
            chart.draw_levels(chart.changes(changes, done))
            for index, line in lines.items():
                colour = style.theme.series[index]
                chart.line(f"##means {index}", line.episodes, line.means, colour, alpha=0.25)
            for index, line in lines.items():
                colour = style.theme.series[index]
                chart.line(f"##bold {index}", line.episodes, line.smoothed, colour, weight=px(2))
            self._draw_marks(chart, focused)
            if not len(focused.curve.episode):
                self._draw_empty_note(chart)
            if lines and (mouse := chart.mouse):
                self._point(lines, focused, max(1, round(mouse[0])))
            if lines:
                self._zoom(chart.zoom(), episodes[1])

    def _zoom(self, zoom: Zoom, last: float) -> None:
        """The view keeps to the episodes that there are. Once it has all of them, it follows."""
        if zoom.y and zoom.y[1] - zoom.y[0] > _FINEST_VIEW * max(map(abs, zoom.y)):
            self._bench.change_curve(y=zoom.y)
        if zoom.x:
            low, high = max(zoom.x[0], 1.0), min(zoom.x[1], float(last))
            if (low, high) == (1, last):
                self._bench.change_curve(x=None)
            elif high - low >= _FEWEST_IN_VIEW:
                self._bench.change_curve(x=[low, high])

    def _draw_marks(self, chart: Plot, focused: Moment) -> None:
        draw, theme, low, high = chart.draw, style.theme, chart.top_left, chart.bottom_right
        if focused.steps < focused.furthest:  # the future is veiled
            x = chart.pixel(x=max(focused.episodes, 1)).x
            draw.add_rect_filled((x, low.y), high, style.packed(theme.panel, 0.55))
            draw.add_line((x, low.y), (x, high.y), style.packed(theme.text), 1)

    def _draw_empty_note(self, chart: Plot) -> None:
        theme, low, high = style.theme, chart.top_left, chart.bottom_right
        size = imgui.calc_text_size(words := "No episode has ended yet")
        corner = imgui.ImVec2(high.x - size.x - px(8), (low.y + high.y - size.y) // 2)
        chart.draw.add_rect_filled(corner, corner + size, style.packed(theme.panel))
        chart.draw.add_text(corner, style.packed(theme.muted), words)

    def _point(self, lines: Mapping[int, Line], focused: Moment, episode: int) -> None:
        session = self._bench.session
        names = run_names(session.views)
        readings = [
            f"{names[index]}: {measure_text(self.measure, np.interp(episode, episodes, line))}"
            for index, (episodes, _, line) in lines.items()
            if episode <= episodes[-1]
        ]
        hint = "Click to go there. The wheel zooms."
        widgets.show_tooltip("\n".join([f"Episode {episode:,}", *readings]), hint)
        dragged = imgui.is_mouse_down(0) and imgui.get_io().mouse_delta.x
        if (imgui.is_mouse_clicked(0) or dragged) and len(focused.curve.episode):
            session.seek_episode(min(episode, int(focused.curve.episode[-1])))
