"""Monte Carlo, TD prediction, double Q and Dyna-Q, on paper and against their pseudocode."""

import math

import numpy as np
import pytest
from pytest import approx

import fogwalk as fw
from fogwalk.learning import find_agent
from tests.agents.episodes import GAMMA, market_run, play
from tests.agents.test_hand_worked import RIGHT, THERE_AND_BACK, corridor, entries
from tests.agents.test_textbook import episodes_of, has_ended, zeros
from tests.runs import steered, world_from

SHUT, OPEN = "S..\n.#.\n..G", "S..\n...\n..G"


def test_monte_carlo_counts_only_the_first_visit():
    run = corridor("monte-carlo", "right left right", True, step_reward=4)
    assert not run.tables["q"].any()
    run.steer("right")
    # The rewards are 4, 4, 4, 1, so the returns are 7.125, 6.25, 4.5 and 1.
    assert entries(run.tables["q"]) == [7.125, 6.25, 1]
    steered(run, "right right")
    assert run.explain().rule[1] == "Q(0,0 →) = 7.125 + (4.5 − 7.125) / 2 = 5.813"


def test_monte_carlo_drops_an_episode_that_the_user_broke_off():
    run = corridor("monte-carlo", "right left", True, step_reward=4)
    run.move("1,0")
    assert entries(steered(run, "right").tables["q"]) == [0, 0, 1]


@pytest.mark.parametrize("alpha", [0, 0.3])
def test_monte_carlo_is_its_pseudocode(alpha):
    run = market_run("monte-carlo", {"alpha": alpha, "epsilon": 0.6})
    q, returns = zeros(run), {}
    for episode in episodes_of(play(run)):
        pairs, g = [(move.observation, move.action) for move in episode], 0
        for t in reversed(range(len(episode) * has_ended(episode[-1]))):
            g = GAMMA * g + episode[t].reward
            if (pair := pairs[t]) not in pairs[:t]:
                returns.setdefault(pair, []).append(g)
                q[pair] = q[pair] + alpha * (g - q[pair]) if alpha else np.mean(returns[pair])
    assert run.tables["q"] == approx(q)


def test_td_prediction():
    run = corridor("td-prediction", THERE_AND_BACK, True, alpha=0.5, initial=2)
    # V(0): 2 → 1.5 → 1.09375. V(1): 2 → 1.375, and then halfway to 1, with nothing to follow.
    assert run.tables["v"][:2].tolist() == [1.09375, 1.1875]
    assert run.explain().rule == ["V(1,0) = 1.375 + 0.5 × (1 + 0.5 × 0 − 1.375) = 1.188"]


@pytest.mark.parametrize(("epsilon", "odds"), [(1, 1), (0.5, 3)])
def test_td_prediction_learns_the_gamblers_ruin(epsilon, odds):
    params = {"epsilon": epsilon, "favourite": 1, "alpha_half_life": 300, "initial": 0.5}
    run = fw.Run("random-walk", "td-prediction", params=params).copy(interpreted=True)
    run.advance(episodes=1200)
    chances = np.cumsum(float(odds) ** -np.arange(6))
    assert run.tables["v"][1:6] == approx(chances[:5] / chances[5], abs=0.06)


def test_td_prediction_names_the_actions_that_there_are():
    with pytest.raises(fw.FogwalkError, match="0 is left, 1 is right"):
        fw.Run("random-walk", "td-prediction", params={"favourite": 2})


def test_double_q():
    run = corridor("double-q", "right right", True, alpha=0.5)
    told, tables = run.explain(), run.tables
    assert sorted(tables[name][1, RIGHT] for name in ("q1", "q2")) == [0, 0.5]
    assert tables["q"][1, RIGHT] == 0.25
    assert told.rule[0][2:] == "(1,0 →) = 0 + 0.5 × (1 + 0.5 × 0 − 0) = 0.5"


