"""Cheney's copying collector. It runs between steps, when only attributes can reach the heap."""

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.engine.compiler.containers.machine import pointer_to, release
from fogwalk.engine.state import words as w

_INFINITY = int(np.float64(np.inf).view(np.int64))


def collect(source: Ints, target: Ints) -> bool:
    """Copy what is alive from one heap to another. Returns whether an array holds NaN."""
    old, new, has_nan = pointer_to(source), pointer_to(target), False
    top = stop = w.ROOTS + old[w.ROOT_COUNT]
    for place in range(top):
        new[place] = old[place]
    start, following = w.ROOTS, top
    while True:
        for place in range(start, stop):
            word = new[place]
            if word & 3 == w.REFERENCE and -w.FLOATS < word < w.FLOATS:
                at = word >> 2
                if old[at] & 255 != w.MOVED:
                    size = 1 + (old[at] >> 32)
                    for offset in range(size):
                        new[top + offset] = old[at + offset]
                    old[at] = top << 8 | w.MOVED
                    top += size
                new[place] = old[at] >> 8 << 2 | w.REFERENCE
        if following == top:
            break
        kind, start = new[following] & 255, following + 1
        following = start + (new[following] >> 32)
        stop = following if kind <= w.TUPLE else start + (w.DEFAULT if kind >= w.LIST else 0)
        if kind == w.FLOAT_ARRAY:
            for place in range(start, following):
                has_nan |= new[place] & (2**63 - 1) > _INFINITY
    block = old[w.BLOCKS]
    while block:
        earlier = old[block]
        release(old, block)
        block = earlier
    new[w.TOP], new[w.END], new[w.BLOCKS], new[w.SPILLED] = top, len(target), 0, 0
    return has_nan
