"""Source tasks that visit several stores."""

import pytest

from fogwalk.errors import FogwalkError
from fogwalk.experiment.execute.job import Job, measure
from fogwalk.experiment.plan.expand import plan_experiment
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.window.experiments.consent import NeedsConsent, check_consent

TOUR = """
episodes = 1
[[tasks]]
stores = [1, 2]
store_size = [40, 30]
goals = ["fish", "rice"]
source = { agent = "shopper", params = { survey = true } }
source_tour = [7, 8, 9]
[[agents]]
agent = "shopper"
transfer = "learned"
sweep = { stores_seen = [1, 3] }
"""


def written(tmp_path, text=TOUR):
    (path := tmp_path / "tour.toml").write_text(text, encoding="utf-8")
    return path


def test_each_agent_gets_its_share_of_one_tour(tmp_path):
    arms = list(plan_experiment(written(tmp_path)).arms.values())
    assert len({arm.source for arm in arms}) == 1
    assert len({arm.digest for arm in arms}) == 8
    one, three = arms[0].start(0), arms[1].start(0)
    assert (one.spec.handover.maps, three.spec.handover.maps) == (1, 3)
    assert (one.world.grid.width, one.world.grid.height) == (40, 30)
    assert len({arms[0].start(seed).spec.handover.area for seed in range(4)}) > 1
    shared = Job(arms, 0)()
    assert shared[0].outcome == pytest.approx(measure(one, arms[0]), nan_ok=True)
    assert shared[1].outcome == pytest.approx(measure(three, arms[1]), nan_ok=True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[1, 3]", "[1, 4]", "from 1 to 3"),
        ("[1, 3]", "[1.5]", "from 1 to 3"),
        ('transfer = "learned"', "", "Add `transfer`"),
        ("sweep =", "stores_seen = 2\nsweep =", "is swept"),
        ("[7, 8, 9]", "[7, 7, 9]", "listed twice"),
        ("[7, 8, 9]", "[7]\nsource_world = 'store-a'", "only one of"),
        ('"shopper", params = { survey = true }', '"symbol-importance"', "cannot carry"),
        ("stores = [1, 2]", "world = 'store-a'", "size of generated"),
        ("[40, 30]", "[4, 3]", "cannot be 4×3"),
    ],
)
def test_mistakes(tmp_path, old, new, message):
    with pytest.raises(FogwalkError, match=message):
        plan_experiment(written(tmp_path, TOUR.replace(old, new)))


def test_the_window_asks_before_it_runs_a_tasks_own_source_agent(tmp_path):
    file = ExperimentFile(
        written(tmp_path, TOUR.replace('{ agent = "shopper"', '{ agent = "a.py"'))
    )
    with pytest.raises(NeedsConsent):
        check_consent(file, ())
