"""Long work on another thread, so that Ctrl-C is heard even inside compiled code."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from typing import TypeVar

from fogwalk.hang_up import on_hang_up

Result = TypeVar("Result")
_GRACE_SECONDS = 3
_QUIET_SECONDS = 0.3  # work that ends this soon needs no bar


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `is_at_rest` says whether the work has stopped, so that its state can be saved."""

    def __init__(self, is_at_rest: bool) -> None:
        self.is_at_rest = is_at_rest


def wait_for(
    work: Callable[[Callable[[float], bool]], Result],
    status: Callable[[float], tuple[str, float | None]] | None = None,
) -> Result:
    """`work` gets a function that takes its progress, and says whether to stop.

    `status` turns the latest progress into a label and the share that is done.
    """
    stopping = threading.Event()
    outcome: Future[Result] = Future()
    latest = 0.0

    def stop(progress: float) -> bool:
        nonlocal latest
        latest = progress
        return stopping.is_set()

    def carry_out() -> None:
        try:
            outcome.set_result(work(stop))
        except BaseException as error:
            outcome.set_exception(error)

    def interrupt() -> None:
        raise KeyboardInterrupt

    threading.Thread(target=carry_out, daemon=True).start()
    try:
        with on_hang_up(interrupt), ExitStack() as stack:
            show = None
            while not wait([outcome], _QUIET_SECONDS if show is None else 0.1).done:
                if status and sys.stderr.isatty():
                    show = show or _progress_bar(stack)
                    show(*status(latest))
    except KeyboardInterrupt:
        stopping.set()
        raise Interrupted(bool(wait([outcome], _GRACE_SECONDS).done)) from None
    return outcome.result()


def _progress_bar(stack: ExitStack) -> Callable[[str, float | None], None]:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = stack.enter_context(bar).add_task("", total=None)
    return lambda label, share: bar.update(
        task, description=label, completed=share, total=None if share is None else 1
    )
