"""numba's types for what lies in the heap, and how they follow from forms."""

from typing import Any, NoReturn
from uuid import uuid4

from numba import types
from numba.core import errors
from numba.core.typeconv import Conversion
from numba.extending import lower_cast, models, register_model

from fogwalk.engine.compiler.containers.machine import POINTER
from fogwalk.engine.compiler.diagnostics import TooNarrow
from fogwalk.engine.state import words as w
from fogwalk.engine.state.forms import Fixed, Form, Forms, Held, Maybe, Mixed
from fogwalk.engine.state.heap import HEAP, HeapSlot

ATTRIBUTE = -1  # a kind: one of the heap's roots, as a container of one item
DICTS, SETS = (w.DICT, w.DEFAULTDICT, w.COUNTER), (w.SET, w.UNSORTED_SET)
ARRAYS = {"floats": types.float64[::1], "ints": types.int64[::1]}
_SIMPLE = {"bool": types.boolean, "int": types.int64, "float": types.float64, "None": types.none}
_TITLES = {w.TUPLE: "tuple", w.LIST: "list", w.DEQUE: "deque"}
_TITLES |= dict.fromkeys(DICTS, "dict") | dict.fromkeys(SETS, "set")


def refuse(cause: str) -> NoReturn:
    raise errors.TypingError(f"CAUSE {cause}")


class Contents:
    """What one attempt to compile a kernel expects in its heap. It learns as code is typed."""

    def __init__(self, slot: HeapSlot, earlier: Any) -> None:
        self.slot, self._name = slot, uuid4().hex[:16]
        self.forms: Forms = earlier.unread() if earlier else Forms(slot.forms)
        self.failure: Exception | None = None  # in typing `act`, while `learn` is looked at

    def __repr__(self) -> str:
        return self._name

    def put(self, path: str, part: str, kind: Any) -> None:
        self.join(path, part, self.form_of(kind, f"{path}.{part}"))

    def join(self, path: str, part: str, form: Form) -> None:
        try:
            self.forms.put(path, part, form)
        except Mixed:
            name = path.partition(".")[0]
            title = f"self.{name}" if name in self.slot.names else "a container"
            refuse(f"{title} holds values of different kinds, such as numbers and tuples")
        if self.forms.has_outgrown_its_readers():
            raise TooNarrow(HEAP, self.forms)

    def read(self, path: str, part: str) -> Any:
        return self.type_of(self.forms.read(path, part))

    def type_of(self, form: Form) -> Any:
        match form:
            case Maybe(inner):
                return types.Optional(self.type_of(inner))
            case Fixed(record, parts):
                cls = self.slot.records[record - 1] if record else None
                return types.BaseTuple.from_types(list(map(self.type_of, parts)), cls)
            case Held(kind, path):
                return Container(self, kind, path)
        return (_SIMPLE | ARRAYS)[form]

    def form_of(self, kind: Any, path: str) -> Form:
        kind = types.unliteral(kind)
        if isinstance(kind, Container) and not kind.view:
            return Held(kind.kind, kind.path)
        if isinstance(kind, types.Optional):
            return Maybe(self.form_of(kind.type, path))
        if isinstance(kind, types.List):
            self.put(path, "item", unchangeable(kind.dtype))
            return Held(w.LIST, path)
        if isinstance(kind, types.BaseTuple):
            parts = (self.form_of(part, f"{path}.{place}") for place, part in enumerate(kind))
            return Fixed(self.record_of(kind), tuple(parts))
        if isinstance(kind, types.Array):
            kind = kind.copy(layout="C", readonly=False)
        for form, known in (_SIMPLE | ARRAYS).items():
            if kind == known:
                return form
        if isinstance(kind, types.Number):
            refuse(f"a container is given a {kind}; write int(…) or float(…) around it")
        refuse("a container can hold only numbers, tuples, containers and rows of float64 or int64")

    def record_of(self, kind: Any) -> int:
        cls = getattr(kind, "instance_class", tuple)
        if cls is not tuple and cls not in self.slot.records:
            refuse(f"a container is given a {cls.__name__}; keep its numbers in a tuple instead")
        return (tuple, *self.slot.records).index(cls)


def is_copied(kind: Any) -> bool:
    """Whether it has a part that can change, but lies outside the heap."""
    if isinstance(kind, types.BaseTuple):
        return any(map(is_copied, kind))
    return isinstance(kind.type if isinstance(kind, types.Optional) else kind, _COPIED)


_COPIED = types.List, types.Array


def unchangeable(kind: Any) -> Any:
    if is_copied(kind):
        refuse("Fogwalk does not compile this use of a list or an array inside a container")
    return kind


class Container(types.IterableType):  # type: ignore[misc]
    """A `view` is "keys", "values" or "items" of a dict, those with " by index", or "reversed"."""

    mutable = True  # or numba would read `a += b` as `a = a + b`

    def __init__(self, contents: Contents, kind: int, path: str, view: str = "") -> None:
        self.contents, self.kind, self.path, self.view = contents, kind, path, view
        self.title = _TITLES.get(kind, "attribute")
        super().__init__(f"{self.title}({kind} {path} {view} {contents})")

    def __getstate__(self) -> dict[str, Any]:
        return {"name": self.name}

    def viewed(self, view: str) -> "Container":
        return Container(self.contents, self.kind, self.path, view)

    @property
    def field(self) -> int:
        """Of a dict or a set: what `mappings.entry` is asked for."""
        return {"values": w.VALUES, "items": 0}.get(self.view.partition(" ")[0], w.CELLS)

    @property
    def member(self) -> Any:
        """The type of what a loop over it gives."""
        if self.kind == w.UNSORTED_SET:
            refuse("a set has no fixed order outside an agent's own file")
        if self.kind in (*DICTS, *SETS) and self.field == w.CELLS:
            return self.contents.read(self.path, "key")
        item = self.contents.read(self.path, "item")
        is_pair = self.kind in DICTS and not self.field
        return types.Tuple([self.contents.read(self.path, "key"), item]) if is_pair else item

    @property
    def iterator_type(self) -> "ContainerIterator":
        return ContainerIterator(self)

    def unify(self, context: Any, other: Any) -> Any:
        if not (
            isinstance(other, Container) and (other.kind, other.view) == (self.kind, self.view)
        ):
            return None
        for each in (self, other):
            self.contents.join(f"either {self.path}", str(self.kind), Held(each.kind, each.path))
        return min(self, other, key=str)

    def can_convert_to(self, context: Any, other: Any) -> Any:
        if isinstance(other, Container) and (other.kind, other.view) == (self.kind, self.view):
            root = self.contents.forms.root
            return Conversion.safe if root(self.path) == root(other.path) else None
        return None


class ContainerIterator(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, container: Container) -> None:
        self.container = container
        super().__init__(f"iter({container})", container.member)


# The heap and a place in it. An iterator also has the version that it began with, and a position.
register_model(Container)(lambda manager, _: models.TupleModel(manager, [POINTER, types.int64]))
register_model(ContainerIterator)(
    lambda manager, kind: models.StructModel(
        manager,
        kind,
        [
            *(("heap", POINTER), ("at", types.int64), ("version", types.int64)),
            ("position", types.EphemeralPointer(types.int64)),
        ],
    )
)
lower_cast(Container, Container)(lambda context, builder, source, target, value: value)
