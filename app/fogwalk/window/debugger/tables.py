"""A browser for the agent's tables, with sorting and a filter."""

import operator
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from fogwalk.arrays import Ints
from fogwalk.engine import Moment
from fogwalk.formatting import figure
from fogwalk.scene.overlay.registry import axes_of, table_of
from fogwalk.window.debugger import shared_widgets
from fogwalk.window.debugger.inspector import column_names
from fogwalk.window.ui import style, widgets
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
_ROW_TITLES = {"observation": "seen", "index": "row"}
_MOST_COLUMNS = 63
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
        self.rows: Ints = np.zeros(0, np.int64)
        self._rows_of: object = None  # the world and table that `rows` index
        self._asked: object = None
        self._is_arranging = False

    def draw(self, moment: Moment) -> None:
        if not (axes := axes_of(moment)):
            widgets.placeholder("table", "This agent keeps no tables")
            return
        if self.table not in axes:
            self.table = moment.main_table or next(iter(axes))
        imgui.set_next_item_width(shared_widgets.share_of_row(2))
        self.table = widgets.choice("Table", self.table, axes, tip="The table to browse")
        imgui.same_line()
        imgui.set_next_item_width(-imgui.FLT_MIN)
        _, self.text = imgui.input_text_with_hint("##Filter", "Name, or > 0.5", self.text)
        widgets.tooltip("Part of a row's name, comparisons such as “> 0.5 < 1”, or both")
        table, axis = table_of(moment, self.table), axes[self.table][0]
        if not table.size:
            widgets.note("This table is empty.")
            return
        values = table.reshape(len(table), -1)
        names = moment.labels(axis) or _positions(len(table))
        rows = (
            self.rows if self._rows_of == (moment.world, self.table, table.shape) else self.rows[:0]
        )
        widgets.note(f"{len(rows):,} of {len(table):,} rows. Click a heading to sort.")
        titles = [name or "value" for name in column_names(moment, self.table)][:_MOST_COLUMNS]
        columns = [shared_widgets.fitted(_ROW_TITLES.get(axis, axis), names, sorted_by=True)]
        sample = values.flat[:: -(-values.size // _MEASURED)].tolist()
        widest = [max(map(figure, sample), key=len)]
        columns += [shared_widgets.fitted(title, widest) for title in titles]
        with shared_widgets.table(
            f"{self.table} {len(titles)}",
            columns,
            scrolls=True,
            flags=imgui.TableFlags_.sortable,
        ) as is_shown:
            if not is_shown:
                return
            self._keep_in_order(moment, values, names, table.shape)
            for row in (
                int(rows[index]) for index in shared_widgets.rows(range(len(rows)), is_shown)
            ):
                best = int(values[row].argmax())
                if (
                    shared_widgets.row_link(names[row], "Click to inspect")
                    and self.table in moment.axes
                ):
                    self._inspect(
                        self.table, (row, *map(int, np.unravel_index(best, table.shape[1:])))
                    )
                stands_out = values[row, best] > values[row].min()
                for value in values[row, : len(titles)].tolist():
                    is_best = stands_out and value == values[row, best]
                    shared_widgets.cells(
                        figure(value), colour=style.theme.accent if is_best else None
                    )

    def _keep_in_order(
        self, moment: Moment, values: NDArray[Any], names: Sequence[str], shape: tuple[int, ...]
    ) -> None:
        """Filtering a million names takes a second, so it is done away from the drawing."""
        wish, specs = Arrangement(self.text), imgui.table_get_sort_specs()
        if specs and specs.specs_count:
            spec = specs.get_specs(0)
            is_descending = spec.get_sort_direction() == imgui.SortDirection.descending
            wish = Arrangement(self.text, spec.column_index, is_descending)
        subject = moment.world, self.table, shape
        is_held = len(values) > _LIVE_ROWS and self._bench.session.is_racing
        request = subject, wish, None if is_held else moment
        if request == self._asked or self._is_arranging:
            return

        def receive(rows: Ints) -> None:
            self.rows, self._rows_of, self._is_arranging = rows, subject, False

        self._asked, self._is_arranging = request, True
        self._bench.ui_queue.background(partial(arrange, values, names, wish), receive)


@lru_cache(maxsize=1)
def _positions(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))
