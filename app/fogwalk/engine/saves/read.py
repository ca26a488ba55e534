"""A save into a run, trusting nothing in it."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fogwalk import paths
from fogwalk.arithmetic import arithmetic
from fogwalk.engine.program import Program
from fogwalk.engine.replay.history import History, Timeline
from fogwalk.engine.replay.interventions import (
    ChangeWorld,
    ForceAction,
    SetParams,
    Teleport,
    world_before,
    world_changes,
)
from fogwalk.engine.replay.replayer import Replayer, checkpoint_of
from fogwalk.engine.saves.archive import Damaged, read_members, verify
from fogwalk.engine.saves.manifest import FORMAT, Manifest, SavedAgent, SavedState, saved_name
from fogwalk.engine.saves.migrations import migrate
from fogwalk.engine.saves.write import ATTACHMENTS, CURVE, MANIFEST, PORTABLE
from fogwalk.engine.simulator import Simulator
from fogwalk.engine.state import python_attributes
from fogwalk.engine.state.curve import ROWS, new_log
from fogwalk.engine.state.env_state import RECENT
from fogwalk.engine.state.layout import write_number
from fogwalk.engine.step.remembering import RememberingEnv
from fogwalk.errors import FogwalkError
from fogwalk.garbage import rare_collections
from fogwalk.learning import AgentSpec, installed_agent
from fogwalk.learning.handover import payload_from_json
from fogwalk.learning.payload import Payload
from fogwalk.paths import save_or_example

_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError)


class MissingAgent(FogwalkError):
    """A save would open, given the file of the agent that made it."""

    def __init__(self, message: str, in_window: str = "") -> None:
        super().__init__(message)
        self.in_window = in_window  # the message for a user who has no command line


class Saved(NamedTuple):
    replayer: Replayer
    notices: list[str]
    attachments: dict[str, bytes]  # the window's own additions
    is_edited: bool = False  # the agent's code has changed since


def read_save(file: Path | BinaryIO, name: str, agent: AgentSpec | None) -> Saved:
    with rare_collections(), _opened(file, name) as (manifest, members):
        agent = _agent(manifest.agent, agent)
        with arithmetic(native=PORTABLE not in members):
            return _rebuild(manifest, members, agent)


def read_handover(path: Path) -> Payload:
    """What the run had to hand over when it was saved. This needs none of its agent's code."""
    with _opened(path, str(path)) as (manifest, _):
        if manifest.hands_over is not None:
            return payload_from_json(manifest.hands_over)
    raise FogwalkError(f"The run in {path} had nothing to hand over when it was saved.")


@contextmanager
def _opened(file: Path | BinaryIO, name: str) -> Iterator[tuple[Manifest, dict[str, bytes]]]:
    try:
        members = read_members(save_or_example(file) if isinstance(file, Path) else file)
        try:
            yield _manifest(members), members
        except (*_MALFORMED, EOFError, MemoryError) as error:
            raise Damaged("its contents are not those of a save") from error
    except OSError as error:
        raise FogwalkError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    except Damaged as cause:
        raise FogwalkError(f"{name} cannot be opened: {cause}. Use another copy.") from cause
    except FogwalkError as error:
        refusal = f"{name} cannot be opened."
        if isinstance(error, MissingAgent):
            raise MissingAgent(f"{refusal} {error}", f"{refusal} {error.in_window}") from None
        raise FogwalkError(f"{refusal} {error}") from None


def _manifest(members: dict[str, bytes]) -> Manifest:
    fields = json.loads(members[MANIFEST])
    if fields["format"] > FORMAT:
        raise FogwalkError(
            f"It has format {fields['format']}, and this version of Fogwalk reads formats up to "
            f"{FORMAT}. Upgrade Fogwalk."
        )
    verify(members)
    return Manifest.model_validate(fields)


def _rebuild(manifest: Manifest, members: dict[str, bytes], agent: AgentSpec) -> Saved:
    program = Program(manifest.spec_with(agent))
    migrate(manifest, members, program)
    first, present = (
        _simulator(_program_of(state, program, manifest), state, members, folder)
        for folder, state in (("first", manifest.first), ("present", manifest.present))
    )
    rows = _array(members[CURVE])
    _check_history(manifest, first, present, rows)

    interventions, open_bin = tuple(manifest.interventions), np.array(manifest.open_bin)
    timeline = Timeline(interventions, manifest.furthest, new_log(rows), len(rows), open_bin)
    history = History(checkpoint_of(first, manifest.first.applied), timeline)
    replayer = Replayer(present, history, manifest.present.applied)
    history.unchecked = replayer.checkpoint() if present.steps > first.steps else None

    notices = []
    is_edited = not agent.is_bundled and agent.source_digest != manifest.agent.source_digest
    if is_edited:
        history.timeline = replayer.present()  # what lay ahead belonged to the old code
        notices.append(f"The code of {agent.name} has changed since this run was saved.")
    if gone := sorted(manifest.present.numbers.keys() - map(saved_name, program.layout.numbers)):
        names = ", ".join(path.removeprefix("agent.") for path in gone)
        notices.append(f"{agent.name} no longer has {names}; the file still holds the values.")
    attachments = {
        name.removeprefix(ATTACHMENTS): data
        for name, data in members.items()
        if name.startswith(ATTACHMENTS)
    }
    return Saved(replayer, notices, attachments, is_edited)


