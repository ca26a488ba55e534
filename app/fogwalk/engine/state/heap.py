"""The memory in which compiled code keeps an agent's dicts, sets, lists, deques and tuples.

They grow, so they lie outside the flat array. To all other code they are Python's own objects: a
simulator packs them before compiled steps, and unpacks them only when someone looks.
"""

import io
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from fogwalk.arrays import Ints
from fogwalk.engine.state import words as w
from fogwalk.engine.state.forms import Fixed, Form, Forms, Held, Mixed, Place
from fogwalk.engine.state.packing import ARRAYS, KINDS, NUMBERS, Packer, Unpackable, Unpacker
from fogwalk.garbage import rare_collections

# As Python's objects, which every look at the run needs, it takes ten times this.
MOST_BYTES = 2**27
HEAP = "(heap)"  # the name of its slot among the agent's
_LONGEST_FIXED = 8  # a longer tuple of one form is read in a loop
_LEAST_GARBAGE = 1 << 12  # words


@dataclass(frozen=True)
class HeapSlot:
    """The attributes that lie in the heap. During compiled steps, `word` holds its address."""

    names: tuple[str, ...]
    forms: tuple[tuple[Place, Form], ...]  # of what `setup` put in them
    record_names: tuple[str, ...]
    records: tuple[type, ...] = field(repr=False)  # the agent's NamedTuple classes
    word: int = 0


class Packed(NamedTuple):
    words: Ints
    factories: tuple[Any, ...]


def may_be_held(value: Any) -> bool:
    return value is None or type(value) in KINDS or isinstance(value, tuple)


def slot_for(attributes: Mapping[str, Any], classes: Mapping[str, type]) -> HeapSlot | None:
    """For those of the attributes that a heap can hold."""
    records, forms = _records(classes), Forms()
    names = tuple(name for name in attributes if not obstacle(attributes[name], classes))
    survey = _Survey(records, forms)
    try:
        for name in names:
            forms.put(name, "item", survey.form(attributes[name], f"{name}.item"))
    except Mixed:
        return None
    titles = tuple(cls.__name__ for cls in records)
    return HeapSlot(names, forms.known(), titles, records)


def obstacle(value: Any, classes: Mapping[str, type]) -> str | None:
    """What there is in the value that compiled code cannot hold."""
    try:
        Packer(_records(classes), 0).word(value)
        _Survey(_records(classes), Forms()).form(value, "")
    except Unpackable as held:
        return str(held)
    except (Mixed, RecursionError):
        return "values of different kinds"
    return None


def _records(classes: Mapping[str, type]) -> tuple[type, ...]:
    own = (cls for name, cls in sorted(classes.items()) if name not in ("Step", "Percept"))
    return tuple(cls for cls in own if cls.__bases__ == (tuple,) and hasattr(cls, "_fields"))


class _Survey:
    def __init__(self, records: tuple[type, ...], forms: Forms) -> None:
        self._records, self._forms = (tuple, *records), forms
        self._met: dict[int, tuple[Any, Held]] = {}

    def form(self, value: Any, path: str) -> Form:
        if isinstance(value, np.ndarray):
            return "floats" if ARRAYS[value.dtype] == w.FLOAT_ARRAY else "ints"
        if isinstance(value, tuple):
            return self._tuple(value, path)
        if type(value) not in KINDS:
            return NUMBERS.get(type(value), "None")
        if id(value) not in self._met:
            self._met[id(value)] = value, Held(KINDS[type(value)], path)
            self._put(path, "key" if isinstance(value, dict | set) else "item", value)
            if isinstance(value, dict):
                self._put(path, "item", value.values())
            if isinstance(value, defaultdict) and value.default_factory:
                self._put(path, "item", [value.default_factory()])
            if isinstance(value, Counter):
                self._put(path, "item", [0])
        return self._met[id(value)][1]

    def _tuple(self, value: tuple[Any, ...], path: str) -> Form:
        if type(value) is tuple and not 0 < len(value) <= _LONGEST_FIXED:
            self._put(path, "item", value)
            return Held(w.TUPLE, path)
        parts = (self.form(part, f"{path}.{place}") for place, part in enumerate(value))
        return Fixed(self._records.index(type(value)), tuple(parts))

    def _put(self, path: str, part: str, values: Collection[Any]) -> None:
        for form in dict.fromkeys(self.form(value, f"{path}.{part}") for value in values):
            self._forms.put(path, part, form)


def pack(slot: HeapSlot, attributes: Mapping[str, Any]) -> Packed:
    """Raises `Unpackable`, with the whole cause."""
    packer = Packer(slot.records, len(slot.names))
    for place, name in enumerate(slot.names):
        if name not in attributes:
            raise Unpackable(f"self.{name} is no longer a container")
        try:
            packer.words[w.ROOTS + place] = packer.word(attributes[name])
        except Unpackable as held:
            raise Unpackable(f"self.{name} now holds {held}") from None
    for name, value in attributes.items():
        if name not in slot.names and _reaches(value, packer.changeable):
            raise Unpackable(f"self.{name} holds a container that another attribute holds too")
    packer.words[w.TOP] = len(packer.words)
    return Packed(np.array(packer.words, np.int64), tuple(packer.factories))


def _reaches(value: Any, targets: Collection[int]) -> bool:
    met = set()

    class Search(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, part: Any) -> None:
            met.add(id(part))

    with suppress(Exception):  # the next checkpoint says what cannot be copied
        Search(io.BytesIO()).dump(value)
    return not met.isdisjoint(targets)


class Heap:
    """Compiled code allocates upwards, and spills into blocks of its own if it reaches the end."""

    def __init__(self) -> None:
        self.words: Ints = np.zeros(0, np.int64)
        self.holds_nan = False
        self._spare = self.words
        self._factories: tuple[Any, ...] = ()
        self._live = 0

    def load(self, packed: Packed) -> None:
        self._live, self._factories, self.holds_nan = len(packed.words), packed.factories, False
        if len(self.words) < self._live + _LEAST_GARBAGE:
            self.words = np.empty(2 * self._live + 2 * _LEAST_GARBAGE, np.int64)
        self.words[: self._live] = packed.words
        self.words[w.END] = len(self.words)

    def packed(self, copy: bool = False) -> Packed:
        return Packed(np.array(self.words[: self.words[w.TOP]], copy=copy), self._factories)

    def unpack(self, slot: HeapSlot) -> dict[str, Any]:
        unpacker = Unpacker(self.packed().words, slot.records, self._factories)
        with rare_collections():
            return dict(zip(slot.names, unpacker.values(w.ROOTS, len(slot.names)), strict=True))

    @property
    def is_full(self) -> bool:
        return self._live * self.words.itemsize > MOST_BYTES

    def lend(self, routines: Ints) -> int:
        """Before compiled steps, which need its address and those of its routines."""
        self.words[w.ROUTINES] = routines.ctypes.data
        return self.words.ctypes.data

    def tidy(self, collect: Callable[[Ints, Ints], bool]) -> None:
        """After compiled steps. Arrays are searched for NaN on the way, so they always need it."""
        spilled, top = self.words.item(w.SPILLED), self.words.item(w.TOP)
        if spilled or self.words[w.HAS_ARRAYS] or top > 1.5 * self._live + _LEAST_GARBAGE:
            needed = len(self.words) + spilled if spilled else top
            if len(self._spare) < needed + _LEAST_GARBAGE:
                self._spare = np.empty(needed + needed // 4 + _LEAST_GARBAGE, np.int64)
            self.holds_nan = collect(self.words, self._spare)
            self.words, self._spare = self._spare, self.words
            self._live = self.words.item(w.TOP)
