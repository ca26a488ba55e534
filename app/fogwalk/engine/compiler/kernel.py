"""The step loop compiled for one agent, and kept on disk."""

import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import numba
from numba import types
from numba.core import caching, errors

from fogwalk import folders
from fogwalk.engine import layout, loop, references
from fogwalk.engine.compiler.fragments import connect_environments
from fogwalk.engine.compiler.functions import compiled
from fogwalk.engine.compiler.guards import TooNarrow
from fogwalk.engine.compiler.objects import Object, uncounted, viewer
from fogwalk.engine.compiler.obstacles import Uncompilable
from fogwalk.engine.layout import Kind, Shape

Kernel = Callable[..., None]
_MOST_KEPT = 400  # files; a kernel has two
_MEMORY, _FLOATS = types.uint64[::1], types.float64
_ORDERS = numba.typeof(tuple(loop.Orders(0)))
_SIGNATURE = (_MEMORY, _MEMORY, _MEMORY, _MEMORY, _ORDERS, _FLOATS[:, ::1], _FLOATS[::1])
_lock = threading.Lock()


def build_kernel(shapes: tuple[Shape, ...]) -> Kernel:
    """A function of the four memories, `Orders` as a tuple, the log, and the state as floats."""
    widened: dict[str, Kind] = {}
    with _lock, warnings.catch_warnings():
        warnings.simplefilter("ignore", errors.NumbaWarning)
        kinds = [Object(shape, widened).name for shape in shapes]
        key = references.fingerprint(loop.take_steps, tuple(kinds), _compiler_source())
        while True:
            kernel = _dispatcher(key, [Object(shape, widened) for shape in shapes])
            try:
                kernel.compile(_SIGNATURE)
                if not kernel.stats.cache_hits:
                    connect_environments(kernel.overloads[_SIGNATURE])
                return cast(Kernel, kernel.overloads[_SIGNATURE].entry_point)
            except TooNarrow as attribute:
                widened[attribute.path] = attribute.kind
            except Exception as error:  # numba reports unsupported code in many ways
                raise Uncompilable(error) from error


def _dispatcher(key: str, kinds: list[Object]) -> Any:
    take_steps, orders = compiled(cast(FunctionType, loop.take_steps)), loop.Orders
    as_state, as_world, as_sightings, as_watch = map(viewer, kinds)

    def entry(
        state: Any, world: Any, sightings: Any, watch: Any, order: Any, log: Any, floats: Any
    ) -> None:
        parts = as_state(state), as_world(world), as_sightings(sightings), as_watch(watch)
        take_steps(*parts, orders(*order), uncounted(log), uncounted(floats))

    entry.__qualname__ = f"kernel_{key}"
    dispatcher = numba.njit(entry, nogil=True, no_cfunc_wrapper=True)
    with suppress(OSError, RuntimeError):  # with nowhere to write, compile at every start
        dispatcher._cache = _Cache(entry)
    return dispatcher


class _Locator(caching.UserWideCacheLocator):  # type: ignore[misc]
    def get_cache_path(self) -> str:
        return str(folders.cache() / "kernels")


class _Storage(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's cache, in our folder and keyed by the kernel's name, which covers all its code."""

    _impl_class = _Storage

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return signature, codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged file: compile afresh
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)
            by_age = sorted(Path(self.cache_path).glob("*.nb?"), key=lambda p: p.stat().st_mtime)
            for stale in by_age[:-_MOST_KEPT]:
                stale.unlink()


@cache
def _compiler_source() -> tuple[bytes, ...]:
    files = [*sorted(Path(__file__).parent.glob("*.py")), Path(layout.__file__)]
    return tuple(path.read_bytes() for path in files)
