"""The self-contained report of an experiment."""

import base64
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from hashlib import sha256

import jinja2
import numpy as np

from fogwalk import paths
from fogwalk.analysis.baselines import BEST_POSSIBLE
from fogwalk.analysis.metrics import (
    CURVE_MEASURES,
    TITLES,
    Measure,
    is_share,
    measure_text,
    measure_title,
    title_of,
)
from fogwalk.arrays import Floats
from fogwalk.engine.run_spec import SOURCE_SEED_OFFSET
from fogwalk.experiment.plan.check_figures import main_figure
from fogwalk.experiment.plan.model import Arm, Plan, PlannedTask, by_group
from fogwalk.experiment.plan.runs import world_of
from fogwalk.experiment.report.record import Origin
from fogwalk.experiment.report.result_tables import Cell, cells_of, result_tables
from fogwalk.experiment.report.wording import Wording
from fogwalk.experiment.stats.results import Results
from fogwalk.experiment.stats.verdicts import ComparisonResult, Judgement
from fogwalk.formatting import command_text, figure

_MOST_FAILURES_SHOWN = 20


@dataclass(frozen=True)
class Summary:
    """Final results for a group of tasks: a row for each agent, then for each yardstick."""

    title: str
    measures: list[Measure]
    agents: dict[str, tuple[Cell, ...]]
    scorings: dict[str, str]  # by agent
    yardsticks: dict[str, list[str]]


def open_command(plan: Plan, arm: Arm, seed: int, step: int | None = None) -> str:
    words = ["fogwalk", "experiment", plan.called, "--open", arm.run_id(seed)]
    words += [] if step is None else ["--at", str(step)]
    return command_text(words)


def report_html(
    results: Results, claims: list[Judgement], drawings: dict[str, bytes], origin: Origin
) -> str:
    plan, groups = results.plan, by_group(results.plan.tasks)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["figure"] = partial(figure, nan="–")
    template = (paths.bundled("assets") / "report.html").read_text(encoding="utf-8")
    arms = list(plan.arms.values())
    failures = sorted(results.failures.items())
    return environment.from_string(template).render(
        plan=plan,
        groups=groups,
        claims=claims,
        tally=Counter(claim.verdict for claim in claims),
        pictures={name: base64.b64encode(svg).decode() for name, svg in drawings.items()},
        deciding=_deciding,
        main=main_figure(plan) if plan.figures else None,
        tables={f.name: result_tables(results, f) for f in plan.figures if f.kind == "table"},
        methods={f.name: Wording(plan, f).method() for f in plan.figures if f.shows_results},
        summaries=[each for tasks in groups.values() for each in _summaries(results, tasks)],
        notable={group: _notable_runs(results, tasks) for group, tasks in groups.items()},
        failure_count=len(failures),
        failures=[
            (arms[index], seed, why, open_command(plan, arms[index], seed))
            for (index, seed), why in failures[:_MOST_FAILURES_SHOWN]
        ],
        never_reached=_runs_without_a_goal(results),
        unfinished=int(np.isnan(_of_every_run(results, "reward_per_step")).sum()),
        total_steps=_of_every_run(results, "total_steps").sum(),
        notes=dict.fromkeys(_notes(results)),
        lacks_yardsticks=len(results.yardsticks)
        < sum(2 + 2 * len(task.changes) for task in plan.tasks),
        title_of=title_of,
        measure_title=measure_title,
        measure_text=measure_text,
        source_seed_offset=SOURCE_SEED_OFFSET,
        origin=origin,
        agent_files=_agent_files(plan),
    )


def _deciding(claim: Judgement) -> ComparisonResult:
    """The first of its comparisons that has the claim's own verdict."""
    return next(each for each in claim.findings if each.verdict == claim.verdict)


