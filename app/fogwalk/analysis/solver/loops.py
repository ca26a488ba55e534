"""Turning the present policy into a small controller whose nodes lead only to each other.

A backup looks one step further ahead, so at a discount near 1 the lower bound needs thousands of
them in a chain. A closed loop of nodes looks ahead for ever, and it only has to be evaluated.
"""

import numpy as np

from fogwalk.analysis.solver.beliefs import FAINT, Beliefs, split
from fogwalk.analysis.solver.controller import NONE, append_node
from fogwalk.analysis.solver.envelope import best_lane, product
from fogwalk.analysis.solver.lower import Lower
from fogwalk.analysis.solver.structs import Indices, Offsets, Struct
from fogwalk.analysis.solver.tables import ROOT

_ENTRIES = 2**16


class Loops(Struct):
    """The new nodes follow each other from `first`. Each stands in for one listed node."""

    lower: Lower
    floor: float  # where their vectors start
    first: int
    count: int
    most: int
    original: Indices
    beliefs: Beliefs  # at which each was first wanted
    begin: Offsets

    @classmethod
    def of(cls, lower: Lower, floor: float, most: int) -> "Loops":
        return cls(
            lower=lower,
            floor=floor,
            first=lower.envelope.controller.nodes.used,
            most=most,
            original=np.zeros(most),
            beliefs=Beliefs.empty(_ENTRIES),
            begin=np.zeros(most + 1),
        )


def close_loops(loops: Loops) -> None:
    low, of, children = loops.lower, loops.lower.children.beliefs, loops.lower.children
    c, t, done = low.envelope.controller, low.envelope.controller.tables, 0
    of.state[0], of.weight[0] = ROOT, 1
    _node_for(loops, of, 0, 1, 1.0)
    while done < loops.count:
        node, begin, end = loops.first + done, loops.begin[done], loops.begin[done + 1]
        choice, links = c.action[node] * t.classes + c.node_class[node], c.link_at[node]
        branches = t.branch_first[choice]
        for branch in range(t.branch_first[choice + 1] - branches):
            # For the branches that its belief rules out, any node of the right class will do.
            c.link[links + branch] = low.usual[branches + branch]
            for other in range(loops.first, loops.first + loops.count):
                if c.node_class[other] == t.branch_class[branches + branch]:
                    c.link[links + branch] = other
                    break
        split(t, children, loops.beliefs, begin, end, c.action[node])
        for child in range(children.count):
            begin, end = children.begin[child], children.end[child]
            successor = _node_for(loops, of, begin, end, children.mass[child])
            if successor != NONE:
                c.link[links + children.branch[child]] = successor
        done += 1


def _node_for(loops: Loops, of: Beliefs, begin: int, end: int, mass: float) -> int:
    """The stand-in for a belief's best node. Without room for a new one, the best there is."""
    e = loops.lower.envelope
    c, t = e.controller, e.controller.tables
    wanted = e.lane_node[best_lane(e, of, begin, end)]
    group, at, node = c.node_class[wanted], loops.begin[loops.count], NONE
    for each in range(loops.count):
        if loops.original[each] == wanted:
            return loops.first + each
    if loops.count < loops.most and at + end - begin <= _ENTRIES:
        node = append_node(c, group)
    if node == NONE:
        top = -np.inf
        for each in range(loops.count):
            if c.node_class[loops.first + each] == group:
                score = product(c, loops.original[each], of, begin, end)
                if score > top:
                    node, top = loops.first + each, score
        return node

    c.action[node], loops.original[loops.count] = c.action[wanted], wanted
    for state in range(t.class_first[group], t.class_first[group + 1]):
        c.value[c.value_at[node] + state] = loops.floor
    for entry in range(begin, end):
        if of.weight[entry] > FAINT * mass:
            loops.beliefs.state[at], loops.beliefs.weight[at] = (
                of.state[entry],
                of.weight[entry] / mass,
            )
            at += 1
    loops.count += 1
    loops.begin[loops.count] = at
    return node
