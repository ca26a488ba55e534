"""Budgets, stopping, notes, refusals, and what is kept."""

import gc
import pickle
import signal
import subprocess
import sys
import weakref
from dataclasses import replace

import numpy as np
import pytest

import fogwalk as fw
from fogwalk import paths
from fogwalk.analysis.solver import Solver, anytime, kept, kept_bounds
from tests.analysis.solver.oracles import random_model, worst_shortfall
from tests.runs import world_from

GUESSING = """
actions = ["left", "right"]
observations = ["dark"]
step_limit = 5000
[states.left]
seen_as = "dark"
on.left = { to = "left", reward = 1 }
on.right = { to = "left" }
[states.right]
seen_as = "dark"
on.left = { to = "right" }
on.right = { to = "right", reward = 1 }
"""
FOGGY = """
map = '''
S...M
.#.#.
....G
'''
[legend]
M = { symbol = "meat" }
[sensors]
walls = ["up"]
"""


@pytest.fixture
def nothing_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(kept, "solver_digest", lambda: str(tmp_path))


def ends(bounds):
    return bounds.lower, bounds.upper


def test_work_gives_the_same_result_however_it_is_divided():
    whole = fw.solve("office", seconds=0, work=30_000)
    solver = Solver("office")
    first = solver.advance(work=11_000)
    assert len(first.policy.actions)  # looking changes nothing
    parts = solver.advance(work=30_000 - first.work)
    assert ends(parts) == ends(whole) != ends(fw.solve("office", work=30_000, seed=1))
    assert np.array_equal(parts.policy.vectors, whole.policy.vectors)
    assert first.gap > whole.gap and whole.work >= 30_000


def test_it_stops_at_the_gap_or_when_told():
    assert 0.3 < fw.solve("office", gap=0.4, work=10**9).gap <= 0.4
    assert fw.solve("office", seconds=0).work == 0
    assert fw.solve("office", work=10**9, progress=lambda so_far: so_far.lower > 0.1).lower < 0.3


def test_it_can_be_resumed_after_ctrl_c(monkeypatch):
    kernel, calls = anytime._kernel(), []

    def interrupted(task, work):
        calls.append(task)
        if len(calls) == 60:
            signal.raise_signal(signal.SIGINT)
        return kernel(task, work)

    monkeypatch.setattr(anytime, "_kernel", lambda: interrupted)
    solver, before = Solver("office"), signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            solver.advance(work=10**9)
    finally:
        signal.signal(signal.SIGINT, before)
    resumed = solver.advance(work=60_000 - solver.advance(work=0).work)
    assert ends(resumed) == ends(fw.solve("office", work=60_000))


def test_a_full_memory_leaves_the_bounds_and_the_policy_sound():
    model = fw.load_world("office").model
    solver = Solver(model, megabytes=2.5)
    bounds, roomy = solver.advance(work=250_000), fw.solve(model, work=250_000)
    assert "filled its 2.5 MB" in bounds.notes[0] and not roomy.notes
    search = solver._searches[None]
    parts = search._tables, search._controller, search._envelope, search._points
    assert sum(part.size() for part in parts) < 2.5e6
    assert max(bounds.lower, roomy.lower) < min(bounds.upper, roomy.upper)
    assert worst_shortfall(model, bounds.policy) < 1e-9


def test_its_memory_is_freed_with_the_bounds():
    solver = Solver("office")
    bounds, search = solver.advance(work=20_000), weakref.ref(solver._searches[None])
    gc.disable()
    try:
        del solver, bounds
        assert search() is None
    finally:
        gc.enable()


def test_bounds_can_be_sent_to_another_process():
    bounds = fw.solve("tiger", work=10**5)
    assert pickle.loads(pickle.dumps(bounds)) == bounds


def test_the_first_observation_counts():
    told = GUESSING.replace('["dark"]', '["dark", "light"]').replace('= "dark"', '= "light"', 1)
    assert ends(fw.solve(world_from(GUESSING), work=10**5)) == pytest.approx((10, 10), abs=1e-3)
    assert ends(fw.solve(world_from(told), horizon=1)) == (1, 1)


