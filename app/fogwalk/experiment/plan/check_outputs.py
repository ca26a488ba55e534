"""Checking the figures and claims that an experiment file asks for against what it will run."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import product

from fogwalk.analysis.metrics import CURVE_MEASURES, Policy
from fogwalk.errors import FogwalkError, suggest
from fogwalk.experiment.plan.claim_parser import (
    YARDSTICKS,
    Comparison,
    Probe,
    Term,
    parse_expectation,
)
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.model import Claim, Plan, PlannedTask, Variant, by_group
from fogwalk.experiment.plan.runs import world_of
from fogwalk.experiment.plan.spec import ClaimSpec, FigureSpec, Selection
from fogwalk.experiment.plan.table_probes import check_probe, table_by_cell

Probes = dict[tuple[PlannedTask, str], list[Probe]]

_RESERVED = ("results", "runs")
_MOST_PANELS = 48
_USUAL = (
    FigureSpec(name="learning", caption="Learning curves."),
    FigureSpec(name="final", kind="bars", caption="Results at the end of training."),
    FigureSpec(name="sweep", kind="sweep", caption="Final results by the swept parameter."),
)


def plan_claims(file: ExperimentFile, plan: Plan) -> tuple[list[Claim], Probes]:
    """The claims, and the table entries that runs must record for them."""
    claims: list[Claim] = []
    probes: Probes = {}
    variants = {variant.name: variant for variant in plan.variants}
    for number, spec in enumerate(file.spec.claims):
        with file.checking("claims", number, "expect"):
            tasks = _selected(plan, spec)
            if spec.share_of_runs and spec.share_of_tasks:
                raise FogwalkError("Give `share_of_runs` or `share_of_tasks`, not both.")
            if spec.share_of_runs and len(tasks) > 1:
                raise FogwalkError("`share_of_runs` is for one task. Narrow `tasks` and `goals`.")
            links = [link for text in spec.expect for link in parse_expectation(text, variants)]
            for term in (term for link in links for term in (link.left, link.right)):
                _check_term(term, spec, tasks, variants)
                for task in tasks:
                    if term.who and term.probe:
                        probes.setdefault((task, term.who), []).append(term.probe)
            claims.append(Claim(spec, tuple(map(_like_with_like, links))))
    return claims, probes


def _like_with_like(link: Comparison) -> Comparison:
    """A yardstick takes the other side's policy, whose episodes may be cut at another step."""

    def matched(term: Term, other: Term) -> Term:
        return replace(term, policy=term.policy or other.policy) if term.who in YARDSTICKS else term

    return replace(link, left=matched(link.left, link.right), right=matched(link.right, link.left))


def _check_term(
    term: Term, spec: ClaimSpec, tasks: list[PlannedTask], variants: dict[str, Variant]
) -> None:
    _check_policies(filter(None, (term.policy, spec.policy)), tasks)
    _check_poolable(tasks, bool(spec.measure or term.probe))
    if term.who is None:
        return
    if term.who in YARDSTICKS:
        for task in tasks:
            measure = spec.measure or task.measure
            is_for_returns = term.who == "best possible" and measure != "value"
            if is_for_returns or not task.schedule.has_level(term.who, measure):
                raise FogwalkError(
                    f"'{term.who}' has no value for the measure '{measure}'. Choose another."
                )
        return
    variant = variants[term.who]
    for task in tasks:
        if task.group not in variant.groups:
            raise FogwalkError(f"{term.who} does not run on '{task.group}'. List the `tasks`.")
        if term.probe:
            check_probe(variant.preview(task), term.probe)
        elif (term.policy or spec.policy or task.schedule.main_policy) == "greedy":
            is_frozen = (spec.measure or task.measure) in CURVE_MEASURES
            if is_frozen and (refusal := variant.preview(task).greedy_refusal):
                raise FogwalkError(refusal)


