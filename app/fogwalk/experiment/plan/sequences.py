"""Which task comes after which, for the agents that carry something from each to the next."""

from dataclasses import replace

from fogwalk.errors import FogwalkError, suggest
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.model import PlannedTask, by_group, task_names

_LONGEST = 100


def in_sequences(file: ExperimentFile, entries: list[list[PlannedTask]]) -> list[PlannedTask]:
    """The tasks of each [[tasks]] entry, each knowing the one before it."""
    linked: list[PlannedTask] = []
    for number, (entry, tasks) in enumerate(zip(file.spec.tasks, entries, strict=True)):
        with file.checking("tasks", number, "after" if entry.after else "in_sequence"):
            earlier = [task for task in linked if entry.after in task.names]
            if entry.after and not earlier:
                advice = suggest(entry.after, task_names(linked)) if linked else "Remove `after`."
                raise FogwalkError(f"No task above this one is called '{entry.after}'. {advice}")
            for group in by_group(tasks).values():
                if entry.in_sequence and len(group) == 1:
                    raise FogwalkError("A sequence needs several `stores` or `goals`. List them.")
                for task in group:
                    if entry.in_sequence and task is not group[0]:
                        task = replace(task, before=linked[-1])
                    elif earlier:
                        task = replace(task, before=_partner(task, group, earlier))
                    if task.place >= _LONGEST:
                        raise FogwalkError(f"A sequence may have {_LONGEST} tasks at most.")
                    linked.append(task)
    return linked


def _partner(
    task: PlannedTask, group: list[PlannedTask], earlier: list[PlannedTask]
) -> PlannedTask:
    """Of the earlier tasks that end a sequence, the one with the same settings, goal and place."""
    followed = {each.before for each in earlier}
    found = [each for each in earlier if each not in followed]
    for key, value in task.swept.items():
        found = [each for each in found if each.swept.get(key, value) == value]
    if len({each.goal for each in found}) > 1:
        found = [each for each in found if each.goal == task.goal]
    own, theirs = ([*dict.fromkeys(each.store for each in tasks)] for tasks in (group, found))
    if len(theirs) == len(own):
        found = [each for each in found if each.store == theirs[own.index(task.store)]]
    if len(found) != 1:
        raise FogwalkError(
            f"'{task.label}' could come after {len(found) or 'none'} of the tasks of "
            f"'{earlier[0].family}', and needs just one. Give both entries the same `goals`, the "
            "same `sweep` and as many `stores`."
        )
    return found[0]
