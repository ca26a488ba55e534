"""What SDL knows and pygame does not pass on. This calls the copy of SDL that pygame has loaded."""

import ctypes
import sys
from ctypes import byref, c_int, c_uint32, c_void_p
from typing import Any

import pygame

FULLSCREEN, MINIMISED, MAXIMISED = 0x01, 0x40, 0x80
_LONG_EDITING = 0x305  # SDL_TEXTEDITING_EXT
_PEEK = 1

# Windows finds a loaded library by its name. Elsewhere a search goes on into a library's own.
_sdl = ctypes.CDLL("SDL2.dll" if sys.platform == "win32" else pygame.base.__file__)
_sdl.SDL_GetWindowFromID.restype = c_void_p


class _LongEditing(ctypes.Structure):
    _fields_ = (
        ("header", c_uint32 * 3),
        ("text", c_void_p),
        ("start", c_int),
        ("length", c_int),
        ("rest_of_union", ctypes.c_byte * 24),
    )


def flags(window: pygame.Window) -> int:
    return int(_sdl.SDL_GetWindowFlags(_handle(window)))


def size_in_pixels(window: pygame.Window) -> tuple[int, int]:
    width, height = _ask(_sdl.SDL_GL_GetDrawableSize, window, 2)
    return width, height


def borders(window: pygame.Window) -> list[int]:
    """The frame's top, left, bottom and right, in pixels. They are 0 where SDL cannot tell."""
    return _ask(_sdl.SDL_GetWindowBordersSize, window, 4)


def usable_area() -> pygame.Rect:
    """The main screen without its task bar, menu bar or dock."""
    area = (c_int * 4)()
    _sdl.SDL_GetDisplayUsableBounds(0, area)
    return pygame.Rect(*area) or pygame.Rect((0, 0), pygame.display.get_desktop_sizes()[0])


def is_taking_text() -> bool:
    return bool(_sdl.SDL_IsTextInputActive())


def events() -> list[pygame.Event]:
    """`pygame.event.get()`, which by itself loses a composition of more than 31 bytes."""
    pygame.event.pump()
    count = _sdl.SDL_PeepEvents(None, 0, _PEEK, _LONG_EDITING, _LONG_EDITING)
    long = (_LongEditing * max(count, 0))()
    _sdl.SDL_PeepEvents(long, len(long), _PEEK, _LONG_EDITING, _LONG_EDITING)
    whole = map(_decoded, long)
    return [
        next(whole) if event.type == _LONG_EDITING else event
        for event in pygame.event.get(pump=False)
    ]


def _decoded(event: _LongEditing) -> pygame.Event:
    text = ctypes.string_at(event.text).decode(errors="replace")
    _sdl.SDL_free(c_void_p(event.text))
    return pygame.Event(pygame.TEXTEDITING, text=text, start=event.start, length=event.length)


def _handle(window: pygame.Window) -> c_void_p:
    return c_void_p(_sdl.SDL_GetWindowFromID(window.id))


def _ask(function: Any, window: pygame.Window, count: int) -> list[int]:
    answers = [c_int() for _ in range(count)]
    function(_handle(window), *map(byref, answers))
    return [answer.value for answer in answers]
