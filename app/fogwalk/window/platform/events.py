"""Handing pygame's input events to ImGui, whose stock backend drops text and most keys."""

from string import ascii_lowercase, digits

import pygame
from imgui_bundle import imgui

_NAMED_KEYS = {
    pygame.K_LEFT: "left_arrow",
    pygame.K_RIGHT: "right_arrow",
    pygame.K_UP: "up_arrow",
    pygame.K_DOWN: "down_arrow",
    pygame.K_PAGEUP: "page_up",
    pygame.K_PAGEDOWN: "page_down",
    pygame.K_HOME: "home",
    pygame.K_END: "end",
    pygame.K_INSERT: "insert",
    pygame.K_DELETE: "delete",
    pygame.K_BACKSPACE: "backspace",
    pygame.K_RETURN: "enter",
    pygame.K_KP_ENTER: "enter",
    pygame.K_ESCAPE: "escape",
    pygame.K_TAB: "tab",
    pygame.K_SPACE: "space",
    pygame.K_COMMA: "comma",
    pygame.K_PERIOD: "period",
    pygame.K_SLASH: "slash",
    pygame.K_LEFTBRACKET: "left_bracket",
    pygame.K_RIGHTBRACKET: "right_bracket",
    pygame.K_MINUS: "minus",
    pygame.K_KP_MINUS: "minus",
    # Plus is a key of its own on some keyboards and shares one with equals on others.
    pygame.K_EQUALS: "equal",
    pygame.K_PLUS: "equal",
    pygame.K_KP_PLUS: "equal",
    **{ord(letter): letter for letter in ascii_lowercase},
    **{ord(digit): f"_{digit}" for digit in digits},
    **{pygame.K_F1 + n: f"f{n + 1}" for n in range(12)},
}
_KEYS = {code: imgui.Key[name] for code, name in _NAMED_KEYS.items()}
_MODIFIERS = {
    pygame.KMOD_CTRL: imgui.Key.mod_ctrl,
    pygame.KMOD_SHIFT: imgui.Key.mod_shift,
    pygame.KMOD_ALT: imgui.Key.mod_alt,
    pygame.KMOD_GUI: imgui.Key.mod_super,
}
_BUTTONS = {pygame.BUTTON_LEFT: 0, pygame.BUTTON_RIGHT: 1, pygame.BUTTON_MIDDLE: 2}


def feed(event: pygame.Event) -> None:
    io = imgui.get_io()
    match event.type:
        case pygame.MOUSEMOTION:
            io.add_mouse_pos_event(*event.pos)
        case pygame.MOUSEBUTTONDOWN | pygame.MOUSEBUTTONUP if event.button in _BUTTONS:
            io.add_mouse_pos_event(*event.pos)
            io.add_mouse_button_event(_BUTTONS[event.button], event.type == pygame.MOUSEBUTTONDOWN)
        case pygame.MOUSEWHEEL:
            io.add_mouse_wheel_event(-event.precise_x, event.precise_y)
        case pygame.KEYDOWN | pygame.KEYUP:
            for mask, modifier in _MODIFIERS.items():
                io.add_key_event(modifier, bool(event.mod & mask))
            if event.key in _KEYS:
                io.add_key_event(_KEYS[event.key], event.type == pygame.KEYDOWN)
        case pygame.TEXTINPUT:
            io.add_input_characters_utf8(event.text)
        case pygame.WINDOWFOCUSGAINED | pygame.WINDOWFOCUSLOST:
            io.add_focus_event(event.type == pygame.WINDOWFOCUSGAINED)
        case pygame.WINDOWLEAVE if not imgui.is_any_mouse_down():
            io.add_mouse_pos_event(-imgui.FLT_MAX, -imgui.FLT_MAX)
