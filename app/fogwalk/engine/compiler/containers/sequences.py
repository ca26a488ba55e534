"""Lists, deques and tuples. The first two are a stretch of a buffer, with room at either end."""

from fogwalk.engine.compiler.containers.machine import Words, routine
from fogwalk.engine.compiler.containers.values import copy_of, new, order
from fogwalk.engine.state import words as w


@routine
def empty(heap: Words, kind: int, setting: int, default: int) -> int:
    """A new container of any kind but a tuple."""
    at = new(heap, kind, w.FIELDS)
    heap[at + w.SETTING], heap[at + w.DEFAULT] = setting, default
    return at << 2 | w.REFERENCE


@routine
def length(heap: Words, at: int) -> int:
    count: int = heap[at] >> 32 if heap[at] & 255 == w.TUPLE else heap[at + w.LENGTH]
    return count


@routine
def first(heap: Words, at: int) -> int:
    """The place of item 0."""
    if heap[at] & 255 == w.TUPLE:
        return at + 1
    place: int = (heap[at + w.CELLS] >> 2) + 1 + heap[at + w.START]
    return place


@routine
def _checked(heap: Words, at: int, index: int) -> int:
    count = length(heap, at)
    if not -count <= index < count:
        raise IndexError
    return index + count if index < 0 else index


@routine
def _own(heap: Words, at: int, before: int, after: int) -> None:
    """Give it a buffer of its own, with room for so many more items."""
    count, start = heap[at + w.LENGTH], first(heap, at)
    buffer = new(heap, w.BUFFER, before + count + after)
    for offset in range(count):
        heap[buffer + 1 + before + offset] = heap[start + offset]
    heap[at + w.CELLS] = buffer << 2 | w.REFERENCE
    heap[at + w.START], heap[at + w.SHARING] = before, w.OWN


@routine
def _to_change(heap: Words, at: int) -> int:
    """Like `first`, for writing."""
    if heap[at + w.SHARING] != w.OWN:
        _own(heap, at, 0, 4)
    return first(heap, at)


@routine
def borrow(heap: Words, at: int, start: int, count: int) -> int:
    """A list of some of a container's cells, made without copying them."""
    word = empty(heap, w.LIST, -1, w.HOLE)
    made = word >> 2
    heap[made + w.CELLS], heap[made + w.START] = heap[at + w.CELLS], start
    heap[made + w.LENGTH], heap[made + w.SHARING] = count, w.BORROWED
    heap[at + w.SHARING] = max(heap[at + w.SHARING], w.LENT)
    return word


@routine
def listed(heap: Words, at: int) -> int:
    if heap[at] & 255 != w.TUPLE:
        return borrow(heap, at, heap[at + w.START], heap[at + w.LENGTH])
    word, count = empty(heap, w.LIST, -1, w.HOLE), heap[at] >> 32
    heap[(word >> 2) + w.CELLS] = copy_of(heap, w.BUFFER, count, at + 1, count)
    heap[(word >> 2) + w.LENGTH] = count
    return word


@routine
def frozen(heap: Words, at: int) -> int:
    """A tuple of its items."""
    return copy_of(heap, w.TUPLE, length(heap, at), first(heap, at), length(heap, at))


@routine
def get(heap: Words, at: int, index: int) -> int:
    item: int = heap[first(heap, at) + _checked(heap, at, index)]
    return item


@routine
def put(heap: Words, at: int, index: int, item: int) -> None:
    heap[_to_change(heap, at) + _checked(heap, at, index)] = item


