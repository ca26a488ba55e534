"""Scoring episodes that are never cut, and so may never end."""

import math
from contextlib import suppress

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from fogwalk.analysis.dissection import NoNarrowCut, Solve, solve_by_dissection
from fogwalk.analysis.markov_chain import ENDS, GOAL, REWARD, Chain, among, steps_from
from fogwalk.analysis.metrics import Score
from fogwalk.arrays import Bools, Floats, Ints
from fogwalk.formatting import percent

TOLERANCE = 1e-12  # of an iterated value, as a share of the largest reward
_ITERATE_ABOVE = 20_000  # nodes
_MOST_SWEEPS = 5000
_MOST_NODES_SOLVED = 1_200_000
_DISSECT_ABOVE = 1_600_000  # entries; the factors of a map with more take over 400 MB


def factorised(system: csr_array, known: Floats) -> Floats:
    """NaN where that cannot be done."""
    if system.nnz > _DISSECT_ABOVE and len(known) <= _MOST_NODES_SOLVED:
        with suppress(NoNarrowCut, np.linalg.LinAlgError):
            return solve_by_dissection(system, known, _factorised_whole)
    return _factorised_whole(system, known)


def _factorised_whole(system: csr_array, known: Floats) -> Floats:
    unsolved = np.full(len(known), np.nan)
    if len(known) > _MOST_NODES_SOLVED:
        return unsolved
    try:
        # These systems are diagonally dominant, so they need no pivoting, which adds fill.
        factors = splu(
            system.tocsc(),
            "MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            panel_size=4,  # each column of a panel costs 20 bytes a node
            options={"SymmetricMode": True},
        )
    except RuntimeError:  # singular to working precision
        return unsolved
    return np.asarray(factors.solve(known), dtype=np.float64)


def score_unending(chain: Chain, discount: float, solve: Solve = factorised) -> Score:
    chain = chain.reachable()
    reward = chain.yields[:, REWARD]
    _, group = connected_components(chain.moves, connection="strong")
    trapped = _trapped(chain, group)
    in_traps = among(chain.moves, trapped)
    trap_rate = _long_run_rates(in_traps, reward[trapped], group[trapped], solve)

    # The visits to each passing node give everything that happens before an ending or a trap.
    passing = ~trapped
    out_of_passing = chain.moves[:, trapped][passing]
    leaves = chain.yields[passing, ENDS] + out_of_passing.sum(axis=1)
    visits = _visits(among(chain.moves, passing), leaves, chain.start[passing], solve)
    enters_trap = chain.start[trapped] + visits @ out_of_passing
    total, goal_rate = (float(visits @ chain.yields[passing, kind]) for kind in (REWARD, GOAL))

    notes = []
    if np.isnan(visits).any():
        notes.append(
            "The episodes are too long, or the world is too large, to compute "
            "undiscounted totals with no step limit. Give a horizon."
        )
    if trapped.any():
        never = float(enters_trap.sum())
        share = f"{percent(never)} of" if math.isfinite(never) else "Some"
        notes.append(
            f"{share} episodes never end, so the mean number of steps is infinite and the "
            "reward per step is the long-run rate in those episodes."
        )
        steps, rate = math.inf, float(enters_trap @ trap_rate) / never if never else math.nan
        if reward[trapped].any():
            drifts = abs(rate) > TOLERANCE * np.abs(reward[trapped]).max()
            total = math.copysign(math.inf, rate) if drifts else math.nan
    else:
        steps = float(visits.sum())
        rate = total / steps

    if discount < 1:
        value = float(chain.start @ discounted_values(chain.moves, reward, discount, solve))
    else:
        value = total
        if reward[trapped].any():
            notes.append("With discount 1 their rewards have no finite sum. Give a horizon.")
    return Score(value, float(np.clip(goal_rate, 0, 1)), steps, rate, total, tuple(notes))


def discounted_values(
    moves: csr_array, reward: Floats, discount: float, solve: Solve = factorised
) -> Floats:
    """Each node's expected discounted return, for a discount below 1."""
    sweeps = math.log(TOLERANCE * (1 - discount)) / math.log(max(discount, TOLERANCE))
    if len(reward) <= _ITERATE_ABOVE or sweeps > _MOST_SWEEPS:
        return solve(csr_array(eye_array(len(reward)) - discount * moves), reward)
    values = reward
    for _ in range(math.ceil(sweeps)):
        values = reward + discount * (moves @ values)
    return values


def undiscounted_values(chain: Chain) -> Floats:
    """Each node's expected total: ±∞ where rewards may pile up for ever, and NaN if they swing."""
    reward = chain.yields[:, REWARD]
    _, group = connected_components(chain.moves, connection="strong")
    trapped, rate = _trapped(chain, group), np.zeros(len(reward))
    in_traps = among(chain.moves, trapped)
    rate[trapped] = _long_run_rates(in_traps, reward[trapped], group[trapped], factorised)
    drift = np.sign(rate) * (np.abs(rate) > TOLERANCE * np.abs(reward).max())
    values, backwards = np.zeros(len(reward)), csr_array(chain.moves.T)
    for sign, total in (1, np.inf), (-1, -np.inf), (0, np.nan):
        if (endless := trapped & (reward != 0) & (drift == sign)).any():
            with np.errstate(invalid="ignore"):
                values[np.isfinite(steps_from(backwards, endless))] += total
    if (passing := ~trapped & (values == 0)).any():
        system = csr_array(eye_array(int(passing.sum())) - among(chain.moves, passing))
        values[passing] = factorised(system, reward[passing])
    return values


def _trapped(chain: Chain, group: Ints) -> Bools:
    """The nodes of those strongly connected groups that an episode neither leaves nor ends in."""
    source, target = chain.moves.nonzero()
    exits = np.concatenate(
        [source[group[source] != group[target]], np.flatnonzero(chain.yields[:, ENDS])]
    )
    return ~np.isin(group, group[exits])


def _long_run_rates(moves: csr_array, reward: Floats, group: Ints, solve: Solve) -> Floats:
    """The reward per step in each node's trap: that of a tour from one anchor back to it."""
    if not reward.any():
        return np.zeros(len(reward))
    _, anchors, trap = np.unique(group, return_index=True, return_inverse=True)
    is_anchor = np.zeros(len(reward))
    is_anchor[anchors] = 1
    tour = csr_array(moves @ diags_array(1 - is_anchor))
    visits = _visits(tour, moves @ is_anchor, is_anchor, solve)
    return (np.bincount(trap, visits * reward) / np.bincount(trap, visits))[trap]


def _visits(moves: csr_array, leaves: Floats, start: Floats, solve: Solve) -> Floats:
    """The expected visits to each node before leaving; NaN if rounding has swamped them."""
    if not len(start):
        return start
    # Summing the ways out keeps the digits that 1 − (chance of staying) would lose.
    system = csr_array((diags_array(moves.diagonal()) - moves).T)
    system = csr_array(system + diags_array(leaves - system.sum(axis=0)))
    visits = solve(system, start)
    everyone_leaves = abs(visits @ leaves - start.sum()) <= 1e-6 * start.sum()
    return visits if everyone_leaves else np.full(len(start), np.nan)
