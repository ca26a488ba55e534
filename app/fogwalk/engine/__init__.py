"""Running agents: the step loop, history, breakpoints and saves."""

from fogwalk.engine.curve import Curve
from fogwalk.engine.explanation import Change, Explanation, Option
from fogwalk.engine.faults import AgentFault
from fogwalk.engine.moment import Moment, Transition
from fogwalk.engine.player import Progress
from fogwalk.engine.run import Run
from fogwalk.engine.saves import MissingAgent
from fogwalk.world.episode import Episode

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
    "Transition",
]
