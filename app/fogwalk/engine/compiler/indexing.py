"""Reading and writing one entry of an array, in a way that LLVM can tell from an attribute.

Attributes and tables lie in the same memory. Unless told that they never overlap, LLVM reads every
attribute again after a write to a table, and every entry again after a random number is drawn.
"""

from typing import Any, Literal

from llvmlite import ir
from numba import types
from numba.core import cgutils


def mark(access: Any, part: Literal["attribute", "entry"]) -> Any:
    """Say what a load or a store touches. One that has no mark may touch anything."""
    node = access.module.add_metadata
    kind = node([part, node(["fogwalk"]), ir.IntType(64)(0)])
    access.set_metadata("tbaa", node([kind, kind, ir.IntType(64)(0)]))
    return access


def is_entry(site: Any, array: Any, index: Any) -> bool:
    """Whether `array[index]` is one number of an agent's array."""
    table, kind = site.typeof(array.name), site.typeof(index.name)
    parts = kind if isinstance(kind, types.BaseTuple) else [kind]
    return bool(
        site.flags.boundscheck  # the engine has none, and reads attributes by an array
        and isinstance(table, types.Array)
        and isinstance(table.dtype, types.Number | types.Boolean)
        and table.aligned
        and len(parts) == table.ndim
        and all(types.unliteral(part) == types.int64 for part in parts)
    )


def load_entry(site: Any, array: Any, index: Any) -> Any:
    stored = mark(site.builder.load(_address(site, array, index)), "entry")
    return _model(site, array).from_data(site.builder, stored)


def store_entry(site: Any, array: Any, index: Any, value: Any) -> None:
    stored = _model(site, array).as_data(site.builder, value)
    mark(site.builder.store(stored, _address(site, array, index)), "entry")


def _model(site: Any, array: Any) -> Any:
    return site.context.data_model_manager[site.typeof(array.name).dtype]


def _address(site: Any, array: Any, index: Any) -> Any:
    context, builder, table = site.context, site.builder, site.typeof(array.name)
    places = site.loadvar(index.name)
    is_tuple = isinstance(site.typeof(index.name), types.BaseTuple)
    return cgutils.get_item_pointer(
        context,
        builder,
        table,
        context.make_array(table)(context, builder, site.loadvar(array.name)),
        cgutils.unpack_tuple(builder, places) if is_tuple else [places],
        wraparound=True,
        boundscheck=True,
    )
