"""Which of an agent's attributes a method reads, and how it changes them.

It follows the agent and its tables through names and calls. A table that goes where it cannot be
followed counts as rewritten, and an agent that does makes the method `Unreadable`.
"""

import ast
from collections import defaultdict
from collections.abc import Set
from enum import Enum, IntEnum, auto
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from fogwalk import learning
from fogwalk.engine.behaviour.syntax import Function, Unreadable, member, method_of
from fogwalk.learning import Agent, TracedTable, TracedValues
from fogwalk.learning.exploration import RULES

_DEEPEST = 12  # calls
_READERS = (
    *(len, max, min, sum, abs, float, int, list, sorted, print),
    *(np.max, np.min, np.argmax, np.argmin, np.mean, np.sum, np.exp, np.sqrt, np.log, np.abs),
    *(np.dot, np.amax, np.argsort, np.copy, np.flatnonzero),
    *(learning.best, learning.epsilon_greedy, learning.epsilon_greedy_mean, learning.roulette),
    *(learning.softmax, learning.softmax_mean, learning.name_terms),
)
_READING_METHODS = {"max", "min", "argmax", "argmin", "mean", "sum", "copy", "tolist", "any", "all"}
_TRACE_MARKS = {"add_trace", "replace_trace", "replace_row", "add_softmax_trace"}


class Write(IntEnum):
    """From the mildest."""

    NONE = auto()
    LEARNING = auto()  # `table[obs, a] += size * error` for the move just made, or along its trace
    UPDATE = auto()  # any other change to that entry, or an amount added anywhere
    SCHEDULE = auto()  # a number that moves on whatever is seen, as a decaying ε does
    ANY = auto()


class Given(Enum):
    """What the step loop hands to a method, and an exploration rule of the toolkit."""

    AGENT, STEP, SEEN, OBS, RULE = auto(), auto(), auto(), auto(), auto()


class ArrayView(NamedTuple):
    """A table, or a part of it that shares its memory."""

    name: str
    axes: int
    is_here: bool | None = None  # whether it lies in the present observation's row; None if whole
    is_traced: bool = False


