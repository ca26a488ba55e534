"""The syntax tree of a function, and what the names in it refer to."""

import ast
import builtins
import inspect
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from fogwalk.engine.compiler.references import inner_code, source_of
from fogwalk.learning import Agent


class Unreadable(Exception):
    """Code about which nothing can be established."""


class Function:
    def __init__(self, function: Any) -> None:
        if not isinstance(function, FunctionType):
            raise Unreadable
        self._function, code = function, function.__code__
        if code not in (definitions := _definitions(source_of(function))):
            raise Unreadable  # there is no source, or it is not what is running
        self.tree = definitions[code]
        self.locals = {*code.co_varnames, *code.co_cellvars}
        names = [node for node in ast.walk(self.tree) if isinstance(node, ast.Name)]
        self.assignments = Counter(name.id for name in names if isinstance(name.ctx, ast.Store))
        self.locals.update(self.assignments)

    def bind(self, arguments: list[Any], keywords: dict[str, Any]) -> dict[str, Any]:
        """The arguments by the names of the parameters. Defaults are left out."""
        if self.tree.args.vararg or self.tree.args.kwarg:
            raise Unreadable
        try:
            signature = inspect.signature(self._function, follow_wrapped=False)
            return dict(signature.bind(*arguments, **keywords).arguments)
        except TypeError:
            raise Unreadable from None

    def outer(self, node: ast.expr) -> Any:
        """What a name from outside the function, such as `np.argmax`, stands for. Else None."""
        if isinstance(node, ast.Attribute) and isinstance(
            owner := self.outer(node.value), ModuleType | type
        ):
            return getattr(owner, node.attr, None)
        if not isinstance(node, ast.Name) or node.id in self.locals:
            return None
        cells = self._function.__closure__ or ()
        for name, cell in zip(self._function.__code__.co_freevars, cells, strict=True):
            if name == node.id:
                return cell.cell_contents
        return self._function.__globals__.get(node.id, getattr(builtins, node.id, None))

    def parents_method(self, node: ast.expr, agent: Agent) -> Any:
        """What `super().name` stands for. Else None."""
        match node:
            case ast.Attribute(ast.Call(name, [], []), attribute) if self.outer(name) is super:
                family = type(agent).__mro__
                if (home := self.outer(ast.Name("__class__"))) not in family:
                    raise Unreadable
                later = family[family.index(home) + 1 :]
                return next((vars(cls)[attribute] for cls in later if attribute in vars(cls)), None)
        return None


def member(agent: Agent, name: str) -> Any:
    """`agent.name`, found without running anything."""
    return inspect.getattr_static(agent, name, None)


def method_of(agent: Agent, name: str) -> Any:
    """What the class holds under this name. None if the agent hides it with an attribute."""
    return None if name in vars(agent) else member(agent, name)


@lru_cache(maxsize=64)
def _definitions(source: str) -> dict[CodeType, ast.FunctionDef]:
    """Code objects are equal when their bytecode, constants, names and lines are."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
            module = compile(tree, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return {}
    by_place = {
        (node.name, min([node.lineno, *(each.lineno for each in node.decorator_list)])): node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
    }
    places = {code: (code.co_name, code.co_firstlineno) for code in _nested(module)}
    return {code: by_place[place] for code, place in places.items() if place in by_place}


def _nested(code: CodeType) -> Iterator[CodeType]:
    for inner in inner_code(code):
        yield inner
        yield from _nested(inner)
