"""Compiling the search. This is the only file of the solver that imports numba."""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, compiler, registry
from numba.core.compiler_lock import global_compiler_lock
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import (
    AttributeTemplate,
    ConcreteTemplate,
    infer_getattr,
    infer_global,
)
from numba.extending import intrinsic, lower_builtin, models, register_model

from fogwalk import machine_code
from fogwalk.analysis.solver import envelope, tasks
from fogwalk.analysis.solver.kept import solver_digest
from fogwalk.analysis.solver.structs import DTYPES, Struct

_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_NUMBERS = {int: types.int64, float: types.float64}


@cache
def compiled() -> Callable[[tasks.Task, int], bool]:
    """`tasks.carry_on` as machine code, which runs without the GIL."""
    entry = machine_code.kept_or_built(solver_digest(), _compile, purpose="solver")
    return lambda task, work: entry(task.address, work)


def _compile(key: str) -> Any:
    with global_compiler_lock:
        _teach_numba(tasks.carry_on, set())
    carry_on = tasks.carry_on

    def entry(address: int, work: int) -> bool:
        return carry_on(_task_at(address), work)

    entry.__qualname__ = f"solver_{key}"
    dispatcher = numba.njit(entry, nogil=True, **_OPTIONS)
    dispatcher.compile(signature := (types.int64, types.int64))
    return dispatcher.overloads[signature]


def _teach_numba(function: Any, taught: set[Any]) -> None:
    """Let compiled code call a function and all that it calls, each with its annotated types."""
    taught.add(function)
    for name in function.__code__.co_names:
        callee = function.__globals__.get(name)
        if isinstance(callee, FunctionType) and callee not in taught:
            _teach_numba(callee, taught)
    *arguments, result = map(_type_of, function.__annotations__.values())
    signature = result(*arguments)

    # One signature, so that numba does not compile a function again for each kind of integer.
    @infer_global(function)
    class Call(ConcreteTemplate):  # type: ignore[misc]
        cases = (signature,)

    if function is envelope.score_block:
        lower_builtin(function, *arguments)(_score_block)
        return
    numbas = registry.cpu_target
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model = "numpy"
    library = machine_code.Fragment(numbas.target_context.codegen(), function.__name__)
    contexts = numbas.typing_context, numbas.target_context
    built = compiler.compile_extra(
        *contexts, function, tuple(arguments), result, flags, {}, library
    )

    @lower_builtin(function, *arguments)  # type: ignore[untyped-decorator]
    def call(context: Any, builder: Any, _: Any, values: Any) -> Any:
        context.add_linking_libs([library])
        return context.call_internal(builder, built.fndesc, signature, values)


class _StructType(types.Type):  # type: ignore[misc]
    def __init__(self, struct: type[Struct]) -> None:
        self.fields = struct.FIELDS
        super().__init__(struct.__name__)


def _type_of(annotation: Any) -> Any:
    if annotation in DTYPES:
        return types.CPointer(numba.from_dtype(DTYPES[annotation]))
    plain = _NUMBERS | {bool: types.boolean, None: types.none}
    return plain[annotation] if annotation in plain else _StructType(annotation)


register_model(_StructType)(models.OpaqueModel)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _StructType

    def generic_resolve(self, struct: _StructType, name: str) -> Any:
        return _type_of(struct.fields[name][1])


def _cell(context: Any, builder: Any, struct: _StructType, address: Any, name: str) -> Any:
    cell, kind = struct.fields[name]
    pointer = context.get_value_type(_type_of(kind)).as_pointer()
    return builder.bitcast(cgutils.gep(builder, address, 8 * cell), pointer)


@lower_getattr_generic(_StructType)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, struct: _StructType, address: Any, name: str) -> Any:
    value = builder.load(_cell(context, builder, struct, address, name))
    if struct.fields[name][1] not in _NUMBERS:  # only Python moves an array, between calls
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_setattr_generic(_StructType)  # type: ignore[untyped-decorator]
def _write(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    struct, given = signature.args
    value = context.cast(builder, values[1], given, _type_of(struct.fields[name][1]))
    builder.store(value, _cell(context, builder, struct, values[0], name))


@intrinsic  # type: ignore[untyped-decorator]
def _task_at(_: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], cgutils.voidptr_t)

    return _StructType(tasks.Task)(types.int64), build


def _score_block(context: Any, builder: Any, _: Any, values: Any) -> Any:
    """`envelope.score_block`, with the sums held in registers, which LLVM does not find alone.

    Multiplying and adding are not fused, so that every processor chooses the same vector.
    """
    row, at, shift, state, weight, begin, end, scores = values
    lanes, single, index = envelope.LANES, ir.FloatType(), ir.IntType(32)
    vector = ir.VectorType(single, lanes)
    rows = builder.bitcast(row, vector.as_pointer())
    total = cgutils.alloca_once_value(builder, builder.load(builder.gep(rows, [at]), align=4))
    with cgutils.for_range(builder, end, begin) as loop:
        which = builder.sext(builder.load(builder.gep(state, [loop.index])), shift.type)
        factor = builder.fptrunc(builder.load(builder.gep(weight, [loop.index])), single)
        factors = builder.insert_element(vector(ir.Undefined), factor, index(0))
        factors = builder.shuffle_vector(factors, factors, ir.VectorType(index, lanes)(None))
        line = builder.load(builder.gep(rows, [builder.add(which, shift)]), align=4)
        product = builder.fmul(line, factors)
        builder.store(builder.fadd(builder.load(total), product), total)
    builder.store(builder.load(total), builder.bitcast(scores, rows.type), align=4)
    reduce = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(single, [vector]), f"llvm.vector.reduce.fmax.v{lanes}f32"
    )
    top = builder.call(reduce, [builder.load(total)], fastmath=["nnan"])
    return builder.fpext(top, ir.DoubleType())
