"""The step loop compiled for one agent."""

import pickle
import warnings
from dataclasses import dataclass
from types import FunctionType
from typing import Any, cast

import numba
from numba import types
from numba.core import errors

from fogwalk.engine.compiler.diagnostics import TooNarrow, Uncompilable
from fogwalk.engine.compiler.fingerprint import Fingerprint
from fogwalk.engine.compiler.functions import Translator
from fogwalk.engine.compiler.inlining import connect_environments
from fogwalk.engine.compiler.keys import TOOLKIT, agent_fingerprint
from fogwalk.engine.compiler.lowering import Object, uncounted, viewer
from fogwalk.engine.compiler.transport import packed
from fogwalk.engine.state.layout import Kind, Shape
from fogwalk.engine.step import loop

_MEMORY, _FLOATS = types.uint64[::1], types.float64
_OPTIONS = numba.typeof(tuple(loop.StepOptions(0)))
# The four memories, `StepOptions` as a tuple, the log, and the state as floats.
_SIGNATURE = (_MEMORY, _MEMORY, _MEMORY, _MEMORY, _OPTIONS, _FLOATS[:, ::1], _FLOATS[::1])


@dataclass(frozen=True)
class Recipe:
    """All that a kernel is made from. Called with a unique name, it compiles."""

    shapes: tuple[Shape, ...]
    code: Fingerprint

    def __call__(self, name: str) -> Any:
        return _compile(self.shapes, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (packed(self.shapes, self.code.names), self.code, TOOLKIT)


def _unpacked(shapes: bytes, code: Fingerprint, toolkit: str) -> Recipe:
    recipe = Recipe(pickle.loads(shapes), code)
    if (agent_fingerprint(recipe.shapes[0]), TOOLKIT) != (code, toolkit):
        raise pickle.UnpicklingError("The code is not the same in this process.")
    return recipe


def _compile(shapes: tuple[Shape, ...], key: str) -> Any:
    widened: dict[str, Kind] = {}
    compiled = Translator(key, shapes[0].classes(), shapes[0].heap).compiled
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
