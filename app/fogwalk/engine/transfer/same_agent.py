"""The same agent for another task, in which every number that it has stored still holds.

Its `setup` is run for both tasks. Whatever comes out the same is left as the agent now has it.
Whatever differs is the task's part: a value that was never changed follows the new task, and a
table that is longer gains fresh rows at its end.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from fogwalk.engine.program import Program, set_up
from fogwalk.engine.simulator import Simulator
from fogwalk.engine.transfer.attributes import are_equal, has_attributes
from fogwalk.learning import Agent, AgentSpec, Rng, Task

_MISSING: Any = object()
_ROUNDING = 1e-6


class Refitting:
    def __init__(self, old: Simulator, new: Program) -> None:
        self.resized: set[tuple[int, int]] = set()  # lengths, before and after, of what it learned
        self._program, self._spec, self._entered = new, new.agent, set[int]()
        held = old.copy().resumed().agent
        was, now = (Simulator(program).resumed().agent for program in (old.program, new))
        self._rng = held.rng
        self.agent: Agent = self._fitted(held, was, now, ())

    def _fitted(self, held: Any, was: Any, now: Any, path: tuple[Any, ...]) -> Any:
        is_constant = isinstance(now, np.ndarray) and not now.flags.writeable
        if held is self._rng:
            return held
        if held is _MISSING or isinstance(now, Task) or is_constant:
            return now
        is_alike = type(held) is type(was) is type(now)
        if is_alike and has_attributes(held, self._spec.classes):
            if id(held) not in self._entered:
                self._entered.add(id(held))
                self._fit_entries(vars(held), vars(was), vars(now), path)
            return held
        if was is _MISSING or self._same(was, now):
            return held
        if self._same(held, was) and not self._may_be_chance(was, now, path):
            return now
        if is_alike and isinstance(held, dict):
            self._fit_entries(held, was, now, path)
        elif is_alike and isinstance(held, np.ndarray) and held.shape == was.shape != now.shape:
            return self._lengthened(held, now)
        elif is_alike and isinstance(held, list) and len(held) == len(was):
            self.resized |= {(len(was), len(now))} - {(len(was), len(was))}
            paths = ((*path, at) for at in range(len(held)))
            return [*map(self._fitted, held, was, now, paths), *now[len(held) :]]
        return held

    def _fit_entries(self, held: dict[Any, Any], was: Any, now: Any, path: tuple[Any, ...]) -> None:
        for key, value in now.items():
            if key in held or key not in was:
                parts = held.get(key, _MISSING), was.get(key, _MISSING), value
                held[key] = self._fitted(*parts, (*path, key))

    def _may_be_chance(self, was: Any, now: Any, path: tuple[Any, ...]) -> bool:
        """Whether `setup` gives something else here only because it drew other numbers."""
        if not self._program.is_set_up_by_chance:
            return False
        if isinstance(now, np.ndarray) and now.dtype.kind == "f" and np.shape(was) != now.shape:
            return True  # asking costs a whole `setup`, and what is lengthened gets a trial
        other: Any = self._reseeded
        try:
            for key in path:
                other = other[key] if isinstance(other, dict | list) else vars(other)[key]
        except (LookupError, TypeError):
            return True
        return not self._same(now, other)

    @cached_property
    def _reseeded(self) -> Agent:
        program = self._program
        return set_up(program.agent, program.params, program.task, Rng(program.seed + 1))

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
        return are_equal(one, other, self._spec)


def differences(small: Any, large: Any, spec: AgentSpec, path: str = "") -> Iterator[str]:
    """Where two agents differ, apart from the rows that only `large` has."""
    if isinstance(small, Task) or path.count(".") > 20:
        return
    if has_attributes(small, spec.classes) and type(small) is type(large):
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
