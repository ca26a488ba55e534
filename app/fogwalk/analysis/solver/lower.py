"""Raising the lower bound at one belief."""

import numpy as np

from fogwalk.analysis.solver.beliefs import Beliefs, Children, largest, split
from fogwalk.analysis.solver.controller import NONE, adopt_vector, evaluate, new_node
from fogwalk.analysis.solver.envelope import Envelope, best_lane, list_node, prune, vacant_lane
from fogwalk.analysis.solver.structs import Indices, Struct
from fogwalk.arrays import Floats

_ROUNDING = 1e-13


class Lower(Struct):
    envelope: Envelope
    children: Children
    usual: Indices  # by branch: the node last chosen there, for beliefs that rule the branch out
    ceilings: Floats  # by action; the caller fills it, and a backup uses it up
    lanes: Indices  # by child, like the next two
    best_lanes: Indices
    best_branches: Indices
    link: Indices

    @classmethod
    def of(cls, envelope: Envelope, children: Children, stride: int) -> "Lower":
        t = envelope.controller.tables
        by_child = ("lanes", "best_lanes", "best_branches", "link")
        return cls(
            envelope=envelope,
            children=children,
            usual=t.actions * t.classes + t.branch_class,
            ceilings=np.zeros(stride),
            **{name: np.zeros(t.most_branches) for name in by_child},
        )


def back_up_vector(low: Lower, of: Beliefs, begin: int, end: int) -> float:
    """Add the best vector that one more step can give, if it is a gain. Returns the bound there."""
    e, children, t = low.envelope, low.children, low.envelope.controller.tables
    e.backups += 1
    incumbent = best_lane(e, of, begin, end)
    e.lane_used[incumbent] = e.backups
    best, count, top = NONE, 0, e.found_value + _ROUNDING * abs(e.found_value)
    for _ in range(t.actions):
        action = largest(low.ceilings, 0, t.actions)
        if low.ceilings[action] <= top:
            break
        low.ceilings[action] = -np.inf
        total = split(t, children, of, begin, end, action)
        for child in range(children.count):
            low.lanes[child] = best_lane(
                e, children.beliefs, children.begin[child], children.end[child]
            )
            total += e.found_value
        if total > top:
            best, count, top = action, children.count, total
            for child in range(count):
                low.best_lanes[child] = low.lanes[child]
                low.best_branches[child] = children.branch[child]
    if best != NONE:
        branches = t.branch_first[best * t.classes + t.class_of[of.state[begin]]]
        for child in range(count):
            e.lane_used[low.best_lanes[child]] = e.backups
            low.usual[branches + low.best_branches[child]] = e.lane_node[low.best_lanes[child]]
        _add_node(low, best, incumbent)
    return top


def _add_node(low: Lower, action: int, incumbent: int) -> None:
    """It takes the incumbent's place if it is as good everywhere, which can close a loop."""
    e, c, t = low.envelope, low.envelope.controller, low.envelope.controller.tables
    lane, node = incumbent, e.lane_node[incumbent]
    group = c.node_class[node]
    choice = action * t.classes + group
    branches = t.branch_first[choice]
    evaluate(c, group, action, low.usual, branches)
    for state in range(t.class_first[group], t.class_first[group + 1]):
        if c.vector[state] < c.value[c.value_at[node] + state]:
            lane = vacant_lane(e, group)
            node = NONE if lane == NONE else new_node(c, group)
            break
    if node != NONE:
        c.action[node] = action
        for branch in range(t.branch_first[choice + 1] - branches):
            c.link[c.link_at[node] + branch] = low.usual[branches + branch]
        adopt_vector(c, node)
        list_node(e, node, lane)
    if lane == NONE or e.listed[group] >= e.prune_at[group]:
        prune(e, group)


def reevaluate(e: Envelope, node: int) -> float:
    """Let a node gain from what its successors have gained. Returns its largest rise."""
    c = e.controller
    if c.action[node] == NONE:
        return 0.0
    evaluate(c, c.node_class[node], c.action[node], c.link, c.link_at[node])
    rise = adopt_vector(c, node)
    if e.lane_node[c.lane[node]] == node:
        list_node(e, node, c.lane[node])
    return rise
