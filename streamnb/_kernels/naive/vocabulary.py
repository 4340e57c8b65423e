"""The words of a text field, smoothed toward their shares in all classes together.

Laplace's rule would flatten a rare class's few counts, so that every common word spoke against it.
Here the pull is the stronger, the less the classes' words differ: idle text comes to say nothing.
"""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, Integers, log, prefetch, sqrt
    from streamnb._kernels.base.grid import Grid, checked
    from streamnb._kernels.stats.counts import CountTable

    # A word's purity is the sum of its squared counts by class, over its weight.
    WORD_WEIGHT, WORD_PURITY = range(2)
    AT_ONCE = 32

_LEAST_PULL = cython.declare(cython.double, 0.3)  # pseudo-counts for each word, at `alpha=1`
_FEW_WORDS = cython.declare(cython.int, 32)  # too few to measure how the classes differ
_LEAST_PRODUCT = cython.declare(cython.double, 1e-150)  # far from the end of a double's range


def add_pooled_shares(
    counts: Doubles,
    step: Index,
    totals: Doubles,
    classes: Index,
    pull: float,
    scores: Doubles,
    stride: Index,
) -> None:
    """Add each class's log share of one outcome, with `pull` pseudo-counts as in all classes."""
    count: float = 0.0
    total: float = 0.0
    klass: Index
    for klass in range(classes):
        count += counts[klass * step]
        total += totals[klass]
    pull = max(pull, 1e-100 * total)
    for klass in range(classes if count > 0 and total > 0 else 0):
        lent: float = pull * min(count / total, 1.0)
        scores[klass * stride] += log((counts[klass * step] + lent) / (totals[klass] + pull))


