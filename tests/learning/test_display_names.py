import pytest

from fogwalk.learning import Agent, AgentParams, Field
from fogwalk.learning.display_names import display_name


class Parent(Agent):
    display_names = {"h": "Preferences H", "alpha": "The actor's step size α"}  # noqa: RUF012

    class Params(AgentParams):
        c: float = Field(2.0, title="Confidence c")


class Child(Parent):
    display_names = {"h": "Habits"}  # noqa: RUF012


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("td_error", "TD error δ"),
        ("alpha", "Step size α"),
        ("epsilon_half_life", "Half-life of ε"),
        ("q_trace", "Traces of Q"),
        ("goal_search_trace", "Traces of goal search"),
        ("max_explore_steps", "Max explore steps"),
        ("lambda_", "λ"),
        ("mean_td_error", "Mean TD error"),
        ("n", "n"),
        ("_", "_"),
    ],
)
def test_any_name_has_words(name, words):
    assert display_name(name) == words


def test_an_agent_adds_to_its_parents_names():
    names = [display_name(name, Child) for name in ("h", "h_trace", "alpha", "c", "epsilon")]
    assert names == [
        "Habits",
        "Traces of habits",
        "The actor's step size α",
        "Confidence c",
        "Exploration ε",
    ]
    assert display_name("h_trace", Parent) == "Traces of H"
