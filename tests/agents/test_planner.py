"""The planner's hints by hand, and its plans against Bellman's equation."""

import math
from collections import defaultdict

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.learning import Handover
from tests.agents.episodes import market_run
from tests.runs import steered, world_from

UP, RIGHT, DOWN, LEFT = range(4)
AISLE = """
goal = "meat"
map = '''
##F##B###T####
S............M
'''
[legend]
M = { symbol = "meat" }
F = { symbol = "fish" }
B = { symbol = "bread" }
T = { symbol = "tea" }
[sight]
radius = 1
"""
ROW = "map = '.S.G#M'\n[legend]\nM = { symbol = 'meat' }"
ANNEX = "\n......." * 50  # the more places, the more the hole costs, and a retry may be better
# With λ = −0.2, fish is 10 steps from the goal, and bread would be 100.
SOURCE = Handover("meat", {"meat": 3, "fish": 3 * math.exp(-2), "bread": 3 * math.exp(-20)})


def planner(text=AISLE, source=SOURCE, **params):
    run = fw.Run(world_from(text), "symbol-planner", params=params, transfer_from=source)
    return run.copy(interpreted=True)


def along_the_aisle(run, table):
    cells = [run.world.model.observation_names.index(f"{x},1") for x in range(12)]
    return run.tables[table][cells]


def test_importance_is_read_as_distance():
    run = planner()
    distance = dict(zip(run.world.symbols.names, run.tables["distance"], strict=True))
    assert distance == pytest.approx({"meat": 0, "fish": 10, "bread": 40, "tea": 40})
    assert planner(source=None).tables["distance"].tolist() == [40] * 4


def test_a_hint_comes_from_the_nearest_symbol_in_view_or_from_the_place_before():
    run = steered(planner(trust=0.5), "right " * 11)
    assert along_the_aisle(run, "hint") == pytest.approx([50, 50] + [35] * 3 + [50] * 7)
    run = steered(planner(source=Handover("meat", {"fish": 1})), "right " * 5)
    assert along_the_aisle(run, "hint")[:7].tolist() == [38, 38, 1, 30, 30, 38, 0]
    assert along_the_aisle(steered(run, "left left left left"), "hint")[1] == 38


def test_untried_moves_are_priced_by_the_hint_and_by_turning():
    run = steered(planner(trust=0.5, turn_cost=4), "right right")
    q = along_the_aisle(run, "q")
    assert q[2] == pytest.approx([-40, -36, -40, -40])
    assert q[1] == pytest.approx([-55, -37, -55, -55])
    assert q[0] == pytest.approx([-55, -38, -55, -55])
    assert along_the_aisle(planner(trust=0.5, turn_cost=4), "q")[0].tolist() == [-55] * 4
    run = steered(planner(source=Handover("meat", {"fish": 1})), "right right")
    assert along_the_aisle(run, "q")[2].tolist() == [-2] * 4  # so near that turning is free


@pytest.mark.parametrize(("symbol", "action"), [("fish", LEFT), ("bread", RIGHT)])
def test_it_goes_back_towards_the_important_symbol(symbol, action):
    run = planner(source=Handover("meat", {symbol: 1}), epsilon=0)
    steered(run, "right " * 5 + "left left left right right").advance(steps=1)
    assert run.moment().last(1)[0].action == action


def test_the_goal_reprices_every_place_seen():
    assert "for the goal" in planner().moment().status[0][1]
    run = steered(planner(source=None), "right " * 12)
    assert "short cuts" in run.moment().status[0][1]
    q = along_the_aisle(run, "q")
    assert q[:, UP] == pytest.approx([-1 - 3 - 3.8] * 12)
    assert q[:, RIGHT] == pytest.approx([-8.8] * 4 + [-8, -7, -6, -5, -4, -3, -2, -1])


def test_the_goal_reprices_a_place_from_which_no_known_move_leads_to_it():
    run = planner(source=Handover("meat", {"fish": 1, "bread": math.exp(-0.1)}))
    for place in ("2,1", "5,1", "11,1"):
        run.move(place)
    q = along_the_aisle(steered(run, "right"), "q")
    assert q[[2, 5], UP] == pytest.approx([-4 - 1 / 10, -4 - (30 + 0.2 * 0.5) / 10])


def test_news_passes_back_through_every_place():
    run = planner(ROW, None)
    steered(run, "left right right right")
    assert run.tables["q"][1, LEFT] == -4  # by way of the first place, and back


@pytest.mark.parametrize("slips", [False, True])
def test_a_move_is_tried_again_only_where_moves_slip(slips):
    run = market_run("symbol-planner", {}, slip=0.3 * slips, annex=ANNEX)
    while not run.goals:
        run.steer("right")
    place, tries = run.world.model.observation_names.index("2,1"), []
    while not any(tries):  # until it has fallen into the hole
        run.move("2,1")
        tries.append(steered(run, "down").moment().last(1)[0].terminated)
    hope = -4 - 38 / 10 - 50 * len(tries)
    assert run.tables["q"][place, DOWN] == (hope if slips else -1 - len(run.tables["q"]))


def test_backups_bound_the_work_of_a_step():
    run = planner(source=None, backups=3)
    assert run.moment().numbers["replanned"] == 0
    steered(run, "right " * 12)
    assert run.moment().numbers["replanned"] == 3
    assert np.count_nonzero(along_the_aisle(run, "q")[:, UP] > -10) == 3


@pytest.mark.parametrize("slip", [0, 0.3])
@pytest.mark.parametrize("knows_goal", [False, True])
def test_its_values_solve_bellmans_equation_for_the_moves_it_has_seen(slip, knows_goal):
    run = market_run("symbol-planner", {"epsilon": 0.3, "turn_cost": 0}, slip=slip, annex=ANNEX)
    while knows_goal and not run.goals:
        run.steer("right")
    run.move("2,1")
    run.steer("down")
    run.advance(steps=150 if knows_goal else 8)
    assert (run.goals > 0) == knows_goal and run.steps == len(run.moment().recent)
    q, hint, futures, results = run.tables["q"], run.tables["hint"], defaultdict(list), set()
    for move in run.moment().recent:
        ending = 0 if move.reached_goal else -len(q)  # the hole costs a walk through every place
        pair = move.observation, move.action
        futures[pair].append(ending if move.terminated else q[move.next_observation].max())
        results.add((pair, move.next_observation))
    is_sure = run.goals and len(results) == len(
        futures
    )  # then no move is tried twice in hope of a slip
    for obs, action in np.ndindex(q.shape):
        seen = futures[obs, action]
        expected = np.mean(seen) - 1 if seen else -math.inf
        hoped = -1 - (3 + hint[obs] / 10 if run.goals else hint[obs]) - 50 * len(seen)
        value = expected if seen and is_sure else max(expected, hoped)
        assert q[obs, action] == pytest.approx(value if hint[obs] else 0, abs=0.0501)


def test_an_edit_to_the_map_makes_it_start_again():
    run = steered(planner(), "right right")
    same = fw.Run(run.world, run.agent, transfer_from=SOURCE, tables_from=run)
    assert np.array_equal(same.tables["q"], run.tables["q"])
    edited = world_from(AISLE.replace("#T#", "##T"))
    fresh = fw.Run(edited, run.agent, transfer_from=SOURCE, tables_from=run)
    assert np.count_nonzero(fresh.tables["hint"]) == 1
