"""Spelling out an experiment file's tasks, agents and runs."""

from pathlib import Path

import numpy as np

from fogwalk.config.diagnostics import InvalidFile
from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.check_claims import plan_claims
from fogwalk.experiment.plan.check_figures import plan_figures
from fogwalk.experiment.plan.claim_parser import Probe
from fogwalk.experiment.plan.expand_agents import plan_variants
from fogwalk.experiment.plan.expand_tasks import plan_tasks
from fogwalk.experiment.plan.find import find_experiment, list_experiments
from fogwalk.experiment.plan.guesses import alternatives, check_guesses
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.model import Arm, Plan
from fogwalk.experiment.plan.spec import MOST_RUNS
from fogwalk.experiment.plan.statistic import Statistic
from fogwalk.experiment.plan.tracked import plan_tracking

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
    variants = plan_variants(file, tasks)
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
        before = plan.arms[task.before, variant.name] if task.before and variant.carry else None
        plan.arms[task, variant.name] = Arm(
            index, task, variant, tuple(dict.fromkeys(wanted)), tracked[task, variant.name], before
        )
    if sum(arm.width for arm in plan.arms.values()) * len(plan.seeds) > _MOST_NUMBERS:
        raise FogwalkError(
            f"{path} would record over {_MOST_NUMBERS:,} numbers. Use fewer points or runs."
        )
    return plan


def plan_alternatives(plan: Plan) -> dict[tuple[str, str], Plan]:
    """By guess and value, the experiment as it would then be. Empty unless guesses are tried."""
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
