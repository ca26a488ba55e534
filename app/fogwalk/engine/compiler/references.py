"""Following what a function refers to, without running it."""

import dis
import linecache
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from fogwalk.arithmetic import is_native
from fogwalk.learning import Step, name_terms
from fogwalk.learning.exploration import RULES
from fogwalk.learning.tracebacks import source_line

_LIBRARIES = sys.stdlib_module_names | {"numpy", "scipy", "numba", "pydantic"}
_UNREPEATABLE = ("random", "numpy.random", "secrets", "uuid", "os.urandom")
_DISPLAYS = {"BUILD_MAP", "BUILD_CONST_KEY_MAP", "BUILD_SET"}
_CONSTRUCTORS = {"dict", "set", "defaultdict", "Counter", "deque"}
_INSTALLED = ("site-packages", "dist-packages")


class Reference(NamedTuple):
    names: tuple[str, ...]  # ("np", "random", "rand")
    line: int
    is_import: bool = False


class Chance(NamedTuple):
    """A use of randomness from outside the run."""

    file: str
    line: int
    text: str | None
    name: str


def is_library(module: str | None) -> bool:
    """Whether numba either knows this module's functions or never will."""
    return module is not None and module != "__main__" and module.split(".")[0] in _LIBRARIES


def is_toolkit(value: Any) -> bool:
    """Whether a function or class is Fogwalk's own, and so is written for both modes."""
    module = value.__globals__.get("__name__") if type(value) is FunctionType else value.__module__
    return str(module).startswith(("fogwalk.engine.", "fogwalk.learning."))


def is_built_in(value: Any) -> bool:
    """Whether it is a part of the toolkit that the compiler knows, and so need not read."""
    return any(value is each for each in (is_native, name_terms, Step, *RULES))


def own_function(value: Any) -> FunctionType | None:
    """The plain function behind `value`, if it is one for us to compile."""
    if type(value) in (staticmethod, property):
        value = value.__func__ if isinstance(value, staticmethod) else value.fget
    if type(value).__name__ == "CPUDispatcher":  # a user's own @njit helper
        value = value.py_func
    is_ours = isinstance(value, FunctionType) and not is_library(value.__module__)
    return value if is_ours and not is_built_in(value) else None


def is_namespace(value: Any) -> bool:
    """Whether it is a module or class that is no library's."""
    if isinstance(value, ModuleType):
        return not is_library(value.__name__)
    return isinstance(value, type) and not is_library(value.__module__)


def members(namespace: type | ModuleType) -> Iterator[tuple[str, Any]]:
    """For a class, those of every parent and mixin too, since `super()` can reach them."""
    for each in getattr(namespace, "__mro__", [namespace]):
        if is_namespace(each):
            yield from vars(each).items()


@lru_cache(maxsize=4096)
def references(code: CodeType) -> tuple[Reference, ...]:
    found: list[Reference] = []
    in_chain = False
    for instruction in dis.get_instructions(code):
        line = (instruction.positions and instruction.positions.lineno) or code.co_firstlineno
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "IMPORT_NAME"):
            is_import = instruction.opname == "IMPORT_NAME"
            found.append(Reference((instruction.argval,), line, is_import))
            in_chain = True
        elif in_chain and instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            found[-1] = found[-1]._replace(names=(*found[-1].names, instruction.argval))
        elif instruction.opname != "EXTENDED_ARG":
            in_chain = False
    return (*found, *(reference for each in inner_code(code) for reference in references(each)))


@lru_cache(maxsize=4096)
def makes_containers(code: CodeType) -> bool:
    """Whether it has a dict, set, deque, generator or `key=`, none of which numba can compile."""
    keywords = (name for each in code.co_consts if isinstance(each, tuple) for name in each)
    return (
        code.co_name == "<genexpr>"
        or "key" in keywords
        or not _CONSTRUCTORS.isdisjoint(code.co_names)
        or any(each.opname in _DISPLAYS for each in dis.get_instructions(code))
        or any(map(makes_containers, inner_code(code)))
    )


def inner_code(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def source_of(function: FunctionType) -> str:
    """The text of its whole file. Unless we loaded it, the file may have been edited since."""
    loaded: str = function.__globals__.get("__source__", "")
    file = function.__code__.co_filename
    return loaded or "".join(linecache.getlines(file, function.__globals__))


def lookup(function: FunctionType, name: str) -> Any:
    """What a global or enclosing name stands for, or None if it is neither."""
    if name in function.__code__.co_cellvars:
        return None
    if name not in function.__code__.co_freevars:
        return function.__globals__.get(name)
    assert function.__closure__
    try:
        return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
    except ValueError:
        return None


def outside_chance(cls: type) -> Chance | None:
    """The first place where the class, or code that it uses, names a library's randomness."""
    for function in _functions_behind([cls]):
        for reference in references(function.__code__):
            origin = _origin(function, reference)
            if any(f"{origin}.".startswith(f"{name}.") for name in _UNREPEATABLE):
                text = source_line(function.__globals__, reference.line)
                name = ".".join(reference.names)
                return Chance(function.__code__.co_filename, reference.line, text, name)
    return None


def _functions_behind(roots: Iterable[Any]) -> Iterator[FunctionType]:
    seen: set[int] = set()
    waiting = list(roots)
    for item in waiting:
        item = own_function(getattr(item, "__func__", None) if _is_method(item) else item) or item
        if id(item) in seen:
            continue
        seen.add(id(item))
        if own_function(item):
            if not is_toolkit(item) and not any(p in item.__code__.co_filename for p in _INSTALLED):
                yield item
                waiting += [_resolve(item, reference) for reference in references(item.__code__)]
        elif isinstance(item, type):
            waiting += [member for _, member in members(item)]


def _is_method(value: Any) -> bool:
    return type(value) is classmethod or type(value).__name__ == "method"


def _resolve(function: FunctionType, reference: Reference) -> Any:
    name, *attributes = reference.names
    value = lookup(function, name)
    for attribute in attributes:
        if not is_namespace(value):
            break
        value = getattr(value, attribute, None)
    return value


def _origin(function: FunctionType, reference: Reference) -> str:
    """The dotted name of what is referred to, whatever it was imported as."""
    if reference.is_import:
        return reference.names[0]
    value = _resolve(function, reference)
    if isinstance(value, ModuleType):
        return ".".join([value.__name__, *reference.names[1:]])
    owner = getattr(value, "__self__", value) if callable(value) else value
    return str(getattr(owner, "__module__", None) or type(owner).__module__)
