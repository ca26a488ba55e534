"""The bar along the bottom: play, step, rewind, speed and the timeline."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from imgui_bundle import imgui

from fogwalk.engine import Progress, Run
from fogwalk.formatting import counted
from fogwalk.window.session.driver import FULL_SPEED
from fogwalk.window.session.restart import restart
from fogwalk.window.session.run_view import RunView
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command, draw_row, held
from fogwalk.window.ui.style import packed, px
from fogwalk.window.workbench import Workbench

SPEEDS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 1e5, 1e6, FULL_SPEED)
_ONE_ROW_FROM, _ROOMY_FROM = 800, 980
_LARGEST_TYPED = 10**15


class Playback:
    def __init__(self, bench: Workbench) -> None:
        self._bench, self._session = bench, bench.session
        self._pace: list[tuple[int, float]] = []
        self._paced: object = None  # the run that the pace is for
        self._play = Command("Play or pause", "play", "Space", self._play_or_pause)
        act, rewind = self._session.act, self._session.rewind
        self.step = held("Step", "forward-step", ".", partial(act, _step))
        self.step_back = held("Step back", "backward-step", ",", partial(rewind, _step_back))
        self._back = (
            Command("Rewind to the start", "backward-fast", "Home", partial(self._session.seek, 0)),
            held("Back an episode", "backward", "PgUp", partial(rewind, _back_an_episode)),
            self.step_back,
        )
        self._forward = (
            self.step,
            held("Finish the episode", "forward", "PgDn", partial(act, _finish_the_episode)),
            Command("Go to the last step reached", "forward-fast", "End", self._to_the_end),
        )
        tip = "Start again with new tables. This run is kept in the Gallery"
        self._reset = Command("Reset", "rotate-left", "Ctrl+R", partial(restart, bench), tip)
        self.commands = (
            self._play,
            *self._forward,
            *self._back[::-1],
            self._reset,
            held("Faster", "", "Shift+.", partial(self._shift_speed, 1), also=("]",)),
            held("Slower", "", "Shift+,", partial(self._shift_speed, -1), also=("[",)),
            Command("Stop", "", "Esc", self._session.pause),
        )

    def set_speed(self, speed: float) -> None:
        self._pace = []
        self._session.set_speed(speed)

    def follow_pace(self, pace: Sequence[tuple[int, float]]) -> None:
        """Change to each (step, speed) as the run gets there, until the user takes over."""
        self.set_speed(pace[0][1])
        self._pace, self._paced = list(pace[1:]), self._session.views[0].serial

    def poll(self) -> None:
        view = self._session.views[0] if self._pace else None
        if view and view.serial is self._paced and view.moment.steps >= self._pace[0][0]:
            self._session.set_speed(self._pace.pop(0)[1])

    def play_or_pause(self) -> Command:
        """Whichever it would do now."""
        label = "Pause" if self._is_moving else "Play"
        return replace(self._play, title=label, symbol=label.lower())

    def height(self, width: float) -> float:
        rows = 1 if width >= px(_ONE_ROW_FROM) else 2
        return rows * imgui.get_frame_height_with_spacing() + 2 * px(7) - px(6)

    def draw(self, view: RunView) -> None:
        room = imgui.get_content_region_avail().x / style.scale
        is_roomy = not _ONE_ROW_FROM <= room < _ROOMY_FROM
        with widgets.panel("playback", padding=(12, 7), scrolls=False):
            self._draw_buttons(everything=room >= 470)
            imgui.same_line(0, px(10))
            self._draw_speed(min(px(140 if is_roomy else 112), imgui.get_content_region_avail().x))
            if room >= _ONE_ROW_FROM:
                imgui.same_line(0, px(10))
            moment, session = view.moment, self._session
            wide = 128 if moment.furthest >= 10**8 else 104
            wide = wide if is_roomy or moment.furthest >= 10**6 else 82
            counters = px(2 * wide + 112) if room >= 520 else 0
            _draw_timeline(self._bench, view, imgui.get_content_region_avail().x - counters)
            if counters:
                self._draw_counter("Steps", wide, moment.steps, session.seek)
                self._draw_counter("Episodes", wide - 18, moment.episodes, session.seek_episode)

    def _draw_buttons(self, *, everything: bool) -> None:
        draw_row(self._back if everything else self._back[2:])
        self.play_or_pause().button("primary", compact=True, width=px(48))
        imgui.same_line(0, px(1))
        draw_row([*(self._forward if everything else self._forward[:1]), self._reset])

    @property
    def _is_moving(self) -> bool:
        return self._session.controls.playing or self._session.is_stoppable

    def _draw_speed(self, width: float) -> None:
        speed = self._session.controls.speed
        words = "Full speed" if speed == FULL_SPEED else f"{counted(round(speed), 'step')}/s"
        imgui.set_next_item_width(width)
        flags = imgui.SliderFlags_.no_input
        last = len(SPEEDS) - 1
        with widgets.gauge((self._notch + 1) / len(SPEEDS)):
            moved, notch = imgui.slider_int("##Speed", self._notch, 0, last, words, flags)
        widgets.tooltip("Speed, from one step a second up to full speed", "[ slower    ] faster")
        if moved:
            self.set_speed(SPEEDS[notch])

    def _draw_counter(
        self, label: str, width: float, count: int, go: Callable[[int], None]
    ) -> None:
        imgui.same_line(0, px(10))
        imgui.align_text_to_frame_padding()
        imgui.text_disabled(label)
        imgui.same_line()
        imgui.set_next_item_width(px(width))
        flags = imgui.InputTextFlags_.enter_returns_true | imgui.InputTextFlags_.auto_select_all
        entered, typed = imgui.input_text(f"##{label}", f"{count:,}", flags)
        widgets.tooltip("Type a number to rewind or run to it", "Enter")
        if not entered:
            return
        if (number := _whole_number(typed)) is None:
            words = f"“{typed[:40]}” is not a count. Type a whole number, such as 2000 or 1e6."
            self._bench.messages.toast(words, "warning")
        else:
            go(number)

    @property
    def _notch(self) -> int:
        return bisect_left(SPEEDS, self._session.controls.speed)

    def _shift_speed(self, notches: int) -> None:
        self.set_speed(SPEEDS[min(max(self._notch + notches, 0), len(SPEEDS) - 1)])

    def _play_or_pause(self) -> None:
        if self._is_moving:
            self._pace = []
            self._session.pause()
        else:
            self._bench.messages.banners.pop("fault", None)
            self._session.play()

    def _to_the_end(self) -> None:
        if moment := self._session.moment:
            self._session.seek(moment.furthest)


def _whole_number(typed: str) -> int | None:
    try:
        number = float(typed.replace(",", "").replace(" ", ""))
    except ValueError:
        return None
    return int(number) if 0 <= number <= _LARGEST_TYPED and number.is_integer() else None


def _step(run: Run, progress: Progress) -> None:
    run.advance(steps=1, progress=progress)


def _step_back(run: Run, progress: Progress) -> None:
    run.seek(max(run.steps - 1, run.earliest), progress=progress)


def _finish_the_episode(run: Run, progress: Progress) -> None:
    run.advance(episodes=1, progress=progress)


def _back_an_episode(run: Run, progress: Progress) -> None:
    """To the start of this episode, or if already there, of the one before."""
    at_start = run.moment().episode_steps == 0
    run.seek_episode(max(0, run.episodes - at_start), progress=progress)


def _draw_timeline(bench: Workbench, view: RunView, width: float) -> None:
    session = bench.session
    marks = {name: step for name, step in bench.bookmarks.items() if step <= view.moment.furthest}
    theme, draw, moment = style.theme, imgui.get_window_draw_list(), view.moment
    corner, height, radius = imgui.get_cursor_screen_pos(), imgui.get_frame_height(), px(7)
    width = max(width, 4 * radius)
    imgui.invisible_button("Timeline", (width, height))
    left, length, middle = corner.x + radius, width - 2 * radius, corner.y + height / 2
    span = max(moment.furthest - view.earliest, 1)

    def x_of(step: int) -> float:
        return left + length * min(max((step - view.earliest) / span, 0), 1)

    shown, is_held = moment.steps, imgui.is_item_active()
    if is_held or imgui.is_item_hovered():
        share = min(max((imgui.get_mouse_pos().x - left) / length, 0), 1)
        pointed = min(view.earliest + round(share * span), moment.furthest)
        near = {step for step, _ in moment.changes if abs(x_of(step) - x_of(pointed)) < px(6)}
        lines = [f"The world changes after step {step:,}" for step in sorted(near)[:5]]
        gaps = {name: abs(x_of(step) - x_of(pointed)) for name, step in marks.items()}
        if gaps and gaps[name := min(gaps, key=gaps.__getitem__)] < px(4):
            pointed, lines = marks[name], [name, *lines]
        widgets.show_tooltip("\n".join([f"Step {pointed:,} of {moment.furthest:,}", *lines]))
        if is_held:
            shown = pointed
            if imgui.is_item_activated() or imgui.get_io().mouse_delta.x:
                session.seek(pointed)

    top, bottom = middle - px(2), middle + px(2)
    draw.add_rect_filled((left, top), (left + length, bottom), packed(theme.hover), px(2))
    draw.add_rect_filled((left, top), (x_of(shown), bottom), packed(theme.accent), px(2))
    for x in {round(x_of(intervention.step)) for intervention in view.interventions}:
        draw.add_rect_filled((x - 1, top - px(8)), (x + 1, top - px(2)), packed(theme.warning))
    for x in {round(x_of(step)) for step, _ in moment.changes}:
        tip, side = top - px(1), px(5)
        corners = (x - side, tip - 2 * side), (x + side, tip - 2 * side), (x, tip)
        draw.add_triangle_filled(*corners, packed(theme.warning))
    for x in {round(x_of(step)) for step in marks.values()}:
        tip, side = bottom + px(1), px(4)
        base = (x + side, tip + 2 * side), (x - side, tip + 2 * side)
        draw.add_triangle_filled((x, tip), *base, packed(theme.accent))
    draw.add_circle_filled((x_of(shown), middle), radius, packed(theme.accent))
    draw.add_circle_filled((x_of(shown), middle), radius * 0.4, packed(theme.panel))
