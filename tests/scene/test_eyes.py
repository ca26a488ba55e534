"""Through the agent's eyes, nothing shows that it has not sensed."""

import numpy as np
import pygame
import pytest
from PIL import Image, ImageSequence

from fogwalk import Run, load_world
from fogwalk.learning import FLOOR, UNSEEN, WALL
from fogwalk.scene.export import export_gif
from fogwalk.scene.overlay.places import place_at
from fogwalk.scene.overlay.senses import known_map, last_move, sensed_so_far, surroundings
from fogwalk.scene.scene import DrawOptions
from tests.scene.test_scene import DARK, colour_at, drawn, pixels, written

CORRIDOR = 'name = "A"\nmap = """\nS......{}\n.#.....{}\n"""\n[sight]\nradius = 2\n'


def steered(world, *actions, start=None):
    run = Run(world, "q-learning")
    if start is not None:
        run.move(start)
    for action in actions:
        run.steer(action)
    return run


def picture(run, *overlays, **options):
    return pixels(drawn(run.world, run.moment(), overlays=overlays, **options)[1])


@pytest.mark.parametrize("eyes", ["senses", "seen"])
@pytest.mark.parametrize("others", [(), ("heat", "policy"), ("wedges",), ("belief",)])
def test_worlds_that_differ_only_out_of_sight_look_the_same(tmp_path, eyes, others):
    ends = [("G", "#"), (".", "G")]
    one, two = (steered(written(tmp_path, CORRIDOR.format(*end)), "right") for end in ends)
    assert picture(one, *others) != picture(two, *others)
    for progress in 0.4, 1:
        looks = [picture(run, eyes, *others, progress=progress) for run in (one, two)]
        assert looks[0] == looks[1]


def test_no_overlay_gives_away_a_goal_that_is_in_view(tmp_path):
    ends = [("G", "."), (".", "G")]
    runs = [steered(written(tmp_path, CORRIDOR.format(*end)), start=(6, 0)) for end in ends]
    one, two = (picture(run, "seen", "heat", "policy") for run in runs)
    assert one == two != picture(runs[0], "seen")


@pytest.mark.parametrize("eyes", ["senses", "seen"])
@pytest.mark.parametrize(
    ("name", "starts", "action"),
    [("parr-russell", ("A+", "A-"), None), ("t-maze", ((1, 1), (2, 5)), "right")],
)
def test_places_that_feel_the_same_look_the_same(eyes, name, starts, action):
    world = load_world(name)
    one, two = (steered(world, *[action] * bool(action), start=start) for start in starts)
    assert picture(one) != picture(two)
    assert picture(one, eyes, "belief", "policy") == picture(two, eyes, "belief", "policy")
    scene, _ = drawn(world, one.moment(), overlays=(eyes,))
    assert not any(scene.pick((x, y)) for x in range(0, 640, 20) for y in range(0, 480, 20))


def test_seen_keeps_what_senses_forgets_and_only_that_can_be_pointed_at(tmp_path):
    run = steered(written(tmp_path, CORRIDOR.format("G", ".")), *["right"] * 4)
    scene, surface = drawn(run.world, run.moment(), overlays=("senses",))
    assert colour_at(scene, surface, 1.5, 1.5) == DARK.unseen
    scene, surface = drawn(run.world, run.moment(), overlays=("seen",))
    assert colour_at(scene, surface, 1.5, 1.5) == DARK.wall
    assert colour_at(scene, surface, 7.5, 0.5) == DARK.unseen
    assert scene.pick(scene.camera.to_pixels((6.5, 0.5))).cell == (6, 0)
    assert scene.pick(scene.camera.to_pixels((7.5, 0.5))) is None
    run.steer("right")  # the goal's cell is now in view, but it looks like any floor
    words = scene.describe(place_at(run.world, 7, 0), run.moment(), DrawOptions(("seen",)))
    assert words == "7,0  floor"


def test_the_agent_is_drawn_where_it_was_told_that_it_is(tmp_path):
    world = written(tmp_path, 'map = "..S...G"\n[sensors]\nwrong_cell = 1')
    moment = Run(world, "random").moment()
    scene, surface = drawn(world, moment, overlays=("senses",))
    assert colour_at(scene, surface, *scene.position(moment.state)) == DARK.unseen
    assert colour_at(scene, surface, *scene.position(moment.observation)) == DARK.accent


