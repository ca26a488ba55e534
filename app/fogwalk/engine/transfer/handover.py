"""Taking a payload from a run, for another run to start with."""

from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.state.faults import agent_errors
from fogwalk.errors import FogwalkError
from fogwalk.learning import list_agents
from fogwalk.learning.handover import check_learned, payload_of
from fogwalk.learning.payload import Payload


def handover_of(source: Moment) -> Payload:
    with agent_errors(source.agent):
        payload = payload_of(source.learner)
    if payload is None:
        givers = ", ".join(spec.name for spec in list_agents() if spec.gives)
        remedy = "Train it for longer." if source.agent.gives else f"Transfer from: {givers}."
        raise FogwalkError(f"{source.agent.name} has nothing to hand over. {remedy}")
    check_learned(payload, source.world, source.steps, source.goals)
    return payload
