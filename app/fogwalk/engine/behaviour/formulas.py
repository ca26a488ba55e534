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
from fogwalk.engine.behaviour.syntax import Function, Unreadable, member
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


def policy_matches_act(agent: Agent) -> bool:
    try:
        drawn = _result(agent, member(agent, "act"), [_AGENT, _SEEN, _RNG], {}, 0)
        return _as_policy(drawn) == _result(agent, member(agent, "policy"), [_AGENT], {}, 0)
    except Unreadable:
        return False


def _as_policy(drawn: Formula) -> Formula:
    match drawn:
        case ("if", test, one, other):
            return "if", test, _as_policy(one), _as_policy(other)
        case ("below", count) if count == _ACTIONS:
            return "filled", (ast.Div, ("constant", 1), _ACTIONS)
        case (learning.roulette, ("softmax_into", row, temperature), ("rng",)):
            return learning.softmax_policy, _as_table(row), temperature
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


def _result(
    agent: Agent, function: Any, arguments: list[Formula], keywords: dict[str, Formula], depth: int
) -> Formula:
    if depth > _DEEPEST:
        raise Unreadable
    code = Function(function)
    return _Call(agent, code, depth).returned(code.tree.body, code.bind(arguments, keywords))


class _Call:
    """Only code that changes nothing has a formula, apart from filling a row of odds to draw by."""

    def __init__(self, agent: Agent, code: Function, depth: int) -> None:
        self._agent, self._code, self._depth = agent, code, depth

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
            case [ast.Expr(ast.Call(name, arguments, [])), ast.Return() as last]:
                if self._code.outer(name) is learning.softmax_into and not self._depth:
                    odds, *how = (self._formula(each, names) for each in arguments)
                    if odds[0] == "odds" and self.returned([last], names) == (
                        (learning.roulette, odds, _RNG)
                    ):
                        return learning.roulette, ("softmax_into", *how), _RNG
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
            return _result(self._agent, value.fget, [_AGENT], {}, self._depth + 1)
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
        agent, depth, function = self._agent, self._depth + 1, self._code.outer(node)
        if parents := self._code.method(node, agent):
            return _result(agent, parents, [_AGENT, *arguments], keywords, depth)
        if any(function is each for each in (*_TWINS, *_TWINS.values())):
            return function, *Function(function).bind(arguments, keywords).values()
        if any(function is each for each in _ARITHMETIC) and not keywords:
            return function, *arguments
        if isinstance(function, FunctionType):
            return _result(agent, function, arguments, keywords, depth)
        if isinstance(node, ast.Attribute):
            match self._formula(node.value, names), node.attr, arguments:
                case ("agent",), name, _:
                    method = member(agent, name)
                    return _result(agent, method, [_AGENT, *arguments], keywords, depth)
                case ("table", name), "values", []:
                    return "table", name
                case ("rng",), "below", [count]:
                    return "below", count
                case ("task",), "table", [("constant", "observation"), ("constant", "action")]:
                    if keywords.keys() == {"fill"}:
                        return "filled", keywords["fill"]
        raise Unreadable