def plan_figures(file: ExperimentFile, plan: Plan) -> list[FigureSpec]:
    if not file.spec.figures:
        return _usual_figures(plan)
    taken = set(_RESERVED)
    for number, figure in enumerate(file.spec.figures):
        with file.checking("figures", number, "name"):
            if figure.name.casefold() in taken:
                raise FogwalkError(f"The name '{figure.name}' is taken. Choose another.")
            taken.add(figure.name.casefold())
            _check_figure(plan, figure)
    return list(file.spec.figures)


def _usual_figures(plan: Plan) -> list[FigureSpec]:
    groups = by_group(plan.tasks)
    figures = []
    for number, (group, tasks) in enumerate(groups.items(), 1):
        suffix = f"-{number}" if len(groups) > 1 else ""
        is_swept = any(variant.swept for variant in plan.variants_on(tasks))
        figures += [
            usual.model_copy(update={"name": usual.name + suffix, "tasks": [group]})
            for usual in _USUAL
            if is_swept or usual.kind != "sweep"
        ]
    return figures


def _check_figure(plan: Plan, figure: FigureSpec) -> None:
    tasks = _selected(plan, figure)
    if figure.kind == "maps":
        if not all(world_of(task.world).grid for task in tasks):
            raise FogwalkError("Only grid worlds have maps. List those in `tasks`.")
        return
    names = [name for variant in plan.variants for name in (variant.family, variant.name)]
    _check_known("agent", figure.agents, dict.fromkeys(names))
    _check_policies(figure.policies, tasks)
    sets = [tasks] if figure.pool else list(by_group(tasks).values())
    for together in sets:
        _check_poolable(together, bool(figure.measures))
        variants = plan.variants_on(together, figure.agents)
        if not variants:
            raise FogwalkError("None of its agents runs on all of its tasks. List the `tasks`.")
        if figure.kind == "sweep" and not any(variant.swept for variant in variants):
            raise FogwalkError("None of its agents has a `sweep`. Add one, or change the `kind`.")
    if len(sets) * max(1, len(figure.measures)) * max(1, len(figure.policies)) > _MOST_PANELS:
        raise FogwalkError(f"This is over {_MOST_PANELS} panels. Split it, or `pool` its tasks.")
    if figure.kind == "curves":
        _check_known("measure with a curve", figure.measures, CURVE_MEASURES)
        if figure.pool and len({(task.schedule.unit, task.schedule.marks) for task in tasks}) > 1:
            raise FogwalkError("Curves of different lengths cannot be pooled. Remove `pool`.")
    if figure.kind == "heat":
        if len(tasks) > 1 or len(variants) > 1 or not figure.table or not figure.at_steps:
            raise FogwalkError(
                "A heat figure shows one run. Narrow it to one task, goal and agent, and give the "
                "`table` and `at_steps` to show."
            )
        table_by_cell(variants[0].preview(tasks[0]), figure.table)


def _selected(plan: Plan, selection: Selection) -> list[PlannedTask]:
    _check_known("task", selection.tasks, by_group(plan.tasks))
    among = plan.select(Selection(tasks=selection.tasks))
    _check_known("goal", selection.goals, dict.fromkeys(task.goal for task in among if task.goal))
    return plan.select(selection)


def _check_known(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise FogwalkError(f"There is no {kind} '{name}' here. {suggest(name, known)}")


def _check_policies(policies: Iterable[Policy], tasks: list[PlannedTask]) -> None:
    for policy, task in product(policies, tasks):
        if policy not in task.schedule.policies:
            raise FogwalkError(
                f"The {policy} policy is not scored on '{task.group}'. Ask for it under [score]."
            )


def _check_poolable(tasks: list[PlannedTask], has_measure: bool) -> None:
    if len({task.schedule.policies for task in tasks}) > 1:
        raise FogwalkError(
            "Only some of these tasks are scored. List the ones you want in `tasks`."
        )
    if not has_measure and len({task.measure for task in tasks}) > 1:
        raise FogwalkError("These tasks have different measures. Choose one with `measure`.")
