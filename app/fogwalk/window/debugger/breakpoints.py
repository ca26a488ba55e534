"""The list of breakpoints, which stop playback and can be run to in either direction."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from imgui_bundle import imgui

from fogwalk.engine import Progress, Run
from fogwalk.errors import FogwalkError
from fogwalk.window.debugger.condition_form import ConditionForm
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
    """They outlive a run. One that does not apply to the present run is kept, but is inactive."""

    def __init__(self, bench: Workbench) -> None:
        self._bench, self._session = bench, bench.session
        self.listed: dict[str, Breakpoint] = {}  # by condition
        self.refusal: tuple[str, str] = "", ""  # the last condition refused, and why
        self._form = ConditionForm()
        self._checking: object = None
        self.run_back = self._search_command("Run back", "Shift+F8", backwards=True)
        self.run_ahead = self._search_command("Run ahead", "F8", backwards=False)

    @property
    def armed(self) -> tuple[str, ...]:
        serial = self._session.view and self._session.view.serial
        return tuple(
            condition
            for condition, point in self.listed.items()
            if point.is_on and point.checked_for is serial and not point.problem
        )

    @property
    def settings(self) -> dict[str, bool]:
        """Whether each is on. Autosave reads this on another thread."""
        return {condition: point.is_on for condition, point in self.listed.copy().items()}

    @settings.setter
    def settings(self, settings: dict[str, bool]) -> None:
        self.listed = {condition: Breakpoint(is_on) for condition, is_on in settings.items()}
        self._checking = None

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
        tip = f"{'Remove' if is_set else 'Add'} the breakpoint “{condition}”"
        command = Command(label, "circle-stop", keys, partial(self.toggle, condition), tip)
        command.button("chosen" if is_set else "plain", compact=compact, width=width)

    def draw(self, view: RunView) -> None:
        width = widgets.share_of_row(2)
        self.run_back.button(width=width)
        imgui.same_line()
        self.run_ahead.button("primary" if self.armed else "plain", width=width)
        widgets.heading("Stop when")
        is_sent = self._form.draw(view.moment, self._bench.selected)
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
            run_until(self._bench, self.armed, backwards=backwards)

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


def run_until(bench: Workbench, conditions: Sequence[str], *, backwards: bool) -> None:
    """Go to the nearest step that meets a condition, and say how the search ended."""

    def search(run: Run, progress: Progress) -> str:
        began, is_stopped = run.steps, False

        def watching(step: int) -> bool:
            nonlocal is_stopped
            is_stopped = bool(progress(step))
            return is_stopped

        if hit := run.until(*conditions, backwards=backwards, progress=watching):
            return f"Step {run.steps:,}: {hit}."
        if is_stopped:
            return "The search was stopped."
        wanted = f"“{conditions[0]}”" if len(conditions) == 1 else "any breakpoint"
        if backwards:
            return f"No step before {began:,} meets {wanted}."
        return f"None of the {run.steps - began:,} steps after step {began:,} meets {wanted}."

    label = "Searching back" if backwards else "Searching ahead"
    bench.session.act(search, bench.messages.toast, label=label)
