"""`memory = N`: an unchanged agent whose observation stands for a history."""

import csv
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.analysis import history_score
from fogwalk.cli.options import RunOptions
from fogwalk.engine.export import export_tables
from fogwalk.experiment.plan.expand import plan_experiment
from fogwalk.experiment.plan.table_probes import table_by_cell
from fogwalk.learning import Agent, roulette, roulette_policy
from fogwalk.scene.overlay.places import rows_on_map
from tests.engine.test_saves import resealed
from tests.runs import SHOP, steered, world_from

FIXTURES = Path(__file__).parent / "fixtures"
HALL = "step_limit = 6\nmap = '''\n{}\n'''"


def learner(world="grid-4x3", memory=2, steps=0, **more):
    run = fw.Run(world, "q-learning", seed=3, memory=memory, **more)
    run.advance(steps=steps)
    return run


def hall(row="S...G"):
    return world_from(HALL.format(row))


def history_now(run):
    moment = run.moment()
    return moment.labels("observation")[moment.row]


def by_name(run):
    return dict(zip(run.moment().labels("observation"), run.tables["q"].tolist(), strict=True))


class Listener(Agent):
    """Opens a door once it has heard the tiger behind the other one twice in a row."""

    def setup(self, task):
        self.choice = task.table("observation", "action")
        for row, name in enumerate(task.observation_names):
            heard = [name == f"hear-{side} (listen) hear-{side}" for side in ("right", "left")]
            self.choice[row] = [not any(heard), *heard]

    def act(self, seen, rng):
        return roulette(self.choice[seen.obs], rng)

    def policy(self):
        return roulette_policy(self.choice)


@pytest.mark.parametrize("world", ["grid-4x3", "tiger", world_from(SHOP)])
def test_each_row_is_what_was_seen_and_done(world):
    moment = learner(world, steps=250).moment()
    model, names = moment.world.model, moment.labels("observation")
    for move in moment.recent:
        if move.episode_step == 1:
            parts = ["(start)", model.observation_names[move.observation]]
        assert names[move.row] == " ".join(parts[-5:])
        parts.append(f"({model.action_names[move.action]})")
        parts.append(model.observation_names[move.next_observation])
        assert names[move.next_row] == " ".join(parts[-5:])


def test_an_update_worked_by_hand_goes_to_the_history():
    run = learner(hall("S.G"), memory=1, params={"alpha": 0.5, "initial": 0})
    steered(run, "right right")
    assert {name: row for name, row in by_name(run).items() if any(row)} == {
        "0,0 (right) 1,0": [0, 0.5, 0, 0]
    }
    story = run.explain()
    assert [change.label for change in story.changes] == ["q(0,0 (right) 1,0 right)"]
    run.steer("right")
    run.steer("left")
    assert [option.value for option in run.explain().options] == [0, 0.5, 0, 0]


def test_moving_the_agent_and_the_step_limit_both_make_it_forget():
    run = steered(learner(hall()), "right up")
    assert history_now(run) == "0,0 (right) 1,0 (up) 1,0"
    run.move("3,0")
    assert history_now(run) == "(start) 3,0"
    steered(run, "left left left up up up")
    assert history_now(run) == "(start) 0,0"


def test_rewinding_interpreting_and_resuming_give_the_same_run():
    run = learner(steps=300)
    twin, resumed = run.copy(interpreted=True), fw.Run.from_bytes(run.to_bytes())
    before = run.digest()
    for each in (run, twin, resumed):
        each.advance(steps=200)
        each.steer("up")
        each.move("2,2")
        each.advance(steps=100)
    assert run.digest() == twin.digest() == resumed.digest()
    resumed.seek(300)
    assert resumed.digest() == before and resumed.memory == 2


def test_a_score_worked_by_hand():
    """The unknowns: the value with nothing heard, and after a true report, and a false one."""
    gamma, true, false = 0.95, 0.85, 0.15
    start, _, _ = np.linalg.solve(
        [
            [1, -gamma * true, -gamma * false],
            [-(gamma**2) * true, 1, -gamma * false],
            [-(gamma**2) * false, -gamma * true, 1],
        ],
        [-1, -1 + gamma * true * 10, -1 - gamma * false * 100],
    )
    score = fw.Run("tiger", Listener, memory=1).score()
    assert score.is_exact and score.value == pytest.approx(start)


@pytest.mark.parametrize("greedy", [False, True])
def test_the_exact_score_agrees_with_play_and_gives_way_to_it_when_large(greedy, monkeypatch):
    run = learner(steps=3000)
    exact = run.score(horizon=60, greedy=greedy)
    monkeypatch.setattr(history_score, "_MOST_MOVES", 10)
    played = run.score(20_000, horizon=60, greedy=greedy)
    assert exact.is_exact and not played.is_exact
    assert abs(played.value - exact.value) < 4 * played.error < 0.2


@pytest.mark.parametrize("world", ["grid-4x3", "tiger"])
def test_iterating_gives_what_factorising_gives(world, monkeypatch):
    run = learner(world, steps=3000)
    factorised = run.score()
    monkeypatch.setattr(history_score, "_FEW_NODES", 0)
    iterated = run.score()
    assert iterated.is_exact and iterated.mean_steps == pytest.approx(factorised.mean_steps, 1e-10)
    for measure in ("value", "reward_per_step"):
        assert getattr(iterated, measure) == pytest.approx(getattr(factorised, measure), 1e-10)
    monkeypatch.setattr(history_score, "_MOST_WORK", 30_000)
    assert not run.score(10).is_exact and not run.score(10, horizon=500).is_exact


