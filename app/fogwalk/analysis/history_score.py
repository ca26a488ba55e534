"""Scoring a policy by history exactly, where that takes no more than about a second."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import bicgstab

from fogwalk.analysis.cancellation import scored
from fogwalk.analysis.histories import Histories
from fogwalk.analysis.history_chain import history_chain, move_count
from fogwalk.analysis.infinite_horizon import factorised, score_unending
from fogwalk.analysis.metrics import Score
from fogwalk.analysis.policy_evaluation import check_horizon, score_chain
from fogwalk.arrays import Floats
from fogwalk.world.core.model import Model

_MOST_MOVES = 3_000_000  # between the chain's nodes
_MOST_WORK = 1e9  # multiplications
_FEW_NODES = 2000  # which can be treated as dense
_ROUNDING = 1e-14  # a residual this small beside the solution is as good as a factorisation's
_RESTARTS = 4


class _Unsolved(Exception):
    pass


def history_score(
    model: Model, histories: Histories, policy: Floats, horizon: int | None
) -> Score | None:
    """None where playing episodes is the better way. That never depends on the clock."""
    if horizon is not None:
        check_horizon(horizon)
    if move_count(model, histories) > _MOST_MOVES:
        return None
    chain = history_chain(model, histories).chain(policy).reachable()
    if horizon is not None:
        is_quick = len(chain.start) <= _FEW_NODES or horizon * chain.moves.nnz <= _MOST_WORK
        return score_chain(chain, model.discount, horizon) if is_quick else None
    try:
        return scored(lambda each: score_unending(each, model.discount, _iterated), chain)
    except _Unsolved:
        return None


def _iterated(system: csr_array, known: Floats) -> Floats:
    """Histories mix so thoroughly that the factors of a large chain would be dense."""
    if len(known) <= _FEW_NODES:
        return factorised(system, known)
    if not known.any():
        return known
    steps = int(_MOST_WORK / (_RESTARTS * (system.nnz + 4 * len(known))))
    solution: Floats = np.full(len(known), np.abs(known).mean())  # a sparse start would break down
    with np.errstate(all="ignore"):
        scaling = diags_array(1 / system.diagonal())
        for _ in range(_RESTARTS):
            solution, _ = bicgstab(system, known, solution, rtol=1e-15, maxiter=steps, M=scaling)
            residual = np.abs(known - system @ solution).sum()
            if residual <= _ROUNDING * np.abs(solution).sum() < np.inf:
                return solution
    raise _Unsolved
