"""The policy that earns the lower bound."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from fogwalk.arrays import Floats, Ints
from fogwalk.overwrite_guard import exporting

_MOST_COMPARISONS = 3e8


@dataclass(frozen=True, eq=False)
class Policy:
    """Alpha vectors. Take the action of the one whose product with the belief is largest.

    That earns at least the product, because each vector's successors are all here too.
    """

    vectors: Floats  # [vector, state]
    actions: Ints  # by vector
    subject: str = ""  # which model it is for

    def action(self, belief: ArrayLike) -> int:
        return int(self.actions[np.argmax(self.vectors @ np.asarray(belief, float))])

    def value(self, belief: ArrayLike) -> float:
        return float(np.max(self.vectors @ np.asarray(belief, float)))

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        """Write pomdp-solve's .alpha format: an action's number, a line of values, a blank line."""
        with exporting(Path(path), self.subject, force, costly=True) as file:
            for action, vector in zip(self.actions, self.vectors, strict=True):
                file.write(f"{action}\n{' '.join(map(repr, vector.tolist()))}\n\n".encode())


def undominated(vectors: Floats) -> Ints:
    """The rows that no other row matches in every state; or all, where that is slow to find."""
    left, kept = np.argsort(-vectors.sum(axis=1), kind="stable"), []
    if len(vectors) * vectors.size > _MOST_COMPARISONS:
        return left
    while len(left):
        kept.append(best := left[0])
        left = left[(vectors[left] > vectors[best]).any(axis=1)]
    return np.array(kept)
