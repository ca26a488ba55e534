"""Claims that compare settings of a sweep, as in `A at sight.radius=5 < A at sight.radius=1`."""

import re
from collections.abc import Sequence
from typing import Any

from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.check_selection import check_where
from fogwalk.experiment.plan.claim_parser import Term
from fogwalk.experiment.plan.model import PlannedTask


def _where(term: Term, tasks: Sequence[PlannedTask]) -> dict[str, Any]:
    """A setting is written as in the name of its group, but 1 and 1.0 are the same."""
    where = {}
    for key, text in term.at:
        values = (task.swept[key] for task in tasks if key in task.swept)
        number = float(text) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", text) else None
        same = (each for each in values if str(each).lower() == text.lower() or each == number)
        where[key] = next(same, text)
    return where


def compared_tasks(
    terms: Sequence[Term], tasks: list[PlannedTask]
) -> dict[Term, list[PlannedTask]]:
    """For each term, its tasks. Those in the same place differ only in the keys that are named."""
    if not (named := [term for term in terms if term.at]):
        return dict.fromkeys(terms, tasks)
    keys = dict(named[0].at).keys()
    if any(term.who and dict(term.at).keys() != keys for term in terms):
        raise FogwalkError(f"Name the same keys after every agent, as '{named[0].text}' does.")
    found: dict[Term, dict[object, PlannedTask]] = {}
    for term in named:
        check_where(where := _where(term, tasks), [task.swept for task in tasks])
        found[term] = {_rest(task, where): task for task in tasks if task.is_at(where)}
        if not found[term] or found[term].keys() != found[named[0]].keys():
            raise FogwalkError(
                f"'{term.text}' and '{named[0].text}' do not have the same stores and goals. "
                "List the `tasks` and `goals` that they share."
            )
    first = found[named[0]]
    return {term: [found.get(term, first)[rest] for rest in first] for term in terms}


def _rest(task: PlannedTask, where: dict[str, Any]) -> object:
    return task.family, task.detail, *(v for key, v in task.swept.items() if key not in where)
