"""Saying what an agent does with containers in words that numba can compile."""

import ast
import builtins
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from copy import deepcopy
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from fogwalk.engine.compiler.containers import helpers
from fogwalk.engine.state import factories
from fogwalk.engine.state import words as w
from fogwalk.engine.state.packing import KINDS

HELPERS = "(containers)"  # the global name under which the new code finds `helpers`
_ON_ARRAYS: tuple[Any, ...]
_ON_ARRAYS = (np.array, np.asarray, np.argmax, np.argmin, np.max, np.min, np.amax, np.amin)
_ON_ARRAYS += (np.sum, np.mean, np.std, np.var, np.cumsum, np.exp, np.flatnonzero)
_TO_THE_END = (max, min, sum, list, tuple, sorted, *KINDS)  # these use up a generator


class Rewriter(ast.NodeTransformer):
    """`held` names the attributes in the heap. It is None unless this is a method of the agent."""

    def __init__(
        self, function: FunctionType, definition: ast.FunctionDef, held: Sequence[str] | None
    ) -> None:
        self._names = vars(builtins) | function.__globals__
        bound = [node.arg for node in ast.walk(definition) if isinstance(node, ast.arg)]
        for node in ast.walk(definition):
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                bound.append(node.id)
        self._locals = set(bound)
        is_method = held is not None and bound and bound.count(bound[0]) == 1
        self._self, self._held = bound[0] if is_method else None, held or ()

    def visit(self, node: ast.AST) -> Any:
        new = super().visit(node)
        return new if new is node else ast.fix_missing_locations(ast.copy_location(new, node))

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        if not self._is_held(node):
            self.generic_visit(node)
            return node
        root = _call(helpers.attribute, node.value, self._held.index(node.attr))
        return ast.Subscript(root, ast.Constant(0), node.ctx)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """`self.last == x` must not raise while `self.last` is None, as it would in numba."""
        sides = [node.left, *node.comparators]
        held = [each for each in sides if self._is_held(each)]
        is_plain = not any(isinstance(each, ast.Call | ast.NamedExpr) for each in ast.walk(node))
        is_equality = len(sides) == 2 and isinstance(node.ops[0], ast.Eq | ast.NotEq)
        if not (held and is_plain and is_equality):
            return self.generic_visit(node)
        sides.remove(held[0])
        is_none, other = (
            _call(helpers.is_none, self.visit(deepcopy(x))) for x in (held[0], *sides)
        )
        with_none = ast.Compare(other, node.ops, [ast.Constant(True)])
        self.generic_visit(node)
        return ast.IfExp(is_none, with_none, node)

    def visit_If(self, node: ast.If | ast.IfExp | ast.While) -> ast.AST:
        node.test = self._tested(node.test)
        return self.generic_visit(node)

    visit_IfExp = visit_While = visit_If

    def _tested(self, test: ast.expr) -> ast.expr:
        """The same goes for `if self.last:`."""
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                test.operand = self._tested(operand)
            case ast.BoolOp(_, operands):
                test.values = list(map(self._tested, operands))
            case _ if self._is_held(test):
                return ast.fix_missing_locations(
                    ast.copy_location(_call(helpers.truth, test), test)
                )
        return test

    def _is_held(self, node: ast.expr) -> bool:
        match node:
            case ast.Attribute(ast.Name(owner), name):
                return owner == self._self and name in self._held
        return False

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        """A list that is only a local variable stays numba's own, which is freed at once."""
        is_local = all(isinstance(target, ast.Name) for target in node.targets)
        return node if is_local and ast.unparse(node.value) == "[]" else self.generic_visit(node)

    def visit_List(self, node: ast.List) -> ast.AST:
        is_new = self._self and isinstance(node.ctx, ast.Load) and not node.elts
        return self._new(node, w.LIST) if is_new else self.generic_visit(node)

    def visit_Dict(self, node: ast.Dict) -> ast.expr:
        self.generic_visit(node)
        if not self._self or None in node.keys:
            return node
        pairs = [_pair(key, value) for key, value in zip(node.keys, node.values, strict=True)]
        return _call(helpers.filled, self._new(node, w.DICT), ast.Tuple(pairs, ast.Load()))

    def visit_DictComp(self, node: ast.DictComp) -> ast.expr:
        self.generic_visit(node)
        pairs = ast.ListComp(_pair(node.key, node.value), node.generators)
        return _call(helpers.filled, self._new(node, w.DICT), pairs) if self._self else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if isinstance(node.ctx, ast.Load) and self._changes_nothing(node.slice):
            node.value = self._unlisted(node.value)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        function, named = self._meaning(node.func), {each.arg for each in node.keywords}
        if len(node.args) == 1 and not named and ast.unparse(node.func).endswith("rng.choice"):
            node.args[0] = self._unlisted(node.args[0])
        self.generic_visit(node)
        if ast.unparse(node.func).endswith("rng.choice") and (node.args[1:] or "size" in named):
            node.args[:1] = [_call(helpers.as_array, each) for each in node.args[:1]]
        if any(isinstance(each, ast.Starred) for each in node.args) or not callable(function):
            return node
        if node.args and function in _TO_THE_END:
            node.args[0] = _eager(node.args[0])
        match node.args, sorted(map(str, named)):
            case [ast.GeneratorExp() as tests], [] if function in (any, all):
                return _until_decided(tests, function is any)
            case [items], ["key"] if function in (max, min):
                picker = helpers.greatest if function is max else helpers.least
                return _call(picker, _with_keys(items, node.keywords[0].value))
            case [items], [] if function is list:
                return _call(helpers.as_list, items)
            case [items], [] if function in (tuple, sorted) and self._self:
                made = _call(helpers.filled, self._new(node, w.LIST), items)
                return _call(helpers.frozen if function is tuple else helpers.in_order, made)
            case [items, *_], _ if function in _ON_ARRAYS:
                if function is not np.array or not isinstance(items, ast.List | ast.ListComp):
                    node.args[0] = _call(helpers.as_array, items)
            case _ if function in KINDS and self._self:
                return self._constructed(node, function) or node
        return node

    def _constructed(self, node: ast.Call, cls: type) -> ast.expr | None:
        args, kind = node.args, KINDS[cls]
        if cls is deque and [each.arg for each in node.keywords] == ["maxlen"] and len(args) < 2:
            made = self._new(node, kind, node.keywords[0].value)
        elif node.keywords or len(args) > 1:
            return None
        elif cls is defaultdict:
            factory = self._meaning(args[0]) if args else None
            if not factory or factory not in factories.BUILT_IN:
                return None
            default = self._new(args[0], KINDS[factory]) if factory in KINDS else factory()
            return self._new(node, kind, factories.BUILT_IN.index(factory), default)
        else:
            made = self._new(node, kind, None, 0 if cls is Counter else None)
        return _call(helpers.filled, made, args[0]) if args else made

    def _new(self, node: ast.expr, kind: int, setting: Any = None, default: Any = None) -> ast.expr:
        agent, site = ast.Name(self._self or "", ast.Load()), node.lineno << 10 | node.col_offset
        return _call(helpers.new, agent, kind, site, setting, default)

    def _unlisted(self, node: ast.expr) -> ast.expr:
        """One item of `list(d.items())` can be had without the list."""
        match node:
            case ast.Call(maker, [ast.Call(ast.Attribute(_, "items" | "values"), []) as view], []):
                if self._meaning(maker) is list:
                    return ast.copy_location(_call(helpers.by_index, view), node)
        return node

    def _changes_nothing(self, index: ast.expr) -> bool:
        for node in ast.walk(index):
            if isinstance(node, ast.Call) and self._meaning(node.func) not in (len, int):
                if not ast.unparse(node.func).endswith(("rng.below", "rng.integers")):
                    return False
            elif isinstance(node, ast.Subscript | ast.Slice):
                return False
        return True

    def _meaning(self, node: ast.expr) -> Any:
        """What a global name stands for, or a name in a module."""
        if isinstance(node, ast.Attribute):
            module = self._meaning(node.value)
            return vars(module).get(node.attr) if isinstance(module, ModuleType) else None
        is_global = isinstance(node, ast.Name) and node.id not in self._locals
        return self._names.get(ast.unparse(node)) if is_global else None


