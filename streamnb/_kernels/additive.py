"""Batches for models whose fields don't interact: they can go column by column."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.c import Doubles, Index, Integers, fabs, memcpy, memset
    from streamnb._kernels.core import Core
    from streamnb._kernels.grid import doubles, integers
    from streamnb._kernels.names import Names
    from streamnb._kernels.table import Column, Columns, Table

    BLOCK = 1024

# Below this many rows, setting up the columns costs more than it saves.
_FEW_ROWS = cython.declare(cython.int, 24)


class Additive(Core):
    """A batch is learned into a blank core, which is then merged: so it lands whole or not at all.

    Numeric columns go to the hooks a block at a time. Any other column goes through `update` and
    `add_evidence`, once for each distinct value.
    """

    def blank(self) -> "Additive":
        """An empty core with the same settings."""
        raise NotImplementedError

    def takes_numbers(self, key: Any) -> cython.bint:
        """Whether a numeric column of this name goes to the hooks."""
        raise NotImplementedError

    def learn_numbers(self, key: Any, values: Doubles, weights: Doubles, ends: Integers) -> None:
        """Learn a block that is sorted by class: class `k` ends at `ends[k]`."""
        raise NotImplementedError

    def score_numbers(
        self, key: Any, values: Doubles, count: Index, out: Doubles, stride: Index
    ) -> None:
        """Add the evidence of a block to `out[class * stride + row]`."""
        raise NotImplementedError

    def check_numbers(self, key: Any, values: Doubles, count: Index) -> None:
        """Have the reader refuse what it would refuse in an event."""
        lowest: float = 0.0 if self.reader.reads_counts() else -1e100
        suspects: float = 0.0
        position: Index
        for position in range(count):
            if values[position] < lowest or fabs(values[position]) > 1e100:
                suspects = 1.0
        for position in range(count if suspects else 0):
            self.cell.size = 0
            self.reader.put_number(key, values[position], self.cell)

    def suits_columns(self, table: Table) -> cython.bint:
        return isinstance(table, Columns) and table.rows >= _FEW_ROWS

    def learn_rows(self, table: Table, labels: list[Any], codes: Any, weights: Any) -> None:
        if not self.suits_columns(table):
            Core.learn_rows(self, table, labels, codes, weights)
            return
        self.admit(self.classes.count_new(Names(labels)), 0)
        events: Index = int(np.count_nonzero(weights)) if self.half_life else 0
        if self.half_life:
            ages = events - np.cumsum(weights > 0)
            # Faded rows keep a trace of weight, so that their levels and fields still register.
            weights = np.maximum(weights * np.exp2(-ages / self.half_life), (weights > 0) * 1e-300)
        batch: Additive = self.blank()
        batch.classes = Names(labels)
        batch._resize()
        row_codes: Integers = integers(codes)
        row_weights: Doubles = doubles(weights)
        row: Index
        for row in range(table.rows):
            if row_weights[row] > 0:
                batch.class_weights.data[row_codes[row]] += row_weights[row]
        batch.learn_columns(table, row_codes, row_weights)
        self.admit(self.classes.count_new(batch.classes), self.fields.count_new(batch.fields))
        self.advance(events)
        self.join(batch)

    def score_rows(self, table: Table, out: Doubles) -> None:
        if not self.suits_columns(table):
            Core.score_rows(self, table, out)
            return
        prior: Doubles = self._blank_scores()
        self.add_prior(prior)
        klass: Index
        row: Index
        for klass in range(self.classes.size):
            for row in range(klass * table.rows, (klass + 1) * table.rows):
                out[row] = prior[klass]
        self.score_columns(table, out)

    def learn_columns(self, table: Table, codes: Integers, weights: Doubles) -> None:
        numeric, others = self._split(cython.cast(Columns, table))
        if numeric:
            self._learn_numeric(numeric, table.rows, codes, weights)
        for column in others:
            self._learn_values(column, codes, weights)

    def score_columns(self, table: Table, out: Doubles) -> None:
        numeric, others = self._split(cython.cast(Columns, table))
        block, every_row = np.empty(BLOCK), np.arange(BLOCK, dtype=np.int64)
        values: Doubles = doubles(block)
        rows: Integers = integers(every_row)
        column: Column
        start: Index
        for start in range(0, table.rows if numeric else 0, BLOCK):
            count: Index = min(BLOCK, table.rows - start)
            for column in numeric:
                column.gather(start, rows, count, values)
                self.check_numbers(column.key, values, count)
                self.score_numbers(column.key, values, count, out + start, table.rows)
        for column in others:
            self._score_values(column, out)

    def learn_field(self, klass: Index, weight: float) -> None:
        """Learn the field in `cell`, without counting an event."""
        if self.locate(self.cell):
            self.admit(0, 1)
            self.register(self.cell)
        self.update(self.cell, klass, weight)

    def score_field(self) -> Doubles:
        """The evidence of the field in `cell`, in scratch memory."""
        scores: Doubles = self._blank_scores()
        self.locate(self.cell)
        self.add_evidence(self.cell, scores)
        return scores

    def _split(self, table: Columns) -> tuple[list[Any], list[Any]]:
        numeric, others = [], []
        column: Column
        for column in table.columns:
            if self.reader.ignores(column.key):
                continue
            if column.values is None and self.takes_numbers(column.key):
                numeric.append(column)
            else:
                others.append(column.coded())
        return numeric, others

    def _learn_numeric(
        self, columns: list[Any], rows: Index, codes: Integers, weights: Doubles
    ) -> None:
        classes: Index = self.classes.size
        floats, indices = np.empty(2 * BLOCK), np.empty(BLOCK + classes + 1, dtype=np.int64)
        values: Doubles = doubles(floats)
        sorted_weights: Doubles = values + BLOCK
        order: Integers = integers(indices)
        ends: Integers = order + BLOCK
        column: Column
        start: Index
        row: Index
        klass: Index
        for start in range(0, rows, BLOCK):
            # A counting sort by class: each of `ends` moves from its class's start to its end.
            stop: Index = min(start + BLOCK, rows)
            memset(ends, 0, (classes + 1) * 8)
            for row in range(start, stop):
                if weights[row] > 0:
                    ends[codes[row] + 1] += 1
            for klass in range(classes):
                ends[klass + 1] += ends[klass]
            for row in range(start, stop):
                if weights[row] > 0:
                    position: Index = ends[codes[row]]
                    order[position], sorted_weights[position] = row - start, weights[row]
                    ends[codes[row]] = position + 1
            for column in columns:
                column.gather(start, order, ends[classes], values)
                self.check_numbers(column.key, values, ends[classes])
                self.learn_numbers(column.key, values, sorted_weights, ends)

    def _learn_values(self, column: Column, codes: Integers, weights: Doubles) -> None:
        classes: Index = self.classes.size
        row: Index
        if not column.repeats(classes):
            for row in range(column.rows):
                if weights[row] > 0:
                    self.cell.size = 0
                    column.put(row, self.reader, self.cell)
                    self.learn_field(codes[row], weights[row])
            return
        values: list[Any] = column.values or []
        tally = np.zeros(len(values) * classes)
        sums: Doubles = doubles(tally)
        code: Index
        for row in range(column.rows):
            code = column.codes[row * column.stride]
            if code >= 0 and weights[row] > 0:
                sums[code * classes + codes[row]] += weights[row]
        entry: Index
        for entry in np.flatnonzero(tally).tolist():
            self.cell.size = 0
            self.reader.put(column.key, values[entry // classes], self.cell)
            self.learn_field(entry % classes, sums[entry])

    def _score_values(self, column: Column, out: Doubles) -> None:
        classes: Index = self.classes.size
        repeats: cython.bint = column.repeats(1)
        distinct: Index = len(column.values or ()) if repeats else 0
        memory = np.zeros((distinct, classes + 1))  # each value's evidence, then 1 once it is known
        evidence: Doubles = doubles(memory)
        rows: Index = column.rows
        row: Index
        klass: Index
        for row in range(rows):
            code: Index = column.codes[row * column.stride] if repeats else 0
            if code < 0:
                continue
            scores: Doubles = evidence + code * (classes + 1)
            if not repeats or not scores[classes]:
                self.cell.size = 0
                column.put(row, self.reader, self.cell)
                if repeats:
                    memcpy(scores, self.score_field(), classes * 8)
                    scores[classes] = 1.0
                else:
                    scores = self.score_field()
            for klass in range(classes):
                out[klass * rows + row] += scores[klass]
