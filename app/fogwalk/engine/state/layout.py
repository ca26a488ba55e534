"""Laying a tree of components out in one flat array of words.

That array is the whole state: compiled code works on it in place, a checkpoint is a copy of it,
and Python sees it through objects that `bind` builds afresh. Only constant tables lie outside it,
where every copy of the state shares them.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, NamedTuple, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from fogwalk.engine.state.faults import Flaw
from fogwalk.engine.state.heap import HEAP, HeapSlot
from fogwalk.errors import FogwalkError
from fogwalk.learning import Agent, ExplorationRule
from fogwalk.learning.component import BARE, Axis, Component, Constant, ConstantTable, Scratch
from fogwalk.learning.tables import is_table

Memory = NDArray[np.uint64]
Root = TypeVar("Root", bound=Component)
Kind = Literal["float", "int", "bits", "count", "flag", "choice"]
LARGEST_COUNT = 2**53
_DEEPEST = 8


class Number(NamedTuple):
    """A user's ints ("count") and bools ("flag") are stored as floats, so 0 can become 0.5."""

    kind: Kind
    word: int
    options: tuple[str, ...] = ()


class Array(NamedTuple):
    """Its words hold where the data starts, then its lengths."""

    word: int
    dtype: str
    fixed_lengths: tuple[int | None, ...]  # compiled in: the action count, and a lone column
    length_words: tuple[int, ...]  # tables by observation share one, so an index is checked once
    writeable: bool
    is_constant: bool = False  # then the first word is an address, and not a place in memory


class Shape(NamedTuple):
    """All that compiled code knows of a component: it leaves out sizes and values."""

    cls: type[Component]
    fields: tuple[tuple[str, "Number | Array | Constant | Shape | HeapSlot"], ...]
    path: str

    def part(self, name: str) -> "Shape":
        part = dict(self.fields)[name]
        assert isinstance(part, Shape)
        return part

    @property
    def heap(self) -> HeapSlot | None:
        """Its own, or that of a part."""
        found = (slot.heap if isinstance(slot, Shape) else slot for _, slot in self.fields)
        return next((slot for slot in found if isinstance(slot, HeapSlot)), None)

    def classes(self) -> list[type]:
        """Its own, and those of its parts."""
        parts = [slot for _, slot in self.fields if isinstance(slot, Shape)]
        return list(dict.fromkeys([self.cls, *(cls for part in parts for cls in part.classes())]))


@dataclass(frozen=True)
class Extent:
    """Where an array's data lies."""

    start: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    axes: tuple[Axis, ...]
    is_scratch: bool

    def view(self, memory: Memory) -> NDArray[Any]:
        return np.ndarray(self.shape, self.dtype, memory.data, 8 * self.start)


