"""Choosing what to plot, and the lists of agents and runs beside it."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from imgui_bundle import imgui

from fogwalk.experiment.plan.measures import CURVE_MEASURES, TITLES, Measure, Policy, measure_title
from fogwalk.experiment.plan.model import Arm, PlannedTask, by_group
from fogwalk.experiment.report.panels import Panel, curve_measure
from fogwalk.experiment.stats.intervals import mean_of
from fogwalk.experiment.stats.results import Results
from fogwalk.formatting import figure
from fogwalk.scene.draw.theme import Colour
from fogwalk.window.experiments.curve_plot import CurvePlot, colour_of
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Workbench

T = TypeVar("T")
_MEAN = "Mean of all"


@dataclass(frozen=True)
class PlotChoice:
    group: str
    variant: str
    measure: Measure
    policy: Policy
    agent: str
    log_x: bool


class Explorer:
    def __init__(self, bench: Workbench, results: Results) -> None:
        self._bench, self._results, self._plan = bench, results, results.plan
        self._groups = by_group(self._plan.tasks)
        self.view = self._first_view(self._plan.tasks[0].group)
        self.bands: CurvePlot | None = None
        self._bands_key: object = None
        self._listed_seed: int | None = None  # the one under the mouse in the list

    def take_view_from(self, earlier: "Explorer") -> None:
        if earlier._plan.text == self._plan.text and earlier.view.variant in (
            _MEAN,
            *(task.variant for task in self._groups.get(earlier.view.group, ())),
        ):
            self.view = earlier.view

    def draw(self, has_begun: bool) -> None:
        side = min(px(290), 0.36 * imgui.get_content_region_avail().x)
        with widgets.panel("plot", (-side, 0), scrolls=False):
            self._draw_bar()
            bands = self._current_bands()
            if not has_begun:
                hint = "Press Start, and watch the bands fill in. Then click any run to debug it."
                widgets.placeholder("chart-line", "Nothing has run yet", hint)
            elif pick := bands.draw(self._listed_seed, log_x=self.view.log_x):
                if pick.seed is None:
                    self.view = replace(self.view, agent=pick.agent)
                elif bands.cell:
                    self._open(bands.cell, pick.seed, pick.step)
        widgets.divide("right")
        with widgets.panel("agents and runs"):
            self._draw_agents(bands.panel)
            self._draw_runs(bands)

    def _first_view(self, group: str, agent: str = "") -> PlotChoice:
        tasks = self._groups[group]
        featured = [goal for figure in self._plan.figures for goal in figure.goals]
        task = next((task for task in tasks if task.goal in featured), tasks[0])
        names = [entrant.name for entrant in self._plan.entrants_on(tasks)]
        marks = task.schedule.marks
        is_uneven = len(marks) > 2 and marks[-1] - marks[-2] > 3 * (marks[1] - marks[0])
        agent = agent if agent in names else names[0]
        return PlotChoice(
            group, task.variant, curve_measure(task), task.schedule.main_policy, agent, is_uneven
        )

    def _tasks(self) -> list[PlannedTask]:
        tasks = self._groups[self.view.group]
        return [task for task in tasks if task.variant == self.view.variant] or tasks

    def _current_bands(self) -> CurvePlot:
        results, view = self._results, self.view
        key = view, results.done, len(results.yardsticks)
        if self.bands is None or key != self._bands_key:
            tasks = self._tasks()
            panel = Panel(
                results, "", tasks, self._plan.entrants_on(tasks), view.measure, view.policy
            )
            self.bands, self._bands_key = CurvePlot(panel, view.agent), key
        return self.bands

    def _draw_bar(self) -> None:
        view = self.view
        group = _choose("Task", view.group, list(self._groups), "The world to show")
        if group != view.group:
            view = self._first_view(group, view.agent)
        tasks = self._groups[view.group]
        variants = [_MEAN, *(task.variant for task in tasks)] if len(tasks) > 1 else []
        self.view = view = replace(
            view,
            variant=_choose("Goal", view.variant, variants, "One goal or store, or their mean"),
            measure=_choose(
                "Measure", view.measure, CURVE_MEASURES, "What to plot", TITLES.__getitem__
            ),
            policy=_choose(
                "Policy",
                view.policy,
                tasks[0].schedule.policies,
                "The episodes played while learning, or the agent's score at each point",
                TITLES.__getitem__,
            ),
        )
        emphasis: widgets.Emphasis = "chosen" if view.log_x else "plain"
        if widgets.button("log x", "A logarithmic axis of training", emphasis=emphasis):
            self.view = replace(view, log_x=not view.log_x)

    def _ranked_by(self) -> Measure:
        """The task's own measure while its curve is on show, and else what is on show."""
        task = self._tasks()[0]
        return task.measure if self.view.measure == curve_measure(task) else self.view.measure

    def _draw_agents(self, panel: Panel) -> None:
        widgets.heading("Agents")
        ranking = replace(panel, measure=self._ranked_by())
        widgets.note(measure_title(ranking.measure, ranking.policy) + ", at the end")
        longest = max(imgui.calc_text_size(entrant.name).x for entrant in panel.entrants)
        is_narrow = imgui.get_content_region_avail().x < longest + px(130)
        for entrant in panel.entrants:
            final = mean_of(ranking.final(entrant))
            margin = final.high - final.mean
            mean = figure(final.mean, nan="–")
            both = mean if math.isnan(margin) else f"{mean} ± {figure(margin, 2)}"
            shown = mean if is_narrow else both
            tip = f"{entrant.name}: {both}, the mean and its 95% interval. Click to see its runs."
            colour = colour_of(self._plan, entrant)
            if _row(entrant.name, shown, tip, entrant.name == self.view.agent, colour):
                self.view = replace(self.view, agent=entrant.name)
        if ranking.policy != "training" and ranking.measure in CURVE_MEASURES:
            self._draw_scoring(ranking)

    def _draw_scoring(self, panel: Panel) -> None:
        """Whose scores are exact, and whose were played."""
        agents = defaultdict(list)
        for name in (entrant.name for entrant in panel.entrants):
            agents[self._results.scoring(panel.tasks, name, panel.policy)].append(name)
        agents.pop("not scored", None)
        for method, names in agents.items():
            whose = "all" if len(names) == len(panel.entrants) else ", ".join(names)
            widgets.note(f"{method.capitalize()}: {whose}")

    def _draw_runs(self, bands: CurvePlot) -> None:
        self._listed_seed = None
        if not self._results.done:
            return
        widgets.heading("Runs, worst first")
        if (cell := bands.cell) is None:
            widgets.note("Choose one goal above to see its runs.")
            return
        results, measure, policy = self._results, self._ranked_by(), self.view.policy
        failed = {
            seed: why for (at, seed), why in results.failures.copy().items() if at == cell.index
        }
        seeds = [*sorted(failed), *results.ranked_seeds(cell, measure, policy)]
        final = results.final(cell, measure, policy)
        clipper = imgui.ListClipper()
        clipper.begin(len(seeds))
        while clipper.step():
            for seed in seeds[clipper.display_start : clipper.display_end]:
                shown = (
                    "failed"
                    if seed in failed
                    else figure(final[self._plan.seeds.index(seed)], nan="–")
                )
                if _row(f"Seed {seed}", shown, failed.get(seed, "Open this run at its end")):
                    self._open(cell, seed, None)
                if imgui.is_item_hovered():
                    self._listed_seed = seed

    def _open(self, cell: Arm, seed: int, step: int | None) -> None:
        self._bench.start(partial(cell.replay, seed, step))


