import numpy as np

from fogwalk.world import WorldSource
from fogwalk.world.edit.document import Document
from fogwalk.world.edit.region import Region
from tests.world.helpers import grid_text, world_of


def document_of(*rows, **more):
    return Document(WorldSource(text=grid_text(*rows, **more)))


def test_a_moved_region_leaves_floor_and_harms_nothing_that_it_passes_over():
    document = document_of("S#....", "#..G..")
    region = Region.between(document, (1, 1), (-3, -3))
    for x in range(1, 9):
        region = region.moved(document, (x, x))
    assert document.draft.rows() == ["....S#", "...G#."] and region.corner == (4, 0)


def test_a_region_covers_what_is_under_it_for_good_once_something_else_changes():
    document = document_of("#G..")
    region = Region.between(document, (0, 0), (0, 0)).moved(document, (1, 0))
    document.paint(np.array([[3, 0]]), "S")
    region.moved(document, (2, 0))
    assert document.draft.rows() == ["..#S"]


def test_a_copy_leaves_the_original_and_erasing_it_uncovers_the_map():
    document = document_of("S#..G")
    copy = Region.between(document, (0, 0), (1, 0)).moved(document, (3, 0), copying=True)
    assert document.draft.rows() == ["S#.S#"]
    copy.erase(document)
    assert not document.has_unsaved_edits


def test_cells_that_keys_name_move_with_the_region():
    keys = 'start = [0, 0]\ngoal = "1,1"\nends = ["3,0", "0,1"]'
    document = document_of("....", "....", keys=keys)
    Region.between(document, (0, 0), (1, 1)).moved(document, (1, 0))
    spec = document.spec
    assert (spec.start, spec.goal, spec.ends) == ([1, 0], [2, 1], ["3,0", "1,1"])


def test_pasting_into_another_map_brings_the_meaning_of_each_tile():
    tiles = "[legend]\nA = { reward = 2 }\nB = { ends = true }\nC = { wind = [1, 0] }\n"
    source = document_of("ABC#", tables=tiles)
    clip = Region.between(source, (0, 0), (3, 0)).copy(source)
    tiles = "[legend]\nA = { wall = true }\nP = { ends = true }\n"
    target = document_of("S.G", "AAA", tables=tiles)
    for _ in range(2):
        assert Region.pasted(target, clip, (1, 1)).size == (3, 1)
    grid = world_of(target.text()).grid
    reward, pit, wind = (grid.tiles[index] for index in grid.tile_at[1])
    assert (reward.reward, pit.ends, wind.wind) == (2, True, [1, 0])
    assert target.draft.rows()[1][1:] == "PC" and len(target.spec.legend) == 4