class Layout(Generic[Root]):
    """Built from a first instance. Attributes are known by paths such as "agent.q.weight"."""

    def __init__(self, root: Root, writeable: bool = True, heap: HeapSlot | None = None) -> None:
        self.heap = heap  # the agent's
        self.numbers: dict[str, Number] = {}
        self.arrays: dict[str, Extent] = {}
        self.constants: dict[int, NDArray[Any]] = {}  # by the word of each one's slot
        self._writeable = writeable
        self._header = 0
        self._surveyed: dict[int, Shape] = {}  # a component that is held twice is laid out once
        self._rows: dict[int, int] = {}  # for a number of observations, the first word to hold it
        found: list[tuple[str, Array, NDArray[Any]]] = []
        self.shape = self._survey(root, "", found)

        words = self.state_words = self._header
        for path, _, array in sorted(found, key=lambda item: isinstance(item[2], Scratch)):
            axes = getattr(array, "axes", ()) or BARE * array.ndim
            is_scratch = isinstance(array, Scratch)
            self.arrays[path] = Extent(words, array.shape, array.dtype, axes, is_scratch)
            words += math.ceil(array.nbytes / 8)
            if not is_scratch:
                self.state_words = words
        self.words = words
        self._descriptors = np.zeros(self._header, np.uint64)
        for path, slot, array in found:
            end = slot.word + 1 + array.ndim
            self._descriptors[slot.word : end] = self.arrays[path].start, *array.shape
        self._links = {
            word + offset: value
            for word, array in self.constants.items()
            for offset, value in enumerate((array.ctypes.data, *array.shape))
        }

    def pack(self, root: Root) -> tuple[Memory, dict[str, Any]]:
        """New memory holding `root`, and the agent's attributes that have no place in it."""
        memory = np.zeros(self.words, np.uint64)
        memory[: self._header] = self._descriptors
        return memory, self.store(root, memory)

    def bind(self, memory: Memory) -> Root:
        """Objects whose numbers are read from `memory`, and whose arrays are views of it."""
        root: Root = self._bind(self.shape, memory, {})
        return root

    def run_compiled(self, function: Callable[..., None], memory: Memory, *others: Any) -> None:
        """Addresses mean nothing in another process, so `memory` holds them only for the call."""
        for word, value in self._links.items():
            memory[word] = value
        try:
            function(memory, *others)
        finally:
            for word in self._links:
                memory[word] = 0

    def store(self, root: Root, memory: Memory) -> dict[str, Any]:
        """Write `root` back. Returns the agent's attributes that do not fit, such as dicts."""
        extras: dict[str, Any] = {}
        replaced: list[tuple[NDArray[Any], NDArray[Any]]] = []
        for owner, shape in self._components(root, self.shape):
            slots = dict(shape.fields)
            for name, value in vars(owner).items():
                slot = slots.get(name)
                if isinstance(slot, Number):
                    fits = write_number(memory, slot, value)
                elif isinstance(slot, Array) and slot.is_constant:
                    place = self.constants[slot.word]
                    if not (fits := _is_like(value, place) and _is_at(value, place)):
                        path = shape.path.partition(".")[2] + name
                        raise Flaw(f"self.{path} is a constant, so only `setup` may set it.")
                elif isinstance(slot, Array):
                    place = self.arrays[shape.path + name].view(memory)
                    fits = _is_like(value, place)
                    if fits and not _is_at(value, place):
                        # Copied first, in case the agent swapped two of its tables.
                        replaced.append((place, value.copy()))
                else:
                    is_part = isinstance(slot, Shape) and type(value) is slot.cls
                    fits = is_part or isinstance(slot, Constant)
                if not fits and isinstance(owner, Agent) and name != "task":
                    extras[name] = value
                elif not fits and not isinstance(owner, Agent):
                    raise TypeError(
                        f"self.{shape.path.partition('.')[2]}{name} is new or changed its type. "
                        "In a Component, create it in `__init__` with the type that it will keep."
                    )
        for place, value in replaced:
            place[...] = value
        return extras

    def number_places(self, root: Root) -> Iterator[tuple[str, dict[str, Any], str]]:
        """The path of each number, the attributes that hold it, and its name among them."""
        for owner, shape in self._components(root, self.shape):
            for name, slot in shape.fields:
                if isinstance(slot, Number):
                    yield shape.path + name, vars(owner), name

    def _components(self, owner: Any, shape: Shape) -> Iterator[tuple[Component, Shape]]:
        yield owner, shape
        for name, slot in shape.fields:
            if isinstance(slot, Shape) and type(part := getattr(owner, name, None)) is slot.cls:
                yield from self._components(part, slot)

    def _survey(
        self, owner: Component, path: str, found: list[tuple[str, Array, NDArray[Any]]]
    ) -> Shape:
        fields: list[tuple[str, Number | Array | Constant | Shape | HeapSlot]] = []
        if self.heap and path == "agent.":
            self.heap = replace(self.heap, word=self._header)
            self._header += 1
            fields.append((HEAP, self.heap))
        for name, value in vars(owner).items():
            if isinstance(value, Constant):
                fields.append((name, value))
            elif isinstance(value, ExplorationRule):
                raise FogwalkError(
                    f"self.{name} holds an exploration rule, which would not follow the agent's "
                    f"parameters when they change. Return the rule from a @property named {name}."
                )
            elif _is_compact(value):
                if id(value) not in self._surveyed:
                    self._surveyed[id(value)] = self._survey(value, f"{path}{name}.", found)
                fields.append((name, self._surveyed[id(value)]))
            elif is_table(value):
                array = self._array_slot(owner, value)
                self._header += 1 + value.ndim
                if _is_constant(value):
                    array = array._replace(writeable=False, is_constant=True)
                    self.constants[array.word] = np.asarray(value)
                else:
                    found.append((path + name, array, value))
                fields.append((name, array))
            elif number := _number_slot(owner, name, value, self._header):
                self._header += 1
                fields.append((name, number))
                self.numbers[path + name] = number
        return Shape(type(owner), tuple(fields), path)

    def _array_slot(self, owner: Component, table: NDArray[Any]) -> Array:
        fixed: list[int | None] = []
        words = []
        axes = getattr(table, "axes", ()) or (None,) * table.ndim
        is_column = _is_ours(owner) and axes == ("observation", "index") and table.shape[1] == 1
        for place, (length, axis) in enumerate(zip(table.shape, axes, strict=True)):
            word = self._header + 1 + place
            fixed.append(length if axis == "action" or (is_column and place) else None)
            words.append(self._rows.setdefault(length, word) if axis == "observation" else word)
        return Array(self._header, table.dtype.str, tuple(fixed), tuple(words), self._writeable)

    def _bind(self, shape: Shape, memory: Memory, made: dict[str, Any]) -> Any:
        owner = made[shape.path] = object.__new__(shape.cls)
        attributes = vars(owner)
        for name, slot in shape.fields:
            if isinstance(slot, Number):
                attributes[name] = read_number(memory, slot)
            elif isinstance(slot, Array) and slot.is_constant:
                attributes[name] = self.constants[slot.word]
            elif isinstance(slot, Array):
                attributes[name] = array = self.arrays[shape.path + name].view(memory)
                array.flags.writeable = slot.writeable
            elif isinstance(slot, Shape):
                attributes[name] = made.get(slot.path) or self._bind(slot, memory, made)
            elif isinstance(slot, Constant):
                attributes[name] = int(slot)
        return owner


