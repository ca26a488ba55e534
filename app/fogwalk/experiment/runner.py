"""Running an experiment from start to report."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from fogwalk.arguments import checked
from fogwalk.errors import FogwalkError
from fogwalk.experiment.execute.output_folder import OutputFolder
from fogwalk.experiment.execute.pool import Workers
from fogwalk.experiment.execute.provenance import own_agents, stale_agent
from fogwalk.experiment.execute.result_cache import opened_cache
from fogwalk.experiment.firmness import GUESSES, guesses_csv, retry_claims
from fogwalk.experiment.gather import Progress, gather
from fogwalk.experiment.plan.expand import plan_alternatives, plan_experiment
from fogwalk.experiment.plan.from_python import file_from
from fogwalk.experiment.plan.measure_spec import Scoring
from fogwalk.experiment.plan.model import Plan
from fogwalk.experiment.report import tables
from fogwalk.experiment.report.figures import FORMATS, draw_figure
from fogwalk.experiment.report.html import report_html
from fogwalk.experiment.stats.results import Results
from fogwalk.experiment.stats.verdicts import Judgement, judge_claims

REPORT = "report.html"


@dataclass(frozen=True)
class Report:
    """A finished experiment."""

    folder: Path
    results: Results
    claims: list[Judgement]
    resumed: int  # runs that an earlier attempt had finished
    notices: list[str]  # things the user should be told

    @property
    def page(self) -> Path:
        return self.folder / REPORT


@checked
def run_experiment(
    experiment: str | Path | Mapping[str, Any],
    out: str | Path,
    *,
    runs: int | None = None,
    jobs: int | None = None,
    scoring: Scoring | None = None,
    progress: Progress | None = None,
    force: bool = False,
    guesses: bool = False,
) -> Report:
    """Run an experiment, and write its tables, figures and report to `out`.

    It is a name, a path, or a dict with the keys of an experiment file.
    `runs` and `scoring` replace what the file says. Runs already finished in `out` are reused.
    `force` replaces files in `out` that would otherwise be kept. With `guesses`, each claim is
    judged again for every other value under [[guesses]].
    """
    workers = Workers(jobs)
    folder = Path(out).expanduser()
    file = file_from(experiment, folder) if isinstance(experiment, Mapping) else experiment
    results = Results(plan_experiment(file, runs=runs, scoring=scoring, guesses=guesses))
    return carry_out(results, folder, workers, progress or (lambda *_: None), force)


def carry_out(
    results: Results, folder: Path, workers: Workers, progress: Progress, force: bool = False
) -> Report:
    """Fills in `results` as it goes, so another thread can watch."""
    plan = results.plan
    if stale := stale_agent(plan):
        raise FogwalkError(
            f"{stale.path}, or something that it reads, has changed since {plan.path.name} was "
            "opened. Open the experiment again."
        )
    others = plan_alternatives(plan)
    if any(own_agents(each.arms.values()) for each in (plan, *others.values())):
        workers.start_afresh()
    with opened_cache(plan, folder) as cache:
        names = _file_names(plan)
        names += [plan.path.name] * (not plan.file.is_written) + [GUESSES] * bool(others)
        cache.files.claim(names, force)
        if not plan.file.is_written:
            cache.files.write(plan.path.name, plan.text.encode())
        resumed, notices = gather(results, cache, workers, progress)
        claims = judge_claims(results)
        if others:
            claims = retry_claims(results, claims, others, cache, workers, progress)
            cache.files.write(GUESSES, guesses_csv(claims))
        _write(results, claims, cache.files, workers, progress)
        cache.files.remove_all_except([*names, plan.path.name])
    return Report(folder, results, claims, resumed, notices + results.notices + cache.files.notices)


def _file_names(plan: Plan) -> list[str]:
    names = [REPORT, "results.csv", "runs.csv"]
    for figure in plan.figures:
        endings = ("csv",) if figure.kind == "table" else FORMATS
        names += [f"{figure.name}.{ending}" for ending in endings]
    return names


def _write(
    results: Results,
    claims: list[Judgement],
    out: OutputFolder,
    workers: Workers,
    progress: Progress,
) -> None:
    calls = [partial(tables.results_csv, results), partial(tables.runs_csv, results)]
    for figure in results.plan.figures:
        make = tables.table_csv if figure.kind == "table" else draw_figure
        calls.append(partial(make, results, figure))
    progress("Figures", 0, len(calls))
    drawings = {}
    for done, files in enumerate(workers.each_surely(calls), 1):
        for name, content in files.items():
            out.write(name, content)
            if name.endswith(".svg"):
                drawings[name] = content
        progress("Figures", done, len(calls))
    out.write(REPORT, report_html(results, claims, drawings).encode())
