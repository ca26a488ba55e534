"""A world that changes under the agent."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.analysis import history_limits
from fogwalk.engine.external_env import SteppedEnv
from fogwalk.world.settings import with_settings
from tests.engine import keepers
from tests.runs import BUNDLED, SHOP, shop_run, world_from

FIXTURES = Path(__file__).parent / "fixtures"
SHUT = "map = '''\n...G\n.###\n...S\n'''\n"
OPEN = SHUT.replace(".###", ".##.")
BLOCKED = SHUT.replace(".###", "###.")
SLIP = "[motion]\nslip = 0.2\n"


def with_change(text, step, other):
    return f"{text}[[changes]]\nat_step = {step}\n{other}"


def interpreted(text, agent, steps=0, **options):
    run = fw.Run(world_from(text), agent, **options).copy(interpreted=True)
    run.advance(steps=steps)
    return run


def by_name(run, table="q"):
    return dict(zip(run.moment().labels("observation"), run.tables[table].tolist(), strict=True))


def where(run):
    return run.world.model.state_names[run.moment().state]


def moves_in(run, model):
    names = run.world.model.observation_names
    return {(names[obs], action, names[after]) for (obs, action), after in model}


def test_the_run_goes_on_with_its_curve_and_its_counts():
    run = fw.Run(world_from(SHUT), "q-learning")
    run.advance(steps=503)
    before, q, curve, place = run.moment(), by_name(run), run.curve, where(run)
    run.change_world(world_from(OPEN))
    now = run.moment()
    assert (now.steps, now.episodes, now.goals) == (503, before.episodes, before.goals)
    assert (now.episode_steps, where(run)) == (before.episode_steps, place)
    assert by_name(run) == q | {"3,1": [run.params["initial"]] * 4}
    assert now.visits.sum() == before.visits.sum() and not run.notices
    run.advance(episodes=300)
    np.testing.assert_array_equal(run.curve.steps[: len(curve)], curve.steps)
    assert curve.steps.min() == 8 and run.curve.steps.min() == 2


@pytest.mark.parametrize("agent", BUNDLED)
def test_a_change_to_an_equal_world_changes_nothing(agent):
    run, plain = shop_run(agent), shop_run(agent)
    run.advance(steps=137)
    run.change_world(world_from(f"# the same\n{SHOP}"))
    for each in (run, plain):
        each.seek(600)
    assert run.digest() == plain.digest() and not run.notices


@pytest.mark.parametrize("agent", ["sarsa", keepers.Notebook])
def test_a_files_change_is_the_same_as_one_by_hand(agent):
    by_file = interpreted(with_change(SHUT, 150, BLOCKED), agent, 400)
    by_hand = interpreted(SHUT, agent, 150)
    by_hand.change_world(world_from(BLOCKED))
    by_hand.seek(400)
    assert by_file.moment().recent == by_hand.moment().recent and not by_file.interventions
    assert [step for step, _ in by_file.moment().changes] == [150]


def test_numbers_in_dicts_and_lists_keep_their_meaning():
    run = interpreted(SHUT, keepers.Notebook, 300)

    def held():
        agent, names = run.moment().learner, run.world.model.observation_names
        moves = moves_in(run, ((pair, after) for pair, (_, after) in agent.model.items()))
        values = {names[obs]: (agent.q[obs], count) for obs, count in agent.visits.items()}
        return moves, values, agent.clock

    run.move("2,2")
    before = held()
    for text in (BLOCKED, OPEN, SHUT):  # 0,1 goes, and later comes back
        run.change_world(world_from(text))
        assert held() == before and not run.notices
    assert ("0,2", 0, "0,1") in before[0] and len(run.moment().learner.q) == 10


def test_an_agent_that_draws_among_its_rows_is_kept_whole():
    run = interpreted(SHUT, keepers.Sampler, 300)
    q, after, age = by_name(run), run.tables["after"], run.moment().episode_steps
    run.change_world(world_from(OPEN))
    assert by_name(run) == q | {"3,1": [0] * 4} and not run.notices
    assert run.tables["after"].tolist() == [*after.tolist(), [-1] * 4]
    assert (run.moment().numbers["clock"], run.moment().episode_steps) == (300, age)
    assert run.moment().numbers["begun"] == run.episodes + 1


def test_a_table_that_would_be_misread_is_reset_aloud_and_the_curve_stays():
    run = interpreted(SHUT, keepers.Flat, 300)
    episodes = run.episodes
    run.change_world(world_from(OPEN))
    assert not run.tables["tries"].any() and run.episodes == episodes > 0
    (notice,) = run.notices
    assert "step 300" in notice and "self.tries" in notice
    planned = interpreted(with_change(SHUT, 300, OPEN), keepers.Flat, 301)
    assert planned.tables["tries"].sum() == 301 and not planned.notices


def test_what_setup_drew_by_chance_stays_and_what_it_worked_out_follows():
    run = interpreted(SHUT, keepers.Coded, 10)
    before = run.tables
    run.change_world(world_from(OPEN))
    np.testing.assert_array_equal(run.tables["mixing"], before["mixing"])
    np.testing.assert_array_equal(run.tables["codes"][:-1], before["codes"])
    run = interpreted(SHUT, keepers.Notebook, 10)
    run.change_world(with_settings(run.world, {"discount": 0.5}))
    assert (run.moment().learner.gamma, run.moment().numbers["horizon"]) == (0.5, 2)


def test_a_wall_on_the_agent_cuts_its_episode_and_a_new_start_moves_it():
    run = interpreted(SHUT, "q-learning")
    for action in ("left", "left", "left", "up"):
        run.steer(action)
    run.change_world(world_from(BLOCKED))
    assert (where(run), run.episodes, run.goals, run.curve.steps.tolist()) == ("3,2", 1, 0, [4])
    run.change_world(world_from(BLOCKED.replace("...S", "S...")))
    assert (where(run), run.episodes) == ("0,2", 1)


def test_the_agent_senses_the_new_world_at_once():
    sensors = '[sensors]\nwalls = ["up"]\n'
    run = interpreted(SHUT + sensors, "q-learning")
    run.steer("down")
    run.change_world(world_from(OPEN + sensors))
    assert run.world.model.observation_names[run.moment().seen.obs] == "no wall"
    run = interpreted(SHUT, "q-learning")
    run.change_world(world_from(OPEN))
    run.steer("up")
    assert (run.moment().seen.obs, run.moment().seen.cell) == (9, (3, 1))


def test_an_observed_view_keeps_its_number():
    sight = "[sensors]\nview = true\n[sight]\nradius = 1\n"
    run = interpreted(SHUT + sight, "q-learning", 200)
    q = by_name(run)
    run.change_world(world_from(OPEN + sight))
    assert by_name(run).items() > q.items()
    alone = interpreted(OPEN + sight, "q-learning")
    for cell in ("3,1", "3,2", "0,1"):
        run.move(cell), alone.move(cell)
        np.testing.assert_array_equal(run.moment().seen.view, alone.moment().seen.view)


def test_noise_symbols_stay_unless_a_wall_covers_them():
    run = shop_run("q-learning", seed=3)
    covered, other = run.moment().noise_cells.tolist()
    lines = SHOP.split("\n")
    y, x = divmod(covered, 8)
    lines[4 + y] = lines[4 + y][:x] + "#" + lines[4 + y][x + 1 :]
    run.change_world(world_from("\n".join(lines)))
    moved, kept = run.moment().noise_cells.tolist()
    assert kept == other != moved and not run.world.grid.solid.flat[moved] and not run.notices


def test_a_new_shelf_renumbers_instances_only_for_an_agent_that_uses_them():
    stocked = world_from(SHOP.replace("#S.....#", "#S....F#"))
    shopper, counter = shop_run("shopper"), interpreted(SHOP, keepers.Spotter, 200)
    shopper.advance(steps=200)
    seen, counts = shopper.moment().learner._store.cells_seen, counter.tables["looks"].tolist()
    for run in (shopper, counter):
        run.change_world(stocked)
    assert shopper.moment().learner._store.cells_seen == seen > 0 and not shopper.notices
    assert counter.tables["looks"].tolist() == [*counts[:2], 0, *counts[2:]] and all(counts[:3])


def test_with_a_memory_each_history_keeps_its_values():
    run = interpreted(SHUT, "q-learning", 400, memory=1)
    q = by_name(run)
    run.change_world(world_from(OPEN))
    now = by_name(run)
    shared = q.keys() & now.keys()
    assert len(shared) > 30 and all(now[name] == q[name] for name in shared)
    run.steer("down")
    assert run.moment().labels("observation")[run.moment().row].endswith(where(run))


@pytest.mark.parametrize("memory", [1, 2])
def test_a_history_keeps_its_number(memory):
    run = interpreted(SHUT, keepers.Notebook, 300, memory=memory)
    for text in (SHUT + SLIP, BLOCKED, OPEN + SLIP, SHUT):
        before = run.moment()
        run.change_world(world_from(text))
        now, names = run.moment(), list(before.labels("observation"))
        assert list(now.labels("observation"))[: len(names)] == names and not run.notices
        assert now.learner.model == before.learner.model
        assert now.learner.q[: len(names)] == before.learner.q
        for _ in range(30):
            left = where(run)
            run.steer("left")
            name = run.moment().labels("observation")[run.moment().row]
            assert name.endswith(f"{left} (left) {where(run)}") or not run.moment().episode_steps


def test_a_files_changes_give_every_history_its_row_from_the_start():
    run = interpreted(with_change(SHUT, 300, "motion.slip = 0.2"), keepers.Flat, 301, memory=1)
    assert run.tables["tries"].sum() == 301 and not run.notices


def test_rows_that_a_change_added_are_scored_saved_and_handed_on_by_name():
    first = world_from(SHUT)
    run = fw.Run(first, "q-learning", memory=1)
    for world in (world_from(BLOCKED + SLIP), world_from(OPEN + SLIP), first):
        run.advance(steps=500)
        run.change_world(world)
        alone = fw.Run(world, "q-learning", tables_from=run)
        assert by_name(alone).items() <= by_name(run).items()
        assert run.score().value == pytest.approx(alone.score().value)
    loaded = pickle.loads(pickle.dumps(run))
    loaded.seek(0), loaded.seek(1500)
    assert by_name(loaded) == by_name(run) and not loaded.notices
    run = fw.Run(first, "q-learning", memory=1)
    run.change_world(world_from(SHUT + SLIP)), run.advance(steps=500), run.change_world(first)
    assert by_name(fw.Run(first, "q-learning", tables_from=run)).items() < by_name(run).items()


def test_a_change_that_would_need_too_many_rows_is_refused(monkeypatch):
    run = interpreted(SHUT, "q-learning", 50, memory=1)
    before = run.digest()
    monkeypatch.setattr(history_limits, "MOST_ENTRIES", run.tables["q"].size + 8)
    blocked = world_from(BLOCKED)
    fw.Run(blocked, "q-learning", memory=1)  # alone, it fits
    with pytest.raises(fw.FogwalkError, match="too long"):
        run.change_world(blocked)
    assert (run.digest(), run.interventions) == (before, ())


def test_with_wall_sensors_an_observation_keeps_its_number_when_a_coin_changes():
    def feeling(row):
        legend = "[legend]\n'$' = { reward = 1, once = true }\n"
        return f"map = '{row}'\n{legend}[sensors]\nwalls = ['left', 'right']\n"

    run = interpreted(feeling(".S$..G"), keepers.Notebook, 300)
    for row in ("$S$..G", "$S.$.G", ".S...G", ".S$..G"):
        model, names = run.moment().learner.model, list(run.moment().labels("observation"))
        run.change_world(world_from(feeling(row)))
        assert list(run.moment().labels("observation"))[: len(names)] == names
        assert run.moment().learner.model == model and not run.notices
        run.move("0,0")
        seen = run.moment().labels("observation")[run.moment().seen.obs]
        assert seen == "wall left" + " +pick-up@0,0" * (row[0] == "$")
        run.advance(steps=100)
    run = interpreted(with_change(feeling(".S$..G"), 99, "map = '$S...G'"), "q-learning", 400)
    alone = interpreted(feeling("$S...G"), "q-learning", tables_from=run)
    assert by_name(alone).items() < by_name(run).items() and not run.notices
    assert any(by_name(alone)["wall left +pick-up@0,0"])


def test_a_policy_is_scored_by_the_names_of_its_rows():
    first, second = world_from(SHUT), world_from(BLOCKED)
    run = fw.Run(first, "q-learning", params={"epsilon": 0.3})
    run.advance(steps=2000)
    run.change_world(second)
    run.advance(steps=2000)
    policy = run.policy(greedy=True)
    for same in (policy, policy.copy(), 1.0 * policy, pickle.loads(pickle.dumps(policy))):
        for world in (second, run.world):
            assert fw.evaluate(world, same).value == pytest.approx(0.95)
    assert type(policy[::-1]) is type(policy.sum(axis=1)) is np.ndarray
    assert isinstance(policy.max(), float) and type(policy.take(range(10), 0)) is np.ndarray
    with pytest.raises(fw.FogwalkError, match="not those of"):
        fw.evaluate("tiger", policy)
    run.seek(1999)
    assert fw.evaluate(first, run.policy(greedy=True)).value == pytest.approx(0.95**7)
    with pytest.raises(fw.FogwalkError, match="no row for '3,1'"):
        fw.evaluate(second, run.policy())  # which has as many observations


def test_a_goal_without_a_name_is_put_in_words():
    run = interpreted(with_change(SHUT, 50, "goal = '0,0'"), "q-learning", 60)
    (notice,) = run.notices
    assert "the world itself marks" in notice and "'0,0'" in notice


def test_a_planner_is_given_the_new_model():
    run = fw.Run(world_from(with_change(SHUT, 80, OPEN)), "qmdp")
    run.advance(steps=100)
    assert run.curve.steps.tolist() == [8] * 10 + [2] * 10
    run.change_world(world_from(SHUT))
    assert [notice[:29] for notice in run.notices] == ["After the change at step 100:"]
    run.seek(0)
    assert not run.notices


def test_an_agent_keeps_its_cell_when_what_it_carried_is_gone():
    coin = "map = 'S$..G'\n[legend]\n'$' = { reward = 1, once = true }\n"
    run = interpreted(coin, "q-learning")
    run.steer("right"), run.steer("right")
    run.change_world(world_from(coin.replace("S$..G", "S..$G")))
    assert (where(run), run.episodes) == ("2,0", 0)


def test_rewinding_undoing_and_scoring_follow_the_world():
    first, second = world_from(SHUT), world_from(OPEN)
    run = fw.Run(first, "q-learning", params={"epsilon": 0.3})
    run.advance(steps=2000)
    run.change_world(second)
    run.advance(steps=2000)
    end = run.digest()
    assert run.score(greedy=True).value == pytest.approx(0.95)
    run.seek(1999)
    assert run.world is first and run.score(greedy=True).value == pytest.approx(0.95**7)
    run.seek(4000)
    assert run.digest() == end
    assert run.undo() and (run.world, run.steps) == (first, 2000)


def test_an_intervention_in_the_past_leaves_the_files_changes_in_place():
    run = fw.Run("blocking-maze", "q-learning")
    run.seek(2000), run.seek(10), run.steer("up"), run.seek(999)
    assert run.world.shortest_path == 10
    run.advance(steps=1)
    assert run.world.shortest_path == 16 and run.explain().step == 1000
    run.change_world("shortcut-maze")  # whose own change is still to come
    run.seek(3000)
    assert [step for step, _ in run.moment().changes] == [1000, 1000, 3000]
    assert run.world.shortest_path == 10
    assert fw.Run(run.world, "q-learning").world.shortest_path == 16


def test_breakpoints_and_plots_reach_across_a_change():
    run = fw.Run(world_from(SHUT), "random")
    run.advance(steps=300)
    run.change_world(world_from(BLOCKED))
    run.seek(0)
    assert run.until("enter 3,1") and run.steps > 300 and run.explain().next_state == "3,1"
    assert run.until("enter 0,1", backwards=True)
    assert run.steps <= 300 and run.explain().next_state == "0,1"
    with pytest.raises(fw.FogwalkError, match="cannot stand"):
        run.until("enter 1,1")
    run = interpreted(SHUT, "q-learning", 100)
    run.change_world(world_from(OPEN))
    run.advance(steps=100)
    assert run.track("q", (9, 0), points=5)[0].min() >= 75
    assert run.track("q", (8, 0), points=5)[0].min() == 0


@pytest.mark.parametrize(
    ("agent", "text", "message"),
    [
        ("q-learning", SHUT + "[motion]\nheadings = true\n", "takes a new run"),
        ("onps", "step_reward = -1\n" + SHUT, "reward"),
    ],
)
def test_a_change_that_cannot_be_carried_is_refused_and_loses_nothing(agent, text, message):
    run = interpreted(SHUT, agent, 50)
    before = run.digest()
    with pytest.raises(fw.FogwalkError, match=message):
        run.change_world(world_from(text))
    assert (run.digest(), run.interventions) == (before, ())


@pytest.mark.parametrize("saved_at", [100, 150, 300, 450])
def test_a_save_holds_the_changes_behind_and_ahead(saved_at):
    run = fw.Run(world_from(with_change(SHUT, 150, BLOCKED)), "sarsa")
    run.seek(300), run.move("3,1")
    run.change_world(with_settings(world_from(OPEN), {"slip": 0.3}))
    run.seek(500)
    end = run.digest()
    run.seek(saved_at)
    loaded = pickle.loads(pickle.dumps(run))
    assert loaded.digest() == run.digest()
    for step in (500, 0, 500):
        loaded.seek(step)
    assert loaded.digest() == end and not loaded.notices


def test_a_frozen_save_with_changes_keeps_its_meaning():
    run = fw.Run.load(FIXTURES / "format-2-changes.fogwalk")
    known = json.loads((FIXTURES / "format-2-changes.json").read_text())
    assert (where(run), by_name(run)) == (known["state"], known["q"])
    run.seek(0), run.seek(known["steps"])
    assert by_name(run) == known["q"] and not run.notices
    assert [step for step, _ in run.moment().changes] == [150, 300, 400]


def test_an_outside_learner_meets_the_changes_too():
    def place(env):
        return env.world.model.state_names[env.state_and_percept()[0]]

    env = SteppedEnv(world_from(with_change(SHUT, 2, OPEN)), seed=0)
    env.begin_episode()
    assert [(env.step(0), place(env))[1] for _ in range(2)] == ["3,2", "3,2"]
    env = pickle.loads(pickle.dumps(env))
    assert [(env.step(0), place(env))[1] for _ in range(2)] == ["3,1", "3,0"]

    env = SteppedEnv(world_from(with_change(SHUT, 4, BLOCKED)), seed=0)
    env.begin_episode()
    assert [env.step(action)[2] for action in (3, 3, 3, 0)] == [False, False, False, True]
    env.begin_episode()
    assert (env.step(0), place(env))[1] == "3,1"
