"""The upper bound's store: beliefs, each with a ceiling on the value of every action.

Point s, for each state s, is the *corner* that is sure of s. Every other point has a *card* on the
shelf of its likeliest state, with just enough on it to rule the point out without looking further.
"""

import numpy as np

from fogwalk.analysis.solver.beliefs import Beliefs
from fogwalk.analysis.solver.controller import NONE
from fogwalk.analysis.solver.memory import Memory, Pool, fits, take
from fogwalk.analysis.solver.structs import Indices, Offsets, Singles, Struct
from fogwalk.analysis.solver.tables import Tables
from fogwalk.arrays import Floats

ON_CARD = 3  # of a point's likeliest states
_SORTED = 8  # of them come first, so that a poor fit shows early
_BUCKETS = 2**17
_KEPT = 1e-9  # the least share of a belief that its point keeps


class Points(Struct):
    tables: Tables
    stride: int  # the number of actions, rounded up to a multiple of 4
    points: Pool
    q: Floats  # [point][stride]
    begin: Offsets
    end: Offsets
    lower: Floats  # the lower bound there, when it was last looked at
    hint_at: Offsets  # [point][action]; 0 if there are no hints yet
    key: Offsets
    next_in_bucket: Indices
    place: Indices  # on its shelf
    entries: Pool
    beliefs: Beliefs
    hints: Pool
    hint: Indices  # for each child, the point that served it last time
    bucket: Indices
    salt: Floats  # by state, for hashing
    shelf_first: Offsets  # by state, like the next two
    shelf_count: Indices
    shelf_room: Indices
    cards: Pool
    card_state: Indices  # [card][ON_CARD]; the first holds the point, as its state is the shelf's
    card_inverse: Singles  # [card][ON_CARD]: 1 / probability
    card_gain: Singles  # [card][action]: how far the point lies below its corners
    dense: Floats  # by state; all 0, except while a belief is spread out in it


