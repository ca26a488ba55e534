"""Maps as people keep them: with spaces, from spreadsheets, and in other alphabets."""

import random

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.world import load_world
from fogwalk.world.convert import convert_world
from fogwalk.world.edit.document import open_document
from tests.world.helpers import error_of, world_of
from tests.world.test_moving_ai import map_text

HOOK = ["######", "#S#  #", "#   G#", "######"]  # 7 states, and 4 steps to the goal
OPEN = ["###G", "  # ", "S   "]  # 8 states, and 5 steps
CELLAR = "XXXXX\nX@ ~X\nX o.X\nXXXXX\n"
CELLAR_LEGEND = {"X": "wall", "@": "start", "~": "floor", "o": "ends", ".": "goal"}


def picture(world):
    grid = world.grid
    cells = np.select([grid.solid, grid.start, grid.goal, grid.ends], list("#SGx"), ".")
    return ["".join(row) for row in cells]


def dotted(rows):
    return [row.replace(" ", ".") for row in rows]


def refusal(path, **options):
    with pytest.raises(fw.FogwalkError) as caught:
        load_world(path, **options)
    return str(caught.value)


@pytest.mark.parametrize(("rows", "states", "steps"), [(HOOK, 7, 4), (OPEN, 8, 5)])
@pytest.mark.parametrize("form", ["{}", "    {}", "\t{}", "{}  "])
@pytest.mark.parametrize("trim", [str, str.rstrip])
def test_a_space_is_floor_however_the_rows_are_indented(rows, states, steps, form, trim):
    text = "".join(trim(form.format(row)) + "\n" for row in rows)
    for world in (
        world_of(f"\n{text}\n", "text"),
        world_of(f"map = '''\n{text}'''"),
        world_of(f"map = '''\n{text}'''\nlegend.' ' = {{}}"),
    ):
        assert picture(world) == dotted(rows)
        assert (world.model.states, world.shortest_path) == (states, steps)


def test_a_map_with_spaces_is_read_as_it_looks_or_refused():
    rng, read = random.Random(4), 0
    for _ in range(300):
        width, height = rng.randint(2, 6), rng.randint(1, 5)
        cells = rng.choices("   #", k=width * height)
        for char, at in zip("SG", rng.sample(range(len(cells)), 2), strict=True):
            cells[at] = char
        rows = ["".join(cells[y * width : (y + 1) * width]) for y in range(height)]
        if not any(row[0] != " " for row in rows) or not any(row[-1] != " " for row in rows):
            continue  # a blank column at an edge is a margin
        try:
            world = world_of("\n".join(rows) + "\n", "text")
        except fw.FogwalkError as error:
            assert "cannot be reached" in str(error) or "If they are floor" in str(error), rows
        else:
            assert picture(world) == dotted(rows), rows
            read += 1
    assert read > 100


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("S. \n .G\n", ["S..", "..G"]),
        ("S  \n  G\n", ["S..", "..G"]),
        ("S#G\n   \n", ["S#G", "..."]),
        ("S . .\n# . G\n", ["S....", "#...G"]),
    ],
)
def test_spaces_with_two_readings_are_refused_until_the_legend_settles_them(tmp_path, text, meant):
    (path := tmp_path / "a.txt").write_text(text)
    assert '--legend " =floor"' in refusal(path)
    assert "If they are floor" in str(error_of(f"map = '''\n{text}'''"))
    with pytest.raises(fw.FogwalkError, match="If they are floor"):
        open_document(path)
    assert picture(load_world(path, legend={" ": "floor"})) == meant


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        (["######", "#S # #", "#  G#", "######"], 3),
        (["######", " #S # #", "#   G#", "######"], 2),
        (["S...", ".. ..", "...G"], 2),
    ],
)
def test_a_slip_of_one_character_is_not_padded_away(rows, line):
    (problem,) = error_of("\n".join(rows), "text").problems
    assert problem.line == line and "but the others have" in problem.message


