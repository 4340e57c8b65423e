"""The count models: an event is a bag of words, each key a word and its value a count."""

from typing import Any

import cython
import numpy as np

from streamnb._kernels.counts import MAX_WORDS

if not cython.compiled:
    from streamnb._kernels.additive import Additive
    from streamnb._kernels.c import Doubles, Index, Integers, exp
    from streamnb._kernels.core import Core
    from streamnb._kernels.counts import Counts, entry_budget
    from streamnb._kernels.event import Event
    from streamnb._kernels.grid import doubles, integers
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
        self.words = Counts(0, MAX_WORDS)

    def blank(self) -> Additive:
        return type(self)(self.alpha, self.prior_alpha, None, self.threshold)

    def amount(self, count: float) -> float:
        """What a value counts for. NaN counts for nothing."""
        return (1.0 if self.binary else count) if count > self.threshold else 0.0

    def add_word(self, slot: Index, times: float, scores: Doubles) -> None:
        """Add the evidence of a known word."""
        self.words.add_log_shares(slot, times, self.alpha * self.unit, scores)

    def locate(self, event: Event) -> Index:
        return 0

    def register(self, event: Event) -> None:
        self._resize()

    def grow(self) -> None:
        self.shed()
        self.words.widen(self.classes.size)

    def shed(self) -> None:
        while self.words.names.size > min(self.words.limit, entry_budget(self.classes.size)):
            self.words.shed()

    def update(self, event: Event, klass: Index, weight: float) -> None:
        known: Index = self.words.names.size
        cell: Index
        for cell in range(event.size):
            slot: Index = self.words.slot_of(event.keys[cell])
            self.words.add(slot, klass, weight * self.amount(event.numbers[cell]))
        if self.words.names.size > known:
            self.shed()

    def add_evidence(self, event: Event, scores: Doubles) -> None:
        cell: Index
        for cell in range(event.size):
            slot: Index = self.words.names.find(event.keys[cell])
            times: float = self.amount(event.numbers[cell])
            if slot >= 0 and times > 0:
                self.add_word(slot, times, scores)

    def takes_numbers(self, key: Any) -> cython.bint:
        return True

    def learn_numbers(self, key: Any, values: Doubles, weights: Doubles, ends: Integers) -> None:
        slot: Index = -1
        start: Index = 0
        klass: Index
        position: Index
        for klass in range(self.classes.size):
            total: float = 0.0
            occurs: cython.bint = False
            for position in range(start, ends[klass]):
                total += weights[position] * self.amount(values[position])
                occurs |= values[position] > 0
            if occurs:
                slot = self.words.slot_of(key) if slot < 0 else slot
                self.words.add(slot, klass, total)
            start = ends[klass]

    def score_numbers(
        self, key: Any, values: Doubles, count: Index, out: Doubles, stride: Index
    ) -> None:
        slot: Index = self.words.names.find(key)
        if slot < 0:
            return
        once: Doubles = self._blank_scores()
        self.add_word(slot, 1.0, once)
        klass: Index
        position: Index
        for position in range(count):
            values[position] = self.amount(values[position])
        for klass in range(self.classes.size):
            scores: Doubles = out + klass * stride
            evidence: float = once[klass]
            for position in range(count):
                scores[position] += values[position] * evidence if values[position] > 0 else 0.0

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
        slots = np.full(sparse.width, -1, dtype=np.int64)
        slot_of: Integers = integers(slots)
        row: Index
        entry: Index
        for row in range(sparse.rows):
            if weights[row] > 0:
                self._check_entries(sparse, row)
                for entry in range(sparse.starts[row], sparse.starts[row + 1]):
                    if sparse.numbers[entry] > 0:
                        column: Index = sparse.indices[entry]
                        if slot_of[column] < 0:
                            slot_of[column] = self.words.slot_of(sparse.keys[column])
                        amount: float = weights[row] * self.amount(sparse.numbers[entry])
                        self.words.add(slot_of[column], codes[row], amount)

    def score_columns(self, table: Table, out: Doubles) -> None:
        if not isinstance(table, SparseRows):
            Additive.score_columns(self, table, out)
            return
        sparse: SparseRows = table
        classes: Index = self.classes.size
        # Each column's evidence, then 1 once it is known. The last row sums the row in hand.
        memory = np.zeros((sparse.width + 1, classes + 1))
        evidence: Doubles = doubles(memory)
        sums: Doubles = evidence + sparse.width * (classes + 1)
        row: Index
        entry: Index
        klass: Index
        for row in range(sparse.rows):
            self._check_entries(sparse, row)
            for entry in range(sparse.starts[row], sparse.starts[row + 1]):
                times: float = self.amount(sparse.numbers[entry])
                if times > 0:
                    once: Doubles = evidence + sparse.indices[entry] * (classes + 1)
                    if not once[classes]:
                        once[classes] = 1.0
                        slot: Index = self.words.names.find(sparse.keys[sparse.indices[entry]])
                        if slot >= 0:
                            self.add_word(slot, 1.0, once)
                    for klass in range(classes):
                        sums[klass] += times * once[klass]
            for klass in range(classes):
                out[klass * sparse.rows + row] += sums[klass]
                sums[klass] = 0.0

    def _check_entries(self, table: SparseRows, row: Index) -> None:
        entry: Index
        for entry in range(table.starts[row], table.starts[row + 1]):
            if table.numbers[entry] < 0 or table.numbers[entry] > 1e100:
                table.fill(row, self.reader, self.event)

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
