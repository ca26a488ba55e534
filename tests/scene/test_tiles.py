import numpy as np
import pygame
import pytest

import fogwalk as fw
from fogwalk.scene.draw.theme import load_theme
from fogwalk.scene.overlay.places import place_at
from fogwalk.scene.overlay.subject import subject_of
from fogwalk.scene.scene import DrawOptions, Scene
from tests.runs import steered, world_from
from tests.world.tile_worlds import mixed

HALL = 'map = "K.SD.G"\n[legend]\nK = { key = "red" }\nD = { door = "red" }\n[sensors]\n'


def drawn(moment, *overlays, **options):
    scene, surface = Scene(moment.world, load_theme("dark")), pygame.Surface((800, 500), 0, 32)
    scene.draw(surface, moment, DrawOptions(overlays=overlays, **options))
    return scene, surface


def values(moment, overlay):
    """Along the hall, as the map draws them."""
    fill = subject_of(moment.world, moment, DrawOptions(overlays=(overlay,))).fills[0]
    return fill.values(moment.world.grid.first_state[0, :5])[:, 0], fill.note


def test_the_door_and_the_key_are_drawn_until_the_key_is_taken():
    def reds(moment):
        scene, surface = drawn(moment, trail=False)
        spots = (scene.camera.to_pixels(at) for at in [(0.56, 0.5), (3.2, 0.5)])
        return [surface.get_at(spot).r > 2 * surface.get_at(spot).b for spot in spots]

    run = fw.Run(world_from(HALL), "random")
    assert reds(run.moment()) == [True, True]
    assert reds(steered(run, "left left right right").moment()) == [False, False]


def test_overlays_show_the_present_load_and_say_so():
    run = steered(fw.Run(world_from(HALL), "random"), "left right right")
    shown, note = values(run.moment(), "visits")
    assert np.array_equal(shown, [np.nan, 1, 3, np.nan, np.nan], equal_nan=True)
    assert "what it carries now" in note
    moment = steered(run, "left left right").moment()
    assert np.array_equal(values(moment, "visits")[0], [1, 1, *[np.nan] * 3], equal_nan=True)
    scene = drawn(moment)[0]
    words = scene.describe(place_at(moment.world, 1, 0), moment, DrawOptions(overlays=("visits",)))
    assert "Visits: 1" in words


def test_a_belief_is_summed_over_what_may_be_carried():
    run = steered(fw.Run(world_from(HALL + "carried = false"), "random"), "left left right")
    shown, note = values(run.moment(), "belief")
    assert shown[1] == 1 and "whatever it carries" in note


def test_the_agents_eyes_do_not_give_away_a_load_that_it_is_not_told():
    world, pictures = world_from(HALL + "carried = false"), []
    for place in "1,0", "1,0 +red":
        run = fw.Run(world, "random")
        run.move(place)
        pictures.append(pygame.image.tobytes(drawn(run.moment(), "senses", "policy")[1], "RGB"))
    assert pictures[0] == pictures[1]


@pytest.mark.parametrize("seed", range(6))
def test_every_overlay_can_be_drawn_on_mixed_tiles(seed):
    run = fw.Run(mixed(seed)[0], "q-learning", seed)
    run.advance(steps=300)
    sets = [("heat", "policy"), ("wedges", "greedy"), ("belief",), ("aliasing",), ("seen",)]
    pictures = {
        pygame.image.tobytes(drawn(run.moment(), *overlays, progress=0.4)[1], "RGB")
        for overlays in sets
    }
    assert len(pictures) == len(sets)


def test_an_absent_policy_is_not_said_to_be_for_a_load():
    moment = fw.Run(world_from(HALL), "recurrent").moment()
    arrows = subject_of(moment.world, moment, DrawOptions(overlays=("policy",))).arrows
    assert arrows.note == "this agent does not say how it chooses"
