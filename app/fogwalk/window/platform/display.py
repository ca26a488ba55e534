"""The operating system's window, and the little OpenGL that puts pixels in it."""

import math
import os
import sys
from typing import Protocol, cast

import numpy as np
import pygame
from imgui_bundle import imgui

from fogwalk.scene.draw.theme import Colour
from fogwalk.window.platform import sdl
from fogwalk.window.platform.missing import NoDisplay, cannot_open, survive_x_errors
from fogwalk.window.platform.placement import (
    SMALLEST,
    ChosenSize,
    density_and_magnification,
    fitted,
)

_INVISIBLE_DRIVERS = ("offscreen", "dummy")
_MAC_BORDERS = [32, 0, 0, 0]  # its tallest title bar, which SDL does not measure
_HINTS = {
    "SDL_MOUSE_FOCUS_CLICKTHROUGH": "1",
    "SDL_WINDOWS_DPI_SCALING": "1",  # or Windows stretches a picture drawn for 100%
    "SDL_IME_SHOW_UI": "1",  # the system's list of candidates
    "SDL_IME_SUPPORT_EXTENDED_TEXT": "1",
    "SDL_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR": "0",  # which would turn off the desktop's effects
}


class Screen(Protocol):
    """What the panels need of a display. Tests supply one without OpenGL."""

    density: float  # pixels for each unit of layout
    magnification: float  # how much larger the system wants the layout, on top of that

    @property
    def is_fullscreen(self) -> bool: ...
    def to_layout(self, point: tuple[float, float]) -> tuple[float, float]: ...
    def take_text_at(self, caret: pygame.FRect | None) -> None: ...
    def upload(self, surface: pygame.Surface, texture: int | None) -> int: ...
    def release(self, texture: int) -> None: ...
    def set_title(self, title: str) -> None: ...
    def toggle_fullscreen(self) -> None: ...


class Display:
    """A resizable OpenGL window that shows ImGui's frames. Needs a current ImGui context."""

    def __init__(self, size: tuple[int, int], maximised: bool = False) -> None:
        try:
            self._window = _open(size)
            from OpenGL import GL

            if not imgui.backends.opengl3_init("#version 150"):
                raise pygame.error("OpenGL's functions could not be loaded")
        except (pygame.error, NoDisplay, ImportError, AttributeError) as error:
            # PyOpenGL reports a missing OpenGL library as either of the last two.
            raise cannot_open(error) from error
        self._gl = GL
        self.density = self.magnification = self._pixels_per_point = 1.0
        self._measure()
        self._fit(size)
        self._chosen = ChosenSize(size, self._window.size, maximised)
        if maximised:
            self._window.maximize()
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: pygame.scrap.get_text()
        platform.platform_set_clipboard_text_fn = lambda _, text: pygame.scrap.put_text(text)

    @property
    def is_fullscreen(self) -> bool:
        return bool(sdl.flags(self._window) & sdl.FULLSCREEN)

    def to_layout(self, point: tuple[float, float]) -> tuple[float, float]:
        """From the system's points, in which the mouse moves."""
        stretch = self._pixels_per_point / self.density
        return point[0] * stretch, point[1] * stretch

    def take_text_at(self, caret: pygame.FRect | None) -> None:
        """Let the system compose text, with its candidates by the caret; or with None, stop it."""
        if caret is None:
            pygame.key.stop_text_input()
            return
        # SDL hands this rectangle to Windows as it is, and there it counts in pixels.
        stretch = self.density / (1 if sys.platform == "win32" else self._pixels_per_point)
        if not sdl.is_taking_text():  # starting again would drop a half-typed accent
            pygame.key.start_text_input()
        pygame.key.set_text_input_rect([math.ceil(part * stretch) for part in caret])

    def begin_frame(self, seconds: float) -> None:
        io = imgui.get_io()
        io.display_size = imgui.ImVec2(*(pixels / self.density for pixels in self._measure()))
        self._note_size(seconds)
        io.display_framebuffer_scale = imgui.ImVec2(self.density, self.density)
        io.delta_time = max(seconds, 1e-4)
        imgui.backends.opengl3_new_frame()
        imgui.new_frame()

    def end_frame(self, background: Colour) -> None:
        imgui.render()
        self._gl.glClearColor(*background.floats())
        self._gl.glClear(self._gl.GL_COLOR_BUFFER_BIT)
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())
        self._window.flip()

    def upload(self, surface: pygame.Surface, texture: int | None) -> int:
        """Copy a 32-bit surface into `texture`, or into a new one."""
        gl = self._gl
        texture = texture or int(gl.glGenTextures(1))
        gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
        gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, gl.GL_LINEAR)
        order = gl.GL_RGBA if surface.get_shifts()[0] == 0 else gl.GL_BGRA
        pixels = np.frombuffer(cast(bytes, surface.get_buffer()), np.uint8)
        gl.glTexImage2D(
            gl.GL_TEXTURE_2D, 0, gl.GL_RGB8, *surface.size, 0, order, gl.GL_UNSIGNED_BYTE, pixels
        )
        return texture

    def release(self, texture: int) -> None:
        self._gl.glDeleteTextures([texture])

    def set_title(self, title: str) -> None:
        if title != self._window.title:
            self._window.title = title

    def toggle_fullscreen(self) -> None:
        pygame.display.set_allow_screensaver(self.is_fullscreen)  # never during a talk
        if self.is_fullscreen:
            self._window.set_windowed()
            if self._chosen.is_maximised:  # which X11 forgets meanwhile
                self._window.maximize()
        else:
            self._window.set_fullscreen(desktop=True)

    def hide(self) -> ChosenSize:
        """Returns how it should open next time."""
        self._note_size(math.inf)
        self._window.hide()
        return self._chosen

    def close(self) -> None:
        imgui.backends.opengl3_shutdown()
        self._window.destroy()
        pygame.display.quit()

    def _measure(self) -> tuple[int, int]:
        """The size in pixels. Their density changes when the window moves to another screen."""
        pixels, points = sdl.size_in_pixels(self._window), self._window.size
        if pixels[0] and points[0]:  # a minimised window may have none
            self._pixels_per_point = pixels[0] / points[0]
            self.density, self.magnification = density_and_magnification(self._pixels_per_point)
        return pixels

    def _fit(self, size: tuple[int, int]) -> None:
        """Only a window that is on show has a frame to measure."""
        borders = [math.ceil(side / self._pixels_per_point) for side in sdl.borders(self._window)]
        place = fitted(
            size, sdl.usable_area(), _MAC_BORDERS if sys.platform == "darwin" else borders
        )
        self._window.size, self._window.position = place.size, place.topleft

    def _note_size(self, seconds: float) -> None:
        flags = sdl.flags(self._window)
        if not flags & (sdl.FULLSCREEN | sdl.MINIMISED):
            self._chosen.note(self._window.size, bool(flags & sdl.MAXIMISED), seconds)


