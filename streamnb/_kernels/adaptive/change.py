"""Tells when the past has become misleading."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import Index, log
    from streamnb._kernels.base.grid import checked

_JUMP = cython.declare(cython.double, 0.2)  # a change turns this share of right answers wrong
# A lower error rate counts as this, so that a few misses of a rare class prove nothing.
_LEAST_RATE = cython.declare(cython.double, 0.05)
_USUAL = cython.declare(cython.double, 256.0)  # events over which the error rate is averaged
_FEWEST = cython.declare(cython.double, 64.0)  # events, before that average means anything
# In nats of evidence.
_SUSPICION = cython.declare(cython.double, 4.0)
_PROOF = cython.declare(cython.double, 12.0)
_MOST_EVIDENCE = cython.declare(cython.double, 18.0)  # so that it soon drains when errors stop
# A burst of bad labels looks like a change until it ends. The more classes there are, the longer
# it takes to learn them again, so the longer the errors must last. Where labels come in runs, so
# do errors, and they must last longest.
_EVENTS_A_CLASS = cython.declare(cython.int, 16)
_LONGEST_WAIT = cython.declare(cython.int, 512)


class Change:
    """Page's cumulative sum test for a jump in the error rate."""

    error_rate: float
    verdicts: float  # since the last change, up to _USUAL
    evidence: float
    age: float  # events since the evidence was last 0

    def __init__(self) -> None:
        self.forget()

    def note_verdict(self, is_right: cython.bint, classes: Index, has_spells: cython.bint) -> Index:
        """Returns how many events ago a proven change began, or 0."""
        if self.verdicts >= _FEWEST and (self.evidence or not is_right):
            usual: float = max(self.error_rate, _LEAST_RATE)
            odds: float = 1 - _JUMP + (0.0 if is_right else _JUMP / usual)
            self.evidence = max(min(self.evidence + log(odds), _MOST_EVIDENCE), 0.0)
        self.age = self.age + 1 if self.evidence else 0
        if self.evidence < _PROOF:
            self.verdicts = min(self.verdicts + 1, _USUAL)
            self.error_rate += ((not is_right) - self.error_rate) / self.verdicts
        elif self.age >= _LONGEST_WAIT or (
            self.age >= _EVENTS_A_CLASS * classes and not has_spells
        ):
            self.evidence = self.verdicts = 0.0
            return cython.cast(Index, self.age)
        return 0

    def is_unsettled(self) -> cython.bint:
        """Whether the stream seems to be changing, or has only just changed or begun."""
        return self.evidence > _SUSPICION or self.verdicts < _FEWEST

    def forget(self) -> None:
        self.error_rate = self.verdicts = self.evidence = self.age = 0.0

    def dump(self) -> Any:
        return np.array([self.error_rate, self.verdicts, self.evidence, self.age])

    def restore(self, stored: Any) -> None:
        values = checked(stored, (4,), 0, 2.0**40).tolist()
        if (stored[:3] > [1, _USUAL, _MOST_EVIDENCE]).any():
            raise ValueError("the test for a change is out of range")
        self.error_rate, self.verdicts, self.evidence, self.age = values
