"""What "final" means while learning, and what it may not depend on."""

import sqlite3
from contextlib import closing
from hashlib import sha256
from importlib.metadata import version

import numpy as np
import pytest
from pytest import approx

from fogwalk import Run, evaluate, load_world
from fogwalk.analysis.metrics import COLUMNS, CURVE_MEASURES
from fogwalk.engine import Curve
from fogwalk.experiment.execute.job import Finished
from fogwalk.experiment.execute.training_means import stretch_results
from fogwalk.experiment.stats.results import Results

TABLE = 'figures = [{ name = "table", kind = "table", measures = MEASURES }]\n'.replace(
    "MEASURES", str([*CURVE_MEASURES, "first_goal_steps", "goals"])
)


def curve_of(lengths, goals):
    lengths, goals = np.array(lengths), np.array(goals, float)
    return Curve(np.arange(len(lengths)) + 1, lengths.cumsum(), lengths, goals, goals, goals)


@pytest.mark.parametrize(
    ("edges", "episodes", "mean_steps", "reward_per_step"),
    [
        ((2, 14), 2, 3, 2 / 16),  # the first began too early; the fourth counts only in the sums
        ((4, 10), 2, 3, 2 / 6),  # the edges fall between episodes
        ((7, 12), 1, 10, 0),  # one begins, and is finished
        ((12, 15), 1, 5, 1 / 5),  # none begins, so the next is taken
        ((21, 24), np.nan, np.nan, np.nan),
    ],
)
def test_a_stretch_by_hand(edges, episodes, mean_steps, reward_per_step):
    curve = curve_of([4, 2, 4, 10, 5], [0, 1, 1, 0, 1])  # they end at 4, 6, 10, 20 and 25
    found = dict(
        zip(COLUMNS, stretch_results(curve, "steps", edges[:1], edges[1:])[0], strict=True)
    )
    assert [found["sampled"], found["mean_steps"], found["reward_per_step"]] == approx(
        [episodes, mean_steps, reward_per_step], nan_ok=True
    )


@pytest.mark.parametrize("edges", [(0, 3), (3, 4), (2, 9), (5, 9)])
def test_over_every_possible_run_a_stretch_has_no_bias(edges):
    # Each episode is a win in 1 step or a loss in 5, on the toss of a coin.
    wins = np.unpackbits(np.arange(2**10, dtype=">u2").view("u1")).reshape(-1, 16)[:, 6:]
    rows = [
        stretch_results(curve_of(5 - 4 * w.astype(int), w), "steps", edges[:1], edges[1:])[0]
        for w in wins
    ]
    found = dict(zip(COLUMNS, np.transpose(rows), strict=True))
    assert (found["goal_rate"].mean(), found["mean_steps"].mean()) == approx((0.5, 3))
    assert np.average(found["reward_per_step"], weights=found["weight"]) == approx(0.5 / 3)


@pytest.mark.parametrize(
    "length",
    ["steps = 900", "episodes = 30", "steps = 900\nscore = { method = 'trials', trials = 6 }"],
)
def test_no_verdict_or_table_depends_on_the_points(run, length):
    text = f"""runs = 3
    {length}
    {TABLE}
    tasks = [{{ world = "maze", step_limit = 200 }}]
    agents = [{{ name = "Q", agent = "q-learning" }}]
    claims = [{{ text = "t", measure = "mean_steps", expect = ["training Q < uniform policy"] }}]
    """
    seen = set()
    for number, points in enumerate(["points = 1", "points = 300", "points = 5\nspacing = 'log'"]):
        report = run(
            f"{points.replace('300', '12') if 'score' in text else points}\n{text}", f"{number}"
        )
        files = [(report.folder / name).read_bytes() for name in ("table.csv", "runs.csv")]
        seen.add((repr(report.claims), *files))
    assert len(seen) == 1


@pytest.mark.parametrize(("share", "last"), [("", 10), ("final_share = 1", 40)])
def test_the_final_stretch_is_a_share_of_the_run(run, share, last):
    text = (
        'runs = 1\nepisodes = 40\ntasks = [{ world = "maze" }]\nagents = [{ agent = "q-learning" }]'
    )
    results = run(f"{share}\n{TABLE}{text}").results
    by_hand = Run("maze", "q-learning", seed=0)
    by_hand.advance(episodes=40)
    (arm,) = results.plan.arms.values()
    assert results.final(arm, "mean_steps") == approx([by_hand.curve.steps[-last:].mean()])


def test_playing_on_adds_nothing_to_the_totals_and_has_an_end(run):
    report = run(f"""runs = 2
    steps = 50
    {TABLE}
    tasks = [{{ world = "store-a", step_limit = 2_000_000_000 }}]
    agents = [{{ agent = "random" }}]
    """)
    (arm,) = report.results.plan.arms.values()
    assert report.results.final(arm, "total_steps").tolist() == [50, 50]
    assert "2 runs did not finish" in report.page.read_text(encoding="utf-8")


def test_the_lucky_runs_do_not_stand_for_the_rest(plan, small):
    results = Results(plan(small))
    arm = next(iter(results.plan.arms.values()))
    for seed, level in enumerate([1, 1, np.nan]):
        results.add(Finished(arm.index, seed, np.full(arm.width, level)))
        mean = results.samples(arm, "goal_rate", "training")[0, -1]
        assert mean == approx(level, nan_ok=True)


def test_dying_early_is_not_a_quick_first_goal(run):
    results = run(f"""runs = 3
    episodes = 4
    {TABLE}
    tasks = [{{ map = "S..........G\\n............", ends = ["0,1", "1,1"], step_limit = 30 }}]
    agents = [{{ agent = "random" }}]
    """).results
    (arm,) = results.plan.arms.values()
    assert (results.final(arm, "total_steps") < 120).all()
    assert results.final(arm, "first_goal_steps").tolist() == [120] * 3


def test_a_yardstick_is_cut_at_the_same_step_as_the_agent(run):
    report = run(f"""runs = 2
    episodes = 4
    measure = "mean_steps"
    {TABLE}
    score = {{ horizon = 5 }}
    tasks = [{{ world = "maze", step_limit = 60 }}]
    agents = [{{ agent = "random" }}]
    claims = [
        {{ text = "t", expect = ["training random < uniform policy", "random < shortest path"] }},
    ]
    """)
    learning, frozen = (finding.seen for finding in report.claims[0].findings)
    assert f"against {evaluate(load_world('maze'), None, 60).mean_steps:.1f}" in learning
    assert frozen.startswith("5 against 5 ")


def test_rows_that_the_first_release_stored_are_not_reused(run, small):
    report = run(small)
    schedule = (
        "Schedule(unit='steps', marks=(0, 1000, 2000), "
        "policies=('training', 'stochastic', 'greedy'), horizon=50, trials=None)"
    )
    with closing(sqlite3.connect(report.folder / "finished-runs.sqlite")) as database, database:
        for arm in report.results.plan.arms.values():
            old = f"({version('fogwalk')!r}, {arm.digest!r}, {schedule}, ())"
            keys = (sha256(old.encode()).hexdigest()[:32], arm.key)
            assert database.execute("UPDATE results SET key = ? WHERE key = ?", keys).rowcount == 4
    assert run(small).resumed == 0
