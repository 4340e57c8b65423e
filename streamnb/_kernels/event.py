"""One record after reading: what models and monitors take."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.c import Doubles, Index
    from streamnb._kernels.grid import integers

    NUMBER, CATEGORY, TEXT = range(3)


class Event:
    """Cells `0` to `size - 1` as parallel arrays. Missing values have no cell.

    A NUMBER is in `numbers`. A CATEGORY has its level in `values`, and a TEXT its list of tokens.
    `slots` is scratch, where whoever takes the event notes its own slot for each key.
    """

    def __init__(self) -> None:
        self.size = 0
        self.keys: list[Any] = []
        self.values: list[Any] = []
        self._memory = np.zeros((3, 0), dtype=np.int64)
        self._grow()

    def add_number(self, key: Any, number: float) -> Index:
        """Append a NUMBER, and return its cell."""
        cell: Index = self._append(key, NUMBER)
        self.numbers[cell] = number
        return cell

    def add(self, key: Any, kind: Index, value: Any) -> Index:
        cell: Index = self._append(key, kind)
        self.values[cell] = value
        return cell

    def take(self, source: "Event", cell: Index) -> None:
        """Become one cell of another event."""
        self.size = 0
        self.add(source.keys[cell], source.kinds[cell], source.values[cell])
        self.numbers[0] = source.numbers[cell]

    def _append(self, key: Any, kind: Index) -> Index:
        cell: Index = self.size
        if cell == len(self.keys):
            self._grow()
        if self.keys[cell] is not key:
            self.keys[cell] = key
        self.kinds[cell] = kind
        self.size = cell + 1
        return cell

    def _grow(self) -> None:
        extra: Index = len(self.keys) + 16
        self._memory = np.concatenate([self._memory, np.zeros((3, extra), dtype=np.int64)], axis=1)
        self.keys += [None] * extra
        self.values += [None] * extra
        self.kinds = integers(self._memory)
        self.slots = self.kinds + len(self.keys)
        self.numbers = cython.cast(Doubles, self.slots + len(self.keys))
