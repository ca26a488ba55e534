"""Machine code that notices when Python would give another answer.

A check that fails raises `Differs`, and the run then goes on interpreted from that step. Each check
is given the place, and a function that emits the operation itself.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, lowering
from numba.core.typing import signature
from numba.np.arrayobj import extents_may_overlap, get_array_memory_extents

from fogwalk.engine.compiler import indexing
from fogwalk.engine.state.faults import Differs
from fogwalk.learning.hints import rarely

Emit = Callable[[], Any]
Check = Callable[["CheckedLower", Emit], Any]
CHECKS = "fogwalk_checks"
_WORD, _DOUBLE = ir.IntType(64), ir.DoubleType()
_TOO_LARGE = "a whole number here needs more than 64 bits"
_OVERFLOWING = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}


class CheckedLower(lowering.Lower):  # type: ignore[misc]
    def lower_normal_function(self, fndesc: Any) -> None:
        self._checks = dict(self.metadata.get(CHECKS, {}))
        super().lower_normal_function(fndesc)
        if self._checks:
            raise NotImplementedError("numba rewrote an operation that needs checking")

    def lower_inst(self, statement: Any) -> None:
        self._checked(statement, partial(super().lower_inst, statement))

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        self.expression, self.result_type = expression, kind
        return self._checked(expression, partial(super().lower_expr, kind, expression))

    def lower_call(self, kind: Any, call: Any) -> Any:
        callee = self.typeof(call.func.name)
        function = callee.dispatcher.py_func if isinstance(callee, types.Dispatcher) else None
        if not (function and function.__code__ is rarely.__code__):
            return super().lower_call(kind, call)
        bit = cgutils.bool_t
        expect = self.module.declare_intrinsic(
            "llvm.expect", [bit], ir.FunctionType(bit, [bit] * 2)
        )
        return self.builder.call(expect, [self.value(call.args[0], types.boolean), bit(0)])

    def lower_getitem(self, kind: Any, expression: Any, array: Any, index: Any, typed: Any) -> Any:
        if not indexing.is_entry(self, array, index):
            return super().lower_getitem(kind, expression, array, index, typed)
        entry = indexing.load_entry(self, array, index)
        return self.context.cast(self.builder, entry, typed.return_type, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, typed: Any) -> Any:
        if not indexing.is_entry(self, array, index):
            return super().lower_setitem(array, index, value, typed)
        entry = self.value(value, self.typeof(array.name).dtype)
        return indexing.store_entry(self, array, index, entry)

    def _checked(self, node: Any, emit: Emit) -> Any:
        for check in self._checks.pop(node, ()):
            emit = partial(check, self, emit)
        return emit()

    def value(self, variable: Any, kind: Any) -> Any:
        own = self.typeof(variable.name)
        return self.context.cast(self.builder, self.loadvar(variable.name), own, kind)

    def result(self, value: Any, kind: Any) -> Any:
        return self.context.cast(self.builder, value, kind, self.result_type)

    def shape(self, variable: Any) -> list[Any]:
        kind = self.typeof(variable.name)
        array = self.context.make_array(kind)(
            self.context, self.builder, self.value(variable, kind)
        )
        return list(cgutils.unpack_tuple(self.builder, array.shape, kind.ndim))

    def intrinsic(self, name: str, *values: Any) -> Any:
        kind = ir.FunctionType(_DOUBLE, [_DOUBLE] * len(values))
        return self.builder.call(self.module.declare_intrinsic(name, [_DOUBLE], kind), values)

    def require(self, holds: Any, cause: str) -> None:
        place = PurePath(self.loc.filename).name, self.loc.line
        with cgutils.if_unlikely(self.builder, self.builder.not_(holds)):
            self.call_conv.return_user_exc(self.builder, Differs, (cause, *place))

    def require_below(self, number: Any, limit: float, cause: str) -> None:
        size = self.intrinsic("llvm.fabs", number)
        self.require(self.builder.fcmp_ordered("<", size, _DOUBLE(limit)), cause)


def no_overflow(operation: Any, left: Any, right: Any, site: CheckedLower, emit: Emit) -> Any:
    builder = site.builder
    one, other = site.value(left, types.int64), site.value(right, types.int64)
    if operation in _OVERFLOWING:
        outcome = getattr(builder, f"{_OVERFLOWING[operation]}_with_overflow")(one, other)
        site.require(builder.not_(builder.extract_value(outcome, 1)), _TOO_LARGE)
    elif operation is operator.pow:
        site.require(
            builder.icmp_signed(">=", other, _WORD(0)), "a negative power of a whole number"
        )
        site.require(builder.icmp_signed("<", other, _WORD(2**16)), _TOO_LARGE)
        floats = (site.value(each, types.float64) for each in (left, right))
        site.require_below(site.intrinsic("llvm.pow", *floats), 2.0**62, _TOO_LARGE)
    elif operation in (operator.lshift, operator.rshift):
        site.require(builder.icmp_unsigned("<", other, _WORD(64)), "a shift is not from 0 to 63")
        if operation is operator.lshift:
            back = builder.ashr(builder.shl(one, other), other)
            site.require(builder.icmp_signed("==", back, one), _TOO_LARGE)
    return emit()


def has_negative(number: Any, site: CheckedLower, emit: Emit) -> Any:
    """−2⁶³ is the one whole number whose negative does not fit."""
    value = site.value(number, types.int64)
    site.require(site.builder.icmp_signed("!=", value, _WORD(-(2**63))), _TOO_LARGE)
    return emit()


def exact_as_float(number: Any, site: CheckedLower, emit: Emit) -> Any:
    site.require_below(site.value(number, types.float64), 2.0**53, "a whole number passes 2**53")
    return emit()


def fits(variable: Any, dtype: Any, site: CheckedLower, emit: Emit) -> Any:
    """The number, or with None the result, can be held by this type of whole number."""
    result = None if variable else emit()
    kind = site.typeof(variable.name) if variable else site.result_type
    value = site.loadvar(variable.name) if variable else result
    limits, builder = np.iinfo(dtype), site.builder
    if isinstance(getattr(kind, "type", kind), types.Float):
        number = site.context.cast(builder, value, kind, types.float64)
        above = builder.fcmp_ordered(">=", number, _DOUBLE(limits.min))
        below = builder.fcmp_ordered("<", number, _DOUBLE(limits.max + 1))
    else:  # as signed, because numba widens unsigned numbers and then wraps below 0
        number = site.context.cast(builder, value, kind, types.int64)
        above = builder.icmp_signed(">=", number, _WORD(limits.min))
        below = builder.icmp_signed("<=", number, _WORD(min(limits.max, 2**63 - 1)))
    site.require(builder.and_(above, below), f"a number here does not fit in {limits.dtype}")
    return emit() if variable else result


def finite(site: CheckedLower, emit: Emit) -> Any:
    result = emit()
    number = site.context.cast(site.builder, result, site.result_type, types.float64)
    site.require_below(number, np.inf, "the result here is not a finite number")
    return result


def float_power(left: Any, right: Any, site: CheckedLower, emit: Emit) -> Any:
    """numba would multiply repeatedly for a whole exponent, which rounds differently."""
    floats = (site.value(each, types.float64) for each in (left, right))
    return site.result(site.intrinsic("llvm.pow", *floats), types.float64)


def numpy_division(left: Any, right: Any, site: CheckedLower, emit: Emit) -> Any:
    """Infinity or NaN for a divisor of 0."""
    floats = (site.value(each, types.float64) for each in (left, right))
    return site.result(site.builder.fdiv(*floats), types.float64)


def nonzero(divisor: Any, site: CheckedLower, emit: Emit) -> Any:
    number = site.value(divisor, types.float64)
    site.require(site.builder.fcmp_unordered("!=", number, _DOUBLE(0)), "a division by zero")
    return emit()


def left_out(site: CheckedLower, emit: Emit) -> Any:
    return site.context.get_dummy_value()


def is_set(flag: Any, site: CheckedLower, emit: Emit) -> Any:
    site.require(site.value(flag, types.boolean), "a variable is read before it is set")
    return emit()


def is_among(choice: Any, wanted: Sequence[int], site: CheckedLower, emit: Emit) -> Any:
    found = cgutils.false_bit
    for index in wanted:
        is_it = site.builder.icmp_signed("==", site.loadvar(choice.name), _WORD(index))
        found = site.builder.or_(found, is_it)
    return site.result(found, types.boolean)


def broadcasts(source: Any, target: Any, site: CheckedLower, emit: Emit) -> Any:
    builder = site.builder
    for own, wanted in zip(site.shape(source)[::-1], site.shape(target)[::-1], strict=False):
        tests = (builder.icmp_signed("==", own, each) for each in (wanted, _WORD(1)))
        site.require(builder.or_(*tests), "the shapes of two arrays do not match")
    return emit()


def from_copy(site: CheckedLower, emit: Emit) -> Any:
    """An operation in place, reading a copy of its right side, as numpy does if they overlap."""
    context, builder, expression = site.context, site.builder, site.expression
    target, source = site.typeof(expression.lhs.name), site.typeof(expression.rhs.name)
    copied = source.copy(layout="C", readonly=False)
    copy = context.compile_internal(
        builder, _copy, signature(copied, source), [site.loadvar(expression.rhs.name)]
    )
    operation = context.typing_context.resolve_value_type(expression.fn)
    typed = operation.get_call_type(context.typing_context, (target, copied), {})
    result = context.get_function(operation, typed)(
        builder, [site.loadvar(expression.lhs.name), copy]
    )
    site.decref(copied, copy)
    return site.result(result, typed.return_type)


def selects_within(array: Any, index: Any, axis: int | None, site: CheckedLower, emit: Emit) -> Any:
    """A mask has the length of its axis, and an array of positions stays inside it."""
    kind, selector = site.typeof(index.name), site.loadvar(index.name)
    if axis is not None:
        kind, selector = kind[axis], site.builder.extract_value(selector, axis)
    test = _is_whole_mask if kind.dtype == types.boolean else _are_inside
    arguments = [selector, site.shape(array)[axis or 0]]
    typed = signature(types.boolean, kind, types.int64)
    holds = site.context.compile_internal(site.builder, test, typed, arguments)
    site.require(holds, "an array of positions does not fit the table")
    return emit()


def apart(target: Any, source: Any, site: CheckedLower, emit: Emit) -> Any:
    bounds = []
    for each in (target, source):
        kind = site.typeof(each.name)
        array = site.context.make_array(kind)(site.context, site.builder, site.loadvar(each.name))
        shape, strides = site.shape(each), cgutils.unpack_tuple(site.builder, array.strides)
        data = site.builder.ptrtoint(array.data, _WORD)
        bounds.append(
            get_array_memory_extents(site.context, site.builder, kind, array, shape, strides, data)
        )
    overlap = extents_may_overlap(site.context, site.builder, *bounds[0], *bounds[1])
    site.require(site.builder.not_(overlap), "an array is assigned to a part of itself")
    return emit()


def summable(items: Any, site: CheckedLower, emit: Emit) -> Any:
    typed, values = signature(types.boolean, site.typeof(items.name)), [site.loadvar(items.name)]
    site.require(
        site.context.compile_internal(site.builder, _is_summable, typed, values), _TOO_LARGE
    )
    return emit()


def _is_summable(items: Any) -> bool:
    size = 0.0
    for item in items:
        size += abs(float(item))
    return size < 2.0**62


def _copy(array: Any) -> Any:
    return array.copy()


def _is_whole_mask(mask: Any, length: int) -> bool:
    return len(mask) == length


def _are_inside(positions: Any, length: int) -> bool:
    for position in positions:  # noqa: SIM110
        if not -length <= position < length:
            return False
    return True
