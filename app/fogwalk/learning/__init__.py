"""What an agent is, the toolkit it is written with, and how agents are found."""

from pydantic import Field

from fogwalk.formatting import figure
from fogwalk.learning.agent import Agent, AgentParams, Percept, Step, at_start
from fogwalk.learning.component import Component
from fogwalk.learning.exploration import (
    best,
    epsilon_greedy,
    epsilon_greedy_mean,
    epsilon_greedy_policy,
    roulette,
    roulette_policy,
    softmax,
    softmax_into,
    softmax_mean,
    softmax_policy,
)
from fogwalk.learning.handover import Handover
from fogwalk.learning.registry import (
    AgentBundle,
    AgentSpec,
    agent_problems,
    find_agent,
    installed_agent,
    list_agents,
    suggested_agent,
)
from fogwalk.learning.rng import Rng
from fogwalk.learning.task import Task
from fogwalk.learning.traces import TracedTable, TracedValues

__all__ = [
    "Agent",
    "AgentBundle",
    "AgentParams",
    "AgentSpec",
    "Component",
    "Field",
    "Handover",
    "Percept",
    "Rng",
    "Step",
    "Task",
    "TracedTable",
    "TracedValues",
    "agent_problems",
    "at_start",
    "best",
    "epsilon_greedy",
    "epsilon_greedy_mean",
    "epsilon_greedy_policy",
    "figure",
    "find_agent",
    "installed_agent",
    "list_agents",
    "roulette",
    "roulette_policy",
    "softmax",
    "softmax_into",
    "softmax_mean",
    "softmax_policy",
    "suggested_agent",
]
