"""Accepting only code that is known to mean what it means in Python.

Each statement is accepted as it is, accepted with checks while it runs, or refused. What is not
recognised is refused, and the agent then runs interpreted.
"""

import operator
from collections import defaultdict
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numba import types
from numba.core import errors, ir
from numba.core.utils import OPERATORS_TO_BUILTINS
from numba.np.numpy_support import as_dtype

from fogwalk.engine.compiler import runtime_checks as checks
from fogwalk.engine.compiler import supported
from fogwalk.engine.compiler.containers import review as containers
from fogwalk.engine.compiler.containers.container_type import Container
from fogwalk.engine.compiler.diagnostics import TooNarrow
from fogwalk.engine.compiler.lowering import Choice, Method, Object
from fogwalk.engine.compiler.python_types import PythonTypes, Unsampled, entries, is_scalar, plain
from fogwalk.engine.compiler.toolkit_types import RuleType, make_step
from fogwalk.engine.state.layout import Array, Number
from fogwalk.learning import name_terms
from fogwalk.learning.exploration import RULES

COMPILED_HERE = "fogwalk.engine.compiler.functions"
_HARMLESS_STATEMENTS = (
    *(ir.Branch, ir.Jump, ir.Return, ir.Del, ir.Print, ir.PopBlock),
    *(ir.StaticRaise, ir.DynamicRaise),
)
_ON_ITEMS = ir.SetItem, ir.StaticSetItem, ir.DelItem
_HARMLESS_EXPRESSIONS = {"cast", "null", "undef", "build_tuple", "exhaust_iter"}
_HARMLESS_EXPRESSIONS |= {"getiter", "iternext", "pair_first", "pair_second"}
_COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
_EQUALITIES = (operator.eq, operator.ne)
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)
_SHIFTS = (operator.lshift, operator.rshift)
_ODD_NUMBERS = {np.float16, np.complex64, np.complex128, complex, np.uint64}
_IN_SINGLE_PRECISION: set[Any] = {
    *_COMPARISONS,
    operator.add,
    operator.sub,
    operator.mul,
    operator.truediv,
}
_IN_SINGLE_PRECISION |= {operator.neg, operator.pos, operator.matmul}
_SINGLE = types.float32
_MIXED = "float32 is mixed with other numbers here; write np.float32(…) or float(…) around them"
_COMPREHENSION_PARTS = ("length_of_iterator", "empty_inferred")  # of np.array([… for …])


