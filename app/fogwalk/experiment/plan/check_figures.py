"""Checking the figures that an experiment file asks for against what it will run."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from fogwalk.analysis.metrics import POLICIES, has_curve
from fogwalk.config.diagnostics import Findings
from fogwalk.config.validation import validate
from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.check_selection import (
    check_known,
    check_policies,
    check_poolable,
    selected,
)
from fogwalk.experiment.plan.claim_parser import YARDSTICKS
from fogwalk.experiment.plan.figure_layout import Layout, grouped, values_of, variants_shown
from fogwalk.experiment.plan.figure_spec import FigureSpec
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.model import Plan, PlannedTask
from fogwalk.experiment.plan.runs import world_of
from fogwalk.experiment.plan.statistic import check_across
from fogwalk.experiment.plan.table_probes import table_by_cell

_RESERVED = ("results", "runs")
_MOST_PANELS = 48
_MOST_USUAL_PANELS = 24
_PLOTS = ("curves", "bars", "sweep", "paired")
_CHARTS = (*_PLOTS, "grid")
_DIFFERENCES = ("bars", "sweep", "grid", "paired", "table")
_KINDS_FOR = {
    "x": ("sweep", "grid"),
    "y": ("grid",),
    "facet": _CHARTS,
    "baseline": _DIFFERENCES,
    "percent": _DIFFERENCES,
    "size": (*_CHARTS, "maps", "heat"),
    "columns": (*_CHARTS, "maps", "heat"),
    "x_label": _CHARTS,
    "y_label": _CHARTS,
    "labels": (*_CHARTS, "table"),
    "x_limits": ("curves", "bars", "sweep"),
    "y_limits": ("curves", "sweep", "paired"),
    "colour_limits": ("grid",),
    "share_scales": _CHARTS,
    "smooth": ("curves",),
    "yardsticks": _PLOTS,
}


class _BadKey(FogwalkError):
    """A mistake at one key of a figure."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def plan_figures(file: ExperimentFile, plan: Plan) -> list[FigureSpec]:
    if not file.spec.figures:
        return _usual_figures(plan)
    taken, has_main = set(_RESERVED), False
    for number, figure in enumerate(file.spec.figures):
        with file.checking("figures", number, "name"):
            if figure.name.casefold() in taken:
                raise FogwalkError(f"The name '{figure.name}' is taken. Choose another.")
            taken.add(figure.name.casefold())
            if figure.main and has_main:
                file.mistake("Only one figure can be `main`.", "figures", number, "main")
            has_main |= figure.main
            try:
                _check_figure(plan, figure)
            except _BadKey as error:
                file.mistake(str(error), "figures", number, error.key)
    return list(file.spec.figures)


def main_figure(plan: Plan) -> FigureSpec:
    """The one that says so, or else the first picture of results."""
    return max(plan.figures, key=lambda f: (f.main, f.shows_results, f.kind != "table"))


def figure_with(plan: Plan, name: str | None, keys: dict[str, Any]) -> FigureSpec:
    """The named or the main figure with some keys changed. With only a `kind`, a new one."""
    figures = {figure.name: figure for figure in plan.figures}
    if name is not None:
        check_known("figure", [name], figures)
    data = {key: _as_toml(value) for key, value in keys.items()}
    given = validate(FigureSpec, {"name": name or "figure"} | data, findings := Findings())
    if findings or not given:
        raise FogwalkError(" ".join(found.message for found in findings))
    if name is not None or "kind" not in keys:
        old = figures[name] if name else main_figure(plan)
        given = old.model_copy(update={key: getattr(given, key) for key in keys})
    _check_figure(plan, given)
    return given


