"""Choosing what to plot, and the lists of agents and runs beside it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from imgui_bundle import imgui

from fogwalk.analysis.metrics import (
    CURVE_MEASURES,
    TITLES,
    Measure,
    Policy,
    measure_text,
    measure_title,
    title_of,
)
from fogwalk.experiment.plan.figure_layout import curve_measure
from fogwalk.experiment.plan.model import PlannedTask, Variant, by_group
from fogwalk.experiment.plan.statistic import Statistic
from fogwalk.experiment.report.readings import Readings
from fogwalk.experiment.stats.intervals import Estimate
from fogwalk.experiment.stats.results import Results
from fogwalk.scene.draw.theme import Colour
from fogwalk.window.experiments.curve_plot import CurvePlot, colour_of
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Workbench

T = TypeVar("T", bound=str)
_MEAN = "Mean of all"


@dataclass(frozen=True)
class PlotChoice:
    group: str
    detail: str
    measure: Measure
    policy: Policy
    agent: str
    log_x: bool


class Explorer:
    def __init__(self, bench: Workbench, results: Results) -> None:
        self._bench, self._results, self._plan = bench, results, results.plan
        self._groups = by_group(self._plan.tasks)
        self.choice = self._first_choice(self._plan.tasks[0].group)
        self.curve_plot: CurvePlot | None = None
        self._curve_plot_key: object = None
        self._finals: dict[Variant, Estimate[float]] = {}
        self._listed_seed: int | None = None  # the one under the mouse in the list

    def take_view_from(self, earlier: "Explorer") -> None:
        if earlier._plan.text == self._plan.text and earlier.choice.detail in (
            _MEAN,
            *(task.detail for task in self._groups.get(earlier.choice.group, ())),
        ):
            self.choice = earlier.choice

    def draw(self, has_begun: bool, can_redraw: bool) -> None:
        side = min(px(290), 0.36 * imgui.get_content_region_avail().x)
        with widgets.panel("plot", (-side, 0), scrolls=False):
            self._draw_bar()
            curve_plot = self._current_curve_plot()
            if not has_begun and can_redraw:
                hint = "Press Redraw to see them, or Start to run them afresh."
                widgets.placeholder("chart-line", "Earlier runs are kept", hint)
            elif not has_begun:
                hint = "Press Start, and the curves appear here. Then click any run to debug it."
                widgets.placeholder("chart-line", "Nothing has run yet", hint)
            elif pick := curve_plot.draw(self._listed_seed, log_x=self.choice.log_x):
                if pick.seed is None:
                    self.choice = replace(self.choice, agent=pick.agent)
                elif curve_plot.arm:
                    self._bench.start(partial(curve_plot.arm.replay, pick.seed, pick.step))
        widgets.divide("right")
        with widgets.panel("agents and runs"):
            self._draw_agents(curve_plot.readings)
            self._draw_runs(curve_plot)

    def _first_choice(self, group: str, agent: str = "") -> PlotChoice:
        tasks = self._groups[group]
        featured = [goal for figure in self._plan.figures for goal in figure.goals]
        task = next((task for task in tasks if task.goal in featured), tasks[0])
        names = [variant.name for variant in self._plan.variants_on(tasks)]
        marks = task.schedule.marks
        is_uneven = len(marks) > 2 and marks[-1] - marks[-2] > 3 * (marks[1] - marks[0])
        agent = agent if agent in names else names[0]
        return PlotChoice(
            group, task.detail, curve_measure(task), task.schedule.main_policy, agent, is_uneven
        )

    def _tasks(self) -> list[PlannedTask]:
        tasks = self._groups[self.choice.group]
        return [task for task in tasks if task.detail == self.choice.detail] or tasks

    def _current_curve_plot(self) -> CurvePlot:
        results, choice = self._results, self.choice
        key = choice, results.done, tuple(map(id, list(results.yardsticks.values())))
        if self.curve_plot is None or key != self._curve_plot_key:
            # Always the mean, since the bootstrap for another average would stall the window.
            asked = results, self._tasks(), choice.measure, choice.policy
            readings = Readings(*asked, statistic=Statistic())
            self.curve_plot, self._curve_plot_key = CurvePlot(readings, choice.agent), key
            ranking = replace(readings, measure=self._ranked_by())
            self._finals = {each: ranking.final(each) for each in self.curve_plot.variants}
        return self.curve_plot

    def _draw_bar(self) -> None:
        choice = self.choice
        group = _choose("Task", choice.group, list(self._groups), "The task to show", {})
        if group != choice.group:
            choice = self._first_choice(group, choice.agent)
        tasks = self._groups[choice.group]
        details = [_MEAN, *(task.detail for task in tasks)] if len(tasks) > 1 else []
        detail = _choose("Goal", choice.detail, details, "One goal or store, or their mean", {})
        arms = [self._plan.arms[tasks[0], each.name] for each in self._plan.variants_on(tasks)]
        tracked = [name for name in arms[0].tracked if all(name in arm.tracked for arm in arms)]
        titles = {name: title_of(name) for name in (*CURVE_MEASURES, *tracked)}
        measure = _choose("Measure", choice.measure, list(titles), "What to plot", titles)
        tip = "The episodes played while learning, or the agent's score at each point"
        policies = tasks[0].schedule.policies if measure in CURVE_MEASURES else ()
        policy = _choose("Policy", choice.policy, policies, tip, TITLES)
        self.choice = choice = replace(choice, detail=detail, measure=measure, policy=policy)
        emphasis: widgets.Emphasis = "chosen" if choice.log_x else "plain"
        if widgets.button("log x", "A logarithmic axis of training", emphasis=emphasis):
            self.choice = replace(choice, log_x=not choice.log_x)

    def _ranked_by(self) -> Measure:
        """The task's own measure while its curve is on show, and else what is on show."""
        task = self._tasks()[0]
        return task.measure if self.choice.measure == curve_measure(task) else self.choice.measure

    def _draw_agents(self, readings: Readings) -> None:
        widgets.heading("Agents")
        ranking = replace(readings, measure=self._ranked_by())
        widgets.note(measure_title(ranking.measure, ranking.policy) + ": the mean at the end")
        longest = max(imgui.calc_text_size(variant.label()).x for variant in self._finals)
        is_narrow = imgui.get_content_region_avail().x < longest + px(130)
        for variant, final in self._finals.items():
            margin = final.high - final.mean
            mean = measure_text(ranking.measure, final.mean)
            both = (
                mean
                if math.isnan(margin)
                else f"{mean} ± {measure_text(ranking.measure, margin, 2)}"
            )
            shown = mean if is_narrow else both
            tip = f"{variant.name}: {both}, the mean and its 95% interval. Click to see its runs."
            colour = colour_of(self._plan, variant)
            if _row(variant.label(), shown, tip, variant.name == self.choice.agent, colour):
                self.choice = replace(self.choice, agent=variant.name)
        if ranking.policy != "training" and ranking.measure in CURVE_MEASURES:
            self._draw_scoring(ranking)

    def _draw_scoring(self, readings: Readings) -> None:
        """Whose scores are exact, and whose were played."""
        agents = defaultdict(list)
        for name in (variant.name for variant in self._finals):
            agents[self._results.scoring(readings.tasks, name, readings.policy)].append(name)
        agents.pop("not scored", None)
        for method, names in agents.items():
            whose = "all agents" if len(names) == len(self._finals) else ", ".join(names)
            how = "Exact scores" if method == "exact" else f"Scores ({method})"
            widgets.note(f"{how}: {whose}")

    def _draw_runs(self, curve_plot: CurvePlot) -> None:
        self._listed_seed = None
        if not self._results.done:
            return
        widgets.heading("Runs, worst first")
        if (arm := curve_plot.arm) is None:
            widgets.note("Choose one goal above to see its runs.")
            return
        results, measure, policy = self._results, self._ranked_by(), self.choice.policy
        failed = {
            seed: why for (at, seed), why in results.failures.copy().items() if at == arm.index
        }
        seeds = [*sorted(failed), *results.ranked_seeds(arm, measure, policy)]
        final = results.final(arm, measure, policy)
        for seed in widgets.visible(seeds):
            result = measure_text(measure, final[self._plan.seeds.index(seed)])
            tip = failed.get(seed, "Open this run at its end")
            if _row(f"Seed {seed}", "failed" if seed in failed else result, tip):
                self._bench.start(partial(arm.replay, seed))
            if imgui.is_item_hovered():
                self._listed_seed = seed


def _choose(name: str, current: T, options: Sequence[T], tip: str, titles: dict[str, str]) -> T:
    """A drop-down list in a row of them, if there is anything to choose."""
    if len(options) < 2:
        return current
    wanted = imgui.calc_text_size(titles.get(current, current)).x + px(44)
    imgui.set_next_item_width(min(wanted, imgui.get_content_region_avail().x))
    chosen = widgets.choice(name, current, options, titles, tip)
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
