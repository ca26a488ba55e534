"""Keeping numba from dropping what it takes for dead code, after it inlines a comprehension.

It drops `x[key] = value` if `x` is not read again, and a look-up whose result is unused. But `x`
may be part of an attribute, and a look-up may raise, or add a key to a defaultdict.
"""

from typing import Any

from numba.core import ir, ir_utils

UNABRIDGED = "__unabridged__"  # among a function's globals: only idle assignments may be dropped
_IDLE = ("make_function", "build_tuple", "build_list")
_numbas_own = ir_utils.remove_dead


def _remove_dead(blocks: Any, args: Any, function: Any, *others: Any, **named: Any) -> bool:
    """Returns whether anything was removed."""
    if UNABRIDGED not in function.func_id.func.__globals__:
        return bool(_numbas_own(blocks, args, function, *others, **named))
    statements = [statement for block in blocks.values() for statement in block.body]
    read = {each.name for statement in statements for each in read_by(statement)}
    dead = {id(each) for each in statements if _is_idle(each) and each.target.name not in read}
    for block in blocks.values():
        block.body = [statement for statement in block.body if id(statement) not in dead]
    function._definitions = ir_utils.build_definitions(blocks)
    return bool(dead)


def read_by(statement: Any) -> list[Any]:
    variables = list(statement.list_vars())
    if isinstance(statement, ir.Assign):
        variables.remove(statement.target)
    return variables


def _is_idle(statement: Any) -> bool:
    if not isinstance(statement, ir.Assign):
        return False
    value = statement.value
    if not isinstance(value, ir.Expr):
        return isinstance(value, ir.Var | ir.Const | ir.Global)
    # `np.array([… for …])` becomes a loop that fills the array, and leaves these behind.
    return value.op in _IDLE or (value.op == "getattr" and value.attr == "append")


ir_utils.remove_dead = _remove_dead
