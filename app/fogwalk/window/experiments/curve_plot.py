"""The plot of every agent's mean and interval, and of one agent's single runs."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from imgui_bundle import imgui

from fogwalk.analysis.metrics import measure_text, title_of
from fogwalk.arrays import Bools, Floats
from fogwalk.experiment.plan.model import Plan, Variant
from fogwalk.experiment.report.readings import Readings
from fogwalk.scene.draw.theme import Colour
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.axes import Axis
from fogwalk.window.ui.levels import Levels
from fogwalk.window.ui.plots import Plot, plot
from fogwalk.window.ui.style import px

_MOST_POINTS_DRAWN = 6000  # of single runs; any run can still be pointed at
_FARTHEST_LEVEL = 4  # times the size of the results
_REACH = 24  # how near the mouse must be to a line


@dataclass(frozen=True)
class Pick:
    """A point on a run, or with no seed, an agent's mean."""

    agent: str
    seed: int | None = None
    step: int | None = None


def colour_of(plan: Plan, variant: Variant) -> Colour:
    series = style.theme.series
    return series[plan.variants.index(variant) % len(series)]


def _with_near(results: Floats, levels: list[float]) -> Floats:
    """A yardstick that would flatten the curves is left off the scale, where its label points."""
    results = results[np.isfinite(results)]
    if results.size and (low := float(results.min())) < (high := float(results.max())):
        reach = _FARTHEST_LEVEL * max(high - low, -low, high)
        levels = [level for level in levels if low - reach <= level <= high + reach]
    return np.append(results, levels)


class CurvePlot:
    """The numbers at one instant, so that a frame does no statistics."""

    def __init__(self, readings: Readings, agent: str) -> None:
        self.readings, self._plan = readings, readings.results.plan
        self.arm = self._plan.arms[readings.tasks[0], agent] if len(readings.tasks) == 1 else None
        self._chosen = self.arm.variant if self.arm else None
        self._schedule = readings.tasks[0].schedule
        self._marks = np.array(self._schedule.marks, dtype=np.float64)
        self.variants = self._plan.variants_on(readings.tasks)
        self._means = {variant: readings.curve(variant) for variant in self.variants}
        self._levels = Levels(readings.lines(), readings.best_possible())
        self._marked = readings.marked()
        self._runs = np.empty((0, len(self._marks)))
        if self.arm:
            self._runs = readings.results.curves(self.arm, readings.measure, readings.policy)

    def draw(self, lit_seed: int | None, *, log_x: bool) -> Pick | None:
        """Returns what was clicked."""
        shown = self._marks > 0 if log_x else self._marks >= 0
        means = [mean.mean for mean in self._means.values()]
        heights = _with_near(np.concatenate([self._runs.ravel(), *means]), self._marked)
        training = f"Training {self._schedule.unit}"
        x = Axis(self._marks[shown], margin=0.005, logarithmic=log_x, counts=True, label=training)
        y = Axis(
            heights,
            margin=0.06,
            label=title_of(self.readings.measure),
            measure=self.readings.measure,
        )
        with plot("Bands", x, y, self._levels) as chart:
            if chart is None:
                return None
            self._draw_lines(chart, shown)
            pick = self._under_mouse(chart, y, log_x)
            lit_seed = pick.seed if pick else lit_seed
            if lit_seed is not None and self.arm:
                lit = self._runs[self._plan.seeds.index(lit_seed)][shown]
                chart.line("##lit", self._marks[shown], lit, style.theme.text, weight=px(1.8))
        return pick if imgui.is_mouse_clicked(0) else None

    def _draw_lines(self, chart: Plot, shown: Bools) -> None:
        x = self._marks[shown]
        if self.arm:
            colour = colour_of(self._plan, self.arm.variant)
            for run, values in enumerate(self._runs[: _MOST_POINTS_DRAWN // len(x)]):
                chart.line(f"##run {run}", x, values[shown], colour, alpha=0.25)
        for number, (variant, mean) in enumerate(self._means.items()):
            colour = colour_of(self._plan, variant)
            chart.band(f"##band {number}", x, mean.low[shown], mean.high[shown], colour)
        chosen_last = sorted(self._means, key=lambda each: each is self._chosen)
        for number, variant in enumerate(chosen_last):
            colour, mean = colour_of(self._plan, variant), self._means[variant]
            chart.line(f"##mean {number}", x, mean.mean[shown], colour, weight=px(2))
        holds = chart.changes(self.readings.changes, len(self.readings.changes))
        chart.draw_levels(holds)

    def _under_mouse(self, chart: Plot, y: Axis, log_x: bool) -> Pick | None:
        if (mouse := chart.mouse) is None:
            return None
        others = [variant for variant in self._means if variant is not self._chosen]
        lines = np.vstack([self._runs, *(self._means[variant].mean for variant in others)])
        scale = np.log if log_x else np.positive
        place = np.interp(
            scale(max(mouse[0], 1e-9)),
            scale(np.maximum(self._marks, 0.5 * log_x)),
            np.arange(len(self._marks)),
        )
        left, right = int(np.floor(place)), int(np.ceil(place))
        before, after = y.shares(lines[:, [left, right]]).T
        shares = before + (place - left) * (after - before)
        if np.isnan(shares).all():
            return None
        nearest = int(np.nanargmin(np.abs(shares - y.shares(mouse[1]))))
        height = y.value_at(shares[nearest])
        if abs(chart.pixel(y=height).y - imgui.get_mouse_pos().y) > px(_REACH):
            return None
        text = partial(measure_text, self.readings.measure)
        if nearest >= len(self._runs) or self.arm is None:
            name = others[nearest - len(self._runs)].name
            widgets.show_tooltip(f"{name}: mean {text(height)}", "Click to see its runs")
            return Pick(name)

        # The nearest point at which it was measured, so that the run opens with the value shown.
        mark = round(place)
        seed, value = self._plan.seeds[nearest], lines[nearest, mark]
        step, episode = (
            self.readings.results.counts(self.arm)[nearest, :, mark].astype(int).tolist()
        )
        dot = chart.pixel(self._marks[mark], value)
        chart.draw.add_circle_filled(dot, px(4.5), style.packed(style.theme.text))
        words = (
            f"{self.arm.variant.name}, seed {seed}: {text(value)}\n"
            f"at step {step:,}, after {episode:,} episodes"
        )
        widgets.show_tooltip(words, "Click to open it there")
        imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
        return Pick(self.arm.variant.name, seed, step)