def _open(size: tuple[int, int]) -> pygame.Window:
    for hint, value in _HINTS.items():
        os.environ.setdefault(hint, value)
    # The name in a Linux dock. Importing pygame has set it to the script's, "__main__.py".
    os.environ["SDL_VIDEO_X11_WMCLASS"] = "Fogwalk"
    survive_x_errors()
    pygame.display.init()
    # With no display, SDL falls back on a driver that shows nothing, and we would seem to hang.
    if pygame.display.get_driver() in _INVISIBLE_DRIVERS and "SDL_VIDEODRIVER" not in os.environ:
        raise NoDisplay
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MAJOR_VERSION, 3)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MINOR_VERSION, 2)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE)
    pygame.display.gl_set_attribute(pygame.GL_DEPTH_SIZE, 0)
    if sys.platform == "darwin":
        forward = pygame.GL_CONTEXT_FORWARD_COMPATIBLE_FLAG
        pygame.display.gl_set_attribute(pygame.GL_CONTEXT_FLAGS, forward)
    # Some window managers maximise a window that comes as large as the screen.
    fitting = fitted(size, sdl.usable_area().scale_by(0.9), (0, 0, 0, 0)).size
    window = pygame.Window("Fogwalk", fitting, opengl=True, resizable=True, allow_high_dpi=True)
    window.minimum_size = SMALLEST
    window.set_icon(_icon())
    pygame.key.stop_text_input()
    pygame.display.set_allow_screensaver(True)
    return window


def _icon() -> pygame.Surface:
    """A walker in its circle of sight."""
    icon = pygame.Surface((64, 64), pygame.SRCALPHA)
    pygame.draw.rect(icon, (24, 29, 40), icon.get_rect(), border_radius=14)
    for radius, colour in ((25, (48, 62, 86)), (17, (82, 110, 150)), (9, (255, 255, 255))):
        pygame.draw.aacircle(icon, colour, (32, 32), radius)
    return icon
