"""Numbers on the map, and legends that always show."""

import numpy as np
import pygame
import pytest

from fogwalk import Run, load_world
from fogwalk.learning import Agent, CellMap
from fogwalk.scene import numerals as printing
from fogwalk.scene.comparison import Shown, arrange, on_one_scale
from fogwalk.scene.draw.camera import Camera
from fogwalk.scene.grid.layout import GridLayout
from fogwalk.scene.legend import Legend
from fogwalk.scene.overlay.fill import Fill, bare
from fogwalk.scene.overlay.registry import chosen_overlays, list_overlays
from fogwalk.scene.scene import DrawOptions, Scene
from tests.scene.test_scene import DARK, colour_at, drawn, trained, written


@pytest.fixture
def printed(monkeypatch):
    """Each number that is printed, with its pixel."""
    found, paint = [], printing.Numerals.paint

    def spy(self, surface, fill, values, spots, *rest, **named):
        found.extend(zip(values.tolist(), spots.tolist(), strict=True))
        return paint(self, surface, fill, values, spots, *rest, **named)

    monkeypatch.setattr(printing.Numerals, "paint", spy)
    return found


@pytest.mark.parametrize(
    ("values", "letters", "texts"),
    [
        ([0.843, 0.05, 3e-18, -0.5], 5, "0.84 0.05 0 −0.50"),
        ([0.843, -0.517], 4, "0.84 −.52"),
        ([-12.54, -3, 99.99], 5, "−12.5 −3.0 100.0"),
        ([-12.54, -3, 99.99], 4, "−13 −3.0 100"),
        ([123456, 2.5e6, -1234, -np.inf], 4, "123k 2.5M −1k −∞"),
        ([4e-7, 1e-9], 5, "4e−7 0"),
        ([1e300], 5, "1e300"),
    ],
)
def test_numbers_are_short(values, letters, texts):
    reach = max(abs(value) for value in values if np.isfinite(value))
    fill = Fill("", "", bare, 0, reach)
    assert printing.numerals(np.array(values), fill, letters) == texts.split()


def test_each_value_is_printed_on_the_side_of_its_action_if_there_is_room(tmp_path, printed):
    world = written(tmp_path, 'map = "S.G"')
    moment = Run(world, "q-learning").moment()
    moment.learner.q[:2] = [[1, 2, 3, 4], [5, 6, 7, 8]]
    scene, _ = drawn(world, moment, overlays=("wedges", "policy"))
    assert sorted(value for value, _ in printed) == list(range(1, 9))
    for value, pixel in printed:
        cell, action = divmod(int(value) - 1, 4)
        away = np.subtract(scene.camera.to_world(pixel), (cell + 0.5, 0.5))
        assert np.round(away * 2).tolist() == [[0, -1], [1, 0], [0, 1], [-1, 0]][action]
    printed.clear()
    drawn(world, moment, size=(170, 300), overlays=("wedges",))
    assert not printed
    drawn(world, moment, size=(170, 300), overlays=("heat",))
    assert [value for value, _ in printed] == [4, 8]


def test_a_graph_prints_its_values_too(printed):
    moment = trained("maximisation-bias").moment()
    drawn(moment.world, moment, size=(1000, 600), overlays=("heat",))
    live = moment.tables["q"][~moment.world.model.terminal]
    assert [value for value, _ in printed] == pytest.approx(live.max(axis=1))


@pytest.mark.parametrize("overlays", [("greedy",), ("heat", "policy"), ("wedges", "greedy")])
def test_the_trail_covers_no_arrow_or_number(tmp_path, overlays):
    world = written(tmp_path, 'map = "S...\\n....\\n...G"')
    run = Run(world, "q-learning", params={"initial": 0.0})
    run.advance(episodes=20)
    for action in "right", "right", "down", "left", "down":
        run.steer(action)
    plain, trailed = (
        pygame.surfarray.array3d(drawn(world, run.moment(), overlays=overlays, trail=trail)[1])
        for trail in (False, True)
    )
    inks = (plain == DARK.floor.ink).all(axis=2) | (plain == DARK.goal.ink).all(axis=2)
    is_changed = (plain != trailed).any(axis=2)
    assert inks.sum() > 500 and is_changed.sum() > 500
    assert not (inks & is_changed).any()


