"""The count models: an event is a bag of words, each key a word and its value a count."""

from typing import Any

import cython
import numpy as np

from streamnb._kernels.counts import MAX_WORDS

if not cython.compiled:
    from streamnb._kernels.additive import LINES, Additive
    from streamnb._kernels.block import TILE, Block, in_range
    from streamnb._kernels.c import Doubles, Index, Integers, Lanes, Vectorised, exp
    from streamnb._kernels.core import Core
    from streamnb._kernels.counts import Counts, entry_budget
    from streamnb._kernels.event import Event
    from streamnb._kernels.grid import doubles
    from streamnb._kernels.logs import log_share
    from streamnb._kernels.reader import Reader
    from streamnb._kernels.table import SparseRows, Table


class MultinomialCore(Additive):
    """Words are not fields: the vocabulary sheds its rarest entries where fields would refuse."""

    def __init__(
        self, alpha: float, prior_alpha: float, half_life: float | None, threshold: float = 0.0
    ) -> None:
        Additive.__init__(self, Reader("count"), prior_alpha, half_life)
        self.alpha, self.threshold = alpha, threshold
        self.binary = False
        self.words, self.most_words = Counts(0, MAX_WORDS), MAX_WORDS

    def blank(self) -> Additive:
        return type(self)(self.alpha, self.prior_alpha, None, self.threshold)

    def add_word(self, slot: Index, times: float, scores: Doubles) -> None:
        """Add the evidence of a known word."""
        self.words.add_log_shares(slot, times, self.alpha * self.unit, scores)

    def locate(self, event: Event) -> Index:
        return 0

    def register(self, event: Event) -> None:
        self._resize()

    def grow(self) -> None:
        self.most_words = min(self.words.limit, entry_budget(self.classes.size))
        self.shed()
        self.words.widen(self.classes.size)

    def shed(self) -> None:
        while self.words.names.size > self.most_words:
            self.words.shed()

    def update(self, event: Event, klass: Index, weight: float) -> None:
        cell: Index
        for cell in range(event.size):
            slot: Index = self.words.slot_of(event.keys[cell])
            self.words.add(
                slot, klass, weight * _amount(event.numbers[cell], self.threshold, self.binary)
            )
        self.shed()

    def add_evidence(self, event: Event, scores: Doubles) -> None:
        cell: Index
        for cell in range(event.size):
            slot: Index = self.words.names.find(event.keys[cell])
            times: float = _amount(event.numbers[cell], self.threshold, self.binary)
            if slot >= 0 and times > 0:
                self.add_word(slot, times, scores)

    def takes_numbers(self, key: Any) -> cython.bint:
        return True

    def sum_block(self, block: Block, codes: Integers, weights: Doubles, sums: Doubles) -> None:
        _sum_amounts(block, codes, weights, sums, self.threshold, self.binary)

    def learn_sums(self, key: Any, klass: Index, sums: Doubles) -> None:
        if sums[TILE] > 0:
            self.words.add(self.words.slot_of(key), klass, sums[0])

    def score_numbers(
        self, key: Any, values: Doubles, count: Index, out: Doubles, stride: Index
    ) -> None:
        slot: Index = self.words.names.find(key)
        if slot < 0:
            return
        once: Doubles = self._blank_scores()
        self.add_word(slot, 1.0, once)
        klass: Index
        for klass in range(self.classes.size):
            _add_amounts(
                values, count, once[klass], out + klass * stride, self.threshold, self.binary
            )

    def suits_columns(self, table: Table) -> cython.bint:
        if isinstance(table, SparseRows):  # its loops keep a row of scratch for every column
            sparse: SparseRows = table
            entries: Index = sparse.starts[sparse.rows]
            width: Index = sparse.width
            return entries * 16 > width
        return Additive.suits_columns(self, table)

    def learn_columns(self, table: Table, codes: Integers, weights: Doubles) -> None:
        if not isinstance(table, SparseRows):
            Additive.learn_columns(self, table, codes, weights)
            return
        sparse: SparseRows = table
        # Summed by column first: the zeros cost nothing until they are touched.
        classes: Index = self.classes.size
        memory, seen = np.zeros((sparse.width, classes)), np.zeros(sparse.width, dtype=np.bool_)
        occurs: cython.p_char = cython.cast(cython.p_char, doubles(seen))
        sums: Doubles = doubles(memory)
        row: Index
        for row in range(sparse.rows):
            if weights[row] > 0 and not _sum_entries(
                sparse,
                row,
                weights[row],
                sums + codes[row],
                classes,
                occurs,
                self.threshold,
                self.binary,
            ):
                sparse.fill(row, self.reader, self.event)  # raises, and names the field
        used = np.flatnonzero(seen)
        self.words.fill([sparse.keys[column] for column in used.tolist()], memory[used])

    def score_columns(self, table: Table, out: Doubles) -> None:
        if not isinstance(table, SparseRows):
            Additive.score_columns(self, table, out)
            return
        sparse: SparseRows = table
        classes: Index = self.classes.size
        memory, seen = np.zeros(sparse.width * classes + 4), np.zeros(sparse.width, dtype=np.bool_)
        evidence: Doubles = doubles(memory)
        occurs: cython.p_char = cython.cast(cython.p_char, doubles(seen))
        columns: cython.p_int = sparse.indices
        threshold: float = self.threshold
        binary: cython.bint = self.binary
        row: Index
        entry: Index
        klass: Index
        column: Index
        lane: Index
        lanes = cython.declare(Lanes)
        for entry in range(sparse.starts[sparse.rows]):
            occurs[columns[entry]] = 1
        if not in_range(sparse.numbers, sparse.starts[sparse.rows], True):
            for row in range(sparse.rows):
                sparse.fill(row, self.reader, self.event)  # refuses what it would in an event
        for column in np.flatnonzero(seen).tolist():
            slot: Index = self.words.names.find(sparse.keys[column])
            if slot >= 0:
                self.add_word(slot, 1.0, evidence + column * classes)
        for row in range(sparse.rows):
            for klass in range(0, classes, 4):
                # Four classes at a time, in registers. Lanes past the last class are dropped.
                for lane in range(4):
                    lanes[lane] = 0.0
                for entry in range(sparse.starts[row], sparse.starts[row + 1]):
                    times: float = _amount(sparse.numbers[entry], threshold, binary)
                    if times > 0:
                        for lane in range(4):
                            lanes[lane] += times * evidence[columns[entry] * classes + klass + lane]
                for lane in range(min(4, classes - klass)):
                    out[(klass + lane) * sparse.rows + row] += lanes[lane]

    def rescale(self, factor: float) -> None:
        self.words.rescale(factor)

    def absorb(self, other: Core, class_slots: Any, field_slots: Any, factor: float) -> None:
        self.words.absorb(cython.cast(MultinomialCore, other).words, class_slots, factor)
        self.shed()

    def vocabulary_size(self) -> int:
        return self.words.names.size

    def word_probability(self, word: Any, label: Any) -> float:
        with self.guard:
            klass: Index = self.classes.find(label)
            smoothing: float = self.alpha * self.unit
            if not self.binary:
                return self.words.share(word, klass, smoothing)
            events: float = self.class_weights.data[klass] if klass >= 0 else 0.0
            return exp(log_share(self.words.count(word, klass), events, smoothing, 2))

    def summary(self) -> dict[Any, dict[Any, dict[str, Any]]]:
        with self.guard:
            result = {}
            for klass, label in enumerate(self.classes.items):
                counts = self.words.of_class(klass, self.unit)
                result[label] = {word: {"count": count} for word, count in counts.items()}
            return result

    def dump_statistics(self) -> dict[str, Any]:
        return self.words.dump()

    def restore_statistics(self, state: dict[str, Any]) -> None:
        self.words.restore(state)


