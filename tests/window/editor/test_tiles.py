import pytest

from fogwalk.scene.overlay.places import place_at
from tests.window.editor.test_editor import Drawing


@pytest.fixture
def hall(open_app, tmp_path):
    (tmp_path / "hall.toml").write_text("map = '''\n..S...G\n'''\n")
    return Drawing(open_app(tmp_path / "hall.toml"))


def test_the_path_fetches_a_painted_key(hall):
    hall.window.click("Key and door")
    hall.window.click("Add")
    hall.click(0, 0)
    hall.window.click("tile 5")
    hall.click(4, 0)
    assert hall.says("Shortest path: 8 moves")
    hall.window.click("tile 4")
    hall.window.fill("Key", "brass")
    assert [(tile.key, tile.door) for tile in hall.document.spec.legend.values()] == [
        ("brass", None),
        (None, "brass"),
    ]


def test_a_painted_wind_shortens_the_path(hall):
    hall.window.click("Wind")
    hall.window.choose("Blows", "right")
    hall.window.click("Add")
    hall.click(3, 0)
    assert hall.says("Shortest path: 3 moves")


def test_a_flood_of_pick_ups_is_drawn_and_refused(open_app):
    store = Drawing(open_app("store-a"))
    window = store.window
    window.click("Reward")
    window.choose("Kind", "Pick-up")
    window.fill("New deviation", "0.5")
    window.click("Fill")
    store.click(8, 14)
    assert "reward = { mean = 1, sd = 0.5 }, once = true }" in store.document.text()
    assert store.says("Each key and each pick-up doubles the states")


def test_motion_can_be_made_diagonal_and_uneven(hall):
    hall.window.choose("Moves", "With diagonals")
    hall.window.click("A chance for each side")
    hall.window.click("Stay")
    motion = hall.document.spec.motion
    assert motion.diagonals and motion.noise["stay"] == pytest.approx(0.5, abs=0.05)
    hall.window.choose("Moves", "With a heading")
    assert hall.says("Shortest path: 4 moves") and not hall.editor.view.preview.problems


def test_inspect_shows_the_row_for_another_load(open_app):
    window = open_app("key-door")
    window.click("Inspect")
    window.bench.selected = place_at(window.moment.world, 5, 2)
    window.frame(3)
    assert window.shows("(5,2 ") and not window.shows("+gold")
    window.choose("Carrying", "gold")
    assert window.shows("(5,2 +gold ")


def test_an_exit_that_pays_is_a_kind_of_tile_and_no_label_is_cut(hall):
    hall.window.click("Reward")
    hall.window.choose("Kind", "Exit")
    assert "Deviation" in hall.window.texts
    hall.window.click("Add")
    hall.click(0, 0)
    assert 'name = "exit", reward = 0.5, ends = true' in hall.document.text()
