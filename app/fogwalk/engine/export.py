"""A run's tables and curve as labelled CSV or NPZ."""

import csv
import io
from collections.abc import Iterator
from dataclasses import asdict
from itertools import product
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.run import Run
from fogwalk.errors import FogwalkError
from fogwalk.formatting import spreadsheet_text
from fogwalk.overwrite_guard import exporting

Part = Literal["tables", "curve"]


def export_tables(
    run: Run, path: str | Path, part: Part = "tables", *, force: bool = False
) -> None:
    """An .npz holds everything; a .csv holds the one `part`."""
    path, subject = Path(path), repr((run.world.name, run.spec.title, run.seed))
    if path.suffix.lower() == ".npz":
        with exporting(path, subject, force) as file:
            np.savez_compressed(file, **_arrays(run))
    elif path.suffix.lower() == ".csv":
        rows = _table_rows(run.moment()) if part == "tables" else _curve_rows(run)
        with exporting(path, subject + part, force) as file:
            # Without the byte-order mark, Excel misreads Japanese names.
            text = io.TextIOWrapper(file, "utf-8-sig", newline="")
            csv.writer(text).writerows(rows)
            text.detach()
    else:
        raise FogwalkError(f"Cannot export to {path}. End the name with .csv or .npz.")
    if part != "tables":
        return
    if left_out := run.moment().collections:
        names = ", ".join(f"self.{name}" for name in left_out)
        run.notices.append(f"Only tables are exported, so {path.name} lacks {names}.")
    if path.suffix.lower() == ".csv" and _inner_arrays(run.moment()):
        run.notices.append(
            f"{run.agent.name} keeps what it knows in arrays that are not tables, so {path.name} "
            "lacks them. Export an .npz file to get them."
        )


def _inner_arrays(moment: Moment) -> dict[str, Any]:
    """The arrays of an agent with no main table, such as the weights of a network."""
    if moment.main_table:
        return {}
    return {
        name: attrgetter(name)(moment.learner)
        for path, extent in moment.program.layout.arrays.items()
        if (name := path.removeprefix("agent.")) != path
        if name not in moment.axes and not extent.is_scratch
    }


def _arrays(run: Run) -> dict[str, Any]:
    moment = run.moment()
    used = sorted({axis for axes in moment.axes.values() for axis in axes} - {"index"})
    return {
        **{f"table_{name}": table for name, table in moment.tables.items()},
        **{f"array_{name}": array for name, array in _inner_arrays(moment).items()},
        **{f"axes_{name}": np.array(axes) for name, axes in moment.axes.items()},
        **{f"labels_{axis}": np.array(list(moment.labels(axis)), str) for axis in used},
        **{f"curve_{name}": column for name, column in asdict(run.curve).items()},
    }


def _table_rows(moment: Moment) -> Iterator[list[Any]]:
    """One row for each entry."""
    yield ["table", "observation", "action", "symbol", "index", "value"]
    for name, table in moment.tables.items():
        axes = moment.axes[name]
        labels = [
            [str(at) for at in range(length)] if axis == "index" else list(moment.labels(axis))
            for axis, length in zip(axes, table.shape, strict=True)
        ]
        columns = [{"observation": 0, "action": 1, "index": 3}.get(axis, 2) for axis in axes]
        for names, value in zip(product(*labels), table.ravel().tolist(), strict=True):
            cells = ["", "", "", ""]
            for column, label in zip(columns, names, strict=True):
                cells[column] = f"{cells[column]} {label}" if cells[column] else label
            yield [name, *map(_cell, cells), value]


def _cell(label: str) -> str:
    # A spreadsheet would read the cell "12,7" as the number 12.7 or 127.
    is_like_number = "," in label and label.replace(",", "").isdecimal()
    return f"({label})" if is_like_number else spreadsheet_text(label)


def _curve_rows(run: Run) -> Iterator[Any]:
    columns = asdict(run.curve)
    yield list(columns)
    yield from zip(*(column.tolist() for column in columns.values()), strict=True)
