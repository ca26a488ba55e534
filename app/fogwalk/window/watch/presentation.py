"""The presentation: a caption, the map and one large equation, worked from a clicker."""

from collections.abc import Callable
from functools import partial

from imgui_bundle import imgui

from fogwalk.learning import Agent
from fogwalk.window.lessons.open_lesson import OpenLesson
from fogwalk.window.session.run_view import RunView
from fogwalk.window.session.session import EXPLAINED_UP_TO
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command, draw_row
from fogwalk.window.ui.style import px
from fogwalk.window.watch.big_equation import BigEquation
from fogwalk.window.watch.captions import tally
from fogwalk.window.watch.learning_curve import CurvePanel
from fogwalk.window.watch.playback import Playback
from fogwalk.window.watch.sharing import Share, best_share
from fogwalk.window.watch.viewport import Viewport
from fogwalk.window.workbench import WATCH, Workbench

_SLIDE = (960, 540)  # the lettering grows until the screen holds no more than this
_CAPTION_SIZES = (20.0, 18.0, style.BODY, style.SMALL)
_CAPTION_SHARE = 0.15  # of the height, beyond which a caption is set smaller


class Presentation:
    def __init__(
        self, bench: Workbench, viewport: Viewport, playback: Playback, curve: CurvePanel
    ) -> None:
        self._bench, self._session = bench, bench.session
        self._viewport, self._playback, self._curve = viewport, playback, curve
        self._equation = BigEquation(bench.session)
        self.is_blank = False
        self._wants_equation, self._shows_curve = True, False
        self._has_filled_screen = False
        self._bound_for: int | None = None  # a bookmark's step, while the run is on its way there
        tip = "Present: only the caption, the map and one equation, for a projector and a clicker"
        self.start = Command(
            "Present", "person-chalkboard", "F5", self._start, tip, also=("Shift+F5",)
        )
        self._back, self._next = (
            Command(title, symbol, keys, partial(self._move, way), tip, also=also)
            for title, symbol, keys, way, tip, also in (
                ("Back", "chevron-left", "PgUp", -1, "Back a scene, or a step", ("←", "↑")),
                ("Next", "chevron-right", "PgDn", 1, "The next scene, or step", ("→", "↓")),
            )
        )
        self._leave = Command("End the presentation", "xmark", "Esc", self._escape)
        self.commands = (
            self._next,
            self._back,
            Command("Blank the screen", "", "B", self._blank, also=(".",)),
            self._leave,
            Command("Step", "", "Enter", playback.step.run, repeats=True),
            Command("The other run", "", "Tab", self._swap_focus),
            Command("Equation", "", "F3", self._toggle_equation),
            Command("Curve", "", "F4", self._toggle_curve),
        )

    def scale(self) -> float:
        """The interface's scale: the user's own, or more on a screen with pixels to spare."""
        screen = imgui.get_io().display_size
        usual = self._bench.settings.scale * self._bench.screen.magnification
        fitting = min(screen.x / _SLIDE[0], screen.y / _SLIDE[1]) // 0.25 * 0.25
        return max(usual, fitting) if self._bench.is_presenting else usual

    def end(self) -> None:
        screen = self._bench.screen
        if self._has_filled_screen and screen.is_fullscreen:
            screen.toggle_fullscreen()
        self._bench.is_presenting = self.is_blank = self._has_filled_screen = False

    def draw(self, view: RunView) -> None:
        if view.moment.steps == self._bound_for or not self._session.has_jobs:
            self._bound_for = None
        if self.is_blank:
            corner, black = imgui.get_io().display_size, imgui.IM_COL32(0, 0, 0, 255)
            imgui.get_foreground_draw_list().add_rect_filled((0, 0), corner, black)
            self.is_blank = not (imgui.is_mouse_clicked(0) or self._bench.dialogs.top)
            return
        self._draw_heading(view)
        self._bench.messages.draw_banners(imgui.get_content_region_avail().y * 0.45, bool)
        share, draw_panel = self._panel(view)
        self._shows_curve = draw_panel == self._curve.draw

        def draw_padded() -> None:
            with widgets.panel("equation or curve", padding=(16, 6), scrolls=False):
                draw_panel(view)

        share.draw(partial(self._viewport.draw, view), draw_padded)

    @property
    def _is_fast(self) -> bool:
        return self._session.controls.playing and self._session.controls.speed > EXPLAINED_UP_TO

    def _panel(self, view: RunView) -> tuple[Share, Callable[[RunView], None]]:
        """The equation, unless the curve is asked for or the steps go by too fast to read."""
        room = imgui.get_content_region_avail()
        if wants_curve := self._bench.curve.shown:
            share = best_share(room, room.x * 0.48, room.y * 0.45, self._viewport.cell_size)
            return share, self._curve.draw
        band = Share(height=round(min(max(room.y * 0.3, px(124)), room.y / 2)))
        has_rule = view.moment.agent.cls.explain is not Agent.explain
        if not (self._wants_equation and has_rule) or self._bench.hides_truth:
            return Share(), self._equation.draw
        if not self._is_fast:
            return band, self._equation.draw
        # In the same band, so that the map keeps still when the run is paused.
        return (band, self._curve.draw) if wants_curve is None else (Share(), self._equation.draw)

    def _draw_heading(self, view: RunView) -> None:
        lesson, moment, views = self._bench.lesson, view.moment, self._session.views
        agents = " and ".join(dict.fromkeys(each.moment.agent.title for each in views))
        caption, title = "", f"{agents}  ·  {moment.world.name}"
        if lesson and lesson.is_on_show:
            here = [name for name, step in self._bench.bookmarks.items() if step == moment.steps]
            caption, title = lesson.caption, "  ·  ".join([lesson.scene_title, *here[:1]])
        room = imgui.get_content_region_avail()
        box = room.x - 2 * px(16), room.y * _CAPTION_SHARE
        size, height = widgets.fitted(caption, _CAPTION_SIZES, *box)
        height = min(height + imgui.get_frame_height() + 2 * px(6), room.y / 2)
        with widgets.panel("heading", (0, height), padding=(16, 6)):
            self._draw_title(view, title)
            if caption:
                imgui.set_cursor_pos_y(px(6) + imgui.get_frame_height())
                widgets.text(caption, size=size)
        widgets.divide("below")

    def _draw_title(self, view: RunView, title: str) -> None:
        lesson, room = self._bench.lesson, imgui.get_content_region_avail().x
        buttons = (self._back, self._playback.play_or_pause(), self._next, self._leave)
        room -= len(buttons) * (imgui.get_frame_height() + px(5)) + px(10)
        place = (lesson.waiting or f"{lesson.number} / {lesson.count}") if lesson else ""
        spare = room - imgui.calc_text_size(place).x - px(10)
        with style.font("bold", style.LARGE):
            title = widgets.shortened(widgets.printable(title), spare)
            spare -= imgui.calc_text_size(title).x + px(30)
            imgui.set_cursor_pos_y(px(6) + px(2))
            imgui.text_colored(style.rgba(style.theme.accent), title)
        counts = tally(view.moment, spare) if len(self._session.views) == 1 else ""
        words = f"{counts}      {place}".strip()
        imgui.set_cursor_pos_y(px(6))
        imgui.set_cursor_pos_x(px(16) + max(0.0, room - imgui.calc_text_size(words).x))
        imgui.align_text_to_frame_padding()
        imgui.text_disabled(words)
        imgui.same_line(0, px(10))
        with style.colours(text=style.theme.muted):
            draw_row(buttons)
        imgui.new_line()

    def _start(self) -> None:
        bench = self._bench
        if not (bench.is_presenting or bench.screen.is_fullscreen):
            bench.screen.toggle_fullscreen()
            self._has_filled_screen = True
        bench.mode, bench.is_presenting, self.is_blank = WATCH, True, False
        bench.messages.toasts.clear()

    def _escape(self) -> None:
        if self.is_blank:
            self.is_blank = False
        elif self._session.is_stoppable:
            self._session.pause()
        else:
            self.end()

    def _blank(self) -> None:
        self.is_blank = not self.is_blank

    def _move(self, way: int) -> None:
        """Through a scene's bookmarks and on to the next scene; with no lesson, by one step."""
        lesson = self._bench.lesson
        if self.is_blank:
            self.is_blank = False
        elif not lesson:
            (self._playback.step if way > 0 else self._playback.step_back).run()
        else:
            self._bound_for = self._nearest_bookmark(lesson, way)
            if self._bound_for is None:
                (lesson.next if way > 0 else lesson.back)()
            else:
                self._session.seek(self._bound_for)

    def _nearest_bookmark(self, lesson: OpenLesson, way: int) -> int | None:
        moment = self._session.moment
        if not (moment and lesson.is_on_show and lesson.wanted == lesson.number):
            return None
        now = moment.steps if self._bound_for is None else self._bound_for
        beyond = (step for step in self._bench.bookmarks.values() if (step - now) * way > 0)
        return min(beyond, key=lambda step: abs(step - now), default=None)

    def _swap_focus(self) -> None:
        controls = self._session.controls
        controls.focus = (controls.focus + 1) % max(1, len(self._session.views))

    def _toggle_equation(self) -> None:
        self._wants_equation = self._shows_curve or not self._wants_equation
        if self._shows_curve:
            self._toggle_curve()

    def _toggle_curve(self) -> None:
        hidden = False if self._is_fast else None  # None keeps it in the ordinary window
        self._bench.change_curve(shown=hidden if self._shows_curve else True)
