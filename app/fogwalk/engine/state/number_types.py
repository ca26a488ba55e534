"""Remembering the type of each of an agent's numbers, since memory holds only its value.

Without this a number would change type between two chunks of interpreted steps: a numpy zero
would start to raise in a division, and an index stored over -inf would become a float.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fogwalk.engine.state.env_state import RunState
from fogwalk.engine.state.layout import Layout, Memory, read_number

KEY = "(types)"  # among the extras
_NAMES: dict[type, str] = {
    kind: f"numpy.{kind.__name__}"
    for kind in np.sctypeDict.values()
    if np.dtype(kind).kind in "fiub"
}
_KINDS = {name: kind for kind, name in _NAMES.items()} | {"int": int, "float": float, "bool": bool}


def note(layout: Layout[RunState], state: RunState, memory: Memory, extras: dict[str, Any]) -> None:
    """After `state` was stored as `memory` and `extras`."""
    types = {}
    for path, attributes, name in layout.number_places(state):
        if path.startswith("agent.") and path.removeprefix("agent.") not in extras:
            kind = type(attributes.get(name))
            if kind is not type(read_number(memory, layout.numbers[path])):
                types[path] = _NAMES.get(kind, kind.__name__)
    if types:
        extras[KEY] = types


def restore(
    layout: Layout[RunState],
    state: RunState,
    extras: Mapping[str, Any],
    classes: Mapping[str, type],
) -> None:
    if types := extras.get(KEY):
        for path, attributes, name in layout.number_places(state):
            kind: Any = _KINDS.get(types.get(path)) or classes.get(types.get(path))
            if kind and issubclass(kind, int | float | np.generic):
                attributes[name] = kind(attributes[name])
