"""Dicts and sets: keys and values in the order of their insertion, with a hash table beside them.

A key that is only looked up may lie in the heap's scratch words, so a key that is kept is copied.
"""

from fogwalk.engine.compiler.containers import sequences
from fogwalk.engine.compiler.containers.machine import Words, routine
from fogwalk.engine.compiler.containers.values import clone, hash_of, new, order
from fogwalk.engine.state import words as w

_SPREADER = 0x5851F42D4C957F2D


@routine
def _slot(heap: Words, at: int, key: int) -> int:
    """The place in the hash table that holds the key's number plus 1, or else 0."""
    table, keys = heap[at + w.INDEX] >> 2, heap[at + w.CELLS] >> 2
    mask, slot = (heap[table] >> 32) - 1, hash_of(heap, key) * _SPREADER >> 32
    while True:
        place: int = table + 1 + (slot & mask)
        if heap[place] == 0 or not order(heap, heap[keys + heap[place]], key, 0):
            return place
        slot += 1


@routine
def _index(heap: Words, at: int) -> None:
    keys, size = heap[at + w.CELLS] >> 2, 4
    while size < 2 * (heap[keys] >> 32):
        size *= 2
    heap[at + w.INDEX] = new(heap, w.SLOTS, size) << 2 | w.REFERENCE
    for number in range(1, heap[at + w.USED] + 1):
        if heap[keys + number] != w.HOLE:
            heap[_slot(heap, at, heap[keys + number])] = number


@routine
def _rebuild(heap: Words, at: int) -> None:
    """Into buffers of its own, with no holes and room to grow."""
    size, count = 2 * heap[at + w.LENGTH] + 4, 0
    keys, values = heap[at + w.CELLS] >> 2, heap[at + w.VALUES] >> 2
    has_values = heap[at] & 255 < w.SET
    new_keys, new_values = new(heap, w.BUFFER, size), new(heap, w.BUFFER, size * has_values)
    for number in range(1, heap[at + w.USED] + 1):
        if heap[keys + number] != w.HOLE:
            count += 1
            heap[new_keys + count] = heap[keys + number]
            if has_values:
                heap[new_values + count] = heap[values + number]
    heap[at + w.CELLS] = new_keys << 2 | w.REFERENCE
    heap[at + w.VALUES] = new_values << 2 | w.REFERENCE
    heap[at + w.USED], heap[at + w.SHARING] = count, w.OWN
    _index(heap, at)


@routine
def _number(heap: Words, at: int, key: int) -> int:
    """Which entry has the key, counted from 1; or 0."""
    if heap[at + w.INDEX] == 0:
        _index(heap, at)
    number: int = heap[_slot(heap, at, key)]
    return number


@routine
def _changed(heap: Words, at: int, growth: int) -> None:
    heap[at + w.LENGTH] += growth
    heap[at + w.VERSION] += 1
    if heap[at] & 255 == w.SET:
        heap[at + w.DEFAULT] = w.HOLE


@routine
def put(heap: Words, at: int, key: int, item: int) -> None:
    number = _number(heap, at, key)
    if not number:
        if heap[at + w.USED] == heap[heap[at + w.CELLS] >> 2] >> 32:
            _rebuild(heap, at)
        heap[at + w.USED] = number = heap[at + w.USED] + 1
        heap[(heap[at + w.CELLS] >> 2) + number] = clone(heap, key)
        heap[_slot(heap, at, key)] = number
        _changed(heap, at, 1)
    if heap[at] & 255 < w.SET:
        heap[(heap[at + w.VALUES] >> 2) + number] = item


@routine
def contains(heap: Words, at: int, key: int) -> int:
    return int(_number(heap, at, key) > 0)


@routine
def get_or(heap: Words, at: int, key: int, default: int) -> int:
    number = _number(heap, at, key)
    return heap[(heap[at + w.VALUES] >> 2) + number] if number else default


