"""The upper bound: interpolating between points, and backing their ceilings up.

An action's value is convex in the belief. So if a belief is a share of some point plus a rest,
its ceiling is that share of the point's, plus the corners' ceilings on the rest. The best action
is chosen after this sum, which is tighter than the usual sawtooth bound.
"""

import numpy as np

from fogwalk.analysis.solver.beliefs import Children, largest, split
from fogwalk.analysis.solver.controller import NONE
from fogwalk.analysis.solver.memory import fits, take
from fogwalk.analysis.solver.points import (
    Points,
    best_point,
    clear,
    mix_corners,
    same_point,
    share_of,
    spread_out,
    update_card,
)
from fogwalk.analysis.solver.structs import Indices, Struct
from fogwalk.arrays import Floats


class Upper(Struct):
    points: Points
    children: Children
    child_ceiling: Floats
    child_part: Indices  # the point that each child was interpolated from, or NONE
    ceilings: Floats  # by action, of the latest child
    share: float  # of its part in the latest child
    mixed: Floats  # scratch

    @classmethod
    def of(cls, points: Points, children: Children) -> "Upper":
        branches = points.tables.most_branches
        return cls(
            points=points,
            children=children,
            child_ceiling=np.zeros(branches),
            child_part=np.zeros(branches),
            ceilings=np.zeros(points.stride),
            mixed=np.zeros(points.stride),
        )


def interpolate(u: Upper, child: int, hint: int, searches: bool) -> float:
    """A child's ceiling. Unless it `searches`, it tries only the hint and an equal point."""
    p, of, actions = u.points, u.children.beliefs, u.points.tables.actions
    begin, end, mass = u.children.begin[child], u.children.end[child], u.children.mass[child]
    mix_corners(p, of, begin, end, u.ceilings)
    part, u.share = NONE, 0.0
    if end - begin > 1 and p.points.used > p.tables.states:
        part = same_point(p, spread_out(p, of, begin, end, mass), mass)
        if part == NONE:
            action = largest(u.ceilings, 0, actions)
            part = best_point(p, of, begin, end, action, hint) if searches else hint
        if part != NONE:
            u.share = share_of(p, part, 0.0)
            update_card(p, part, u.mixed)
            for action in range(actions):
                u.ceilings[action] -= u.share * (u.mixed[action] - p.q[part * p.stride + action])
        clear(p, of, begin, end)
    u.child_part[child] = part
    u.child_ceiling[child] = ceiling = u.ceilings[largest(u.ceilings, 0, actions)]
    return float(ceiling)


def inherit(u: Upper, point: int, part: int) -> None:
    """Give a new point its first ceilings, from the part that `interpolate` has just used."""
    p, share = u.points, 0.0
    of, begin, end = p.beliefs, p.begin[point], p.end[point]
    mix_corners(p, of, begin, end, u.ceilings)
    if part != NONE:  # less of it may fit than before, as the point has lost its faint tail
        spread_out(p, of, begin, end, 1.0)
        share = share_of(p, part, 0.0)
        clear(p, of, begin, end)
    for action in range(p.tables.actions):
        gain = u.mixed[action] - p.q[part * p.stride + action] if share else 0.0
        p.q[point * p.stride + action] = u.ceilings[action] - share * gain
    update_card(p, point, u.mixed)


def back_up_action(u: Upper, point: int, action: int, searches: bool) -> float:
    """Returns a ceiling on the action, and leaves the action's children in `u.children`."""
    p, t, children = u.points, u.points.tables, u.children
    total = split(t, children, p.beliefs, p.begin[point], p.end[point], action)
    hints = p.hint_at[point * t.actions + action]
    for child in range(children.count):
        total += interpolate(u, child, p.hint[hints + child] if hints else NONE, searches)
    if searches and not hints and fits(p.hints, children.count):
        p.hint_at[point * t.actions + action] = hints = take(p.hints, children.count)
    for child in range(children.count if hints else 0):
        p.hint[hints + child] = u.child_part[child]
    return total


def back_up_point(u: Upper, point: int, searches: bool) -> int:
    """Back up the best-looking action until it stays the best. Returns the last one backed up."""
    p, t, action = u.points, u.points.tables, NONE
    for _ in range(t.actions + 1):
        best = largest(p.q, point * p.stride, t.actions)
        if best == action:
            break
        action, at = best, point * p.stride + best
        p.q[at] = min(p.q[at], back_up_action(u, point, action, searches))
    if point >= t.states:
        update_card(p, point, u.mixed)
    return action


def back_up_informed(u: Upper, state: int) -> float:
    """One step towards the fast informed bound, in which only the previous state is seen."""
    p, fall = u.points, 0.0
    for action in range(p.tables.actions):
        at, ceiling = state * p.stride + action, back_up_action(u, state, action, False)
        fall, p.q[at] = max(fall, p.q[at] - ceiling), ceiling
    return fall


def back_up_visible(p: Points, state: int, value: Floats) -> float:
    """One step towards the value with the state visible. It is looser, but far cheaper."""
    t, best = p.tables, -np.inf
    for action in range(t.actions):
        row, arrivals = action * t.states + state, action * t.classes + t.class_of[state]
        total, arrivals = t.reward[row], t.arrival_first[arrivals]
        for move in range(t.move_first[row], t.move_first[row + 1]):
            total += t.move_weight[move] * value[t.arrival_state[arrivals + t.move_arrival[move]]]
        p.q[state * p.stride + action], best = total, max(best, total)
        t.work += 4 + t.move_first[row + 1] - t.move_first[row]
    fall, value[state] = value[state] - best, best
    return float(fall)
