import pytest
from pytest import approx

from fogwalk import load_world, solve
from fogwalk.analysis.baselines import Band, yardsticks
from fogwalk.analysis.best_possible import BestPossible
from fogwalk.analysis.solver import Solver


@pytest.fixture(autouse=True)
def nothing_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "fogwalk.analysis.solver.kept._path",
        lambda model, discount, horizon: tmp_path / f"{model.states}-{horizon}.bounds",
    )


def best_possible(world, horizon=None):
    return BestPossible(world, horizon, yardsticks(world, horizon))


def test_it_counts_the_first_observation():
    # The sign is seen only at the start. Six moves and the turn earn 4.
    band = best_possible(load_world("t-maze")).search().best_possible
    assert band == approx((4 * 0.9**6, 4 * 0.9**6), rel=2e-4)


def test_it_is_for_the_same_horizon_as_the_scores():
    # With two steps, one sound is too little to open a door on: 0.85 × 10 − 0.15 × 100 < −1.
    assert best_possible(load_world("tiger"), 2).search().best_possible == approx((-1.95, -1.95))


def test_with_nothing_hidden_it_needs_no_search_and_no_band(monkeypatch):
    monkeypatch.delattr(Solver, "advance")
    found = best_possible(load_world("cliff")).search()
    assert found.best_possible == approx((-13, -13))
    assert found.band_to_draw("value") is None


def test_what_was_solved_before_is_there_without_a_search(monkeypatch):
    world = load_world("office")
    assert best_possible(world).yardsticks.best_possible is None
    bounds = solve(world, work=60_000)
    monkeypatch.delattr(Solver, "advance")
    assert best_possible(world).search(50_000).best_possible.upper == bounds.upper


def test_more_work_narrows_it_between_the_other_yardsticks():
    best = best_possible(load_world("office"))
    first, found = best.search(1000).best_possible, best.search(100_000)
    assert found.best_memoryless.value <= first.lower < found.best_possible.lower
    assert found.best_possible.upper < first.upper < found.state_visible.value
    assert found.band_to_draw("value") and not found.band_to_draw("mean_steps")


def test_out_of_reach_it_says_why(world_from):
    world = world_from('discount = 1\nmap = "G.S.."\n[sensors]\nwalls = ["up"]')
    found = best_possible(world).search()
    assert found.best_possible is None
    assert "With discount 1" in found.notes[-1]


def test_bounds_that_read_the_same_are_written_once():
    assert (str(Band(19.3712, 19.3718)), str(Band(-1, 0.25))) == ("19.37", "−1 to 0.25")


def test_solving_uncut_episodes_does_not_stand_in_for_a_near_horizon():
    world = load_world("tiger")
    solve(world, gap=0, work=30_000)
    band = best_possible(world, 20).search(30_000).best_possible
    assert band.upper - band.lower < 1  # from the uncut bounds alone, it is 17 wide
