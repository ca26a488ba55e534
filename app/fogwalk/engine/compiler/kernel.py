"""The step loop compiled for one agent, and kept on disk."""

import warnings
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any, cast

import numba
from numba import types
from numba.core import errors

from fogwalk.engine.compiler.diagnostics import Uncompilable
from fogwalk.engine.compiler.functions import Translator
from fogwalk.engine.compiler.inlining import connect_environments
from fogwalk.engine.compiler.lowering import Object, uncounted, viewer
from fogwalk.engine.compiler.semantics import TooNarrow
from fogwalk.engine.state.layout import Kind, Shape
from fogwalk.engine.step import loop
from fogwalk.machine_code import kept_or_built

# A function of the four memories, `StepOptions` as a tuple, the log, and the state as floats.
Kernel = Callable[..., None]
_MEMORY, _FLOATS = types.uint64[::1], types.float64
_OPTIONS = numba.typeof(tuple(loop.StepOptions(0)))
_SIGNATURE = (_MEMORY, _MEMORY, _MEMORY, _MEMORY, _OPTIONS, _FLOATS[:, ::1], _FLOATS[::1])


def build_kernel(shapes: tuple[Shape, ...], key: str, trial: Callable[[Kernel], None]) -> Kernel:
    """`key` stands for all its code. A new kernel is kept only if `trial` raises nothing."""
    return cast(Kernel, kept_or_built(key, partial(_compile, shapes), trial))


def _compile(shapes: tuple[Shape, ...], key: str) -> Any:
    widened: dict[str, Kind] = {}
    compiled = Translator(key, shapes[0].classes()).compiled
    while True:
        kinds = [Object(shape, widened, compiled, key) for shape in shapes]
        kernel = _dispatcher(key, compiled(cast(FunctionType, loop.take_steps)), kinds)
        try:
            with warnings.catch_warnings(action="ignore", category=errors.NumbaWarning):
                kernel.compile(_SIGNATURE)
        except TooNarrow as attribute:
            widened[attribute.path] = attribute.kind
        except Exception as error:  # numba reports unsupported code in many ways
            raise Uncompilable(error) from error
        else:
            connect_environments(kernel.overloads[_SIGNATURE])
            return kernel.overloads[_SIGNATURE]


def _dispatcher(key: str, take_steps: Any, kinds: list[Object]) -> Any:
    options = loop.StepOptions
    as_state, as_world, as_sightings, as_watch = map(viewer, kinds)

    def entry(
        state: Any, world: Any, sightings: Any, watch: Any, order: Any, log: Any, floats: Any
    ) -> None:
        parts = as_state(state), as_world(world), as_sightings(sightings), as_watch(watch)
        take_steps(*parts, options(*order), uncounted(log), uncounted(floats))

    entry.__qualname__ = f"kernel_{key}"
    return numba.njit(entry, nogil=True, no_cfunc_wrapper=True)
