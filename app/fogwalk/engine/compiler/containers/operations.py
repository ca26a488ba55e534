"""Every operation on a container that compiles. Any other is interpreted.

Each row names a routine, what its arguments are, and what it gives. A number among the arguments is
passed as it is. These are the others:

    key       a value that is looked up     index    a whole number
    new key   a key that may be kept        slice    a start, a step and a count
    item      a value that is kept          items    all that a loop gives, which is kept
    default   a value that may be given back          field    what a view of a dict shows
"""

import heapq
import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.cpython import slicing
from numba.extending import infer_getattr, lower_builtin, lower_getattr

from fogwalk.engine.compiler.containers import helpers, mappings, sequences
from fogwalk.engine.compiler.containers import iteration as iteration  # registers itself
from fogwalk.engine.compiler.containers.boxing import Boxer
from fogwalk.engine.compiler.containers.container_type import (
    ATTRIBUTE,
    DICTS,
    SETS,
    Container,
    refuse,
    unchangeable,
)
from fogwalk.engine.compiler.containers.machine import WORD
from fogwalk.engine.state import words as w
from fogwalk.engine.state.forms import Mixed

_LIST, _DEQUE, _TUPLE = (w.LIST,), (w.DEQUE,), (w.TUPLE,)
_CHANGING, _SEQUENCES = _LIST + _DEQUE, _LIST + _DEQUE + _TUPLE
_MAPPINGS = DICTS + SETS
_ALL = _SEQUENCES + _MAPPINGS
_VIEWS = ("keys", "values", "items")
_BY_INDEX = ("values by index", "items by index")
_ADDED_TO = "added to"  # `+`, with the container on the right


class Operation(NamedTuple):
    function: Any  # or a method's name
    kinds: tuple[int, ...]
    routine: Any
    takes: tuple[str | int, ...] = ()
    gives: str = "nothing"
    views: tuple[str, ...] = ("",)


_ROWS: list[tuple[Any, ...]] = [
    (len, _ALL, sequences.length, (), "number", ("", *_VIEWS, *_BY_INDEX)),
    (bool, _ALL, sequences.length, (), "truth", ("", *_VIEWS)),
    (operator.not_, _ALL, sequences.length, (), "falsity", ("", *_VIEWS)),
    ("clear", _CHANGING + _MAPPINGS, sequences.clear),
    (helpers.as_list, _ALL, None, (), "list", ("", "reversed", *_VIEWS)),
    (operator.getitem, (ATTRIBUTE,), None, ("index",), "item"),
    (operator.setitem, (ATTRIBUTE,), None, ("index", "item")),
    # Lists, deques and tuples
    (operator.getitem, _SEQUENCES, sequences.get, ("index",), "item"),
    (operator.getitem, _LIST + _TUPLE, sequences.sliced, ("slice",), "like it"),
    (operator.setitem, _CHANGING, sequences.put, ("index", "item")),
    (operator.delitem, _CHANGING, sequences.pop, ("index",)),
    (operator.contains, _SEQUENCES, sequences.contains, ("key",), "truth"),
    (operator.eq, _TUPLE, sequences.differs, ("key",), "falsity"),
    (operator.ne, _TUPLE, sequences.differs, ("key",), "truth"),
    (operator.add, _LIST + _TUPLE, sequences.joined, ("items", 0), "like it"),
    (_ADDED_TO, _LIST + _TUPLE, sequences.joined, ("items", 1), "like it"),
    (operator.iadd, _TUPLE, sequences.joined, ("items", 0), "like it"),
    (operator.iadd, _CHANGING, sequences.extend, ("items",), "itself"),
    (helpers.filled, _CHANGING, sequences.extend, ("items",), "itself"),
    (helpers.frozen, _LIST, sequences.frozen, (), "tuple"),
    (helpers.in_order, _LIST, sequences.sort, (), "itself"),
    (helpers.backwards, _SEQUENCES, None, (), "reversed"),
    ("append", _CHANGING, sequences.append, ("item",)),
    ("appendleft", _DEQUE, sequences.append_left, ("item",)),
    ("copy", _LIST, sequences.listed, (), "like it"),
    ("count", _SEQUENCES, sequences.count_of, ("key",), "number"),
    ("extend", _CHANGING, sequences.extend, ("items",)),
    ("index", _SEQUENCES, sequences.index_of, ("key",), "number"),
    ("insert", _CHANGING, sequences.insert, ("index", "item")),
    ("pop", _CHANGING, sequences.pop, (-1,), "item"),
    ("pop", _LIST, sequences.pop, ("index",), "item"),
    ("popleft", _DEQUE, sequences.pop, (0,), "item"),
    ("remove", _CHANGING, sequences.remove, ("key",)),
    ("reverse", _CHANGING, sequences.reverse),
    ("sort", _LIST, sequences.sort),
    (heapq.heappush, _LIST, sequences.heappush, ("item",)),
    (heapq.heappop, _LIST, sequences.heappop, (), "item"),
    # Dicts and sets
    (operator.contains, _MAPPINGS, mappings.contains, ("key",), "truth", ("", "keys")),
    (operator.getitem, (w.DICT, w.COUNTER), mappings.get, ("key",), "item"),
    (operator.getitem, (w.DEFAULTDICT,), mappings.get, ("new key",), "item"),
    (operator.getitem, DICTS, mappings.nth, ("index", "field"), "member", _BY_INDEX),
    (operator.setitem, DICTS, mappings.put, ("new key", "item")),
    (operator.delitem, (w.DICT, w.DEFAULTDICT), mappings.pop, ("key", w.HOLE)),
    (operator.delitem, (w.COUNTER,), mappings.pop, ("key", w.NONE)),
    (helpers.filled, (w.DICT, *SETS), mappings.update, ("items",), "itself"),
    (helpers.by_index, DICTS, None, (), "by index", ("values", "items")),
    *((view, DICTS, None, (), view) for view in _VIEWS),
    ("get", DICTS, mappings.get_or, ("key", w.NONE), "item or None"),
    ("get", DICTS, mappings.get_or, ("key", "default"), "item or default"),
    ("pop", DICTS, mappings.pop, ("key", w.HOLE), "item"),
    ("pop", DICTS, mappings.pop, ("key", "default"), "item or default"),
    ("setdefault", DICTS, mappings.set_default, ("new key", "item"), "item"),
    ("update", (w.DICT, w.DEFAULTDICT, *SETS), mappings.update, ("items",)),
    ("add", SETS, mappings.put, ("new key", 0)),
    ("discard", SETS, mappings.pop, ("key", w.NONE)),
    ("remove", SETS, mappings.pop, ("key", w.HOLE)),
    ("pop", (w.SET,), mappings.pop_least, (), "member"),
]
_OPERATIONS = [Operation(*row) for row in _ROWS]
FUNCTIONS = {each.function for each in _OPERATIONS if not isinstance(each.function, str)}
_METHODS = {each.function for each in _OPERATIONS} - FUNCTIONS - {_ADDED_TO}
_GIVEN = ("key", "new key", "item", "items", "default", "index", "slice")


