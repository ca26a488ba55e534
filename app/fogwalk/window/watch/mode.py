"""The layout of the Watch mode."""

from collections.abc import Sequence
from functools import partial

from imgui_bundle import imgui

from fogwalk.window.debugger import Debugger
from fogwalk.window.lessons.bar import draw_lesson_bar
from fogwalk.window.session.run_view import RunView
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command, yielding
from fogwalk.window.ui.style import px
from fogwalk.window.watch.hot_reload import Reloader
from fogwalk.window.watch.learning_curve import CurvePanel
from fogwalk.window.watch.notices import Notices
from fogwalk.window.watch.playback import Playback
from fogwalk.window.watch.presentation import Presentation
from fogwalk.window.watch.setup import Setup
from fogwalk.window.watch.sharing import Share, best_share
from fogwalk.window.watch.symbol_bars import draw_symbol_bars, symbol_table
from fogwalk.window.watch.viewport import Viewport
from fogwalk.window.workbench import WATCH, Mode, Workbench

_SETUP, _CHARTS, _DEBUGGER = "setup", "charts", "debugger"
_NARROWEST_VIEWPORT = (440, 760)  # for one run, and for two
_LOWEST_WITH_CHARTS = 430
_NARROWEST_CHARTS = 340  # beside the map


class WatchMode(Mode):
    title = WATCH
    symbol = "eye"
    tip = "Watch a run, rewind it and ask why"

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.setup = Setup(bench)
        self.viewport = Viewport(bench)
        self.playback = Playback(bench)
        self.curve = CurvePanel(bench)
        self.presentation = Presentation(bench, self.viewport, self.playback, self.curve)
        self.debugger = Debugger(bench, self.reveal_debugger)
        self._notices = Notices(bench)
        self._reloader = Reloader(bench)
        self._wanted = [_DEBUGGER, _SETUP]
        self._shown: list[str] = []
        self._covering = False  # whether a panel may take the whole of a tiny window
        self._switches = {
            _SETUP: Command("Setup panel", "sliders", "F2", partial(self._toggle, _SETUP)),
            _CHARTS: Command("Curve panel", "chart-line", "F4", self._toggle_charts),
            _DEBUGGER: Command("Debugger panel", "bug", "F3", partial(self._toggle, _DEBUGGER)),
        }

    @property
    def panel_switches(self) -> Sequence[tuple[Command, bool]]:
        return [(command, name in self._shown) for name, command in self._switches.items()]

    @property
    def panels(self) -> list[str]:
        """The side panels that are wanted. Where both do not fit, the last wins."""
        return list(self._wanted)

    @panels.setter
    def panels(self, names: Sequence[str]) -> None:
        self._wanted, self._covering = list(dict.fromkeys(names)), False

    def commands(self) -> Sequence[Command]:
        parts = (self.playback.commands, self.setup.commands(), self.viewport.commands)
        shared = [*(command for part in parts for command in part), self.curve.fit]
        if self._bench.is_presenting:
            return [*self.presentation.commands, *yielding(shared, self.presentation.commands)]
        return [*shared, *self._switches.values(), *self.debugger.commands()]

    def poll(self) -> bool:
        self._bench.session.retry_replacing()
        self._reloader.poll()
        self.playback.poll()
        view = self._bench.session.view
        is_scored = _CHARTS in self._shown and not self._bench.is_presenting
        if view and self._bench.mode == WATCH and is_scored:
            self.curve.score.poll(view)
        else:
            self.curve.score.stop()
        return self._notices.poll()

    def close(self) -> None:
        self.curve.score.stop()

    def draw(self) -> None:
        view = self._bench.session.view
        if view and self._bench.is_presenting:
            self._notices.poll()
            self.debugger.keep_up(view)
            self.presentation.draw(view)
            return
        draw_lesson_bar(self._bench)
        if view is None:
            self._bench.messages.draw_banners(imgui.get_content_region_avail().y / 2, bool)
            widgets.placeholder("hourglass-half", "Getting the run ready")
            return
        self._notices.poll()
        self.debugger.keep_up(view)
        room = imgui.get_content_region_avail()
        height = max(1.0, room.y - self.playback.height(room.x) - 1)
        with widgets.panel("body", (0, height), padding=(0, 0), scrolls=False):
            self._draw_body(view, room.x)
        widgets.divide("below")
        self.playback.draw(view)

    def _draw_body(self, view: RunView, room: float) -> None:
        widths = {_SETUP: px(240), _DEBUGGER: min(max(px(328), room * 0.24), px(460))}
        self._shown = list(self._wanted)
        needed = px(_NARROWEST_VIEWPORT[len(self._bench.session.views) - 1])
        least = px(_NARROWEST_VIEWPORT[0])
        if self._bench.curve.shown and imgui.get_content_region_avail().y <= px(
            _LOWEST_WITH_CHARTS
        ):
            needed = least = max(needed, least + px(_NARROWEST_CHARTS))
        while self._shown and room - sum(widths[name] for name in self._shown) < needed:
            is_affordable = room - widths[self._shown[-1]] >= least
            if len(self._shown) == 1 and (self._covering or is_affordable):
                break
            self._shown.pop(0)
        viewport = room - sum(widths[name] + 1 for name in self._shown)
        if viewport < px(160) and self._shown:
            widths[self._shown[0]], viewport = room, 0
        if _SETUP in self._shown:
            with widgets.panel(_SETUP, (widths[_SETUP], 0)):
                self.setup.draw(view)
                self._prefer_if_clicked(_SETUP)
            widgets.divide("right")
        if viewport:
            with widgets.panel("middle", (viewport, 0), padding=(0, 0), scrolls=False):
                self._draw_middle(view)
            widgets.divide("right")
        if _DEBUGGER in self._shown:
            with widgets.panel(_DEBUGGER, padding=(0, 0), scrolls=False):
                self.debugger.draw(view)
                self._prefer_if_clicked(_DEBUGGER)

    def _draw_middle(self, view: RunView) -> None:
        self._bench.messages.draw_banners(imgui.get_content_region_avail().y * 0.45, bool)
        room = imgui.get_content_region_avail()
        chosen = self._bench.curve.shown
        wanted = room.y > px(_LOWEST_WITH_CHARTS) if chosen is None else chosen
        self._shown += [_CHARTS] * wanted
        share = Share()
        if wanted:
            share = Share(height=round(min(max(room.y * 0.3, px(176)), px(320), room.y * 0.6)))
        if wanted and room.y <= px(_LOWEST_WITH_CHARTS) and room.x >= 2 * px(_NARROWEST_CHARTS):
            share = best_share(room, room.x * 0.48, share.height, self.viewport.cell_size)
        share.draw(partial(self.viewport.draw, view), partial(self._draw_charts, view))

    def _draw_charts(self, view: RunView) -> None:
        room = imgui.get_content_region_avail()
        table = symbol_table(view.moment) if room.x > px(520) else None
        bars = round(min(max(room.x * 0.29, px(190)), px(300))) if table else 0
        with widgets.panel("curve", (-bars, 0), padding=(10, 6), scrolls=False):
            self.curve.draw(view)
        if table:
            widgets.divide("right")
            with widgets.panel("symbol bars"), style.font(size=style.SMALL):
                draw_symbol_bars(view.moment, table, self.viewport.scene)

    def reveal_debugger(self, *, covering: bool = True) -> None:
        """Show it where only one side panel fits, and if `covering`, even where none does."""
        self._prefer(_DEBUGGER)
        self._covering = covering

    def _prefer(self, name: str) -> None:
        self._wanted = [*(other for other in self._wanted if other != name), name]

    def _prefer_if_clicked(self, name: str) -> None:
        """So that the panel in use is not the one to go when a second run needs the room."""
        flags = imgui.HoveredFlags_
        anywhere = flags.child_windows | flags.allow_when_blocked_by_active_item
        if imgui.is_mouse_clicked(0) and imgui.is_window_hovered(anywhere):
            self._prefer(name)

    def _toggle_charts(self) -> None:
        self._bench.change_curve(shown=_CHARTS not in self._shown)
        self._covering = False

    def _toggle(self, name: str) -> None:
        self._covering = name not in self._shown
        self._prefer(name)
        if not self._covering:
            self._wanted.pop()
