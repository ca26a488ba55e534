"""A finished experiment in a notebook: as pandas tables, and as the output of a cell."""

import base64
import io
from collections.abc import Sequence
from dataclasses import astuple
from html import escape
from pathlib import Path
from typing import Any, Literal

from fogwalk.experiment.plan.check_figures import main_figure
from fogwalk.experiment.report import tables
from fogwalk.experiment.stats.results import Results
from fogwalk.experiment.stats.verdicts import ComparisonResult, Judgement
from fogwalk.frames import pandas

Table = Literal["results", "runs", "claims"]

_NAMES = ("task", "goal", "agent", "run", "error")  # text, even if they look like numbers


def to_frame(results: Results, claims: Sequence[Judgement], table: Table) -> Any:
    """`results` and `runs` have the columns of the CSV files."""
    pd = pandas()
    if table == "claims":
        columns = "claim verdict comparison comparison_verdict kind effect low high runs basis"
        rows = [
            (claim.text, claim.verdict, each.expected, each.verdict, *_effect(each), claim.basis)
            for claim in claims
            for each in claim.findings
        ]
        return pd.DataFrame(rows, columns=columns.split())
    (csv,) = (tables.results_csv if table == "results" else tables.runs_csv)(results).values()
    frame = pd.read_csv(
        io.BytesIO(csv), dtype=dict.fromkeys(_NAMES, str), keep_default_na=False, na_values=[""]
    )
    for name in frame.select_dtypes(exclude=["number", "bool"]):  # only spreadsheets need the quote
        frame[name] = frame[name].replace(r"^'(?=[-=+@])", "", regex=True)
    return frame


def _effect(finding: ComparisonResult) -> tuple[object, ...]:
    return finding.kind, *astuple(finding.effect), finding.runs


def summary_html(results: Results, claims: Sequence[Judgement], page: Path) -> str:
    """The main figure and the verdicts, with no styles that would spill into the notebook."""
    plan = results.plan
    parts = [f"<h4>{escape(plan.name)}</h4>"]
    if (picture := page.with_name(f"{main_figure(plan).name}.png")).is_file():
        data = base64.b64encode(picture.read_bytes()).decode()
        parts.append(f'<img src="data:image/png;base64,{data}" width="640" alt="{picture.stem}">')
    cell = '<td style="text-align: left">'
    rows = [f"<tr>{cell}<b>{c.verdict}</b></td>{cell}{escape(c.text)}</td></tr>" for c in claims]
    parts += ["<table>", *rows, "</table>"] if rows else []
    failed = [f"{len(results.failures):,} of the runs failed."] * bool(results.failures)
    lines = [*failed, *results.notices, f"The whole report is {page}"]
    return "".join(parts + [f"<p>{escape(line)}</p>" for line in lines])
