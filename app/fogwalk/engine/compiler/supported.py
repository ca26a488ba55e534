"""The library calls that mean the same compiled as in Python. Any other is interpreted."""

import builtins
import math
from types import ModuleType
from typing import Any

import numpy as np


def _named(module: ModuleType, names: str) -> set[Any]:
    return {getattr(module, name) for name in names.split()}


# These only make, count or rearrange, so the type of their result needs no checking.
STRUCTURAL = _named(builtins, "len range enumerate zip slice list print str bool float") | _named(
    np, "zeros ones empty full zeros_like ones_like empty_like full_like eye array asarray shape"
)
STRUCTURAL_METHODS = {"copy", "fill", "flatten", "ravel", "reshape", "transpose"}
LIST_METHODS = {"append", "clear", "copy", "count", "index", "pop", "reverse"}
ARRAY_ATTRIBUTES = {"shape", "size", "ndim", "dtype", "T"}

# Python raises an exception where these give infinity or NaN.
RAISING = _named(math, "exp expm1 log log1p log2 log10 sqrt pow sin cos tan atan atan2 tanh erf")
# Python's whole numbers have no limit, so these are checked for fitting in 64 bits.
ROUNDING = _named(math, "floor ceil trunc") | {round}
PICKING = {min, max}

COMPUTING = (
    _named(builtins, "abs all any divmod sum")
    | _named(math, "copysign fabs hypot isfinite isinf isnan")
    | _named(
        np,
        """abs add subtract multiply divide mod negative power sign square sqrt
        exp expm1 log log1p log2 log10 logaddexp sin cos tan tanh arctan arctan2 hypot
        floor ceil rint trunc maximum minimum isnan isinf isfinite isclose allclose array_equal
        logical_and logical_or logical_not logical_xor
        sum prod mean std var max min amax amin argmax argmin any all cumsum cumprod
        count_nonzero nonzero flatnonzero where clip sort argsort unique searchsorted
        dot outer diff roll append concatenate copy arange linspace""",
    )
    | _named(np.linalg, "norm solve inv")
)
COMPUTING_METHODS = set(
    """sum prod mean std var max min argmax argmin any all cumsum cumprod nonzero clip dot
    argsort astype item""".split()  # noqa: SIM905
)
