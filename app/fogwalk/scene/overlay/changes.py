"""Where on the map a step's changes to the tables belong."""

from collections.abc import Sequence

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.engine import Change, Moment
from fogwalk.scene.overlay.places import appearance

NO_ACTION = -1


def changed_entries(moment: Moment, changes: Sequence[Change]) -> tuple[Ints, Ints]:
    """(state, action) for each change to a table by observation."""
    seen = appearance(moment.world)
    entries = {
        (change.index[0], change.index[1] if axes[1:2] == ("action",) else NO_ACTION)
        for change in changes
        if (axes := tuple(moment.axes.get(change.table, ())))[:1] == ("observation",)
    }
    showing = [seen.states_showing(observation) for observation, _ in entries]
    actions = np.array([action for _, action in entries], np.int64)
    states = np.concatenate([np.zeros(0, np.int64), *showing])
    return states, np.repeat(actions, [len(some) for some in showing])


def changed_instances(moment: Moment, changes: Sequence[Change]) -> list[int]:
    instances: list[int] = []
    if symbols := moment.world.symbols:
        for change in changes:
            axis = tuple(moment.axes.get(change.table, ()))[:1]
            if axis == ("instance",):
                instances.append(change.index[0])
            elif axis == ("symbol",):
                instances += np.flatnonzero(symbols.instance_symbol == change.index[0]).tolist()
    return instances
