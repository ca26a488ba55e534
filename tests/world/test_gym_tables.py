"""Gymnasium's environments as worlds, against values worked out straight from their tables."""

import gymnasium
import numpy as np
import pytest

import fogwalk as fw
from fogwalk.gym import WorldEnv


def best_value_and_policy(env, discount):
    table, start = env.unwrapped.P, env.unwrapped.initial_state_distrib
    states, actions = len(table), len(table[0])
    pay, onward = np.zeros((states, actions)), np.zeros((states, actions, states))
    for state, action in np.ndindex(states, actions):
        for chance, after, reward, done in table[state][action]:
            pay[state, action] += chance * reward
            onward[state, action, after] += chance * (not done)
    q = pay
    for _ in range(250):
        q = pay + discount * (onward.reshape(-1, states) @ q.max(axis=1)).reshape(pay.shape)
    return start @ q.max(axis=1), np.eye(actions)[q.argmax(axis=1)]


class Corridor(gymnasium.Env):
    """It has a table, as lists, and nothing else that says what it does."""

    observation_space, action_space = gymnasium.spaces.Discrete(3), gymnasium.spaces.Discrete(1)

    def __init__(self, starts=(1,)):
        self.starts, self.state = starts, None
        self.P = [[[(1.0, 1, 1, False)]], [[(1.0, 2, 4, True)]], [[(1.0, 2, 0, True)]]]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = int(self.np_random.choice(self.starts))
        return self.state, {}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Taxi-v4", {}),
        ("Taxi-v4", {"is_rainy": True}),
        ("FrozenLake8x8-v1", {}),
        ("CliffWalking-v1", {"is_slippery": True}),
    ],
)
def test_values_match_and_numbers_are_kept(name, options):
    env = gymnasium.make(name, **options)
    value, policy = best_value_and_policy(env, 0.9)
    world = fw.load_world(env, discount=0.9)
    assert fw.evaluate(world, policy).value == pytest.approx(value, abs=1e-9)
    bounds = fw.solve(world, work=10**9, gap=1e-6)
    assert bounds.lower - 1e-6 <= value <= bounds.upper + 1e-6 < value + 1e-4
    assert world.step_limit == (env.spec.max_episode_steps or world.step_limit)


def test_the_lakes_holes_are_not_goals_and_options_take_numbers():
    env = gymnasium.make("FrozenLake-v1", is_slippery=False, max_episode_steps=30)
    world = fw.load_world(env)
    assert (world.shortest_path, world.step_limit) == (6, 30)
    assert np.flatnonzero(world.model.terminal).tolist() == [5, 7, 11, 12, 15]
    assert fw.load_world(env, start=1, goal=(2, 2)).shortest_path == 3
    assert fw.load_world(env, start="4", goal=10, step_limit=3).shortest_path == 3


def test_a_start_is_found_or_asked_for_and_the_environment_is_left_alone():
    world = fw.load_world(env := Corridor())
    assert (fw.evaluate(world).value, env.state) == (4, None)
    assert "taken to be 1" in world.notes[-1]
    with pytest.raises(fw.FogwalkError, match="starts at random"):
        fw.load_world(Corridor((0, 1)))
    world = fw.load_world(Corridor((0, 1)), start={0: 0.5, 1: 0.5}, discount=0.5)
    assert fw.evaluate(world).value == pytest.approx(3.5)


def test_what_the_table_does_not_describe_is_refused():
    stray = Corridor()
    stray.P[0][0] = [(1.0, 7, 0, False)]
    for env, said in [
        (gymnasium.make("CartPole-v1"), "no table P"),
        (gymnasium.make("Taxi-v4", fickle_passenger=True), "fickle"),
        (gymnasium.wrappers.ClipReward(gymnasium.make("Taxi-v4"), 0, 1), "wrapped in ClipReward"),
        (gymnasium.wrappers.ClipReward(WorldEnv("cliff"), 0, 1), "wrapped in ClipReward"),
        (gymnasium.make_vec("FrozenLake-v1", 2), "vector"),
        (stray, r"P\[0\]\[0\].*7, which is not in P"),
    ]:
        with pytest.raises(fw.FogwalkError, match=said):
            fw.load_world(env, step_limit=50)


def test_our_own_table_gives_gymnasiums_value_and_our_own_world():
    ours = gymnasium.make("fogwalk.gym:fogwalk/cliff-v0")
    theirs = gymnasium.make("CliffWalking-v1")
    assert best_value_and_policy(ours, 0.9)[0] == pytest.approx(
        best_value_and_policy(theirs, 0.9)[0]
    )
    assert fw.load_world(ours) is ours.unwrapped.world


def test_each_step_of_our_environment_is_in_its_table():
    env = WorldEnv("office")
    state = env.reset(seed=0)[1]["state"]
    for step in range(300):
        _, reward, done, cut, info = env.step(action := step % 5)
        assert (info["state"], reward, done) in [each[1:] for each in env.P[state][action]]
        state = (env.reset()[1] if done or cut else info)["state"]


def test_the_space_of_views_allows_for_a_worlds_changes(write):
    text = 'map = "S.G"\n[sight]\nradius = 2\n[[changes]]\nat_step = 2\n'
    shelves = 'map = "S.G\\nab."\nlegend = { a = { symbol = "tea" }, b = { symbol = "jam" } }'
    env = WorldEnv(write("stocked.toml", text + shelves), observe="view")
    env.reset(seed=0)
    view, *_, info = [env.step(0) for _ in range(3)][-1]
    assert view in env.observation_space
    assert info["symbols"].tolist() == [1, 1]
    with pytest.raises(fw.FogwalkError, match="changes its size"):
        WorldEnv(write("dusk.toml", text + "sight = { radius = 1 }"), observe="view")
