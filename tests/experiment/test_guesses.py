"""Which verdicts are firm, and which depend on a guess."""

import pytest

from fogwalk import FogwalkError
from fogwalk.experiment.plan.expand import plan_alternatives

# The greedy return is discount², whatever the step size.
WAY = """
runs = 3
episodes = 300
points = 2
[score]
policies = ["greedy"]
[[tasks]]
name = "Way"
map = "S..G"
[[tasks]]
name = "Other"
map = "S.G"
[[agents]]
name = "Q"
agent = "q-learning"
[[figures]]
name = "table"
kind = "table"
[[claims]]
text = "Over a half"
tasks = ["Way"]
expect = ["Q > 0.5"]
[[claims]]
text = "Elsewhere"
tasks = ["Other"]
expect = ["Q > uniform policy"]
[[guesses]]
name = "the step size"
values = { params.alpha = [0.9] }
[[guesses]]
name = "the discount"
tasks = ["Way"]
values = { discount = [0.5, 0.6, 0.8] }
"""
STUCK = """
from fogwalk.learning import Agent, epsilon_greedy

class Stuck(Agent):
    def setup(self, task):
        self.q = task.table("observation", "action")

    def act(self, seen, rng):
        return epsilon_greedy(self.q[seen.obs], 0.1, rng)

    def learn(self, step):
        self.q[step.seen.obs, 0] += 1
        if self.q[step.seen.obs, 0] > 200:
            self.q[step.seen.obs, 99] = 1.0
"""


def test_a_verdict_names_the_guesses_that_change_it(run):
    assert [claim.firmness for claim in run(WAY).claims] == ["", ""]
    report = run(WAY, guesses=True)
    way, other = report.claims
    assert (way.verdict, other.verdict, other.firmness) == ("holds", "holds", "firm")
    assert way.firmness == "depends on the discount (does not hold at 0.5 and 0.6)"
    assert [each.guess for each in other.retrials] == ["the step size"]
    table = (report.folder / "guesses.csv").read_text("utf-8-sig")
    assert "Over a half,the discount,0.8,holds,0.64 against 0.5" in table
    assert not (run(WAY).folder / "guesses.csv").exists()


def test_a_claim_whose_runs_all_failed_is_not_firm(run, tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK)
    text = WAY.replace('expect = ["Q > 0.5"]', 'expect = ["Stuck > 0.5"]')
    text = text.replace("values = { params.alpha = [0.9] }", "values = { steps = [900] }")
    report = run(text + '[[agents]]\nname = "Stuck"\nagent = "stuck.py"', guesses=True)
    assert report.failures
    assert [claim.firmness for claim in report.claims] == ["has no result to test", "firm"]


def test_entries_of_one_name_change_together(plan):
    more = '[[guesses]]\nname = "the discount"\ntasks = ["Other"]\nvalues = { steps = [1, 2, 3] }'
    way, other = plan_alternatives(plan(WAY + more, guesses=True))["the discount", "0.6"].tasks
    assert (way.world_after(0).model.discount, way.schedule.marks[-1]) == (0.6, 300)
    assert (other.world_after(0).model.discount, other.schedule.marks[-1]) == (0.95, 2)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("params.alpha", "params.alfa", ":29:.*no parameter 'alfa'"),
        ("[0.9]", "[9]", ":29:.*alpha = 9"),
        ("0.6, 0.8]", "0.6, 8]", ":33:.*With 8: .*'discount' cannot"),
        ("0.6, 0.8]", "0.6, 0.8], steps = [1]", "equally long"),
        ("0.6, 0.8]", "0.6, 0.6]", "listed twice"),
        ('map = "S..G"', 'map = "S..G"\nsweep = { discount = [0.9] }', "already swept"),
    ],
)
def test_a_bad_guess_is_refused_before_any_run(run, tmp_path, old, new, words):
    with pytest.raises(FogwalkError, match=words):
        run(WAY.replace(old, new), guesses=True)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("measure", "guess"), [("regret", "params.alpha = [0.9]"), ("value", 'measure = ["regret"]')]
)
def test_regret_has_a_best_return_to_count_from_under_a_guess(run, measure, guess):
    # An episode of one step earns 1 at best, so ten of them lose from 0 to 10.
    text = f"""
        runs = 3
        episodes = 10
        measure = "{measure}"
        tasks = [{{ map = "SG", step_limit = 1 }}]
        agents = [{{ name = "Q", agent = "q-learning" }}]
        figures = [{{ name = "table", kind = "table" }}]
        claims = [{{ text = "Bounded", expect = ["Q < 100"] }}]
        guesses = [{{ name = "other", values = {{ {guess} }} }}]
    """
    (claim,) = run(text, guesses=True).claims
    assert (claim.verdict, claim.firmness) == ("holds", "firm")
    assert 0 < float(claim.retrials[0].seen.split()[0]) <= 10
