import pytest
from scipy import stats

import fogwalk as fw
from fogwalk.analysis.belief import BeliefFilter
from fogwalk.engine.external_env import SteppedEnv
from fogwalk.learning import FLOOR, UNSEEN, WALL
from tests.runs import steered, world_from
from tests.world.tile_worlds import mixed

BANDIT = """map = "BS.."
step_limit = 5
[legend]
B = { reward = { mean = -0.1, sd = 2 }, ends = true }
"""


DOORS = """map = '''
K.SD.M
####G#
'''
[legend]
K = { key = "red", symbol = "key" }
D = { door = "red" }
M = { symbol = "meat" }
[sensors]
"""


@pytest.mark.parametrize("seed", range(10))
def test_exact_scores_match_play_on_mixed_tiles(seed):
    run = fw.Run(mixed(seed)[0], "random", seed)
    exact = run.score(horizon=300)
    assert exact.error == 0
    run.advance(episodes=16_000)
    curve = run.curve
    for score, played in [
        (exact.value, curve.discounted),
        (exact.goal_rate, curve.goal_rate),
        (exact.mean_steps, curve.steps),
    ]:
        assert played.mean() == pytest.approx(score, abs=4.5 * stats.sem(played) + 1e-4)


def test_a_drawn_reward_is_normal_and_every_record_of_it_agrees():
    run = fw.Run(world_from(BANDIT), "random", 3)
    run.advance(episodes=8000)
    returns = run.curve.returns
    drawn = returns[returns != 0]
    assert len(set(drawn)) == len(drawn) > 4000
    assert stats.kstest(drawn, stats.norm(-0.1, 2).cdf).pvalue > 0.001
    ended = [step.reward for step in run.moment().recent if step.terminated]
    assert ended == drawn[-len(ended) :].tolist()
    assert max(step.episode_step for step in run.moment().recent) == 5


def test_drawn_rewards_survive_rewinding_saving_and_the_interpreter():
    run = fw.Run(world_from(BANDIT), "random", 3)
    slow = run.copy(interpreted=True)
    run.advance(steps=500)
    loaded = fw.Run.from_bytes(run.to_bytes())
    assert loaded.moment().recent == run.moment().recent
    run.seek(200)
    slow.seek(200)
    assert slow.digest() == run.digest()


def test_other_libraries_get_the_drawn_reward():
    env, rewards = SteppedEnv(world_from(BANDIT), 0), set()
    for _ in range(5):
        env.begin_episode()
        rewards.add(env.step(3)[0])
    assert len(rewards) == 5


def test_the_ideal_observer_weighs_a_drawn_reward_by_its_density():
    legend = "a = { reward = { mean = 0, sd = 1 } }\nb = { reward = { mean = 1, sd = 2 } }"
    world = world_from(f'map = "Sa.#Sb."\n[legend]\n{legend}\n[sensors]\nwalls = []')
    run = steered(fw.Run(world, "random"), "right")
    paid = run.moment().recent[0].reward
    states, chances = BeliefFilter(world).after(run.episode_so_far())
    densities = stats.norm([0, 1], [1, 2]).pdf(paid)
    assert [world.model.state_names[state] for state in states] == ["1,0", "5,0"]
    assert chances == pytest.approx(densities / densities.sum())


@pytest.mark.parametrize("sensors", ["", "carried = false"])
def test_the_view_follows_the_key_and_the_door(sensors):
    run = fw.Run(world_from(DOORS + sensors), "random")
    key, meat = 0, 1
    assert run.moment().seen.view[3].tolist() == [WALL, key, FLOOR, FLOOR, WALL, UNSEEN, UNSEEN]
    seen = steered(run, "left left right right").moment().seen
    assert seen.view[3].tolist() == [WALL, FLOOR, FLOOR, FLOOR, FLOOR, FLOOR, meat]
    assert (seen.cell, list(seen.symbols)) == ((2, 0), [meat])


def test_a_cell_means_all_its_loads_to_a_breakpoint_and_the_least_to_a_move():
    world = world_from(DOORS)
    run = fw.Run(world, "random")
    run.until("enter 4,0")
    assert world.model.state_names[run.moment().state] == "4,0 +red"
    for place, state in ("4,0", "4,0"), ("3,0", "3,0 +red"), ("1,0 +red", "1,0 +red"):
        run.move(place)
        assert world.model.state_names[run.moment().state] == state


@pytest.mark.parametrize("sd, tells", [(1, False), (3, True)])
def test_the_solver_says_when_the_spread_of_a_reward_gives_a_place_away(sd, tells):
    legend = (
        f"a = {{ reward = {{ mean = 0, sd = 1 }} }}\nb = {{ reward = {{ mean = 0, sd = {sd} }} }}"
    )
    world = world_from(f'map = "GSa.#.Sb.G"\n[legend]\n{legend}\n[sensors]\nwalls = []')
    assert any("rewards can tell" in note for note in fw.solve(world, seconds=0.2).notes) == tells
