"""The functions that `rewriting` puts into an agent's code. They exist only when compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, overload
from numba.typed.typedobjectutils import _nonoptional

from fogwalk.engine.compiler.containers import sequences
from fogwalk.engine.compiler.containers.boxing import Boxer
from fogwalk.engine.compiler.containers.container_type import ATTRIBUTE, Container, refuse
from fogwalk.engine.compiler.containers.machine import WORD
from fogwalk.engine.state import words as w
from fogwalk.engine.state.heap import HEAP


def attribute(agent: Any, number: int) -> Any:
    """`self.model` is `attribute(self, 2)[0]`, so that it can be given any value."""


def new(agent: Any, kind: int, site: int, setting: Any, default: Any) -> Any:
    """An empty container. `site` stands for the place in the code."""


def filled(container: Any, items: Any) -> Any: ...
def frozen(items: Any) -> Any: ...
def in_order(items: Any) -> Any: ...
def backwards(items: Any) -> Any: ...
def by_index(view: Any) -> Any: ...
def as_list(items: Any) -> Any: ...
def as_array(items: Any) -> Any: ...
def greatest(pairs: Any) -> Any: ...
def least(pairs: Any) -> Any: ...
def count(items: Any) -> Any: ...
def truth(value: Any) -> Any: ...
def is_none(value: Any) -> Any: ...
def unraised() -> Any: ...
def raised(flag: Any) -> Any: ...


def _boxer(context: Any, builder: Any, container: Container, memory: Any) -> Boxer:
    address = builder.load(builder.gep(memory, [WORD(container.contents.slot.word)]))
    address.set_metadata("invariant.load", builder.module.add_metadata([]))
    heap = builder.inttoptr(address, WORD.as_pointer())
    return Boxer(context, builder, container.contents, heap)


def _are_literal(*kinds: Any) -> bool:
    return all(isinstance(kind, types.IntegerLiteral) for kind in kinds)


@infer_global(attribute)
class _Attribute(AbstractTemplate):  # type: ignore[misc]
    prefer_literal = True

    def generic(self, args: tuple[Any, ...], keywords: Any) -> Any:
        agent, number = args
        if not (_are_literal(number) and (contents := getattr(agent, "slots", {}).get(HEAP))):
            return None
        return Container(contents, ATTRIBUTE, contents.slot.names[number.literal_value])(*args)


@infer_global(new)
class _New(AbstractTemplate):  # type: ignore[misc]
    prefer_literal = True

    def generic(self, args: tuple[Any, ...], keywords: Any) -> Any:
        agent, kind, site, setting, default = args
        if not (_are_literal(kind, site) and (contents := getattr(agent, "slots", {}).get(HEAP))):
            return None
        if not isinstance(setting, types.Integer | types.NoneType):
            refuse("`maxlen` must be a whole number")
        made = Container(contents, kind.literal_value, str(site.literal_value))
        if default != types.none:
            contents.put(made.path, "item", default)
        return made(agent, kind, site, types.unliteral(setting), types.unliteral(default))


def _lower_attribute(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    boxer = _boxer(context, builder, signature.return_type, args[0])
    return boxer.container(WORD(w.ROOTS + signature.args[1].literal_value))


def _lower_new(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    made, setting, default = signature.return_type, WORD(-1), WORD(w.HOLE)
    boxer = _boxer(context, builder, made, args[0])
    if signature.args[3] != types.none:
        setting = context.cast(builder, args[3], signature.args[3], types.int64)
        boxer.require(builder.icmp_signed(">=", setting, WORD(0)))
    if signature.args[4] != types.none:
        default = boxer.box(signature.args[4], args[4])
    return boxer.container(boxer.payload(boxer.call(sequences.empty, made.kind, setting, default)))


def _lower_part(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """`pair[0]`, where `pair` may be None."""
    maybe, index = signature.args
    whole = context.cast(builder, args[0], maybe, maybe.type)
    part = context.get_function("static_getitem", signature.return_type(maybe.type, index))
    return part(builder, [whole, args[1]])


lower_builtin("static_getitem", types.Optional, types.Any)(_lower_part)
lower_builtin(attribute, types.VarArg(types.Any))(_lower_attribute)
lower_builtin(new, types.VarArg(types.Any))(_lower_new)


def _as_list(items: Any) -> Callable[..., Any] | None:
    return None if isinstance(items, Container) else lambda items: list(items)


def _as_array(items: Any) -> Callable[..., Any] | None:
    """numpy begins by making an array of a list, which numba leaves undone."""
    if not isinstance(items, Container | types.List):
        return lambda items: items
    member = items.iterator_type.yield_type
    is_sequence = isinstance(items, types.List) or (items.kind <= w.DEQUE and not items.view)
    if not (is_sequence and isinstance(member, types.Number | types.Boolean)):
        return None if isinstance(items, Container) else lambda items: items

    def as_array(items: Any) -> Any:
        array = np.empty(len(items), member)
        for place, item in enumerate(items):
            array[place] = item
        return array

    return as_array


def _sum(items: Any, start: Any = 0) -> Callable[..., Any] | None:
    def total(items: Any, start: Any = 0) -> Any:
        for item in items:
            start = start + item
        return start

    return total if isinstance(items, Container) else None


def _any(items: Any) -> Callable[..., Any] | None:
    def has_true(items: Any) -> bool:
        for item in items:  # noqa: SIM110
            if item:
                return True
        return False

    return has_true if isinstance(items, Container) else None


def _all(items: Any) -> Callable[..., Any] | None:
    def lacks_false(items: Any) -> bool:
        for item in items:  # noqa: SIM110
            if not item:
                return False
        return True

    return lacks_false if isinstance(items, Container) else None


def _truth(maybe: Any) -> Callable[..., Any] | None:
    """numba would raise on None."""
    if not isinstance(maybe, types.Optional) or isinstance(maybe.type, types.Array):
        return None
    return lambda maybe: maybe is not None and bool(_nonoptional(maybe))


def _picker(sign: int) -> Callable[..., Any]:
    """`max` or `min` with a key, given each key beside its item. The first wins a tie."""

    def pick(pairs: Any) -> Any:
        if not len(pairs):
            raise ValueError
        top, chosen = pairs[0]
        for place in range(1, len(pairs)):
            key, item = pairs[place]
            if (key > top) if sign > 0 else (key < top):
                top, chosen = key, item
        return chosen

    return lambda pairs: pick


def _raised(flag: Any) -> bool:
    flag[0] = True
    return True


for _function, _typer in {
    as_list: _as_list,
    as_array: _as_array,
    sum: _sum,
    any: _any,
    all: _all,
    truth: lambda value: _truth(value) or (lambda value: bool(value)),
    greatest: _picker(1),
    least: _picker(-1),
    count: lambda items: lambda items: len(items),
    is_none: lambda value: lambda value: value is None,
    unraised: lambda: lambda: [np.zeros(1, np.bool_)],
    raised: lambda flag: _raised,
}.items():
    overload(_function, strict=False)(_typer)
