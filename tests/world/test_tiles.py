import numpy as np
import pytest

from fogwalk.world import load_world
from fogwalk.world.convert import convert_world
from fogwalk.world.edit.draft import Editing
from fogwalk.world.edit.reachability import survey
from fogwalk.world.grid.geometry import Grid
from tests.world.helpers import (
    assert_sound,
    dense_sensor,
    error_of,
    grid_text,
    iterated_value,
    outcomes_of,
    world_of,
)
from tests.world.tile_worlds import mixed

KEYS = '[legend]\nK = { key = "red" }\nD = { door = "red" }\n'
FLAG = '[legend]\n"$" = { name = "flag", reward = 0.5, once = true }\n'


def seen_in(world, state):
    row = dense_sensor(world.model)[world.model.state_names.index(state)]
    return {world.model.observation_names[seen] for seen in np.flatnonzero(row)}


@pytest.mark.parametrize("seed", range(30))
def test_mixed_tiles_follow_the_rules_written_out_by_hand(seed):
    world, rules = mixed(seed)
    assert_sound(world)
    model = world.model
    names = list(model.state_names)
    assert world.grid.states == len(names) and names == model.state_names[:]
    for state in np.flatnonzero(~model.terminal)[seed % 3 :: 3]:
        for action in model.action_names:
            expected = rules.outcomes(names[state], action)
            assert outcomes_of(world, names[state], action) == pytest.approx(expected)
    outcomes = model.outcomes
    assert np.array_equal(outcomes.reward_sd, 0.5 * (outcomes.reward == -0.2))
    assert len(survey(world.grid).path) - 1 == world.shortest_path


@pytest.mark.parametrize("seed", range(5))
def test_a_pomdp_file_keeps_the_values(seed, tmp_path):
    world = mixed(seed)[0]
    convert_world(world, tmp_path / "mixed.pomdp")
    copy = load_world(tmp_path / "mixed.pomdp")
    for choose in np.max, np.mean:
        value = iterated_value(world.model, 80, choose)
        assert iterated_value(copy.model, 80, choose) == pytest.approx(value, abs=1e-12)


def test_the_windy_gridworld_has_the_shortest_paths_of_the_book():
    windy = load_world("windy")
    assert windy.shortest_path == 15
    kings = world_of(windy.source.text.replace("diagonals = false", "diagonals = true"))
    assert kings.shortest_path == 7
    assert kings.model.action_names[:4] == windy.model.action_names


def test_a_flag_pays_once_so_it_is_not_worth_pacing_over():
    world = world_of(grid_text("S$..G", tables=FLAG))
    assert iterated_value(world.model, 200, np.max) == pytest.approx(0.5 + 0.95**3)
    assert "1,0" not in world.model.state_names
    assert world.states_at("2,0").tolist() == [2, 6]
    assert world.model.state_names[world.states_at("1,0")[0]] == "1,0 +flag@1,0"


def test_an_edit_elsewhere_keeps_the_names_of_loads():
    tables = FLAG + KEYS.removeprefix("[legend]\n")
    before, after = (world_of(grid_text(row, tables=tables)) for row in (".S$K.DG", "$S$K.DG"))
    assert set(before.model.state_names) - set(after.model.state_names) == {
        name for name in before.model.state_names if name.startswith("0,0")
    }


def test_without_a_start_no_episode_begins_on_an_item_or_in_a_door():
    model = world_of(grid_text(".KD.G", tables=KEYS)).model
    assert [model.state_names[state] for state in np.flatnonzero(model.start)] == ["0,0", "3,0"]


@pytest.mark.parametrize(
    "sensors, shut, opened",
    [
        ("", "2,0", "2,0 +red"),
        ("carried = false", "2,0", "2,0"),
        ('walls = ["right"]', "wall right", "no wall +red"),
        ('walls = ["right"]\ncarried = false', "wall right", "no wall"),
        ("view = true\n[sight]\nradius = 1", "#/.@#/#", "#/.@./# +red"),
        ("view = true\ncarried = false\n[sight]\nradius = 1", "#/.@#/#", "#/.@./#"),
    ],
)
def test_sensors_meet_a_shut_door_and_tell_the_load_only_if_set_to(sensors, shut, opened):
    world = world_of(grid_text("K.SD.G", tables=f"{KEYS}[sensors]\n{sensors}"))
    assert (seen_in(world, "2,0"), seen_in(world, "2,0 +red")) == ({shut}, {opened})
    if "walls" in sensors:
        readings = map(
            world.grid.readings, map(world.model.observation_names.index, (shut, opened))
        )
        assert list(readings) == [(True,), (False,)]


