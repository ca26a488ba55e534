"""Machine code that turns numba's values into the heap's words, and back."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.np.arrayobj import populate_array

from fogwalk.engine.compiler.containers import mappings, sequences, values
from fogwalk.engine.compiler.containers.container_type import DICTS, SETS, Container, Contents
from fogwalk.engine.compiler.containers.library import call
from fogwalk.engine.compiler.containers.machine import WORD
from fogwalk.engine.state import words as w
from fogwalk.engine.state.faults import Differs

_UNFORESEEN = "a container holds a kind of value that compiled code did not expect"


class Boxer:
    def __init__(self, context: Any, builder: Any, contents: Contents, heap: Any) -> None:
        self.context, self.builder, self.contents, self.heap = context, builder, contents, heap
        self._scratch = w.SCRATCH

    def call(self, routine: Any, *args: Any) -> Any:
        return call(self.context, self.builder, routine, self.heap, *args)

    def address(self, at: Any, offset: int = 0) -> Any:
        return self.builder.gep(self.heap, [self.builder.add(at, WORD(offset))])

    def load(self, at: Any, offset: int = 0) -> Any:
        return self.builder.load(self.address(at, offset))

    def payload(self, word: Any) -> Any:
        return self.builder.ashr(word, WORD(2))

    def container(self, at: Any) -> Any:
        return cgutils.make_anonymous_struct(self.builder, [self.heap, at])

    def require(self, holds: Any, cause: str = _UNFORESEEN) -> None:
        with cgutils.if_unlikely(self.builder, self.builder.not_(holds)):
            self.context.call_conv.return_user_exc(self.builder, Differs, (cause, None, None))

    def box(self, kind: Any, value: Any, is_passing: bool = False) -> Any:
        """A list or an array of numba's is copied. `review` sees that nobody can tell."""
        builder = self.builder
        if isinstance(kind, Container):
            return self._tagged(builder.extract_value(value, 1), w.REFERENCE)
        if isinstance(kind, types.Optional):
            maybe = self.context.make_helper(builder, kind, value)
            word = cgutils.alloca_once_value(builder, WORD(w.NONE))
            with builder.if_then(cgutils.as_bool_bit(builder, maybe.valid)):
                builder.store(self.box(kind.type, maybe.data, is_passing), word)
            return builder.load(word)
        if isinstance(kind, types.BaseTuple):
            return self._tuple(kind, value, is_passing)
        if isinstance(kind, types.List):
            return self.listed(kind, value)
        if isinstance(kind, types.Array):
            return self._row(kind, value)
        if isinstance(kind, types.Float):
            self.require(builder.fcmp_ordered("ord", value, value), "a container is given NaN")
            return builder.add(builder.bitcast(value, WORD), WORD(w.FLOATS))
        if isinstance(kind, types.Integer):
            fits = self._is_within(value, w.LARGEST_WHOLE)
            self.require(fits, "a container is given a whole number beyond 2**49")
            return self._tagged(value, w.WHOLE)
        if isinstance(kind, types.Boolean):
            return self._tagged(builder.zext(value, WORD), w.FLAG)
        return WORD(w.NONE)

    def listed(self, kind: Any, iterable: Any) -> Any:
        """A new list in the heap, of what a loop over `iterable` gives."""
        if isinstance(kind, Container) and kind.view != "reversed":
            at = self.builder.extract_value(iterable, 1)
            if kind.kind in (*DICTS, *SETS):
                return self.call(mappings.listed, at, kind.field)
            return self.call(sequences.listed, at)
        word = self.call(sequences.empty, w.LIST, -1, w.HOLE)
        if isinstance(kind, types.BaseTuple):
            for part, value in zip(
                kind, cgutils.unpack_tuple(self.builder, iterable, len(kind)), strict=True
            ):
                self.call(sequences.append, self.payload(word), self.box(part, value))
            return word
        with imputils.for_iter(self.context, self.builder, kind, iterable) as loop:
            item = self.box(kind.iterator_type.yield_type, loop.value)
            self.call(sequences.append, self.payload(word), item)
        return word

    def unbox(self, kind: Any, word: Any) -> Any:
        builder = self.builder
        if isinstance(kind, types.Optional):
            maybe = self.context.make_optional_none(builder, kind.type)
            result = cgutils.alloca_once_value(builder, maybe)
            with builder.if_then(builder.icmp_signed("!=", word, WORD(w.NONE))):
                value = self.unbox(kind.type, word)
                builder.store(self.context.make_optional_value(builder, kind.type, value), result)
            return builder.load(result)
        if isinstance(kind, types.NoneType):
            self.require(builder.icmp_signed("==", word, WORD(w.NONE)))
            return self.context.get_dummy_value()
        if isinstance(kind, types.Number | types.Boolean):
            return self._number(kind, word)
        self.require(builder.and_(self._is_tagged(word), self._has(word, 3, w.REFERENCE)))
        at = self.payload(word)
        header = self.load(at)
        if isinstance(kind, Container):
            self.require(self._has(header, 2**32 - 1, kind.kind))
            return self.container(at)
        if isinstance(kind, types.BaseTuple):
            self.require(builder.icmp_signed("==", header, WORD(self._header(kind))))
            parts = [self.unbox(part, self.load(at, 1 + place)) for place, part in enumerate(kind)]
            return self.context.make_tuple(builder, kind, parts)
        self.require(self._has(header, 255, _array_kind(kind)))
        array = self.context.make_array(kind)(self.context, builder)
        data = builder.bitcast(self.address(at, 1), array.data.type)
        populate_array(array, data, [builder.ashr(header, WORD(32))], [WORD(8)], WORD(8), None)
        return array._getvalue()

    def _number(self, kind: Any, word: Any) -> Any:
        builder, whole, is_tagged = self.builder, self.payload(word), self._is_tagged(word)
        if isinstance(kind, types.Boolean):
            self.require(builder.and_(is_tagged, self._has(word, 3, w.FLAG)))
            return builder.trunc(whole, ir.IntType(1))
        is_whole = self._has(word, 1, 0)  # or a flag
        if isinstance(kind, types.Integer):
            self.require(builder.and_(is_tagged, is_whole))
            return whole
        self.require(builder.or_(builder.not_(is_tagged), is_whole))
        number = builder.bitcast(builder.sub(word, WORD(w.FLOATS)), ir.DoubleType())
        return builder.select(is_tagged, builder.sitofp(whole, number.type), number)

    def _tuple(self, kind: Any, value: Any, is_passing: bool) -> Any:
        builder, header = self.builder, self._header(kind)
        parts = zip(kind, cgutils.unpack_tuple(builder, value, len(kind)), strict=True)
        words = [WORD(header), *(self.box(*part, is_passing) for part in parts)]
        if is_passing and self._scratch + len(words) <= w.ROOTS:
            at, self._scratch = WORD(self._scratch), self._scratch + len(words)
        else:
            at = self.call(values.new, w.TUPLE, len(kind))
        for offset, word in enumerate(words):
            builder.store(word, self.address(at, offset))
        return self._tagged(at, w.REFERENCE)

    def _row(self, kind: Any, value: Any) -> Any:
        builder, array = (
            self.builder,
            self.context.make_array(kind)(self.context, self.builder, value),
        )
        at = self.call(values.new, _array_kind(kind), array.nitems)
        builder.store(WORD(1), self.address(WORD(w.HAS_ARRAYS)))
        with cgutils.for_range(builder, array.nitems) as loop:
            entry = cgutils.get_item_pointer(self.context, builder, kind, array, [loop.index])
            word = builder.bitcast(builder.load(entry), WORD)
            builder.store(word, self.address(builder.add(at, loop.index), 1))
        return self._tagged(at, w.REFERENCE)

    def _header(self, kind: Any) -> int:
        return len(kind) << 32 | self.contents.record_of(kind) << 8 | w.TUPLE

    def _tagged(self, payload: Any, tag: int) -> Any:
        return self.builder.or_(self.builder.shl(payload, WORD(2)), WORD(tag))

    def _is_tagged(self, word: Any) -> Any:
        return self._is_within(word, w.FLOATS - 1)

    def _is_within(self, number: Any, limit: int) -> Any:
        return self.builder.icmp_unsigned(
            "<=", self.builder.add(number, WORD(limit)), WORD(2 * limit)
        )

    def _has(self, word: Any, mask: int, bits: int) -> Any:
        return self.builder.icmp_signed("==", self.builder.and_(word, WORD(mask)), WORD(bits))


def _array_kind(kind: Any) -> int:
    return w.FLOAT_ARRAY if kind.dtype == types.float64 else w.WHOLE_ARRAY
