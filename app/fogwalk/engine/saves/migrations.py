"""Bringing what earlier versions saved up to date."""

from typing import Any

from fogwalk.engine.program import Program
from fogwalk.engine.saves.manifest import Manifest
from fogwalk.engine.saves.write import MANIFEST

# By class, the attributes that bundled agents once kept only for `explain`.
_RETIRED = {
    "ActorCritic": ("_future", "_pull"),
    "OnPS": ("_credit",),
    "QLearning": ("_future",),
    "Sarsa": ("_terms",),
    "SymbolImportance": ("_steps_left",),
    "SymbolTransfer": ("_reward", "_futures"),
}
_ADDED = ("alpha_half_life", "epsilon_half_life")  # parameters, which were in effect 0


def migrate(manifest: Manifest, members: dict[str, bytes], program: Program) -> None:
    """Change the manifest and the members in place, so that they fit `program`."""
    family = [cls for cls in program.agent.cls.__mro__ if cls.__name__ in _RETIRED]
    retired = {f"agent.{name}" for cls in family for name in _RETIRED[cls.__name__]}
    retired -= {*program.layout.numbers, *program.layout.arrays}  # a subclass may have its own
    for folder, state in (("first", manifest.first), ("present", manifest.present)):
        for path in retired:
            state.numbers.pop(path, None)
            members.pop(f"{folder}/{path}.npy", None)
        for name, encoded in state.extras.items() if b'"Step"' in members[MANIFEST] else ():
            state.extras[name] = _with_discounts(encoded, float(program.task.discount))


def drop_added_params(manifest: Manifest) -> None:
    """So that the parameters of one run are equal, whichever version saved it."""
    for name in _ADDED:
        if manifest.params.get(name) == 0:
            del manifest.params[name]


def _with_discounts(encoded: Any, gamma: float) -> Any:
    """A `Step` was once saved without the world's discount."""
    match encoded:
        case ["record", "Step", fields]:
            return ["step", fields, gamma]
        case list():
            return [_with_discounts(part, gamma) for part in encoded]
    return encoded
