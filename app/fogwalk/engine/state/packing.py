"""Python's containers as the words of a heap, and back."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from struct import Struct
from typing import Any

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.engine.state import factories
from fogwalk.engine.state import words as w
from fogwalk.learning.sorted_set import SortedSet

KINDS: dict[type, int] = {
    list: w.LIST,
    deque: w.DEQUE,
    dict: w.DICT,
    defaultdict: w.DEFAULTDICT,
    Counter: w.COUNTER,
    SortedSet: w.SET,
    set: w.UNSORTED_SET,
}
ARRAYS: dict[Any, int] = {np.dtype(np.float64): w.FLOAT_ARRAY, np.dtype(np.int64): w.WHOLE_ARRAY}
NUMBERS: dict[type, str] = {
    **dict.fromkeys((bool, np.bool_), "bool"),
    **dict.fromkeys((int, np.int64), "int"),
    **dict.fromkeys((float, np.float64), "float"),
}
CLASSES = {kind: cls for cls, kind in KINDS.items()}
_FLOAT, _BITS = Struct("d"), Struct("q")
_HOLE = object()


class Unpackable(Exception):
    """The argument says what is held, such as "a str"."""


class Packer:
    """`records` are the NamedTuple classes that may be held."""

    def __init__(self, records: Sequence[type], roots: int) -> None:
        self.words = [0] * (w.ROOTS + roots)
        self.words[w.ROOT_COUNT] = roots
        self.factories: list[Any] = list(factories.BUILT_IN)
        self.changeable: dict[int, int] = {}  # the words of lists and the like, by their id
        self._records = {cls: number for number, cls in enumerate((tuple, *records))}
        self._defaults: dict[Any, tuple[int, Any]] = {}  # by factory
        self._in_default = False

    def word(self, value: Any) -> int:
        cls = type(value)
        number = NUMBERS.get(cls)
        if number == "float":
            if value != value:
                raise Unpackable("NaN")
            return int(_BITS.unpack(_FLOAT.pack(value))[0]) + w.FLOATS
        if number:
            if not -w.LARGEST_WHOLE <= value <= w.LARGEST_WHOLE:
                raise Unpackable("a whole number beyond 2**49")
            return int(value) << 2 | (w.WHOLE if number == "int" else w.FLAG)
        if value is None:
            return w.NONE
        if cls in self._records and not getattr(value, "__dict__", None):
            return self._object(w.TUPLE | self._records[cls] << 8, list(map(self.word, value)))
        if id(value) not in self.changeable:
            return self._container(value) if cls in KINDS else self._array(value)
        if self._in_default:
            raise Unpackable("a defaultdict whose factory uses one list twice")
        return self.changeable[id(value)]

    def _object(self, kind: int, body: list[int]) -> int:
        at = len(self.words)
        self.words += len(body) << 32 | kind, *body
        return at << 2 | w.REFERENCE

    def _buffer(self, items: Iterable[Any]) -> int:
        return self._object(w.BUFFER, list(map(self.word, items)))

    def _array(self, array: Any) -> int:
        if type(array) is not np.ndarray:
            raise Unpackable(f"a {type(array).__name__}")
        if array.ndim != 1 or array.dtype not in ARRAYS or not array.flags.writeable:
            raise Unpackable("an array that is not a row of float64 or int64")
        self.words[w.HAS_ARRAYS] = 1
        word = self._object(ARRAYS[array.dtype], array.view(np.int64).tolist())
        self.changeable[id(array)] = word
        return word

    def _container(self, value: Any) -> int:
        word = self.changeable[id(value)] = self._object(KINDS[type(value)], [0] * w.FIELDS)
        fields = {w.CELLS: self._buffer(value), w.LENGTH: len(value), w.DEFAULT: w.HOLE}
        if isinstance(value, list | deque):
            longest = getattr(value, "maxlen", None)
            fields[w.SETTING] = -1 if longest is None else longest
        else:
            fields[w.USED] = len(value)
        if isinstance(value, dict):
            fields[w.VALUES] = self._buffer(value.values())
        if isinstance(value, defaultdict):
            fields[w.DEFAULT] = self._default(value.default_factory)
            fields[w.SETTING] = self.factories.index(value.default_factory)
        for field, content in fields.items():
            self.words[(word >> 2) + field] = content
        return word

    def _default(self, factory: Any) -> int:
        if factory not in self._defaults:
            if not factories.is_constant(factory):
                raise Unpackable("a defaultdict whose factory may not always give the same")
            if factory not in self.factories:
                self.factories.append(factory)
            outer, self._in_default, default = self._in_default, True, factory()
            self._defaults[factory] = self.word(default), default  # kept, so that its id is too
            self._in_default = outer
        return self._defaults[factory][0]


class Unpacker:
    def __init__(self, words: Ints, records: Sequence[type], factories: Sequence[Any]) -> None:
        self._words, self._records, self._factories = words, (tuple, *records), factories
        self._made: dict[int, Any] = {}
        # Every word is read as a value at once, which is far quicker than one by one.
        values = (words >> 2).astype(object)
        is_float, tags = (words >= w.FLOATS) | (words <= -w.FLOATS), words & 3
        values[tags == w.FLAG] = words[tags == w.FLAG] > w.FLAG
        values[words == w.NONE], values[words == w.HOLE] = None, _HOLE
        values[is_float] = (words[is_float] - w.FLOATS).view(np.float64)
        self._values: list[Any] = values.tolist()
        self._is_reference = ((tags == w.REFERENCE) & ~is_float).tobytes()

    def values(self, start: int, count: int) -> list[Any]:
        items = self._values[start : start + count]
        at = self._is_reference.find(1, start, start + count)
        while at >= 0:
            place = items[at - start]
            header = self._words.item(place)
            stop = place + 1 + (header >> 32)
            if header & 0xFFFFFFFF == w.TUPLE and self._is_reference.find(1, place + 1, stop) < 0:
                items[at - start] = tuple(self._values[place + 1 : stop])  # by far the commonest
            else:
                items[at - start] = self._object(place)
            at = self._is_reference.find(1, at + 1, start + count)
        return items

    def _object(self, at: int) -> Any:
        header = self._words.item(at)
        kind, size = header & 255, header >> 32
        if kind == w.TUPLE:
            return tuple.__new__(self._records[header >> 8 & 0xFFFFFF], self.values(at + 1, size))
        if at not in self._made and kind < w.LIST:
            row = self._words[at + 1 : at + 1 + size]
            self._made[at] = row.view(np.float64 if kind == w.FLOAT_ARRAY else np.int64).copy()
        return self._made[at] if at in self._made else self._container(at, kind)

    def _container(self, at: int, kind: int) -> Any:
        fields = self._words[at : at + 1 + w.FIELDS].tolist()
        cells, setting = (fields[w.CELLS] >> 2) + 1, fields[w.SETTING]
        made: Any = deque(maxlen=setting) if kind == w.DEQUE and setting >= 0 else CLASSES[kind]()
        self._made[at] = made
        if kind in (w.LIST, w.DEQUE):
            made.extend(self.values(cells + fields[w.START], fields[w.LENGTH]))
            return made
        keys = self.values(cells, fields[w.USED])
        if kind in (w.SET, w.UNSORTED_SET):
            made.update(key for key in keys if key is not _HOLE)
            return made
        values = self.values((fields[w.VALUES] >> 2) + 1, len(keys))
        dict.update(made, zip(keys, values, strict=True))
        made.pop(_HOLE, None)
        if kind == w.DEFAULTDICT:
            made.default_factory = self._factories[setting]
        return made
