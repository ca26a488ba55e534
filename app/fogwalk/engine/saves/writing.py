"""A run into a save."""

import io
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_jsonable_python

from fogwalk.engine import extras
from fogwalk.engine.carrying import handover_of
from fogwalk.engine.layout import read_number
from fogwalk.engine.machine import Machine
from fogwalk.engine.player import Player
from fogwalk.engine.saves.archive import CannotSave, write_members
from fogwalk.engine.saves.manifest import FORMAT, Manifest, SavedAgent, SavedHandover, SavedState
from fogwalk.errors import FogwalkError
from fogwalk.learning import Handover

MANIFEST, CURVE, ATTACHMENTS = "manifest.json", "curve.npy", "attachments/"


class Saved(NamedTuple):
    player: Player
    notices: list[str]
    attachments: dict[str, bytes]  # the window's own additions


def write_save(file: BinaryIO, saved: Saved) -> None:
    write_members(file, _members(saved))


def _members(saved: Saved) -> Iterator[tuple[str, bytes]]:
    present, history = saved.player.machine, saved.player.history
    blueprint, timeline = present.blueprint, history.timeline
    first = Machine(blueprint, history.origin.snapshot)
    agent, handover = blueprint.agent, blueprint.handover
    manifest = Manifest(
        format=FORMAT,
        written_by=f"Fogwalk {version('fogwalk')}",
        world=blueprint.world.source,
        agent=SavedAgent(
            name=agent.name,
            is_bundled=agent.is_bundled,
            file_name=agent.path.name if agent.path else None,
            source_digest=agent.source_digest,
        ),
        seed=blueprint.seed,
        params=to_jsonable_python(blueprint.params),
        handover=_saved_handover(handover),
        hands_over=_hands_over(saved.player),
        interventions=list(timeline.interventions),
        furthest=timeline.furthest,
        open_bin=timeline.open_bin.tolist(),
        first=_state(first, history.origin.applied),
        present=_state(present, saved.player.applied),
    )
    yield MANIFEST, manifest.model_dump_json().encode()
    yield CURVE, _npy(timeline.log[: timeline.bins])
    for folder, machine in (("first", first), ("present", present)):
        for path, extent in machine.layout.arrays.items():
            if not extent.is_scratch:
                yield f"{folder}/{path}.npy", _npy(extent.view(machine.memory))
    for name, data in saved.attachments.items():
        yield ATTACHMENTS + name, data


def _hands_over(player: Player) -> SavedHandover | None:
    with suppress(FogwalkError):
        if player.machine.blueprint.agent.gives_importance:
            return _saved_handover(handover_of(player.moment()))
    return None


def _saved_handover(handover: Handover | None) -> SavedHandover | None:
    if handover is None:
        return None
    return SavedHandover(goal=handover.goal, importance=dict(handover.importance))


def _state(machine: Machine, applied: int) -> SavedState:
    encoded, unsaveable = {}, []
    for name, value in machine.extras.items():
        try:
            if not extras.is_code(value):
                encoded[name] = extras.encode(value, machine.blueprint.agent.classes)
        except extras.Unsaveable as kind:
            unsaveable.append(f"self.{name} (it holds a {kind})")
    if unsaveable:
        raise CannotSave(
            f"Nothing was saved, because a save cannot hold {', '.join(unsaveable)}. Keep "
            f"{machine.blueprint.agent.name}'s state in numbers, strings, arrays, lists, tuples, "
            "sets, dicts and classes of your own."
        )
    numbers = machine.layout.numbers.items()
    return SavedState(
        applied=applied,
        numbers={path: read_number(machine.memory, slot) for path, slot in numbers},
        extras=encoded,
    )


def _npy(array: NDArray[Any]) -> bytes:
    np.save(buffer := io.BytesIO(), array, allow_pickle=False)
    return buffer.getvalue()
