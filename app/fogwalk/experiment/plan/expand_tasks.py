"""Spelling out the [[tasks]] of an experiment file."""

import math
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from fogwalk.config.diagnostics import InvalidFile
from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.agent_inputs import bundle_for
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.model import PlannedTask
from fogwalk.experiment.plan.runs import SourceTask, Unit, world_of
from fogwalk.experiment.plan.schedule import plan_schedule
from fogwalk.experiment.plan.sequences import in_sequences
from fogwalk.experiment.plan.spec import Duration, TaskSpec
from fogwalk.experiment.plan.task_settings import Setting, check_settings, settings_of
from fogwalk.experiment.plan.values import shown
from fogwalk.learning import AgentSpec, find_agent
from fogwalk.world import WorldSource, list_worlds, load_world
from fogwalk.world.formats.alphabet import checked_legend
from fogwalk.world.formats.endings import FORMATS
from fogwalk.world.stores import store_source
from fogwalk.world.with_keys import with_keys

_MOST_TASKS = 5000  # of one entry
_TOO_MANY = f"This is over {_MOST_TASKS:,} tasks. Use fewer stores, goals or swept values."


def agent_named(file: ExperimentFile, name: str) -> AgentSpec:
    return find_agent(file.beside(name) if ".py" in name.lower() else name)


def plan_tasks(file: ExperimentFile, scoring: str | None) -> list[PlannedTask]:
    families: dict[str, list[PlannedTask]] = {}
    sources: dict[object, SourceTask] = {}
    for number, entry in enumerate(file.spec.tasks):
        check_settings(file, number, entry)
    file.stop_at_mistakes()
    names = family_names(file.spec.tasks)
    for number, (entry, family) in enumerate(zip(file.spec.tasks, names, strict=True)):
        if family in names[:number]:
            file.mistake(f"Another task is called '{family}'. Add a `name`.", "tasks", number)
            continue
        given = [key for key in ("sweep", "set", "world") if getattr(entry, key)]
        with file.checking("tasks", number, *given[:1]):
            tasks: list[PlannedTask] = []
            for setting in settings_of(entry, file.spec.source):
                found = list(_tasks_at(file, setting, family, entry.world, scoring))
                if len(found) * math.prod(map(len, entry.sweep.values())) > _MOST_TASKS:
                    raise FogwalkError(_TOO_MANY)
                tasks += _with_source_inputs(file, setting.entry, found, sources)
            families[family] = tasks
    file.stop_at_mistakes()
    return in_sequences(file, list(families.values()))


def family_names(entries: list[TaskSpec]) -> list[str]:
    """An entry with no name is called after its world's file, if that tells it from the rest."""
    full = [entry.name or entry.world or _unnamed(entry) for entry in entries]
    short = [entry.name or without_ending(name) for entry, name in zip(entries, full, strict=True)]
    return [a if short.count(a) == 1 else b for a, b in zip(short, full, strict=True)]


def without_ending(world: str) -> str:
    return PurePath(world).stem if PurePath(world).suffix.lower() in FORMATS else world


def _unnamed(entry: TaskSpec) -> str:
    return "map" if entry.map else "worlds" if "world" in entry.sweep else "stores"


def _with_source_inputs(
    file: ExperimentFile, entry: TaskSpec, tasks: list[PlannedTask], known: dict[object, SourceTask]
) -> list[PlannedTask]:
    """The source agent's digest must cover what it reads. Equal source tasks become one."""
    sources = dict.fromkeys(task.source for task in tasks if task.source)
    if not (sources and (spec := entry.source)):
        return tasks
    runs = [(world, source.params) for source in sources for world in source.worlds]
    agent = bundle_for(agent_named(file, spec.agent), runs)
    tied = {}
    for source in sources:
        each = replace(source, agent=agent)
        tied[source] = known.setdefault((each.digest, each.unit, each.length), each)
    return [replace(task, source=task.source and tied[task.source]) for task in tasks]


