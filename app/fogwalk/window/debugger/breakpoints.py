"""The list of breakpoints, which stop playback and can be run to in either direction."""

from dataclasses import dataclass

from imgui_bundle import imgui

from fogwalk.engine import Run
from fogwalk.errors import FogwalkError
from fogwalk.window.debugger import shared_widgets
from fogwalk.window.debugger.condition_form import ConditionForm
from fogwalk.window.debugger.run_to import run_until
from fogwalk.window.session.run_view import RunView
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Workbench


@dataclass
class Breakpoint:
    is_on: bool = True
    checked_for: object = None  # the serial of the run that `problem` is about
    problem: str = ""


class Breakpoints:
    """They outlive a run. One that makes no sense in the present run is kept, but rests."""

    def __init__(self, bench: Workbench) -> None:
        self._bench, self._session = bench, bench.session
        self.listed: dict[str, Breakpoint] = {}  # by condition
        self.refusal: tuple[str, str] = "", ""  # the last condition refused, and why
        self._form = ConditionForm()
        self._checking: object = None
        self.run_back = Command(
            "Run back",
            "backward-fast",
            "Shift+F8",
            lambda: run_until(bench, self.armed, backwards=True),
            "Go back to the last step that meets a breakpoint",
            lambda: self.armed,
        )
        self.run_on = Command(
            "Run on",
            "forward-fast",
            "F8",
            lambda: run_until(bench, self.armed, backwards=False),
            "Run flat out to the next step that meets a breakpoint",
            lambda: self.armed,
        )

    @property
    def armed(self) -> tuple[str, ...]:
        serial = self._session.view and self._session.view.serial
        return tuple(
            condition
            for condition, point in self.listed.items()
            if point.is_on and point.checked_for is serial and not point.problem
        )

    def keep_up(self, view: RunView) -> None:
        """Check the list against a new run, and tell playback which breakpoints hold."""
        self._session.controls.breakpoints = self.armed
        if self._checking is not view.serial:
            self._checking = view.serial
            for condition, point in self.listed.items():
                self._check(condition, point, view.serial)

    def add(self, condition: str) -> None:
        condition, view = " ".join(condition.split()), self._session.view

        def accept(problem: str) -> None:
            self.refusal = condition, problem
            if view and not problem:
                self.listed[condition] = Breakpoint(checked_for=view.serial)
                self._session.controls.breakpoints = self.armed
            elif condition != self._form.condition:  # the form shows its own refusals
                self._bench.messages.toast(problem, "bad")

        self._session.ask(lambda run, _: _problem_with(condition, run), accept)

    def toggle(self, condition: str) -> None:
        if self.listed.pop(" ".join(condition.split()), None) is None:
            self.add(condition)

    def switch(
        self, label: str, condition: str, width: float, *, keys: str = "", compact: bool = False
    ) -> None:
        """A button, for other tabs, that sets or clears one breakpoint."""
        is_set = " ".join(condition.split()) in self.listed
        if widgets.button(
            label,
            f"{'Remove' if is_set else 'Add'} the breakpoint “{condition}”",
            symbol="circle-stop",
            keys=keys,
            emphasis="chosen" if is_set else "plain",
            width=width,
            compact=compact,
        ):
            self.toggle(condition)

    def draw(self, view: RunView) -> None:
        width = shared_widgets.share_of_row(2)
        self.run_back.button(width=width)
        imgui.same_line()
        self.run_on.button("primary" if self.armed else "plain", width=width)
        widgets.heading("Stop when")
        is_sent = self._form.draw(view.moment, self._bench.selected)
        condition = self._form.condition
        tip = "Playing stops there too"
        width = -imgui.FLT_MIN
        pressed = widgets.button(
            "Add breakpoint", tip, symbol="plus", enabled=bool(condition), width=width
        )
        if condition and (pressed or is_sent):
            self.add(condition)
        if self.refusal[0] == condition and self.refusal[1]:
            widgets.text(self.refusal[1], style.theme.bad, size=style.SMALL)
        widgets.heading("Breakpoints")
        if not self.listed:
            widgets.note("None yet. They are checked at every step, even flat out.")
        for condition, point in list(self.listed.items()):
            self._draw_row(condition, point)

    def _draw_row(self, condition: str, point: Breakpoint) -> None:
        imgui.push_id(condition)
        side = imgui.get_frame_height() + px(4)
        shown = widgets.shortened(condition, imgui.get_content_region_avail().x - 2 * side - px(12))
        with style.colours(text=style.theme.muted if point.problem else style.theme.text):
            _, point.is_on = imgui.checkbox(f"{widgets.literal(shown)}###On", point.is_on)
        widgets.tooltip(condition if shown != condition else "")
        widgets.align_right(side)
        if widgets.button("Remove", symbol="xmark", emphasis="quiet", compact=True):
            del self.listed[condition]
        if point.problem:
            widgets.text(point.problem, style.theme.warning, size=style.SMALL)
        imgui.pop_id()

    def _check(self, condition: str, point: Breakpoint, serial: object) -> None:
        def note(problem: str) -> None:
            point.checked_for, point.problem = serial, problem
            self._session.controls.breakpoints = self.armed

        self._session.ask(lambda run, _: _problem_with(condition, run), note)


def _problem_with(condition: str, run: Run) -> str:
    try:
        run.check_condition(condition)
    except FogwalkError as error:
        return str(error)
    return ""
