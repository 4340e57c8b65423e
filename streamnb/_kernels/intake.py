"""How a stream's values enter an event: by the model's rules, except that dates stay out."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.c import Index
    from streamnb._kernels.dates import is_date
    from streamnb._kernels.event import Event
    from streamnb._kernels.grid import integers
    from streamnb._kernels.reader import AS_FOUND, Reader
    from streamnb._kernels.table import Column

    UNREAD, LEFT_OUT, MOST_DATED = -2, -1, 100


def put_value(key: Any, value: Any, reader: Reader, event: Event, dated: dict[Any, str]) -> None:
    """Append one field. A date never comes again, so it is left out and noted in `dated`."""
    if type(value) is float:
        reader.put_number(key, value, event)
    elif type(value) is str and reader.mode_of(key) == AS_FOUND and is_date(value):
        if len(dated) < MOST_DATED:
            dated.setdefault(key, value)
    else:
        reader.put(key, value, event)


class Feed:
    """`put_value` for a column's rows. Where values repeat, each is read once."""

    def __init__(self, column: Column, reader: Reader, dated: dict[Any, str]) -> None:
        self.column, self.reader, self.dated = column, reader, dated
        self.known: Event | None = None
        if column.values is not None and 2 * len(column.values) <= column.rows:
            self.known, self._cells = Event(), np.full(len(column.values), UNREAD, np.int64)
            self.cells = integers(self._cells)

    def put(self, row: Index, event: Event) -> Index:
        column: Column = self.column
        if column.floats:
            return self.reader.put_number(column.key, column.floats[row * column.stride], event)
        if self.known is None:
            put_value(column.key, column.value(row), self.reader, event, self.dated)
            return 0
        code: Index = column.codes[row * column.stride]
        cell: Index = self.cells[code] if code >= 0 else LEFT_OUT
        if cell == UNREAD:
            cell = self.known.size
            put_value(column.key, column.value(row), self.reader, self.known, self.dated)
            cell = self.cells[code] = cell if self.known.size > cell else LEFT_OUT
        if cell != LEFT_OUT:
            added: Index = event.add(column.key, self.known.kinds[cell], self.known.values[cell])
            event.numbers[added] = self.known.numbers[cell]
        return 0
