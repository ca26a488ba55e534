"""The heap's routines, compiled once and kept on disk. Kernels call them through a table.

Compiling them into each kernel would make an agent several times slower to compile.
"""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic

from fogwalk.arrays import Ints
from fogwalk.engine.compiler.containers import collector, mappings, sequences, values
from fogwalk.engine.compiler.containers.machine import POINTER, WORD
from fogwalk.engine.state import words as w
from fogwalk.machine_code import kept_or_built

_INLINED = sequences.length, sequences.get, mappings.entry  # a call would cost more than these
_CALLED: list[Any] = [
    values.new,
    *(
        routine
        for module in (sequences, mappings)
        for name, routine in vars(module).items()
        if getattr(routine, "__module__", None) == module.__name__ and name[0] != "_"
    ),
]
_WORDS = types.int64[::1]


class Library(NamedTuple):
    addresses: Ints
    collect: Callable[[Ints, Ints], bool]


@cache
def library() -> Library:
    files = [*sorted(Path(__file__).parent.glob("*.py")), Path(w.__file__)]
    key, addresses = repr([file.read_bytes() for file in files]), np.zeros(len(_CALLED), np.int64)
    kept_or_built(key, partial(_build, _list_addresses, 1))(addresses)  # numba never unloads it
    collect = kept_or_built(f"collect {key}", partial(_build, collector.collect, 2))
    return Library(addresses, collect)


def call(context: Any, builder: Any, routine: Any, heap: Any, *others: Any) -> Any:
    """Emit a call to a routine."""
    args = [heap, *(WORD(each) if isinstance(each, int) else each for each in others)]
    given = _given(routine)
    if routine in _INLINED:
        kind = types.Dispatcher(routine)
        emit = context.get_function(kind, kind.get_call_type(context.typing_context, given, {}))
        context.add_linking_libs(getattr(emit, "libs", ()))
        return emit(builder, args)
    result = types.int64 if routine.py_func.__annotations__["return"] else types.none
    pointer = context.call_conv.get_function_type(result, given).as_pointer()
    address = builder.load(builder.gep(heap, [WORD(w.ROUTINES)]))
    table = builder.inttoptr(address, pointer.as_pointer())
    function = builder.load(builder.gep(table, [WORD(_CALLED.index(routine))]))
    status, value = context.call_conv.call_function(builder, function, result, given, args)
    with builder.if_then(status.is_error, likely=False):
        context.call_conv.return_status_propagate(builder, status)
    return value


def _given(routine: Any) -> tuple[Any, ...]:
    return POINTER, *[types.int64] * (routine.py_func.__code__.co_argcount - 1)


def _build(function: Callable[..., Any], arrays: int, name: str) -> Any:
    compiled = numba.njit(function, nogil=True, no_cfunc_wrapper=True)
    compiled.compile((_WORDS,) * arrays)
    return compiled.overloads[(_WORDS,) * arrays]


def _fill(typing_context: Any, table: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(table)(context, builder, args[0]).data
        for number, routine in enumerate(_CALLED):
            routine.compile(_given(routine))
            compiled = routine.overloads[_given(routine)]
            context.add_linking_libs([compiled.library])
            function = context.declare_function(builder.module, compiled.fndesc)
            builder.store(builder.ptrtoint(function, WORD), builder.gep(data, [WORD(number)]))
        return context.get_dummy_value()

    return types.none(table), generate


_filled = intrinsic(_fill)


def _list_addresses(table: Ints) -> None:
    _filled(table)
