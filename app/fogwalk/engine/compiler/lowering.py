"""Teaching numba to use a component where it lies in memory.

To compiled code a component is just the address of that memory: each attribute is at an offset
known when compiling, and its arrays borrow their data, so nothing counts references.
"""

import inspect
import operator
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, typeof, types
from numba.core import cgutils, errors, imputils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    register_model,
)
from numba.np.arrayobj import populate_array

from fogwalk.engine.compiler.containers.container_type import Contents
from fogwalk.engine.compiler.indexing import mark
from fogwalk.engine.compiler.references import is_toolkit, own_function
from fogwalk.engine.state.faults import Differs
from fogwalk.engine.state.heap import HEAP, HeapSlot
from fogwalk.engine.state.layout import LARGEST_COUNT, Array, Kind, Number, Shape
from fogwalk.learning.component import Constant
from fogwalk.learning.tables import ComputedRows

_WORD = ir.IntType(64)
_NUMBER_TYPES = {
    "float": types.float64,
    "int": types.int64,
    "bits": types.uint64,
    "count": types.int64,
    "flag": types.boolean,
}


class Object(types.Type):  # type: ignore[misc]
    """`widened` names the attributes that turned out to need a wider kind than they began with.

    `compiled` gives numba's version of a method, and `key` stands for all the code of the kernel.
    """

    def __init__(
        self, shape: Shape, widened: Mapping[str, Kind], compiled: Callable[..., Any], key: str
    ) -> None:
        self.cls, self.path, self.compiled = shape.cls, shape.path, compiled
        self.slots: dict[str, Any] = {}
        for name, slot in shape.fields:
            if isinstance(slot, Number):
                slot = slot._replace(kind=widened.get(shape.path + name, slot.kind))
            if isinstance(slot, Shape):
                self.slots[name] = Object(slot, widened, compiled, key)
            elif isinstance(slot, HeapSlot):
                self.slots[name] = Contents(slot, widened.get(HEAP))
            else:
                self.slots[name] = slot
        # Fogwalk's own components are the same in every kernel, so their code is shared.
        identity = "" if is_toolkit(shape.cls) else key, shape.path, self.slots
        super().__init__(f"{shape.cls.__name__}_{sha256(repr(identity).encode()).hexdigest()[:24]}")

    @property
    def words(self) -> int:
        ends = [0]
        for slot in self.slots.values():
            if isinstance(slot, Object):
                ends.append(slot.words)
            elif isinstance(slot, Number | Array):
                ends.append(slot.word + 1 + len(getattr(slot, "fixed_lengths", ())))
        return max(ends)

    def __getstate__(self) -> dict[str, Any]:
        return {"name": self.name}  # a kernel on disk names its types, but never uses them

    def member(self, name: str) -> Any:
        return inspect.getattr_static(self.cls, name, None)


class Choice(types.Type):  # type: ignore[misc]
    """One of a parameter's few strings, held as its index."""

    def __init__(self, options: tuple[str, ...]) -> None:
        self.options = options
        super().__init__(f"Choice{options}")


class Method(types.BoundFunction):  # type: ignore[misc]
    def __init__(self, owner: Object, dispatcher: Any) -> None:
        self.function = function = types.Dispatcher(dispatcher)
        self.contents = contents = owner.slots.get(HEAP)
        is_act = dispatcher.py_func.__code__.co_name == "act"

        class Template(AbstractTemplate):  # type: ignore[misc]
            key = (Object, dispatcher.__name__)

            def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
                try:
                    typed = function.get_call_type(self.context, (owner, *args), keywords)
                except errors.TypingError as error:
                    if not (is_act and contents and contents.forms.is_waiting()):
                        raise
                    # It may have read what only `learn` puts in a container, so go on to that.
                    contents.failure = error
                    typed = types.int64(owner, *args).replace(pysig=dispatcher._compiler.pysig)
                return typed.as_method()

        super().__init__(Template, owner)

    def get_impl_key(self, signature: Any) -> Any:
        if self.contents and self.contents.failure:
            raise self.contents.failure
        return self.function.get_impl_key(signature)

    def get_call_type(self, context: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        # Directly, so that an error inside the method keeps its own file and line.
        return self.template(context).generic(tuple(map(types.unliteral, args)), dict(keywords))


register_model(Object)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, _WORD.as_pointer())
)
register_model(Method)(lambda manager, method: manager[method.this])
register_model(Choice)(lambda manager, kind: models.PrimitiveModel(manager, kind, _WORD))


def _slot_type(slot: Any) -> Any:
    if isinstance(slot, Number):
        return Choice(slot.options) if slot.options else _NUMBER_TYPES[slot.kind]
    if isinstance(slot, Array):
        dtype = from_dtype(np.dtype(slot.dtype))
        return types.Array(dtype, len(slot.fixed_lengths), "C", readonly=not slot.writeable)
    return types.int64 if isinstance(slot, Constant) else slot


class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = Object

    def generic_resolve(self, owner: Object, name: str) -> Any:
        if name in owner.slots:
            return _slot_type(owner.slots[name])
        member = owner.member(name)
        if isinstance(member, property):
            return _getter(self.context, owner, name)[1].return_type
        if function := own_function(member):
            if isinstance(member, staticmethod):
                return types.Dispatcher(owner.compiled(function))
            return Method(owner, owner.compiled(function, owner.cls))
        if isinstance(member, int | float | str | tuple):
            return typeof(member)
        raise errors.TypingError(f"UNFIT {name}")


def _getter(typing_context: Any, owner: Object, name: str) -> tuple[Any, Any]:
    function = types.Dispatcher(owner.compiled(owner.member(name).fget, owner.cls))
    return function, function.get_call_type(typing_context, (owner,), {})


