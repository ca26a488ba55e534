"""The worlds that need memory, and the tiles that have an observation of their own."""

import numpy as np
import pytest

from fogwalk import paths, solve
from fogwalk.errors import FogwalkError
from fogwalk.world import load_world
from fogwalk.world.convert import convert_world
from fogwalk.world.t_maze import t_maze_text
from tests.world.helpers import (
    assert_sound,
    dense_sensor,
    dense_transitions,
    error_of,
    grid_text,
    world_of,
)


def sights(world):
    """By state's name, what may be observed there."""
    model = world.model
    return {
        state: {model.observation_names[seen] for seen in np.flatnonzero(row)}
        for state, row in zip(model.state_names, dense_sensor(model), strict=True)
    }


def test_a_tile_is_seen_as_its_sign_even_by_faulty_sensors():
    legend = """
        [legend]
        a = { seen_as = "sign" }
        b = { seen_as = "sign" }
        x = { seen_as = "sign", ends = true }
        y = { ends = true }
        [sensors]
        walls = ["up"]
        miss = 0.5
    """
    world = world_of(grid_text("xa.bG", "y####", tables=legend))
    assert_sound(world)
    seen = sights(world)
    assert seen["0,0"] == seen["1,0"] == seen["3,0"] == {"sign"}
    assert (seen["2,0"], seen["4,0"], seen["0,1"]) == ({"wall up", "no wall"}, {"goal"}, {"y"})


def test_a_sign_is_refused_where_it_could_not_be_seen():
    tile = '[legend]\na = { seen_as = "sign"%s }\n'
    assert "wall sensors" in str(error_of(grid_text("a.G", tables=tile % "")))
    solid = tile % ", wall = true" + '[sensors]\nwalls = ["up"]'
    assert "is solid" in str(error_of(grid_text("a.G", tables=solid)))


def test_the_bundled_t_maze_is_the_generated_one():
    assert (paths.bundled("worlds") / "t-maze.toml").read_text("utf-8") == t_maze_text(5)


@pytest.mark.parametrize("length", [1, 12, 1000])
def test_only_the_sign_tells_the_two_t_mazes_apart(length):
    world = load_world(f"t-maze-{length}")
    seen = sights(world)
    assert world.shortest_path == length + 2
    assert [x for x in range(length + 2) if seen[f"{x},1"] != seen[f"{x},5"]] == [0]
    assert all(seen[f"{x},1"] == {"wall up+down"} for x in range(1, length + 1))


@pytest.mark.parametrize("length", [0, 1001])
def test_an_impossible_corridor_is_refused(length):
    with pytest.raises(FogwalkError, match="from 1 to 1,000"):
        load_world(f"t-maze-{length}")


def test_a_t_maze_takes_options_and_gives_way_to_a_users_world():
    assert load_world("t-maze-9", step_limit=30).step_limit == 30
    paths.user("worlds").mkdir(parents=True, exist_ok=True)
    (paths.user("worlds") / "t-maze-9.toml").write_text(grid_text("S.G"))
    assert load_world("t-maze-9").model.states == 3


def test_only_the_priest_tells_heaven_from_hell():
    seen = sights(load_world("heaven-hell"))
    cells = [tuple(map(int, name.split(","))) for name in seen]
    differing = [(x, y) for x, y in cells if x < 7 and seen[f"{x},{y}"] != seen[f"{x + 8},{y}"]]
    assert differing == [(0, 0), (6, 0), (6, 4)]  # the two doors, and the priest


def test_the_cheese_maze_is_the_public_one_until_the_cheese(public_data):
    ours = load_world("cheese-maze").model
    theirs = load_world(public_data / "pomdp/cheese.95.POMDP").model
    order = [*range(9), 10, 9]  # they number the cheese last, and their actions N, S, E, W
    moves = dense_transitions(ours)[order][:, [0, 2, 1, 3]][:, :, order]
    assert np.array_equal(moves[:10], dense_transitions(theirs)[:10])
    mine, public = dense_sensor(ours)[order], dense_sensor(theirs)[:11]
    assert np.array_equal(mine @ mine.T, public @ public.T)  # the same cells look alike


def test_the_best_returns_agree_with_those_of_the_public_files(tmp_path):
    """Those files give no first observation, and two of them start again after the goal."""

    def best(name):
        convert_world(load_world(name), blind := tmp_path / f"{name}.pomdp")
        return [solve(world, gap=1e-5, work=10**6).lower for world in (name, blind)]

    assert best("t-maze") == pytest.approx([4 * 0.9**6, 1.913], abs=5e-4)
    seeing, _ = best("heaven-hell")  # there, heaven pays on the step that leaves it
    assert 0.99 * seeing / (1 - 0.99**2 * seeing) == pytest.approx(6.208, abs=5e-4)
    seeing, blind = best("cheese-maze")  # there, leaving the cheese takes a step
    assert blind / (1 - 0.95**2 * seeing) == pytest.approx(3.486, abs=5e-4)
