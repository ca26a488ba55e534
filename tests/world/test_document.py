import numpy as np
import pytest

from fogwalk.errors import FogwalkError
from fogwalk.world import load_world, world_from_source
from fogwalk.world.edit.brushes import flood, line, rectangle
from fogwalk.world.edit.document import ChangedOnDiskError, Document
from tests.world.test_moving_ai import map_text

TEXT = """\
# Above everything
discount = 0.9  # beside a key
map = '''
  #####
  #S.G#
  #####
'''  # after the map

[sight]  # beside a table
radius = 2
"""


def opened(tmp_path, text=TEXT, name="mine.toml"):
    (tmp_path / name).write_bytes(text.encode())
    world = load_world(tmp_path / name)
    return Document(world.source, world.path)


def rows(document):
    return ["".join(map(chr, row)) for row in document.cells]


def paint(document, x, y, char):
    document.paint(np.array([[x, y]]), char)
    document.finish_step()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_saving_changes_only_what_was_edited(tmp_path, newline):
    document = opened(tmp_path, TEXT.replace("\n", newline))
    paint(document, 2, 0, ".")
    document.set(("discount",), 0.5)
    document.set(("sight", "radius"), 4)
    expected = TEXT.replace("#####", "##.##", 1).replace("0.9", "0.5").replace("= 2", "= 4")
    assert document.save().read_bytes().decode() == expected.replace("\n", newline)
    assert not document.has_unsaved_edits


def test_new_keys_and_tiles_land_in_the_right_tables(tmp_path):
    document = opened(tmp_path)
    document.set(("step_limit",), 77)
    document.set(("motion", "slip"), 0.25)
    assert [document.add_tile(symbol=name) for name in ("salt", "肉")] == ["A", "肉"]
    document.set(("legend", "A", "colour"), "#112233")
    paint(document, 2, 0, "肉")
    world = load_world(document.save())
    assert (world.step_limit, world.goals) == (77, ("肉",))
    assert "# beside a key\nstep_limit = 77\nmap" in world.source.text
    assert 'A = { symbol = "salt", colour = "#112233" }\n' in world.source.text
    assert all(comment in world.source.text for comment in ("# beside a table", "# after the map"))


def test_a_refused_value_changes_nothing(tmp_path):
    document = opened(tmp_path)
    with pytest.raises(FogwalkError, match="discount"):
        document.set(("discount",), 2)
    assert document.text() == TEXT


def test_undo_and_redo_go_by_whole_steps(tmp_path):
    document = opened(tmp_path)
    document.paint(line((0, 0), (9, 0)), ".")
    document.resize(6, 4)
    document.undo()
    assert (document.text(), document.can_undo, document.has_unsaved_edits) == (TEXT, False, False)
    document.redo()
    assert document.cells.shape == (4, 6)
    document.undo()
    paint(document, 2, 1, "#")
    assert not document.can_redo


def test_resizing_moves_the_outer_wall(tmp_path):
    document = opened(tmp_path)
    document.resize(6, 4)
    assert rows(document) == ["######", "#S.G.#", "#....#", "######"]
    document.resize(4, 3)
    assert rows(document) == ["####", "#S.#", "####"]


def test_a_bundled_world_is_saved_as_a_copy(home):
    world = load_world("cliff")
    paths = []
    for _ in range(2):
        document = Document(world.source, world.path)
        paint(document, 0, 0, "#")
        paths += [document.save(), document.save()]
    assert [path.name for path in paths] == ["my-cliff.toml"] * 2 + ["my-cliff-2.toml"] * 2
    assert paths[0].parent == home / "worlds" and world.path.read_text() == world.source.text
    with pytest.raises(FogwalkError, match="bundled"):
        document.save(world.path)


def test_a_file_that_changed_on_disk_is_not_overwritten(tmp_path):
    document = opened(tmp_path)
    paint(document, 2, 0, ".")
    document.path.write_text(TEXT + "# theirs")
    with pytest.raises(ChangedOnDiskError):
        document.save()
    assert document.path.read_text().endswith("# theirs") and document.has_unsaved_edits


def test_a_bare_map_stays_bare_until_it_needs_keys(tmp_path):
    document = opened(tmp_path, "S..G\n", "bare.txt")
    paint(document, 1, 0, "S")
    assert document.save().read_text() == "SS.G\n"
    document.set(("discount",), 0.5)
    assert document.save().name == "my-bare.toml"
    assert (tmp_path / "bare.txt").read_text() == "SS.G\n"


def test_a_moving_ai_map_is_saved_as_toml(tmp_path):
    document = opened(tmp_path, map_text("..T", "..."), "wood.map")
    assert rows(document) == ["S.T", "..G"]
    assert load_world(document.save()).shortest_path == 3


def test_drawing_a_goal_replaces_the_named_one():
    document = Document(load_world("store-a").source)
    paint(document, 39, 28, "G")
    assert world_from_source(document.source()).shortest_path == 1


def test_tools_cover_the_right_cells():
    assert sorted(line((0, 0), (2, 1)).tolist()) == [[0, 0], [1, 0], [1, 1], [2, 1]]
    assert len(line((5, 5), (5, 5), thickness=3)) == 9
    assert len(rectangle((3, 3), (0, 0), filled=False)) == 12
    assert flood(np.array([[0, 0, 1], [1, 1, 0]]), (0, 0)).tolist() == [[0, 0], [1, 0]]


@pytest.mark.parametrize(
    "tables",
    [
        "motion.slip = 0.1\nlegend.X.reward = 1",
        "motion = { slip = 0.1 }\nlegend = { X = { reward = 1 } }",
        "[legend.X]\nreward = 1\n[motion]\nslip = 0.1\n[legend.Y]\nends = true",
    ],
)
def test_tables_can_be_edited_however_they_are_written(tmp_path, tables):
    document = opened(tmp_path, f"map = 'S.XG'\n{tables}")
    document.set(("motion", "headings"), True)
    document.set(("legend", "X", "name"), "coin")
    document.set(("sight", "radius"), 5)
    document.set(("name",), 'It\'s "mine"')
    char = document.add_tile(symbol="tea")
    document.remove_tile("X")
    paint(document, 1, 0, "S")
    world = load_world(document.save())
    assert (world.name, world.grid.sight_radius, world.grid.has_headings) == (
        'It\'s "mine"',
        5,
        True,
    )
    assert char in world.grid.chars and rows(document) == ["SS.G"]
