"""Refusing to compile code that would not mean what it means in Python."""

import operator
from typing import Any

from numba import types
from numba.core import errors, ir, rewrites

from fogwalk.engine.compiler.fragments import FragmentCompiler
from fogwalk.engine.compiler.objects import Object
from fogwalk.engine.layout import Array, Kind, Number


class TooNarrow(Exception):
    """An attribute is given a wider kind of number than it began with: compile again."""

    def __init__(self, path: str, kind: Kind) -> None:
        self.path, self.kind = path, kind


class _Check(rewrites.Rewrite):  # type: ignore[misc]
    def __init__(self, state: Any = None) -> None:
        self._is_ours = isinstance(state.pipeline, FragmentCompiler)  # not the user's other code

    def match(self, function: Any, block: Any, kinds: Any, calls: Any) -> bool:
        for statement in block.body if self._is_ours else ():
            if isinstance(statement, ir.SetAttr):
                if isinstance(owner := kinds[statement.target.name], Object):
                    _check_attribute(owner, statement, kinds[statement.value.name], function)
            elif isinstance(statement, ir.SetItem | ir.StaticSetItem):
                _check_entry(statement, kinds)
            elif isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr):
                _check_arithmetic(statement.value, kinds)
        return False


def _check_entry(statement: Any, kinds: Any) -> None:
    held = getattr(kinds[statement.target.name], "dtype", None)
    if isinstance(held, types.Integer) and isinstance(kinds[statement.value.name], types.Float):
        raise errors.TypingError(
            "MISTAKE this stores a fraction in an array of whole numbers, which would cut it off. "
            "Fill the array with 0.0 instead of 0, or write int(…) if you mean that.",
            loc=statement.loc,
        )


def _check_arithmetic(expression: Any, kinds: Any) -> None:
    operands = [kinds[each.name] for each in expression.list_vars()]
    operation = expression.fn if expression.op in ("binop", "inplace_binop", "unary") else None
    if operation in (operator.pow, operator.ipow):
        is_whole = all(isinstance(each, types.Integer | types.Boolean) for each in operands)
        if is_whole and getattr(kinds[expression.rhs.name], "literal_value", -1) < 0:
            problem = "compiled, a whole number to a negative power gives 0; make the base a float"
            raise errors.TypingError(problem, loc=expression.loc)
    elif operation is operator.invert and isinstance(operands[0], types.Boolean):
        raise errors.TypingError("write `not flag` instead of `~flag`", loc=expression.loc)


def _check_attribute(owner: Object, statement: Any, value: Any, function: Any) -> None:
    name = statement.attr
    slot = owner.slots.get(name)
    if isinstance(slot, Array):
        source = function.get_definition(statement.value)
        if getattr(source, "op", None) == "inplace_binop":
            return
        problem = f"self.{name} is replaced by another array; write self.{name}[:] = … instead"
    elif isinstance(slot, Object) and slot == value:
        return  # `self.rng = rng`: it is that already
    elif not isinstance(slot, Number):
        problem = f"UNFIT {name}"
    elif slot.options or not isinstance(value, types.Integer | types.Float | types.Boolean):
        problem = f"self.{name} is given a value that is not a plain number"
    elif isinstance(value, types.Float) and slot.kind in ("count", "flag"):
        raise TooNarrow(owner.path + name, "float")
    elif isinstance(value, types.Integer) and slot.kind == "flag":
        raise TooNarrow(owner.path + name, "count")
    elif isinstance(value, types.Float) and slot.kind != "float":
        problem = f"`{name}` must be a whole number"
    else:
        return
    raise errors.TypingError(problem, loc=statement.loc)


rewrites.register_rewrite("after-inference")(_Check)
