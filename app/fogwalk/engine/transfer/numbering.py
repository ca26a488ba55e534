"""Which observations, actions, symbols and instances of two runs are the same things."""

from collections.abc import Hashable, Sequence

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.engine.replay.moment import Moment
from fogwalk.learning.component import Axis
from fogwalk.world.grid.items import WITH
from fogwalk.world.grid.observations import walls_by_name

_NAMED: tuple[Axis, ...] = ("observation", "action", "symbol", "instance")


def renumbering(old: Moment, new: Moment) -> dict[Axis, Ints]:
    """For each axis that differs: by old number, the new number, or -1 for a thing that is gone."""
    is_as_read = not (old.world.as_read or new.world.as_read)  # else a change renumbered it
    is_same_world = is_as_read and old.learner.task.has_world_of(new.learner.task)
    found: dict[Axis, Ints] = {}
    for axis in _NAMED[-1:] if is_same_world else _NAMED:
        before, after = _meanings(old, axis), _meanings(new, axis)
        if before != after:
            number = {meaning: at for at, meaning in enumerate(after)}
            found[axis] = np.array([number.get(meaning, -1) for meaning in before], np.int64)
    earlier, later = old.program.histories, new.program.histories
    if earlier and later and earlier is not later:
        model = old.world.model
        rows = later.renumbered(
            earlier,
            found.pop("observation", np.arange(model.observations)),
            found.get("action", np.arange(model.actions)),
        )
        if not np.array_equal(rows, np.arange(len(later.rows))):
            found = {"observation": rows, **found}
    return found


def _meanings(moment: Moment, axis: Axis) -> Sequence[Hashable]:
    grid, symbols = moment.world.grid, moment.world.symbols
    if axis == "instance":
        if not (grid and symbols):
            return []
        found, first_cells = np.unique(grid.instance_at, return_index=True)
        cells = np.append(first_cells[found >= 0], moment.noise_cells).tolist()
        pairs = zip(symbols.instance_symbol, cells, strict=True)
        return [(symbols.names[symbol], divmod(cell, grid.width)) for symbol, cell in pairs]
    is_observation = axis == "observation"  # the world's own, whatever the run's memory
    names = list(moment.world.model.observation_names if is_observation else moment.labels(axis))
    if is_observation and grid and (sides := grid.sensed_walls) is not None:
        # "wall left" says something else once another side is sensed too.
        walls = walls_by_name(sides)
        return [
            (frozenset(sides), (grid.has_headings, walls[head]) if head in walls else head, load)
            for head, _, load in (name.partition(WITH) for name in names)
        ]
    if moment.world.source.format == "pomdp":
        # A file that only counts its things does not say which one was added or removed.
        return [(name, len(names)) if name == str(at) else name for at, name in enumerate(names)]
    return names