@routine
def get(heap: Words, at: int, key: int) -> int:
    item = get_or(heap, at, key, w.HOLE)
    if item != w.HOLE:
        return item
    if heap[at] & 255 == w.COUNTER:
        return 0
    if heap[at + w.DEFAULT] == w.HOLE:
        raise KeyError
    item = clone(heap, heap[at + w.DEFAULT])
    put(heap, at, key, item)
    return item


@routine
def set_default(heap: Words, at: int, key: int, default: int) -> int:
    item = get_or(heap, at, key, w.HOLE)
    if item != w.HOLE:
        return item
    put(heap, at, key, default)
    return default


@routine
def pop(heap: Words, at: int, key: int, default: int) -> int:
    """A `default` of HOLE makes a missing key an error."""
    if not _number(heap, at, key):
        if default == w.HOLE:
            raise KeyError
        return default
    if heap[at + w.SHARING] != w.OWN:
        _rebuild(heap, at)
    number, item = _number(heap, at, key), w.NONE
    heap[(heap[at + w.CELLS] >> 2) + number] = w.HOLE
    if heap[at] & 255 < w.SET:
        place = (heap[at + w.VALUES] >> 2) + number
        item, heap[place] = heap[place], 0
    _changed(heap, at, -1)
    return item


@routine
def following(heap: Words, at: int, number: int) -> int:
    """The next entry after this one, or 0."""
    for later in range(number + 1, heap[at + w.USED] + 1):
        if heap[(heap[at + w.CELLS] >> 2) + later] != w.HOLE:
            return later
    return 0


@routine
def entry(heap: Words, at: int, number: int, field: int) -> int:
    """Its key or value, by the field that holds those; or for a field of 0, a tuple of both."""
    if field:
        word: int = heap[(heap[at + field] >> 2) + number]
        return word
    pair = new(heap, w.TUPLE, 2)
    heap[pair + 1] = heap[(heap[at + w.CELLS] >> 2) + number]
    heap[pair + 2] = heap[(heap[at + w.VALUES] >> 2) + number]
    return pair << 2 | w.REFERENCE


@routine
def listed(heap: Words, at: int, field: int) -> int:
    """A set of Fogwalk's gives its members in sorted order, which it keeps until it changes."""
    is_sorted = heap[at] & 255 == w.SET
    if is_sorted and heap[at + w.DEFAULT] != w.HOLE:
        return sequences.listed(heap, heap[at + w.DEFAULT] >> 2)
    if field == w.CELLS and heap[at + w.USED] == heap[at + w.LENGTH] and not is_sorted:
        return sequences.borrow(heap, at, 0, heap[at + w.LENGTH])
    word, number = sequences.empty(heap, w.LIST, -1, w.HOLE), following(heap, at, 0)
    while number:
        sequences.append(heap, word >> 2, entry(heap, at, number, field))
        number = following(heap, at, number)
    if not is_sorted:
        return word
    sequences.sort(heap, word >> 2)
    heap[at + w.DEFAULT] = word
    return sequences.listed(heap, word >> 2)


@routine
def nth(heap: Words, at: int, index: int, field: int) -> int:
    """`list(…)[index]`, without making the list if that can be helped."""
    count = heap[at + w.LENGTH]
    if heap[at] & 255 == w.SET or heap[at + w.USED] != count or not -count <= index < count:
        return sequences.get(heap, listed(heap, at, field) >> 2, index)
    return entry(heap, at, 1 + (index + count if index < 0 else index), field)


@routine
def pop_least(heap: Words, at: int) -> int:
    member = nth(heap, at, 0, w.CELLS)
    pop(heap, at, member, w.HOLE)
    return member


@routine
def update(heap: Words, at: int, items: int) -> None:
    """From a list of pairs, or for a set, of keys."""
    for index in range(sequences.length(heap, items)):
        item = sequences.get(heap, items, index)
        if heap[at] & 255 >= w.SET:
            put(heap, at, item, 0)
        else:
            put(heap, at, heap[(item >> 2) + 1], heap[(item >> 2) + 2])
