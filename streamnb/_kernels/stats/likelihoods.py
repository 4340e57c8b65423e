"""Scores the numbers of an event together, with one logarithm a class in place of one a field."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, Lanes, Vectorised, log
    from streamnb._kernels.base.grid import Grid
    from streamnb._kernels.stats.buckets import exponent_of, mantissa_of
    from streamnb._kernels.stats.normals import (
        CENTRE,
        HALF_PRECISION,
        NORMAL_SIZE,
        add_class_densities,
    )

    # A field's row starts with a version and with what `fit_spreads` returned. Its normals follow.
    BY_PRODUCT, HEADER = 1, 2
    MOST_POINTS = 64

_LN2 = cython.declare(cython.double, 0.6931471805599453)
_LOG_PI = cython.declare(cython.double, 1.1447298858494002)


class Likelihoods:
    """After `start`, the owner lists points with their fields' rows, and may multiply `shares`."""

    rows: Any
    points: Doubles

    def __init__(self) -> None:
        self.shares, self.classes, self.has_shares = Grid(1, 0), 0, False
        self.sums = Grid(0, 2)  # by class: a product of half precisions, and the rest of its score
        self.logs = Grid(0, 4)  # by class: what `_log` keeps of that product, and of its shares

    def reserve(self, classes: Index) -> None:
        self.classes, self.has_shares = classes, True
        self.shares.reserve(1, classes)
        self.sums.reserve(classes, 0)
        self.logs.reserve(classes, 0)

    def start(self) -> None:
        klass: Index
        for klass in range(self.classes if self.has_shares else 0):
            self.shares.data[klass] = 1.0
        self.has_shares = False

    def add_to(self, scores: Doubles, listed: Index) -> None:
        """Add each class's log likelihood of the first so many points, and start afresh."""
        count: Index = 0
        at: Index
        for at in range(listed):
            row: Doubles = self.rows[at]
            if row[BY_PRODUCT]:
                self.rows[count], self.points[count] = row, self.points[at]
                count += 1
            else:
                add_class_densities(row + HEADER, self.classes, self.points[at], scores)
        if count:
            _sum_all(self, count)
        klass: Index
        for klass in range(self.classes if count else 0):
            sums: Doubles = self.sums.data + 2 * klass
            scores[klass] += (
                0.5 * (_log(sums[0], self.logs.data + 4 * klass) - count * _LOG_PI) + sums[1]
            )
        for klass in range(self.classes if self.has_shares else 0):
            scores[klass] += _log(self.shares.data[klass], self.logs.data + 4 * klass + 2)
        self.start()


def _log(value: float, last: Doubles) -> float:
    """A model that isn't learning asks for the same logarithms again and again."""
    if value != last[0] or not value:
        last[0], last[1] = value, log(value)
    return last[1]


def _sum_all(listed: Likelihoods, count: Index) -> Vectorised:
    """Write `sums`. With a constant number of classes at a time, they stay in registers."""
    klass: Index = 0
    while listed.classes - klass >= 3:
        _sum_classes(listed, count, klass, 3)
        klass += 3
    if listed.classes - klass == 2:
        _sum_classes(listed, count, klass, 2)
    elif listed.classes - klass == 1:
        _sum_classes(listed, count, klass, 1)


def _sum_classes(listed: Likelihoods, count: Index, first: Index, width: Index) -> None:
    rests = cython.declare(Lanes)
    products = cython.declare(Lanes)
    lane: Index
    for lane in range(width):
        rests[lane], products[lane] = 0.0, 1.0
    at: Index
    for at in range(count):
        normal: Doubles = listed.rows[at] + HEADER + first * NORMAL_SIZE
        for lane in range(width):
            gap: float = listed.points[at] - normal[lane * NORMAL_SIZE + CENTRE]
            rests[lane] -= gap * gap * normal[lane * NORMAL_SIZE + HALF_PRECISION]
            products[lane] *= normal[lane * NORMAL_SIZE + HALF_PRECISION]
        if at & 7 == 7:  # eight factors can't overflow
            for lane in range(width):
                rests[lane] += 0.5 * _LN2 * exponent_of(products[lane])
                products[lane] = 1 + mantissa_of(products[lane])
    for lane in range(width):
        sums: Doubles = listed.sums.data + 2 * (first + lane)
        sums[0], sums[1] = products[lane], rests[lane]
