"""What an agent senses."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

from fogwalk.arrays import Ints


class Senses(Protocol):
    """Works out the parts of a percept that most agents never read."""

    def view(self, state: int, observation: int, glance: int) -> Ints: ...

    def pose(self, observation: int) -> tuple[int, int, int]:
        """The x, y and heading that an observation tells. The heading is -1 if it tells none."""
        ...


class _PerceptFields(NamedTuple):
    obs: int
    instances: Ints  # the symbol instances in view, in ascending order
    symbols: Ints  # the symbol that each of those is an instance of


class Percept(_PerceptFields):
    """All that the agent senses at one moment. It unpacks as the three fields above."""

    _origin: tuple[Senses, int, int, int]  # and the arguments of its `view`

    def sensed_by(self, senses: Senses, state: int, observation: int, glance: int) -> Self:
        """For the engine, which says here where the rest is to come from."""
        self._origin = senses, state, observation, glance
        return self

    @cached_property
    def view(self) -> Ints:
        """[row, column]: UNSEEN, FLOOR, WALL or a symbol. The agent is in the middle, facing up."""
        senses, *where = self._known("view")
        return senses.view(*where)

    @cached_property
    def cell(self) -> tuple[int, int]:
        """The (x, y) that the observation tells."""
        return self._pose("cell")[:2]

    @cached_property
    def heading(self) -> int:
        """The way that the view faces: 0 up, 1 right, 2 down or 3 left."""
        return self._pose("heading")[2]

    def further_senses(self) -> Mapping[str, Any]:
        """Those of `view`, `cell` and `heading` that it has."""
        found = {name: getattr(self, name, None) for name in ("view", "cell", "heading")}
        return {name: value for name, value in found.items() if value is not None}

    def _pose(self, name: str) -> tuple[int, int, int]:
        senses, _, observation, _ = self._known(name)
        if (pose := senses.pose(observation))[2] < 0:
            raise AttributeError(
                f"`seen.{name}` does not exist in this world, whose observation is not the "
                "agent's cell. Test `task.tells_cell` first, or set `needs_cell = True`."
            )
        return pose

    def _known(self, name: str) -> tuple[Senses, int, int, int]:
        if "_origin" not in vars(self):
            raise AttributeError(f"this Percept was not sensed in a run. Set its `{name}` first.")
        return self._origin

    def _replace(self, **changes: Any) -> Self:
        changed = super()._replace(**changes)
        vars(changed).update(vars(self))
        return changed
