"""Shortest paths through a model."""

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.world.model import Model
from fogwalk.world.sparse import owners


def hops_from(origin: int, tails: Ints, heads: Ints, nodes: int) -> Ints:
    """By node, the fewest edges from `origin` along edges tail → head, or -1."""
    from scipy.sparse import csgraph, csr_array

    edges = csr_array((np.ones(len(tails), bool), (tails, heads)), shape=(nodes, nodes))
    hops = csgraph.dijkstra(edges, indices=[origin], unweighted=True)[0]
    return np.where(np.isfinite(hops), hops, -1).astype(np.int32)


def steps_to_goal(model: Model) -> Ints:
    outcomes = model.outcomes
    if not outcomes.reaches_goal.any():
        return np.full(model.states, -1, np.int32)
    goal = model.states  # one extra node, which every winning outcome leads to
    useful = outcomes.reaches_goal | ~outcomes.ends
    before = owners(outcomes.first[:: model.actions])[useful]
    after = np.where(outcomes.reaches_goal, goal, outcomes.next_state)[useful]
    return hops_from(goal, after, before, goal + 1)[:goal]
