"""The live learning curve, with its yardsticks."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from imgui_bundle import imgui

from fogwalk.analysis.curve_settings import LiveMeasure
from fogwalk.analysis.metrics import TITLES, measure_text
from fogwalk.arrays import Floats
from fogwalk.engine import Curve, Moment
from fogwalk.window.session.run_view import RunView
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.axes import Axis
from fogwalk.window.ui.plots import Plot, plot
from fogwalk.window.ui.style import px
from fogwalk.window.watch.captions import run_names
from fogwalk.window.watch.score import ScoreLine
from fogwalk.window.watch.yardsticks import LiveYardsticks
from fogwalk.window.workbench import Workbench
from fogwalk.world import World

if TYPE_CHECKING:
    from fogwalk.analysis.baselines import Yardsticks

_POINTS = 240
_SMOOTHING = 0.2  # the bold line is the mean of this last share of the episodes so far
_FEWEST_SMOOTHED = 10
_AFTER_A_CHANGE = (0, 1, 2, 4, 8, 16, 32)  # episodes that always get a point
# The measures that can be plotted, and the column of a `Curve` that holds each.
MEASURES: dict[LiveMeasure, str] = {
    "mean_steps": "steps",
    "total_reward": "returns",
    "value": "discounted",
    "goal_rate": "goal_rate",
}


@np.errstate(all="ignore")  # a total that overflows leaves a gap
def thinned(
    curve: Curve, column: str, *, logarithmic: bool, changes: Sequence[int] = ()
) -> tuple[Floats, Floats, Floats]:
    """At a few hundred episodes: the episode, the mean since the last, and the smoothed mean.

    `changes` are the episodes finished at each change of world. No mean reaches back across one.
    """
    ends = np.concatenate([[0.0], curve.episode])
    totals = np.concatenate([[0.0], np.cumsum(getattr(curve, column) * np.diff(ends))])
    spread = np.geomspace if logarithmic else np.linspace
    firsts = np.array([0, *changes])
    around = np.add.outer(firsts[1:], _AFTER_A_CHANGE).clip(1, ends[-1])
    episodes = np.union1d(spread(1, ends[-1], _POINTS).round(), around)
    first = firsts[np.searchsorted(firsts, episodes) - 1]

    def mean_since(starts: Floats) -> Floats:
        gained = np.interp(episodes, ends, totals) - np.interp(starts, ends, totals)
        return np.asarray(gained / (episodes - starts))

    previous = np.concatenate([[0.0], episodes[:-1]])
    span = np.maximum(np.ceil((episodes - first) * _SMOOTHING), _FEWEST_SMOOTHED)
    return episodes, mean_since(previous), mean_since(np.maximum(episodes - span, first))


def episodes_at_changes(moment: Moment) -> list[int]:
    """How many had ended at each change of world, as nearly as the curve tells."""
    curve = moment.curve
    ended = np.searchsorted(curve.step, [step for step, _ in moment.changes], "right")
    return [int(count) for count in np.append(0, curve.episode)[ended]]


def _usual_measure(world: World) -> LiveMeasure:
    """Steps tell the story only where the goal is the one way out, and the cell is known."""
    grid = world.grid if world.grid and world.grid.tells_cell else None
    is_maze = grid and grid.goal.any() and not (grid.ends & ~grid.goal).any()
    return "mean_steps" if is_maze else "value"


class CurvePanel:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.score = ScoreLine(bench)
        self._world: World | None = None
        self._usual: LiveMeasure = "value"
        self._measured = LiveYardsticks(bench)

    @property
    def yardsticks(self) -> "Yardsticks | None":
        found = self._measured.of(self._world)
        return None if isinstance(found, str) else found

    def draw(self, view: RunView) -> None:
        if (world := view.moment.world) is not self._world:
            self._world, self._usual = world, _usual_measure(world)
        # Not while compiling: taking turns with the compiler would delay the first step.
        if not self._bench.session.is_replacing:
            self._measured.want(world)
        with style.font(size=style.SMALL):
            imgui.push_style_var(imgui.StyleVar_.frame_padding, (px(8), px(4)))
            self._draw_bar()
            imgui.pop_style_var()
            self.score.draw(view)
            self._draw_plot(view.moment)

    @property
    def measure(self) -> LiveMeasure:
        return self._bench.curve.measure or self._usual

    @property
    def log_y(self) -> bool:
        chosen = self._bench.curve.log_y
        return self.measure == "mean_steps" if chosen is None else chosen

    def _draw_bar(self) -> None:
        imgui.set_next_item_width(px(160))
        measure = widgets.choice("Measure", self.measure, MEASURES, TITLES, "What the curve shows")
        if measure != self.measure:
            self._bench.change_curve(measure=measure, y=None)
        is_on = {**dict(self._bench.curve), "log_y": self.log_y}
        switches = (
            (
                "log x",
                "log_x",
                "A logarithmic axis of episodes, so that the early ones are easy to see",
            ),
            ("log y", "log_y", "A logarithmic vertical axis, where all values are above 0"),
            ("yardsticks", "yardsticks", self._about_yardsticks()),
        )
        width = sum(widgets.button_width(label) + px(2) for label, _, _ in switches)
        self._draw_legend(width)
        widgets.align_right(width)
        for label, name, tip in switches:
            if widgets.button(label, tip, emphasis="chosen" if is_on[name] else "plain"):
                self._bench.change_curve(**{name: not is_on[name]})
            imgui.same_line(0, px(2))
        imgui.new_line()

    def _draw_legend(self, reserved: float) -> None:
        """What the axis and the colours stand for, as far as there is room."""
        views, theme = self._bench.session.views, style.theme
        names = [f"●  {name}" for name in run_names(views)] if len(views) > 1 else []
        parts = [("by episode", theme.muted), *zip(names, theme.series, strict=False)]
        spare = imgui.get_content_region_avail().x - imgui.get_item_rect_size().x - reserved
        widths = [imgui.calc_text_size(words).x + px(14) for words, _ in parts]
        count = len(parts) if sum(widths) < spare else int(widths[0] < spare)
        for words, colour in parts[:count]:
            imgui.same_line(0, px(12))
            imgui.text_colored(style.rgba(colour), words)

    def _about_yardsticks(self) -> str:
        words = "The exact scores of a random policy and of the best policies in the present world."
        if not (known := self.yardsticks):
            return f"{words}\n{self._measured.of(self._world) or 'They are being computed.'}"
        if known.best_possible:
            words += f"\nThe best possible discounted return is {known.best_possible}."
        return "\n".join([words, *known.notes])

    def _draw_plot(self, focused: Moment) -> None:
        views = self._bench.session.views
        lines = {
            index: thinned(
                view.moment.curve,
                MEASURES[self.measure],
                logarithmic=self._bench.curve.log_x,
                changes=episodes_at_changes(view.moment),
            )
            for index, view in enumerate(views)
            if len(view.moment.curve.episode)
        }
        shown = self.yardsticks if self._bench.curve.yardsticks else None
        levels = shown.lines(self.measure) if shown else {}
        best = shown.band_to_draw(self.measure) if shown else None
        marked = [*levels.values(), *(best or ())]
        heights = np.concatenate([marked, *(line[1] for line in lines.values())])
        if not np.isfinite(heights).any():
            heights = np.array([1.0, focused.world.step_limit if self.log_y else 0])
        span = [1, 10, *(line[0][-1] for line in lines.values())]
        x = Axis(span, margin=0.005, logarithmic=self._bench.curve.log_x, counts=True)
        y = Axis(heights, margin=0.07, logarithmic=self.log_y, measure=self.measure)
        with plot("Curve", x, y) as chart:
            if chart is None:
                return
            done = sum(step <= focused.steps for step, _ in focused.changes)
            holds = chart.changes(episodes_at_changes(focused), done)
            lead = lines.get(self._bench.session.controls.focus)
            chart.levels(levels, best, (lead[2][0], lead[2][-1]) if lead else None, holds)
            # After the labels, which must not hide a curve that has reached their line.
            for index, (episodes, means, smoothed) in lines.items():
                colour = style.theme.series[index]
                chart.line(f"##means {index}", episodes, means, colour, alpha=0.3)
                chart.line(f"##smoothed {index}", episodes, smoothed, colour, weight=px(2))
            self._draw_marks(chart, focused)
            if not len(focused.curve.episode):
                self._draw_empty_note(chart)
            if lines and (mouse := chart.mouse):
                self._point(lines, focused, max(1, round(mouse[0])))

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

    def _point(
        self, lines: Mapping[int, tuple[Floats, Floats, Floats]], focused: Moment, episode: int
    ) -> None:
        session = self._bench.session
        names = run_names(session.views)
        readings = [
            f"{names[index]}: {measure_text(self.measure, np.interp(episode, episodes, line))}"
            for index, (episodes, _, line) in lines.items()
            if episode <= episodes[-1]
        ]
        widgets.show_tooltip("\n".join([f"Episode {episode:,}", *readings]), "Click to go there")
        dragged = imgui.is_mouse_down(0) and imgui.get_io().mouse_delta.x
        if (imgui.is_mouse_clicked(0) or dragged) and len(focused.curve.episode):
            session.seek_episode(min(episode, int(focused.curve.episode[-1])))
