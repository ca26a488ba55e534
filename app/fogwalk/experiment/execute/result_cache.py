"""The runs finished so far, kept in the output folder so that an experiment can resume."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from copy import copy
from functools import cache, partial
from pathlib import Path

import numpy as np

from fogwalk.errors import FogwalkError
from fogwalk.experiment.execute import output_folder
from fogwalk.experiment.execute.job import Finished
from fogwalk.experiment.execute.provenance import RecordedRun, holds
from fogwalk.experiment.plan.model import Plan
from fogwalk.files import check_writable

FILE_NAME = "finished-runs.sqlite"
_COMMIT_SECONDS = 0.5
_TABLES = f"""
    PRAGMA locking_mode = EXCLUSIVE;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS results (
        key TEXT, seed INTEGER, row BLOB, evidence TEXT, PRIMARY KEY (key, seed)
    );
    CREATE TABLE IF NOT EXISTS losses (key TEXT, seed INTEGER, lines TEXT, PRIMARY KEY (key, seed));
    {output_folder.TABLES}
    COMMIT;
"""


class ResultCache:
    """Rows are filed under their arm's key, with the evidence of what else went into them."""

    def __init__(self, database: sqlite3.Connection, plan: Plan, folder: Path) -> None:
        self.files = output_folder.OutputFolder(database, plan, folder)
        self.evidence: set[str] = set()  # of every run that has been recalled or kept
        self._database, self._plan = database, plan
        self._keys = [arm.key for arm in plan.arms.values()]
        self._committed = time.monotonic()

    def serving(self, plan: Plan) -> "ResultCache":
        """The same store, for another version of the experiment."""
        other = copy(self)
        other._plan, other._keys = plan, [arm.key for arm in plan.arms.values()]
        return other

    def recall(self) -> Iterator[Finished]:
        seeds = self._plan.seeds
        query = (
            "SELECT seed, row, evidence, lines FROM results LEFT JOIN losses USING (key, seed) "
            "WHERE key = ? AND seed BETWEEN ? AND ?"
        )
        for arm in self._plan.arms.values():
            still_holds = cache(partial(holds, arm=arm))
            found = self._database.execute(query, (arm.key, seeds[0], seeds[-1]))
            for seed, row, evidence, lines in found:
                if len(row) == 8 * arm.width and still_holds(evidence):
                    self.evidence.add(evidence)
                    losses = tuple(json.loads(lines or "[]"))
                    yield Finished(arm.index, seed, np.frombuffer(row, "<f8"), losses)

    def keep(self, recorded: RecordedRun) -> None:
        finished, evidence, _ = recorded
        if isinstance(finished.outcome, str) or not evidence:
            return  # so that it is run again
        self.evidence.add(evidence)
        row = (self._keys[finished.arm], finished.seed, finished.outcome.astype("<f8").tobytes())
        self._database.execute(
            "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)", (*row, evidence)
        )
        self._database.execute(
            "INSERT OR REPLACE INTO losses VALUES (?, ?, ?)",
            (*row[:2], json.dumps(finished.losses)),
        )
        if time.monotonic() > self._committed + _COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        self._database.commit()
        self._committed = time.monotonic()


@contextmanager
def opened_cache(plan: Plan, folder: Path) -> Iterator[ResultCache]:
    path = folder / FILE_NAME
    check_writable(path)
    try:
        with closing(sqlite3.connect(path, timeout=0.2)) as database:
            database.executescript(_TABLES)
            try:
                yield ResultCache(database, plan, folder)
            finally:
                database.commit()
    except sqlite3.Error as error:
        remedy = {
            "SQLITE_BUSY": "Another experiment is running in that folder: wait, or choose another.",
            "SQLITE_FULL": "Free some space and run the experiment again.",
        }.get(error.sqlite_errorname, "Choose a new output folder.")
        raise FogwalkError(f"Cannot use {path}: {error}. {remedy}") from error
