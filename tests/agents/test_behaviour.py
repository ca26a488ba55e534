"""What the agents do over many steps."""

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.learning import Rng
from tests.runs import BUNDLED, SHOP, shop_run, world_from


@pytest.mark.parametrize("agent", BUNDLED)
def test_compiled_and_interpreted_agree(agent):
    compiled = shop_run(agent)
    interpreted = compiled.copy(interpreted=True)
    for run in (compiled, interpreted):
        run.advance(steps=1200)
    assert compiled.interpreted_because is None
    assert compiled.moment().recent == interpreted.moment().recent
    for name, table in compiled.tables.items():
        np.testing.assert_allclose(table, interpreted.tables[name], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("agent", BUNDLED)
def test_policy_is_how_often_act_picks_each(agent):
    run, rng, draws = shop_run(agent), Rng(5), 4000
    run.advance(steps=2003)
    moment = run.moment()
    own = moment.learner.action_probabilities(moment.seen)
    expected = moment.policy()[moment.observation] if own is None else own
    seen = moment.seen
    counts = np.bincount([moment.learner.act(seen, rng) for _ in range(draws)], minlength=4)
    error = np.sqrt(expected * (1 - expected) / draws)
    assert (abs(counts / draws - expected) <= 4.5 * error + 1 / draws).all()


def test_onps_equals_offline_profit_sharing_episode_by_episode():
    run = shop_run("onps")
    expected = run.tables["preference"]
    for _ in range(60):
        run.advance(episodes=1)
        recent = run.moment().recent
        for age, move in enumerate(reversed(recent[-recent[-1].episode_step :])):
            expected[move.observation, move.action] += recent[-1].reward * 0.95**age
        np.testing.assert_allclose(run.tables["preference"], expected)
    assert run.goals > 10


def test_profit_sharing_refuses_negative_rewards_and_names_others():
    with pytest.raises(fw.FogwalkError, match=r"rewards of 0 or more.*-100.*q-learning"):
        fw.Run("cliff", "onps")


@pytest.mark.parametrize("agent", ["symbol-importance", "symbol-transfer", "symbol-planner"])
def test_symbol_agents_refuse_a_world_without_symbols(agent):
    with pytest.raises(fw.FogwalkError, match="needs symbols"):
        fw.Run("office", agent)


def test_importance_does_not_grow_with_training():
    run = shop_run("symbol-importance")
    run.advance(episodes=2000)
    early = run.handover().importance["meat"]
    run.advance(episodes=200_000)
    assert run.handover().importance["meat"] == pytest.approx(early, rel=0.05)


def test_optimism_does_not_overflow():
    run = shop_run("symbol-transfer")
    run.advance(episodes=50_000)
    assert run.moment().numbers["p"] == 0


def test_actor_critic_is_rightly_random_where_states_look_alike():
    returns = []
    for seed in range(8):
        run = fw.Run("grid-4x3", "actor-critic", seed)
        run.advance(steps=100_000)
        returns.append(fw.evaluate(run.world, run.policy()).value)
    assert np.mean(returns) > 1.2  # no deterministic memoryless policy beats 1.1448


def test_actor_critic_learns_the_cliff():
    run = fw.Run("cliff", "actor-critic")
    run.advance(steps=200_000)
    assert fw.evaluate(run.world, run.policy(), horizon=1000).value > -20


def test_planner_is_near_the_optimum_when_moves_slip():
    from fogwalk.analysis.baselines import yardsticks

    world = world_from(SHOP.replace("0.2", "0.4").replace("40", "1000"))
    for seed in range(5):
        run = fw.Run(world, "symbol-planner", seed)
        run.advance(episodes=500)
        steps = fw.evaluate(world, run.policy(greedy=True)).mean_steps
        assert steps < 1.1 * yardsticks(world).state_visible.mean_steps
