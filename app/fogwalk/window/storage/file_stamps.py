"""Noticing that a file has changed, without reading it."""

from pathlib import Path

Stamp = tuple[int, int, int] | None  # None where there is no file


def stamp_of(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
