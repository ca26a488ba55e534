import csv

import pytest

from fogwalk.world import load_world
from tests.world.helpers import error_of, outcomes_of, world_of


def map_text(*rows):
    return f"type octile\nheight {len(rows)}\nwidth {len(rows[0])}\nmap\n" + "\n".join(rows)


def test_public_maps_give_their_expected_values(public_data):
    with (public_data / "maps/expected.tsv").open() as file:
        table = list(csv.DictReader(file, delimiter="\t"))
    assert len(table) == 8
    for row in table:
        world = load_world(public_data / "maps" / row["file"])
        grid = world.grid
        start = grid.position(world.model.start.argmax())
        found = (grid.width, grid.height, world.model.states, *start, world.shortest_path)
        columns = ("width", "height", "passable", "start_x", "start_y", "shortest_path_4")
        assert found == tuple(int(row[column]) for column in columns)
        assert world.goal == f"{row['goal_x']},{row['goal_y']}"
        assert world.step_limit > world.model.states


def test_s_and_g_are_only_ground_and_water_is_not_entered_from_it():
    text = map_text(".@GS..", "TO.WW.")
    world = world_of(text, "map")
    assert (world.goal, world.shortest_path) == ("5,1", 4)
    assert outcomes_of(world, "3,0", "down") == {("3,0", 0, False): 1}
    assert world_of(text, "map", start=(3, 1), goal=(5, 1)).shortest_path == 2


def test_the_missing_end_is_chosen_to_suit_the_given_one():
    text = map_text("..@....")
    assert world_of(text, "map", start=(6, 0)).goal == "3,0"
    assert world_of(text, "map", goal=(0, 0)).shortest_path == 1


@pytest.mark.parametrize(
    ("text", "options", "line", "words"),
    [
        (map_text("...", ".#."), {}, 6, "'#' is unknown"),
        (map_text("...", ".."), {}, 6, "the width is 3"),
        (map_text("...") + "\n...", {}, 2, "there are 2 rows"),
        (map_text("...").replace("height 1", "height 2000000000"), {}, 2, "1 to 1024"),
        (map_text("...").replace("map", ""), {}, 4, "header"),
        (map_text("...."), {"step_limit": 2}, 0, "3 steps away"),
        (map_text("..@."), {"start": (0, 0), "goal": (3, 0)}, 0, "cannot be reached"),
        (map_text("..@."), {"start": (2, 0)}, 0, "cannot stand"),
    ],
)
def test_mistakes_are_placed(text, options, line, words):
    (problem,) = error_of(text, "map", **options).problems
    assert problem.line == line and words in problem.message, problem
