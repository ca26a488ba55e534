"""Reading an agent's tables, for claims and figures about what it learned."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.engine import Moment, Run
from fogwalk.errors import FogwalkError, suggest
from fogwalk.experiment.plan.claim_parser import HOT_SPOT, Probe

_HOT_SPOT_LOOKS = 120  # spread evenly over the logarithm of the step


def read_probes(run: Run, probes: Sequence[Probe]) -> list[float]:
    """For a run at its end, where it is left."""
    if not probes:
        return []
    end = run.moment()
    tables = {probe.labels[0] for probe in probes if probe.table == HOT_SPOT}
    firsts = {table: _first_hot_spots(run, table, end.steps) for table in tables}
    run.seek(end.steps)
    return [
        firsts[probe.labels[0]].get(probe.labels[1], math.nan)
        if probe.table == HOT_SPOT
        else _entry(end, probe)
        for probe in probes
    ]


def check_probe(moment: Moment, probe: Probe) -> None:
    if probe.table != HOT_SPOT:
        _entry(moment, probe)
        return
    if len(probe.labels) != 2:
        raise FogwalkError(f"Write {HOT_SPOT}[TABLE, SYMBOL].")
    table, symbol = probe.labels
    table_by_cell(moment, table)
    if symbol not in (symbols := moment.world.goals):
        raise FogwalkError(f"The map has no symbol '{symbol}'. {suggest(symbol, symbols)}")


def read_agent(moment: Moment, name: str, labels: tuple[str, ...]) -> float:
    """One of its numbers or parameters, or with `labels` an entry of one of its tables."""
    if labels or name in moment.axes:
        return _entry(moment, Probe(name, labels))
    if isinstance(value := getattr(moment.learner, name, None), Real | np.bool_):
        return float(value)
    advice = suggest(name, [*moment.numbers, *moment.params])
    raise FogwalkError(f"{moment.agent.name} has no number '{name}'. {advice}")


def table_by_cell(moment: Moment, name: str) -> Floats:
    """A map of the table's highest entry for what is seen at each cell; NaN where none stands.

    With a memory, that is the history that the agent last had there.
    """
    grid, model = moment.world.grid, moment.world.model
    table = _table(moment, name)
    if grid is None or moment.axes[name][0] != "observation":
        raise FogwalkError(f"'{name}' can be mapped only on a grid, and if it is by observation.")
    best = table.reshape(len(table), -1).max(axis=1)
    if (latest := moment.latest_rows) is None:
        by_state = (model.sensor_matrix() @ best)[model.start_sensor_row]
    else:
        by_state = np.where(latest >= 0, best[latest], np.nan)
    cells = np.full(grid.width * grid.height, np.nan)
    acted_in = ~model.terminal
    np.fmax.at(cells, grid.state_cell[acted_in], by_state[acted_in])
    return cells.reshape(grid.height, grid.width)


def _table(moment: Moment, name: str) -> Floats:
    if name not in moment.axes:
        if isinstance(held := getattr(moment.learner, name, None), Mapping | list):
            raise FogwalkError(
                f"{moment.agent.name}'s '{name}' is a {type(held).__name__}, whose entries have no "
                "names. Make it with `task.table`, or copy the entry into a number of the agent."
            )
        advice = suggest(name, moment.axes)
        raise FogwalkError(f"{moment.agent.name} has no table '{name}'. {advice}")
    return np.asarray(moment.table(name), dtype=np.float64)


def _entry(moment: Moment, probe: Probe) -> float:
    table, axes = _table(moment, probe.table), moment.axes[probe.table]
    if len(probe.labels) != len(axes):
        raise FogwalkError(f"Write {probe.table}[{', '.join(axes).upper()}].")
    index = []
    for label, axis, size in zip(probe.labels, axes, table.shape, strict=True):
        labels = list(map(str, range(size))) if axis == "index" else moment.labels(axis)
        if label not in labels:
            raise FogwalkError(f"There is no {axis} '{label}'. {suggest(label, labels)}")
        index.append(labels.index(label))
    return float(table[tuple(index)])


def _first_hot_spots(run: Run, table: str, last_step: int) -> dict[str, float]:
    """By symbol, the first step seen at which it is the nearest to the table's hottest cell."""
    firsts: dict[str, float] = {}
    for step in np.unique(np.geomspace(1, last_step, _HOT_SPOT_LOOKS).astype(int)).tolist():
        run.seek(step)
        heat, grid = table_by_cell(run.moment(), table), run.world.grid
        assert grid
        shelves = np.argwhere(grid.symbol_at >= 0)
        if len(shelves) and np.nanmax(heat) > max(np.nanmedian(heat), 0):
            hottest = np.unravel_index(np.nanargmax(heat), heat.shape)
            y, x = shelves[((shelves - hottest) ** 2).sum(axis=1).argmin()]
            firsts.setdefault(grid.symbol_names[grid.symbol_at[y, x]], step)
    return firsts
