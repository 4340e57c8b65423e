"""A smooth calibration curve: a logistic regression of the labels on the model's log odds.

It is Platt's scaling with two more terms. Squashed log odds bend it for a model that is far too
sure, and being the prediction shifts it for a model that decides on more than its score.
"""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, exp, fabs, log, memcpy, memset
    from streamnb._kernels.base.grid import Grid
    from streamnb._kernels.stats.ldl import add_outer

    BINS = HALF_BINS = STEP_BITS = WIDTH = GROUP_BITS = GROUPS = 0  # set in the .pxd files
    CONSTANT, SQUASHED, LOG_ODDS, CHOSEN, TERMS = range(5)
    Row: Any = None
    Factor: Any = None
    Group = Any

_MOST_LOG_ODDS = 28  # one in a million million: beyond it, only the order of scores means anything
# How firmly each weight is held to that of a calibrated model. Only many labels move the last.
_PRECISIONS = 0.1, 0.1, 2.5, 10.0
_LONGEST_STEP = cython.declare(cython.double, 4.0)  # in log odds, as Newton's steps can overshoot
_SETTLED = cython.declare(cython.double, 0.01)  # a step after which the next is a hundredth of it
_MOST_STEPS = cython.declare(cython.int, 30)


def _describe_cells() -> Any:
    """Each cell's terms, and then its probability, taken at the middle of its bin."""
    doublings, part = np.divmod(np.arange(HALF_BINS) + 0.5, 1 << STEP_BITS)
    halvings, rest = np.divmod(2**doublings * (1 + part / (1 << STEP_BITS)) - 1, 1)
    distances = 0.5 ** (halvings + 1) * (1 - rest / 2)
    upper = np.minimum(np.log1p(-distances) - np.log(distances), _MOST_LOG_ODDS)
    odds = np.tile(np.r_[-np.flip(upper), upper], 2)
    chosen = np.arange(2 * BINS) >= BINS
    grid: Grid = Grid()
    terms = np.ones(2 * BINS), np.arcsinh(odds / 2), odds, chosen
    grid.assign(np.column_stack([*terms, 1 / (1 + np.exp(-odds))]))
    return grid


_CELLS = cython.declare(Grid, _describe_cells())
_PRIOR = cython.declare(Grid, Grid())
_PRIOR.assign([_PRECISIONS])


class Curve:
    """Scratch memory: `clear` it, `add` labels, `fit` it, and read each cell's `chance`."""

    groups: Any
    weights: Any

    def clear(self) -> None:
        memset(self.groups, 0, cython.sizeof(self.groups))

    def add(self, cell: Index, labels: float, positives: float) -> None:
        group: Group = self.groups + (cell >> GROUP_BITS)
        terms: Doubles = _CELLS.row(cell)
        term: Index
        for term in range(TERMS):
            group.terms[term] += labels * terms[term]
        group.labels += labels
        group.positives += positives

    def trust(self, cell: Index, labels: float) -> None:
        """Add labels that bear out the model's own probability."""
        self.add(cell, labels, labels * _CELLS.row(cell)[TERMS])

    def fit(self) -> None:
        used: Index = 0
        at: Index
        term: Index
        for at in range(GROUPS):
            if self.groups[at].labels > 0:
                self.groups[used] = self.groups[at]
                for term in range(TERMS):
                    self.groups[used].terms[term] /= self.groups[used].labels
                used += 1
        memset(self.weights, 0, cython.sizeof(self.weights))
        for at in range(_MOST_STEPS):
            if self._improve(used, at == 0) < _SETTLED and at:
                break

    def chance(self, cell: Index) -> float:
        return self._chance_of(_CELLS.row(cell))

    def _chance_of(self, terms: Doubles) -> float:
        odds: float = 0.0
        term: Index
        for term in range(TERMS):
            odds += self.weights[term] * terms[term]
        return 1 / (1 + exp(min(-odds, 700.0)))

    def _improve(self, groups: Index, is_first: cython.bint) -> float:
        """One step of reweighted least squares. Returns the most that it moved a weight."""
        factor, row = cython.declare(Factor), cython.declare(Row)
        memset(factor, 0, cython.sizeof(factor))
        at: Index
        term: Index
        for term in range(TERMS):
            factor[term * WIDTH + term] = _PRIOR.data[term]
            factor[term * WIDTH + TERMS] = (term == LOG_ODDS) - self.weights[term]
        for at in range(groups):
            group: Group = self.groups + at
            memcpy(row, group.terms, cython.sizeof(row))
            # The first step starts from each group's own share of positives.
            chance: float = min((group.positives + 0.5) / (group.labels + 1), 1 - 1e-9)
            chance = chance if is_first else self._chance_of(row)
            miss: float = group.positives / group.labels - chance
            slope: float = max(chance * (1 - chance), fabs(miss) / _LONGEST_STEP, 1e-12)
            row[TERMS] = miss / slope + (log(chance / (1 - chance)) if is_first else 0.0)
            add_outer(factor, WIDTH, 0, row, group.labels * slope)
        most: float = 0.0
        for term in range(TERMS - 1, -1, -1):
            row[term] = factor[term * WIDTH + TERMS]
            for at in range(term + 1, TERMS):
                row[term] -= factor[term * WIDTH + at] * row[at]
            self.weights[term] += row[term]
            most = max(most, fabs(row[term]))
        return most