def test_it_says_when_an_agent_senses_more_than_its_observations():
    [note] = fw.solve(world_from(GUESSING), work=0).notes
    assert "the rewards can tell more" in note
    assert not fw.solve("tiger", horizon=100, work=0).notes  # the tiger moves after a reward
    [note] = fw.solve(world_from(FOGGY + "[sight]\nradius = 2"), work=0).notes
    assert "field of view" in note
    assert not fw.solve("store-a").notes  # the observation already tells the cell


def test_it_says_when_the_step_limit_matters():
    [note] = fw.solve("tiger", work=10**5).notes
    assert "cuts them after 100 steps" in note and "from 19.2 to 19.49" in note
    cut = fw.solve("tiger", horizon=100, work=10**6)
    assert 19.2 < cut.lower <= cut.upper < 19.25 and cut.gap <= 1e-3
    assert not fw.solve(fw.load_world("tiger", step_limit=1000), work=10**5).notes


def test_a_horizon_that_is_too_far_to_count_still_gets_bounds():
    rough = fw.solve("tiger", discount=0.999, horizon=2000, megabytes=2, work=10_000)
    fine = fw.solve("tiger", discount=0.999, horizon=2000, work=10_000)
    assert "cannot meet" in rough.notes[0]
    assert rough.lower <= fine.upper and fine.lower <= rough.upper


@pytest.mark.parametrize(
    ("world", "options", "message"),
    [
        ("tiger", {"discount": 1}, "Give a horizon, such as the step limit of 100"),
        ("tiger", {"discount": 1, "horizon": 10**9}, "needs at least"),
        ("office", {"megabytes": 1}, "more megabytes"),
        (random_model(0, 1, observed=True), {}, "do not settle"),
        ("tiger", {"discount": 1.5}, "`discount` must be a number from 0 to 1"),
        ("tiger", {"seconds": float("nan")}, "`seconds` must be"),
        ("tiger", {"gap": "small"}, "`gap` must be"),
        ("tiger", {"work": -1}, "`work` must be"),
        ("tiger", {"horizon": 0}, "horizon must be a whole number"),
    ],
)
def test_refusals(world, options, message):
    with pytest.raises(fw.FogwalkError, match=message):
        fw.solve(world, **options)


@pytest.mark.usefixtures("nothing_kept")
def test_the_tightest_bounds_are_kept_by_the_models_content():
    world = fw.load_world("office")
    assert kept_bounds(world) is None
    long = fw.solve(world, work=40_000)
    assert ends(fw.solve(world, work=0)) != ends(long)
    fw.solve(world, work=0, discount=0.5)
    again = kept_bounds(replace(fw.load_world("office"), name="Another name"))
    assert (*ends(again), again.work) == (*ends(long), long.work)
    each = world.model.outcomes
    dearer = replace(world.model, outcomes=replace(each, reward=2 * each.reward))
    assert kept_bounds(replace(world, model=dearer)) is None


@pytest.mark.usefixtures("nothing_kept")
def test_kept_bounds_serve_any_horizon():
    world = fw.load_world("tiger")
    fw.solve(world, work=10**5)
    rough, exact = kept_bounds(world, 3), fw.solve(world, horizon=3, work=10**5)
    assert rough.lower < exact.lower <= exact.upper < rough.upper
    assert ends(kept_bounds(world, 3)) == ends(exact)
    assert kept_bounds(world).lower > 19


@pytest.mark.usefixtures("nothing_kept")
def test_a_damaged_record_or_an_unwritable_cache_does_no_harm(tmp_path, monkeypatch):
    monkeypatch.setenv("FOGWALK_CACHE", str(tmp_path))
    world = fw.load_world("maze")
    fw.solve(world)
    [record] = (paths.cache() / "bounds").iterdir()
    record.write_text(record.read_text().replace("0.51", "0.91"))
    assert kept_bounds(world) is None
    monkeypatch.setenv("FOGWALK_CACHE", str(record))
    assert fw.solve(world).lower == pytest.approx(0.95**13, abs=1e-3)


def test_kept_bounds_and_observed_worlds_do_not_wait_for_numba():
    code = """
import sys, fogwalk as fw
from fogwalk.analysis.solver import kept_bounds
fw.solve("maze"), kept_bounds(fw.load_world("tiger"))
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
