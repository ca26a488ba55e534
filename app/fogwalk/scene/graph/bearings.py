"""The directions that a graph's actions have by their names, such as `north` or `N0`."""

import re
from collections.abc import Sequence

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.world.core.model import Model
from fogwalk.world.core.sparse import owners

_MOST_STATES = 2000
_COMPASS = "north northeast east southeast south southwest west northwest"
_EIGHTHS = {
    **{word: way for way, word in enumerate(_COMPASS.split())},
    **{letters: way for way, letters in enumerate(["n", "ne", "e", "se", "s", "sw", "w", "nw"])},
    "up": 0,
    "right": 2,
    "down": 4,
    "left": 6,
}


def named_bearings(actions: Sequence[str]) -> list[float | None]:
    """Quarter turns from up, with None for at most one action that has no direction.

    Empty where arrows would mislead: beside `forward`, `left` and `right` are turns.
    """
    words = [re.sub(r"^(go|move)|[\W\d_]", "", name.lower()) for name in actions]
    ways = [_EIGHTHS.get(word) for word in words]
    found = set(ways) - {None}
    may_be_turns = found == {2, 6} and "left" in words and None in ways and "stay" not in words
    if len(set(ways)) < len(ways) or len(found) < 2 or may_be_turns:
        return []
    return [None if way is None else way / 2 for way in ways]


def compass_places(model: Model, bearings: list[float | None]) -> Floats | None:
    """[state, (x, y)], such that each action leads the way it is named. None if that cannot be."""
    if not bearings or model.states > _MOST_STATES:
        return None
    steps = _steps(model, bearings)
    places, left = np.full(model.states, np.nan, complex), 0.0
    for first in range(model.states):
        if not np.isnan(places[first]):
            continue
        part, places[first] = [first], 0
        for state in part:  # which grows
            for other, step in steps[state]:
                if np.isnan(places[other]):
                    places[other] = places[state] + step
                    part.append(other)
                elif places[other] != places[state] + step:
                    return None
        places[part] += left - places[part].real.min() - 1j * places[part].imag.min()
        left = places[part].real.max() + 1.5  # parts that no move joins stand side by side
    is_flat = len(np.unique(places)) == model.states and sum(map(bool, steps)) > model.states / 2
    return np.column_stack([places.real, places.imag]) if is_flat else None


def _steps(model: Model, bearings: list[float | None]) -> list[list[tuple[int, complex]]]:
    """By state, the neighbours that one action alone makes likely, and where they lie."""
    outcomes = model.outcomes
    tails, actions = np.divmod(owners(outcomes.first), model.actions)
    likely = (outcomes.probability > 0.5) & ~model.terminal[tails] & (outcomes.next_state != tails)
    ways: dict[tuple[int, int], list[float | None]] = {}
    for tail, head, action in np.array([tails, outcomes.next_state, actions]).T[likely].tolist():
        ways.setdefault((tail, head), []).append(bearings[action])
    steps: list[list[tuple[int, complex]]] = [[] for _ in range(model.states)]
    for (tail, head), (way, *others) in ways.items():
        if way is not None and not others:
            step = complex(np.round(-1j * 1j**way))
            steps[tail].append((head, step))
            steps[head].append((tail, -step))
    return steps
