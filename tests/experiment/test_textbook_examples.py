"""The textbook experiment's first seeds against the means of a separate implementation."""

import numpy as np
import pytest

from fogwalk.experiment.plan.expand import plan_experiment
from fogwalk.experiment.plan.model import Shared

RUNS = 16


def test_dyna_q_in_the_blocking_maze():
    plan = plan_experiment("textbook", runs=RUNS)
    (task,) = (task for task in plan.tasks if task.group == "blocking-maze")
    runs = [plan.arms[task, "Dyna-Q, n = 10"].start(seed, Shared(seed)) for seed in plan.seeds]
    for run in runs:
        run.seek(task.schedule.marks[-1])
    goals, deviation = 73.6, 39
    found = np.mean([run.goals for run in runs])
    assert found == pytest.approx(goals, abs=3 * deviation / np.sqrt(RUNS))
