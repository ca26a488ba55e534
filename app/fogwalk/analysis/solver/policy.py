"""The policy that earns the lower bound."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from fogwalk.analysis.solver.controller import Controller
from fogwalk.arrays import Floats, Ints
from fogwalk.errors import FogwalkError
from fogwalk.formatting import figure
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
        return int(self.actions[np.argmax(self._values(belief))])

    def value(self, belief: ArrayLike) -> float:
        return float(np.max(self._values(belief)))

    def _values(self, belief: ArrayLike) -> Floats:
        states = self.vectors.shape[1]
        try:
            return self.vectors @ np.asarray(belief, float).reshape(states)
        except (TypeError, ValueError):
            raise FogwalkError(
                f"A belief must be {states:,} numbers, one for each state."
            ) from None

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        """Write pomdp-solve's .alpha format: an action's number, a line of values, a blank line."""
        with exporting(Path(path), self.subject, force, costly=True) as file:
            for action, vector in zip(self.actions, self.vectors, strict=True):
                file.write(f"{action}\n{' '.join(map(repr, vector.tolist()))}\n\n".encode())


def by_model_state(
    c: Controller, nodes: Ints, scale: float, origin: Ints, floor: Floats, most_bytes: float
) -> tuple[Floats, Ints]:
    """The vectors and actions of some nodes, with `floor` in the states outside their classes."""
    nodes, parts = nodes[np.argsort(c.node_class[nodes], kind="stable")], []
    for group in np.split(nodes, np.flatnonzero(np.diff(c.node_class[nodes])) + 1):
        begin, end = c.tables.class_first[c.node_class[group[0]] :][:2]
        states: Ints = np.arange(begin, end)
        values = scale * c.value[c.value_at[group, None] + states]
        kept = _undominated(values)
        parts.append((origin[states], values[kept], c.action[group[kept]]))

    actions = np.concatenate([part[2] for part in parts]).astype(np.int64)
    if (size := len(actions) * floor.nbytes) > most_bytes:
        raise FogwalkError(
            f"The policy has {len(actions):,} vectors, which need {figure(size / 1e6, 2)} MB. "
            "Allow the solver that many megabytes, or search for less time."
        )
    vectors, row = np.tile(floor, (len(actions), 1)), 0
    for states, values, _ in parts:
        vectors[row : row + len(values), states] = values
        row += len(values)
    kept = _undominated(vectors)  # the start states' own classes repeat some
    return (vectors, actions) if len(kept) == row else (vectors[kept], actions[kept])


def _undominated(vectors: Floats) -> Ints:
    """The rows that no other row matches in every state; or all, where that is slow to find."""
    left, kept = np.argsort(-vectors.sum(axis=1), kind="stable"), []
    if len(vectors) * vectors.size > _MOST_COMPARISONS:
        return left
    while len(left):
        kept.append(best := left[0])
        left = left[(vectors[left] > vectors[best]).any(axis=1)]
    return np.array(kept)
