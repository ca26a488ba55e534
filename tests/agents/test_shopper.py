"""The shopper: its map, its search, its relations and what it shows."""

import tomllib
from functools import cache

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.errors import FogwalkError
from fogwalk.world import WorldSource, world_from_source
from fogwalk.world.stores import store_text
from tests.runs import world_from

LEGEND = """
[legend]
M = { symbol = "meat" }
F = { symbol = "fish" }
O = { ends = true }
C = { restart = true }
W = { water = true }
"""
STEPPED_ON = LEGEND.replace('"meat"', '"meat", wall = false')
TESTED = range(31, 37)


def small(rows, more="", goal="meat", legend=LEGEND):
    return world_from(f"goal = '{goal}'\nmap = '''\n{rows}\n'''\n{legend}\n{more}")


def store(seed, goal=None, more="", turned=False):
    text = store_text(seed) + more
    if turned:
        rows = tomllib.loads(text)["map"].strip()
        text = text.replace(rows, "\n".join(map("".join, zip(*rows.split(), strict=True))))
    return world_from_source(WorldSource(text=text, goal=goal))


def after(episodes, world, seed=0, handover=None, **params):
    run = fw.Run(world, "shopper", seed, params, transfer_from=handover)
    run.advance(episodes=episodes)
    assert run.interpreted_because is None
    return run


def next_episode(run):
    steps, goals = run.steps, run.goals
    run.advance(episodes=1)
    assert run.goals == goals + 1
    return run.steps - steps


@cache
def relations(stores=6):
    earlier = relations(stores - 1) if stores > 1 else None
    return after(1, store(200 + stores), stores, earlier, survey=True).handover()


@cache
def errands(more="", turned=False):
    return [store(seed, goal, more, turned) for seed in TESTED for goal in store(seed).goals]


def first_goal(handover, worlds):
    runs = [after(1, world, seed, handover) for seed, world in enumerate(worlds)]
    assert all(run.goals for run in runs)
    return np.mean([run.steps for run in runs])


def own_map(run):
    """The name of what it believes stands in each cell, by (x, y)."""
    picture = run.moment().pictures["Its map"]
    left, top = picture.origin
    known = np.argwhere(~np.isnan(picture.values))
    return {(x + left, y + top): picture.names[int(picture.values[y, x])] for y, x in known}


def mapped_rightly(run):
    """The share of the floor and the departments' cells on its map that are as they really are."""
    grid, believed = run.world.grid, own_map(run)
    right = []
    for (x, y), name in believed.items():
        symbol = grid.symbol_at[y, x]
        plain = ("wall",) if grid.solid[y, x] else ("floor", "noise")
        right.append(name in ((grid.symbol_names[symbol],) if symbol >= 0 else plain))
    assert all((x, y) in believed for y, x in np.argwhere(~grid.solid))
    return np.mean(right)


def test_relations_find_the_goal_sooner_and_spoiled_ones_cost_little():
    alone = first_goal(None, errands())
    assert first_goal(relations(), errands()) < min(60, alone / 1.25)
    assert first_goal(relations().controlled("goal-only", 0), errands()) > 0.95 * alone
    for control in ("shuffled", "reversed"):
        assert 0.9 < first_goal(relations().controlled(control, 0), errands()) / alone < 1.3


def test_it_notices_a_turned_store_and_relations_that_do_not_hold():
    def verdict(world, handover):
        return dict(after(1, world, 0, handover, survey=True).moment().status)["They hold here"]

    assert verdict(store(31), relations()) == "100% sure"
    assert verdict(store(31, turned=True), relations()) == "100% sure, turned"
    assert verdict(store(31), relations().controlled("reversed", 0)) == "0% sure"


@pytest.mark.parametrize("more", ["", "angle = 90\n[motion]\nheadings = true"])
def test_a_survey_maps_the_whole_store(more):
    run = after(1, store(31, more=more), survey=True)
    assert run.goals == 1
    assert mapped_rightly(run) == 1


def test_more_looks_outvote_errors_of_sight():
    run = after(1, store(31, more="miss = 0.15\nmistake = 0.15"), survey=True)
    assert mapped_rightly(run) > 0.98


@pytest.mark.parametrize(
    "more",
    [
        "miss = 0.2\nmistake = 0.1",
        "[motion]\nslip = 0.2",
        "angle = 120\n[motion]\nheadings = true\nslip = 0.1",
    ],
)
def test_relations_help_with_slips_errors_and_cones(more):
    assert first_goal(relations(), errands(more)) < first_goal(None, errands(more)) / 1.15


def test_it_settles_on_the_shortest_route():
    worlds = errands()[::7]
    routes = [next_episode(after(15, world)) for world in worlds]
    assert routes == [world.shortest_path for world in worlds]
    assert first_goal(None, worlds) > 1.3 * np.mean(routes)


