"""Checking the figures that an experiment file asks for against what it will run."""

from fogwalk.analysis.metrics import CURVE_MEASURES
from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.check_selection import (
    check_known,
    check_policies,
    check_poolable,
    selected,
)
from fogwalk.experiment.plan.figure_spec import FigureSpec
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.model import Plan, by_group
from fogwalk.experiment.plan.runs import world_of
from fogwalk.experiment.plan.table_probes import table_by_cell

_RESERVED = ("results", "runs")
_MOST_PANELS = 48
_USUAL = (
    FigureSpec(name="learning", caption="Learning curves."),
    FigureSpec(name="final", kind="bars", caption="Results at the end of training."),
    FigureSpec(name="sweep", kind="sweep", caption="Final results by the swept parameter."),
)


def plan_figures(file: ExperimentFile, plan: Plan) -> list[FigureSpec]:
    if not file.spec.figures:
        return _usual_figures(plan)
    taken = set(_RESERVED)
    for number, figure in enumerate(file.spec.figures):
        with file.checking("figures", number, "name"):
            if figure.name.casefold() in taken:
                raise FogwalkError(f"The name '{figure.name}' is taken. Choose another.")
            taken.add(figure.name.casefold())
            _check_figure(plan, figure)
    return list(file.spec.figures)


def _usual_figures(plan: Plan) -> list[FigureSpec]:
    groups = by_group(plan.tasks)
    figures = []
    for number, (group, tasks) in enumerate(groups.items(), 1):
        suffix = f"-{number}" if len(groups) > 1 else ""
        is_swept = any(variant.swept for variant in plan.variants_on(tasks))
        figures += [
            usual.model_copy(update={"name": usual.name + suffix, "tasks": [group]})
            for usual in _USUAL
            if is_swept or usual.kind != "sweep"
        ]
    return figures


def _check_figure(plan: Plan, figure: FigureSpec) -> None:
    tasks = selected(plan, figure)
    if figure.kind == "maps":
        if not all(world_of(task.world).grid for task in tasks):
            raise FogwalkError("Only grid worlds have maps. List those in `tasks`.")
        return
    names = [name for variant in plan.variants for name in (variant.family, variant.name)]
    check_known("agent", figure.agents, dict.fromkeys(names))
    check_policies(figure.policies, tasks)
    sets = [tasks] if figure.pool else list(by_group(tasks).values())
    for together in sets:
        check_poolable(together, bool(figure.measures))
        variants = plan.variants_on(together, figure.agents)
        if not variants:
            raise FogwalkError("None of its agents runs on all of its tasks. List the `tasks`.")
        if figure.kind == "sweep" and not any(variant.swept for variant in variants):
            raise FogwalkError("None of its agents has a `sweep`. Add one, or change the `kind`.")
    if len(sets) * max(1, len(figure.measures)) * max(1, len(figure.policies)) > _MOST_PANELS:
        raise FogwalkError(f"This is over {_MOST_PANELS} panels. Split it, or `pool` its tasks.")
    if figure.kind == "curves":
        check_known("measure with a curve", figure.measures, CURVE_MEASURES)
        if figure.pool and len({(task.schedule.unit, task.schedule.marks) for task in tasks}) > 1:
            raise FogwalkError("Curves of different lengths cannot be pooled. Remove `pool`.")
    if figure.kind == "heat":
        if len(tasks) > 1 or len(variants) > 1 or not figure.table or not figure.at_steps:
            raise FogwalkError(
                "A heat figure shows one run. Narrow it to one task, goal and agent, and give the "
                "`table` and `at_steps` to show."
            )
        table_by_cell(variants[0].preview(tasks[0]), figure.table)
