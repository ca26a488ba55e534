"""Showing that `policy` gives the very probabilities that `act` draws by.

Each method is reduced to one formula, in which a toolkit sampler on an observation's row is
written as its twin on the whole table. If the formulas are equal, so are the distributions.
"""

import ast
import math
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from fogwalk import learning
from fogwalk.engine.behaviour.syntax import Function, Unreadable, member, method_of
from fogwalk.learning import Agent, TracedTable
from fogwalk.learning.exploration import RULES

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


class Agreement(NamedTuple):
    attributes: set[str]  # those in the formula
    chances: set[str]  # it holds while these are from 0 to 1


def agreement_of_act_and_policy(agent: Agent) -> Agreement | None:
    reader = _FormulaReader(agent)
    try:
        drawn = _as_policy(reader.result(method_of(agent, "act"), [_AGENT, _SEEN, _RNG], {}))
        stated = reader.result(method_of(agent, "policy"), [_AGENT], {})
    except Unreadable:
        return None
    used = _attributes(stated)
    agrees = drawn == stated and not used & reader.written and not reader.recalled & reader.blurred
    return Agreement(used, reader.chances) if agrees else None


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
        case ("mix", chance, one, other):
            rest = ast.Sub, ("constant", 1), chance
            return ast.Add, (ast.Mult, chance, _as_policy(one)), (ast.Mult, rest, _as_policy(other))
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


class _FormulaReader:
    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.written: set[str] = set()  # the attributes that are assigned on the way
        self.recalled: set[str] = set()  # those read back, as what the method itself assigned
        self.blurred: set[str] = set()  # those also changed in other ways
        self.chances: set[str] = set()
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
    def __init__(self, reader: _FormulaReader, code: Function) -> None:
        self._reader, self._agent, self._code = reader, reader.agent, code

    def returned(self, statements: list[ast.stmt], names: dict[str, Formula]) -> Formula:
        match statements:
            case [ast.Return(ast.expr() as value), *_]:
                return self._formula(value, names)
            case [ast.Expr(ast.Constant()), *rest]:
                return self.returned(rest, names)
            case [ast.Expr(ast.Call(name, [], terms)), *rest] if (
                self._code.outer(name) is learning.name_terms
            ):
                for term in terms:
                    self._formula(term.value, names)  # which shows that it changes nothing
                return self.returned(rest, names)
            case [ast.Assign([ast.Tuple(targets)], ast.Tuple(values)), *rest]:
                return self.returned(rest, self._assigned(targets, values, names))
            case [ast.Assign([target], value), *rest]:
                return self.returned(rest, self._assigned([target], [value], names))
            case [ast.If(test, body, orelse), *rest]:
                branches = self.returned(body + rest, names), self.returned(orelse + rest, names)
                return *self._choice(test, names), *branches
            case [ast.AugAssign(target, _, value), *rest]:
                self._formula(value, names)  # which shows that it changes nothing else
                self._reader.blurred.add(self._note_write(target, names))
                return self.returned(rest, names)
            case [ast.Expr(ast.Call(name, arguments, [])), ast.Return() as last] if (
                self._code.outer(name) is learning.softmax_into
            ):
                odds, *how = (self._formula(each, names) for each in arguments)
                is_drawn_by = self.returned([last], names) == (learning.roulette, odds, _RNG)
                if odds[0] == "odds" and is_drawn_by:
                    return learning.roulette, ("softmax_into", *how), _RNG
        raise Unreadable

    def _choice(self, test: ast.expr, names: dict[str, Formula]) -> Formula:
        match test:
            case ast.Compare(ast.Call(ast.Attribute(source, "random"), []), [ast.Lt()], [chance]):
                match self._formula(source, names), self._formula(chance, names):
                    case ("rng",), ("number", name):
                        self._reader.chances.add(name)
                        return "mix", ("number", name)
        return "if", self._formula(test, names)

    def _assigned(
        self, targets: list[ast.expr], values: list[ast.expr], names: dict[str, Formula]
    ) -> dict[str, Formula]:
        after = dict(names)
        for target, value in zip(targets, values, strict=False):
            formula = self._formula(value, names)
            if isinstance(target, ast.Name):
                after[target.id] = formula
                continue
            name = self._note_write(target, names)
            if self._reader.depth == 1 and isinstance(target, ast.Attribute):
                after[f".{name}"] = formula
            else:
                self._reader.blurred.add(name)
        return after

    def _note_write(self, target: ast.expr, names: dict[str, Formula]) -> str:
        """An agent may keep notes as it acts, so long as the formula does not use them."""
        kinds: Any = int | float
        if isinstance(target, ast.Subscript):
            for place in getattr(target.slice, "elts", [target.slice]):
                self._formula(place, names)
            target, kinds = target.value, np.ndarray
        match target:
            case ast.Attribute(owner, name) if self._formula(owner, names) == _AGENT:
                if isinstance(member(self._agent, name), kinds):
                    self._reader.written.add(name)
                    return name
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
                if f".{name}" not in names:
                    return self._attribute(name)
                self._reader.recalled.add(name)
                return names[f".{name}"]
            case ast.Attribute(owner, name) if (rule := of(owner)[0])[0] in RULES:
                if name in rule[0].__annotations__:
                    return tuple(rule[1])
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
        if function is learning.softmax_keeping:
            odds, *how = Function(function).bind(arguments, keywords).values()
            if odds[0] == "odds":
                return learning.softmax, *how
        if any(function is each for each in RULES):
            return function, *arguments, *keywords.values()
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
                case rule, name, _:
                    return self._call_rule(rule, name, arguments, keywords)
        raise Unreadable

    def _call_rule(
        self, rule: Formula, name: str, arguments: list[Formula], keywords: dict[str, Formula]
    ) -> Formula:
        if rule[0] == "if":
            return *rule[:2], *(
                self._call_rule(each, name, arguments, keywords) for each in rule[2:]
            )
        if rule[0] not in RULES:
            raise Unreadable
        return self._reader.result(getattr(rule[0], name, None), [rule, *arguments], keywords)
