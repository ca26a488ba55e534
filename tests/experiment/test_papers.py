"""The bundled experiments' first seeds against the means of a separate implementation."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from fogwalk.experiment.execute.job import Job
from fogwalk.experiment.plan.expand import plan_experiment
from fogwalk.experiment.stats.results import Results

RUNS = 12
AGENTS = ("OnPS", "LVPS", "FVPS", "FVPS, elapsed", "Sarsa")
# The stochastic policy's mean, and its standard deviation between runs.
PROFIT_SHARING = {
    ("parr-russell", "reward_per_step"): [
        (0.423, 0.067), (0.464, 0.025), (0.464, 0.025), (0.467, 0.023), (0.385, 0.023),
    ],
    ("grid-4x3", "reward_per_step"): [
        (0.170, 0.020), (0.102, 0.006), (0.0673, 0.004), (0.0948, 0.0048), (0.0831, 0.0135),
    ],
    ("office", "goal_rate"): [
        (0.510, 0.035), (0.425, 0.010), (0.222, 0.004), (0.318, 0.015), (0.229, 0.004),
    ],
}  # fmt: skip
TOTAL_STEPS = {
    "Transfer": 105_800,
    "No transfer": 110_300,
    "Q-learning": 138_300,
    "Goal only": 108_100,
    "Shuffled": 108_700,
    "Reversed": 115_300,
}


@pytest.mark.parametrize(("world", "measure"), PROFIT_SHARING)
def test_profit_sharing(world, measure):
    plan = plan_experiment("profit-sharing", runs=RUNS)
    (task,) = (task for task in plan.tasks if task.group == world)
    only_the_end = replace(task, schedule=replace(task.schedule, marks=task.schedule.marks[-1:]))
    arms = {agent: replace(plan.arms[task, agent], task=only_the_end) for agent in AGENTS}
    plan.arms = {
        (only_the_end, name): replace(arm, index=n) for n, (name, arm) in enumerate(arms.items())
    }
    results = Results(plan)
    for seed in plan.seeds:
        for finished in Job(list(plan.arms.values()), seed)():
            results.add(finished)
    for arm, (mean, deviation) in zip(
        plan.arms.values(), PROFIT_SHARING[world, measure], strict=True
    ):
        found = results.final(arm, measure).mean()
        assert found == approx(mean, abs=4 * deviation / np.sqrt(RUNS)), arm.variant.name


def test_symbol_transfer():
    results = Results(plan := plan_experiment("symbol-transfer", runs=2))
    for seed in plan.seeds:
        for task in plan.tasks:
            for finished in Job([plan.arms[task, agent] for agent in TOTAL_STEPS], seed)():
                results.add(finished)
    found = {
        agent: results.estimate(plan.tasks, agent, "total_steps", "training").mean
        for agent in TOTAL_STEPS
    }
    assert found == approx(TOTAL_STEPS, rel=0.025)
    assert found["Transfer"] < found["No transfer"] < found["Reversed"]
