"""Setting a new run up at step 0."""

from collections.abc import Mapping
from typing import Any

from fogwalk.engine import carrying
from fogwalk.engine.blueprint import Blueprint
from fogwalk.engine.machine import Machine
from fogwalk.engine.moment import Moment
from fogwalk.engine.player import Player, begin
from fogwalk.errors import FogwalkError
from fogwalk.learning import AgentSpec, Handover
from fogwalk.world import World


def start(
    world: World,
    agent: AgentSpec,
    seed: int,
    params: Mapping[str, Any],
    handover: Handover | None,
    earlier: Moment | None,
) -> tuple[Player, list[str]]:
    """The player, and what the user should be told about the tables carried from `earlier`."""
    if refusal := agent.refusal(world):
        raise FogwalkError(refusal)
    if handover:
        carrying.check_handover(handover, world, agent)
    elif earlier and earlier.world.goal == world.goal:
        handover = earlier.learner.task.handover
    machine = Machine(Blueprint(world, agent, seed, agent.checked_params(params), handover))
    notices = []
    if earlier:
        blank = begin(machine).moment()
        with machine.editing() as state:
            notices = carrying.carry_tables(earlier, blank, state.agent)
    machine.begin_episode()
    return begin(machine), notices
