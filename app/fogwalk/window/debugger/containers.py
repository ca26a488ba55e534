"""An agent's dicts, lists, deques and sets, shown as its code indexes them.

Nothing says what their keys mean, so they are never drawn on the map.
"""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
from imgui_bundle import imgui

from fogwalk.engine import Moment, Progress, Run
from fogwalk.engine.state.mute import muted
from fogwalk.formatting import figure, told_apart
from fogwalk.window.ui import style, widgets

Entry = tuple[str, str]  # how the code names it, and what it holds
_KINDS = dict, list, deque, set
_MOST_PARTS = 12  # of one value
_DEEPEST = 3
_LONGEST = 200
_MOST_COMPARED = 50_000  # entries of one container


def containers_of(moment: Moment) -> dict[str, Collection[Any]]:
    return {
        name: value
        for name, value in vars(moment.learner).items()
        if isinstance(value, _KINDS)
        if name[0] != "_" and name not in moment.params
    }


def kind_of(container: Collection[Any]) -> str:
    return next(kind.__name__ for kind in _KINDS if isinstance(container, kind))


def written(value: Any, depth: int = 0) -> str:
    """Briefly, and without running any `__repr__` of the agent's."""
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    if value is None or isinstance(value, bool | str):
        return repr(value)[:_LONGEST]
    if isinstance(value, int | float):
        return figure(value).replace(",", "")  # a comma parts one entry from the next
    if not isinstance(value, dict | list | deque | set | frozenset | tuple | np.ndarray):
        return f"<{type(value).__name__}>"
    parts = [
        written(part, depth + 1)
        + (f": {written(value[part], depth + 1)}" if isinstance(value, dict) else "")
        for part in islice(value, _MOST_PARTS if depth < _DEEPEST else 0)
    ]
    inside = ", ".join(parts + ["…"] * (len(value) > len(parts)))
    inside = inside if len(inside) <= _LONGEST else f"{inside[:_LONGEST]}…"
    if isinstance(value, tuple):
        return f"({inside}{',' * (len(value) == 1)})"
    return f"{{{inside}}}" if isinstance(value, dict | set | frozenset) else f"[{inside}]"


def matching(container: Collection[Any], text: str) -> list[tuple[Any, Any]]:
    """Keys, or else positions, with their values: those that have `text` in either."""
    pairs: Iterable[tuple[Any, Any]] = _keyed(container).items()
    if part := _folded(text.strip()):
        pairs = (pair for pair in pairs if any(part in _folded(written(one)) for one in pair))
    return list(pairs)


def entries_at(moment: Moment, obs: int) -> list[Entry]:
    """Those of every dict whose key is the observation, alone or with an action."""
    keys = [obs, *((obs, action) for action in range(moment.world.model.actions))]
    return [
        (_indexed(name, key), written(container[key]))
        for name, container in containers_of(moment).items()
        if isinstance(container, dict)
        for key in keys
        if key in container
    ]


def has_dict(moment: Moment) -> bool:
    return any(isinstance(container, dict) for container in containers_of(moment).values())


def last_changes(run: Run, _: Progress) -> list[Entry]:
    """What the last step did to the dicts and lists."""
    found: list[Entry] = []
    if run.steps > run.earliest and not run.needs_replay:
        with muted():
            (twin := run.copy()).seek(run.steps - 1)
        before = containers_of(twin.moment())
        for name, after in containers_of(run.moment()).items():
            if isinstance(after, dict | list):
                found += differences(name, before.get(name, {}), after)
    return found


def differences(name: str, before: Any, after: Any, depth: int = 0) -> Iterator[Entry]:
    if isinstance(before, Real) and isinstance(after, Real):
        if before != after and (before == before or after == after):  # NaN stays NaN
            pair: list[Any] = [before, after]
            yield name, " → ".join(told_apart(*pair))
    elif depth >= _DEEPEST or not (_is_indexed(before) and _is_indexed(after)):
        if (was := written(before)) != (now := written(after)):
            yield name, f"{was} → {now}"
    elif len(after) > _MOST_COMPARED:
        yield name, "too large to compare"
    else:
        old, new = _keyed(before), _keyed(after)
        for key, value in new.items():
            if key not in old:
                yield _indexed(name, key), f"new: {written(value)}"
            elif not _is_plainly_same(old[key], value):
                yield from differences(_indexed(name, key), old[key], value, depth + 1)
        yield from ((_indexed(name, key), "removed") for key in old if key not in new)


def draw_entries(entries: Iterable[Entry], *, changed: bool = False) -> None:
    """A value goes under its name if it has no room beside it."""
    with style.font(size=style.SMALL + 1):
        for name, value in entries:
            widgets.text(name, style.theme.muted)
            widgets.same_line_if_room(imgui.calc_text_size(value).x + style.px(8))
            widgets.text(value, style.theme.changed if changed else None)


def _is_plainly_same(one: Any, other: Any) -> bool:
    """A shortcut past most entries."""
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
        return one.shape == other.shape and one.tobytes() == other.tobytes()
    try:
        return isinstance(one, int | float | tuple | list | dict) and (one == other) is True
    except (ValueError, RecursionError):  # it holds arrays, or itself
        return False


def _folded(text: str) -> str:
    return text.casefold().replace("−", "-")


def _is_indexed(value: Any) -> bool:
    return isinstance(value, dict | list) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _keyed(container: Collection[Any]) -> Mapping[Any, Any]:
    return container if isinstance(container, dict) else dict(enumerate(container))


def _indexed(name: str, key: Any) -> str:
    return f"{name}[{written(key)[1:-1] if isinstance(key, tuple) and key else written(key)}]"
