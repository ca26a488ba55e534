"""What an agent with a memory of its own says of a step: its values, and its belief."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from fogwalk.analysis.belief import bayes_terms
from fogwalk.arrays import Floats
from fogwalk.engine.replay.moment import Moment, Transition
from fogwalk.engine.state.faults import AgentFault, agent_errors
from fogwalk.learning import Agent, Percept

MOST_STATES = 12


class BeliefChange(NamedTuple):
    """The two middle terms are known only if Bayes's rule gives the agent's new belief."""

    state: str
    before: float
    predicted: float | None  # after the action, and before the observation
    likelihood: float | None  # of that observation, on arriving in this state
    after: float


class BeliefUpdate(NamedTuple):
    states: list[BeliefChange]  # the likeliest, and at most MOST_STATES
    state_count: int  # how many were possible, before or after
    evidence: float | None  # the probability of the observation, by which the products are divided


def is_written_for_its_act(agent: Agent, method: str) -> bool:
    """Not if the agent has no such method, or has it from a parent with another `act`."""
    nearest = next(cls for cls in type(agent).__mro__ if {"act", method} & vars(cls).keys())
    return method in vars(nearest) and nearest is not Agent


def own_numbers(before: Moment, method: str, seen: Percept, faults: list[str]) -> Floats | None:
    """What `action_values` or `action_probabilities` gives. A mistake is added to `faults`."""
    agent = before.learner
    if not is_written_for_its_act(agent, method):
        return None
    shared = agent.task, *before.program.layout.constants.values()
    try:
        with agent_errors(before.agent), np.errstate(all="ignore"):
            given = getattr(deepcopy(agent, {id(each): each for each in shared}), method)(seen)
            if given is None:
                return None
            numbers = np.array(given, float)
            if numbers.shape != (agent.actions,):
                raise ValueError(f"it gave shape {numbers.shape}, and not one for each action")
            is_distribution = numbers.min() >= 0 and abs(numbers.sum() - 1) < 1e-4
            if method == "action_probabilities" and not is_distribution:
                raise ValueError("it must give probabilities that sum to 1")
            return numbers
    except AgentFault as fault:
        faults.append(f"The agent's `{method}` failed. {fault}")
        return None


def belief_update(before: Moment, after: Moment, move: Transition) -> BeliefUpdate | None:
    """None if the agent has no belief, or the episode has ended."""
    old, new = before.own_belief, after.own_belief
    if old is None or new is None or move.terminated:
        return None
    model = after.world.model
    predicted, joint = bayes_terms(model, old, move.action, move.next_observation)
    evidence = float(joint.sum())
    is_bayes = evidence > 0 and np.allclose(joint / evidence, new, rtol=1e-4, atol=1e-7)
    weight = np.maximum(old, new)
    possible = np.flatnonzero(weight + is_bayes * predicted)
    kept = possible[np.argsort(-weight[possible], kind="stable")[:MOST_STATES]]
    # A few states keep their own order, so that the rows stay put from step to step.
    order = np.sort(kept) if len(possible) <= 4 else kept[np.argsort(-new[kept], kind="stable")]
    changes = [
        BeliefChange(
            model.state_names[state],
            float(old[state]),
            float(predicted[state]) if is_bayes else None,
            float(joint[state] / predicted[state]) if is_bayes and predicted[state] else None,
            float(new[state]),
        )
        for state in order.tolist()
    ]
    return BeliefUpdate(changes, len(possible), evidence if is_bayes else None)
