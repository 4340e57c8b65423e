"""Weighted means and variances that stay accurate on any offset, and merge exactly."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.c import Doubles, Index, isnan, sqrt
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
    weight: float = 0.0
    first: float = 0.0
    second: float = 0.0
    position: Index
    for position in range(start, count):
        gap: float = values[position] - origin
        if not isnan(gap):
            weight += weights[position]
            first += weights[position] * gap
            second += weights[position] * gap * gap
    offset: float = first / weight
    squares: float = second - first * offset
    if squares >= second * 1e-3:
        add_moment(moment, weight, origin + offset, squares)
        return
    # The origin was a light outlier, and the subtraction has cost too many digits.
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
