"""Writing an experiment's tables, figures and report."""

from collections.abc import Callable
from functools import partial

from fogwalk.experiment.execute.output_folder import OutputFolder
from fogwalk.experiment.execute.pool import Workers
from fogwalk.experiment.plan.figure_spec import FigureSpec
from fogwalk.experiment.plan.model import Plan
from fogwalk.experiment.report.heat_frames import Replay, replay_for, replay_key
from fogwalk.experiment.report.html import report_html
from fogwalk.experiment.report.latex import latex_tables
from fogwalk.experiment.report.record import RECORD, Origin, Record, record_bytes
from fogwalk.experiment.report.result_tables import result_tables, table_csv
from fogwalk.experiment.report.tables import Files, results_csv, runs_csv
from fogwalk.experiment.report.wording import Wording
from fogwalk.experiment.stats.results import Results
from fogwalk.experiment.stats.verdicts import Judgement

REPORT = "report.html"
_Made = tuple[Files, dict[str, Replay]]


def file_names(plan: Plan) -> list[str]:
    figures = (f"{figure.name}.{end}" for figure in plan.figures for end in _endings(figure))
    return [REPORT, RECORD, "results.csv", "runs.csv", *figures]


def write_output(
    results: Results,
    claims: list[Judgement],
    out: OutputFolder,
    workers: Workers,
    progress: Callable[[str, int, int], None],
    earlier: Record | None = None,
) -> dict[str, Replay]:
    """The record of `earlier` runs is left as it is, for it may hold more than is drawn now."""
    origin, replays = (earlier.origin, earlier.replays) if earlier else (Origin.here(), {})
    calls = [partial(_csv, make, results) for make in (results_csv, runs_csv)]
    calls += [partial(_figure, results, figure, replays) for figure in results.plan.figures]
    progress("Figures", 0, len(calls))
    drawings, replays = {}, dict(replays)
    try:
        for done, (files, replayed) in enumerate(workers.each_surely(calls), 1):
            replays |= replayed
            for name, content in files.items():
                out.write(name, content)
                if name.endswith(".svg"):
                    drawings[name] = content
            progress("Figures", done, len(calls))
    finally:
        if not earlier:  # the runs are kept even if the drawing is stopped
            out.write(RECORD, record_bytes(results, claims, replays, origin))
    out.write(REPORT, report_html(results, claims, drawings, origin).encode())
    return replays


def _endings(figure: FigureSpec) -> tuple[str, ...]:
    return ("csv", "tex") if figure.kind == "table" else ("svg", "pdf", "png")


def _csv(make: Callable[[Results], Files], results: Results) -> _Made:
    return make(results), {}


def _figure(results: Results, spec: FigureSpec, known: dict[str, Replay]) -> _Made:
    plan = results.plan
    if spec.kind == "table":
        tables = result_tables(results, spec)
        latex = latex_tables(tables, spec, Wording(plan, spec).method())
        return {f"{spec.name}.csv": table_csv(tables), f"{spec.name}.tex": latex}, {}
    from fogwalk.experiment.report.figures import draw_figure  # matplotlib is slow to import

    replay = replay_for(plan, spec, known)
    figure = draw_figure(results, spec, replay)
    files = {f"{spec.name}.{ending}": figure.as_bytes(ending) for ending in _endings(spec)}
    return files, {replay_key(plan, spec): replay} if replay else {}
