"""Sparse beliefs, and Bayes's rule on them.

A belief is a range of a `Beliefs`. It need not sum to 1, as every bound is in proportion to it,
and it may name a state twice.
"""

import numpy as np

from fogwalk.analysis.solver.structs import Indices, Offsets, Struct
from fogwalk.analysis.solver.tables import Tables
from fogwalk.arrays import Floats

FAINT = 1e-12  # a share of a belief that a trial does not carry on with


class Beliefs(Struct):
    state: Indices
    weight: Floats

    @classmethod
    def empty(cls, entries: int) -> "Beliefs":
        return cls(state=np.zeros(entries, np.int32), weight=np.zeros(entries))


class Children(Struct):
    """The beliefs that can follow one belief and one action."""

    count: int
    beliefs: Beliefs
    branch: Indices
    begin: Offsets
    end: Offsets
    mass: Floats  # the discounted chance of each child
    total: float
    # Scratch: `flow` and `filled` are all 0 between calls.
    flow: Floats
    reached: Indices
    filled: Offsets

    @classmethod
    def of(cls, tables: Tables) -> "Children":
        by_branch = ("branch", "begin", "end", "mass", "filled")
        return cls(
            beliefs=Beliefs.empty(tables.most_signals),
            flow=np.zeros(tables.most_arrivals),
            reached=np.zeros(tables.most_arrivals + 1),
            **{name: np.zeros(tables.most_branches) for name in by_branch},
        )


def split(t: Tables, children: Children, of: Beliefs, begin: int, end: int, action: int) -> float:
    """Fill `children`, and return the expected reward."""
    flow, filled, after = children.flow, children.filled, children.beliefs
    reward, reached, work = 0.0, 0, 20
    for entry in range(begin, end):
        row, weight = action * t.states + of.state[entry], of.weight[entry]
        reward += weight * t.reward[row]
        for move in range(t.move_first[row], t.move_first[row + 1]):
            arrival = t.move_arrival[move]
            children.reached[reached] = arrival
            reached += 1 if flow[arrival] == 0 else 0
            flow[arrival] += weight * t.move_weight[move]
            work += 2

    choice = action * t.classes + t.class_of[of.state[begin]]
    arrivals, branches, count = t.arrival_first[choice], t.branch_first[choice], 0
    for each in range(reached):
        local = children.reached[each]
        weight, flow[local] = flow[local], 0
        arrival = arrivals + local
        state = t.arrival_state[arrival]
        for signal in range(t.signal_first[arrival], t.signal_first[arrival + 1]):
            branch = t.signal_branch[signal]
            at = filled[branch]
            if at == 0:
                at = t.branch_place[branches + branch]
                children.branch[count], children.begin[count] = branch, at
                count += 1
            after.state[at], after.weight[at] = state, weight * t.signal_chance[signal]
            filled[branch] = at + 1
            work += 2

    total = 0.0
    for child in range(count):
        branch, mass = children.branch[child], 0.0
        children.end[child], filled[branch] = filled[branch], 0
        for entry in range(children.begin[child], children.end[child]):
            mass += after.weight[entry]
        children.mass[child] = mass
        total += mass
    children.count, children.total = count, total
    t.work += work + 5 * (count + reached + end - begin)
    return reward


class Chance(Struct):
    seed: int

    @classmethod
    def of(cls, seed: int) -> "Chance":
        return cls(seed=np.random.default_rng(abs(seed)).integers(1, 2147483647))


def uniform(chance: Chance) -> float:
    """Lehmer's generator, whose products fit in 64 bits."""
    chance.seed = chance.seed * 48271 % 2147483647
    return chance.seed / 2147483647


def draw(chance: Chance, weights: Floats, count: int) -> int:
    """An index in proportion to its weight, or -1 if none is above 0."""
    total, drawn = 0.0, -1
    for each in range(count):
        total += max(weights[each], 0.0)
    left = total * uniform(chance)
    for each in range(count):
        if weights[each] > 0 and left >= 0:
            drawn, left = each, left - weights[each]
    return drawn


def largest(values: Floats, begin: int, count: int) -> int:
    """Where the largest is, counted from `begin`."""
    best = 0
    for each in range(1, count):
        if values[begin + each] > values[begin + best]:
            best = each
    return best
