"""How other threads hand their results to the one that draws."""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from fogwalk.window.platform import clock

Key = TypeVar("Key")
T = TypeVar("T")
Then = Callable[[T], object] | None  # what is given the result of some work
Failed = Callable[[Exception], object] | None  # and what is given its error


class UiQueue:
    def __init__(self, on_error: Callable[[Exception], object]) -> None:
        self.on_error = on_error
        self.arrived = threading.Event()
        self._calls: deque[Callable[[], object]] = deque()

    def post(self, call: Callable[[], object]) -> None:
        """Have `call` made on the drawing thread, before a frame. Safe on any thread."""
        self._calls.append(call)
        self.arrived.set()

    def deliver(self) -> bool:
        """Make the posted calls. Returns whether there were any."""
        self.arrived.clear()
        count = len(self._calls)
        for _ in range(count):
            try:
                self._calls.popleft()()
            except Exception as error:
                self.on_error(error)
        return count > 0

    def attempt(self, work: Callable[[], T], then: Then[T] = None, failed: Failed = None) -> None:
        """Do `work` on this thread, and post its result to `then` or its error to `failed`."""
        try:
            result = work()
        except Exception as error:
            self.post(partial(failed or self.on_error, error))
        else:
            if then:
                self.post(partial(then, result))

    def background(
        self, work: Callable[[], T], then: Then[T] = None, failed: Failed = None
    ) -> None:
        """`attempt` on a thread of its own, which never holds up closing. It must touch no Run."""
        clock.start(partial(self.attempt, work, then, failed))


class Latest(Generic[Key, T]):
    """Background work that a panel can ask for on every frame. Only one piece runs at a time."""

    def __init__(self, ui_queue: UiQueue) -> None:
        self.key: Key | None = None  # what `answer` is about
        self.answer: T | None = None
        self._ui_queue, self._is_busy = ui_queue, False

    def want(self, key: Key, work: Callable[[], T]) -> None:
        if not self._is_busy and key != self.key:
            self._is_busy = True
            self._ui_queue.background(work, partial(self._take, key), partial(self._fail, key))

    def _take(self, key: Key, answer: T | None) -> None:
        self.key, self.answer, self._is_busy = key, answer, False

    def _fail(self, key: Key, error: Exception) -> None:
        self._take(key, None)
        self._ui_queue.on_error(error)