class Review:
    """Of one typed function. `needed` then lists the checks for each of its operations."""

    def __init__(self, state: Any, is_trusted: bool) -> None:
        self._calls = state.calltypes
        # Trusted code is written for float64, so what it does with a float32 is reviewed too.
        singles = {name for name, kind in state.typemap.items() if entries(plain(kind)) == _SINGLE}
        self._known = PythonTypes(state.func_ir, state.typemap, bool(singles) or not is_trusted)
        self._type = self._known.numba_type
        self._copies = containers.Copies(state.func_ir, self._known)
        self.needed: defaultdict[Any, list[checks.Check]] = defaultdict(list)
        for block in state.func_ir.blocks.values():
            for statement in block.body:
                self._node = statement.value if isinstance(statement, ir.Assign) else statement
                self._whole, self._line = statement, statement.loc
                if isinstance(statement, ir.SetAttr):
                    self._set_attribute(statement)
                elif not is_trusted or any(each.name in singles for each in statement.list_vars()):
                    self._statement(statement)

    def _refuse(self, cause: str) -> NoReturn:
        raise errors.TypingError(cause, loc=self._line)

    def _need(self, check: Any, *args: Any) -> None:
        self.needed[self._node].append(partial(check, *args))

    def _statement(self, statement: Any) -> None:
        if isinstance(statement, ir.Assign):
            kinds = self._known.kinds(statement.target)
            if np.float32 in kinds and (len(kinds) > 1 or self._type(statement.target) != _SINGLE):
                self._refuse(_MIXED)
        if isinstance(statement, _ON_ITEMS) and isinstance(self._type(statement.target), Container):
            if isinstance(statement, ir.DelItem):
                pass
            elif self._copies.is_put_back(statement):
                self._need(checks.left_out)
            else:
                self._keep(statement.value)
        elif isinstance(statement, ir.SetItem):
            self._set_item(statement.target, statement.index, statement.value)
        elif isinstance(statement, ir.StaticSetItem):
            self._set_item(statement.target, statement.index_var, statement.value)
        elif isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr):
            self._expression(statement.value, self._type(statement.target))
        elif isinstance(statement, ir.Assign) and not isinstance(statement.value, ir.Yield):
            pass
        elif not isinstance(statement, _HARMLESS_STATEMENTS):
            self._refuse("Fogwalk does not compile this kind of statement")

    def _keep(self, value: Any) -> None:
        if not self._copies.is_unnoticed(value, self._whole):
            self._refuse(
                "a list or an array that goes into a container must be new, and not be used "
                "again; read it back from the container, or give it a `.copy()`"
            )

    def _expression(self, expression: Any, result: Any) -> None:
        match expression.op:
            case "binop" | "inplace_binop":
                operation = expression.fn if expression.op == "binop" else expression.immutable_fn
                self._operator(operation, [expression.lhs, expression.rhs], result)
            case "unary" if expression.fn is operator.truth:  # only `pipeline` writes this
                self._need(checks.is_set, expression.value)
            case "unary":
                self._operator(expression.fn, [expression.value], result)
            case "build_list":
                self._one_precision([result, *map(self._type, expression.items)])
            case "call":
                self._call(expression, result)
            case "getitem":
                self._index(expression.value, expression.index)
            case "static_getitem" if expression.index_var:
                self._index(expression.value, expression.index_var)
            case "getattr":
                is_array = isinstance(self._type(expression.value), types.Array)
                is_known = expression.attr in supported.ARRAY_ATTRIBUTES
                if is_array and not (is_known or isinstance(result, types.BoundFunction)):
                    self._refuse(f"Fogwalk does not compile `.{expression.attr}`")
            case other if other not in {"static_getitem", *_HARMLESS_EXPRESSIONS}:
                self._refuse(f"Fogwalk does not compile a {other.removeprefix('build_')} here")

    def _operator(self, operation: Any, operands: list[Any], result: Any) -> None:
        kinds = list(map(self._type, operands))
        symbol = OPERATORS_TO_BUILTINS.get(operation, operation.__name__)
        self._no_lossy_cast(operands)
        if operation in (operator.is_, operator.is_not):
            is_enum = isinstance(kinds[0], types.EnumMember) and kinds[0] == kinds[1]
            if not (is_enum or types.none in kinds):
                self._refuse("`is` compiles only with None; write `==`")
        elif containers.is_known(operation, kinds):
            pass
        elif any(map(containers.is_held, kinds)):
            self._refuse(f"Fogwalk does not compile this `{symbol}` on a container")
        elif any(isinstance(kind, Choice) for kind in kinds):
            self._choice(operation, operands)
        elif all(isinstance(kind, types.UnicodeType) for kind in kinds):
            pass
        elif isinstance(kinds[0], types.EnumMember) and kinds[0] == kinds[-1]:
            if operation not in _EQUALITIES:
                self._refuse(f"Fogwalk does not compile `{symbol}` on members of an enum")
        elif any(isinstance(kind, types.List | types.BaseTuple) for kind in kinds):
            elements = {kind.dtype for kind in kinds if isinstance(kind, types.List)}
            self._one_precision(kinds)
            has_array = any(isinstance(kind, types.Array) for kind in kinds)
            if has_array or len(elements) > 1 or operation in _COMPARISONS[2:]:
                self._refuse(f"Fogwalk does not compile this `{symbol}` on a list or tuple")
        elif operation is operator.contains:
            self._no_odd_numbers(operands)
            self._one_precision(kinds)
        else:
            if _SINGLE in map(entries, kinds):
                is_square = operation is operator.pow and self._known.constant(operands[1]) == 2
                if not (operation in _IN_SINGLE_PRECISION or is_square):
                    self._refuse(f"Fogwalk does not compile this `{symbol}` in float32")
                self._agreed_precision(operands)
            outcomes = self._agreed_outcomes(f"`{symbol}`", operands, result)
            if any(isinstance(kind, types.Array) for kind in kinds):
                self._array_arithmetic(operation, operands, result)
            elif operation not in (*_COMPARISONS, operator.not_):
                self._arithmetic(operation, operands, result, outcomes)
            elif set(kinds) == {types.int64, types.float64}:
                self._need(checks.exact_as_float, operands[kinds.index(types.int64)])

    def _choice(self, operation: Any, operands: list[Any]) -> None:
        choice, other = sorted(operands, key=lambda each: not isinstance(self._type(each), Choice))
        options, texts = self._type(choice).options, self._known.constant(other)
        if operation is operator.contains and isinstance(texts, tuple):
            wanted = [option in texts for option in options]
        elif operation in _EQUALITIES and isinstance(texts, str):
            wanted = [operation(option, texts) for option in options]
        else:
            self._refuse("a parameter's text compiles only when compared with text in quotes")
        self._need(checks.is_among, choice, np.flatnonzero(wanted).tolist())

    def _arithmetic(
        self, operation: Any, operands: list[Any], result: Any, outcomes: set[type]
    ) -> None:
        is_whole = isinstance(result, types.Integer)
        if operation is operator.invert and bool in self._known.kinds(operands[0]):
            self._refuse("write `not flag` instead of `~flag`")
        if operation is operator.add and np.bool_ in outcomes:
            self._refuse("numpy adds two truth values as `or`; write int(…) around one of them")
        for narrow in outcomes - {np.int64}:
            if issubclass(narrow, np.integer) and not outcomes & {float, np.float64}:
                for each in (None, *operands):
                    self._need(checks.fits, each, narrow)
        if operation is operator.truediv and outcomes == {np.float64}:
            self._need(checks.numpy_division, *operands)
        elif operation in _DIVISIONS:
            self._need(checks.nonzero, operands[1])
        if operation is operator.pow and not is_whole:
            self._need(checks.float_power, *operands)
            if outcomes != {np.float64}:
                self._need(checks.finite)
        elif is_whole and operation in (operator.neg, abs, operator.floordiv):
            self._need(checks.has_negative, operands[0])
        elif is_whole and len(operands) == 2:
            self._need(checks.no_overflow, operation, *operands)

    def _array_arithmetic(self, operation: Any, operands: list[Any], result: Any) -> None:
        is_whole = isinstance(entries(result), types.Integer)
        if operation in (operator.pow, np.power) and is_whole:
            exponent = self._known.constant(operands[1])
            if not (isinstance(exponent, int) and 0 <= exponent < 64):
                self._refuse("Fogwalk does not compile this power of whole numbers; use floats")
        if operation in _SHIFTS:
            self._refuse("Fogwalk does not compile a shift of a whole array")
        if operation is operator.floordiv and not is_whole:  # numba makes 1 // 0.1 ten, not nine
            self._refuse("Fogwalk does not compile `//` on an array of floats")
        if self._node.op != "inplace_binop" or not isinstance(self._type(operands[0]), types.Array):
            return
        target, source = operands
        if not self._type(target).mutable or operation is operator.matmul:
            self._refuse("compiled code cannot change this array in place")
        if isinstance(self._type(source), types.Array):
            if self._type(source).ndim > self._type(target).ndim:
                self._refuse("the shapes of two arrays do not match")
            if not self._is_new_array(source):
                self._need(checks.from_copy)
            self._need(checks.broadcasts, source, target)

    def _is_new_array(self, variable: Any) -> bool:
        return getattr(self._known.source(variable), "op", None) in ("binop", "unary")

    def _call(self, call: Any, result: Any) -> None:
        kind = self._type(call.func)
        function, operands = self._known.callee(call)
        name = getattr(function, "__name__", function)
        if isinstance(kind, types.RecursiveCall):
            self._refuse("Fogwalk does not compile a function that calls itself")
        if isinstance(kind, Method | types.NamedTupleClass | types.ExceptionClass):
            return
        if isinstance(kind, types.Dispatcher) and kind.dispatcher.__module__ == COMPILED_HERE:
            return
        if getattr(function, "__module__", None) == COMPILED_HERE or name in _COMPREHENSION_PARTS:
            return
        if function in (make_step, *RULES) or isinstance(getattr(kind, "this", None), RuleType):
            return
        if function is name_terms:
            self._need(checks.left_out)
        elif function in containers.OF_THE_AGENT:
            pass
        elif call.vararg or any(isinstance(self._type(each), Object | Choice) for each in operands):
            if function is not print:
                self._refuse(f"Fogwalk does not compile this use of `{name}`")
        elif containers.is_known(function, list(map(self._type, operands))):
            if containers.keeps_last(function):
                self._keep(operands[-1])
        elif isinstance(kind, types.NumberClass) and is_scalar(result):
            if isinstance(result, types.Integer) and self._type(operands[0]) != result:
                self._need(checks.fits, operands[0], as_dtype(result))
        elif isinstance(function, str):
            self._method(function, operands, result)
        elif function in supported.STRUCTURAL:
            self._no_lossy_cast(operands)
            if function in (np.array, np.asarray) and _loses(
                entries(self._type(operands[0])), result.dtype
            ):
                self._refuse("Fogwalk does not compile turning floats into whole numbers here")
        elif function in supported.ROUNDING and len(operands) + len(call.kws) == 1:
            self._agreed_outcomes(f"`{name}`", operands, result)
            self._need(checks.fits, operands[0], np.int64)
        elif function in supported.RAISING:
            self._agreed_outcomes(f"`{name}`", operands, result)
            self._need(checks.finite)
        elif function in supported.PICKING:
            self._no_odd_numbers(operands)
            self._one_precision(list(map(self._type, operands)))
        elif function in supported.COMPUTING:
            self._computation(function, name, operands, result)
        else:
            self._refuse(f"Fogwalk does not compile {f'`{name}`' if name else 'this call'}")

    def _method(self, name: str, operands: list[Any], result: Any) -> None:
        owner = self._type(operands[0])
        if isinstance(owner, types.List) and name in supported.LIST_METHODS:
            self._no_lossy_cast(operands[1:])
            self._one_precision(list(map(self._type, operands[: 1 if name == "pop" else 2])))
        elif isinstance(owner, types.Array) and name in supported.STRUCTURAL_METHODS:
            if name == "fill":
                self._store(owner, operands[1])
            elif name == "ravel" and owner.layout != "C":  # numpy may give a view, and numba a copy
                self._refuse("Fogwalk does not compile this `ravel`; use `flatten`")
        elif name in supported.COMPUTING_METHODS:
            self._computation(name, name, operands, result)
        else:
            self._refuse(f"Fogwalk does not compile `{name}`")

    def _computation(self, function: Any, name: str, operands: list[Any], result: Any) -> None:
        named = dict(self._node.kws)
        if "out" in named or len(operands) > getattr(function, "nin", 3):
            self._refuse(f"Fogwalk does not compile `{name}` with an output array")
        if name == "argsort" and self._known.constant(named.get("kind")) != "mergesort":
            self._refuse("`argsort` orders ties in its own way; give it kind='mergesort'")
        kinds = list(map(self._type, (*operands, *named.values())))
        if _SINGLE in map(entries, kinds) and name != "astype":
            if isinstance(function, np.ufunc):
                self._agreed_precision(operands)
            else:
                self._one_precision([kind for kind in kinds if _has_floats(kind)])
        outcomes = self._agreed_outcomes(f"`{name}`", operands, result)
        first = self._type(operands[0])
        is_whole = isinstance(entries(result), types.Integer)
        if name == "astype" and is_whole and isinstance(first.dtype, types.Float):
            self._refuse("Fogwalk does not compile `astype` from floats to whole numbers")
        if name == "arange" and not is_whole:
            self._refuse("Fogwalk does not compile `arange` of floats; use `linspace`")
        if (
            function is sum
            and isinstance(first, types.List | types.BaseTuple | Container)
            and is_whole
        ):
            self._need(checks.summable, operands[0])
        if function is abs and is_scalar(first):
            self._arithmetic(abs, operands, result, outcomes)
        elif function is divmod and first == types.int64:
            self._need(checks.has_negative, operands[0])
        elif function is np.power:
            self._array_arithmetic(function, operands, result)

    def _agreed_outcomes(self, name: str, operands: list[Any], result: Any) -> set[type]:
        """The types that Python could give, all of which numba's must be able to stand for."""
        self._no_odd_numbers(operands)
        try:
            outcomes = self._known.results(self._node)
        except Unsampled:
            self._refuse(f"Fogwalk does not compile this use of {name}")
        if name == "`**`" and isinstance(result, types.Integer) and float in map(type, outcomes):
            self._refuse("a negative power of a whole number; make the base a float")
        for outcome in outcomes:
            if isinstance(outcome, Exception):
                self._refuse(f"this use of {name} can raise {type(outcome).__name__}")
            if not _stands_for(result, outcome):
                self._refuse(f"{name} would give another type of number here; use float64 or int64")
        return set(map(type, outcomes))

    def _agreed_precision(self, operands: list[Any]) -> None:
        """float32 stays so with a Python number, but is widened by one of numpy's."""
        taken = [entries(kind) for kind in self._calls[self._node].args]
        try:
            possible = self._known.precisions(operands)
        except (Unsampled, TypeError):
            self._refuse(_MIXED)
        if possible != {np.result_type(*map(as_dtype, taken))}:
            self._refuse(
                "this number may widen float32 to float64; write float(…) around it, "
                "or around the float32"
            )

    def _one_precision(self, kinds: list[Any]) -> None:
        """For where numba brings numbers to one type, and Python leaves each as it is."""
        held = set().union(*map(_numbers_in, kinds))
        if _SINGLE in held and len(held) > 1:
            self._refuse(_MIXED)

    def _no_odd_numbers(self, operands: list[Any]) -> None:
        for each in operands:
            held = getattr(self._type(each), "dtype", None)
            kinds = {as_dtype(held).type} if is_scalar(held) else self._known.kinds(each)
            for odd in kinds & _ODD_NUMBERS:
                self._refuse(f"Fogwalk does not compile arithmetic in {odd.__name__}; use float64")

    def _no_lossy_cast(self, operands: list[Any]) -> None:
        """numba would cut a float down to find a function that fits."""
        taken = getattr(self._calls.get(self._node), "args", ())
        for operand, wanted in zip(operands, taken, strict=False):
            if _loses(self._type(operand), wanted):
                self._refuse("a fraction is used where compiled code needs a whole number")

    def _index(self, table: Any, index: Any) -> None:
        if isinstance(self._type(table), Container):
            return
        kind = self._type(index)
        parts = list(kind) if isinstance(kind, types.BaseTuple) else [kind]
        source = self._known.source(index)
        written = source.items if getattr(source, "op", None) == "build_tuple" else [index]
        if any(self._known.kinds(each) & {bool, np.bool_} for each in written):
            self._refuse("numpy takes True or False in an index as a mask; write int(…)")
        if any(isinstance(part, types.Float | types.Boolean) for part in parts):
            self._refuse("an index must be a whole number")
        if not isinstance(self._type(table), types.Array):
            return
        simple = [isinstance(part, types.Integer | types.IntEnumMember) for part in parts]
        sliced = [isinstance(part, types.SliceType) for part in parts]
        others = [axis for axis in range(len(parts)) if not (simple[axis] or sliced[axis])]
        if all(parts[axis] in (types.none, types.ellipsis) for axis in others):
            return
        selector = parts[others[0]]
        is_row = isinstance(selector, types.Array) and selector.ndim == 1
        if len(others) > 1 or not is_row or (any(simple) and any(sliced)):
            self._refuse("Fogwalk does not compile this kind of index")
        axis = others[0] if isinstance(kind, types.BaseTuple) else None
        self._need(checks.selects_within, table, index, axis)

    def _set_item(self, table: Any, index: Any, value: Any) -> None:
        self._index(table, index)
        kind, source = self._type(table), self._type(value)
        if isinstance(kind, types.List) and _loses(entries(source), kind.dtype):
            self._refuse("a list of whole numbers is given a fraction; start it with 0.0, not 0")
        if not isinstance(kind, types.Array):
            if isinstance(kind, types.List):
                self._one_precision([kind, source])
            return
        self._store(kind, value)
        is_selection = bool(self.needed.get(self._node)) and isinstance(source, types.Array)
        if is_selection and not self._is_new_array(value):
            self._need(checks.apart, table, value)

    def _store(self, array: Any, value: Any) -> None:
        source = self._type(value)
        if not isinstance(array.dtype, types.Integer):
            return
        if isinstance(source, types.Float):
            self._refuse(
                "MISTAKE this stores a fraction in an array of whole numbers, which would cut it "
                "off. Fill the array with 0.0 instead of 0, or write int(…) if you mean that."
            )
        if isinstance(entries(source), types.Float):
            self._refuse("this stores fractions in an array of whole numbers")
        if is_scalar(source) and source not in (array.dtype, types.boolean):
            self._need(checks.fits, value, as_dtype(array.dtype))

    def _set_attribute(self, statement: Any) -> None:
        owner, value = self._type(statement.target), self._type(statement.value)
        if not isinstance(owner, Object):
            self._refuse(f"Fogwalk does not compile setting `.{statement.attr}` here")
        name = statement.attr
        slot = owner.slots.get(name)
        self._no_odd_numbers([statement.value] if isinstance(slot, Number) else [])
        if isinstance(slot, Number) and value == _SINGLE:
            self._refuse(f"self.{name} is given a float32; write float(…) around it")
        if isinstance(slot, Array):
            if not self._is_itself_changed(statement):
                self._refuse(
                    f"self.{name} is replaced by another array; write self.{name}[:] = … instead"
                )
        elif isinstance(slot, Object) and slot == value:
            pass  # `self.rng = rng`: it is that already
        elif not isinstance(slot, Number):
            self._refuse(f"UNFIT {name}")
        elif slot.options or not is_scalar(value):
            self._refuse(f"self.{name} is given a value that is not a plain number")
        elif isinstance(value, types.Float) and slot.kind in ("count", "flag"):
            raise TooNarrow(owner.path + name, "float")
        elif isinstance(value, types.Integer) and slot.kind == "flag":
            raise TooNarrow(owner.path + name, "count")
        elif isinstance(value, types.Float) and slot.kind != "float":
            self._refuse(f"`{name}` must be a whole number")

    def _is_itself_changed(self, statement: Any) -> bool:
        """Whether it is `self.q *= x`, which leaves nothing to assign."""
        change = self._known.source(statement.value)
        if getattr(change, "op", None) != "inplace_binop":
            return False
        array = self._known.source(change.lhs)
        return bool(
            getattr(array, "op", None) == "getattr"
            and array.attr == statement.attr
            and self._type(array.value) == self._type(statement.target)
        )


