import json
import re

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.learning import Agent, Equation, Term
from tests.runs import BUNDLED, shop_run, steered, world_from

PYTHON = str.maketrans({"×": "*", "−": "-", "³": "**3"})


def test_one_step_in_full():
    run = fw.Run(world_from("S.G"), "q-learning", params={"initial": 0.0})
    assert run.explain() is None
    told = steered(run, "right right right").explain()
    assert (told.step, told.episode, told.state, told.next_state) == (3, 2, "0,0", "1,0")
    assert (told.action, told.manner, told.ending) == ("right", "steered", None)
    assert told.rule == ["Q(0,0 →) = 0 + 0.5 × (0 + 0.95 × 0.5 − 0) = 0.2375"]
    assert [tuple(change) for change in told.changes] == [("q", (0, 1), "q(0,0 right)", 0, 0.2375)]
    assert [option.probability for option in told.options] == [0.25] * 4
    assert json.loads(json.dumps(told.as_json()))["changes"][0]["after"] == 0.2375


@pytest.mark.parametrize("agent", BUNDLED)
def test_changes_are_the_difference_and_formulas_add_up(agent):
    run, outcomes = shop_run(agent), set()
    run.advance(steps=400)
    for _ in range(90):
        tables = run.tables
        run.advance(steps=1)
        told = run.explain()
        outcomes.add(told.outcome)
        for change in told.changes:
            assert tables[change.table][change.index] == change.before
            tables[change.table][change.index] = change.after
        for name, table in run.tables.items():
            if not name.endswith("_trace"):
                np.testing.assert_array_equal(tables[name], table)
        for line in told.rule:
            assert "failed" not in line
            if formula := re.fullmatch(r".+? = ([^=]+) = (\S+)", line):
                sides = (
                    re.sub(r",(?=\d)", "", each).translate(PYTHON) for each in formula.groups()
                )
                left, right = (eval(side, {"exp": np.exp}) for side in sides)
                assert left == pytest.approx(right, rel=2e-3, abs=2e-3)
    assert "as meant" in outcomes
    assert any("slipped" in outcome for outcome in outcomes)


def test_greedy_and_explored_are_told_apart():
    run, manners = shop_run("q-learning", epsilon=0.5), set()
    run.advance(steps=2000)
    for _ in range(30):
        run.advance(steps=1)
        told = run.explain()
        values = {option.action: option.value for option in told.options}
        assert (told.manner == "greedy") == (values[told.action] == max(values.values()))
        manners.add(told.manner)
    assert manners == {"greedy", "explored"}


def test_the_source_agent_shows_equation_1_at_the_goal():
    run = shop_run("symbol-importance")
    run.until("goal")
    assert any(line.startswith("I(meat) = 0 + 0.0005 × 1 × exp(") for line in run.explain().rule)


def test_the_transfer_agent_shows_its_phase_and_pseudo_reward():
    run = shop_run("symbol-transfer", max_explore_steps=2)
    run.until("bonus > 0")
    text = str(run.explain())
    assert "Phase: symbol search" in text
    assert re.search(r"Pseudo-reward: (0.5|1|1.5) \(\w+ 0.5", text)


def test_a_negative_term_is_bracketed_whole():
    run = fw.Run(world_from("S.G"), "q-learning", params={"initial": -20_000, "alpha": 1})
    assert steered(run, "right").explain().rule == [
        "Q(0,0 →) = −20,000 + 1 × (0 + 0.95 × (−20,000) − (−20,000)) = −19,000"
    ]


def test_a_term_is_a_link_only_if_an_earlier_step_left_its_value():
    class Counter(Agent):
        def setup(self, task):
            self.n = task.table("observation")

        def act(self, seen, rng):
            return 0

        def learn(self, step):
            self.n[0] += 1

        def explain(self, step, before):
            old, new = Term("a", "", before.n[0], ("n", 0)), Term("b", "", self.n[0], ("n", 0))
            return [Equation("y = a + b + c", old, new, Term("c", "", 0, ("n", 99)))]

    told = steered(fw.Run(world_from("S.G"), Counter).copy(interpreted=True), "up").explain()
    assert {term.symbol: entry for term, entry in told.read_from.items()} == {"a": "n(0,0)"}
    assert "('n', 99), which is no table entry" in told.rule[0]
    assert told.as_json()["equations"][0]["numbers"] == told.rule[1] == "y = 0 + 1 + 0"
    assert "y = a + b + c\n  y = 0 + 1 + 0" in str(told)
