"""Finding the formulas and products on arrays of floats, for which we write the machine code."""

import operator
from collections import Counter
from functools import partial
from typing import Any

import numpy as np
from numba import types
from numba.core import ir

from fogwalk.engine.compiler import formulas, products
from fogwalk.engine.compiler.formulas import OPERATIONS, Formula
from fogwalk.engine.compiler.python_types import PythonTypes, entries, is_scalar, plain
from fogwalk.engine.compiler.runtime_checks import CHECKS
from fogwalk.engine.compiler.single_precision import PRODUCTS, is_single_product

_PRECISIONS = (types.float32, types.float64)
_FUNCTIONS = {np.dot, *(each for each in OPERATIONS if isinstance(each, np.ufunc))}


class Fusion:
    """Rewrites one typed function."""

    def __init__(self, state: Any) -> None:
        self._state, self._checks = state, state.metadata[CHECKS]
        self._known = PythonTypes(state.func_ir, state.typemap, follows_numbers=False)
        blocks = state.func_ir.blocks.values()
        self._mentions = Counter(
            each.name for block in blocks for line in block.body for each in line.list_vars()
        )
        for block in blocks:
            body, block.body = block.body, []
            self._body = block.body
            # Assignments whose one use is still to come, and may take over their formula.
            self._open: dict[str, tuple[Any, Formula]] = {}
            for statement in body:
                self._rewrite(statement)
                block.body.append(statement)

    def _type(self, variable: Any) -> Any:
        return self._state.typemap[variable.name]

    def _rewrite(self, statement: Any) -> None:
        if isinstance(statement, ir.SetItem | ir.StaticSetItem):
            self._store(statement)
        if not isinstance(statement, ir.Assign):
            self._open.clear()
            return
        target, value = statement.target, statement.value
        is_harmless = self._only_reads(value)
        formula = self._expression(statement) if isinstance(value, ir.Expr) else None
        self._open = {
            name: (line, waiting)
            for name, (line, waiting) in self._open.items()
            if is_harmless and all(each.name != target.name for each in waiting.variables())
        }
        is_apart = formula and all(each.name != target.name for each in formula.variables())
        if formula and is_apart and self._mentions[target.name] == 2:
            self._open[target.name] = statement, formula

    def _only_reads(self, value: Any) -> bool:
        """Whether a formula that comes before it can be worked out after it instead."""
        if not isinstance(value, ir.Expr):
            return True
        if value.op == "call":
            return bool(self._operation(value)[0]) or self._known.callee(value)[0] in (slice, float)
        if value.op in ("getattr", "getitem", "static_getitem"):
            owner = self._type(value.value)
            if hasattr(owner, "slots"):  # a component, whose properties may do anything
                return value.op == "getattr" and value.attr in owner.slots
            return True
        return value.op in ("binop", "unary", "build_tuple")

    def _expression(self, statement: Any) -> Formula | None:
        """Returns the formula, if it makes a new array."""
        expression, result = statement.value, self._type(statement.target)
        operation, operands = self._operation(expression)
        if operation in PRODUCTS and is_single_product(list(map(self._type, operands))):
            self._replace(statement, operands, partial(products.product, *operands))
            return None
        if operation not in OPERATIONS or not self._are_plain(operands):
            return None
        typed = self._state.calltypes[expression]
        if not (_is_floats(result) and result == typed.return_type):
            return None
        is_wide = types.float64 in map(entries, typed.args)
        precision = types.float64 if is_wide else types.float32
        target = operands[0]
        if expression.op == "inplace_binop" and _is_floats(self._type(target)):
            if self._type(target) == result:
                formula = Formula(operation, precision, (target, self._taken(operands[1])))
                self._replace(statement, formula, partial(formulas.in_place, formula, target))
            return None
        if result.layout != "C":
            return None
        formula = Formula(operation, precision, tuple(map(self._taken, operands)))
        self._replace(statement, formula, partial(formulas.new_array, formula))
        return formula

    def _operation(self, expression: Any) -> tuple[Any, list[Any]]:
        match expression.op:
            case "binop" if expression.fn is operator.pow:
                if self._known.constant(expression.rhs) == 2:
                    return np.square, [expression.lhs]
            case "binop":
                return expression.fn, [expression.lhs, expression.rhs]
            case "inplace_binop":
                return expression.immutable_fn, [expression.lhs, expression.rhs]
            case "unary":
                return expression.fn, [expression.value]
            case "call" if not (expression.kws or expression.vararg):
                function, operands = self._known.callee(expression)
                if len(operands) == getattr(function, "nin", 2) and function in _FUNCTIONS:
                    return function, operands
        return None, []

    def _are_plain(self, operands: list[Any]) -> bool:
        kinds = [types.unliteral(self._type(each)) for each in operands]
        return any(map(_is_floats, kinds)) and all(
            _is_floats(kind) or (is_scalar(kind) and not isinstance(kind, types.Complex))
            for kind in kinds
        )

    def _store(self, statement: Any) -> None:
        """`table[index] = array`, where the index gives a view."""
        index = getattr(statement, "index_var", statement.index)
        table, value = self._type(statement.target), self._type(statement.value)
        if not (index and _is_floats(table) and table.mutable and _is_floats(value)):
            return
        kind = self._type(index)
        parts = [plain(each) for each in (kind if isinstance(kind, types.BaseTuple) else [kind])]
        dropped = sum(isinstance(part, types.Integer) for part in parts)
        kept = sum(isinstance(part, types.SliceType) for part in parts)
        if dropped + kept < len(parts) or value.ndim > table.ndim - dropped:
            return
        formula = Formula(operator.pos, value.dtype, (self._taken(statement.value),))
        statement.value = formula  # so that numba keeps its variables until here
        write = partial(formulas.assignment, formula, statement.target, index)
        self._checks[statement] = [write]

    def _taken(self, variable: Any) -> Any:
        """Its formula, which is then no longer worked out on its own; or else the variable."""
        if variable.name not in self._open:
            return variable
        statement, formula = self._open.pop(variable.name)
        self._body[:] = [each for each in self._body if each is not statement]
        del self._checks[statement.value]
        return formula

    def _replace(self, statement: Any, inputs: Any, emit: Any) -> None:
        self._checks.pop(statement.value, None)
        statement.value = ir.Expr("fused", statement.loc, inputs=inputs)
        self._checks[statement.value] = [emit]


def _is_floats(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.ndim > 0 and kind.dtype in _PRECISIONS
