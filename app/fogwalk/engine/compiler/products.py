"""`a @ b` and `np.dot` for vectors and matrices of float32.

BLAS would start threads for a small network's matrices, and add in an order that depends on the
processor. A replay needs the same sums everywhere.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.np.arrayobj import _empty_nd_impl

from fogwalk.engine.compiler.array_code import (
    LANE,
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

_FLOAT = ir.FloatType()
_BANDS = (96, 64, 48, 32, 16, 8)  # how many columns are summed at once, in registers
_multiply_add = intrinsic("llvm.fmuladd")


def product(left: Any, right: Any, site: CheckedLower, emit: Emit) -> Any:
    builder, kind = site.builder, site.result_type
    a, b = (Strided.of(site, site.typeof(v.name), site.loadvar(v.name)) for v in (left, right))
    site.require(builder.icmp_signed("==", a.shape[-1], b.shape[0]), MISMATCH)
    shape = [*a.shape[:-1], *b.shape[1:]]
    array = _empty_nd_impl(site.context, builder, kind, shape) if shape else None
    out = cgutils.alloca_once(builder, _FLOAT) if array is None else array.data
    if len(a.shape) == 1:
        a = Strided(a.data, [WORD(1), *a.shape], [WORD(0), *a.strides])
    if len(b.shape) == 1:
        b = Strided(b.data, [*b.shape, WORD(1)], [*b.strides, WORD(0)])
    arguments = [out, a.data, b.data, *a.shape, b.shape[1], *a.strides, *b.strides]
    builder.call(_routine(builder.module, [each.type for each in arguments]), arguments)
    return builder.load(out) if array is None else array._getvalue()


def _routine(module: Any, argument_types: list[Any]) -> Any:
    """One function for all the products of a kernel."""
    signature = ir.FunctionType(ir.VoidType(), argument_types)
    function = cgutils.get_or_insert_function(module, signature, "fogwalk_product")
    if not function.is_declaration:
        return function
    function.linkage = "linkonce_odr"
    function.attributes.add("noinline")
    builder = ir.IRBuilder(function.append_basic_block())
    result, left, right, rows, depth, width, *strides = function.args
    out = Strided(result, [rows, width], [builder.mul(width, WORD(4)), WORD(4)])
    a, b = Strided(left, [rows, depth], strides[:2]), Strided(right, [depth, width], strides[2:])

    is_wide = builder.and_(b.is_dense(builder), builder.icmp_signed(">=", width, WORD(LANES)))
    done, banded = WORD(0), builder.select(is_wide, width, WORD(0))
    for lanes in _BANDS:
        rest = builder.urem(builder.sub(banded, done), WORD(lanes))
        stop = builder.sub(banded, rest) if lanes > LANES else banded
        last = builder.sub(width, WORD(lanes))  # the last band may overlap the one before
        with counting(builder, done, stop, lanes) as next_up:
            column = builder.select(builder.icmp_signed("<", next_up, last), next_up, last)
            with counting(builder, WORD(0), rows) as row:
                _fill_band(builder, out, a, b, row, column, lanes)
        done = stop
    with counting(builder, done, width) as column, counting(builder, WORD(0), rows) as row:
        out.store(builder, [row, column], _inner_product(builder, a, b, row, column))
    builder.ret_void()
    return function


def _fill_band(
    builder: Any, out: Strided, a: Strided, b: Strided, row: Any, first: Any, count: int
) -> None:
    """`count` neighbouring entries of the result, from rows of `b`."""
    b = b._replace(strides=[b.strides[0], b.entry_bytes])  # so that LLVM knows it too
    columns = [builder.add(first, WORD(offset)) for offset in range(0, count, LANES)]
    totals = [cgutils.alloca_once_value(builder, vector_of(_FLOAT, LANES)(None)) for _ in columns]
    with counting(builder, WORD(0), a.shape[1]) as inner:
        weight = spread(builder, a.load(builder, [row, inner]), LANES)
        for column, total in zip(columns, totals, strict=True):
            _add_product(builder, total, weight, b.load(builder, [inner, column], LANES))
    for column, total in zip(columns, totals, strict=True):
        out.store(builder, [row, column], builder.load(total))


def _inner_product(builder: Any, a: Strided, b: Strided, row: Any, column: Any) -> Any:
    depth, is_dense = a.shape[1], builder.and_(a.is_dense(builder), b.is_dense(builder, 0))
    in_vectors = builder.select(is_dense, builder.and_(depth, WORD(-LANES)), WORD(0))

    def add_up(first: Any, start: Any, stop: Any, lanes: int) -> Any:
        total = cgutils.alloca_once_value(builder, first)
        with counting(builder, start, stop, lanes) as inner:
            pair = a.load(builder, [row, inner], lanes), b.load(builder, [inner, column], lanes)
            _add_product(builder, total, *pair)
        return builder.load(total)

    vector = add_up(vector_of(_FLOAT, LANES)(None), WORD(0), in_vectors, LANES)
    parts = [builder.extract_element(vector, LANE(lane)) for lane in range(LANES)]
    while half := len(parts) // 2:
        parts = [builder.fadd(*pair) for pair in zip(parts[:half], parts[half:], strict=True)]
    return add_up(parts[0], in_vectors, depth, 1)


def _add_product(builder: Any, total: Any, one: Any, other: Any) -> None:
    builder.store(_multiply_add(builder, one, other, builder.load(total)), total)
