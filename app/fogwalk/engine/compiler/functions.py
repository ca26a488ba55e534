"""Compiling plain functions as they stand, with the functions they call."""

import ast
import dis
import operator
from collections.abc import Callable, Collection, Iterator
from enum import Enum
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from fogwalk.engine.compiler.containers import helpers
from fogwalk.engine.compiler.containers.container_type import Container
from fogwalk.engine.compiler.containers.rewriting import HELPERS, Rewriter
from fogwalk.engine.compiler.dead_code import UNABRIDGED
from fogwalk.engine.compiler.pipeline import TRUSTED, AgentCompiler
from fogwalk.engine.compiler.references import (
    inner_code,
    is_built_in,
    is_namespace,
    is_toolkit,
    lookup,
    own_function,
    references,
    source_of,
)
from fogwalk.engine.compiler.toolkit_types import make_step, teach_rules
from fogwalk.engine.state.heap import HeapSlot
from fogwalk.learning import Agent, Step
from fogwalk.learning.sorted_set import SortSetDisplays

_toolkit: dict[Any, Any] = {}  # Fogwalk's own functions, which every kernel shares
# Copying each long method into all its callers doubles the time to compile a large agent, and
# gains no speed. These are the methods of a large agent, and the instructions of a long method.
_MANY_METHODS, _LONG = 40, 90


class Translator:
    """For one kernel, whose code has the fingerprint `key` and whose components are `classes`."""

    def __init__(self, key: str, classes: Collection[type], heap: HeapSlot | None = None) -> None:
        self._key, self._classes, self._heap = key, classes, heap
        self._dispatchers: dict[Any, Any] = {}
        methods = [own_function(each) for cls in classes for each in vars(cls).values()]
        own = [method for method in methods if method and not is_toolkit(method)]
        large = own if len(own) > _MANY_METHODS else ()
        self._long = {each for each in large if len(list(dis.get_instructions(each))) > _LONG}

    def compiled(self, function: FunctionType, owner: type | None = None) -> Any:
        """numba's version of `function`. For a method, `owner` is the class of `self`."""
        parent = owner if "super" in function.__code__.co_names else None
        is_shared = is_toolkit(function) and not parent
        dispatchers = _toolkit if is_shared else self._dispatchers
        if (function, parent) in dispatchers:
            return dispatchers[function, parent]
        # Machine code is linked by name, so the name must differ whenever the code does.
        tag = function.__module__ if is_shared else f"{self._key}_{len(dispatchers)}"
        name = f"{function.__qualname__}_{tag}".replace(".", "_")
        namespace: dict[str, Any] = _BUILTINS | {TRUSTED if is_shared else UNABRIDGED: True}
        code = function.__code__ if is_shared else self._rewritten(function, owner, namespace)
        closure = tuple(CellType() for _ in code.co_freevars)
        twin = FunctionType(code, namespace, name, function.__defaults__, closure)
        twin.__qualname__, twin.__module__ = name, __name__
        twin.__kwdefaults__ = function.__kwdefaults__
        dispatchers[function, parent] = numba.njit(
            twin,
            pipeline_class=AgentCompiler,
            forceinline=function not in self._long,
            # The engine's own indices come from a checked model and a checked action.
            boundscheck=not function.__module__.startswith("fogwalk.engine."),
            no_cpython_wrapper=True,
            no_cfunc_wrapper=True,
        )
        # Filled in afterwards, since a function may call itself.
        for reference in references(function.__code__):
            if (key := reference.names[0]) in function.__globals__:
                namespace[key] = self.translate(function.__globals__[key])
        for key, cell in zip(code.co_freevars, closure, strict=True):
            cell.cell_contents = self.translate(lookup(function, key))
        return dispatchers[function, parent]

    def translate(self, value: Any) -> Any:
        if function := own_function(value):
            return self.compiled(function)
        if value is Step:
            return make_step
        if is_built_in(value) or not is_namespace(value):
            return value
        if isinstance(value, ModuleType):
            return _Namespace(self, value)
        if issubclass(value, tuple | BaseException | Enum):
            return value
        # `super()` inside `Parent.learn(self, …)` goes by the class of `self`, if we can tell it.
        owners = [cls for cls in self._classes if value in cls.__mro__]
        return _Namespace(self, value, owners[0] if len(owners) == 1 else None)

    def _rewritten(
        self, function: FunctionType, owner: type | None, namespace: dict[str, Any]
    ) -> CodeType:
        code = function.__code__
        has_super = owner and "super" in code.co_names
        definition = _definition(function) if has_super or self._heap else None
        if not definition or code.co_freevars != (("__class__",) if has_super else ()):
            return code  # numba will then say what it does not know
        if self._heap:
            held = self._heap.names if owner and issubclass(owner, Agent) else None
            ast.fix_missing_locations(Rewriter(function, definition, held).visit(definition))
            namespace[HELPERS] = helpers
        if owner and has_super:
            self._call_parents(function, definition, owner, namespace)
        return _code_of(definition, code.co_filename)

    def _call_parents(
        self, function: FunctionType, definition: ast.AST, owner: type, namespace: dict[str, Any]
    ) -> None:
        """Rewrite `super().f(x)` as a direct call, `parent.f(self, x)`."""
        home, instance = lookup(function, "__class__"), function.__code__.co_varnames[0]
        parent: Callable[..., Any] = super
        namespace["_parent"] = _Namespace(self, parent(home, owner), owner)
        for node in ast.walk(definition):
            match node:
                case ast.Call(func=ast.Attribute(value=ast.Call() as call) as method):
                    if ast.unparse(call) in ("super()", f"super({home.__name__}, {instance})"):
                        method.value = ast.copy_location(ast.Name("_parent", ast.Load()), node)
                        node.args.insert(0, ast.copy_location(ast.Name(instance, ast.Load()), node))