def _tasks_at(
    file: ExperimentFile, setting: Setting, family: str, alias: str | None, scoring: str | None
) -> Iterator[PlannedTask]:
    entry = setting.entry
    if sum(map(bool, (entry.world, entry.map, entry.stores))) != 1:
        raise FogwalkError("Give this task one of `world`, `map` and `stores`.")
    if sum(map(bool, (entry.source_world, entry.source_stores, entry.source_tour))) > 1:
        raise FogwalkError("Give only one of `source_world`, `source_stores` and `source_tour`.")
    if any(len(set(stores)) < len(stores) for stores in (entry.stores, entry.source_tour)):
        raise FogwalkError("A store is listed twice. Remove one.")
    if entry.store_size and not entry.stores:
        raise FogwalkError(
            "`store_size` is the size of generated `stores`. List some, or remove it."
        )
    if entry.legend and entry.stores:
        raise FogwalkError("`legend` is for a map of your own, not for `stores`. Remove it.")
    if entry.map:
        legend = checked_legend(entry.legend)
        targets = [WorldSource(text=entry.map, format="text", file_name="map.txt", legend=legend)]
    else:
        # A bare map may be no world at all without these.
        needed = {"legend": entry.legend, "start": entry.start, "ends": entry.ends}
        goal = entry.goals[0] if entry.goals and entry.goals != "all" else None
        targets = _worlds(file, entry.world, entry.stores, entry.store_size, goal=goal, **needed)
    sources: list[WorldSource | None] = [*_worlds(file, entry.source_world, entry.source_stores)]
    if len(sources) <= 1:
        sources = (sources or [None]) * len(targets)
    if len(sources) != len(targets):
        raise FogwalkError("List one of `source_stores` for each of `stores`: they go in pairs.")

    def source_task(worlds: list[WorldSource]) -> SourceTask:
        return _source(file, entry, [_changed(each, setting.source_world_keys) for each in worlds])

    # A tour does not depend on the store or the goal, so all the tasks share one.
    tour = source_task(_worlds(file, None, entry.source_tour)) if entry.source_tour else None

    for pair, (target, source) in enumerate(zip(targets, sources, strict=True)):
        goals = _goals(entry, target, source)
        if len(goals) * len(targets) > _MOST_TASKS:
            raise FogwalkError(_TOO_MANY)
        for goal in goals:
            options: dict[str, object] = {"goal": goal, "step_limit": entry.step_limit}
            options["observe_start"] = entry.observe_start
            places = {"start": entry.start, "ends": tuple(entry.ends)}
            world = world_of(
                _changed(target.model_copy(update=options | places), setting.world_keys)
            )
            store = entry.stores[pair] if entry.stores else None
            # The source task looks for the same goal, even if that is just the target's default.
            options["goal"] = world.goal
            yield PlannedTask(
                family,
                setting.swept,
                ", ".join(filter(None, (f"store {store}" if entry.stores else None, goal))),
                store,
                world.goal,
                world.source,
                source_task([source.model_copy(update=options)]) if source else tour,
                plan_schedule(
                    file.spec, entry, *_length(entry, file.spec), scoring, world.step_limit
                ),
                entry.measure or file.spec.measure,
                None if entry.name else alias,
            )


def _changed(source: WorldSource, keys: dict[str, Any]) -> WorldSource:
    if not keys:
        return source
    if source.format != "toml":
        world_of(source)  # its own mistakes come first, with their lines
    try:
        world_of(changed := with_keys(source, keys))
    except InvalidFile as invalid:  # its lines are those of a text that the user has never seen
        setting = ", ".join(f"{key} = {shown(value)}" for key, value in keys.items())
        raise FogwalkError(
            f"In {source.file_name} with {setting}: {invalid.problems[0].message}"
        ) from None
    return changed


def _worlds(
    file: ExperimentFile,
    name: str | None,
    stores: list[int],
    size: list[int] | None = None,
    **options: Any,
) -> list[WorldSource]:
    if name:
        path, known = file.beside(name), list_worlds()
        is_name = not os.path.isfile(path) and (name in known or not path.suffix)  # noqa: PTH113
        return [load_world(known.get(name, name) if is_name else path, **options).source]
    return [store_source(seed, (size[0], size[1]) if size else None) for seed in stores]


def _goals(entry: TaskSpec, target: WorldSource, source: WorldSource | None) -> list[str | None]:
    if entry.goals != "all":
        return list(dict.fromkeys(entry.goals)) or [None]
    goals = [g for g in world_of(target).goals if not source or g in world_of(source).goals]
    if not goals:
        raise FogwalkError('This task has no symbols to take as goals. Remove goals = "all".')
    return [*goals]


def _length(*candidates: Duration) -> tuple[Unit, int]:
    for each in candidates:
        if each.steps and each.episodes:
            raise FogwalkError("A run lasts for `steps` or for `episodes`. Give only one.")
        if each.steps or each.episodes:
            return ("steps", each.steps) if each.steps else ("episodes", each.episodes or 0)
    raise FogwalkError("Say how long a run lasts, with `steps` or `episodes`.")


def _source(file: ExperimentFile, entry: TaskSpec, worlds: list[WorldSource]) -> SourceTask:
    if (spec := entry.source) is None:
        raise FogwalkError("Add a [source] section, with the `agent` that learns the source task.")
    try:
        agent = agent_named(file, spec.agent)
        params = agent.checked_params(spec.params)
    except FogwalkError as error:
        raise FogwalkError(f"In [source]: {error}") from None
    if not agent.gives:
        raise FogwalkError(f"{agent.name} hands nothing over. Choose another agent in [source].")
    if len(worlds) > 1 and agent.takes != agent.gives:
        raise FogwalkError(
            f"{agent.name} does not take the {agent.gives} that it hands over, so it cannot carry "
            "them along a tour. Use `source_stores`, or choose another agent in [source]."
        )
    if refusal := agent.refusal(world_of(worlds[0])):
        raise FogwalkError(refusal)
    return SourceTask(tuple(worlds), agent.bundle(), params, *_length(spec, entry, file.spec))