def _amount(count: float, threshold: float, binary: cython.bint) -> float:
    """What a value counts for. NaN counts for nothing."""
    return (1.0 if binary else count) if count > threshold else 0.0


def _sum_amounts(
    block: Block,
    codes: Integers,
    weights: Doubles,
    sums: Doubles,
    threshold: float,
    binary: cython.bint,
) -> Vectorised:
    """A class's first line takes the amounts. Its second shows which words occurred at all."""
    width: Index = block.width
    row: Index
    column: Index
    for row in range(block.rows):
        weight: float = weights[row]
        values: Doubles = block.values + row * width
        lines: Doubles = sums + codes[row] * LINES * TILE
        for column in range(width if weight > 0 else 0):
            count: float = values[column]
            lines[column] += weight * _amount(count, threshold, binary)
            lines[TILE + column] += count if count > 0 else 0.0


def _sum_entries(
    sparse: SparseRows,
    row: Index,
    weight: float,
    sums: Doubles,
    stride: Index,
    occurs: cython.p_char,
    threshold: float,
    binary: cython.bint,
) -> cython.bint:
    """Add a row's amounts to `sums[column * stride]`. False if it holds what is not a count."""
    columns: cython.p_int = sparse.indices
    numbers: Doubles = sparse.numbers
    entry: Index
    for entry in range(sparse.starts[row], sparse.starts[row + 1]):
        count: float = numbers[entry]
        if 0 < count <= 1e100:
            column: Index = columns[entry]
            sums[column * stride] += weight * _amount(count, threshold, binary)
            occurs[column] = 1
        elif count < 0 or count > 1e100:
            return False
    return True


def _add_amounts(
    values: Doubles,
    count: Index,
    evidence: float,
    out: Doubles,
    threshold: float,
    binary: cython.bint,
) -> Vectorised:
    row: Index
    for row in range(count):
        amount: float = _amount(values[row], threshold, binary)
        term: float = amount * evidence  # NaN where 0 meets an infinity
        out[row] += term if amount > 0 else 0.0


class ComplementCore(MultinomialCore):
    """A word speaks for a class by being rare in all the others (Rennie et al.). No prior."""

    def add_prior(self, scores: Doubles) -> None:
        pass

    def add_word(self, slot: Index, times: float, scores: Doubles) -> None:
        counts: Doubles = self.words.counts.row(slot)
        totals: Doubles = self.words.totals.data
        count: float = 0.0
        total: float = 0.0
        klass: Index
        for klass in range(self.classes.size):
            count += counts[klass]
            total += totals[klass]
        for klass in range(self.classes.size):
            scores[klass] -= times * log_share(
                count - counts[klass],
                total - totals[klass],
                self.alpha * self.unit,
                self.words.names.size,
            )
