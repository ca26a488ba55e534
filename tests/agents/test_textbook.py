"""Each agent against its rule as a book gives it, with dense tables, fed the same moves."""

import math
from functools import cache

import numpy as np
import pytest
from scipy.special import expit, softmax

import fogwalk as fw
from fogwalk.learning import Handover
from tests.agents.episodes import GAMMA, in_view, market_run, play
from tests.runs import world_from


def zeros(run):
    return np.zeros((run.world.model.observations, run.world.model.actions))


def has_ended(move):
    return move.terminated or move.truncated


def episodes_of(moves):
    starts = [place for place, move in enumerate(moves) if move.episode_step == 1]
    return [moves[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True)]


def greedy_with(epsilon, q):
    best = q == q.max(axis=-1, keepdims=True)
    return epsilon / 4 + (1 - epsilon) * best / best.sum(axis=-1, keepdims=True)


def q_step(q, move, reward, alpha):
    future = 0 if move.terminated else q[move.next_observation].max()
    error = reward + GAMMA * future - q[move.observation, move.action]
    q[move.observation, move.action] += alpha * error
    return error


def assert_holds(run, **expected):
    moment = run.moment()
    found = moment.tables | moment.numbers | {"policy": moment.policy()}
    for name, value in expected.items():
        np.testing.assert_allclose(found[name], value, rtol=1e-6, atol=1e-7, err_msg=name)


@pytest.mark.parametrize("agent", ["q-learning", "symbol-importance"])
def test_q_learning(agent):
    run = market_run(agent, {"alpha": 0.3, "epsilon": 0.4, "initial": 0.5})
    assert_holds(run, td_error=0)
    q = zeros(run) + 0.5
    errors = [q_step(q, move, move.reward, 0.3) for move in play(run)]
    assert_holds(run, q=q, td_error=errors[-1], policy=greedy_with(0.4, run.tables["q"]))


@pytest.mark.parametrize("exploration", ["softmax", "epsilon"])
@pytest.mark.parametrize("traces", ["clearing", "replacing", "accumulating"])
def test_sarsa_lambda(traces, exploration):
    def policy(q):
        return softmax(q / 0.6, axis=-1) if exploration == "softmax" else greedy_with(0.8, q)

    params = {"alpha": 0.3, "trace_decay": 0.7, "temperature": 0.6, "epsilon": 0.8}
    run = market_run("sarsa", params | {"traces": traces, "exploration": exploration})
    assert_holds(run, td_error=0)
    q = zeros(run)
    for episode in episodes_of(play(run)):
        z = zeros(run)
        for move, following in zip(episode, [*episode[1:], None], strict=True):
            pair, row = (move.observation, move.action), q[move.next_observation]
            if traces == "clearing":
                z[move.observation] = 0
            z[pair] = z[pair] + 1 if traces == "accumulating" else 1
            if following:
                future = row[following.action]
            elif has_ended(move):
                future = 0 if move.terminated else policy(row) @ row
            else:
                break  # the last move still waits for its next action
            error = move.reward + GAMMA * future - q[pair]
            q += 0.3 * error * z
            z *= GAMMA * 0.7
    assert_holds(run, q=q, td_error=error, policy=policy(run.tables["q"]))


def test_actor_critic():
    params = {"alpha": 0.6, "alpha_halves_at": 7, "beta": 0.2, "trace_decay": 0.7}
    run = market_run("actor-critic", params | {"doubt": 0.4, "doubt_lasts": 90})
    assert_holds(run, td_error=0, scale=1, step_size=0.6)
    logit, value, scale = zeros(run), zeros(run)[:, 0], 1
    for number, episode in enumerate(episodes_of(play(run)), 1):
        actor_z, critic_z, summed = 0 * logit, 0 * value, 0
        alpha = 0.6 * 7 / (7 + number)
        for move in episode:
            obs, odds = move.observation, softmax(logit[move.observation])
            future = 0 if move.terminated else value[move.next_observation]
            error = move.reward + GAMMA * future - value[obs]
            summed = GAMMA * 0.7 * summed + error
            scale = max(1, abs(summed), 0.9999 * scale)
            critic_z[obs] += 1
            actor_z[obs] += np.eye(4)[move.action] - odds
            value += 0.2 * error * critic_z
            logit += alpha * error / scale * actor_z
            logit[obs] += alpha * 0.4 * math.exp(-move.step / 90) * (0.25 - odds)
            actor_z, critic_z = GAMMA * 0.7 * actor_z, GAMMA * 0.7 * critic_z
    assert scale > 1
    assert_holds(run, logit=logit, value=value, scale=scale, policy=softmax(logit, axis=1))


def credits(rule, pairs):
    """Each pair's share of a reward that comes after these pairs."""
    firsts = list(dict.fromkeys(pairs))
    for pair in firsts:
        ages = [age for age, each in enumerate(reversed(pairs)) if each == pair]
        by_rule = {"onps": ages, "lvps": ages[:1], "elapsed": ages[-1:]}
        yield pair, sum(GAMMA**age for age in by_rule.get(rule, [firsts[::-1].index(pair)]))


@pytest.mark.parametrize("rule", ["onps", "lvps", "order", "elapsed"])
def test_profit_sharing(rule):
    agent, params = (rule, {}) if rule.endswith("ps") else ("fvps", {"credit": rule})
    run = market_run(agent, params | {"initial": 9}, step_reward=0.01, hole=0)
    preference = zeros(run) + 9
    assert run.moment().views["preference_per_step"] == pytest.approx(preference)
    for episode in episodes_of(play(run)):
        pairs = [(move.observation, move.action) for move in episode]
        for length, move in enumerate(episode, 1):
            for pair, credit in credits(rule, pairs[:length]):
                preference[pair] += move.reward * credit
    assert_holds(run, preference=preference, policy=preference / preference.sum(1, keepdims=True))
    assert run.moment().views["preference_per_step"] == pytest.approx(preference / 250)


