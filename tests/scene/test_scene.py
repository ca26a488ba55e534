"""What is drawn, checked pixel by pixel where the answer is known."""

import textwrap

import numpy as np
import pygame
import pytest

from fogwalk import Run, load_world
from fogwalk.scene.draw.camera import Camera
from fogwalk.scene.draw.text import elide, lettering
from fogwalk.scene.draw.theme import THEME_NAMES, load_theme
from fogwalk.scene.overlay.fill import Fill
from fogwalk.scene.overlay.places import appearance, place_of
from fogwalk.scene.overlay.registry import default_overlays, list_overlays, toggle_overlay
from fogwalk.scene.overlay.truth import truth_for
from fogwalk.scene.overlay.values import resolve
from fogwalk.scene.scene import DrawOptions, Scene
from fogwalk.world import list_worlds
from fogwalk.world.load import is_bundled
from tests.runs import world_from

DARK = load_theme("dark")


def drawn(world, moment=None, size=(640, 480), theme=DARK, **options):
    scene, surface = Scene(world, theme), pygame.Surface(size, 0, 32)
    scene.draw(surface, moment, DrawOptions(**options))
    return scene, surface


def colour_at(scene, surface, x, y):
    return tuple(surface.get_at([int(part) for part in scene.camera.to_pixels((x, y))]))[:3]


def legend_words(moment, *overlays, **options):
    scene, _ = drawn(moment.world, moment, overlays=overlays, **options)
    paragraphs = scene.legend(moment, DrawOptions(overlays, **options), 1)
    return [key.text for keys in paragraphs for key in keys]


def pixels(surface):
    return pygame.image.tobytes(surface, "RGB")


def trained(world, agent="q-learning", steps=500):
    run = Run(world, agent, seed=1)
    run.advance(steps=steps)
    return run


def written(tmp_path, text):
    (path := tmp_path / "world.toml").write_text(text, encoding="utf-8")
    return load_world(path)


@pytest.mark.parametrize("name", [k for k, path in list_worlds().items() if is_bundled(path)])
def test_every_overlay_changes_the_picture_and_none_changes_the_run(name):
    world = load_world(name)
    run = trained(world, "symbol-importance" if world.symbols else "sarsa", 3001)
    world, digest, moment, changes = run.world, run.digest(), run.moment(), run.explain().changes
    world = moment.world  # it may have changed on the way
    keys = [overlay.key for overlay in list_overlays(moment)]
    look = {"changes": changes, "truth": truth_for(keys, moment)}
    for first, theme in enumerate(map(load_theme, THEME_NAMES)):  # the themes take turns
        plain = pixels(drawn(world, moment, theme=theme, **look)[1])
        for key in keys[(first + len(name)) % 2 :: 2]:
            _, surface = drawn(world, moment, theme=theme, overlays=(key,), **look)
            assert pixels(surface) != plain, key
    assert run.digest() == digest


@pytest.mark.parametrize("name", ["store-b", "office", "parr-russell"])
def test_picking_finds_every_state_where_it_is_drawn(name):
    scene, _ = drawn(world := load_world(name))
    for state in range(world.model.states):
        assert state in scene.pick(scene.camera.to_pixels(scene.position(state))).states
    assert scene.pick((-5, 3)) is None


@pytest.mark.parametrize("name", ["store-a", "office", "tiger"])
def test_cached_layers_never_show_through(name):
    """After any history of views, a frame is the one that a new scene would draw."""
    run, random = trained(name), np.random.default_rng(0)
    scene, surface = drawn(run.world)
    for _ in range(12):
        run.advance(steps=int(random.integers(0, 2)))
        moment = run.moment()
        overlays = tuple(random.choice([overlay.key for overlay in list_overlays(moment)], 2))
        options = DrawOptions(overlays, progress=random.random(), selected=place_of(run.world, 1))
        scene.theme = load_theme(random.choice(THEME_NAMES))
        if random.random() < 0.5:
            scene.camera.zoom_by(random.uniform(0.3, 4), random.uniform(0, 400, 2))
            scene.camera.pan_by(*random.uniform(-500, 500, 2))
        scene.draw(surface, moment, options)
        fresh, expected = Scene(run.world, scene.theme), surface.copy()
        fresh.camera.state = scene.camera.state
        fresh.draw(expected, moment, options)
        assert pixels(surface) == pixels(expected)


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (200, 3), (40, 30)])
@pytest.mark.parametrize("name", ["store-a", "parr-russell"])
def test_a_sliver_of_a_surface_is_filled(name, size):
    run, surface = trained(name), pygame.Surface(size, 0, 32)
    surface.fill((255, 0, 254))
    Scene(run.world, DARK).draw(
        surface, run.moment(), DrawOptions(("wedges", "policy"), progress=0.5)
    )
    assert not pygame.mask.from_threshold(surface, (255, 0, 254), (1, 1, 1)).count()


