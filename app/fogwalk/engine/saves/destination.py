"""Putting a save on disk so that neither it nor the file that was there is lost.

A save simply replaces an earlier state of the same run. One that only has the same settings, as
when a command is repeated after an edit, replaces it too, but a copy is kept. Any other is refused.
"""

import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from fogwalk import paths
from fogwalk.engine.saves.archive import CannotSave, peek
from fogwalk.engine.saves.manifest import Manifest
from fogwalk.engine.saves.migrations import drop_added_params
from fogwalk.engine.saves.write import ATTACHMENTS, CURVE, MANIFEST
from fogwalk.errors import FogwalkError
from fogwalk.files import check_writable, free_name, replacing
from fogwalk.overwrite_guard import Kept, digest_of, is_vacant

Write = Callable[[BinaryIO], None]
SUFFIX = ".fogwalk"
COPIES_KEPT = 20
_CURVE_BYTES = 100_000  # about what a long run's curve adds
_COPY = re.compile(r".* \([0-9a-f]{8}\)\.fogwalk")


class SavedElsewhere(FogwalkError):
    """A save could not go where it was meant to. The message says where it is."""


class _Outline(NamedTuple):
    manifest: Manifest
    curve: bytes
    checksums: dict[str, int]


def check_place(path: Path, write: Write, force: bool) -> None:
    """Before long work: would a later state of this run be refused, or find room nowhere?"""
    size = 0

    def try_writing(file: BinaryIO) -> None:
        nonlocal size
        write(file)
        file.flush()
        if not force:
            _check_same_settings(path, _outline(Path(file.name)))
            with zipfile.ZipFile(file.name) as archive:  # learned tables hardly compress
                tables = [e.file_size for e in archive.infolist() if e.filename[:8] == "present/"]
            size = file.tell() + sum(tables) + _CURVE_BYTES

    check_writable(path, try_writing)
    if not force and not any(_has_room(place, size) for place in (path, *spare_places(path.name))):
        raise FogwalkError(
            f"Cannot write {path}: the save may need {size // 1000:,} kB, and no folder has "
            "room for that. Free some space, or add --force to try anyway."
        )


def _has_room(path: Path, size: int) -> bool:
    def stretch(file: BinaryIO) -> None:
        if shutil.disk_usage(file.name).free < size:
            raise OSError
        file.truncate(size)  # there may be a limit on the size of one file

    with suppress(FogwalkError):
        check_writable(path, stretch)
        return True
    return False


def place_save(path: Path, write: Write, force: bool = False, rescue: bool = True) -> list[str]:
    """Returns what the user should be told. With `rescue`, a refused save goes elsewhere."""
    notices = []

    def approve(draft: Path) -> None:
        if not (force or _loses_nothing(path, new := _outline(draft))):
            _check_same_settings(path, new)
            notices.append(f"The run that {path} held before is now {_keep_copy(path)}")

    try:
        with replacing(path, approve) as file:
            write(file)
    except FogwalkError as error:
        if rescue and not isinstance(error, CannotSave) and (spare := _save_spare(path, write)):
            raise SavedElsewhere(f"{error}\nThe run was saved to {spare} instead.") from error
        raise
    return notices


def place_unfinished(path: Path, write: Write) -> Path:
    """A run that crashed or was stopped replaces only its own past. Returns where it went."""

    def approve(draft: Path) -> None:
        if not _loses_nothing(path, _outline(draft)):
            raise Kept(path, "it holds another run")

    try:
        with replacing(path, approve) as file:
            write(file)
    except CannotSave:
        raise
    except FogwalkError:
        if spare := _save_spare(path.with_name(f"{path.stem}-unfinished{SUFFIX}"), write, True):
            return spare
        raise
    return path


def _save_spare(path: Path, write: Write, beside: bool = False) -> Path | None:
    """Under a free name, in the first place that will take it."""
    for place in spare_places(path.stem[:60] + SUFFIX, path.parent if beside else None):
        with suppress(FogwalkError):
            with replacing(place) as file:
                write(file)
            return place
    return None


def spare_places(name: str, first: Path | None = None) -> Iterator[Path]:
    """Free names in folders that may well be on different disks."""
    folders = [first] if first else []
    for find in (partial(paths.user, "saves"), Path.cwd, tempfile.gettempdir):
        with suppress(OSError):
            folders.append(Path(find()))
    return (free_name(folder / name) for folder in folders)


def _outline(path: Path) -> _Outline | None:
    with suppress(ValueError, RecursionError):
        if found := peek(path, MANIFEST, CURVE):
            (manifest, curve), checksums = found
            rows = curve.partition(b"\n")[2]  # what follows an .npy's header
            outline = _Outline(Manifest.model_validate(json.loads(manifest)), rows, checksums)
            drop_added_params(outline.manifest)
            return outline
    return None


def _check_same_settings(path: Path, new: _Outline | None) -> None:
    if is_vacant(path):
        return
    if not (old := _outline(path)) or not new:
        raise Kept(path, "it is not a save that this version of Fogwalk can read")
    was, now = old.manifest, new.manifest
    is_edited = was.agent.source_digest != now.agent.source_digest  # which may change defaults
    differences = {
        "world": was.world.model_dump(exclude={"text"}) != now.world.model_dump(exclude={"text"}),
        "agent": was.agent.name != now.agent.name,
        "memory": was.memory != now.memory,
        "seed": was.seed != now.seed,
        "parameters": was.params != now.params and not is_edited,
    }
    if named := [name for name, differs in differences.items() if differs]:
        run = f"{was.furthest:,} steps of {was.agent.name} in {was.world.file_name}"
        raise Kept(path, f"it holds {run}, and this run differs in its {' and '.join(named)}")


def _loses_nothing(path: Path, new: _Outline | None) -> bool:
    """Whether rewinding the new run leads to all that is in `path`."""
    if is_vacant(path):
        return True
    if not (old := _outline(path)) or not new:
        return False
    was, now = old.manifest, new.manifest
    start = {"world", "agent", "seed", "params", "handover", "memory", "first"}
    shared = len(was.interventions)
    return (
        was.model_dump_json(include=start) == now.model_dump_json(include=start)
        and was.furthest <= now.furthest
        and new.curve.startswith(old.curve)  # the same code may have read other data
        and was.interventions == now.interventions[:shared]
        and all(each.step >= was.furthest for each in now.interventions[shared:])
        and all(
            new.checksums.get(name) == checksum
            for name, checksum in old.checksums.items()
            if name.startswith(("first/", ATTACHMENTS))
        )
    )


def _keep_copy(path: Path) -> Path:
    folder = paths.user("saves") / "replaced"
    copy = folder / f"{path.stem[:60]} ({str(digest_of(path))[:8]}){SUFFIX}"
    try:
        with replacing(copy) as file, path.open("rb") as earlier:
            shutil.copyfileobj(earlier, file)
    except FogwalkError as error:
        raise Kept(path, f"it holds more than this run, and {folder} takes no copy") from error
    with suppress(OSError):
        others = [each for each in folder.iterdir() if _COPY.fullmatch(each.name) and each != copy]
        others.sort(key=lambda each: -each.stat().st_mtime_ns)
        for old in others[COPIES_KEPT - 1 :]:
            old.unlink()
    return copy