def test_symbol_importance_is_equation_1():
    params = {"decay": -0.3, "rarity": 0.5, "rate": 0.2, "epsilon": 0.4}
    run = market_run("symbol-importance", params, radius=2)  # so two shelves of fish show at once
    names, view = run.world.symbols.names, cache(lambda state: in_view(run, state))
    importance = np.zeros(len(names))
    for episode in episodes_of(play(run)):
        views = [view(move.next_state) for move in reversed(episode)]
        for symbol in range(len(names)) if episode[-1].reached_goal else ():
            steps_left = [left for left, seen in enumerate(views) if symbol in seen.values()]
            instances = {at for seen in views for at, each in seen.items() if each == symbol}
            if steps_left:
                remoteness = np.mean(steps_left) + 0.5 * len(instances)
                importance[symbol] += 0.2 * episode[-1].reward * math.exp(-0.3 * remoteness)
    assert importance.all()
    assert_holds(run, importance=importance)
    scaled = dict(zip(names, importance * 2000 / run.episodes, strict=True))
    assert run.handover().importance == pytest.approx(scaled)


def test_importance_is_carried_on_only_for_the_same_goal():
    run = market_run("symbol-importance", {"epsilon": 0.4})
    play(run)
    assert fw.Run(run.world, run.agent, tables_from=run).moment().learner.importances() == (
        run.handover().importance
    )
    for_fish = world_from(run.world.source.text.replace('goal = "meat"', 'goal = "fish"'))
    assert not fw.Run(for_fish, run.agent, tables_from=run).tables["importance"].any()


@pytest.mark.parametrize("patience", [0, 2])
def test_symbol_transfer(patience):
    params = {"alpha": 0.3, "epsilon": 0.4, "initial": 0.5, "a": -0.4, "b": 3, "c": 0.5}
    params |= {"max_explore_steps": patience, "step_cost": 0.05}
    worth = {"fish": 0.25, "bread": 0.75}
    run = market_run("symbol-transfer", params, source=Handover("meat", worth))
    assert_holds(run, k=0, bonus=0, td_error=0, searching_symbols=patience == 0)
    names, view = run.world.symbols.names, cache(lambda state: in_view(run, state))
    optimistic, goal_search, symbol_search = zeros(run) + 0.5, zeros(run), zeros(run)
    paid, k = set(), 0
    for move in play(run):
        bonus, k, is_searching = 0, k + 1, k >= patience
        for instance in view(move.next_state).keys() - view(move.state) if is_searching else ():
            k = 0
            if instance not in paid:  # once in the whole run
                paid.add(instance)
                bonus += worth.get(names[view(move.next_state)[instance]], 0)
        reward = move.reward - 0.05 * (not move.reached_goal)
        q_step(optimistic, move, reward, 0.3)
        error = q_step(goal_search, move, reward, 0.3)
        q_step(symbol_search, move, reward + bonus, 0.3)
        k *= not has_ended(move)
    assert len(paid) > 3
    assert_holds(run, optimistic=optimistic, goal_search=goal_search, symbol_search=symbol_search)
    assert_holds(run, k=k, td_error=error, p=expit(-0.4 * (0.5 * run.episodes - 3)))


def test_symbol_transfer_acts_on_the_table_of_its_phase():
    params = {"epsilon": 0, "max_explore_steps": 3, "b": 0, "c": 0.1}
    run, used = market_run("symbol-transfer", params), set()
    assert run.tables["importance"].tolist() == [0.5] * 3  # with no source
    after = run.moment()
    for _ in range(60):
        run.advance(steps=1)
        before, after = after, run.moment()
        table, move, k = after.acted_on, after.last(1)[0], before.numbers["k"]
        used.add(table)
        assert k == 0 or before.episode_steps > 0
        assert (table == "symbol_search") == (k >= 3)
        row = before.table(table)[move.observation]
        assert row[move.action] == row.max()
        p = before.numbers["p"]
        shares = {"symbol_search": 1} if k >= 3 else {"optimistic": p, "goal_search": 1 - p}
        policy = sum(share * greedy_with(0, before.table(name)) for name, share in shares.items())
        assert before.policy() == pytest.approx(policy)
    assert len(used) == 3


@pytest.mark.parametrize(("a", "table"), [(-10, "optimistic"), (10, "goal_search")])
def test_optimism_picks_the_table_for_goal_search(a, table):
    run = market_run("symbol-transfer", {"a": a})
    run.advance(steps=1)
    assert run.moment().acted_on == table


def test_a_new_source_replaces_the_importances_that_were_carried():
    old = market_run("symbol-transfer", {}, source=Handover("meat", {"fish": 1}))
    new = fw.Run(
        old.world, old.agent, transfer_from=Handover("meat", {"bread": 2}), tables_from=old
    )
    names = old.world.symbols.names
    assert new.tables["importance"].tolist() == [2 * (name == "bread") for name in names]


@pytest.mark.parametrize("agent", ["q-learning", "sarsa", "symbol-importance", "symbol-transfer"])
def test_epsilon_and_alpha_halve_in_their_half_lives(agent):
    params = {"alpha": 0.8, "alpha_half_life": 4, "epsilon": 0.4, "epsilon_half_life": 2}
    run = market_run(agent, params)
    start = run.moment().learner
    run.advance(episodes=4)
    now = run.moment().learner
    assert (now.alpha / start.alpha, now.epsilon / start.epsilon) == pytest.approx((0.5, 0.25))
