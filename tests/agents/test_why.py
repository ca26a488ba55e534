"""What each agent says about a step, with numbers worked on paper."""

import fogwalk as fw
from fogwalk.learning import Handover
from tests.agents.test_hand_worked import AISLE, corridor
from tests.runs import steered, world_from


def why(run, actions=""):
    return steered(run, actions).explain().rule


def in_the_aisle(agent, source=None, **params):
    run = fw.Run(world_from(AISLE), agent, params=params, transfer_from=source)
    return run.copy(interpreted=True)


def test_q_learning():
    run = corridor("q-learning", "right", True, step_reward=-1, alpha=0.25, initial=4)
    assert why(run) == ["Q(0,0 →) = 4 + 0.25 × (−1 + 0.5 × 4 − 4) = 3.25"]


def test_sarsa_is_one_step_late_until_the_episode_ends():
    run = corridor("sarsa", "right", True, step_reward=2, alpha=0.5)
    assert why(run) == ["Q(0,0 →) waits for the next action."]
    assert why(run, "right") == [
        "δ(0,0 →) = 2 + 0.5 × 0 − 0 = 2",
        "Q(s, a) += 0.5 × 2 × z(s, a)",
        "δ(1,0 →) = 1 + 0.5 × 0 − 0 = 1",
        "Q(s, a) += 0.5 × 1 × z(s, a)",
    ]


def test_actor_critic():
    params = {"alpha": 0.4, "alpha_halves_at": 1, "beta": 0.1, "doubt": 0.5, "doubt_lasts": 1e9}
    assert why(corridor("actor-critic", "right", True, step_reward=2, **params)) == [
        "δ = 2 + 0.5 × 0 − 0 = 2",
        "V(s) += 0.1 × 2 × z(s)",
        "θ(s, a) += 0.2 × 2 / 2 × z(s, a)",
        "θ(S, a) += 0.1 × (1 / 4 − π(a | S))",
    ]


def test_profit_sharing():
    run = corridor("onps", "right left right", True)
    assert why(run) == [
        "Credit c(0,0 →): 0.25 becomes 1.25",
        "P(0,0 →) = 1 + 0 × 1.25 = 1",
        "No reward, so no preference changes.",
    ]
    assert why(run, "right")[1] == "P(1,0 →) = 1 + 1 × 1 = 2"


def test_symbol_importance():
    run = in_the_aisle("symbol-importance", rate=0.1)
    assert len(why(run, "right right right")) == 1
    assert "I(fish) = 0 + 0.1 × 1 × exp(−0.2 × (2 + 1 × 2)) = 0.04493" in why(run, "right")


def test_symbol_transfer():
    params = {"max_explore_steps": 1, "a": -1, "b": 1}  # so p is 1 / (1 + e⁻¹)
    run = in_the_aisle("symbol-transfer", Handover("meat", {"fish": 0.6}), **params)
    phase, table, *formulas = why(run, "up")
    assert phase == "Phase: goal search, since k = 0 < 1" and len(formulas) == 3
    assert table in (
        "Table: optimistic, chosen with probability 0.7311",
        "Table: goal search, chosen with probability 0.2689",
    )
    assert why(run, "right")[:3] == [
        "Phase: symbol search, since k = 1 ≥ 1",
        "Table: symbol search, chosen with probability 1",
        "Pseudo-reward: 0.6 (fish 0.6); k returns to 0",
    ]
    assert why(run, "left right")[2] == "Pseudo-reward: 0 (already paid); k returns to 0"
    assert not any("Pseudo" in line for line in why(run, "down down"))


def test_symbol_planner():
    run = in_the_aisle("symbol-planner")
    price, visit, update, _ = why(run, "right")
    assert price == "Price of 0,1 → = 41 steps (untried: priced by its hint)"
    assert visit == "First visit to 1,1: its hint is 38"
    assert update == "price(0,1 →) = min(40, 91) = 40"  # 1 + 39, and 1 + 38 + 2 + 50 for a retry
    price, _, outcome = why(run, "left right")
    assert price == "Price of 0,1 → = 40 steps (from 1 earlier tries)"
    assert outcome.endswith("it is now 40")
