"""The whole window: the top bar, the mode on show, and what floats above them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pygame
from imgui_bundle import imgui

from fogwalk.engine import Run
from fogwalk.scene.draw.theme import load_theme
from fogwalk.window.editor import Editor
from fogwalk.window.experiments import Experiments
from fogwalk.window.gallery.mode import Gallery
from fogwalk.window.platform import clock, sdl
from fogwalk.window.platform.display import Screen
from fogwalk.window.platform.events import Input
from fogwalk.window.session.driver import FULL_SPEED
from fogwalk.window.shell.help import Help
from fogwalk.window.shell.open_save import Files
from fogwalk.window.shell.top_bar import TopBar
from fogwalk.window.storage import autosave
from fogwalk.window.storage.settings import Settings
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command, obey_keys
from fogwalk.window.ui.composition import draw_composition
from fogwalk.window.watch import WatchMode
from fogwalk.window.workbench import Mode, Workbench

_POLL_EVERY = 0.1
_LINGER = 0.7  # seconds of frames after the last input, in which a tooltip can appear
_SETTLING_FRAMES = 6  # ImGui takes three to fit a layout to new content, and a tooltip follows that


class App:
    def __init__(
        self,
        screen: Screen,
        settings: Settings,
        make_run: Callable[[], Run] | Path | None = None,
        *,
        play: bool = False,
    ) -> None:
        self.is_closing = False
        self.bench = bench = Workbench(screen, settings)
        self.watch = WatchMode(bench)
        self.files = Files(bench, self.watch)
        gallery = Gallery(bench, self.files)
        bench.modes = [gallery, self.watch, Editor(bench), Experiments(bench)]
        quit_command = Command("Quit", "power-off", "Ctrl+Q", self.ask_to_close, anywhere=True)
        help_command = Command("Help", "circle-question", "F1", self._show_help, "Keys and mouse")
        self._bar = TopBar(bench, self.files, self.watch, help_command, quit_command)
        self.input = Input(screen)
        self._events: deque[pygame.Event] = deque()
        self._polled_at = self._input_at = 0.0
        self._frames_due = _SETTLING_FRAMES
        bench.ui_queue.background(autosave.check_folder, failed=bench.warn_of_no_autosave)
        if make_run:
            self.files.start_with(make_run, play=play)
        elif not self.files.reopen_last(otherwise=gallery.welcome):
            gallery.welcome()

    @property
    def frame_interval(self) -> float:
        """The shortest time between frames. Long computations get the cores that frames would."""
        session = self.bench.session
        full_speed = session.controls.playing and session.controls.speed == FULL_SPEED
        in_use = clock.now() - self._input_at < _LINGER
        return 1 / 15 if (full_speed or session.slow_job) and not in_use else 1 / 60

    def update(self) -> bool:
        """Take in events and results. Returns whether there is anything new to draw."""
        bench, now = self.bench, clock.now()
        self._events.extend(sdl.events())
        while self._events:
            self._input_at = now
            self._handle(event := self._events.popleft())
            if event.type == pygame.KEYDOWN:
                break  # or a quick release of Ctrl would reach ImGui in the same frame as its key
        changed = bench.ui_queue.deliver() | bench.messages.expire()
        if now - self._polled_at > _POLL_EVERY:
            self._polled_at = now
            for mode in bench.modes:
                with bench.reporting():
                    changed |= mode.poll()
            bench.autosave_if_due()
        if changed or now - self._input_at < _LINGER or imgui.is_any_mouse_down():
            self._frames_due = _SETTLING_FRAMES
        look = load_theme(bench.settings.theme), self.watch.presentation.scale()
        if look != (style.theme, style.scale):
            style.apply(*look)
            self._frames_due = _SETTLING_FRAMES
        return bool(self._frames_due or bench.wants_frame or bench.session.slow_job)

    def draw(self) -> None:
        bench = self.bench
        bench.wants_frame = False
        self._frames_due = max(0, self._frames_due - 1)
        mode, presentation = self._mode, self.watch.presentation
        if bench.is_presenting and mode is not self.watch:
            presentation.end()
        bench.session.set_watched(mode is self.watch and not presentation.is_blank)
        with self._guarded():
            obey_keys([*mode.commands(), *self._bar.commands()])
        self._begin_root()
        if not bench.is_presenting:
            with self._guarded():
                self._bar.draw(mode)
        with self._guarded(), widgets.panel(mode.title, padding=(0, 0), scrolls=False):
            mode.draw()
        with self._guarded():
            bench.dialogs.draw()
        imgui.end()
        if imgui.is_key_pressed(imgui.Key.escape, False):
            imgui.internal.close_popups_except_modals()
        bench.messages.draw_toasts()
        self.input.follow_caret()
        if self.input.caret and self.input.composition.text:
            draw_composition(self.input.composition, self.input.caret)
        bench.screen.set_title(self.files.window_title)

    def ask_to_close(self) -> None:
        self.files.before_closing(partial(self._ask_each, self.bench.modes))

    def close(self) -> None:
        for mode in self.bench.modes:
            mode.close()
        self.bench.session.close()

    @property
    def _mode(self) -> Mode:
        return next(mode for mode in self.bench.modes if mode.title == self.bench.mode)

    def _ask_each(self, modes: Sequence[Mode]) -> None:
        if modes:
            modes[0].before_closing(partial(self._ask_each, modes[1:]))
        else:
            self.is_closing = True

    def _handle(self, event: pygame.Event) -> None:
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self.ask_to_close()
        elif event.type == pygame.DROPFILE:
            with self.bench.reporting():
                self.files.open(Path(event.file))
        else:
            self.input.feed(event)

    def _show_help(self) -> None:
        mode = self._mode if self._mode.commands() else self.watch
        title = "Presentation" if self.bench.is_presenting else mode.title
        groups = {title: mode.commands(), "Everywhere": self._bar.commands()}
        self.bench.dialogs.show(Help(groups))

    def _begin_root(self) -> None:
        imgui.set_next_window_pos((0, 0))
        imgui.set_next_window_size(imgui.get_io().display_size)
        imgui.push_style_var(imgui.StyleVar_.window_padding, (0, 0))
        imgui.push_style_var(imgui.StyleVar_.window_border_size, 0)
        flags = (
            imgui.WindowFlags_.no_decoration
            | imgui.WindowFlags_.no_move
            | imgui.WindowFlags_.no_scroll_with_mouse
            | imgui.WindowFlags_.no_bring_to_front_on_focus
            # The screen is cleared to this colour, which software OpenGL does far faster.
            | imgui.WindowFlags_.no_background
        )
        imgui.begin("Fogwalk", flags=flags)
        imgui.pop_style_var(2)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """An error in a panel costs the rest of that panel's frame, and not the user's work."""
        stacks = imgui.internal.ErrorRecoveryState()
        imgui.internal.error_recovery_store_state(stacks)
        try:
            yield
        except Exception as error:
            io = imgui.get_io()
            io.config_error_recovery_enable_assert = False
            imgui.internal.error_recovery_try_to_recover_state(stacks)
            io.config_error_recovery_enable_assert = True
            self.bench.report(error)
