"""Checking which tasks a figure or a claim is about."""

from collections.abc import Collection, Iterable, Mapping
from itertools import product
from typing import Any

from fogwalk.analysis.metrics import Policy
from fogwalk.errors import FogwalkError, suggest
from fogwalk.experiment.plan.figure_layout import Setting, agent_setting
from fogwalk.experiment.plan.figure_spec import FigureSpec
from fogwalk.experiment.plan.model import Plan, PlannedTask, task_names
from fogwalk.experiment.plan.values import Selection, shown


def selected(plan: Plan, selection: Selection) -> list[PlannedTask]:
    check_known("task", selection.tasks, task_names(plan.tasks))
    among = plan.select(Selection(tasks=selection.tasks))
    check_known("goal", selection.goals, dict.fromkeys(task.goal for task in among if task.goal))
    settings = [task.swept for task in among]
    for variant in plan.variants:
        own = agent_setting(plan, variant)
        if isinstance(selection, FigureSpec):
            settings.append(own)
        elif keys := [key for key in selection.where if key in own]:
            raise FogwalkError(
                f"'{keys[0]}' is swept by an agent. Leave it out of `where`, and name one setting "
                f"in `expect`, such as '{variant.name}'."
            )
    check_where(selection.where, settings)
    if not (tasks := plan.select(selection)):
        raise FogwalkError("No task has all of these. Loosen `goals` or `where`.")
    return tasks


def check_where(where: Mapping[str, Any], settings: list[Setting]) -> None:
    keys = dict.fromkeys(key for setting in settings for key in setting)
    if where and not keys:
        raise FogwalkError(
            f"None of these tasks has a `sweep`, so none has a '{next(iter(where))}'."
        )
    check_known("swept key", where, keys)
    for key, wanted in where.items():
        values = dict.fromkeys(setting[key] for setting in settings if key in setting)
        is_one = not isinstance(wanted, list) or shown(wanted) in values
        for value in map(shown, [wanted] if is_one else wanted):
            if value not in list(values):
                listed = ", ".join(map(str, values))
                raise FogwalkError(f"'{key}' is never {value} here. Its values are {listed}.")


def check_known(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise FogwalkError(f"There is no {kind} '{name}' here. {suggest(name, known)}")


def check_policies(policies: Iterable[Policy], tasks: list[PlannedTask]) -> None:
    for policy, task in product(policies, tasks):
        if policy not in task.schedule.policies:
            raise FogwalkError(
                f"The {policy} policy is not scored on '{task.group}'. Ask for it under [score]."
            )


def check_poolable(tasks: list[PlannedTask], has_measure: bool) -> None:
    if len({task.schedule.policies for task in tasks}) > 1:
        raise FogwalkError(
            "Only some of these tasks are scored. List the ones you want in `tasks`."
        )
    if not has_measure and len({task.measure for task in tasks}) > 1:
        raise FogwalkError("These tasks have different measures. Choose one with `measure`.")
