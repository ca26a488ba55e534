"""Rewards that cancel give exactly 0, and a return that is merely small is kept."""

import pytest

import fogwalk as fw
from fogwalk.learning import Agent


def written(tmp_path, text):
    (path := tmp_path / "world.toml").write_text(text, encoding="utf-8")
    return fw.load_world(path)


@pytest.mark.parametrize("horizon", [None, 300])
def test_a_walk_between_a_prize_and_an_equal_fine_is_worth_nothing(tmp_path, horizon):
    text = 'discount = 0.9\nmap = "F..S..G"\n[legend]\nF = {ends = true, reward = -1}'
    score = fw.evaluate(written(tmp_path, text), horizon=horizon)
    assert (score.value, score.total_reward, score.reward_per_step) == (0, 0, 0)


def test_a_far_goal_is_still_worth_something(tmp_path):
    text = f'discount = 0.1\nmap = "FS{"." * 19}G"\n[legend]\nF = {{ends = true, reward = -1}}'
    world = written(tmp_path, text)
    score = fw.evaluate(world, [[0, 1, 0, 0]] * world.model.observations)
    assert score.value == pytest.approx(1e-19, rel=1e-9, abs=0)


def test_rewards_may_cancel_within_one_step():
    pays = {"a": 0.1, "b": 0.2, "c": -0.3}
    by_action = fw.build_world("s", list(pays), lambda s, action: [(1, s, pays[action], True)])
    gamble = [(1 / 3, "s", reward, True) for reward in pays.values()]
    by_chance = fw.build_world("s", ["play"], lambda s, action: gamble)
    assert fw.evaluate(by_action).value == fw.evaluate(by_chance).value == 0


class Counting(Agent):
    """It has memory, so it is scored by playing."""

    def setup(self, task):
        self.taken = 0

    def act(self, seen, rng):
        self.taken += 1
        return 0


def test_rewards_may_cancel_in_episodes_that_are_played():
    pays = 0.1, 0.2, -0.3
    world = fw.build_world(0, ["go"], lambda s, _: [(1, (s + 1) % 3, pays[s], s == 2)], discount=1)
    score = fw.Run(world, Counting).score(trials=5)
    assert score.trials == 5 and score.value == score.total_reward == 0
