"""The overlays of true values, on a corridor in which every value is a power of a half."""

import numpy as np
import pytest

from fogwalk import FogwalkError, Run
from fogwalk.scene.export import export_present
from fogwalk.scene.overlay.registry import check_overlays, list_overlays
from fogwalk.scene.overlay.truth import truth_for
from fogwalk.scene.overlay.values import resolve
from fogwalk.scene.scene import DrawOptions
from tests.scene.test_scene import written

RIGHT, DOWN = 1, 2


@pytest.fixture
def corridor(tmp_path):
    return written(tmp_path, 'map = "S..G"\ndiscount = 0.5')


def shown(moment, key, truth=None):
    options = DrawOptions((key,), truth=truth or truth_for([key], moment))
    fill, arrows = resolve(moment.world, moment, options)
    return (fill.values if fill else arrows.chances)(np.arange(3))


def holding(world, q):
    moment = Run(world, "q-learning").moment()
    moment.learner.q[: len(q)] = q
    return moment


def test_optimal_values_and_the_error_of_a_learner(corridor):
    moment = holding(corridor, [[0, 0.25, 0, 0], [0, 0, 0.75, 0], [0, 0, 0, 0]])
    assert shown(moment, "optimal").ravel().tolist() == [0.25, 0.5, 1]
    assert shown(moment, "optimal-wedges")[1].tolist() == [0.25, 0.5, 0.25, 0.125]
    assert shown(moment, "optimal-policy").tolist() == [[0, 1, 0, 0]] * 3
    assert shown(moment, "error").ravel().tolist() == [0, 0.25, -1]


def test_a_wrong_action_shows_its_loss_and_a_tie_with_the_right_one_is_undecided(corridor):
    moment = holding(corridor, [[0, 1, 0, 0], [0, 0, 0, 1], [1, 1, 0, 0]])
    assert shown(moment, "wrong").ravel() == pytest.approx([np.nan, 0.375, 0], nan_ok=True)


def test_either_of_two_equally_good_actions_is_right_despite_rounding(tmp_path):
    # Right and down pay the same three rewards, in orders whose sums differ in the last digit.
    rewards = "a = {reward = -0.1}\nb = {reward = -0.2}\nc = {reward = -0.3}"
    text = 'discount = 1\ngoal_reward = 0\nstep_reward = -9\nmap = "Sabc\\nc##G\\nbaG#"'
    world = written(tmp_path, f"{text}\n[legend]\n{rewards}")
    for row in [0, 1, 0, 0], [0, 0, 1, 0], [0, 1, 1, 0]:
        moment = holding(world, [row])
        optimum = truth_for(["wrong"], moment).optimum[0]
        assert optimum[RIGHT] != optimum[DOWN] == pytest.approx(-0.6)
        assert np.isnan(shown(moment, "wrong")[0, 0])


def test_a_predictor_is_compared_with_its_own_policy():
    moment = Run("random-walk", "td-prediction", params={"initial": 0.5}).moment()
    assert shown(moment, "policy-values")[1:, 0] == pytest.approx([1 / 6, 2 / 6])
    assert shown(moment, "error")[1:, 0] == pytest.approx([2 / 6, 1 / 6])
    assert "wrong" not in [overlay.key for overlay in list_overlays(moment)]


def test_the_truth_follows_a_change_of_world_and_the_old_one_is_never_shown(corridor, tmp_path):
    run = Run(corridor, "q-learning")
    old = truth_for(["optimal"], run.moment())
    run.change_world(written(tmp_path, 'map = "S..G"\ndiscount = 0.5\ngoal_reward = 4'))
    assert np.isnan(shown(run.moment(), "optimal", old)).all()
    assert shown(run.moment(), "optimal", truth_for(["optimal"], run.moment(), old))[0] == 1


def test_the_value_of_a_policy_is_found_again_when_it_changes(corridor):
    uniform = truth_for(["policy-values"], holding(corridor, [[1] * 4] * 3))
    eager = holding(corridor, [[0, 1, 0, 0]] * 3)
    assert truth_for(["policy-values"], eager, uniform).policy_values[2] > 0.9
    assert uniform.policy_values[2] < 0.5


@pytest.mark.parametrize(
    ("world", "agent", "key", "reason"),
    [
        ("grid-4x3", "q-learning", "error", "does not see the state"),
        ("grid-4x3", "q-learning", "wrong", "does not see the state"),
        ("frozen-lake", "onps", "error", "no table of values"),
    ],
)
def test_a_comparison_that_would_mean_nothing_is_refused(world, agent, key, reason):
    moment = Run(world, agent).moment()
    with pytest.raises(FogwalkError, match=reason):
        check_overlays([key], moment)
    assert key not in [overlay.key for overlay in list_overlays(moment)]


def test_under_hidden_state_the_optimum_says_whose_it_is():
    moment = Run("grid-4x3", "q-learning").moment()
    options = DrawOptions(("optimal",), truth=truth_for(["optimal"], moment))
    assert "could see the state" in resolve(moment.world, moment, options)[0].note


def test_an_export_waits_for_the_truth(corridor, tmp_path, monkeypatch):
    printed = []
    monkeypatch.setattr("fogwalk.scene.numerals.Numerals.paint", _noting(printed))
    export_present(tmp_path / "a.png", Run(corridor, "q-learning"), overlays=["optimal"], width=600)
    assert printed == [0.25, 0.5, 1]


def _noting(printed):
    def paint(self, surface, fill, values, *rest):
        printed.extend(values.tolist())
        return np.zeros((0, 4), int)

    return paint
