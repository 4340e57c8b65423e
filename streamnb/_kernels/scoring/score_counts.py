"""A histogram of each class's probabilities, small enough to keep for many periods."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, Integers, int64_t, memcpy
    from streamnb._kernels.base.grid import Grid, checked

    STEP_BITS = HALF_BINS = BINS = CELLS = 0  # set in score_counts.pxd

_MOST = cython.declare(cython.double, 1e18)  # of anything counted


def score_bin(probability: float) -> Index:
    """Bins widen with the log odds. A double's bits stand in for both of the logarithms."""
    distance: float = probability if probability < 0.5 else 1 - probability
    bits: int64_t = 0
    memcpy(cython.address(bits), cython.address(distance), 8)
    halvings: float = 1 + max((cython.cast(int64_t, 1022) << 52) - bits, 0) / 4503599627370496.0
    memcpy(cython.address(bits), cython.address(halvings), 8)
    step: Index = (bits >> (52 - STEP_BITS)) - (1023 << STEP_BITS)
    return HALF_BINS - 1 - step if probability < 0.5 else HALF_BINS + step


class ScoreCounts:
    """For each class and cell, how many events had another label or none, and how many had it.

    A cell is a bin of the class's probability, plus `BINS` if the class was the prediction.
    """

    def __init__(self) -> None:
        self.counts = Grid(0, 2 * CELLS)
        self.total = self.right = 0.0

    def add(self, cells: Integers, classes: Index, label: Index, is_right: cython.bint) -> None:
        if classes > self.counts.rows:
            self.reserve(classes)
        counts: Doubles = self.counts.data
        klass: Index
        for klass in range(classes):
            counts[2 * (klass * CELLS + cells[klass]) + (klass == label)] += 1
        self.total += 1
        self.right += is_right

    def reserve(self, classes: Index) -> None:
        """A class had no probability in the events that were counted before it was met."""
        known: Index = self.counts.rows
        if classes > known:
            self.counts.reserve(classes, 2 * CELLS)
            self.counts.array()[known:, 0] = self.total

    def absorb(self, other: Any, kept: float = 1.0) -> None:
        """Add the other's counts to this share of our own."""
        table: ScoreCounts = other
        self.reserve(table.counts.rows)
        table.reserve(self.counts.rows)
        klass: Index
        at: Index
        for klass in range(self.counts.rows):
            ours: Doubles = self.counts.row(klass)
            theirs: Doubles = table.counts.row(klass)
            for at in range(2 * CELLS):
                ours[at] = ours[at] * kept + theirs[at]
        self.total = self.total * kept + table.total
        self.right = self.right * kept + table.right

    def predicted(self) -> Any:
        """Without the events that had no prediction, which lie in each class's first cell."""
        unpredicted: float = self.total - self.counts.array()[:, 2 * BINS :].sum()
        if unpredicted < 1:
            return self
        table: ScoreCounts = ScoreCounts()
        table.absorb(self)
        klass: Index
        for klass in range(table.counts.rows):
            first: Doubles = table.counts.row(klass)
            positives: float = min(first[1], unpredicted)
            first[0] = max(first[0] - (unpredicted - positives), 0.0)
            first[1] -= positives
        table.total -= unpredicted
        return table

    def dump(self) -> Any:
        """The sizes, then the place of each count that isn't 0, then those counts."""
        counts = self.counts.array().ravel()
        used = np.flatnonzero(counts)
        return np.r_[self.counts.rows, self.total, self.right, used, counts[used]]

    @staticmethod
    def restored(stored: Any, most_classes: Index) -> Any:
        checked(stored, (max(len(stored) | 1, 3),), 0, _MOST)
        used, values = stored[3:].reshape(2, (len(stored) - 3) // 2)
        table: ScoreCounts = ScoreCounts()
        counts = np.zeros((int(min(stored[0], most_classes)), 2 * CELLS))
        counts.ravel()[checked(used, used.shape, 0, counts.size - 1).astype(np.int64)] = values
        table.counts.assign(counts)
        table.total, table.right = stored[1], stored[2]
        return table
