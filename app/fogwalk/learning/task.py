"""What an agent is told about its world before the first step."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fogwalk.errors import suggest
from fogwalk.learning.component import Axis, Table
from fogwalk.learning.payload import Payload
from fogwalk.world import World


class Task:
    """The sizes and names of things, but nothing of the hidden state or of what moves do."""

    def __init__(self, world: World, handover: Payload | None) -> None:
        model, symbols = world.model, world.symbols
        self.observations = model.observations
        self.actions = model.actions
        self.symbol_names: tuple[str, ...] = symbols.names if symbols else ()
        self.symbols = len(self.symbol_names)
        self.instances = len(symbols.instance_symbol) if symbols else 0
        self.discount = model.discount
        self.step_limit = world.step_limit
        self.goal = world.goal
        self.handover: Any = handover  # of the kind that the agent takes, or None
        self.observation_names = model.observation_names
        self.action_names = model.action_names
        self._action_marks = model.action_marks
        self._source = world.source.model_copy(update={"file_name": ""})

    def has_world_of(self, other: "Task") -> bool:
        """Whether both are in the same world, unedited. It is meant for `inherit`."""
        return self._source == other._source

    def table(self, *axes: Axis | int, fill: float = 0.0, dtype: DTypeLike = float) -> NDArray[Any]:
        """An array with one axis for each of `axes`: a kind of thing, or a plain length."""
        sizes: dict[str, int] = {
            "observation": self.observations,
            "action": self.actions,
            "symbol": self.symbols,
            "instance": self.instances,
        }
        for axis in axes:
            if isinstance(axis, str) and axis not in sizes:
                raise ValueError(f"a table has no axis '{axis}'. {suggest(axis, sizes)}")
        shape = [sizes[axis] if isinstance(axis, str) else axis for axis in axes]
        table = np.full(shape, fill, dtype).view(Table)
        table.axes = tuple(axis if isinstance(axis, str) else "index" for axis in axes)
        return table

    def pair(self, obs: int, action: int) -> str:
        """An observation and an action as a formula shows them: `12,7 →`."""
        mark = self._action_marks[action]
        return f"{self.observation_names[obs]}{' ' if len(mark) == 1 else ' · '}{mark}"
