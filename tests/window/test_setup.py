"""Choosing what runs, interfering with it, comparing and transferring."""

import numpy as np

from fogwalk import Run
from fogwalk.engine import Moment
from fogwalk.errors import FogwalkError
from fogwalk.learning import find_agent
from fogwalk.window.ui import widgets


def test_choosing_world_agent_and_seed(open_app):
    window = open_app("maze", steps=50)
    window.choose("World", "4×3 grid")
    window.choose("Agent", "onps")
    window.fill("Seed", "42")
    window.fill("Steps", "500")
    expected = Run("grid-4x3", "onps", seed=42)
    expected.advance(steps=500)
    assert window.ask(Run.digest) == expected.digest()


def test_an_agent_that_cannot_run_is_greyed_out_or_replaced(open_app):
    window = open_app("maze")
    window.choose("Agent", "symbol-transfer")
    assert window.moment.agent.name == "q-learning"
    window.press("escape")
    window.choose("Agent", "onps")
    window.choose("World", "Cliff walking")
    assert window.shows(f"{find_agent('onps').title} cannot run here")
    assert (window.moment.world.name, window.moment.agent.name) == ("Cliff walking", "q-learning")


def test_the_panel_in_use_stays_when_a_second_run_needs_the_room(open_app):
    window = open_app("maze", steps=5)
    window.click("Log")
    window.choose("Compare with…", "sarsa")
    assert "Second agent" in window.items and "Log" not in window.items
    window.press("f3")
    assert "Second agent" not in window.items and "Log" in window.items


def test_a_second_run_arrives_with_the_zoom_of_the_first(open_app):
    window = open_app("maze")
    window.click("Zoom in")
    zoomed = window.app.watch.viewport.scene.camera.state
    window.choose("Compare with…", "sarsa")
    states = [canvas.scene.camera.state for canvas in window.app.watch.viewport._canvases]
    assert states == [zoomed, zoomed]


def test_a_new_goal_keeps_the_tables_and_reset_does_not(open_app):
    window = open_app("store-a", steps=5000)
    learned = window.moment.tables["q"]
    window.choose("Goal", "fish")
    assert (window.moment.world.goal, window.moment.steps) == ("fish", 0)
    assert window.moment.tables["q"].min() == learned.min() < 1
    window.click("Reset")
    assert window.moment.tables["q"].min() == 1


def test_steering_replaces_the_future_and_undo_brings_it_back(open_app):
    window = open_app("maze", steps=100)
    before = window.ask(Run.digest)
    window.fill("Steps", "10")
    window.press("up")
    window.click("Steer left")
    assert [move.action for move in window.moment.recent[-2:]] == [0, 3]
    assert window.moment.furthest == 12
    window.press("ctrl+z")
    window.click("Undo")
    window.press("end")
    assert window.ask(Run.digest) == before


def test_a_parameter_changes_as_an_intervention_or_restarts(open_app):
    window = open_app("maze", steps=100)
    assert "epsilon" not in window.items
    window.click("Parameters")
    window.click("epsilon", across=0.99)
    assert (window.moment.params["epsilon"], window.moment.steps) == (1, 100)
    window.click("alpha", across=0.01)
    assert 0 < window.moment.params["alpha"] < 0.05  # 0 itself is not allowed
    assert len(window.session.view.interventions) == 2
    window.drag(window.point("initial", 0.2), window.point("initial", 0.9))
    assert window.moment.params["initial"] > 1
    assert window.moment.steps == 0


def test_compared_runs_keep_step_and_match_runs_made_alone(open_app):
    window = open_app("grid-4x3", "onps", steps=300)
    window.choose("Compare with…", "q-learning")
    window.press("page down")
    window.press("right")
    window.click("Focus 2")
    window.fill("Steps", "2000")
    steered_at = window.session.view.interventions[0].step
    for view in window.session.views:
        alone = Run("grid-4x3", view.moment.agent)
        alone.seek(steered_at)
        alone.steer("right")
        alone.seek(2000)
        np.testing.assert_array_equal(view.moment.visits, alone.moment().visits)
    window.press("ctrl+z")
    assert [view.interventions for view in window.session.views] == [(), ()]
    window.click("Close run 1")
    assert [view.moment.agent.name for view in window.session.views] == ["q-learning"]


