"""Beliefs, an agent's own pictures and the meaning of its memory, as they are drawn."""

import numpy as np
import pygame
import pytest
from PIL import Image

from fogwalk import Run
from fogwalk.engine.evaluation.recall import Recall
from fogwalk.learning import Agent, AlphaVectors, CellMap, Matrix
from fogwalk.scene import probabilities
from fogwalk.scene.charts import draw_chart
from fogwalk.scene.export import export_present
from fogwalk.scene.overlay.places import place_at
from fogwalk.scene.overlay.registry import own_overlays
from fogwalk.scene.overlay.values import resolve
from fogwalk.scene.scene import DrawOptions
from tests.scene.test_scene import DARK, colour_at, drawn, pixels, written

NAN = np.nan


class Mapper(Agent):
    def act(self, seen, rng):
        return 1

    def pictures(self):
        return {
            "Map": CellMap([[2, 0, 1, NAN]], ["floor", "wall", "door"], origin=(-1, 0)),
            "Guess": CellMap([[0.0, 1.0]], origin=(3, 0)),
            "Table": Matrix([[1, 2], [3, NAN]], ["a", "b"], ["x", "y"]),
        }


class Counter(Agent):
    """It listens for ever, and keeps the tiger's score, up to two either way."""

    def setup(self, task):
        self.count = 0

    def begin(self, seen):
        self.count = 0

    def act(self, seen, rng):
        return 0

    def learn(self, step):
        self.count = max(-2, min(2, self.count + (1 if step.next.obs == 0 else -1)))

    def memory_state(self):
        return np.array([self.count])


@pytest.fixture
def printed(monkeypatch):
    """The probabilities that are written, in order."""
    texts, chip = [], probabilities.chip
    monkeypatch.setattr(
        probabilities, "chip", lambda text, *look: texts.append(text) or chip(text, *look)
    )
    return texts


def test_a_belief_is_printed_and_a_colour_always_means_the_same(printed):
    run, colours = Run("tiger", "random"), []
    for _ in range(2):
        fill, _ = resolve(run.world, run.moment(), DrawOptions(("belief",)))
        colours.append(fill.colours(fill.values(np.arange(2)).max(axis=0), DARK)[0])
        drawn(run.world, run.moment(), overlays=("belief",))
        run.steer("listen")
    assert printed == ["0.50", "0.50", "0.85", "0.15"]
    assert colours[0] != colours[1]


def test_small_cells_print_the_sum_over_their_headings(tmp_path, printed):
    text = 'map = "..G"\n[motion]\nheadings = true\n[sensors]\nwalls = ["front"]\n'
    run = Run(written(tmp_path, text), "random")
    run.move((0, 0))
    # Three headings face a wall in the first cell and two in the second.
    is_wall = run.world.grid.readings(run.moment().observation)[0]
    assert is_wall
    drawn(run.world, run.moment(), (230, 200), overlays=("belief",), legend=False)
    assert printed == ["0.60", "0.40"]
    printed.clear()
    drawn(run.world, run.moment(), overlays=("belief",))
    assert printed == ["0.20"] * 5


def test_only_certainty_is_printed_as_one():
    assert list(map(probabilities.worded, (1.0, 0.9999, 0.994))) == ["1", ">0.99", "0.99"]


def test_an_agents_map_replaces_the_true_one_and_its_guess_lies_on_it(tmp_path):
    run = Run(written(tmp_path, 'map = """\nS....G\n......\n"""'), Mapper)
    moment = run.moment()
    keys = [overlay.key for overlay in own_overlays(moment)]
    assert keys == ["map:Map", "picture:Guess", "chart:Table"]
    scene, surface = drawn(run.world, moment, overlays=tuple(keys[:2]))
    assert colour_at(scene, surface, 1.5, 0.5) == DARK.wall  # which is floor, really
    assert colour_at(scene, surface, 2.5, 0.5) == colour_at(scene, surface, 5.5, 0.5) == DARK.unseen
    assert sum(colour_at(scene, surface, 4.5, 0.5)) > 2 * sum(colour_at(scene, surface, 3.5, 0.5))
    place = place_at(run.world, 4, 0)
    assert "Guess: 1" in scene.describe(place, moment, DrawOptions(("picture:Guess",)))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: CellMap([1, 2]), "indexed"),
        (lambda: CellMap([[2]], ["floor", "wall"]), "from 0 to 1"),
        (lambda: Matrix([[1, 2]], ["a"], ["x"]), "one name for each"),
        (lambda: AlphaVectors([[1, 2]], ["a"], ["x", "y"], 1.5), "probability"),
        (lambda: AlphaVectors([[1, 2, 3]], ["a"], ["x", "y"], 0), "two states"),
        (lambda: np.zeros(3), "where a CellMap"),
    ],
)
def test_a_wrong_picture_is_reported_and_the_scene_is_still_drawn(make, words):
    class Wrong(Mapper):
        def pictures(self):
            return {"It": make()}

    moment = Run("cliff", Wrong).moment()
    drawn(moment.world, moment, overlays=("picture:It",))
    assert words in moment.problems[0]


