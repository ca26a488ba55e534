"""The two searches for beliefs worth backing up. Each goes down from the root and back again.

They take one step a call, so that even a trial in a huge class can be stopped at once.
"""

import math

import numpy as np

from fogwalk.analysis.solver.beliefs import FAINT, Beliefs, Chance, draw, largest, split, uniform
from fogwalk.analysis.solver.controller import NONE
from fogwalk.analysis.solver.envelope import best_lane
from fogwalk.analysis.solver.lower import Lower, back_up_vector
from fogwalk.analysis.solver.memory import Memory, Pool, fits
from fogwalk.analysis.solver.points import add_point, clear, mix_corners, spread_out
from fogwalk.analysis.solver.structs import Offsets, Struct
from fogwalk.analysis.solver.tables import ROOT
from fogwalk.analysis.solver.upper import Upper, back_up_point, inherit, interpolate
from fogwalk.arrays import Floats

_FIRST_DEPTH, _DEEPEST = 30, 10_000
# A trial turns back when what is at stake, discounted, is below this share of the root's gap.
_LOWER_STAKE, _UPPER_STAKE = 0.1, 0.6
_MOST_WANDERING = 0.3  # the chance of leaving the policy at a step
_OPTIMISTIC = 0.2  # the share of trials that follow the upper bound all the way
_JUMPING = 0.8


class Trial(Struct):
    lower: Lower
    upper: Upper
    chance: Chance
    depth: int  # NONE between trials
    deepest: int
    is_returning: int
    worth: float  # what a reward at this depth is worth at the root
    gap: float  # at the root
    path: Offsets  # by depth: a point; or in a lower trial, where the belief begins
    entries: Pool
    beliefs: Beliefs
    wandering: float
    is_optimistic: int
    weights: Floats  # scratch, for drawing
    floors: Floats  # scratch, by child

    @classmethod
    def of(cls, lower: Lower, upper: Upper, chance: Chance, memory: Memory) -> "Trial":
        t = upper.points.tables
        trial = cls(
            lower=lower,
            upper=upper,
            chance=chance,
            depth=NONE,
            path=np.zeros(_DEEPEST + 2, np.int64),
            beliefs=Beliefs(state=[ROOT], weight=[1]),
            weights=np.zeros(max(t.most_branches, t.most_signals + 1, t.actions)),
            floors=np.zeros(t.most_branches),
        )
        trial.entries = memory.pool(trial.beliefs, 1, t.most_arrivals, state=1, weight=1)
        return trial


def _begin(trial: Trial) -> None:
    floor = trial.lower.envelope.best_corner[ROOT]
    trial.gap = trial.upper.points.q[ROOT] - floor
    trial.depth, trial.is_returning, trial.worth = 0, 0, 1.0
    # Early trials are mostly short: at a discount near 1, a full one would be thousands of steps.
    reach = (_FIRST_DEPTH**2 + trial.lower.envelope.backups) / uniform(trial.chance)
    trial.deepest = min(int(math.sqrt(reach)), _DEEPEST)
    trial.wandering = _MOST_WANDERING * uniform(trial.chance)
    trial.is_optimistic = uniform(trial.chance) < _OPTIMISTIC


