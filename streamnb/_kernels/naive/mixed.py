"""The naive model of mixed records: each field has moments, levels and words, as it needs them."""

from typing import Any

import cython

from streamnb._kernels.stats.counts import MAX_LEVELS, MAX_WORDS

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, Integers, memcpy, memset
    from streamnb._kernels.base.grid import Grid
    from streamnb._kernels.base.logmath import log_share
    from streamnb._kernels.model.column_batches import ColumnBatchCore
    from streamnb._kernels.model.core import Core
    from streamnb._kernels.naive.history import LearnedHistory
    from streamnb._kernels.stats.counts import CountTable, entry_budget
    from streamnb._kernels.stats.likelihoods import BY_PRODUCT, HEADER, MOST_POINTS, Likelihoods
    from streamnb._kernels.stats.moments import (
        MEAN,
        SQUARES,
        WEIGHT,
        Moments,
        add_moment,
        add_row_moments,
        describe_moment,
    )
    from streamnb._kernels.stats.normals import (
        NORMAL_SIZE,
        add_class_densities,
        add_log_densities,
        fit_flag,
        fit_heights,
        fit_spreads,
    )
    from streamnb._kernels.values.block import Block
    from streamnb._kernels.values.event import CATEGORY, NUMBER, TEXT, Event
    from streamnb._kernels.values.reader import AS_NUMBER, Reader
    from streamnb._kernels.values.text import tokens_of

_TWICE = cython.declare(cython.double, 2.01)  # just over, so that whole counts don't tie


