"""Loops over containers. As in Python, a list may change meanwhile, and the others may not."""

from typing import Any

from numba.core import cgutils, imputils
from numba.extending import lower_builtin

from fogwalk.engine.compiler.containers import mappings, sequences
from fogwalk.engine.compiler.containers.boxing import Boxer
from fogwalk.engine.compiler.containers.container_type import DICTS, Container, ContainerIterator
from fogwalk.engine.compiler.containers.machine import WORD
from fogwalk.engine.state import words as w


def _begin(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, (heap, at) = signature.args[0], cgutils.unpack_tuple(builder, args[0], 2)
    boxer, start = Boxer(context, builder, kind.contents, heap), WORD(0)
    if kind.kind == w.SET:  # it loops over a sorted copy
        at = boxer.payload(boxer.listed(kind, args[0]))
    if kind.view == "reversed":
        start = builder.sub(boxer.call(sequences.length, at), WORD(1))
    iterator = context.make_helper(builder, signature.return_type)
    iterator.heap, iterator.at = heap, at
    iterator.position = cgutils.alloca_once_value(builder, start)
    if kind.kind in (w.DEQUE, *DICTS):
        iterator.version = boxer.load(at, w.VERSION)
    return iterator._getvalue()


def _advance(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    kind, member = signature.args[0].container, signature.args[0].yield_type
    iterator = context.make_helper(builder, signature.args[0], args[0])
    boxer, at = Boxer(context, builder, kind.contents, iterator.heap), iterator.at
    if kind.kind in (w.DEQUE, *DICTS):
        is_same = builder.icmp_signed("==", iterator.version, boxer.load(at, w.VERSION))
        boxer.require(is_same, f"a {kind.title} changes during a loop over it")
    position = builder.load(iterator.position)
    if kind.kind in DICTS:
        position = following = boxer.call(mappings.following, at, position)
        is_valid = builder.icmp_signed("!=", position, WORD(0))
    else:
        following = builder.add(position, WORD(-1 if kind.view == "reversed" else 1))
        is_valid = builder.icmp_unsigned("<", position, boxer.call(sequences.length, at))
    result.set_valid(is_valid)
    builder.store(builder.select(is_valid, following, WORD(2**62)), iterator.position)
    with builder.if_then(is_valid):
        if kind.kind not in DICTS:
            value = boxer.unbox(member, boxer.call(sequences.get, at, position))
        elif kind.field:
            value = boxer.unbox(member, boxer.call(mappings.entry, at, position, kind.field))
        else:
            words = (boxer.call(mappings.entry, at, position, each) for each in (w.CELLS, w.VALUES))
            value = context.make_tuple(builder, member, list(map(boxer.unbox, member, words)))
        result.yield_(value)


lower_builtin("getiter", Container)(_begin)
lower_builtin("iternext", ContainerIterator)(
    imputils.iternext_impl(imputils.RefType.UNTRACKED)(_advance)
)
