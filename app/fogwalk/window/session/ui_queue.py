"""How other threads hand their results to the one that draws."""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from fogwalk.window.platform import clock

T = TypeVar("T")
Failed = Callable[[Exception], object]


class UiQueue:
    def __init__(self, on_error: Failed) -> None:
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

    def attempt(
        self, work: Callable[[], T], then: Callable[[T], object] | None, failed: Failed | None
    ) -> None:
        """Do `work` on this thread, and post its result to `then` or its error to `failed`."""
        try:
            result = work()
        except Exception as error:
            self.post(partial(failed or self.on_error, error))
        else:
            if then:
                self.post(partial(then, result))

    def background(
        self,
        work: Callable[[], T],
        then: Callable[[T], object] | None = None,
        failed: Failed | None = None,
    ) -> None:
        """`attempt` on a thread of its own, which never holds up closing. It must touch no Run."""
        clock.start(partial(self.attempt, work, then, failed))
