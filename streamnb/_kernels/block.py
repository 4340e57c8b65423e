"""Numeric columns, a block of rows at a time, laid out for loops that vectorise."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.c import Doubles, Index, Integers, Vectorised, int64_t, memcpy
    from streamnb._kernels.grid import doubles
    from streamnb._kernels.table import BLOCK, Column

    TILE = 32  # columns a block, at most


class Block:
    """`values` holds `rows` rows of `width` numbers, row after row."""

    def __init__(self, columns: list[Any]) -> None:
        self.columns, self.width = columns, len(columns)
        self._first: Column = columns[0]
        self._memory = np.empty(self.width * min(BLOCK, self._first.rows))
        self._copy = doubles(self._memory)
        self._side_by_side = self._first.floats != cython.NULL
        column: Column
        position: Index
        for position, column in enumerate(columns):
            if (
                column.floats != self._first.floats + position
                or column.stride != self._first.stride
            ):
                self._side_by_side = False

    def load(self, start: Index) -> None:
        self.rows = min(BLOCK, self._first.rows - start)
        self.values = self._copy
        column: Column
        position: Index
        if not self._side_by_side:
            for position, column in enumerate(self.columns):
                column.gather(start, self.rows, self._copy + position, self.width)
        elif self._first.stride == self.width:
            self.values = self._first.floats + start * self.width
        else:
            for position in range(self.rows):
                row: Doubles = self._first.floats + (start + position) * self._first.stride
                memcpy(self._copy + position * self.width, row, self.width * 8)


def in_range(values: Doubles, count: Index, counts: cython.bint) -> cython.bint:
    """A quick check that all are numbers up to 1e100 in size and, for `counts`, have no sign."""
    faults: int64_t = 0
    _find_faults(values, count, -1 if counts else 0, cython.cast(Integers, cython.address(faults)))
    return faults >= 0


def _find_faults(values: Doubles, count: Index, signs: int64_t, faults: Integers) -> Vectorised:
    """Sets the sign bit of `faults`. Compares as integers, since only then does it vectorise."""
    limit: float = 1e100
    most: int64_t = 0
    bits: int64_t = 0
    found: int64_t = 0
    memcpy(cython.address(most), cython.address(limit), 8)
    position: Index
    for position in range(count):
        memcpy(cython.address(bits), values + position, 8)
        found |= (most - (bits & cython.cast(int64_t, 0x7FFFFFFFFFFFFFFF))) | (bits & signs)
    faults[0] = found