def test_what_was_added_or_left_out_at_an_open_edge_is_pointed_out():
    assert not world_of("\n".join(OPEN), "text").notes
    assert "such as row 2" in world_of("\n".join(map(str.rstrip, OPEN)), "text").notes[0]
    assert "at the right" in world_of(" \n".join(OPEN) + " ", "text").notes[0]
    assert "at the left" in world_of(" " + "\n ".join(OPEN), "text").notes[0]
    assert not world_of(" \n".join(HOOK) + " ", "text").notes


def test_a_space_needs_an_entry_once_a_dot_has_one():
    text = "map = 'S  .G'\n[legend]\n'.' = { reward = 0.25 }\n"
    assert "must say what a space is" in str(error_of(text))
    rewards = world_of(text + "' ' = { reward = -1 }").model.outcomes.reward
    assert set(rewards) == {0, -1, 0.25, 1}


def test_a_problem_in_a_map_with_spaces_is_placed_at_its_cell():
    (problem,) = error_of("map = '''\n    ##  #\n      S?G\n'''").problems
    assert (problem.line, problem.column) == (3, 8)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", "\ufeff#,#,#,G\r\n,,#,\r\nS,,,\r\n"),
        ("a.CSV", "#;#;#;G\n;;#;\nS;;;"),
        ("a.csv", "sep=|\n#|#|#|G\n||#|\nS|||\n"),
        ("a.csv", '"#","#","#","G"\r\r\n"","","#",""\r\r\n"S","","",""\r\r\n'),
        ("a.csv", "#, #, #, G\n., ., #, .\nS, ., ., .\n"),
        ("a.csv", "# # # G\n. . # .\nS . . .\n"),
        ("a.csv", ",,,,,\n,#,#,#,G,\n,.,.,#,.,\n,S,.,.,.,\n,,,,,\n"),
        ("a.tsv", "#\t#\t#\tG\n\t\t#\t\nS\t\t\t\n"),
    ],
)
def test_a_sheet_opens_as_spreadsheets_save_it(tmp_path, name, data):
    (tmp_path / name).write_bytes(data.encode())
    world = load_world(tmp_path / name)
    assert picture(world) == dotted(OPEN) and not world.notes


def test_empty_cells_at_the_edge_of_a_sheet_are_floor_unless_walls_shut_them_out():
    world = world_of("S,#,G\n,,\n", "csv")
    assert world.shortest_path == 4 and "part of the map" in world.notes[0]
    assert "line 2" in world_of("S,#,G\n,\n", "csv").notes[0]
    walled = "\n".join(",".join(f" {row} ") for row in [" " * 6, *HOOK])
    assert picture(world_of(walled, "csv")) == dotted(HOOK)


def test_a_sheet_of_numbers_or_words_takes_a_legend_of_whole_cells(write):
    path = write("a.csv", "0,10,0\n0,-1,0\n0,0,0\n")
    assert "values '0' '10' '-1' are unknown" in refusal(path)
    legend = {"0": "floor", "10": "wall", "-1": "ends"}
    world = load_world(path, legend=legend, start=(0, 0), goal=(2, 0))
    assert picture(world) == ["S#G", ".x.", "..."] and world.shortest_path == 6


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ('S,.,.\n\n".", .,?\n.,.,G', (3, 8), "'?' is unknown"),
        (",S,#,G\n,.,#,.", (1, 6), "cannot be reached"),
        ("S,.,.\n.,.\n.,.,G", (2, 4), "the others have 3"),
    ],
)
def test_a_problem_in_a_sheet_is_placed_at_its_cell(text, place, words):
    (problem,) = error_of(text, "csv").problems
    assert (problem.line, problem.column) == place and words in problem.message


