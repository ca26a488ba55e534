"""Spelling out the [[agents]] of an experiment file."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, cast

from fogwalk.analysis.metrics import CURVE_MEASURES
from fogwalk.engine import RunSpec
from fogwalk.errors import FogwalkError, suggest
from fogwalk.experiment.plan.agent_inputs import bundle_for
from fogwalk.experiment.plan.claim_parser import RELATIONS, YARDSTICKS
from fogwalk.experiment.plan.expand_tasks import agent_named
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.model import PlannedTask, Variant, by_group, task_names
from fogwalk.experiment.plan.runs import world_of
from fogwalk.experiment.plan.spec import AgentEntry
from fogwalk.experiment.plan.task_settings import MOST_SETTINGS
from fogwalk.experiment.plan.values import setting_name
from fogwalk.learning import AgentSpec
from fogwalk.learning.handover import has_controls


def plan_variants(file: ExperimentFile, tasks: list[PlannedTask]) -> list[Variant]:
    groups = by_group(tasks)
    variants: dict[str, Variant] = {}
    for number, entry in enumerate(file.spec.agents):
        with file.checking("agents", number, "agent"):
            for variant in _settings(file, number, entry, groups):
                if variant.name in variants or variant.name in YARDSTICKS:
                    raise FogwalkError(f"The name '{variant.name}' is taken. Give this a `name`.")
                variants[variant.name] = variant
                _check_main_policy(variant, groups)
    file.stop_at_mistakes()
    families = list(dict.fromkeys(task.family for task in tasks))
    for group, (first, *_) in groups.items():
        number = families.index(first.family)
        if not any(group in variant.groups for variant in variants.values()):
            file.mistake(f"No agent runs on '{group}'. Add it to one's `tasks`.", "tasks", number)
    return list(variants.values())


def _check_main_policy(variant: Variant, groups: dict[str, list[PlannedTask]]) -> None:
    for task in (groups[group][0] for group in variant.groups):
        is_needed = task.schedule.policies[1:] == ("greedy",)
        if is_needed and (refusal := variant.preview(task).greedy_refusal):
            raise FogwalkError(f'{refusal} Add "stochastic" to `policies` under [score].')


def _check_transfer(giver: AgentSpec, taker: AgentSpec, control: str) -> None:
    if giver.gives != taker.takes:
        raise FogwalkError(
            f"{giver.name} hands over {giver.gives}, but {taker.name} takes {taker.takes}. "
            "Choose another agent here or in [source]."
        )
    if control != "learned" and not has_controls(giver.gives):
        raise FogwalkError(f'There is no control "{control}" for {giver.gives}. Use "learned".')


def _settings(
    file: ExperimentFile, number: int, entry: AgentEntry, groups: dict[str, list[PlannedTask]]
) -> Iterator[Variant]:
    agent = agent_named(file, entry.agent)
    unnamed = f"{agent.name} memory={entry.memory}" if entry.memory else agent.name
    family, tasks = entry.name or unnamed, [task for each in groups.values() for task in each]
    for name in entry.tasks:
        if name not in (known := task_names(tasks)):
            message = f"There is no task '{name}'. {suggest(name, known)}"
            file.mistake(message, "agents", number, "tasks")
            return
    tasks = [task for task in tasks if not entry.tasks or set(entry.tasks) & set(task.names)]
    chosen = tuple(by_group(tasks))
    if set(family) & set(RELATIONS):
        file.mistake("Claims compare with <, > and ~: leave them out.", "agents", number, "name")
    for task in tasks:
        if refusal := agent.refusal(world_of(task.world)):
            raise FogwalkError(f"{refusal} Or list this agent's `tasks`.")
    with file.checking("agents", number, "transfer"):
        if entry.transfer and not agent.takes:
            raise FogwalkError(f"{agent.name} takes nothing from a source task. Remove `transfer`.")
        firsts = [task for task in tasks if not (entry.carry and task.before)]
        if entry.transfer and (lacking := [task.group for task in firsts if not task.source]):
            raise FogwalkError(f"'{lacking[0]}' has no source task. Give it a `source_world`.")
        for source in (groups[group][0].source for group in chosen):
            if entry.transfer and source:
                _check_transfer(source.agent.open(), agent, entry.transfer)
    with file.checking("agents", number, "carry"):
        if entry.carry:
            _check_carry(agent, entry, tasks)
    with file.checking("agents", number, "train"):
        if not entry.train:
            _check_untrained(entry, tasks)

    for key in entry.sweep.keys() & entry.params.keys():
        file.mistake(f"'{key}' is swept: take it out of `params`.", "agents", number, "params", key)
    for key, listed in entry.sweep.items():
        if len(set(listed)) < len(listed):
            file.mistake("A value is listed twice. Remove one.", "agents", number, "sweep", key)
            return
    if math.prod(map(len, entry.sweep.values())) > MOST_SETTINGS:
        raise FogwalkError(f"A sweep may have {MOST_SETTINGS:,} settings at most. Use fewer.")
    of_run = {"memory": entry.memory, "stores_seen": entry.stores_seen}
    # An agent's own parameter of such a name comes first.
    swept_keys = (of_run.keys() & entry.sweep.keys()) - agent.cls.Params.model_fields.keys()
    for key, given in of_run.items():
        is_swept = key in swept_keys
        if is_swept and given:
            file.mistake(f"'{key}' is swept: take this out.", "agents", number, key)
        with file.checking("agents", number, *("sweep", key)[not is_swept :]):
            for task, value in itertools.product(tasks, entry.sweep[key] if is_swept else [given]):
                if key == "memory" and value != 0:
                    RunSpec(world_of(task.world), agent, memory=cast(int, value)).histories()
                elif key != "memory" and value is not None and (task.source or task in firsts):
                    _check_stores_seen(value, task, entry)
    with file.checking("agents", number, "params"):
        agent.checked_params(entry.params)
        with file.checking("agents", number, "sweep"):
            product = itertools.product(*entry.sweep.values())
            sweep = [dict(zip(entry.sweep, values, strict=True)) for values in product]
            own = [{k: v for k, v in swept.items() if k not in swept_keys} for swept in sweep]
            settings = [agent.checked_params(entry.params | each) for each in own]
            bundle = bundle_for(agent, itertools.product([task.world for task in tasks], settings))
            for swept, params in zip(sweep, settings, strict=True):
                name = setting_name(family, swept)
                rest: dict[str, Any] = of_run | {key: swept[key] for key in swept_keys}
                rest.update(
                    given_model=agent.cls.given_model,
                    carry=entry.carry,
                    trains=entry.train,
                    entry=number,
                )
                yield Variant(name, family, bundle, params, swept, entry.transfer, chosen, **rest)


def _check_carry(agent: AgentSpec, entry: AgentEntry, tasks: list[PlannedTask]) -> None:
    if not (earlier := [task.before for task in tasks if task.before]):
        raise FogwalkError(
            "None of this agent's tasks comes after another. Give one `after` or `in_sequence`."
        )
    if missing := set(earlier) - set(tasks):
        first = min(task.group for task in missing)
        raise FogwalkError(f"To carry on from '{first}' it must run there. Add it to `tasks`.")
    for task in tasks if entry.carry == "tables" else ():
        if task.before and _actions(task) != _actions(task.before):
            raise FogwalkError(
                f"'{task.group}' has other actions than '{task.before.group}', so tables cannot "
                "be carried between them. Give both the same actions, or remove `after`."
            )
    if entry.carry == "handover" and not (agent.gives and agent.gives == agent.takes):
        raise FogwalkError(
            f'{agent.name} does not take what it hands over. Write carry = "tables".'
        )


def _actions(task: PlannedTask) -> set[str]:
    return set(world_of(task.world).model.action_names)


def _check_untrained(entry: AgentEntry, tasks: list[PlannedTask]) -> None:
    if entry.carry:
        raise FogwalkError("An agent that is not trained has nothing to carry. Remove `carry`.")
    for task in tasks:
        if len(task.schedule.policies) == 1 or task.measure not in CURVE_MEASURES:
            raise FogwalkError(
                f"An agent that is not trained is only scored, and '{task.group}' is measured "
                "while learning. Give it a [score] and a measure of episodes, or remove `train`."
            )
        if task.changes:
            raise FogwalkError(
                f"The world of '{task.group}' changes, and an agent that takes no steps would "
                "never meet that. Remove `train`."
            )


def _check_stores_seen(count: object, task: PlannedTask, entry: AgentEntry) -> None:
    if not (entry.transfer and task.source):
        raise FogwalkError("`stores_seen` counts the stores of a `source_tour`. Add `transfer`.")
    if type(count) is not int or not 1 <= count <= len(task.source.worlds):
        raise FogwalkError(
            f"`stores_seen` must be a whole number from 1 to {len(task.source.worlds)}, which is "
            f"the length of the `source_tour` of '{task.group}'."
        )
