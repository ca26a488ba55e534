"""Spelling out an experiment file's tasks, agents and runs."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from fogwalk.analysis.metrics import CURVE_MEASURES
from fogwalk.config.diagnostics import InvalidFile
from fogwalk.engine import RunSpec
from fogwalk.errors import FogwalkError, suggest
from fogwalk.experiment.plan.agent_inputs import bundle_for
from fogwalk.experiment.plan.check_claims import plan_claims
from fogwalk.experiment.plan.check_figures import plan_figures
from fogwalk.experiment.plan.claim_parser import RELATIONS, YARDSTICKS, Probe
from fogwalk.experiment.plan.expand_tasks import agent_named, plan_tasks
from fogwalk.experiment.plan.find import find_experiment, list_experiments
from fogwalk.experiment.plan.guesses import alternatives, check_guesses
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.model import Arm, Plan, PlannedTask, Variant, by_group, task_names
from fogwalk.experiment.plan.runs import world_of
from fogwalk.experiment.plan.spec import MOST_RUNS, AgentEntry
from fogwalk.experiment.plan.statistic import Statistic
from fogwalk.experiment.plan.task_settings import MOST_SETTINGS
from fogwalk.experiment.plan.tracked import plan_tracking
from fogwalk.experiment.plan.values import setting_name
from fogwalk.learning import AgentSpec
from fogwalk.learning.handover import has_controls

_MOST_RUNS_IN_ALL = 1_000_000
_MOST_NUMBERS = 150_000_000


def plan_experiment(
    experiment: str | Path | ExperimentFile,
    *,
    runs: int | None = None,
    scoring: str | None = None,
    guesses: bool = False,
) -> Plan:
    """Everything that can be checked before the first step is checked here."""
    if runs is not None and not (isinstance(runs, int | np.integer) and 1 <= runs <= MOST_RUNS):
        raise FogwalkError(f"The number of runs must be from 1 to {MOST_RUNS:,}, not {runs!r}.")
    if scoring not in (None, "exact", "trials"):
        raise FogwalkError(f"Scoring is 'exact' or 'trials', not {scoring!r}.")
    file = experiment
    if not isinstance(file, ExperimentFile):
        file = ExperimentFile(find_experiment(file))
    path, spec = file.path, file.spec
    if scoring and not spec.score:
        raise FogwalkError(f"{path} scores no frozen policies. Add a [score] section to it.")
    if guesses and not spec.guesses:
        raise FogwalkError(f"{path} has no [[guesses]] to try. Add some, or leave out --guesses.")

    tasks = plan_tasks(file, scoring)
    variants = _plan_variants(file, tasks)
    file.stop_at_mistakes()
    plan = Plan(
        name=spec.name or path.stem,
        description=spec.description,
        file=file,
        called=path.stem if list_experiments().get(path.stem) == path else str(path),
        scoring=scoring,
        tries_guesses=guesses,
        seeds=range(spec.first_seed, spec.first_seed + (runs or spec.runs)),
        tasks=tasks,
        variants=variants,
        statistic=Statistic().chosen_by(spec),
    )
    pairs = [(task, each) for task in tasks for each in variants if task.group in each.groups]
    if len(pairs) * len(plan.seeds) > _MOST_RUNS_IN_ALL:
        raise FogwalkError(
            f"{path} asks for {len(pairs) * len(plan.seeds):,} runs, and the most is "
            f"{_MOST_RUNS_IN_ALL:,}. Use fewer runs, tasks or swept values."
        )
    plan.claims, probes = plan_claims(file, plan)
    plan.figures = plan_figures(file, plan)
    tracked = plan_tracking(file, plan)
    check_guesses(file, plan)
    file.stop_at_mistakes()

    for index, (task, variant) in enumerate(pairs):
        wanted: list[Probe] = probes.get((task, variant.name), [])
        arm = Arm(index, task, variant, tuple(dict.fromkeys(wanted)), tracked[task, variant.name])
        before = plan.arms[task.before, variant.name] if task.before and variant.carry else None
        plan.arms[task, variant.name] = replace(arm, before=before)
    if sum(arm.width for arm in plan.arms.values()) * len(plan.seeds) > _MOST_NUMBERS:
        raise FogwalkError(
            f"{path} would record over {_MOST_NUMBERS:,} numbers. Use fewer points or runs."
        )
    return plan


def plan_alternatives(plan: Plan) -> dict[tuple[str, str], Plan]:
    """By guess and value, the experiment as it would then be. None unless guesses are tried."""
    file, plans = plan.file, {}
    for guess, label, number, spec in alternatives(file, plan) if plan.tries_guesses else ():
        try:
            other = plan_experiment(file.saying(spec), runs=len(plan.seeds), scoring=plan.scoring)
        except InvalidFile as invalid:
            file.mistake(
                f"With {label}: {invalid.problems[0].message}", "guesses", number, "values"
            )
        else:
            plans[guess, label] = other
    file.stop_at_mistakes()
    return plans


def _plan_variants(file: ExperimentFile, tasks: list[PlannedTask]) -> list[Variant]:
    file.stop_at_mistakes()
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
    if entry.carry == "handover" and not (agent.gives and agent.gives == agent.takes):
        raise FogwalkError(
            f'{agent.name} does not take what it hands over. Write carry = "tables".'
        )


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