def read_number(memory: Memory, slot: Number) -> Any:
    if slot.kind == "bits":
        return int(memory[slot.word])
    if slot.kind in ("int", "choice"):
        whole = int(memory.view(np.int64)[slot.word])
        return slot.options[whole] if slot.options else whole
    value = float(memory.view(np.float64)[slot.word])
    if slot.kind == "flag" and value in (0, 1):
        return bool(value)
    return int(value) if slot.kind != "float" and value.is_integer() else value


def write_number(memory: Memory, slot: Number, value: Any) -> bool:
    """Returns whether the value fits. If not, the word is cleared."""
    memory[slot.word] = 0
    if slot.kind == "choice":
        if not isinstance(value, str) or value not in slot.options:
            return False
        memory[slot.word] = slot.options.index(value)
    elif not _is_number(value) and slot.kind != "bits":
        return False
    elif slot.kind == "bits":
        memory[slot.word] = value
    else:
        memory.view(np.int64 if slot.kind == "int" else np.float64)[slot.word] = value
    return True


def _is_compact(value: Any, depth: int = 0) -> bool:
    """Whether it is a component that memory can hold whole."""
    if not isinstance(value, Component) or depth > _DEEPEST:
        return False
    if _is_ours(value) or (isinstance(value, Agent) and "task" in vars(value)):
        return True
    parts = vars(value).values()
    return all(_is_number(part) or is_table(part) or _is_compact(part, depth + 1) for part in parts)


def _is_constant(array: NDArray[Any]) -> bool:
    """Arithmetic on a constant table gives that class too, but an array that can be written."""
    return (
        isinstance(array, ConstantTable) and array.flags.c_contiguous and not array.flags.writeable
    )


def _is_ours(component: Component) -> bool:
    return type(component).__module__.startswith(("fogwalk.engine", "fogwalk.learning"))


def _is_number(value: Any) -> bool:
    if isinstance(value, int | np.integer):
        return abs(int(value)) <= LARGEST_COUNT
    return isinstance(value, float | np.floating | np.bool_)


def _is_like(value: Any, place: NDArray[Any]) -> bool:
    return is_table(value) and (value.shape, value.dtype) == (place.shape, place.dtype)


def _is_at(array: NDArray[Any], place: NDArray[Any]) -> bool:
    if array is place or not place.size:  # empty arrays share no memory, and hold nothing to lose
        return True
    return np.may_share_memory(array, place) and array.ctypes.data == place.ctypes.data


def _number_slot(owner: Component, name: str, value: Any, word: int) -> Number | None:
    if name in owner._unsigned:
        return Number("bits", word)
    if isinstance(owner, Agent) and isinstance(value, str):
        options = _choices(owner.Params.model_fields, name)
        return Number("choice", word, options) if value in options else None
    if not _is_number(value):
        return None
    if isinstance(value, float | np.floating):
        return Number("float", word)
    if isinstance(value, bool | np.bool_):
        return Number("flag", word)
    return Number("int" if _is_ours(owner) else "count", word)


def _choices(fields: Mapping[str, Any], name: str) -> tuple[str, ...]:
    annotation = fields[name].annotation if name in fields else None
    options = get_args(annotation) if get_origin(annotation) is Literal else ()
    return options if all(isinstance(option, str) for option in options) else ()