def test_breakpoints_take_an_observation_or_a_history():
    run = learner(memory=1, steps=5)
    assert run.until("observe trap") and run.explain().next_observation == "trap"
    name = "no wall (up) wall left"
    assert run.until(f"observe {name}") and history_now(run) == name
    for condition in (f"q({name} up) changes", f"greedy {name} changes"):
        assert run.until(condition)
        assert run.explain().changes[0].label.startswith(f"q({name} ")
    for condition in ("greedy 0,2 changes", "q(no wall up) changes", "observe goal (up) goal"):
        with pytest.raises(fw.FogwalkError, match="not a history that can occur"):
            run.until(condition)


def test_the_map_shows_the_history_last_had_in_each_place():
    moment = steered(learner(hall(), memory=1), "right right left").moment()
    names = moment.labels("observation")
    rows = rows_on_map(moment).average(np.arange(len(names)), np.arange(5))[:, 0]
    shown = ["(start) 0,0", "2,0 (left) 1,0", "1,0 (right) 2,0"]
    assert [names[int(row)] for row in rows[:3]] == shown and np.isnan(rows[3:]).all()
    best = [moment.table("q")[names.index(name)].max() for name in shown]
    np.testing.assert_array_equal(table_by_cell(moment, "q"), [[*best, np.nan, np.nan]])


def test_tables_follow_their_histories_into_an_edited_world():
    old = learner(hall("S...G\n.#..."), steps=500)
    new = fw.Run(hall("S#..G\n....."), "q-learning", tables_from=old)
    was, now, fresh = by_name(old), by_name(new), by_name(learner(new.world))
    assert new.memory == 2 and now == fresh | {name: was[name] for name in was.keys() & now.keys()}
    assert now != fresh and was.keys() - now.keys()
    with pytest.raises(fw.FogwalkError, match="learned with a memory of 2"):
        fw.Run(old.world, "q-learning", tables_from=old, memory=1)


def test_an_export_names_each_history(tmp_path):
    export_tables(run := learner("tiger", memory=1, steps=99), path := tmp_path / "q.csv")
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
    name = "hear-left (listen) hear-left"
    assert ["q", name, "open-right", "", "", repr(by_name(run)[name][2])] in rows


def test_a_save_of_format_2_keeps_its_meaning():
    run = fw.Run.load(FIXTURES / "format-2.fogwalk")
    known = json.loads((FIXTURES / "format-2.json").read_text())
    assert (run.memory, history_now(run), by_name(run)) == (2, known["history"], known["q"])
    run.seek(0)
    run.seek(known["steps"])
    assert by_name(run) == known["q"] and not run.notices


def test_only_a_run_with_a_memory_needs_format_2(tmp_path):
    for memory, written in ((0, (1, None)), (1, (2, 1))):
        learner(memory=memory).save(path := tmp_path / f"{memory}.fogwalk")
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("manifest.json"))
        assert (manifest["format"], manifest.get("memory")) == written
    with pytest.raises(fw.FogwalkError, match="differs in its memory"):
        learner(memory=2).save(path, rescue=False)
    changed = resealed(
        path, lambda saved, _: saved["present"]["numbers"].update({"walk.history": 51})
    )
    with pytest.raises(fw.FogwalkError, match="does not fit its world"):
        fw.Run.from_bytes(changed)


def test_commands_and_experiments_start_the_same_run(write):
    text = """
        steps = 10
        tasks = [{ world = "grid-4x3" }]
        agents = [
            { agent = "q-learning", memory = 2 },
            { agent = "q-learning", name = "q", sweep = { memory = [0, 2], alpha = [0.3] } },
        ]
    """
    arms = {name: arm for (_, name), arm in plan_experiment(write("e.toml", text)).arms.items()}
    assert list(arms) == ["q-learning memory=2", "q memory=0 alpha=0.3", "q memory=2 alpha=0.3"]
    assert [arm.start(0).memory for arm in arms.values()] == [2, 0, 2]
    assert len({arm.key for arm in arms.values()}) == 3
    command = RunOptions("grid-4x3", agent="q-learning", seed=3, memory=2).run()
    assert command.digest() == arms["q-learning memory=2"].start(3).digest() == learner().digest()
    with pytest.raises(fw.FogwalkError, match=r"e\.toml:4.*too long"):
        plan_experiment(write("e.toml", text.replace("memory = 2", "memory = 9")))


@pytest.mark.parametrize("memory", [-1, 1.5, "2", 33])
def test_a_memory_is_a_small_whole_number(memory):
    with pytest.raises(fw.FogwalkError, match="memory must be a whole number from 0 to 32"):
        learner(memory=memory)


def test_an_agent_that_is_given_the_model_takes_no_memory():
    class Planner(Listener):
        given_model = True

    with pytest.raises(fw.FogwalkError, match="given the model"):
        fw.Run("tiger", Planner, memory=1)
