"""A browser for the agent's tables, with sorting and a filter."""

import operator
import re
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from fogwalk.arrays import Ints
from fogwalk.engine import Moment
from fogwalk.formatting import figure
from fogwalk.learning.display_names import display_name
from fogwalk.scene.overlay.registry import axes_of, table_of
from fogwalk.window.debugger.containers import containers_of, kind_of, matching, written
from fogwalk.window.debugger.inspector import column_names
from fogwalk.window.session.run_view import RunView
from fogwalk.window.session.ui_queue import Latest
from fogwalk.window.ui import listing, style, widgets
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Workbench

_TESTS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
_COMPARISON = re.compile(r"([<>!]=|[<>=])\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)")
_MOST_COLUMNS = 63
_MOST_LINES = 4  # of a history's name
_MEASURED = 64  # entries, evenly spread, that set the width of the columns
_LIVE_ROWS = 20_000  # longer tables are put in order again only while the run stands still


@dataclass(frozen=True)
class Arrangement:
    text: str = ""  # part of a row's name, comparisons such as "> 0.5", or both
    column: int = 0  # 0 keeps the table's own order
    descending: bool = False


def arrange(values: NDArray[Any], names: Sequence[str], wish: Arrangement) -> Ints:
    """The rows to show, in order. A row passes if one of its entries meets every comparison."""
    text = wish.text.casefold().replace("−", "-")
    passing = np.ones(values.shape, bool)
    for test, level in _COMPARISON.findall(text):
        passing &= _TESTS[test](values, float(level))
    rows = np.flatnonzero(passing.any(axis=1))
    if part := _COMPARISON.sub("", text).strip(" <>=!"):
        folded = _folded(names if isinstance(names, Hashable) else tuple(names))
        rows = rows[np.array([part in folded[row] for row in rows.tolist()], bool)]
    if not wish.column:
        return rows[::-1] if wish.descending else rows
    keys = values[rows, wish.column - 1].astype(float)
    return rows[np.argsort(-keys if wish.descending else keys, kind="stable")]


@lru_cache(maxsize=1)
def _folded(names: Sequence[str]) -> list[str]:
    return [name.casefold() for name in names]


class TableBrowser:
    def __init__(self, bench: Workbench, inspect: Callable[[str, tuple[int, ...]], None]) -> None:
        self._bench, self._inspect = bench, inspect
        self.table = ""
        self.text = ""
        self._arranged = Latest[tuple[object, ...], Ints](bench.ui_queue)
        self._matching = Latest[tuple[object, ...], list[tuple[Any, Any]]](bench.ui_queue)

    @property
    def rows(self) -> Ints:
        """Those that pass the filter, in order. They may be a frame behind."""
        return np.zeros(0, np.int64) if self._arranged.answer is None else self._arranged.answer

    def draw(self, view: RunView) -> None:
        moment = view.moment
        axes, containers = axes_of(moment), containers_of(moment)
        worded = {name: f"{name} ({kind_of(each)})" for name, each in containers.items()}
        worded = {name: display_name(name, moment.agent.cls) for name in axes} | worded
        if not worded:
            widgets.placeholder("table", "This agent keeps no tables")
            return
        if self.table not in worded:
            self.table = moment.main_table or next(iter(worded))
        imgui.set_next_item_width(widgets.share_of_row(2))
        self.table = widgets.choice("Table", self.table, worded, worded, tip="The table to browse")
        imgui.same_line()
        imgui.set_next_item_width(-imgui.FLT_MIN)
        if self.table in containers:
            self._draw_container(containers[self.table], moment)
            return
        _, self.text = imgui.input_text_with_hint("##Filter", "Name, or > 0.5", self.text)
        widgets.tooltip("Part of a row's name, comparisons such as “> 0.5 < 1”, or both")
        table, axis = table_of(moment, self.table), axes[self.table][0]
        if not table.size:
            widgets.note("This table is empty.")
            return
        values = table.reshape(len(table), -1)
        names = moment.labels(axis) or _positions(len(table))
        subject, known = (moment.world, self.table, table.shape), self._arranged.key
        rows = self.rows if known and known[0] == subject else self.rows[:0]
        widgets.note(f"{len(rows):,} of {len(table):,} rows. Click a heading to sort.")
        titles = [name or "value" for name in column_names(moment, self.table)][:_MOST_COLUMNS]
        histories = moment.program.histories if axis == "observation" else None
        columns = [
            ("history", px(150)) if histories else listing.fitted(axis, names, sorted_by=True)
        ]
        sample = values.flat[:: -(-values.size // _MEASURED)].tolist()
        widest = [max(map(figure, sample), key=len)]
        columns += [listing.fitted(title, widest) for title in titles]

        def sort(column: int, descending: bool) -> None:
            # Filtering a million names takes a second, so it is done away from the drawing.
            wish = Arrangement(self.text, column, descending)
            is_held = len(values) > _LIVE_ROWS and self._bench.session.is_racing
            key = subject, wish, None if is_held else moment
            self._arranged.want(key, partial(arrange, values, names, wish))

        name = f"{self.table} {len(titles)}"
        for at in listing.rows(name, columns, range(len(rows)), scrolls=True, sort=sort):
            row = int(rows[at])
            best = int(values[row].argmax())
            label, tip = names[row], "Click to inspect"
            if histories:
                label, tip = _stacked(histories.names.steps(row), moment.memory), f"{label}\n{tip}"
            if listing.row_link(label, tip, name=names[row]) and self.table in moment.axes:
                self._inspect(self.table, (row, *map(int, np.unravel_index(best, table.shape[1:]))))
            stands_out = values[row, best] > values[row].min()
            for value in values[row, : len(titles)].tolist():
                is_best = stands_out and value == values[row, best]
                listing.cells(figure(value), colour=style.theme.accent if is_best else None)

    def _draw_container(self, container: Collection[Any], moment: Moment) -> None:
        _, self.text = imgui.input_text_with_hint("##Filter", "Key or value", self.text)
        subject, known = (moment.agent, self.table), self._matching.key
        is_held = len(container) > _LIVE_ROWS and self._bench.session.is_racing
        key = subject, self.text, None if is_held else moment
        self._matching.want(key, partial(matching, container, self.text))
        if not known or known[0] != subject or (pairs := self._matching.answer) is None:
            return
        widgets.note(f"{len(pairs):,} of {len(container):,} entries.")
        if isinstance(container, dict) and not moment.main_table:
            widgets.note("To see values on the map, keep them in a task.table.")
        some = pairs[:: len(pairs) // _MEASURED + 1]
        title = "key" if isinstance(container, dict) else "#"
        values = [written(value) for _, value in some]
        columns = [
            listing.fitted(title, [written(key) for key, _ in some]),
            listing.fitted("value", values, widest=600),
        ]
        for key, value in listing.rows(self.table, columns, pairs, scrolls=True):
            listing.cell(written(key), style.theme.muted)
            listing.cells(written(value))


def _stacked(steps: list[str], memory: int) -> str:
    """A history's latest steps, one to a line. Every row must have the same height."""
    count = min(memory + 1, _MOST_LINES)
    shown = steps[-count:] + [" "] * (count - len(steps))
    return "… " * (len(steps) > count) + "\n".join(shown)


@lru_cache(maxsize=1)
def _positions(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))
