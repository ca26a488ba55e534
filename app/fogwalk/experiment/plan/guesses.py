"""An experiment's [[guesses]], and the experiment as it is with another value for one of them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.check_selection import check_known
from fogwalk.experiment.plan.expand_tasks import agent_named, family_names
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.model import Plan
from fogwalk.experiment.plan.spec import AgentEntry, ExperimentSpec, GuessSpec
from fogwalk.experiment.plan.task_settings import PARAMS, SOURCE, check_key, check_values
from fogwalk.experiment.plan.values import shown


class Alternative(NamedTuple):
    guess: str
    label: str
    number: int  # of the guess's first entry in the file
    spec: ExperimentSpec


def check_guesses(file: ExperimentFile, plan: Plan) -> None:
    """All that needs no other world to be built."""
    counts: dict[str, int] = {}
    for number, guess in enumerate(file.spec.guesses):
        with file.checking("guesses", number, "tasks"):
            check_known("task", guess.tasks, family_names(file.spec.tasks))
        with file.checking("guesses", number, "agents"):
            check_known("agent", guess.agents, dict.fromkeys(each.family for each in plan.variants))
            if guess.agents and not all(key.startswith(PARAMS) for key in guess.values):
                raise FogwalkError("Agents share their tasks, so `agents` is only for `params`.")
        with file.checking("guesses", number, "values"):
            if not file.spec.claims:
                raise FogwalkError("Guesses test how firm the verdicts are. Add some [[claims]].")
            for listed in filter(None, (*guess.values.values(), guess.labels)):
                if counts.setdefault(guess.name, len(listed)) != len(listed):
                    raise FogwalkError(
                        f"The lists of '{guess.name}' go side by side. Make them equally long."
                    )
            if guess is next(each for each in file.spec.guesses if each.name == guess.name):
                check_values(_labels(guess))
            for key, values in guess.values.items():
                _check_key(file, plan, guess, key, values)


def _check_key(
    file: ExperimentFile, plan: Plan, guess: GuessSpec, key: str, values: list[Any]
) -> None:
    if not key.startswith(PARAMS):
        check_key(key)
        if not (tasks := _tasks(file, guess, key)):
            raise FogwalkError(f"None of these tasks has a source task, so none has '{key}'.")
        if any(key in file.spec.tasks[number].sweep for number in tasks):
            raise FogwalkError(f"'{key}' is already swept. List the `tasks` where it is not.")
        return
    name = key.removeprefix(PARAMS)
    if guess.tasks:
        raise FogwalkError("An agent has the same parameters in all tasks. Remove `tasks`.")
    entries = [file.spec.agents[number] for number in _agents(file, plan, guess)]
    known = [each for entry in entries for each in _params(file, entry.agent)]
    check_known("parameter", [name], dict.fromkeys(known))
    for entry in entries:
        if name in entry.sweep:
            raise FogwalkError(f"'{name}' is already swept. List the `agents` where it is not.")
        for value in values if name in _params(file, entry.agent) else ():
            agent_named(file, entry.agent).checked_params(entry.params | {name: value})


def alternatives(file: ExperimentFile, plan: Plan) -> Iterator[Alternative]:
    """Each has one guess at one of its other values, and all else as the file says."""
    guesses = file.spec.guesses
    for name in dict.fromkeys(guess.name for guess in guesses):
        parts = [guess for guess in guesses if guess.name == name]
        for index, label in enumerate(_labels(parts[0])):
            # A verdict needs only final results, which do not depend on the points of a curve.
            spec = file.spec.model_copy(update={"points": 1, "figures": [], "guesses": []})
            for part in parts:
                for key, values in part.values.items():
                    spec = _with(file, plan, spec, part, key, values[index])
            yield Alternative(name, label, guesses.index(parts[0]), spec)


def _labels(guess: GuessSpec) -> list[str]:
    return guess.labels or [str(shown(value)) for value in next(iter(guess.values.values()))]


def _with(
    file: ExperimentFile, plan: Plan, spec: ExperimentSpec, guess: GuessSpec, key: str, value: Any
) -> ExperimentSpec:
    if not key.startswith(PARAMS):
        tasks = list(spec.tasks)
        for number in _tasks(file, guess, key):
            tasks[number] = tasks[number].model_copy(
                update={"set": tasks[number].set | {key: value}}
            )
        return spec.model_copy(update={"tasks": tasks})
    agents: list[AgentEntry] = list(spec.agents)
    name = key.removeprefix(PARAMS)
    for number in _agents(file, plan, guess):
        if name in _params(file, (entry := agents[number]).agent):
            agents[number] = entry.model_copy(update={"params": entry.params | {name: value}})
    return spec.model_copy(update={"agents": agents})


def _tasks(file: ExperimentFile, guess: GuessSpec, key: str) -> list[int]:
    entries = file.spec.tasks
    return [
        number
        for number, name in enumerate(family_names(entries))
        if not guess.tasks or name in guess.tasks
        if entries[number].has_source or not key.startswith(SOURCE)
    ]


def _agents(file: ExperimentFile, plan: Plan, guess: GuessSpec) -> list[int]:
    chosen = (each for each in plan.variants if not guess.agents or each.family in guess.agents)
    return list(dict.fromkeys(variant.entry for variant in chosen))


def _params(file: ExperimentFile, agent: str) -> list[str]:
    return list(agent_named(file, agent).cls.Params.model_fields)
