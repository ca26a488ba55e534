"""The base classes, and what a step carries."""

import pytest

import fogwalk as fw
from fogwalk.learning import Agent, DecayingAgent, Step, find_agent, name_terms, named_terms
from fogwalk.learning.decay import decayed
from fogwalk.learning.terms import terms_from


def test_a_step_discounts_nothing_after_the_end():
    step = Step(None, 0, 1.0, None, False, True, False, gamma=0.9)
    assert (step.discount, step._replace(terminated=True).discount) == (0.9, 0)
    with pytest.raises(ValueError, match="gamma"):
        _ = Step(*step).discount


def test_a_plain_agent_runs_anywhere_and_needs_only_act():
    class Plain(Agent):
        pass

    assert find_agent(Plain).refusal(fw.load_world("cliff")) is None
    assert find_agent(Plain).takes is None
    with pytest.raises(NotImplementedError, match="`act`"):
        Plain().act(None, None)


def test_nothing_decays_without_a_half_life_and_decay_ends_at_zero():
    agent = DecayingAgent()
    agent.alpha = agent.epsilon = 0.5
    agent.begin(None)
    assert (agent.alpha, agent.epsilon) == (0.5, 0.5)
    assert (decayed(1, 0.5), decayed(1e-300, 1)) == (0.25, 0)


def test_terms_are_known_only_while_a_step_is_explained():
    with terms_from(lambda: [name_terms(a=1, b=2), name_terms(a=3)]):
        assert (named_terms("a"), named_terms("b", "a")) == ([(1,), (3,)], [(2, 1)])
    assert named_terms("a") == []
