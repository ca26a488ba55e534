"""Setting a new run up at step 0."""

from collections.abc import Mapping
from typing import Any

from fogwalk.engine.program import Program
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.replay.replayer import Replayer, begin
from fogwalk.engine.simulator import Simulator
from fogwalk.engine.transfer import warm_start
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
) -> tuple[Replayer, list[str]]:
    """The replayer, and what to tell the user about the tables carried from `earlier`."""
    if refusal := agent.refusal(world):
        raise FogwalkError(refusal)
    if handover:
        warm_start.check_handover(handover, world, agent)
    elif earlier and earlier.world.goal == world.goal:
        handover = earlier.learner.task.handover
    simulator = Simulator(Program(world, agent, seed, agent.checked_params(params), handover))
    notices = []
    if earlier:
        blank = begin(simulator).moment()
        with simulator.editing() as state:
            notices = warm_start.carry_tables(earlier, blank, state.agent)
    simulator.begin_episode()
    return begin(simulator), notices
