"""Weighted means and variances that stay accurate on any offset, and merge exactly."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import (
        NAN,
        Doubles,
        Index,
        Integers,
        Vectorised,
        int64_t,
        isnan,
        prefetch,
        sqrt,
        uint64_t,
    )
    from streamnb._kernels.base.grid import Grid, checked
    from streamnb._kernels.values.block import NARROW, Block
    from streamnb._kernels.values.event import NUMBER, Event

    # A moment is three doubles; SQUARES is the weighted sum of squared deviations from the mean.
    WEIGHT, MEAN, SQUARES, MOMENT_SIZE = range(4)


def add_moment(moment: Doubles, weight: float, mean: float, squares: float) -> None:
    """Pool two samples (Chan et al.). For a single value, `squares` is 0 and this is Welford."""
    if moment[WEIGHT] > 0:
        _pool(moment, 1, weight, mean, squares)
    else:
        moment[WEIGHT], moment[MEAN], moment[SQUARES] = weight, mean, squares


def _add_one(
    moment: Doubles, step: Index, before: float, weight: float, share: float, value: float
) -> None:
    """Welford's step for a value no heavier than those before. `share` is its part of both."""
    gap: float = value - moment[MEAN * step]
    moment[WEIGHT * step] = before + weight
    moment[MEAN * step] += gap * share
    moment[SQUARES * step] += gap * gap * (before * share)


def add_row_moments(block: Block, codes: Integers, weights: Doubles, sums: Doubles) -> Vectorised:
    """Pool each row of a block into its class's lines of `sums`, skipping NaN."""
    if block.step == NARROW:  # with a constant, the compiler sees that the lines can't overlap
        _pool_rows(block, codes, weights, sums, NARROW)
    else:
        _pool_rows(block, codes, weights, sums, block.step)


def _pool_rows(block: Block, codes: Integers, weights: Doubles, sums: Doubles, step: Index) -> None:
    width: Index = min(block.width, step)
    row: Index
    column: Index
    has_gaps: int64_t = 0
    for column in range(block.rows * width):
        has_gaps |= block.values[column] != block.values[column]
    even: uint64_t = 0  # a bit for each class whose columns are known to keep equal weights
    for row in range(block.rows):
        weight: float = weights[row]
        values: Doubles = block.values + row * width
        lines: Doubles = sums + codes[row] * MOMENT_SIZE * step
        for column in range(0, width, 8):  # the next block comes from memory meanwhile
            prefetch(values + block.rows * width + column)
        before: float = lines[WEIGHT * step]
        bit: uint64_t = cython.cast(uint64_t, codes[row] < 64) << (codes[row] & 63)
        odd: int64_t = not before >= weight > 0
        if not even & bit:
            for column in range(width):
                odd |= (lines[WEIGHT * step + column] != before) | (
                    values[column] != values[column]
                )
            even |= 0 if odd or has_gaps else bit
        if not odd:  # the usual row: with no gaps so far, one division serves every column
            share: float = weight / (before + weight)
            for column in range(width):
                _add_one(lines + column, step, before, weight, share, values[column])
            continue
        for column in range(width if weight > 0 else 0):
            gap: cython.bint = isnan(values[column])
            _pool(lines + column, step, 0.0 if gap else weight, 0.0 if gap else values[column], 0.0)


def _pool(moment: Doubles, step: Index, weight: float, mean: float, squares: float) -> None:
    """`add_moment` without branches, so that it vectorises. The parts lie `step` apart."""
    before: float = moment[WEIGHT * step]
    centre: float = moment[MEAN * step]
    total: float = before + weight
    # Step from the heavier side, or a faded huge mean would swamp the new one.
    start: float = centre if before >= weight else mean
    gap: float = mean - centre if before >= weight else centre - mean
    share: float = min(before, weight) / max(total, 5e-324)
    moment[WEIGHT * step] = total
    moment[MEAN * step] = start + gap * share
    moment[SQUARES * step] += squares + gap * gap * (max(before, weight) * share)


def describe_moment(moment: Doubles, unit: float) -> dict[str, Any]:
    spare: float = moment[WEIGHT] - unit
    return {
        "count": moment[WEIGHT] / unit,
        "mean": moment[MEAN],
        "std": sqrt(moment[SQUARES] / spare) if spare > 1e-12 * unit else None,
    }


class Moments:
    """A moment for each row (a feature, say) and class."""

    def __init__(self) -> None:
        self.grid = Grid()
        self.classes = 0

    def at(self, row: Index, klass: Index) -> Doubles:
        return self.grid.data + row * self.grid.stride + klass * MOMENT_SIZE

    def add_numbers(self, event: Event, klass: Index, weight: float) -> Index:
        """Add each number of an event to the row of its slot. Returns how many cells are left."""
        column: Doubles = self.at(0, klass)
        stride: Index = self.grid.stride
        others: Index = 0
        before: float = NAN
        share: float = 0.0
        cell: Index
        for cell in range(event.size):
            if event.kinds[cell] != NUMBER:
                others += 1
                continue
            moment: Doubles = column + event.slots[cell] * stride
            if moment[WEIGHT] != before:  # most fields weigh the same, and share a division
                if not moment[WEIGHT] >= weight > 0:
                    add_moment(moment, weight, event.numbers[cell], 0.0)
                    continue
                before = moment[WEIGHT]
                share = weight / (before + weight)
            _add_one(moment, 1, before, weight, share, event.numbers[cell])
        return others

    def reserve(self, rows: Index, classes: Index) -> None:
        self.classes = max(self.classes, classes)
        self.grid.reserve(rows, classes * MOMENT_SIZE)

    def rescale(self, factor: float) -> None:
        cells = self.grid.array()
        cells[:, WEIGHT::MOMENT_SIZE] *= factor
        cells[:, SQUARES::MOMENT_SIZE] *= factor

    def absorb(self, other: "Moments", class_slots: Any, row_slots: Any, factor: float) -> None:
        row: Index
        klass: Index
        our_classes: list[Any] = class_slots.tolist()
        for row, our_row in enumerate(row_slots.tolist()):
            for klass in range(other.classes):
                theirs: Doubles = other.at(row, klass)
                if theirs[WEIGHT] > 0:
                    ours: Doubles = self.at(our_row, our_classes[klass])
                    add_moment(
                        ours, theirs[WEIGHT] * factor, theirs[MEAN], theirs[SQUARES] * factor
                    )

    def dump(self) -> Any:
        return self.grid.array()

    def restore(self, stored: Any) -> None:
        """Take stored moments of the size already reserved."""
        checked(stored, self.grid.array().shape, -1e300)
        means = stored[:, MEAN::MOMENT_SIZE]
        checked(means, means.shape, -2e100, 2e100)
        sums = np.delete(stored, np.s_[MEAN::MOMENT_SIZE], axis=1)
        checked(sums, sums.shape)
        self.grid.assign(stored)
