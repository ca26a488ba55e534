"""The same agent for another task, in which every number that it has stored still holds.

Its `setup` is run for both tasks. Whatever comes out the same is left as the agent now has it.
Whatever differs is the task's part: a value that was never changed follows the new task, and a
table that is longer gains fresh rows at its end.
"""

from collections.abc import Collection, Iterator
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np

from fogwalk.engine.program import Program, set_up
from fogwalk.engine.simulator import Simulator
from fogwalk.engine.transfer.attributes import are_equal
from fogwalk.learning import Agent, AgentSpec, Rng, Task
from fogwalk.learning.component import Component

_MISSING: Any = object()
_ROUNDING = 1e-6


class Refitting:
    def __init__(self, old: Simulator, new: Program) -> None:
        self.resized: set[tuple[int, int]] = set()  # lengths, before and after, of what it learned
        self._spec, self._entered = new.agent, set[int]()
        held = old.copy().resumed().agent
        was, now = (Simulator(program).resumed().agent for program in (old.program, new))
        self._rng = held.rng
        other = now
        if new.is_set_up_by_chance:
            other = set_up(new.agent, new.params, new.task, Rng(new.seed + 1))
        self.agent: Agent = self._fitted(held, was, now, other)

    def _fitted(self, held: Any, was: Any, now: Any, other: Any) -> Any:
        """`other` is `now` with another seed."""
        if held is self._rng or now is _MISSING:
            return held
        is_constant = isinstance(now, np.ndarray) and not now.flags.writeable
        if held is _MISSING or isinstance(now, Task) or is_constant:
            return now
        if _has_attributes(held, self._spec) and type(held) is type(was) is type(now):
            if id(held) not in self._entered:
                self._entered.add(id(held))
                self._fit_entries(vars(held), vars(was), vars(now), getattr(other, "__dict__", {}))
            return held
        if was is _MISSING or self._same(was, now):
            return held
        if self._same(held, was) and self._same(now, other):
            return now
        if not type(held) is type(was) is type(now):
            return held
        if isinstance(held, dict):
            self._fit_entries(held, was, now, other if isinstance(other, dict) else {})
        elif isinstance(held, np.ndarray) and held.shape == was.shape != now.shape:
            return self._lengthened(held, now)
        elif isinstance(held, list) and len(held) == len(was):
            self.resized |= {(len(was), len(now))} - {(len(was), len(was))}
            others = other if isinstance(other, list) and len(other) == len(now) else now
            return [*map(self._fitted, held, was, now, others), *now[len(held) :]]
        return held

    def _fit_entries(self, held: dict[Any, Any], was: Any, now: Any, other: Any) -> None:
        for key in now:
            if key in held or key not in was:
                parts = (each.get(key, _MISSING) for each in (held, was, now, other))
                held[key] = self._fitted(*parts)

    def _lengthened(self, held: np.ndarray, now: np.ndarray) -> np.ndarray:
        lengths = [(a, b) for a, b in zip(held.shape, now.shape, strict=False) if a != b]
        self.resized.update(lengths)
        if held.ndim != now.ndim or any(after < before for before, after in lengths):
            self.resized.add((held.size, 0))
            return held
        table = now.astype(held.dtype)
        table[tuple(map(slice, held.shape))] = held
        return table

    def _same(self, one: Any, other: Any) -> bool:
        if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
            return np.array_equal(one, other)
        return other is not _MISSING and are_equal(one, other, self._spec)


def differences(small: Any, large: Any, spec: AgentSpec, path: str = "") -> Iterator[str]:
    """Where two agents differ, apart from the rows that only `large` has."""
    if isinstance(small, Task) or path.count(".") > 20:
        return
    if _has_attributes(small, spec) and type(small) is type(large):
        small, large = vars(small), vars(large)
    elif isinstance(small, list) and isinstance(large, list):
        small, large = dict(enumerate(small)), dict(enumerate(large))
    if isinstance(small, dict) and isinstance(large, dict):
        for key, value in small.items():
            yield from differences(value, large.get(key), spec, f"{path}.{key}")
        return
    if isinstance(small, np.ndarray) and isinstance(large, np.ndarray) and small.ndim == large.ndim:
        large = large[tuple(map(slice, small.shape))]
    if not are_equal(small, large, spec, _ROUNDING):
        yield path


def _has_attributes(value: Any, spec: AgentSpec) -> bool:
    is_own = type(value).__name__ in spec.classes and hasattr(value, "__dict__")
    is_plain = not isinstance(value, Enum | Collection | Real)
    return isinstance(value, Component) or (is_own and is_plain)
