"""Names for a million histories, made only when asked for."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from fogwalk.world.core.lazy_names import LazyNames

if TYPE_CHECKING:
    from fogwalk.analysis.histories import Histories


_START = "(start) "


class HistoryNames(LazyNames):
    """Observations, the oldest first, and the actions between: "3,4 (right) 4,4".

    One that is shorter than the memory began with the episode, and says so: "(start) 3,4".
    """

    def __init__(
        self, histories: "Histories", observations: Sequence[str], actions: Sequence[str]
    ) -> None:
        self._histories, self._observations = histories, observations
        self._links = [f" ({action}) " for action in actions]
        self._link = re.compile("|".join(map(re.escape, self._links)))

    def __len__(self) -> int:
        return len(self._histories.rows)

    def __iter__(self) -> Iterator[str]:
        """Each name is built on that of its context, which is far quicker than one at a time."""
        tree, observations = self._histories.listed, list(self._observations)
        names: list[str] = []
        for key in tree.keys.tolist():
            context, observation = divmod(key, tree.observations)
            parent, action = divmod(context - 1, tree.actions)
            before = names[parent] + self._links[action] if context else ""
            names.append(before + observations[observation])
        full = int(tree.depths[-2])
        return (_START * (at < full) + names[at] for at in self._histories.rows.tolist())

    def __contains__(self, value: object) -> bool:
        return self._find(value) is not None

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        if (row := self._find(value)) is None or row not in range(len(self))[start:stop]:
            raise ValueError(f"{value!r} is not among the names")
        return row

    def steps(self, row: int) -> list[str]:
        """A name in pieces that each end with an observation."""
        first, *rest = self._histories.parts(row)
        start = _START * (len(rest) // 2 < self._histories.memory)
        pairs = zip(rest[::2], rest[1::2], strict=True)
        later = (self._links[action][1:] + self._observations[seen] for action, seen in pairs)
        return [start + self._observations[first], *later]

    def _readings(self, name: str, depth: int = 0) -> Iterator[list[int]]:
        """Each way to read a name as observations and actions, even if those cannot occur."""
        if name in self._observations:
            yield [self._observations.index(name)]
        for link in self._link.finditer(name) if depth < self._histories.memory else ():
            if (head := name[: link.start()]) in self._observations:
                first = [self._observations.index(head), self._links.index(link[0])]
                yield from (first + rest for rest in self._readings(name[link.end() :], depth + 1))

    def _find(self, name: object) -> int | None:
        if not isinstance(name, str):
            return None
        rows = map(self._histories.row_of, self._readings(name.removeprefix(_START)))
        return next((row for row in rows if row is not None and self._name(row) == name), None)

    def _name(self, row: int) -> str:
        return " ".join(self.steps(row))