def test_the_window_learns_a_source_run_as_experiments_do(open_app):
    window = open_app("store-a", "q-learning")
    window.fill("Seed", "7")
    window.choose("Transfer to…", "Store B, symbol-transfer")
    source = Run("store-a", "symbol-importance", seed=1_000_007)
    source.advance(episodes=2000)
    spec = window.session.view.spec
    assert (spec.seed, spec.handover) == (7, source.handover())


def test_transfer_takes_two_clicks_and_needs_a_source_that_reached_its_goal(open_app):
    window = open_app("store-a", "symbol-importance", steps=10)
    window.choose("Transfer to…", "Store B, symbol-transfer")
    assert window.shows("has not reached its goal")
    assert window.moment.world.name == "Store A"
    window.fill("Episodes", "500")
    handover = window.ask(Run.handover)
    window.choose("Transfer to…", "Store B, symbol-transfer")
    assert (window.moment.world.name, window.session.view.spec.handover) == ("Store B", handover)
    window.press("n")
    assert window.session.view.spec.handover == handover


def test_a_transfer_can_be_shown_beside_a_run_without_it(open_app):
    window = open_app("store-a", "symbol-importance")
    window.fill("Episodes", "500")
    handover = window.ask(Run.handover)
    window.choose("Transfer to…", "Also show a run without transfer")
    window.click("Store B, symbol-transfer")
    assert [view.spec.handover for view in window.session.views] == [handover, None]


def test_the_belief_follows_an_episode_longer_than_the_log(open_app, tmp_path):
    (path := tmp_path / "hall.toml").write_text(f"map = 'S{'.' * 200}G'\n[sensors]\nwalls = ['up']")
    window = open_app(path, "random", steps=600)
    window.choose("Colour", "Belief")
    for steps in (610, 620):
        window.session.seek(steps)
        window.settle()
        scene, moment = window.app.watch.viewport.scene, window.moment
        assert moment.episode_steps == steps
        believed = scene._subject.fills[0].values(np.array([moment.state]))
        assert believed == 1


def test_yardsticks_that_cannot_be_had_are_explained_in_their_tooltip(open_app, monkeypatch):
    def refuse(world, horizon):
        raise FogwalkError("Too vast to score.")

    monkeypatch.setattr("fogwalk.analysis.baselines.yardsticks", refuse)
    window = open_app("maze")
    window.move("yardsticks")
    window.wait_for(lambda: window.shows("Too vast to score."))
    assert not window.bench.messages.toasts


def test_yardsticks_arrive_and_the_map_zooms_pans_and_selects(open_app):
    window = open_app("maze")
    curve, camera = window.app.watch.curve, window.app.watch.viewport.scene.camera
    window.wait_for(lambda: curve.yardsticks)
    assert curve.yardsticks.shortest_path == window.moment.world.shortest_path
    fitted = camera.unit
    window.scroll("Scene 1", 3)
    centre = camera.state.centre
    window.drag(window.point("Scene 1"), window.point("Scene 1", 0.6))
    assert camera.unit > fitted and camera.state.centre[0] < centre[0]
    assert window.bench.selected is None  # a drag is not a click
    window.click("Scene 1")
    assert window.bench.selected is not None
    window.press("f")
    assert camera.state is None


def test_a_status_short_of_room_cuts_its_label_before_its_number(open_app, monkeypatch):
    def noted(line, width, shortened=widgets.shortened):
        drawn.add(shortened(line, width))
        return shortened(line, width)

    drawn, window = set(), open_app("maze")
    monkeypatch.setattr(Moment, "status", [("Its best plan earns", "at least 19.37")] * 4)
    monkeypatch.setattr(widgets, "shortened", noted)
    window.press(".")
    assert "at least 19.37" in drawn
