"""Compiling plain functions as they stand, with the functions they call."""

import ast
import linecache
from collections.abc import Callable
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from fogwalk.engine.compiler.fragments import FragmentCompiler
from fogwalk.engine.references import (
    fingerprint,
    is_component,
    is_library,
    own_function,
    references,
)

_dispatchers: dict[str, Any] = {}


def compiled(function: FunctionType, owner: type | None = None) -> Any:
    """numba's version of `function`. For a method, `owner` is the class of `self`."""
    parent = owner if "super" in function.__code__.co_names else None
    # Machine code is linked by name, so the name must differ whenever the code does.
    name = f"{function.__name__}_{fingerprint(function, parent)}"
    if name not in _dispatchers:
        namespace: dict[str, Any] = dict(_BUILTINS)
        code = _without_super(function, parent, namespace) if parent else function.__code__
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        closure = tuple(CellType() for _ in code.co_freevars)
        twin = FunctionType(code, namespace, name, function.__defaults__, closure)
        twin.__qualname__, twin.__module__ = name, __name__
        twin.__kwdefaults__ = function.__kwdefaults__
        _dispatchers[name] = numba.njit(
            twin,
            pipeline_class=FragmentCompiler,
            forceinline=True,
            # The engine's own indices come from a checked model and a checked action.
            boundscheck=not function.__module__.startswith("fogwalk.engine."),
            no_cpython_wrapper=True,
            no_cfunc_wrapper=True,
        )
        # Filled in afterwards, since a function may call itself.
        for reference in references(function.__code__):
            if (key := reference.names[0]) in function.__globals__:
                namespace[key] = _translate(function.__globals__[key])
        for key, cell in zip(code.co_freevars, closure, strict=True):
            cell.cell_contents = _translate(cells[key].cell_contents)
    return _dispatchers[name]


def _translate(value: Any) -> Any:
    if function := own_function(value):
        return compiled(function)
    is_own_module = isinstance(value, ModuleType) and not is_library(value.__name__)
    if is_component(value):
        return _Namespace(value, value)
    is_own_class = type(value) is type and not is_library(value.__module__)
    holds_constants = is_own_class and not issubclass(value, tuple | BaseException)
    return _Namespace(value) if is_own_module or holds_constants else value


class _Namespace(ModuleType):
    """A module or class whose functions are compiled as they are asked for."""

    def __init__(self, original: Any, owner: type | None = None) -> None:
        super().__init__(f"compiled_{id(self)}")
        self._original, self._owner = original, owner

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        value = getattr(self._original, name)
        function = own_function(value)
        # Remembered, because numba asks several times and needs the same answer.
        vars(self)[name] = compiled(function, self._owner) if function else _translate(value)
        return vars(self)[name]


def _without_super(function: FunctionType, owner: type, namespace: dict[str, Any]) -> CodeType:
    """The function's code with `super().f(x)` rewritten as a direct call, `parent.f(self, x)`."""
    code = function.__code__
    source = function.__globals__.get("__source__") or "".join(
        linecache.getlines(code.co_filename, function.__globals__)
    )
    definitions = [
        node
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name
        if (node.decorator_list[0] if node.decorator_list else node).lineno == code.co_firstlineno
    ]
    if not definitions or code.co_freevars != ("__class__",) or not function.__closure__:
        return code  # numba will then say that it does not know `super`
    parent: Callable[..., Any] = super
    namespace["_parent"] = _Namespace(parent(function.__closure__[0].cell_contents, owner), owner)
    for node in ast.walk(definitions[0]):
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name(id="super"))) as method):
                method.value = ast.copy_location(ast.Name("_parent", ast.Load()), node)
                node.args.insert(
                    0, ast.copy_location(ast.Name(code.co_varnames[0], ast.Load()), node)
                )
    module = compile(ast.Module([definitions[0]], []), code.co_filename, "exec")
    inner = [each for each in module.co_consts if isinstance(each, CodeType)]
    return next(each for each in inner if each.co_name == code.co_name)


@numba.njit(forceinline=True)  # type: ignore[untyped-decorator]
def _ignore_breakpoint() -> None:
    """Lets a run go at full speed to the step where an interpreted copy takes over."""


def _backwards(items: Any) -> Callable[..., Any]:
    if isinstance(items, numba.types.RangeType):
        return lambda items: range(
            items.start + (len(items) - 1) * items.step, items.start - items.step, -items.step
        )
    return lambda items: items[::-1]


def _reversed(items: Any) -> Any:
    """numba lacks `reversed`."""


numba.extending.overload(_reversed, strict=False)(_backwards)
_BUILTINS = {"int": np.int64, "breakpoint": _ignore_breakpoint, "reversed": _reversed}