def _numbers_in(kind: Any) -> set[Any]:
    if isinstance(kind, types.BaseTuple):
        return set().union(*map(_numbers_in, kind))
    if isinstance(kind, types.Array | types.List):
        return _numbers_in(kind.dtype)
    return {types.unliteral(kind)} if is_scalar(kind) else set()


def _has_floats(kind: Any) -> bool:
    return any(isinstance(each, types.Float) for each in _numbers_in(kind))


def _loses(given: Any, wanted: Any) -> bool:
    if isinstance(wanted, types.Boolean):
        return isinstance(given, types.Number)
    return isinstance(given, types.Float) and isinstance(wanted, types.Integer)


def _stands_for(kind: Any, value: Any) -> bool:
    if isinstance(value, tuple):
        parts = list(kind) if isinstance(kind, types.BaseTuple) else []
        return len(parts) == len(value) and all(map(_stands_for, parts, value))
    if isinstance(value, np.ndarray) and value.ndim:
        is_array = isinstance(kind, types.Array)
        return is_array and (as_dtype(kind.dtype), kind.ndim) == (value.dtype, value.ndim)
    if isinstance(value, np.float32):
        return bool(kind == _SINGLE)
    if isinstance(value, float):
        return bool(kind == types.float64)
    if isinstance(value, int | np.integer | np.bool_):
        is_flag = isinstance(value, bool | np.bool_)
        return isinstance(kind, types.Number) or (is_flag and kind == types.boolean)
    return False
