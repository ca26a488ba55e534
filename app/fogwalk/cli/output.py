"""Results go to standard output, and everything else to standard error."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any

from typer import Option

from fogwalk.formatting import figure

Force = Annotated[bool, Option("--force", help="Replace a file that would otherwise be kept.")]


def print_json(result: Mapping[str, Any]) -> None:
    from pydantic_core import to_jsonable_python

    # JSON has no infinity or NaN.
    print(json.dumps(to_jsonable_python(result, inf_nan_mode="null")))


def print_rows(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        )
        print(indent + "  ".join(cells).rstrip())


def print_result(result: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        print_rows([(key.replace("_", " "), plain(value)) for key, value in result.items()])


def plain(value: Any) -> str:
    if isinstance(value, float):
        return figure(value, nan="undefined")
    return "none" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def tell(notices: Iterable[str]) -> None:
    for notice in notices:
        with suppress(OSError):  # the terminal has closed, and a run may be waiting to be saved
            print(notice, file=sys.stderr)