def lower_step(trial: Trial) -> None:
    """Mostly follow the present policy, as its own beliefs are where a gain counts."""
    if trial.depth == NONE:
        _begin(trial)
        trial.path[1] = 1
    low, p, of = trial.lower, trial.upper.points, trial.beliefs
    t, e, children = p.tables, low.envelope, low.children
    begin, end = trial.path[trial.depth], trial.path[trial.depth + 1]
    mix_corners(p, of, begin, end, low.ceilings)
    if trial.is_returning:
        back_up_vector(low, of, begin, end)
        trial.depth -= 1
        return

    trial.is_returning = 1
    action = e.controller.action[e.lane_node[best_lane(e, of, begin, end)]]
    hopeful = largest(low.ceilings, 0, t.actions)
    stake = trial.worth * (low.ceilings[hopeful] - e.found_value)
    if stake <= _LOWER_STAKE * trial.gap or trial.depth == trial.deepest:
        return
    if trial.is_optimistic:
        action = hopeful
    elif uniform(trial.chance) < trial.wandering:
        for each in range(t.actions):
            trial.weights[each] = 1.0 if low.ceilings[each] > e.found_value else 0.0
        drawn = draw(trial.chance, trial.weights, t.actions)
        action = drawn if drawn != NONE and uniform(trial.chance) < 0.5 else hopeful
    split(t, children, of, begin, end, action)
    child = draw(trial.chance, children.mass, children.count)
    trial.entries.used = end
    if child == NONE or not fits(trial.entries, children.end[child] - children.begin[child]):
        return
    for entry in range(children.begin[child], children.end[child]):
        weight = children.beliefs.weight[entry] / children.mass[child]
        if weight > FAINT:
            of.state[end], of.weight[end], end = children.beliefs.state[entry], weight, end + 1
    trial.depth += 1
    trial.path[trial.depth + 1] = trial.entries.used = end
    trial.is_returning, trial.worth = 0, trial.worth * children.total


def upper_step(trial: Trial) -> None:
    """Take the action with the highest ceiling, and go where much of the gap is."""
    if trial.depth == NONE:
        _begin(trial)
    u, low, p, children = trial.upper, trial.lower, trial.upper.points, trial.upper.children
    point = trial.path[trial.depth]
    back_up_point(u, point, True)
    if trial.is_returning:
        for action in range(p.tables.actions):
            low.ceilings[action] = p.q[point * p.stride + action]
        p.lower[point] = back_up_vector(low, p.beliefs, p.begin[point], p.end[point])
        trial.depth -= 1
        return

    trial.worth *= children.total
    for child in range(children.count):
        best_lane(low.envelope, children.beliefs, children.begin[child], children.end[child])
        trial.floors[child] = low.envelope.found_value
        stake = trial.worth * (u.child_ceiling[child] - trial.floors[child])
        trial.weights[child] = stake - children.mass[child] * _UPPER_STAKE * trial.gap
    child = draw(trial.chance, trial.weights, children.count)
    point = NONE if child == NONE or trial.depth == trial.deepest else _point_for(trial, child)
    if point == NONE:
        trial.is_returning = 1
    else:
        trial.depth += 1
        trial.path[trial.depth] = point


def _point_for(trial: Trial, child: int) -> int:
    """A new point for a child; or one of its parts, if its gap is mostly inherited from them."""
    u, p, children = trial.upper, trial.upper.points, trial.upper.children
    of, begin, end = children.beliefs, children.begin[child], children.end[child]
    gap = interpolate(u, child, u.child_part[child], False) - trial.floors[child]
    part, mass = u.child_part[child], children.mass[child]
    if part != NONE and u.share > mass * (1 - 1e-8):
        return int(part)

    action, count = largest(u.ceilings, 0, p.tables.actions), end - begin
    spread_out(p, of, begin, end, mass)
    inherited = trial.weights[count] = 0.0
    if part != NONE:
        for entry in range(p.begin[part], p.end[part]):
            p.dense[p.beliefs.state[entry]] -= u.share * p.beliefs.weight[entry]
        excess = p.q[part * p.stride + action] - p.lower[part]
        inherited = trial.weights[count] = u.share * max(excess, 0.0)
    for each in range(count):
        state = of.state[begin + each]
        excess = p.q[state * p.stride + action] - trial.lower.envelope.best_corner[state]
        trial.weights[each], p.dense[state] = max(p.dense[state], 0.0) * max(excess, 0.0), 0
        inherited += trial.weights[each]

    point = NONE
    if uniform(trial.chance) * gap >= _JUMPING * min(inherited, gap):
        point = add_point(p, of, begin, end, mass, spread_out(p, of, begin, end, mass))
        clear(p, of, begin, end)
    if point >= p.tables.states:
        inherit(u, point, part)
        p.lower[point] = trial.floors[child] / mass
    elif point == NONE:
        drawn = draw(trial.chance, trial.weights, count + 1)
        point = NONE if drawn == NONE else part if drawn == count else of.state[begin + drawn]
    return int(point)