class NaiveCore(ColumnBatchCore):
    """A model from format 1 answers as it did, until it has learned `grace` more events."""

    def __init__(
        self,
        reader: Reader,
        alpha: float,
        prior_alpha: float,
        var_prior: float,
        half_life: float | None,
    ) -> None:
        ColumnBatchCore.__init__(self, reader, prior_alpha, half_life)
        self.alpha, self.var_prior = alpha, var_prior
        self.grace, self.fits_flags = 0.0, reader.default == AS_NUMBER and var_prior > 1e-100
        self.moments = Moments()
        # A cache. Each field's row is as `Likelihoods` takes it.
        self.normals, self.scratch, self.likelihoods = Grid(), Grid(), Likelihoods()
        self.prior = Grid(1, 1)  # a cache too: the version, then a score a class
        self.levels: list[Any] = []
        self.words: list[Any] = []
        self.entries = 0
        self.history = LearnedHistory()
        reader.consult(self.history)

    def blank(self) -> ColumnBatchCore:
        return NaiveCore(self.reader, self.alpha, self.prior_alpha, self.var_prior, None)

    def grow(self) -> None:
        fields: Index = self.fields.size
        classes: Index = self.classes.size
        table: CountTable
        if classes > self.moments.classes:
            self._shed(None)
            for table in self._tables():
                table.widen(classes)
        self.moments.reserve(fields, classes)
        self.normals.reserve(fields, HEADER + classes * NORMAL_SIZE)
        self.likelihoods.reserve(classes)
        self.prior.reserve(1, 1 + classes)
        self.scratch.reserve(1, classes + 3)
        self.levels += [None] * (fields - len(self.levels))
        self.words += [None] * (fields - len(self.words))
        self.history.follow(self.fields, self.levels, self.moments)

    def update(self, event: Event, klass: Index, weight: float) -> None:
        cell: Index
        table: CountTable
        if self.grace:
            self.grace = max(self.grace - weight / self.unit, 0.0)
        for cell in range(event.size if self.moments.add_numbers(event, klass, weight) else 0):
            field: Index = event.slots[cell]
            if event.kinds[cell] == CATEGORY:
                self._count(self.table_of(self.levels, field), event.values[cell], klass, weight)
            elif event.kinds[cell] == TEXT:
                table = self.table_of(self.words, field)
                for token in cython.cast(list, event.values[cell]):
                    self._count(table, token, klass, weight)

    def add_prior(self, scores: Doubles) -> None:
        prior: Doubles = self.prior.data
        if prior[0] != self.version:
            memset(prior, 0, self.prior.width * 8)
            Core.add_prior(self, prior + 1)
            prior[0] = self.version
        klass: Index
        for klass in range(self.classes.size):
            scores[klass] += prior[1 + klass]

    def add_evidence(self, event: Event, scores: Doubles) -> None:
        likelihoods: Likelihoods = self.likelihoods
        likelihoods.start()
        listed: Index = 0
        version: float = self.version
        cell: Index
        for cell in range(event.size):
            field: Index = event.slots[cell]
            if field >= 0 and event.kinds[cell] == NUMBER and self.levels[field] is None:
                row: Doubles = self.normals.data + field * self.normals.stride
                if row[0] != version:
                    NaiveCore._fit_row(self, field, row)
                likelihoods.rows[listed], likelihoods.points[listed] = row, event.numbers[cell]
                listed += 1
                if listed == MOST_POINTS:
                    likelihoods.add_to(scores, listed)
                    listed = 0
            elif field >= 0:
                self.add_cell(event, cell, scores)
        likelihoods.add_to(scores, listed)

    def add_cell(self, event: Event, cell: Index, scores: Doubles) -> None:
        """Add the evidence of one known field."""
        field: Index = event.slots[cell]
        if event.kinds[cell] == NUMBER:
            if self.holds_ids(field):
                return
            self.add_number(field, event.numbers[cell], scores)
            if self.levels[field] is not None:
                self.add_level_shares(field, -1, scores)
        elif event.kinds[cell] == CATEGORY:
            value = event.values[cell]
            levels: CountTable = self.levels[field]
            slot: Index = levels.names.find(value) if levels is not None else -1
            if slot >= 0:
                self.add_level_shares(field, slot, scores)
            if self.words[field] is not None and type(value) is str:
                self.add_words(field, tokens_of(value), scores)
        elif self.words[field] is not None:
            self.add_words(field, event.values[cell], scores)

    def add_number(self, field: Index, value: float, scores: Doubles) -> None:
        add_class_densities(self.normals_of(field), self.classes.size, value, scores)

    def holds_ids(self, field: Index) -> cython.bint:
        """Whether most values are levels, mostly distinct. A number there, like the hex id
        12345e67, is an accident of spelling, and its size means nothing."""
        levels: CountTable = self.levels[field]
        if levels is None or levels.names.size < 20:
            return False
        named: float = 0.0
        numbers: float = 0.0
        klass: Index
        for klass in range(self.classes.size):
            named += levels.totals.data[klass]
            numbers += self.moments.at(field, klass)[WEIGHT]
        distinct: Index = levels.names.size
        is_diverse: cython.bint = named < _TWICE * distinct * self.unit or distinct > 50_000
        return _TWICE * numbers < named and is_diverse

    def normals_of(self, field: Index) -> Doubles:
        row: Doubles = self.normals.data + field * self.normals.stride
        if row[0] != self.version:
            NaiveCore._fit_row(self, field, row)
        fit_heights(row + HEADER, self.classes.size)
        return row + HEADER

    def _fit_row(self, field: Index, row: Doubles) -> None:
        row[0], row[BY_PRODUCT] = self.version, False
        moments: Doubles = self.moments.grid.data + field * self.moments.grid.stride
        normals: Doubles = row + HEADER
        classes: Index = self.classes.size
        may_be_flag: cython.bint = self.fits_flags and 0 <= moments[MEAN] <= 1 and not self.grace
        if not (may_be_flag and fit_flag(normals, moments, classes, self.var_prior * self.unit)):
            row[BY_PRODUCT] = fit_spreads(
                normals, moments, classes, self.var_prior, self.unit, self.scratch.data
            )

    def add_level_shares(self, field: Index, slot: Index, scores: Doubles) -> None:
        """Add a level's log probability. Where a field has numbers too, they are the level -1."""
        levels: CountTable = self.levels[field]
        has_numbers: cython.bint = False
        klass: Index
        for klass in range(self.classes.size):
            has_numbers |= self.moments.at(field, klass)[WEIGHT] > 0
        if slot < 0 and not has_numbers:
            return
        for klass in range(self.classes.size):
            numbers: float = self.moments.at(field, klass)[WEIGHT]
            scores[klass] += log_share(
                levels.counts.row(slot)[klass] if slot >= 0 else numbers,
                levels.totals.data[klass] + numbers,
                self.alpha * self.unit,
                levels.names.size + has_numbers,
            )

    def add_words(self, field: Index, tokens: list[Any], scores: Doubles) -> None:
        words: CountTable = self.words[field]
        for token in tokens:
            slot: Index = words.names.find(token)
            if slot >= 0:
                words.add_log_shares(slot, 1.0, self.alpha * self.unit, scores)

    def takes_numbers(self, key: Any) -> cython.bint:
        field: Index = self.fields.find(key)
        return self.reader.mode_of(key) <= AS_NUMBER and (field < 0 or self.levels[field] is None)

    def sum_block(self, block: Block, codes: Integers, weights: Doubles, sums: Doubles) -> None:
        add_row_moments(block, codes, weights, sums)

    def learn_sums(self, key: Any, klass: Index, sums: Doubles, step: Index) -> None:
        if sums[WEIGHT * step] > 0:
            field: Index = self.fields.find(key)
            if field < 0:
                self.admit(0, 1)
                field = self.fields.add(key)
                self._resize()
            moment: Doubles = self.moments.at(field, klass)
            add_moment(moment, sums[WEIGHT * step], sums[MEAN * step], sums[SQUARES * step])

    def fit_numbers(self, key: Any, terms: Doubles) -> None:
        field: Index = self.fields.find(key)
        if field >= 0:
            memcpy(terms, self.normals_of(field), self.classes.size * NORMAL_SIZE * 8)

    def score_numbers(
        self, terms: Doubles, values: Doubles, count: Index, out: Doubles, stride: Index
    ) -> None:
        klass: Index
        for klass in range(self.classes.size):
            add_log_densities(terms + klass * NORMAL_SIZE, values, count, out + klass * stride)

    def rescale(self, factor: float) -> None:
        self.moments.rescale(factor)
        table: CountTable
        for table in self._tables():
            table.rescale(factor)

    def absorb(self, other: Core, class_slots: Any, field_slots: Any, factor: float) -> None:
        theirs: NaiveCore = cython.cast(NaiveCore, other)
        self.history.numbered |= theirs.history.numbered
        self.grace = max(self.grace - other.total_weight(), 0.0) if self.grace else 0.0
        self.moments.absorb(theirs.moments, class_slots, field_slots, factor)
        for our_tables, their_tables in (self.levels, theirs.levels), (self.words, theirs.words):
            for field, their_table in zip(field_slots.tolist(), their_tables, strict=True):
                if their_table is not None:
                    table: CountTable = self.table_of(our_tables, field)
                    self.entries -= table.names.size
                    if our_tables is self.words:
                        self.absorb_words(field, their_table, class_slots, factor)
                    else:
                        table.absorb(their_table, class_slots, factor)
                    self.entries += table.names.size
                    self._shed(table)

    def absorb_words(
        self, field: Index, words: CountTable, class_slots: Any, factor: float
    ) -> None:
        self.table_of(self.words, field).absorb(words, class_slots, factor)

    def table_of(self, tables: list[Any], field: Index) -> CountTable:
        """The field's entry in `levels` or `words`, made on first use."""
        if tables[field] is None:
            limit = MAX_LEVELS if tables is self.levels else MAX_WORDS
            tables[field] = CountTable(self.classes.size, limit)
        return cython.cast(CountTable, tables[field])

    def most_entries(self) -> Index:
        """How many levels and words the model keeps in all."""
        return entry_budget(self.classes.size)

    def _count(self, table: CountTable, name: Any, klass: Index, weight: float) -> None:
        known: Index = table.names.size
        slot: Index = table.slot_of(name)
        table.add(slot, klass, weight)
        if slot == known:
            self.entries += 1
            self._shed(table)

    def _shed(self, table: CountTable | None) -> None:
        """Bring this table, and then the model as a whole, within the limits."""
        while True:
            if table is None or table.names.size <= table.limit:
                if self.entries <= self.most_entries():
                    return
                table = max(self._tables(), key=len)
            self.entries -= table.names.size
            table.shed()
            self.entries += table.names.size

    def _tables(self) -> list[Any]:
        return [table for table in self.levels + self.words if table is not None]

    def reads_words(self, key: Any) -> bool:
        field: Index = self.fields.find(key)
        return field >= 0 and self.words[field] is not None

    def learned_levels(self, key: Any) -> list[Any]:
        with self.lock:
            field: Index = self.fields.find(key)
            if field < 0 or self.levels[field] is None:
                return []
            levels: CountTable = self.levels[field]
            return levels.names.items.copy()

    def level_probability(self, key: Any, value: Any, label: Any) -> float:
        """P(value | class) of a categorical field, smoothed also for a level never seen."""
        with self.lock:
            self.reader.read({key: value}, self.cell)
            field: Index = self.fields.find(key)
            if field < 0 or not self.cell.size or self.levels[field] is None:
                return 1.0
            levels: CountTable = self.levels[field]
            return levels.share(
                self.cell.values[0], self.classes.find(label), self.alpha * self.unit
            )

    def summary(self) -> dict[Any, dict[Any, dict[str, Any]]]:
        with self.lock:
            result: dict[Any, Any] = {}
            field: Index
            klass: Index
            table: CountTable
            for klass, label in enumerate(self.classes.items):
                result[label] = {}
                for field, key in enumerate(self.fields.items):
                    moment: Doubles = self.moments.at(field, klass)
                    facts = describe_moment(moment, self.unit) if moment[WEIGHT] > 0 else {}
                    for name, table in ("levels", self.levels[field]), ("words", self.words[field]):
                        if table is not None and table.totals.data[klass] > 0:
                            facts[name] = table.of_class(klass, self.unit)
                    if facts:
                        result[label][key] = facts
            return result

    def dump_statistics(self) -> dict[str, Any]:
        state = {"moments": self.moments.dump()} | ({"grace": self.grace} if self.grace else {})
        for name, tables in ("levels", self.levels), ("words", self.words):
            state[name] = [t if t is None else cython.cast(CountTable, t).dump() for t in tables]
        return state

    def restore_statistics(self, state: dict[str, Any]) -> None:
        self.moments.restore(state["moments"])
        self.grace = state.get("grace", 0.0)
        if not 0 <= self.grace < 1e300:
            raise ValueError("the grace is out of range")
        for name, tables in ("levels", self.levels), ("words", self.words):
            for field, stored in zip(range(self.fields.size), state[name], strict=True):
                if stored is not None:
                    table: CountTable = self.table_of(tables, field)
                    table.restore(stored)
                    self.entries += table.names.size
        self.history.review(self.reader)
