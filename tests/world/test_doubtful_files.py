"""Files that could be misread are read rightly, or refused with the true cause."""

import json
import zipfile

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.analysis.policy_evaluation import evaluate
from fogwalk.world import WorldSource, list_worlds, load_world, world_from_source
from fogwalk.world.load import is_bundled
from tests.world.helpers import assert_sound, error_of, world_of
from tests.world.test_moving_ai import map_text

CHAIN = "discount: 0.5\nstates: {}\nactions: go\nstart: 1 0 0\nT: go\n0 1 0\n0 0 1\n0 0 1\n"
SIGNPOST = """discount: 0.9 values: reward
states: left right over
actions: west east
observations: points-left points-right nothing
start: 0.5 0.5 0
T: * : * : over 1
O: * 1 0 0  0 1 0  0 0 1
R: west : left : * : * 1
R: east : right : * : * 1
"""
BY_INDEX = CHAIN.format("1 2 3") + "R: go : 0 : * 2\nR: go : 1 : * 8\n"


def only_problem(text, format, **options):
    (problem,) = error_of(text, format, **options).problems
    return problem


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (BY_INDEX, 9, "0 could be a name or an index"),
        (CHAIN.format("1 2 3") + "R: go : 1 : * 2", 9, "1 could be a name or an index"),
        (CHAIN.format("2 0 1") + "R: go : 2 : * 2", 9, "write 'states: 3'"),
        ("states: 2\nactions: 1 2\nT: * identity\nR: 1 : * : * 1", 4, "Some actions"),
        ("states: 3 a b c\nactions: 1\nT: * identity", 1, "'a' follows the number of states"),
        ("states: 1e3\nactions: 1\nT: * identity", 1, "not a count"),
        ("states: a b c\nactions: 1\nstart: a 1\nT: * identity", 3, "neither a list"),
        ("states: 3\nactions: 1\nstart include: 0 0 1\nT: * identity", 3, "neither a list"),
        ("states: 2\nmy model\nactions: 1\nT: * identity", 2, "'my' follows"),
        ("states: 0.0 1.0\nactions: 1\nstart: 0.0 1.0\nT: * identity", 3, "chances or names"),
        ("states: skewed uniform\nactions: 1\nstart: uniform\nT: * identity", 3, "'uniform'"),
        ("states: 2\nactions: 1\n\nlabel 0: 0\nT: * identity", 4, "'label' cannot begin"),
        ("states: a b\nactions: go\nlabel a: 0\nT: * identity", 3, "'label' cannot begin"),
    ],
)
def test_a_model_with_two_readings_is_refused(text, line, words):
    problem = only_problem(text, "pomdp")
    assert problem.line == line and words in problem.message, problem


@pytest.mark.parametrize(
    ("names", "first", "second"),
    [("3", "0", "1"), ("0 1 2", "0", "1"), ("10 20 30", "0", "1"), ("_a_ _b_ _c_", "_a_", "_b_")],
)
def test_names_with_one_reading_give_its_value(names, first, second):
    text = CHAIN.format(names) + f"R: go : {first} : * 2\nR: go : {second} : * 8\n"
    assert evaluate(world_of(text, "pomdp")).value == pytest.approx(2 + 8 / 2)


def test_numbers_are_names_when_one_of_them_cannot_be_an_index():
    text = CHAIN.format("1 2 3") + "R: go : 1 : * 2\nR: go : 2 : * 8\nR: go : 3 : * 0"
    assert evaluate(world_of(text, "pomdp")).value == pytest.approx(6)
    assert world_of(text.replace("start: 1 0 0", "start: 3"), "pomdp").model.start[2] == 1


def test_a_save_keeps_the_reading_that_its_run_had():
    world = world_from_source(WorldSource(text=BY_INDEX, format="pomdp"), saved=True)
    opened = fw.Run.from_bytes(fw.Run(world, "random").to_bytes())
    assert evaluate(opened.world).value == pytest.approx(8)


@pytest.mark.parametrize(("reward", "option"), [(1, "--goal c"), (-1, "--ends c")])
def test_an_absorbing_state_with_rewards_is_pointed_out(reward, option):
    text = "values: reward\n" + CHAIN.format("a b c") + f"R: go : * : c {reward}"
    world = world_of(text, "pomdp")
    assert evaluate(world).value == pytest.approx(reward)  # ½ + ¼ + …
    assert world.notes[0].endswith(option)
    assert not world_of(text, "pomdp", goal="c").notes


