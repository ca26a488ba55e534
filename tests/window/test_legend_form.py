from fogwalk.window.legend_form import LegendForm
from tests.window.editor.test_editor import Drawing
from tests.world.test_plain_maps import CELLAR, picture

MEANT = ["#####", "#S..#", "#.xG#", "#####"]


def answer(window, kinds):
    for mark, kind in kinds.items():
        window.click(f"{kind} {mark}")


def test_a_map_in_another_alphabet_opens_through_a_form_that_remembers(open_app, write):
    window, path = open_app("cliff"), write("cellar.lvl", CELLAR)
    window.drop(path)
    answer(window, {"X": "wall", "@": "start", "~": "floor"})
    window.press("return")  # o has no answer yet
    assert isinstance(window.bench.dialogs.top, LegendForm)
    answer(window, {"o": "wall"})
    window.click("Open")
    assert window.shows("no goal") and window.moment.world.path != path
    answer(window, {"o": "ends", ".": "goal"})
    window.click("Open")
    assert picture(window.moment.world) == MEANT and not window.bench.dialogs.top

    path.write_text(CELLAR.replace("@ ", " @"))
    window.wait_for(lambda: picture(window.moment.world)[1] == "#.S.#")
    window = open_app("cliff")
    window.drop(write("another.lvl", CELLAR))
    window.click("Open")
    assert picture(window.moment.world) == MEANT


def test_the_form_asks_for_a_start_and_a_goal_that_no_mark_gives(open_app, write):
    window = open_app("cliff")
    window.drop(write("plan.csv", "0,1,0\n0,0,0\n"))
    answer(window, {"0": "floor", "1": "wall"})
    window.click("Start cell")
    window.type("0,0")
    window.fill("Goal cell", "1,0")
    assert window.shows("wall") and window.bench.dialogs.top
    window.fill("Goal cell", "2,0")
    assert picture(window.moment.world) == ["S#G", "..."]


def test_the_editor_opens_an_unfinished_sheet_and_leaves_its_file_alone(open_app, write):
    drawing, path = Drawing(open_app("cliff")), write("plan.csv", "0,1,0\n0,0,0\n")
    drawing.window.drop(path)
    answer(drawing.window, {"0": "floor", "1": "wall"})
    drawing.window.click("Open")
    assert drawing.rows == [".#.", "..."] and drawing.says("no goal")
    assert drawing.document.save().name == "my-plan.toml" and path.read_text().startswith("0,1")


def test_the_file_dialog_can_list_a_map_with_any_ending(open_app, write):
    write("hall.maze", "S.G")
    window = open_app("cliff")
    window.press("ctrl+o")
    assert "hall.maze" not in window.items
    window.click("All files")
    window.click("hall.maze")
    window.click("Open")
    assert picture(window.moment.world) == ["S.G"]
