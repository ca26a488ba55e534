"""Mistakes in a user's agent: each is pinned to its line, and spoils nothing."""

import pytest

import fogwalk as fw
from fogwalk.engine import AgentFault
from fogwalk.learning import find_agent
from fogwalk.learning.starter import starter_agent


@pytest.mark.parametrize("interpreted", [False, True], ids=["compiled", "interpreted"])
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ({"learn": "if self.n == 700: raise KeyError('lost')"}, "line 13: KeyError: 'lost'"),
        (
            {"learn": "self.q[0, self.n // 175] = 1"},
            "line 13: IndexError: index 4 is out of bounds",
        ),
        ({"learn": "self.q[0, 0] = 1 / (700 - self.n)"}, "line 13: ZeroDivisionError"),
        ({"learn": "self.q[1] = np.sqrt(699.0 - self.n)"}, "line 13: self.q now holds NaN"),
        ({"act": "return 4 * (self.n // 699)"}, "line 10: `act` returned 4"),
    ],
)
def test_a_mistake_pauses_just_before_its_step(mine, code, message, interpreted):
    run = mine(**code).copy(interpreted)
    for _ in range(2):
        with pytest.raises(AgentFault, match=rf"failed at step 700\. .*mine.py, {message}"):
            run.advance(steps=5000)
        assert (run.steps, run.furthest, run.interpreted_because) == (699, 699, None)
    with pytest.raises(AgentFault):
        run.steer(0)
    assert (run.steps, run.interventions) == (699, ())
    direct = fw.Run(run.world, run.agent).copy(interpreted)
    direct.seek(699)
    assert direct.digest() == run.digest()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ({"top": "import random", "act": "return random.randrange(4)"}, "line 10: `random.randr"),
        ({"act": "return np.random.randint(4)"}, "line 10: `np.random.randint`"),
        ({"top": "from random import choice as pick", "act": "return pick([0, 1])"}, "`pick`"),
        ({"top": "import time", "act": "return time.perf_counter_ns() // 100 % 4"}, "the clock"),
        (
            {"top": "seen_all = []", "act": "seen_all.append(0); return len(seen_all) % 7 % 4"},
            "global",
        ),
        ({"act": "return 1.5"}, "`act` returned 1.5"),
        ({"act": "pass"}, "`act` returned None"),
        ({"setup": "self.p = self.q"}, "one array"),
        (
            {"setup": "self.p = self.q + 1", "learn": "self.p = self.q"},
            "line 13: self.p and self.q",
        ),
        ({"setup": "self.rows = []", "learn": "self.rows.append(self.q[0])"}, "one array"),
        ({"act": "self.dice = rng; return 0"}, "own, self.rng"),
        (
            {"setup": "self.t = np.full(3, 0)", "learn": "self.t[0] += 0.5"},
            "line 13: this stores a",
        ),
        ({"setup": "self.v = task.table('state')"}, "line 8: ValueError: a table has no axis"),
        ({"setup": "self.rows = (n for n in [1])"}, "self.rows cannot be copied"),
        (
            {"setup": "self.t = TracedTable(task)", "learn": "self.t[0][0] = 1"},
            "line 13.*read-only",
        ),
        ({"top": "import nowhere"}, "line 3: ModuleNotFoundError"),
    ],
)
def test_other_mistakes_are_explained(mine, code, message):
    with pytest.raises(fw.FogwalkError, match=message):
        mine(**code).advance(steps=10)


def test_mistakes_in_display_methods_stop_nobody(write):
    text = starter_agent("mine").replace("self.exploration_rule.probabilities(self.q)", "self.q")
    run = fw.Run("cliff", write("mine.py", text.replace("before.q[pair]", "before.p")))
    run.advance(steps=5)
    assert "AttributeError" in run.explain().rule[0]
    with pytest.raises(fw.FogwalkError, match="sum to 1"):
        run.policy()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Params(AgentParams)", "Params", "needs a parent"),
        ("Field(0.2, ", "Field(", "'alpha' no default"),
        ("epsilon: float", "gamma: float", "'gamma', which every agent has"),
    ],
)
def test_mistakes_in_params_are_explained(write, old, new, message):
    with pytest.raises(fw.FogwalkError, match=message):
        find_agent(write("mine.py", starter_agent("mine").replace(old, new)))
