"""The debugger's searches through time, and the way back from each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fogwalk.engine import Progress, Run
from fogwalk.window.session.run_view import RunView
from fogwalk.window.ui import widgets
from fogwalk.window.ui.commands import Command
from fogwalk.window.workbench import Workbench


class Jump(NamedTuple):
    origin: int
    step: int
    entry: str  # whose value was followed, if that is why it jumped


class Jumps:
    def __init__(self, bench: Workbench) -> None:
        self._bench, self._session = bench, bench.session
        self._made: list[Jump] = []
        self._timeline: object = None
        tip = "Return to the step that you left"
        self.back = Command("Back", "arrow-left", "Alt+←", self._return, tip, lambda: self._made)

    def keep_up(self, view: RunView) -> None:
        """In another course of events, the steps that were left are gone."""
        if (timeline := (view.serial, view.interventions)) != self._timeline:
            self._timeline, self._made = timeline, []

    def followed_to(self, step: int) -> str:
        """The entry whose value was followed to this step, if any."""
        return self._made[-1].entry if self._made and self._made[-1].step == step else ""

    def draw(self) -> None:
        if self._made:
            title = f"Back to step {self._made[-1].origin:,}"
            replace(self.back, title=title).button(width=widgets.share_of_row(1))

    def to_writer(self, entry: str) -> None:
        """Go to the step that wrote the value which the last step found in this entry."""
        self.search([f"{entry} changes"], backwards=True, entry=entry)

    def search(self, conditions: Sequence[str], *, backwards: bool, entry: str = "") -> None:
        """Go to the nearest step that meets a condition, and say how the search ended."""

        def search(run: Run, progress: Progress) -> tuple[Jump, str]:
            stops, began, is_stopped = self._session.stops, run.steps, False

            def watching(step: int) -> bool:
                nonlocal is_stopped
                is_stopped = bool(progress(step))
                return is_stopped

            hit = stops.until(run, conditions, watching, backwards=backwards)
            jump = Jump(began, run.steps, entry if hit else "")
            if hit:
                return jump, "" if entry else stops.describe(hit) or f"Step {run.steps:,}: {hit}."
            if is_stopped:
                return jump, "The search was stopped."
            firsts = filter(None, map(stops.describe, conditions))
            return jump, " ".join([_not_found(conditions, jump, backwards, entry), *firsts])

        def arrive(result: tuple[Jump, str]) -> None:
            jump, words = result
            self._made += [jump] * (jump.step != jump.origin)
            if words:
                self._bench.messages.toast(words)

        self._session.act(search, arrive, label=f"Searching {'back' if backwards else 'ahead'}")

    def _return(self) -> None:
        self._session.seek(self._made.pop().origin)


def _not_found(conditions: Sequence[str], jump: Jump, backwards: bool, entry: str) -> str:
    if entry:
        return f"No step before {jump.origin:,} changed {entry}."
    wanted = f"“{conditions[0]}”" if len(conditions) == 1 else "any breakpoint"
    if backwards:
        return f"No step before {jump.origin:,} meets {wanted}."
    if jump.step == jump.origin:
        return f"No later step meets {wanted}."
    return (
        f"None of the {jump.step - jump.origin:,} steps after step {jump.origin:,} meets {wanted}."
    )
