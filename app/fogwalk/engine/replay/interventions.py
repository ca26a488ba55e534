"""What a user can do to a run. Each is recorded, and done again in every replay."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from fogwalk.arrays import Floats
from fogwalk.engine.run_spec import RunSpec
from fogwalk.engine.simulator import Simulator
from fogwalk.errors import FogwalkError, suggest
from fogwalk.learning import AgentSpec
from fogwalk.world import World, WorldSource, world_from_source
from fogwalk.world.settings import settings_of


class _Intervention(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
    step: int = Field(ge=0)  # how many steps had been taken


class ForceAction(_Intervention):
    """The next step takes this action, whatever the agent chooses."""

    kind: Literal["steer"] = "steer"
    action: int = Field(ge=0)

    @classmethod
    def checked(cls, step: int, world: World, action: int | str) -> Self:
        names = world.model.action_names
        if action not in names and action not in range(len(names)):
            raise FogwalkError(f"There is no action '{action}'. {suggest(str(action), names)}")
        return cls(
            step=step, action=names.index(action) if isinstance(action, str) else int(action)
        )

    def describe(self, world: World) -> str:
        return f"Steered {world.model.action_names[self.action]}"


class Teleport(_Intervention):
    """Cuts the episode short, and starts the next in this state."""

    kind: Literal["move"] = "move"
    state: int = Field(ge=0)

    @classmethod
    def checked(cls, step: int, world: World, place: int | str | tuple[int, int]) -> Self:
        model = world.model
        state = int(world.states_at(place)[0] if isinstance(place, str | tuple) else place)
        if not 0 <= state < model.states:
            raise FogwalkError(f"There is no state {state}: they run from 0 to {model.states - 1}.")
        if model.terminal[state]:
            name = model.state_names[state]
            raise FogwalkError(f"Episodes end at {name}, so none can start there. Pick another.")
        return cls(step=step, state=state)

    def describe(self, world: World) -> str:
        return f"Moved the agent to {world.model.state_names[self.state]}"

    def apply(self, simulator: Simulator, log: Floats) -> None:
        simulator.cut_episode(log)
        simulator.begin_episode(self.state)


class SetParams(_Intervention):
    """Gives parameters new values."""

    kind: Literal["retune"] = "retune"
    params: dict[str, Any]

    @classmethod
    def checked(
        cls, step: int, agent: AgentSpec, present: dict[str, Any], changes: dict[str, Any]
    ) -> Self:
        checked = agent.checked_params(present | changes)
        if fixed := next(filter(agent.matters_only_at_start, changes), None):
            raise FogwalkError(f"'{fixed}' only matters at step 0. Start a new run to change it.")
        return cls(step=step, params={name: checked[name] for name in changes})

    def describe(self, world: World) -> str:
        return "Set " + ", ".join(f"{name} = {value}" for name, value in self.params.items())

    def apply(self, simulator: Simulator, log: Floats) -> None:
        with simulator.editing() as state:
            vars(state.agent).update(self.params)


class CannotCarry(FogwalkError):
    """The run cannot go on in that world, though a new one might start there."""


class ChangeWorld(_Intervention):
    """The run goes on in another world, whose own `[[changes]]` count the run's steps."""

    kind: Literal["world"] = "world"
    source: WorldSource

    @classmethod
    def checked(cls, step: int, spec: RunSpec, world: World) -> Self:
        before, after = spec.world.model.action_names, world.model.action_names
        if before != after:
            raise CannotCarry(
                f"The agent's actions are {', '.join(before)}, but {world.name} has "
                f"{', '.join(after)}. That takes a new run."
            )
        try:
            spec.check_can_run_in(world.at(step))
        except FogwalkError as refusal:
            raise CannotCarry(str(refusal)) from None
        change = cls(step=step, source=world.source)
        vars(change)["world"] = world.at(step)
        return change

    @cached_property
    def world(self) -> World:
        return world_from_source(self.source, saved=True).at(self.step)

    def describe(self, world: World) -> str:
        before, after = settings_of(world), settings_of(self.world)
        moved = [
            f"{name} = {value:g}" for name, value in after.items() if value != before.get(name)
        ]
        if moved and self.source.text == world.source.text:
            return f"Set the world's {', '.join(moved)}"
        if self.source.file_name == world.source.file_name:
            return "Edited the world"
        return f"Changed the world to {self.world.name}"


Intervention = Annotated[
    ForceAction | Teleport | SetParams | ChangeWorld, Field(discriminator="kind")
]


def world_changes(
    first: World, interventions: Iterable[Intervention], until: int
) -> Iterator[tuple[int, World]]:
    """Each step up to `until` at which the world changes, by its file or by hand, and to what.

    At one step, the file's own change comes before any intervention.
    """
    world = first
    for made in (*(each for each in interventions if isinstance(each, ChangeWorld)), None):
        while world.changes and (step := world.changes[0][0]) <= (made.step if made else until):
            yield step, (world := world.at(step))
        if made:
            yield made.step, (world := made.world)


def world_before(first: World, interventions: Sequence[Intervention], index: int) -> World:
    """The one that an intervention was made in, as far as its states and actions go."""
    made = (each for each in reversed(interventions[:index]) if isinstance(each, ChangeWorld))
    return next((each.world for each in made), first).at(interventions[index].step)
