import pygame
import pytest

from tests.window.editor.test_editor import Drawing

HALL = "map = '''\n##.....\n#S...G.\n.......\n'''\n"


@pytest.fixture
def hall(open_app, write):
    hall = Drawing(open_app(write("hall.toml", HALL)))
    hall.window.press("s")
    hall.drag((0, 0), (1, 1))
    return hall


def test_a_region_is_dragged_and_nudged_and_each_move_is_one_undo(hall):
    window = hall.window
    assert hall.says("2 × 2 selected at 0,0") and not hall.document.has_unsaved_edits
    hall.drag((1, 1), (5, 1))
    assert hall.rows == ["....##.", "....#S.", "......."]
    window.press("left")
    window.press("down")
    assert hall.rows == [".......", "...##G.", "...#S.."]
    for _ in range(3):
        window.press("ctrl+z")
    assert hall.document.text() == HALL and not hall.says("selected")


def test_escape_abandons_a_move_and_then_the_selection(hall):
    window = hall.window
    window.post(pygame.MOUSEBUTTONDOWN, pos=window.move(hall.pixel(0, 0)), button=1)
    end = window.move(hall.pixel(2, 1))
    assert hall.document.has_unsaved_edits
    window.press("escape")
    window.post(pygame.MOUSEBUTTONUP, pos=end, button=1)
    assert hall.says("selected at 0,0") and hall.document.text() == HALL
    window.press("escape")
    assert not hall.says("selected")


def test_dragging_with_ctrl_copies(hall):
    hall.window.post(pygame.KEYDOWN, key=pygame.K_LCTRL, mod=pygame.KMOD_LCTRL)
    hall.drag((0, 0), (2, 1))
    assert hall.rows == ["##.....", "#S##.G.", "..#S..."]


def test_a_cut_region_is_pasted_at_the_cursor_also_in_another_map(hall):
    window = hall.window
    window.press("ctrl+x")
    window.press("b")
    window.move(hall.pixel(2, 0))
    window.press("ctrl+v")
    assert hall.rows == ["..##...", "..#S.G.", "......."]
    hall.drag((2, 0), (0, 0))  # pasting took up the tool that moves it
    assert not hall.document.has_unsaved_edits
    window.choose("World to edit", "New map")
    window.move(hall.pixel(2, 1))
    window.press("ctrl+v")
    assert [row[2:4] for row in hall.rows[1:3]] == ["##", "#S"]
