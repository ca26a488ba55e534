"""The main loop, which draws only when something has changed."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import pygame
from imgui_bundle import imgui

from fogwalk.hang_up import on_hang_up
from fogwalk.scene.draw.theme import load_theme
from fogwalk.window.platform.display import Display
from fogwalk.window.storage.settings import Settings
from fogwalk.window.ui import style

if TYPE_CHECKING:
    from fogwalk.engine import Run
    from fogwalk.window.app import App

_IDLE_POLL = 0.02


def run_window(make_run: "Callable[[], Run] | Path | None", *, play: bool = False) -> None:
    settings = Settings.load()
    style.create_context()
    display = Display(settings.size, settings.maximised)
    style.apply(load_theme(settings.theme), settings.scale * display.magnification)
    # A frame gives up the GIL often, and must get it back soon from a thread that is compiling.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(0.0002)
    try:
        if _splash_while_importing(display):
            from fogwalk.window.app import App

            app = App(display, settings, make_run, play=play)
            with _closing_on_signals(app):
                try:
                    _serve(app, display)
                finally:
                    chosen = display.hide()  # a big run takes a moment to save
                    app.close()
                    settings.change(size=chosen.size, maximised=chosen.is_maximised)
    finally:
        sys.setswitchinterval(interval)
        display.close()
        style.destroy_context()


def _closing_on_signals(app: "App") -> AbstractContextManager[None]:
    """After a logout or a hang-up nobody is there to answer a question, so keep all and close."""
    return on_hang_up(lambda: setattr(app, "is_closing", True))


def _splash_while_importing(display: Display) -> bool:
    """Returns False if the window was closed meanwhile."""
    importing = threading.Thread(target=import_module, args=["fogwalk.window.app"], daemon=True)
    _draw_splash(display)
    importing.start()
    while importing.is_alive():
        if pygame.event.peek(pygame.QUIT):
            return False
        importing.join(0.15)
        _draw_splash(display)
    return True


def _draw_splash(display: Display) -> None:
    display.begin_frame(0.1)
    with style.font("bold", 36):
        corner = (imgui.get_io().display_size - imgui.calc_text_size("Fogwalk")) * 0.5
        imgui.get_background_draw_list().add_text(
            corner, style.packed(style.theme.muted), "Fogwalk"
        )
    display.end_frame(style.theme.panel)


def _serve(app: "App", display: Display) -> None:
    drawn_at = time.monotonic()
    while not app.is_closing:
        if not app.update():
            app.bench.ui_queue.arrived.wait(_IDLE_POLL)
            continue
        now = time.monotonic()
        display.begin_frame(now - drawn_at)
        app.draw()
        display.end_frame(style.theme.panel)
        drawn_at = now
        time.sleep(max(0.0, now + app.frame_interval - time.monotonic()))
