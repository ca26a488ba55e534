"""Showing that `policy` gives the very probabilities that `act` draws by.

Each method is reduced to one formula, in which a toolkit sampler on an observation's row is
written as its twin on the whole table. If the formulas are equal, so are the distributions.
"""

import ast
import math
from types import FunctionType
from typing import Any

import numpy as np

from fogwalk import learning
from fogwalk.engine.behaviour.syntax import Function, Unreadable, member, method_of
from fogwalk.learning import Agent, TracedTable

Formula = tuple[Any, ...]  # an operation, then its operands

_AGENT, _SEEN, _OBS, _RNG = ("agent",), ("seen",), ("obs",), ("rng",)
_ACTIONS = ("number", "actions")
_TWINS = {
    learning.epsilon_greedy: learning.epsilon_greedy_policy,
    learning.softmax: learning.softmax_policy,
    learning.roulette: learning.roulette_policy,
}
_ARITHMETIC = (max, min, abs, float, math.exp, math.log, math.sqrt)
_DEEPEST = 8  # calls


def shared_by_act_and_policy(agent: Agent) -> set[str] | None:
    """The attributes in the formula, if the two methods have the same one."""
    reader = _Reader(agent)
    try:
        drawn = _as_policy(reader.result(method_of(agent, "act"), [_AGENT, _SEEN, _RNG], {}))
        stated = reader.result(method_of(agent, "policy"), [_AGENT], {})
    except Unreadable:
        return None
    used = _attributes(stated)
    return used if drawn == stated and not used & reader.written else None


def _attributes(formula: Formula) -> set[str]:
    match formula:
        case ("number" | "table", name):
            return {name}
        case ("constant", _):
            return set()
    return set().union(*map(_attributes, formula[1:]))


def _as_policy(drawn: Formula) -> Formula:
    match drawn:
        case ("if", test, one, other) if _is_number(test):
            return "if", test, _as_policy(one), _as_policy(other)
        case ("below", count) if count == _ACTIONS:
            return "filled", (ast.Div, ("constant", 1), _ACTIONS)
        case (learning.roulette, ("softmax_into", row, temperature), ("rng",)):
            return _as_policy((learning.softmax, row, temperature, _RNG))
        case (sampler, row, *settings, ("rng",)) if sampler in _TWINS:
            if all(map(_is_number, settings)):
                return _TWINS[sampler], _as_table(row), *settings
    raise Unreadable


def _as_table(row: Formula) -> Formula:
    match row:
        case ("row", ("table", name)):
            return "table", name
        case (ast.Add | ast.Sub | ast.Mult | ast.Div as operation, *operands):
            return operation, *(each if _is_number(each) else _as_table(each) for each in operands)
    raise Unreadable


def _is_number(formula: Formula) -> bool:
    operation, *operands = formula
    is_arithmetic = isinstance(operation, type) or operation in (*_ARITHMETIC, "if")
    return operation in ("number", "constant") or (is_arithmetic and all(map(_is_number, operands)))


class _Reader:
    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.written: set[str] = set()  # the attributes that are assigned on the way
        self.depth = 0

    def result(self, function: Any, given: list[Formula], keywords: dict[str, Formula]) -> Formula:
        if self.depth > _DEEPEST:
            raise Unreadable
        code = Function(function)
        self.depth += 1
        formula = _Call(self, code).returned(code.tree.body, code.bind(given, keywords))
        self.depth -= 1
        return formula


