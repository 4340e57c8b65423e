"""The lowest and highest value of each column of a batch, by class, in a loop that vectorises."""

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import NAN, Doubles, Index, Integers, Vectorised, int64_t
    from streamnb._kernels.base.grid import Grid
    from streamnb._kernels.values.block import Block

    LOW, HIGH, LOW_WEIGHT, HIGH_WEIGHT, EXTENT_LINES = range(5)

_HEAP = cython.declare(cython.double, 32.0)  # rows. No normal has such ties, and they are slow here


class Extents:
    """A column's extremes turn to NaN at its first zero, or once one is a heap of equal values."""

    def __init__(self, classes: Index, width: Index) -> None:
        self.width, self.grid = width, Grid()
        self.grid.assign(np.tile(np.repeat([np.inf, -np.inf, 0, 0], width), (classes, 1)))

    def add(self, block: Block, codes: Integers, weights: Doubles) -> None:
        _widen(block, codes, weights, self.grid.data)

    def get(self, line: Index, klass: Index, column: Index) -> float:
        return self.grid.row(klass)[line * self.width + column]


def _widen(block: Block, codes: Integers, weights: Doubles, lines: Doubles) -> Vectorised:
    width: Index = block.width
    row: Index
    column: Index
    for row in range(block.rows):
        values: Doubles = block.values + row * width
        lows: Doubles = lines + codes[row] * EXTENT_LINES * width
        news: int64_t = 0
        for column in range(width):
            value: float = values[column]
            low: float = lows[column]
            high: float = lows[width + column]
            news |= (value <= low) | (value >= high) | ((value == 0) & (low == low))
        if news and weights[row] > 0:
            _widen_by_row(lows, width, values, weights[row])


def _widen_by_row(lines: Doubles, width: Index, values: Doubles, weight: float) -> None:
    column: Index
    for column in range(width):
        value: float = values[column]
        cell: Doubles = lines + column
        if value == 0 or max(cell[LOW_WEIGHT * width], cell[HIGH_WEIGHT * width]) > _HEAP * weight:
            cell[LOW * width] = cell[HIGH * width] = NAN
        if value <= cell[LOW * width]:
            cell[LOW_WEIGHT * width] *= value == cell[LOW * width]
            cell[LOW_WEIGHT * width] += weight
            cell[LOW * width] = value
        if value >= cell[HIGH * width]:
            cell[HIGH_WEIGHT * width] *= value == cell[HIGH * width]
            cell[HIGH_WEIGHT * width] += weight
            cell[HIGH * width] = value