def _choose(
    name: str, current: T, options: Sequence[T], tip: str, title: Callable[[T], str] = str
) -> T:
    """A drop-down list in a row of them, if there is anything to choose."""
    if len(options) < 2:
        return current
    imgui.set_next_item_width(min(imgui.calc_text_size(title(current)).x + px(44), px(220)))
    chosen = widgets.choice(name, current, options, title, tip)
    widgets.same_line_if_room(px(170))
    return chosen


def _row(
    label: str, value: str, tip: str, chosen: bool = False, colour: Colour | None = None
) -> bool:
    at, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    clicked, _ = imgui.selectable(f"###{label}", chosen)
    widgets.tooltip(tip)
    draw, line = imgui.get_window_draw_list(), imgui.get_text_line_height()
    indent = px(18) if colour else 0
    if colour:
        draw.add_circle_filled((at.x + px(6), at.y + line / 2), px(5), style.packed(colour))
    with style.font(size=style.SMALL):
        value_width = imgui.calc_text_size(value).x
        draw.add_text(
            (at.x + width - value_width, at.y + px(1)), style.packed(style.theme.muted), value
        )
    # The names of a sweep differ only at their ends.
    name = widgets.shortened_in_front(label, width - indent - value_width - px(8))
    draw.add_text((at.x + indent, at.y), style.packed(style.theme.text), name)
    return clicked
