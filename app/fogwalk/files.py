"""Writing files so that a kill or a full disk leaves the earlier file whole."""

import itertools
import os
import platform
import re
import secrets
import shutil
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fogwalk.errors import FogwalkError

_DRAFT = re.compile(r"\.fogwalk-[0-9a-f-]+\.part")
_MADE_HERE = f".fogwalk-{zlib.crc32(os.fsencode(platform.node())):08x}-"
_ABANDONED_SECONDS = 3600

Stamp = tuple[int, int, int] | None  # None where there is no file


@contextmanager
def replacing(path: Path, approve: Callable[[Path], None] | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is completely on disk.

    `approve` is shown the finished draft, and may raise to leave `path` as it is.
    """
    with _draft_of(path) as (file, target):
        yield file
        file.flush()
        os.fsync(file.fileno())
        file.close()
        draft = Path(file.name)
        if approve:
            approve(draft)
        if target.exists():
            shutil.copymode(target, draft)
        with _unless_held_open(path):
            draft.replace(target)


def check_writable(path: Path, try_writing: Callable[[BinaryIO], None] | None = None) -> None:
    """Find out before long work that its result could not be written."""
    with _draft_of(path) as (file, target):
        with _unless_held_open(path), suppress(FileNotFoundError):
            target.open("r+b").close()
        if try_writing:
            try_writing(file)


def move_aside(path: Path, to: Path) -> None:
    with _unless_held_open(path):
        path.rename(to)


@contextmanager
def _unless_held_open(path: Path) -> Iterator[None]:
    """Windows refuses to change a file that is open, with the error that it has for permissions."""
    try:
        yield
    except PermissionError as error:
        raise FogwalkError(
            f"Cannot replace {path}: another program, such as Excel, seems to have it open. "
            "Close it there, and try again."
        ) from error


def free_name(path: Path) -> Path:
    """`path`, or if that is taken the first of `NAME-2`, `NAME-3` and so on that is not."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not os.path.lexists(each))


@contextmanager
def _draft_of(path: Path) -> Iterator[tuple[BinaryIO, Path]]:
    target = Path(os.path.realpath(path))  # so that a link stays a link
    draft = target.parent / f"{_MADE_HERE}{secrets.token_hex(6)}.part"
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise FogwalkError(f"Cannot write {path}: it is a folder or read-only. Pick another.")
        target.parent.mkdir(parents=True, exist_ok=True)
        _clear_abandoned_drafts(target.parent)
        with draft.open("xb") as file, ExitStack() as held:
            with suppress(OSError):  # where there are no locks, nobody can clear it either
                _lock(draft, held, wait=True)
            yield file, target
    except OSError as error:
        cause = error.strerror or error
        raise FogwalkError(f"Cannot write {path}: {cause}. Choose another place.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _clear_abandoned_drafts(folder: Path) -> None:
    """A writer locks its draft before the first byte, and the lock dies with its process.

    Another machine's locks may not show here, so its drafts must also have lain for a long time.
    """
    with suppress(OSError):
        for name in filter(_DRAFT.fullmatch, os.listdir(folder)):  # noqa: PTH208  it is quicker
            with suppress(OSError), ExitStack() as held:
                status = (draft := folder / name).stat()
                was_locked = name.startswith(_MADE_HERE) and status.st_size and os.name != "nt"
                if was_locked or status.st_mtime < time.time() - _ABANDONED_SECONDS:
                    _lock(draft, held, wait=False)
                    draft.unlink()


def _lock(draft: Path, held: ExitStack, wait: bool) -> None:
    if sys.platform != "win32":  # which itself refuses to delete an open file
        import fcntl

        fcntl.flock(
            held.enter_context(draft.open("r+b")), fcntl.LOCK_EX | (not wait) * fcntl.LOCK_NB
        )


def stamp_of(path: Path) -> Stamp:
    """It changes when the file does, and needs no reading."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