class Effects:
    """The parameters in `off` are taken to stay 0, so what `if self.name:` guards is left out."""

    def __init__(
        self, agent: Agent, method: Any, *arguments: Given | None, off: Set[str] = frozenset()
    ) -> None:
        self.agent, self.off = agent, off
        self.reads: set[str] = set()
        self.reads_elsewhere: set[str] = set()  # tables, outside the present observation's row
        self.writes: dict[str, Write] = defaultdict(lambda: Write.NONE)
        self.sources: dict[str, set[str]] = defaultdict(set)  # what each schedule is made from
        self.conditions: list[set[str] | None] = []  # as `_Frame._made_from` gives them
        self.depth = 0
        self.follow(method, [Given.AGENT, *arguments], {})

    def follow(self, function: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        """Gives `Given.RULE` if the function returns nothing else."""
        if self.depth > _DEEPEST:
            raise Unreadable
        code, conditions = Function(function), len(self.conditions)
        self.depth += 1
        frame = _Frame(self, code, code.bind(arguments, keywords))
        frame.run(code.tree.body)
        self.depth -= 1
        del self.conditions[conditions:]
        return _rule_if_all(frame.returned)

    def write(self, name: str, kind: Write) -> None:
        self.writes[name] = max(self.writes[name], kind)

    def lose(self, value: Any) -> None:
        """`value` has gone where anything may be done to it."""
        if value is Given.AGENT:
            raise Unreadable
        if isinstance(value, ArrayView):
            self.read(value)
            self.write(value.name, Write.ANY)
        elif isinstance(value, list):
            for item in value:
                self.lose(item)

    def read(self, value: Any) -> None:
        if not isinstance(value, ArrayView):
            self.lose(value)
        elif not value.is_here:
            self.reads_elsewhere.add(value.name)


class _Frame:
    """One call. A value is a `Given`, an `ArrayView`, a list for a tuple, or else None."""

    def __init__(self, effects: Effects, code: Function, arguments: dict[str, Any]) -> None:
        self._effects, self._code, self._agent = effects, code, effects.agent
        self._values = dict(arguments)
        self._unbound = set(code.assignments) - set(arguments)
        for name in arguments.keys() & code.assignments:
            effects.lose(self._values.pop(name))
        self._used_early: set[str] = set()
        self.returned: list[Any] = []

    def run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._do(statement)

    def _do(self, statement: ast.stmt) -> None:
        effects = self._effects
        match statement:
            case ast.Assign(targets, value):
                result = self._value(value)
                for target in targets:
                    self._store(target, result, statement)
            case ast.AnnAssign(target, _, value):
                if value:
                    self._store(target, self._value(value), statement)
            case ast.AugAssign(target, _, value):
                effects.read(self._value(value))
                if isinstance(part := self._value(target), ArrayView):  # changed in place
                    effects.write(part.name, _kind_of_update(part, statement))
                else:
                    self._store(target, None, statement)
            case ast.If(ast.Attribute(ast.Name(owner), name), _, orelse) if (
                self._values.get(owner) is Given.AGENT and name in effects.off
            ):
                effects.reads.add(name)
                self.run(orelse)
            case ast.If(test, body, orelse) | ast.While(test, body, orelse):
                effects.read(self._value(test))
                self._run_if(test, body + orelse)
            case ast.For(target, items, body, orelse):
                self._iterate(target, items)
                self._run_if(items, body + orelse)
            case ast.Return(ast.expr() as value):
                self.returned.append(self._value(value))
                effects.lose(self.returned[-1])
            case ast.Expr() | ast.Return() | ast.Raise() | ast.Assert():
                for part in ast.iter_child_nodes(statement):
                    effects.lose(self._value(part))
            case ast.Pass() | ast.Break() | ast.Continue():
                pass
            case _:
                raise Unreadable

    def _run_if(self, condition: ast.expr, statements: list[ast.stmt]) -> None:
        conditions = self._effects.conditions
        outer = len(conditions)
        conditions.append(self._made_from(condition))
        self.run(statements)
        if not any(isinstance(node, ast.Return) for each in statements for node in ast.walk(each)):
            del conditions[outer:]  # after a `return`, all that follows depends on it too

    def _iterate(self, target: ast.expr, items: ast.expr) -> None:
        value = self._value(items)
        is_row = isinstance(value, ArrayView) and value.axes == 1
        (self._effects.read if is_row else self._effects.lose)(value)
        self._store(target, None, None)

    def _store(self, target: ast.expr, value: Any, statement: Any) -> None:
        effects = self._effects
        match target:
            case ast.Name(name) if name in self._unbound - self._used_early:
                if self._code.assignments[name] == 1:
                    self._values[name], value = value, None
                self._unbound.remove(name)
            case ast.Name():
                pass
            case ast.Tuple(parts) | ast.List(parts):
                if not (isinstance(value, list) and len(value) == len(parts)):
                    effects.lose(value)
                    value = [None] * len(parts)
                for part, item in zip(parts, value, strict=True):
                    self._store(part, item, None)
                value = None
            case ast.Attribute(owner, name) if self._value(owner) is Given.AGENT:
                if hasattr(type(member(self._agent, name)), "__set__"):
                    raise Unreadable
                effects.write(name, self._kind_of_assignment(name, statement))
            case ast.Subscript(owner, index) if isinstance(table := self._value(owner), ArrayView):
                effects.write(table.name, _kind_of_update(self._part(table, index), statement))
                effects.read(value)  # it is copied in
                value = None
            case _:
                for child in ast.iter_child_nodes(target):
                    effects.lose(self._value(child))
        effects.lose(value)

    def _kind_of_assignment(self, name: str, statement: Any) -> Write:
        sources = self._made_from(statement.value) if statement else None
        if sources is None or None in self._effects.conditions:
            return Write.ANY
        if not (sources or isinstance(statement, ast.AugAssign)):
            return Write.ANY  # a reset
        self._effects.sources[name].update(sources, *filter(None, self._effects.conditions))
        return Write.SCHEDULE

    def _made_from(self, node: ast.AST) -> set[str] | None:
        """The agent's numbers that an expression uses, or None if it uses anything else."""
        match node:
            case ast.Attribute(ast.Name(owner), name) if self._values.get(owner) is Given.AGENT:
                return {name} if isinstance(member(self._agent, name), int | float | str) else None
            case ast.Attribute(ast.Name(owner), "terminated" | "truncated"):
                return set() if self._values.get(owner) is Given.STEP else None
            case ast.Name(name):
                return None if name in self._code.locals else set()
        parts = [self._made_from(child) for child in ast.iter_child_nodes(node)]
        return None if None in parts else set().union(*filter(None, parts))

    def _value(self, node: ast.AST) -> Any:
        effects = self._effects
        match node:
            case ast.Name(name):
                if name in self._unbound:
                    self._used_early.add(name)  # in a loop, it may hold what is assigned below
                if name in ("super", "eval", "exec", "locals", "vars", "slice"):
                    raise Unreadable
                return self._values.get(name)
            case ast.Attribute(owner, name):
                return self._attribute(self._value(owner), name)
            case ast.Tuple(items) if not any(isinstance(item, ast.Starred) for item in items):
                return [self._value(item) for item in items]
            case ast.Subscript(owner, index):
                if isinstance(table := self._value(owner), ArrayView):
                    if (part := self._part(table, index)).axes:
                        return part
                    effects.read(part)
                else:
                    effects.lose([table, self._value(index)])
            case ast.Call():
                return self._call(node)
            case ast.IfExp(test, one, other):
                effects.lose(values := [self._value(each) for each in (test, one, other)])
                return _rule_if_all(values[1:])
            case ast.BinOp() | ast.UnaryOp() | ast.Compare():
                for operand in ast.iter_child_nodes(node):
                    effects.read(self._value(operand))
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                for loop in loops:
                    self._iterate(loop.target, loop.iter)
                    effects.lose([self._value(test) for test in loop.ifs])
                effects.lose(self._value(item))
            case ast.NamedExpr() | ast.Lambda() | ast.DictComp() | ast.SetComp():
                raise Unreadable
            case _:
                effects.lose([self._value(child) for child in ast.iter_child_nodes(node)])
        return None

    def _attribute(self, owner: Any, name: str) -> Any:
        if owner is not Given.AGENT:
            if not (isinstance(owner, ArrayView) and name in ("shape", "size")):
                self._effects.lose(owner)
            if owner is Given.STEP and name == "seen":
                return Given.SEEN
            return Given.OBS if owner is Given.SEEN and name == "obs" else None
        value = member(self._agent, name)
        if name in ("rng", "task"):
            return None
        if isinstance(value, property):
            return self._effects.follow(value.fget, [Given.AGENT], {})
        if hasattr(value, "__get__") or name.startswith("__"):
            raise Unreadable
        self._effects.reads.add(name)
        if type(value) is np.ndarray and value.dtype.kind in "fiub":
            return ArrayView(name, value.ndim)
        if type(value) in (TracedTable, TracedValues):
            return ArrayView(name, len(value.axes), is_traced=True)
        if not isinstance(value, int | float | str):
            self._effects.write(name, Write.ANY)
        return None

    def _part(self, table: ArrayView, index: ast.expr) -> ArrayView:
        value = self._value(index)
        places = value if isinstance(value, list) else [value]
        for place in places:
            self._effects.read(place)
        written = index.elts if isinstance(index, ast.Tuple) else [index]
        spans = sum(map(_is_span, written))
        is_here = places[:1] == [Given.OBS] if table.is_here is None else table.is_here
        return ArrayView(table.name, max(table.axes - len(places), 0) + spans, is_here)

    def _call(self, call: ast.Call) -> Any:
        effects = self._effects
        arguments = [self._value(argument) for argument in call.args]
        keywords = {str(keyword.arg): self._value(keyword.value) for keyword in call.keywords}
        given = [*arguments, *keywords.values()]
        if any(isinstance(argument, ast.Starred) for argument in call.args):
            raise Unreadable
        if function := self._code.parents_method(call.func, self._agent):
            return effects.follow(function, [Given.AGENT, *arguments], keywords)
        if function := self._code.outer(call.func):
            return self._call_function(function, arguments, keywords)
        if not isinstance(call.func, ast.Attribute):
            effects.lose([self._value(call.func), *given])
        elif (owner := self._value(call.func.value)) is Given.AGENT:
            method = method_of(self._agent, call.func.attr)
            if isinstance(method, staticmethod):
                return self._call_function(method.__func__, arguments, keywords)
            return effects.follow(method, [Given.AGENT, *arguments], keywords)
        elif owner is Given.RULE:
            for value in given:
                effects.read(value)
        elif isinstance(owner, ArrayView):
            if owner.is_traced and call.func.attr == "writable_row" and call.args:
                return self._part(owner, call.args[0])
            if not owner.is_traced or call.func.attr in ("values", "trace"):
                effects.read(owner)
            effects.write(owner.name, _kind_of_method(owner, call.func.attr, arguments))
            for value in given:
                (effects.read if call.func.attr in _TRACE_MARKS else effects.lose)(value)
        else:
            effects.lose([owner, *given])
        return None

    def _call_function(self, function: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        given = [*arguments, *keywords.values()]
        is_numpy = str(getattr(function, "__module__", "numpy")).startswith("numpy")
        may_fill = is_numpy and len(given) > 1 + (function is np.dot)  # through `out`
        if any(function is reader for reader in _READERS) and not may_fill:
            for value in given:
                self._effects.read(value)
        elif isinstance(function, FunctionType) and not is_numpy and any(given):
            return self._effects.follow(function, arguments, keywords)
        else:
            self._effects.lose(given)
        return Given.RULE if any(function is rule for rule in RULES) else None


def _rule_if_all(values: list[Any]) -> Given | None:
    return Given.RULE if values and all(value is Given.RULE for value in values) else None


def _is_span(index: ast.expr) -> bool:
    is_filler = isinstance(index, ast.Constant) and index.value in (None, ...)
    return is_filler or isinstance(index, ast.Slice | ast.List)


def _kind_of_update(part: ArrayView, statement: Any) -> Write:
    is_entry_here = part.is_here and not part.axes
    match statement:
        case ast.AugAssign(_, ast.Add() | ast.Sub(), amount) if _is_scaled(amount):
            return Write.LEARNING if is_entry_here else Write.UPDATE
        case ast.AugAssign(_, ast.Add() | ast.Sub()) if not part.axes:
            return Write.UPDATE
        case ast.Assign([entry], ast.BinOp(old, ast.Add(), amount)) if _is_scaled(amount):
            if any(ast.unparse(each) == ast.unparse(entry) for each in ast.walk(old)):
                return Write.LEARNING if is_entry_here else Write.UPDATE
    return Write.UPDATE if is_entry_here else Write.ANY


def _is_scaled(amount: ast.expr) -> bool:
    return isinstance(amount, ast.BinOp) and isinstance(amount.op, ast.Mult | ast.Div)


def _kind_of_method(table: ArrayView, method: str, arguments: list[Any]) -> Write:
    if not table.is_traced:
        return Write.NONE if method in _READING_METHODS else Write.ANY
    if method in ("values", "trace", "clear_traces", "decay"):  # none of them changes a value
        return Write.NONE
    if method in _TRACE_MARKS:
        return Write.LEARNING if arguments[:1] == [Given.OBS] else Write.UPDATE
    return Write.LEARNING if method == "reinforce" else Write.ANY
