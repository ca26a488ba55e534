"""What an agent is, the toolkit it is written with, and how agents are found."""

from pydantic import Field

from fogwalk.formatting import figure
from fogwalk.learning import portable
from fogwalk.learning.agent import Agent, AgentParams, Family, Percept, Step, at_start
from fogwalk.learning.belief import Belief
from fogwalk.learning.component import Component
from fogwalk.learning.decay import DecayingAgent, HalfLife, decayed
from fogwalk.learning.equation import Equation, Term
from fogwalk.learning.exploration import (
    EpsilonGreedy,
    ExplorationRule,
    Roulette,
    Softmax,
    best,
    epsilon_greedy,
    epsilon_greedy_mean,
    epsilon_greedy_policy,
    roulette,
    roulette_policy,
    softmax,
    softmax_into,
    softmax_keeping,
    softmax_mean,
    softmax_policy,
)
from fogwalk.learning.handover import Handover
from fogwalk.learning.pictures import AlphaVectors, CellMap, Matrix, Picture
from fogwalk.learning.registry import (
    AgentBundle,
    AgentSpec,
    agent_problems,
    by_family,
    find_agent,
    installed_agent,
    list_agents,
    suggested_agent,
)
from fogwalk.learning.rng import Rng
from fogwalk.learning.task import Task
from fogwalk.learning.terms import name_terms, named_terms
from fogwalk.learning.traces import TracedTable, TracedValues
from fogwalk.world.grid.line_of_sight import FLOOR, UNSEEN, WALL

__all__ = [
    "FLOOR",
    "UNSEEN",
    "WALL",
    "Agent",
    "AgentBundle",
    "AgentParams",
    "AgentSpec",
    "AlphaVectors",
    "Belief",
    "CellMap",
    "Component",
    "DecayingAgent",
    "EpsilonGreedy",
    "Equation",
    "ExplorationRule",
    "Family",
    "Field",
    "HalfLife",
    "Handover",
    "Matrix",
    "Percept",
    "Picture",
    "Rng",
    "Roulette",
    "Softmax",
    "Step",
    "Task",
    "Term",
    "TracedTable",
    "TracedValues",
    "agent_problems",
    "at_start",
    "best",
    "by_family",
    "decayed",
    "epsilon_greedy",
    "epsilon_greedy_mean",
    "epsilon_greedy_policy",
    "figure",
    "find_agent",
    "installed_agent",
    "list_agents",
    "name_terms",
    "named_terms",
    "portable",
    "roulette",
    "roulette_policy",
    "softmax",
    "softmax_into",
    "softmax_keeping",
    "softmax_mean",
    "softmax_policy",
    "suggested_agent",
]
