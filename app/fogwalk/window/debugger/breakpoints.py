"""The list of breakpoints, which stop playback and can be run to in either direction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from imgui_bundle import imgui

from fogwalk.engine import Run
from fogwalk.engine.stops import check_condition
from fogwalk.errors import FogwalkError
from fogwalk.window.debugger.condition_form import ConditionForm
from fogwalk.window.debugger.jumps import Jumps
from fogwalk.window.session.run_view import RunView
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Workbench


@dataclass
class Breakpoint:
    is_on: bool = True
    checked_for: object = None  # the runs that `problem` is about
    problem: str = ""


class Breakpoints:
    """They outlive a run. One that does not apply to the present run is kept, but is inactive."""

    def __init__(self, bench: Workbench, jumps: Jumps) -> None:
        self._bench, self._session, self._jumps = bench, bench.session, jumps
        self.listed: dict[str, Breakpoint] = {}  # by condition
        self.refusal: tuple[str, str] = "", ""  # the last condition refused, and why
        self._form = ConditionForm()
        self._checking: object = None
        self.run_back = self._search_command("Run back", "Shift+F8", backwards=True)
        self.run_ahead = self._search_command("Run ahead", "F8", backwards=False)

    @property
    def _subject(self) -> tuple[int, list[object]]:
        return self._session.controls.focus, self._session.serials

    @property
    def armed(self) -> tuple[str, ...]:
        return tuple(
            condition
            for condition, point in self.listed.items()
            if point.is_on and point.checked_for == self._subject and not point.problem
        )

    @property
    def settings(self) -> dict[str, bool]:
        """Whether each is on. Autosave reads this on another thread."""
        return {condition: point.is_on for condition, point in self.listed.copy().items()}

    @settings.setter
    def settings(self, settings: dict[str, bool]) -> None:
        self.listed = {condition: Breakpoint(is_on) for condition, is_on in settings.items()}
        self._checking = None

    def keep_up(self) -> None:
        """Check the list against new runs, and tell playback which breakpoints hold."""
        self._session.controls.breakpoints = self.armed
        self._session.controls.has_breakpoints = any(self.settings.values())
        if self._checking != self._subject:
            self._checking = self._subject
            for condition, point in self.listed.items():
                self._check(condition, point)

    def add(self, condition: str) -> None:
        condition, point = " ".join(condition.split()), Breakpoint()

        def accept() -> None:
            self.refusal = condition, point.problem
            if not point.problem:
                self.listed[condition] = point
                self._form.start_afresh(condition)
            elif condition != self._form.condition:  # the form shows its own refusals
                self._bench.messages.toast(point.problem, "bad")

        self._check(condition, point, accept)

    def toggle(self, condition: str) -> None:
        if self.listed.pop(" ".join(condition.split()), None) is None:
            self.add(condition)

    def switch(
        self, label: str, condition: str, width: float, *, keys: str = "", compact: bool = False
    ) -> None:
        """A button, for other tabs, that sets or clears one breakpoint."""
        is_set = " ".join(condition.split()) in self.listed
        tip = f"{'Remove' if is_set else 'Add'} the breakpoint “{condition}”"
        command = Command(label, "circle-stop", keys, partial(self.toggle, condition), tip)
        command.button("chosen" if is_set else "plain", compact=compact, width=width)

    def draw(self, view: RunView) -> None:
        width = widgets.share_of_row(2)
        self.run_back.button(width=width)
        imgui.same_line()
        self.run_ahead.button("primary" if self.armed else "plain", width=width)
        widgets.heading("Stop when")
        is_sent = self._form.draw(view.moment, self._bench.selected, len(self._session.views) > 1)
        condition = self._form.condition
        tip = "Play also stops at a breakpoint"
        width = -imgui.FLT_MIN
        pressed = widgets.button(
            "Add breakpoint", tip, symbol="plus", enabled=bool(condition), width=width
        )
        if condition and (pressed or is_sent):
            self.add(condition)
        if self.refusal[0] == condition and self.refusal[1]:
            widgets.note(self.refusal[1], style.theme.bad)
        widgets.heading("Breakpoints")
        if not self.listed:
            widgets.note("None yet. They are checked at every step, even at full speed.")
        for condition, point in list(self.listed.items()):
            self._draw_row(condition, point)

    def _search_command(self, title: str, keys: str, *, backwards: bool) -> Command:
        def search() -> None:
            self._jumps.search(self.armed, backwards=backwards)

        way, symbol = ("previous", "backward-fast") if backwards else ("next", "forward-fast")
        tip = f"Go to the {way} step that meets a breakpoint"
        return Command(title, symbol, keys, search, tip, lambda: self.armed)

    def _draw_row(self, condition: str, point: Breakpoint) -> None:
        imgui.push_id(widgets.literal(condition))
        side = imgui.get_frame_height() + px(4)
        shown = widgets.shortened(condition, imgui.get_content_region_avail().x - 2 * side - px(12))
        with style.colours(text=style.theme.muted if point.problem else style.theme.text):
            _, point.is_on = imgui.checkbox(f"{widgets.literal(shown)}###On", point.is_on)
        widgets.tooltip(condition if shown != condition else "")
        widgets.align_right(side)
        if widgets.button("Remove", symbol="xmark", emphasis="quiet", compact=True):
            del self.listed[condition]
        if point.problem:
            widgets.note(point.problem, style.theme.warning)
        imgui.pop_id()

    def _check(
        self, condition: str, point: Breakpoint, then: Callable[[], None] = lambda: None
    ) -> None:
        subject = self._subject

        def note(problem: str) -> None:
            point.checked_for, point.problem = subject, problem
            then()
            self._session.controls.breakpoints = self.armed

        if self._session.views:
            self._session.ask_all(partial(_problem_with, condition, subject[0]), note)


def _problem_with(condition: str, focus: int, runs: Sequence[Run]) -> str:
    try:
        check_condition(condition, runs, runs[min(focus, len(runs) - 1)])
    except FogwalkError as error:
        return str(error)
    return ""
