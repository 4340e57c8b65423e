"""Pools the experts' log posteriors, with a trust in each that is learned from their record."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.c import Doubles, Index, log, memcpy, memset, sqrt
    from streamnb._kernels.grid import Grid, checked
    from streamnb._kernels.logs import best_of, softmax

    TRUST, SQUARES = range(2)

# Past about this many nats, an expert's certainty counts for less and less.
_SOFT_CAP = cython.declare(cython.double, 4.0)


class Opinions:
    """What each expert says of the event at hand, by class."""

    def __init__(self, experts: Index) -> None:
        self.scores, self.spoke = Grid(experts, 0), Grid(1, experts)

    def hear(self, expert: Index, spoke: cython.bint) -> None:
        """Take the log posterior that the expert has written in its row of `scores`."""
        self.spoke.data[expert] = spoke
        if not spoke:
            return
        opinion: Doubles = self.scores.data + expert * self.scores.stride
        top: float = opinion[best_of(opinion, self.scores.width, 1)]
        last: float = top
        softened: float = 0.0
        klass: Index
        for klass in range(self.scores.width):
            if opinion[klass] == top:
                opinion[klass] = 0.0
                continue
            if opinion[klass] != last:  # of many classes, most share the lowest score
                last = opinion[klass]
                softened = -_SOFT_CAP * log(
                    1 + (top - last if top - last < 1e4 else 1e4) / _SOFT_CAP
                )
            opinion[klass] = softened


class Pool:
    """A softmax regression on the first few opinions. Fitting it by log loss calibrates it."""

    def __init__(self, opinions: Opinions, first_trust: tuple[float, ...]) -> None:
        self.opinions, self.first_trust = opinions, first_trust
        self.records = Grid(len(first_trust), 2)
        self.verdict = Grid(2, 0)  # by class: the score, and the probability
        self.forget()

    def combine(self) -> float:
        """Reach the verdict, and return its highest probability."""
        classes: Index = self.verdict.width
        scores: Doubles = self.verdict.data
        memset(scores, 0, classes * cython.sizeof(cython.double))
        expert: Index
        klass: Index
        for expert in range(self.records.rows):
            if self.opinions.spoke.data[expert]:
                trust: float = self.records.data[2 * expert + TRUST]
                opinion: Doubles = self.opinions.scores.data + expert * self.opinions.scores.stride
                for klass in range(classes):
                    scores[klass] += trust * opinion[klass]
        probabilities: Doubles = scores + self.verdict.stride
        memcpy(probabilities, scores, classes * cython.sizeof(cython.double))
        softmax(probabilities, classes, 1)
        return probabilities[best_of(probabilities, classes, 1)]

    def learn(self, klass: Index, weight: float) -> None:
        """An AdaGrad step on the last verdict, reached before the experts saw the label."""
        probabilities: Doubles = self.verdict.data + self.verdict.stride
        expert: Index
        other: Index
        for expert in range(self.records.rows):
            if self.opinions.spoke.data[expert]:
                opinion: Doubles = self.opinions.scores.data + expert * self.opinions.scores.stride
                slope: float = opinion[klass]
                for other in range(self.verdict.width):
                    slope -= probabilities[other] * opinion[other]
                slope *= weight
                record: Doubles = self.records.data + 2 * expert
                record[SQUARES] = record[SQUARES] * 0.999 + slope * slope
                record[TRUST] += 0.1 * slope / sqrt(record[SQUARES] + 4)

    def forget(self) -> None:
        self.records.array()[:] = [(trust, 0.0) for trust in self.first_trust]

    def dump(self) -> Any:
        return self.records.array()

    def restore(self, stored: Any) -> None:
        checked(stored, (self.records.rows, 2), -1e30, 1e30)
        checked(stored[:, SQUARES], (self.records.rows,))
        self.records.assign(stored)
