"""Named members in a zip, with a checksum over all of them."""

import zipfile
import zlib
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from fogwalk.errors import FogwalkError

MOST_BYTES = 2 << 30  # unpacked
MOST_MEMBERS = 10_000
_CHECKSUM = "checksum.txt"
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class CannotSave(FogwalkError):
    """The run holds something that has no safe form on disk, or too much."""


class Damaged(Exception):
    """The argument says how."""


def write_members(file: BinaryIO, members: Iterable[tuple[str, bytes]]) -> None:
    with zipfile.ZipFile(file, "w") as archive:

        def add(name: str, data: bytes) -> None:
            # A ZipInfo has a fixed date, so the same run always gives the same file.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)

        lines, size = [], 0
        for name, data in members:
            if (size := size + len(data)) > MOST_BYTES:
                raise CannotSave(
                    f"This run is over the {MOST_BYTES >> 30} GB that a save may hold. "
                    "Export its tables instead."
                )
            add(name, data)
            lines.append(_checksum_line(name, data))
        add(_CHECKSUM, b"".join(sorted(lines)))


def read_members(file: Path | BinaryIO) -> dict[str, bytes]:
    """Unverified: call `verify` once the format is known to be ours."""
    try:
        with zipfile.ZipFile(file) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            if len(entries) > MOST_MEMBERS or sum(e.file_size for e in entries) > MOST_BYTES:
                raise Damaged(f"it unpacks to more than the {MOST_BYTES >> 30} GB a save may hold")
            if any(entry.compress_type > zipfile.ZIP_DEFLATED for entry in entries):
                raise Damaged("it is packed in an unknown way")
            return {entry.filename: archive.open(entry).read(entry.file_size) for entry in entries}
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except _UNREADABLE as error:
        raise Damaged("it is cut short or corrupt, or was never a save") from error


def peek(path: Path, *names: str) -> tuple[list[bytes], dict[str, int]] | None:
    """Some members, and the CRC of all, without unpacking the rest. None if it is no such zip."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [archive.open(name).read(MOST_BYTES) for name in names]
            return members, {entry.filename: entry.CRC for entry in archive.infolist()}
    except (*_UNREADABLE, KeyError):
        return None


def verify(members: dict[str, bytes]) -> None:
    lines = [_checksum_line(name, data) for name, data in members.items() if name != _CHECKSUM]
    if members.get(_CHECKSUM) != b"".join(sorted(lines)):
        raise Damaged("it was altered after it was written")


def _checksum_line(name: str, data: bytes) -> bytes:
    return f"{sha256(data).hexdigest()}  {name}\n".encode()
