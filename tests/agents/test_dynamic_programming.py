"""Value and policy iteration, against sweeps worked on paper and optima found in other ways."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog

import fogwalk as fw
from tests.runs import world_from
from tests.world.helpers import rows_of

PLANNERS = ["value-iteration", "policy-iteration"]
GRID = fw.load_world("gridworld").source.text


def planned(world, agent="value-iteration", steps=0, interpreted=True, **params):
    run = fw.Run(world, agent, params=params).copy(interpreted=interpreted)
    run.advance(steps=steps)
    return run


def values(run):
    named = zip(run.moment().labels("observation"), run.tables["v"].tolist(), strict=True)
    return {name: value for name, value in named if value}


def has_settled(run):
    return dict(run.moment().status)["Sweep"].endswith("settled")


def optimum(model):
    """By a linear programme: the least values that no action improves on."""
    outcomes, rows = model.outcomes, rows_of(model.outcomes.first)
    gains = -np.repeat(np.eye(model.states), model.actions, axis=0)
    going_on = model.discount * outcomes.probability * ~outcomes.ends
    np.add.at(gains, (rows, outcomes.next_state), going_on)
    rewards = np.bincount(rows, outcomes.probability * outcomes.reward)
    return linprog(np.ones(model.states), gains, -rewards, bounds=(None, None)).x


def random_world(seed):
    """Its observations are not in the order of its states, and some moves end the episode."""
    dice = np.random.default_rng(seed)
    chances, rewards = dice.dirichlet([0.5] * 5, (5, 3)), dice.normal(size=(5, 3, 5))
    ends = dice.random((5, 3, 5)) < 0.1

    def step(state, action):
        pair = state, "abc".index(action)
        columns = chances[pair].tolist(), range(5), rewards[pair].tolist(), ends[pair].tolist()
        return list(zip(*columns, strict=True))

    return fw.build_world(0, list("abc"), step, lambda state: f"seen {-state % 5}", discount=0.7)


def test_step_k_shows_sweep_k():
    run = planned("gridworld", steps=1)
    assert values(run) == approx({"2,0": 0.8})
    run.advance(steps=1)
    # 2,0: 0.8 + 0.1 × 0.9 × 0.8. 1,0: 0.8 × 0.9 × 0.8. 2,1 has the same, less 0.1 for the pit.
    assert values(run) == approx({"2,0": 0.872, "1,0": 0.576, "2,1": 0.476})
    assert run.moment().numbers == approx({"sweeps": 2, "delta": 0.576})
    run.seek(1)
    assert values(run) == approx({"2,0": 0.8})


def test_in_place_a_later_state_uses_the_new_value():
    run = planned("gridworld", steps=1, in_place=True)
    found = values(run)
    assert "1,0" not in found and [found["2,1"], found["2,2"]] == approx([0.476, 0.72 * 0.476])


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("agent", PLANNERS)
def test_nine_backups_are_one_sweep_and_their_sums_add_up(agent, in_place):
    params = {"in_place": in_place} | ({"evaluation_sweeps": 2} if "policy" in agent else {})
    by_sweep = planned("gridworld", agent, 4, **params)
    run = planned("gridworld", agent, step_by="backup", **params)
    for _ in range(36):
        run.advance(steps=1)
        told = run.explain()
        assert len({change.index[0] for change in told.changes}) <= 1
        for line in [line for line in told.rule if line.startswith("Q(")]:
            _, left, right = line.replace("×", "*").replace("−", "-").split(" = ")
            assert eval(left) == approx(float(right), abs=1e-3)
    assert values(run) == values(by_sweep)


def test_why_gives_the_bellman_sum_of_the_largest_change():
    told = planned("gridworld", steps=2).explain()
    assert told.rule[:2] == [
        "V(1,0) = max (0.072, 0.576, 0.072, 0) = 0.576",
        "Q(1,0 →) = 0.8 × (0 + 0.9 × 0.8) + 0.1 × (0 + 0.9 × 0) + 0.1 × (0 + 0.9 × 0) = 0.576",
    ]
    assert told.rule[-1].startswith(f"V({told.state}) = ")
    assert ("v", 2) in [term.entry for term in told.equations[1].terms]


def test_policy_iteration_evaluates_and_then_improves():
    run = planned("random-walk", "policy-iteration", 2, evaluation_sweeps=2)
    assert values(run) == {"5,0": 0.5, "4,0": 0.25} and (run.policy() == 0.5).all()
    assert run.explain().rule[0] == "V(4,0) = 0.5 × 0 + 0.5 × 0.5 = 0.25"
    run.advance(steps=1)
    assert values(run) == {"5,0": 0.5, "4,0": 0.25}
    assert run.policy()[1:6, 1].tolist() == [0.5, 0.5, 1, 1, 1]
    assert run.explain().rule[0] == "π(3,0) ← argmax (0, 0.25) = right"


def test_policy_evaluation_gives_the_books_figure_4_1():
    rows = "G...\n....\n....\n...G"
    world = world_from(f"discount = 1\nstep_reward = -1\ngoal_reward = -1\nmap = '''\n{rows}'''")
    run = planned(world, "policy-iteration", 400, False, evaluation_sweeps=400)
    assert run.tables["v"][:8] == approx([0, -14, -20, -22, -14, -18, -20, -20], abs=1e-6)


@pytest.mark.parametrize("agent", PLANNERS)
@pytest.mark.parametrize("seed", range(4))
def test_they_settle_on_the_optimum_of_a_random_world(agent, seed):
    world = random_world(seed)
    run = planned(world, agent, 260, in_place=seed % 2, theta=1e-12)
    acts, best = ~world.model.terminal, optimum(world.model)
    assert has_settled(run)
    assert run.tables["v"][world.model.own_observations][acts] == approx(best[acts], abs=1e-7)
    assert run.score().value == approx(world.model.start @ best, abs=1e-7)


@pytest.mark.parametrize("agent", PLANNERS)
def test_they_plan_again_when_the_rules_change(agent):
    run = planned("gridworld", agent, 300, False)
    # Berkeley's slides show these, one discount lower since their exit takes a step.
    assert has_settled(run) and 0.9 * run.tables["v"][:3] == approx([0.64, 0.74, 0.85], abs=0.005)
    for edited in (GRID.replace("= 0.9", "= 0.5"), GRID.replace("...G\n.#.P", ".G..\n.#.P")):
        run.change_world(world_from(edited))
        assert not has_settled(run) and not run.notices
        run.advance(steps=300)
        assert run.tables["v"] == approx(optimum(run.world.model), abs=1e-7)
        assert has_settled(run) and run.moment().numbers["sweeps"] < 300


@pytest.mark.parametrize("agent", PLANNERS)
def test_without_a_discount_no_loop_keeps_an_old_value(agent):
    text = "discount = 1\ngoal_reward = {}\nmap = 'S..G'"
    run = planned(world_from(text.format(2)), agent, 200, False)
    poorer = world_from(text.format(1))
    carried = fw.Run(poorer, agent, tables_from=run)
    run.change_world(poorer)
    for each in (run, carried):
        each.advance(steps=200)
        assert each.tables["v"] == approx([1, 1, 1, 0])


@pytest.mark.parametrize("agent", PLANNERS)
def test_undiscounted_they_find_the_edge_of_the_cliff(agent):
    run = planned("cliff", agent, 400, False)
    assert has_settled(run) and run.score().value == approx(-13)


def test_actions_that_differ_only_by_rounding_are_tied():
    bets = {"sure": [(1, 0, 0.3, True)], "even": [(0.5, 0, 0.2, True), (0.5, 0, 0.4, True)]}
    world = fw.build_world(0, list(bets), lambda state, action: bets[action])
    assert planned(world, steps=1).policy()[0].tolist() == [0.5, 0.5]  # though 0.1 + 0.2 > 0.3


def test_a_large_sweep_takes_several_steps():
    rows = ["." * 150] * 149 + ["S" + "." * 148 + "G"]
    world = world_from("motion.slip = 0.2\nmap = '''\n" + "\n".join(rows) + "'''")
    run = planned(world, steps=1, interpreted=False)
    assert run.moment().numbers["sweeps"] == 0
    run.advance(steps=1)
    assert values(run) == approx({"149,148": 0.8, "148,149": 0.8})


def test_a_world_that_never_ends_has_a_plan():
    world = fw.build_world(0, ["stay"], lambda state, action: [(1, 0, 1, False)], discount=0.5)
    assert values(planned(world, steps=60)) == approx({"0": 2})


@pytest.mark.parametrize("world", ["grid-4x3", "tiger", "parr-russell"])
def test_they_refuse_hidden_state_and_name_the_planners_that_do_not(world):
    with pytest.raises(fw.FogwalkError, match=r"which state it is in.*belief-planner"):
        fw.Run(world, "value-iteration")


def test_they_refuse_a_look_that_depends_on_the_way_in():
    text = """actions = ["go"]
        states.a.on.go = [{ to = "b", seen_as = "a", reward = 1 }]
        states.b.on.go = "a"
    """
    with pytest.raises(fw.FogwalkError, match="which state it is in"):
        fw.Run(world_from(text), "policy-iteration")
