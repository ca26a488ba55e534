"""Finding the best vector for a belief, which is where most of the time goes.

The vectors that were useful lately are *listed*: copied in single precision into blocks of
[state][LANES], so that one pass over a belief scores a whole block. Rounding can only make the
choice a poorer one, as the chosen vector's value is then worked out in full.
"""

import numpy as np

from fogwalk.analysis.solver.beliefs import Beliefs
from fogwalk.analysis.solver.controller import NONE, Controller
from fogwalk.analysis.solver.memory import Memory, Pool, fits, take
from fogwalk.analysis.solver.structs import Indices, Offsets, Singles, Struct
from fogwalk.arrays import Floats

LANES = 64
_VACANT = -1e30
_LEAST_MEMORY = 300  # backups for which an unused vector stays listed


class Envelope(Struct):
    controller: Controller
    reference: Floats  # by state; taken off before rounding, to keep the digits that differ
    is_exact: int  # whether the gap is now too fine for single precision
    blocks: Pool
    block_at: Offsets  # a row that rules out the vacant lanes, then a row for each state
    block_count: Indices
    next_block: Indices
    lane_node: Indices  # [block][LANES]
    lane_used: Offsets  # the backup in which it was last chosen
    rows: Pool
    row: Singles
    first_block: Indices  # by class, like the next two
    listed: Indices
    prune_at: Indices
    backups: int
    best_corner: Floats  # by state, the largest value in any vector
    scores: Singles
    found_value: float  # what `best_lane` found


def empty_envelope(c: Controller, memory: Memory) -> Envelope:
    t = c.tables
    e = Envelope(
        controller=c,
        reference=np.zeros(t.states),
        first_block=np.full(t.classes, NONE),
        listed=np.zeros(t.classes),
        prune_at=np.zeros(t.classes),
        best_corner=np.full(t.states, -np.inf),
        scores=np.zeros(LANES),
    )
    layers = t.actions // LANES + 1  # enough for the first vectors of every class
    by_block = {"block_at": 1, "block_count": 1, "next_block": 1}
    e.blocks = memory.pool(e, layers * t.classes, 1, lane_node=LANES, lane_used=LANES, **by_block)
    e.rows = memory.pool(e, layers * (t.states + t.classes), t.widest + 1, row=LANES)
    e.blocks.used = e.rows.used = 0
    e.lane_node[0] = NONE
    return e


def score_block(
    row: Singles,
    at: int,
    shift: int,
    state: Indices,
    weight: Floats,
    begin: int,
    end: int,
    scores: Singles,
) -> float:
    """Fill `scores`, and return the largest. The kernel has a version of its own."""
    rows = row.reshape(-1, LANES)
    scores[:] = rows[at] + weight[begin:end].astype(np.float32) @ rows[state[begin:end] + shift]
    return float(scores.max())


def best_lane(e: Envelope, of: Beliefs, begin: int, end: int) -> int:
    """Where the best listed vector is. Its product with the belief is left in `e.found_value`."""
    t = e.controller.tables
    group = t.class_of[of.state[begin]]
    block, best, top = e.first_block[group], 0, -np.inf
    while block != NONE:
        if e.is_exact:
            for lane in range(block * LANES, (block + 1) * LANES):
                if e.lane_node[lane] != NONE:
                    score = product(e.controller, e.lane_node[lane], of, begin, end)
                    if score > top:
                        best, top = lane, score
        elif e.block_count[block]:
            at = e.block_at[block]
            shift = at + 1 - t.class_first[group]
            score = score_block(e.row, at, shift, of.state, of.weight, begin, end, e.scores)
            t.work += 12 + 2 * (end - begin)
            if score > top:
                lane = 0
                while e.scores[lane] < score:
                    lane += 1
                best, top = block * LANES + lane, score
        block = e.next_block[block]
    e.found_value = product(e.controller, e.lane_node[best], of, begin, end)
    return best


def product(c: Controller, node: int, of: Beliefs, begin: int, end: int) -> float:
    at, total = c.value_at[node], 0.0
    for entry in range(begin, end):
        total += of.weight[entry] * c.value[at + of.state[entry]]
    c.tables.work += 15 + end - begin
    return total


def vacant_lane(e: Envelope, group: int) -> int:
    """NONE if the memory is full."""
    t, block, last = e.controller.tables, e.first_block[group], NONE
    while block != NONE and e.block_count[block] == LANES:
        block, last = e.next_block[block], block
    if block == NONE:
        rows = 1 + t.class_first[group + 1] - t.class_first[group]
        if not (fits(e.blocks, 1) and fits(e.rows, rows)):
            return NONE
        block, at = take(e.blocks, 1), take(e.rows, rows)
        e.block_at[block], e.next_block[block] = at, NONE
        for lane in range(LANES):
            e.lane_node[block * LANES + lane], e.row[at * LANES + lane] = NONE, _VACANT
        if last == NONE:
            e.first_block[group] = block
        else:
            e.next_block[last] = block
    lane = int(block) * LANES
    while e.lane_node[lane] != NONE:
        lane += 1
    return lane


def list_node(e: Envelope, node: int, lane: int) -> None:
    """Copy a node's vector into a vacant lane, or again into its own."""
    c, block = e.controller, lane // LANES
    t, group = c.tables, c.node_class[node]
    place = e.block_at[block] * LANES + lane % LANES
    if e.lane_node[lane] == NONE:
        e.lane_node[lane], e.lane_used[lane], e.row[place] = node, e.backups, 0
        c.lane[node] = lane
        e.block_count[block] += 1
        e.listed[group] += 1
    for state in range(t.class_first[group], t.class_first[group + 1]):
        value, place = c.value[c.value_at[node] + state], place + LANES
        e.row[place] = value - e.reference[state]
        e.best_corner[state] = max(e.best_corner[state], value)
    t.work += 20 + 3 * (t.class_first[group + 1] - t.class_first[group])


def prune(e: Envelope, group: int) -> None:
    """Unlist the vectors that were not used in the last quarter of all backups."""
    since, block = e.backups - max(e.backups // 4, _LEAST_MEMORY), e.first_block[group]
    while block != NONE:
        for lane in range(block * LANES, (block + 1) * LANES):
            if e.lane_node[lane] != NONE and e.lane_used[lane] < since:
                e.lane_node[lane] = NONE
                e.row[e.block_at[block] * LANES + lane % LANES] = _VACANT
                e.block_count[block] -= 1
                e.listed[group] -= 1
        block = e.next_block[block]
    e.prune_at[group] = e.listed[group] + e.listed[group] // 8 + 1
