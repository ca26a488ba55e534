"""The lower bound: a finite-state controller, each node of which has an alpha vector.

A node takes one action, and each branch then leads to another node. The rule that makes the bound
sound is that a node's vector never exceeds its reward plus its successors' vectors. Vectors only
rise, so nothing that is done to one node breaks the rule for another.
"""

import numpy as np

from fogwalk.analysis.solver.memory import Memory, Pool, fits, take
from fogwalk.analysis.solver.structs import Indices, Offsets, Struct
from fogwalk.analysis.solver.tables import ROOT, Tables
from fogwalk.arrays import Floats, Ints
from fogwalk.world.core.sparse import firsts, owners

NONE = -1


class Controller(Struct):
    tables: Tables
    nodes: Pool
    node_class: Indices
    action: Indices  # NONE while the node is free
    value_at: Offsets  # its value in a state is `value[value_at[node] + state]`
    link_at: Offsets
    lane: Indices  # where it was last listed in the envelope
    next_free: Indices
    is_marked: Indices
    stack: Indices
    values: Pool
    value: Floats
    links: Pool
    link: Indices
    first_free: Indices  # by class
    link_count: Offsets  # by class
    alive: int
    arriving: Floats  # scratch, by arrival
    vector: Floats  # what `evaluate` found, by state


def blind_controller(t: Tables, floors: Floats, memory: Memory) -> Controller:
    """For each action, a node in each class that repeats it; then one more set, to be `steer`ed.

    Node k·classes + c is the one of set k in class c, and it starts from `floors[k]`.
    """
    sets = t.actions + 1
    memory.check(sets * (8 * t.states + 32 * t.classes))
    link_count = np.diff(t.branch_first).reshape(t.actions, -1).max(axis=0)
    link_first = firsts(np.tile(link_count, sets))
    c = Controller(
        tables=t,
        node_class=np.tile(np.arange(t.classes), sets),
        value_at=np.repeat(np.arange(sets) * t.states, t.classes),
        link_at=link_first[:-1],
        value=np.repeat(floors, t.states),
        first_free=np.full(t.classes, NONE),
        link_count=link_count,
        alive=sets * t.classes,
        arriving=np.zeros(t.most_arrivals),
        vector=np.zeros(t.states),
    )
    by_node = ("node_class", "action", "value_at", "link_at", "lane")
    for_collecting = ("next_free", "is_marked", "stack")
    c.nodes = memory.pool(c, c.alive, 1, **dict.fromkeys(by_node + for_collecting, 1))
    c.values = memory.pool(c, sets * t.states, t.widest, value=1)
    c.links = memory.pool(c, int(link_first[-1]), t.most_branches, link=1)
    for each in range(sets):
        steer(c, each, np.full(t.classes, each % t.actions))
    return c


def steer(c: Controller, which: int, actions: Ints) -> None:
    """Give a set of nodes an action for each class. Its vectors must still be at the floor."""
    t = c.tables
    nodes = which * t.classes + np.arange(t.classes)
    c.action[nodes] = np.where(np.arange(t.classes) == ROOT, 0, actions)
    choice = owners(t.branch_first)
    branch = np.flatnonzero(c.action[nodes[choice % t.classes]] == choice // t.classes)
    choice = choice[branch]
    place = c.link_at[nodes[choice % t.classes]] + branch - t.branch_first[choice]
    c.link[place] = nodes[t.branch_class[branch]]


def evaluate(c: Controller, group: int, action: int, link: Indices, link_at: int) -> None:
    """Put in `c.vector` what it is worth to take `action` and then follow these links."""
    t, arriving = c.tables, c.arriving
    choice = action * t.classes + group
    first, last = t.arrival_first[choice], t.arrival_first[choice + 1]
    for arrival in range(first, last):
        state, total = t.arrival_state[arrival], 0.0
        for signal in range(t.signal_first[arrival], t.signal_first[arrival + 1]):
            node = link[link_at + t.signal_branch[signal]]
            total += t.signal_chance[signal] * c.value[c.value_at[node] + state]
        arriving[arrival - first] = total
    rows, begin, end = action * t.states, t.class_first[group], t.class_first[group + 1]
    for state in range(begin, end):
        total = t.reward[rows + state]
        for move in range(t.move_first[rows + state], t.move_first[rows + state + 1]):
            total += t.move_weight[move] * arriving[t.move_arrival[move]]
        c.vector[state] = total
    entries = t.signal_first[last] - t.signal_first[first]
    entries += t.move_first[rows + end] - t.move_first[rows + begin]
    t.work += 20 + entries + 3 * (last - first + end - begin)


def adopt_vector(c: Controller, node: int) -> float:
    """Raise a node's vector to `c.vector`. Returns the largest rise."""
    t, group, at, rise = c.tables, c.node_class[node], c.value_at[node], 0.0
    for state in range(t.class_first[group], t.class_first[group + 1]):
        rise = max(rise, c.vector[state] - c.value[at + state])
        c.value[at + state] = c.vector[state]
    return rise


def new_node(c: Controller, group: int) -> int:
    """NONE if the memory is full."""
    node = int(c.first_free[group])
    if node == NONE:
        return append_node(c, group)
    c.first_free[group] = c.next_free[node]
    c.alive += 1
    return node


def append_node(c: Controller, group: int) -> int:
    t = c.tables
    width = t.class_first[group + 1] - t.class_first[group]
    if not (fits(c.nodes, 1) and fits(c.values, width) and fits(c.links, c.link_count[group])):
        return NONE
    node = take(c.nodes, 1)
    c.node_class[node] = group
    c.value_at[node] = take(c.values, width) - t.class_first[group]
    c.link_at[node] = take(c.links, c.link_count[group])
    c.alive += 1
    return node


def mark_successors(c: Controller) -> None:
    """Mark every node that a marked node can lead to."""
    t, waiting = c.tables, 0
    for node in range(c.nodes.used):
        if c.is_marked[node]:
            c.stack[waiting], waiting = node, waiting + 1
    while waiting:
        waiting -= 1
        node = c.stack[waiting]
        choice, at = c.action[node] * t.classes + c.node_class[node], c.link_at[node]
        for branch in range(t.branch_first[choice + 1] - t.branch_first[choice]):
            successor = c.link[at + branch]
            if not c.is_marked[successor]:
                c.is_marked[successor] = 1
                c.stack[waiting], waiting = successor, waiting + 1


def free_unmarked(c: Controller) -> None:
    for node in range(c.nodes.used):
        if c.action[node] != NONE and not c.is_marked[node]:
            group = c.node_class[node]
            c.action[node], c.next_free[node], c.first_free[group] = NONE, c.first_free[group], node
            c.alive -= 1
