"""The count models: an event is a bag of words, each key a word and its value a count."""

from typing import Any

import cython
import numpy as np

from streamnb._kernels.stats.counts import MAX_WORDS

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, Integers, exp
    from streamnb._kernels.base.grid import checked, integers
    from streamnb._kernels.base.logmath import log_share
    from streamnb._kernels.model.column_batches import ColumnBatchCore
    from streamnb._kernels.model.core import Core
    from streamnb._kernels.naive.amounts import Amounts, SparseGrid, SparseJob
    from streamnb._kernels.stats.counts import CountTable, entry_budget
    from streamnb._kernels.values.block import Block
    from streamnb._kernels.values.event import Event
    from streamnb._kernels.values.reader import Reader
    from streamnb._kernels.values.table import SparseRows, Table


class MultinomialCore(ColumnBatchCore):
    """Words are not fields: the vocabulary sheds its rarest entries where fields would refuse.

    Without an `alpha`, each word is lent one occurrence, of the mean amount if that is below 1.
    """

    def __init__(
        self, alpha: Any, prior_alpha: float, half_life: float | None, threshold: float = 0.0
    ) -> None:
        ColumnBatchCore.__init__(self, Reader("count"), prior_alpha, half_life)
        self.alpha, self.amounts = 1.0 if alpha is None else alpha, Amounts(threshold)
        self.scales_alpha, self.amount, self.occurrences = alpha is None, 0.0, 0.0
        self.words, self.most_words = CountTable(0, MAX_WORDS), MAX_WORDS
        self.evidence: Any = None
        self.evidence_for: Any = None

    def blank(self) -> ColumnBatchCore:
        return type(self)(self.alpha, self.prior_alpha, None, self.amounts.threshold)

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
        amount: float = 0.0
        cell: Index
        for cell in range(event.size):
            slot: Index = self.words.slot_of(event.keys[cell])
            self.words.add(slot, klass, weight * self.amounts.of(event.numbers[cell]))
            amount += event.numbers[cell]
        self._tally_amounts(weight * amount, weight * event.size)
        self.shed()

    def _tally_amounts(self, amount: float, occurrences: float) -> None:
        if self.amounts.binary:
            return
        self.amount += amount
        self.occurrences += occurrences
        if self.scales_alpha:
            self.alpha = self.amount / self.occurrences if self.amount < self.occurrences else 1.0

    def add_evidence(self, event: Event, scores: Doubles) -> None:
        cell: Index
        for cell in range(event.size):
            slot: Index = self.words.names.find(event.keys[cell])
            times: float = self.amounts.of(event.numbers[cell])
            if slot >= 0 and times > 0:
                self.add_word(slot, times, scores)

    def takes_numbers(self, key: Any) -> cython.bint:
        return True

    def sum_block(self, block: Block, codes: Integers, weights: Doubles, sums: Doubles) -> None:
        self.amounts.sum_block(block, codes, weights, sums)

    def learn_sums(self, key: Any, klass: Index, sums: Doubles, step: Index) -> None:
        if sums[step] > 0:
            self.words.add(self.words.slot_of(key), klass, sums[0])
            self._tally_amounts(sums[0], sums[step])

    def fit_numbers(self, key: Any, terms: Doubles) -> None:
        slot: Index = self.words.names.find(key)
        if slot >= 0:
            self.add_word(slot, 1.0, terms)

    def score_numbers(
        self, terms: Doubles, values: Doubles, count: Index, out: Doubles, stride: Index
    ) -> None:
        klass: Index
        for klass in range(self.classes.size):
            self.amounts.score_column(values, count, terms[klass], out + klass * stride)

    def suits_columns(self, table: Table) -> cython.bint:
        if isinstance(table, SparseRows):  # its loops keep a row of scratch for every column
            sparse: SparseRows = table
            entries: Index = sparse.starts[sparse.rows]
            width: Index = sparse.width
            return entries * 16 > width
        return ColumnBatchCore.suits_columns(self, table)

    def learn_columns(self, table: Table, codes: Integers, weights: Doubles) -> None:
        if not isinstance(table, SparseRows):
            ColumnBatchCore.learn_columns(self, table, codes, weights)
            return
        # Left as sums by column: naming a million words here and again in `absorb` would be slow.
        self.sparse: Any = SparseGrid(table, self.classes.size)
        occurrences: float = self.amounts.sum_sparse(self.sparse, codes, weights, self.reader)
        self._tally_amounts(0.0, occurrences)

    def score_columns(self, table: Table, out: Doubles) -> None:
        if not isinstance(table, SparseRows):
            ColumnBatchCore.score_columns(self, table, out)
            return
        # The logarithms serve the next matrix too, until the model learns. A signal's handler may
        # score another meanwhile, so they are taken out.
        is_for = self.version, cython.cast(SparseRows, table).keys
        evidence: SparseGrid = self.evidence if self.evidence_for == is_for else None  # type: ignore[assignment]
        self.evidence = self.evidence_for = None
        if evidence is None:
            evidence = SparseGrid(table, self.classes.size)
        evidence.table = table
        evidence.mark_all(self.reader)
        used = evidence.used()
        found = self.words.slots_of_columns(evidence.table.keys, used, False)
        columns: Integers = integers(used)
        slots: Integers = integers(found)
        position: Index
        for position in range(len(used)):
            if slots[position] >= 0:
                self.add_word(slots[position], 1.0, evidence.row(columns[position]))
        job: SparseJob = SparseJob(self.amounts, evidence)
        job.out = out
        self.run_job(job, table.rows)
        evidence.table = None  # type: ignore[assignment]
        if type(is_for[1]) is range:
            self.evidence, self.evidence_for = evidence, is_for

    def rescale(self, factor: float) -> None:
        self.words.rescale(factor)
        self.amount, self.occurrences = self.amount * factor, self.occurrences * factor
        self._tally_amounts(0.0, 0.0)

    def absorb(self, other: Core, class_slots: Any, field_slots: Any, factor: float) -> None:
        theirs: MultinomialCore = cython.cast(MultinomialCore, other)
        self.words.absorb(theirs.words, class_slots, factor)
        if theirs.sparse is not None:
            before: float = self.words.totals.array().sum()
            self._absorb_sparse(theirs.sparse, integers(class_slots), factor)
            self._tally_amounts(self.words.totals.array().sum() - before, 0.0)
        self._tally_amounts(theirs.amount * factor, theirs.occurrences * factor)
        self.shed()

    def _absorb_sparse(self, sums: SparseGrid, our_classes: Integers, factor: float) -> None:
        used = sums.used()
        found = self.words.slots_of_columns(sums.table.keys, used, True)
        columns: Integers = integers(used)
        slots: Integers = integers(found)
        position: Index
        for position in range(len(used)):
            row: Doubles = sums.row(columns[position])
            self.words.add_row(slots[position], row, our_classes, sums.classes, factor)

    def known_names(self) -> list[Any]:
        return self.words.names.items

    def vocabulary_size(self) -> int:
        return self.words.names.size

    def word_probability(self, word: Any, label: Any) -> float:
        with self.lock:
            klass: Index = self.classes.find(label)
            smoothing: float = self.alpha * self.unit
            if not self.amounts.binary:
                return self.words.share(word, klass, smoothing)
            events: float = self.class_weights.data[klass] if klass >= 0 else 0.0
            return exp(log_share(self.words.count(word, klass), events, smoothing, 2))

    def summary(self) -> dict[Any, dict[Any, dict[str, Any]]]:
        with self.lock:
            result = {}
            for klass, label in enumerate(self.classes.items):
                counts = self.words.of_class(klass, self.unit)
                result[label] = {word: {"count": count} for word, count in counts.items()}
            return result

    def dump_statistics(self) -> dict[str, Any]:
        return self.words.dump() | {"amounts": np.array([self.amount, self.occurrences])}

    def restore_statistics(self, state: dict[str, Any]) -> None:
        self.words.restore(state)
        amount, occurrences = checked(state["amounts"], (2,)).tolist()
        self._tally_amounts(amount, occurrences)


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