def _call(helper: Callable[..., Any], *args: Any) -> ast.expr:
    function = ast.Attribute(ast.Name(HELPERS, ast.Load()), helper.__name__, ast.Load())
    nodes = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in args]
    return ast.Call(function, nodes, [])


def _pair(first: Any, second: ast.expr) -> ast.expr:
    return ast.Tuple([first, second], ast.Load())


def _eager(items: ast.expr) -> ast.expr:
    """The same items, for a caller that will take them all."""
    if isinstance(items, ast.GeneratorExp | ast.SetComp):
        return ast.copy_location(ast.ListComp(items.elt, items.generators), items)
    if isinstance(items, ast.Set):
        return ast.copy_location(ast.Tuple(items.elts, ast.Load()), items)
    return items


def _with_keys(items: ast.expr, key: ast.expr) -> ast.expr:
    name = "_each_item"
    score: ast.expr = ast.Call(key, [ast.Name(name, ast.Load())], [])
    match key:
        case ast.Lambda(ast.arguments([], [ast.arg(parameter)], None, [], [], None, []), body):
            name, score = parameter, body
    loop = ast.comprehension(ast.Name(name, ast.Store()), items, [], 0)
    return ast.ListComp(_pair(score, ast.Name(name, ast.Load())), [loop])


def _until_decided(tests: ast.GeneratorExp, wanted: bool) -> ast.expr:
    """`any` or `all`, which must try no test after the one that decides."""
    name = f"_decided_{tests.lineno}_{tests.col_offset}"
    flag = ast.Name(name, ast.Load())
    for loop in tests.generators:
        loop.ifs.insert(0, ast.UnaryOp(ast.Not(), ast.Subscript(flag, ast.Constant(0), ast.Load())))
    tests.generators[-1].ifs.append(tests.elt if wanted else ast.UnaryOp(ast.Not(), tests.elt))
    start = ast.comprehension(ast.Name(name, ast.Store()), _call(helpers.unraised), [], 0)
    deciding = ast.ListComp(_call(helpers.raised, flag), [start, *tests.generators])
    return ast.Compare(_call(helpers.count, deciding), [ast.Eq()], [ast.Constant(int(wanted))])