@routine
def append(heap: Words, at: int, item: int) -> None:
    count = heap[at + w.LENGTH]
    room = (heap[heap[at + w.CELLS] >> 2] >> 32) - heap[at + w.START] - count
    if room == 0 or heap[at + w.SHARING] == w.BORROWED:
        _own(heap, at, 0, count // 2 + 8)
    heap[first(heap, at) + count] = item
    heap[at + (w.START if count == heap[at + w.SETTING] else w.LENGTH)] += 1
    heap[at + w.VERSION] += 1


@routine
def append_left(heap: Words, at: int, item: int) -> None:
    count = heap[at + w.LENGTH]
    if heap[at + w.START] == 0 or heap[at + w.SHARING] != w.OWN:
        _own(heap, at, count // 2 + 8, 4)
    heap[at + w.START] -= 1
    heap[first(heap, at)] = item
    heap[at + w.LENGTH] += count != heap[at + w.SETTING]
    heap[at + w.VERSION] += 1


@routine
def insert(heap: Words, at: int, index: int, item: int) -> None:
    count = heap[at + w.LENGTH]
    if count == heap[at + w.SETTING]:
        raise IndexError
    index = max(index + count, 0) if index < 0 else min(index, count)
    append(heap, at, item)
    start = _to_change(heap, at)
    for place in range(start + count, start + index, -1):
        heap[place] = heap[place - 1]
    heap[start + index] = item


@routine
def extend(heap: Words, at: int, items: int) -> None:
    for index in range(length(heap, items)):
        append(heap, at, heap[first(heap, items) + index])


@routine
def pop(heap: Words, at: int, index: int) -> int:
    index, count = _checked(heap, at, index), heap[at + w.LENGTH]
    item: int = heap[first(heap, at) + index]
    if index == 0:
        heap[at + w.START] += 1
    elif index < count - 1:
        start = _to_change(heap, at)
        for place in range(start + index, start + count - 1):
            heap[place] = heap[place + 1]
    elif heap[at + w.SHARING] == w.LENT:  # the next `append` would write over what was lent
        heap[at + w.SHARING] = w.BORROWED
    heap[at + w.LENGTH] -= 1
    heap[at + w.VERSION] += 1
    return item


@routine
def clear(heap: Words, at: int) -> None:
    """For dicts and sets too."""
    heap[at + w.CELLS] = heap[at + w.VALUES] = heap[at + w.INDEX] = 0
    heap[at + w.LENGTH] = heap[at + w.START] = heap[at + w.SHARING] = 0
    heap[at + w.VERSION] += 1
    if heap[at] & 255 == w.SET:
        heap[at + w.DEFAULT] = w.HOLE


@routine
def find(heap: Words, at: int, item: int) -> int:
    start = first(heap, at)
    for index in range(length(heap, at)):
        if not order(heap, heap[start + index], item, 0):
            return index
    return -1


@routine
def contains(heap: Words, at: int, item: int) -> int:
    return int(find(heap, at, item) >= 0)


@routine
def index_of(heap: Words, at: int, item: int) -> int:
    index = find(heap, at, item)
    if index < 0:
        raise ValueError
    return index


@routine
def remove(heap: Words, at: int, item: int) -> None:
    pop(heap, at, index_of(heap, at, item))


@routine
def count_of(heap: Words, at: int, item: int) -> int:
    start, count = first(heap, at), 0
    for index in range(length(heap, at)):
        count += not order(heap, heap[start + index], item, 0)
    return count


@routine
def sliced(heap: Words, at: int, start: int, step: int, count: int) -> int:
    is_tuple = heap[at] & 255 == w.TUPLE
    if step == 1 and not is_tuple:
        return borrow(heap, at, heap[at + w.START] + start, count)
    word = empty(heap, w.LIST, -1, w.HOLE)
    for index in range(count):
        append(heap, word >> 2, heap[first(heap, at) + start + index * step])
    return frozen(heap, word >> 2) if is_tuple else word


@routine
def joined(heap: Words, at: int, other: int, is_second: int) -> int:
    word = listed(heap, other if is_second else at)
    extend(heap, word >> 2, at if is_second else other)
    return frozen(heap, word >> 2) if heap[at] & 255 == w.TUPLE else word


@routine
def differs(heap: Words, at: int, other: int) -> int:
    return order(heap, at << 2 | w.REFERENCE, other, 0)


@routine
def reverse(heap: Words, at: int) -> None:
    start, count = _to_change(heap, at), heap[at + w.LENGTH]
    for offset in range(count // 2):
        one, other = start + offset, start + count - 1 - offset
        heap[one], heap[other] = heap[other], heap[one]
    heap[at + w.VERSION] += 1


@routine
def sort(heap: Words, at: int) -> None:
    """By merging, which keeps equal items in their order."""
    start, count, width = _to_change(heap, at), heap[at + w.LENGTH], 1
    spare = new(heap, w.BUFFER, count) + 1
    while width < count:
        for index in range(count):
            heap[spare + index] = heap[start + index]
        for low in range(0, count, 2 * width):
            left, middle, high = low, min(low + width, count), min(low + 2 * width, count)
            right = middle
            for index in range(low, high):
                if right < high and (
                    left == middle or order(heap, heap[spare + right], heap[spare + left], 1) < 0
                ):
                    heap[start + index], right = heap[spare + right], right + 1
                else:
                    heap[start + index], left = heap[spare + left], left + 1
        width *= 2


@routine
def _rise(heap: Words, start: int, index: int, item: int) -> None:
    """Items move exactly as heapq moves them, since the order of its list can be seen."""
    while index > 0 and order(heap, item, heap[start + (index - 1) // 2], 1) < 0:
        heap[start + index] = heap[start + (index - 1) // 2]
        index = (index - 1) // 2
    heap[start + index] = item


@routine
def heappush(heap: Words, at: int, item: int) -> None:
    append(heap, at, item)
    _rise(heap, _to_change(heap, at), heap[at + w.LENGTH] - 1, item)


@routine
def heappop(heap: Words, at: int) -> int:
    last = pop(heap, at, -1)
    start, count, index = _to_change(heap, at), heap[at + w.LENGTH], 0
    if count == 0:
        return last
    least: int = heap[start]
    while 2 * index + 1 < count:
        child = 2 * index + 1
        if child + 1 < count and order(heap, heap[start + child], heap[start + child + 1], 1) >= 0:
            child += 1
        heap[start + index], index = heap[start + child], child
    _rise(heap, start, index, last)
    return least