def test_a_cone_is_lit_and_laid_on_the_map_the_way_that_the_agent_faces(tmp_path):
    rows = "\n".join([".....", ".....", "..S.#", ".....", "....G"])
    text = f'map = """\n{rows}\n"""\n[motion]\nheadings = true\n[sight]\nradius = 2\nangle = 60'
    world = written(tmp_path, text)
    facing_right = int(world.grid.first_state[2, 2]) + 1
    moment = steered(world, start=facing_right).moment()
    sensed = sensed_so_far(moment, DrawOptions())
    known = known_map(moment, sensed, only_now=True)
    assert known.origin == (2, 2)
    assert [known.names[int(kind)] for kind in known.values.ravel()] == ["floor", "floor", "wall"]
    (around,) = surroundings(moment, sensed, [0])
    assert around.names[int(around.values[0, 2])] == "wall"  # straight ahead
    scene, surface = drawn(world, moment)
    ahead, behind, aside = (
        colour_at(scene, surface, *at) for at in [(3.5, 2.5), (1.5, 2.5), (2.5, 1.5)]
    )
    assert behind == aside != ahead


@pytest.mark.parametrize("headings", ["true", "false"])
def test_the_seen_map_is_every_view_that_the_agent_got_with_its_errors(
    tmp_path, monkeypatch, headings
):
    monkeypatch.setattr("fogwalk.scene.overlay.senses._STRETCH", 7)
    rows = "\n".join([".a..#..b", ".a.S..cb", "....#...", "Gcc....#"])
    legend = "\n".join(f'{char} = {{ symbol = "{char}" }}' for char in "abc")
    text = f'map = """\n{rows}\n"""\nstep_limit = 60\n[legend]\n{legend}\n'
    text += f"[motion]\nheadings = {headings}\n[sensors]\nwrong_cell = 0.2\n"
    text += "[sight]\nradius = 2\nmiss = 0.3\nmistake = 0.3\nnoise_symbols = 2"
    run, expected = Run(written(tmp_path, text), "random"), {}
    run.advance(episodes=1)
    for _ in range(40):
        moment = run.moment()
        expected = expected if moment.episode_steps else {}
        (x, y), upright = moment.seen.cell, np.rot90(moment.seen.view, -moment.seen.heading)
        for (row, column), code in np.ndenumerate(upright):
            if code != UNSEEN:
                name = {WALL: "wall", FLOOR: "floor"}.get(code) or run.world.symbols.names[code]
                expected[x + column - 2, y + row - 2] = name
        known = known_map(moment, sensed_so_far(moment, DrawOptions()), only_now=False)
        left, top = known.origin
        cells = np.argwhere(~np.isnan(known.values))
        assert {
            (left + j, top + i): known.names[int(known.values[i, j])] for i, j in cells
        } == expected
        run.advance(steps=1)


def test_a_shelf_that_was_missed_is_marked_on_the_true_map(tmp_path):
    def marked(miss):
        text = f'map = "GS.a"\n[legend]\na = {{ symbol = "a" }}\n[sight]\nmiss = {miss}'
        moment = Run(written(tmp_path, text), "random").moment()
        _, surface = drawn(moment.world, moment, legend=False)
        return pygame.mask.from_threshold(surface, DARK.bad, (1, 1, 1)).count() > 0

    assert (marked(1), marked(1e-9)) == (True, False)


def test_cards_show_what_the_sensors_reported_even_if_it_is_false(tmp_path):
    text = 'map = "S.G"\n[sensors]\nwalls = ["left", "right"]\nmiss = 1\nfalse_alarm = 1'
    moment = Run(written(tmp_path, text), "random").moment()
    (around,) = surroundings(moment, sensed_so_far(moment, DrawOptions()), [0])
    assert [around.names[int(kind)] for kind in around.values[1]] == ["floor", "floor", "wall"]
    assert np.isnan(around.values[[0, 2]]).all()


def test_a_long_episode_is_whole_with_a_replay_even_one_that_is_a_little_late(tmp_path):
    run = steered(written(tmp_path, "step_limit = 900\n" + CORRIDOR.format("G", ".")))
    for action in ["right"] * 5 + ["up"] * 300:
        run.steer(action)
    late = run.episode_so_far()
    run.steer("up")
    assert sensed_so_far(run.moment(), DrawOptions()).missing == 50
    sensed = sensed_so_far(run.moment(), DrawOptions(episode=late))
    assert sensed.observations.tolist() == run.episode_so_far().observations.tolist()
    assert sensed.missing == 0


def test_a_class_that_steers_blind_is_told_the_reward_and_the_ending(tmp_path):
    run = steered(written(tmp_path, 'map = "S.G"'), "right")
    assert last_move(run.moment()) == "Took right: reward 0."
    run.steer("right")
    assert last_move(run.moment()) == "Took right: reward 1. Goal! A new episode begins."


def test_an_animation_uncovers_the_map_and_never_covers_it_again(tmp_path):
    run = steered(written(tmp_path, CORRIDOR.format("G", ".")), *["right"] * 7)
    run.seek(0)
    export_gif(tmp_path / "eyes.gif", run, overlays=["seen"], theme="dark", width=400)
    frames = ImageSequence.Iterator(Image.open(tmp_path / "eyes.gif"))
    dark = [(np.array(each.convert("RGB")).sum(axis=2) < 45).mean() for each in frames]
    assert dark[0] > 2 * dark[-1]
    assert np.diff(dark).max() < 0.02