def test_tiles_say_what_entering_them_pays(tmp_path):
    legend = "m = {reward = -3}\nF = {ends = true}\nC = {reward = -100, restart = true}"
    world = written(
        tmp_path, f'map = "CSmG\\n#F##"\ngoal_reward = 2\nstep_reward = -1\n[legend]\n{legend}'
    )
    cells, texts = GridLayout(world).rewards
    assert dict(zip(cells, texts, strict=True)) == {0: "−100", 2: "−3", 3: "+2", 5: "−1"}


class Guesser(Agent):
    def act(self, seen, rng):
        return 0

    def pictures(self):
        return {"Visits": CellMap(np.ones((1, 4)))}


def test_a_picture_leaves_shelves_their_colours_and_gets_a_title_of_its_own(tmp_path):
    world = written(tmp_path, 'map = "S.Gt"\n[legend]\nt = {symbol = "i"}')
    moment = Run(world, Guesser).moment()
    plain, tinted = (
        drawn(world, moment, overlays=keys, legend=False) for keys in ((), ("picture:Visits",))
    )
    assert colour_at(*plain, 3.2, 0.5) == colour_at(*tinted, 3.2, 0.5)
    assert colour_at(*plain, 1.5, 0.2) != colour_at(*tinted, 1.5, 0.2)
    titles = [overlay.title for overlay in list_overlays(moment)]
    assert len(set(titles)) == len(titles)


def test_the_main_table_is_listed_once_and_still_answers_to_its_name():
    moment = Run("cliff", "q-learning").moment()
    keys = [overlay.key for overlay in list_overlays(moment)]
    assert [key for key in keys if key.startswith(("heat", "wedges"))] == ["heat", "wedges"]
    assert chosen_overlays(["wedges:q"], moment) == {"fill": "wedges"}


@pytest.mark.parametrize("size", [(900, 500), (420, 260), (700, 130), (200, 120)])
def test_a_legend_is_never_dropped_and_leaves_the_map_most_of_the_room(size, monkeypatch):
    areas, draw = [], Legend.draw
    monkeypatch.setattr(Legend, "draw", lambda self, to: (areas.append(to.size), draw(self, to)))
    moment = Run("grid-4x3", "q-learning").moment()
    scene = Scene(moment.world, DARK, 1.5)
    scene.draw(pygame.Surface(size, 0, 32), moment, DrawOptions(("wedges", "policy")))
    assert 0.05 < np.prod(areas[0]) / np.prod(size) <= 0.5


def compared(world, *agents, overlays=("heat", "policy")):
    moments = [Run(world, agent, params={"initial": value}).moment() for agent, value in agents]
    options = DrawOptions(overlays)
    return on_one_scale([Shown(Scene(each.world, DARK), each, options) for each in moments])


@pytest.mark.parametrize(("world", "is_stacked"), [("cliff", True), ("frozen-lake", False)])
def test_wide_worlds_stack(world, is_stacked):
    runs = compared(world, ("q-learning", 1.0), ("q-learning", 0.0))
    first, second = arrange(runs, pygame.Rect(0, 0, 1000, 600), lambda width: 30).areas
    assert first.size == second.size
    assert second.topleft == (first.bottomleft if is_stacked else first.topright)


def test_compared_values_share_a_scale_but_preferences_keep_their_own():
    world = load_world("frozen-lake")
    runs = compared(world, ("q-learning", -2.0), ("q-learning", -1.0), overlays=("heat",))
    for run, colour in zip(runs, (DARK.heat[0], DARK.heat[-1]), strict=True):
        run.scene.draw(surface := pygame.Surface((300, 300), 0, 32), run.moment, run.options)
        assert colour_at(run.scene, surface, 1.5, 0.2) == colour
    assert compared(world, ("q-learning", 1.0), ("onps", 5.0))[0].options.span is None


def test_a_portable_view_shows_as_much_of_the_world_in_any_frame():
    small, large = Camera((40, 30)), Camera((40, 30))
    large.frame = pygame.Rect(0, 0, 1280, 960)
    small.zoom_by(3, about=(100, 100))
    large.state = small.portable
    assert large.to_world((1280, 960)) == pytest.approx(small.to_world((640, 480)), abs=0.02)
