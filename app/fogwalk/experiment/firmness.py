"""Judging the claims again with other values for the guesses, to see which verdicts are firm."""

import csv
import io
import re
from dataclasses import replace

from fogwalk.experiment.execute.pool import Workers
from fogwalk.experiment.execute.result_cache import ResultCache
from fogwalk.experiment.gather import Progress, gather
from fogwalk.experiment.plan.claim_parser import YARDSTICKS
from fogwalk.experiment.plan.model import Arm, Claim, Plan
from fogwalk.experiment.stats.results import Results
from fogwalk.experiment.stats.verdicts import Judgement, Retrial, Verdict, judge_claims
from fogwalk.formatting import counted, spreadsheet_text

GUESSES = "guesses.csv"
FIRM = "firm"


def retry_claims(
    results: Results,
    claims: list[Judgement],
    others: dict[tuple[str, str], Plan],
    cache: ResultCache,
    workers: Workers,
    progress: Progress,
) -> list[Judgement]:
    """Only the claims that a guess bears on are judged again, and only their runs are made."""
    plan = results.plan
    retrials: list[list[Retrial]] = [[] for _ in claims]
    for done, ((guess, value), other) in enumerate(others.items()):
        progress("Guesses", done, len(others))
        touched = [
            number
            for number, (claim, changed) in enumerate(zip(plan.claims, other.claims, strict=True))
            if _basis(plan, claim) != _basis(other, changed)
        ]
        if not touched:
            results.notices.append(f"The guess '{guess}' at {value} changes no claim's runs.")
            continue
        found = Results(narrow := _narrowed(other, [other.claims[number] for number in touched]))
        has_yardstick = any(set(_who(claim)) & set(YARDSTICKS) for claim in narrow.claims)
        has_regret = any("regret" in arm.tracked for arm in narrow.arms.values())
        gather(found, cache.serving(narrow), workers, lambda *_: None, has_yardstick or has_regret)
        if found.failures:
            results.notices.append(
                f"With '{guess}' at {value}, {counted(len(found.failures), 'run')} failed, and the "
                f"verdicts leave them out. The first: {found.failures[min(found.failures)]}"
            )
        for number, judged in zip(touched, judge_claims(found), strict=True):
            retrials[number].append(Retrial(guess, value, judged.verdict, _seen(judged)))
    progress("Guesses", len(others), len(others))
    return [
        replace(claim, firmness=firmness(claim, tried), retrials=tuple(tried))
        for claim, tried in zip(claims, retrials, strict=True)
    ]


def firmness(claim: Judgement, retrials: list[Retrial]) -> str:
    """Such as "depends on step cost (undecided at 0.0001; holds at 0)"."""
    changes: dict[str, dict[Verdict, list[str]]] = {}
    for each in retrials:
        if each.verdict != claim.verdict:
            changes.setdefault(each.guess, {}).setdefault(each.verdict, []).append(each.value)
    named = []
    for guess, verdicts in changes.items():
        parts = (f"{other} at {' and '.join(values)}" for other, values in verdicts.items())
        named.append(f"{guess} ({'; '.join(parts)})")
    if named:
        return f"depends on {', '.join(named)}"
    is_unmeasured = claim.verdict == "undecided" and not all(each.runs for each in claim.findings)
    return "has no result to test" if is_unmeasured else FIRM


def guesses_csv(claims: list[Judgement]) -> bytes:
    """A row for each claim as the file has it, and for each value that bears on it."""
    rows = [["claim", "guess", "value", "verdict", "seen"]]
    for claim in claims:
        for each in (Retrial("", "", claim.verdict, _seen(claim)), *claim.retrials):
            rows.append([claim.text, each.guess, each.value, each.verdict, each.seen])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_field, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _field(text: str) -> str:
    return text if re.fullmatch(r"-[\d.]+(e[-+]\d+)?", text) else spreadsheet_text(text)


def _seen(claim: Judgement) -> str:
    return "; ".join(finding.seen for finding in claim.findings)


def _who(claim: Claim) -> list[str]:
    terms = (term for each in claim.comparisons for term in (each.left, each.right))
    return list(dict.fromkeys(term.who for term in terms if term.who))


def _arms(plan: Plan, claim: Claim) -> list[Arm]:
    """With only yardsticks, it needs all the runs, since those tell which world they end in."""
    tasks = plan.select(claim.spec)
    agents = [who for who in _who(claim) if who not in YARDSTICKS]
    agents = agents or [variant.name for variant in plan.variants_on(tasks)]
    return [plan.arms[task, agent] for task in tasks for agent in agents]


def _basis(plan: Plan, claim: Claim) -> object:
    """All that its verdict depends on."""
    tasks = plan.select(claim.spec)
    ends = [replace(task.schedule, marks=task.schedule.marks[-1:]) for task in tasks]
    measured = [(task.world, claim.spec.measure or task.measure) for task in tasks]
    return ends, measured, [arm.digest for arm in _arms(plan, claim)]


def _narrowed(plan: Plan, claims: list[Claim]) -> Plan:
    needed = {arm for claim in claims for arm in _arms(plan, claim)}
    kept = [(key, arm) for key, arm in plan.arms.items() if arm in needed]
    arms = {key: replace(arm, index=index) for index, (key, arm) in enumerate(kept)}
    chosen = {task for claim in claims for task in plan.select(claim.spec)}
    tasks = [task for task in plan.tasks if task in chosen]
    return replace(plan, tasks=tasks, claims=claims, arms=arms)
