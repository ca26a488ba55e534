"""Running to a condition, either way through time."""

from collections.abc import Sequence

from fogwalk.engine import Progress, Run
from fogwalk.window.workbench import Workbench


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
