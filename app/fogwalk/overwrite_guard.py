"""Which existing files an export may replace: only its own earlier output, untouched.

The cache remembers what was last written to each path. Without that record, a file is replaced
only by the very same bytes.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest, sha256
from pathlib import Path
from typing import BinaryIO

from fogwalk import paths
from fogwalk.errors import FogwalkError
from fogwalk.files import free_name, replacing

REMEDY = "Choose another name, or add --force (force=True in Python) to replace it."


class Kept(FogwalkError):
    """A file was not replaced, because something in it would have been lost."""

    def __init__(self, path: Path, why: str, more: str = "") -> None:
        super().__init__(f"{path} was kept: {why}. {more}{REMEDY}")


@contextmanager
def exporting(path: Path, subject: str, force: bool, costly: bool = False) -> Iterator[BinaryIO]:
    """Like `replacing`. An export replaces an earlier one only if they have the same `subject`.

    What was `costly` to make, and is refused its place, is left under another name.
    """
    written = []

    def approve(draft: Path) -> None:
        written.append(digest_of(draft))
        if force or not (why := objection(path, subject)) or digest_of(path) == written[0]:
            return
        more = f"The new one is {draft.replace(free_name(path))}. " if costly else ""
        raise Kept(path, why, more)

    with replacing(path, approve) as file:
        yield file
    with suppress(OSError):
        (record := _record_of(path)).parent.mkdir(parents=True, exist_ok=True)
        record.write_text(f"{written[0]} {_hashed(subject)}")


def objection(path: Path, subject: str) -> str | None:
    """Why an export of `subject` may not replace `path`, unless with the same bytes."""
    if is_vacant(path):
        return None
    try:
        content, _, about = _record_of(path).read_text("latin-1").partition(" ")
    except OSError:
        return "it already exists"
    if content != digest_of(path):
        return "it has changed since Fogwalk wrote it"
    return None if about == _hashed(subject) else "it was made from something else"


def is_recorded(path: Path) -> bool:
    return os.path.exists(_record_of(path))  # noqa: PTH110  Path's can raise


def is_vacant(path: Path) -> bool:
    return not (os.path.isfile(path) and path.stat().st_size)  # noqa: PTH113


def check_not_input(path: Path, *inputs: str | Path | None) -> None:
    for each in inputs:
        with suppress(OSError):
            if each and path.samefile(each):
                raise Kept(path, "this command also reads it")


def digest_of(path: Path) -> str | None:
    """Of a file's contents, if it can be read."""
    try:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _record_of(path: Path) -> Path:
    return paths.cache() / "written" / _hashed(os.path.realpath(path))


def _hashed(text: str) -> str:
    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
