"""Adds up the experts' log posteriors, with a trust in each that is learned from its record."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.adaptive.adagrad import Weights, adagrad_step
    from streamnb._kernels.adaptive.opinions import Opinions
    from streamnb._kernels.base.c import (
        Doubles,
        Index,
        Vectorised,
        exp,
        fabs,
        log,
        memcpy,
        memset,
        sqrt,
    )
    from streamnb._kernels.base.grid import Grid, checked
    from streamnb._kernels.base.logmath import best_of, softmax

    BANDS = 8

# Variances: of a trust at first, and of its drift with each event.
_FIRST_SPREAD = cython.declare(cython.double, 0.2)
_DRIFT = cython.declare(cython.double, 1e-6)
_DRIFT_IN_A_CHANGE = cython.declare(cython.double, 3e-3)
# The true curvature is near 0 at a confident mistake, which would let one label undo the trusts. So
# this share of it is taken from the slope's square.
_CAUTION = cython.declare(cython.double, 0.1)
_MOST_WEIGHT = cython.declare(cython.double, 100.0)  # in size, so that scores stay finite
_LITTLE_TRUST = cython.declare(cython.double, 0.1)  # an expert with less is idle
# AdaGrad's settings, for the calibration.
_RATE = cython.declare(cython.double, 0.05)
_DAMPING = cython.declare(cython.double, 4.0)
_LEAST_FACTOR = cython.declare(cython.double, 0.1)  # positive, so the likeliest class never changes
_MOST_DOUBT = cython.declare(cython.double, 0.5)  # of the way, which makes a certainty 0.75


class Stacker:
    """A softmax regression on the first few opinions. Fitting it by log loss calibrates it.

    It is a Kalman filter on the trusts: `spreads` says how unsure each is, and how they depend on
    one another. Experts mostly agree, so steps along the gradient alone are slow to tell them
    apart.
    """

    slopes: Doubles
    gains: Doubles

    def __init__(self, opinions: Opinions, experts: list[Any]) -> None:
        """`experts` are their rows in the table, in the order of their opinions."""
        self.opinions = opinions
        self.first_trust = {row.name: row.first_trust for row in experts}
        self.weights = Grid(len(experts), 1)  # owns `trusts`
        self.trusts: Doubles = self.weights.data
        self.spreads = Grid(len(experts), len(experts))
        self.verdict = Grid(2, 0)  # by outcome: the score, and the probability
        self.forget()

    def combine(self) -> None:
        """Reach the verdict. Its highest probability is the `confidence`."""
        size: Index = self.opinions.size
        scores: Doubles = self.verdict.data
        memset(scores, 0, size * cython.sizeof(cython.double))
        scores[size - 1] = self.opinions.rest
        expert: Index
        at: Index
        for expert in range(self.weights.rows):
            if self.opinions.spoke.data[expert]:
                trust: float = self.trusts[expert]
                opinion: Doubles = self.opinions.scores.data + expert * self.opinions.scores.stride
                for at in range(size):
                    scores[at] += trust * opinion[at]
        probabilities: Doubles = scores + self.verdict.stride
        memcpy(probabilities, scores, size * cython.sizeof(cython.double))
        softmax(probabilities, size, 1)
        self.confidence = probabilities[best_of(probabilities, size, 1)]

    def is_idle(self, expert: Index) -> cython.bint:
        return fabs(self.trusts[expert]) < _LITTLE_TRUST

    def learn(self, outcome: Index, weight: float, is_changing: cython.bint) -> None:
        """A step on the last verdict, reached before the experts saw the label."""
        probabilities: Doubles = self.verdict.data + self.verdict.stride
        expert: Index
        for expert in range(self.weights.rows):
            self.slopes[expert] = 0.0
            if self.opinions.spoke.data[expert]:
                opinion: Doubles = self.opinions.scores.data + expert * self.opinions.scores.stride
                self.slopes[expert] = _slope(opinion, probabilities, self.opinions.size, outcome)
        odds: float = probabilities[outcome] / max(1 - probabilities[outcome], 1e-9)
        curvature: float = _CAUTION + (1 - _CAUTION) * odds
        self._filter(weight, curvature, _DRIFT_IN_A_CHANGE if is_changing else _DRIFT)
        # Betting against an expert pays only while it is out of date. The first, though, is the
        # prior, which the others may count too often.
        for expert in range(1, 1 if is_changing else self.weights.rows):
            if self.trusts[expert] < 0:
                self._lift(expert)
        for expert in range(self.weights.rows):
            self.trusts[expert] = max(min(self.trusts[expert], _MOST_WEIGHT), -_MOST_WEIGHT)

    def _lift(self, expert: Index) -> None:
        """Bring a trust up to 0, and move those that depend on it."""
        spreads: Doubles = self.spreads.row(expert)
        step: float = -self.trusts[expert] / spreads[expert]
        other: Index
        for other in range(self.weights.rows):
            self.trusts[other] += step * spreads[other]

    def _filter(self, weight: float, curvature: float, drift: float) -> Vectorised:
        """Move the trusts and narrow the spreads. `curvature` is per square of the slope."""
        size: Index = self.weights.rows
        spreads: Doubles = self.spreads.data
        gains: Doubles = self.gains
        total: float = 1 / weight
        expert: Index
        other: Index
        for expert in range(size):
            if spreads[expert * (size + 1)] < _FIRST_SPREAD:
                spreads[expert * (size + 1)] += drift
            gains[expert] = 0.0
        for expert in range(size):
            slope: float = self.slopes[expert]
            for other in range(size if slope else 0):
                gains[other] += spreads[expert * size + other] * slope
        for expert in range(size):
            total += curvature * gains[expert] * self.slopes[expert]
        share: float = curvature / total
        for expert in range(size):
            gain: float = gains[expert]
            self.trusts[expert] += gain / total
            for other in range(size):
                spreads[expert * size + other] -= gain * gains[other] * share

    def forget(self) -> None:
        self.weights.array()[:, 0] = list(self.first_trust.values())
        self.spreads.array()[:] = _FIRST_SPREAD * np.eye(self.weights.rows)

    def dump(self) -> dict[str, Any]:
        trusts = dict(zip(self.first_trust, self.weights.array()[:, 0].tolist(), strict=True))
        return {"trusts": trusts, "spreads": self.spreads.array()}

    def restore(self, state: dict[str, Any]) -> None:
        if state["trusts"].keys() != self.first_trust.keys():
            raise ValueError("a stacker weighs the wrong experts")
        size: Index = self.weights.rows
        trusts = np.array([state["trusts"][name] for name in self.first_trust])
        self.weights.array()[:, 0] = checked(trusts, (size,), -_MOST_WEIGHT, _MOST_WEIGHT)
        spreads = checked(state["spreads"], (size, size), -1, 1)
        if (spreads != spreads.T).any() or np.linalg.eigvalsh(spreads).min() <= 0:
            raise ValueError("a stacker's spreads are not a covariance")
        self.spreads.array()[:] = spreads


class Calibration:
    """Sharpens or softens a verdict, by a factor learned for each band of its confidence.

    A stacker alone can't say that some labels are wrong however plain the case.
    """

    def __init__(self) -> None:
        self.weights = Grid(BANDS + 2, 2)  # owns `factors`
        self.factors = cython.cast(Weights, self.weights.data)
        self.scratch = Grid(2, 0)  # by class: the last scores as they came, and as adjusted
        self.band, self.upper = 0, 0.0  # where they fell, and how far toward the next band
        self.forget()

    def adjust(self, scores: Doubles, size: Index, confidence: float) -> None:
        self.size = size
        position: float = BANDS * sqrt(1 - confidence) if 0 < confidence < 1 else 0.0
        self.band = cython.cast(Index, position)
        self.upper = position - self.band
        ends: Weights = self.factors + self.band
        factor: float = ends[0].value * (1 - self.upper) + ends[1].value * self.upper
        adjusted: Doubles = self.scratch.data + self.scratch.stride
        klass: Index
        for klass in range(self.size):
            self.scratch.data[klass] = scores[klass]
            scores[klass] = adjusted[klass] = scores[klass] * factor

    def learn(self, klass: Index, weight: float) -> None:
        probabilities: Doubles = self.scratch.data + self.scratch.stride
        softmax(probabilities, self.size, 1)
        slope: float = weight * _slope(self.scratch.data, probabilities, self.size, klass)
        ends: Weights = self.factors + self.band
        side: Index
        for side in range(2):
            share: float = self.upper if side else 1 - self.upper
            step: float = adagrad_step(ends + side, slope * share, _RATE, _DAMPING)
            ends[side].value = max(min(ends[side].value + step, _MOST_WEIGHT), _LEAST_FACTOR)

    def forget(self) -> None:
        self.weights.array()[:] = 1.0, 0.0

    def dump(self) -> Any:
        return self.weights.array()

    def restore(self, stored: Any) -> None:
        factors = checked(stored, (BANDS + 2, 2), 0, 1e30)[:, 0]
        checked(factors, factors.shape, _LEAST_FACTOR, _MOST_WEIGHT)
        self.weights.array()[:] = stored


def soften(scores: Doubles, prior: Doubles, classes: Index, doubt: float) -> None:
    """Take the likeliest class's probability toward a half, or toward its prior if that is more.

    No label has taught this: an event of no known class never gets one. The others share what it
    loses by their priors, so it stays the likeliest.
    """
    best: Index = best_of(scores, classes, 1)
    klass: Index
    others: float = 0.0
    total: float = 0.0
    for klass in range(classes):
        others += exp(prior[klass]) if klass != best else 0.0
        total += exp(scores[klass] - scores[best])
    lost: float = _MOST_DOUBT * doubt * (1 / total - max(1 - others, 0.5))
    if lost <= 0 or others <= 0:
        return
    top: float = scores[best]
    for klass in range(classes):
        gained: float = -lost if klass == best else lost * exp(prior[klass]) / others
        scores[klass] = log(exp(scores[klass] - top) / total + gained + 1e-300)


def _slope(scores: Doubles, probabilities: Doubles, classes: Index, klass: Index) -> float:
    """How fast the log probability of the class rises as more of these scores is mixed in."""
    slope: float = scores[klass]
    other: Index
    for other in range(classes):
        slope -= probabilities[other] * scores[other]
    return slope
