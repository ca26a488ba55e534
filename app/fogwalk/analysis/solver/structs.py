"""Objects that Python and the compiled search share."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fogwalk.arrays import Floats

Indices = NDArray[np.int32]
Offsets = NDArray[np.int64]
Singles = NDArray[np.float32]
DTYPES: dict[Any, Any] = {
    Floats: np.float64,
    Singles: np.float32,
    Indices: np.int32,
    Offsets: np.int64,
}


class Struct:
    """Each annotated field has one 8-byte cell: a number, or the address of an array or a Struct.

    Compiled code passes one pointer around in place of dozens of arrays, which is what makes it
    quick to compile. It checks no index, so the tests also run it as plain Python.
    """

    FIELDS: ClassVar[dict[str, tuple[int, Any]]]  # name → cell and type

    def __init_subclass__(cls) -> None:
        kinds = cls.__annotations__
        cls.FIELDS = {name: (cell, kinds[name]) for cell, name in enumerate(kinds)}

    def __init__(self, **fields: Any) -> None:
        cells = np.zeros(len(self.FIELDS), np.int64)
        vars(self).update(_cells={int: cells, float: cells.view(float)}, address=cells.ctypes.data)
        for name, value in fields.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        cell, kind = self.FIELDS[name]
        if kind in (int, float):
            self._cells[kind][cell] = value
        elif kind in DTYPES:
            vars(self)[name] = array = np.ascontiguousarray(value, DTYPES[kind]).reshape(-1)
            self._cells[int][cell] = array.ctypes.data
        else:
            vars(self)[name] = value
            self._cells[int][cell] = value.address

    def __getattr__(self, name: str) -> Any:
        cell, kind = self.FIELDS.get(name, (0, None))
        if kind not in (int, float):
            raise AttributeError(name)
        return self._cells[kind].item(cell)

    def size(self) -> int:
        """The bytes in its own arrays."""
        return sum(each.nbytes for each in vars(self).values() if isinstance(each, np.ndarray))