def test_a_taken_key_is_out_of_sight_and_an_open_door_hides_nothing():
    tables = KEYS.replace('key = "red"', 'key = "red", symbol = "key"') + 'M = { symbol = "meat" }'
    world = world_of(grid_text("K.SD.M", "####G#", tables=tables))
    first, instances = world.symbols.sightings(np.zeros(0, int))
    for name, symbol in ("2,0", "key"), ("2,0 +red", "meat"):
        state = world.model.state_names.index(name)
        in_view = world.symbols.instance_symbol[instances[first[state] : first[state + 1]]]
        assert [world.symbols.names[each] for each in in_view] == [symbol]


def test_own_actions_need_no_heading():
    actions = 'leap = [{ chance = 0.75, move = "down-right" }, { chance = 0.25, move = "right" }]'
    world = world_of(grid_text("S.", ".G", tables=f"[motion.actions]\n{actions}\nwait = [{{}}]"))
    assert outcomes_of(world, "0,0", "leap") == {("1,1", 1, True): 0.75, ("1,0", 0, False): 0.25}
    assert outcomes_of(world, "0,0", "wait") == {("0,0", 0, False): 1}


def test_a_graph_can_draw_its_rewards_too():
    text = 'actions = ["a"]\n[states.s]\non.a = "t"\n[states.t]\nends = true\n'
    outcomes = world_of(text + "reward = { mean = 2, sd = 3 }").model.outcomes
    assert (outcomes.reward.tolist(), outcomes.reward_sd.tolist()) == ([2, 0], [3, 0])


@pytest.mark.parametrize("coins, words", [(18, "there would be 2,883,585"), (200, "2^200")])
def test_too_many_items_are_refused_before_any_state_is_made(coins, words, monkeypatch):
    for made in "state_place", "walls":
        monkeypatch.setattr(Grid, made, None)
    text = grid_text(f"S{'$' * coins}.G", tables=FLAG)
    assert words in str(error_of(text))
    assert len(Editing(text, "coins").grid().items) == coins


@pytest.mark.parametrize(
    "row, tables, words",
    [
        ("SDKG", KEYS, "no key lies behind its own door"),
        ("SKDG", KEYS.replace('door = "red"', 'door = "Red"'), "Did you mean 'red'?"),
        ("S>G.", '[legend]\n">" = { wind = [-1, 0] }', "the wind lets a step end"),
        ("S>G.", '[legend]\n">" = { wind = "up" }', "two whole numbers"),
        ("S$G", '[legend]\n"$" = { once = true }', "pays nothing"),
        ("$SG", '[legend]\n"$" = { key = "a", ends = true }', "both ends and key"),
        ("$SG", '[legend]\n"$" = { key = "a", wall = true }', "both wall and key"),
        ("S$G", '[legend]\n"$" = { key = "a +b" }', "cannot hold + or @"),
        ("S$G", '[legend]\n"$" = { reward = { mean = 0, std = 1 } }', "Did you mean 'sd'?"),
        ("S$G", '[legend]\n"$" = { reward = { mean = 0, sd = -1 } }', "'sd' cannot have"),
        ("S$G", '[legend]\n"$" = { reward = "1" }', "{ mean = 0, sd = 1 }"),
        ("SG", "[motion]\nnoise = { left = 0.6, back = 0.6 }", "sum to 1.2"),
        ("SG", "[motion]\nnoise = { up = 0.1 }", "along the intended move"),
        ("SG", "[motion]\nnoise = { stay = 1 }", "cannot be reached"),
        ("SG", "[motion]\nnoise = { left = 0.1 }\nslip = 0.1", "only one of them"),
        ("SG", "[motion]\ndiagonals = true\nheadings = true", "without a heading"),
        ("SG", '[motion.actions]\ngo = [{ move = "front" }]', "Add headings = true"),
    ],
)
def test_each_mistake_gets_one_message_with_its_line(row, tables, words):
    (problem,) = error_of(grid_text(row, tables=tables)).problems
    assert words in problem.message and problem.line


def test_a_door_whose_key_is_not_drawn_is_a_wall_and_says_so():
    world = world_of(grid_text("SDG", "...", tables=KEYS))
    assert world.shortest_path == 4 and "never opens" in world.notes[0]
