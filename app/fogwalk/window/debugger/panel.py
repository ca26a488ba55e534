"""The debugger's tabs, and what they hand to each other."""

from collections.abc import Callable, Sequence
from functools import partial

from imgui_bundle import imgui

from fogwalk.window.debugger.breakpoints import Breakpoints
from fogwalk.window.debugger.inspector import Inspector
from fogwalk.window.debugger.jumps import Jumps
from fogwalk.window.debugger.log import Log, draw_interventions
from fogwalk.window.debugger.mind import Mind
from fogwalk.window.debugger.tables import TableBrowser
from fogwalk.window.debugger.why import Why
from fogwalk.window.session.run_view import RunView
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Workbench

_TABS = (
    ("Why", "lightbulb", "Why did it do that? The last step, explained"),
    ("Inspect", "magnifying-glass", "One place's entries in every table, over time"),
    ("Tables", "table", "Browse, sort and filter the agent's tables"),
    ("Log", "list", "The latest steps. Click one to go to it"),
    ("Breaks", "circle-stop", "Breakpoints, forwards and backwards"),
    ("Changes", "hand", "Your interventions, with undo"),
    ("Mind", "brain", "What the agent has in mind: its map, its belief or its memory"),
)


class Debugger:
    def __init__(self, bench: Workbench, reveal: Callable[[], None]) -> None:
        """`reveal` brings the panel on screen if it is hidden."""
        self._bench, self._reveal = bench, reveal
        self.tab = "Why"
        self._jumps = Jumps(bench)
        self.breakpoints = Breakpoints(bench, self._jumps)
        self.inspector = Inspector(bench, self.breakpoints, self._jumps)
        self.tables = TableBrowser(bench, self._inspect)
        self.log = Log(bench.session)
        self._pages: dict[str, Callable[[RunView], None]] = {
            "Why": Why(bench, self._inspect, self._jumps).draw,
            "Inspect": self.inspector.draw,
            "Tables": self.tables.draw,
            "Log": self.log.draw,
            "Breaks": self.breakpoints.draw,
            "Changes": partial(draw_interventions, bench.session),
            "Mind": Mind(bench).draw,
        }
        self._serial: object = None
        self._world: object = None
        self._tabs = [
            Command(title, symbol, f"Alt+{number}", partial(self._show, title), tip)
            for number, (title, symbol, tip) in enumerate(_TABS, 1)
        ]
        self._break_here = Command(
            "Break on this place",
            "circle-stop",
            "F9",
            self._break_at_selection,
            enabled=lambda: bench.selected and bench.selected.states,
        )

    def commands(self) -> Sequence[Command]:
        return [
            *self._tabs,
            self._break_here,
            self._jumps.back,
            self.breakpoints.run_ahead,
            self.breakpoints.run_back,
        ]

    def keep_up(self, view: RunView) -> None:
        """Follow the run and the selection. Call it every frame, whether the panel shows or not."""
        self.breakpoints.keep_up()
        self._jumps.keep_up(view)
        selected, is_new_run = self._bench.selected, view.serial is not self._serial
        is_new_run = is_new_run or view.moment.world is not self._world
        if selected != self.inspector.place or is_new_run:
            # In the breakpoints tab a click on the map fills in the form instead.
            if selected and not is_new_run and self.tab != "Breaks":
                self.tab = "Inspect"
            self._serial, self._world = view.serial, view.moment.world
            self.inspector.show_place(selected, view.moment)

    def draw(self, view: RunView) -> None:
        with widgets.panel("tabs", (0, px(48)), padding=(4, 0), scrolls=False):
            self._draw_tabs(view)
        widgets.divide("below")
        if self._jumps.back.enabled():
            with widgets.panel(
                "back", (0, imgui.get_frame_height() + px(8)), padding=(12, 4), scrolls=False
            ):
                self._jumps.draw()
            widgets.divide("below")
        with widgets.panel(self.tab):
            if self._bench.hides_truth and self.tab not in ("Tables", "Mind"):
                self._draw_veil()
            else:
                self._pages[self.tab](view)

    def _draw_veil(self) -> None:
        advice = "This tab would tell you where the agent really is."
        widgets.placeholder("eye-slash", "The truth is hidden", advice)
        if widgets.button("Reveal", symbol="eye", keys="E", width=-imgui.FLT_MIN):
            self._bench.reveal()

    def _draw_tabs(self, view: RunView) -> None:
        room, draw = imgui.get_content_region_avail(), imgui.get_window_draw_list()
        with style.font(size=12.5):
            lengths = [imgui.calc_text_size(tab.title).x + px(12) for tab in self._tabs]
        widths = [max(1, length * room.x // sum(lengths)) for length in lengths]
        in_use = {"Breaks": self.breakpoints.armed, "Changes": view.interventions}
        for tab, width in zip(self._tabs, widths, strict=True):
            at, is_shown = imgui.get_cursor_screen_pos(), tab.title == self.tab
            if imgui.invisible_button(tab.title, (width, room.y)):
                tab.run()
            widgets.tooltip(tab.tip, tab.keys)
            resting = style.theme.text if imgui.is_item_hovered() else style.theme.muted
            colour = style.packed(style.theme.accent if is_shown else resting)
            for words, size, top in (widgets.icon(tab.symbol), 16, 7), (tab.title, 12.5, 27):
                with style.font(size=size):
                    left = round(at.x + (width - imgui.calc_text_size(words).x) / 2)
                    draw.add_text((left, at.y + px(top)), colour, words)
            if is_shown:
                end = at + imgui.ImVec2(width - px(4), room.y)
                draw.add_rect_filled((at.x + px(4), end.y - px(2)), end, colour)
            if in_use.get(tab.title):
                dot = (at.x + width / 2 + px(12), at.y + px(9))
                draw.add_circle_filled(dot, px(3), style.packed(style.theme.warning))
            imgui.same_line(0, 0)

    def _show(self, tab: str) -> None:
        self.tab = tab
        self._reveal()

    def _break_at_selection(self) -> None:
        if place := self._bench.selected:
            self.breakpoints.toggle(f"enter {place.name}")

    def _inspect(self, table: str, index: tuple[int, ...]) -> None:
        if moment := self._bench.session.moment:
            self.inspector.show_entry(table, index, moment)
            self.tab = "Inspect"
