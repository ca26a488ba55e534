"""Keeping an agent's prints and breakpoints quiet in steps that the user did not ask for."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class _Muter:
    """Stands in for standard output and the breakpoint hook. Other threads still get through."""

    def __init__(self) -> None:
        self.threads: list[int] = []
        self.stdout: Any = None
        self.hook: Any = None

    def write(self, text: str) -> int:
        is_quiet = threading.get_ident() in self.threads or self.stdout is None
        return len(text) if is_quiet else int(self.stdout.write(text))

    def __call__(self, *args: Any, **options: Any) -> None:
        if threading.get_ident() not in self.threads:
            self.hook(*args, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stdout, name)


_muter, _lock = _Muter(), threading.Lock()


@contextmanager
def muted() -> Iterator[None]:
    with _lock:
        if not _muter.threads:
            _muter.stdout, _muter.hook = sys.stdout, sys.breakpointhook
            sys.stdout = sys.breakpointhook = _muter
        _muter.threads.append(threading.get_ident())
    try:
        yield
    finally:
        with _lock:
            _muter.threads.remove(threading.get_ident())
            if not _muter.threads:
                sys.stdout, sys.breakpointhook = _muter.stdout, _muter.hook