def test_alpha_vectors_colour_each_belief_by_its_best_action():
    alpha = AlphaVectors([[1, -1], [0.5, 0.5], [-1, 1]], ["a", "b", "c"], ["x", "y"], 0.9)
    surface = pygame.Surface((600, 500), 0, 32)
    draw_chart(surface, "", alpha, ["c", "b", "a"], DARK, 1)

    def columns(colour):
        return np.flatnonzero(
            (pygame.surfarray.array3d(surface)[:, 60:400] == colour).all(2).any(1)
        )

    a, b, c = map(columns, DARK.series[2::-1])
    shares = (np.array([a.max(), b.min(), b.max(), c.min()]) - a.min()) / (c.max() - a.min())
    assert shares == pytest.approx([0.25, 0.25, 0.75, 0.75], abs=0.02)


@pytest.mark.parametrize("size", [(1, 1), (150, 130), (640, 480)])
@pytest.mark.parametrize(
    "chart",
    [
        Matrix(np.zeros((0, 0)), [], []),
        Matrix([[NAN]], ["a"], ["x"]),
        Matrix([[np.inf, -1e308, 1e308]], ["a" * 200], ["x", "", "z"], "r", "c", ["a"]),
        Matrix(np.eye(900), range(900), range(900)),
        AlphaVectors([[0, 0]], ["a"], ["x", "y"], 1),
        AlphaVectors([[1e308, -1e308], [0, 1e-300]], ["a", "b"], ["x", "y"], 0),
    ],
)
def test_any_chart_fills_any_surface(chart, size):
    surface = pygame.Surface(size, 0, 32)
    surface.fill((255, 0, 254))
    draw_chart(surface, "Title", chart, [], DARK, 1)
    assert not pygame.mask.from_threshold(surface, (255, 0, 254), (1, 1, 1)).count()


def test_a_memory_stands_for_the_places_that_it_was_held_in():
    recall = Recall(
        0,
        memories=np.array([[0.0]] * 4 + [[1.0]] * 30 + [[0.0]] * 9),
        observations=np.array([0] * 34 + [1] * 9),
        states=np.array([0, 0, 0, 1] + [2] * 30 + [3] * 9),
    )
    assert recall.places(np.array([0.0]), 0, 4).tolist() == [0.75, 0.25, 0, 0]
    assert recall.places(np.array([0.9]), 0, 4).tolist() == [0, 0, 1, 0]
    assert recall.places(np.array([0.0]), 2, 4) is None


def test_a_count_of_sounds_means_where_the_tiger_is_and_looking_changes_nothing(tmp_path):
    run = Run("tiger", Counter)
    run.advance(steps=30)
    digest, recall = run.digest(), run.recall()
    assert run.digest() == digest
    assert np.array_equal(recall.states, run.recall().states)
    # The count settles into a geometric distribution, so the odds at its ends are (0.85/0.15)^4.
    assert recall.places(np.array([2]), 0, 2)[0] > 0.98
    assert recall.places(np.array([-2]), 1, 2)[1] > 0.98
    assert recall.places(np.array([0]), 2, 2)[0] == pytest.approx(0.5, abs=0.2)
    assert run.recall(lambda _: True) is None

    options = {"overlays": ("memory",), "moment": run.moment(), "size": (900, 400)}
    scene, waiting = drawn(run.world, **options)
    assert pixels(waiting) != pixels(drawn(run.world, recall=recall, **options)[1])
    places = [scene.pick((x, y)) for x in range(0, 900, 10) for y in range(0, 400, 10)]
    assert {place.name for place in places if place} == {"tiger-left", "tiger-right"}
    export_present(tmp_path / "memory.png", run, overlays=["memory"], width=600)
    assert Image.open(tmp_path / "memory.png").width == 600
