"""Showing what an input method has not yet handed over, such as Japanese before it is converted."""

import pygame
from imgui_bundle import imgui

from fogwalk.window.platform.events import Composition
from fogwalk.window.ui import style
from fogwalk.window.ui.style import px


def draw_composition(composition: Composition, caret: pygame.FRect) -> None:
    """Underlined, over the field, from the caret on or as far left as the window's edge needs."""
    text, draw, theme = composition.text, imgui.get_foreground_draw_list(), style.theme
    start = composition.start if composition.start >= 0 else len(text)
    with style.font(size=caret.height / style.scale):
        before, through, width = (
            imgui.calc_text_size(text[:end]).x
            for end in (start, start + max(composition.length, 0), None)
        )
        left = min(caret.left, imgui.get_io().display_size.x - width - px(2))
        for begin, end, top, colour in (
            (0, width + px(2), caret.top, theme.raised),
            (before, through, caret.top, theme.raised.mix(theme.accent, 0.35)),
            (through, through + px(1), caret.top, theme.text),
            (0, width, caret.bottom - px(1), theme.accent),
        ):
            corners = (left + begin, top), (left + end, caret.bottom)
            draw.add_rect_filled(*corners, style.packed(colour))
        draw.add_text((left, caret.top), style.packed(theme.text), text)
