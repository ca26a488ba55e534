"""Other people's screens, keyboards and input methods, as far as they can be imitated."""

import ctypes
import platform
import sys
from unittest.mock import Mock

import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imgui_bundle import imgui

from fogwalk.errors import FogwalkError
from fogwalk.window import open_window
from fogwalk.window.platform import display, missing, sdl
from fogwalk.window.platform.keyboard import key_of
from fogwalk.window.platform.placement import ChosenSize, density_and_magnification, fitted
from fogwalk.window.ui import style

lengths = st.integers(320, 4000)


@settings(derandomize=True)
@given(st.tuples(lengths, lengths), st.tuples(lengths, lengths), st.integers(0, 60))
def test_the_whole_frame_is_in_the_usable_area_and_no_smaller_than_it_must_be(size, room, title):
    area = pygame.Rect((70, 25), room)  # a dock on the left and a menu bar
    inside = fitted(size, area, (title, 1, 5, 2))
    frame = pygame.Rect(inside.x - 1, inside.y - title, inside.w + 3, inside.h + title + 5)
    assert area.contains(frame)
    assert inside.w == size[0] or frame.w == area.w < size[0] + 3
    assert inside.h == size[1] or frame.h == area.h < size[1] + title + 5


def test_only_a_size_that_the_user_gave_is_remembered():
    chosen = ChosenSize((1440, 900), (1278, 695), maximised=False)

    def stay(size, maximised=False, frames=60):
        for _ in range(frames):
            chosen.note(size, maximised, 1 / 60)
        return chosen.size, chosen.is_maximised

    assert stay((1278, 695)) == ((1440, 900), False)  # a projector made it smaller
    assert stay((900, 600)) == ((900, 600), False)
    stay((1280, 701), frames=3)  # it has grown, and the news that it is maximised is late
    assert stay((1280, 701), maximised=True) == ((900, 600), True)


@pytest.mark.parametrize(
    ("ratio", "expected"),
    [(1, (1, 1)), (2, (2, 1)), (2001 / 1000, (2, 1)), (1601 / 1281, (1, 1.25)), (1.5, (1, 1.5))],
)
def test_a_unit_of_layout_is_a_whole_number_of_pixels(ratio, expected):
    assert density_and_magnification(ratio) == expected


@pytest.fixture
def screen(monkeypatch):
    """A real `Display` and SDL window, without OpenGL."""
    pygame.display.init()
    style.create_context()
    monkeypatch.setattr(display, "_open", lambda size: pygame.Window(size=size, resizable=True))
    monkeypatch.setitem(sys.modules, "OpenGL", Mock())
    monkeypatch.setattr(imgui, "backends", Mock())
    monkeypatch.setattr(imgui, "new_frame", Mock())
    monkeypatch.setattr(sdl, "borders", lambda _: [30, 0, 0, 0])
    screen = display.Display((800, 5000))
    yield screen
    screen.close()
    style.destroy_context()


def test_the_display_fits_the_desktop_and_follows_it_from_screen_to_screen(screen, monkeypatch):
    io, height = imgui.get_io(), pygame.display.get_desktop_sizes()[0][1]
    height -= 32 if sys.platform == "darwin" else 30
    screen.begin_frame(0.1)
    assert tuple(io.display_size) == (800, height)
    for ratio, density, layout in ((2, 2, 1), (1.5, 1, 1.5), (1, 1, 1)):
        pixels = int(800 * ratio), int(height * ratio)
        monkeypatch.setattr(sdl, "size_in_pixels", lambda _, pixels=pixels: pixels)
        screen.begin_frame(0.1)
        assert tuple(io.display_size * io.display_framebuffer_scale) == pixels
        assert (screen.density, screen.magnification) == (density, layout)
        assert screen.to_layout((800, 100)) == (io.display_size.x, 100 * layout)
    assert screen.hide().size == (800, 5000)


@pytest.mark.parametrize(("system", "left"), [("win32", 200), ("darwin", 100)])
def test_candidates_are_placed_in_each_systems_own_units(screen, monkeypatch, system, left):
    monkeypatch.setattr(sdl, "size_in_pixels", lambda _: (1600, 1000))
    screen.begin_frame(0.1)
    monkeypatch.setattr(pygame.key, "set_text_input_rect", place := Mock())
    monkeypatch.setattr(sys, "platform", system)
    screen.take_text_at(None)
    assert not sdl.is_taking_text()
    screen.take_text_at(pygame.FRect(100, 50, 1, 16))
    assert sdl.is_taking_text() and place.call_args[0][0][0] == left


def test_the_map_is_redrawn_for_another_screen_and_the_mouse_still_hits(open_app):
    window = open_app("maze")
    screen = window.bench.screen
    window.frame(3)
    screen.density, uploads = 2.0, screen.uploads
    window.frame()
    assert screen.uploads > uploads

    screen.density, screen.magnification, window.size = 1.0, 1.1, (1408, 792)
    window.press("ctrl+=")
    window.press("ctrl+=")
    assert (window.bench.settings.scale, style.scale) == (1.25, pytest.approx(1.375))
    window.click(tuple(part / 1.1 for part in window.point("Gallery")))
    assert window.bench.mode == "Gallery"


