"""Running agents: the step loop, history, breakpoints and saves."""

from fogwalk.engine.debug.explanation import Change, Explanation, Option
from fogwalk.engine.replay.moment import Moment, Transition
from fogwalk.engine.replay.replayer import Progress
from fogwalk.engine.run import Run
from fogwalk.engine.run_spec import RunSpec
from fogwalk.engine.saves.read import MissingAgent
from fogwalk.engine.state.curve import Curve
from fogwalk.engine.state.faults import AgentFault
from fogwalk.world.core.episode import Episode

__all__ = [
    "AgentFault",
    "Change",
    "Curve",
    "Episode",
    "Explanation",
    "MissingAgent",
    "Moment",
    "Option",
    "Progress",
    "Run",
    "RunSpec",
    "Transition",
]
