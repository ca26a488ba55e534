"""Cumulative reward, regret, the share of an action and the agent's own numbers."""

import numpy as np
import pytest
from pytest import approx

import fogwalk as fw
from fogwalk.analysis.baselines import Band, yardsticks
from fogwalk.analysis.metrics import measure_text, title_of
from fogwalk.errors import FogwalkError
from fogwalk.experiment.execute.job import Finished, Job
from fogwalk.experiment.stats.results import Results
from fogwalk.experiment.stats.verdicts import judge_claims

# Every episode is two steps long, and only the first action matters.
FORK = """
discount = 0.5
actions = ["low", "high"]
start = "A"
states.A.on = { low = "L", high = "H" }
states.L.on."*" = "little"
states.H.on."*" = "much"
states.little = { reward = 2, ends = true }
states.much = { reward = 10, ends = true }
"""
CORRIDOR = "discount = 0.5\nstep_limit = 6\nmap = 'S.G'\n"
FILE = """
runs = 3
points = 4
{}
tasks = [{{ world = "world.toml" }}]
agents = [{{ name = "Q", agent = "q-learning", params = {{ epsilon = 0.5 }} }}]
figures = [{{ name = "table", kind = "table" }}]
"""


@pytest.fixture(autouse=True)
def world(write):
    return write(FORK, "world.toml")


def steps_of(arm, seed, count, after=0):
    """Read from a run of its own, one step at a time."""
    run, steps = arm.start(seed), []
    run.advance(steps=after)
    for _ in range(count - after):
        run.advance(steps=1)
        steps.append(run.moment().recent[-1])
    return steps


def test_rewards_and_shares_are_those_of_the_steps_taken(run):
    record = '["cumulative_reward", "action_share[low]", "action_share[A, high]"]'
    results = run(FILE.format(f"steps = 44\nfinal_share = 0.5\nrecord = {record}")).results
    (arm,) = results.plan.arms.values()
    assert arm.task.schedule.marks == (11, 22, 33, 44)
    for seed in range(3):
        steps = steps_of(arm, seed, 44)
        rewards = np.cumsum([step.reward for step in steps])
        low = np.array([step.action == 0 for step in steps])
        assert results.curves(arm, "cumulative_reward", "training")[seed] == approx(rewards[10::11])
        shares = results.curves(arm, "action_share[low]", "training")[seed]
        assert shares == approx(low.reshape(4, 11).mean(axis=1))
        assert results.final(arm, "action_share[A, high]")[seed] == approx(1 - low[22::2].mean())


def test_the_episode_under_way_counts_in_the_cumulative_reward(run, write):
    write(FORK.replace("states.L.on", "states.L.reward = 100\nstates.L.on"), "world.toml")
    results = run(FILE.format('steps = 1\nrecord = ["cumulative_reward"]'), runs=8).results
    assert set(results.final(*results.plan.arms.values(), "cumulative_reward")) == {0, 100}


def test_regret_is_what_each_wrong_turn_lost(run):
    keys = 'episodes = 40\nrecord = ["regret", "action_share[A, low]"]'
    report = run(FILE.format(keys))
    (arm,) = report.results.plan.arms.values()
    wrong_turns = (10 * report.results.curves(arm, "action_share[A, low]", "training")).cumsum(1)
    assert wrong_turns[:, -1].all()
    assert report.results.curves(arm, "regret", "training") == approx(0.5 * (10 - 2) * wrong_turns)
    assert not report.notices


@pytest.mark.parametrize("at_step", [1, 20, 21, 10_000])
def test_regret_is_against_the_best_of_each_episodes_own_world(run, write, at_step):
    write(f"{CORRIDOR}[[changes]]\nat_step = {at_step}\nmap = 'S..G'", "world.toml")
    keys = 'episodes = 16\nfinal_share = 1\nrecord = ["regret", "action_share[2,0, right]"]'
    results = run(FILE.format(keys)).results
    (arm,) = results.plan.arms.values()
    for seed in range(3):
        (replay := arm.start(seed)).advance(episodes=16)
        curve = replay.curve
        first, last = curve.step - curve.steps + 1, curve.step
        lost = np.select([last < at_step, first > at_step], [0.5, 0.25], np.nan) - curve.discounted
        assert results.curves(arm, "regret", "training")[seed] == approx(np.nancumsum(lost)[3::4])
        # That cell can be acted in only after the change.
        later = steps_of(arm, seed, replay.steps, after=at_step)
        names = replay.world.model.action_names, replay.world.model.state_names
        there = [
            names[0][each.action] == "right" for each in later if names[1][each.state] == "2,0"
        ]
        share = results.final(arm, "action_share[2,0, right]")[seed]
        assert share == approx(np.mean(there) if there else np.nan, nan_ok=True)


def test_a_verdict_on_regret_must_hold_at_both_bounds_of_the_best_return(run):
    text = FILE.format('episodes = 40\nmeasure = "regret"').replace(
        "agents = [", 'agents = [{ name = "Wild", agent = "q-learning", params = { epsilon = 1 } },'
    )
    claims = 'claims = [{ text = "", expect = ["Q < 100"] }, { text = "", expect = ["Q < Wild"] }]'
    results = run(text + claims, runs=12).results
    tasks, key = results.plan.tasks, (0, False, 0)
    sure = results.estimate(tasks, "Q", "regret", "training")
    assert [each.verdict for each in judge_claims(results)] == ["holds", "holds"]

    object.__setattr__(results.yardsticks[key], "best_possible", Band(3, 7))
    unsure = results.estimate(tasks, "Q", "regret", "training")
    assert (unsure.low, unsure.mean, unsure.high) == approx(
        (sure.low - 80, sure.mean, sure.high + 80)
    )
    assert [each.verdict for each in judge_claims(results)] == ["undecided", "holds"]
    assert "is uncertain" in results.doubts_about_regret()[0]

    del results.yardsticks[key]
    assert [each.verdict for each in judge_claims(results)] == ["undecided", "undecided"]
    assert "is missing" in results.doubts_about_regret()[0]


