"""What an agent is told about its world before the first step."""

from dataclasses import fields, replace
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fogwalk.errors import suggest
from fogwalk.learning.component import Axis, ConstantTable, Table
from fogwalk.learning.payload import Payload
from fogwalk.world import World
from fogwalk.world.core.model import Model, Outcomes, Sensor

_Kind = TypeVar("_Kind")
_read_only_models: WeakKeyDictionary[Model, Model] = WeakKeyDictionary()


class Task:
    """The sizes and names of things. Only an agent that is `given_model` learns what moves do."""

    def __init__(self, world: World, handover: Payload | None, given_model: bool = False) -> None:
        model, symbols, grid = world.model, world.symbols, world.grid
        self.observations = model.observations
        self.actions = model.actions
        self.symbol_names: tuple[str, ...] = symbols.names if symbols else ()
        self.symbols = len(self.symbol_names)
        self.instances = len(symbols.instance_symbol) if symbols else 0
        self.view_size = grid.sight.side if grid and grid.has_sight else 1  # rows, and columns
        self.tells_cell = bool(grid and grid.tells_cell)  # whether there is a `seen.cell`
        self.has_headings = bool(grid and grid.has_headings)  # whether it can turn
        self.discount = model.discount
        self.step_limit = world.step_limit
        self.goal = world.goal
        self.handover: Any = handover  # of the kind that the agent takes, or None
        self.observation_names = model.observation_names
        self.action_names = model.action_names
        self._action_marks = model.action_marks
        self._source = world.source.model_copy(update={"file_name": ""})
        self._changes_to_come = len(world.changes)
        self._model = model if given_model else None

    @property
    def model(self) -> Model:
        """The world's rules, read-only. It is the same object in every run of one world."""
        if self._model is None:
            raise AttributeError(
                "`task.model` is only for an agent that declares `given_model = True`. "
                "Add that line to the class."
            )
        if self._model not in _read_only_models:
            _read_only_models[self._model] = _read_only(self._model)
        return _read_only_models[self._model]

    def has_world_of(self, other: "Task") -> bool:
        """Whether both are in the same world, unedited. It is meant for `inherit`."""
        return (self._source, self._changes_to_come) == (other._source, other._changes_to_come)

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

    def constant(self, values: ArrayLike, dtype: DTypeLike | None = None) -> NDArray[Any]:
        """A read-only array. It is not copied into checkpoints or saves, however large it is."""
        is_safe = isinstance(values, np.ndarray) and not values.flags.writeable
        table = np.array(values, dtype, copy=None if is_safe else True, order="C")
        return _read_only(table.view(ConstantTable))

    def pair(self, obs: int, action: int) -> str:
        """An observation and an action as a formula shows them: `12,7 →`."""
        mark = self._action_marks[action]
        return f"{self.observation_names[obs]}{' ' if len(mark) == 1 else ' · '}{mark}"


def _read_only(value: _Kind) -> _Kind:
    """A view of an array, or a dataclass with views of its arrays."""
    result: Any = value
    if isinstance(value, np.ndarray):
        result = value.view()
        result.flags.writeable = False
    elif isinstance(value, Model | Outcomes | Sensor):
        parts = {field.name: _read_only(getattr(value, field.name)) for field in fields(value)}
        result = replace(value, **parts)
    return cast(_Kind, result)
