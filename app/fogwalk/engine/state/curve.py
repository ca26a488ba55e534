"""The learning curve: every episode at first, then bins that widen, in bounded memory."""

import mmap
from dataclasses import dataclass
from typing import Any

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.frames import pandas

SINGLE_EPISODES = 16_384
BIN_SHIFT = 12  # after those, a bin holds 1/4096 of the episodes so far
ROWS = 1 << 17  # enough for 10¹⁶ episodes

# A row of the log: three running counts, then two sums over the bin.
EPISODES, STEPS, GOALS, RETURNS, DISCOUNTED = range(5)
BIN_FIELDS = ("episodes", "bin_steps", "goals", "bin_returns", "bin_discounted")  # of `EnvState`


def new_log(rows: Floats | None = None) -> Floats:
    # The system provides these pages only as they are written. np.zeros would reuse a freed log,
    # and clear all of it.
    log: Floats = np.ndarray((ROWS, 5), buffer=mmap.mmap(-1, ROWS * 5 * 8, access=mmap.ACCESS_COPY))
    if rows is not None:
        log[: len(rows)] = rows
    return log


@dataclass(frozen=True)
class Curve:
    """One entry for each of the first 16,384 episodes, and means over bins after that."""

    episode: Ints  # episodes finished at the bin's end
    step: Ints  # steps taken at the bin's end
    steps: Floats
    returns: Floats
    discounted: Floats
    goal_rate: Floats

    def __len__(self) -> int:
        return len(self.episode)

    def to_frame(self) -> Any:
        """As a pandas table, with a column for each array."""
        return pandas().DataFrame(vars(self))

    @classmethod
    def from_log(cls, rows: Floats, open_bin: Floats) -> "Curve":
        if open_bin[EPISODES] > (rows[-1, EPISODES] if len(rows) else 0):
            rows = np.vstack([rows, open_bin])
        episodes, steps, goals = np.diff(rows[:, :RETURNS], axis=0, prepend=0).T
        return cls(
            episode=rows[:, EPISODES].astype(np.int64),
            step=rows[:, STEPS].astype(np.int64),
            steps=steps / episodes,
            returns=rows[:, RETURNS] / episodes,
            discounted=rows[:, DISCOUNTED] / episodes,
            goal_rate=goals / episodes,
        )