def test_the_agents_numbers_are_read_at_each_point_and_change_no_other_result(run, world):
    plain = run(FILE.format("episodes = 20"), "plain").results
    record = '["agent.q[A, high]", "agent.td_error", "agent.epsilon", "action_share[low]"]'
    results = run(FILE.format(f"episodes = 20\nrecord = {record}")).results
    (arm,), (plain_arm,) = results.plan.arms.values(), plain.plan.arms.values()
    np.testing.assert_array_equal(results.rows(arm)[:, : plain_arm.width], plain.rows(plain_arm))
    replay = fw.Run(world, "q-learning", 2, {"epsilon": 0.5})
    replay.advance(episodes=10)
    read = {name: results.curves(arm, name, "training")[2, 1] for name in arm.tracked}
    assert read["agent.q[A, high]"] == replay.tables["q"][0, 1] > 0
    assert read["agent.td_error"] == replay.moment().numbers["td_error"]
    assert read["agent.epsilon"] == 0.5
    with pytest.raises(FogwalkError, match="epsilon' was not recorded"):
        plain.final(plain_arm, "agent.epsilon")


def test_a_mean_share_is_over_all_the_runs_steps_in_that_place(run):
    keys = 'episodes = 2\nfinal_share = 1\nrecord = ["action_share[L, low]"]'
    results = run(FILE.format(keys), runs=12).results
    (arm,) = results.plan.arms.values()
    state = arm.task.world_after(0).model.state_names.index("L")
    steps = [step for seed in range(12) for step in steps_of(arm, seed, 4) if step.state == state]
    assert np.isnan(results.final(arm, "action_share[L, low]")).any()  # some never went there
    share = results.estimate([arm.task], "Q", "action_share[L, low]", "training")
    assert share.mean == approx(np.mean([step.action == 0 for step in steps]))


@pytest.mark.parametrize(
    ("measure", "doubtful", "sure"),
    [
        ("action_share[A, high]", "Q > 0.99", "Q > 0.5"),
        ("cumulative_reward", "Q > 79.9", "Q > 60"),
        ("regret", "Q < 0.1", "Q < 10"),
    ],
)
def test_runs_that_all_agree_do_not_rule_out_a_rare_episode(plan, measure, doubtful, sure):
    claims = "".join(f'[[claims]]\ntext = ""\nexpect = ["{each}"]\n' for each in (doubtful, sure))
    text = FILE.format(f'episodes = 8\nmeasure = "{measure}"').replace("0.5", "0, initial = 0")
    results = Results(plan(text + claims))
    (arm,) = results.plan.arms.values()
    results.yardsticks[0, False, 0] = yardsticks(arm.task.world_after(0), 100)
    for tried in range(50):  # find a run that always went the right way, and let all be like it
        row = Job([arm], tried)()[0].outcome
        for seed in results.plan.seeds:
            results.add(Finished(0, seed, row))
        if results.curves(arm, "total_reward", "training").min() == 10:
            break
    assert [each.verdict for each in judge_claims(results)] == ["undecided", "holds"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('measure = "regert"', "Did you mean 'regret'"),
        ('measure = "regret"', "Give the length in `episodes`"),
        ('record = ["action_share[hihg]"]', "no action 'hihg'. Did you mean 'high'"),
        ('record = ["action_share[Z, low]"]', "no state 'Z'"),
        ('record = ["agent.td_eror"]', "no number 'td_eror'. Did you mean 'td_error'"),
        ('record = ["agent.q"]', r"q\[OBSERVATION, ACTION\]"),
        ('record = ["agent.q[A, up]"]', "no action 'up'"),
    ],
)
def test_mistakes_are_found_by_line_before_any_run(plan, keys, message):
    with pytest.raises(FogwalkError, match=f"(?s):4.*{message}"):
        plan(FILE.format(f"{keys}\nsteps = 10"))


def test_only_the_runs_that_need_a_measure_record_it(plan):
    text = FILE.format('steps = 10\nrecord = ["agent.td_error"]')
    text = text.replace("agents = [", 'agents = [{ agent = "random" },')
    text += 'claims = [{ text = "", measure = "cumulative_reward", expect = ["random > 0"] }]'
    tracked = {name: list(arm.tracked) for (_, name), arm in plan(text).arms.items()}
    assert tracked == {"random": ["cumulative_reward"], "Q": ["agent.td_error"]}


def test_an_agent_that_takes_no_steps_has_no_regret(plan):
    text = FILE.format('episodes = 9\nmeasure = "regret"').replace('"Q",', '"Q", train = false,')
    with pytest.raises(FogwalkError, match="measured while learning"):
        plan(text + "[score]")


def test_measures_are_shown_in_words():
    assert title_of("action_share[12,7, left]") == "Share of action left in 12,7"
    assert title_of("agent.td_error") == "TD error δ"
    assert measure_text("action_share[left]", 0.25) == "25%"
