"""Breakpoints for runs side by side: those of the leading run, and those where two differ."""

from collections.abc import Sequence

from fogwalk.engine.debug.breakpoints import BETWEEN_RUNS, operands_of
from fogwalk.engine.debug.side_by_side import (
    DifferenceSearch,
    MoveSearch,
    TableSearch,
    table_pairs,
)
from fogwalk.engine.replay.replayer import Progress
from fogwalk.engine.run import Run

_SEARCHES = dict(zip(BETWEEN_RUNS, (MoveSearch, TableSearch), strict=True))
_FIRST_STRIDE = 256


def check_condition(condition: str, runs: Sequence[Run], lead: Run) -> None:
    search = _SEARCHES.get(condition.lower()) if len(runs) == 2 else None
    if search is None:
        lead.check_condition(condition)
    elif search is TableSearch:
        moments = runs[0].moment(), runs[1].moment()
        for pair in table_pairs(*moments):
            for moment, table in zip(moments, pair, strict=True):
                operands_of(moment, table)


class Stops:
    """It remembers how far the runs are known to agree, so no step is compared twice."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = runs
        self._searches: dict[str, DifferenceSearch] = {}
        self._interventions: object = None

    def describe(self, condition: str) -> str:
        """A sentence on the difference, if the last call of `until` knew of one for `condition`."""
        search = self._searches.get(condition.lower())
        return f"The first difference is at {search.found}." if search and search.found else ""

    def until(
        self,
        lead: Run,
        conditions: Sequence[str],
        progress: Progress,
        *,
        backwards: bool = False,
        limit: int | None = None,
    ) -> str | None:
        """As `Run.until`. Only the very first difference between the runs is a stop."""
        own = [each for each in conditions if each.lower() not in _SEARCHES]
        shared = [each for each in conditions if each not in own and len(self._runs) == 2]
        if own and not shared:
            return lead.until(*own, backwards=backwards, limit=limit, progress=progress)
        is_stopped = False

        def watching(step: int) -> bool:
            nonlocal is_stopped
            is_stopped = is_stopped or bool(progress(step))
            return is_stopped

        if backwards:
            found = self._found(shared, lead.steps - 1, watching)
            step, condition = max(found, default=(-1, None))
            reach = lead.steps - step - 1
            is_wanted = own and reach and not is_stopped
            if is_wanted and (
                hit := lead.until(*own, backwards=True, limit=reach, progress=watching)
            ):
                return hit
            if condition and not is_stopped:
                lead.seek(step)
            return None if is_stopped else condition

        usual = min(run.search_limit for run in self._runs)
        end, stride = lead.steps + (usual if limit is None else limit), _FIRST_STRIDE
        while lead.steps < end:  # in growing strides, since one of `own` may be met very soon
            target, stride = min(end, lead.steps + stride), 2 * stride
            found = self._found(shared, target, watching)
            ahead = [(step, each) for step, each in found if step > lead.steps]
            if is_stopped or (limit is None and not (own or ahead) and len(found) == len(shared)):
                return None
            step, condition = min(ahead, default=(target, None))
            if not own:
                lead.advance(steps=step - lead.steps, progress=watching)
            elif hit := lead.until(*own, limit=step - lead.steps, progress=watching):
                return hit
            if condition and lead.steps == step:
                return condition
        return None

    def _found(
        self, conditions: Sequence[str], last: int, progress: Progress
    ) -> list[tuple[int, str]]:
        """The first differences that come by step `last`, each with its condition."""
        if (interventions := [run.interventions for run in self._runs]) != self._interventions:
            self._searches, self._interventions = {}, interventions
        found = []
        for condition in conditions:
            if (key := condition.lower()) not in self._searches:
                first, second = (run.replayer_from_start(progress) for run in self._runs)
                if not (first and second):
                    return []
                self._searches[key] = _SEARCHES[key](first, second)
            if difference := self._searches[key].until(last, progress):
                found.append((difference.step, condition))
        return found
