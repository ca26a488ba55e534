"""What one run hands over to another. Only the two agents look inside it."""

import json
from typing import Any

import numpy as np

from fogwalk.world import World


class Payload:
    """JSON data, and the name of its kind. Each agent names the kinds it gives and takes."""

    def __init__(self, kind: str, data: Any) -> None:
        self.kind, self._text = kind, json.dumps(data, default=_from_numpy)

    def __repr__(self) -> str:
        return f"Payload({self.kind!r}, {self._text})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Payload) and self.as_json() == other.as_json()

    @property
    def data(self) -> Any:
        """A new copy each time, since many runs may start from one payload."""
        return json.loads(self._text)

    def as_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "data": self.data}

    def refusal(self, world: World) -> str | None:
        """Why it would mean nothing in `world`, if so."""
        return None

    def controlled(self, control: str, seed: int) -> "Payload":
        """Spoiled on purpose, for an experiment to show which part of it helps."""
        raise NotImplementedError(f"{self.kind} have no control '{control}'")


def _from_numpy(value: object) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    kind = "set" if isinstance(value, set) else type(value).__name__
    raise TypeError(f"a {kind} cannot be handed over. Use what JSON can hold.")
