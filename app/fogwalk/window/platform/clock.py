"""Time, threads and waiting. The window has them only from here, so that tests can direct them."""

import threading
import time
from collections.abc import Callable

now = time.monotonic
cpu_time = time.thread_time


def start(work: Callable[[], object], name: str | None = None) -> None:
    """Do `work` on a thread that never holds up closing."""
    threading.Thread(target=work, name=name, daemon=True).start()


def wait(event: threading.Event, seconds: float | None) -> bool:
    """Returns whether `event` was set in time."""
    return event.wait(seconds)
