"""The step loop compiled for one agent, and kept on disk."""

import gc
import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import llvmlite
import numba
import numpy as np
from numba import types
from numba.core import errors, registry, serialize
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from fogwalk import paths
from fogwalk.engine.compiler.diagnostics import Uncompilable
from fogwalk.engine.compiler.functions import Translator
from fogwalk.engine.compiler.inlining import connect_environments
from fogwalk.engine.compiler.lowering import Object, uncounted, viewer
from fogwalk.engine.compiler.semantics import TooNarrow
from fogwalk.engine.state.layout import Kind, Shape
from fogwalk.engine.step import loop
from fogwalk.errors import FogwalkError
from fogwalk.files import replacing

# A function of the four memories, `StepOptions` as a tuple, the log, and the state as floats.
Kernel = Callable[..., None]
_MOST_KEPT = 200
_MEMORY, _FLOATS = types.uint64[::1], types.float64
_OPTIONS = numba.typeof(tuple(loop.StepOptions(0)))
_SIGNATURE = (_MEMORY, _MEMORY, _MEMORY, _MEMORY, _OPTIONS, _FLOATS[:, ::1], _FLOATS[::1])
_lock = threading.Lock()


def build_kernel(shapes: tuple[Shape, ...], key: str, trial: Callable[[Kernel], None]) -> Kernel:
    """`key` stands for all its code. A new kernel is kept only if `trial` raises nothing."""
    with _lock:
        context = registry.cpu_target.target_context
        rtsys.initialize(context)  # all that kept code needs, and quicker than numba's full start
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        identity = repr((key, versions, context.codegen().magic_tuple()))
        key = sha256(identity.encode()).hexdigest()[:32]
        path = paths.cache() / "kernels" / f"{key}.nbc"
        if kept := _load(path, context):
            return cast(Kernel, kept.entry_point)
        with _rare_collections():
            result = _compile(shapes, key)
    trial(result.entry_point)
    with _lock:
        _keep(path, result)
    return cast(Kernel, result.entry_point)


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Looking for garbage among numba's many objects would take a tenth of the time."""
    youngest, *older = gc.get_threshold()
    gc.set_threshold(youngest and max(youngest, 200_000), *older)
    try:
        yield
    finally:
        gc.set_threshold(youngest, *older)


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


def _seal(path: Path, content: bytes) -> bytes:
    return sha256(path.name.encode() + content).digest()


def _load(path: Path, context: Any) -> Any:
    """None unless the file is exactly as it was written: damaged machine code would crash."""
    with suppress(Exception):
        data = path.read_bytes()
        if data[:32] == _seal(path, data[32:]):
            return CompileResult._rebuild(context, *pickle.loads(data[32:]))
    return None


def _keep(path: Path, result: Any) -> None:
    if result.library.has_dynamic_globals:  # it points at a large array in this process
        return
    with suppress(OSError, FogwalkError, pickle.PicklingError):  # then compile at every start
        content = serialize.dumps(result._reduce())
        with replacing(path) as file:
            file.write(_seal(path, content) + content)
        by_age = sorted(path.parent.glob("*.nb?"), key=lambda each: each.stat().st_mtime)
        for stale in by_age[:-_MOST_KEPT]:
            stale.unlink()
