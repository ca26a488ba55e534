"""Keeping Python's collector from searching, again and again, objects that are all still in use."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_RARE = 1_000_000  # new objects between two collections
_lock = threading.Lock()
_thresholds: list[tuple[int, ...]] = []  # as each unfinished block found them


@contextmanager
def rare_collections() -> Iterator[None]:
    """Blocks on several threads may overlap."""
    with _lock:
        _thresholds.append(found := gc.get_threshold())
        gc.set_threshold(found[0] and max(found[0], _RARE), *found[1:])
    try:
        yield
    finally:
        with _lock:
            gc.set_threshold(*_thresholds.pop())
