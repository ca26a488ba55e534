"""Tables of results as LaTeX with booktabs, to be included in a paper."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from fogwalk.experiment.plan.figure_spec import FigureSpec
from fogwalk.experiment.report.latex_text import ANY_CHARACTER, escaped
from fogwalk.experiment.report.result_tables import Cell, ResultTable

# What fits the text block of LaTeX's own `article`, in the small size.
_MOST_LINES, _MOST_LETTERS = 38, 76
_GAP = 3  # letters between two columns
_KEY_LETTERS, _HEADING_LETTERS, _LABEL_LETTERS = 9, 16, 32


def latex_tables(tables: list[ResultTable], spec: FigureSpec, method: str) -> bytes:
    """A table that would not fit a page is turned on its side if that helps, or else split."""
    parts = [part for table in tables for part in _pages(table)]
    stem = re.sub(r"[^A-Za-z0-9-]", lambda sign: f"-{ord(sign[0]):x}", spec.name.replace("_", "-"))
    floats = []
    for number, part in enumerate(parts, 1):
        label = f"tab:{stem}" + f"-{number}" * (number > 1)
        has_best = any(cell.is_best for _, row in part.rows for cell in row)
        words = [
            re.sub(r"(?<=[^.!?:。\s])\s*\Z", ".", spec.caption),
            part.title and f"{part.title}.",
            method,
            "The best is in bold." * has_best,
        ]
        floats.append(_float(part, " ".join(filter(None, words)), label))
    body = "\n".join(floats)
    head = [r"% This needs \usepackage{booktabs}.", *[ANY_CHARACTER] * ("\\fogwalkchar" in body)]
    return "\n".join([*head, body]).encode()


def _float(table: ResultTable, caption: str, label: str) -> str:
    """Each result has two columns, so that the numbers and the intervals both line up."""
    headings = [_stacked(key, _KEY_LETTERS, "l") for key in table.stub]
    headings += [
        rf"\multicolumn{{2}}{{c}}{{{_stacked(name, _HEADING_LETTERS, 'c')}}}"
        for name in table.columns
    ]
    rows = [
        " & ".join([*map(_row_name, labels), *map(_cell, cells)]) + r" \\"
        for labels, cells in table.rows
    ]
    if table.has_total and len(rows) > 1:
        rows.insert(-1, r"\midrule")
    columns = "l" * len(table.stub) + r" r@{\ }l" * len(table.columns)
    body = [r"\toprule", " & ".join(headings) + r" \\", r"\midrule", *rows, r"\bottomrule"]
    lines = [
        r"\centering\small",
        rf"\caption{{{escaped(caption)}}}",
        rf"\label{{{label}}}\smallskip",
        rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
        *(f"  {line}" for line in body),
        r"\end{tabular}",
    ]
    return "\n".join([r"\begin{table}[htbp]", *(f"  {line}" for line in lines), "\\end{table}\n"])


def _cell(cell: Cell) -> str:
    number = escaped(cell.number)
    number = rf"\textbf{{\boldmath {number}}}" if cell.is_best else number
    return f"{number} & {escaped(cell.interval)}"


def _row_name(text: str) -> str:
    """Its numbers are beside its first line, and the others must not pass for rows."""
    return _stacked(text, _LABEL_LETTERS, "l", level="t", indent=r"\quad ")


def _stacked(text: str, letters: int, align: str, level: str = "b", indent: str = "") -> str:
    lines = [escaped(line) for line in _lines(text, letters)]
    if len(lines) < 2:
        return "".join(lines)
    stack = rf"\\ {indent}".join(lines)
    return rf"\begin{{tabular}}[{level}]{{@{{}}{align}@{{}}}}{stack}\end{{tabular}}"


def _lines(text: str, letters: int) -> list[str]:
    text = text.replace(" = ", "\xa0=\xa0")  # so that a value stays with its key
    lines = textwrap.wrap(text, letters, break_long_words=letters >= _LABEL_LETTERS)
    return [line.replace("\xa0=\xa0", " = ") for line in lines]


def _pages(table: ResultTable) -> Iterator[ResultTable]:
    names = [
        f"{name} ({scoring})" if "trial" in scoring else name
        for name, scoring in zip(table.columns, table.scorings, strict=True)
    ]
    table = replace(table, columns=names)
    for part in min(map(_fitting_width, (table, _turned(table))), key=len):
        heights = [
            max(len(_lines(each, _LABEL_LETTERS)) for each in labels) for labels, _ in part.rows
        ]
        for page in _batches(heights, _MOST_LINES):
            has_total = part.has_total and page[-1] == len(heights) - 1
            yield replace(part, rows=[part.rows[at] for at in page], has_total=has_total)


def _batches(sizes: list[int], room: int) -> list[list[int]]:
    """The indices, in runs that each fit the room or else have only one."""
    batches: list[list[int]] = [[]]
    for at, size in enumerate(sizes):
        if batches[-1] and size + sum(sizes[each] for each in batches[-1]) > room:
            batches.append([])
        batches[-1].append(at)
    return batches


def _turned(table: ResultTable) -> ResultTable:
    columns = [table.row_name(labels) for labels, _ in table.rows]
    rows = [([name], [row[at] for _, row in table.rows]) for at, name in enumerate(table.columns)]
    return replace(table, stub=[""], columns=columns, rows=rows, has_total=False)


def _fitting_width(table: ResultTable) -> list[ResultTable]:
    def letters(texts: list[str], most: int) -> int:
        return _GAP + max((len(line) for text in texts for line in _lines(text, most)), default=0)

    stub = sum(
        max(
            letters([key], _KEY_LETTERS),
            letters([labels[at] for labels, _ in table.rows], _LABEL_LETTERS),
        )
        for at, key in enumerate(table.stub)
    )
    widths = []
    for at, name in enumerate(table.columns):
        cells = [row[at] for _, row in table.rows]
        numbers = max(len(c.number) for c in cells) + 1 + max(len(c.interval) for c in cells)
        widths.append(max(letters([name], _HEADING_LETTERS), _GAP + numbers))
    return [
        replace(
            table,
            columns=[table.columns[at] for at in group],
            rows=[(labels, [row[at] for at in group]) for labels, row in table.rows],
        )
        for group in _batches(widths, _MOST_LETTERS + _GAP - stub)
    ]
