"""A run into a save."""

import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fogwalk.engine.replay.interventions import ChangeWorld
from fogwalk.engine.replay.replayer import Replayer
from fogwalk.engine.saves.archive import CannotSave, write_members
from fogwalk.engine.saves.manifest import (
    FORMAT,
    Manifest,
    SavedSpec,
    SavedState,
    fits_format_1,
    saved_name,
)
from fogwalk.engine.simulator import Simulator
from fogwalk.engine.state import python_attributes
from fogwalk.engine.state.layout import read_number
from fogwalk.engine.transfer.handover import handover_of
from fogwalk.errors import FogwalkError
from fogwalk.garbage import rare_collections

MANIFEST, CURVE, ATTACHMENTS = "manifest.json", "curve.npy", "attachments/"
PORTABLE = "portable.txt"  # no part of the manifest, where an earlier release would refuse it


def write_save(file: BinaryIO, replayer: Replayer, attachments: Mapping[str, bytes]) -> None:
    replayer.settle()
    with rare_collections():
        write_members(file, _members(replayer, attachments))


def _members(replayer: Replayer, attachments: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    present, history = replayer.simulator, replayer.history
    program, timeline = present.program, history.timeline
    first = Simulator(program, history.origin.snapshot)
    is_changed = any(isinstance(each, ChangeWorld) for each in timeline.interventions)
    is_plain = not (program.spec.memory or is_changed) and fits_format_1(program.spec.world)
    manifest = Manifest(
        format=1 if is_plain else FORMAT,
        written_by=f"Fogwalk {version('fogwalk')}",
        **dict(SavedSpec.of(program.spec)),
        hands_over=_hands_over(replayer),
        interventions=list(timeline.interventions),
        furthest=timeline.furthest,
        open_bin=timeline.open_bin.tolist(),
        first=_state(first, history.origin.applied),
        present=_state(present, replayer.applied),
    )
    yield (
        MANIFEST,
        manifest.model_dump_json(exclude=None if manifest.memory else {"memory"}).encode(),
    )
    if not program.is_native:
        yield PORTABLE, b"This run uses portable arithmetic.\n"
    yield CURVE, _npy(timeline.log[: timeline.bins])
    for folder, simulator in (("first", first), ("present", present)):
        for path, extent in simulator.layout.arrays.items():
            if not extent.is_scratch:
                yield f"{folder}/{saved_name(path)}.npy", _npy(extent.view(simulator.memory))
    for name, data in attachments.items():
        yield ATTACHMENTS + name, data


def _hands_over(replayer: Replayer) -> dict[str, Any] | None:
    with suppress(FogwalkError):
        if replayer.simulator.program.agent.gives:
            return handover_of(replayer.moment()).as_json()
    return None


def _state(simulator: Simulator, applied: int) -> SavedState:
    encoded, unsaveable, classes = {}, [], simulator.program.agent.classes
    met: dict[int, Any] = {}
    for name, value in simulator.unpacked_extras().items():
        try:
            if not python_attributes.is_code(value):
                encoded[name] = python_attributes.encode(value, classes, met=met)
        except python_attributes.Unsaveable as kind:
            unsaveable.append(f"self.{name} (it holds a {kind})")
    if unsaveable:
        raise CannotSave(
            f"Nothing was saved, because a save cannot hold {', '.join(unsaveable)}. Keep "
            f"{simulator.program.agent.name}'s state in numbers, strings, arrays, lists, tuples, "
            "sets, dicts and classes of your own."
        )
    numbers = simulator.layout.numbers.items()
    return SavedState(
        applied=applied,
        numbers={saved_name(path): read_number(simulator.memory, slot) for path, slot in numbers},
        extras=encoded,
    )


def _npy(array: NDArray[Any]) -> bytes:
    np.save(buffer := io.BytesIO(), array, allow_pickle=False)
    return buffer.getvalue()
