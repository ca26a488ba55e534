"""What a user can do to a run. Each is recorded, and done again in every replay."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from fogwalk.arrays import Floats
from fogwalk.engine.loop import begin_episode
from fogwalk.engine.machine import Machine
from fogwalk.world import World


class _Intervention(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
    step: int = Field(ge=0)  # how many steps had been taken


class Steer(_Intervention):
    """The next step takes this action, whatever the agent chooses."""

    kind: Literal["steer"] = "steer"
    action: int = Field(ge=0)

    def describe(self, world: World) -> str:
        return f"Steered {world.model.action_names[self.action]}"


class Move(_Intervention):
    """Cuts the episode short, and starts the next in this state."""

    kind: Literal["move"] = "move"
    state: int = Field(ge=0)

    def describe(self, world: World) -> str:
        return f"Moved the agent to {world.model.state_names[self.state]}"

    def apply(self, machine: Machine, log: Floats) -> None:
        world, sightings = machine.blueprint.dynamics.root, machine.blueprint.sightings.root
        with machine.editing() as state:
            walk = state.walk
            if walk.episode_steps:
                state.agent.cut_short(sightings.percept(walk.state, walk.observation))
                walk.end_episode(False, log)
            begin_episode(state, world, sightings, self.state)


class Retune(_Intervention):
    """Gives parameters new values."""

    kind: Literal["retune"] = "retune"
    params: dict[str, Any]

    def describe(self, world: World) -> str:
        return "Set " + ", ".join(f"{name} = {value}" for name, value in self.params.items())

    def apply(self, machine: Machine, log: Floats) -> None:
        with machine.editing() as state:
            vars(state.agent).update(self.params)


Intervention = Annotated[Steer | Move | Retune, Field(discriminator="kind")]
