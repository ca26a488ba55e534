import signal
import subprocess
import sys

import pygame
import pytest

from fogwalk.window import main_loop
from fogwalk.window.editor import Editor, recovery_file
from fogwalk.world import load_world

ROOM = "# Mine\nmap = '''\n.......\n.S...G.\n.......\n.......\n'''\n"
COUNT_ABANDONED = (
    "from fogwalk.window.editor.recovery_file import abandoned; print(len(abandoned()))"
)
HOLD_EDITS = """
from fogwalk.window.editor.recovery_file import Edits, RecoveryFile
mine = RecoveryFile()
mine.write(Edits("a.toml", None, "before", "after"))
print("written", flush=True)
input()
"""


class Drawing:
    """The window in its Edit mode."""

    def __init__(self, window):
        self.window = window
        self.editor = next(mode for mode in window.bench.modes if isinstance(mode, Editor))
        window.click("Edit")

    @property
    def document(self):
        return self.editor.view.document

    @property
    def rows(self):
        return ["".join(map(chr, row)) for row in self.document.cells]

    def pixel(self, x, y):
        left, top = self.window.point("Map", 0, 0)
        across, down = self.editor.view.map_view.canvas.scene.camera.to_pixels((x + 0.5, y + 0.5))
        return int(left + across), int(top + down)

    def click(self, x, y):
        self.window.click(self.pixel(x, y))

    def drag(self, start, end):
        self.window.drag(self.pixel(*start), self.pixel(*end))

    def says(self, words):
        self.window.wait_for(lambda: self.editor.view.preview.is_checked)
        self.window.frame(2)
        return self.window.shows(words)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "room.toml").write_text(ROOM)
    return tmp_path / "room.toml"


@pytest.fixture
def room(open_app, path):
    return Drawing(open_app(path))


def test_each_tool_draws_and_each_stroke_is_one_undo(room):
    window = room.window
    room.drag((0, 3), (6, 3))
    window.press("l")
    room.drag((3, 0), (3, 2))
    window.press("e")
    room.click(3, 0)
    assert room.rows == [".......", ".S.#.G.", "...#...", "#######"]
    for _ in range(3):
        window.press("ctrl+z")
    assert room.document.text() == ROOM
    window.press("ctrl+y")
    window.click("Rectangle")
    room.drag((2, 0), (4, 2))
    window.click("tile 3")
    window.click("Fill")
    room.click(3, 1)
    assert room.rows == ["..###..", ".S#G#G.", "..###..", "#######"]


def test_the_brush_moves_a_lone_start_and_harms_nothing_on_the_way(room):
    room.click(3, 2)
    room.window.press("3")
    room.drag((2, 2), (4, 2))
    assert room.rows[1:3] == [".....G.", "...#S.."]


def test_escape_abandons_a_stroke_and_the_right_button_only_pans(room):
    window = room.window
    window.post(pygame.MOUSEBUTTONDOWN, pos=window.move(room.pixel(0, 0)), button=1)
    end = window.move(room.pixel(3, 0))
    assert room.rows[0] == "####..."
    window.press("escape")
    window.post(pygame.MOUSEBUTTONUP, pos=end, button=1)
    before = room.pixel(0, 0)
    window.drag(before, end, button=pygame.BUTTON_RIGHT)
    assert room.document.text() == ROOM and room.pixel(0, 0) != before


def test_the_path_and_cut_off_cells_follow_the_drawing(room):
    assert room.says("Shortest path: 4 moves")
    room.drag((3, 0), (3, 2))
    assert room.says("Shortest path: 8 moves")
    room.click(3, 3)
    assert room.says("11 cells cannot be reached") and room.says("cannot be reached from the start")


def test_the_field_of_view_is_lit_under_the_cursor(open_app):
    store = Drawing(open_app("store-a"))
    canvas = store.editor.view.map_view.canvas

    def brightness_beside(cursor):
        store.window.move(store.pixel(*cursor))
        at = canvas.scene.camera.to_pixels((10.5, 14.5))
        return sum(canvas.picture.surface.get_at(tuple(map(int, at)))[:3])

    assert brightness_beside((8, 14)) > brightness_beside((30, 14)) + 40


def test_a_plain_map_can_be_given_a_cone_of_sight_to_observe(room, path):
    window = room.window
    window.click("It sees the map around it")
    assert room.document.grid().has_sight
    window.click("It sees the map around it")
    assert not room.document.grid().has_sight
    window.choose("Observes", "Walls beside it")
    window.choose("Observes", "Its field of view")
    window.choose("Moves", "With a heading")
    window.fill("Angle", "90")
    window.press("ctrl+s")
    grid = load_world(path).grid
    assert (grid.observes_view, grid.sight_angle) == (True, 90)
    window.choose("Moves", "By compass")
    assert room.document.spec.sight.angle == 360


