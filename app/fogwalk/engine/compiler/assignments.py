"""Refusing to compile an assignment that would not mean what it means in Python."""

from typing import Any

from numba import types
from numba.core import errors, ir, rewrites

from fogwalk.engine.compiler.objects import Object
from fogwalk.engine.layout import Array, Kind, Number


class TooNarrow(Exception):
    """An attribute is given a wider kind of number than it began with: compile again."""

    def __init__(self, path: str, kind: Kind) -> None:
        self.path, self.kind = path, kind


class _CheckAssignments(rewrites.Rewrite):  # type: ignore[misc]
    def match(self, function: Any, block: Any, kinds: Any, calls: Any) -> bool:
        for statement in block.find_insts(ir.SetAttr):
            if isinstance(owner := kinds[statement.target.name], Object):
                _check(owner, statement, kinds[statement.value.name], function)
        return False


def _check(owner: Object, statement: Any, value: Any, function: Any) -> None:
    name = statement.attr
    slot = owner.slots.get(name)
    if isinstance(slot, Array):
        source = function.get_definition(statement.value)
        if getattr(source, "op", None) == "inplace_binop":
            return
        problem = f"self.{name} is replaced by another array; write self.{name}[:] = … instead"
    elif not isinstance(slot, Number):
        problem = f"UNFIT {name}"
    elif slot.options or not isinstance(value, types.Integer | types.Float | types.Boolean):
        problem = f"self.{name} is given a value of another kind ({value})"
    elif isinstance(value, types.Float) and slot.kind in ("count", "flag"):
        raise TooNarrow(owner.path + name, "float")
    elif isinstance(value, types.Integer) and slot.kind == "flag":
        raise TooNarrow(owner.path + name, "count")
    elif isinstance(value, types.Float) and slot.kind != "float":
        problem = f"`{name}` must be a whole number"
    else:
        return
    raise errors.TypingError(problem, loc=statement.loc)


rewrites.register_rewrite("after-inference")(_CheckAssignments)
