"""Running an experiment from start to report."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fogwalk.arguments import checked
from fogwalk.errors import FogwalkError
from fogwalk.experiment.execute.pool import Workers
from fogwalk.experiment.execute.provenance import own_agents, stale_agent
from fogwalk.experiment.execute.result_cache import ResultCache, opened_cache
from fogwalk.experiment.firmness import GUESSES, guesses_csv, retry_claims
from fogwalk.experiment.gather import Progress, gather
from fogwalk.experiment.plan.check_figures import figure_with
from fogwalk.experiment.plan.expand import plan_alternatives, plan_experiment
from fogwalk.experiment.plan.from_python import file_from
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.measure_spec import Scoring
from fogwalk.experiment.plan.model import Plan
from fogwalk.experiment.report import notebook
from fogwalk.experiment.report.heat_frames import Replay, replay_for
from fogwalk.experiment.report.output import REPORT, file_names, write_output
from fogwalk.experiment.report.record import StoredResults
from fogwalk.experiment.stats.results import Results
from fogwalk.experiment.stats.verdicts import Judgement, judge_claims

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@checked
@dataclass(frozen=True)
class Report:
    """A finished experiment."""

    folder: Path
    results: Results
    claims: list[Judgement]
    resumed: int  # runs that an earlier attempt had finished
    notices: list[str]  # things the user should be told
    _replays: dict[str, Replay] = field(default_factory=dict, repr=False)

    @property
    def failures(self) -> list[str]:
        """The error of each run that failed, and is left out of the results."""
        return [error for _, error in sorted(self.results.failures.items())]

    @property
    def page(self) -> Path:
        return self.folder / REPORT

    def figure(self, name: str | None = None, **keys: Any) -> "Figure":
        """One of its figures as a matplotlib figure: by default, the main one.

        `keys` are those of a [[figures]] entry. With a `kind` and no name, it is a new figure.
        """
        from fogwalk.experiment.report.figures import draw_figure  # matplotlib is slow to import

        spec = figure_with(plan := self.results.plan, name, keys)
        if spec.kind == "table":
            raise FogwalkError(
                f"'{spec.name}' is a table, which is written as .csv and .tex. Name a picture, or "
                "use `to_frame()`."
            )
        return draw_figure(self.results, spec, replay_for(plan, spec, self._replays))

    def to_frame(self, table: notebook.Table = "results") -> Any:
        """As a pandas table: results.csv, runs.csv, or a row for each comparison of the claims."""
        return notebook.to_frame(self.results, self.claims, table)

    def _repr_html_(self) -> str:
        """For Jupyter."""
        return notebook.summary_html(self.results, self.claims, self.page)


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
    redraw: bool = False,
) -> Report:
    """Run an experiment, and write its tables, figures and report to `out`.

    It is a name, a path, or a dict with the keys of an experiment file.
    `runs` and `scoring` replace what the file says. Runs already finished in `out` are reused.
    `force` replaces files in `out` that would otherwise be kept. With `guesses`, each claim is
    judged again for every other value under [[guesses]]. With `redraw`, nothing is run: the
    runs that last finished in `out` are drawn again.
    """
    workers = Workers(jobs)
    folder = Path(out).expanduser()
    file = file_from(experiment, folder) if isinstance(experiment, Mapping) else experiment
    plan = plan_for(file, folder, runs, scoring, guesses=guesses, redraw=redraw)
    work = draw_again if redraw else carry_out
    return work(Results(plan), folder, workers, progress or (lambda *_: None), force)


def plan_for(
    experiment: str | Path | ExperimentFile,
    folder: Path,
    runs: int | None,
    scoring: str | None,
    *,
    guesses: bool,
    redraw: bool,
) -> Plan:
    """To redraw, it has the options that the folder's runs were made with, unless given others."""
    if not redraw:
        return plan_experiment(experiment, runs=runs, scoring=scoring, guesses=guesses)
    if guesses:
        raise FogwalkError("--guesses needs runs, and --redraw makes none. Leave one of them out.")
    record = StoredResults(folder).record
    runs = record.runs if runs is None else runs
    return plan_experiment(experiment, runs=runs, scoring=scoring or record.scoring)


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
    with _claimed(plan, folder, bool(others), force) as cache:
        resumed, notices = gather(results, cache, workers, progress)
        claims = judge_claims(results)
        if others:
            claims = retry_claims(results, claims, others, cache, workers, progress)
            cache.files.write(GUESSES, guesses_csv(claims))
        replays = write_output(results, claims, cache.files, workers, progress)
    notices += results.notices + cache.files.notices
    return Report(folder, results, claims, resumed, notices, replays)


def draw_again(
    results: Results, folder: Path, workers: Workers, progress: Progress, force: bool = False
) -> Report:
    """As `carry_out`, but from the runs that last finished in the folder, and with no others."""
    plan, stored = results.plan, StoredResults(folder)
    claims = stored.restore(results)
    has_guesses = any(claim.firmness for claim in claims)
    with _claimed(plan, folder, has_guesses, force) as cache:
        if has_guesses:
            cache.files.write(GUESSES, guesses_csv([claim for claim in claims if claim.firmness]))
        replays = write_output(results, claims, cache.files, workers, progress, stored.record)
    notices = [f"These are the runs that finished at {stored.record.origin.finished}."]
    notices += results.notices + cache.files.notices
    return Report(folder, results, claims, results.done, notices, replays)


@contextmanager
def _claimed(plan: Plan, folder: Path, has_guesses: bool, force: bool) -> Iterator[ResultCache]:
    """The folder, from which files that are no longer asked for are removed in the end."""
    with opened_cache(plan, folder) as cache:
        names = file_names(plan)
        names += [plan.path.name] * (not plan.file.is_written) + [GUESSES] * has_guesses
        cache.files.claim(names, force)
        if not plan.file.is_written:
            cache.files.write(plan.path.name, plan.text.encode())
        yield cache
        cache.files.remove_all_except([*names, plan.path.name])
