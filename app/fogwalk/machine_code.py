"""Functions that numba has compiled, kept on disk."""

import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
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
from fogwalk.compiling import Answer, compile_lock, process_for
from fogwalk.errors import FogwalkError
from fogwalk.files import replacing
from fogwalk.garbage import rare_collections

_MOST_KEPT = 200


class Fragment(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that only other compiled code calls. It is optimised once, as part of its caller."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def kept_or_built(
    key: str,
    build: Callable[[str], Any],
    trial: Callable[[Any], None] | None = None,
    *,
    purpose: str = "agents",
    may_be_edited: bool = False,
) -> Any:
    """The function that `key` stands for, with all its code.

    `build` gets a unique name, and returns numba's result. That is kept if `trial` raises nothing.
    If there is a process for this `purpose`, and `build` can be pickled, it is called there.
    """
    name, process = _unique(key), process_for(purpose)
    path, request = paths.cache() / "kernels" / f"{name}.nbc", partial(_request, key, name, build)
    if kept := _load(_read(path)):
        if process and process.is_unused and may_be_edited:
            process.order(name, request)  # a process's first compile takes three times as long
        return kept.entry_point
    content = process.order(name, request).wait() if process else None
    if isinstance(content, Exception):
        raise content
    if not (result := _load(content)):
        with compile_lock, rare_collections():
            content = _pickled(result := build(name))
    if trial:
        trial(result.entry_point)
    if content:
        _keep(path, content)
    return result.entry_point


def _unique(key: str) -> str:
    with compile_lock:
        processor = registry.cpu_target.target_context.codegen().magic_tuple()
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    return sha256(repr((key, versions, processor)).encode()).hexdigest()[:32]


def _request(key: str, name: str, build: Callable[[str], Any]) -> bytes:
    try:
        return pickle.dumps((key, name, build))
    except Exception:  # pickle refuses in many ways
        return b""


def answer(request: bytes) -> Answer:
    """Called in the other process."""
    with suppress(Exception), rare_collections():
        key, name, build = pickle.loads(request)
        if _unique(key) == name:
            try:
                result = build(name)
            except Exception as failure:
                pickle.dumps(failure)  # to be sure that it can be sent
                return failure
            return _pickled(result)
    return None


def _seal(path: Path, content: bytes) -> bytes:
    return sha256(path.name.encode() + content).digest()


def _read(path: Path) -> bytes | None:
    """None unless the file is exactly as it was written: damaged machine code would crash."""
    with suppress(OSError):
        data = path.read_bytes()
        if data[:32] == _seal(path, data[32:]):
            return data[32:]
    return None


def _load(content: bytes | None) -> Any:
    with compile_lock, suppress(Exception):
        context = registry.cpu_target.target_context
        rtsys.initialize(context)  # all that kept code needs, and quicker than numba's full start
        return content and CompileResult._rebuild(context, *pickle.loads(content))
    return None


def _pickled(result: Any) -> bytes | None:
    if not result.library.has_dynamic_globals:  # or it points at a large array in this process
        with suppress(pickle.PicklingError):
            return bytes(serialize.dumps(result._reduce()))
    return None


def _keep(path: Path, content: bytes) -> None:
    with suppress(OSError, FogwalkError):  # then compile at every start
        with replacing(path) as file:
            file.write(_seal(path, content) + content)
        by_age = sorted(path.parent.glob("*.nb?"), key=lambda each: each.stat().st_mtime)
        for stale in by_age[:-_MOST_KEPT]:
            stale.unlink()
