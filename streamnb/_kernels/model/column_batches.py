"""Batches for models whose fields don't interact: they can go column by column."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import (
        NAN,
        Doubles,
        Index,
        Integers,
        Lanes,
        PySequence_Fast_ITEMS,
        memcpy,
        memset,
        prefetch,
    )
    from streamnb._kernels.base.grid import Grid, doubles, integers
    from streamnb._kernels.base.jobs import Job
    from streamnb._kernels.base.limits import LARGEST_NUMBER
    from streamnb._kernels.base.names import Names
    from streamnb._kernels.model.core import Core
    from streamnb._kernels.values.block import LINES, Block, cached_rows, in_range
    from streamnb._kernels.values.table import BLOCK, Column, Columns, Table

# Below this many rows, setting up the columns costs more than it saves.
_FEW_ROWS = cython.declare(cython.int, 24)


class ColumnBatchCore(Core):
    """A batch is learned into a blank core, which is then merged: so it lands whole or not at all.

    Numeric columns go to the hooks a block at a time. Any other column goes through `update` and
    `add_evidence`, once for each distinct value.
    """

    def blank(self) -> "ColumnBatchCore":
        """An empty core with the same settings."""
        raise NotImplementedError

    def takes_numbers(self, key: Any) -> cython.bint:
        """Whether a numeric column of this name goes to the hooks."""
        raise NotImplementedError

    def sum_block(self, block: Block, codes: Integers, weights: Doubles, sums: Doubles) -> None:
        """Add each row that has weight to its class's `LINES` lines of sums, a sum a column."""
        raise NotImplementedError

    def learn_sums(self, key: Any, klass: Index, sums: Doubles, step: Index) -> None:
        """Learn what one column gave one class: `LINES` sums, `step` apart."""
        raise NotImplementedError

    def fit_numbers(self, key: Any, terms: Doubles) -> None:
        """Write what scoring a column takes: up to `LINES` terms a class. They start at 0."""
        raise NotImplementedError

    def score_numbers(
        self, terms: Doubles, values: Doubles, count: Index, out: Doubles, stride: Index
    ) -> None:
        """Add the evidence of a block to `out[class * stride + row]`. Two threads may call it.

        `values` has room for two more blocks after it, as scratch.
        """

    def follow_columns(self, table: Table, weights: Doubles) -> None:
        """Note what depends on the order of the rows, once the batch has been learned."""

    def suits_columns(self, table: Table) -> cython.bint:
        return isinstance(table, Columns) and table.rows >= _FEW_ROWS

    def learn_rows(self, table: Table, labels: list[Any], codes: Any, weights: Any) -> None:
        if not self.suits_columns(table):
            Core.learn_rows(self, table, labels, codes, weights)
            return
        self.admit(self.classes.count_new(Names(labels)), 0)
        events: Index = int(np.count_nonzero(weights)) if self.half_life else 0
        given = weights
        if self.half_life:
            ages = events - np.cumsum(weights > 0)
            # Faded rows keep a trace of weight, so that their levels and fields still register.
            weights = np.maximum(weights * np.exp2(-ages / self.half_life), (weights > 0) * 1e-300)
        batch: ColumnBatchCore = self.blank()
        batch.classes, batch.lock = Names(labels), self.lock  # its pauses are ours
        batch.reader = self.reader.strict(True)
        batch._resize()
        row_codes: Integers = integers(codes)
        row_weights: Doubles = doubles(weights)
        row: Index
        for row in range(table.rows):
            batch.class_weights.data[row_codes[row]] += row_weights[row]
        questions = self.reader.history.questions
        batch.learn_columns(table, row_codes, row_weights)
        if self.reader.history.questions != questions:  # a reading depends on the rows before it
            Core.learn_rows(self, table, labels, codes, given)
            return
        self.admit(self.classes.count_new(batch.classes), self.fields.count_new(batch.fields))
        self.advance(events)
        self.join(batch)
        self.follow_columns(table, row_weights)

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
        first: Index = 0
        while first < len(numeric):
            block: Block = Block(numeric, first, max(self.classes.size, 1))
            self._learn_numbers(block, table.rows, codes, weights)
            first += block.width
        column: Column
        sums: Grid
        klass: Index
        row: Index
        for row in range(0, table.rows, BLOCK):
            self.allow_interrupt()
            for column, sums in others:
                self._tally(column, row, codes, weights, sums)
        for column, sums in others:
            for row in range(sums.rows):
                for klass in range(self.classes.size):
                    if sums.row(row)[klass] > 0:
                        self.cell.size = 0
                        self.reader.put(column.key, column.decoded(row), self.cell)
                        self._learn_cell(klass, sums.row(row)[klass])

    def _learn_numbers(self, block: Block, rows: Index, codes: Integers, weights: Doubles) -> None:
        sums: Grid = Grid(self.classes.size, LINES * block.step)
        column: Column
        start: Index = 0
        position: Index
        row: Index
        klass: Index
        while start < rows:
            self.allow_interrupt()
            block.load(start)
            if not in_range(block.values, block.rows * block.width, self.reader.reads_counts()):
                for position, column in enumerate(block.columns):
                    for row in range(block.rows):
                        if weights[start + row] > 0:
                            self._check(column.key, block.values[row * block.width + position])
            self.sum_block(block, codes + start, weights + start, sums.data)
            start += block.rows
        for position, column in enumerate(block.columns):
            for klass in range(self.classes.size):
                self.learn_sums(column.key, klass, sums.row(klass) + position, block.step)

    def score_columns(self, table: Table, out: Doubles) -> None:
        numeric, others = self._split(cython.cast(Columns, table))
        if numeric:
            self._score_numbers(numeric, table.rows, out)
        if others:
            self._score_others(others, table.rows, out)

    def _score_numbers(self, columns: list[Any], rows: Index, out: Doubles) -> None:
        job: NumbersJob = NumbersJob(self, columns)
        job.out = out
        self.run_job(job, rows)
        column: Column
        row: Index
        for column in columns if job.has_faults else ():
            for row in range(rows):
                self._check(column.key, column.value(row))

    def _score_others(self, columns: list[Any], rows: Index, out: Doubles) -> None:
        sums: Grid = Grid(min(BLOCK, rows), self._scratch_width())
        column: Column
        evidence: Grid
        start: Index
        klass: Index
        row: Index
        for start in range(0, rows, BLOCK):
            self.allow_interrupt()
            memset(sums.data, 0, sums.rows * sums.stride * 8)
            for column, evidence in columns:
                self._look_up(column, start, evidence, sums.data)
            for klass in range(self.classes.size):
                for row in range(min(BLOCK, rows - start)):
                    out[klass * rows + start + row] += sums.data[row * sums.stride + klass]

    def _split(self, table: Columns) -> tuple[list[Any], list[Any]]:
        """The columns for the hooks; and the others, each with a row of scratch for each code."""
        numeric, others = [], []
        width: Index = self._scratch_width()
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

    def _scratch_width(self) -> Index:
        """Room for each class and a flag, in whole Lanes."""
        return self.classes.size // 4 * 4 + 4

    def _check(self, key: Any, number: float) -> None:
        """Have the reader refuse what it would refuse in an event."""
        if (
            number < (0.0 if self.reader.reads_counts() else -LARGEST_NUMBER)
            or number > LARGEST_NUMBER
        ):
            self.cell.size = 0
            self.reader.put_number(key, number, self.cell)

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

    def _look_up(self, column: Column, start: Index, evidence: Grid, sums: Doubles) -> None:
        """Add a block's evidence to its rows of `sums`, which are as wide as those of `evidence`.

        A code's row of `evidence` ends in 1 once it is filled in.
        """
        codes: Integers = column.block_codes(start, evidence.rows)
        count: Index = min(BLOCK, column.rows - start)
        width: Index = evidence.stride
        klass: Index
        row: Index = _add_known(codes, 0, count, evidence.data, width, sums)
        while row < count:
            self.cell.size = 0
            column.put(start + row, self.reader, self.cell)
            scores: Doubles = self._score_cell()
            if codes[row] >= 0:
                memcpy(evidence.row(codes[row]), scores, self.classes.size * 8)
                evidence.row(codes[row])[width - 1] = 1.0
            for klass in range(self.classes.size):
                sums[row * width + klass] += scores[klass]
            row = _add_known(codes, row + 1, count, evidence.data, width, sums)


