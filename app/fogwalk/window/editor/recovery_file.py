"""A file that holds one world's unsaved edits, and that only one window at a time can have open.

It is an SQLite database for the sake of two things that it does on every system: a write is whole
or absent, and the lock ends with the process, however that ends.
"""

import json
import secrets
import sqlite3
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from fogwalk import paths
from fogwalk.errors import FogwalkError


@dataclass(frozen=True)
class Edits:
    file_name: str
    path: str | None  # the file that saving would have replaced
    saved_text: str
    text: str


def folder() -> Path:
    return paths.user("saves") / "unsaved-edits"


class RecoveryFile:
    def __init__(self, path: Path | None = None) -> None:
        """The one at `path`, or a new one, whose file is made when it is first written."""
        self.path = path or folder() / f"{secrets.token_hex(8)}.sqlite"
        self._database: sqlite3.Connection | None = None

    def claim(self) -> Edits | None:
        """What it holds. None, and it is left alone, if it is in use, empty or damaged."""
        with suppress(sqlite3.Error, ValueError):
            for (stored,) in self._opened("rw", 0).execute("SELECT json FROM edits").fetchall():
                return TypeAdapter(Edits).validate_python(json.loads(stored))
        self.release()
        return None

    def write(self, edits: Edits) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            database = self._opened("rwc", 5)  # a window that is starting may be looking at it
            database.execute("CREATE TABLE IF NOT EXISTS edits (id INTEGER PRIMARY KEY, json TEXT)")
            database.execute("REPLACE INTO edits VALUES (1, ?)", [json.dumps(asdict(edits))])
        except (OSError, sqlite3.Error) as error:
            raise FogwalkError(f"Cannot write in {folder()}: {error}.") from error

    def discard(self) -> None:
        if self._database:
            # Emptied while it is still locked, so that no window can claim it in between.
            with suppress(sqlite3.Error):
                self._database.execute("DELETE FROM edits")
            self.release()
            with suppress(OSError):
                self.path.unlink()

    def release(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _opened(self, mode: str, patience: float) -> sqlite3.Connection:
        if self._database is None:
            address = f"{self.path.absolute().as_uri()}?mode={mode}"
            self._database = sqlite3.connect(
                address, timeout=patience, isolation_level=None, check_same_thread=False, uri=True
            )
            self._database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        return self._database


def abandoned() -> dict[RecoveryFile, Edits]:
    """Claim all that windows which are no longer open have left, the newest first."""
    written = {}
    with suppress(OSError):
        for path in folder().glob("*.sqlite"):
            with suppress(OSError):  # its window may just have saved
                written[path] = path.stat().st_mtime_ns
    recovery_files = map(RecoveryFile, sorted(written, key=written.__getitem__, reverse=True))
    return {
        recovery_file: edits for recovery_file in recovery_files if (edits := recovery_file.claim())
    }
