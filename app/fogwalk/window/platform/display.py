"""The operating system's window, and the little OpenGL that puts pixels in it."""

import os
import sys
from typing import Protocol, cast

import numpy as np
import pygame
from imgui_bundle import imgui

from fogwalk.errors import FogwalkError
from fogwalk.scene.draw.theme import Colour

SMALLEST = (320, 240)
_INVISIBLE_DRIVERS = ("offscreen", "dummy")


class Screen(Protocol):
    """What the panels need of a display. Tests supply one without OpenGL."""

    density: float  # pixels for each unit of layout
    is_fullscreen: bool

    def upload(self, surface: pygame.Surface, texture: int | None) -> int: ...
    def release(self, texture: int) -> None: ...
    def set_title(self, title: str) -> None: ...
    def toggle_fullscreen(self) -> None: ...


class Display:
    """A resizable OpenGL window that shows ImGui's frames. Needs a current ImGui context."""

    def __init__(self, size: tuple[int, int]) -> None:
        try:
            self._window = _open(size)
            from OpenGL import GL
        except (pygame.error, ImportError, AttributeError) as error:
            # PyOpenGL reports a missing OpenGL library as either of the last two.
            raise FogwalkError(
                f"The window needs a display with OpenGL 3.2, and could not open: {error}.\n"
                "These commands need neither: list, check, train, evaluate, trace, render, "
                "export, convert, experiment and new. See `fogwalk --help`."
            ) from error
        self._gl = GL
        self.is_fullscreen, self._size_before = False, self._window.size
        # A new context's viewport is the window in real pixels, which pygame does not tell.
        self.density = float(GL.glGetIntegerv(GL.GL_VIEWPORT)[2]) / self._window.size[0]
        imgui.backends.opengl3_init("#version 150")
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: pygame.scrap.get_text()
        platform.platform_set_clipboard_text_fn = lambda _, text: pygame.scrap.put_text(text)

    @property
    def size(self) -> tuple[int, int]:
        return self._window.size

    @property
    def windowed_size(self) -> tuple[int, int]:
        """The size that it has, or had before it filled the screen."""
        return self._size_before if self.is_fullscreen else self.size

    def begin_frame(self, seconds: float) -> None:
        io = imgui.get_io()
        io.display_size = imgui.ImVec2(*self.size)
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
        self.is_fullscreen = not self.is_fullscreen
        if self.is_fullscreen:
            self._size_before = self.size
            self._window.set_fullscreen(desktop=True)
        else:
            self._window.set_windowed()

    def hide(self) -> None:
        self._window.hide()

    def close(self) -> None:
        imgui.backends.opengl3_shutdown()
        self._window.destroy()
        pygame.display.quit()


def _open(size: tuple[int, int]) -> pygame.Window:
    os.environ.setdefault("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1")
    pygame.display.init()
    # With no display, SDL falls back on a driver that shows nothing, and we would seem to hang.
    if pygame.display.get_driver() in _INVISIBLE_DRIVERS and "SDL_VIDEODRIVER" not in os.environ:
        raise pygame.error("there is no display")
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MAJOR_VERSION, 3)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MINOR_VERSION, 2)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE)
    pygame.display.gl_set_attribute(pygame.GL_DEPTH_SIZE, 0)
    if sys.platform == "darwin":
        forward = pygame.GL_CONTEXT_FORWARD_COMPATIBLE_FLAG
        pygame.display.gl_set_attribute(pygame.GL_CONTEXT_FLAGS, forward)
    desktop = pygame.display.get_desktop_sizes()[0]
    fitting = (min(size[0], desktop[0]), min(size[1], desktop[1]))
    window = pygame.Window("Fogwalk", fitting, opengl=True, resizable=True, allow_high_dpi=True)
    window.minimum_size = SMALLEST
    window.set_icon(_icon())
    pygame.key.start_text_input()
    return window


def _icon() -> pygame.Surface:
    """A walker in its circle of sight."""
    icon = pygame.Surface((64, 64), pygame.SRCALPHA)
    pygame.draw.rect(icon, (24, 29, 40), icon.get_rect(), border_radius=14)
    for radius, colour in ((25, (48, 62, 86)), (17, (82, 110, 150)), (9, (255, 255, 255))):
        pygame.draw.aacircle(icon, colour, (32, 32), radius)
    return icon
