"""Handing pygame's input events to ImGui, whose stock backend drops text and most keys."""

from typing import NamedTuple

import pygame
from imgui_bundle import imgui

from fogwalk.window.platform.display import Screen
from fogwalk.window.platform.keyboard import key_of

_MODIFIERS = {  # on a Mac, ImGui itself swaps Ctrl and Cmd
    pygame.KMOD_CTRL: imgui.Key.mod_ctrl,
    pygame.KMOD_SHIFT: imgui.Key.mod_shift,
    pygame.KMOD_ALT: imgui.Key.mod_alt,
    pygame.KMOD_GUI: imgui.Key.mod_super,
}
_BUTTONS = {pygame.BUTTON_LEFT: 0, pygame.BUTTON_RIGHT: 1, pygame.BUTTON_MIDDLE: 2}


class Composition(NamedTuple):
    """Text that an input method is still putting together, and the part that it is converting."""

    text: str = ""
    start: int = 0
    length: int = 0


class Input:
    def __init__(self, screen: Screen) -> None:
        self.composition = Composition()
        self.caret: pygame.FRect | None = None  # while a field takes text
        self._screen = screen

    def feed(self, event: pygame.Event) -> None:
        io = imgui.get_io()
        match event.type:
            case pygame.MOUSEMOTION:
                io.add_mouse_pos_event(*self._screen.to_layout(event.pos))
            case pygame.MOUSEBUTTONDOWN | pygame.MOUSEBUTTONUP if event.button in _BUTTONS:
                io.add_mouse_pos_event(*self._screen.to_layout(event.pos))
                is_down = event.type == pygame.MOUSEBUTTONDOWN
                io.add_mouse_button_event(_BUTTONS[event.button], is_down)
            case pygame.MOUSEWHEEL:
                io.add_mouse_wheel_event(-event.precise_x, event.precise_y)
            case pygame.KEYDOWN if self.composition.text:
                pass  # macOS also sends us the Enter, Esc or Backspace that is for the input method
            case pygame.KEYDOWN | pygame.KEYUP:
                for mask, modifier in _MODIFIERS.items():
                    io.add_key_event(modifier, bool(event.mod & mask))
                if key := key_of(event.key, event.scancode):
                    io.add_key_event(key, event.type == pygame.KEYDOWN)
            case pygame.TEXTEDITING if self.caret:
                if event.text and not self.composition.text:
                    _delete_selection()
                self.composition = Composition(event.text, event.start, event.length)
            case pygame.TEXTINPUT:
                self.composition = Composition()
                io.add_input_characters_utf8(event.text)
            case pygame.WINDOWFOCUSGAINED:
                io.add_focus_event(True)
                self._screen.take_text_at(self.caret)  # Windows ignores this without the focus
            case pygame.WINDOWFOCUSLOST:
                io.add_focus_event(False)
                self.composition = Composition()
            case pygame.WINDOWLEAVE if not imgui.is_any_mouse_down():
                io.add_mouse_pos_event(-imgui.FLT_MAX, -imgui.FLT_MAX)

    def follow_caret(self) -> None:
        """Call after the widgets. Outside a field, an input method would swallow the shortcuts."""
        context = imgui.get_current_context()
        assert context
        field, caret = context.platform_ime_data, None
        if field.want_visible:
            caret = pygame.FRect(field.input_pos.x, field.input_pos.y, 1, field.input_line_height)
        elif imgui.get_io().want_text_input:
            return  # the next field takes a frame to start
        else:
            self.composition = Composition()
        if caret != self.caret:
            self.caret = caret
            self._screen.take_text_at(caret)


def _delete_selection() -> None:
    field = imgui.internal.get_input_text_state(imgui.internal.get_active_id())
    if field and field.has_selection():
        for is_down in (True, False):
            imgui.get_io().add_key_event(imgui.Key.delete, is_down)
