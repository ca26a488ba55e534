"""All that an agent holds, as one flat list of attributes."""

from collections.abc import Collection, Iterator
from enum import Enum
from functools import reduce
from numbers import Real
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from fogwalk.engine.state import python_attributes
from fogwalk.learning import Agent, AgentSpec, Rng, Task
from fogwalk.learning.component import Axis, Component, ConstantTable, Scratch
from fogwalk.learning.tables import ComputedTable, is_table, views_of


class Attribute(NamedTuple):
    value: Any
    axes: tuple[Axis, ...] = ()


def attributes_of(agent: Agent, fresh: Agent, spec: AgentSpec) -> dict[str, Attribute]:
    """By path, such as "model.count". `fresh`, straight from `setup`, still knows the axes."""
    classes, entered = spec.classes, {id(agent)}

    def flatten(owner: Any, pattern: Any, prefix: str) -> Iterator[tuple[str, Attribute]]:
        for name, value in vars(owner).items():
            path, first = prefix + name, vars(pattern).get(name)
            if (
                isinstance(value, Task | Rng)
                or isinstance(first, Scratch | ConstantTable)
                or python_attributes.is_code(value)
            ):
                continue
            if table := views_of(value, first).get(""):
                yield path, Attribute(table.values(), table.axes)
            elif not (has_attributes(value, classes) and has_attributes(first, classes)):
                yield path, Attribute(value)
            elif id(value) not in entered:
                entered.add(id(value))
                yield from flatten(value, first, f"{path}.")

    return dict(flatten(agent, fresh, ""))


def has_attributes(value: Any, classes: Collection[str]) -> bool:
    """Whether it is a component, or a plain object of one of the agent's own `classes`."""
    is_own = type(value).__name__ in classes and not isinstance(value, Enum | Collection | Real)
    return isinstance(value, Component) or (is_own and hasattr(value, "__dict__"))


def assign(agent: Agent, path: str, value: Any) -> None:
    *owners, name = path.split(".")
    held = vars(reduce(getattr, owners, agent))
    if isinstance(table := held.get(name), ComputedTable):
        table.assign(value)
    else:
        held[name] = value


def is_numeric(value: Any) -> bool:
    return is_table(value) or isinstance(value, Real | np.bool_)


def are_equal(one: Any, other: Any, spec: AgentSpec, tolerance: float = 0.0) -> bool:
    if is_numeric(one) and is_numeric(other):
        one, other = np.asarray(one, float), np.asarray(other, float)
        return one.shape == other.shape and np.allclose(one, other, tolerance, tolerance)
    try:
        return bool(
            python_attributes.encode(one, spec.classes)
            == python_attributes.encode(other, spec.classes)
        )
    except python_attributes.Unsaveable:
        return bool(cloudpickle.dumps(one) == cloudpickle.dumps(other))