def _get(context: Any, builder: Any, owner: Object, memory: Any, name: str) -> Any:
    slot, member = owner.slots.get(name), owner.member(name)
    if isinstance(slot, Object):
        return memory
    if isinstance(slot, Constant):
        return _WORD(int(slot))
    if isinstance(slot, Array):
        return _borrow(context, builder, slot, memory)
    if isinstance(slot, Number):
        stored = _stored_type(slot)
        value = builder.load(_address(builder, memory, slot.word, context.get_value_type(stored)))
        return context.cast(builder, mark(value, "attribute"), stored, _slot_type(slot))
    if isinstance(member, property):
        function, signature = _getter(context.typing_context, owner, name)
        call = context.get_function(function, signature)
        context.add_linking_libs(getattr(call, "libs", ()))
        return call(builder, [memory])
    if isinstance(member, staticmethod):
        return context.get_dummy_value()
    value = context.get_constant_generic(builder, typeof(member), member)
    return imputils.impl_ret_borrowed(context, builder, typeof(member), value)


def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    slot, (memory, value) = signature.args[0].slots[name], args
    if isinstance(slot, Array | Object):
        return  # `semantics` lets through only those that have nothing left to do, as `self.q *= x`
    if slot.kind == "count":
        shifted = builder.add(value, _WORD(LARGEST_COUNT))
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">", shifted, _WORD(2**54))):
            cause = f"self.{name} is a whole number beyond 2**53"
            context.call_conv.return_user_exc(builder, Differs, (cause, None, None))
    value = context.cast(builder, value, signature.args[1], _stored_type(slot))
    mark(builder.store(value, _address(builder, memory, slot.word, value.type)), "attribute")


def _stored_type(slot: Number) -> Any:
    return types.float64 if slot.kind in ("count", "flag") else _slot_type(slot)


def _address(builder: Any, memory: Any, word: Any, kind: Any) -> Any:
    index = _WORD(word) if isinstance(word, int) else word
    return builder.bitcast(builder.gep(memory, [index], inbounds=True), kind.as_pointer())


def _borrow(context: Any, builder: Any, slot: Array, memory: Any) -> Any:
    def descriptor(place: int) -> Any:
        word = builder.load(_address(builder, memory, place, _WORD))
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        word.set_metadata("range", builder.module.add_metadata([_WORD(0), _WORD(2**40)]))
        return word

    kind, size = _slot_type(slot), np.dtype(slot.dtype).itemsize
    shape = [
        descriptor(place) if length is None else _WORD(length)
        for place, length in zip(slot.length_words, slot.fixed_lengths, strict=True)
    ]
    strides = [_WORD(size)]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    item = context.get_data_type(kind.dtype)
    if slot.is_constant:
        data = builder.load(_address(builder, memory, slot.word, item.as_pointer()))
        data.set_metadata("invariant.load", builder.module.add_metadata([]))
    else:
        data = _address(builder, memory, descriptor(slot.word), item)
    populate_array(array, data, shape, strides, _WORD(size), meminfo=None)
    return array._getvalue()


infer_getattr(_Attributes)
lower_getattr_generic(Object)(_get)
lower_setattr_generic(Object)(_set)


def viewer(kind: Object) -> Any:
    """A compiled function from an array of words to the component that it holds."""

    def view(typing_context: Any, memory: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            data = context.make_array(memory)(context, builder, args[0]).data
            # Told that the header is always there, LLVM may read it once, before the loop.
            place = cgutils.alloca_once_value(builder, data)
            pointer = builder.load_atomic(place, "monotonic", 8)
            for name, size in (("dereferenceable", 8 * kind.words), ("align", 8)):
                pointer.set_metadata(name, builder.module.add_metadata([_WORD(size)]))
            return pointer

        return kind(memory), generate

    return intrinsic(view)


def _read_only(typing_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return imputils.impl_ret_borrowed(context, builder, signature.return_type, args[0])

    return array.copy(readonly=True)(array), generate


def _uncounted(typing_context: Any, array: Any) -> Any:
    """The array without its reference count, for one that outlives the call anyway."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view = context.make_array(array)(context, builder, args[0])
        view.meminfo = view.meminfo.type(None)
        return view._getvalue()

    return array(array), generate


read_only, uncounted = map(intrinsic, (_read_only, _uncounted))
_Implementation = Callable[..., Any] | None


class _Comparison(AbstractTemplate):  # type: ignore[misc]
    """Only the type: `semantics` works out the answer from the text in the code."""

    def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return types.boolean(*args) if any(isinstance(each, Choice) for each in args) else None


for _test in (operator.eq, operator.ne, operator.contains):
    infer_global(_test)(type("_Comparison", (_Comparison,), {}))


def _has_rows(table: Any) -> bool:
    return isinstance(table, Object) and table.member("__getitem__") is ComputedRows.__getitem__


def _get_item(table, index) -> _Implementation:  # type: ignore[no-untyped-def]
    if _has_rows(table) and isinstance(index, types.Integer):
        return lambda table, index: read_only(table.row(index))
    if _has_rows(table) and isinstance(index, types.BaseTuple) and len(index) == 2:
        return lambda table, index: table.entry(index[0], index[1])
    if isinstance(table, Object) and not _has_rows(table):
        return lambda table, index: table.__getitem__(index)
    return None


def _set_item(table, index, value) -> _Implementation:  # type: ignore[no-untyped-def]
    if isinstance(table, Object):
        return lambda table, index, value: table.__setitem__(index, value)
    return None


for _operator, _typer in (
    (operator.getitem, _get_item),
    (operator.setitem, _set_item),
):
    overload(_operator, jit_options={"forceinline": True}, strict=False, prefer_literal=True)(
        _typer
    )
