"""The few things that the heap's code needs and Python cannot say."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic

from fogwalk.engine.compiler.inlining import FragmentCompiler

Words = Any  # a pointer to the heap. Spilled blocks may lie before it, at places below 0
POINTER = types.CPointer(types.int64)
WORD = ir.IntType(64)
_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Routine(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, keywords: Any) -> Any:
        """One version serves all callers, where numba would make one for each constant."""
        return super().get_call_template(tuple(map(types.unliteral, args)), keywords)


def routine(function: _Function) -> _Function:
    """A function of the heap and whole numbers, which only compiled code can call."""
    options = {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, _Routine(function, {}, options, FragmentCompiler))


def _pointer_to(typing_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return POINTER(array), generate


def _reserve(typing_context: Any, heap: Any, words: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block = context.nrt.allocate(builder, builder.mul(args[1], WORD(8)))
        distance = builder.sub(builder.ptrtoint(block, WORD), builder.ptrtoint(args[0], WORD))
        return builder.ashr(distance, WORD(3))

    return types.int64(heap, types.int64), generate


def _release(typing_context: Any, heap: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block = builder.gep(args[0], [args[1]])
        context.nrt.free(builder, builder.bitcast(block, ir.IntType(8).as_pointer()))
        return context.get_dummy_value()

    return types.none(heap, types.int64), generate


def _as_float(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.DoubleType())

    return types.float64(types.int64), generate


pointer_to, reserve, release, as_float = map(
    intrinsic, (_pointer_to, _reserve, _release, _as_float)
)
