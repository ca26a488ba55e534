"""Checking which tasks a figure or a claim is about."""

from collections.abc import Collection, Iterable
from itertools import product

from fogwalk.analysis.metrics import Policy
from fogwalk.errors import FogwalkError, suggest
from fogwalk.experiment.plan.model import Plan, PlannedTask
from fogwalk.experiment.plan.values import Selection


def selected(plan: Plan, selection: Selection) -> list[PlannedTask]:
    names = (name for task in plan.tasks for name in (task.family, task.group))
    check_known("task", selection.tasks, dict.fromkeys(names))
    among = plan.select(Selection(tasks=selection.tasks))
    check_known("goal", selection.goals, dict.fromkeys(task.goal for task in among if task.goal))
    return plan.select(selection)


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
