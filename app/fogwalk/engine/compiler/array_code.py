"""What the machine code for formulas and for products has in common."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils

from fogwalk.engine.compiler.runtime_checks import CheckedLower

WORD, LANE = ir.IntType(64), ir.IntType(32)
LANES = 8  # the same on every processor, so that a sum is made in the same order
MISMATCH = "the shapes of two arrays do not match"


class Strided(NamedTuple):
    """An array while the code runs. Strides are in bytes."""

    data: Any
    shape: Sequence[Any]
    strides: Sequence[Any]

    @classmethod
    def of(cls, site: CheckedLower, kind: Any, value: Any) -> "Strided":
        array = site.context.make_array(kind)(site.context, site.builder, value)
        axes = (cgutils.unpack_tuple(site.builder, each) for each in (array.shape, array.strides))
        return cls(array.data, *axes)

    @property
    def entry(self) -> Any:
        return self.data.type.pointee

    @property
    def entry_bytes(self) -> Any:
        return WORD(4 if self.entry == ir.FloatType() else 8)

    def address(self, builder: Any, place: Sequence[Any], lanes: int = 1) -> Any:
        """Of the entry at `place`, or of that many entries from there on."""
        pointer = builder.bitcast(self.data, cgutils.voidptr_t)
        for position, stride in zip(place, self.strides, strict=True):
            pointer = builder.gep(pointer, [builder.mul(position, stride)])
        return builder.bitcast(pointer, vector_of(self.entry, lanes).as_pointer())

    def load(self, builder: Any, place: Sequence[Any], lanes: int = 1) -> Any:
        return builder.load(self.address(builder, place, lanes), align=4)

    def store(self, builder: Any, place: Sequence[Any], value: Any) -> None:
        builder.store(value, self.address(builder, place, getattr(value.type, "count", 1)), align=4)

    def is_dense(self, builder: Any, axis: int = -1) -> Any:
        return builder.icmp_signed("==", self.strides[axis], self.entry_bytes)


def vector_of(entry: Any, lanes: int) -> Any:
    return ir.VectorType(entry, lanes) if lanes > 1 else entry


def spread(builder: Any, value: Any, lanes: int) -> Any:
    """The number in every lane."""
    if lanes == 1:
        return value
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, LANE(0))
    return builder.shuffle_vector(first, first, ir.VectorType(LANE, lanes)(None))


def intrinsic(name: str) -> Callable[..., Any]:
    """One of LLVM's functions of floats, for numbers or for vectors."""

    def call(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        entry = getattr(kind, "element", kind).intrinsic_name
        suffix = f"v{kind.count}{entry}" if isinstance(kind, ir.VectorType) else entry
        signature = ir.FunctionType(kind, [kind] * len(values))
        function = cgutils.get_or_insert_function(builder.module, signature, f"{name}.{suffix}")
        return builder.call(function, values)

    return call


@contextmanager
def counting(builder: Any, start: Any, stop: Any, step: int = 1) -> Iterator[Any]:
    """A loop that LLVM leaves as it is: unrolling each one would double the time to compile."""
    before = builder.block
    body, after = builder.append_basic_block("count"), builder.append_basic_block("counted")
    builder.cbranch(builder.icmp_signed("<", start, stop), body, after)
    builder.position_at_end(body)
    position = builder.phi(WORD)
    position.add_incoming(start, before)
    yield position
    following = builder.add(position, WORD(step), flags=["nsw"])
    position.add_incoming(following, builder.block)
    again = builder.cbranch(builder.icmp_signed("<", following, stop), body, after)
    again.set_metadata("llvm.loop", _leave_alone(builder.module))
    builder.position_at_end(after)


def _leave_alone(module: Any) -> Any:
    hints = ["llvm.loop.unroll.disable"], ["llvm.loop.isvectorized", LANE(1)]
    operands = [module.add_metadata(hint) for hint in hints]
    node = ir.MDValue(module, operands, name=str(len(module.metadata)))
    node.operands = (node, *operands)  # a loop's description starts with itself
    return node