def test_a_new_department_can_be_drawn_made_the_goal_and_saved(room, path):
    window = room.window
    window.click("Department")
    window.type("チーズ")
    window.press("return")
    room.click(6, 3)
    window.choose("Goal", "チーズ")
    window.fill("Discount", "0.5")
    window.fill("Columns", "9")
    window.choose("Observes", "Walls beside it")
    window.click("down")
    window.choose("Moves", "With a heading")
    window.click("Slip")
    window.press("ctrl+s")
    world = load_world(path)
    assert (world.goal, world.model.discount, world.grid.width) == ("チーズ", 0.5, 9)
    assert world.grid.sensed_walls == ("front", "right", "left")
    assert room.document.spec.motion.slip == pytest.approx(0.5, abs=0.05)
    assert world.source.text.startswith("# Mine\n")
    window.wait_for(lambda: window.moment.world.goal == "チーズ")
    window.frame(2)
    assert room.document.can_undo  # the reload of its own save leaves the history alone


def test_a_wrong_value_is_explained_and_not_taken(room):
    room.window.fill("Discount", "7")
    assert room.window.shows("less than or equal to 1") and room.document.text() == ROOM


def test_the_chances_in_a_table_of_actions_can_be_edited(open_app):
    office = Drawing(open_app("office"))
    office.window.click("forward")
    office.window.fill("left, turn left", "0.15")
    assert office.says("sum to 1.1")
    assert '{ chance = 0.15, move = "left", turn = "left" },\n' in office.document.text()


def test_trying_a_draft_keeps_what_was_learned_and_saves_nothing(open_app, path):
    room = Drawing(open_app(path, steps=2000))
    room.click(0, 3)
    room.window.session.play = lambda: None
    learned = room.window.moment.tables["q"][0].tolist()
    room.window.click("Try it")
    moment = room.window.moment
    assert moment.world.grid.solid[3, 0] and moment.tables["q"][0].tolist() == learned
    assert path.read_text() == ROOM and room.window.bench.mode == "Watch"


def test_a_bundled_world_is_saved_as_the_users_copy(open_app, home):
    cliff = Drawing(open_app("cliff"))
    cliff.click(0, 0)
    cliff.window.press("ctrl+s")
    assert load_world("my-cliff").grid.solid[0, 0] and not load_world("cliff").grid.solid[0, 0]


def test_closing_or_opening_another_asks_about_edits(room, path):
    window = room.window
    room.click(0, 0)
    window.choose("World to edit", "New map")
    window.click("Cancel")
    window.post(pygame.QUIT)
    window.click("Cancel")
    assert not window.app.is_closing and room.rows[0] == "#......"
    window.post(pygame.QUIT)
    window.click("Save edits")
    assert window.app.is_closing and "#......" in path.read_text()


def test_edits_outlive_a_close_that_could_not_ask(room, path, open_app):
    room.click(0, 0)
    room.window.fill("Discount", "0.5")
    edited = room.document.text()
    window = open_app()
    assert path.read_text() == ROOM and window.shows(str(path))
    window.click("Restore edits")
    assert window.bench.mode == "Edit" and Drawing(window).document.text() == edited
    window = open_app()  # restored but still unsaved, so they are offered again
    window.click("Restore edits")
    window.press("ctrl+s")
    assert path.read_text() == edited and not list(recovery_file.folder().iterdir())


def test_edits_are_on_disk_before_any_closing_and_are_their_own_windows_alone(room):
    room.click(0, 0)
    assert not recovery_file.abandoned()
    command = [sys.executable, "-c", COUNT_ABANDONED]
    assert subprocess.check_output(command, text=True).split()[-1] == "0"
    room.editor._recovery._recovery_file.release()  # as a kill does
    ((found, edits),) = recovery_file.abandoned().items()
    assert edits.text == room.document.text() and edits.saved_text == ROOM
    found.release()


