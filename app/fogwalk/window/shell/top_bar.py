"""The bar along the top: modes, files, and how the window looks."""

from collections.abc import Callable, Sequence
from functools import partial

from imgui_bundle import imgui

from fogwalk.window.shell.open_save import Files
from fogwalk.window.storage.settings import SCALES
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command, draw_row
from fogwalk.window.ui.style import px
from fogwalk.window.watch import WatchMode
from fogwalk.window.workbench import Mode, Workbench


class TopBar:
    def __init__(
        self, bench: Workbench, files: Files, watch: WatchMode, show_help: Command, leave: Command
    ) -> None:
        self._bench, self._files, self._watch = bench, files, watch
        self._help, self._quit = show_help, leave
        look = partial(Command, anywhere=True)
        self._theme = look("Dark or light", "circle-half-stroke", "Ctrl+T", self._swap_theme)
        self._larger = look("Larger interface", "plus", "Ctrl++", partial(self._rescale, 1))
        self._smaller = look("Smaller interface", "minus", "Ctrl+-", partial(self._rescale, -1))
        self._normal = look(
            "Normal size", "font", "Ctrl+0", partial(bench.settings.change, scale=1.0)
        )
        fill = bench.screen.toggle_fullscreen  # a Mac keeps F11 for itself
        self._fullscreen = look("Full screen", "expand", "F11", fill, also=("Ctrl+Shift+F",))
        show = partial(setattr, bench, "mode")
        self._modes = [
            Command(mode.title, mode.symbol, f"Ctrl+{number}", partial(show, mode.title), mode.tip)
            for number, mode in enumerate(bench.modes, 1)
        ]

    def commands(self) -> Sequence[Command]:
        display = (self._larger, self._smaller, self._normal, self._theme, self._fullscreen)
        present = self._watch.presentation.start
        return (*self._modes, *self._files.commands, *display, present, self._help, self._quit)

    def draw(self, mode: Mode) -> None:
        room = imgui.get_content_region_avail().x / style.scale
        height = imgui.get_frame_height() + 2 * px(7)
        with widgets.panel("top bar", (0, height), padding=(12, 7), scrolls=False):
            if room >= 940:
                self._draw_name()
            if room >= 420:
                draw_row(self._modes, [self._bench.mode], gap=2, compact=room < 800)
            self._draw_tools(mode, everything=room >= 590)
        widgets.divide("below")

    def _draw_name(self) -> None:
        at, side = imgui.get_cursor_screen_pos(), imgui.get_frame_height()
        centre, draw = (at.x + side / 2, at.y + side / 2), imgui.get_window_draw_list()
        for radius, alpha in ((0.48, 0.18), (0.33, 0.35), (0.17, 1.0)):
            draw.add_circle_filled(centre, side * radius, style.packed(style.theme.accent, alpha))
        with style.font("bold", style.LARGE):
            corner = (at.x + side + px(8), at.y + (side - imgui.get_font_size()) / 2)
            draw.add_text(corner, style.packed(style.theme.text), "Fogwalk")
        imgui.dummy((px(128), side))
        imgui.same_line()

    def _draw_tools(self, mode: Mode, *, everything: bool) -> None:
        files, watch = self._files, self._watch
        panels = watch.panel_switches if mode is watch else ()
        save = files.save_command  # unless the mode saves something of its own
        save = next((own for own in mode.commands() if own.keys == save.keys), save)
        shown = (watch.presentation.start, files.open_command, save, self._theme, self._help)
        count = len(panels) + 2 + (len(shown) if everything else 0)
        side = imgui.get_frame_height() + px(4) + px(2)
        imgui.dummy((0, 0))
        widgets.align_right(count * side - px(2))
        draw_row(
            (command for command, _ in panels),
            [command.title for command, is_on in panels if is_on],
            gap=2,
        )
        draw_row(shown[:-1] * everything, gap=2)
        tip = "Make the interface larger, for a projector, or smaller"
        self._draw_opener("Interface size", "text-height", tip, self._draw_sizes)
        draw_row(shown[-1:] * everything, gap=2)
        self._draw_opener("Menu", "bars", "Open, save, export and more", self._draw_menu)

    def _draw_opener(self, name: str, symbol: str, tip: str, draw: Callable[[], None]) -> None:
        pressed = widgets.button(name, tip, symbol=symbol, emphasis="quiet", compact=True)
        with widgets.popup(name, pressed, leftwards=True) as is_open:
            if is_open:
                draw()
        imgui.same_line(0, px(2))

    def _draw_sizes(self) -> None:
        widgets.heading("Interface size")
        for scale in SCALES:
            if widgets.option(f"{scale:.0%}", scale == self._bench.settings.scale):
                self._bench.settings.change(scale=scale)
        imgui.separator()
        for command in (self._larger, self._smaller, self._normal, self._fullscreen):
            command.menu_item()

    def _draw_menu(self) -> None:
        self._files.draw_menu()
        imgui.separator()
        for command in self._modes:
            command.menu_item(command.title == self._bench.mode)
        imgui.separator()
        for command in (self._watch.presentation.start, self._theme, self._help, self._quit):
            command.menu_item()

    def _swap_theme(self) -> None:
        self._bench.settings.change(theme="light" if style.theme.is_dark else "dark")

    def _rescale(self, direction: int) -> None:
        # In a presentation, this may be more than the setting.
        now = round(style.scale / self._bench.screen.magnification, 3)
        beyond = [scale for scale in SCALES[::direction] if (scale - now) * direction > 0]
        if beyond:
            self._bench.settings.change(scale=beyond[0])
