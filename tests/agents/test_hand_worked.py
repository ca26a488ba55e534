"""Each rule against episodes worked on paper, compiled and interpreted."""

import math

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.learning import Handover
from tests.runs import steered, world_from

pytestmark = pytest.mark.parametrize("interpreted", [False, True], ids=["compiled", "interpreted"])

UP, RIGHT, DOWN, LEFT = range(4)
CORRIDOR = "discount = 0.5\nstep_limit = {}\nstep_reward = {}\nmap = 'S.G'"
THERE_AND_BACK = "right left right right"  # cells 0, 1, 0, 1, then the goal
AISLE = """
discount = 0.5
goal = "meat"
map = '''
#F#F##
S....M
'''
[legend]
M = { symbol = "meat" }
F = { symbol = "fish" }
[sight]
radius = 1
"""


def corridor(agent, actions, interpreted, limit=100, step_reward=0, **params):
    world = world_from(CORRIDOR.format(limit, step_reward))
    return steered(fw.Run(world, agent, params=params), actions, interpreted)


def entries(table):
    return pytest.approx([table[0, RIGHT], table[1, LEFT], table[1, RIGHT]], abs=1e-12)


def test_q_learning(interpreted):
    run = corridor("q-learning", THERE_AND_BACK + " right", interpreted, alpha=0.5, initial=2)
    # (0 →): 2 → 1.5 → 1.25 → 1.125, each with target 0.5·2. (1 →) has target 1, and no future.
    assert entries(run.tables["q"]) == [1.125, 1.5, 1.5]


def test_q_learning_bootstraps_at_a_time_out(interpreted):
    run = corridor("q-learning", "right", interpreted, limit=2, alpha=1, initial=2)
    run.steer("left")
    assert run.episodes == 1
    assert run.tables["q"][1, LEFT] == 1


@pytest.mark.parametrize(
    ("agent", "params", "expected"),
    [
        ("onps", {}, [1 + 0.125 + 0.5, 1.25, 2]),
        ("lvps", {}, [1.5, 1.25, 2]),
        ("fvps", {}, [1.25, 1.5, 2]),  # third, second and first from the end of the list
        ("fvps", {"credit": "elapsed"}, [1.125, 1.25, 2]),
    ],
)
def test_profit_sharing(interpreted, agent, params, expected):
    run = corridor(agent, THERE_AND_BACK, interpreted, **params)
    assert entries(run.tables["preference"]) == expected
    assert not run.tables["preference_trace"].any()


def test_onps_shares_rewards_in_mid_episode(interpreted):
    run = corridor("onps", "right left right", interpreted, step_reward=2)
    assert entries(run.tables["preference"]) == [1 + 2 * (1 + 0.5 + 1.25), 1 + 2 * 1.5, 1]


@pytest.mark.parametrize(
    ("traces", "expected"),
    [
        ("accumulating", [0.5 * (0.25 + 0.25**3), 0.5 * 0.25**2, 0.5]),
        ("replacing", [0.5 * 0.25, 0.5 * 0.25**2, 0.5]),
        ("clearing", [0.5 * 0.25, 0, 0.5]),
    ],
)
def test_sarsa(interpreted, traces, expected):
    run = corridor("sarsa", THERE_AND_BACK, interpreted, alpha=0.5, trace_decay=0.5, traces=traces)
    assert entries(run.tables["q"]) == expected


def test_sarsa_bootstraps_from_the_action_taken(interpreted):
    run = corridor("sarsa", "right right right left", interpreted, alpha=0.5, trace_decay=0)
    assert entries(run.tables["q"]) == [0, 0, 0.5]  # it turned back, so (1 →) was not its future
    assert entries(steered(run, "right right").tables["q"]) == [0.125, 0, 0.75]


@pytest.mark.parametrize("by_hand", [False, True])
def test_sarsa_cut_short_expects_its_policy(interpreted, by_hand):
    params = {"alpha": 0.5, "trace_decay": 0, "exploration": "epsilon", "epsilon": 0.5}
    run = corridor("sarsa", "right right", interpreted, limit=9 if by_hand else 2, **params)
    steered(run, "up right")
    if by_hand:
        run.move("0,0")
    assert run.episodes == 2
    assert run.tables["q"][0, RIGHT] == pytest.approx(0.5 * 0.5 * (0.5 * 0.5 + 0.5 * 0.5 / 4))


def test_actor_critic(interpreted):
    params = {"alpha": 0.4, "alpha_halves_at": 1, "beta": 0.1, "trace_decay": 0.5, "doubt": 0}
    tables = corridor("actor-critic", "right right", interpreted, **params).tables
    gradient = np.array([-0.25, 0.75, -0.25, -0.25])
    assert tables["value"][:2] == pytest.approx([0.1 * 0.25, 0.1])
    assert tables["logit"][:2] == pytest.approx(np.array([0.2 * 0.25 * gradient, 0.2 * gradient]))


def test_symbol_importance(interpreted):
    run = fw.Run(world_from(AISLE), "symbol-importance", params={"rate": 0.1})
    run = steered(run, "right right right right", interpreted)
    # Fish is in view with 3 and with 1 steps left, as two instances; meat with 0 left, as one.
    expected = {"fish": math.exp(-0.2 * (2 + 2)), "meat": math.exp(-0.2 * (0 + 1))}
    names = run.world.symbols.names
    assert run.tables["importance"] == pytest.approx([0.1 * expected[name] for name in names])
    assert run.handover().importance == pytest.approx({k: 200 * v for k, v in expected.items()})


def test_symbol_transfer(interpreted):
    params = {"max_explore_steps": 1, "alpha": 0.5, "step_cost": 0.1}
    source = Handover("meat", {"fish": 0.6})
    run = fw.Run(world_from(AISLE), "symbol-transfer", params=params, transfer_from=source)
    run = steered(run, "up right", interpreted)  # one step of goal search; then fish appears
    start = run.world.model.observation_names.index("0,1")
    values = {name: table[start, RIGHT] for name, table in run.tables.items() if table.ndim == 2}
    assert values == pytest.approx({"optimistic": 0.7, "goal_search": -0.05, "symbol_search": 0.25})
    numbers = run.moment().numbers
    assert (numbers["k"], numbers["bonus"]) == (0, 0.6)
    assert numbers["p"] == pytest.approx(1 / (1 + math.exp(-5)))

    numbers = steered(run, "left right").moment().numbers  # the same shelf, paid already
    assert (numbers["k"], numbers["bonus"]) == (0, 0)
    assert run.tables["importance"][run.world.symbols.names.index("meat")] == 0


def test_symbol_planner_prices_the_way_it_came(interpreted):
    run = steered(fw.Run(world_from(AISLE), "symbol-planner"), "right " * 4, interpreted)
    cells = [run.world.model.observation_names.index(f"{x},1") for x in range(4)]
    assert run.tables["q"][cells, RIGHT].tolist() == [-4, -3, -2, -1]
