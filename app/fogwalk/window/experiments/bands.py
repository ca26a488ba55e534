"""The plot of every agent's mean and interval, and of one agent's single runs."""

from dataclasses import dataclass

import numpy as np
from imgui_bundle import imgui, implot

from fogwalk.arrays import Floats
from fogwalk.experiment.measures import TITLES, worded
from fogwalk.experiment.panels import Panel
from fogwalk.experiment.plan import Entrant, Plan
from fogwalk.experiment.statistics import band
from fogwalk.scene.theme import Colour
from fogwalk.window import style, widgets
from fogwalk.window.plots import brief, draw_levels, set_axis
from fogwalk.window.style import px

_MOST_POINTS_DRAWN = 6000  # of single runs; any run can still be pointed at
_REACH = 24  # how near the mouse must be to a line


@dataclass(frozen=True)
class Pick:
    """A point on a run, or with no seed, an agent's mean."""

    agent: str
    seed: int | None = None
    step: int | None = None


def colour_of(plan: Plan, entrant: Entrant) -> Colour:
    series = style.theme.series
    return series[plan.entrants.index(entrant) % len(series)]


class Bands:
    """The numbers at one instant, so that a frame does no statistics."""

    def __init__(self, panel: Panel, agent: str) -> None:
        self.panel, self._plan = panel, panel.results.plan
        self.cell = self._plan.cells[panel.tasks[0], agent] if len(panel.tasks) == 1 else None
        self._chosen = self.cell.entrant if self.cell else None
        self._schedule = panel.tasks[0].schedule
        self._marks = np.array(self._schedule.marks, dtype=np.float64)
        self._means = {entrant: band(panel.curves(entrant)) for entrant in panel.entrants}
        self._levels = panel.lines()
        self._runs = np.empty((0, len(self._marks)))
        if self.cell:
            self._runs = panel.curves(self.cell.entrant)

    def draw(self, lit_seed: int | None, *, log_x: bool) -> Pick | None:
        """Returns what was clicked."""
        shown = self._marks > 0 if log_x else self._marks >= 0
        if not implot.begin_plot("##Bands", (-1, -1), implot.Flags_.canvas_only):
            return None
        x = self._marks[shown]
        self._set_axes(x, log_x)
        if self.cell:
            faint = style.rgba(colour_of(self._plan, self.cell.entrant), 0.25)
            for run, values in enumerate(self._runs[: _MOST_POINTS_DRAWN // len(x)]):
                implot.plot_line(f"##run {run}", x, values[shown], implot.Spec(line_color=faint))
        for number, (entrant, mean) in enumerate(self._means.items()):
            colour = colour_of(self._plan, entrant)
            known = shown & np.isfinite(mean.low)
            fill = implot.Spec(fill_color=style.rgba(colour, 0.2))
            implot.plot_shaded(
                f"##band {number}", self._marks[known], mean.low[known], mean.high[known], fill
            )
        for number, entrant in enumerate(
            sorted(self._means, key=lambda each: each is self._chosen)
        ):
            colour, mean = colour_of(self._plan, entrant), self._means[entrant]
            line = implot.Spec(line_color=style.rgba(colour), line_weight=px(2))
            if len(x) < 3:
                line.marker, line.marker_size = implot.Marker_.circle, px(3)
            implot.plot_line(f"##mean {number}", x, mean.mean[shown], line)
        implot.push_plot_clip_rect()
        draw_levels(self._levels)
        implot.pop_plot_clip_rect()

        pick = self._under_mouse(log_x) if implot.is_plot_hovered() else None
        lit_seed = pick.seed if pick else lit_seed
        if lit_seed is not None and self.cell:
            bright = implot.Spec(line_color=style.rgba(style.theme.text), line_weight=px(1.8))
            implot.plot_line(
                "##lit", x, self._runs[self._plan.seeds.index(lit_seed)][shown], bright
            )
        implot.end_plot()
        return pick if imgui.is_mouse_clicked(0) else None

    def _set_axes(self, x: Floats, log_x: bool) -> None:
        means = [mean.mean for mean in self._means.values()]
        heights = np.concatenate([self._runs.ravel(), *means, list(self._levels.values())])
        heights = heights[np.isfinite(heights)]
        low, high = (heights.min(), heights.max()) if len(heights) else (0, 1)
        training = f"Training {self._schedule.unit}"
        set_axis(implot.ImAxis_.x1, x[0], x[-1], logarithmic=log_x, margin=0.005, label=training)
        title = TITLES[self.panel.measure]
        set_axis(implot.ImAxis_.y1, low, high, logarithmic=False, margin=0.06, label=title)
        if not log_x:
            ticks = np.linspace(0, x[-1], 6).tolist()
            implot.setup_axis_ticks(implot.ImAxis_.x1, ticks, [brief(tick) for tick in ticks])

    def _under_mouse(self, log_x: bool) -> Pick | None:
        mouse = implot.get_plot_mouse_pos()
        others = [entrant for entrant in self._means if entrant is not self._chosen]
        lines = np.vstack([self._runs, *(self._means[entrant].mean for entrant in others)])
        scale = np.log if log_x else np.positive
        place = np.interp(
            scale(max(mouse.x, 1e-9)),
            scale(np.maximum(self._marks, 0.5 * log_x)),
            np.arange(len(self._marks)),
        )
        left, right = int(np.floor(place)), int(np.ceil(place))
        heights = lines[:, left] + (place - left) * (lines[:, right] - lines[:, left])
        if np.isnan(heights).all():
            return None
        nearest = int(np.nanargmin(np.abs(heights - mouse.y)))
        pixel = implot.plot_to_pixels(mouse.x, heights[nearest])
        if abs(pixel.y - imgui.get_mouse_pos().y) > px(_REACH):
            return None
        if nearest >= len(self._runs) or self.cell is None:
            name = others[nearest - len(self._runs)].name
            widgets.show_tooltip(
                f"{name}: mean {worded(heights[nearest])}", "Click to see its runs"
            )
            return Pick(name)

        # The nearest point at which it was measured, so that the run opens with the value shown.
        mark = round(place)
        seed, value = self._plan.seeds[nearest], lines[nearest, mark]
        step, episode = self.panel.results.counts(self.cell)[nearest, :, mark].astype(int).tolist()
        dot = implot.plot_to_pixels(self._marks[mark], value)
        implot.get_plot_draw_list().add_circle_filled(dot, px(4.5), style.packed(style.theme.text))
        words = (
            f"{self.cell.entrant.name}, seed {seed}: {worded(value)}\n"
            f"at step {step:,}, after {episode:,} episodes"
        )
        widgets.show_tooltip(words, "Click to open it there")
        imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
        return Pick(self.cell.entrant.name, seed, step)
