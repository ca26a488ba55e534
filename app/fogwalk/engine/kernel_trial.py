"""Trying a new kernel against the Python that it was made from, before it is trusted."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from fogwalk.engine.program import Program
from fogwalk.engine.simulator import Kernel, Simulator
from fogwalk.engine.state.curve import new_log
from fogwalk.engine.state.faults import Differs
from fogwalk.engine.state.layout import read_number, write_number
from fogwalk.engine.state.mute import muted
from fogwalk.engine.state.python_attributes import is_close
from fogwalk.engine.step.loop import NEVER, UNSTEERED, StepOptions

_STEPS = 16  # before the first ending, between the two, and after the second
_MOST_WORDS = 1 << 23  # compared in each of those parts, so a large state takes fewer steps
_MOST_LINES = 2_000_000


def compare_modes(program: Program, kernel: Kernel) -> None:
    """Take each step both ways from the same state, through a goal and a time-out.

    Raises `Differs` if they part. What a step raises is left for the run itself to meet.
    """
    python, compiled, log, budget = Simulator(program), Simulator(program), new_log(), [_MOST_LINES]
    with muted():
        python.begin_episode()
        for steered in _script(python):
            options = StepOptions(python.steps + 1, NEVER, steered)
            compiled.restore(python.snapshot())
            try:
                with line_limit(budget):
                    python.take_steps(options, log, None, None)
                failure = None
            except TooLong:
                return
            except (Exception, SystemExit) as error:
                failure = error
            try:
                compiled.take_steps(options, log, None, kernel)
            except (Exception, SystemExit):
                return
            if failure:
                raise Differs(f"compiled, it misses a {type(failure).__name__}", None, None)
            if path := _first_difference(python, compiled):
                what = "self." + path.partition(".")[2] if path.startswith("agent.") else "its move"
                raise Differs(f"compiled, {what} differs from what Python gives", None, None)


class TooLong(KeyboardInterrupt):
    """An interruption, so that no `except` in an agent swallows it, and no replay repeats it."""


@contextmanager
def line_limit(budget: list[int]) -> Iterator[None]:
    """Raise `TooLong` once `budget[0]` lines of Python have run, as in an endless loop."""

    def count(*_: Any) -> Any:
        budget[0] -= 1
        if budget[0] < 0:
            raise TooLong
        return count

    earlier = sys.gettrace()
    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(earlier)


def _script(simulator: Simulator) -> Iterator[int]:
    """How to steer each step. Episodes can be long, so it brings both kinds of ending about."""
    world, numbers = simulator.program.world, simulator.layout.numbers
    outcomes = world.model.outcomes
    words = simulator.layout.words + 8 * len(simulator.snapshot().extras)  # Python's are slower
    free = [UNSTEERED] * max(2, min(_STEPS, _MOST_WORDS // words))
    yield from free
    if outcomes.ends.any():
        likeliest = np.argmax(outcomes.ends * (outcomes.probability + outcomes.reaches_goal))
        row = np.searchsorted(outcomes.first, likeliest, "right") - 1
        state, action = divmod(int(row), world.model.actions)
        for _ in free:
            write_number(simulator.memory, numbers["env.state"], state)
            yield action
            if not simulator.number("episode_steps"):
                break
        yield from free
    write_number(simulator.memory, numbers["env.episode_steps"], world.step_limit - 1)
    yield from free


def _first_difference(one: Simulator, other: Simulator) -> str | None:
    """The agent's attributes come first, since they are likelier to be the cause."""
    layout = one.layout
    for name in layout.heap.names if layout.heap else ():
        if not is_close(one.extras.get(name), other.extras.get(name)):
            return f"agent.{name}"
    pairs: dict[str, Any] = {
        path: [np.array(read_number(each.memory, slot)) for each in (one, other)]
        for path, slot in layout.numbers.items()
    }
    for path, extent in layout.arrays.items():
        if not extent.is_scratch:
            pairs[path] = extent.view(one.memory), extent.view(other.memory)
    # The last digit of a float32 reaches whatever is worked out from it.
    is_single = any(mine.dtype == np.float32 for mine, _ in pairs.values())
    tolerances = (1e-4, 1e-5) if is_single else (1e-7, 1e-10)
    for path, (mine, theirs) in sorted(pairs.items()):
        if not np.array_equal(mine, theirs):
            # Libraries round some functions differently in the last digit.
            has_floats = "f" in (mine.dtype.kind, theirs.dtype.kind)
            if not (has_floats and np.allclose(mine, theirs, *tolerances)):
                return path
    return None
