"""The desktop window."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fogwalk.engine import Run


def open_window(make_run: "Callable[[], Run] | Path | None" = None, *, play: bool = False) -> None:
    """Show the window until it is closed, starting with `make_run()` or else the last run.

    `make_run` is called on another thread once the window is up. A path is opened as a file.
    With `play`, the run that it makes does not wait for the user.
    """
    import os

    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from fogwalk.compiling import in_other_processes
    from fogwalk.window.platform.missing import cannot_open

    try:
        from fogwalk.window.main_loop import run_window
    except ImportError as error:  # imgui_bundle is linked with the system's libraries
        raise cannot_open(error) from error

    with in_other_processes():
        run_window(make_run, play=play)
