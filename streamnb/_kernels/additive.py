"""Batches for models whose fields don't interact: they can go column by column."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.c import Doubles, Index, Integers, memcpy, memset
    from streamnb._kernels.core import Core
    from streamnb._kernels.grid import Grid, doubles, integers
    from streamnb._kernels.names import Names
    from streamnb._kernels.table import BLOCK, Column, Columns, Table, in_range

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
        batch.learn_columns(table, integers(codes), doubles(weights))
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
        classes: Index = self.classes.size
        floats, indices = np.empty(2 * BLOCK), np.empty(BLOCK + classes + 1, dtype=np.int64)
        values: Doubles = doubles(floats)
        sorted_weights: Doubles = values + BLOCK
        order: Integers = integers(indices)
        ends: Integers = order + BLOCK
        column: Column
        sums: Grid
        start: Index
        position: Index
        klass: Index
        for start in range(0, table.rows, BLOCK):
            count: Index = min(BLOCK, table.rows - start)
            _sort_by_class(codes + start, weights + start, count, classes, order, ends)
            for klass in range(classes):
                total: float = 0.0
                for position in range(ends[klass - 1] if klass else 0, ends[klass]):
                    sorted_weights[position] = weights[start + order[position]]
                    total += sorted_weights[position]
                self.class_weights.data[klass] += total
            for column in numeric:
                column.gather(start, order, ends[classes], values)
                self._check(column.key, values, ends[classes])
                self.learn_numbers(column.key, values, sorted_weights, ends)
            for column, sums in others:
                self._tally(column, start, codes, weights, sums)
        for column, sums in others:
            for position in range(sums.rows):
                for klass in range(classes):
                    if sums.row(position)[klass] > 0:
                        self.cell.size = 0
                        self.reader.put(column.key, column.decoded(position), self.cell)
                        self._learn_cell(klass, sums.row(position)[klass])

    def score_columns(self, table: Table, out: Doubles) -> None:
        numeric, others = self._split(cython.cast(Columns, table))
        block = np.empty(BLOCK)
        values: Doubles = doubles(block)
        column: Column
        evidence: Grid
        start: Index
        for start in range(0, table.rows, BLOCK):
            count: Index = min(BLOCK, table.rows - start)
            for column in numeric:
                column.gather(start, cython.NULL, count, values)
                self._check(column.key, values, count)
                self.score_numbers(column.key, values, count, out + start, table.rows)
            for column, evidence in others:
                self._look_up(column, start, out, evidence)

    def _split(self, table: Columns) -> tuple[list[Any], list[Any]]:
        """The columns for the hooks; and the others, each with a row of scratch for each code."""
        numeric, others = [], []
        width: Index = self.classes.size + 1
        column: Column
        for column in table.columns:
            if self.reader.ignores(column.key):
                continue
            if column.values is None and self.takes_numbers(column.key):
                numeric.append(column)
            else:
                column = column.coded()
                others.append((column, Grid(min(column.span(), 4 * table.rows // width), width)))
        return numeric, others

    def _check(self, key: Any, values: Doubles, count: Index) -> None:
        """Have the reader refuse what it would refuse in an event."""
        position: Index
        counts: cython.bint = self.reader.reads_counts()
        if not in_range(values, count, counts):
            for position in range(count):
                if values[position] < (0.0 if counts else -1e100) or values[position] > 1e100:
                    self.cell.size = 0
                    self.reader.put_number(key, values[position], self.cell)

    def _learn_cell(self, klass: Index, weight: float) -> None:
        if self.locate(self.cell):
            self.admit(0, 1)
            self.register(self.cell)
        self.update(self.cell, klass, weight)

    def _score_cell(self) -> Doubles:
        scores: Doubles = self._blank_scores()
        self.locate(self.cell)
        self.add_evidence(self.cell, scores)
        return scores

    def _tally(
        self, column: Column, start: Index, codes: Integers, weights: Doubles, sums: Grid
    ) -> None:
        """Sum a block's weights by value and class. A value without a code is learned at once."""
        values: Integers = column.block_codes(start, sums.rows)
        cells: Doubles = sums.data
        width: Index = sums.stride
        row: Index
        for row in range(start, min(start + BLOCK, column.rows)):
            if values[row - start] >= 0:
                cells[values[row - start] * width + codes[row]] += weights[row]
            elif weights[row] > 0:
                self.cell.size = 0
                column.put(row, self.reader, self.cell)
                self._learn_cell(codes[row], weights[row])

    def _look_up(self, column: Column, start: Index, out: Doubles, evidence: Grid) -> None:
        """Add a block's evidence. A code's row of `evidence` ends in 1 once it is filled in."""
        values: Integers = column.block_codes(start, evidence.rows)
        cells: Doubles = evidence.data
        classes: Index = self.classes.size
        rows: Index = column.rows
        count: Index = min(BLOCK, rows - start)
        row: Index
        klass: Index
        for row in range(count):
            values[row] *= classes + 1
            if values[row] < 0 or not cells[values[row] + classes]:
                self.cell.size = 0
                column.put(start + row, self.reader, self.cell)
                scores: Doubles = self._score_cell()
                if values[row] >= 0:
                    memcpy(cells + values[row], scores, classes * 8)
                    cells[values[row] + classes] = 1.0
                else:
                    for klass in range(classes):
                        out[klass * rows + start + row] += scores[klass]
        for klass in range(classes):
            line: Doubles = out + klass * rows + start
            for row in range(count):
                if values[row] >= 0:
                    line[row] += cells[values[row] + klass]


def _sort_by_class(
    codes: Integers, weights: Doubles, count: Index, classes: Index, order: Integers, ends: Integers
) -> None:
    """A counting sort of the rows that have weight. `ends[classes]` is how many do."""
    row: Index
    klass: Index
    memset(ends, 0, (classes + 1) * 8)
    for row in range(count):
        ends[codes[row] + 1] += weights[row] > 0
    for klass in range(classes):
        ends[klass + 1] += ends[klass]
    for row in range(count):  # each of `ends` moves from its class's start to its end
        if weights[row] > 0:
            position: Index = ends[codes[row]]
            order[position] = row
            ends[codes[row]] = position + 1
