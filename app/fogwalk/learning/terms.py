"""Passing the terms of an update to `explain`, without keeping them in the agent."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from copy import deepcopy
from functools import cache
from typing import Any

Calls = list[dict[str, Any]]
_recording: ContextVar[Calls | None] = ContextVar("recording", default=None)
_recorded: ContextVar[Callable[[], Calls]] = ContextVar("recorded", default=list)


def name_terms(**terms: Any) -> None:
    """Name values for `explain`. It compiles to nothing, so it costs no time."""
    if (calls := _recording.get()) is not None:
        calls.append(deepcopy(terms))


def named_terms(*names: str) -> list[tuple[Any, ...]]:
    """For `explain`: these values from each call of `name_terms` in the step that had them all."""
    calls = _recorded.get()()
    return [tuple(call[name] for name in names) for call in calls if call.keys() >= set(names)]


@contextmanager
def terms_from(take_step: Callable[[], None]) -> Iterator[None]:
    """Inside, `named_terms` answers for `take_step`, which is called once, and only if needed."""

    def record() -> Calls:
        calls: Calls = []
        context = copy_context()
        context.run(_recording.set, calls)
        context.run(take_step)
        return calls

    token = _recorded.set(cache(record))
    try:
        yield
    finally:
        _recorded.reset(token)
