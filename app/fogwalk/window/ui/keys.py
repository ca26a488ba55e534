"""Shortcuts as they are written, such as "Ctrl+Shift+S": when one is pressed, and its label."""

import re
from functools import cache

from imgui_bundle import imgui

_MODIFIERS = {"Ctrl": imgui.Key.mod_ctrl, "Shift": imgui.Key.mod_shift, "Alt": imgui.Key.mod_alt}
_ON_A_MAC = {"Ctrl": "Cmd", "Alt": "Option"}
_SPELLINGS = {
    ",": "comma",
    ".": "period",
    "-": "minus",
    "+": "equal",
    "[": "left_bracket",
    "]": "right_bracket",
    "←": "left_arrow",
    "→": "right_arrow",
    "↑": "up_arrow",
    "↓": "down_arrow",
    "Esc": "escape",
    "PgUp": "page_up",
    "PgDn": "page_down",
}


def is_pressed(keys: str, repeats: bool) -> bool:
    modifiers, key = _chord(keys)
    held = imgui.get_io().key_mods
    if key == imgui.Key.equal:
        held &= ~imgui.Key.mod_shift.value  # most keyboards need Shift for a plus
    return held == modifiers and imgui.is_key_pressed(key, repeats)


def native(words: str) -> str:
    """`words`, with the keys named as on this computer's keyboard."""
    if not imgui.get_io().config_mac_osx_behaviors:
        return words
    return re.sub(r"\b(Ctrl|Alt)\b", lambda name: _ON_A_MAC[name[0]], words)


@cache
def _chord(keys: str) -> tuple[int, imgui.Key]:
    *modifiers, last = re.split(r"\+(?=.)", keys)
    name = f"_{last}" if last.isdigit() else _SPELLINGS.get(last, last.lower())
    return sum(_MODIFIERS[word].value for word in modifiers), imgui.Key[name]
