"""Tables with eligibility traces, at a cost per step that does not grow with the table."""

from typing import ClassVar

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.learning.component import Axis, Scratch
from fogwalk.learning.hints import rarely
from fogwalk.learning.tables import MINUS, PLUS, TIMES, ComputedRows, ComputedTable, TableView
from fogwalk.learning.task import Task

TRACE_SUFFIX = "_trace"  # a traced table `q` also shows `q_trace`
_FOLD_BELOW = 1e-4  # each decade of fading costs the running total a digit of precision
_FORGET_BELOW = 1e-16


class Traced(ComputedTable):
    """Values that each have a trace.

    `reinforce` and `decay` apply to every entry, yet touch none: an entry's trace is
    `weight · fade`, and its value is `settled + weight · (total − since)`.
    """

    axes: ClassVar[tuple[Axis, ...]]

    def __init__(self, task: Task, fill: float = 0.0) -> None:
        columns: Axis | int = "action" if "action" in self.axes else 1
        self.settled = task.table("observation", columns, fill=fill)
        self.weight = task.table("observation", columns)
        self.since = task.table("observation")  # `total` when the row was last settled
        self.total = 0.0
        self.fade = 1.0
        self.live = task.table(task.observations + 1, dtype=np.uint32)  # rows with a trace
        self.live_count = 0
        self.is_live = task.table("observation", dtype=bool)

    def entry(self, obs: int, action: int) -> float:
        gain = self.total - self.since[obs]
        return float(self.settled[obs, action] + self.weight[obs, action] * gain)

    def values(self) -> Floats:
        """The whole table, for `policy` and for displays."""
        return self._shaped(self.settled + self.weight * (self.total - self.since)[:, None])

    def traces(self) -> Floats:
        return self._shaped(self.weight * self.fade)

    def views(self) -> dict[str, TableView]:
        value = ("total", "since", "weight", "settled"), (MINUS, TIMES, PLUS)
        return {
            "": TableView(self.axes, self.values, *value),
            TRACE_SUFFIX: TableView(self.axes, self.traces, ("weight", "fade"), (TIMES,)),
        }

    def assign(self, values: Floats) -> None:
        self.clear_traces()
        self._shaped(self.settled)[...] = values

    def reinforce(self, amount: float) -> None:
        """Add `amount` × its trace to every entry."""
        self.total += amount * self.fade

    def decay(self, factor: float) -> None:
        """Multiply every trace by `factor`."""
        self.fade *= factor
        if rarely(self.fade < _FOLD_BELOW):
            self._fold(keeps_traces=True)

    def clear_traces(self) -> None:
        self._fold(keeps_traces=False)

    def _shaped(self, columns: Floats) -> Floats:
        return columns.reshape(columns.shape[: len(self.axes)])

    def _read_row(self, obs: int, into: Floats) -> None:
        settled, weight, gain = self.settled[obs], self.weight[obs], self.total - self.since[obs]
        for action in range(len(into)):
            into[action] = settled[action] + weight[action] * gain

    def _settle(self, obs: int) -> None:
        self._read_row(obs, self.settled[obs])
        self.since[obs] = self.total

    def _wake(self, obs: int) -> None:
        self._settle(obs)
        self.live[self.live_count] = obs  # counted only if new, which needs no branch
        self.live_count += int(not self.is_live[obs])
        self.is_live[obs] = True

    def _fold(self, keeps_traces: bool) -> None:
        """Bring every live row up to date, so that `total` and `fade` can start afresh."""
        kept, fade = 0, self.fade
        for place in range(self.live_count):
            obs = int(self.live[place])
            self._settle(obs)
            self.since[obs] = 0.0
            largest = 0.0
            for action in range(self.weight.shape[1]):
                trace = self.weight[obs, action] * fade if keeps_traces else 0.0
                self.weight[obs, action] = trace if abs(trace) >= _FORGET_BELOW else 0.0
                largest = abs(trace) if abs(trace) > largest else largest
            self.is_live[obs] = lives = largest >= _FORGET_BELOW
            self.live[kept] = obs
            kept += int(lives)
        self.live_count, self.total, self.fade = kept, 0.0, 1.0


class TracedValues(Traced):
    """A value for each observation. Read it as `values[obs]`."""

    axes = ("observation",)

    def __getitem__(self, obs: int) -> float:
        return self.entry(obs, 0)

    def add_trace(self, obs: int, amount: float) -> None:
        self._wake(obs)
        self.weight[obs, 0] += amount / self.fade


class TracedTable(Traced, ComputedRows):
    """A value for each observation and action. Read it like any table."""

    axes = ("observation", "action")

    def __init__(self, task: Task, fill: float = 0.0) -> None:
        super().__init__(task, fill)
        self.rows = task.table(*self.axes).view(Scratch)
        self.rows.axes = self.axes

    def __setitem__(self, index: tuple[int, int], value: float) -> None:
        self._settle(index[0])
        self.settled[index[0], index[1]] = value

    def row(self, obs: int) -> Floats:
        row: Floats = self.rows[obs]
        self._read_row(obs, row)
        return row

    def writable_row(self, obs: int) -> Floats:
        """A row to change in place. It holds the values until the next `reinforce` or `decay`."""
        if rarely(self.since[obs] != self.total):
            self._settle(obs)
        row: Floats = self.settled[obs]
        return row

    def trace(self, obs: int, action: int) -> float:
        return float(self.weight[obs, action] * self.fade)

    def add_trace(self, obs: int, action: int, amount: float) -> None:
        self._wake(obs)
        self.weight[obs, action] += amount / self.fade

    def add_softmax_trace(self, obs: int, action: int, shares: Floats) -> None:
        """Add ∇ ln π(action) to the row's traces, where the softmax π gives these `shares`."""
        self._wake(obs)
        if self.weight.shape[1] > 1:  # as an `add_trace` for each action leaves `live`, in saves
            self.live[self.live_count] = obs
        taken = self.weight[obs, action] + (1 - shares[action]) / self.fade  # needs no branch
        for other in range(self.weight.shape[1]):
            self.weight[obs, other] -= shares[other] / self.fade
        self.weight[obs, action] = taken

    def replace_trace(self, obs: int, action: int) -> None:
        """Set one trace to 1."""
        self._wake(obs)
        self.weight[obs, action] = 1 / self.fade

    def replace_row(self, obs: int, action: int) -> None:
        """Set one trace to 1, and those of the observation's other actions to 0."""
        self._wake(obs)
        for other in range(self.weight.shape[1]):
            self.weight[obs, other] = 0.0
        self.weight[obs, action] = 1 / self.fade
