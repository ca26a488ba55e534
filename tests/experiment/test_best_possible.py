import pytest

from fogwalk import FogwalkError
from fogwalk.analysis.baselines import Band
from fogwalk.experiment.stats.verdicts import judge_claims

T_MAZE = """
runs = 3
steps = 100
points = 1
[score]
policies = ["stochastic"]
horizon = 50
[[tasks]]
world = "t-maze"
[[agents]]
agent = "qmdp"
[[agents]]
agent = "random"
[[figures]]
name = "table"
kind = "table"
[[claims]]
text = "Chance gets less than half of what can be had"
expect = ["random < 0.5 * best possible"]
"""


def test_a_claim_must_hold_at_both_bounds(run):
    report = run(T_MAZE)
    assert report.claims[0].verdict == "holds"
    page = report.page.read_text("utf-8")
    assert "<td>best possible</td><td>2.126</td>" in page
    assert "qmdp (given the model)" in page and "random (given" not in page

    results = report.results
    chance = results.yardsticks[0, True, 0].uniform.value
    for band, verdict in [(Band(chance, 9), "undecided"), (Band(0, chance), "does not hold")]:
        vars(results.yardsticks[0, True, 0]).update(best_possible=band)
        assert judge_claims(results)[0].verdict == verdict


def test_it_has_no_level_by_other_measures(plan):
    with pytest.raises(FogwalkError, match="'best possible' has no value for the measure"):
        plan(T_MAZE + 'measure = "goal_rate"')