def _agent_files(plan: Plan) -> list[tuple[str, bool, list[tuple[str, str]]]]:
    """For each agent: its name, whether it is bundled, and its files with their SHA-256."""
    sources = [arm.source.agent for arm in plan.arms.values() if arm.source]
    bundles = [variant.agent for variant in plan.variants] + sources
    agents = {(agent.name, agent.path): agent for agent in bundles}
    return [
        (
            agent.name,
            agent.is_bundled,
            [(name, sha256(text).hexdigest()) for name, text in agent.sources],
        )
        for agent in agents.values()
    ]


def _notes(results: Results) -> Iterator[str]:
    yield from (note for each in results.yardsticks.values() for note in each.notes)
    for task in results.plan.tasks:
        if (met := results.changes_met(task)) is None:
            yield f"The runs of {task.group} end in different worlds, so no yardstick fits all."
        elif met:
            yield (
                f"The world of {task.group} changes. Tables and bars show its yardsticks as they "
                f"are after step {task.changes[met - 1]:,}."
            )
    yield from results.notices


def _of_every_run(results: Results, measure: Measure) -> Floats:
    arms = results.plan.arms.values()
    return np.array([results.final(arm, measure, "training") for arm in arms])[results.measured]


def _runs_without_a_goal(results: Results) -> int:
    """In the worlds that have one."""
    return sum(
        int((results.final(arm, "goals") == 0).sum())
        for arm in results.plan.arms.values()
        if world_of(arm.task.world).model.outcomes.reaches_goal.any()
    )


def _summaries(results: Results, tasks: list[PlannedTask]) -> list[Summary]:
    schedule = tasks[0].schedule
    over = f" ({results.plan.statistic.title} of {len(tasks)} tasks)" if len(tasks) > 1 else ""
    measures: list[Measure] = [name for name in CURVE_MEASURES if name != "total_reward"]
    if not schedule.policies[1:]:
        measures += ["first_goal_steps", "total_steps" if schedule.unit == "episodes" else "goals"]
    arms = [
        results.plan.arms[t, each.name] for t in tasks for each in results.plan.variants_on(tasks)
    ]
    tracked = [name for name in arms[0].tracked if all(name in arm.tracked for arm in arms)]
    measures = list(dict.fromkeys([tasks[0].measure, *measures, *tracked]))
    summaries = []
    for policy in schedule.policies[1:] or schedule.policies:
        variants = results.plan.variants_on(tasks)
        labels = {each.label(): each.name for each in variants}
        columns = [
            cells_of(
                [results.estimate(tasks, name, each, policy) for name in labels.values()],
                share=is_share(each),
            )
            for each in measures
        ]
        agents = dict(zip(labels, zip(*columns, strict=True), strict=True))
        levels = [results.pooled_levels(tasks, measure, policy) for measure in measures]
        names = dict.fromkeys(name for each in levels for name in each)
        yardsticks = {
            name: [
                measure_text(measure, each[name]) if name in each else ""
                for measure, each in zip(measures, levels, strict=True)
            ]
            for name in names
        }
        if any(bands := [results.best_possible(tasks, measure, policy) for measure in measures]):
            yardsticks[BEST_POSSIBLE] = [str(band or "") for band in bands]
        title = f"{tasks[0].group}{over}: {TITLES[policy]}"
        scorings = {label: results.scoring(tasks, name, policy) for label, name in labels.items()}
        summaries.append(Summary(title, measures, agents, scorings, yardsticks))
    return summaries


def _notable_runs(
    results: Results, tasks: list[PlannedTask]
) -> list[tuple[Arm, list[tuple[int, float, str]]]]:
    """Each arm's worst, median and best run: its seed, result and command."""
    plan, notable = results.plan, []
    for task in tasks:
        for variant in plan.variants_on([task]):
            arm = plan.arms[task, variant.name]
            if seeds := results.ranked_seeds(arm, task.measure):
                final = results.final(arm, task.measure)
                picks = [
                    (seed, float(final[plan.seeds.index(seed)]), open_command(plan, arm, seed))
                    for seed in (seeds[0], seeds[len(seeds) // 2], seeds[-1])
                ]
                notable.append((arm, picks))
    return notable
