"""Hiding the truth, and the Mind tab, in the whole window."""

import pytest
from PIL import Image

from fogwalk.learning import Agent
from tests.scene.test_minds import Counter, Mapper


def test_no_tab_names_the_true_state_until_the_truth_is_revealed(open_app):
    window = open_app("parr-russell", steps=1)
    secret = window.moment.world.model.state_names[window.moment.state]
    assert secret in ("A+", "A-")
    assert window.shows(secret)
    window.press("e")
    window.move("Scene 1")
    for tab in "7654321":
        window.press(f"alt+{tab}")
        assert not any(secret in words for words in [*window.texts, *window.items]), tab
    window.click("Reveal")
    assert window.shows(secret)
    assert window.bench.overlays == ("heat", "policy")


def test_the_key_comes_back_to_the_same_eyes_and_a_new_world_stays_hidden(open_app):
    window = open_app("cliff")
    window.press("e")
    assert window.bench.eyes == "seen"
    window.press("right")
    assert window.shows("You steered it")  # it is told its cell, so Why gives nothing away
    window.press("shift+e")
    window.press("e")
    assert not window.bench.eyes
    window.press("e")
    assert window.bench.eyes == "senses"
    window.choose("World", "Store A")
    assert (window.moment.world.name, window.bench.eyes) == ("Store A", "senses")


def test_an_agents_pictures_are_in_the_mind_tab_and_can_be_enlarged_and_exported(
    open_app, tmp_path
):
    window = open_app("cliff", Mapper, size=(1440, 1200))
    window.press("alt+7")
    assert all(title in window.texts for title in ("Map", "Guess", "Table"))
    window.click("Enlarge")
    assert "chart:Table" in window.bench.overlays
    window.press("ctrl+e")
    window.press("return")
    (path,) = tmp_path.glob("*.png")
    assert Image.open(path).width == 3000


def test_an_agent_with_a_mind_of_its_own_starts_by_showing_it(open_app):
    assert open_app("tiger", Counter).bench.overlays == ("memory",)
    window = open_app("cliff", Mapper)
    assert window.bench.overlays == ("picture:Guess",)
    window.choose("Agent", "sarsa")
    assert window.bench.overlays == ("heat", "policy")


def test_a_copy_plays_once_to_show_a_memory_and_again_when_the_run_has_moved_on(open_app):
    window = open_app("tiger", Counter, steps=5)

    def recall():
        return window.bench.overlay_inputs.options(window.session.view, ("memory",)).recall

    window.press("alt+7")
    window.wait_for(recall)
    window.press(".")
    assert (recall().step, window.moment.steps) == (5, 6)
    window.session.seek(1000)
    window.wait_for(lambda: recall().step == 1000)


@pytest.mark.parametrize("method", ["pictures", "belief", "memory_state"])
def test_a_mistake_in_showing_its_mind_is_reported_and_the_run_goes_on(open_app, method):
    broken = {"act": lambda self, seen, rng: 0, method: lambda self: 1 / 0}
    window = open_app("tiger", type("Broken", (Agent,), broken))
    window.press("alt+7")
    window.press(".")
    assert window.shows("ZeroDivisionError")
    assert window.moment.steps == 1
