"""An expert for correlated numbers: a heavy-tailed bell for each class, with its own covariance."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.c import Doubles, Index, Integers, isnan, log, sqrt
    from streamnb._kernels.expert import Example, Expert
    from streamnb._kernels.grid import Grid, checked
    from streamnb._kernels.memory import (
        CLASS,
        IS_LEVEL,
        ONE,
        ROW_WIDTH,
        STRIDE,
        WEIGHT,
        Memory,
        whole,
    )

    MAX_AXES = 64

_MOST_CELLS = cython.declare(cython.double, 250_000.0)
_SHRINKAGE = cython.declare(cython.double, 10.0)  # events' worth of the covariance of all classes
_FREEDOM = cython.declare(cython.double, 10.0)  # of Student's t


class Gaussians(Expert):
    """Refitted from the memory's codes whenever those change, so that it shares their scale."""

    axes: Integers
    gaps: Doubles
    rows: Integers

    def __init__(self, memory: Memory) -> None:
        self.memory, self.size = memory, 0
        # By class: the mean, the covariance's upper Cholesky factor, and the weight.
        self.means, self.factors, self.totals = Grid(), Grid(), Grid(1, 0)

    def judge(self, example: Example, scores: Doubles) -> cython.bint:
        size: Index = self.size
        gaps: Doubles = self.gaps
        present: Index = 0
        axis: Index
        for axis in range(size):
            present += not isnan(example.values[self.axes[axis]])
        if not present:
            return False
        lowest: float = 0.0
        klass: Index
        later: Index
        for klass in range(self.means.rows):
            means: Doubles = self.means.row(klass)
            factor: Doubles = self.factors.row(klass)
            for axis in range(size):
                gaps[axis] = example.codes[self.axes[axis]] * (1.0 / ONE) - means[axis]
            distance: float = 0.0
            volume: float = 1.0
            for axis in range(size):
                # Skipping an axis takes its value to be what the earlier axes predict.
                if not isnan(example.values[self.axes[axis]]):
                    surprise: float = gaps[axis] / factor[axis]
                    distance += surprise * surprise
                    volume *= factor[axis]
                    for later in range(axis + 1, size):
                        gaps[later] -= surprise * factor[later]
                factor += size
            density: float = -(_FREEDOM + present) / 2 * log(1 + distance / _FREEDOM) - log(volume)
            lowest = min(lowest, density) if klass else density
            scores[klass] += density
        for klass in range(self.means.rows, self.memory.classes):  # new since the last fit
            scores[klass] += lowest
        return True

    def learn(self, example: Example) -> None:
        if self.memory.is_recoding_due():
            self._fit()

    def forget(self) -> None:
        self._fit()

    def dump(self) -> dict[str, Any]:
        axes = np.array([self.axes[axis] for axis in range(self.size)], dtype=np.float64)
        return {"axes": axes, "means": self.means.array(), "factors": self.factors.array()}

    def restore(self, state: dict[str, Any]) -> None:
        size, classes = len(state["axes"]), len(state["means"])
        if size > MAX_AXES or classes > self.memory.classes:
            raise ValueError("a covariance has too many axes or classes")
        axes = whole(checked(state["axes"], (size,), 0, self.memory.columns.rows - 1))
        self.means.assign(checked(state["means"], (classes, size), -1e9, 1e9))
        self.factors.assign(checked(state["factors"], (classes, size * size), -1e9, 1e9))
        checked(self.factors.array()[:, :: size + 1], (classes, size), 1e-4, 1e9)
        for axis in range(size):
            self.axes[axis] = int(axes[axis])
        self.size = size

    def _fit(self) -> None:
        self._choose_axes()
        size: Index = self.size
        classes: Index = self.memory.classes
        self.means, self.factors = Grid(classes, size), Grid(classes, size * size)
        if not size:
            return
        self.totals = Grid(1, classes)
        horizon: Index = 2_000_000 // (size * size)
        count: Index = self.memory.select(horizon, horizon // 4, self.rows)
        self._find_means(count)
        at: Index
        for at in range(count):
            self._add_scatter(self.rows[at])
        # The codes have a variance near 1, which stands in for one more event.
        scatter, totals = self.factors.array(), self.totals.array().T
        events: float = totals.sum() + 1
        pooled = scatter.sum(axis=0) / events
        pooled[:: size + 1] = pooled[:: size + 1] * (1 + size / events) + 1 / events
        scatter += _SHRINKAGE * pooled
        scatter /= totals + _SHRINKAGE
        scatter[:, :: size + 1] = scatter[:, :: size + 1] * 1.01 + 1e-4
        squares = scatter.reshape(classes, size, size)
        squares[:] = np.linalg.cholesky(squares, upper=True)

    def _choose_axes(self) -> None:
        most: Index = min(MAX_AXES, cython.cast(Index, sqrt(_MOST_CELLS / self.memory.classes)))
        self.size = 0
        at: Index
        for at in range(self.memory.live_count):
            column: Index = self.memory.live[at]
            if self.size < most and not self.memory.columns.row(column)[IS_LEVEL]:
                self.axes[self.size] = column
                self.size += 1

    def _find_means(self, count: Index) -> None:
        size: Index = self.size
        weights: Grid = Grid(self.means.rows, size)
        at: Index
        axis: Index
        for at in range(count):
            entry: Doubles = self.memory.rows.data + self.rows[at] * ROW_WIDTH
            klass: Index = cython.cast(Index, entry[CLASS])
            self.totals.data[klass] += entry[WEIGHT]
            for axis in range(size):
                cell: Index = self.axes[axis] * STRIDE + self.rows[at]
                if not isnan(self.memory.values.data[cell]):
                    weights.data[klass * size + axis] += entry[WEIGHT]
                    self.means.data[klass * size + axis] += entry[WEIGHT] * self.memory.codes[cell]
        for at in range(self.means.rows * size):
            self.means.data[at] /= ONE * weights.data[at] + 1e-9

    def _add_scatter(self, row: Index) -> None:
        size: Index = self.size
        entry: Doubles = self.memory.rows.data + row * ROW_WIDTH
        klass: Index = cython.cast(Index, entry[CLASS])
        gaps: Doubles = self.gaps
        axis: Index
        later: Index
        for axis in range(size):
            cell: Index = self.axes[axis] * STRIDE + row
            gap: float = (
                self.memory.codes[cell] * (1.0 / ONE) - self.means.data[klass * size + axis]
            )
            gaps[axis] = 0.0 if isnan(self.memory.values.data[cell]) else gap
        scatter: Doubles = self.factors.row(klass)
        for axis in range(size):
            scaled: float = gaps[axis] * entry[WEIGHT]
            for later in range(axis, size):
                scatter[later] += scaled * gaps[later]
            scatter += size