def test_heat_and_wedges_put_the_legends_end_colours_on_the_right_entries(tmp_path):
    world = written(tmp_path, 'map = "S...G"')
    run = Run(world, "q-learning", params={"initial": 0.0})
    for _ in range(4):
        run.steer("right")  # only q(3,0 right) is now above 0
    options = {"moment": run.moment(), "trail": False}
    scene, surface = drawn(world, overlays=("heat",), **options)
    assert colour_at(scene, surface, 3.5, 0.2) == DARK.heat[-1]
    assert colour_at(scene, surface, 2.5, 0.2) == DARK.heat[0]
    scene, surface = drawn(world, overlays=("wedges",), **options)
    sides = [(3.5, 0.3), (3.85, 0.7), (3.5, 0.7), (3.15, 0.7)]
    shown = [colour_at(scene, surface, *side) for side in sides]
    assert shown == [DARK.heat[0], DARK.heat[-1], DARK.heat[0], DARK.heat[0]]


def test_greedy_arrows_show_every_tie_and_nothing_else(tmp_path):
    world = written(tmp_path, 'map = "S...G"')
    run = Run(world, "q-learning")
    for action in "right", "up", "down", "left":
        run.steer(action)  # at 1,0 only `right` keeps its optimistic value; 2,0 is untouched
    scene, surface = drawn(world, run.moment(), overlays=("greedy",), trail=False)
    arms = [(0, -0.12), (0.12, 0), (0, 0.12), (-0.12, 0)]

    def arrows(x):
        return [sum(colour_at(scene, surface, x + dx, 0.5 + dy)) > 600 for dx, dy in arms]

    assert arrows(1.5) == [False, True, False, False]
    assert arrows(2.5) == [True] * 4


def test_a_place_shows_the_mean_over_what_is_seen_there():
    moment = trained("office", steps=3000).moment()
    model, best = moment.world.model, moment.tables["q"].max(axis=1)
    fill, _ = resolve(moment.world, moment, DrawOptions(("heat:q",)))
    for state in 0, 17, 42:
        row = slice(*model.sensor.first[model.start_sensor_row[state] :][:2])
        mean = model.sensor.probability[row] @ best[model.sensor.observation[row]]
        assert fill.values(np.array([state]))[0, 0] == pytest.approx(mean)


def test_lookalikes_are_the_aliased_states():
    world = load_world("parr-russell")
    shared, group = appearance(world).lookalikes
    assert [world.model.observation_names[index] for index in shared] == ["A"]
    assert [world.model.state_names[state] for state in np.flatnonzero(group >= 0)] == ["A+", "A-"]


def test_belief_is_split_between_the_aliased_states():
    moment = trained("parr-russell", steps=1).moment()
    fill, _ = resolve(moment.world, moment, DrawOptions(("belief",)))
    belief = dict(zip(moment.world.model.state_names, fill.values(np.arange(7))[:, 0], strict=True))
    assert {name: share for name, share in belief.items() if share > 0} == {"A+": 0.5, "A-": 0.5}