def _operation(function: Any, container: Container, args: tuple[Any, ...]) -> Operation:
    for each in _OPERATIONS:
        roles = [role for role in each.takes if role in _GIVEN]
        is_meant = each.function == function and container.kind in each.kinds
        if is_meant and container.view in each.views and len(roles) == len(args):
            is_sum = each.routine is sequences.joined
            if all(map(_suits, roles, args)) and not (is_sum and _kind(args[0]) != container.kind):
                return each
    name = getattr(function, "__name__", function).strip("_")
    return refuse(f"Fogwalk does not compile this `{name}` on a {container.title}")


def _suits(role: Any, kind: Any) -> bool:
    wanted = {
        "index": types.Integer,
        "slice": types.SliceType,
        "items": types.IterableType | types.BaseTuple,
    }
    is_maybe_index = role == "index" and kind == types.Optional(types.int64)
    return is_maybe_index or isinstance(kind, wanted.get(role, types.Type))


def _kind(kind: Any) -> int | None:
    if isinstance(kind, Container):
        return None if kind.view else kind.kind
    if isinstance(kind, types.List):
        return w.LIST
    return w.TUPLE if isinstance(kind, types.BaseTuple) else None


def _looped(container: Container, kind: Any) -> Any:
    """A dict that is given another takes its items, and not its keys."""
    is_merge = container.kind in DICTS and _kind(kind) in DICTS
    return kind.viewed("items") if is_merge else kind


def _note(container: Container, role: Any, kind: Any) -> None:
    """Learn what the container holds from one argument."""
    contents, path = container.contents, container.path
    if role == "key":
        contents.form_of(unchangeable(kind), path)
    elif role == "new key":
        contents.put(path, "key", unchangeable(kind))
    elif role == "item":
        contents.put(path, "item", kind)
    elif role == "default" and kind != types.none and not contents.forms.peek(path, "item"):
        contents.put(path, "item", kind)  # a likely guess, which saves compiling again
    elif role == "items":
        kind = _looped(container, kind)
        for member in (
            kind if isinstance(kind, types.BaseTuple) else [kind.iterator_type.yield_type]
        ):
            if container.kind not in DICTS:
                _note(
                    container, "new key" if container.kind in SETS else "item", unchangeable(member)
                )
            elif isinstance(member, types.BaseTuple) and len(member) == 2:
                _note(container, "new key", member[0])
                _note(container, "item", unchangeable(member[1]))
            else:
                refuse("a dict is given something other than pairs")


def _result(gives: str, container: Container, args: tuple[Any, ...]) -> Any:
    contents, path = container.contents, container.path
    match gives:
        case "nothing":
            return types.none
        case "number":
            return types.int64
        case "truth" | "falsity":
            return types.boolean
        case "item":
            return contents.read(path, "item")
        case "item or None" | "item or default":
            default = contents.form_of(args[1], f"{path}.item") if args[1:] else "None"
            item = contents.forms.read(path, "item")
            try:
                return contents.type_of(contents.forms.join(item, default, f"{path}.item"))
            except Mixed:
                refuse("the default here is another kind of value than the dict holds")
        case "member":
            return container.member
        case "itself" | "like it":
            return container
        case "tuple":
            return Container(contents, w.TUPLE, path)
        case "list":
            if container.kind in _MAPPINGS:
                path = f"{path}.{container.view}"
                contents.put(path, "item", container.member)
            return Container(contents, w.LIST, path)
    return container.viewed(f"{container.view} {gives}".strip())


