import pytest

from fogwalk import run_experiment
from fogwalk.experiment.plan.expand import plan_experiment

SMALL = """
runs = 4
steps = 2000
points = 2
[score]
horizon = 50
[[tasks]]
world = "grid-4x3"
[[agents]]
name = "OnPS"
agent = "onps"
[[agents]]
name = "Q"
agent = "q-learning"
params = { alpha = 0.1 }
[[figures]]
name = "table"
kind = "table"
"""


@pytest.fixture
def small():
    """An experiment that draws no pictures, which are the slow part."""
    return SMALL


@pytest.fixture
def write(tmp_path):
    def write(text, name="trial.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def plan(write):
    return lambda text, **options: plan_experiment(write(text), **options)


@pytest.fixture
def run(write, tmp_path):
    def run(text, out="out", jobs=1, **options):
        return run_experiment(write(text), tmp_path / out, jobs=jobs, **options)

    return run
