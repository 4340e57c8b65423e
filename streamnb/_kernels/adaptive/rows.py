"""Reads a table's rows as Examples with no Event between, each distinct level only once."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.adaptive.encoder import Encoder, is_counter
    from streamnb._kernels.adaptive.example import CELL_WIDTH, FIELD, KIND, VALUE, Example
    from streamnb._kernels.base.c import Doubles, Index, Integers, fabs, isnan, memcpy, memset
    from streamnb._kernels.base.grid import Grid
    from streamnb._kernels.base.limits import LARGEST_NUMBER
    from streamnb._kernels.naive.mixed import NaiveCore
    from streamnb._kernels.values.event import CATEGORY, NUMBER, Event
    from streamnb._kernels.values.table import BLOCK, Column, Columns

    # What a value gives. It follows the value's cell, at FOUND.
    UNREAD, NOTHING, ONE_CELL, OTHER = range(4)
    FOUND = CELL_WIDTH


class RowReader:
    """For a model that isn't learning. It takes a block of rows a column at a time.

    It leaves to the core any row with more than plain numbers and levels.
    """

    def __init__(self, core: NaiveCore, encoder: Encoder, table: Columns) -> None:
        self.core, self.encoder, self.event, self.example = core, encoder, Event(), Example()
        # Each with its field if it holds plain numbers, and otherwise with what each code gives.
        self.columns: list[tuple[Any, ...]] = []
        column: Column
        for column in table.columns:
            field: Index = core.fields.find(column.key)
            if column.values is None and field >= 0 and core.takes_numbers(column.key):
                if not is_counter(encoder.fields.row(field)):
                    self.columns.append((column, field, None))
            elif not core.reader.ignores(column.key):
                column = column.coded()
                self.columns.append((column, -1, Grid(column.span(), FOUND + 1)))
        rows: Index = min(table.rows, BLOCK)
        self.cells = Grid(rows, len(self.columns) * CELL_WIDTH)
        self.sizes = Grid(1, rows)  # by row of the block: its cells, or below 0 if it is left
        self.numbers = Grid(1, rows)

    def read(self, row: Index, example: Example) -> cython.bint:
        """Fill the example with the next row. False if that is left to the core."""
        at: Index = row % BLOCK
        if not at and self.columns:
            column: Column = self.columns[0][0]
            self._read_block(row, min(BLOCK, column.rows - row))
        size: Index = cython.cast(Index, self.sizes.data[at])
        if size < 1:  # a counter counts if it is alone
            return False
        example.reserve(size)
        example.size, example.piece_count = size, 0
        example.is_whole, example.has_words = True, False
        memcpy(example.cells.data, self.cells.row(at), size * CELL_WIDTH * 8)
        return True

    def _read_block(self, start: Index, count: Index) -> None:
        memset(self.sizes.data, 0, count * cython.sizeof(cython.double))
        for column, field, known in self.columns:
            if known is None:
                self._read_numbers(column, field, start, count)
            else:
                self._read_values(column, known, start, count)

    def _read_numbers(self, column: Column, field: Index, start: Index, count: Index) -> None:
        numbers: Doubles = self.numbers.data
        column.gather(start, count, numbers, 1)
        row: Index
        for row in range(count):
            if fabs(numbers[row]) <= LARGEST_NUMBER:
                self._add(row, field, NUMBER, numbers[row])
            elif not isnan(numbers[row]):
                self.sizes.data[row] = -1

    def _read_values(self, column: Column, known: Grid, start: Index, count: Index) -> None:
        codes: Integers = column.block_codes(start, known.rows)
        uncoded: Grid = Grid(1, FOUND + 1)
        row: Index
        for row in range(count):
            if self.sizes.data[row] < 0:
                continue
            found: Doubles = uncoded.data if codes[row] < 0 else known.row(codes[row])
            if codes[row] < 0 or found[FOUND] == UNREAD:
                self._read_value(column, start + row, found)
            if found[FOUND] == ONE_CELL:
                self._add(row, cython.cast(Index, found[FIELD]), CATEGORY, found[VALUE])
            elif found[FOUND] == OTHER:
                self.sizes.data[row] = -1

    def _read_value(self, column: Column, row: Index, found: Doubles) -> None:
        self.event.size = 0
        column.put(row, self.core.reader, self.event)
        self.core.locate(self.event)
        self.encoder.read(self.event, self.example)
        cell: Doubles = self.example.cells.data
        is_level: cython.bint = self.example.size == 1 and cell[KIND] == CATEGORY
        found[FOUND] = ONE_CELL if is_level else OTHER if self.example.size else NOTHING
        memcpy(found, cell, CELL_WIDTH * cython.sizeof(cython.double))

    def _add(self, row: Index, field: Index, kind: Index, value: float) -> None:
        size: Index = cython.cast(Index, self.sizes.data[row])
        if size >= 0:
            cell: Doubles = self.cells.data + row * self.cells.stride + size * CELL_WIDTH
            cell[FIELD], cell[KIND], cell[VALUE] = field, kind, value
            self.sizes.data[row] = size + 1
