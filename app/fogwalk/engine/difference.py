"""The first step at which two runs differ. Both are replayed from step 0, and neither is moved."""

from typing import cast

from fogwalk.arguments import check_number, checked
from fogwalk.engine.debug.side_by_side import TOLERANCE, MoveSearch, TableDifference, TableSearch
from fogwalk.engine.replay.replayer import Progress
from fogwalk.engine.run import Run
from fogwalk.engine.run_spec import whole_number


@checked
def first_difference(
    run_a: Run, run_b: Run, limit: int = 10**8, progress: Progress | None = None
) -> int | None:
    """The first step, counted from 1, at which they act or move differently, or None."""
    limit = whole_number("limit", limit)
    first, second = (run.replayer_from_start(progress) for run in (run_a, run_b))
    if not (first and second):
        return None
    found = MoveSearch(first, second).until(limit, progress)
    return found.step if found else None


@checked
def first_table_difference(
    run_a: Run,
    run_b: Run,
    limit: int = 10**6,
    progress: Progress | None = None,
    *,
    table: str | None = None,
    tolerance: float = TOLERANCE,
    same_experience: bool = False,
) -> TableDifference | None:
    """The first table entry that differs by more than `tolerance`, with its step, or None.

    The tolerance is relative for values above 1. With `same_experience`, the agent of `run_b`
    learns from the steps of `run_a`, so it does not matter how it uses random numbers.
    """
    limit = whole_number("limit", limit)
    check_number("tolerance", tolerance, "from 0 up to 1", lambda given: 0 <= given < 1)
    first, second = (run.replayer_from_start(progress) for run in (run_a, run_b))
    if not (first and second):
        return None
    search = TableSearch(first, second, table, tolerance, same_experience)
    return cast(TableDifference | None, search.until(limit, progress))
