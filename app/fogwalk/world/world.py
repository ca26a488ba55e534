"""A world: its model, and what is needed to draw it and talk about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fogwalk.arguments import checked
from fogwalk.arrays import Ints
from fogwalk.config.diagnostics import Findings
from fogwalk.errors import FogwalkError, suggest
from fogwalk.world.core.model import Model
from fogwalk.world.core.source import Place, WorldSource
from fogwalk.world.core.spec import Common
from fogwalk.world.graph_layout import Graph
from fogwalk.world.grid.geometry import Grid
from fogwalk.world.grid.names import parse_cell
from fogwalk.world.grid.symbols import Symbols
from fogwalk.world.grid.views import ObservedViews
from fogwalk.world.placement import Placement
from fogwalk.world.shortest_paths import steps_to_goal

_LEAST_STEP_LIMIT = 1000
_STEPS_PER_STATE = 4


@dataclass(frozen=True, eq=False, repr=False)
class World:
    """Has a `grid` or a `graph`, never both."""

    name: str
    description: str
    source: WorldSource
    model: Model
    step_limit: int
    goal: str | None = None  # the symbol, cell or state that was named as the goal
    grid: Grid | None = None
    graph: Graph | None = None
    symbols: Symbols | None = None
    views: ObservedViews | None = None  # where the view is the observation
    notes: Sequence[str] = ()  # what had to be assumed in reading the file
    path: Path | None = None
    settings: Mapping[str, float] = field(default_factory=dict)  # those that an option may replace
    changes: tuple[tuple[int, "World"], ...] = ()  # still to come: a step, and the world from then
    as_read: "World | None" = None  # what its source gives, if a run has changed that into this
    renumbered: Ints | None = None  # by observation as it would be numbered alone, its number here

    def __repr__(self) -> str:
        return f"<World {self.name!r}: {self.model.states} states, {self.model.actions} actions>"

    @property
    def goals(self) -> tuple[str, ...]:
        """The symbols that may be chosen as the goal."""
        return self.grid.symbol_names if self.grid else ()

    @property
    def sees_more_than_it_observes(self) -> bool:
        """Whether the agent has sight that is not part of the model's observation."""
        return bool(self.grid and self.grid.has_sight and not self.grid.observes_view)

    @cached_property
    def steps_to_goal(self) -> Ints:
        """By state, the fewest steps to a goal if every chance falls well, or -1."""
        return steps_to_goal(self.model)

    @cached_property
    def shortest_path(self) -> int | None:
        """The fewest steps to a goal from the best placed start."""
        steps = self.steps_to_goal[self.model.start > 0]
        return int(steps[steps > 0].min()) if (steps > 0).any() else None

    @checked
    def at(self, step: int) -> "World":
        """What the file's `[[changes]]` have made of it once a run has taken this many steps."""
        first = self.as_read or self
        done = sum(due <= step for due, _ in first.changes)
        return first._later[done - 1] if done else first

    @cached_property
    def _later(self) -> list["World"]:
        return [
            replace(world, path=self.path, changes=self.changes[done:], as_read=self)
            for done, (_, world) in enumerate(self.changes, 1)
        ]

    @checked
    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write it in the format that the path's ending names: .tables, .toml or .pomdp."""
        from fogwalk.world.convert import convert_world

        convert_world(self, path, force=force)

    @checked
    def states_at(self, place: Place) -> Ints:
        """The states of a cell, such as "12,7" or (12, 7), or the state with this name.

        A cell's first state is the one in which the agent carries least.
        """
        names = self.model.state_names
        if isinstance(place, str) and place in names and not (self.grid and parse_cell(place)):
            return np.array([names.index(place)])
        if self.grid is None:
            cell = parse_cell(place) if isinstance(place, str) else place
            drawn = self.graph
            if cell and isinstance(drawn, Placement) and len(found := drawn.states_in(*cell)):
                return found
            raise FogwalkError(f"There is no state '{place}'. {suggest(str(place), names)}")
        cell = parse_cell(place) if isinstance(place, str) else place
        if cell is None:
            full = f", or name a state, as {names[-1]}" * bool(self.grid.items)
            raise FogwalkError(
                f"'{place}' is not a cell. Write its column and row, as {names[0]}{full}."
            )
        if fault := self.grid.cell_fault(*cell):
            raise FogwalkError(fault)
        x, y = cell
        firsts = np.unique(self.grid.first_states[:, y, x])
        return (firsts[firsts >= 0, None] + np.arange(self.grid.state_count[y, x])).ravel()


def assemble(
    spec: Common, source: WorldSource, model: Model, findings: Findings, **parts: Any
) -> World:
    """The world, after the checks that every kind of world shares."""
    world = World(
        name=spec.name or Path(source.file_name).stem,
        description=spec.description,
        source=source,
        model=model,
        step_limit=spec.step_limit or max(_LEAST_STEP_LIMIT, _STEPS_PER_STATE * model.states),
        **parts,
    )
    has_goal = world.grid.goal.any() if world.grid else model.outcomes.reaches_goal.any()
    # A map's own check has found a way for compass moves, and no shortest path repeats a state.
    is_plain = world.grid and world.grid.is_plain and not world.grid.has_headings
    is_assured = is_plain and world.step_limit >= model.states
    if is_assured or not (has_goal or world.goal):
        return world
    if world.shortest_path is None:
        message = "The goal cannot be reached from the start. Add an action that leads there."
        findings.add(message, "goal" if world.goal else "motion" if world.grid else "states")
    elif world.step_limit < world.shortest_path:
        findings.add(
            f"The step limit is {world.step_limit}, but the goal is {world.shortest_path} steps "
            f"away. Raise it to {world.shortest_path} or more.",
            "step_limit",
        )
    return world