def test_double_q_picks_with_one_table_and_values_with_the_other():
    run, updated = market_run("double-q", {"alpha": 0.3, "initial": 1}), []
    for _ in range(200):
        old = run.tables
        run.advance(steps=1)
        new, move = run.tables, run.moment().last(1)[0]
        own, other = ("q2", "q1") if (new["q1"] == old["q1"]).all() else ("q1", "q2")
        pair, row = (move.observation, move.action), old[own][move.next_observation]
        futures = old[other][move.next_observation][row == row.max()] * (not move.terminated)
        allowed = 0.7 * old[own][pair] + 0.3 * (move.reward + GAMMA * futures)
        assert np.isclose(new[own][pair], allowed).any() and (new[other] == old[other]).all()
        updated.append(own)
    assert 75 < updated.count("q1") < 125


def test_dyna_q_replays_its_one_move():
    run = corridor("dyna-q", "right", True, step_reward=8, alpha=0.5, planning_steps=2)
    assert run.tables["q"].tolist() == [[0, 7, 0, 0], [0] * 4, [0] * 4]  # 4, 6, 7
    assert run.explain().rule[1:] == [
        "Replayed moves that changed a value: 2 of 2.",
        "Q(0,0 →) = 4 + 0.5 × (8 + 0.5 × 0 − 4) = 6",
        "Q(0,0 →) = 6 + 0.5 × (8 + 0.5 × 0 − 6) = 7",
    ]


def test_dyna_q_plus_pays_for_untried_and_long_untried_moves():
    run = corridor("dyna-q", "right up up", True, alpha=1, planning_steps=600, kappa=1)
    # At time 3, an untried move stays put and earns √3, for ever: √3 / (1 − 0.5).
    untried = 2 * math.sqrt(3)
    assert run.tables["q"][0] == approx([untried, math.sqrt(2) + untried / 2, untried, untried])
    assert run.tables["q"][1] == approx([untried / 2, untried, untried, untried])


def test_dyna_q_without_planning_is_q_learning():
    params = {"alpha": 0.3, "initial": 0.5}
    one = market_run("dyna-q", params | {"planning_steps": 0})
    other = market_run("q-learning", params)
    assert play(one) == play(other) and one.tables["q"] == approx(other.tables["q"])


def model_of(run):
    names, agent = run.moment().labels("observation"), run.moment().learner
    assert sorted(agent._visited[: agent._known]) == np.unique(agent.tried_at.nonzero()[0]).tolist()
    return {
        (names[obs], action): names[after] if (after := agent._next[obs, action]) >= 0 else "end"
        for obs, action in np.argwhere(agent.tried_at).tolist()
    }


def explorer(text, memory, **options):
    params = {"epsilon": 1, "planning_steps": 1}
    run = fw.Run(world_from(text), "dyna-q", 0, params, memory=memory, **options)
    return run.copy(interpreted=True)


@pytest.mark.parametrize("memory", [0, 1])
def test_dyna_q_keeps_its_model_through_a_change_and_corrects_it(memory):
    run = explorer(SHUT, memory)
    run.advance(steps=300)
    before = model_of(run)
    run.change_world(world_from(OPEN))
    assert model_of(run) == before and not run.notices
    run.advance(steps=400)
    assert any(after.endswith("1,1") for pair, after in model_of(run).items() if pair in before)


@pytest.mark.parametrize("memory", [0, 1])
def test_dyna_q_forgets_only_what_concerns_a_cell_that_is_gone(memory):
    old = explorer(OPEN, memory)
    old.advance(steps=500)
    new = explorer(SHUT, memory, tables_from=old)
    kept = {pair: after for pair, after in model_of(old).items() if "1,1" not in pair[0] + after}
    assert model_of(new) == kept and len(kept) > 20 and not new.notices
    new.advance(steps=50)


@pytest.mark.parametrize("agent", ["monte-carlo", "td-prediction", "double-q", "dyna-q"])
def test_scores_are_exact(agent):
    assert market_run(agent, {}).score(greedy=True).is_exact
    assert market_run(agent, {}).score().is_exact


def test_a_subclass_does_not_inherit_the_promise_that_it_only_learns():
    class Child(find_agent("dyna-q").cls):
        pass

    assert not fw.Run("maze", Child).moment().can_be_scored_exactly