def test_the_first_observation_can_be_drawn_from_the_sensor(tmp_path):
    (path := tmp_path / "sign.pomdp").write_text(SIGNPOST)
    for observe_start, value in ((False, 0.5), (True, 1)):
        world = load_world(path, observe_start=observe_start)
        assert_sound(world)
        fw.Run(world, "random").save(save := tmp_path / f"{observe_start}.fogwalk")
        obeying = np.array([[1, 0], [0, 1], [0.5, 0.5], [0.5, 0.5]])
        assert evaluate(fw.Run.load(save).world, obeying).value == pytest.approx(value)
        written = json.loads(zipfile.ZipFile(save).read("manifest.json"))["world"]
        assert ("observe_start" in written) == observe_start


def test_a_first_observation_that_depends_on_the_action_is_refused():
    text = SIGNPOST + "O: east : right 0 0 1"
    assert "'right' depends" in only_problem(text, "pomdp", observe_start=True).message


def test_a_map_says_what_its_letters_mean_and_where_its_ends_were_put():
    (note,) = world_of(map_text("E.S", "G@."), "map").notes
    assert "S and G are terrain" in note and "start at 0,0 and the goal at 2,1" in note
    (note,) = world_of(map_text("E..", "E@."), "map", start=(2, 1)).notes
    assert "terrain" not in note and "put the goal at 0,1" in note
    assert not world_of(map_text("S.G"), "map", start=(0, 0), goal=(1, 0)).notes


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.txt", SIGNPOST, "in .pomdp"),
        ("a.txt", map_text("...", ".@."), "in .map"),
        ("a.txt", "map = 'S.G'", "in .toml"),
        ("a.toml", "#S.G#\n#...#\n", "in .txt"),
        ("a.map", "S.G\n...\n", "in .txt"),
        ("a.pomdp", map_text("..."), "in .map"),
        ("a.scen", "version 1\n0\ta.map\t3\t1\t0\t0\t2\t0\t2.0\n", "Open the .map"),
        ("a.txt", "Shopping list\nbread\nquince, if ripe\n", "does not look like a map"),
    ],
)
def test_the_wrong_kind_of_file_gets_one_message(tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    with pytest.raises(fw.FogwalkError, match=words) as caught:
        load_world(tmp_path / name)
    assert str(caught.value).count(name) == 1


@pytest.mark.parametrize("rows", ["S#G\n    ...", "\n  S#G  \n  ...\n  ", "\n\tS#G\n    ...\n"])
def test_plain_indentation_is_ignored(rows):
    assert world_of(f"map = '''{rows}'''").shortest_path == 4


def test_a_stray_space_before_a_row_is_ignored_and_pointed_out():
    world = world_of("S#G\n ...\n", "text")
    assert world.shortest_path == 4
    assert "spaces before row 2" in world.notes[0]


def test_floor_that_is_a_start_with_no_way_out_is_pointed_out():
    assert "such as 0,0" in world_of(".#.G", "text").notes[0]
    assert not world_of(".#SG", "text").notes


GRAPH = "actions = ['a']\nstart = 'x'\nstates.x.on.a = 'y'\n[states.y]\ngoal = true\n"


@pytest.mark.parametrize(
    ("text", "format", "words", "mended"),
    [
        ("map = 'S.G'\nlegend.G = { ends = true }", "toml", "not a goal", ("ends", "goal")),
        ("map = 'S.G'\nlegend.S = { wall = false }", "toml", "not a start", ("wall", "start")),
        (GRAPH, "toml", "Nothing pays", ("true", "true\nreward = 1")),
        (GRAPH + "reward = 1\non.a = 'x'", "toml", "never happens", ("\non.a = 'x'", "")),
        (SIGNPOST.replace("east\n", "east\nmy moves\n"), "pomdp", "'my moves'", ("my", "# my")),
    ],
)
def test_what_is_legal_but_seldom_meant_is_pointed_out(text, format, words, mended):
    (note,) = world_of(text, format).notes
    assert words in note and not world_of(text.replace(*mended), format).notes


@pytest.mark.parametrize("name", [k for k, path in list_worlds().items() if is_bundled(path)])
def test_no_bundled_world_needs_a_note(name):
    assert not load_world(name).notes
