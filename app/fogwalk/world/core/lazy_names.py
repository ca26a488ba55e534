"""A list of names that is too long to hold, so each name is made when it is asked for."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import overload


class LazyNames(Sequence[str]):
    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        chosen = range(len(self))[index]
        return [self._name(i) for i in chosen] if isinstance(chosen, range) else self._name(chosen)

    @abstractmethod
    def _name(self, index: int, /) -> str: ...