def _agent(saved: SavedAgent, supplied: AgentSpec | None) -> AgentSpec:
    agent = supplied or installed_agent(saved.name)  # by name alone: a path would run its code
    if agent is None or (not supplied and agent.is_bundled != saved.is_bundled):
        source = f" (from {saved.file_name})" if saved.file_name else ""
        cause = f"It needs the agent '{saved.name}'{source}, which is not installed."
        folder = paths.user("agents")
        raise MissingAgent(
            f"{cause} Put that file in {folder}, or name it with --agent FILE.py.",
            f"{cause} Choose that file, which runs its code, or put it in {folder}. If it came "
            "with a lesson, you can also open that lesson first.",
        )
    if agent.name != saved.name:
        raise FogwalkError(f"It holds a run of '{saved.name}', not of '{agent.name}'.")
    return agent


def _program_of(state: SavedState, program: Program, manifest: Manifest) -> Program:
    """The first one, after the changes of world that came before this state."""
    done, steps = manifest.interventions[: state.applied], state.numbers.get("walk.steps", 0)
    for step, world in world_changes(program.world, done, int(steps)):
        program = program.followed_by(world, step)
    return program


def _simulator(
    program: Program, state: SavedState, members: dict[str, bytes], folder: str
) -> Simulator:
    """Filled in by name, so that a save outlives any change to how memory is laid out."""
    simulator, layout = Simulator(program), program.layout
    for path, slot in layout.numbers.items():
        name = saved_name(path)
        if name in state.numbers and not write_number(simulator.memory, slot, state.numbers[name]):
            raise _unfit(program, path)
    extents = {saved_name(path): extent for path, extent in layout.arrays.items()}
    for name, data in members.items():
        if name.startswith(f"{folder}/"):
            path, array = name.partition("/")[2].removesuffix(".npy"), _array(data)
            extent = extents.get(path)
            if (
                not extent
                or extent.shape != array.shape
                or not np.can_cast(array.dtype, extent.dtype)
            ):
                raise _unfit(program, path)
            extent.view(simulator.memory)[...] = array
    shared: dict[int, Any] = {}
    for name, encoded in state.extras.items():
        if name.startswith("__") or callable(getattr(program.agent.cls, name, None)):
            raise _unfit(program, name)
        simulator.extras[name] = python_attributes.decode(
            encoded, program.agent.classes, simulator.extras.get(name), shared
        )
    _check_env(simulator)
    return simulator


def _unfit(program: Program, path: str) -> MissingAgent:
    words = (
        f"Its '{path.removeprefix('agent.')}' has no place in {program.agent.name} as the code "
        "now stands. Open it with the version of the agent that saved it"
    )
    return MissingAgent(f"{words} (--agent FILE.py).", f"{words}.")


def _array(data: bytes) -> NDArray[Any]:
    return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)


def _check_env(simulator: Simulator) -> None:
    env, model = simulator.view().env, simulator.program.world.model
    outcome, seen, next_seen, _ = env.recorded(np.arange(RECENT))
    bounded: list[tuple[Any, int]] = [
        (env.state, model.states),
        ([env.observation, *seen, *next_seen], model.observations),
        (outcome, len(model.outcomes.reward)),
        (env.bins, ROWS),
        ([env.goals, env.bins], env.episodes + 1),
        ([env.episodes, env.episode_steps], env.steps + 1),
    ]
    if isinstance(env, RememberingEnv):
        rows = simulator.program.task.observations
        bounded += [([env.history, *env.recent_rows], rows), (env.latest_rows + 1, rows + 1)]
    if any(np.min(values) < 0 or np.max(values) >= bound for values, bound in bounded):
        raise Damaged("its state does not fit its world")


def _check_history(
    manifest: Manifest, first: Simulator, present: Simulator, rows: NDArray[Any]
) -> None:
    program, interventions = present.program, manifest.interventions
    model = program.world.model
    is_sound = (
        first.steps <= present.steps <= manifest.furthest
        and manifest.first.applied <= manifest.present.applied <= len(interventions)
        and rows.shape[1:] == (5,)
        and present.number("bins") <= len(rows) <= ROWS
        and all(a.step + isinstance(a, ForceAction) <= b.step for a, b in pairwise(interventions))
        and all(each.step >= first.steps for each in interventions[manifest.first.applied :])
        and all(each.step >= present.steps for each in interventions[manifest.present.applied :])
        and all(
            each.action < model.actions for each in interventions if isinstance(each, ForceAction)
        )
        and present.program.began <= present.steps
        and all(
            each.state < world_before(program.spec.world, interventions, at).model.states
            for at, each in enumerate(interventions)
            if isinstance(each, Teleport)
        )
        and all(
            each.world.model.action_names == model.action_names
            for each in interventions
            if isinstance(each, ChangeWorld)
        )
    )
    if not is_sound:
        raise Damaged("its history does not fit together")
    for each in interventions:
        if isinstance(each, SetParams):
            kept = program.agent.own_params(each.params)
            checked = program.agent.checked_params(program.params | kept)
            each.params.clear()
            each.params.update({name: checked[name] for name in kept})
