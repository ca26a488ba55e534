"""`step.discount`, exploration rules, decay and named terms, compiled and interpreted."""

import copy
import pickle

import numpy as np
import pytest
from fogwalk.agents.q_learning import QLearning

import fogwalk as fw
from fogwalk.learning import (
    Agent,
    AgentParams,
    EpsilonGreedy,
    Roulette,
    Softmax,
    Step,
    decayed,
    name_terms,
    named_terms,
)
from fogwalk.learning.starter import starter_agent
from tests.runs import steered, world_from

both_modes = pytest.mark.parametrize("interpreted", [False, True], ids=["compiled", "interpreted"])
CORRIDOR = "discount = 0.5\nstep_limit = 3\nmap = 'S.G'"
RIGHT = 1


class Probe(Agent):
    """Writes down what the toolkit gives it."""

    class Params(AgentParams):
        rule: int = 0

    def setup(self, task):
        self.values = np.array([1.0, 3.0, 0.0, 0.0])
        self.discounts = np.zeros(2)
        self.counts = task.table("action")
        self.expected = 0.0

    @property
    def exploration_rule(self):
        if self.rule == 0:
            return EpsilonGreedy(epsilon=0.4)
        return Softmax(2) if self.rule == 1 else Roulette()

    def act(self, seen, rng):
        return self.exploration_rule.sample(self.values, rng=rng)

    def learn(self, step):
        self.discounts[0] = step.discount
        seen, action, reward, after, terminated, truncated, goal = step
        if not truncated:
            step = Step(seen, action, reward, after, terminated, truncated, goal, gamma=0.25)
        self.discounts[1] = step.discount
        name_terms(counts=self.counts, action=action)
        self.counts[action] += 1
        name_terms(counts=self.counts)
        self.expected = self.exploration_rule.expected_value(self.values)

    def explain(self, step, before):
        counts = [each.tolist() for (each,) in named_terms("counts")]
        return [f"{counts} {len(named_terms('counts', 'action'))} {step.discount}"]


@both_modes
@pytest.mark.parametrize(
    ("actions", "expected"),
    [("up", [0.5, 0.25]), ("up up up", [0.5, 0.5]), ("right right", [0, 0])],
)
def test_the_discount_is_0_only_when_the_step_terminated(interpreted, actions, expected):
    run = steered(fw.Run(world_from(CORRIDOR), Probe), actions, interpreted)
    assert run.tables["discounts"].tolist() == expected


def test_a_step_keeps_its_discount_through_copies():
    fields = None, 0, 0.0, None, False, False, False
    step = Step(*fields, gamma=0.5)
    for twin in (copy.copy(step), pickle.loads(pickle.dumps(step)), step._replace(reward=0.0)):
        assert (twin, twin.discount) == (fields, 0.5)
    assert step._replace(terminated=True).discount == 0


def test_a_step_made_without_a_discount_says_so():
    class Forgetful(Probe):
        def learn(self, step):
            self.expected = Step(step.seen, 0, 0.0, step.next, False, False, False).discount

    with pytest.raises(fw.FogwalkError, match="has no discount"):
        fw.Run(world_from(CORRIDOR), Forgetful).advance(steps=1)


@pytest.mark.parametrize(
    ("rule", "weights"), [(0, [1, 7, 1, 1]), (1, np.exp([0.5, 1.5, 0, 0])), (2, [1, 3, 0, 0])]
)
def test_a_rule_samples_by_its_probabilities_and_expects_their_mean(rule, weights):
    run, shares = fw.Run(world_from(CORRIDOR), Probe), np.divide(weights, sum(weights))
    run.set_params(rule=rule)
    run.advance(steps=100_000)
    agent = run.moment().learner
    assert not run.interpreted_because
    assert agent.counts / run.steps == pytest.approx(shares, abs=0.006)
    assert agent.exploration_rule.probabilities(agent.values[None])[0] == pytest.approx(shares)
    assert agent.expected == pytest.approx(shares @ agent.values)


def test_a_rule_kept_in_an_attribute_is_refused():
    class Stale(QLearning):
        def setup(self, task):
            self.rule = EpsilonGreedy(self.epsilon)

    with pytest.raises(fw.FogwalkError, match=r"self\.rule .* @property"):
        fw.Run(world_from(CORRIDOR), Stale)


@both_modes
def test_explain_gets_each_call_with_the_values_of_that_moment(interpreted):
    run = steered(fw.Run(world_from(CORRIDOR), Probe), "up right", interpreted)
    digest = run.digest()
    assert run.explain().rule == ["[[1.0, 0.0, 0.0, 0.0], [1.0, 1.0, 0.0, 0.0]] 1 0.5"]
    assert (run.digest(), named_terms("counts")) == (digest, [])


def test_the_starter_shows_its_update(write):
    run = fw.Run(world_from(CORRIDOR), write("mine.py", starter_agent("mine")))
    # ε-greedy expects 0.9 × 0.2 + 0.1 × 0.2 / 4 = 0.185 in the middle cell.
    told = steered(run, "right right right").explain()
    assert told.rule == ["Q(0,0 →) = 0 + 0.2 × (0 + 0.5 × 0.185 − 0) = 0.0185"]


@both_modes
@pytest.mark.parametrize(("agent", "params"), [("q-learning", {"initial": 0}), ("sarsa", {})])
def test_alpha_and_epsilon_decay_as_each_episode_starts(interpreted, agent, params):
    decay = {"alpha": 1, "alpha_half_life": 1, "epsilon": 0.8, "epsilon_half_life": 3}
    run = fw.Run(world_from(CORRIDOR), agent, params=params | decay)
    run = steered(run, "right " * 4, interpreted)
    assert run.tables["q"][1, RIGHT] == pytest.approx(0.5 + 0.25 * (1 - 0.5))
    assert run.moment().numbers["epsilon"] == pytest.approx(0.4)  # the third episode has begun
    run.set_params(alpha=0.5, epsilon_half_life=0)
    steered(run, "right right")
    assert run.tables["q"][1, RIGHT] == pytest.approx(0.625 + 0.5 * (1 - 0.625))
    numbers, digest = run.moment().numbers, run.digest()
    assert (numbers["alpha"], numbers["epsilon"]) == pytest.approx((0.25, 0.4))
    run.seek(1)
    run.seek(6)
    assert run.digest() == digest


def test_decay_ends_at_0():
    assert decayed(1e-250, 10) == 0
