"""Copying a user's agent to beside a lesson, so that no later edit changes the lesson."""

import shutil
from dataclasses import replace
from pathlib import Path

from fogwalk.engine import Run, RunSpec
from fogwalk.errors import FogwalkError
from fogwalk.files import free_name, replacing
from fogwalk.learning import AgentSpec, find_agent


def copy_agent(spec: RunSpec, folder: Path) -> Path:
    """With the modules that it imports and the data that it has read. Returns the copy's file."""
    bundle = spec.agent.bundle()
    home = folder / f"{bundle.path.stem}-{bundle.digest[:8]}"
    if _is_same(spec, home / bundle.path.name):
        return home / bundle.path.name
    home = free_name(home)
    try:
        for name, data in (*bundle.sources, *_data_files(spec.agent)):
            with replacing(home / name) as file:
                file.write(data)
        if not _is_same(spec, home / bundle.path.name):
            raise FogwalkError(
                f"A copy of {bundle.path.name} is not the same agent, so it cannot go into a "
                "lesson. Have it find its data files from Path(__file__).parent, and start a new "
                "run if they have changed."
            )
    except FogwalkError:
        shutil.rmtree(home, ignore_errors=True)
        raise
    return home / bundle.path.name


def _data_files(agent: AgentSpec) -> list[tuple[str, bytes]]:
    assert agent.folder
    home, found = agent.folder.path, []
    for path in (Path(name) for name, digest in agent.folder.inputs.files.items() if digest):
        if not path.is_relative_to(home):
            raise FogwalkError(
                f"{agent.name} reads {path}, which another computer would not have. Move that "
                f"file to {home}, and read it from there."
            )
        try:
            found.append((path.relative_to(home).as_posix(), path.read_bytes()))
        except OSError as error:
            raise FogwalkError(f"Cannot read {path}: {error.strerror}.") from error
    return found


def _is_same(spec: RunSpec, copy: Path) -> bool:
    """The sources are compared first, so that only the user's own code is ever run."""
    bundle = spec.agent.bundle()
    try:
        if any((copy.parent / name).read_bytes() != data for name, data in bundle.sources):
            return False
        twin = find_agent(f"{copy}:{bundle.name}")
        Run.from_spec(replace(spec, agent=twin))  # which reads whatever `setup` reads
    except (OSError, FogwalkError):
        return False
    assert twin.folder
    read = (Path(name) for name, digest in twin.folder.inputs.files.items() if digest)
    is_alone = all(path.is_relative_to(twin.folder.path) for path in read)
    return is_alone and twin.bundle().digest == bundle.digest
