"""The runs finished so far, kept in the output folder so that an experiment can resume."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from fogwalk.errors import FogwalkError
from fogwalk.experiment.measuring import Finished
from fogwalk.experiment.plan import Plan
from fogwalk.writing import check_writable

FILE_NAME = "finished-runs.sqlite"
_COMMIT_SECONDS = 0.5
_TABLES = """
    PRAGMA locking_mode = EXCLUSIVE;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS runs (key TEXT, seed INTEGER, row BLOB, PRIMARY KEY (key, seed));
    CREATE TABLE IF NOT EXISTS experiment (name TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS written (file TEXT PRIMARY KEY);
    COMMIT;
"""


class Store:
    """Rows are filed under their cell's key, so those of a changed file or agent never match."""

    def __init__(self, database: sqlite3.Connection, plan: Plan, folder: Path) -> None:
        self._database, self._plan, self._folder = database, plan, folder
        self._keys = [cell.key for cell in plan.cells.values()]
        self._committed = time.monotonic()

    def recall(self) -> Iterator[Finished]:
        seeds = self._plan.seeds
        query = "SELECT seed, row FROM runs WHERE key = ? AND seed BETWEEN ? AND ?"
        for cell in self._plan.cells.values():
            for seed, row in self._database.execute(query, (cell.key, seeds[0], seeds[-1])):
                if len(row) == 8 * cell.width:
                    yield Finished(cell.index, seed, np.frombuffer(row, "<f8"))

    def keep(self, finished: Finished) -> None:
        if isinstance(finished.outcome, str):
            return  # so that it is tried again
        row = (self._keys[finished.cell], finished.seed, finished.outcome.astype("<f8").tobytes())
        self._database.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?)", row)
        if time.monotonic() > self._committed + _COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        self._database.commit()
        self._committed = time.monotonic()

    def claim_files(self, names: list[str]) -> None:
        """Refuse to replace files that are not this experiment's own."""
        ours = self._written()
        for name in names:
            if name not in ours and (self._folder / name).exists():
                raise FogwalkError(
                    f"{self._folder / name} was not written by this experiment, and would be "
                    "replaced. Move it, or choose another output folder."
                )
        self._database.execute(
            "INSERT OR IGNORE INTO experiment VALUES (?)", (self._plan.path.stem,)
        )
        self._database.executemany("INSERT OR IGNORE INTO written VALUES (?)", zip(names))
        self._database.commit()

    def remove_files_except(self, names: list[str]) -> None:
        """Figures that the file no longer asks for would otherwise pass for current ones."""
        stale = self._written() - set(names)
        for path in self._folder.iterdir():
            if path.name in stale:
                path.unlink()
        self._database.executemany("DELETE FROM written WHERE file = ?", zip(stale))

    def _written(self) -> set[str]:
        return {name for (name,) in self._database.execute("SELECT file FROM written")}


@contextmanager
def opened_store(plan: Plan, folder: Path) -> Iterator[Store]:
    path = folder / FILE_NAME
    check_writable(path)
    try:
        with closing(sqlite3.connect(path, timeout=0.2)) as database:
            database.executescript(_TABLES)
            for (name,) in database.execute("SELECT name FROM experiment").fetchall():
                if name != plan.path.stem:
                    raise FogwalkError(
                        f"{folder} holds the results of the experiment '{name}'. "
                        "Choose another output folder."
                    )
            try:
                yield Store(database, plan, folder)
            finally:
                database.commit()
    except sqlite3.Error as error:
        remedy = {
            "SQLITE_BUSY": "Another experiment is running in that folder: wait, or choose another.",
            "SQLITE_FULL": "Free some space and run the experiment again.",
        }.get(error.sqlite_errorname, "Choose a new output folder.")
        raise FogwalkError(f"Cannot use {path}: {error}. {remedy}") from error
