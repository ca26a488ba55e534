"""Cheney's copying collector. It runs between steps, when only attributes can reach the heap."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba import types

from fogwalk.arrays import Ints
from fogwalk.engine.compiler.containers.machine import pointer_to, release
from fogwalk.engine.state import words as w
from fogwalk.machine_code import kept_or_built

_SIGNATURE = (types.int64[::1], types.int64[::1])


@cache
def collector() -> Callable[[Ints, Ints], bool]:
    """It copies what is alive from one heap to another, and says whether an array holds NaN."""
    files = __file__, Path(__file__).with_name("machine.py"), w.__file__
    key = "".join(Path(file).read_text(encoding="utf-8") for file in files)
    return cast(Callable[[Ints, Ints], bool], kept_or_built(key, _build))


def _build(name: str) -> Any:
    function = numba.njit(_collect, nogil=True, no_cfunc_wrapper=True)
    function.compile(_SIGNATURE)
    return function.overloads[_SIGNATURE]


def _collect(source: Ints, target: Ints) -> bool:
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


_INFINITY = int(np.float64(np.inf).view(np.int64))