def _as_toml(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(map(_as_toml, value)) if isinstance(value, tuple | list) else value


def _usual_figures(plan: Plan) -> list[FigureSpec]:
    entries, figures = grouped(plan.tasks, lambda task: task.family), []
    for number, tasks in enumerate(entries, 1):
        suffix = f"-{number}" if len(entries) > 1 else ""
        for name, keys in _usual_keys(plan, tasks):
            figure = FigureSpec(name=name + suffix, tasks=[tasks[0].family], **keys)
            with suppress(FogwalkError):  # these tasks and agents do not suit it
                _check_figure(plan, figure, _MOST_USUAL_PANELS)
                figures.append(figure)
    # Until something is carried over, the agents of a sequence may well do the same.
    later = [[tasks[0].family] for tasks in entries if tasks[0].before]
    main = next((each for each in figures if each.tasks in later and each.kind != "table"), None)
    return [each.model_copy(update={"main": each is main}) for each in figures]


def _usual_keys(plan: Plan, tasks: list[PlannedTask]) -> Iterator[tuple[str, dict[str, Any]]]:
    """With the figure that best answers the experiment's question first."""
    layout = Layout(plan, FigureSpec(name="all", tasks=[tasks[0].family]))
    swept = [key for key in layout.keys if len(values_of(key, layout.points)) > 1]
    agents = list(dict.fromkeys(point.variant.family for point in layout.points))
    pair = {"baseline": agents[1]} if len(agents) == 2 else {}
    try:
        Layout(plan, layout.spec.model_copy(update=pair)).with_differences(layout.points)
    except FogwalkError:  # they sweep different parameters
        pair = {}
    if len(swept) > 1:
        yield "grid", {"kind": "grid", "caption": "Final results by two swept keys.", **pair}
    if layout.keys:
        yield "sweep", {"kind": "sweep", "caption": "Final results by the swept key."}
    yield "learning", {"caption": "Learning curves."}
    if len(layout.task_sets) == 1:
        yield "final", {"kind": "bars", "caption": "Results at the end of training."}
    if pair and not swept:
        yield "paired", {"kind": "paired", "caption": "Each seed's final result.", **pair}
    yield "table", {"kind": "table", **pair}


def _check_figure(plan: Plan, figure: FigureSpec, most_panels: int = _MOST_PANELS) -> None:
    tasks = selected(plan, figure)
    for key, kinds in _KINDS_FOR.items():
        if key in figure.model_fields_set and figure.kind not in kinds:
            raise _BadKey(
                key, f"`{key}` is only for the kinds {', '.join(kinds)}. Remove it, or set `kind`."
            )
    if figure.kind == "maps":
        if not all(world_of(task.world).grid for task in tasks):
            raise FogwalkError("Only grid worlds have maps. List those in `tasks`.")
        return
    agents = dict.fromkeys(name for each in plan.variants for name in (each.family, each.name))
    _check_names("agents", "agent", figure.agents, agents)
    _check_names("baseline", "agent", filter(None, [figure.baseline]), agents)
    check_policies(figure.policies, tasks)
    check_across(figure, tasks)
    layout = Layout(plan, figure)
    for together in layout.task_sets:
        check_poolable(together, bool(figure.measures))
        if not plan.variants_on(together, figure.agents):
            raise FogwalkError("None of its agents runs on all of its tasks. List the `tasks`.")
        if not variants_shown(plan, together, figure):
            raise _BadKey("where", "None of its agents has these values. Loosen `where`.")
    if figure.kind == "heat":
        if len(tasks) > 1 or len(layout.points) > 1 or not figure.table or not figure.at_steps:
            raise FogwalkError(
                "A heat figure shows one run. Narrow it to one task, goal and agent, and give the "
                "`table` and `at_steps` to show."
            )
        table_by_cell(layout.points[0].variant.preview(tasks[0]), figure.table)
        return
    _check_keys(layout)
    panels = layout.panels()
    if len(panels) > most_panels and figure.kind != "table":
        raise FogwalkError(
            f"This is over {most_panels} panels. Split it, narrow it with `where`, or `pool` its "
            "tasks."
        )
    measures = [panel.measure for panel in panels]
    places = (name for task in tasks for name in (task.family, task.goal) if name)
    values = (v for point in layout.points for v in point.setting.values() if isinstance(v, str))
    names = [*agents, *places, *layout.keys, *values, *measures, *POLICIES, *YARDSTICKS]
    _check_names("labels", "name", figure.labels, dict.fromkeys(names))
    if figure.kind == "curves":
        if lacking := [measure for measure in measures if not has_curve(measure)]:
            message = f"'{lacking[0]}' is counted once a run, so it has no curve."
            raise _BadKey("measures", f'{message} Choose another, or write kind = "bars".')
        for panel in panels:
            schedules = [task.schedule for point in panel.points for task in point.tasks]
            if len({(each.unit, each.marks) for each in schedules}) > 1:
                raise FogwalkError(
                    "Curves of different lengths cannot share a panel. Remove `pool` or `facet`."
                )


def _check_keys(layout: Layout) -> None:
    figure = layout.spec
    named: dict[str, Sequence[str | None]] = {
        "x": [figure.x],
        "y": [figure.y],
        "facet": figure.facet or [],
    }
    used: list[str] = []
    for key, names in named.items():
        for name in filter(None, names):
            _check_names(key, "swept key", [name], layout.keys)
            if name in used:
                raise _BadKey(key, f"'{name}' is used twice in this figure. Remove one.")
            if name == "agent" and key != "facet":
                raise _BadKey(key, 'Agents cannot be on an axis. Write facet = ["agent"].')
            used.append(name)
    if figure.pool and len({frozenset(tasks[0].swept) for tasks in layout.task_sets}) > 1:
        raise _BadKey("pool", "These tasks sweep different keys, so they cannot be pooled.")
    if figure.kind == "sweep" and not layout.axes:
        raise FogwalkError("None of its tasks or agents has a `sweep`. Add one, or set the `kind`.")
    if figure.kind == "grid" and len(layout.axes) < 2:
        raise FogwalkError('A grid needs two swept keys. For one, write kind = "sweep".')
    if figure.percent is not None and not (figure.baseline or figure.kind == "paired"):
        raise _BadKey("percent", "`percent` is for differences. Name the `baseline` agent.")


def _check_names(key: str, kind: str, names: Iterable[str], known: Collection[str]) -> None:
    try:
        check_known(kind, names, known)
    except FogwalkError as error:
        raise _BadKey(key, str(error)) from None