class _Namespace(ModuleType):
    """A module or class whose functions are compiled as they are asked for."""

    def __init__(self, translator: Translator, original: Any, owner: type | None = None) -> None:
        super().__init__(f"compiled_{id(self)}")
        self._translator, self._original, self._owner = translator, original, owner

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        value, translator = getattr(self._original, name), self._translator
        function = own_function(value)
        # Remembered, because numba asks several times and needs the same answer.
        found = (
            translator.compiled(function, self._owner) if function else translator.translate(value)
        )
        return vars(self).setdefault(name, found)


def _definition(function: FunctionType) -> ast.FunctionDef | None:
    """The function's source, unless its file has been edited since it was run."""
    code = function.__code__
    module = ast.parse(source_of(function))
    if "__sorted_set__" in function.__globals__:
        SortSetDisplays().visit(module)
    for node in ast.walk(module):
        if not (isinstance(node, ast.FunctionDef) and node.name == code.co_name):
            continue
        if (node.decorator_list[0] if node.decorator_list else node).lineno == code.co_firstlineno:
            again = _code_of(node, code.co_filename, in_class=True)
            return node if list(_meaning(again)) == list(_meaning(code)) else None
    return None


def _code_of(definition: ast.FunctionDef, file: str, in_class: bool = False) -> CodeType:
    module = ast.parse("class _: pass")
    holder: Any = module.body[0] if in_class else module
    holder.body = [definition]
    code = compile(module, file, "exec", dont_inherit=True)
    code = inner_code(code)[0] if in_class else code
    return next(each for each in inner_code(code) if each.co_name == definition.name)


def _meaning(code: CodeType) -> Iterator[Any]:
    """Its instructions, without the details that depend on what else is in the file."""
    for each in dis.get_instructions(code):
        if isinstance(each.argval, CodeType):
            yield from _meaning(each.argval)
        elif each.opname not in ("PUSH_NULL", "EXTENDED_ARG"):
            is_jump = each.opcode in dis.hasjrel
            yield each.opname.replace("METHOD", "ATTR"), None if is_jump else repr(each.argval)


@numba.njit(forceinline=True)  # type: ignore[untyped-decorator]
def _ignore_breakpoint() -> None:
    """Lets a run go at full speed to the step where an interpreted copy takes over."""


def _backwards(items: Any) -> Callable[..., Any]:
    if isinstance(items, Container):
        return lambda items: helpers.backwards(items)
    if isinstance(items, numba.types.RangeType):
        return lambda items: range(
            items.start + (len(items) - 1) * items.step, items.start - items.step, -items.step
        )
    return lambda items: items[::-1]


def _item_of_range(items: Any, place: Any) -> Callable[..., Any] | None:
    def item(items: Any, place: Any) -> Any:
        if not -len(items) <= place < len(items):
            raise IndexError("range object index out of range")
        return items.start + place % len(items) * items.step

    is_ours = isinstance(items, numba.types.RangeType) and isinstance(place, numba.types.Integer)
    return item if is_ours else None


def _reversed(items: Any) -> Any:
    """numba lacks `reversed`."""


numba.extending.overload(operator.getitem, strict=False)(_item_of_range)
numba.extending.overload(_reversed, strict=False)(_backwards)
teach_rules(Translator("", ()).compiled)
_BUILTINS = {"int": np.int64, "breakpoint": _ignore_breakpoint, "reversed": _reversed}
