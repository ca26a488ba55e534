"""An agent that keeps what it learns in dicts, lists, deques and sets."""

from collections import defaultdict

import numpy as np
import pytest

from fogwalk import Run
from fogwalk.scene.overlay.places import place_of
from fogwalk.window.debugger.containers import differences, last_changes, written

AGENT = """
from collections import defaultdict, deque
from fogwalk.learning import Agent

class Mine(Agent):
    def setup(self, task):
        self.q = defaultdict(lambda: [0.0] * task.actions)
        self.model = {}
        self.been = set()
        self.lately = deque(maxlen=2)
        self._secret = {}
        self.name = "a string, so that the test need not wait for the compiler"

    def act(self, seen, rng):
        return 3

    def learn(self, step):
        self.q[step.seen.obs][step.action] += 0.25
        self.model[step.seen.obs, step.action] = (step.reward, self.name[0])
        self.been.add(step.seen.obs)
"""


@pytest.fixture
def window(open_app, write):
    return open_app("cliff", write("mine.py", AGENT), steps=3, size=(1280, 1000))


def test_why_lists_the_entries_that_changed(window):
    obs = window.moment.observation
    window.wait_for(lambda: window.shows(f"q[{obs}][3]"))
    assert window.shows("0.5 → 0.75") and not window.shows("model[")
    assert not window.shows("No table entry changed")
    window.press(",")
    window.press(",")
    window.wait_for(lambda: window.shows(f"model[{obs}, 3]"))
    assert window.shows("(−1, 'a')") and window.moment.steps == 1


def test_inspect_shows_the_entries_of_a_place_and_adds_none(window):
    moment = window.moment
    window.bench.selected = place_of(moment.world, moment.state)
    window.wait_for(lambda: window.shows(f"model[{moment.observation}, 3]"))
    assert window.shows("[0, 0, 0, 0.75]")
    window.bench.selected = place_of(moment.world, 0)
    window.wait_for(lambda: window.shows("seen.obs is 0. No dict has it"))
    assert len(moment.learner.q) == 1


def test_tables_lists_each_container(window):
    window.click("Tables")
    window.wait_for(lambda: window.shows("[0, 0, 0, 0.75]"))
    window.choose("Table", "been (set)")
    window.wait_for(lambda: window.shows("1 of 1 entries"))
    window.fill("Filter", "nothing like it")
    window.wait_for(lambda: window.shows("0 of 1 entries"))
    window.choose("Table", "lately (deque)")
    window.wait_for(lambda: window.shows("0 of 0 entries"))


def test_finding_the_changes_repeats_no_print(write, capsys):
    run = Run("cliff", write("mine.py", AGENT + "        print('learned')"))
    run.advance(steps=3)
    capsys.readouterr()
    assert last_changes(run, lambda _: False) and not capsys.readouterr().out


def test_differences_go_down_to_single_numbers():
    class Thing: ...

    same = {"nan": float("nan"), "row": np.zeros(2)}
    before = {**same, 1: np.zeros(2), 2: defaultdict(float), 3: 1.0, 4: Thing(), 5: [1]}
    after = {**same, 1: np.array([0, 1e-9]), 2: {(0, 1): 2}, 4: Thing(), 5: [1, 2]}
    assert list(differences("q", before, after)) == [
        ("q[1][1]", "0 → 1e−9"),
        ("q[2][0, 1]", "new: 2"),
        ("q[5][1]", "new: 2"),
        ("q[3]", "removed"),
    ]


def test_any_value_is_written_briefly():
    (loop := []).append(loop)
    for value in (loop, list(range(10**5)), np.zeros((50, 50)), np.array(2.0), "x" * 999, 10**5000):
        assert len(written(value)) < 400
    assert written(((1,), None, True, {2: {3}})) == "((1,), None, True, {2: {3}})"
