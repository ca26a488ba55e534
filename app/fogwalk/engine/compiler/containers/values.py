"""Making, copying, comparing and hashing the heap's values, as Python would.

In this folder `at` is the place of an object, and `word`, `key` and `item` are values. Where Python
would raise, any exception will do, since Python then takes the step again and reports its own.
"""

from fogwalk.engine.compiler.containers.machine import Words, as_float, reserve, routine
from fogwalk.engine.state import words as w
from fogwalk.engine.state.faults import Differs

_LEAST_BLOCK = 1 << 15
_MIXER = 0x2545F4914F6CDD1D


@routine
def new(heap: Words, kind: int, size: int) -> int:
    """An object whose words are all 0. Nothing moves, since code may be holding an array."""
    at: int = heap[w.TOP]
    if at + size >= heap[w.END]:
        if size >= 2**31:
            raise MemoryError
        room = size + 2 + max(_LEAST_BLOCK, heap[w.SPILLED] >> 1)
        block = reserve(heap, room)
        heap[block], heap[w.BLOCKS], heap[w.END] = heap[w.BLOCKS], block, block + room
        heap[w.SPILLED] += room
        at = block + 1
    heap[w.TOP], heap[at] = at + size + 1, size << 32 | kind
    for place in range(at + 1, at + 1 + size):
        heap[place] = 0
    return at


@routine
def copy_of(heap: Words, kind: int, size: int, start: int, count: int) -> int:
    """A reference to a new object that begins with `count` words from `start`."""
    at = new(heap, kind, size)
    for offset in range(count):
        heap[at + 1 + offset] = heap[start + offset]
    return at << 2 | w.REFERENCE


@routine
def clone(heap: Words, word: int) -> int:
    """A deep copy."""
    if not (word & 3 == w.REFERENCE and -w.FLOATS < word < w.FLOATS):
        return word
    header = heap[word >> 2]
    kind, size = header & 255, header >> 32
    word = copy_of(heap, header & 0xFFFFFFFF, size, (word >> 2) + 1, size)
    count = size if kind <= w.TUPLE else w.INDEX if kind >= w.LIST else 0
    for place in range((word >> 2) + 1, (word >> 2) + 1 + count):
        heap[place] = clone(heap, heap[place])
    return word


@routine
def order(heap: Words, one: int, other: int, is_ranked: int) -> int:
    """0 if they are equal. If `is_ranked`, then -1 or 1 says which is the less."""
    if one == other:
        return 0
    one_tag = one & 3 if -w.FLOATS < one < w.FLOATS else -1
    other_tag = other & 3 if -w.FLOATS < other < w.FLOATS else -1
    if one_tag == w.REFERENCE and other_tag == w.REFERENCE:
        first, second = one >> 2, other >> 2
        if heap[first] & 255 != w.TUPLE or heap[second] & 255 != w.TUPLE:
            raise Differs("two lists or arrays inside containers are compared", None, None)
        length, other_length = heap[first] >> 32, heap[second] >> 32
        for offset in range(1, 1 + min(length, other_length)):
            if heap[first + offset] != heap[second + offset]:
                found = order(heap, heap[first + offset], heap[second + offset], is_ranked)
                if found:
                    return found
        return int(length > other_length) - int(length < other_length)
    if one_tag in (w.REFERENCE, w.NONE) or other_tag in (w.REFERENCE, w.NONE):
        held = one >> 2 if one_tag == w.REFERENCE else other >> 2 if other_tag == w.REFERENCE else 0
        if is_ranked or w.FLOAT_ARRAY <= heap[held] & 255 <= w.WHOLE_ARRAY:
            raise Differs("values of different kinds are compared", None, None)
        return 1
    left = as_float(one - w.FLOATS) if one_tag < 0 else float(one >> 2)
    right = as_float(other - w.FLOATS) if other_tag < 0 else float(other >> 2)
    return int(left > right) - int(left < right)


@routine
def hash_of(heap: Words, key: int) -> int:
    """Equal for equal keys, such as 1, 1.0 and True."""
    if not -w.FLOATS < key < w.FLOATS:
        number = as_float(key - w.FLOATS)
        return int(number) if abs(number) < w.FLOATS and number == int(number) else key
    if key & 3 != w.REFERENCE:
        return key >> 2
    at, total = key >> 2, 1
    if heap[at] & 255 != w.TUPLE:
        raise TypeError
    for place in range(at + 1, at + 1 + (heap[at] >> 32)):
        part = heap[place]
        is_whole = part & 3 == w.WHOLE and -w.FLOATS < part < w.FLOATS
        total = (total ^ total >> 29) * _MIXER + (part >> 2 if is_whole else hash_of(heap, part))
    return total
