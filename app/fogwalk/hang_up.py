"""Hearing that the terminal was closed, or that the system wants the program to end."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_CONSOLE_CLOSED = 2  # Windows' CTRL_CLOSE_EVENT; logging off and shutting down come after it
_WINDOWS_WAITS_SECONDS = 5


@contextmanager
def on_hang_up(wind_up: Callable[[], None]) -> Iterator[None]:
    """Call `wind_up` on the main thread in place of dying at once, so that work can be saved."""
    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, getattr(signal, "SIGHUP", None)):
                if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                    earlier = signal.signal(number, lambda *_: wind_up())
                    undo.callback(signal.signal, number, earlier)
            _pass_on_console_closing()
        yield


@cache  # which also keeps the callback alive
def _pass_on_console_closing() -> Any:
    """Windows sends no signal for that. It calls a handler on a new thread."""
    if sys.platform == "win32":
        import ctypes

        handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(_console_event)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        return handler
    return None


def _console_event(event: int) -> bool:
    if event < _CONSOLE_CLOSED:
        return False  # Ctrl-C and Ctrl-Break are left to Python
    if callable(signal.getsignal(signal.SIGTERM)):
        signal.raise_signal(signal.SIGTERM)
    time.sleep(_WINDOWS_WAITS_SECONDS)  # the process ends as soon as this returns
    return True
