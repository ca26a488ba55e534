"""Functions that numba has compiled, kept on disk."""

import gc
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import codegen, registry, serialize
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from fogwalk import paths
from fogwalk.compile_lock import compile_lock
from fogwalk.errors import FogwalkError
from fogwalk.files import replacing

_MOST_KEPT = 200


class Fragment(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that only other compiled code calls. It is optimised once, as part of its caller."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


def kept_or_built(
    key: str, build: Callable[[str], Any], trial: Callable[[Any], None] | None = None
) -> Any:
    """The function that `key` stands for, with all its code.

    `build` gets a unique name, and returns numba's result. That is kept if `trial` raises nothing.
    """
    with compile_lock:
        context = registry.cpu_target.target_context
        rtsys.initialize(context)  # all that kept code needs, and quicker than numba's full start
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        identity = repr((key, versions, context.codegen().magic_tuple()))
        key = sha256(identity.encode()).hexdigest()[:32]
        path = paths.cache() / "kernels" / f"{key}.nbc"
        if kept := _load(path, context):
            return kept.entry_point
        with _rare_collections():
            result = build(key)
    if trial:
        trial(result.entry_point)
    with compile_lock:
        _keep(path, result)
    return result.entry_point


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Looking for garbage among numba's many objects would take a tenth of the time."""
    youngest, *older = gc.get_threshold()
    gc.set_threshold(youngest and max(youngest, 200_000), *older)
    try:
        yield
    finally:
        gc.set_threshold(youngest, *older)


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