class NumbersJob(Job):
    """Adds the evidence of numeric columns to `out`. A value out of range counts as missing."""

    out: Doubles

    def __init__(self, core: ColumnBatchCore, columns: list[Any]) -> None:
        self.core, self.columns, self.has_faults = core, columns, False
        self.terms = Grid(len(columns), LINES * core.classes.size)
        column: Column
        position: Index
        for position, column in enumerate(columns):
            core.fit_numbers(column.key, self.terms.row(position))
        work: Index = len(columns) * (core.classes.size + 4) // 4
        Job.__init__(self, cached_rows(abs(column.stride)), work)
        self.items, self.values = PySequence_Fast_ITEMS(columns), Grid(2, 3 * self.step)
        self.rows, self.are_counts = column.rows, core.reader.reads_counts()
        column = columns[0]
        if column.stride == len(columns):
            self.matrix: Doubles = column.floats

    def run(self, start: Index, count: Index, thread: Index) -> None:
        values: Doubles = self.values.data + thread * self.values.stride
        lowest: float = 0.0 if self.are_counts else -LARGEST_NUMBER
        position: Index
        row: Index
        for position in range(self.terms.rows):
            cython.cast(Column, self.items[position]).gather(start, count, values, 1)
            if self.matrix:  # a share of the next rows comes from memory meanwhile
                ahead: Doubles = self.matrix + (start + count) * self.terms.rows + position * count
                for row in range(0, count, 8):
                    prefetch(ahead + row)
            for row in range(0 if in_range(values, count, self.are_counts) else count):
                if values[row] < lowest or values[row] > LARGEST_NUMBER:
                    values[row], self.has_faults = NAN, True
            terms: Doubles = self.terms.data + position * self.terms.stride
            self.core.score_numbers(terms, values, count, self.out + start, self.rows)


def _add_known(
    codes: Integers, first: Index, count: Index, evidence: Doubles, width: Index, sums: Doubles
) -> Index:
    """Add each row's evidence to its sums, up to the first row that has none. Returns that row."""
    lanes = cython.declare(Lanes)
    row: Index
    lane: Index
    for row in range(first, count):
        known: Doubles = evidence + codes[row] * width
        if codes[row] < 0 or known[width - 1] == 0:
            return row
        klass: Index = width
        while klass:
            klass -= 4
            for lane in range(4):
                lanes[lane] = sums[row * width + klass + lane] + known[klass + lane]
            for lane in range(4):
                sums[row * width + klass + lane] = lanes[lane]
    return count
