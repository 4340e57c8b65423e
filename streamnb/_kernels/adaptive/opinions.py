"""What the experts say of one event, and a record of that to keep until its label comes."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import (
        Doubles,
        Index,
        Integers,
        PyBytes_FromStringAndSize,
        Shorts,
        floor,
        int64_t,
        log,
        memcpy,
        memset,
    )
    from streamnb._kernels.base.grid import Grid
    from streamnb._kernels.base.logmath import best_of

    NAMED, OUTCOMES, MOST_EXPERTS, HEADER_SIZE = 3, 4, 14, 20
    Record = Any
    Records = Any

# In nats. An expert's certainty counts for less and less, and never for more than this.
_SOFT_CAP = cython.declare(cython.double, 16.0)
_WIDEST_GAP = cython.declare(cython.double, 1e4)  # stands in for infinity, which has no soft cap
_STEPS = cython.declare(cython.double, 2000.0)  # to a nat in a record, so that the cap fits 16 bits
_HARD = cython.declare(cython.int, 1 << 15)  # a record's `spoke` has this bit if `is_hard`


class Opinions:
    """By expert, a score for each of `size` outcomes. The outcomes are the classes.

    A record has room for four. Of more classes it keeps the likeliest three, and the rest as one
    outcome: there an expert's score is its mean by the probabilities served, and `rest`, their
    entropy, makes up for their number. A stacker then gives the four the probabilities that it did.
    """

    named: Integers  # the classes of the first outcomes, if it `has_rest`
    is_hard: bool  # the costly experts were asked
    experts: Integers  # by bit of a record's `spoke`, or -1 where no expert has that bit

    def __init__(self, bits: list[int]) -> None:
        self.scores, self.spoke = Grid(len(bits), 0), Grid(1, len(bits))
        for bit in range(MOST_EXPERTS):
            self.experts[bit] = bits.index(bit) if bit in bits else -1

    def begin(self) -> None:
        """Make the outcomes the classes."""
        self.size, self.has_rest, self.rest = self.scores.width, False, 0.0

    def hear(self, expert: Index, spoke: cython.bint) -> None:
        """Take the log posterior that the expert has written in its row of `scores`."""
        self.spoke.data[expert] = spoke
        if not spoke:
            return
        opinion: Doubles = self.scores.data + expert * self.scores.stride
        top: float = opinion[0]
        klass: Index
        for klass in range(1, self.size):
            top = max(top, opinion[klass])
        for klass in range(self.size):
            gap: float = top - opinion[klass] if top - opinion[klass] < _WIDEST_GAP else _WIDEST_GAP
            opinion[klass] = -gap * _SOFT_CAP / (_SOFT_CAP + gap)

    def outcome_of(self, klass: Index) -> Index:
        """-1 for a class that the experts didn't know."""
        if not self.has_rest:
            return klass if klass < self.size else -1
        outcome: Index = 0
        while outcome < NAMED and self.named[outcome] != klass:
            outcome += 1
        return outcome

    def choice(self, expert: Index) -> Index:
        """The outcome that this expert named, or -1."""
        return best_of(self.scores.row(expert), self.size, 1) if self.spoke.data[expert] else -1

    def pack(self, probabilities: Doubles, clock: int64_t) -> bytes:
        record = cython.declare(Record)
        memset(cython.address(record), 0, cython.sizeof(Record))
        record.clock, record.outcomes = clock, min(self.size, OUTCOMES + 1)
        record.spoke = _HARD if self.is_hard else 0
        has_rest: cython.bint = self.size > OUTCOMES
        shares: Doubles = probabilities
        total: float = 1e-300
        klass: Index
        if has_rest:
            self._name_likeliest(shares, cython.address(record))
            entropy: float = 0.0
            for klass in range(self.size):
                total += shares[klass]
            for klass in range(self.size):
                shares[klass] /= total
                entropy -= shares[klass] * log(shares[klass]) if shares[klass] > 1e-6 else 0.0
            record.rest = cython.cast(cython.short, entropy * _STEPS)
        out: Shorts = record.scores
        bit: Index
        at: Index
        for bit in range(MOST_EXPERTS):
            expert: Index = self.experts[bit]
            if expert < 0 or not self.spoke.data[expert]:
                continue
            record.spoke |= 1 << bit
            opinion: Doubles = self.scores.row(expert)
            last: float = 0.0 if has_rest else opinion[self.size - 1]
            for klass in range(self.size if has_rest else 0):
                last += shares[klass] * opinion[klass]
            for at in range(min(self.size - 1, NAMED)):  # only differences matter
                score: float = opinion[record.classes[at] if has_rest else at] - last
                out[0] = cython.cast(cython.short, floor(score * _STEPS + 0.5))
                out += 1
        packed: cython.p_char = cython.cast(cython.p_char, cython.address(record))
        return PyBytes_FromStringAndSize(packed, size_of(cython.address(record)))

    def fits(self, record: Records) -> cython.bint:
        """Whether this model can have said that."""
        is_known: cython.bint = not (record.spoke & ~_HARD) >> MOST_EXPERTS
        return is_known and 2 <= record.outcomes <= min(self.scores.width, OUTCOMES + 1)

    def unpack(self, record: Records) -> None:
        """Become what was packed in a record that fits."""
        self.size, self.has_rest = min(record.outcomes, OUTCOMES), record.outcomes > OUTCOMES
        self.rest, self.is_hard = record.rest / _STEPS, record.spoke & _HARD
        stored: Shorts = record.scores
        bit: Index
        at: Index
        for at in range(NAMED):
            self.named[at] = record.classes[at]
        for bit in range(MOST_EXPERTS):
            spoke: Index = record.spoke >> bit & 1
            if self.experts[bit] >= 0:
                self.spoke.data[self.experts[bit]] = spoke
                opinion: Doubles = self.scores.data + self.experts[bit] * self.scores.stride
                for at in range(spoke * (self.size - 1)):
                    opinion[at] = stored[at] / _STEPS
                opinion[self.size - 1] = 0.0
            stored += spoke * (self.size - 1)

    def _name_likeliest(self, probabilities: Doubles, record: Records) -> None:
        """Move the likeliest classes from the probabilities to the record."""
        at: Index
        for at in range(NAMED):
            record.classes[at] = best_of(probabilities, self.size, 1)
            probabilities[record.classes[at]] = -1.0
        for at in range(NAMED):
            probabilities[record.classes[at]] = 0.0


def size_of(record: Records) -> Index:
    """The bytes in use."""
    experts: Index = 0
    bit: Index
    for bit in range(15):
        experts += record.spoke >> bit & 1
    return HEADER_SIZE + 2 * experts * min(record.outcomes - 1, NAMED)


def read_record(packed: bytes, record: Records) -> cython.bint:
    """False if the bytes aren't a record."""
    if not HEADER_SIZE <= len(packed) <= cython.cast(Index, cython.sizeof(Record)):
        return False
    memset(record, 0, cython.sizeof(Record))
    memcpy(record, cython.cast(cython.p_char, packed), len(packed))
    return size_of(record) == len(packed)
