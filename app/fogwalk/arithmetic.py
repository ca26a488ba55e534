"""Which of two arithmetics a run uses, and sums that follow it.

*Portable* arithmetic gives the same bits on every computer. *Native* arithmetic leaves the last
digit to the system's libraries. Only a run from a save that was made with it uses it, so that its
history still replays. The choice is by thread, and compiled code reads it as it runs, so that one
kernel serves both.
"""

import ctypes
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING

import numpy as np

from fogwalk.arrays import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_is_native = ContextVar("is_native", default=False)
# The same flag for code that runs without the GIL, in CPython's thread-specific storage.
_allocate = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))
_KEY = ctypes.c_void_p(_allocate())
if not _KEY or ctypes.pythonapi.PyThread_tss_create(_KEY):
    raise MemoryError
KEY_SYMBOL, KEY_ADDRESS = "fogwalk_native_key", _KEY.value


def is_native() -> bool:
    return _is_native.get()


def arithmetic(native: bool) -> AbstractContextManager[None]:
    return nullcontext() if native == is_native() else _switched(native)


@contextmanager
def _switched(native: bool) -> Iterator[None]:
    try:
        _choose(native)
        yield
    finally:
        _choose(not native)


def _choose(native: bool) -> None:
    _is_native.set(native)
    ctypes.pythonapi.PyThread_tss_set(_KEY, ctypes.c_void_p(native))


def sum_of(numbers: Iterable[float]) -> float:
    """In place of `sum`, whose rounding changed in Python 3.12."""
    return sum(numbers) if is_native() else math.fsum(numbers)


def product(left: Floats, right: Floats | Ints) -> Floats:
    """`left @ right` for small matrices or stacks of them. BLAS adds in the processor's order."""
    if is_native():
        return left @ right
    result = left[..., :1] * right[..., :1, :]
    for inner in range(1, left.shape[-1]):
        result += left[..., inner, None] * right[..., None, inner, :]
    return result


def multiplier(matrix: "csr_array") -> Callable[[Floats], Floats]:
    """`matrix @ vector` as a function, which rounds each product before it adds it."""
    if is_native() or not _fuses(type(matrix)):
        return lambda vector: matrix @ vector
    count = matrix.shape[0]
    rows = np.repeat(np.arange(count), np.diff(matrix.indptr))
    return lambda vector: np.asarray(
        np.bincount(rows, matrix.data * vector[matrix.indices], count), float
    )


def _fuses(sparse: "type[csr_array]") -> bool:
    """Whether scipy was built to multiply and add with one rounding, as is usual on ARM."""
    tiny = 2.0**-30
    return bool((sparse(np.array([[1, 1 + tiny]])) @ np.array([-1, 1 - tiny]))[0])