def test_the_size_of_the_map_and_its_place_in_it_change_nothing():
    text = store_text(31).replace("noise_symbols = 10", "")
    rows = tomllib.loads(text)["map"].strip()
    sealed = ["." * 24 + row + "." * 7 for row in rows.split()]
    padded = text.replace(rows, "\n".join(["." * len(sealed[0])] * 10 + sealed))
    runs = [after(1, world_from(each), 0, relations()) for each in (text, padded)]
    one, other = ([move.action for move in run.moment().recent] for run in runs)
    assert runs[0].steps == runs[1].steps
    assert one == other


@pytest.mark.parametrize("radius", [1, 3])
def test_it_finds_out_which_symbols_it_can_walk_through(radius):
    world = small("F.S.......M", f"[sight]\nradius = {radius}\nnoise_symbols = 5")
    assert next_episode(after(3, world)) == world.shortest_path == 7


@pytest.mark.parametrize("radius", [1, 3])
def test_a_goal_that_has_to_be_stepped_on(radius):
    world = small("S.....\n.##.#.\n....M.", f"[sight]\nradius = {radius}", legend=STEPPED_ON)
    assert next_episode(after(4, world)) == world.shortest_path == 6


def test_a_goal_that_looks_like_any_floor():
    world = small("S.....F\n.###...\n.......", goal="5,2")
    assert next_episode(after(5, world)) == world.shortest_path


@pytest.mark.parametrize("trap", "OCW")
def test_it_learns_to_go_round_what_looks_like_floor_and_is_not(trap):
    world = small(f"S..{trap}..M\n...{trap}...\n.......")
    assert next_episode(after(12, world)) == world.shortest_path == 9


def test_a_cliff_beside_the_start_is_not_taken_for_a_slip():
    world = small(
        "..#.#...\n..S.....\n#C.#M#.#\n.##...#.", "[sight]\nradius = 1", legend=STEPPED_ON
    )
    assert next_episode(after(5, world)) == world.shortest_path == 3


def test_with_short_sight_it_tries_symbols_that_may_be_short_cuts():
    legend = LEGEND + "N = { symbol = 'mat', wall = false }"
    world = small("S.N..M\n.#F#.#\n.....#", "[sight]\nradius = 1", legend=legend)
    assert next_episode(after(5, world)) == world.shortest_path == 4


def test_it_learns_what_unfamiliar_actions_do():
    actions = """[motion]
headings = true
[motion.actions]
hum = [{}]
reverse = [{ move = "back" }]
swing = [{ turn = "left" }]
"""
    run = after(10, small("S......\n.#####.\n.#M....", actions))
    assert max(next_episode(run) for _ in range(10)) <= 20


def test_it_finds_its_way_after_being_steered_or_moved():
    run = after(3, store(31))
    for action in ["left"] * 3 + ["right"] * 9:
        run.steer(action)
    assert next_episode(run) < run.world.shortest_path + 12
    run.move("20,15")
    assert next_episode(run) < 100


def test_its_map_is_kept_only_in_the_same_world_and_its_relations_anywhere():
    old = after(1, store(31), 0, relations())
    same = fw.Run(old.world, "shopper", tables_from=old)
    assert len(own_map(same)) >= len(own_map(old))
    other = fw.Run(store(32), "shopper", tables_from=old)
    fresh = after(1, store(32), 0, relations())
    assert len(own_map(other)) < 30
    assert next_episode(other) == fresh.steps


def test_relations_add_up_through_saves_and_serve_any_goal(tmp_path):
    after(1, store(31, "fish"), 0, relations(), survey=True).save(path := tmp_path / "a.fogwalk")
    run = fw.Run(store(32, "rice"), "shopper", transfer_from=path)
    assert dict(run.moment().status)["Relations"] == "from 7 stores"
    assert run.spec.handover == fw.Run.load(path).handover()
    with pytest.raises(FogwalkError, match="none of the source's symbols"):
        fw.Run(small("S..T", goal="tea", legend="[legend]\nT = { symbol = 'tea' }"), "shopper",
               transfer_from=path)  # fmt: skip


def test_why_and_the_guess_follow_the_relations():
    # Meat lay 10 cells to the right of fish, and level with it.
    source = small("\n".join(["#####F#########M" + "#" * 30, "." * 46, "S" + "." * 45]))
    target = small("\n".join(["M" + "." * 29, "#" * 6 + "F" + "#" * 22 + ".", "S" + "." * 29]))
    run = fw.Run(target, "shopper", transfer_from=after(1, source, survey=True))
    while "fish" not in own_map(run).values():
        run.advance(steps=1)
    hint = (
        "fish came into view, and meat is usually 9 to 11 cells left or right of fish, and 0 to 2"
    )
    assert hint in str(run.explain())
    guess = run.moment().pictures["Its guess"]
    left, top = guess.origin
    level_with_fish = guess.values[0 - top, 8 - left : 30 - left]
    assert 14 <= 8 + np.nanargmax(level_with_fish) <= 18
    assert np.isnan(guess.values[2 - top, 0 - left])  # it has seen the entrance
    assert set(run.moment().pictures["Relations"].marked) == {"the entrance", "fish"}


def test_it_needs_to_know_its_cell():
    with pytest.raises(FogwalkError, match="needs to observe its cell"):
        fw.Run("corner-shop", "shopper")
