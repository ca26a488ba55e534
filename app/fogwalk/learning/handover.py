"""The kinds of payload. Symbol importances are defined here, and symbol relations next door."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter, with_config

from fogwalk.arguments import check_number
from fogwalk.errors import FogwalkError, suggest
from fogwalk.learning.agent import Agent
from fogwalk.learning.payload import Payload
from fogwalk.learning.relations import Relations
from fogwalk.world import World


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Handover(Payload):
    """How much each symbol mattered for reaching `goal`."""

    kind = "symbol importances"
    goal: str | None
    importance: Mapping[str, float]

    @classmethod
    def by_hand(cls, importance: Mapping[str, float], world: World) -> "Handover":
        """For the world's own goal. A symbol that is left out has an importance of 0."""
        names = world.symbols.names if world.symbols else ()
        if not (importance and names):
            lack = f"{world.name} has no symbols" if importance else "None were given"
            raise FogwalkError(f"Importances are numbers by the name of a symbol. {lack}.")
        for name, value in importance.items():
            if name not in names:
                raise FogwalkError(f"{world.name} has no symbol '{name}'. {suggest(name, names)}")
            check_number(name, value, "a number from -1e30 to 1e30", lambda n: abs(n) <= 1e30)
        return cls(world.goal, {name: float(importance.get(name, 0)) for name in names})

    @property
    def data(self) -> dict[str, Any]:
        importance = {str(name): float(value) for name, value in self.importance.items()}
        return {"goal": self.goal, "importance": importance}

    def as_json(self) -> dict[str, Any]:
        """Format 1 writes this kind without its name."""
        return self.data

    def refusal(self, world: World) -> str | None:
        if self.goal != world.goal:
            return (
                f"The importances were learned for the goal '{self.goal}', but the goal in "
                f"{world.name} is '{world.goal}'. Give both runs the same goal."
            )
        if not (world.symbols and set(world.symbols.names) & set(self.importance)):
            return f"{world.name} has none of the source's symbols, so nothing transfers."
        return None

    def controlled(self, control: str, seed: int) -> "Handover":
        values = np.array(list(self.importance.values()))
        others = np.array([name != self.goal for name in self.importance])
        if control == "goal-only":
            values[others] = 0
        elif control == "shuffled":
            rng = np.random.default_rng([seed, zlib.crc32(str(self.goal).encode())])
            values[others] = rng.permutation(values[others])
        elif control == "reversed":
            order = values.argsort(kind="stable")
            values[order] = values[order[::-1]]
        return Handover(self.goal, dict(zip(self.importance, values.tolist(), strict=True)))


def kind_given(agent: type[Agent]) -> str | None:
    rates_symbols = agent.importances is not Agent.importances
    return agent.gives_handover or (Handover.kind if rates_symbols else None)


def kind_taken(agent: type[Agent]) -> str | None:
    return agent.takes_handover or (Handover.kind if agent.takes_importance else None)


def has_controls(kind: str | None) -> bool:
    return kind in (Handover.kind, Relations.kind)


def payload_of(agent: Agent) -> Payload | None:
    """What the agent has to hand over now. This runs the agent's own code."""
    if kind := agent.gives_handover:
        data = agent.hand_over()
        if data is None or (isinstance(data, Relations) and kind == data.kind):
            return data
        return payload_from_json(Payload(kind, data).as_json())
    if (importance := agent.importances()) is None:
        return None
    return Handover(**Handover(agent.task.goal, importance).data)


def check_learned(payload: Payload, world: World, steps: int, goals: int) -> None:
    """Importances are learned at the goal."""
    if isinstance(payload, Handover) and not goals:
        raise FogwalkError(
            f"The source run has not reached its goal in {world.name} in {steps:,} steps, "
            "so it has nothing to hand over. Train it for longer."
        )


def payload_from_json(fields: Mapping[str, Any]) -> Payload:
    kind, data = (fields["kind"], fields["data"]) if "kind" in fields else (Handover.kind, fields)
    if kind == Handover.kind:
        return TypeAdapter(Handover).validate_python(data)
    if kind == Relations.kind:
        return Relations(**data)
    return Payload(str(kind), data)
