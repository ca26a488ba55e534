"""Writing files so that a kill or a full disk leaves the earlier file whole."""

import os
import secrets
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fogwalk.errors import FogwalkError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is completely on disk."""
    with _draft_of(path) as (draft, target):
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def check_writable(path: Path) -> None:
    """Find out before long work that its result could not be written."""
    with _draft_of(path) as (draft, _):
        draft.touch()


def spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from reading a user's name for something as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def command_text(words: Sequence[str]) -> str:
    """A command that the user can paste into this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


@contextmanager
def _draft_of(path: Path) -> Iterator[tuple[Path, Path]]:
    target = path.resolve()  # so that a link stays a link
    draft = target.parent / f".fogwalk-{secrets.token_hex(6)}.part"
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise FogwalkError(f"Cannot write {path}: it is a folder or read-only. Pick another.")
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft, target
    except OSError as error:
        cause = error.strerror or error
        raise FogwalkError(f"Cannot write {path}: {cause}. Choose another place.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