def test_a_killed_process_gives_up_its_edits_to_one_window():
    command = [sys.executable, "-c", HOLD_EDITS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert any(b"written" in line for line in other.stdout)
        assert not recovery_file.abandoned()
        other.kill()
    ((found, edits),) = recovery_file.abandoned().items()
    assert edits.text == "after" and not recovery_file.abandoned()
    found.discard()
    assert not list(recovery_file.folder().iterdir())


def test_edits_wait_until_they_are_restored_or_deleted(room, open_app):
    room.click(0, 0)
    open_app().press("escape")
    (recovery_file.folder() / "damaged.sqlite").write_text("no database at all")
    window = open_app()
    window.press("escape")
    Drawing(window).window.choose("World to edit", "Unsaved: room.toml")
    window.click("Delete edits")
    assert [file.name for file in recovery_file.folder().iterdir()] == ["damaged.sqlite"]


def test_restored_edits_never_replace_a_file_that_has_changed_since(room, path, open_app):
    room.click(0, 0)
    room.window.close()
    path.write_text(theirs := ROOM + "# Theirs\n")
    window = open_app()
    window.click("Restore edits")
    window.press("ctrl+s")
    assert path.read_text() == theirs and load_world("my-room").grid.solid[0, 0]


def test_a_restored_bare_map_stays_bare(open_app, write):
    path = write("bare.txt", "S..\n..G\n")
    Drawing(open_app(path)).click(2, 0)
    window = open_app()
    window.click("Restore edits")
    window.press("ctrl+s")
    assert path.read_text() == "S.#\n..G\n"


def test_edits_that_cannot_be_kept_are_warned_of_and_printed(room, capsys):
    recovery_file.folder().parent.mkdir(exist_ok=True)
    recovery_file.folder().write_text("a file in a folder's place stops even root")
    room.click(0, 0)
    assert room.says("Edits are not being saved automatically")
    room.window.close()
    assert "#......" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_logout_or_hang_up_closes_without_a_question(room, name):
    room.click(0, 0)
    earlier = signal.signal(signal.Signals[name], signal.SIG_DFL)
    with main_loop._closing_on_signals(room.window.app):
        signal.raise_signal(signal.Signals[name])
    assert signal.signal(signal.Signals[name], earlier) == signal.SIG_DFL
    assert room.window.app.is_closing and not room.window.bench.dialogs.top


def test_discarded_edits_leave_no_file(room, home):
    room.click(0, 0)
    room.window.post(pygame.QUIT)
    room.window.click("Discard edits")
    room.window.close()
    assert not [*home.glob("worlds/*"), *recovery_file.folder().iterdir()]


def test_a_change_on_disk_is_followed_unless_there_are_edits_and_is_never_overwritten(room, path):
    window = room.window
    path.write_text(ROOM.replace(".S...G.", ".S..G.."))
    window.wait_for(lambda: room.rows[1] == ".S..G..")
    room.click(0, 0)
    path.write_text(theirs := ROOM + "# Theirs\n")
    window.wait_for(lambda: window.moment.world.source.text == theirs)
    window.press("ctrl+s")
    window.click("Save a copy")
    assert path.read_text() == theirs and load_world("my-room").grid.solid[0, 0]


def test_a_graph_has_nothing_to_draw_on_but_a_new_store_can_be_begun(open_app):
    tiger = Drawing(open_app("tiger"))
    assert tiger.window.shows("no map to draw on")
    tiger.window.choose("World to edit", "New store")
    tiger.window.wait_for(lambda: tiger.editor.view)
    assert tiger.says("Shortest path")


def test_a_map_saved_unfinished_opens_again_but_a_malformed_one_says_why(room, tmp_path):
    (tmp_path / "walled.toml").write_text("map = 'S#G'")
    (tmp_path / "typo.toml").write_text("map = 'S?G'")
    room.window.drop(tmp_path / "walled.toml")
    room.window.wait_for(lambda: room.rows == ["S#G"])
    assert room.says("cannot be reached")
    room.window.drop(tmp_path / "typo.toml")
    room.window.wait_for(lambda: room.window.shows("typo.toml:1:9"))


def test_among_hundreds_of_shelves_a_stroke_is_outlined_until_it_ends(open_app, tmp_path):
    rows = "\n".join(["S" + "." * 42 + "G", *["M." * 22, "." * 44] * 20])
    (tmp_path / "huge.toml").write_text(f"map = '''{rows}'''\nlegend.M.symbol = 'meat'")
    huge = Drawing(open_app(tmp_path / "huge.toml"))
    preview, at = huge.editor.view.preview, huge.window.move(huge.pixel(5, 2))
    huge.window.post(pygame.MOUSEBUTTONDOWN, pos=at, button=1)
    huge.window.frame(2)
    assert preview.undrawn_cells().tolist() == [[5, 2]]
    huge.window.post(pygame.MOUSEBUTTONUP, pos=at, button=1)
    huge.window.frame(2)
    assert preview.grid.solid[2, 5] and not len(preview.undrawn_cells())
