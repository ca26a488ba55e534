"""What a user can do to a run. Each is recorded, and done again in every replay."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from fogwalk.arrays import Floats
from fogwalk.engine.simulator import Simulator
from fogwalk.errors import FogwalkError, suggest
from fogwalk.learning import AgentSpec
from fogwalk.world import World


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
        with simulator.editing() as state:
            env, sightings = state.env, simulator.program.sightings.root
            if env.episode_steps:
                seen = sightings.percept(env.state, env.row(), env.observation, env.glance())
                state.agent.cut_short(seen)
                env.end_episode(False, log)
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


Intervention = Annotated[ForceAction | Teleport | SetParams, Field(discriminator="kind")]