def corners(t: Tables, ceiling: float, memory: Memory) -> Points:
    stride, states = -(-t.actions // 4) * 4, np.arange(t.states)
    p = Points(
        tables=t,
        stride=stride,
        q=np.full(t.states * stride, ceiling),
        begin=states,
        end=states + 1,
        beliefs=Beliefs(state=states, weight=np.ones(t.states)),
        bucket=np.full(_BUCKETS, NONE, np.int32),
        salt=np.random.default_rng(0).random(t.states) * 2**30,
        shelf_first=np.zeros(t.states),
        shelf_count=np.zeros(t.states),
        shelf_room=np.zeros(t.states),
        dense=np.zeros(t.states),
    )
    by_point = dict.fromkeys(("begin", "end", "lower", "key", "next_in_bucket", "place"), 1)
    p.points = memory.pool(p, t.states, 1, q=stride, hint_at=t.actions, **by_point)
    p.entries = memory.pool(p.beliefs, t.states, t.widest, state=1, weight=1)
    p.hints = memory.pool(p, 1, t.most_branches, hint=1)
    p.cards = memory.pool(p, 0, 4, card_state=ON_CARD, card_inverse=ON_CARD, card_gain=t.actions)
    return p


def mix_corners(p: Points, of: Beliefs, begin: int, end: int, mixed: Floats) -> None:
    """The ceiling on each action that the corners alone give."""
    q, stride = p.q, p.stride
    for action in range(0, stride, 4):
        first = second = third = fourth = 0.0
        for entry in range(begin, end):
            at, weight = of.state[entry] * stride + action, of.weight[entry]
            first += weight * q[at]
            second += weight * q[at + 1]
            third += weight * q[at + 2]
            fourth += weight * q[at + 3]
        mixed[action], mixed[action + 1] = first, second
        mixed[action + 2], mixed[action + 3] = third, fourth
    p.tables.work += 5 + stride * (4 + end - begin) // 4


def spread_out(p: Points, of: Beliefs, begin: int, end: int, mass: float) -> int:
    """Put a belief in `p.dense`, and return its key."""
    key = 0.0
    for entry in range(begin, end):
        p.dense[of.state[entry]] += of.weight[entry]
        key += of.weight[entry] * p.salt[of.state[entry]]
    p.tables.work += 10 + 2 * (end - begin)
    return int(key / mass)


def clear(p: Points, of: Beliefs, begin: int, end: int) -> None:
    for entry in range(begin, end):
        p.dense[of.state[entry]] = 0


def share_of(p: Points, point: int, enough: float) -> float:
    """How much of a point fits inside the belief that is spread out; 0 unless over `enough`."""
    share, of = np.inf, p.beliefs
    for entry in range(p.begin[point], p.end[point]):
        share = min(share, p.dense[of.state[entry]] / of.weight[entry])
        if share <= enough:
            p.tables.work += 15 + 2 * (entry - p.begin[point])
            return 0.0
    p.tables.work += 15 + 2 * (p.end[point] - p.begin[point])
    return share


def same_point(p: Points, key: int, mass: float) -> int:
    """The point that is the belief that is spread out, or NONE."""
    point = int(p.bucket[key % _BUCKETS])
    while point != NONE and not (p.key[point] == key and share_of(p, point, mass * (1 - 1e-8))):
        point = p.next_in_bucket[point]
    return point


def add_point(p: Points, of: Beliefs, begin: int, end: int, mass: float, key: int) -> int:
    """Store the belief that is spread out, and clear it. The caller sets its `q` and its card.

    NONE if the memory is full. A belief that is nearly sure gives its corner.
    """
    kept, first = p.beliefs, p.entries.used
    if not (fits(p.points, 1) and fits(p.entries, min(end - begin, p.tables.widest))):
        return NONE
    last = first
    for entry in range(begin, end):
        state = of.state[entry]
        if p.dense[state] > _KEPT * mass:
            kept.state[last], kept.weight[last], last = state, p.dense[state] / mass, last + 1
        p.dense[state] = 0
    for entry in range(first, min(first + _SORTED, last)):
        top = entry
        for other in range(entry + 1, last):
            top = other if kept.weight[other] > kept.weight[top] else top
        kept.state[entry], kept.state[top] = kept.state[top], kept.state[entry]
        kept.weight[entry], kept.weight[top] = kept.weight[top], kept.weight[entry]
    p.tables.work += 100 + 2 * _SORTED * (last - first)

    shelf = int(kept.state[first])
    if last - first == 1:
        return shelf
    if p.shelf_count[shelf] == p.shelf_room[shelf] and not _widen(p, shelf):
        return NONE
    point = take(p.points, 1)
    p.begin[point], p.end[point], p.entries.used = first, last, last
    p.key[point], p.next_in_bucket[point] = key, p.bucket[key % _BUCKETS]
    p.bucket[key % _BUCKETS], p.place[point] = point, p.shelf_count[shelf]
    p.shelf_count[shelf] += 1
    card = (p.shelf_first[shelf] + p.place[point]) * ON_CARD
    for each in range(ON_CARD):
        entry = min(first + each, last - 1)
        p.card_state[card + each] = kept.state[entry] if each else point
        p.card_inverse[card + each] = 1 / kept.weight[entry]
    return point


def _widen(p: Points, shelf: int) -> bool:
    old, count, actions = p.shelf_first[shelf], p.shelf_count[shelf], p.tables.actions
    if not fits(p.cards, 2 * count + 4):
        return False
    new = take(p.cards, 2 * count + 4)
    for each in range(count * ON_CARD):
        p.card_state[new * ON_CARD + each] = p.card_state[old * ON_CARD + each]
        p.card_inverse[new * ON_CARD + each] = p.card_inverse[old * ON_CARD + each]
    for each in range(count * actions):
        p.card_gain[new * actions + each] = p.card_gain[old * actions + each]
    p.shelf_first[shelf], p.shelf_room[shelf] = new, 2 * count + 4
    return True


def update_card(p: Points, point: int, mixed: Floats) -> None:
    """Bring a point down to its corners where they are now lower, and note its gains over them.

    Leaves the corners' ceilings in `mixed`.
    """
    actions, begin = p.tables.actions, p.begin[point]
    mix_corners(p, p.beliefs, begin, p.end[point], mixed)
    card = p.shelf_first[p.beliefs.state[begin]] + p.place[point]
    for action in range(actions):
        at = point * p.stride + action
        p.q[at] = min(p.q[at], mixed[action])
        p.card_gain[card * actions + action] = mixed[action] - p.q[at]


def best_point(p: Points, of: Beliefs, begin: int, end: int, action: int, hint: int) -> int:
    """The point that lowers an action's ceiling most, for the belief that is spread out."""
    actions, dense, best, top, work = p.tables.actions, p.dense, hint, 0.0, 0
    if hint != NONE:
        card = p.shelf_first[p.beliefs.state[p.begin[hint]]] + p.place[hint]
        top = share_of(p, hint, 0.0) * p.card_gain[card * actions + action]
    for entry in range(begin, end):
        shelf = of.state[entry]
        weight, first = dense[shelf], p.shelf_first[shelf]
        work += 3 + 2 * p.shelf_count[shelf]
        for card in range(first + p.shelf_count[shelf] - 1, first - 1, -1):
            gain, at = p.card_gain[card * actions + action], card * ON_CARD
            most = weight * p.card_inverse[at]
            for each in range(1, ON_CARD):
                most = min(most, dense[p.card_state[at + each]] * p.card_inverse[at + each])
            if most * gain > top:
                share = share_of(p, p.card_state[at], top / gain)
                if share > 0:
                    best, top = p.card_state[at], share * gain
    p.tables.work += work
    return best