def test_exactly_the_floor_in_view_is_lit():
    run = Run("store-a", "q-learning")
    run.move((8, 14))
    moment, grid = run.moment(), run.world.grid
    scene, surface = drawn(run.world, moment, size=(1400, 1000))
    own = int(grid.state_cell[moment.state])
    floor = set(np.flatnonzero(~grid.solid & ~grid.goal & ~grid.start).tolist())
    floor -= {own, *moment.noise_cells.tolist()}
    lit = {
        cell
        for cell in floor
        if colour_at(scene, surface, cell % grid.width + 0.5, cell // grid.width + 0.5)[0] > 55
    }
    assert lit == floor & set(grid.field_of_view(own).tolist())
    assert len(lit) > 10


def test_false_readings_and_only_those_are_marked():
    run, marked = Run("office", "q-learning"), []
    for _ in range(30):
        run.advance(steps=1)
        moment, grid = run.moment(), run.world.grid
        _, surface = drawn(run.world, moment, trail=False, legend=False)
        marks = pygame.mask.from_threshold(surface, DARK.bad, (12, 12, 12)).count()
        truth = tuple(grid.true_walls(np.array([moment.state]))[0])
        assert bool(marks) == (grid.readings(moment.observation) != truth)
        marked.append(bool(marks))
    assert set(marked) == {True, False}


def test_the_agent_glides_between_cells(tmp_path):
    run = Run(written(tmp_path, 'map = "S...G"'), "q-learning")
    run.steer("right")
    for progress, x in (0, 0.5), (0.5, 1.0), (1, 1.5):
        scene, surface = drawn(run.world, run.moment(), progress=progress, legend=False)
        middle = pygame.mask.from_threshold(surface, DARK.agent, (6, 6, 6)).centroid()
        assert scene.camera.to_world(middle) == pytest.approx((x, 0.5), abs=0.03)


def test_a_change_is_lit_wherever_its_observation_is_seen():
    run = trained("parr-russell", steps=2)  # the second step is always taken at A
    world, changes = run.world, run.explain().changes
    scene, surface = drawn(world, run.moment(), changes=changes, legend=False)
    rings = pygame.mask.from_threshold(surface, DARK.changed, (25, 25, 25)).get_bounding_rects()
    around = {scene.pick(ring.center).name for ring in rings if min(ring.size) > 60}
    assert around == {"A+", "A-"}


def test_values_that_are_not_finite_get_a_colour_or_none():
    fill = Fill("q", "", lambda _: None, low=0, high=1)
    colours = fill.colours(np.array([np.nan, np.inf, -np.inf, 1.0, 0.0]), DARK).tolist()
    assert colours[0] == 0
    assert colours[1:3] == colours[3:]


def test_zooming_keeps_the_point_under_the_pointer():
    camera = Camera((44, 30))
    before = camera.to_world((200, 150))
    for _ in range(8):
        camera.zoom_by(1.3, about=(200, 150))
    assert camera.to_world((200, 150)) == pytest.approx(before, abs=0.1)
    camera.fit()
    assert camera.to_world((200, 150)) == before


def test_one_overlay_of_each_layer_at_a_time():
    assert toggle_overlay(("heat", "policy"), "visits") == ("policy", "visits")
    assert toggle_overlay(("heat", "policy"), "policy") == ("heat",)


@pytest.mark.parametrize("pair", ["肉魚", "→←", "αλ", "éñ"])
def test_scripts_have_real_glyphs(pair):
    """A missing glyph is the same box for every letter."""
    one, other = (pygame.image.tobytes(lettering(c, 20, DARK.text), "RGBA") for c in pair)
    assert one != other


@pytest.mark.parametrize("theme", THEME_NAMES)
def test_themes_are_legible_and_heat_is_ordered_by_brightness_alone(theme):
    def luminance(colour):
        parts = np.array(colour) / 255
        linear = np.where(parts < 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722]

    def contrast(*pair):  # as WCAG 2 defines it
        low, high = sorted(map(luminance, pair))
        return (high + 0.05) / (low + 0.05)

    theme = load_theme(theme)
    for ink in theme.text, theme.muted, theme.accent, theme.good, theme.warning, theme.bad:
        assert contrast(ink, theme.panel) >= 4.5
    assert all(contrast(colour, colour.ink) >= 4.5 for colour in theme.departments)
    assert len(set(np.sign(np.diff([luminance(colour) for colour in theme.heat])))) == 1


def test_one_huge_entry_does_not_flatten_the_heat_map():
    moment = trained("store-a", steps=50_000).moment()
    options, q = DrawOptions(("heat:q",)), moment.learner.q
    assert resolve(moment.world, moment, options)[0].beyond == (False, False)
    q[moment.observation] = 1000
    fill, _ = resolve(moment.world, moment, options)
    assert fill.beyond == (False, True)
    assert fill.high <= 1


def test_names_that_begin_alike_stay_apart_when_cut_short():
    assert [elide(name, 6) for name in ("tiger-left", "tiger-right", "pit")] == [
        "ti…eft",
        "ti…ght",
        "pit",
    ]


def test_in_a_short_wide_view_the_legend_leaves_the_map_its_height():
    run = Run(load_world("grid-4x3"), "q-learning")
    run.advance(steps=100)
    scene = Scene(run.world, DARK, scale=2)
    scene.draw(pygame.Surface((1700, 460), 0, 32), run.moment(), DrawOptions(("heat", "policy")))
    assert scene.camera.frame.height > 400


def test_a_policy_that_the_agent_may_not_follow_is_labelled_so(write):
    code = """
        from fogwalk.agents.q_learning import QLearning
        class Contrary(QLearning):
            def act(self, seen, rng):
                return int(self.q[seen.obs].argmin())
    """
    titles = []
    for agent in ("q-learning", write("contrary.py", textwrap.dedent(code))):
        moment = Run("cliff", agent).moment()
        titles.append(resolve(moment.world, moment, DrawOptions(("policy",)))[1].title)
    assert titles == ["Policy", "No policy"]


@pytest.mark.parametrize("name", ["cliff", "office", "tiger", "store-a"])
@pytest.mark.parametrize(
    "entries",
    [(1.7e308, -1.7e308, 1), (1.7e308, 1e308), (np.inf, -np.inf), (np.inf, 2, 3), (5e-324, 0)],
)
@pytest.mark.filterwarnings("error")
def test_any_numbers_are_drawn_with_the_largest_at_the_top_of_the_scale(name, entries):
    moment = Run(name, "symbol-importance" if name == "store-a" else "q-learning").moment()
    for table in moment.tables.values():
        table.T[:] = np.resize(entries, len(table))
    for overlay in list_overlays(moment):
        scene, _ = drawn(moment.world, moment, (400, 300), overlays=(overlay.key,))
        told = scene.describe(
            place_of(moment.world, moment.state), moment, DrawOptions((overlay.key,))
        )
        assert "nan" not in told
    fill, _ = resolve(moment.world, moment, DrawOptions(("heat",)))
    least, most = fill.colours(np.array([min(entries), max(entries)], float), DARK)
    assert least != most == fill.palette(DARK)[-1]


def test_an_agent_with_no_policy_gets_greedy_arrows_and_no_key_to_absent_ones(write):
    code = """
        from fogwalk.learning import Agent
        class Plain(Agent):
            def setup(self, task):
                self.q = task.table("observation", "action")
            def act(self, seen, rng):
                return 0
    """
    moment = Run("cliff", write("plain.py", textwrap.dedent(code))).moment()
    assert default_overlays(moment) == ("heat", "greedy")
    assert "50%" in legend_words(moment, "greedy") and "50%" not in legend_words(moment, "policy")


def test_only_an_agent_with_tables_has_a_key_to_what_it_just_learned():
    for world in ("cliff", "parr-russell"):
        for agent in ("sarsa", "random"):
            words = legend_words(Run(world, agent).moment(), changes=())
            assert ("just learned" in words) == (agent == "sarsa")


def test_a_belief_in_the_top_row_is_printed_on_the_surface(monkeypatch):
    def note(surface, fill, chances, spots, size, theme):
        tops.append(spots[chances.argmax(), 1] - size * 0.6)

    tops, moment = [], Run(world_from("S" + "." * 12 + "G"), "random").moment()
    monkeypatch.setattr("fogwalk.scene.grid.painter.print_probabilities", note)
    drawn(moment.world, moment, size=(420, 40), overlays=("belief",), legend=False)
    assert tops[0] >= 0
