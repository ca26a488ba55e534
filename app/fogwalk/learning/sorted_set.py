"""The `set` that an agent's file gets: one whose order depends only on its members.

Python leaves the order open, and a copy of its own set may have another. An agent that loops over
one could then not be rewound or resumed.
"""

import ast
from collections.abc import Callable, Iterator
from typing import Any


class _AnySet(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, set) if cls is SortedSet else super().__instancecheck__(value)


class SortedSet(set[Any], metaclass=_AnySet):
    def __iter__(self) -> Iterator[Any]:
        try:
            return iter(sorted(super().__iter__()))
        except TypeError:
            return iter(sorted(super().__iter__(), key=repr))

    def pop(self) -> Any:
        member = next(iter(self)) if self else super().pop()
        self.remove(member)
        return member


def _keeping_order(name: str) -> Callable[..., Any]:
    def method(self: SortedSet, *others: Any) -> Any:
        result = getattr(set, name)(self, *others)
        return result if result is NotImplemented else SortedSet(result)

    return method


for _name in ("copy", "union", "intersection", "difference", "symmetric_difference"):
    setattr(SortedSet, _name, _keeping_order(_name))
for _name in ("or", "and", "sub", "xor", "ror", "rand", "rsub", "rxor"):
    setattr(SortedSet, f"__{_name}__", _keeping_order(f"__{_name}__"))

# Globals, not built-ins, so that a lambda keeps them when it is copied into a checkpoint.
SET_NAMES = {"set": SortedSet, "__sorted_set__": SortedSet}


class SortSetDisplays(ast.NodeTransformer):
    """Makes `{a, b}` and `{x for …}` give one too."""

    def visit_Set(self, node: ast.expr) -> ast.expr:
        name = ast.copy_location(ast.Name("__sorted_set__", ast.Load()), node)
        self.generic_visit(node)
        return ast.copy_location(ast.Call(name, [node], []), node)

    visit_SetComp = visit_Set