class Vocabulary:
    """Keeps sums over a table of counts. Its owner may shed the table, but adds only through it."""

    slots: Integers

    def __init__(self, table: CountTable) -> None:
        self.table, self.margins = table, Grid(0, 2)
        self._recount()

    def add(self, word: Any, klass: Index, weight: float) -> cython.bint:
        """True if the word is new."""
        self._follow()
        slot: Index = self.table.slot_of(word)
        is_new: cython.bint = slot == self.margins.rows
        if is_new:
            self.margins.reserve(slot + 1, 0)
        self._add_at(slot, klass, weight)
        return is_new

    def absorb(self, other: CountTable, class_slots: Any, factor: float) -> None:
        self._follow()
        our_classes: list[Any] = class_slots.tolist()
        row: Index
        klass: Index
        for row in range(other.names.size):
            slot: Index = self.table.slot_of(other.names.items[row])
            self.margins.reserve(slot + 1, 0)
            counts: Doubles = other.counts.row(row)
            for klass in range(other.totals.width):
                if counts[klass] > 0:
                    self._add_at(slot, our_classes[klass], counts[klass] * factor)

    def weight(self) -> float:
        total: float = 0.0
        klass: Index
        for klass in range(self.table.totals.width):
            total += self.table.totals.data[klass]
        return total

    def add_evidence(
        self,
        tokens: list[Any],
        events: Doubles,
        alpha: float,
        unit: float,
        decays: cython.bint,
        work: Doubles,
        scores: Doubles,
    ) -> list[Any]:
        """Returns the unknown tokens. `events` has a weight a class, and `work` two doubles."""
        self._follow()
        table: CountTable = self.table
        classes: Index = table.totals.width
        total: float = self.weight()
        if not total > 0:
            return tokens
        pulls: Doubles = work
        products: Doubles = work + classes
        totals: Doubles = table.totals.data
        mixing: float = self._mixing(total)
        # With decay, it is unknown how far the classes would differ by chance.
        is_measured: cython.bint = not decays and table.names.size >= _FEW_WORDS
        dispersion: float = self._dispersion(total, mixing) if is_measured else 1.0
        klass: Index
        for klass in range(classes):
            own: float = totals[klass]
            pull: float = table.names.size * unit
            if is_measured:
                # The moment estimate of a Dirichlet prior. A class of few events gets the doubt.
                pull = max(_LEAST_PULL * pull, own / (dispersion + 1 / max(events[klass], 1.0)))
            pulls[klass], products[klass] = max(alpha * pull, 1e-100 * total), 1.0
        unknown: list[Any] = []
        at: Index
        for at in range(len(tokens)):
            if at % AT_ONCE == 0:
                self._fetch(tokens, at)
            slot: Index = self.slots[at % AT_ONCE]
            if slot < 0:
                unknown.append(tokens[at])
                continue
            counts: Doubles = table.counts.data + slot * table.counts.stride
            weight: float = self.margins.data[2 * slot + WORD_WEIGHT]
            share: float = max(weight / total, 1e-30)
            ease: float = 1.0
            # Where the classes differ, a word that clearly does is pulled less.
            if dispersion > 0 and mixing > 1e-9:
                own = (self.margins.data[2 * slot + WORD_PURITY] - weight * (1 - mixing)) / mixing
                ease /= 1 + min(dispersion, 1.0) * max(min(own, weight) / unit - 1, 0.0)
            for klass in range(classes):  # one logarithm serves many words
                pull = pulls[klass] * ease
                products[klass] *= (counts[klass] + pull * share) / (totals[klass] + pull)
                if products[klass] < _LEAST_PRODUCT:
                    scores[klass] += log(products[klass])
                    products[klass] = 1.0
        for klass in range(classes):
            scores[klass] += log(products[klass])
        return unknown

    def rescale(self, factor: float) -> None:
        self.table.rescale(factor)
        self._recount()

    def dump(self) -> dict[str, Any]:
        """The sums alone. They follow from the table, but for rounding."""
        self._follow()
        return {"margins": self.margins.array(), "sums": np.array([self.purity, self.freedom])}

    def restore(self, stored: Any) -> None:
        """After the table has been restored. None has the sums worked out."""
        self._recount()
        if stored is not None:
            self.margins.assign(checked(stored["margins"], (self.table.names.size, 2)))
            self.purity, self.freedom = checked(stored["sums"], (2,), -1e300).tolist()

    def _fetch(self, tokens: list[Any], first: Index) -> Index:
        """Find the slots of the next few tokens, and have their statistics brought from memory."""
        count: Index = min(AT_ONCE, len(tokens) - first)
        self.table.names.find_each(tokens, first, count, self.slots)
        at: Index
        for at in range(count):
            slot: Index = max(self.slots[at], 0)
            prefetch(self.table.counts.data + slot * self.table.counts.stride)
            prefetch(self.margins.data + 2 * slot)
        return 0

    def _add_at(self, slot: Index, klass: Index, weight: float) -> None:
        margins: Doubles = self.margins.data + 2 * slot
        before: float = margins[WORD_WEIGHT]
        count: float = self.table.counts.data[slot * self.table.counts.stride + klass]
        after: float = before + weight
        change: float = (2 * count + weight - margins[WORD_PURITY]) * (weight / max(after, 5e-324))
        margins[WORD_WEIGHT] = after
        margins[WORD_PURITY] = max(margins[WORD_PURITY] + change, 0.0)
        self.purity += change
        self.freedom += min(after, 1.0) - min(before, 1.0)
        self.table.add(slot, klass, weight)

    def _mixing(self, total: float) -> float:
        """The chance that two tokens are of different classes."""
        mixing: float = 1.0
        klass: Index
        for klass in range(self.table.totals.width):
            share: float = self.table.totals.data[klass] / total
            mixing -= share * share
        return mixing

    def _dispersion(self, total: float, mixing: float) -> float:
        """How much more the classes' words differ than by chance, as a share of that, or 0."""
        chance: float = self.freedom * mixing
        if not chance > 1e-6:
            return 0.0
        # Less one standard error.
        return max((self.purity - total * (1 - mixing)) / chance - 1 - sqrt(2 / chance), 0.0)

    def _follow(self) -> Index:
        if self.sheddings != self.table.sheddings:
            self._recount()
        return 0

    def _recount(self) -> None:
        table: CountTable = self.table
        self.sheddings, self.purity, self.freedom = table.sheddings, 0.0, 0.0
        self.margins.array()[:] = 0.0
        self.margins.rows = 0
        self.margins.reserve(table.names.size, 0)
        slot: Index
        klass: Index
        for slot in range(table.names.size):
            counts: Doubles = table.counts.data + slot * table.counts.stride
            weight: float = 0.0
            purity: float = 0.0
            for klass in range(table.totals.width):
                weight += counts[klass]
            for klass in range(table.totals.width):
                purity += counts[klass] * (counts[klass] / max(weight, 5e-324))
            self.margins.data[2 * slot + WORD_WEIGHT] = weight
            self.margins.data[2 * slot + WORD_PURITY] = purity
            self.purity += purity
            self.freedom += min(weight, 1.0)
