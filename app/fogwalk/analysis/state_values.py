"""The exact value of each state and action, for episodes that are never cut."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from fogwalk.analysis.infinite_horizon import discounted_values, undiscounted_values
from fogwalk.analysis.markov_chain import ENDS, REWARD, Situations, steps_from, yields_of
from fogwalk.analysis.mdp_optimum import optimal_actions
from fogwalk.arrays import Bools, Floats
from fogwalk.world.core.model import Model
from fogwalk.world.core.sparse import owners


def policy_values(model: Model, choices: Floats) -> Floats:
    """Vπ by state, for probabilities by state and action. NaN where the return has no sum."""
    return _values(_seen_whole(model), choices, model.discount)


def optimal_action_values(model: Model) -> Floats | None:
    """Q* by state and action. None if it has no bound above, or could not be established."""
    states = _seen_whole(model)
    safe = _avoids_endless_cost(states) if model.discount == 1 else np.ones(states.rows.shape, bool)
    is_lost = ~safe.any(axis=1)
    # Each unsafe action gives way to a safe one, and a lost state to one more row, which just ends.
    stand_in = np.where(is_lost, len(states.yields), states.rows[:, 0] + safe.argmax(axis=1))
    leads_to = csr_array(vstack([states.leads_to, csr_array((1, model.states))]))
    bounded = replace(
        states,
        rows=np.where(safe, states.rows, stand_in[:, None]),
        leads_to=leads_to,
        yields=np.vstack([states.yields, np.eye(3)[ENDS]]),
    )
    if (actions := optimal_actions(bounded, model.discount)) is None:
        return None
    values = _values(bounded, np.eye(model.actions)[actions], model.discount)
    if not np.isfinite(values).all():
        return None
    worth = states.yields[:, REWARD] + model.discount * (states.leads_to @ values)
    return np.where(safe, worth[states.rows], -np.inf)


def _values(states: Situations, choices: Floats, discount: float) -> Floats:
    chain = states.chain(choices)
    if discount == 1:
        return undiscounted_values(chain)
    return discounted_values(chain.moves, chain.yields[:, REWARD], discount)


def _seen_whole(model: Model) -> Situations:
    """One situation for each state, whether or not an episode can come to it."""
    outcomes, count = model.outcomes, model.states
    rows, goes_on = np.arange(count * model.actions), ~outcomes.ends
    moves = owners(outcomes.first)[goes_on], outcomes.next_state[goes_on]
    return Situations(
        state=np.arange(count),
        start=np.full(count, 1 / count),
        sees=csr_array(eye_array(count)),
        rows=rows.reshape(count, model.actions),
        leads_to=csr_array((outcomes.probability[goes_on], moves), shape=(len(rows), count)),
        yields=yields_of(model),
    )


def _avoids_endless_cost(states: Situations) -> Bools:
    """By state and action: false if it may lead to where every step costs and none ends."""
    relieves = ((states.yields[:, ENDS] > 0) | (states.yields[:, REWARD] >= 0))[states.rows]
    safe = np.ones(states.rows.shape, bool)
    while (relief := np.asarray((relieves & safe).any(axis=1))).any():
        backwards = csr_array(states.chain(safe.astype(float)).moves.T)
        is_lost = np.isinf(steps_from(backwards, relief))
        still = safe & ~is_lost[:, None] & ((states.leads_to @ is_lost)[states.rows] == 0)
        if np.array_equal(still, safe):
            return safe
        safe = still
    return np.zeros_like(safe)
