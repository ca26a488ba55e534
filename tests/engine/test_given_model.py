"""What a user's agent can be given, keep constant, and tell Why."""

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.errors import FogwalkError
from fogwalk.learning import Agent, find_agent

LOOKUP = """
    import numpy as np
    from fogwalk.learning import Agent

    class Lookup(Agent):
        def setup(self, task):
            self.large = task.constant(np.arange(2_000_000) % 3)
            self.by_pair = task.constant(np.ones((task.observations, task.actions)))
            self.total = 0.0

        def act(self, seen, rng):
            self.total += self.by_pair[seen.obs, 0]
            return self.large[rng.below(2_000_000)]
"""


def tiger_run(agent):
    return fw.Run(fw.load_world("tiger"), agent, seed=2)


def test_only_an_agent_that_declares_it_is_given_the_model():
    class Peeking(Agent):
        def setup(self, task):
            self.states = task.model.states

    class Honest(Peeking):
        given_model = True

    with pytest.raises(FogwalkError, match="given_model = True"):
        tiger_run(Peeking)
    assert tiger_run(Honest).moment().numbers["states"] == 2


def test_an_agent_cannot_change_the_model():
    class Meddling(Agent):
        given_model = True

        def setup(self, task):
            task.model.outcomes.reward[:] = 1

    with pytest.raises(FogwalkError, match="read-only"):
        tiger_run(Meddling)


def test_an_agent_that_is_given_the_model_is_labelled():
    assert find_agent("qmdp").labelled() == "qmdp (given the model)"
    assert find_agent("qmdp").labelled("mine") == "mine (given the model)"
    assert find_agent("sarsa").labelled() == "sarsa"


def test_a_constant_is_in_no_checkpoint_or_save(write):
    file = str(write("lookup.py", LOOKUP))
    run, twin = tiger_run(file), tiger_run(file).copy(interpreted=True)
    for each in (run, twin):
        each.advance(steps=500)
    assert run.interpreted_because is None and run.moment().numbers["total"] == 500
    assert run.moment().recent == twin.moment().recent
    assert run.moment().program.layout.words < 2000
    assert np.shares_memory(run.tables["large"], run.moment().table("large"))

    loaded = fw.Run.from_bytes(saved := run.to_bytes(), file)
    assert len(saved) < 20_000 and loaded.digest() == run.digest()
    for each in (run, loaded):
        each.seek(100)
        each.advance(steps=700)
    assert loaded.digest() == run.digest()


@pytest.mark.parametrize(
    ("line", "cause"),
    [("self.large[0] = 1", "read-only"), ("self.large = self.large * 1", "only `setup` may")],
)
def test_a_constant_cannot_be_changed(write, line, cause):
    text = LOOKUP.replace("self.total += self.by_pair[seen.obs, 0]", line)
    with pytest.raises(FogwalkError, match=cause):
        tiger_run(str(write("lookup.py", text))).advance(steps=1)


class Counting(Agent):
    """It takes each action in turn. Its methods for Why move the count on, as `act` does."""

    def setup(self, task):
        self.count = [0]

    def act(self, seen, rng):
        return int(np.argmax(Counting.action_values(self, seen)))

    def action_values(self, seen):
        self.count[0] += 1
        return np.roll([2.0, 1.0, -np.inf], self.count[0])

    def action_probabilities(self, seen):
        return Counting.action_values(self, seen) == 2


def story_of(agent):
    run = tiger_run(agent)
    run.advance(steps=4)
    return run.explain()


def test_an_agent_with_its_own_memory_tells_why_its_values():
    story = story_of(Counting)
    assert [tuple(one) for one in story.options] == [
        ("listen", None, 0),
        ("open-left", 2, 1),
        ("open-right", 1, 0),
    ]
    assert (story.manner, story.estimated_from, story.rule) == ("greedy", 0, [])


def test_values_that_were_written_for_a_parents_act_are_left_out():
    class Stubborn(Counting):
        def act(self, seen, rng):
            return 0

    story = story_of(Stubborn)
    assert [(one.value, one.probability) for one in story.options] == [(None, 1), *[(None, 0)] * 2]
    assert story.estimated_from


@pytest.mark.parametrize(
    ("given", "cause"),
    [([1, 0], "one for each action"), ([1, 1, 1], "sum to 1"), ([1, 0, 0], "rule out what")],
)
def test_wrong_probabilities_are_reported_and_estimated(given, cause):
    class Wrong(Counting):
        def action_probabilities(self, seen):
            return given

    story = story_of(Wrong)
    assert cause in story.rule[0] and story.estimated_from
    assert [one.probability for one in story.options] == [0, 1, 0]


def test_a_belief_that_is_not_bayes_rule_is_shown_without_its_terms():
    class Credulous(Agent):
        given_model = True

        def setup(self, task):
            self.left = 0.5

        def act(self, seen, rng):
            return 0

        def learn(self, step):
            self.left = 1.0 - step.next.obs

        def belief(self):
            return [self.left, 1 - self.left]

    run = tiger_run(Credulous).copy(interpreted=True)
    run.advance(steps=1)
    update = run.explain().belief
    assert update.evidence is None
    assert sorted(one[1:] for one in update.states) == [(0.5, None, None, 0), (0.5, None, None, 1)]
