"""Typing arithmetic in float32 as numpy does, where numba would widen it.

In numpy a Python number takes the precision of the float32 that it meets. numba cannot tell a
Python number from one of numpy's, so it is typed as the first here, and `semantics` checks that.
"""

import operator
from typing import Any

import numpy as np
from numba import types
from numba.core.utils import BINOPS_TO_OPERATORS, INPLACE_BINOPS_TO_OPERATORS

from fogwalk.engine.compiler.python_types import entries, is_scalar, plain

PRODUCTS = (operator.matmul, np.dot)
_OPERATORS = {*BINOPS_TO_OPERATORS.values(), *INPLACE_BINOPS_TO_OPERATORS.values()}


class SinglePrecisionTyping:
    """Stands in for numba's typing context while types are inferred."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, kind: Any, args: Any, keywords: Any) -> Any:
        function = kind.typing_key if isinstance(kind, types.Function) else kind
        given = [plain(each) for each in args]
        if types.float32 in map(entries, given) and not keywords:
            if function is float and given == [types.float32]:
                return types.float64(types.float64)
            if function in PRODUCTS and is_single_product(given):
                axes = given[0].ndim + given[1].ndim - 2
                return (types.Array(types.float32, axes, "C") if axes else types.float32)(*given)
            if function in _OPERATORS or isinstance(function, np.ufunc):
                args = tuple(_narrowed(each, given) for each in given)
        return self._context.resolve_function_type(kind, args, keywords)


def is_single_product(kinds: list[Any]) -> bool:
    """Whether they are two vectors or matrices of float32."""
    return len(kinds) == 2 and all(
        isinstance(kind, types.Array) and kind.dtype == types.float32 and kind.ndim in (1, 2)
        for kind in kinds
    )


def _narrowed(kind: Any, operands: list[Any]) -> Any:
    arrays = {each.dtype for each in operands if isinstance(each, types.Array)}
    is_weak = is_scalar(kind) and arrays <= {types.float32, types.boolean}
    return types.float32 if is_weak and all(is_scalar(entries(e)) for e in operands) else kind
