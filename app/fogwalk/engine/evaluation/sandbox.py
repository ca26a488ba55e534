"""Taking steps many times from one state, on a copy, each time with new random numbers."""

import mmap
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import IO

import numpy as np

from fogwalk.engine.simulator import Simulator
from fogwalk.engine.state.layout import write_number
from fogwalk.engine.state.mute import muted
from fogwalk.learning import Rng

_MOST_WORDS_COPIED = 1 << 18
_WORDS_CHECKED_A_STEP = 32  # a search for NaN then costs about as much as the steps between two


class Sandbox(Simulator):
    """A simulator with a random stream of its own, which `rewind` does not take back."""

    def __init__(self, original: Simulator, rng: Rng, files: ExitStack) -> None:
        super().__init__(original.program, original.snapshot())
        self._files = files
        self._file: IO[bytes] | None = None
        self._unchecked = 0  # steps' worth of work since the last search for NaN
        self._stream = self.layout.numbers["env.rng.state"]
        self.rng_state = rng.state

    @property
    def rng_state(self) -> int:
        return int(self.memory[self._stream.word])

    @rng_state.setter
    def rng_state(self, state: int) -> None:
        write_number(self.memory, self._stream, state)

    def set_number(self, name: str, value: float) -> None:
        write_number(self.memory, self.layout.numbers[f"env.{name}"], value)

    def mark(self) -> None:
        """Make the present state the one that `rewind` returns to."""
        self._marked = self.snapshot()
        if self.layout.state_words > _MOST_WORDS_COPIED:
            with suppress(OSError):  # with nowhere to write, it is only slower
                file = self._files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                file.write(self.memory.data)
                file.flush()
                self._file, self._marked = file, replace(self._marked, words=self.memory[:0])

    def rewind(self) -> None:
        rng_state = self.rng_state
        if self._file:  # the system then copies only the pages that are written to
            pages = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_COPY)
            self.memory = np.frombuffer(pages, np.uint64)
            self._counts, self._floats = self.memory.view(np.int64), self.memory.view(np.float64)
        self.restore(self._marked)
        self.rng_state = rng_state

    def _check_numbers(self) -> None:
        """Put off, since steps may be taken a few at a time."""

    def check_numbers(self, steps: int) -> None:
        """After `steps` more steps. A large state is searched only as often as is affordable."""
        self._unchecked -= steps
        if self._unchecked <= 0 or not self._file:
            self._unchecked = self.layout.state_words // _WORDS_CHECKED_A_STEP
            super()._check_numbers()


def stream_for(simulator: Simulator, stream: int = 0) -> Rng:
    """A random stream for looking at this step of this run. No run has it as its own."""
    return Rng((stream << 128) + ((simulator.steps + 1) << 64) + simulator.program.seed)


@contextmanager
def sandbox_of(simulator: Simulator, rng: Rng) -> Iterator[Sandbox]:
    with ExitStack() as files, muted():
        yield Sandbox(simulator, rng, files)
