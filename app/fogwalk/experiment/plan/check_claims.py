"""Checking the claims of an experiment file against what it will run."""

from dataclasses import replace

from fogwalk.analysis.metrics import CURVE_MEASURES, tracked
from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.check_selection import (
    check_policies,
    check_poolable,
    selected,
)
from fogwalk.experiment.plan.claim_parser import (
    YARDSTICKS,
    Comparison,
    Probe,
    Term,
    parse_expectation,
)
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.measure_spec import ClaimSpec
from fogwalk.experiment.plan.model import Claim, Plan, PlannedTask, Variant
from fogwalk.experiment.plan.statistic import check_across
from fogwalk.experiment.plan.table_probes import check_probe
from fogwalk.experiment.plan.term_settings import compared_tasks

Probes = dict[tuple[PlannedTask, str], list[Probe]]


def plan_claims(file: ExperimentFile, plan: Plan) -> tuple[list[Claim], Probes]:
    """The claims, and the table entries that runs must record for them."""
    claims: list[Claim] = []
    probes: Probes = {}
    variants = {variant.name: variant for variant in plan.variants}
    for number, spec in enumerate(file.spec.claims):
        with file.checking("claims", number, "expect"):
            tasks = selected(plan, spec)
            if spec.share_of_runs and spec.share_of_tasks:
                raise FogwalkError("Give `share_of_runs` or `share_of_tasks`, not both.")
            links = [link for text in spec.expect for link in parse_expectation(text, variants)]
            terms = [term for link in links for term in (link.left, link.right)]
            tasks_of = compared_tasks(terms, tasks)
            if spec.share_of_runs and len(tasks_of[terms[0]]) > 1:
                raise FogwalkError("`share_of_runs` is for one task. Narrow `tasks` and `goals`.")
            if (spec.share_of_runs or spec.share_of_tasks) and spec.across == "stores":
                raise FogwalkError("A share is judged task by task. Remove `across`.")
            if spec.share_of_runs and spec.average:
                raise FogwalkError("`share_of_runs` looks at single runs. Remove `average`.")
            check_across(spec, tasks)
            for term in terms:
                _check_term(term, spec, tasks_of[term], variants)
                for task in tasks_of[term]:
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
    check_policies(filter(None, (term.policy, spec.policy)), tasks)
    check_poolable(tasks, bool(spec.measure or term.probe))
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
        measure = spec.measure or task.measure
        if tracked(measure) and (term.policy or spec.policy or "training") != "training":
            raise FogwalkError(f"'{measure}' is measured while learning. Name no other policy.")
        if task.group not in variant.groups:
            raise FogwalkError(f"{term.who} does not run on '{task.group}'. List the `tasks`.")
        if term.probe:
            check_probe(variant.preview(task), term.probe)
        elif (term.policy or spec.policy or task.schedule.main_policy) == "greedy":
            is_frozen = measure in CURVE_MEASURES
            if is_frozen and (refusal := variant.preview(task).greedy_refusal):
                raise FogwalkError(refusal)
