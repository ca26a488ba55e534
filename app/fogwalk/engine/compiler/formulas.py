"""Working out a formula on arrays of floats in one pass, eight entries at a time.

`a += b * np.sqrt(c)` becomes one loop that makes no array. Each operation keeps its own type and
its place in the order, so the result is numpy's.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from llvmlite.ir import IRBuilder
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import _empty_nd_impl

from fogwalk.engine.compiler.array_code import (
    LANES,
    MISMATCH,
    WORD,
    Strided,
    counting,
    intrinsic,
    spread,
    vector_of,
)
from fogwalk.engine.compiler.runtime_checks import CheckedLower, Emit

OPERATIONS: dict[Any, Callable[..., Any]] = {
    operator.add: IRBuilder.fadd,
    operator.sub: IRBuilder.fsub,
    operator.mul: IRBuilder.fmul,
    operator.truediv: IRBuilder.fdiv,
    operator.neg: IRBuilder.fneg,
    operator.pos: lambda builder, value: value,
    np.square: lambda builder, value: builder.fmul(value, value),
    np.abs: intrinsic("llvm.fabs"),
    np.sqrt: intrinsic("llvm.sqrt"),
    np.exp: intrinsic("llvm.exp"),
    np.log: intrinsic("llvm.log"),
}


class Formula(NamedTuple):
    operation: Any
    precision: Any
    operands: tuple[Any, ...]  # formulas and variables

    def variables(self) -> Iterator[Any]:
        for each in self.operands:
            yield from each.variables() if isinstance(each, Formula) else [each]


def new_array(formula: Formula, site: CheckedLower, emit: Emit) -> Any:
    builder, kind = site.builder, site.result_type
    inputs = _inputs(site, formula)
    shape = [WORD(1)] * kind.ndim
    for array in _arrays(inputs):
        for axis, length in enumerate(array.shape, kind.ndim - len(array.shape)):
            is_single = builder.icmp_signed("==", length, WORD(1))
            shape[axis] = builder.select(is_single, shape[axis], length)
    result = _empty_nd_impl(site.context, builder, kind, shape)._getvalue()
    _fill(site, Strided.of(site, kind, result), formula, _broadcast(site, inputs, shape))
    return result


def in_place(formula: Formula, target: Any, site: CheckedLower, emit: Emit) -> Any:
    kind, value = site.typeof(target.name), site.loadvar(target.name)
    _overwrite(site, kind, value, formula)
    site.incref(kind, value)
    return value


def assignment(formula: Formula, table: Any, index: Any, site: CheckedLower, emit: Emit) -> None:
    typing = site.context.typing_context
    select = typing.resolve_value_type(operator.getitem)
    typed = select.get_call_type(typing, (site.typeof(table.name), site.typeof(index.name)), {})
    arguments = site.loadvar(table.name), site.value(index, typed.args[1])
    view = site.context.get_function(select, typed)(site.builder, arguments)
    _overwrite(site, typed.return_type, view, formula)
    site.decref(typed.return_type, view)


def _overwrite(site: CheckedLower, kind: Any, value: Any, formula: Formula) -> None:
    context, builder = site.context, site.builder
    out = Strided.of(site, kind, value)
    inputs = _broadcast(site, _inputs(site, formula), out.shape)

    # numpy reads all of the right side first. If that could matter, the result is made elsewhere.
    hazards = [_is_hazard(builder, out, array) for array in _arrays(inputs)]
    overlaps = reduce(builder.or_, hazards, cgutils.false_bit)
    spare_kind = kind.copy(layout="C")
    written = cgutils.alloca_once_value(builder, value)
    with cgutils.if_unlikely(builder, overlaps):
        builder.store(_empty_nd_impl(context, builder, spare_kind, out.shape)._getvalue(), written)
    first = Strided.of(site, kind, builder.load(written))
    _fill(site, first, formula, inputs)
    with cgutils.if_unlikely(builder, overlaps):
        with ExitStack() as loops:
            place = [loops.enter_context(counting(builder, WORD(0), each)) for each in out.shape]
            out.store(builder, place, first.load(builder, place))
        site.decref(spare_kind, builder.load(written))


def _inputs(site: CheckedLower, formula: Formula) -> dict[str, Any]:
    """By variable: an array, or a number as a float64."""
    return {
        each.name: Strided.of(site, kind, site.loadvar(each.name))
        if isinstance(kind := site.typeof(each.name), types.Array)
        else site.value(each, types.float64)
        for each in formula.variables()
    }


def _arrays(inputs: dict[str, Any]) -> list[Strided]:
    return [each for each in inputs.values() if isinstance(each, Strided)]


def _broadcast(site: CheckedLower, inputs: dict[str, Any], shape: Sequence[Any]) -> dict[str, Any]:
    builder = site.builder

    def stretched(array: Strided) -> Strided:
        strides = [WORD(0)] * (len(shape) - len(array.shape))
        for length, stride in zip(array.shape, array.strides, strict=True):
            is_whole = builder.icmp_signed("==", length, shape[len(strides)])
            site.require(
                builder.or_(is_whole, builder.icmp_signed("==", length, WORD(1))), MISMATCH
            )
            strides.append(builder.select(is_whole, stride, WORD(0)))
        return Strided(array.data, shape, strides)

    return {k: stretched(v) if isinstance(v, Strided) else v for k, v in inputs.items()}


def _is_hazard(builder: Any, out: Strided, source: Strided) -> Any:
    """Whether writing an entry of `out` may change an entry of `source` that is read later."""

    def extent(array: Strided) -> list[Any]:
        low = builder.ptrtoint(array.data, WORD)
        high = builder.add(low, array.entry_bytes)
        for length, stride in zip(array.shape, array.strides, strict=True):
            reach = builder.mul(builder.sub(length, WORD(1)), stride)
            goes_down = builder.icmp_signed("<", reach, WORD(0))
            low = builder.add(low, builder.select(goes_down, reach, WORD(0)))
            high = builder.add(high, builder.select(goes_down, WORD(0), reach))
        return [low, high]

    (low, high), (other_low, other_high) = extent(out), extent(source)
    meet = builder.and_(
        builder.icmp_unsigned("<", low, other_high), builder.icmp_unsigned("<", other_low, high)
    )
    pairs = zip([low, high, *out.strides], [other_low, other_high, *source.strides], strict=True)
    differ = reduce(builder.or_, (builder.icmp_signed("!=", *pair) for pair in pairs))
    return builder.and_(meet, differ)


def _fill(site: CheckedLower, out: Strided, formula: Formula, inputs: dict[str, Any]) -> None:
    builder = site.builder

    def cast(value: Any, entry: Any, lanes: int) -> Any:
        if value.type == (wanted := vector_of(entry, lanes)):
            return value
        return (builder.fpext if str(entry) == "double" else builder.fptrunc)(value, wanted)

    def evaluate(node: Any, place: list[Any], lanes: int) -> Any:
        if isinstance(node, Formula):
            entry = site.context.get_value_type(node.precision)
            values = [cast(evaluate(each, place, lanes), entry, lanes) for each in node.operands]
            return OPERATIONS[node.operation](builder, *values)
        if isinstance(given := inputs[node.name], Strided):
            return given.load(builder, place, lanes)
        return spread(builder, given, lanes)

    length = out.shape[-1]
    is_dense = reduce(builder.and_, (each.is_dense(builder) for each in (out, *_arrays(inputs))))
    in_vectors = builder.select(is_dense, builder.and_(length, WORD(-LANES)), WORD(0))
    with ExitStack() as loops:
        row = [loops.enter_context(counting(builder, WORD(0), each)) for each in out.shape[:-1]]
        for start, stop, lanes in ((WORD(0), in_vectors, LANES), (in_vectors, length, 1)):
            with counting(builder, start, stop, lanes) as column:
                place = [*row, column]
                out.store(builder, place, cast(evaluate(formula, place, lanes), out.entry, lanes))
