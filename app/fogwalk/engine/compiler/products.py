"""`a @ b` and `np.dot` for vectors and matrices of float32.

BLAS would start threads for a small network's matrices, and add in an order that depends on the
processor. A replay needs the same sums everywhere. Each product is added with one rounding, by the
processor's own instruction for that, or else in double precision.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import _empty_nd_impl

from fogwalk.arithmetic import is_native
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
MultiplyAdd = Callable[[Any, Any, Any, Any], Any]  # a builder, two factors and a sum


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

    def call(name: str, multiply_add: MultiplyAdd) -> None:
        kinds = [each.type for each in arguments]
        builder.call(_routine(builder.module, name, kinds, multiply_add), arguments)

    if _can_fuse(site.context):
        call("fused", intrinsic("llvm.fma"))
    else:
        native = site.context.get_function(is_native, types.boolean())(builder, [])
        with builder.if_else(native) as (then, otherwise):
            with then:
                call("native", intrinsic("llvm.fmuladd"))
            with otherwise:
                call("widened", _fused_in_doubles)
    return builder.load(out) if array is None else array._getvalue()


def _can_fuse(context: Any) -> bool:
    triple, _, features = context.codegen().magic_tuple()
    return not triple.startswith("x86") or "+fma" in features.split(",")


def _fused_in_doubles(builder: Any, one: Any, other: Any, total: Any) -> Any:
    """The product is exact in a double. If the sum is not, it is rounded to an odd last bit, and
    so cannot pass for a tie when it is rounded again."""
    lanes = getattr(total.type, "count", 1)
    wide, words = vector_of(ir.DoubleType(), lanes), vector_of(WORD, lanes)
    term = builder.fmul(builder.fpext(one, wide), builder.fpext(other, wide))
    before = builder.fpext(total, wide)
    after = builder.fadd(term, before)
    taken = builder.fsub(after, term)
    lost = builder.fadd(builder.fsub(term, builder.fsub(after, taken)), builder.fsub(before, taken))
    is_beyond = builder.fcmp_ordered("<", builder.fmul(lost, after), wide(None))
    is_inexact = builder.fcmp_ordered("!=", lost, wide(None))
    cut = builder.add(builder.bitcast(after, words), builder.sext(is_beyond, words))
    odd = builder.or_(cut, builder.zext(is_inexact, words))
    return builder.fptrunc(builder.bitcast(odd, wide), total.type)


def _routine(module: Any, name: str, argument_types: list[Any], add: MultiplyAdd) -> Any:
    """One function for all the products of a kernel."""
    signature = ir.FunctionType(ir.VoidType(), argument_types)
    function = cgutils.get_or_insert_function(module, signature, f"fogwalk_{name}_product")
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
                _fill_band(builder, out, a, b, row, column, lanes, add)
        done = stop
    with counting(builder, done, width) as column, counting(builder, WORD(0), rows) as row:
        out.store(builder, [row, column], _inner_product(builder, a, b, row, column, add))
    builder.ret_void()
    return function


def _fill_band(
    builder: Any,
    out: Strided,
    a: Strided,
    b: Strided,
    row: Any,
    first: Any,
    count: int,
    add: MultiplyAdd,
) -> None:
    """`count` neighbouring entries of the result, from rows of `b`."""
    b = b._replace(strides=[b.strides[0], b.entry_bytes])  # so that LLVM knows it too
    columns = [builder.add(first, WORD(offset)) for offset in range(0, count, LANES)]
    totals = [cgutils.alloca_once_value(builder, vector_of(_FLOAT, LANES)(None)) for _ in columns]
    with counting(builder, WORD(0), a.shape[1]) as inner:
        weight = spread(builder, a.load(builder, [row, inner]), LANES)
        for column, total in zip(columns, totals, strict=True):
            entries = b.load(builder, [inner, column], LANES)
            builder.store(add(builder, weight, entries, builder.load(total)), total)
    for column, total in zip(columns, totals, strict=True):
        out.store(builder, [row, column], builder.load(total))


def _inner_product(
    builder: Any, a: Strided, b: Strided, row: Any, column: Any, add: MultiplyAdd
) -> Any:
    depth, is_dense = a.shape[1], builder.and_(a.is_dense(builder), b.is_dense(builder, 0))
    in_vectors = builder.select(is_dense, builder.and_(depth, WORD(-LANES)), WORD(0))

    def add_up(first: Any, start: Any, stop: Any, lanes: int) -> Any:
        total = cgutils.alloca_once_value(builder, first)
        with counting(builder, start, stop, lanes) as inner:
            pair = a.load(builder, [row, inner], lanes), b.load(builder, [inner, column], lanes)
            builder.store(add(builder, pair[0], pair[1], builder.load(total)), total)
        return builder.load(total)

    vector = add_up(vector_of(_FLOAT, LANES)(None), WORD(0), in_vectors, LANES)
    parts = [builder.extract_element(vector, LANE(lane)) for lane in range(LANES)]
    while half := len(parts) // 2:
        parts = [builder.fadd(*pair) for pair in zip(parts[:half], parts[half:], strict=True)]
    return add_up(parts[0], in_vectors, depth, 1)