def test_unknown_characters_get_one_message_that_lists_them_and_shows_the_option(write):
    heading, *quote = refusal(write("cellar.lvl", CELLAR)).split("\n")
    assert "'X' '@' '~' 'o' are unknown" in heading and "--legend X=KIND" in heading
    assert len(quote) == 2
    (problem,) = error_of("map = 'S?!?G'").problems
    assert "'?' '!' are unknown" in problem.message and "[legend]" in problem.message


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.txt", "S,.,#\n.,.,G\n", "end the file's name in .csv"),
        ("a.txt", "S\t.\n.\tG\n", "end the file's name in .tsv"),
        ("a.csv", "S.#\n..G\n", "in .txt"),
        ("a.csv", "step,return\n" + "".join(f"{n},0.{n}\n" for n in range(40)), "not look like"),
        ("a.tsv", "S\t.\n#\t.\n", "has no goal"),
        ("a.csv", "\n\n", "empty"),
        ("a.csv", "," * 2000 + "\n" + "S\n" * 2000, "Cut it down"),
        ("a.xlsx", "", "Save its sheet as .csv"),
    ],
)
def test_no_dialect_is_guessed(write, name, text, words):
    message = refusal(write(name, text))
    assert words in message and message.count(name) == 1


def test_a_legend_may_give_the_standard_characters_other_meanings(write):
    path, meant = write("cellar.lvl", CELLAR), ["#####", "#S..#", "#.xG#", "#####"]
    world = load_world(path, legend=CELLAR_LEGEND)
    assert picture(world) == meant and world.shortest_path == 3 and not world.notes
    swap = {"S": "goal", "G": "start", "#": "floor", ".": "wall", " ": "ends"}
    for path in (write("a.txt", "S#G\n. ."), write("a.toml", "map = '''\nS#G\n. .'''")):
        world = load_world(path, legend=swap)
        assert picture(world) == ["G.S", "#x#"] and not world.notes


def test_a_moving_ai_map_takes_a_legend_too(write):
    path = write("a.map", map_text("..S", "G@x"))
    assert "--legend x=KIND" in refusal(path)
    world = load_world(path, legend={"S": "start", "G": "goal", "x": "ends"})
    assert picture(world) == ["..S", "G#x"] and not world.notes
    world = load_world(path, legend={"S": "start", "x": "ends"})
    assert picture(world) == ["..S", "G#x"] and "put the goal at 0,1." in world.notes[0]


@pytest.mark.parametrize(
    ("name", "text", "legend"),
    [
        ("a.lvl", CELLAR, CELLAR_LEGEND),
        ("a.csv", "go,,hole\nS,#,\n", {"go": "goal", "hole": "ends"}),
        ("a.map", map_text("TS.", "G.W"), {"S": "start", "G": "goal", "T": "ends"}),
        ("a.toml", "map = 'S%.G'", {"%": "floor", "G": "ends", ".": "goal"}),
    ],
)
def test_a_legend_survives_saving_converting_and_editing(write, tmp_path, name, text, legend):
    path = write(name, text)
    world = load_world(path, legend=legend)
    convert_world(world, tmp_path / "converted.toml")
    for again in (
        fw.Run.from_bytes(fw.Run(world, "random").to_bytes()).world,
        load_world(tmp_path / "converted.toml"),
        load_world(open_document(path, legend).save()),
    ):
        assert picture(again) == picture(world)
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("legend", "words"),
    [
        ({"X": "wal"}, "Did you mean 'wall'"),
        ({0: "floor"}, "a dict of"),
        ("X=wall", "dict of strings"),
        ({"X@": "wall"}, "one character"),
    ],
)
def test_a_wrong_legend_is_refused(write, legend, words):
    assert words in refusal(write("a.txt", CELLAR), legend=legend)
    assert "no map" in refusal("tiger", legend={"X": "wall"})


def test_the_editor_keeps_spaces_unless_they_could_be_misread(write):
    path = write("a.txt", "\n".join(OPEN) + "\n")
    document = open_document(path)
    document.paint(np.array([[1, 1]]), "#")
    assert document.save().read_text() == "###G\n ## \nS   \n"
    document.paint(np.array([[0, 0], [0, 2]]), ".")
    assert document.save().read_text() == ".##G\n.##.\n....\n"


def test_the_editor_never_loses_an_edge_that_is_drawn_with_a_tile_of_spaces(write):
    document = open_document(write("a.toml", "map = '.S G'\nlegend.' ' = { wall = true }\n"))
    document.paint(np.array([[0, 0]]), " ")
    document.paint(np.array([[2, 0]]), ".")
    assert picture(load_world(document.save())) == ["#S.G"]
