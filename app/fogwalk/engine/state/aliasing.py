"""Finding attributes that are one object, which a checkpoint would split in two."""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from fogwalk.engine.state.env_state import RunState
from fogwalk.engine.state.faults import Flaw
from fogwalk.engine.state.python_attributes import is_code
from fogwalk.learning import Rng

_DEEPEST = 4


class Shared(Flaw):
    pass


def check_unshared(state: RunState) -> None:
    spans = []
    for name, value in vars(state.agent).items():
        for part in _parts(value, 0) if name not in ("task", "rng") else ():
            if isinstance(part, Rng):
                raise Shared(
                    f"self.{name} holds a random number generator. Use the run's own, self.rng."
                )
            if isinstance(part, np.ndarray) and part.size and part.flags.writeable:
                spans.append((*byte_bounds(part), name))
    for (_, end, one), (start, _, other) in pairwise(sorted(spans)):
        if start < end:
            names = f"parts of self.{one}" if one == other else f"self.{one} and self.{other}"
            raise Shared(
                f"{names} are one array in memory, so the run could not be rewound. "
                "Use `.copy()`, or keep the row's number instead of the row."
            )


def _parts(value: Any, depth: int) -> Iterator[Any]:
    if isinstance(value, np.ndarray | Rng):
        yield value
    elif depth < _DEEPEST:
        items: Any = ()
        if isinstance(value, Mapping):
            items = value.values()
        elif isinstance(value, list | tuple | deque):
            items = value
        elif hasattr(value, "__dict__") and not is_code(value):
            items = vars(value).values()
        for item in items:
            if not isinstance(item, int | float | str):
                yield from _parts(item, depth + 1)