def _receiver_first(function: Any, args: Any, kinds: Any) -> tuple[Any, Any]:
    if isinstance(kinds[0], Container) or function not in (operator.add, operator.eq, operator.ne):
        return function, args
    return _ADDED_TO if function is operator.add else function, args[::-1]


def _typed(function: Any, given: tuple[Any, ...], keywords: Any) -> Any:
    kinds = tuple(map(types.unliteral, given))
    function, (container, *args) = _receiver_first(function, kinds, kinds)
    if not isinstance(container, Container):
        return None
    if keywords:
        refuse(f"Fogwalk does not compile `{next(iter(keywords))}=` on a {container.title}")
    operation = _operation(function, container, tuple(args))
    for role, kind in zip([role for role in operation.takes if role in _GIVEN], args, strict=True):
        _note(container, role, kind)
    return _result(operation.gives, container, tuple(args))(*kinds)


def _lower(function: Any, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    typed = list(zip(signature.args, values, strict=True))
    function, ((container, itself), *args) = _receiver_first(function, typed, signature.args)
    operation = _operation(function, container, tuple(kind for kind, _ in args))
    heap, at = cgutils.unpack_tuple(builder, itself, 2)
    boxer = Boxer(context, builder, container.contents, heap)
    if operation.gives == "list":
        return boxer.unbox(signature.return_type, boxer.listed(container, itself))
    if container.kind == ATTRIBUTE and function is operator.getitem:
        return boxer.unbox(signature.return_type, boxer.load(at))
    if container.kind == ATTRIBUTE:
        builder.store(boxer.box(*args[1]), boxer.address(at))
        return context.get_dummy_value()
    if not operation.routine:
        return itself
    result = boxer.call(operation.routine, at, *_words(boxer, operation, container, at, args))
    match operation.gives:
        case "nothing":
            return context.get_dummy_value()
        case "number":
            return result
        case "truth" | "falsity":
            return builder.icmp_signed(
                "!=" if operation.gives == "truth" else "==", result, WORD(0)
            )
        case "itself":
            return itself
    return boxer.unbox(signature.return_type, result)


def _words(
    boxer: Boxer, operation: Operation, container: Container, at: Any, args: list[Any]
) -> Iterator[Any]:
    context, builder, given = boxer.context, boxer.builder, iter(args)
    for role in operation.takes:
        if role not in _GIVEN:
            yield container.field if role == "field" else role
            continue
        kind, value = next(given)
        if role == "index":
            yield context.cast(builder, value, kind, types.int64)
        elif role == "slice":
            part = context.make_helper(builder, kind, value)
            slicing.guard_invalid_slice(context, builder, kind, part)
            slicing.fix_slice(builder, part, boxer.call(sequences.length, at))
            yield from (part.start, part.step, slicing.get_slice_length(builder, part))
        elif role == "items":
            yield boxer.payload(boxer.listed(_looped(container, kind), value))
        else:
            yield boxer.box(kind, value, is_passing=role in ("key", "new key"))


def _template(function: Any, generic: Callable[..., Any]) -> type:
    members = {"key": function, "generic": lambda _, args, keywords: generic(args, keywords)}
    return type("ContainerOperation", (AbstractTemplate,), members)


@infer_getattr
class _Methods(AttributeTemplate):  # type: ignore[misc]
    key = Container

    def generic_resolve(self, container: Container, name: str) -> Any:
        def generic(args: tuple[Any, ...], keywords: Any) -> Any:
            typed = _typed(name, (container, *args), keywords)
            return typed.replace(args=typed.args[1:], recvr=container)

        if name == "maxlen" and container.kind == w.DEQUE and not container.view:
            return types.int64
        if name not in _METHODS:
            refuse(f"Fogwalk does not compile `.{name}` of a {container.title}")
        return types.BoundFunction(_template((Container, name), generic), container)


def _longest(context: Any, builder: Any, container: Container, itself: Any) -> Any:
    heap, at = cgutils.unpack_tuple(builder, itself, 2)
    boxer = Boxer(context, builder, container.contents, heap)
    longest = boxer.load(at, w.SETTING)
    boxer.require(builder.icmp_signed(">=", longest, WORD(0)), "a deque's `maxlen` is None")
    return longest


lower_getattr(Container, "maxlen")(_longest)
for _name in _METHODS:
    lower_builtin((Container, _name), Container, types.VarArg(types.Any))(partial(_lower, _name))
for _function in FUNCTIONS:
    infer_global(_function)(_template(_function, partial(_typed, _function)))
    lower_builtin(_function, Container, types.VarArg(types.Any))(partial(_lower, _function))
for _function in (operator.add, operator.eq, operator.ne):
    for _left in (types.BaseTuple, types.List):
        lower_builtin(_function, _left, Container)(partial(_lower, _function))
