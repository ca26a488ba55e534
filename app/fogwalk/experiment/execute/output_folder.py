"""Whose an output folder is, and replacing its files without losing anybody's work."""

import os
import sqlite3
from hashlib import sha256
from pathlib import Path

from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.model import Plan
from fogwalk.files import check_writable, free_name, move_aside, replacing
from fogwalk.overwrite_guard import digest_of

TABLES = """
    CREATE TABLE IF NOT EXISTS experiment (name TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS origin (called BLOB, path BLOB, relative BLOB);
    CREATE TABLE IF NOT EXISTS written (file TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS digests (file TEXT PRIMARY KEY, digest TEXT);
"""
_ELSEWHERE = "Choose another output folder, or add --force (force=True in Python)."


class OutputFolder:
    """A file is replaced or removed only if it is known to be just as this experiment wrote it.

    Any other of its files is moved to a folder called `kept`.
    """

    def __init__(self, database: sqlite3.Connection, plan: Plan, path: Path) -> None:
        self._database, self._plan, self.path = database, plan, path
        self._force = False
        self._kept: Path | None = None
        self._moved: list[str] = []

    @property
    def notices(self) -> list[str]:
        if not self._moved:
            return []
        names = ", ".join(sorted(self._moved))
        return [f"Moved to {self._kept}, because they may have been edited: {names}"]

    def claim(self, names: list[str], force: bool) -> None:
        """Refuse another experiment's folder, and files of these names that are not ours."""
        self._force, execute = force, self._database.execute
        here = self._origin()
        there = execute("SELECT called, path, relative FROM origin").fetchone()
        is_ours = there is not None and any(a == b for a, b in zip(here, there, strict=True))
        if not force:
            for (name,) in execute("SELECT name FROM experiment").fetchall():
                if name != self._plan.path.stem:
                    raise self._taken(f"'{name}'")
            if there and not is_ours and os.path.exists(there[1]):  # noqa: PTH110
                raise self._taken(os.fsdecode(there[1]))
        ours = self._written()
        for name in names:
            if not force and name not in ours and (self.path / name).exists():
                raise FogwalkError(
                    f"{self.path / name} was not written by this experiment, and would be "
                    f"replaced. {_ELSEWHERE}"
                )
            if (self.path / name).exists():
                check_writable(self.path / name)
        if not is_ours:  # it may have moved, or be a namesake of one that is gone
            execute("DELETE FROM digests")
        execute("DELETE FROM experiment")
        execute("INSERT INTO experiment VALUES (?)", (self._plan.path.stem,))
        execute("DELETE FROM origin")
        execute("INSERT INTO origin VALUES (?, ?, ?)", here)
        self._database.executemany("INSERT OR IGNORE INTO written VALUES (?)", zip(names))
        self._database.commit()

    def write(self, name: str, content: bytes) -> None:
        path, new, old = self.path / name, sha256(content).hexdigest(), self._digest(name)
        if new == old and path.exists() and not self._force:
            return  # so a retouched figure stays in its place for as long as it is right

        def approve(_: Path) -> None:
            if path.exists() and digest_of(path) not in (old or new, new) and not self._force:
                self._set_aside(path)

        with replacing(path, approve) as file:
            file.write(content)
        self._database.execute("INSERT OR REPLACE INTO digests VALUES (?, ?)", (name, new))
        self._database.commit()

    def remove_all_except(self, names: list[str]) -> None:
        """Figures that the file no longer asks for would otherwise pass for current ones."""
        stale = self._written() - set(names)
        for path in [each for each in self.path.iterdir() if each.name in stale]:
            try:
                if (old := self._digest(path.name)) and digest_of(path) == old:
                    path.unlink()
                else:
                    self._set_aside(path)
            except OSError as error:
                cause = f"Cannot remove {path}, which is out of date: {error.strerror}"
                raise FogwalkError(f"{cause}. Close it, or move it yourself.") from error
        self._database.executemany("DELETE FROM written WHERE file = ?", zip(stale))
        self._database.executemany("DELETE FROM digests WHERE file = ?", zip(stale))

    def _origin(self) -> list[bytes]:
        """Three ways to say which file this is. Any one survives some kind of move."""
        path = self._plan.path
        try:
            relative = os.path.relpath(path, self.path.resolve())
        except ValueError:  # on another drive
            relative = str(path)
        return [os.fsencode(each) for each in (self._plan.called, str(path), relative)]

    def _taken(self, other: str) -> FogwalkError:
        return FogwalkError(
            f"{self.path} holds the results of the experiment {other}. {_ELSEWHERE}"
        )

    def _set_aside(self, path: Path) -> None:
        self._kept = self._kept or free_name(self.path / "kept")
        self._kept.mkdir(exist_ok=True)
        move_aside(path, self._kept / path.name)
        self._moved.append(path.name)

    def _written(self) -> set[str]:
        return {name for (name,) in self._database.execute("SELECT file FROM written")}

    def _digest(self, name: str) -> str | None:
        query = self._database.execute("SELECT digest FROM digests WHERE file = ?", (name,))
        return next((digest for (digest,) in query), None)
