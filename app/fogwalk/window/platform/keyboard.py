"""Which of ImGui's keys a key is, on any keyboard layout."""

from string import ascii_lowercase, digits

import pygame
from imgui_bundle import imgui

_NAMES = {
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
# SDL tells only what a key types without Shift. These are known by that and by their place.
_SHIFTED = {
    (";", pygame.KSCAN_SEMICOLON): "equal",  # Japanese plus
    (";", pygame.KSCAN_COMMA): "period",  # French
    (")", pygame.KSCAN_MINUS): "minus",  # French, whose own minus is the digit 6
}
# A keyboard for another script also has the American letters printed on it.
_AMERICAN = {
    pygame.KSCAN_COMMA: "comma",
    pygame.KSCAN_PERIOD: "period",
    pygame.KSCAN_LEFTBRACKET: "left_bracket",
    pygame.KSCAN_RIGHTBRACKET: "right_bracket",
    **dict(enumerate(ascii_lowercase, pygame.KSCAN_A)),
}
_OTHER_SCRIPTS = range(0x370, 0x1E00)  # Greek, Cyrillic, Hebrew, Arabic, Indic and more


def key_of(code: int, place: int) -> imgui.Key | None:
    """`code` and `place` are what SDL calls the key code and the scan code."""
    name = _NAMES.get(code)
    if code in _OTHER_SCRIPTS:
        name = _AMERICAN.get(place)
    elif not name and code < 128:
        name = _SHIFTED.get((chr(code), place))
    return imgui.Key[name] if name else None
