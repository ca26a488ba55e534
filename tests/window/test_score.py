"""What the window says of an agent's behaviour is what the agent does."""

import pytest

from fogwalk import Run
from fogwalk.learning import figure
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.overlay.places import place_of
from fogwalk.scene.overlay.values import resolve

HALL = "discount = 0.5\nstep_limit = 20\nmap = 'S..G'\ngoal_reward = 1\nstep_reward = 0"
# Its policy() says "left", but it goes right, and the goal is three steps away.
BOASTER = """
import numpy as np

from fogwalk.learning import Agent


class Boaster(Agent):
    def setup(self, task):
        self.notes = {{}}  # it will hold text, so that it runs interpreted

    def act(self, seen, rng):
        self.notes[seen.obs] = "been here"
        {act}

    def policy(self):
        return np.tile([0.0, 0, 0, 1], (self.task.observations, 1))
"""
HEIR = """
from fogwalk.agents.q_learning import QLearning


class Heir(QLearning):
    def act(self, seen, rng):
        return int(str(seen.obs % 4))
"""


@pytest.fixture
def boaster(open_app, write):
    def boaster(act="return 1", steps=1):
        agent = write("boaster.py", BOASTER.format(act=act))
        return open_app(write("hall.toml", HALL), agent, steps=steps, size=(1400, 1000))

    return boaster


def test_an_exact_score_follows_the_step_on_show(open_app):
    window = open_app("grid-4x3", steps=2000)
    for step in (2000, 300):
        window.fill("Steps", str(step))
        twin = Run("grid-4x3", "q-learning")
        twin.advance(steps=step)
        value = figure(twin.score(horizon=twin.world.step_limit).value)
        words = f"Score at step {step:,} (exact): discounted return {value},"
        window.wait_for(lambda words=words: window.shows(words))
    window.click("Parameters")
    window.click("epsilon", across=0.99)
    window.wait_for(lambda: window.shows("Score at step 300") and not window.shows(words))


def test_a_played_score_is_of_what_the_agent_does(boaster):
    window = boaster()
    words = "(100 trials): discounted return 0.25 ± 0, goal rate 100%, steps per episode 3"
    window.wait_for(lambda: window.shows(words))


def test_scoring_during_play_changes_nothing(boaster, tmp_path):
    window = boaster("return rng.below(4)")
    window.press("space")
    line = window.app.watch.curve.score
    window.wait_for(lambda: line.reading and line.reading.step > 60)
    assert line.reading.step <= window.moment.steps and line.reading.score.error > 0
    window.press("space")
    twin = Run(tmp_path / "hall.toml", tmp_path / "boaster.py")
    twin.advance(steps=window.moment.steps)
    assert window.ask(Run.digest) == twin.digest()


def test_a_mistake_in_a_trial_leaves_the_run_alone(boaster):
    window = boaster("return 1 if seen.obs < 2 else 99")
    window.wait_for(lambda: window.shows("No score at step 1"))
    assert "fault" not in window.bench.messages.banners
    window.press(".")
    assert window.moment.steps == 2


def test_a_policy_that_may_not_be_the_behaviour_is_not_shown_as_such(boaster):
    window = boaster()
    _, arrows = resolve(window.moment.world, window.moment, DrawOptions(overlays=("policy",)))
    assert "may act differently" in arrows.note
    assert window.shows("Estimated by asking copies") and "100.0%" not in window.texts
    chances = [text for text in window.texts if text.startswith("about ")]
    assert chances == ["about 0%", "about 100%", "about 0%", "about 0%"]
    window.bench.selected = place_of(window.moment.world, 1)
    window.click("Inspect")
    assert window.shows("Stated policy; it may act differently")


def test_a_parents_policy_is_not_drawn_for_another_way_of_acting(open_app, write):
    window = open_app("grid-4x3", write("heir.py", HEIR), steps=1)
    moment, options = window.moment, DrawOptions(overlays=("policy",))
    assert resolve(moment.world, moment, options)[1].title == "No policy"
    place = place_of(moment.world, moment.state)
    assert "olicy" not in window.app.watch.viewport.scene.describe(place, moment, options)


def test_a_policy_that_is_the_behaviour_needs_no_caution(open_app):
    window = open_app("grid-4x3", steps=10, size=(1400, 1000))
    _, arrows = resolve(window.moment.world, window.moment, DrawOptions(overlays=("policy",)))
    assert arrows.note == "sized by probability" and not window.shows("stimated")
    window.bench.selected = place_of(window.moment.world, window.moment.state)
    window.click("Inspect")
    assert "Policy π" in window.texts


def test_the_best_possible_return_is_for_the_step_limit(open_app):
    window = open_app("tiger")
    curve = window.app.watch.curve
    window.wait_for(lambda: curve.yardsticks and curve.yardsticks.best_possible)
    # Cutting episodes at 100 steps loses a little of the uncut 19.37.
    assert 19 < curve.yardsticks.best_possible.lower < 19.3
    window.move("yardsticks")
    window.wait_for(lambda: window.shows("The best possible discounted return is 19."))