class _Call:
    def __init__(self, reader: _Reader, code: Function) -> None:
        self._reader, self._agent, self._code = reader, reader.agent, code

    def returned(self, statements: list[ast.stmt], names: dict[str, Formula]) -> Formula:
        match statements:
            case [ast.Return(ast.expr() as value), *_]:
                return self._formula(value, names)
            case [ast.Expr(ast.Constant()), *rest]:
                return self.returned(rest, names)
            case [ast.Assign([ast.Name(name)], value), *rest]:
                return self.returned(rest, names | {name: self._formula(value, names)})
            case [ast.If(test, body, orelse), *rest]:
                branches = self.returned(body + rest, names), self.returned(orelse + rest, names)
                return "if", self._formula(test, names), *branches
            case [ast.Assign([target], value) | ast.AugAssign(target, _, value), *rest]:
                self._formula(value, names)  # which shows that it changes nothing else
                self._note_write(target, names)
                return self.returned(rest, names)
            case [ast.Expr(ast.Call(name, arguments, [])), ast.Return() as last] if (
                self._code.outer(name) is learning.softmax_into
            ):
                odds, *how = (self._formula(each, names) for each in arguments)
                is_drawn_by = self.returned([last], names) == (learning.roulette, odds, _RNG)
                if odds[0] == "odds" and is_drawn_by:
                    return learning.roulette, ("softmax_into", *how), _RNG
        raise Unreadable

    def _note_write(self, target: ast.expr, names: dict[str, Formula]) -> None:
        """An agent may keep notes as it acts, so long as the formula does not use them."""
        kinds: Any = int | float
        if isinstance(target, ast.Subscript):
            for place in getattr(target.slice, "elts", [target.slice]):
                self._formula(place, names)
            target, kinds = target.value, np.ndarray
        match target:
            case ast.Attribute(owner, name) if self._formula(owner, names) == _AGENT:
                if isinstance(member(self._agent, name), kinds):
                    return self._reader.written.add(name)
        raise Unreadable

    def _formula(self, node: ast.expr, names: dict[str, Formula]) -> Formula:
        def of(*nodes: ast.expr) -> list[Formula]:
            return [self._formula(each, names) for each in nodes]

        if isinstance(constant := self._code.outer(node), int | float | str):
            return "constant", constant
        match node:
            case ast.Constant(value):
                return "constant", value
            case ast.Name(name) if name in names:
                return names[name]
            case ast.Attribute(owner, "obs") if of(owner) == [_SEEN]:
                return _OBS
            case ast.Attribute(owner, name) if of(owner) == [_AGENT]:
                return self._attribute(name)
            case ast.Subscript(table, index) if of(index) == [_OBS]:
                return "row", *of(table)
            case ast.BinOp(left, operation, right):
                return type(operation), *of(left, right)
            case ast.Compare(left, [comparison], [right]):
                return type(comparison), *of(left, right)
            case ast.IfExp(test, one, other):
                return "if", *of(test, one, other)
            case ast.Call(function, arguments, named):
                keywords = {str(each.arg): of(each.value)[0] for each in named}
                return self._call(function, of(*arguments), keywords, names)
        raise Unreadable

    def _attribute(self, name: str) -> Formula:
        value, task = member(self._agent, name), self._agent.task
        if isinstance(value, property):
            return self._reader.result(value.fget, [_AGENT], {})
        if isinstance(value, int | float | str):
            return "number", name
        if name in ("rng", "task"):
            return (name,)
        if type(value) is np.ndarray and value.shape == (task.actions,) and value.dtype == float:
            return "odds", name
        if type(value) is np.ndarray and value.shape == (task.observations, task.actions):
            return "table", name
        if type(value) is TracedTable:
            return "table", name
        raise Unreadable

    def _call(
        self,
        node: ast.expr,
        arguments: list[Formula],
        keywords: dict[str, Formula],
        names: dict[str, Formula],
    ) -> Formula:
        agent, result, function = self._agent, self._reader.result, self._code.outer(node)
        if parents := self._code.parents_method(node, agent):
            return result(parents, [_AGENT, *arguments], keywords)
        if any(function is each for each in (*_TWINS, *_TWINS.values())):
            return function, *Function(function).bind(arguments, keywords).values()
        if any(function is each for each in _ARITHMETIC) and not keywords:
            return function, *arguments
        if isinstance(function, FunctionType):
            return result(function, arguments, keywords)
        if isinstance(node, ast.Attribute):
            match self._formula(node.value, names), node.attr, arguments:
                case ("agent",), name, _:
                    return result(method_of(agent, name), [_AGENT, *arguments], keywords)
                case ("table", name), "values", []:
                    return "table", name
                case ("rng",), "below", [count]:
                    return "below", count
                case ("task",), "table", [("constant", "observation"), ("constant", "action")]:
                    if keywords.keys() == {"fill"}:
                        return "filled", keywords["fill"]
        raise Unreadable
