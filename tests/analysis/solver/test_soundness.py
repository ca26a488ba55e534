"""The bounds, against values that are known some other way."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.analysis.baselines import yardsticks
from fogwalk.analysis.solver import Policy, Solver, anytime, search, sweeps, tasks
from fogwalk.world import World, WorldSource, world_from_source
from tests.analysis.solver.oracles import (
    brute_force,
    greedy_return,
    promised,
    random_model,
    tail,
    worst_shortfall,
)
from tests.bench.solver_models import machines

ROUNDING = 1e-9


def every_report(model, work, **options):
    reports = []
    Solver(model, **options).advance(gap=1e-8, work=work, progress=reports.append)
    return reports


def read_alpha(path):
    entries = [entry.split("\n") for entry in path.read_text().removesuffix("\n\n").split("\n\n")]
    vectors = np.array([values.split() for _, values in entries], float)
    return Policy(vectors, np.array([action for action, _ in entries], int))


@pytest.mark.parametrize("seed", range(60))
def test_the_bounds_close_in_on_the_brute_force_optimum(seed):
    model = random_model(seed, discount=0.2, observed=seed % 6 == 0)
    steps = 4 if seed % 6 == 0 else 6
    best, doubt = brute_force(model, steps), tail(model, steps)
    reports = every_report(model, 20_000)
    for report in reports:
        assert report.lower - doubt <= best <= report.upper + doubt
    for before, after in pairwise(reports):
        assert before.lower - ROUNDING <= after.lower <= after.upper <= before.upper + ROUNDING
    assert reports[-1].gap < 1e-5


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("discount", [0.5, 0.95, 1])
def test_with_a_horizon_they_meet_at_it_exactly(seed, discount):
    model, horizon = random_model(seed, discount, observed=seed % 6 == 0), 1 + seed % 5
    best, reports = brute_force(model, horizon), every_report(model, 50_000, horizon=horizon)
    for report in reports:
        assert report.lower - ROUNDING <= best <= report.upper + ROUNDING
    assert reports[-1].gap < 1e-6


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("discount", [0.95, 0.999])
def test_far_sighted_bounds_never_cross(seed, discount, monkeypatch):
    """A policy that is shown to earn its promise keeps the upper bound honest."""
    monkeypatch.setattr(search, "_FIRST_LOOPS", 10**6)
    model = random_model(seed, discount)
    solver = Solver(model)
    bounds = solver.advance(gap=0, work=15_000)
    found = solver._searches[None].interval  # before crossed bounds are put in order
    assert found.lower <= found.upper + 1e-7
    assert found.upper >= fw.evaluate(World("", "", None, model, 1)).value - 1e-7
    assert worst_shortfall(model, bounds.policy, steps=100) < ROUNDING
    assert promised(model, bounds.policy) >= bounds.lower - ROUNDING


@pytest.mark.parametrize("seed", range(30))
def test_the_exported_policy_earns_the_lower_bound(seed, tmp_path):
    model = random_model(seed, discount=0.3, observed=seed % 6 == 0)
    bounds = fw.solve(model, gap=1e-9, work=50_000)
    bounds.policy.save(tmp_path / "policy.alpha")
    policy = read_alpha(tmp_path / "policy.alpha")
    assert promised(model, policy) == pytest.approx(bounds.lower, abs=1e-7)
    assert greedy_return(model, policy, 8) == pytest.approx(bounds.lower, abs=tail(model, 8) + 1e-7)


@pytest.mark.parametrize("work", [0, 3000, 60_000])
@pytest.mark.parametrize("name", ["office", "tiger", "parr-russell", "frozen-lake"])
def test_the_policy_keeps_its_promise_whenever_the_search_stops(name, work):
    model = fw.load_world(name).model
    bounds = fw.solve(model, work=work)
    assert promised(model, bounds.policy) >= bounds.lower - ROUNDING
    assert worst_shortfall(model, bounds.policy) < ROUNDING


def test_a_leap_that_passes_the_limit_is_taken_back(monkeypatch):
    model = random_model(4, 0.999)
    careful = fw.solve(model, work=100_000)
    monkeypatch.setattr(sweeps, "_SHORT_OF_LIMIT", 5)
    for report in every_report(model, 30_000):
        assert report.lower <= careful.upper and careful.lower <= report.upper


def test_closing_loops_raises_a_far_sighted_lower_bound(monkeypatch):
    model = world_from_source(
        WorldSource(text=machines(np.random.default_rng(1)), format="pomdp")
    ).model
    model = replace(model, discount=0.999)
    closed = fw.solve(model, work=250_000)
    monkeypatch.setattr(search, "_FAR_SIGHTED", 1)
    assert closed.gap < 0.75 * fw.solve(model, work=250_000).gap
    assert worst_shortfall(model, closed.policy) < ROUNDING


def test_the_tiger_is_worth_what_listening_until_two_ahead_earns():
    # By how many more times it was heard on its true side than on the other: 0, 1 and −1.
    right, wrong, g = 0.85, 0.15, 0.95
    system = [[1, -g * right, -g * wrong], [-g * wrong - g * g * right, 1, 0]]
    system += [[-g * right - g * g * wrong, 0, 1]]
    value = np.linalg.solve(system, [-1, -1 + g * right * 10, -1 - g * wrong * 100])[0]
    bounds = fw.solve("tiger", gap=1e-9, work=100_000)
    assert (bounds.lower, bounds.upper) == pytest.approx((value, value), abs=1e-8)
    assert sorted(bounds.policy.actions) == [0, 0, 0, 1, 2]


@pytest.mark.parametrize(
    ("name", "horizon"), [("maze", None), ("cliff", None), ("cliff", 5), ("frozen-lake", 100)]
)
def test_a_fully_observed_world_gets_its_optimum(name, horizon):
    world = fw.load_world(name)
    best = yardsticks(world, horizon).state_visible.value
    bounds = fw.solve(world, gap=1e-9, horizon=horizon, work=10**6)
    assert (bounds.lower, bounds.upper) == pytest.approx((best, best), abs=1e-8)


@pytest.mark.parametrize("scale", [2.0**-160, 2.0**45])
def test_the_size_of_the_rewards_does_not_matter(scale):
    plain = fw.solve(random_model(4, 0.9), gap=0, work=20_000)
    scaled = fw.solve(random_model(4, 0.9, scale=scale), gap=0, work=20_000)
    assert (scaled.lower / scale, scaled.upper / scale) == (plain.lower, plain.upper)


def test_worlds_with_no_future_or_no_rewards():
    for model in (random_model(4, discount=0), random_model(4, discount=0.9, scale=0)):
        bounds = fw.solve(model, gap=0, work=10**9)
        assert (bounds.lower, bounds.upper) == pytest.approx([brute_force(model, 1)] * 2)


def test_discount_one_is_in_reach_if_every_step_may_end():
    model = fw.load_world("tiger").model
    each = model.outcomes
    halves = {
        name: np.repeat(getattr(each, name), 2)
        for name in vars(each).keys() - {"first", "kind_names", "reward_sd"}
    }
    halves["probability"] *= np.tile([0.95, 0.05], len(each.ends))
    halves["ends"] = np.tile([False, True], len(each.ends))
    mortal = replace(model, discount=1, outcomes=replace(each, first=2 * each.first, **halves))
    assert fw.solve(mortal, work=10**5).lower == pytest.approx(19.371, abs=2e-3)


@pytest.mark.parametrize("seed", [4, 8, 13, "office"])
def test_as_plain_python_it_stays_inside_its_arrays(seed, monkeypatch):
    monkeypatch.setattr(search, "_SHORTEST_SLICE", 30_000)
    monkeypatch.setattr("fogwalk.analysis.solver.memory._FIRST_BYTES", 0)  # so that pools run out
    monkeypatch.setattr(search, "_SETTLED", 10)
    monkeypatch.setattr(search, "_FAR_SIGHTED", 0)
    monkeypatch.setattr(search, "_FIRST_LOOPS", 50_000)
    model = fw.load_world(seed).model if seed == "office" else random_model(seed, 0.8)
    tight = Solver(model).advance(work=20_000)
    monkeypatch.setattr(anytime, "_kernel", lambda: tasks.carry_on)
    loose = Solver(model).advance(gap=0, work=700)
    assert max(loose.lower, tight.lower) <= min(loose.upper, tight.upper) + ROUNDING


@pytest.mark.parametrize(
    ("name", "value"),
    {
        "4x3.95.POMDP": 1.890,
        "cheese.95.POMDP": 3.486,
        "shuttle.95.POMDP": 32.889,
        "paint.95.POMDP": 3.294,
        "tmaze5.POMDP": 1.913,
        "loadunload.pomdp": 4.563,
        "heavenhell_3.pomdp": 6.208,
        "mini-hall2.POMDP": 2.715,
    }.items(),
)
def test_public_models_have_the_values_that_sarsop_finds(name, value, public_data):
    bounds = fw.solve(public_data / "pomdp" / name, work=2 * 10**6)
    assert (bounds.lower, bounds.upper) == pytest.approx((value, value), abs=2e-3)
