import copy
import pickle

import numpy as np
import pytest

import fogwalk as fw
from fogwalk import paths
from fogwalk.analysis.baselines import yardsticks

gymnasium = pytest.importorskip("gymnasium")
WORLDS = sorted(path.stem for path in paths.bundled("worlds").glob("*.toml"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", WORLDS)
def test_every_world_passes_the_checker_and_renders(name):
    from gymnasium.utils.env_checker import check_env

    env = gymnasium.make(f"fogwalk.gym:fogwalk/{name}-v0", render_mode="rgb_array")
    check_env(env.unwrapped)
    env.reset(seed=0)
    assert len(np.unique(env.render().reshape(-1, 3)[::7], axis=0)) > 10


@pytest.mark.filterwarnings("error")
def test_the_view_can_be_the_observation_and_the_true_state_is_in_info():
    from gymnasium.utils.env_checker import check_env

    env = gymnasium.make("fogwalk.gym:fogwalk/corner-shop-v0", observe="view").unwrapped
    check_env(env, skip_render_check=True)
    view, info = env.reset(seed=0)
    assert view.tolist() == [[-2, -1, -2], [-2, -1, -1], [-3, -2, -2]]
    assert env.world.model.state_names[info["state"]] == "1,10"
    with pytest.raises(fw.FogwalkError, match="no view"):
        gymnasium.make("fogwalk.gym:fogwalk/maze-v0", observe="view")


def test_endings_and_time_outs_are_told_apart():
    env = gymnasium.make("fogwalk.gym:fogwalk/world-v0", world="cliff", step_limit=14)
    for actions, ending in (
        ([0] + [1] * 11 + [2], (-1, True, False)),
        ([1] * 14, (-100, False, True)),
    ):
        env.reset()
        assert [env.step(action) for action in actions][-1][1:4] == ending
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(0)


@pytest.mark.parametrize(
    ("ours", "theirs"), [("frozen-lake", "FrozenLake-v1"), ("cliff", "CliffWalking-v1")]
)
def test_optimal_values_equal_those_of_gymnasiums_own_tables(ours, theirs):
    world, env = fw.load_world(ours), gymnasium.make(theirs).unwrapped
    values, gamma = np.zeros(len(env.P)), world.model.discount
    for _ in range(1500 if gamma < 1 else 50):
        values = np.array([
            max(
                sum(p * (reward + gamma * values[to] * (not ends)) for p, to, reward, ends in row)
                for row in env.P[state].values()
            )
            for state in range(len(values))
        ])  # fmt: skip
    for state in np.flatnonzero(~world.model.terminal):
        x, y = map(int, world.model.state_names[state].split(","))
        if ours == "cliff" and (x, y) != (0, 3):
            continue  # moving its start would also move where a fall leads
        best = yardsticks(fw.load_world(ours, start=(x, y))).state_visible.value
        assert best == pytest.approx(values[y * (12 if ours == "cliff" else 4) + x], abs=1e-6)


def test_a_copy_in_mid_episode_goes_on_alike():
    env = gymnasium.make("fogwalk.gym:fogwalk/office-v0", render_mode="rgb_array")
    env.reset(seed=3)
    env.step(1)
    env.render()
    twins = [env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    futures = [[twin.step(2) for _ in range(20)] for twin in twins]
    assert futures[0] == futures[1] == futures[2]


def test_options_are_not_ignored_for_a_world_that_is_already_loaded():
    with pytest.raises(fw.FogwalkError, match="goal= to load_world"):
        gymnasium.make("fogwalk.gym:fogwalk/world-v0", world=fw.load_world("store-a"), goal="fish")


def test_the_world_and_its_table_follow_a_change(write):
    text = 'map = "#S..G"\n[[changes]]\nat_step = 1\nmap = ".S..G"'
    env = gymnasium.make("fogwalk.gym:fogwalk/world-v0", world=write("grows.toml", text)).unwrapped
    env.reset(seed=0)
    assert len(env.P) == 4
    *_, info = env.step(env.world.model.action_names.index("right"))
    assert (env.world.model.state_names[info["state"]], len(env.P)) == ("2,0", 5)
    env.reset(seed=0)
    assert len(env.P) == 4


def test_the_step_limit_is_in_the_spec():
    assert gymnasium.make("fogwalk.gym:fogwalk/tiger-v0").spec.max_episode_steps == 100
    assert gymnasium.spec("fogwalk/tiger-v0").max_episode_steps == 100
    longer = gymnasium.make("fogwalk/world-v0", world="tiger", step_limit=300)
    assert longer.spec.max_episode_steps == 300
    with pytest.raises(fw.FogwalkError, match="world-v0"):
        gymnasium.make("fogwalk/tiger-v0", step_limit=300)


def test_a_replaced_generator_is_used_from_a_reset_and_in_mid_episode():
    def heard(seed, resets):
        env = gymnasium.make("fogwalk.gym:fogwalk/tiger-v0")
        env.reset(seed=0)
        env.np_random = np.random.default_rng(seed)
        if resets:
            env.reset()
        listen = env.unwrapped.world.model.action_names.index("listen")
        return [env.step(listen)[0] for _ in range(90)]

    for resets in (True, False):
        assert heard(1, resets) == heard(1, resets) != heard(2, resets)
