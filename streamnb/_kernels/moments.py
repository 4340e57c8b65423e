"""Weighted means and variances that stay accurate on any offset, and merge exactly."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.c import Doubles, Index, Lanes, isnan, sqrt
    from streamnb._kernels.event import NUMBER, Event
    from streamnb._kernels.grid import Grid, checked

    # A moment is three doubles; SQUARES is the weighted sum of squared deviations from the mean.
    WEIGHT, MEAN, SQUARES, MOMENT_SIZE = range(4)


def add_moment(moment: Doubles, weight: float, mean: float, squares: float) -> None:
    """Pool two samples (Chan et al.). For a single value, `squares` is 0 and this is Welford."""
    before: float = moment[WEIGHT]
    if before > 0:
        gap: float = mean - moment[MEAN]
        total: float = before + weight
        share: float = weight / total
        moment[WEIGHT] = total
        if share <= 0.5:
            moment[MEAN] += gap * share
            moment[SQUARES] += squares + gap * gap * (before * share)
        else:  # step from the heavier side, or a faded huge mean would swamp the new one
            share = before / total
            moment[MEAN] = mean - gap * share
            moment[SQUARES] += squares + gap * gap * (weight * share)
    else:
        moment[WEIGHT], moment[MEAN], moment[SQUARES] = weight, mean, squares


def add_sample(moment: Doubles, values: Doubles, weights: Doubles, count: Index) -> None:
    """Pool many values with positive weights at once, skipping NaN."""
    start: Index = 0
    while start < count and isnan(values[start]):
        start += 1
    if start == count:
        return
    # Sums about one of the values keep their precision, and a constant has no spread at all.
    origin: float = values[start]
    sums = cython.declare(Lanes)
    firsts = cython.declare(Lanes)
    seconds = cython.declare(Lanes)
    lane: Index
    position: Index
    for lane in range(4):
        sums[lane] = firsts[lane] = seconds[lane] = 0.0
    tail: Index = count - (count - start) % 4
    for position in range(start, tail, 4):
        for lane in range(4):
            gap: float = values[position + lane] - origin
            sums[lane] += weights[position + lane]
            firsts[lane] += weights[position + lane] * gap
            seconds[lane] += weights[position + lane] * gap * gap
    weight: float = sums[0] + sums[1] + sums[2] + sums[3]
    first: float = firsts[0] + firsts[1] + firsts[2] + firsts[3]
    second: float = seconds[0] + seconds[1] + seconds[2] + seconds[3]
    offset: float = first / weight
    squares: float = second - first * offset
    # Otherwise there are gaps, or the origin was a light outlier and has cost too many digits.
    if weight > 0 and squares >= second * 1e-3:
        add_moment(moment, weight, origin + offset, squares)
        start = tail
    for position in range(start, count):
        if not isnan(values[position]):
            add_moment(moment, weights[position], values[position], 0.0)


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
        cell: Index
        for cell in range(event.size):
            if event.kinds[cell] == NUMBER:
                add_moment(column + event.slots[cell] * stride, weight, event.numbers[cell], 0.0)
            else:
                others += 1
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
