"""Accepting only those uses of containers that mean what they mean in Python."""

import operator
from functools import cached_property
from typing import Any

import numpy as np
from numba import types
from numba.core import analysis, ir

from fogwalk.engine.compiler.containers import helpers, operations
from fogwalk.engine.compiler.containers.container_type import (
    Container,
    ContainerIterator,
    is_copied,
)
from fogwalk.engine.compiler.dead_code import read_by
from fogwalk.engine.compiler.python_types import PythonTypes

OF_THE_AGENT = helpers.attribute, helpers.new
_LOOPING = (enumerate, zip, iter, next)
_KEEPING = {"append", "appendleft", "insert", "setdefault", "get", "pop"}  # their last argument
_MAKING = (np.zeros, np.ones, np.empty, np.full, np.array, np.copy, np.zeros_like, np.ones_like)
_ON_ITSELF = {"append", "fill"}  # methods that let no other variable reach a list or an array


def is_held(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple | types.List):
        return any(map(is_held, kind if isinstance(kind, types.BaseTuple) else [kind.dtype]))
    return isinstance(kind, Container | ContainerIterator)


def is_known(function: Any, kinds: list[Any]) -> bool:
    """Whether the call or operator is one of ours, which typing has already judged."""
    if getattr(function, "__module__", None) == helpers.__name__:
        return True
    if isinstance(function, str) or function is operator.contains:
        return isinstance(kinds[0], Container)
    if function in _LOOPING:
        return any(map(is_held, kinds))
    return function in operations.FUNCTIONS and any(isinstance(each, Container) for each in kinds)


def keeps_last(function: Any) -> bool:
    return function in _KEEPING or getattr(function, "__name__", None) == "heappush"


class Copies:
    """A list or an array that is put in a container is copied, so nothing else may reach it."""

    def __init__(self, function: Any, known: PythonTypes) -> None:
        self._blocks, self._known = function.blocks, known

    def is_unnoticed(self, variable: Any, store: Any) -> bool:
        if not is_copied(self._known.numba_type(variable)):
            return True
        source = self._known.source(variable)
        names = {each.name for each in self._variables if self._known.source(each) is source}
        if names & self._live_after(store) or not self._is_only_filled(names, store):
            return False
        match getattr(source, "op", None):
            case "build_tuple":
                parts = [each for each in source.items if is_copied(self._known.numba_type(each))]
                are_apart = len({id(self._known.source(each)) for each in parts}) == len(parts)
                built = next(each for each in self._statements if _value(each) is source)
                return are_apart and all(self.is_unnoticed(each, built) for each in parts)
            case "call":
                function, operands = self._known.callee(source)
                is_method = function in ("copy", "astype", "flatten")
                is_own = is_method and not is_held(self._known.numba_type(operands[0]))
                return is_own or function in (*_MAKING, helpers.as_list)
            case operation:
                return operation in ("build_list", "binop", "unary")

    def is_put_back(self, store: Any) -> bool:
        """Whether it is `d[key] *= x` on an array, which leaves nothing to assign."""
        change = self._known.source(store.value)
        if getattr(change, "op", None) != "inplace_binop":
            return False
        read = self._known.source(change.lhs)
        return bool(
            isinstance(self._known.numba_type(change.lhs), types.Array)
            and getattr(read, "op", None) in ("getitem", "static_getitem")
            and (read.value, _index(read)) == (store.target, _index(store))
        )

    @cached_property
    def _statements(self) -> list[Any]:
        return [statement for block in self._blocks.values() for statement in block.body]

    @cached_property
    def _variables(self) -> list[Any]:
        return [each.target for each in self._statements if isinstance(each, ir.Assign)]

    def _is_only_filled(self, names: set[str], store: Any) -> bool:
        for statement in self._statements:
            value = _value(statement)
            if statement is store or isinstance(statement, ir.Del):
                continue
            if isinstance(statement, ir.Assign) and statement.target.name in names:
                continue
            if isinstance(statement, ir.SetItem | ir.StaticSetItem):
                used = [statement.value]
            elif getattr(value, "op", None) == "getattr" and value.attr in _ON_ITSELF:
                used = []
            else:
                used = statement.list_vars()
            if any(each.name in names for each in used):
                return False
        return True

    def _live_after(self, store: Any) -> set[str]:
        graph = analysis.compute_cfg_from_blocks(self._blocks)
        found = analysis.compute_use_defs(self._blocks)
        on_entry = analysis.compute_live_map(graph, self._blocks, found.usemap, found.defmap)
        label = next(
            at for at, block in self._blocks.items() if any(s is store for s in block.body)
        )
        live = {name for after, _ in graph.successors(label) for name in on_entry[after]}
        for statement in reversed(self._blocks[label].body):
            if statement is store:
                break
            if isinstance(statement, ir.Assign):
                live.discard(statement.target.name)
            live |= {each.name for each in read_by(statement)}
        return live


def _value(statement: Any) -> Any:
    return statement.value if isinstance(statement, ir.Assign) else None


def _index(access: Any) -> Any:
    is_static = isinstance(access, ir.StaticSetItem) or vars(access).get("op") == "static_getitem"
    return access.index_var if is_static else access.index
