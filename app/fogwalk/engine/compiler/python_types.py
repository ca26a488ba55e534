"""The types that each variable could have in Python, found by trying each operation on samples.

numba has one type where Python has two: 1/0 raises for a `float` but not for an entry of an
array, and True + True is 2 for a `bool` but True for numpy's.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product
from typing import Any

import numpy as np
from numba import types
from numba.core import ir
from numba.np.numpy_support import as_dtype

from fogwalk.engine.compiler import supported
from fogwalk.engine.compiler.containers.container_type import Container
from fogwalk.learning import Step

_MOST_COMBINATIONS = 256
_EITHER = {types.int64: int, types.float64: float, types.boolean: bool}
_ARITHMETIC = supported.COMPUTING | supported.RAISING | supported.ROUNDING | {float, bool, len}


class Unsampled(Exception):
    """A value of a kind that no arithmetic is known for."""


class PythonTypes:
    def __init__(self, function: Any, typemap: Any, follows_numbers: bool) -> None:
        self._typemap = typemap
        self._kinds: defaultdict[str, set[type]] = defaultdict(set)
        self._sources: defaultdict[str, list[Any]] = defaultdict(list)
        for block in function.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                self._sources[assignment.target.name].append(assignment.value)
        numbers = [name for name in self._sources if is_scalar(plain(typemap[name]))]
        has_grown = follows_numbers
        while has_grown:
            has_grown = False
            for name in numbers:
                for source in self._sources[name]:
                    kinds = self._kinds_from(source, plain(typemap[name]))
                    has_grown |= not kinds <= self._kinds[name]
                    self._kinds[name] |= kinds

    def numba_type(self, variable: Any) -> Any:
        return plain(self._typemap[variable.name])

    def kinds(self, variable: Any) -> set[type]:
        """Empty unless it is a number."""
        return self._kinds[variable.name]

    def source(self, variable: Any) -> Any:
        """The one expression that gives the variable its value, or None."""
        sources = self._sources[variable.name]
        if len(sources) != 1:
            return None
        return self.source(sources[0]) if isinstance(sources[0], ir.Var) else sources[0]

    def constant(self, variable: Any) -> Any:
        """The value that is written in the code for it, or None."""
        source = variable and self.source(variable)
        if isinstance(source, ir.Const | ir.Global | ir.FreeVar):
            return source.value
        if getattr(source, "op", None) == "build_tuple":
            items = tuple(map(self.constant, source.items))
            return None if any(item is None for item in items) else items
        return None

    def callee(self, call: Any) -> tuple[Any, list[Any]]:
        """The library function that is called, or a method's name; and the arguments."""
        kind, source = self._typemap[call.func.name], self.source(call.func)
        if isinstance(kind, types.BoundFunction) and getattr(source, "op", None) == "getattr":
            return source.attr, [source.value, *call.args]
        return kind.typing_key if isinstance(kind, types.Function) else None, list(call.args)

    def results(self, expression: Any) -> list[Any]:
        """What Python gives, or raises, for each combination of types that could meet here."""
        if expression.op == "call":
            function, operands = self.callee(expression)
            named = dict(expression.kws)
            if isinstance(function, str):
                function = _method(function)
        elif expression.op == "unary":
            function, operands, named = expression.fn, [expression.value], {}
        else:
            function, operands, named = expression.fn, [expression.lhs, expression.rhs], {}
        choices = [list(self._samples(each)) for each in (*operands, *named.values())]
        return [
            _attempt(
                function, values[: len(operands)], zip(named, values[len(operands) :], strict=True)
            )
            for values in islice(product(*choices), _MOST_COMBINATIONS)
        ]

    def precisions(self, operands: list[Any]) -> set[np.dtype[Any]]:
        """The types that numpy could bring these operands to, before it works with them."""
        return {np.result_type(*values) for values in product(*map(self._samples, operands))}

    def _samples(self, variable: Any) -> Iterator[Any]:
        kind = self._typemap[variable.name]
        if isinstance(kind, types.IntegerLiteral):
            yield kind.literal_value
        elif is_scalar(plain(kind)):
            yield from (each(1) for each in self.kinds(variable))
        else:
            yield _sample(kind)

    def _kinds_from(self, source: Any, kind: Any) -> set[type]:
        if isinstance(source, ir.Var):
            return self.kinds(source)
        if isinstance(source, ir.Const | ir.Global | ir.FreeVar):
            return {type(source.value)} - {type(None)}
        operation = getattr(source, "op", None)
        if operation in ("null", "undef"):
            return set()
        if operation == "cast":
            return self.kinds(source.value)
        if operation in ("getitem", "static_getitem"):
            if isinstance(self.numba_type(source.value), types.Array):
                return {as_dtype(kind).type}
        elif operation == "getattr":
            owner = getattr(self.numba_type(source.value), "instance_class", None)
            if owner is Step and kind == types.boolean:
                return {bool}
        elif operation in ("binop", "inplace_binop", "unary", "call"):
            function, operands = self.callee(source) if operation == "call" else (abs, [])
            if function in supported.PICKING and len(operands) > 1:
                return set().union(*map(self.kinds, operands))
            if function in _ARITHMETIC or function in supported.COMPUTING_METHODS:
                try:
                    return {type(each) for each in self.results(source) if np.isscalar(each)}
                except Unsampled:
                    pass
        return {as_dtype(kind).type, _EITHER.get(kind, as_dtype(kind).type)}


def plain(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return kind.type if isinstance(kind, types.Optional) else kind


def entries(kind: Any) -> Any:
    """The type of an array's or a list's entries, or else the type itself."""
    return getattr(kind, "dtype", kind)


def is_scalar(kind: Any) -> bool:
    return isinstance(kind, types.Number | types.Boolean)


def _sample(kind: Any) -> Any:
    if isinstance(kind, types.Literal):
        return kind.literal_value
    kind = plain(kind)
    if is_scalar(kind):
        return as_dtype(kind).type(1)
    if isinstance(kind, types.Array):
        square = np.eye(2) if kind.ndim == 2 else np.ones((2,) * kind.ndim)
        return square.astype(as_dtype(kind.dtype))
    if isinstance(kind, types.BaseTuple):
        return tuple(map(_sample, kind))
    if isinstance(kind, types.List):
        return [_sample(kind.dtype)] * 2
    if isinstance(kind, Container):
        return [_sample(kind.member)] * 2
    if isinstance(kind, types.IntEnumMember):
        return 1
    if isinstance(kind, types.NumberClass | types.DType):
        return as_dtype(kind.dtype)
    if isinstance(kind, types.Function) and kind.typing_key in (float, bool):
        return kind.typing_key
    if isinstance(kind, types.NoneType):
        return None
    raise Unsampled


def _method(name: str) -> Callable[..., Any]:
    return lambda owner, *args, **named: getattr(owner, name)(*args, **named)


def _attempt(function: Any, values: Sequence[Any], named: Any) -> Any:
    fresh = [each.copy() if isinstance(each, np.ndarray | list) else each for each in values]
    with warnings.catch_warnings(action="ignore"):
        try:
            return function(*fresh, **dict(named))
        except Exception as error:
            return error