@pytest.mark.parametrize(
    ("types", "place", "name"),
    [
        (";", pygame.KSCAN_SEMICOLON, "equal"),  # Japanese
        ("+", pygame.KSCAN_RIGHTBRACKET, "equal"),  # German
        ("z", pygame.KSCAN_Y, "z"),
        ("ü", pygame.KSCAN_LEFTBRACKET, None),
        (";", pygame.KSCAN_COMMA, "period"),  # French
        ("я", pygame.KSCAN_Z, "z"),  # Russian
        ("'", pygame.KSCAN_Q, None),  # Dvorak, where this must not quit
    ],
)
def test_keys_are_known_by_what_is_printed_on_them(types, place, name):
    assert key_of(ord(types), place) == (name and imgui.Key[name])


def test_size_and_speed_can_be_set_with_keys_that_every_keyboard_has(open_app):
    window = open_app("maze")
    window.press("ctrl+shift+;", place=pygame.KSCAN_SEMICOLON)
    assert window.bench.settings.scale == 1.1
    speeds = []
    for keys in ("shift+.", "shift+,", "]"):
        window.press(keys)
        speeds.append(window.session.controls.speed)
    assert speeds[0] == speeds[2] > speeds[1] and window.moment.steps == 0


@pytest.mark.parametrize("busy", ["World", "Seed", "Help"])
def test_quitting_works_from_a_list_a_field_and_a_dialog(open_app, busy):
    window = open_app("maze")
    window.click(busy)
    window.press(".")
    assert window.moment.steps == 0
    window.press("ctrl+q")
    assert window.app.is_closing


def test_a_mac_has_cmd_in_its_labels_and_its_shortcuts(open_app):
    window = open_app("maze")
    imgui.get_io().config_mac_osx_behaviors = True
    window.press("ctrl+t")
    assert window.bench.settings.theme == "dark"
    window.press("cmd+t")
    assert window.bench.settings.theme == "light"
    window.move("Dark or light")
    window.wait_for(lambda: window.shows("Cmd+T"))


def compose(text):
    """As SDL reports a composition that is too long for an ordinary event."""
    sdl._sdl.SDL_strdup.restype = ctypes.c_void_p
    event = sdl._LongEditing((0x305, 0, 0), sdl._sdl.SDL_strdup(text.encode()), 0, 2)
    assert ctypes.sizeof(event) == 56  # the size of every SDL_Event
    sdl._sdl.SDL_PushEvent(ctypes.byref(event))


def test_an_input_method_works_only_in_a_field_and_keeps_its_own_keys(open_app, tmp_path):
    window, name = open_app("maze"), "強化学習の実験結果を保存する"
    assert window.bench.screen.caret is None
    window.press("ctrl+s")
    window.click("File name")
    window.press("ctrl+a")
    compose(name)
    window.frame(4)
    left, top, _, bottom = window.items["File name"]
    caret = window.bench.screen.caret
    assert left < caret.left < left + 20 and top < caret.top < bottom  # the old name is gone
    assert window.app.input.composition == (name, 0, 2)

    window.press("return")  # which only accepts the conversion
    window.type(name)
    assert window.bench.dialogs.top and not window.app.input.composition.text
    window.press("return")
    assert (tmp_path / f"{name}.fogwalk").exists()
    window.frame(2)
    assert window.bench.screen.caret is None


@pytest.mark.parametrize(
    ("release", "absent", "advice"),
    [
        ({"ID": "ubuntu", "ID_LIKE": "debian"}, ["libGL.so.1"], "sudo apt install libgl1\n"),
        ({"ID": "fedora"}, ["libX11.so.6", "libXext.so.6"], "sudo dnf install libX11 libXext\n"),
        ({"ID": "manjaro", "ID_LIKE": "arch"}, [], "sudo pacman -S mesa\n"),
        ({"ID": "nixos"}, ["libGL.so.1"], "what Debian calls libgl1"),
    ],
)
def test_the_missing_package_is_named(monkeypatch, release, absent, advice):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("DISPLAY", "imitated")
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release)
    monkeypatch.setattr(missing, "_loads", lambda name: name not in absent)
    monkeypatch.setattr(display, "_open", Mock(side_effect=pygame.error("no GLX visual")))
    with pytest.raises(FogwalkError, match=advice):
        display.Display((800, 600))


def test_a_library_that_will_not_load_is_explained(monkeypatch):
    monkeypatch.delitem(sys.modules, "fogwalk.window.main_loop", raising=False)
    monkeypatch.setitem(sys.modules, "imgui_bundle", None)
    with pytest.raises(FogwalkError, match=r"imgui_bundle.*\n.*Install Fogwalk again"):
        open_window()
